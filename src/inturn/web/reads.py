"""The routes that read. None takes a turn, and each page costs the same however large the store is."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, dropwhile, islice, takewhile
from typing import Any, TypeVar

from starlette.exceptions import HTTPException

from inturn.client.views import ActorStatus, Receipt
from inturn.core import limits
from inturn.core.errors import InturnError
from inturn.core.records import ActorRecord
from inturn.web import shapes
from inturn.web.calls import unknown_message
from inturn.web.exchange import Exchange, NoQuery

T = TypeVar("T")
Json = dict[str, Any]

MAIL_SHOWN = 50


def keys(exchange: Exchange, query: shapes.KeysQuery) -> Json:
    """The actors of a type with their states, in the order of their keys."""
    exchange.check_type()
    system, type, prefix = exchange.system, exchange.type, query.prefix
    start = max(query.after, prefix)
    limits.KEY.check(len(start.encode()))
    records: Iterator[tuple[str, ActorRecord]] = system._engine.actors(type, start)
    if prefix > query.after and (record := system._engine.actor(type, prefix)):
        records = chain([(prefix, record)], records)
    found = takewhile(lambda pair: pair[0].startswith(prefix), records)
    return _page(
        (_actor(system._describe(type, *pair)) for pair in found), query.limit, lambda last: last["key"]
    )


def actor(exchange: Exchange, _: NoQuery) -> object:
    """An actor's state, timers and waiting mail."""
    # Mail first: what has left the mailbox by then is in the state.
    mail = exchange.system.mail(exchange.type, exchange.key, MAIL_SHOWN)
    status = exchange.system.describe(exchange.type, exchange.key)
    if not (status.turns or status.why_waiting or mail):
        exchange.check_type()
        raise HTTPException(404, f"{exchange.type} {exchange.key!r} has had no message")
    return _actor(status) | {"mail": [sent.as_dict() for sent in mail]}


def history(exchange: Exchange, query: shapes.HistoryQuery) -> Json:
    """An actor's receipts."""
    receipts = exchange.system.history(
        exchange.type, exchange.key, newest_first=query.order == "newest", after=query.after or None
    )
    page = _page(map(Receipt.as_dict, receipts), query.limit, lambda last: last["id"])
    if not (page["items"] or query.after):
        exchange.check_type()
    return page


def trace(exchange: Exchange, query: shapes.TraceQuery) -> Json:
    """A message and all that it has caused so far, depth first."""
    ticket = exchange.system.ticket(exchange.type, exchange.key, query.id)
    steps = (
        receipt.as_dict() | {"depth": depth} for depth, receipt in islice(ticket.trace(), query.after, None)
    )
    page = _page(steps, query.limit, lambda _: str(query.after + query.limit))
    if not (page["items"] or query.after):
        raise unknown_message(exchange, query.id)
    return page


def dead_letters(exchange: Exchange, query: shapes.DeadLettersQuery) -> Json:
    """The messages that used up their attempts, oldest first."""
    # The cursor is a time, so that retrying one page does not shift the next. Equal times share a page.
    items: list[Json] = []
    last = query.after
    for letter in dropwhile(lambda letter: letter._record.at <= query.after, exchange.system.dead_letters()):
        if len(items) >= query.limit and letter._record.at != last:
            return {"items": items, "next": str(last)}
        items.append(letter.as_dict())
        last = letter._record.at
    return {"items": items, "next": None}


def status(exchange: Exchange, _: NoQuery) -> shapes.Status:
    """The backlog, the dead letters and the actors that are held up."""
    status = exchange.system.status()
    return {
        "backlog": status.backlog,
        "oldest_wait_seconds": status.oldest_wait_seconds,
        "timers": status.timers,
        "dead_letters": status.dead_letters,
        "halted": sum(bool(record.halted) for _, _, record in exchange.system._engine.troubled()),
        "stuck": [_actor(actor) for actor in status.stuck],
        "notes": status.notes,
    }


def health(exchange: Exchange, _: NoQuery) -> shapes.Health:
    """Whether the store can be read."""
    try:
        exchange.system.describe("health", "health")
    except InturnError:
        # This route needs no token, so it does not tell where the store is.
        raise HTTPException(503, "the store cannot be read; /status says why") from None
    return {"status": "ok"}


def _page(items: Iterable[T], limit: int, cursor: Callable[[T], str]) -> Json:
    page = list(islice(items, limit + 1))
    return {"items": page[:limit], "next": cursor(page[limit - 1]) if len(page) > limit else None}


def _actor(status: ActorStatus) -> Any:
    fields = {name: getattr(status, name) for name in status.__struct_fields__}
    return fields | {"state": None if status.state is None else vars(status.state)}
