"""Reads totals and statements from a store. Nothing here takes a turn."""

from __future__ import annotations

import datetime as dt
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import chain, islice, takewhile
from operator import itemgetter
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from msgspec.structs import replace

from inturn import Actor, InvalidValue
from inturn.apps.keeping import bookmarks
from inturn.apps.keeping.bookmarks import Bookmark
from inturn.apps.keeping.keeper import Keeper, held_by, terms_of
from inturn.apps.keeping.sorting import sorted_on_disk
from inturn.apps.keeping.tally import Entry, InconsistentHistory, Line, Tally
from inturn.apps.keeping.values import ZERO, add, add_up, make_key, split_key, subtract
from inturn.toolkit import stored_name

if TYPE_CHECKING:
    from inturn import ActorStatus, Receipt, System

K = TypeVar("K", bound=Keeper)

By = Literal["date", "turn"]
Position = tuple[dt.date, int, int]  # of a line: its date, turn and part
Place = tuple[Any, ...]  # in a statement's order: a position, which lacks its date if the order is by turn

# A statement that starts from its end first reads at least this many turns. Each time that it needs more, it reads
# at least `_GROWTH` times as many. So all of it costs little more than one reading of the whole history.
_FIRST_TURNS, _GROWTH = 100, 8
_MOST_ALIKE = 20


def class_in_app(system: System, actor: type[K]) -> type[K]:
    """The class that the system's app has under this stored name. It may be a subclass."""
    found = system.actor_types.get(stored_name(actor), actor)
    return found if issubclass(found, actor) else actor


def subclasses_left_out(system: System, actor: type[Keeper]) -> Iterator[str]:
    """The stored names of the app's subclasses of `actor` that do not have its name."""
    for name, found in system.actor_types.items():
        if issubclass(found, actor) and name != stored_name(actor):
            yield name


def state_with_dates(system: System, actor: type[K], key: str) -> K:
    """A key's state as its next turn will meet it. A product of format 1 or 2 gets its dates from its history."""
    if not actor._is_counted:
        return system.state(actor, key)
    status = system.describe(actor, key)
    state = status.state if isinstance(status.state, actor) else system.state(actor, key)
    if status.turns and not state.bookmarks:
        state._read_old_history(receipts(system, actor, key, status.turns))
    return state


# One key's history


def receipts(system: System, actor: type[Actor], key: str, turns: int) -> Iterator[Receipt]:
    """A key's first `turns` receipts. Later ones may arrive while they are read."""
    return takewhile(lambda receipt: receipt.turn <= turns, system.history(actor, key))


class Stretch:
    """A key's history from a bookmark, or from its first turn, up to `status`.

    Iterating gives its lines in the order of their turns, and raises `InconsistentHistory` unless they give the total.
    """

    def __init__(
        self, system: System, actor: type[Keeper], status: ActorStatus, start: Bookmark | None
    ) -> None:
        self._system, self._actor, self._status, self.start = system, actor, status, start
        self.tally = Tally(terms_of(actor), start, self._earlier())

    def __iter__(self) -> Iterator[tuple[Receipt, Line]]:
        status, tally, terms = self._status, self.tally, terms_of(self._actor)
        for receipt in self._receipts():
            for line in tally.follow(receipt):
                yield receipt, line
        if isinstance(state := status.state, Keeper) and state.total != tally.total:
            raise InconsistentHistory(
                f"{terms.holder} {status.key!r} has a {terms.total} of {state.total}, but its history gives "
                f"{tally.total}. An audit tells more"
            )

    def _receipts(self) -> Iterator[Receipt]:
        system, actor, key, turns = self._system, self._actor, self._status.key, self._status.turns
        if self.start is None:
            return receipts(system, actor, key, turns)
        first = system.ticket(actor, key, self.start.id).receipt()
        if first is None:
            raise InconsistentHistory(
                f"the history of {key!r} lacks turn {self.start.turn}. An audit tells more"
            )
        return chain(
            [first], takewhile(lambda each: each.turn <= turns, system.history(actor, key, after=first.id))
        )

    def _earlier(self) -> Iterator[Receipt]:
        if self.start:
            yield from self._system.history(
                self._actor, self._status.key, newest_first=True, after=self.start.id
            )


def lines(
    system: System, actor: type[Keeper], key: str, since: dt.date = dt.date.min
) -> Iterator[tuple[Receipt, Line]]:
    """A key's lines in the order of their turns. Of those with an effect, only ones dated before `since` may lack."""
    status = system.describe(actor, key)
    start = next((mark for mark in _bookmarks(status) if mark.latest < since), None)
    return iter(Stretch(system, actor, status, start))


def _bookmarks(status: ActorStatus) -> list[Bookmark]:
    return bookmarks.newest_first(status.state.bookmarks) if isinstance(status.state, Keeper) else []


def statement(
    system: System,
    actor: type[Keeper],
    key: str,
    since: dt.date | None = None,
    until: dt.date | None = None,
    *,
    by: By = "date",
    newest_first: bool = False,
    refusals: bool = True,
    after: str | None = None,
    status: ActorStatus | None = None,
) -> Iterator[Entry]:
    """See `ledger.history`. With a `status` that was read before, it leaves out the turns that came since."""
    first, last = period(since, until)
    if by not in ("date", "turn"):
        raise InvalidValue(f'a statement is ordered by "date" or by "turn", not by {by!r:.80}')
    order = 0 if by == "date" else 1  # by turn, the date does not count
    seen: Place | None = parse_position(after)[order:] if after else None

    def place(entry: Entry) -> Place:
        return (entry.date, entry.turn, entry.part)[order:]

    def floor(mark: Bookmark) -> Place:
        """Every line from this place on comes after the bookmark."""
        return (max(mark.latest, mark.latest_unbooked), mark.turn, 0)[order:]

    def is_enough(mark: Bookmark) -> bool:
        return max(mark.latest, mark.latest_unbooked) < first

    def shown(stretch: Stretch) -> Iterator[Entry]:
        for entry in _by_date(stretch) if by == "date" else (line.entry for _, line in stretch):
            if first <= entry.date <= last and (refusals or entry.status != "refused"):
                yield entry

    def from_the_start(status: ActorStatus) -> Iterator[Entry]:
        fitting = (mark for mark in _bookmarks(status) if is_enough(mark) or (seen and floor(mark) <= seen))
        entries = shown(Stretch(system, actor, status, next(fitting, None)))
        return (entry for entry in entries if seen is None or place(entry) > seen)

    def from_the_end(status: ActorStatus) -> Iterator[Entry]:
        end, least = seen, _FIRST_TURNS
        for mark in (*_bookmarks(status), None):
            start, turns = None, 0
            if mark and not is_enough(mark):
                start, turns = floor(mark), status.turns - mark.turn
                is_past = (end and start >= end) or (by == "date" and start[0] > last)
                if is_past or turns < least:
                    continue
            entries = (
                entry
                for entry in shown(Stretch(system, actor, status, mark))
                if (start is None or start <= place(entry)) and (end is None or place(entry) < end)
            )
            yield from (entry for _, entry in sorted_on_disk(enumerate(entries), lambda pair: -pair[0]))
            if start is None:
                return
            end, least = start, turns * _GROWTH

    def read() -> Iterator[Entry]:
        yield from (from_the_end if newest_first else from_the_start)(status or system.describe(actor, key))

    return read()


def _by_date(stretch: Stretch) -> Iterator[Entry]:
    """The entries in order of date, with their running figures worked out in that order.

    After a bookmark, those figures are right from its `latest` date on, since every earlier turn comes before that.
    """

    def steps() -> Iterator[tuple[Position, Decimal, Entry | None]]:
        for _, line in stretch:
            entry = line.entry
            if line.claimed_at:
                # By date the amount was taken before it was set aside, so it was never held.
                yield (*line.claimed_at, -1), line.held_change, None
            yield (entry.date, entry.turn, entry.part), ZERO if line.claimed_at else line.held_change, entry

    total, held = stretch.tally.total, stretch.tally.held
    for _, held_change, entry in sorted_on_disk(steps(), itemgetter(0)):
        held = add(held, held_change) or ZERO
        if entry:
            total = add(total, entry.change)
            yield replace(entry, total=total, held=held)


def parse_position(text: str) -> Position:
    try:
        if match := re.fullmatch(r"([0-9-]{10})\.([0-9]{1,18})\.([0-9]{1,18})", text):
            return dt.date.fromisoformat(match[1]), int(match[2]), int(match[3])
    except ValueError:
        pass
    raise InvalidValue(f"{text!r:.80} is not the position of a line in a statement")


def period(since: dt.date | None, until: dt.date | None) -> tuple[dt.date, dt.date]:
    for day in (since, until):
        if day is not None and (not isinstance(day, dt.date) or isinstance(day, dt.datetime)):
            raise InvalidValue(f"a day is a datetime.date, not {day!r:.80}")
    return since or dt.date.min, until or dt.date.max


# Many keys


def keepers(system: System, actor: type[K], holder: str | None) -> Iterator[K]:
    """The state of each key that has had a turn, or of one holder's keys."""
    actor = class_in_app(system, actor)
    if holder is None:
        yield from (state for state in system.states(actor) if parts_of(state.key))
        return
    holder, bare = holder.strip(), make_key(holder)
    if system.describe(actor, bare).turns:
        yield system.state(actor, bare)
    prefix = holder + "|"
    for state in takewhile(lambda state: state.key.startswith(prefix), system.states(actor, after=prefix)):
        if (parts := parts_of(state.key)) and parts[0] == holder:
            yield state


def alike(system: System, actor: type[Keeper], key: str) -> list[str]:
    """For a key that is not in use: those in use that may have been meant, such as "eva|EUR" by "eva"."""
    actor, parts = class_in_app(system, actor), parts_of(key)
    if parts is None or _is_used(system, system.state(actor, key)):
        return []
    holder, qualifier = parts
    states = keepers(system, actor, holder)
    if qualifier:
        states = (
            state for state in states if split_key(state.key)[1].casefold() in ("", qualifier.casefold())
        )
    elif "|" in holder and parts_of(holder):  # a whole key, where only its first part belongs
        states = chain([system.state(actor, holder)], states)
    return [*islice((state.key for state in states if _is_used(system, state)), _MOST_ALIKE)]


def totals(system: System, states: Iterable[K], as_of: dt.date | None, unused: bool) -> Iterator[K]:
    """The states as of the end of a day, or as they are. Without `unused`, only those that something applied to."""
    period(None, as_of)
    for state in states:
        is_used = _rewind(system, state, as_of) if as_of else unused or _is_used(system, state)
        if is_used or unused:
            yield without_lapsed_holds(state, system.now, as_of)


def _is_used(system: System, state: Keeper) -> bool:
    if state.total or state.ended or held_by(state):
        return True
    return any(receipt.status != "refused" for receipt in system.history(type(state), state.key))


def _rewind(system: System, state: Keeper, day: dt.date) -> bool:
    """Give a state that was read the total and the holds of a day's end. Returns whether it was used by then."""
    actor, expiries = type(state), {name: expires for name, (_, expires) in state.holds.items()}
    state.total, held, holds, is_used = _at_end_of(system, actor, state.key, day)
    state.holds = {name: (amount, expiries.get(name)) for name, amount in holds.items() if amount}
    setattr(state, terms_of(actor).aside, subtract(held, add_up(holds.values())) or ZERO)
    return is_used


def _at_end_of(
    system: System, actor: type[Keeper], key: str, day: dt.date
) -> tuple[Decimal, Decimal, dict[str, Decimal], bool]:
    """A key's total, what was held, its holds, and whether it was used by then."""
    status = system.describe(actor, key)
    marks = _bookmarks(status)
    for mark in marks:
        if mark.month_end == day and mark.closing is not None:
            return mark.closing, ZERO, {}, True
    stretch = Stretch(system, actor, status, next((mark for mark in marks if mark.latest <= day), None))
    total, held, is_used = stretch.tally.total, stretch.tally.held, stretch.start is not None
    holds: defaultdict[str, Decimal] = defaultdict(Decimal)
    for _, line in stretch:
        entry = line.entry
        if entry.date <= day:
            total, is_used = add(total, entry.change), is_used or entry.status != "refused"
        if line.claim and (line.claimed_at[0] if line.claimed_at else entry.date) <= day:
            held, (name, action) = add(held, line.held_change), line.claim
            if action is None:
                holds[name] = add(holds[name], line.held_change)
                if not holds[name]:
                    del holds[name]
    if stretch.start and isinstance(status.state, Keeper):
        # A hold that no turn has named since the bookmark was there as it is now.
        at_start = {
            name: amount for name, (amount, _) in status.state.holds.items()
        } | stretch.tally.holds_at_start
        for name, amount in at_start.items():
            holds[name] = add(holds[name], amount)
    return total, held, holds, is_used


def movements(
    system: System, states: Iterable[Keeper], since: dt.date | None, until: dt.date | None
) -> Iterator[Entry]:
    """The counts and the changes of these keys' totals, in order of date and then of time."""
    found = (
        entry
        for state in states
        for entry in statement(system, type(state), state.key, since, until)
        if entry.change or (entry.operation == "count" and entry.status == "applied")
    )
    return sorted_on_disk(found, lambda entry: (entry.date, entry.at, entry.key, entry.turn, entry.part))


def without_lapsed_holds(state: K, now: dt.datetime, as_of: dt.date | None = None) -> K:
    """Remove the expired holds from a state that was read, and return it.

    On a SQLite file, timers fire only while some process runs the store. So a state may still list an expired
    hold, although nobody can capture it.
    """
    if state.holds:
        now = min(now, dt.datetime.combine(as_of or dt.date.max, dt.time.max, dt.UTC))
        state.holds = {name: hold for name, hold in state.holds.items() if hold[1] is None or hold[1] > now}
    return state


def parts_of(key: str) -> tuple[str, str] | None:
    """A key's holder and qualifier. None for an invalid key, which has only refusals and holds nothing."""
    try:
        return split_key(key)
    except InvalidValue:
        return None
