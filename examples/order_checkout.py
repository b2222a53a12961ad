"""A checkout over the stock keeper, the ledger and a courier, which undoes its steps if a later one fails."""

from datetime import timedelta
from decimal import Decimal

from inturn import Actor, App, Cancelled, Refused, Signal, Workflow, handler, workflow
from inturn.apps import Account, Order, Product

NEEDS_APPROVAL = Decimal(1000)


class Courier(Actor):
    """Stands for an outside service. A real one would pass `self.ctx.idempotency_key` on with its request."""

    @handler(blocking=True)
    def book(self, country: str) -> str:
        if country not in ("DE", "FR"):
            raise Refused("no_delivery", country=country)
        return f"label-{self.key}"


class Checkout(Workflow):
    approval = Signal(bool)

    @workflow(public=True)
    async def run(self, buyer: str, product: str, total: Decimal, country: str) -> str:
        order, undo = self.key, []
        try:
            await self.ask(Order.reserve(order, {product: Decimal(1)}))
            undo.append(Order.release(order))
            await self.ask(Account.hold(buyer, order, total))
            undo.append(Account.release(buyer, order))
            if total >= NEEDS_APPROVAL and not await self.approval.wait(timeout=timedelta(days=2)):
                raise Refused("declined")
            await self.sleep(0)  # the last place where a cancel stops the order
            label = await self.ask(Courier.book(order, country))
            await self.ask(Account.capture(buyer, order, to="shop"))
        except (Refused, TimeoutError, Cancelled):
            await self.gather(*undo, return_exceptions=True)
            raise
        self.send(Order.ship(order))
        return label


app = App(Account, Product, Order, Courier, Checkout)
