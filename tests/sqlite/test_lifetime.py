"""Pause, erase and prune on a file: its size, its bytes, its row numbers, and other processes."""

import asyncio
import os
import random
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import timedelta

import pytest

from inturn import Actor, App, DefinitionError, InvalidValue, Timeout, apps, handler
from inturn.engines.sqlite import erasing
from inturn.engines.sqlite.engine import SqliteEngine
from inturn.moving import check_store, copy_store
from inturn.testing import Sandbox
from tests.promises.lifetime import Clerk, Person, app

entered, may_leave = threading.Event(), threading.Event()


class Slow(Actor):
    calls: int = 0

    @handler(blocking=True)
    def work(self) -> None:
        entered.set()
        may_leave.wait(60)
        self.calls += 1


@pytest.fixture
def path(tmp_path):
    return str(tmp_path / "store.db")


def test_a_steady_load_reaches_a_steady_size(path, monkeypatch):
    days, sizes = [0], []
    monkeypatch.setattr(SqliteEngine.clock, "now", lambda: time.time_ns() // 1000 + days[0] * 86400 * 10**6)
    with app.open(path) as system, closing(sqlite3.connect(path)) as db:
        for round in range(20):
            notes = ((f"{round}-{n}", Person.refuse(f"k{n % 10}", "x" * 100)) for n in range(400))
            system.send_all([*notes, *(Person.remind(f"k{n % 10}", "x", 60) for n in range(100))])
            system.drain()
            days[0] += 11
            system.drain()
            system.prune()
            sizes.append(db.execute("PRAGMA page_count").fetchone()[0])
    assert sizes[-1] <= sizes[7] * 1.03
    assert os.path.getsize(path) == sizes[-1] * 4096


def test_a_store_with_all_of_them_is_whole_and_can_be_copied_and_pruned(path, monkeypatch):
    with app.open(path) as system:
        system.send(Person.fail("a", "x"), id="dead")
        system.send_all([Clerk.relay("c", "b", "request", "x"), Person.remind("b", "x", 600)])
        system.drain()
        system.skip(Person, "a", "dead")
        system.erase(Person, "b")
        system.pause(Person, "p")
        system.send(Person.note("p", "x")).cancel()
        system.send(Person.note("p", "x"), after=600).cancel()
        system.send(Person.note("p", "kept"))
        system.drain()
    copy_store(path, copy := f"{path}.copy")
    monkeypatch.setattr(SqliteEngine.clock, "now", lambda: time.time_ns() // 1000 + 31 * 86400 * 10**6)
    with app.open(copy) as system:
        assert system.prune() == {"Person": 6}
        system.resume(Person, "p")
        system.drain()
        assert (system.state(Person, "p").notes, system.state(Clerk, "c").heard) == (["kept"], ["erased"])
    assert [check_store(each).problems for each in (path, copy)] == [[], []]


def test_an_erase_finds_a_timer_whose_sender_was_pruned_from_a_copy(path, monkeypatch):
    days = [0]
    monkeypatch.setattr(SqliteEngine.clock, "now", lambda: time.time_ns() // 1000 + days[0] * 86400 * 10**6)
    with app.open(path) as system:
        system.ask(Person.fail_yearly("a", "planted"))
    days[0] = 366
    with app.open(path) as system:
        system.drain()
        (letter,) = system.dead_letters()
        system.skip(Person, "a", letter.id)
        system.drain()
    copy_store(path, copied := f"{path}.copy")
    days[0] += 31
    with app.open(copied) as system:
        assert system.prune()["Person"]
        system.erase(Person, "a")
    with open(copied, "rb") as file:
        assert b"planted" not in file.read()


def test_an_erase_of_many_keys_reads_the_log_once_and_misses_no_later_row(monkeypatch):
    find_rows, starts = erasing.find_rows, []

    def watched(db, found, after):
        starts.append(after)
        return find_rows(db, found, after)

    monkeypatch.setattr(erasing, "ROWS_PER_READ", 10)
    monkeypatch.setattr(erasing, "find_rows", watched)
    with Sandbox(app) as system:
        system.send_all(Person.note(key, "x") for key in "abcde" * 5)
        system.send(Clerk.relay("c", "a", "request", "x"))
        system.drain()
        starts.clear()
        system.erase(Person, *"abcd", "a")  # the second erase of "a" meets the receipt of the first
        assert starts == [0, 11, 22]
        assert [one.status for one in system.history(Person, "a")] == ["erased"] * 7 + ["done"]
        assert [len(state.notes) for state in system.states(Person)] == [0, 0, 0, 0, 5]


def test_a_row_number_is_not_used_again():
    with Sandbox(app) as system:
        first = system.send(Person.note("a", "x"))
        system.send(Person.tell("a", "c"))
        system.send(last := Person.note("a", "y"))
        used = {receipt.id for receipt in system.history(Person, "a")}
        system.advance(timedelta(days=31))
        assert system.prune() == {"Person": 3}
        assert system._engine._db.execute("SELECT max(seq) FROM log").fetchone()[0] >= 4
        system.send(Person.tell("a", "c"))
        system.send(last)
        assert not used & {receipt.id for receipt in system.history(Person, "a")}
        assert first.receipt() is None
        assert next(system.history("Clerk", "c")).cause is None


def test_a_history_that_is_pruned_while_it_is_read_ends():
    with Sandbox(app) as system:
        system.send_all(Person.refuse("a", "x") for _ in range(600))
        system.advance(timedelta(days=31))
        system.send(Person.note("a", "new"))
        readers = [system.history(Person, "a", newest_first=first) for first in (False, True)]
        assert [next(reader).turn for reader in readers] == [1, 601]
        system.prune()
        assert [len(list(reader)) < 600 for reader in readers] == [True, True]


def test_another_process_operates_through_the_one_that_runs_the_type(path):
    with app.open(path) as runner, app.open(path, run=False) as operator:
        runner.ask(Person.note("a", "cached"))
        operator.erase(Person, "a")
        assert operator.pause(Person, "a")
        ticket = runner.send(Person.note("a", "new"))
        runner.drain()
        assert ticket.receipt().status == "waiting"
        operator.resume(Person, "a")
        ticket.result()
        assert operator.state(Person, "a").notes == ["new"]


def test_with_no_runner_an_erase_does_not_pass_a_waiting_message(path):
    with app.open(path, run=False) as system:
        system.send(Person.note("a", "x"))
        with pytest.raises(Timeout, match=r"no process runs Person\. Nothing was changed"):
            system.erase(Person, "a", timeout=0)
        assert system.pause(Person, "a")
    with app.open(path) as system:
        system.drain()
        assert system.state(Person, "a").notes == []


def test_a_pause_waits_for_a_running_job(path):
    with App(Slow).open(path) as system:
        system.send_all([Slow.work("a"), Slow.work("a")])
        assert entered.wait(60)
        try:
            with pytest.raises(Timeout, match="nothing was changed"):
                system.pause(Slow, "a", timeout=0)
        finally:
            may_leave.set()
        assert system.pause(Slow, "a")
        calls = system.state(Slow, "a").calls
        system.drain()
        assert (system.state(Slow, "a").calls, system.describe(Slow, "a").paused) == (calls, True)


def test_operations_race_with_traffic(path, monkeypatch):
    days, choose = [0], random.Random(1).choice
    monkeypatch.setattr(SqliteEngine.clock, "now", lambda: time.time_ns() // 1000 + days[0] * 86400 * 10**6)
    calls = [(choose("ab"), choose(("note", "refuse", "fail", "request", "answer"))) for _ in range(300)]
    with app.open(path) as system, app.open(path, run=False) as operator, ThreadPoolExecutor(1) as pool:

        def send():
            for key, call in calls:
                system.ask(Clerk.relay("c", key, call, "x"), timeout=None)
                system.send(Person.remind(key, "x", 60))

        sending = pool.submit(send)
        while not sending.done():
            key, action = choose("ab"), choose(("pause", "resume", "cancel", "erase", "prune"))
            with suppress(InvalidValue):
                if action == "prune":
                    days[0] += 20
                    operator.prune()
                elif action == "cancel":
                    for sent in operator.mail(Person, key)[::2][:3]:
                        operator.cancel(Person, key, sent.id)
                else:
                    getattr(operator, action)(Person, key, timeout=None)
        sending.result()
        for key in "ab":
            operator.resume(Person, key)
        system.drain()
        operator.erase(Person, "a", "b")
        system.drain()
        assert len(system.state(Clerk, "c").heard) == len(calls)
    assert check_store(path).problems == []


def test_the_asyncio_client_has_them_all(path):
    async def main():
        async with app.open_async(path) as system:
            await system.pause(Person, "a")
            tickets = [await system.send(Person.note("a", text)) for text in "xyz"]
            assert await tickets[0].cancel()
            assert await system.cancel(Person, "a", tickets[1].id)
            await system.resume(Person, "a")
            assert await tickets[2].result() == "z"
            await system.erase(Person, "a")
            return await system.prune(), (await system.state(Person, "a")).notes

    assert asyncio.run(main()) == ({"Person": 0}, [])


def test_the_books_refuse_erase():
    with Sandbox(apps.app) as system:
        assert len(apps.app.actors) >= 7
        for cls in apps.app.actors:
            with pytest.raises(InvalidValue, match="cannot be erased"):
                system.erase(cls, "a")


@pytest.mark.parametrize(
    ("base", "keywords", "text"),
    [
        (apps.Account, {"retain": timedelta(days=90)}, "cannot have retain="),
        (apps.Order, {"erasable": True}, "a base class has erasable=False"),
        (Person, {"erasable": False}, "cannot have retain="),
        (Actor, {"retain": timedelta(days=29)}, "at least 30 days"),
        (Actor, {"retain": 90}, "must be a timedelta"),
        (Actor, {"erasable": "no"}, "True or False"),
    ],
)
def test_a_wrong_lifetime_is_refused_at_import(base, keywords, text):
    with pytest.raises(DefinitionError, match=text):
        type("Mine", (base,), {}, **keywords)
