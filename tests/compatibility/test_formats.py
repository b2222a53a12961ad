"""What a release stored opens whole in every later one.

The folders `formatN` are never rewritten. To add one for a new format, write its `sampleN.py`, name that
in `freeze.py`, and run `python -m tests.compatibility.freeze FOLDER`.
"""

import base64
import json
import shutil
from pathlib import Path

import pytest

from inturn import InvalidValue
from inturn.core import adoption
from inturn.core.formats import FORMAT
from inturn.engines.aws.dynamodb import app_record
from inturn.engines.aws.dynamodb.table import Table
from inturn.moving import import_store, unseal_store
from tests.aws.conftest import real_world, stage  # noqa: F401
from tests.compatibility import sample, sample2, sample3
from tests.compatibility.freeze import SCHEMA, deliver_delayed, system_on

HERE = Path(__file__).parent
FOLDERS = sorted(HERE.glob("format[0-9]"))
SAMPLES = {"format1": sample, "format2": sample2, "format3": sample3}


def check_whole(its, url):
    if hasattr(its, "lesser_app"):
        with pytest.raises(InvalidValue, match=its.LACKS):
            its.lesser_app.open(url)
    with its.app.open(url) as system:
        its.check(system)


def test_every_released_format_has_a_folder():
    assert [folder.name for folder in FOLDERS] == [f"format{number}" for number in range(1, FORMAT + 1)]


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_sqlite_file_opens_whole(folder, tmp_path):
    check_whole(SAMPLES[folder.name], shutil.copy(folder / "store.sqlite", tmp_path))


@pytest.mark.parametrize("folder", FOLDERS[1:], ids=lambda folder: folder.name)  # format 1 had no archives
def test_an_archive_imports_whole(folder, tmp_path):
    import_store(tmp_path / "store.db", folder / "store.archive", unseal=True)
    check_whole(SAMPLES[folder.name], tmp_path / "store.db")


@pytest.mark.parametrize("folder", FOLDERS[2:], ids=lambda folder: folder.name)  # the first with PostgreSQL
def test_a_postgres_schema_opens_whole(folder, postgres_server):
    postgres_server.sql(f"DROP SCHEMA IF EXISTS {SCHEMA} CASCADE")
    postgres_server.sql((folder / "postgres.sql").read_text(encoding="utf-8"))
    url = postgres_server.url(SCHEMA)
    assert unseal_store(url)  # as every restored dump needs
    check_whole(SAMPLES[folder.name], url)


@pytest.mark.parametrize("name", ["store.sqlite", "store.archive"])
def test_an_old_state_counts_as_changed_at_its_last_turn(name, tmp_path):
    (shutil.copy if name == "store.sqlite" else lambda old, new: import_store(new, old, unseal=True))(
        FOLDERS[1] / name, tmp_path / "s"
    )
    with sample2.app.open(tmp_path / "s", run=False) as system:
        found = [
            (cls, each)
            for cls in system.actor_types.values()
            for each in system.find(cls, order_by="changed_at")
        ]
        last = [next(system.history(cls, each.key, newest_first=True), None) for cls, each in found]
    pairs = [(each.changed_at, receipt.at) for (_, each), receipt in zip(found, last, strict=True) if receipt]
    assert len(pairs) > 5
    assert all(changed_at == at for changed_at, at in pairs)


@pytest.mark.xdist_group("aws")
@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_table_items_and_queued_messages_open_whole(folder, stage):  # noqa: F811
    def lines(name):
        return map(json.loads, (folder / name).read_text(encoding="utf-8").splitlines())

    settings = stage.settings
    for item in lines("items.jsonl"):
        binary = {name: {"B": base64.b64decode(value["B"])} for name, value in item.items() if "B" in value}
        stage.dynamodb.put_item(TableName=settings.table, Item=item | binary)
    for number, message in enumerate(lines("mailbox.jsonl")):
        stage.sqs.send_message(QueueUrl=settings.mailbox_url, MessageDeduplicationId=str(number), **message)
    deliver_delayed(stage, lines("delayed.jsonl"))
    its = SAMPLES[folder.name]
    if hasattr(its, "lesser_app"):
        record = app_record.read(Table(stage.world, settings.table))
        assert its.LACKS in str(adoption.barred(record, its.lesser_app._catalog, lambda type: True))
    its.check(system_on(stage, its.app))
