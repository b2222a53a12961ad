"""Places in a key's history from which a statement can start, so that recent figures need only recent turns.

A bookmark has the figures before one turn, and the latest date of any line before that turn. So the lines from that
date on can be worked out from the bookmark and the later turns alone, however those are back-dated. A busy key keeps
a few: some close to its newest turn, some farther back, and one where each of its latest months began.

Bookmarks only save time. Without one that fits, the whole history is read. The audit checks each of them.

A key's state has all of this as one text, because each turn loads, checks and stores the whole state, and one text
costs least. Its parts are separated by spaces: the last turn that was entered, `Bookmark.latest`,
`Bookmark.latest_unbooked`, and the bookmarks as JSON.
"""

import datetime as dt
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache

import msgspec
from msgspec import Struct

from inturn.apps.keeping.values import add

FIRST_TURN = 200  # a shorter history is quick to read whole
# The latest few that are each the first in a span of so many turns are kept: (turns in a span, how many).
SPANS = ((50, 3), (4000, 2))
MONTHS_KEPT = 3

_NEVER, _LAST_DAY = dt.date.min.isoformat(), dt.date.max.isoformat()
_NEW = f"0 {_NEVER} {_NEVER} []"
_DAY = dt.timedelta(days=1)

Dates = tuple[dt.date | None, dt.date | None]  # a product's `moved_on` and `counted_on`


class Bookmark(Struct, array_like=True, gc=False):
    """A key's figures just before one of its turns."""

    turn: int
    id: str  # of that turn's message
    latest: dt.date  # no earlier line that had an effect has a later date
    # The same for the other lines. A refusal changes no state, so this is the day on which one was noticed.
    latest_unbooked: dt.date
    total: Decimal
    held: Decimal
    dates: Dates
    # If this turn was the first with a date in a new month: the last day of the month before. And the total at the
    # end of that day, which back-dated turns keep up to date, or None if something may have been held then.
    month_end: dt.date | None = None
    closing: Decimal | None = None


_as_text = lru_cache(maxsize=64)(dt.date.isoformat)
_load = msgspec.json.Decoder(list[Bookmark]).decode


def newest_first(text: str) -> list[Bookmark]:
    return _load((text or _NEW).split(" ", 3)[3])[::-1]


def after_history(turn: int, latest: dt.date, latest_unbooked: dt.date) -> str:
    """The text for a key whose turns so far were not entered."""
    return f"{turn} {latest} {latest_unbooked} []"


def as_usual(text: str, turn: int, day: dt.date) -> str:
    """What `entered` gives in most turns, where only the turn's number changes. For any other turn it gives ""."""
    last, _, rest = text.partition(" ")
    if turn % SPANS[0][0] and rest.startswith(_as_text(day)) and int(last) + 1 == turn:
        return f"{turn} {rest}"
    return ""


def entered(
    text: str,
    turn: int,
    today: dt.date,
    day: dt.date,
    change: Decimal | None,
    figures: Callable[[], tuple[str, Decimal, Decimal, Dates]],
) -> str:
    """The text with one more operation, which has not changed the key yet.

    Args:
        text: As the state has it.
        turn: The running turn.
        today: The day of that turn.
        day: The operation's day in statements.
        change: Of the total. None if the operation sets something aside.
        figures: Gives the `id`, `total`, `held` and `dates` for a new bookmark.
    """
    last, latest, unbooked, stored = (text or _NEW).split(" ", 3)
    if latest == _LAST_DAY:  # no bookmark would fit any day
        return after_history(turn, dt.date.max, dt.date.max)
    last_turn, date = int(last), day.isoformat()
    # Rule: a turn that was not entered may have a line dated up to today, so no bookmark may hide that day.
    # Test: test_a_refusal_among_back_dated_lines_keeps_its_place
    if turn > last_turn + 1:
        unbooked = max(unbooked, today.isoformat())
    if turn >= FIRST_TURN:
        month, latest_month, span = date[:7], latest[:7], SPANS[0][0]
        # A subclass's handler may make several operations in a turn. Only the first meets the figures before it.
        is_due = turn != last_turn and (month > latest_month or turn // span != last_turn // span)
        if is_due or month < latest_month:
            marks = _load(stored)
            if is_due and latest != _NEVER:
                id, total, held, dates = figures()
                days = dt.date.fromisoformat(latest), dt.date.fromisoformat(unbooked)
                marks.append(mark := Bookmark(turn, id, *days, total, held, dates))
                if month > latest_month:
                    mark.month_end, mark.closing = day.replace(day=1) - _DAY, None if held else total
            for mark in marks:
                # Rule: an operation that is dated in a month that has ended changes that month's closing total.
                # Test: test_recent_figures_equal_those_of_the_whole_history
                if mark.month_end and day <= mark.month_end and mark.closing is not None:
                    mark.closing = None if change is None else add(mark.closing, change)
            stored = msgspec.json.encode(_worth_keeping(marks)).decode()
    return f"{turn} {date if date > latest else latest} {unbooked} {stored}"


def _worth_keeping(marks: list[Bookmark]) -> list[Bookmark]:
    kept = [mark.turn for mark in marks if mark.month_end][-MONTHS_KEPT:]
    for span, count in SPANS:
        firsts = {mark.turn // span: mark.turn for mark in reversed(marks)}
        kept += [*firsts.values()][:count]
    return [mark for mark in marks if mark.turn in kept]
