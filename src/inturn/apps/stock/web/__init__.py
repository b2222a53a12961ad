"""The stock keeper's HTTP routes, and how the inspector shows an order."""

from pathlib import Path
from typing import Any

from inturn import Actor
from inturn.apps import stock
from inturn.apps.keeping.web.reports import audit_route, report_routes
from inturn.apps.keeping.web.sheets import totals_route
from inturn.apps.stock.orders import Order
from inturn.apps.stock.products import Product
from inturn.apps.stock.reports import REPORTS
from inturn.web import Extension, Route


class Stock(Extension):
    pages = "stock", Path(__file__).with_name("static")

    def _has_reports(self) -> bool:
        return issubclass(self.actor_types.get("Product", Actor), Product)  # they read that stored name

    def routes(self) -> list[Route]:
        if not self._has_reports():
            return []
        about = "Recompute every product, and check every order."
        return [
            *report_routes("stock", Product, REPORTS),
            audit_route("stock", Product, stock.audit, about),
            totals_route("stock", Product),
        ]

    def about_app(self) -> dict[str, Any]:
        return {"has_stock": self._has_reports()}

    def about_type(self, actor: type[Actor]) -> dict[str, Any]:
        return {"kind": "order"} if issubclass(actor, Order) else {}
