"""The ledger and stock, an actor that can be slow, refuse and fail on demand, a workflow and a refund."""

import os
import time
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

import inturn
from inturn import Actor, Cancelled, Refused, Signal, Workflow, apps, handler, workflow
from inturn.apps import Account


@dataclass
class Label:
    text: str
    size: int


class Note(Actor, max_attempts=1, on_failure="halt"):
    """Lines of text."""

    lines: list[str] = []

    @handler(public=True, aliases=["append"])
    def add(self, line: str) -> int:
        self.lines.append(line)
        return len(self.lines)

    @handler(public=True)
    def refuse(self, code: str) -> None:
        raise Refused(code, why=code)

    @handler(public=True)
    def add_unless(self, line: str, broken: str) -> int:
        if os.path.exists(broken):
            raise OSError(line)
        return self.add(line)

    @handler(public=True, blocking=True)
    def add_when(self, line: str, ready: str) -> int:
        deadline = time.monotonic() + 60
        while not os.path.exists(ready) and time.monotonic() < deadline:
            time.sleep(0.01)
        return self.add(line)

    @handler(public=True)
    def echo(self, number: int, loud: bool, mood: Literal["up", "down"], label: Label | None = None) -> list:
        return [number, loud, mood, label and label.text]

    @handler(skippable=False)
    def must_run(self) -> None:
        raise OSError("no")


class Purchase(Workflow):
    approval = Signal(bool)

    @workflow(public=True)
    async def run(self, buyer: str, total: Decimal) -> Decimal:
        await self.ask(Account.hold(buyer, self.key, total))
        try:
            await self.approval.wait(timeout=3600)
        except Cancelled:
            await self.ask(Account.release(buyer, self.key))
            raise
        return await self.ask(Account.capture(buyer, self.key))


class Review(Workflow, max_attempts=1):
    """Needs two approvals."""

    approval = Signal(bool)
    tip = Signal(Decimal)

    @workflow(public=True)
    async def run(self) -> None:
        for _ in range(2):
            await self.approval.wait()


class Payout(Actor):
    @handler
    def start(self, broken: str) -> None:
        self.send(Note.add_unless(self.key, "paid", broken), then=Payout.refund(self.key), then_on="first")

    @handler
    def refund(self) -> None:
        if not self.ctx.outcome.ok:
            self.send(Account.deposit(self.key, Decimal(10)))


app = inturn.App(*apps.app.actors, Note)
app_for_pages = inturn.App(*app.actors, Purchase, Review, Payout)
