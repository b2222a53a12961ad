"""Delimited text: CSV and its relatives."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import BinaryIO

from inturn.apps.intake.errors import BadFile
from inturn.apps.intake.readers.table import (
    MAX_ROW_CHARACTERS,
    MAX_TITLE_ROWS,
    Score,
    Table,
    decoded,
    find_header,
    lacks_header,
    numbered_header,
    too_long,
    wrong_encoding,
)

_DELIMITERS = ",;\t|"


def read_text(file: BinaryIO, encoding: str, score: Score, no_header: bool = False) -> Table:
    with decoded(file, encoding) as text:
        sample = text.read(MAX_ROW_CHARACTERS)
    if "\0" in sample:
        raise wrong_encoding(f"The file holds NUL bytes, so it is not {encoding} text.", b"\0")

    def first_rows(delimiter: str) -> list[list[str]]:
        reader = csv.reader(io.StringIO(sample, newline=""), delimiter=delimiter, skipinitialspace=True)
        return list(islice((row for row in reader if "".join(row).strip()), MAX_TITLE_ROWS))

    if no_header:
        # The delimiter is the one that gives the most rows the same width. A comma may also be a decimal mark,
        # so it comes last.
        def evenness(delimiter: str) -> int:
            widths = Counter(len(row) for row in first_rows(delimiter) if len(row) > 1)
            return max(widths.values(), default=0)

        best = max("\t;|,", key=evenness)
        best = best if evenness(best) else ";"
        header = numbered_header(first_rows(best))
        return Table(header, lambda: _records(file, encoding, best), best, point_is_decimal=best == ",")

    # The delimiter is the one that makes the best header.
    found = {delimiter: find_header(first_rows(delimiter), score) for delimiter in _DELIMITERS}
    delimiter = max(found, key=lambda each: found[each][0])
    if (index := found[delimiter][1]) < 0:
        raise lacks_header(next(iter(first_rows(delimiter)), []))

    def rows(start: int = index + 1) -> Iterator[tuple[int, list[str]]]:
        return islice(_records(file, encoding, delimiter), start, None)

    _, header = next(rows(index), (0, []))
    return Table([cell.strip() for cell in header], rows, delimiter, point_is_decimal=delimiter == ",")


def _records(file: BinaryIO, encoding: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each non-empty row with its line number. Raises `BadFile` for a row that is too long or badly quoted."""
    row_lines: list[str] = []  # the lines of the record that is being read
    line = 1

    with decoded(file, encoding) as text:

        def lines() -> Iterator[str]:
            room = 0
            while piece := text.readline(MAX_ROW_CHARACTERS + 1):
                room = (room if row_lines else MAX_ROW_CHARACTERS) - len(piece)
                if room < 0:
                    raise _open_quote(line) if row_lines else too_long(line)
                row_lines.append(piece)
                yield piece

        for cells in csv.reader(lines(), delimiter=delimiter, skipinitialspace=True):
            if len(row_lines) > 1 and not _well_quoted("".join(row_lines), delimiter):
                raise _open_quote(line)
            if cells and (cells[0].strip() or "".join(cells).strip()):
                yield line, cells
            line += len(row_lines)
            row_lines.clear()


def _well_quoted(record: str, delimiter: str) -> bool:
    """Whether a row that spans several lines has its quotes in order.

    A stray quote turns all the rows up to the next quote into one cell, and those rows would be lost. The csv
    module's strict mode detects that. It also rejects spaces after a closing quote, so those are removed first.
    """
    unpadded = re.sub(rf'" +(?=[{delimiter}\r\n]|\Z)', '"', record)
    try:
        list(csv.reader([unpadded], delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True


def _open_quote(line: int) -> BadFile:
    return BadFile(
        f'The row at line {line:,} opens a quote (") that it does not close within the limit of '
        f'{MAX_ROW_CHARACTERS:,} characters. Close it, and write a quote inside a cell twice ("").'
    )
