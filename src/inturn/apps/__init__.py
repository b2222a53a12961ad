"""The ledger and the stock keeper. They use nothing of inturn but its public API."""

from inturn import App
from inturn.apps import intake, ledger, stock
from inturn.apps.keeping.findings import Audit
from inturn.apps.keeping.tally import Entry
from inturn.apps.ledger import LEDGER
from inturn.apps.ledger.accounts import Account
from inturn.apps.ledger.transactions import Leg, Transaction
from inturn.apps.stock import STOCK
from inturn.apps.stock.orders import Order
from inturn.apps.stock.products import Product

#: The App of the ledger and the stock keeper. To add types of your own, use `App(*app.actors, Cart)`.
app = App(Account, Product, Order, Transaction, *intake.ACTORS)

__all__ = [
    "LEDGER",
    "STOCK",
    "Account",
    "Audit",
    "Entry",
    "Leg",
    "Order",
    "Product",
    "Transaction",
    "app",
    "ledger",
    "stock",
]
