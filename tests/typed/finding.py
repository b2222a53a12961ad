"""What mypy and pyright must both know of `find` and `watch`."""

from typing import assert_type

from inturn import Actor, AsyncSystem, Found, System


class Purchase(Actor, index=[("customer", "changed_at")]):
    customer: str = ""


def blocking(system: System) -> None:
    for found in system.find(Purchase, where={"customer": "ann"}):
        assert_type(found, Found[Purchase])
        assert_type(found.state.customer, str)
    for purchase in system.watch(Purchase, "a"):
        assert_type(purchase, Purchase)


async def awaited(system: AsyncSystem) -> None:
    async for found in system.find(Purchase, limit=1):
        assert_type(found.state, Purchase)
    async for purchase in system.watch(Purchase, "a"):
        assert_type(purchase, Purchase)
