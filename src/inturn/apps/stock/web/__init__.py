"""The stock keeper's HTTP routes, and how the inspector shows an order."""

from pathlib import Path
from typing import Any

from inturn import Actor
from inturn.apps import stock
from inturn.apps.keeping.web.reports import audit_route, report_routes
from inturn.apps.stock.orders import Order
from inturn.apps.stock.products import Product
from inturn.apps.stock.reports import REPORTS
from inturn.web import Extension, Route


class Stock(Extension):
    pages = "stock", Path(__file__).with_name("static")

    def routes(self) -> list[Route]:
        if not issubclass(self.actor_types.get("Product", Actor), Product):
            return []  # the reports read that stored name
        about = "Recompute every product, and check every order."
        return [*report_routes("stock", Product, REPORTS), audit_route("stock", Product, stock.audit, about)]

    def about_type(self, actor: type[Actor]) -> dict[str, Any]:
        return {"kind": "order"} if issubclass(actor, Order) else {}
