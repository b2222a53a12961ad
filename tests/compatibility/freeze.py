"""Writes the sample store in today's formats: `python -m tests.compatibility.freeze NEW_FOLDER`."""

import shutil
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import msgspec

from inturn import System
from inturn.engines.aws.engine import AwsEngine
from inturn.engines.aws.world import World
from inturn.moving import export_store
from scripts.emulator import running
from tests.aws.conftest import staged
from tests.compatibility import sample2 as sample

DAY_NS = 86_400 * 10**9


def system_on(stage, app):
    stage.consumer = stage.new_consumer(app)
    return System(AwsEngine(stage.caller, stage.settings, app._catalog), app._catalog)


def days_ago(days):
    """Sets inturn's clock back, so that the sample has turns to prune, and its timers are due when it is opened."""
    now = time.time_ns
    return mock.patch("time.time_ns", lambda: now() - days * DAY_NS)


def freeze_sqlite(folder):
    with tempfile.TemporaryDirectory() as scratch:
        with days_ago(40), sample.app.open(f"{scratch}/store") as system:
            sample.fill_long_ago(system)
        with sample.app.open(f"{scratch}/store") as system:
            sample.fill(system)
        with sample.app.open(f"{scratch}/store", run=False) as system:
            sample.leave_waiting(system)
        export_store(f"{scratch}/store", folder / "store.archive")
        shutil.move(f"{scratch}/store", folder / "store.sqlite")


def freeze_aws(folder):
    with running(), staged(World()) as stage:
        system, settings = system_on(stage, sample.app), stage.settings
        with days_ago(40):
            sample.fill_long_ago(system)
        sample.fill(system)
        stage.run()
        before = len(stage.caller.calls)
        sample.leave_waiting(system)

        def sent(url, calls, *fields):
            batches = [
                request
                for name, request in calls
                if name == "send_message_batch" and request["QueueUrl"] == url
            ]
            return [
                {field: entry[field] for field in fields} for each in batches for entry in each["Entries"]
            ]

        delayed = sent(settings.delay_url, [*stage.world.calls, *stage.caller.calls], "MessageBody")
        mail = sent(settings.mailbox_url, stage.caller.calls[before:], "MessageBody", "MessageGroupId")
        table = stage.dynamodb.scan(TableName=settings.table)["Items"]
    for name, values in [("items", table), ("mailbox", mail), ("delayed", delayed)]:
        (folder / f"{name}.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(values))


if __name__ == "__main__":
    target = Path(sys.argv[1])
    target.mkdir()
    sys.tracebacklimit = 0  # keeps this machine's paths out of the dead letters
    with days_ago(1):
        freeze_sqlite(target)
        freeze_aws(target)
