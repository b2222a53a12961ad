"""The program that opens a workbook for `workbook.py`. It imports nothing of inturn, so that it starts quickly.

It reads a JSON request from standard input, and prints a JSON answer. If it is clear which sheet is meant, it
writes that sheet's rows to a file, one JSON list a line: the row's number, its cells as text, the indexes of
numbers and dates, and the index and reason of each unusable cell. Otherwise it answers with the first rows of
every sheet.
"""

import datetime
import inspect
import json
import posixpath
import re
import sys
import zipfile
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate, islice
from typing import Any
from xml.etree import ElementTree
from xml.parsers import expat

_CELL_ADDRESS = re.compile(rb"""[<:]c\s(?:[^<>]*?\s)?r=["']([A-Za-z]{1,7})([0-9]{1,10})["'][^<>]*(?<!/)>""")
_ERROR_CELL = re.compile(
    rb"""[<:]c(?=\s[^<>]*\bt=["']e["'])[^<>]*?\sr=["']([A-Za-z]{1,7})([0-9]{1,10})["']"""
)
_ERROR = "holds a formula's error, such as #N/A"
_MERGED = "is merged with the cell above it. Give each row its own value"
_PREVIEW_CHARACTERS = 5_000_000  # of all the sheets' first rows together

# Cells of one column that the library gives as empty, though they are not: (column, first row, last row, why).
# Columns count from 0, and rows from 1.
_Mark = tuple[int, int, int, str]
_Row = tuple[int, list[str], list[int], list[tuple[int, str]]]


class _TooLarge(Exception):
    pass


def main() -> None:
    request = json.load(sys.stdin)
    sys.path[:] = request["path"]
    import python_calamine  # noqa: F401  (before the limits, so that a missing library is not blamed on the file)

    _limit(request["memory"], request["seconds"])
    with open(request["out"], "w", encoding="utf-8") as out:
        try:
            answer = _read(request, out)
        except _TooLarge as error:
            answer = {"too_large": str(error)}
        except MemoryError:
            sys.exit(3)
        except BaseException as error:  # a damaged file raises many types, even a panic of the library
            if isinstance(error, OSError) and error.errno == 28:  # the disk is full
                raise
            answer = {"damaged": str(error)}
            if "limit exceeded" in str(error):  # the library's own, which is higher than ours
                answer = {"too_large": f"A sheet spans more than the limit of {request['cells']:,} cells."}
    print(json.dumps(answer))


def _limit(memory: int, seconds: int) -> None:
    if sys.platform != "win32":
        import resource

        for name, most in (
            (resource.RLIMIT_AS, memory),
            (resource.RLIMIT_CPU, seconds),
            (resource.RLIMIT_CORE, 0),
        ):
            with suppress(ValueError, OSError):  # it is lower already, or this system has no such limit
                resource.setrlimit(name, (most, most))


def _read(request: dict[str, Any], out: Any) -> dict[str, Any]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    path, wanted = request["book"], request["sheet"]
    marks = _inspect_xlsx(path, request) if path.endswith(".xlsx") else {}
    if path.endswith(".ods"):
        marks = _inspect_ods(path, request)
    book = CalamineWorkbook.from_path(path)
    sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    visible = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
    if wanted is not None:
        alike = [each.name for each in sheets if each.name.strip().casefold() == wanted.strip().casefold()]
        chosen = [wanted] if wanted in alike else alike[:1]
    else:
        chosen = visible
    if len(chosen) == 1:
        encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
        for row in _rows(book, chosen[0], marks.get(chosen[0], []), request):
            out.write(encode(row) + "\n")
        return {"is_written": True}
    first: dict[str, list[list[str]] | None] = {each.name: None for each in sheets}
    room = _PREVIEW_CHARACTERS
    for name in chosen:
        rows = islice(_rows(book, name, [], request), request["first_rows"])
        first[name] = found = [[cell[:100] for cell in cells if cell] for _, cells, _, _ in rows]
        if (room := room - sum(len(cell) + 10 for cells in found for cell in cells)) < 0:
            raise _TooLarge("The workbook has too many sheets to choose from. Name one with --sheet NAME.")
    return {"is_written": False, "sheets": first}


def _check_span(height: int, width: int, request: dict[str, Any]) -> None:
    if height * width > request["cells"] or height > request["rows"]:
        raise _TooLarge(
            f"A sheet spans {height:,} rows by {width:,} columns, more than the limit of {request['cells']:,} "
            f"cells or {request['rows']:,} rows. Clear stray cells, or save the sheet as CSV."
        )


def _inspect_xlsx(path: str, request: dict[str, Any]) -> dict[str, list[_Mark]]:
    """Check each sheet's span before the library makes a grid of it, and find its error cells."""
    errors: dict[str, set[_Mark]] = defaultdict(set)
    with zipfile.ZipFile(path) as archive:
        # Reading each member to its end also proves the size that it declares.
        for member in archive.infolist():
            height, width, tail = 0, 0, b""
            with archive.open(member) as part:
                while piece := part.read(1 << 20):
                    if addresses := _CELL_ADDRESS.findall(tail + piece):
                        letters, numbers = zip(*addresses, strict=True)
                        height = max(height, *map(int, set(numbers)))
                        width = max(width, *map(_column_number, set(letters)))
                    if b'"e"' in tail + piece or b"'e'" in tail + piece:
                        errors[member.filename] |= {
                            (_column_number(column) - 1, int(row), int(row), _ERROR)
                            for column, row in _ERROR_CELL.findall(tail + piece)
                        }
                    tail = piece[-256:]
            _check_span(height, width, request)
        return {name: list(errors[part]) for name, part in _sheet_parts(archive)} if errors else {}


def _sheet_parts(archive: zipfile.ZipFile) -> Iterator[tuple[str, str]]:
    """Each sheet's name, and the path of its XML in the archive."""
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    parts = {each.attrib["Id"]: posixpath.join("/xl", each.attrib["Target"])[1:] for each in relations}
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet"):
        yield from ((sheet.attrib["name"], parts[id]) for name, id in sheet.items() if name.endswith("}id"))


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters.upper())))


def _inspect_ods(path: str, request: dict[str, Any]) -> dict[str, list[_Mark]]:
    """The same for ods, in which the library does not report merged cells either."""
    marks: dict[str, list[_Mark]] = {}
    sheet: list[_Mark] = []
    first = last = column = width = 0  # a row element stands for the rows from `first` to `last`

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal sheet, first, last, column, width
        if tag == "table:table":
            sheet, last, width = marks.setdefault(attributes.get("table:name", ""), []), 0, 0
        elif tag == "table:table-row":
            first, last, column = last + 1, last + int(attributes.get("table:number-rows-repeated", 1)), 0
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            left, column = column, column + int(attributes.get("table:number-columns-repeated", 1))
            if "office:value-type" in attributes:
                _check_span(last, width := max(width, column), request)
                if attributes.get("calcext:value-type") == "error":
                    sheet.extend((each, first, last, _ERROR) for each in range(left, column))
            if (spanned := int(attributes.get("table:number-rows-spanned", 1))) > 1:
                sheet.append((left, first + 1, first + spanned - 1, _MERGED))

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    with zipfile.ZipFile(path) as archive, archive.open("content.xml") as content:
        parser.ParseFile(content)
    return marks


def _rows(book: Any, name: str, marks: list[_Mark], request: dict[str, Any]) -> Iterator[_Row]:
    """The rows that are not empty. Errors and merged cells are marked: empty is valid for a currency."""
    # The library knows no merged cells in ods, and may raise if asked. Its newer versions must be asked for them.
    is_ods = request["book"].endswith(".ods")
    must_ask = "load_merged_cells" in inspect.signature(book.get_sheet_by_name).parameters
    sheet = book.get_sheet_by_name(name, **({"load_merged_cells": not is_ods} if must_ask else {}))
    if sheet.start is None:
        return
    left = sheet.start[1]
    _check_span(sheet.start[0] + sheet.height, sheet.width, request)
    ranges = () if is_ods else sheet.merged_cell_ranges or ()
    merged = ((column, top + 2, end + 1, _MERGED) for (top, column), (end, _) in ranges)
    by_column: dict[int, list[tuple[int, int, str]]] = defaultdict(list)
    for column, *span in sorted([*marks, *merged]):
        if 0 <= column - left < sheet.width:
            by_column[column - left].append(tuple(span))  # type: ignore[arg-type]
    # For each column: where its marks start, and of the marks up to each, the one that ends last. A row then
    # costs one search in a column, however many ranges overlap there.
    searches = [
        (index, [span[0] for span in spans], list(accumulate((span[1:] for span in spans), max)))
        for index, spans in by_column.items()
    ]
    room = request["characters"]
    for line, values in enumerate(sheet.iter_rows(), 1):
        if values.count("") == len(values):
            continue
        typed: list[int] = []
        unusable: list[tuple[int, str]] = []
        for index, value in enumerate(values):
            if type(value) is not str:
                values[index], why = _text(value)
                typed.append(index)
                unusable += [(index, why)] if why else []
        size = sum(map(len, values))
        if size > request["row_characters"]:
            most = request["row_characters"]
            raise _TooLarge(f"The row at line {line:,} is longer than the limit of {most:,} characters.")
        if (room := room - size) < 0:
            raise _TooLarge(
                f"The sheet has more than the limit of {request['characters']:,} characters. Save it as CSV."
            )
        if "".join(values).strip():
            for index, starts, ends in searches:
                if (place := bisect_right(starts, line)) and ends[place - 1][0] >= line:
                    unusable.append((index, ends[place - 1][1]))
            yield line, values, typed, unusable


def _text(value: object) -> tuple[str, str]:
    """A number, date or truth value as text, and why it is unusable, or ""."""
    if isinstance(value, bool):
        return str(value).upper(), f"is {str(value).upper()}, where text or a number is needed"
    if isinstance(value, int | float):
        # A spreadsheet keeps 15 digits: what follows them is binary noise, or zeros in place of those typed.
        if abs(value) < 1e15:
            return f"{value:.15g}", ""
        return f"{value:.0f}", f"is {value:.0f}, past the 15 digits that a spreadsheet keeps. Type it as text"
    return (value.isoformat() if isinstance(value, datetime.date | datetime.time) else str(value)), ""


if __name__ == "__main__":
    main()
