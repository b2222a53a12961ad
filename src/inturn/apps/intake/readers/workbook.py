"""Workbooks: xlsx, xlsb, xls and ods.

A workbook of a few KB can describe gigabytes of cells, in more ways than can be checked beforehand. If the
library runs out of memory, it ends the whole process. So it runs in a process of its own, `sheet_process.py`,
with limits on memory and time, and writes the rows to a temporary file.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from inturn.apps.intake.errors import BadFile, listed, printable, quoted
from inturn.apps.intake.questions import Choice, OpenQuestions, unproved
from inturn.apps.intake.readers.table import (
    MAX_ROW_CHARACTERS,
    MAX_TITLE_ROWS,
    Score,
    Table,
    TypedCell,
    UnusableCell,
    find_header,
    lacks_header,
    numbered_header,
)

MAX_UNPACKED_BYTES = 200_000_000
MAX_SHEET_CELLS = 10_000_000  # rows times columns: a sheet is held as a full grid, its empty cells too
MAX_SHEET_ROWS = 1_048_576  # as in a spreadsheet
MAX_SHEET_CHARACTERS = 200_000_000
# What the process may use, and how much more for each MB of the unpacked workbook.
MEMORY_MB, MEMORY_MB_PER_MB = 500, 4
CPU_SECONDS, CPU_SECONDS_PER_MB = 10, 1
_WAIT_FACTOR = 30  # on a busy machine, a second of CPU time takes many seconds

_AS_CSV = "Save the sheet as CSV, which has no such limit."
_MEMBERS = {"xl/workbook.xml": "xlsx", "xl/workbook.bin": "xlsb", "content.xml": "ods"}


@contextmanager
def open_workbook(file: BinaryIO, sheet: str | None, score: Score, no_header: bool) -> Iterator[Table]:
    kind, size = _kind_and_size(file)
    with tempfile.TemporaryDirectory(prefix="inturn-") as folder:
        book, out = Path(folder, f"book.{kind}"), Path(folder, "rows.jsonl")
        file.seek(0)
        with book.open("wb") as copy:
            shutil.copyfileobj(file, copy)
        found = _run(book, size, sheet, out)
        if not found["is_written"]:
            _run(book, size, _choose_sheet(found["sheets"], sheet, score), out)

        def rows(start: int) -> Iterator[tuple[int, list[str]]]:
            with out.open(encoding="utf-8") as lines:
                for text in islice(lines, start, None):
                    line, cells, typed, unusable = json.loads(text)
                    for index in typed:
                        cells[index] = TypedCell(cells[index])
                    for index, why in unusable if start or no_header else ():
                        cells[index] = UnusableCell(why)
                    yield line, cells

        first = [cells for _, cells in islice(rows(0), MAX_TITLE_ROWS)]
        index = -1 if no_header else find_header(first, score)[1]
        if index < 0 and not no_header:
            raise lacks_header(next(iter(first), []))
        header = numbered_header(first) if no_header else [cell.strip() for cell in first[index]]
        yield Table(header, lambda: rows(index + 1), hides_errors=kind in ("xls", "xlsb"))


def _kind_and_size(file: BinaryIO) -> tuple[str, int]:
    """The workbook's usual extension, and the size that it declares when unpacked."""
    file.seek(0)
    if file.read(2) != b"PK":
        kind, size = "xls", file.seek(0, os.SEEK_END)
    else:
        try:
            with zipfile.ZipFile(file) as archive:
                kind = next((_MEMBERS[name] for name in _MEMBERS if name in archive.namelist()), "")
                size = sum(member.file_size for member in archive.infolist())
        except Exception as error:  # zipfile raises many types for a damaged file
            raise _damaged("xlsx", str(error)) from None
    if not kind:
        raise BadFile(
            "The file is a zip archive, but no xlsx workbook. Unpack it, or save it as xlsx or CSV."
        )
    if size > MAX_UNPACKED_BYTES:
        raise BadFile(
            f"The workbook unpacks to more than the limit of {MAX_UNPACKED_BYTES // 10**6} MB. {_AS_CSV}"
        )
    return kind, size


def _run(book: Path, size: int, sheet: str | None, out: Path) -> Any:
    """Run `sheet_process.py`, and return its answer."""
    memory_mb = MEMORY_MB + MEMORY_MB_PER_MB * size // 10**6
    seconds = CPU_SECONDS + CPU_SECONDS_PER_MB * size // 10**6
    request = {
        "book": str(book),
        "out": str(out),
        "sheet": sheet,
        "path": [each for each in sys.path if isinstance(each, str)],
        "memory": memory_mb * 10**6,
        "seconds": seconds,
        "cells": MAX_SHEET_CELLS,
        "rows": MAX_SHEET_ROWS,
        "characters": MAX_SHEET_CHARACTERS,
        "row_characters": MAX_ROW_CHARACTERS,
        "first_rows": MAX_TITLE_ROWS,
    }
    command = [sys.executable, "-P", "-S", str(Path(__file__).with_name("sheet_process.py"))]
    try:
        # Rule: a workbook is opened in a process with limits, or a small one could end this one.
        # Test: test_the_memory_limit_stops_a_small_workbook_that_holds_much
        done = subprocess.run(
            command, input=json.dumps(request).encode(), capture_output=True, timeout=seconds * _WAIT_FACTOR
        )
    except subprocess.TimeoutExpired:
        done = None
    if done is not None and done.returncode == 1:  # not the workbook's fault, such as a full disk
        raise OSError(
            f"the process that reads workbooks failed: {done.stderr.decode(errors='replace')[-500:]}"
        )
    if done is None or done.returncode:
        raise BadFile(
            f"The workbook holds far more than its size suggests: reading it passes the limit of {memory_mb:,} MB "
            f"or {seconds} seconds. {_AS_CSV}"
        )
    answer = json.loads(done.stdout)
    if "damaged" in answer:
        raise _damaged(book.suffix[1:], answer["damaged"])
    if "too_large" in answer:
        raise BadFile(answer["too_large"])
    return answer


def _damaged(kind: str, why: str) -> BadFile:
    what = (
        "an old xls workbook that can be read, or has a password"
        if kind == "xls"
        else f"an {kind} workbook that can be read"
    )
    return BadFile(f"The file is not {what} ({printable(why[:200])}). Save it again.")


def _choose_sheet(sheets: dict[str, list[list[str]] | None], wanted: str | None, score: Score) -> str:
    """`sheets` has the first rows of each visible sheet, and None for a hidden one."""
    if wanted is not None:
        raise BadFile(f"The workbook has no sheet {quoted(wanted)}. Give --sheet one of {listed(sheets)}.")
    merits = {name: find_header(rows, score)[0] for name, rows in sheets.items() if rows is not None}
    if len(fitting := [name for name, merit in merits.items() if merit[0]]) > 1:
        text = f"Several sheets have rows to apply: {listed(fitting)}."
        raise OpenQuestions(
            [unproved("sheet", text, [], [Choice("this one", {"sheet": name}) for name in fitting])]
        )
    if not merits:
        raise BadFile("The workbook has no visible sheet. Name a hidden one with --sheet NAME.")
    return max(merits, key=merits.__getitem__)
