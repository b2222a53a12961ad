"""The ledger's HTTP routes, and the inspector's page of a transaction."""

from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

from msgspec.structs import astuple

from inturn import Actor, ActorStatus, Message, Refused
from inturn.apps import ledger
from inturn.apps.keeping.web import TURNS_SEARCHED
from inturn.apps.keeping.web.reports import audit_route, report_routes
from inturn.apps.keeping.web.sheets import SheetQuery, sheet, totals_route
from inturn.apps.ledger.accounts import Account
from inturn.apps.ledger.reports import REPORTS
from inturn.apps.ledger.transactions import Transaction
from inturn.web import Exchange, Extension, Filter, Route


class Ledger(Extension):
    pages = "ledger", Path(__file__).with_name("static")

    def _has_reports(self) -> bool:
        return issubclass(self.actor_types.get("Account", Actor), Account)  # they read that stored name

    def routes(self) -> list[Route]:
        if not self._has_reports():
            return []
        about = "Recompute every account, and check every transaction."
        return [
            *report_routes("ledger", Account, REPORTS),
            audit_route("ledger", Account, ledger.audit, about),
            totals_route("ledger", Account),
            Route("GET", "/inspector/ledger/trial-balance", trial_balance_page, SheetQuery),
        ]

    def about_app(self) -> dict[str, Any]:
        return {"has_ledger": self._has_reports()}

    def about_type(self, actor: type[Actor]) -> dict[str, Any]:
        return {"kind": "transaction"} if issubclass(actor, Transaction) else {}

    def about_actor(self, exchange: Exchange, status: ActorStatus, shown: Filter) -> dict[str, Any]:
        state = status.state
        return (
            {"transaction": _transaction(exchange, status, state)} if isinstance(state, Transaction) else {}
        )

    async def before_call(
        self, exchange: Exchange, message: Message[Any]
    ) -> Callable[[Refused | None], bool] | None:
        """The same post gives its first outcome under any id, and another post is refused."""
        if message.handler != "post" or not issubclass(self.actor_types[message.type], Transaction):
            return None
        state = (await exchange.awaitable.describe(message.type, message.key)).state
        if not isinstance(state, Transaction) or state.status == "new":
            return None
        return lambda refused: refused is None or refused.code != "transaction_exists"


def trial_balance_page(exchange: Exchange, query: SheetQuery) -> object:
    rows = map(astuple, ledger.trial_balance(exchange.system, as_of=query.as_of))
    return sheet(ledger.TrialRow.__struct_fields__, rows, query, "currency")


def _transaction(exchange: Exchange, status: ActorStatus, state: Transaction) -> dict[str, Any]:
    receipts = islice(exchange.system.history(status.type, status.key, newest_first=True), TURNS_SEARCHED)
    return {
        "legs": [
            {
                "source": leg.source,
                "to": leg.to,
                "amount": f"{leg.amount:f}",
                "reversed": f"{back:f}",
                "left": f"{left:f}",
            }
            for leg, back, left in zip(state.legs, state.reversed, state.left, strict=True)
        ],
        "reversals": [
            receipt.as_dict()
            for receipt in receipts
            if receipt.handler == "reverse" and receipt.turn <= status.turns
        ],
        "has_older": status.turns > TURNS_SEARCHED,
    }
