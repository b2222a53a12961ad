"""The routes that read. None takes a turn.

A page of keys, history or dead letters starts at its cursor. A page of a trace reads all before it too.
"""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Any, TypeVar

from starlette.exceptions import HTTPException

from inturn import ActorStatus, InturnError, InvalidValue, Receipt, toolkit
from inturn.toolkit import shown_fields
from inturn.web.api import shapes
from inturn.web.api.calls import unknown_message
from inturn.web.exchange import Exchange, NoQuery

T = TypeVar("T")
JsonObject = dict[str, Any]

MAIL_SHOWN = 50
_EPOCH, _MICROSECOND = datetime.fromtimestamp(0, UTC), timedelta(microseconds=1)
_LATEST = 2**57  # microseconds, which a datetime can still hold


def keys(exchange: Exchange, query: shapes.KeysQuery) -> JsonObject:
    """The actors of a type with their states, in the order of their keys, or those that `where` and `order_by` find."""
    return page_of_keys(exchange, query, lambda status, more: as_json(status) | more)


def page_of_keys(
    exchange: Exchange, query: shapes.KeysQuery, item: Callable[[ActorStatus, JsonObject], JsonObject]
) -> JsonObject:
    """`item` gets each actor, and what `find` knows of it besides."""
    exchange.check_type()
    if not (query.where or query.order_by or query.start or query.stop):
        actors = exchange.system.describe_all(exchange.type, prefix=query.prefix, after=query.after)
        return _page((item(each, {}) for each in actors), query.limit, lambda last: last["key"])
    if query.prefix:
        raise InvalidValue("`prefix` cannot be given with `where` or `order_by`")
    texts = {name: getattr(query, name) or None for name in ("order_by", "start", "stop", "after")}
    pairs = toolkit.find(exchange.system, exchange.type, query.where, limit=query.limit + 1, **texts)
    page = _page(pairs, query.limit, lambda last: last[0].position)
    return page | {"items": [item(actor, {"changed_at": found.changed_at}) for found, actor in page["items"]]}


def actor(exchange: Exchange, _: NoQuery) -> object:
    """An actor's state, timers and waiting messages."""
    return actor_with_mail(exchange)[1]


def actor_with_mail(exchange: Exchange) -> tuple[ActorStatus, JsonObject]:
    # Read the mailbox first, so that a message which runs between the two reads is not missing from both.
    mail = exchange.system.mail(exchange.type, exchange.key, MAIL_SHOWN)
    status = exchange.system.describe(exchange.type, exchange.key)
    if not (status.turns or status.why_waiting or mail):
        exchange.check_type()
        raise HTTPException(404, f"{exchange.type} {exchange.key!r} has had no message")
    return status, as_json(status) | {"mail": [sent.as_dict() for sent in mail]}


def history(exchange: Exchange, query: shapes.HistoryQuery) -> JsonObject:
    """An actor's receipts."""
    receipts = exchange.system.history(
        exchange.type, exchange.key, newest_first=query.order == "newest", after=query.after or None
    )
    page = _page(map(Receipt.as_dict, receipts), query.limit, lambda last: last["id"])
    if not (page["items"] or query.after):
        exchange.check_type()
    return page


def trace(exchange: Exchange, query: shapes.TraceQuery) -> JsonObject:
    """A message and all that it has caused so far, depth first."""
    ticket = exchange.system.ticket(exchange.type, exchange.key, query.id)
    steps = (
        receipt.as_dict() | {"depth": depth} for depth, receipt in islice(ticket.trace(), query.after, None)
    )
    page = _page(steps, query.limit, lambda _: str(query.after + query.limit))
    if not (page["items"] or query.after):
        raise unknown_message(exchange, query.id)
    return page


def dead_letters(exchange: Exchange, query: shapes.DeadLettersQuery) -> JsonObject:
    """The messages that used up their attempts, oldest first."""
    # The cursor is a time, so that retrying one page does not shift the next. Equal times share a page.
    items: list[JsonObject] = []
    last = _EPOCH + min(query.after, _LATEST) * _MICROSECOND
    for letter in exchange.system.dead_letters(since=last + _MICROSECOND):
        if len(items) >= query.limit and letter.at != last:
            return {"items": items, "next": str((last - _EPOCH) // _MICROSECOND)}
        items.append(letter.as_dict())
        last = letter.at
    return {"items": items, "next": None}


def status(exchange: Exchange, _: NoQuery) -> shapes.Status:
    """The backlog, the dead letters and the actors that are blocked."""
    status = exchange.system.status()
    return {
        "backlog": status.backlog,
        "oldest_wait_seconds": status.oldest_wait_seconds,
        "timers": status.timers,
        "dead_letters": status.dead_letters,
        "halted": toolkit.count_halted(exchange.system),
        "stuck": [as_json(actor) for actor in status.stuck],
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


def _page(items: Iterable[T], limit: int, cursor: Callable[[T], str]) -> JsonObject:
    page = list(islice(items, limit + 1))
    return {"items": page[:limit], "next": cursor(page[limit - 1]) if len(page) > limit else None}


def as_json(status: ActorStatus) -> Any:
    fields = {name: getattr(status, name) for name in status.__struct_fields__}
    return fields | {"state": None if status.state is None else shown_fields(status.state)}
