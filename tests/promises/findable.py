"""Actors that are found by their states and watched."""

import enum
from datetime import date, datetime
from decimal import Decimal
from typing import Any, Literal
from uuid import UUID

from inturn import Actor, Refused, handler


class Size(enum.Enum):
    small = 1
    large = 2


class Purchase(Actor, index=[("customer", "changed_at"), ("customer", "total")]):
    customer: str = ""
    status: Literal["new", "paid", "shipped"] = "new"
    total: Decimal = Decimal(0)
    due: date | None = None
    paid_at: datetime | None = None
    size: Size = Size.small
    is_gift: bool = False
    weight: float = 0.0
    voucher: UUID | None = None
    lines: list[str] = []
    extra: Any = None

    @property
    def line_count(self) -> int:
        return len(self.lines)

    @property
    def initial(self):
        return self.customer[:1]

    @handler(public=True)
    def place(self, customer: str, total: Decimal, due: date | None = None) -> None:
        self.customer, self.total, self.due = customer, total, due
        self.lines.append("line")

    @handler(public=True)
    def pay(self) -> None:
        if self.status != "new":
            raise Refused("paid_already")
        self.status, self.paid_at = "paid", self.ctx.now

    @handler
    def ship_in(self, seconds: float) -> None:
        self.send(Purchase.ship(self.key), after=seconds)

    @handler
    def ship(self) -> None:
        self.status = "shipped"

    @handler
    def look(self) -> None:
        pass
