"""What `find`, `index=` and `watch` cost.

`python -m benchmarks.finding N --measure NAME` measures both sides of one ratio in turns, and prints a line of JSON.
"""

import asyncio
import random
import sqlite3
import statistics
import time
from contextlib import ExitStack, closing, suppress

import inturn
from benchmarks import workload as w
from benchmarks.waiting import Desk
from inturn import Actor, handler
from inturn.core.indexes import Span, Unfilled

PAGE, PAGES, KEYS_PER_CUSTOMER = 20, 400, 50
STATE = "'{\"customer\":\"c' || (n * 7919 % {customers}) || '\",\"total\":' || n || '}'"


class Plain(Actor):
    customer: str = ""
    total: int = 0

    @handler
    def add(self, customer: str) -> None:
        self.customer, self.total = customer, self.total + 1


class Purchase(Plain, index=[("customer", "changed_at")]):
    pass


class Twice(Plain, index=[("customer", "changed_at"), ("total",)]):
    pass


app = inturn.App(Plain, Purchase, Twice, Desk)


def state_of_n(keys):
    return STATE.replace("{customers}", str(max(keys // KEYS_PER_CUSTOMER, 1)))


def file(a, path):
    """The rows are written with SQL. The store then fills the index itself."""

    def store(keys):
        app.open(url := f"{path}.{keys}", run=False).close()
        with closing(sqlite3.connect(url)) as db, db:
            db.execute(
                f"WITH RECURSIVE each(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM each LIMIT {keys}) "
                "INSERT INTO actors(type, key, head, turns, version, held, extra, state, changed_at) "
                f"SELECT 'Purchase', 'k' || n, 0, 1, 1, 0, '', {state_of_n(keys)}, n FROM each"
            )
        return url

    return None, pages(a.n, store)


def postgres(a, _):
    from scripts.postgres import Server

    def store(keys):
        app.open(url := server.url(f"s{keys}"), run=False).close()
        server.sql(
            f"INSERT INTO s{keys}.actors(type, key, shard, is_troubled, is_stopped, changed_at, record, state) "
            """SELECT 'Purchase', 'k' || n, 0, false, false, n, '{"turns":1,"changed_at":' || n || '}', """
            f"{state_of_n(keys)} FROM generate_series(1::bigint, {keys}) n"
        )
        return url

    with Server(fsync="off") as server:
        return None, pages(a.n, store)


def pages(most, store):
    """The newest 20 keys of a random customer, among N keys and among a tenth of them. It gives median times.

    `first` are the first pages after the filling, while the caches grow. `quiet` are later ones, and `busy` have
    a turn before each, which empties the cache of a file's reader.
    """
    figures, systems = {}, {}
    with ExitStack() as stack:
        for name, keys in (("tenth", most // 10), ("whole", most)):
            url, start = store(keys), time.perf_counter()
            systems[keys] = system = stack.enter_context(app.open(url))
            while not is_filled(system):
                time.sleep(0.1)
            figures[f"{name}_fill_s"] = round(time.perf_counter() - start, 1)
        for phase, count in (("first", PAGES), ("quiet", 4 * PAGES), ("busy", PAGES)):
            rounds = [
                [page_ms(*each, is_busy=phase == "busy") for each in systems.items()] for _ in range(count)
            ]
            tenth, whole = map(statistics.median, zip(*rounds, strict=True))
            figures[phase] = {
                "tenth_ms": round(tenth, 3),
                "whole_ms": round(whole, 3),
                "ratio": round(whole / tenth, 2),
            }
    return figures


def page_ms(keys, system, *, is_busy):
    if is_busy:
        system.ask(Purchase.add("other", "somebody"))
    where = {"customer": f"c{random.randrange(keys // KEYS_PER_CUSTOMER)}"}
    start = time.perf_counter()
    page = [*system.find(Purchase, where=where, order_by="-changed_at", limit=PAGE)]
    seconds = time.perf_counter() - start
    assert [found.state.customer for found in page] == [where["customer"]] * PAGE
    return seconds * 1000


def is_filled(system):
    with suppress(Unfilled):
        return not [
            *system._engine.indexed(Span("Purchase", Purchase.__inturn__.indexes[0].name, b"", b"", False, 1))
        ]
    return False


def turns(a, path):
    """CPU time for a turn in bulk, each on another key, with no index and with two that both change."""
    taken = {Plain: [], Twice: []}
    with app.open(path) as system:
        for _ in range(5):
            for cls, times in taken.items():
                start = time.process_time()
                system.send_all(cls.add(f"k{n}", f"c{n % 1000}") for n in range(a.n // 5))
                system.drain(None)
                times.append((time.process_time() - start) / (a.n // 5) * 1e6)
    return None, {"plain_us": round(min(taken[Plain]), 1), "indexed_us": round(min(taken[Twice]), 1)}


def watchers(a, path):
    """CPU time while N callers wait in vain, and how long one watcher among N takes to see a change."""

    async def watch(system, key, seen):
        async for state in system.watch(Plain, key):
            seen.put_nowait(state.total)

    async def cost(calls):
        tasks = [*map(asyncio.create_task, calls)]
        await asyncio.sleep(3)  # until the pauses have their full length
        start = time.process_time()
        await asyncio.sleep(3)
        assert not any(task.done() for task in tasks)
        return tasks, round((time.process_time() - start) / 3 * 1000, 1)

    async def run():
        async with app.open_async(path) as system:
            await system.send_all(Plain.add(f"{n}", "c") for n in range(a.n))
            asks, asks_ms = await cost(system.ask(Desk.wait(f"{n}"), timeout=None) for n in range(a.n))
            for task in asks:
                task.cancel()
            seen, delays = asyncio.Queue(), []
            tasks, watchers_ms = await cost(watch(system, f"{n}", seen) for n in range(a.n))
            assert [seen.get_nowait() for _ in tasks] == [1] * a.n
            for n in range(min(a.n, 50)):
                await system.ask(Plain.add(f"{n}", "c"))
                start = time.perf_counter()
                assert await seen.get() == 2
                delays.append((time.perf_counter() - start) * 1000)
            for task in tasks:
                task.cancel()
            return {
                "asks_ms": asks_ms,
                "watchers_ms": watchers_ms,
                "delay_ms": round(statistics.median(delays), 2),
            }

    return None, asyncio.run(run())


if __name__ == "__main__":
    w.run_one("inturn", file, postgres, turns, watchers)
