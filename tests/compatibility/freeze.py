"""Writes the sample store in today's formats: `python -m tests.compatibility.freeze NEW_FOLDER`."""

import re
import shutil
import sqlite3
import sys
import tempfile
import time
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from unittest import mock

import msgspec

from inturn import System
from inturn.core.clock import Clock
from inturn.engines.aws.dynamodb import app_record, identity
from inturn.engines.aws.dynamodb.table import Table
from inturn.engines.aws.engine import AwsEngine
from inturn.engines.aws.relay import Relay
from inturn.engines.aws.sqs import batch
from inturn.engines.aws.world import World
from inturn.engines.postgres.database import ServerClock
from inturn.moving import export_store
from scripts.emulator import running
from scripts.postgres import Server
from tests.aws.conftest import staged
from tests.compatibility import sample3 as sample

DAY_NS = 86_400 * 10**9
# Long before any test runs, so that every timer of the sample is due by then.
FILLED_AT = datetime(2025, 1, 15, 12, tzinfo=UTC)
SCHEMA = "sample"


def system_on(stage, app):
    stage.consumer = stage.new_consumer(app)
    return System(AwsEngine(stage.caller, stage.settings, app._catalog), app._catalog)


def deliver_delayed(stage, messages):
    """Hands these to the relay an hour later."""
    url = stage.settings.delay_url
    for message in messages:
        stage.sqs.send_message(QueueUrl=url, **message)
    stage.world.advance(3600)
    while (event := batch.receive(stage.caller, url, 0))["Records"]:
        assert Relay(stage.world, stage.settings).handle(event) == {"batchItemFailures": []}
        batch.acknowledge(stage.caller, url, batch.read_records(event))


def days_ago(days):
    """Sets inturn's clock back."""
    now = time.time_ns
    return mock.patch("time.time_ns", lambda: now() - round(days * DAY_NS))


def fill(url, set_identity):
    sample.app.open(url, run=False).close()
    set_identity()
    with days_ago(40), sample.app.open(url) as system:
        sample.fill_long_ago(system)
        system.drain()
    with sample.app.open(url) as system:
        sample.fill(system)
    with sample.app.open(url, run=False) as system:
        sample.leave_waiting(system)


def freeze_sqlite(folder):
    def set_identity():
        with closing(sqlite3.connect(path)) as db, db:
            db.execute("UPDATE store SET id = ?", [sample.IDENTITY])

    with tempfile.TemporaryDirectory() as scratch:
        fill(path := f"{scratch}/store", set_identity)
        export_store(path, folder / "store.archive")
        shutil.copyfile(path, folder / "store.sqlite")


def freeze_postgres(folder):
    with Server(fsync="off") as server, mock.patch.object(ServerClock, "now", Clock.now):
        fill(
            server.url(SCHEMA),
            lambda: server.sql(f"UPDATE {SCHEMA}.store SET identity = %s", sample.IDENTITY),
        )
        dump = server.run("pg_dump", "--inserts", "--no-owner", "--no-privileges", "-n", SCHEMA, server.url())
    # Only psql knows the first two, and only PostgreSQL 17 and later the third.
    plain = re.sub(r"(?m)^(\\restrict|\\unrestrict|SET transaction_timeout) .*\n", "", dump)
    (folder / "postgres.sql").write_text(plain, encoding="utf-8")


def freeze_aws(folder):
    with running(), staged(World()) as stage:
        system, settings = system_on(stage, sample.app), stage.settings
        for key in (identity.KEY, app_record.KEY):  # those of the stage's own App
            stage.dynamodb.delete_item(TableName=settings.table, Key=key.attributes())
        identity.set_once(stage.world, Table(stage.world, settings.table), sample.IDENTITY)

        def take_sent(url, *fields):
            """What was sent to a queue since the last call."""
            entries = []
            for world in (stage.world, stage.caller):
                batches = [each for each in world.requests("send_message_batch") if each["QueueUrl"] == url]
                entries += [
                    {field: entry[field] for field in fields} for each in batches for entry in each["Entries"]
                ]
                world.calls = [call for call in world.calls if call[1].get("QueueUrl") != url]
            return entries

        with days_ago(40):
            sample.fill_long_ago(system)
            stage.run()
            deliver_delayed(stage, take_sent(settings.delay_url, "MessageBody"))  # starts to fill the index
            stage.run()
        stage.world.ahead = stage.caller.ahead = 0
        sample.fill(system)
        stage.run()
        take_sent(settings.mailbox_url)
        sample.leave_waiting(system)
        assert not stage.world.requests("create_schedule"), "the sample would lack this timer"
        delayed = take_sent(settings.delay_url, "MessageBody")
        mail = take_sent(settings.mailbox_url, "MessageBody", "MessageGroupId")
        pages = stage.dynamodb.get_paginator("scan").paginate(TableName=settings.table)
        table = [item for page in pages for item in page["Items"]]
    for name, values in [("items", table), ("mailbox", mail), ("delayed", delayed)]:
        (folder / f"{name}.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(values))


if __name__ == "__main__":
    target = Path(sys.argv[1])
    target.mkdir()
    # The limit keeps this machine's paths out of the dead letters.
    with (
        days_ago((time.time() - FILLED_AT.timestamp()) / 86_400),
        mock.patch("sys.tracebacklimit", 0, create=True),
    ):
        freeze_sqlite(target)
        freeze_postgres(target)
        freeze_aws(target)
