"""The inspector's page of an account or a product."""

from pathlib import Path
from typing import Any

from inturn import Actor, ActorStatus
from inturn.apps.keeping.keeper import Keeper, terms_of
from inturn.apps.keeping.web import statements
from inturn.web import Exchange, Extension, Filter, Route


class Statements(Extension):
    pages = "keeping", Path(__file__).with_name("static")

    def routes(self) -> list[Route]:
        return [
            Route("GET", "/inspector/statement/{type}/{key}", statements.download, Filter),
            Route("GET", "/inspector/balance/{type}/{key}", statements.balance, Filter),
        ]

    def about_type(self, actor: type[Actor]) -> dict[str, Any]:
        if not issubclass(actor, Keeper):
            return {}
        words = {name: getattr(terms_of(actor), name) for name in ("total", "held", "hold", "amount")}
        return {"kind": "keeper", "words": words}

    def about_actor(self, exchange: Exchange, status: ActorStatus, shown: Filter) -> dict[str, Any]:
        if not isinstance(status.state, Keeper):
            return {}
        about = {"figures": statements.figures(status.state)}
        statement = None if shown.view else statements.statement(exchange, status, shown)
        return about | {"statement": statement, "history": None} if statement else about
