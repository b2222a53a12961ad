"""All that the inspector shows of one actor. Its state and its history are as of the same turn."""

from datetime import UTC, datetime, timedelta
from typing import Any

from msgspec.structs import asdict

from inturn import ActorStatus, Receipt, Workflow
from inturn.toolkit import encode, masked
from inturn.web.api import reads
from inturn.web.exchange import Exchange
from inturn.web.extension import Filter, extensions_of

JsonObject = dict[str, Any]

PAGE = 50
# How many turns one request reads in search of those that a filter takes.
TURNS_SEARCHED = 2000


def actor_page(exchange: Exchange, query: Filter) -> JsonObject:
    status, page = reads.actor_with_mail(exchange)
    if isinstance(status.state, Workflow):
        page["run"] = _run(exchange, status.state)
    for extension in extensions_of(exchange):
        page |= extension.about_key(exchange, status) | extension.about_actor(exchange, status, query)
    if "history" not in page:
        page["history"] = _history(exchange, status, query)
    return page


def _history(exchange: Exchange, status: ActorStatus, query: Filter) -> JsonObject:
    """A page of receipts. With a filter it may be short, or empty, and still have a `next`."""
    since, until = query.since, query.until

    def is_shown(receipt: Receipt) -> bool:
        day = receipt.at.date()
        return (
            receipt.turn <= status.turns
            and (since or day) <= day <= (until or day)
            and query.takes(
                receipt.status in ("done", "deferred"),
                receipt.id,
                receipt.handler,
                encode(receipt.args).decode(),
            )
        )

    receipts = exchange.system.history(
        status.type, status.key, newest_first=query.order == "newest", after=query.after or None
    )
    items: list[JsonObject] = []
    last = None
    for read, receipt in enumerate(receipts):
        if len(items) == PAGE or read == TURNS_SEARCHED:
            return {"items": items, "next": last, "read": read}
        if is_shown(receipt):
            items.append(receipt.as_dict())
        last = receipt.id
    return {"items": items, "next": None}


def _run(exchange: Exchange, state: Workflow) -> JsonObject:
    journal = state.journal
    # The message that started the run has its outcome too.
    first = (
        exchange.system.ticket(exchange.type, exchange.key, journal.pending).receipt()
        if journal.pending
        else None
    )
    return {
        "status": journal.status,
        "cancel": journal.cancel,
        "started_at": _as_datetime(journal.started_at) if journal.started_at else None,
        "start": first and first.as_dict(),
        "early_signals": [signal.name for signal in journal.signals],
        "steps": [
            asdict(step)
            | {"result": masked(step.result), "batch": step.batch and step.batch.size}
            | {"at": _as_datetime(step.at), "due": _as_datetime(step.due) if step.due else None}
            for step in journal.steps
        ],
    }


def _as_datetime(microseconds: int) -> datetime:
    return datetime.fromtimestamp(0, UTC) + timedelta(microseconds=microseconds)
