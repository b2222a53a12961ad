"""CSV that is safe to open in a spreadsheet."""

import csv
import re
from collections.abc import Iterable
from typing import TextIO

# Spreadsheets ignore leading spaces. A negative number is no formula, and must stay a number.
_FORMULA = re.compile(r"(?!-[0-9]+(?:\.[0-9]+)?\Z)(?:[\t\r]|\s*[=+\-@＝＋－＠])")


# A line whose cells need neither quotes nor an apostrophe, if it has no more commas than those between its cells.
_PLAIN = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.:-]*(?:,(?:[A-Za-z0-9][A-Za-z0-9_.:-]*)?)*")


class _Lines:
    """A file wrapper that turns each row's final CRLF into LF.

    The csv module quotes a cell that contains CR or LF only if that character is part of its line ending. So
    it is left to write CRLF.
    """

    def __init__(self, out: TextIO) -> None:
        self._write = out.write

    def write(self, line: str) -> None:
        self._write(line[:-2] + "\n")


def write_csv(out: TextIO, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """Write a table. Text that a spreadsheet would run as a formula gets a leading apostrophe.

    Args:
        out: A text file that was opened with `newline=""`.
        header: The names of the columns.
        rows: The cells. None is empty.
    """
    is_formula, is_plain = _FORMULA.match, _PLAIN.fullmatch
    writer = csv.writer(_Lines(out))
    writer.writerow(header)
    for row in map(tuple, rows):
        line = ",".join(
            [cell if isinstance(cell, str) else "" if cell is None else str(cell) for cell in row]
        )
        if is_plain(line) and line.count(",") == len(row) - 1:
            out.write(line + "\n")  # the csv module takes several times as long
        else:
            writer.writerow(
                ["'" + cell if isinstance(cell, str) and is_formula(cell) else cell for cell in row]
            )
