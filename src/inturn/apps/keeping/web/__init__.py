"""What the inspector shows of accounts and products, and of what transactions and orders share."""

from itertools import islice
from pathlib import Path
from typing import Any

from starlette.exceptions import HTTPException

from inturn import Actor, ActorStatus
from inturn.apps.keeping import reading
from inturn.apps.keeping.keeper import Keeper, terms_of
from inturn.apps.keeping.reserving import Reserver
from inturn.apps.keeping.web import statements
from inturn.apps.keeping.web.unfinished import unbooked
from inturn.web import Exchange, Extension, Filter, NoQuery, Route

TURNS_SEARCHED = 2000  # for what a transaction or an order has sent
# Fields that only the actors' own handlers use. `total` is shown under the kind's own word for it.
_OF_KEEPERS = ["bookmarks", "shipping", "total"]
_OF_RESERVERS = [
    *("runs", "last_run", "bookings", "unanswered", "date_given"),
    *("shipments", "releasing", "reserved_lines", "in_parts"),
]


class Statements(Extension):
    pages = "keeping", Path(__file__).with_name("static")

    def routes(self) -> list[Route]:
        return [
            Route("GET", "/inspector/statement/{type}/{key}", statements.download, Filter),
            Route("GET", "/inspector/alike/{type}/{key}", self.alike),
        ]

    def about_type(self, actor: type[Actor]) -> dict[str, Any]:
        if not issubclass(actor, Keeper):
            return {"hidden": _OF_RESERVERS} if issubclass(actor, Reserver) else {}
        names = ("holder", "qualifier", "total", "held", "hold", "amount")
        words = {name: getattr(terms_of(actor), name) for name in names}
        total = words["total"] if hasattr(actor, words["total"]) else words["amount"]
        fields = {"total": total, "held": words["held"], "available": "available"}
        return {"kind": "keeper", "words": words, "figure_fields": fields, "hidden": _OF_KEEPERS}

    def about_key(self, exchange: Exchange, status: ActorStatus) -> dict[str, Any]:
        state = status.state
        return (
            {"figures": statements.figures(state, exchange.system.now)} if isinstance(state, Keeper) else {}
        )

    def about_actor(self, exchange: Exchange, status: ActorStatus, shown: Filter) -> dict[str, Any]:
        system, state = exchange.system, status.state
        if isinstance(state, Reserver):
            turns = system.history(status.type, status.key, newest_first=True) if state.runs else ()
            return {"unbooked": unbooked(system, islice(turns, TURNS_SEARCHED))}
        if isinstance(state, Keeper) and not shown.view:
            return {"statement": statements.statement(system, status, shown), "history": None}
        return {}

    def alike(self, exchange: Exchange, _: NoQuery) -> list[str]:
        actor = self.actor_types.get(exchange.type, Actor)
        if not issubclass(actor, Keeper):
            raise HTTPException(404, f"there is no type {exchange.type!r} that has balances")
        return reading.alike(exchange.system, actor, exchange.key)
