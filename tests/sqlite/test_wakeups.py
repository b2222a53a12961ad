"""A commit wakes those who wait for it, in its own process and in others. Polling is only the safety net."""

import asyncio
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import inturn
from inturn import Actor, Pending, StoreError, handler
from inturn.engines.sqlite import ownership, watching
from inturn.engines.sqlite.queries import Queries

HOUR = 3600.0


class Desk(Actor):
    waiting: list[Pending] = []

    @handler
    def ping(self) -> str:
        return "pong"

    @handler(blocking=True)
    def ping_slowly(self) -> str:
        return "pong"

    @handler
    def wait(self) -> str:
        self.waiting.append(self.ctx.defer())
        return ""

    @handler
    def release(self) -> None:
        self.ctx.resolve(self.waiting.pop(0), "released")


class Other(Actor):
    @handler
    def ping(self) -> None:
        pass


app = inturn.App(Desk, Other)
needs_sockets = pytest.mark.skipif(not hasattr(socket, "MSG_DONTWAIT"), reason="no local datagram sockets")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "store.db"


@pytest.fixture
def no_polls(limit):
    limit(WATCHER_POLLS=(1e9, 1e9), SHORTEST_POLL=HOUR, LONGEST_POLL=HOUR, LISTEN_FOR=HOUR)


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


def is_woken(system, release):
    """Whether a waiting caller gets its reply. It has no time-out, so no last read can give it one."""
    with ThreadPoolExecutor(1) as pool, system:
        reply = pool.submit(system.ask, Desk.wait("a"), timeout=None)
        until(lambda: any(each.status == "deferred" for each in [*system._engine.watcher._row_of]))
        release()
        until(reply.done)
        return reply.result() == "released"


def test_a_commit_wakes_the_callers_of_its_own_process(path, no_polls):
    system = app.open(path)
    assert system.ask(Desk.ping_slowly("a"), timeout=HOUR) == "pong"
    assert is_woken(system, lambda: system.ask(Desk.release("a")))


@needs_sockets
@pytest.mark.parametrize("with_files", [False, True])
def test_a_commit_wakes_the_runner_and_then_the_caller_in_another_process(
    path, no_polls, monkeypatch, with_files
):
    monkeypatch.setattr(watching, "_NEEDS_FILES", watching._NEEDS_FILES or with_files)
    with app.open(path) as runner, ThreadPoolExecutor(1) as pool, app.open(path, run=False) as caller:
        pool.submit(caller.ticket(Desk, "a", "never sent").result, None)
        until(lambda: runner._engine.watcher.wakeups._listeners)
        assert is_woken(caller, lambda: runner.ask(Desk.release("a")))


def test_polling_does_the_job_where_there_are_no_sockets(path, monkeypatch):
    monkeypatch.delattr(socket, "AF_UNIX", raising=False)
    with app.open(path) as runner:
        assert is_woken(app.open(path, run=False), lambda: runner.ask(Desk.release("a")))


@pytest.mark.parametrize("run", [True, False], ids=["same process", "another process"])
def test_waiting_asks_are_not_read_again_when_other_messages_end(path, monkeypatch, run):
    reads, find = [], Queries.find
    monkeypatch.setattr(Queries, "find", lambda self, refs: (reads.extend(refs), find(self, refs))[1])

    async def scenario():
        async with app.open_async(path, run=run) as system:
            tickets = await asyncio.gather(*(system.send(Desk.wait(f"{n % 100}")) for n in range(1000)))
            await system.drain()
            asks = [asyncio.create_task(ticket.result(None)) for ticket in tickets]
            await asyncio.to_thread(until, lambda: len(system.sync._engine.watcher._row_of) >= len(asks))
            assert threading.active_count() < threads + 40
            reads.clear()
            for _ in range(20):
                await system.ask(Desk.ping_slowly("0"))
            await system.ask(Desk.release("0"))
            assert await asks[0] == "released"
            assert len(reads) < 100
        errors = await asyncio.gather(*asks[1:], return_exceptions=True)
        assert {type(error) for error in errors} == {StoreError}

    threads = threading.active_count()
    with app.open(path, run=not run):
        asyncio.run(scenario())


def test_processes_with_the_same_app_do_not_split_its_types(path, monkeypatch):
    """The second one starts when the first has taken one type of two."""
    lock, others = ownership.Ownership._lock, []

    def start_another(self, type, held):
        if type == "Other" and not others:
            others.append(None)
            others[0] = app.open(path)
        return lock(self, type, held)

    app.open(path, run=False).close()
    monkeypatch.setattr(ownership.Ownership, "_lock", start_another)
    with app.open(path) as first, others[0] as second:
        assert [set(each._engine._loop._ownership.types) for each in (first, second)] == [
            {"Desk", "Other"},
            set(),
        ]
        first.close()
        assert second.ask(Desk.ping("a")) == "pong"
        assert set(second._engine._loop._ownership.types) == {"Desk", "Other"}


def test_a_process_with_another_app_runs_the_types_that_are_free(path):
    with inturn.App(Desk).open(path), app.open(path) as wider:
        assert set(wider._engine._loop._ownership.types) == {"Other"}


@needs_sockets
def test_a_process_that_waits_for_the_write_lock_tells_the_runner(path):
    entered, told = threading.Event(), []

    class Busy(Actor):
        @handler
        def hold(self) -> None:
            entered.set()
            until(runner._engine._loop._others_wait)
            told.append(True)

    with inturn.App(Busy).open(path) as runner, app.open(path, run=False) as caller:
        runner.send(Busy.hold("a"))
        assert entered.wait(60)
        caller.send(Desk.ping("a"))
    assert told == [True]
