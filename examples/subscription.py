"""A subscription that charges on the first of each month, until it is cancelled or cannot be paid."""

from datetime import timedelta
from decimal import Decimal

from inturn import App, Cancelled, Cron, Refused, Workflow, workflow
from inturn.apps import Account

FIRST_OF_THE_MONTH = Cron("0 9 1 * *", "Europe/Berlin")


class Subscription(Workflow):
    @workflow(public=True)
    async def run(self, customer: str, price: Decimal, months_paid: int = 0) -> int:
        """Replies, once it is cancelled, with the number of months that were paid."""
        try:
            await self.sleep(FIRST_OF_THE_MONTH)
            await self.charge(customer, price)
        except Cancelled:
            return months_paid
        return self.restart(customer, price, months_paid + 1)

    async def charge(self, customer: str, price: Decimal) -> None:
        for _ in range(3):
            try:
                await self.ask(Account.transfer(customer, "shop", price))
                return
            except Refused:
                await self.sleep(timedelta(days=2), cancellable=True)
        raise Refused("unpaid")


app = App(Account, Subscription)
