"""JSON Lines, and JSON that holds a list of objects."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

import msgspec

from inturn.apps.intake.errors import BadFile, listed, quoted
from inturn.apps.intake.readers.table import (
    MAX_ROW_CHARACTERS,
    BrokenRow,
    Score,
    Table,
    TypedCell,
    UnusableCell,
    decoded,
    too_long,
)

MAX_JSON_CHARACTERS = 150_000_000  # a JSON document is held whole; JSON Lines has no such limit
MAX_NESTING = 32
MAX_MEMBER_NAMES = 1_000

STARTS_AS_JSON = re.compile(
    r'\s*(?:\[\s*(?:[{\[\]"]|\Z)|\{\s*(?:["\'}/]|\w+\s*:|\Z)|(?:#|//|```).*\s+\{\s*")'
)

_SURROGATE = re.compile("[\ud800-\udfff]")
_Records = Callable[[], Iterator[tuple[int, str]]]


def read_json(file: BinaryIO, encoding: str, score: Score) -> Table:
    def lines() -> Iterator[tuple[int, str]]:
        with decoded(file, encoding) as text:
            for number, line in enumerate(iter(lambda: text.readline(MAX_ROW_CHARACTERS + 1), ""), 1):
                if len(line) > MAX_ROW_CHARACTERS:
                    raise too_long(number)
                if not line.isspace():
                    yield number, line

    with decoded(file, encoding) as text:
        start = [line for line in re.split("[\r\n]", text.read(2 * MAX_ROW_CHARACTERS)) if line.strip()][:2]
    # JSON Lines starts with a whole object on one line, or with two lines that each open one.
    # Or a line such as a comment stands above them, and is then an invalid row.
    is_second = len(start) > 1 and start[1].lstrip().startswith("{")
    one_a_line = is_second and not start[0].lstrip().startswith("[")
    first = _parse(start[0])
    if one_a_line or (isinstance(first, dict) and score(list(first)) > 1):
        return _table(lines)
    return _table(_document(file, encoding, score))


def _document(file: BinaryIO, encoding: str, score: Score) -> _Records:
    """The rows of a JSON document: a list of objects, an object that holds one such list, or one row."""
    with decoded(file, encoding) as text:
        data = bytearray()
        size = 0
        while piece := text.read(1 << 20):
            size += len(piece)
            if size > MAX_JSON_CHARACTERS:
                raise BadFile(
                    f"The JSON is longer than the limit of {MAX_JSON_CHARACTERS:,} characters. "
                    "Write it as JSON Lines, one object a line, which has no such limit."
                )
            data += piece.encode()
    try:
        found: Any = msgspec.json.decode(data, type=list[msgspec.Raw] | dict[str, msgspec.Raw])
    except RecursionError:
        raise _too_deep() from None
    except msgspec.DecodeError as error:
        at = re.search(r"\(byte (\d+)\)", str(error))
        line = data.count(b"\n", 0, int(at[1]) if at else len(data)) + 1
        raise BadFile(f"The file starts as JSON, but is not valid JSON at line {line:,}: {error}.") from None
    if isinstance(found, dict):
        lists = [name for name, raw in found.items() if re.match(rb"\[\s*[{\]]", memoryview(raw))]
        if score(list(found)) > 1 or not lists:
            found = [data]
        elif len(lists) == 1:
            found = msgspec.json.decode(found[lists[0]], type=list[msgspec.Raw])
        else:
            raise BadFile(f"The JSON holds several lists: {listed(lists)}. Keep the one to apply.")

    def records() -> Iterator[tuple[int, str]]:
        for number, raw in enumerate(found, 1):
            record = str(raw, "utf-8")
            if len(record) > MAX_ROW_CHARACTERS:
                raise BadFile(
                    f"Row {number:,} is longer than the limit of {MAX_ROW_CHARACTERS:,} characters."
                )
            yield 0, record

    return records


def _table(records: _Records) -> Table:
    """Read the records once to collect every member name. Those names are the header."""
    names: dict[str, None] = {}
    problem = ""
    for line, text in records():
        record = _parse(text)
        if isinstance(record, BrokenRow):
            problem = problem or f"{f'Line {line:,}' if line else 'The first row'} {record.why}."
            continue
        names.update(dict.fromkeys(record))
        if len(names) > MAX_MEMBER_NAMES:
            raise BadFile(f"The objects have more than the limit of {MAX_MEMBER_NAMES:,} different names.")
    if problem and not names:
        raise BadFile(f'{problem} Each row must be an object, such as {{"type": "...", ...}}.')

    def rows() -> Iterator[tuple[int, list[str]]]:
        for line, text in records():
            record = _parse(text)
            if isinstance(record, BrokenRow):
                yield line, record
            elif record:
                yield line, [_cell(record.get(name)) for name in names]

    return Table([name.strip() for name in names], rows, point_is_decimal=True)


def _members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        seen = set()
        for name, _ in pairs:
            if name in seen:
                members[name] = UnusableCell("stands twice in the object")
            seen.add(name)
    return members


# Numbers stay as they were written, and never pass through a float.
_DECODER = json.JSONDecoder(parse_float=TypedCell, parse_int=TypedCell, object_pairs_hook=_members)


def _parse(text: str) -> dict[str, Any] | BrokenRow:
    try:
        record = _DECODER.decode(text)
    except RecursionError:
        raise _too_deep() from None
    except json.JSONDecodeError as error:
        return BrokenRow(
            f"is not valid JSON ({error.msg} at character {error.pos + 1}): {quoted(text.strip())}"
        )
    if text.count("{") + text.count("[") > MAX_NESTING and _depth(record) > MAX_NESTING:
        raise _too_deep()
    return record if isinstance(record, dict) else BrokenRow(f"is not a JSON object: {quoted(text.strip())}")


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [each for each in level if isinstance(each, dict | list)]:
        depth += 1
        level = [inner for each in level for inner in (each.values() if isinstance(each, dict) else each)]
    return depth


def _too_deep() -> BadFile:
    return BadFile(f"The JSON is nested deeper than the limit of {MAX_NESTING} levels.")


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return (
            value if value.isascii() or not _SURROGATE.search(value) else UnusableCell("is not valid Unicode")
        )
    if value is None:
        return ""
    what = (
        "an object" if isinstance(value, dict) else "a list" if isinstance(value, list) else json.dumps(value)
    )
    return UnusableCell(f"is {what}, where text or a number is needed")
