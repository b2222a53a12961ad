"""Actors that defer their replies, and that wait for a final outcome."""

import os
from decimal import Decimal

from inturn import Actor, Pending, Refused, handler


class Desk(Actor, max_attempts=1, on_failure="continue"):
    waiting: list[Pending] = []
    heard: list[str] = []

    @handler(public=True)
    def request(self, tell: str = "") -> Decimal | Pending:
        self.waiting.append(pending := self.ctx.defer())
        if tell:
            self.send(Desk.note(tell, "requested"))
        return pending

    @handler
    def join_wrongly(self) -> str | Pending:
        return self.waiting[0]

    @handler
    def at_once(self) -> Decimal | Pending:
        self.heard.append("kept")
        self.ctx.resolve(pending := self.ctx.defer(), Refused("no"))
        return pending

    @handler
    def answer(self, amount: Decimal | None, forget: bool = True) -> None:
        for pending in self.waiting:
            self.ctx.resolve(pending, Refused("no", by=Decimal("1.50")) if amount is None else amount)
        if forget:
            self.waiting = []

    @handler
    def answer_wrongly(self) -> None:
        self.ctx.resolve(self.waiting[0], "plenty")

    @handler
    def close(self) -> None:
        self.ctx.delete()

    @handler
    def delegate(self, to: str) -> None:
        self.send(Desk.request(to, tell=self.key), then=Desk.hear(self.key))

    @handler
    def delegate_work(self, to: str, broken: str) -> None:
        self.send(Desk.work(to, broken), then=Desk.hear(self.key), then_on="final")

    @handler
    def work(self, broken: str) -> str:
        if os.path.exists(broken):
            raise RuntimeError("the provider is down")
        return "worked"

    @handler
    def note(self, text: str) -> None:
        self.heard.append(text)

    @handler
    def hear(self) -> None:
        outcome = self.ctx.outcome
        self.heard.append(f"{outcome.status} {outcome.refusal or outcome.reply}")
