"""The frozen samples of every format go from one engine to the other and back, by way of a simulated stack."""

import base64
import json
import shutil
import time

import pytest

from inturn.core.formats import FORMAT
from inturn.engines.aws.dynamodb.table import put
from inturn.engines.sqlite.engine import SqliteEngine
from inturn.engines.sqlite.moving import FileMover
from inturn.moving import check_store, copying
from tests.compatibility.test_formats import FOLDERS, SAMPLES
from tests.moving.stacks import Restored, silent


@pytest.fixture(params=FOLDERS, ids=lambda folder: folder.name)
def folder(request):
    return request.param


@pytest.fixture
def its(folder):
    return SAMPLES[folder.name]


@pytest.fixture
def stacks(its, monkeypatch):
    """Two empty stacks. Files follow their clock."""
    both = [Restored(its.app, is_new=True) for _ in range(2)]
    both[1].wait(3600)
    ahead = both[1].loop.now - time.time_ns() // 1000
    monkeypatch.setattr(SqliteEngine.clock, "now", lambda: time.time_ns() // 1000 + ahead)
    yield both
    for stack in both:
        stack.loop.close()


def load(stack, folder):
    def lines(name):
        return map(json.loads, (folder / name).read_text(encoding="utf-8").splitlines())

    for item in lines("items.jsonl"):
        binary = {name: {"B": base64.b64decode(value["B"])} for name, value in item.items() if "B" in value}
        stack.table.commit([put(item | binary)])
    for number, message in enumerate(lines("mailbox.jsonl")):
        stack.cloud.mailbox.put(message["MessageBody"], message["MessageGroupId"], str(number))
    for message in lines("delayed.jsonl"):
        stack.cloud.delay.put(message["MessageBody"])


def past(system, app):
    """Every history."""
    return {
        (one.type, key, one.id): one.as_dict() | {"sends": [(sent.id, sent.args) for sent in one.sends]}
        for cls in app.actors
        for key in system.keys(cls)
        for one in system.history(cls, key)
    }


def identity(mover):
    return mover.read(lambda fact: None).info.identity


def test_a_file_goes_to_a_stack_and_back(folder, its, stacks, tmp_path):
    first, last, stack = shutil.copy(folder / "store.sqlite", tmp_path), tmp_path / "last.db", stacks[0]
    assert copying.copy(FileMover(first), stack.mover, silent).problems == []
    assert copying.copy(stack.mover, FileMover(last), silent).problems == []
    with its.app.open(first, run=False) as before, its.app.open(last, run=False) as after:
        assert (arrived := past(after, its.app)) == past(stack.system, its.app)
        # The stack has taken the turns that waited, and those may have given deferred replies.
        for ref, receipt in past(before, its.app).items():
            assert receipt["status"] == "deferred" or arrived[ref] == receipt
    assert identity(FileMover(last)) == identity(FileMover(first))
    with its.app.open(last) as system:
        its.check(system)
    assert check_store(last).problems == []


def test_a_table_goes_to_a_file_and_back(folder, its, stacks, tmp_path):
    (first, last), file = stacks, tmp_path / "store.db"
    load(first, folder)
    moved = copying.copy(first.mover, FileMover(file), silent)
    assert moved.problems == [] and moved.delayed
    with its.app.open(file, run=False) as system:
        assert past(system, its.app) == past(first.system, its.app) != {}
    with its.app.open(shutil.copy(file, tmp_path / "tried.db")) as system:
        its.check(system)
    copying.copy(FileMover(file), last.mover, silent)
    assert identity(last.mover) == identity(first.mover)
    last.wait(30)
    its.check(last.system)
    assert last.check() == []


def test_a_stack_rewrites_nothing_to_read_it_and_writes_only_todays_format(folder, its, stacks):
    stack, written = stacks[0], []
    load(stack, folder)
    check = stack.cloud.dynamodb.on_commit
    stack.cloud.dynamodb.on_commit = lambda changes: (written.extend(changes), check(changes))
    assert past(stack.system, its.app) and not written
    stack.wait(3600)
    its.check(stack.system)
    assert {change.new["format"]["N"] for change in written if change.new} == {str(FORMAT)}


@pytest.mark.parametrize("folder", FOLDERS[1:], ids=lambda folder: folder.name)  # format 1 had no archives
def test_an_archive_goes_to_a_stack(folder, its, stacks):
    stack = stacks[1]
    assert copying.import_(stack.mover, str(folder / "store.archive"), silent, unseal=True).problems == []
    stack.wait(30)
    its.check(stack.system)
