"""An account's or a product's statement for the inspector: one page of lines, its sums and its chart."""

import copy
import datetime as dt
from collections.abc import Iterator
from itertools import islice
from typing import Any

from msgspec.structs import asdict
from starlette.exceptions import HTTPException
from starlette.responses import Response

from inturn import ActorStatus, System, toolkit
from inturn.apps.keeping import reading, reports
from inturn.apps.keeping.keeper import Keeper, held_by
from inturn.apps.keeping.tally import Entry
from inturn.apps.keeping.values import ZERO, add, subtract
from inturn.apps.keeping.web.reports import send_table
from inturn.apps.keeping.web.sheets import plain
from inturn.apps.keeping.web.unfinished import unbooked
from inturn.toolkit import Ref
from inturn.web import Exchange, Filter

JsonObject = dict[str, Any]

PAGE = 50
# The sums and the chart are worked out from a whole history, so a long one is read only when someone asks.
TURNS_READ_UNASKED = 5000
_CHART_SPANS = 300
# A transaction reserves an amount just before it books it. Those steps would double the lines of a statement.
_INNER_STEPS = ("post_reserve", "post_release", "reverse_reserve", "reverse_release")
_TITLES = {
    "withdraw": "Withdrawal",
    "credit": "Transfer",
    "post": "Transaction",
    "post_reserve": "Transaction",
    "reverse": "Reversal",
    "reverse_reserve": "Reversal",
    "expire": "Expiry",
    "open": "Terms set",
    "arrive": "Arrival",
    "depart": "Departure",
    "reserve": "Reservation",
    "ship": "Shipment",
    "order_reserve": "Reserved for order",
    "order_ship": "Shipped for order",
    "order_release": "Released by order",
}


def figures(state: Keeper, now: dt.datetime) -> JsonObject:
    """As the reports give them: a hold that has expired holds nothing, even if its timer has not run."""
    state = reading.without_lapsed_holds(copy.copy(state), now)
    return plain(
        {"total": state.total, "held": held_by(state), "available": state.available, "holds": [*state.holds]}
    )


def statement(system: System, status: ActorStatus, query: Filter) -> JsonObject:
    """One page of the statement as of `status`. Its `summary` is None if that is too long to read unasked."""
    entries = list(islice(_entries(system, status, query, query.after or None), PAGE + 1))
    page = entries[:PAGE]
    on_their_way = _on_their_way(system, status, page)
    is_read = query.whole or status.turns <= TURNS_READ_UNASKED
    return {
        "items": [
            plain(asdict(each))
            | _words(each)
            | {"is_on_its_way": (each.id, each.counterparty) in on_their_way}
            for each in page
        ],
        "next": page[-1].position if len(entries) > PAGE else None,
        "summary": _summary(system, status, query) if is_read else None,
    }


def download(exchange: Exchange, query: Filter) -> Response:
    """Every line that the filter takes, as CSV, with the columns that the command `history` prints."""
    status = exchange.system.describe(exchange.type, exchange.key)
    actor = _keeper(status)
    rows = (
        reports.statement_row(actor, each)[:-1] for each in _entries(exchange.system, status, query, None)
    )
    return send_table(reports.history_report(actor).columns[:-1], rows, "csv")


def _entries(system: System, status: ActorStatus, query: Filter, after: str | None) -> Iterator[Entry]:
    entries = reading.statement(
        *(system, _keeper(status), status.key, query.since, query.until),
        newest_first=query.order == "newest",
        after=after,
        status=status,
    )
    return (entry for entry in entries if _is_shown(entry, query))


def _on_their_way(system: System, status: ActorStatus, lines: list[Entry]) -> set[tuple[str, str]]:
    """The id and the payee of each payment among these lines that its payee has not booked."""
    paid = {Ref(status.type, status.key, each.id) for each in lines if each.counterparty and each.change < 0}
    # A transfer sends its own credit. The legs of a transaction are all sent by one turn of the transaction.
    senders = {
        turn.id: turn.cause if turn.handler == "post" and turn.cause else Ref(turn.type, turn.key, turn.id)
        for turn in toolkit.receipts(system, paid)
    }
    waiting = unbooked(system, toolkit.receipts(system, set(senders.values())))
    return {(id, sent["key"]) for id, sender in senders.items() for sent in waiting if sent["by"] == sender}


def _summary(system: System, status: ActorStatus, query: Filter) -> JsonObject:
    chart = _Chart(status.turns // _CHART_SPANS + 1)
    opening = came_in = went_out = ZERO
    matches = 0
    for entry in reading.statement(system, _keeper(status), status.key, until=query.until, status=status):
        if query.since and entry.date < query.since:
            opening = entry.total
            continue
        if entry.change:
            chart.add(entry)
            came_in = add(came_in, max(entry.change, ZERO))
            went_out = subtract(went_out, min(entry.change, ZERO))
        matches += _is_shown(entry, query)
    closing = subtract(add(opening, came_in), went_out)
    sums = plain({"opening": opening, "in": came_in, "out": went_out, "closing": closing})
    return {"matches": matches, "sums": sums, "points": list(chart.points())}


def _keeper(status: ActorStatus) -> type[Keeper]:
    if not isinstance(status.state, Keeper):
        raise HTTPException(404, f"{status.type} {status.key!r} has no balance that this server can read")
    return type(status.state)


def _words(entry: Entry) -> dict[str, str]:
    """What a line says. It is worded here, so that `find` looks in the same words."""
    title = _TITLES.get(entry.operation) or entry.operation.replace("_", " ").capitalize()
    why = entry.reason.replace("_", " ").capitalize() if entry.status == "refused" else entry.reason
    return {"title": title, "why": why}


def _is_shown(entry: Entry, query: Filter) -> bool:
    is_applied = entry.status == "applied"
    if is_applied and entry.operation in _INNER_STEPS:
        return False
    if not query.find:
        return query.takes(is_applied)
    numbers = (each for each in (entry.amount, entry.change or None, entry.short_by) if each is not None)
    return query.takes(
        is_applied,
        *(entry.id, entry.memo, entry.counterparty, entry.name, entry.operation, entry.reason),
        *_words(entry).values(),
        "" if is_applied else entry.status,
        *(format(number, form) for number in numbers for form in ("+f", "+,f")),
    )


class _Chart:
    """Keeps the lowest, the highest and the last of every `width` movements, so that the peaks stay."""

    def __init__(self, width: int) -> None:
        self._width, self._count = width, 0
        self._span: dict[int, Entry] = {}
        self._kept: dict[int, Entry] = {}

    def add(self, entry: Entry) -> None:
        self._count += 1
        self._span[self._count] = entry
        if len(self._span) == self._width:
            self._end_span()

    def points(self) -> Iterator[JsonObject]:
        self._end_span()
        for number, entry in self._kept.items():
            yield {
                "number": number,
                "date": entry.date,
                "total": f"{entry.total:f}",
                "title": _words(entry)["title"],
            }

    def _end_span(self) -> None:
        if span := self._span:
            by_total = sorted(span, key=lambda number: span[number].total)
            self._kept |= {number: span[number] for number in sorted({by_total[0], by_total[-1], max(span)})}
            self._span = {}
