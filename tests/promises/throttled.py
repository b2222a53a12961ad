"""Payouts through a throttle. The provider is a file, so that every process and Lambda reaches it."""

import asyncio
import time
from pathlib import Path

from inturn import Actor, App, RetryAfter, Throttle, handler


def note(log, *words):
    with open(log, "a") as file:
        file.write(" ".join(map(str, (*words, time.time()))) + "\n")


def read(log):
    """Each line's words, with the time last."""
    lines = map(str.split, Path(log).read_text().splitlines())
    return sorted(((*words, float(at)) for *words, at in lines), key=lambda line: line[-1])


def payouts(throttle):
    class Payout(Actor):
        paid: list[int] = []

        @handler(timeout=20, throttle=throttle)
        async def pay(self, log: str, number: int, come_back_in: int = 0) -> None:
            note(log, "start", self.key, number)
            await asyncio.sleep(0.05)
            note(log, "end", self.key, number)
            if come_back_in and sum(line[:3] == ("start", self.key, str(number)) for line in read(log)) == 1:
                raise RetryAfter(come_back_in)
            self.paid.append(number)

        @handler(blocking=True, throttle=throttle)
        def pay_blocking(self, log: str, number: int) -> None:
            note(log, "start", self.key, number)
            time.sleep(0.05)
            note(log, "end", self.key, number)
            self.paid.append(number)

        @handler
        def book(self, number: int) -> None:
            self.paid.append(number)

    return Payout


Payout = payouts(Throttle("provider", at_once=2, per_second=50))
app = App(Payout)
