"""Detects numbers that an unquoted comma has split into two cells, as 1,200.50 is in comma-separated text.

Read naively, that row would have the amount 1. Usually the split makes the row too long, which is easy to
see. But if the row also omits an empty last cell, it has the right length, and only the other rows can show
that a number does not belong in the next column.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from inturn.apps.intake.cells.words import fold

# These match a number's cell and the next one, joined by NUL.
_WITH_CENTS = re.compile(r"\D*[0-9]{1,3}\0[0-9]{3}\.[0-9]+").fullmatch
_WITHOUT_POINT = re.compile(r"\D*(?:[1-9][0-9]{0,2}\0[0-9]{3}|[0-9]+\0[0-9]{2})").fullmatch
_ANY_DIGITS = re.compile(r"[0-9]\0[0-9]").search

_NUMBER = re.compile(r"\W{0,2}[0-9][0-9,]*(?:\.[0-9]+)?\W{0,2}").fullmatch
_FOR_TEXT = re.compile(
    r"(?:note|memo|comment|remark|description|detail|narrative|payee)s?|currency"
).fullmatch


class SplitNumbers:
    """Learns from all rows what normally follows each number. `indexes` are the columns of numbers."""

    def __init__(self, header: list[str], indexes: Iterable[int] = ()) -> None:
        self._header, self._width = header, len(header)
        # The header's width, not counting empty cells at its end.
        self.named_width = max((number for number, name in enumerate(header, 1) if name), default=0)
        # For each column of numbers, what the rows have in the next one.
        self._next: dict[int, Counter[str]] = {index: Counter() for index in indexes}
        self._widths: set[int] = set()

    def see(self, rows: Sequence[list[str]]) -> None:
        self._widths.update(map(len, rows))
        for index, found in self._next.items():
            if index + 1 < self.named_width:
                found.update(self._what_follows(row, index) for row in rows)

    def made_row_longer(self, cells: list[str]) -> bool:
        """Whether a split has made this row longer than the header, even if only by an empty last cell."""
        if len(cells) > self.named_width:
            # Every row may end in a separator.
            is_too_long = len(cells) > max(self._width, min(self._widths))
            for index in self._next:
                out_of_place = is_too_long or index + 1 >= self.named_width
                if (_ANY_DIGITS if out_of_place else _WITH_CENTS)(_pair(cells, index)):
                    return True
        return False

    def suspects(self) -> list[int]:
        """The columns for which `may_be_split` needs to be asked."""
        return [index for index, found in self._next.items() if found["split"]]

    def may_be_split(self, cells: list[str], index: int) -> bool:
        """Whether the number at `index` may be split, although the row has the right length.

        An amount of 5 followed by a balance of 105.50 looks the same as 5,105.50. So the evidence is counted: short
        rows and a header such as "note" speak for a split, and ordinary numbers in the next column against it.
        Text in that column counts only for a number with cents, since one without may be a size or a code.
        """
        pair, found = _pair(cells, index), self._next[index]
        doubt = found["short"] + bool(_FOR_TEXT(fold(self._header[index + 1]))) - found["number"]
        return doubt + found["text"] > 0 if _WITH_CENTS(pair) else doubt > 0 and bool(_WITHOUT_POINT(pair))

    def _what_follows(self, row: list[str], index: int) -> str:
        cell = row[index + 1] if index + 1 < len(row) else ""
        if _NUMBER(cell):
            if row[index][-3:-2] == "." and row[index][-4:-3].isdigit():  # it has its cents, so it is whole
                return "number"
            pair = _pair(row, index)
            return "split" if _WITH_CENTS(pair) or _WITHOUT_POINT(pair) else "number"
        return "short" if len(row) < self.named_width else "text" if cell else "empty"


def _pair(cells: list[str], index: int) -> str:
    return "\0".join(cells[index : index + 2])
