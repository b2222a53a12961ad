"""How much of its allowed rate a throttle reaches, and whether it keeps its limit.

`python -m benchmarks.throttles 2000 --measure file` prints a line of JSON. Three processes open the store, and each
call notes its start and its end in one file. With `--kill-every SECONDS`, a process that has just made a call is
killed and replaced; the provider goes on with that call for its usual time.
"""

import asyncio
import multiprocessing
import os
import time
from collections import defaultdict
from itertools import accumulate, pairwise
from pathlib import Path

import inturn
from benchmarks import workload as w
from inturn import Actor, Throttle, handler

PROCESSES, PAYOUTS_PER_KEY = 3, 4


def payouts(a, log):
    def note(*words):
        with open(log, "a") as file:
            file.write(" ".join(map(str, (time.monotonic(), os.getpid(), *words))) + "\n")

    class Payout(Actor):
        paid: list[int] = []

        @handler(timeout=2, throttle=Throttle("provider", at_once=a.at_once, per_second=a.per_second or None))
        async def pay(self, number: int) -> None:
            note("start", number)
            await asyncio.sleep(a.call_ms / 1000)
            note("end", number)
            self.paid.append(number)

    return Payout


def work(a, url, log):
    with inturn.App(payouts(a, log)).open(url):
        time.sleep(3600)


def read(log):
    lines = map(str.split, Path(log).read_text().splitlines())
    return sorted((float(at), int(pid), word, int(number)) for at, pid, word, number in lines)


def measure(a, url, log):
    cls, keys, workers, kills = payouts(a, log), max(a.n // PAYOUTS_PER_KEY, 1), {}, 0

    def start():
        (worker := multiprocessing.get_context("spawn").Process(target=work, args=(a, url, log))).start()
        workers[worker.pid] = worker

    Path(log).touch()
    with inturn.App(cls).open(url, run=False) as system:
        try:
            system.send_all(cls.pay(f"k{n % keys}", n) for n in range(a.n))
            for _ in range(PROCESSES):
                start()
            while system.status().backlog:
                time.sleep(a.kill_every or 1)
                if a.kill_every and (lines := read(log)) and (worker := workers.pop(lines[-1][1], None)):
                    worker.kill()
                    worker.join()
                    kills += 1
                    start()
        finally:
            for worker in workers.values():
                worker.kill()
                worker.join()
        assert not list(system.dead_letters()), "a payout died"
        for n in range(keys):
            assert system.state(cls, f"k{n}").paid == [*range(n, a.n, keys)], "a key lost its order"
    return {"kills": kills, **figures(a, read(log))}


def figures(a, lines):
    calls = defaultdict(list)
    for at, pid, word, number in lines:
        if word == "start":
            calls[pid, number].append([at, at + a.call_ms / 1000])
        else:
            calls[pid, number][-1][1] = at
    spans = sorted(span for same in calls.values() for span in same)
    steps = sorted(step for start, end in spans for step in ((start, 1), (end, -1)))
    most = max(accumulate(step for _, step in steps))
    assert most <= a.at_once, f"the provider saw {most} calls at once"
    mean = sum(end - start for start, end in spans) / len(spans)
    allowed = min(a.at_once / mean, a.per_second or float("inf"))
    rate = a.n / (steps[-1][0] - steps[0][0])
    return {
        "calls": len(spans),
        "most_at_once": most,
        "closest_starts_ms": round(min(two[0] - one[0] for one, two in pairwise(spans)) * 1000, 1),
        "allowed": round(allowed, 1),
        "reached": round(rate, 1),
        "share": round(rate / allowed, 2),
    }


def main():
    a = w.args(measure=("file", "postgres"), at_once=3, per_second=0.0, call_ms=100, kill_every=0.0)
    with w.scratch() as folder:
        if a.measure == "file":
            found = measure(a, f"{folder}/payouts.db", f"{folder}/calls")
        else:
            from scripts.postgres import Server

            with Server() as server:
                found = measure(a, server.url("payouts"), f"{folder}/calls")
    w.report("inturn", a, None, found)


if __name__ == "__main__":
    main()
