"""Judges the unread columns that bear on fees. `columns.py` runs these `CHECKS` with its own."""

from __future__ import annotations

import re
from collections.abc import Iterator
from decimal import Decimal

from inturn.apps.exact import EXACT
from inturn.apps.intake.cells.words import plain_words
from inturn.apps.intake.errors import quoted
from inturn.apps.intake.questions import Question, ignore, read_as
from inturn.apps.intake.review import evidence
from inturn.apps.intake.review.evidence import HEADERS
from inturn.apps.intake.review.findings import Review
from inturn.apps.intake.review.unread import UnreadColumn

_STARTS_WITH_A_SUM = re.compile(r"[-+]?[0.,]*[1-9]").match


def _fee(review: Review, column: UnreadColumn) -> None:
    if "fee" not in review.vocabulary.roles or not HEADERS["fee"](column.words):
        return
    if "fee" in review.layout.named and not review.layout.has("fee"):
        return
    if not (column.has_many_values or any(value.strip("0.,- ") for value in column.values)):
        return  # a quick way to see that all are zero
    charged = next((row for row, fee in review.numbers(column) if fee), None)
    if charged is None:
        _fee_that_is_no_number(review, column)
        return
    if _fee_is_included(review, column):
        return
    # One question for all such columns, since one flag names them all.
    asked = next((each for each in review.questions if each.topic == "fee"), None)
    names = [*(asked.columns if asked else ()), column.name]
    text = (
        f"{asked.text} So has {quoted(column.name)}."
        if asked
        else f"Column {quoted(column.name)} is not read, but has fees, such as {quoted(column.cell(charged))} in "
        f"row {charged + 1}."
    )
    use = read_as(
        "fee", "+".join([*review.layout.names("fee"), *names]), "subtract each fee from its row's amount"
    )
    review.questions[:] = [each for each in review.questions if each is not asked]
    review.questions.append(Question("fee", text, names, [use, ignore(*names)]))


def _fee_that_is_no_number(review: Review, column: UnreadColumn) -> None:
    """Fees such as "2%" or "0.001BNB". No flag can read them, so this is only a warning."""
    cell = next((value for value in column.filled() if _STARTS_WITH_A_SUM(value)), None)
    if cell and not evidence.NET(review.amount_words()):
        finding = f"has fees such as {quoted(cell)}, which are not plain amounts and are not subtracted."
        review.report(column, "deduction", finding, stop=False)


def _fee_is_included(review: Review, fees: UnreadColumn) -> bool:
    """Whether a header, a net or gross column, or the running balance shows that the amounts are after fees."""
    rows, mark = review.rows, review.decimal_mark
    if evidence.NET(review.amount_words()):
        return True
    if agrees_with_net(review):
        return True

    def charged() -> Iterator[tuple[int, Decimal]]:
        return ((row, fee.copy_abs()) for row, fee in review.numbers(fees) if fee)

    def is_gross(column: UnreadColumn, row: int, fee: Decimal) -> bool:
        gross = column.number(row, mark)
        return (
            gross is not None
            and EXACT.subtract(gross.copy_abs(), Decimal(rows.amounts[row])).copy_abs() == fee
        )

    if any(all(is_gross(gross, *each) for each in charged()) for gross in review.matching(evidence.GROSS)):
        return True
    if review.checks_a_balance():
        return True  # the balance check is stricter than anything here
    if (balances := review.balance_column()) is None:
        return False
    is_proved = False
    for row, fee in charged():
        # The row before it in time is one of its neighbours, whichever way the file runs.
        near = (
            other
            for other in (row - 1, row + 1)
            if 0 <= other < len(rows) and rows.keys[other] == rows.keys[row]
        )
        after, befores = balances.number(row, mark), [balances.number(other, mark) for other in near]
        if after is not None:
            before = EXACT.subtract(after, rows.change(row))
            if before not in befores and EXACT.add(before, fee) in befores:
                return False
            is_proved |= before in befores
    return is_proved


def _net(review: Review, column: UnreadColumn) -> None:
    if (
        "fee" not in review.vocabulary.roles
        or "amount" in review.layout.questions
        or not evidence.NET(column.words)
    ):
        return
    if evidence.NET(review.amount_words()) or (row := _differing(review, column)) is None:
        return
    use = read_as("amount", column.name, "book the net amounts")
    for number, asked in enumerate(review.questions):
        if asked.topic == "fee":  # one question is enough: either answer settles both columns
            choices = [*asked.choices[:-1], use, ignore(*asked.columns, column.name)]
            review.questions[number] = Question("fee", asked.text, [*asked.columns, column.name], choices)
            return
    if any(HEADERS["fee"](plain_words(review.layout.header[index])) for index in review.layout.ignored):
        return
    if review.layout.has("fee"):
        use.change["columns"]["fee"] = ""
    booked = review.rows.amounts[row]
    review.report(
        column, "amount", f"has {quoted(column.cell(row))} in row {row + 1}, which would book {booked}.", use
    )


def agrees_with_net(review: Review) -> bool:
    """Whether an unread column of net amounts has just what the rows would book."""
    columns = review.matching(evidence.NET)
    return any(next(review.numbers(net), None) and _differing(review, net) is None for net in columns)


def _differing(review: Review, column: UnreadColumn) -> int | None:
    """The first row in which the column has a number that is neither zero nor the row's amount."""
    amounts = review.rows.amounts
    return next(
        (row for row, net in review.numbers(column) if net and net.copy_abs() != Decimal(amounts[row])), None
    )


def _fee_currency(review: Review, column: UnreadColumn) -> None:
    """A fee that is read, but is in another currency than its row."""
    if not (review.layout.has("fee") and evidence.FEE_CURRENCY(column.words)):
        return
    # If the keys have no currency, an unread column may still say what the amounts are in.
    unread = {
        value
        for other in review.matching(HEADERS["currency"])
        if not evidence.OTHER_CURRENCY(other.words) and other is not column
        for value in other.filled()
    }
    usual = unread.pop() if len(unread) == 1 else ""
    for row in review.rows.to_apply():
        if not (its := column.cell(row)):
            continue
        usual = usual or its
        if its.upper() != (own := review.rows.qualifiers[row] or usual).upper():
            finding = (
                f"has {quoted(its)} in row {row + 1}, but that fee would be subtracted as {quoted(own)}. "
                "Write such a fee as a row of its own."
            )
            review.report(column, "fee currency", finding, read_as("fee", "", "subtract no fee"))
            return


def _deduction(review: Review, column: UnreadColumn) -> None:
    """A column such as "Amount refunded". It is only a warning, since the amount may be after it."""
    if "fee" not in review.vocabulary.roles or not evidence.DEDUCTION(column.words):
        return
    if HEADERS["fee"](column.words) or evidence.NET(review.amount_words()) or review.checks_a_balance():
        return
    if (row := next((row for row, number in review.numbers(column) if number), None)) is not None:
        names = "+".join([*review.layout.names("fee"), column.name])
        finding = f"has {quoted(column.cell(row))} in row {row + 1}, which is not subtracted from the amount."
        review.report(column, "deduction", finding, read_as("fee", names, "subtract it"), stop=False)


CHECKS = (_fee, _net, _fee_currency, _deduction)
