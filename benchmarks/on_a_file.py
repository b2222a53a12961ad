"""One measurement on a SQLite file, as a line of JSON: `python -m benchmarks.on_a_file N --measure NAME`."""

import csv
import os
import random
import resource
import subprocess
import sys
import time
from decimal import Decimal
from itertools import chain

from benchmarks import workload as w
from benchmarks.bank import Account, Payday, app, flows
from inturn import apps
from inturn.client.waves import CHUNK_MESSAGES

assert CHUNK_MESSAGES == w.BATCH


def balances(system, type=Account):
    return {account.key: account.balance for account in system.states(type)}


def workflows(a, path):
    """One caller, who waits for each run before it starts the next."""
    runs = w.runs(a.n)
    with flows.open(path) as bank:
        start = time.perf_counter()
        for id, accounts in runs:
            bank.ask(Payday.run(id, accounts))
        seconds = time.perf_counter() - start
        w.verify_runs(runs, balances(bank))
    return seconds, {}


def keys(a, path):
    """One deposit to each of n keys, in scattered order."""
    with app.open(path) as bank:
        start = time.perf_counter()
        names = (f"{number * 0x9E3779B97F4A7C15 % 2**64:016x}" for number in range(a.n))
        bank.send_all((name * 2, Account.deposit(name, 1)) for name in names)
        bank.drain(None)
        seconds = time.perf_counter() - start
        assert sum(account.balance for account in bank.states(Account)) == a.n
    return seconds, peak(resource.RUSAGE_SELF)


def ledger(a, path):
    """The shipped ledger, with its Decimals and checks: in bulk, and then with one caller."""
    ops, deposit, transfer = w.operations(a.n), apps.Account.deposit, apps.Account.transfer
    with apps.app.open(path) as bank:
        start = time.perf_counter()
        bank.send_all(
            (id, deposit(account, Decimal(amount)) if to is None else transfer(account, to, Decimal(amount)))
            for id, account, to, amount in ops
        )
        bank.drain(None)
        seconds = time.perf_counter() - start
        w.verify(ops, balances(bank, apps.Account))
        latency = w.latency(lambda op: bank.ask(deposit(op[1], Decimal(op[3])), id=op[0]))
    return seconds, {**latency, "bytes_per_op": round(os.path.getsize(path) / a.n)}


def apply(a, path):
    """The whole command, from its start to its exit, with the report written."""
    ops = w.operations(a.n)
    rows = ((id, "transfer" if to else "deposit", account, to, amount) for id, account, to, amount in ops)
    seconds = run_apply(path, ("id", "type", "account", "to", "amount"), rows)
    with apps.app.open(path, run=False) as bank:
        w.verify(ops, balances(bank, apps.Account))
    return seconds, {}


def wide_file(a, path):
    """The file that takes most memory: dated rows without ids, on as many accounts as there are rows."""

    def rows():
        rng = random.Random(1)
        for _ in range(a.n):
            account, to = (f"account-{rng.randrange(a.n):07d}" for _ in range(2))
            day, amount = f"2030-01-{rng.randint(1, 28):02d}", f"{rng.randint(100, 9999) / 100:.2f}"
            yield (
                ("deposit", account, "", amount, day)
                if rng.random() < 0.5
                else ("transfer", account, to, amount, day)
            )

    seconds = run_apply(path, ("type", "account", "to", "amount", "date"), rows())
    with apps.app.open(path, run=False) as bank:
        deposited = sum(Decimal(row[3]) for row in rows() if row[0] == "deposit")
        assert sum(account.balance for account in bank.states(apps.Account)) == deposited
    return seconds, peak(resource.RUSAGE_CHILDREN)


def run_apply(path, header, rows):
    with open(f"{path}.csv", "w", newline="") as file:
        csv.writer(file).writerows(chain([header], rows))
    command = ["ledger", "apply", f"{path}.csv", "--store", path, "--report", f"{path}.report.csv"]
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "inturn", *command], check=True, capture_output=True)
    return time.perf_counter() - start


def peak(whose):
    return {"peak_mb": round(resource.getrusage(whose).ru_maxrss / 1024)}


def idle(a, path):
    """n seconds with a store open and a timer pending."""
    with app.open(path) as bank:
        bank.send(Account.deposit("a", 1), after=3600)
        time.sleep(0.5)
        start = time.process_time()
        time.sleep(a.n)
        return None, {"core_percent": round((time.process_time() - start) / a.n * 100, 2)}


if __name__ == "__main__":
    w.run_one("inturn", ledger, apply, workflows, keys, wide_file, idle)
