from decimal import Decimal

from inturn import Actor, App, Refused, Workflow, handler, workflow
from inturn.apps import Account
from shop.models import Order


class Orders(Actor):
    @handler(blocking=True)
    def mark(self, status: str) -> None:
        Order.objects.filter(pk=self.key).update(status=status)  # safe to do twice


class Checkout(Workflow):
    @workflow
    async def run(self, buyer: str, total: Decimal) -> None:
        try:
            await self.ask(Account.transfer(buyer, "shop", total))
        except Refused:
            await self.ask(Orders.mark(self.key, "declined"))
        else:
            await self.ask(Orders.mark(self.key, "paid"))


app = App(Account, Orders, Checkout)
