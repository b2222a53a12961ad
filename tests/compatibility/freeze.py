"""Writes the sample store in today's formats: `python -m tests.compatibility.freeze NEW_FOLDER`."""

import shutil
import sys
import tempfile
from pathlib import Path

import msgspec

from inturn import System
from inturn.aws.engine import AwsEngine
from inturn.aws.world import World
from scripts.emulator import running
from tests.aws.conftest import staged
from tests.compatibility import sample


def system_on(stage):
    stage.consumer = stage.new_consumer(sample.app)
    return System(AwsEngine(stage.caller, stage.settings, sample.app._catalog), sample.app._catalog)


def freeze_sqlite(folder):
    with tempfile.TemporaryDirectory() as scratch:
        with sample.app.open(f"{scratch}/store") as system:
            sample.fill(system)
        with sample.app.open(f"{scratch}/store", run=False) as system:
            sample.leave_waiting(system)
        shutil.move(f"{scratch}/store", folder / "store.sqlite")


def freeze_aws(folder):
    with running(), staged(World()) as stage:
        system, settings = system_on(stage), stage.settings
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
    freeze_sqlite(target)
    freeze_aws(target)
