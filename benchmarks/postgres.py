"""inturn and its peers on one PostgreSQL server, in interleaved rounds: `python -m benchmarks.postgres ROUNDS`.

It prints a line of JSON with the median of each rate. The CPU time of each run goes to stderr.
"""

import asyncio
import itertools
import json
import multiprocessing
import os
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from decimal import Decimal
from functools import partial
from pathlib import Path

import psycopg
import uvloop

from benchmarks import workload as w
from inturn import Actor, App, Refused, apps, handler
from scripts.postgres import Server

CALLERS, CONNECTIONS, WARM_UP = 128, 16, 256
PEERS_PYTHON = Path(__file__).resolve().parents[1] / ".venv-peers/bin/python"
_numbers = itertools.count(1)


class Timer:
    def __init__(self, server):
        self._server = server

    def _server_seconds(self):
        """Of its processes, with those that have ended."""
        ticks = 0
        for pid in self._server.processes():
            try:
                ticks += sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:17]))
            except OSError:
                continue
        return ticks / os.sysconf("SC_CLK_TCK")

    @contextmanager
    def timing(self, n):
        server, client, start = self._server_seconds(), time.process_time(), time.perf_counter()
        yield
        self.rate = n / (time.perf_counter() - start)
        client, server = time.process_time() - client, self._server_seconds() - server
        self.cpu = f"CPU µs each: {client / n * 1e6:.0f} here and {server / n * 1e6:.0f} in the server"


def transfers(n, hot):
    """The opening deposits, some transfers to warm up, and n to measure. With `hot`, all pay the last account."""
    ops = w.operations(len(w.ACCOUNTS) + WARM_UP + n, next(_numbers))
    if hot:
        payee = w.ACCOUNTS[-1]
        ops = [(id, dst if dst and src == payee else src, dst and payee, sum) for id, src, dst, sum in ops]
    return ops, ops[len(w.ACCOUNTS) : -n], ops[-n:]


def ledger(server, timer, n, callers=CALLERS, hot=False, schema=None):
    """Each caller asks, and waits for the reply. The time ends when the last credit is committed."""
    ops, warm_up, measured = transfers(n, hot)
    url, account = server.url(schema or f"ledger_{next(_numbers)}"), apps.Account

    def balances():
        return defaultdict(int, {each.key: each.balance for each in system.sync.states(account)})

    async def ask_all(ops):
        async def caller():
            for id, src, dst, amount in shared:
                try:
                    await system.ask(account.transfer(src, dst, Decimal(amount)), id)
                except Refused:
                    assert amount == w.TOO_MUCH

        shared = iter(ops)
        await asyncio.gather(*(caller() for _ in range(callers)))
        await system.drain(None)

    async def main():
        async with system:
            before = balances()
            await system.send_all((op[0], account.deposit(op[1], Decimal(op[3]))) for op in ops if not op[2])
            await system.drain(None)
            await ask_all(warm_up)
            with timer.timing(n):
                await ask_all(measured)
            w.verify(ops, {key: balance - before[key] for key, balance in balances().items()})

    system = apps.app.open_async(url)
    uvloop.run(main())


def by_hand(server, timer, n, connections=CONNECTIONS, hot=False):
    """Three prepared statements in a transaction. Rows are locked in the keys' order, so the busy one comes last."""
    ops, warm_up, measured = transfers(n, hot)
    server.sql(
        f"CREATE SCHEMA {(schema := f'hand_{next(_numbers)}')}; SET search_path = {schema};"
        "CREATE TABLE account (key text PRIMARY KEY, balance numeric NOT NULL) WITH (fillfactor = 70);"
        "CREATE TABLE history (id text PRIMARY KEY, src text, dst text, amount numeric, is_done boolean, "
        "at timestamptz DEFAULT now()); CREATE INDEX ON history (src, at); CREATE INDEX ON history (dst, at)"
    )
    server.sql(f"INSERT INTO {schema}.account SELECT unnest(%s::text[]), %s", w.ACCOUNTS, w.DEPOSIT)
    note = "INSERT INTO history VALUES (%s, %s, %s, %s, %s) ON CONFLICT DO NOTHING"
    change = "UPDATE account SET balance = balance + %(by)s WHERE key = %(key)s AND balance + %(by)s >= 0"

    def caller(shared, db):
        execute = partial(db.cursor().execute, prepare=True)
        for id, src, dst, amount in shared:
            amount = Decimal(amount)
            if execute(note, (id, src, dst, amount, True)).rowcount:
                changes = sorted([(src, -amount), (dst, amount)])
                if not all(execute(change, {"key": key, "by": by}).rowcount for key, by in changes):
                    db.execute("ROLLBACK AND CHAIN")  # `rollback()` would forget the prepared statements
                    execute(note, (id, src, dst, amount, False))
            db.commit()

    with ExitStack() as stack, ThreadPoolExecutor(connections) as pool:
        connect = partial(psycopg.connect, server.url(), options=f"-c search_path={schema}")
        dbs = [stack.enter_context(connect()) for _ in range(connections)]
        list(pool.map(partial(caller, iter(warm_up)), dbs))
        with timer.timing(n):
            list(pool.map(partial(caller, iter(measured)), dbs))
    w.verify(ops, dict(server.sql(f"SELECT key, balance FROM {schema}.account")))


def dbos(server, timer, n):
    command = [PEERS_PYTHON, "-m", "benchmarks.peers.with_dbos_on_postgres", str(n), "--url", server.url()]
    done = subprocess.run([*command, "--seed", str(next(_numbers))], stdout=subprocess.PIPE, check=True)
    timer.rate, timer.cpu = json.loads(done.stdout.splitlines()[-1])["ops_per_s"], ""


class Thinker(Actor):
    turns: int = 0

    @handler
    def think(self) -> None:
        until = time.thread_time() + 0.002
        while time.thread_time() < until:
            pass
        self.turns += 1


thinkers = App(Thinker)


def work(url, ready, done):
    with thinkers.open(url):
        ready.wait()
        done.wait()


def workers(server, timer, n, count):
    """A process that only sends gives the work to `count` others."""
    url, processes = server.url(f"work_{next(_numbers)}"), multiprocessing.get_context("spawn")
    ready, done = processes.Barrier(count + 1), processes.Event()
    with thinkers.open(url, run=False) as sender:
        started = [processes.Process(target=work, args=[url, ready, done], daemon=True) for _ in range(count)]
        for each in started:
            each.start()
        ready.wait(60)
        with timer.timing(n):
            sender.send_all(Thinker.think(w.ACCOUNTS[number % len(w.ACCOUNTS)]) for number in range(n))
            sender.drain(None)
        done.set()
        for each in started:
            each.join()
        assert sum(each.turns for each in sender.states(Thinker)) == n


def fill(server, schema, receipts):
    """Give a ledger so many receipts: real ones, copied in SQL with other ids and later turns."""
    ledger(server, Timer(server), 2000, schema=schema)
    ((real,),) = server.sql(f"SELECT count(*) FROM {schema}.receipts")
    copies = -(-receipts // real) - 1
    server.sql(
        f"SET search_path = {schema}; "
        "INSERT INTO receipts SELECT r.type, r.key, "
        "CASE WHEN id ~ '^[0-9a-f]{32}$' THEN md5(id || n) ELSE id || n END, turn + n * turns, "
        "at, status, result, sends, message "
        "FROM receipts r JOIN (SELECT key, max(turn) AS turns FROM receipts GROUP BY key) last USING (key), "
        f"generate_series(1, {copies}) n ORDER BY r.key; "
        "UPDATE actors SET record = jsonb_set(record::jsonb, '{turns}', "
        f"to_jsonb((record::jsonb ->> 'turns')::bigint * {copies + 1}))"
    )
    server.sql(f"VACUUM ANALYZE {schema}.receipts")


# In this order, so that the two sides of a ratio run close together in time.
RUNS = {
    "by_hand": partial(by_hand, n=3000),
    "ledger": partial(ledger, n=10_000),
    "dbos": partial(dbos, n=400),
    "by_hand_hot": partial(by_hand, n=2000, hot=True),
    "ledger_hot": partial(ledger, n=10_000, hot=True),
    "by_hand_alone": partial(by_hand, n=1000, connections=1),
    "ledger_alone": partial(ledger, n=500, callers=1),
    "one_worker": partial(workers, n=1500, count=1),
    "two_workers": partial(workers, n=1500, count=2),
}
FILLED = {"after_100k": 100_000, "after_1m": 1_000_000}


def main():
    a = w.args(only="")  # names with commas between them
    names, rates = a.only.split(",") if a.only else [*RUNS, *FILLED], defaultdict(list)

    def measure(runs):
        server.sql("CHECKPOINT")
        for name in [*runs] * a.n:
            runs[name](server, timer := Timer(server))
            rates[name].append(timer.rate)
            print(f"{name}: {timer.rate:,.0f} per second. {timer.cpu}", file=sys.stderr)

    with Server() as server:  # with PostgreSQL's own settings, so every commit waits for fsync
        measure({name: run for name, run in RUNS.items() if name in names})
        for name in FILLED.keys() & names:
            fill(server, name, FILLED[name])
        measure({name: partial(ledger, n=6000, schema=name) for name in FILLED if name in names})
    w.report("postgres", a, None, {name: round(statistics.median(each)) for name, each in rates.items()})


if __name__ == "__main__":
    main()
