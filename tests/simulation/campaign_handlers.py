"""Async handlers, their own back-off, and timers that recur, under faults."""

import asyncio
from collections import Counter
from contextlib import suppress
from datetime import datetime

from inturn import Actor, App, Cron, InvalidValue, Refused, Retry, handler
from inturn.testing import Simulation
from tests.simulation.campaign import ROUGH, insist, send_in_bursts


class Provider:
    """Pays once per key. Each key's first calls go wrong in the ways that its message lists."""

    def __init__(self):
        self.calls, self.paid = Counter(), {}
        self.connections = asyncio.Semaphore(2)

    async def pay(self, key, amount, troubles):
        async with self.connections:
            self.calls[key] += 1
            trouble = dict(enumerate(troubles, 1)).get(self.calls[key])
            await asyncio.sleep(0.2)
            if amount > 8:
                raise Refused("declined")
            self.paid[key] = amount
            if trouble == "error":
                raise ConnectionError
            if trouble == "hang":
                await asyncio.Event().wait()
            if trouble == "deaf":
                with suppress(asyncio.CancelledError):
                    await asyncio.sleep(10)


async def connect():
    await asyncio.sleep(1)
    return Provider()


class Purse(Actor):
    money: int = 100
    paying: int = 0

    @handler
    def pay_out(self, payer: str, amount: int, troubles: list[str]) -> None:
        self.money -= amount
        self.paying += amount
        self.send(Payer.pay(payer, amount, troubles), then=Purse.ended(self.key, amount), then_on="final")

    @handler
    def ended(self, amount: int) -> None:
        self.paying -= amount
        self.money += 0 if self.ctx.outcome.ok else amount


class Payer(Actor):
    paid: int = 0

    @handler(timeout=5, retry=Retry(attempts=8, first=2, longest=400))
    async def pay(self, amount: int, troubles: list[str]) -> None:
        self.paid += amount
        await self.ctx.resources.pay(self.ctx.idempotency_key, amount, troubles)

    @handler
    def total_outside(self) -> int:
        return sum(self.ctx.resources.paid.values())


def run_async_payouts(seed):
    """Payouts through one shared async client that fails, hangs and ignores its cancellation."""
    sim = Simulation(App(Purse, Payer, resources=connect), seed=seed, faults=ROUGH)
    random = sim.random

    def payout():
        troubles = random.choices(["error", "hang", "deaf"], k=random.randint(0, 2))
        return Purse.pay_out("p", random.choice("abc"), random.randint(1, 10), troubles)

    def caller(system):
        send_in_bursts(sim, system, [(f"pay{number}", payout()) for number in range(5)])

    def check(system):
        purse, paid = system.state(Purse, "p"), sum(system.state(Payer, key).paid for key in "abc")
        assert (purse.paying, purse.money + paid) == (0, 100)
        assert system.ask(Payer.total_outside("a"), timeout=None) == paid

    sim.run(caller, check=check)
    return sim


class Meter(Actor, max_attempts=1, on_failure="continue"):
    rang: list[datetime] = []
    mood: str = ""

    @handler
    def start(self, when: Cron) -> None:
        self.ctx.set_timer("tick", Meter.tick(self.key), when)

    @handler
    def set_mood(self, mood: str) -> None:
        self.mood = mood

    @handler
    async def tick(self) -> None:
        await asyncio.sleep(0.1)
        if self.mood == "refuse":
            raise Refused("not_now")
        if self.mood == "fail":
            raise ConnectionError
        self.rang.append(self.ctx.now)


def run_cron(seed):
    """A series whose ticks are refused, die and are retried, and that is set again, neither ends nor doubles."""
    sim = Simulation(App(Meter), seed=seed, faults=ROUGH)
    random = sim.random
    minutes = random.choice((5, 20))  # through the delay queue, or through a schedule
    when = Cron(f"*/{minutes} * * * *", "Asia/Tehran")

    def caller(system):
        insist(system.ask, Meter.start("m", when), id="start")
        for number in range(4):
            mood = random.choice(["", "refuse", "fail", "fail"])
            message = random.choice([Meter.set_mood("m", mood)] * 4 + [Meter.start("m", when)])
            insist(system.send, message, id=f"step{number}")
            sim.sleep(minutes * 60 + random.choice((-1, 0, 1)))
        insist(system.ask, Meter.set_mood("m", ""), id="recover")
        for dead in insist(lambda: list(system.dead_letters())):
            with suppress(InvalidValue):  # an earlier try of this call has retried it
                insist(random.choice((system.retry, system.skip)), Meter, "m", dead.id)
        rang = len(insist(system.state, Meter, "m").rang)
        for _ in range(50):
            sim.sleep(minutes * 60)
            if len(insist(system.state, Meter, "m").rang) >= rang + 2:
                return
        raise AssertionError("the series has ended")

    def check(system):
        history = list(system.history(Meter, "m"))
        dues = [receipt.due for receipt in history if receipt.handler == "tick" and receipt.due]
        assert dues == sorted(set(dues))
        assert all(due.timestamp() % 300 == 0 for due in dues)
        assert list(system.describe(Meter, "m").timers) == ["tick"]

    sim.run(caller, check=check, allow_dead_letters=True)
    return sim


ROTA = (run_async_payouts, run_cron)
