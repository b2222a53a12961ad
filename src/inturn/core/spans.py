"""Reads of a part of a list, on any engine: the keys with a prefix, and the turns in a span of time."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import chain, takewhile

from inturn.core import limits
from inturn.core.engine import Engine
from inturn.core.errors import InvalidValue
from inturn.core.records import SECOND, ActorRecord, ReceiptRecord, as_datetime
from inturn.core.values.forms import plain

# An actor's turns may be taken on machines whose clocks differ, so their times are only nearly in order.
# This much more is read at each end of a span.
CLOCK_SLACK = 60 * SECOND
_NEVER = 2**62


def checked_prefix(prefix: str) -> str:
    if not isinstance(prefix, str):
        raise InvalidValue(f"`prefix` must be a str, not {prefix!r:.80}")
    if prefix:
        limits.KEY.check_text(prefix)
    return str(plain(prefix))


def actors(engine: Engine, type: str, prefix: str, after: str) -> Iterator[tuple[str, ActorRecord]]:
    """The keys above `after` that start with `prefix`, with their records. It reads only when iterated."""
    records = engine.actors(type, max(after, prefix))
    # The engine lists the keys above its start, and the prefix itself may be a key too.
    if prefix > after and (record := engine.actor(type, prefix)):
        records = chain([(prefix, record)], records)
    yield from takewhile(lambda pair: pair[0].startswith(prefix), records)


def checked_span(since: datetime | None, until: datetime | None) -> range | None:
    """The times from `since` up to but not including `until`, or None if neither is given."""
    if since is None and until is None:
        return None
    span = range(_time("since", since, -_NEVER), _time("until", until, _NEVER))
    if span.start > span.stop:
        raise InvalidValue(f"`since` ({since}) is later than `until` ({until})")
    return span


def history(
    engine: Engine, type: str, key: str, span: range | None, *, newest_first: bool, after: str | None
) -> Iterator[ReceiptRecord]:
    """`Engine.history`, with only the turns whose time is in `span`."""
    if span is None:
        return engine.history(type, key, newest_first=newest_first, after=after)
    first, last = span.start - CLOCK_SLACK, span.stop + CLOCK_SLACK
    edge = last if newest_first else first
    if after is None and abs(edge) < _NEVER:
        earlier, later = _around(engine, type, key, edge)
        after = later if newest_first else earlier
    receipts = engine.history(type, key, newest_first=newest_first, after=after)
    near = takewhile(lambda each: each.at >= first if newest_first else each.at < last, receipts)
    return (receipt for receipt in near if receipt.at in span)


def _around(engine: Engine, type: str, key: str, time: int) -> tuple[str | None, str | None]:
    """By binary search, the ids of a turn shortly before this time, and of one shortly after it."""
    record = engine.actor(type, key)
    low, high = 1, record.turns if record else 0
    earlier = later = None
    while low <= high:
        middle = (low + high) // 2
        receipt = engine.receipt_from(type, key, middle)
        # A dead letter may be retried at any moment, and its id then names another turn.
        id = receipt.message.id if receipt and receipt.status != "dead" else None
        if receipt and receipt.at < time:
            earlier, low = id or earlier, receipt.turn + 1
        else:
            later, high = id or later, middle - 1
    return earlier, later


def _time(name: str, value: datetime | None, default: int) -> int:
    if value is None:
        return default
    if not isinstance(value, datetime) or value.utcoffset() is None:
        raise InvalidValue(
            f"`{name}` must be a datetime with a zone, such as datetime(2026, 3, 1, tzinfo=UTC), not {value!r:.80}"
        )
    return (value - as_datetime(0)) // timedelta(microseconds=1)
