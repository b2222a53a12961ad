"""What stays bounded on a file: time-outs behind locks, a close, the cache, and the cost of a page."""

import asyncio
import logging
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import islice

import pytest
from typer.testing import CliRunner

import inturn
from inturn import Actor, InvalidValue, Timeout, handler
from inturn.__main__ import cli
from inturn.client import waiting
from inturn.engines.sqlite import memory
from inturn.web import create_app
from inturn.web.api import calls
from tests.web.serving import serving

# Every wait here would take 5 minutes, or for ever, if its bound did not hold.
PATIENCE = 60


class Item(Actor, max_attempts=1, on_failure="continue"):
    text: str = ""

    @handler(public=True)
    def write(self, text: str = "") -> None:
        self.text = text

    @handler
    def fail(self) -> None:
        raise ValueError

    @handler
    def split(self, depth: int) -> None:
        for _ in range(2 if depth else 0):
            self.send(Item.split(self.key, depth - 1))

    @handler
    def set_timer(self) -> None:
        self.ctx.set_timer("t", Item.write(self.key), 1000)

    @handler
    def cancel(self) -> None:
        self.ctx.cancel_timer("t")

    @handler(blocking=True)
    def call(self) -> None:
        self.ctx.resources(self.key)


app = inturn.App(Item)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "store.db"


@pytest.fixture(autouse=True)
def short_graces(monkeypatch, caplog):
    monkeypatch.setattr(waiting, "LAST_READ_SECONDS", 0.1)
    caplog.set_level(logging.CRITICAL, "inturn")


def soon(function, *args, **kwargs):
    pool = ThreadPoolExecutor(1)
    try:
        future = pool.submit(function, *args, **kwargs)
        future.exception(PATIENCE)
    except TimeoutError:
        pytest.fail("it did not return")
    finally:
        pool.shutdown(wait=False)
    return future.result()


@contextmanager
def locked(path, mode="NORMAL"):
    with closing(sqlite3.connect(path, isolation_level=None, timeout=PATIENCE)) as db:
        db.execute(f"PRAGMA locking_mode={mode}")
        db.execute("BEGIN IMMEDIATE")
        yield


# Time-outs


def test_settled_times_out_during_a_fan_out(path, limit):
    limit(FINISH_WITHIN=0)
    with app.open(path) as system:
        ticket = system.send(Item.split("a", 40))
        with pytest.raises(Timeout):
            soon(ticket.settled, 0.1)


def test_waits_hold_while_another_thread_has_the_readers_lock(path):
    with app.open(path) as system:
        done, later = system.send(Item.write("a")), system.send(Item.write("a"), after=1000)
        with system._engine._db_lock:
            assert soon(done.result, None) is None
            for wait in (later.result, later.settled, system.drain):
                with pytest.raises(Timeout, match="does not answer"):
                    soon(wait, 0.01)


def test_a_retry_that_waits_for_a_locked_file_does_not_block_reads(path):
    with app.open(path) as system, ThreadPoolExecutor(1) as pool:
        system.send(Item.fail("a"), id="f")
        system.drain()
        trying = threading.Event()
        system._engine._db.set_trace_callback(lambda sql: sql == "BEGIN IMMEDIATE" and trying.set())
        with locked(path):
            retried = pool.submit(system.retry, Item, "a", "f")
            assert trying.wait(PATIENCE)
            assert soon(system.state, Item, "a").text == ""
        assert retried.result().id == "f"


def test_opening_asking_and_closing_hold_behind_a_locked_file(path, limit):
    limit(FINISH_WITHIN=0.1, LOCK_WAIT=0.05)
    app.open(path).close()
    with locked(path):
        system = soon(app.open, path)
        with pytest.raises(Timeout, match="did not confirm"):
            soon(system.ask, Item.write("a"), timeout=0.01)
        answers = soon(list, system.run_waves([[("w", Item.write("a"))]], timeout=0.01))
        assert [answer.status for answer in answers] == ["failed"]
        system.close()
        system._engine._loop._thread.join(PATIENCE)
        assert not system._engine._loop._thread.is_alive()


@pytest.mark.parametrize(("mode", "says"), [("NORMAL", "did not confirm"), ("EXCLUSIVE", "locked")])
def test_the_ask_command_times_out_behind_a_locked_file(path, monkeypatch, limit, mode, says):
    limit(LOCK_WAIT=0.05)
    monkeypatch.setattr("inturn.cli.sending.LEAST_SECONDS", 0.05)
    app.open(path).close()
    words = f"ask Item a write --timeout 0 --app {__name__}:app --store {path}".split()
    with locked(path, mode):
        result = soon(CliRunner().invoke, cli, words)
    assert result.exit_code == 1
    assert says in result.output


def test_an_http_wait_holds_behind_a_locked_file(path, monkeypatch):
    monkeypatch.setattr(calls, "_CONFIRM_SECONDS", 1000)
    monkeypatch.setattr(calls, "_CONFIRM_AFTER_WAIT_SECONDS", 0.05)
    monkeypatch.setattr(calls, "DEFAULT_TIMEOUT", 0.05)
    with app.open(path) as system, serving(create_app(system)) as client, locked(path):
        assert soon(client.post, "/actors/Item/a/write", json={}).status_code == 503


# Closing


def test_a_close_launches_no_job_that_it_abandons(path, limit):
    """Two calls are under way as the close begins, and four wait."""
    limit(FINISH_WITHIN=0, WAIT_FOR_JOBS=PATIENCE)
    calls_made = []

    def call(key):
        calls_made.append(key)
        while not system._engine._loop.is_stopping:
            threading.Event().wait(0.001)

    calling = inturn.App(Item, resources=lambda: call)
    with calling.open(path, threads=2) as system:
        system.send_all(Item.call(key) for key in "abcdab")
    assert len(calls_made) == 2
    with calling.open(path, run=False) as system:
        assert (system.status().backlog, system.status().stuck) == (4, [])


def test_a_close_waits_for_a_job_that_it_has_launched(path, limit):
    limit(WAIT_FOR_JOBS=0, FINISH_WITHIN=0.1)
    entered = threading.Event()

    class Gate(Actor):
        @handler
        def hold(self) -> None:
            entered.set()
            while not system._engine._loop.is_stopping:
                threading.Event().wait(0.001)
            self.send(Item.call("a"))

    system = inturn.App(Gate, Item, resources=lambda: lambda key: threading.Event().wait(0.4)).open(path)
    system.send(Gate.hold("g"))
    assert entered.wait(PATIENCE)
    system.close()
    with app.open(path, run=False) as system:
        assert system.status().stuck == []  # it has had its turn or, on a very slow machine, was not launched


def test_a_close_gives_up_on_a_job_that_hangs(path, limit):
    limit(FINISH_WITHIN=0.05, WAIT_FOR_JOBS=0.05)
    entered, released = threading.Event(), threading.Event()
    system = inturn.App(Item, resources=lambda: lambda key: (entered.set(), released.wait())).open(path)
    system.send(Item.call("a"))
    assert entered.wait(PATIENCE)
    soon(system.close)
    released.set()
    with inturn.App(Item, resources=lambda: len).open(path) as system:
        system.drain()
        assert system.describe(Item, "a").turns == 1


# The cache


@pytest.mark.parametrize("text", ["x" * 20_000, "🙂" * 5000], ids=["ascii", "emoji"])
def test_states_that_are_only_loaded_count_against_the_cache(inturn_sandbox, monkeypatch, limit, text):
    limit(CACHED_BYTES=200_000, CYCLE_BYTES=200_000)
    system, peaks, trim = inturn_sandbox(app), [], memory.Cache.trim

    def measure(self):
        peaks.append(sum(actor.record.state.__sizeof__() for actor in self.values()))
        trim(self)

    monkeypatch.setattr(memory.Cache, "trim", measure)
    for make in (lambda key: Item.write(key, text), Item.set_timer, Item.cancel):
        system.send_all(make(f"key {n}") for n in range(100))
    system.advance(2000)
    assert max(peaks) < 500_000


# Pages


def steps(system, read):
    """How much work SQLite does for `read`."""
    count = []
    system._engine._db.set_progress_handler(lambda: count.append(1), 100)
    assert read()
    system._engine._db.set_progress_handler(None, 0)
    return len(count)


def page_costs(system, size):
    system.send_all((f"{n}", Item.write("long")) for n in range(size))
    system.send_all(Item.fail(f"key {n:05}") for n in range(size // 5))
    system.drain()
    late = list(system.dead_letters())[-100]._record.at
    reads = {
        "oldest first": lambda: system.history(Item, "long"),
        "oldest first, later": lambda: system.history(Item, "long", after="300"),
        "newest first, later": lambda: system.history(Item, "long", newest_first=True, after="300"),
        "dead letters": system.dead_letters,
        "keys": lambda: system.keys(Item, after="key 00010"),
    }
    costs = {name: steps(system, lambda read=read: [*islice(read(), 50)]) for name, read in reads.items()}
    with serving(create_app(system)) as client:
        for url in ("/history/Item/long?order=oldest", f"/dead-letters?after={late}", "/actors/Item"):
            costs[url.partition("?")[0]] = steps(system, lambda url=url: client.get(url).json()["items"])
    return costs


def test_a_page_costs_the_same_however_long_its_list_is(tmp_path):
    with app.open(tmp_path / "small.db") as small, app.open(tmp_path / "large.db") as large:
        costs = page_costs(small, 1000), page_costs(large, 4000)
        assert {name: cost for name, cost in costs[1].items() if cost > 1.3 * costs[0][name] + 2} == {}
        assert [receipt.turn for receipt in large.history(Item, "long", after="254")] == [*range(256, 4001)]
        assert len({receipt.key for receipt in large.dead_letters()}) == 800


def test_a_history_is_whole_without_its_marks(path):
    with app.open(path) as system:
        system.send_all(Item.write("a") for _ in range(800))
        system.drain()
        for removed in ("turn = 512", "1"):
            with closing(sqlite3.connect(path, isolation_level=None)) as db:
                assert db.execute(f"DELETE FROM marks WHERE {removed}").rowcount
            assert [receipt.turn for receipt in system.history(Item, "a")] == [*range(1, 801)]


def test_a_loop_that_retries_every_dead_letter_ends(inturn_sandbox):
    system = inturn_sandbox(app, raise_errors=False)
    system.send_all(Item.fail(f"{n}") for n in range(100))
    retried = [system.retry(Item, dead.key, dead.id) for dead in islice(system.dead_letters(), 300)]
    assert len(retried) == 100


# The event loop


def test_no_async_call_uses_the_file_on_the_event_loop(path):
    async def scenario():
        async with app.open_async(path) as system:
            threads, engine = set(), system.sync._engine
            for db in (engine._db, engine.watcher._db):
                db.set_trace_callback(lambda _: threads.add(threading.current_thread()))
            await system.ask(Item.write("a"), id="1")
            ticket = await system.send(Item.split("a", 2))
            await ticket.settled()
            lists = [
                system.history(Item, "a"),
                system.history(Item, "a", newest_first=True, after=ticket.id),
                system.keys(Item),
                system.states(Item),
                system.recall([("1", Item.write("a"))]),
                ticket.trace(),
            ]
            for each in lists:
                assert [item async for item in each]
            with pytest.raises(Timeout):
                await system.ticket(Item, "a", "never sent").result(0.01)
            await system.drain()
            with pytest.raises(InvalidValue):
                system.history(Item, "")
            return threads

    threads = asyncio.run(scenario())
    assert threads
    assert threading.current_thread() not in threads
