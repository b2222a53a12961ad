"""A file's place in a move: sealed, half imported, or neither. It is a row of the `settings` table.

A file is closed to use only while no other connection has it open. So a process needs to read the mark only once,
as it opens the file.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

import msgspec

from inturn.core.codec import encode
from inturn.core.errors import StoreError
from inturn.core.moving import Mark
from inturn.engines.sqlite import database
from inturn.engines.sqlite.database import Connection

_NAME = "move"


def read_mark(db: sqlite3.Connection) -> Mark:
    row = database.execute_when_unlocked(db, "SELECT value FROM settings WHERE name=?", _NAME).fetchone()
    return msgspec.json.decode(row[0], type=Mark) if row else Mark()


def write_mark(db: sqlite3.Connection, mark: Mark) -> None:
    database.execute_when_unlocked(
        db, "REPLACE INTO main.settings VALUES (?, ?)", _NAME, encode(mark).decode()
    )


@contextmanager
def alone(path: str) -> Iterator[Connection]:
    """A write transaction on the only connection to a file. Raises StoreError if there is another."""
    with closing(database.connect(path)) as db, database.as_store_errors(path):
        if not database.lock_out_others(db):
            raise StoreError(
                f"{path} is in use, and was left as it is. Stop every process that has it open, then run this again"
            )
        yield db
        db.execute("COMMIT")
