"""Actors with async handlers and recurring timers, for the behavioural suite."""

import asyncio
import os
from decimal import Decimal
from pathlib import Path

from inturn import Actor, Cron, Refused, Retry, handler


class Waiter(Actor, max_attempts=1, on_failure="continue"):
    notes: list[str] = []

    @handler
    def add(self, note: str) -> None:
        self.notes.append(note)

    @handler
    async def third(self, amount: Decimal) -> Decimal:
        await asyncio.sleep(0)
        return amount / 3

    @handler
    async def work(self, tell: str, refuse: bool = False) -> Decimal:
        self.notes.append("before")
        share = await self.third(Decimal(self.ctx.resources["answer"] + 1))
        self.send(Waiter.add(tell, "told"))
        if refuse:
            raise Refused("no")
        return share

    @handler(timeout=0.05, retry=Retry(attempts=2, first=0.01))
    async def hang(self, log: str) -> None:
        self.notes.append("hung")
        try:
            await asyncio.Event().wait()
        finally:
            with open(log, "a") as file:
                print(self.ctx.idempotency_key, file=file)

    @handler
    async def meet(self, mine: str, theirs: str) -> None:
        """Ends only if another turn runs at the same time, or has run."""
        Path(mine).touch()
        while not os.path.exists(theirs):
            await asyncio.sleep(0.01)

    @handler
    def every_new_year(self) -> None:
        self.ctx.set_timer("year", Waiter.add(self.key, "happy"), Cron("0 9 1 1 *", "Europe/Berlin"))
