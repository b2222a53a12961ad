"""What mypy and pyright must both know of handlers. `make lint` checks this folder, and nothing runs it."""

from decimal import Decimal
from typing import assert_type

from inturn import Actor, App, Message, Pending, handler


class Account(Actor):
    @handler
    def deposit(self, amount: Decimal) -> Decimal:
        return amount

    @handler(public=True)
    def later(self) -> bytes | Pending:
        return self.ctx.defer()

    @handler
    async def fetch(self) -> str:
        assert_type(self.deposit(Decimal(1)), Decimal)
        assert_type(await self.fetch_all(1), list[bytes])
        return ""

    @handler(timeout=5)
    async def fetch_all(self, count: int) -> list[bytes]:
        return []

    @handler
    async def fetch_later(self) -> int | Pending:
        return self.ctx.defer()

    @handler
    async def notify(self) -> None: ...


async def replies(app: App) -> None:
    assert_type(Account.deposit("a", amount=Decimal(1)), Message[Decimal])
    assert_type(Account.later("a"), Message[bytes])
    assert_type(Account.fetch("a"), Message[str])
    assert_type(Account.fetch_later("a"), Message[int])
    assert_type(Account.notify("a"), Message[None])
    with app.open("bank.db") as bank:
        assert_type(bank.ask(Account.fetch_all("a", 1)), list[bytes])
        assert_type(bank.send(Account.fetch("a")).result(), str)
    async with app.open_async("bank.db") as later:
        assert_type(await later.ask(Account.fetch("a")), str)


def mistakes() -> None:
    """Both checkers report an `ignore` that is not needed."""
    Account.fetch_all("a", "one")  # type: ignore[arg-type]
    Account.deposit("a")  # type: ignore[call-arg]
