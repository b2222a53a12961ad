"""The ledger and the stock keeper. They use nothing of inturn but its public API."""

from inturn import App
from inturn.apps import intake, ledger, stock
from inturn.apps.keeping.audit import Audit
from inturn.apps.keeping.reading import Entry
from inturn.apps.ledger import LEDGER, Account
from inturn.apps.stock import STOCK, Order, Product

app = App(Account, Product, Order, *intake.ACTORS)

__all__ = ["LEDGER", "STOCK", "Account", "Audit", "Entry", "Order", "Product", "app", "ledger", "stock"]
