"""Judges dates that are not read, and rows that are labelled as a balance. Both depend on the store."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from copy import copy
from decimal import Decimal
from typing import TYPE_CHECKING

from inturn import Refused
from inturn.apps.intake.cells.dates import DateSurvey
from inturn.apps.intake.cells.parse import moment_of
from inturn.apps.intake.errors import quoted
from inturn.apps.intake.questions import Choice, Question, ignore, read_as
from inturn.apps.intake.review.evidence import HEADERS
from inturn.apps.intake.review.findings import Review
from inturn.apps.intake.review.unread import UnreadColumn
from inturn.apps.intake.vocabulary import Effect

if TYPE_CHECKING:
    from inturn import System
    from inturn.apps.intake.rows import Rows


def date_columns(review: Review) -> list[UnreadColumn]:
    """The unread columns of dates in a file that has no date role, the most complete one first."""
    if not review.is_open("date") or review.layout.has("date"):
        return []
    if any(HEADERS["date"](review.layout.header[index].lower()) for index in review.layout.ignored):
        return []  # the user has seen the question, and said that dates do not matter
    found = [column for column in review.unread if column.has_dates]
    return sorted(found, key=lambda column: (not HEADERS["date"](column.words), column.values[""] > 0))


def ask_about_dates(columns: Sequence[UnreadColumn], consequence: str) -> Question:
    names = [column.name for column in columns]
    text = f"Column {quoted(names[0])} has dates, but is not read. {consequence}"
    return Question("date", text, names, [*(read_as("date", name) for name in names), ignore(*names)])


def order_depends_on(review: Review, column: UnreadColumn, store: Callable[[], System]) -> bool:
    """Whether some row would have another outcome, or a count another effect, if this column were the date."""
    rows = review.rows
    effects = {rows.effects[row] for row in rows.to_apply()}
    if review.options.order == "file" or effects <= {Effect.CREDIT}:
        return False
    order, dated = rows.in_order("credits-first"), _with_dates(rows, column).in_order("credits-first")
    if order == dated:
        return False
    if Effect.COUNT in effects and _since_last_count(rows, order) != _since_last_count(rows, dated):
        return True
    if not (_may_be_refused(rows, order) or _may_be_refused(rows, dated)):
        return False
    return refusals(review, order, store()) != refusals(review, dated, store())


def _with_dates(rows: Rows, column: UnreadColumn) -> Rows:
    """A copy of the rows with the column's dates. A row without one keeps the date of the row above it."""
    survey = DateSurvey(None, None, column.name)
    survey.see(column.cell(row) for row in rows.to_apply())
    read, _ = survey.reader("")
    dated = copy(rows)
    dated.days, dated.times = rows.days[:], rows.times[:]
    cell, day, time = "", 0, 0
    for row in rows.to_apply():
        if cell != (cell := column.cell(row)):
            with suppress(ValueError):
                day, time, _ = moment_of(read(cell))
        dated.days[row], dated.times[row] = day, time
    return dated


def _since_last_count(rows: Rows, order: Iterable[int]) -> dict[str, tuple[str, Decimal]]:
    """For each counted key, its last count and the change after it."""
    found: dict[str, tuple[str, Decimal]] = {}
    for row in order:
        key, target = rows.keys[row], rows.targets[row]
        if rows.effects[row] is Effect.COUNT:
            found[key] = (rows.amounts[row], Decimal(0))
            continue
        for each, change in ((key, rows.change(row)), (target, Decimal(rows.amounts[row]))):
            if each in found:
                found[each] = (found[each][0], found[each][1] + change)
    return found


def _may_be_refused(rows: Rows, order: Iterable[int]) -> bool:
    """Whether a key needs more than the file itself gives it. If none does, the store need not be read."""
    totals: dict[str, Decimal] = {}
    for row in order:
        key = rows.keys[row]
        totals[key] = total = totals.get(key, 0) + rows.change(row)
        if total < 0:
            return True
    return False


def refusals(review: Review, order: Iterable[int], system: System) -> set[int]:
    rows, rehearse, refused = review.rows, review.vocabulary.rehearse(system), set()
    for row in order:
        try:
            rehearse(rows.effects[row], rows.keys[row], Decimal(rows.amounts[row]), rows.targets[row])
        except Refused:
            refused.add(row)
    return refused


def review_balance_rows(review: Review, system: System) -> None:
    """Ask about a row such as "Opening balance" that would be booked as a movement.

    Booking it is right only as the first thing that its key ever gets.
    """
    rows, layout = review.rows, review.layout
    opened: set[str] = set()
    for row, label in rows.labels.items():
        if rows.statuses[row] or rows.effects[row] is Effect.COUNT or not Decimal(rows.amounts[row]):
            continue
        key = rows.keys[row]
        if label.is_opening and key not in opened and review.vocabulary.total(system, key) is None:
            opened.add(key)
            continue
        name = layout.header[label.place]
        check = Choice("check such rows, and do not book them", {"opening_balance": True})
        if balances := review.balance_column():
            check = read_as("balance", balances.name, check.label, opening_balance=True)
        text = (
            f"Row {row + 1} has {quoted(label.text)} in column {quoted(name)}. It seems to state a balance, but "
            f"its {rows.amounts[row]} would be booked as a movement."
        )
        review.questions.append(
            Question("opening balance", text, [name], [check, ignore(name, label="book it")])
        )
        return
