"""The ledger's HTTP routes, and the inspector's page of a transaction."""

from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

from inturn import Actor, ActorStatus, Message, Refused
from inturn.apps import ledger
from inturn.apps.keeping.web.reports import audit_route, report_routes
from inturn.apps.ledger.accounts import Account
from inturn.apps.ledger.reports import REPORTS
from inturn.apps.ledger.transactions import Transaction
from inturn.web import Exchange, Extension, Filter, Route

TURNS_SEARCHED = 2000  # for a transaction's reversals


class Ledger(Extension):
    pages = "ledger", Path(__file__).with_name("static")

    def routes(self) -> list[Route]:
        if not issubclass(self.actor_types.get("Account", Actor), Account):
            return []  # the reports read that stored name
        about = "Recompute every account, and check every transaction."
        return [
            *report_routes("ledger", Account, REPORTS),
            audit_route("ledger", Account, ledger.audit, about),
        ]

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
