"""A first pass over a file, to learn what a single cell cannot show, such as the meaning of 01/02/2026."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal
from itertools import islice

import msgspec

from inturn.apps.exact import EXACT
from inturn.apps.intake.cells.dates import DateSurvey
from inturn.apps.intake.cells.layout import Layout
from inturn.apps.intake.cells.missing import ask_for_missing
from inturn.apps.intake.cells.numbers import NumberSurvey, ask_for_mark, read_figure
from inturn.apps.intake.cells.splits import SplitNumbers
from inturn.apps.intake.cells.words import fold_kind
from inturn.apps.intake.errors import BadFile, listed
from inturn.apps.intake.options import Options
from inturn.apps.intake.questions import Question
from inturn.apps.intake.readers.table import Table
from inturn.apps.intake.vocabulary import Vocabulary

_CHUNK_ROWS = 500  # small, so that a chunk is freed before the garbage collector scans it


@dataclass(frozen=True, kw_only=True)
class Spelling:
    """How one file writes its numbers and dates. While it has `questions`, the rest is only a guess."""

    decimal_mark: str
    read_date: Callable[[str], datetime]
    has_currency_signs: bool
    has_words: bool  # some amount has a word such as "Cr" beside it
    negative_fees: set[int]  # the fee columns in which a charge is negative
    splits: SplitNumbers
    questions: list[Question]


def survey(table: Table, layout: Layout, vocabulary: Vocabulary, options: Options) -> tuple[Layout, Spelling]:
    """The file's spelling of numbers and dates, and its final layout.

    That layout has no id or date column that is empty, and has a question for each role that is missing.
    """
    # The stand-ins are surveyed too. Whether the kind is missing depends on words that only this pass finds.
    guessed = ask_for_missing(layout, vocabulary).columns
    amount_roles = (vocabulary.amount, "debit", "credit")
    number_roles = [role for role in (*amount_roles, "fee", "balance") if role in guessed]
    empty = {role for role in ("id", "date") if role in layout.columns and role not in layout.named}
    numbers = NumberSurvey(set(map(fold_kind, options.kinds)))
    numbers.see(layout.constants[role] for role in (*amount_roles, "fee") if role in layout.constants)
    dates = DateSurvey(options.date_format, options.calendar, "".join(layout.names("date")))
    dates.see([layout.constants.get("date", "")])
    fees = {index: _FeeSigns() for index in layout.columns.get("fee", ())}
    words: dict[str, None] = {}

    def texts(index: int) -> list[str]:
        """The distinct text cells of a column in this chunk. Typed cells say nothing about spelling."""
        cells = [row[index] for row in chunk if len(row) > index and type(row[index]) is str]
        return [cell.strip() for cell in dict.fromkeys(cells)]

    splittable = [role for role in amount_roles if role in layout.columns] if table.delimiter == "," else []
    splits = SplitNumbers(layout, splittable)
    rows = table.rows()
    while chunk := [row for _, row in islice(rows, _CHUNK_ROWS)]:
        splits.see(chunk)
        if layout.wanted:
            chunk = [row for row in chunk if not layout.unwanted(row)]
        for role in number_roles:
            for index in guessed[role]:
                numbers.see(texts(index))
            if role in amount_roles:
                words |= numbers.words
            numbers.words.clear()
        if table.point_is_decimal:
            numbers.see_rows(chunk)
        if "date" in layout.columns:
            dates.see(texts(layout.columns["date"][0]))
        for index, signs in fees.items():
            signs.see(row[index] for row in chunk if len(row) > index)
        for role in list(empty):
            index = layout.columns[role][0]
            if any(len(row) > index and row[index].strip() for row in chunk):
                empty.remove(role)

    layout = ask_for_missing(layout, vocabulary, amounts_have_words=bool(words))
    if options.kinds and not (words or "type" in layout.columns or layout.questions):
        names = listed([name for name in layout.header if name])
        raise BadFile(
            f"--kind needs a type column. The file has the columns {names}. Name it with --column type=HEADER."
        )
    questions = []
    amounts = " and ".join(map(layout.title, number_roles)) or "--set"
    names_of_amounts = [name for role in number_roles for name in layout.names(role)]
    if len(numbers.currencies) > 1 and "currency" not in layout.columns:
        text = (
            f"Column {amounts} has several currencies ({listed(numbers.currencies.values())}), which would "
            "be added up as one. Split the file"
            + (", or give it a currency column." if "currency" in vocabulary.roles else ".")
        )
        questions.append(Question("currency", text, names_of_amounts))
    mark = "," if options.decimal_comma else "."
    if options.decimal_comma is None:
        mark, doubt = numbers.mark(amounts, table.point_is_decimal)
        questions += [ask_for_mark(doubt, names_of_amounts)] if doubt else []
    read_date, question = dates.reader(layout.title("date") or "--set")
    if question:
        questions.append(msgspec.structs.replace(question, columns=layout.names("date")))
    spelling = Spelling(
        decimal_mark=mark,
        read_date=read_date,
        has_currency_signs=bool(numbers.currencies),
        has_words=bool(words),
        negative_fees={index for index, signs in fees.items() if signs.are_mostly_negative(mark)},
        splits=splits,
        questions=questions,
    )
    columns = {role: indexes for role, indexes in layout.columns.items() if role not in empty}
    return replace(layout, columns=columns), spelling


class _FeeSigns:
    """Finds the sign that most fees have. If as many have each, the larger sum decides."""

    def __init__(self) -> None:
        # The decimal mark is not known yet, so both are tallied: the positive fees less the negative, and the sum.
        self._tallies: dict[str, Sequence[Decimal]] = dict.fromkeys(".,", (Decimal(0), Decimal(0)))

    def see(self, cells: Iterable[str]) -> None:
        for cell in cells:
            for mark, (count, total) in self._tallies.items() if cell.strip("0., ") else ():
                with suppress(ValueError):
                    fee = read_figure(cell if cell == cell.strip() else cell.strip(), mark)
                    self._tallies[mark] = (EXACT.add(count, fee.compare(0)), EXACT.add(total, fee))

    def are_mostly_negative(self, mark: str) -> bool:
        count, total = self._tallies[mark]
        return (count or total) < 0
