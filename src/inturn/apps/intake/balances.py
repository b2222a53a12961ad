"""Checks a statement's running balances against the ledger, and books opening balances.

A bank lists the rows of one day in any order, and may give a balance on every row or only on some. So the
check goes day by day. It knows the balance at the start of a day, and asks whether the day's rows can lead
from there through the balances that they state.
"""

from __future__ import annotations

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal, localcontext
from hashlib import blake2b
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from inturn import Refused
from inturn.apps.exact import EXACT
from inturn.apps.intake.attempts import follow
from inturn.apps.intake.errors import quoted
from inturn.apps.intake.plan import Plan, in_waves
from inturn.apps.intake.questions import Choice, OpenQuestions, Question, ignore, read_as
from inturn.apps.intake.vocabulary import Effect

if TYPE_CHECKING:
    from inturn import System

# A balance column that no flag names can only cause a warning. So that it does not slow down a large file,
# only this many rows are compared with it.
WARNING_ROWS = 50_000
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


def check_balances(system: System, plan: Plan, is_started: bool) -> Plan:
    """Compare the file's balances with those that the ledger would have. Nothing is applied.

    If an earlier run has begun to apply this file, a difference is only a warning: other files may have followed
    it, or its messages may be on their way.

    Returns:
        The plan, with a row for each opening balance to book, and with a warning if there is one.

    Raises:
        OpenQuestions: A balance differs, and the user has asked for the check.
    """
    if not plan.has_balances:
        return plan
    if plan.options.opening_balance:
        plan = with_openings(system, plan)
    with localcontext(EXACT):
        found = _Statement(plan).compare(system)
    if found is None:
        return plan
    if is_started:
        text = found.text + " This file was applied before, so later movements may explain it."
        found = Question(found.topic, text, found.columns)
    elif plan.unread_balance is None:
        raise OpenQuestions([found], plan.warnings)
    return replace(plan, warnings=[*plan.warnings, found])


def with_openings(system: System, plan: Plan, *, is_undo: bool = False) -> Plan:
    """Add a row for each key whose opening balance this file books, or has booked in an earlier run."""
    rows, statement, added = plan.rows, _Statement(plan), array("i")
    for key, members in statement.members.items():
        with localcontext(EXACT):
            opening = statement.implied_opening(key)
        if not opening:
            continue
        # The id depends on the key alone, so two files that run concurrently cannot both open it.
        id = "opening-" + blake2b(key.encode(), digest_size=12).hexdigest()
        first = next((row for row in members if rows.keys[row] == key), None)
        if first is None:
            continue
        row = rows.add_opening(id, first, opening)
        _, (attempt, status, _, is_other) = next(follow(system, plan, [row], rows.ids.__getitem__))
        total = plan.vocabulary.total(system, key)
        # What a file has booked and an undo has taken back is no history.
        is_empty = total is None or (status == "undone" and not total)
        if not is_undo:
            rows.set_attempt(row, attempt + (status in ("undone", "refused")))
        # Rule: an opening balance is booked only on a key that has no history.
        # Test: test_an_opening_balance_is_booked_once_and_then_only_checked
        if is_undo or is_empty or (status == "done" and not is_other):
            added.append(row)
        else:
            rows.remove_last()
    sequence, wave_ends = in_waves(rows, added + plan.sequence)
    return replace(plan, sequence=sequence, wave_ends=wave_ends)


class _Statement:
    """The rows of a plan by key, for the keys that have a balance in the file."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._rows = plan, plan.rows
        rows = plan.rows
        self._balance: Callable[[int], Decimal | None] = plan.unread_balance or rows.balance
        self._sequence = plan.sequence[:WARNING_ROWS] if plan.unread_balance else plan.sequence
        self._refusals: dict[int, str] = {}
        self._adjustments: dict[int, Decimal] = {}  # what each count changes
        marks = [
            row
            for row, label in rows.labels.items()
            if rows.statuses[row] == "skipped"
            and rows.keys[row]
            # The ledger has moved on from a balance that is stated before rows which another file has applied.
            and rows.days[row] - label.is_opening >= plan.overlap_ends.get(rows.keys[row], -1)
        ]
        stated = {rows.keys[row] for row in (*self._sequence, *marks) if self._balance(row) is not None}
        self.members: dict[str, array[int]] = defaultdict(lambda: array("i"))
        is_reversed = rows.is_newest_first()
        for row in sorted((*self._sequence, *marks), reverse=is_reversed):
            for key in {rows.keys[row], rows.targets[row]} & stated if row < rows.in_file else ():
                self.members[key].append(row)
        for key, members in self.members.items():
            self.members[key] = array("i", sorted(members, key=rows.days.__getitem__))

    def implied_opening(self, key: str) -> Decimal | None:
        """The balance before the key's first row, by the first day on which the file states one."""
        before = _ZERO
        if any(self._rows.effects[row] is Effect.COUNT for row in self.members[key][:1]):
            return None
        for day in self._days(key):
            if starts := [start - before for start in _possible_starts(day)]:
                # A day that ends where it began can be read from any of its rows. The later days decide.
                return next((start for start in starts if self._difference(key, start) is None), starts[0])
            before += sum(step.change for step in day.steps)
        return None

    def compare(self, system: System) -> Question | None:
        """Work out every row's outcome, and describe the first balance that the ledger would not have."""
        plan, rows = self._plan, self._rows
        stored = {key: plan.vocabulary.total(system, key) for key in self.members}
        starts = {key: total or _ZERO for key, total in stored.items()}
        totals = dict(starts)
        rehearse = plan.vocabulary.rehearse(system)
        answers = system.recall((plan.id(row), plan.message(row)) for row in self._sequence)
        for row, answer in zip(self._sequence, answers, strict=True):
            key, target, amount = rows.keys[row], rows.targets[row], Decimal(rows.amounts[row])
            try:
                if answer is None:
                    rehearse(rows.effects[row], key, amount, target, rows.day(row))
                elif answer.status != "done":
                    self._refusals[row] = answer.reason or answer.status
            except Refused as refusal:
                self._refusals[row] = refusal.code
            if rows.effects[row] is Effect.COUNT and key in totals:
                if answer is not None:  # what it changed is not known here, so this key cannot be compared
                    del self.members[key], starts[key], totals[key]
                    continue
                self._adjustments[row] = amount - totals[key]
            for each in {key, target} & totals.keys():
                change = self._change(row, each)
                if answer is None:
                    totals[each] += change
                elif row < rows.in_file:
                    starts[each] -= change  # the stored total has it already
                if answer is None and row >= rows.in_file:
                    starts[each] += change  # an opening balance
        found = ((self._difference(key, start), key) for key, start in starts.items())
        first = min(((difference, key) for difference, key in found if difference), default=None)
        return first and self._describe(*first, is_new=stored[first[1]] is None)

    def _change(self, row: int, key: str) -> Decimal:
        rows = self._rows
        if rows.statuses[row] or row in self._refusals or rows.keys[row] == rows.targets[row]:
            return _ZERO
        if rows.keys[row] != key:
            return Decimal(rows.amounts[row])
        return self._adjustments.get(row, rows.change(row))

    def _days(self, key: str) -> Iterator[_Day]:
        rows, members = self._rows, self.members[key]
        is_cut = len(self._sequence) < len(self._plan.sequence)
        for number, group in groupby(members, key=rows.days.__getitem__):
            if is_cut and number == rows.days[members[-1]]:
                return
            day = _Day([], [], [])
            for row in group:
                step = _Step(
                    row, self._change(row, key), self._balance(row) if rows.keys[row] == key else None
                )
                if not rows.statuses[row]:
                    day.steps.append(step)
                else:
                    (day.openings if rows.labels[row].is_opening else day.closings).append(step)
            yield day

    def _difference(self, key: str, start: Decimal) -> _Difference | None:
        for day in self._days(key):
            if difference := _check_day(day, start):
                return difference
            start += sum(step.change for step in day.steps)
        return None

    def _describe(self, difference: _Difference, key: str, is_new: bool) -> Question:
        plan, (row, stated, found) = self._plan, difference
        names = plan.balance_columns
        where = f"column {quoted(names[0])} says" if names else "the file says"
        text = f"Row {row + 1}: {where} {stated:f}, but {quoted(key)} would have {found:f}."
        own = [each for each in self.members[key] if self._rows.days[each] <= self._rows.days[row]]
        refused = next((each for each in own if each in self._refusals), None)
        reason = self._refusals.get(-1 if refused is None else refused)
        added = (each for each in self._refusals if each >= self._rows.in_file)
        opening_refusal = next((self._refusals[each] for each in added if self._rows.keys[each] == key), None)
        self._refusals = {}
        opening = self.implied_opening(key)
        is_consistent = opening is not None and self._difference(key, opening) is None
        choices = []
        if is_new and opening and not plan.options.opening_balance:
            text += f" The file starts from {opening:f}, and nothing is booked there yet."
            choices.append(Choice("book that opening balance", {"opening_balance": True}))
        elif is_new and opening and opening < 0 and opening_refusal:
            text += (
                f" The file starts from {opening:f}, which would be refused ({opening_refusal}). "
                "To go below zero, an account must be opened with an overdraft."
            )
        elif refused is not None:
            text += f" Row {refused + 1} would be refused ({reason})."
        elif is_consistent:
            text += " The file agrees with itself, so earlier movements are missing, or are booked twice."
        else:
            text += " A row may be missing or skipped, a fee may not be read, or a sign may be wrong."
        if plan.unread_balance:
            more = {"opening_balance": True} if choices else {}
            label = (
                "book the opening balance, and check every row" if choices else "stop at such a difference"
            )
            choices = [read_as("balance", names[0], label, **more), ignore(names[0])]
        elif names:
            choices.append(read_as("balance", "", "apply the rows without this check"))
        return Question("balance", text, names, choices)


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
    for marks, right in ((day.openings[:1], start), (day.closings[-1:], end)):
        for row, _, stated in marks:
            is_page_break = (
                day.openings and day.closings and day.closings[-1].balance == day.openings[-1].balance
            )
            if (
                stated is not None
                and stated != right
                and not (is_page_break and _passes(steps, start, stated))
            ):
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
