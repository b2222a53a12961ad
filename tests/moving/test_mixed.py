"""A store with every kind of record is moved twice, and then used, pruned, erased and checked."""

import time
from itertools import pairwise

import pytest

from inturn import Erased, Refused
from inturn.engines.aws.dynamodb.table import put
from inturn.engines.aws.moving import writing
from inturn.engines.sqlite.engine import SqliteEngine
from inturn.moving import archive, check_store, copy_store, copying, export_store, import_store
from tests.moving.stacks import Restored, silent
from tests.promises.lifetime import Clerk, Person, app
from tests.promises.test_lifetime import DAY, SECRET, table_bytes

KEYS = "deferred", "answered", "dead", "timer", "paused", "erased", "consult"


def fill(system):
    system.pause(Person, "paused")
    for key, call in zip(KEYS, ("request", "request", "fail", "note", "note", "note"), strict=False):
        system.send(Clerk.relay("c", key, call, SECRET[::-1]), id=key)
    system.send(Person.remind("timer", SECRET, 10 * DAY))
    system.send(Person.note_later("erased", SECRET, 10 * DAY))
    system.send(Person.consult("consult", "c", SECRET))
    system.send(Person.note("paused", SECRET), id="cancelled")
    system.drain(120)
    system.ask(Person.answer("answered", SECRET))
    system.send(Person.remind("timer", SECRET, 20 * DAY))
    assert system.cancel(Person, "paused", "cancelled")
    system.erase(Person, "erased")
    system.drain(120)


def use(system, wait, check, prunes):
    with pytest.raises(Refused, match="cancelled"):
        system.ask(Person.note("paused", SECRET), id="cancelled")
    system.resume(Person, "paused")
    wait(25 * DAY)
    assert [len(system.state(Person, key).notes) for key in KEYS] == [0, 0, 0, 2, 1, 0, 1]
    wait(40 * DAY)
    if prunes:
        assert system.prune() == {"Person": 14}  # with the turn of the pending reply, whose receipt stays
    assert check() == []
    system.erase(Person, *KEYS)
    for key, call in (("answered", "request"), ("paused", "note")):
        system.send(Clerk.relay("c", key, call, SECRET[::-1]), id=key).settled(20)
    wait(60)
    assert sorted(system.state(Clerk, "c").heard) == ["done"] * 4 + ["erased"] * 2
    assert [system.state(Person, key).notes for key in KEYS] == [[]] * len(KEYS)
    if not prunes:
        with pytest.raises(Erased):
            system.ask(Person.note("paused", SECRET), id="cancelled")
    assert check() == []


@pytest.fixture
def stack():
    stack = Restored(app)
    stack.losing = False
    yield stack
    stack.loop.close()


@pytest.mark.parametrize("prunes", [False, True])
def test_from_a_stack_to_files(stack, tmp_path, monkeypatch, prunes):
    fill(stack.system)
    copying.export(stack.mover, str(file := tmp_path / "a.jsonl"), False, silent)
    paths = [tmp_path / f"{number}.db" for number in range(3)]
    import_store(paths[0], file, unseal=True)
    for source, target in pairwise(paths):
        copy_store(source, target)
    ahead = [stack.loop.now - time.time_ns() // 1000]
    monkeypatch.setattr(SqliteEngine.clock, "now", lambda: time.time_ns() // 1000 + ahead[0])
    with app.open(paths[-1]) as system:

        def wait(seconds):
            ahead[0] += seconds * 10**6
            system.ask(Clerk.count("clock"))
            system.drain(120)

        use(system, wait, lambda: check_store(paths[-1], repair=True).problems, prunes)
    assert SECRET.encode() not in paths[-1].read_bytes()


@pytest.mark.parametrize("prunes", [False, True])
def test_from_a_file_into_a_table(stack, tmp_path, monkeypatch, prunes):
    ahead = stack.loop.now - time.time_ns() // 1000
    monkeypatch.setattr(SqliteEngine.clock, "now", lambda: time.time_ns() // 1000 + ahead)
    with app.open(path := tmp_path / "a.db") as system:
        fill(system)
    export_store(path, file := tmp_path / "a.jsonl")
    with file.open("rb") as opened:
        for item in writing.items_of(archive.Archive(opened, "", silent).lines("")):
            stack.table.commit([put(item)])
    assert stack.check(repair=True) == [("lost", "timer")]  # only the items were written
    use(stack.system, stack.wait, lambda: stack.check(repair=True), prunes)
    stack._cloud = stack.cloud
    assert SECRET.encode() not in table_bytes(stack)
