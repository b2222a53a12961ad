"""What type checkers know of a workflow. `make lint` runs mypy and pyright on this file, and nothing runs it."""

from datetime import datetime
from decimal import Decimal
from typing import assert_type
from uuid import UUID

from inturn import Actor, Refused, Signal, System, Workflow, handler, workflow


class Purse(Actor):
    @handler
    def add(self, amount: Decimal) -> Decimal:
        return amount


class Order(Workflow):
    shipped = Signal()
    refund = Signal(Decimal)
    note = Signal(str)

    @workflow
    async def run(self, amount: Decimal) -> None:
        add = Purse.add("a", amount)
        assert_type(await self.gather(add, add, return_exceptions=False), list[Decimal])
        assert_type(await self.gather(add, add, return_exceptions=True), list[Decimal | Refused])
        await self.gather(add)  # type: ignore[call-overload]
        assert_type(await self.first(self.refund), tuple[str, Decimal])
        assert_type(await self.first(self.shipped, self.refund, timeout=5), tuple[str, Decimal | None])
        assert_type(await self.first(self.note, self.shipped, self.refund), tuple[str, str | Decimal | None])
        await self.first(self.refund.wait())  # type: ignore[call-overload]
        assert_type(self.uuid(), UUID)
        assert_type(self.random.random(), float)


def main(system: System) -> None:
    assert_type(system.ask(Order.cancel("o")), bool)
    assert_type(system.state(Order, "o").waiting_since, datetime | None)
