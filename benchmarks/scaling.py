"""Turns per second with a 20 ms handler, as concurrency grows: `python -m benchmarks.scaling file|emulator`.

Prints one JSON object: for each spread of the messages over keys, the rate at each concurrency.
"""

import json
import sys
import time

from benchmarks import workload as w
from benchmarks.bank import Account, app

CONCURRENCIES = (1, 2, 4, 8, 16, 32)
HOT_SHARE = 10
SPREADS = {
    "one key": lambda number: "only",
    "a key per account": lambda number: w.ACCOUNTS[number % len(w.ACCOUNTS)],
    f"1 in {HOT_SHARE} to a hot key": lambda number: (
        w.ACCOUNTS[number % len(w.ACCOUNTS)] if number % HOT_SHARE else "hot"
    ),
}


def rate(system, spread, count, run):
    """From the first send until every reply is known."""
    keys = [f"{run} {SPREADS[spread](number)}" for number in range(count)]
    start = time.perf_counter()
    answers = list(system.run_waves([((str(n), Account.slow_deposit(key, 1)) for n, key in enumerate(keys))]))
    seconds = time.perf_counter() - start
    assert all(answer.status == "done" for answer in answers)
    assert sum(system.state(Account, key).balance for key in set(keys)) == count
    return round(count / seconds, 1)


def curve(system, concurrency, per_worker):
    counts = [per_worker, per_worker * concurrency, per_worker * min(concurrency, HOT_SHARE)]
    return {
        spread: rate(system, spread, count, spread) for spread, count in zip(SPREADS, counts, strict=True)
    }


def on_a_file():
    for concurrency in CONCURRENCIES:
        with w.scratch() as folder, app.open(f"{folder}/bank.db", threads=concurrency) as system:
            yield concurrency, curve(system, concurrency, 100)


def emulator():
    from scripts.emulator import running
    from scripts.stacks import deploy_on_emulator

    for concurrency in CONCURRENCIES[1:]:  # Lambda's least maximum concurrency is 2
        with running():
            stack = deploy_on_emulator(
                "scaling", "benchmarks.bank:app", batch_size=1, max_concurrency=concurrency
            )
            with app.open(stack.url) as system:
                rate(system, "a key per account", 4 * concurrency, "warm-up")
                yield concurrency, curve(system, concurrency, 50)


if __name__ == "__main__":
    points = dict({"file": on_a_file, "emulator": emulator}[sys.argv[1]]())
    print(json.dumps({spread: {at: rates[spread] for at, rates in points.items()} for spread in SPREADS}))
