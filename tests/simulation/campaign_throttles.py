"""Payouts through a throttle, under faults."""

import asyncio
from collections import Counter, defaultdict
from contextlib import suppress
from itertools import pairwise

from inturn import Actor, App, InvalidValue, RetryAfter, StoreError, Throttle, Timeout, handler
from inturn.testing import Simulation
from tests.simulation.campaign import ROUGH, insist, send_in_bursts

SECONDS = 0.4  # for each call


def payouts(seed, throttle, count, keys, faults=ROUGH):
    """The provider sees no more than the limits, no payout dies, and each key's are paid in order."""
    starts, calls, paid, finished = [], Counter(), defaultdict(list), []

    class Payout(Actor):
        numbers: list[int] = []

        @handler(timeout=5, throttle=throttle)
        async def pay(self, number: int, trouble: str) -> None:
            starts.append(sim.now.timestamp())
            calls[number] += 1
            await asyncio.sleep(SECONDS)
            if calls[number] == 1 and trouble:
                raise RetryAfter(3) if trouble == "busy" else ConnectionError
            paid[self.key].append(number)
            self.numbers = [*self.numbers[-50:], number]

    sim = Simulation(App(Payout), seed=seed, faults=faults)
    random = sim.random
    plan = [(f"k{random.randrange(keys)}", random.choice([""] * 8 + ["busy", "error"])) for _ in range(count)]

    def caller(system):
        pairs = [(f"p{n}", Payout.pay(key, n, trouble)) for n, (key, trouble) in enumerate(plan)]
        insist(system.send_all, pairs[:-10])
        send_in_bursts(sim, system, pairs[-10:])
        finished.append(True)

    def operator(system):
        sim.sleep(random.random() * 3)
        with suppress(InvalidValue, StoreError, Timeout):
            system.pause(Payout, "k0")
        sim.sleep(random.choice((1, 100)))
        while not finished:
            sim.sleep(10)
        sim.sleep(1000)  # a pause that timed out may still arrive
        insist(system.resume, Payout, "k0")

    def check(system):
        assert not list(system.dead_letters())
        for key in {key for key, _ in plan}:
            expected = [n for n, (other, _) in enumerate(plan) if other == key]
            assert list(dict.fromkeys(paid[key])) == expected
            assert system.state(Payout, key).numbers == expected[-51:]
        if throttle.at_once:  # a call goes on at the provider when its Lambda dies
            assert all(
                b - a >= SECONDS - 1e-3 for a, b in zip(starts, starts[throttle.at_once :], strict=False)
            )
        if throttle.per_second:
            assert min(b - a for a, b in pairwise(starts)) >= 1 / throttle.per_second - 1e-3

    sim.run(caller, operator, check=check)
    return sim


def run_throttled_payouts(seed):
    limits = [{"at_once": 1}, {"at_once": 3}, {"per_second": 0.5}, {"at_once": 2, "per_second": 4}]
    return payouts(seed, Throttle("provider", **limits[seed // 3 % 4]), count=12, keys=6)


ROTA = (run_throttled_payouts,)
