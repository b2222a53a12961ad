"""Checks a statement's running balances, against its rows and against the ledger.

A bank lists the rows of one day in any order, and may give a balance on every row or only on some. So the
check goes day by day. It knows the balance at the start of a day, and asks whether the day's rows can lead
from there through the balances that they state. If the balances follow the file's order and not its dates, as when
a card payment is dated before it is booked, the whole file counts as one day.
"""

from __future__ import annotations

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from decimal import Decimal, localcontext
from hashlib import blake2b
from itertools import groupby
from typing import NamedTuple

from inturn.apps.exact import EXACT
from inturn.apps.intake.errors import quoted
from inturn.apps.intake.plan import Plan
from inturn.apps.intake.questions import Choice, Question, read_as, skip_rows
from inturn.apps.intake.vocabulary import Effect
from inturn.toolkit import cached

_ZERO = Decimal(0)


class _Step(NamedTuple):
    row: int
    change: Decimal
    balance: Decimal | None  # what the file states after it


class _Day(NamedTuple):
    steps: list[_Step]
    openings: list[_Step]  # rows that only state the balance at the start
    closings: list[_Step]


class _Difference(NamedTuple):
    row: int
    stated: Decimal
    found: Decimal


class Statement:
    """The rows of a plan by key, for the keys that have a balance in the file. Refusals play no part here."""

    def __init__(self, plan: Plan, sign: int = 1) -> None:
        """With a `sign` of -1, every row goes the other way."""
        self._plan, self._rows, self._sign = plan, plan.rows, sign
        self.members: dict[str, array[int]] = {}
        self._day_of: Callable[[int], int] = plan.rows.days.__getitem__
        if (rows := plan.rows).balances is None:
            return
        marks = [row for row in rows.labels if rows.statuses[row] == "skipped" and rows.keys[row]]
        in_file = sorted((*plan.order, *marks), reverse=rows.is_newest_first())
        self._stated = array("i", (row for row in in_file if rows.balances[row]))
        by_day = sorted(in_file, key=rows.days.__getitem__)
        self._fill(by_day)
        for order in (in_file, in_file[::-1]) if by_day != in_file and not self._fits_days() else ():
            if self._is_chain(order):
                self._fill(order)
                self._day_of = lambda row: 0
                break

    def _fill(self, order: Sequence[int]) -> None:
        rows = self._rows
        self.members = {rows.keys[row]: array("i") for row in self._stated}
        for row in order:
            for key in {rows.keys[row], rows.targets[row]} & self.members.keys():
                self.members[key].append(row)

    def _fits_days(self) -> bool:
        with localcontext(EXACT):
            return not any(self._difference(key, self._opening(key) or _ZERO) for key in self.members)

    def _is_chain(self, order: Sequence[int]) -> bool:
        """Whether every row states a balance, which is that of its key's row before and its own change."""
        rows, last = self._rows, dict[str, Decimal]()
        for row in order:
            key, balance = rows.keys[row], rows.balance(row)
            if balance is None or rows.targets[row]:
                return False
            if key in last and EXACT.fma(self._sign, rows.change(row), last[key]) != balance:
                return False
            last[key] = balance
        return True

    @cached
    def openings(self) -> dict[str, Decimal]:
        """The balance before each key's first row, by the first day on which the file states one."""
        with localcontext(EXACT):
            return {key: start for key in self.members if (start := self._opening(key)) is not None}

    def to_open(self) -> dict[str, Decimal]:
        """The opening balances that the user wants booked, on the keys that have no history."""
        answers = self._plan.answers
        if answers.opening is not None:
            return {self._plan.only_key: answers.opening} if answers.opening and self._plan.order else {}
        return (
            {key: start for key, start in self.openings.items() if start} if answers.opening_balance else {}
        )

    def add_opening(self, key: str, amount: Decimal) -> int | None:
        """Add the row that books a key's opening balance, on the day of its first row."""
        rows = self._rows
        own = (row for row in self.members.get(key) or self._plan.order if rows.keys[row] == key)
        first = min(own, key=rows.days.__getitem__, default=None)
        # The id depends on the key alone, so two files that run concurrently cannot both open it.
        id = "opening-" + blake2b(key.encode(), digest_size=12).hexdigest()
        return None if first is None else rows.add_opening(id, first, amount)

    @cached
    def is_consistent(self) -> bool:
        return not any(self._difference(key, self.openings.get(key, _ZERO)) for key in self.members)

    def proves(self, starts: Mapping[str, Decimal]) -> bool:
        """Whether the balances show that every row is read rightly. One balance alone needs the ledger's."""
        rows = self._rows
        if not (self.members and all(rows.keys[row] in self.members for row in self._plan.order)):
            return False
        stated = Counter(map(rows.keys.__getitem__, self._stated))
        last_days = {(rows.keys[row], rows.days[row]) for row in self._stated}
        return self.is_consistent and all(
            (stated[key] > 1 or (key in starts and starts[key] == self.openings.get(key)))
            and (key, rows.days[members[-1]]) in last_days
            and (rows.days[members[-1]] or rows.balance(members[-1]) is not None)
            for key, members in self.members.items()
        )

    def compare(self, starts: Mapping[str, Decimal], used: Container[str]) -> Iterator[Question]:
        """Ask about the first balance that the ledger would not have. `used` has the keys with a history."""
        plan = self._plan
        found = ((self._difference(key, starts[key]), key) for key in self.members if key in starts)
        first = min(((difference, key) for difference, key in found if difference), default=None)
        if first is None:
            return
        ((row, stated, total), key), names, choices = first, plan.reading.names("balance"), []
        where = f"column {quoted(names[0])} says" if names else "the file says"
        text = f"Row {row + 1}: {where} {stated:f}, but {quoted(key)} would have {total:f}."
        opening = self.openings.get(key, _ZERO)
        if self._difference(key, opening) is None and key not in used and plan.answers.opening is None:
            text += f" The file starts from {opening:f}, and nothing is booked there yet."
            choices.append(Choice("book that opening balance", {"opening_balance": True}))
        elif self._difference(key, opening) is None:
            text += (
                f" The file starts from {opening:f}, so earlier movements are missing, or are booked twice."
            )
        elif (turned := _turned_around(plan)) and Statement(plan, -1).is_consistent:
            text += (
                " The balances fit if every row goes the other way, as when they show what is owed, or when a "
                "debit is money coming in."
            )
            choices.append(Choice("turn every row around", turned))
        else:
            text += " A row may be missing or skipped, a fee may not be read, or a sign may be wrong."
        if self._rows.statuses[row]:
            labelled = [each for each in self._rows.labels if self._rows.balance(each) is not None]
            choices.append(skip_rows(labelled, "leave out the rows that state a balance"))
        else:
            choices.append(read_as("balance", "", "apply the rows without this check"))
        yield Question("balance", text, names, choices, is_unproved=len(choices) == 1)

    def _opening(self, key: str) -> Decimal | None:
        if self._rows.effects[self.members[key][0]] is Effect.COUNT:
            return None
        before = _ZERO
        for day in self._days(key, _ZERO):
            if starts := [start - before for start in _possible_starts(day)]:
                # A day that ends where it began can be read from any of its rows. The later days decide.
                fitting = (start for start in starts if self._difference(key, start) is None)
                return next(fitting, starts[0]) if len(starts) > 1 else starts[0]
            before += sum(step.change for step in day.steps)
        return None

    def _days(self, key: str, total: Decimal) -> Iterator[_Day]:
        """`total` is the balance at the start. What a count changes depends on it."""
        rows = self._rows
        for _, group in groupby(self.members[key], key=self._day_of):
            day = _Day([], [], [])
            for row in group:
                balance = rows.balance(row) if rows.keys[row] == key else None
                if rows.statuses[row]:
                    marks = day.openings if rows.labels[row].kind == "opening" else day.closings
                    marks.append(_Step(row, _ZERO, balance))
                    continue
                is_count = rows.effects[row] is Effect.COUNT
                change = (
                    Decimal(rows.amounts[row]) - total if is_count else self._sign * rows.change_of(row, key)
                )
                total += change
                day.steps.append(_Step(row, change, balance))
            yield day

    def _difference(self, key: str, start: Decimal) -> _Difference | None:
        for day in self._days(key, start):
            if difference := _check_day(day, start):
                return difference
            start += sum(step.change for step in day.steps)
        return None


def _turned_around(plan: Plan) -> dict[str, object]:
    """The change of options that makes every row go the other way. Empty if there is none."""
    reading, change = plan.reading, dict[str, object]()
    if (debits := reading.names("debit")) and (credits := reading.names("credit")):
        change["columns"] = {"debit": credits[0], "credit": debits[0]}
    if reading.positive:
        other = Effect.DEBIT if reading.positive is Effect.CREDIT else Effect.CREDIT
        change["positive"] = plan.vocabulary.kind_of(other)
    return change


def _walk(steps: Sequence[_Step], balance: Decimal) -> _Difference | None:
    for row, change, stated in steps:
        balance += change
        if stated is not None and stated != balance:
            return _Difference(row, stated, balance)
    return None


def _check_day(day: _Day, start: Decimal) -> _Difference | None:
    steps = day.steps
    end = start + sum(step.change for step in steps)
    # Of several such rows, only the outer ones are the day's start and end. The others are page breaks.
    has_break = day.openings and day.closings and day.closings[-1].balance == day.openings[-1].balance
    for marks, right in ((day.openings[:1], start), (day.closings[-1:], end)):
        for row, _, stated in marks:
            if stated is not None and stated != right and not (has_break and _passes(steps, start, stated)):
                return _Difference(row, stated, right)
    difference = _walk(steps, start)
    if difference is None or _walk(steps[::-1], start) is None:
        return None
    if all(step.balance in (None, end) for step in steps):  # the bank gives the balance at the end of the day
        return None
    if any(step.balance is None for step in steps):
        return difference
    return _in_any_order(steps, start)


def _passes(steps: Sequence[_Step], balance: Decimal, stated: Decimal) -> bool:
    """Whether the balance is `stated` after some step."""
    return any((balance := balance + step.change) == stated for step in steps)


def _in_any_order(steps: Sequence[_Step], start: Decimal) -> _Difference | None:
    """Look for an order in which each step starts at the balance of the one before (Hierholzer's method)."""
    leaving: dict[Decimal, list[_Step]] = defaultdict(list)
    for step in reversed(steps):
        leaving[(step.balance or _ZERO) - step.change].append(step)
    path: list[_Step] = []
    trail: list[_Step] = []
    while ((at := (trail[-1].balance or _ZERO) if trail else start) in leaving and leaving[at]) or trail:
        if leaving.get(at):
            trail.append(leaving[at].pop())
        else:
            path.append(trail.pop())
    used = {step.row for step in path}
    return _walk([*reversed(path), *(step for step in steps if step.row not in used)], start)


def _possible_starts(day: _Day) -> list[Decimal]:
    """The balances at which a day may have started, the most likely first. Empty if it states none."""
    steps = day.steps
    starts = [step.balance for step in day.openings[:1] if step.balance is not None]
    if starts:
        return starts
    for order in (steps, steps[::-1]):
        if difference := _walk(order, Decimal("Infinity")):
            place = next(place for place, step in enumerate(order) if step.row == difference.row)
            starts.append(difference.stated - sum(step.change for step in order[: place + 1]))
    afters = Counter(step.balance for step in steps if step.balance is not None)
    befores = Counter(step.balance - step.change for step in steps if step.balance is not None)
    starts += list(befores - afters or befores)[:10]
    ends = [step.balance for step in day.closings[-1:] if step.balance is not None] + list(afters)[:1]
    starts += [end - sum(step.change for step in steps) for end in ends]
    starts = list(dict.fromkeys(starts))
    return [start for start in starts if _check_day(day, start) is None] or starts
