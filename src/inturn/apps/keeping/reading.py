"""Reads totals and statements from a store. Nothing here takes a turn."""

from __future__ import annotations

import datetime as dt
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import takewhile
from operator import itemgetter
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from msgspec.structs import replace

from inturn import Actor, InvalidValue
from inturn.apps.keeping.keeper import Keeper, held_by, terms_of
from inturn.apps.keeping.sorting import sorted_on_disk
from inturn.apps.keeping.tally import Claim, Entry, InconsistentHistory, Line, Tally
from inturn.apps.keeping.values import ZERO, add, add_up, make_key, split_key
from inturn.toolkit import stored_name

if TYPE_CHECKING:
    from inturn import ActorStatus, Receipt, System

K = TypeVar("K", bound=Keeper)

By = Literal["date", "turn"]
Position = tuple[dt.date, int, int]  # of a line: its date, turn and part


def class_in_app(system: System, actor: type[K]) -> type[K]:
    """The class that the system's app has under this stored name. It may be a subclass."""
    found = system.actor_types.get(stored_name(actor), actor)
    return found if issubclass(found, actor) else actor


def subclasses_left_out(system: System, actor: type[Keeper]) -> Iterator[str]:
    """The stored names of the app's subclasses of `actor` that do not have its name."""
    for name, found in system.actor_types.items():
        if issubclass(found, actor) and name != stored_name(actor):
            yield name


# One key's history


def receipts(system: System, actor: type[Actor], key: str, turns: int) -> Iterator[Receipt]:
    """A key's first `turns` receipts. Later ones may arrive while they are read."""
    return takewhile(lambda receipt: receipt.turn <= turns, system.history(actor, key))


def lines(
    system: System, actor: type[Keeper], key: str, status: ActorStatus | None = None
) -> Iterator[tuple[Receipt, Line]]:
    """Every line of a key in the order of its turns. Raises `InconsistentHistory` unless they give its total."""
    status, terms = status or system.describe(actor, key), terms_of(actor)
    tally = Tally(terms)
    for receipt in receipts(system, actor, key, status.turns):
        for line in tally.follow(receipt):
            yield receipt, line
    if isinstance(state := status.state, Keeper) and state.total != tally.total:
        raise InconsistentHistory(
            f"{terms.holder} {key!r} has a {terms.total} of {state.total}, but its history gives {tally.total}. "
            "An audit tells more"
        )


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
    start: tuple[Any, ...] | None = parse_position(after)[order:] if after else None

    def is_shown(entry: Entry) -> bool:
        if not first <= entry.date <= last or (entry.status == "refused" and not refusals):
            return False
        place: tuple[Any, ...] = (entry.date, entry.turn, entry.part)[order:]
        return start is None or (place < start if newest_first else place > start)

    found = (line for _, line in lines(system, actor, key, status))
    entries = filter(is_shown, _by_date(found) if by == "date" else (line.entry for line in found))
    if newest_first:
        return (entry for _, entry in sorted_on_disk(enumerate(entries), lambda pair: -pair[0]))
    return entries


def _by_date(found: Iterable[Line]) -> Iterator[Entry]:
    """The entries in order of date, with their running figures worked out in that order."""

    def steps() -> Iterator[tuple[Position, Decimal, Entry | None]]:
        for line in found:
            entry = line.entry
            if line.claimed_at:
                # By date the amount was taken before it was set aside, so it was never held.
                yield (*line.claimed_at, -1), line.held_change, None
            yield (entry.date, entry.turn, entry.part), ZERO if line.claimed_at else line.held_change, entry

    total = held = ZERO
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


def totals(system: System, states: Iterable[K], as_of: dt.date | None, unused: bool) -> Iterator[K]:
    """The states as of the end of a day, or as they are. Without `unused`, only those that something applied to."""
    period(None, as_of)
    for state in states:
        is_used = _rewind(system, state, as_of) if as_of else unused or _is_used(system, state)
        if is_used or unused:
            yield state


def _is_used(system: System, state: Keeper) -> bool:
    if state.total or state.ended or held_by(state):
        return True
    return any(receipt.status != "refused" for receipt in system.history(type(state), state.key))


def _rewind(system: System, state: Keeper, day: dt.date) -> bool:
    """Give a state that was read the total and the holds of a day's end. Returns whether it was used by then."""
    total, is_used = ZERO, False
    claims: defaultdict[Claim, Decimal] = defaultdict(Decimal)
    for _, line in lines(system, type(state), state.key):
        entry = line.entry
        if entry.date <= day:
            total, is_used = add(total, entry.change), is_used or entry.status != "refused"
        if line.claim and (line.claimed_at[0] if line.claimed_at else entry.date) <= day:
            claims[line.claim] = add(claims[line.claim], line.held_change)
            if not claims[line.claim]:
                del claims[line.claim]
    expiries = {name: expires for name, (_, expires) in state.holds.items()}
    state.total = total
    state.holds = {
        name: (held, expiries.get(name)) for (name, action), held in claims.items() if action is None
    }
    aside = add_up(held for (_, action), held in claims.items() if action is not None)
    setattr(state, terms_of(type(state)).aside, aside)
    return is_used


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
