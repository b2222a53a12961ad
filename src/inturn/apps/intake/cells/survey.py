"""A first pass over a file, to learn what a single cell cannot show, such as the meaning of 01/02/2026."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from itertools import islice

import msgspec

from inturn.apps.exact import EXACT
from inturn.apps.intake.cells.dates import DateSurvey
from inturn.apps.intake.cells.missing import ask_for_kind, ask_for_missing
from inturn.apps.intake.cells.numbers import NumberSurvey, is_other_currency, read_figure
from inturn.apps.intake.cells.reading import Reading
from inturn.apps.intake.cells.splits import SplitNumbers
from inturn.apps.intake.cells.words import fold_kind
from inturn.apps.intake.errors import BadFile, listed
from inturn.apps.intake.options import Options
from inturn.apps.intake.questions import Choice, unproved
from inturn.apps.intake.readers.table import Table
from inturn.apps.intake.vocabulary import Vocabulary

_CHUNK_ROWS = 500  # small, so that a chunk is freed before the garbage collector scans it
_MINUS = re.compile(r"[-−–(－（]\W{0,4}\d|\d\W{0,4}?[-−–]|[-−–(]\s*[A-Z]{1,3}\W{0,2}\d").search


def survey(table: Table, reading: Reading, vocabulary: Vocabulary, options: Options) -> Reading:
    """The whole reading, with a question for all that is still open. While it has one, the rest is a guess."""
    reading = ask_for_missing(reading, vocabulary, [row for _, row in islice(table.rows(), 50)])
    amount_roles = (vocabulary.amount, "debit", "credit")
    number_roles = [role for role in (*amount_roles, "fee", "balance") if role in reading.columns]
    empty = {
        role for role in ("id", "date", "balance") if role in reading.columns and role not in reading.named
    }
    numbers = NumberSurvey(set(map(fold_kind, options.kinds)))
    numbers.see(reading.constants[role] for role in (*amount_roles, "fee") if role in reading.constants)
    dates = DateSurvey(options.date_format, options.calendar, "".join(reading.names("date")))
    dates.see([reading.constants.get("date", "")])
    fees = {index: _FeeSigns() for index in reading.columns.get("fee", ())}
    words: dict[str, None] = {}
    has_negatives = False

    def texts(index: int) -> list[str]:
        """The distinct text cells of a column in this chunk. Typed cells say nothing about spelling."""
        cells = [row[index] for row in chunk if len(row) > index and type(row[index]) is str]
        return [cell.strip() for cell in dict.fromkeys(cells)]

    amount_indexes = [reading.columns[role][0] for role in amount_roles if role in reading.columns]
    splits = SplitNumbers(reading.header, amount_indexes if table.delimiter == "," else ())
    rows = table.rows()
    while chunk := [row for _, row in islice(rows, _CHUNK_ROWS)]:
        splits.see(chunk)
        if reading.wanted:
            chunk = [row for row in chunk if not reading.unwanted(row)]
        for role in number_roles:
            for index in reading.columns[role]:
                numbers.see(texts(index))
            if role in amount_roles:
                words |= numbers.words
            numbers.words.clear()
        if not has_negatives:
            text = "x".join([row[index] for index in amount_indexes for row in chunk if len(row) > index])
            has_negatives = bool(_MINUS(text))
        if table.point_is_decimal:
            numbers.see_rows(chunk)
        if "date" in reading.columns:
            dates.see(texts(reading.columns["date"][0]))
        for index, signs in fees.items():
            signs.see(row[index] for row in chunk if len(row) > index)
        for role in list(empty):
            index = reading.columns[role][0]
            if any(len(row) > index and row[index].strip() for row in chunk):
                empty.remove(role)

    reading = ask_for_kind(replace(reading, has_words=bool(words), has_negatives=has_negatives), vocabulary)
    if options.kinds and not (words or "type" in reading.columns or reading.questions):
        header = listed([name for name in reading.header if name])
        raise BadFile(
            f"--kind needs a type column. The file has the columns {header}. Name it with --column type=HEADER."
        )
    amounts = " and ".join(map(reading.title, number_roles)) or "of the amounts"
    names = [name for role in number_roles for name in reading.names(role)]
    mark, about_mark = "," if options.decimal_comma else ".", None
    if options.decimal_comma is None:
        mark, about_mark = numbers.mark(amounts, table.point_is_decimal)
    read_date, about_dates = dates.reader(reading.title("date") or "of the dates")
    questions = dict(reading.questions)
    for question, its_names in ((about_mark, names), (about_dates, reading.names("date"))):
        if question:
            questions[question.topic] = msgspec.structs.replace(question, columns=its_names)
    fixed = reading.constants.get("currency", "")
    mixed = [cell for sign, cell in numbers.currencies.items() if not is_other_currency(sign, fixed)]
    if len(mixed) > 1 and "currency" in vocabulary.roles and "currency" not in reading.columns:
        text = (
            f"Column {amounts} has several currencies ({listed(mixed)}), which would be added up as one. "
            "Split the file, or give it a currency column."
        )
        change = {"set": {"currency": "CODE"}, "skip_invalid": True}
        one = Choice("apply only the rows in this currency", change, "CODE")
        questions["currencies"] = unproved("currency", text, names, [one])
    # Where no amount has a sign, the type column that the user names gives the direction alone.
    is_unsigned = (
        "type" in reading.named and "type" in reading.columns and not (has_negatives or reading.signed)
    )
    return replace(
        reading,
        columns={role: indexes for role, indexes in reading.columns.items() if role not in empty},
        positive=None if is_unsigned else reading.positive,
        questions=questions,
        decimal_mark=mark,
        read_date=read_date,
        has_currency_signs=bool(numbers.currencies),
        negative_fees=frozenset(index for index, signs in fees.items() if signs.are_mostly_negative(mark)),
        splits=splits,
    )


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
