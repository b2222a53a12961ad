"""Reads and writes many rows with few SQLite calls.

Python gives up the GIL for each statement and for each row that it fetches. If another thread is busy, such as a
blocking handler that computes, getting the GIL back takes 5 ms. So the runner writes many rows per statement,
and reads many rows as one JSON array.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain
from typing import Any

import msgspec

ROWS_PER_STATEMENT = 1024
# SQLite keeps a copy of a statement's last values, so a statement should not be given many large ones.
BYTES_PER_STATEMENT = 1024 * 1024


def select(db: sqlite3.Connection, sql: str, parameters: Sequence[object]) -> list[Any]:
    """Run a query whose one value is a `json_group_array`, and return its members."""
    members: list[Any] = msgspec.json.decode(db.execute(sql, parameters).fetchone()[0])
    return members


def select_for(
    db: sqlite3.Connection, sql: str, keys: Sequence[tuple[str, ...]], *parameters: object
) -> Iterator[Any]:
    """Like `select`, for a query that has `VALUES {}` before any other parameter, with a row for each key.

    The keys are parameters and not JSON, because SQLite ends a JSON string at a NUL character.
    """
    width = len(keys[0])
    most = _power_of_two(_most_rows(db, width + 1))
    for at in range(0, len(keys), most):
        values = [*chain.from_iterable(keys[at : at + most])]
        count = 1 << (len(values) // width - 1).bit_length()
        values += [""] * (count * width - len(values))  # no row has an empty type
        yield from select(db, _with_placeholders(sql, width, count), [*values, *parameters])


def insert(
    db: sqlite3.Connection, sql: str, width: int, values: list[Any], size: int = 0, *, at_least: int = 1
) -> None:
    """Insert rows and remove them from `values`.

    Args:
        db: The connection.
        sql: A statement with `VALUES {}`.
        width: How many values a row has.
        values: The rows, one after another.
        size: The bytes of their texts, if those can be large.
        at_least: Stop when fewer rows than this are left.
    """
    left = len(values) // width
    most = min(_most_rows(db, width), left * BYTES_PER_STATEMENT // (size + 1) + 1)
    at = 0
    while left >= at_least:
        count = _power_of_two(min(left, most))
        db.execute(_with_placeholders(sql, width, count), values[at : at + count * width])
        at, left = at + count * width, left - count
    del values[:at]


def _most_rows(db: sqlite3.Connection, width: int) -> int:
    return min(db.getlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER) // width, ROWS_PER_STATEMENT)


def _power_of_two(most: int) -> int:
    """Statements have only such sizes, so that all of them fit in the connection's statement cache."""
    return 1 << (most.bit_length() - 1)


@cache
def _with_placeholders(sql: str, width: int, count: int) -> str:
    return sql.format(",".join([f"({','.join('?' * width)})"] * count))
