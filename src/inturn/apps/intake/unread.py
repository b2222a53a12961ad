"""Collects what the columns that no role reads hold, while the rows are parsed."""

from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from itertools import compress
from operator import itemgetter

from inturn.apps.intake.cells import hints
from inturn.apps.intake.cells.numbers import read_figure
from inturn.apps.intake.cells.reading import Reading
from inturn.apps.intake.cells.words import plain_words
from inturn.apps.intake.packed import PackedStrings
from inturn.apps.intake.readers.table import TypedCell

_MOST_VALUES = 200  # a column with more different values is no list of statuses or currencies
_FIRST_ROWS = 30
_KEPT_CHARACTERS = 64
_TYPED = "\0"  # in front of a kept cell that was a `TypedCell`
_COMPARED = (
    *(hints.HEADERS[role] for role in ("debit", "credit")),
    *(hints.NET, hints.FEE_CURRENCY, hints.PRODUCT_DETAIL),
)


class UnreadColumn:
    """One column that no role reads.

    Attributes:
        words: Its header as `plain_words`, or "" if it has none.
        values: How often each cell occurs in the rows that count. Counting stops once it `has_many_values`.
        first: The cells of the first rows.
        cells: The cell of every row, if the column must be compared row by row.
    """

    def __init__(self, reading: Reading, index: int) -> None:
        self.index, self.name = index, reading.name(index)
        self.has_header = bool(reading.header[index]) and not reading.is_numbered
        self.words = plain_words(reading.header[index]) if self.has_header else ""
        self.values: Counter[str] = Counter()
        is_compared = any(fits(self.words) for fits in _COMPARED)
        is_compared |= reading.has("balance") and hints.STATUS(self.words)
        self.cells = PackedStrings() if is_compared else None
        self.first: list[str] = []
        self._mark, self._scale = reading.decimal_mark, -2 if reading.cents else 0

    @property
    def has_many_values(self) -> bool:
        return len(self.values) > _MOST_VALUES

    def filled(self) -> list[str]:
        """Its different values, without the empty one."""
        return list(dict.fromkeys(text for value in self.values if (text := value.strip())))

    def is_blank(self) -> bool:
        """Whether every cell is empty, a dash or zero."""
        return all(cell in ("-", "–") or self.figure(cell) == 0 for cell in self.filled())

    def cell(self, row: int) -> str:
        cell = "" if self.cells is None else self.cells[row]
        return TypedCell(cell[1:]) if cell.startswith(_TYPED) else cell.strip()

    def figure(self, cell: str) -> Decimal | None:
        """The number in a cell, with either decimal mark, though the file's is tried first."""
        for mark in (self._mark, "," if self._mark == "." else ".") if cell else ():
            try:
                figure = read_figure(cell, mark)
                return figure.scaleb(self._scale) if self._scale else figure
            except ValueError:
                continue
        return None


def unread_columns(reading: Reading) -> list[UnreadColumn]:
    """The columns that nothing has accounted for. One that `--set` overrules is checked in every row."""
    # Where the sign gives the kind, the words of the type column are as good as unread.
    read = reading.indexes - set(reading.columns.get("type", ()) if reading.sign_leads else ())
    read |= {each.place for each in reading.overruled if each.role != "type"}
    read |= reading.ignored | reading.left_out | reading.wanted.keys()
    return [UnreadColumn(reading, index) for index in range(len(reading.header)) if index not in read]


def collect(columns: list[UnreadColumn], rows: Sequence[list[str]], counted: Sequence[bool]) -> None:
    """Add a chunk of rows to the columns."""
    if min(map(len, rows)) <= (last := columns[-1].index):
        rows = [row + [""] * (last + 1 - len(row)) for row in rows]
    for column in columns:
        column.first = column.first or [row[column.index] for row in rows[:_FIRST_ROWS]]
        if not column.has_many_values:
            column.values.update(compress(map(itemgetter(column.index), rows), counted))
        if column.cells is not None:
            cells = map(itemgetter(column.index), rows)
            column.cells.extend(
                [_TYPED + cell if type(cell) is TypedCell else cell[:_KEPT_CHARACTERS] for cell in cells]
            )
