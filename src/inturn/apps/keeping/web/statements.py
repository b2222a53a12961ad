"""An account's or a product's statement for the inspector: one page of lines, its sums and its chart."""

from collections import deque
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from msgspec.structs import asdict
from starlette.exceptions import HTTPException
from starlette.responses import Response

from inturn import ActorStatus
from inturn.apps.keeping import reading, reports
from inturn.apps.keeping.keeper import Keeper, held_by
from inturn.apps.keeping.tally import Entry
from inturn.apps.keeping.values import ZERO, add, subtract
from inturn.apps.keeping.web.reports import send_table
from inturn.web import Exchange, Filter

JsonObject = dict[str, Any]

PAGE = 50
# A statement is worked out from a whole history, so a long one is read only when someone asks.
TURNS_READ_UNASKED = 5000
_CHART_SPANS = 300
# A transaction reserves an amount just before it books it. Those steps would double the lines of a statement.
_INNER_STEPS = ("post_reserve", "post_release", "reverse_reserve", "reverse_release")


def figures(state: Keeper) -> JsonObject:
    named = {"total": state.total, "held": held_by(state), "available": state.available}
    return {name: f"{figure:f}" for name, figure in named.items()}


def statement(exchange: Exchange, status: ActorStatus, query: Filter) -> JsonObject | None:
    """The statement as of `status`, in one pass over the history. None if it is too long to read unasked."""
    if status.turns > TURNS_READ_UNASKED and not query.whole:
        return None
    since, until = query.since, query.until
    start = reading.parse_position(query.after) if query.after else None
    is_newest = query.order == "newest"
    page: deque[Entry] = deque(maxlen=PAGE + 1)
    chart = _Chart(status.turns // _CHART_SPANS + 1)
    opening = came_in = went_out = ZERO
    matches = 0
    for entry in reading.statement(exchange.system, _keeper(status), status.key, until=until, status=status):
        if since and entry.date < since:
            opening = entry.total
            continue
        if entry.change:
            chart.add(entry)
            came_in, went_out = (
                add(came_in, max(entry.change, ZERO)),
                subtract(went_out, min(entry.change, ZERO)),
            )
        if _is_shown(entry, query):
            matches += 1
            place = entry.date, entry.turn, entry.part
            is_ahead = start is None or (place < start if is_newest else place > start)
            if is_ahead and (is_newest or len(page) <= PAGE):
                page.append(entry)
    lines = list(reversed(page) if is_newest else page)
    closing = subtract(add(opening, came_in), went_out)
    return {
        "items": [_plain(asdict(entry)) for entry in lines[:PAGE]],
        "next": lines[PAGE - 1].position if len(lines) > PAGE else None,
        "matches": matches,
        "sums": _plain({"opening": opening, "in": came_in, "out": went_out, "closing": closing}),
        "points": list(chart.points()),
    }


def download(exchange: Exchange, query: Filter) -> Response:
    """Every line that the filter takes, as CSV, with the columns that the command `history` prints."""
    status = exchange.system.describe(exchange.type, exchange.key)
    actor = _keeper(status)
    entries = reading.statement(
        exchange.system, actor, status.key, query.since, query.until, newest_first=query.order == "newest"
    )
    rows = (reports.statement_row(actor, entry)[:-1] for entry in entries if _is_shown(entry, query))
    return send_table(reports.history_report(actor).columns[:-1], rows, "csv")


def balance(exchange: Exchange, query: Filter) -> JsonObject:
    """The figures and the chart alone."""
    status = exchange.system.describe(exchange.type, exchange.key)
    found = statement(exchange, status, query)
    return figures(_state(status)) | {"points": found and found["points"]}


def _state(status: ActorStatus) -> Keeper:
    if not isinstance(status.state, Keeper):
        raise HTTPException(404, f"{status.type} {status.key!r} has no balance that this server can read")
    return status.state


def _keeper(status: ActorStatus) -> type[Keeper]:
    return type(_state(status))


def _is_shown(entry: Entry, query: Filter) -> bool:
    is_applied = entry.status == "applied"
    if is_applied and entry.operation in _INNER_STEPS:
        return False
    amount = "" if entry.amount is None else f"{entry.amount:f}"
    texts = entry.id, entry.memo, entry.counterparty, entry.name, entry.operation, entry.reason, amount
    return query.takes(is_applied, *texts)


def _plain(values: JsonObject) -> JsonObject:
    """With each Decimal written out, since JSON would have 0E-8 for 0.00000000."""
    return {name: f"{value:f}" if isinstance(value, Decimal) else value for name, value in values.items()}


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
                "operation": entry.operation,
            }

    def _end_span(self) -> None:
        if span := self._span:
            by_total = sorted(span, key=lambda number: span[number].total)
            self._kept |= {number: span[number] for number in sorted({by_total[0], by_total[-1], max(span)})}
            self._span = {}
