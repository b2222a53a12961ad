"""What every reader makes of a file: a header, and rows of text."""

import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import BinaryIO, TextIO

from inturn.apps.intake.errors import BadFile, quoted
from inturn.apps.intake.questions import NO_HEADER, Choice, OpenQuestions, Question

MAX_ROW_CHARACTERS = 131_072  # the csv module's own limit on a cell, which is global and so left alone
MAX_TITLE_ROWS = 100

# An amount or a date.
_FIGURE = re.compile(r"\W{0,4}(?:\d+(?:[-/.,:T ]\d+)+|\d+\W[a-zA-Z]{3}\W\d+)Z?\W{0,4}").fullmatch
_ENCODINGS = {
    "cp1252": "Western",
    "cp1251": "Cyrillic",
    "cp1256": "Arabic and Persian",
    "cp1250": "Central European",
}

# Rates a row as a possible header: how many roles its cells name.
Score = Callable[[Sequence[str]], int]


class TypedCell(str):
    """A number or date that JSON or a workbook stores as such. The file's decimal mark does not apply to it."""

    __slots__ = ()


class UnusableCell(str):
    """Stands in for a cell that cannot be used, such as a formula's error. Its text says why."""

    __slots__ = ()


class BrokenRow(list[str]):
    """A row that cannot be split into cells."""

    def __init__(self, why: str) -> None:
        super().__init__()
        self.why = why


@dataclass(frozen=True)
class Table:
    header: list[str]

    rows: Callable[[], Iterator[tuple[int, list[str]]]]
    """Starts a new pass over the non-empty rows under the header. Each has its line number, or 0 if unknown."""

    delimiter: str = ""
    """Empty unless the file is delimited text, where every cell is a plain `str`."""

    point_is_decimal: bool = False
    """Whether in this format 1.200 normally means 1.2, as in JSON and comma-separated text."""

    hides_errors: bool = False
    """Whether a formula's error looks like an empty cell, as in xls."""


def numbered_header(rows: Iterable[list[str]]) -> list[str]:
    """The header for a file that has none: "1", "2" and so on, for the widest of its first rows."""
    return [str(number + 1) for number in range(max(map(len, islice(rows, MAX_TITLE_ROWS)), default=0))]


def find_header(rows: Iterable[list[str]], score: Score) -> tuple[tuple[int, int], int]:
    """Choose the header among a file's first rows. The rows above it are a title.

    Returns:
        The header's rating, where higher is better, and its index, or -1 if there is none.
    """
    best, index, names = (0, 0), -1, set[str]()
    widest = 0
    for number, row in enumerate(rows):
        width = sum(1 for cell in row if cell.strip())
        widest = max(widest, width)
        # Rule: a row with an amount or a date is not the header, unless a flag names that cell.
        # Test: test_a_row_with_an_amount_or_a_date_is_not_the_header
        if any(
            len(part) < 40 and _FIGURE(part) and not score([part])
            for part in re.split("[\t;|]", "|".join(row))
        ):
            continue
        # One familiar word may be a title or a cell of data. Then width decides, as titles are narrow. One column
        # may lack a header, and a number speaks for data.
        roles, width = score(row), width + (len(row) - width == 1)
        merit = (roles, 0) if roles > 1 else (0, 2 * width + roles - any(map(str.isdigit, row)))
        # A row that repeats a good header and adds columns starts a second table. Keep the first header.
        if merit > best and not (best[0] > 2 and names <= set(row)):
            best, index, names = merit, number, set(row) - {""}
    return (best, index) if best[0] else ((0, 2 * widest + best[1]), index if best[1] >= widest else -1)


def lacks_header(first: list[str]) -> BadFile:
    """`first` is the file's first row."""
    if not first:
        return BadFile("The file is empty: it has no header and no rows.")
    text = (
        f"No row is a header: one has no amount or date in it. The first row is {quoted(', '.join(first))}."
    )
    return OpenQuestions([Question("header", text, [], [NO_HEADER])])


def wrong_encoding(problem: str, sample: bytes) -> BadFile:
    """Ask for the encoding, and show how `sample` reads in the usual ones."""
    choices = [
        Choice(f"{script}: {quoted(text)}", {"encoding": name})
        for name, script in _ENCODINGS.items()
        if "\ufffd" not in (text := sample.decode(name, "replace")) and "\0" not in text
    ]
    choices += [Choice("it was saved as Unicode Text", {"encoding": "utf-16"})] if b"\0" in sample else []
    choices += [] if choices else [Choice("name it", {"encoding": "NAME"}, "NAME")]
    text = f"{problem} Save it as UTF-8, or name its encoding."
    return OpenQuestions([Question("encoding", text, [], choices, is_unproved=len(choices) > 1)])


@contextmanager
def decoded(file: BinaryIO, encoding: str) -> Iterator[TextIO]:
    """The file as text, from its start and past any byte-order mark."""
    file.seek(0)
    try:
        text = io.TextIOWrapper(file, encoding, newline="")
    except (LookupError, ValueError):
        raise BadFile(f"--encoding {quoted(encoding)} is no known encoding. Try cp1252 or utf-16.") from None
    try:
        # Not left to utf-8-sig, since `--encoding utf-16-le` and others keep the mark too.
        if text.read(1) != "\ufeff":
            text.seek(0)
        yield text
    except UnicodeError as error:
        near = b""
        if isinstance(error, UnicodeDecodeError):
            near = error.object[max(error.start - 12, 0) : error.end + 12]
        raise wrong_encoding(f"The file is not {encoding} text.", b" ".join(near.split())) from None
    finally:
        if not file.closed:
            text.detach()  # or the wrapper would close the caller's file


def too_long(line: int) -> BadFile:
    return BadFile(f"The row at line {line:,} is longer than the limit of {MAX_ROW_CHARACTERS:,} characters.")
