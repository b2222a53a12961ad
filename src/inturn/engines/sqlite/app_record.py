"""A file's record of its App (`core.adoption`). It is a row of the `settings` table. Use it inside a transaction."""

import sqlite3
from functools import partial

import msgspec

from inturn.core import adoption
from inturn.core.adoption import HasData, Record, Setup
from inturn.core.events import PUBLISHERS
from inturn.engines.sqlite.queries import Queries

_NAME = "app"
_FORMAT_2 = "last run of "  # with a type: a row for each one that has links or is not built in


def stored_text(db: sqlite3.Connection) -> str:
    row = db.execute("SELECT value FROM settings WHERE name=?", (_NAME,)).fetchone()
    return row[0] if row else ""


def read(db: sqlite3.Connection) -> Record:
    if text := stored_text(db):
        return adoption.load(text)
    queries = Queries(db)
    publishers = (type for type in queries.types_with("mailbox") if type.startswith(PUBLISHERS))
    record: Record = {}
    # Rule: a file that has no record gets one from what its data shows.
    # Test: test_an_older_file_is_guarded_by_what_it_shows[1]
    record |= adoption.from_data([*queries.types_with("actors"), *publishers], partial(_publishes, db))
    for name, value in db.execute("SELECT name, value FROM settings WHERE name GLOB ?", (f"{_FORMAT_2}*",)):
        if not (type := name.removeprefix(_FORMAT_2)).startswith(PUBLISHERS):
            record[type] = msgspec.json.decode(value, type=Setup)
    return record


def write(db: sqlite3.Connection, record: Record) -> None:
    """An empty record is not stored, so that `read` goes by the data."""
    db.execute("DELETE FROM main.settings WHERE name=? OR name GLOB ?", (_NAME, f"{_FORMAT_2}*"))
    if record:
        db.execute("INSERT INTO main.settings VALUES (?, ?)", (_NAME, adoption.dump(record)))


def has_data(db: sqlite3.Connection) -> HasData:
    sql = " UNION ALL ".join(
        f"SELECT 1 FROM {table} WHERE type=:type" for table in ("actors", "mailbox", "timers")
    )
    return lambda type: bool(db.execute(f"{sql} LIMIT 1", {"type": type}).fetchall())


def _publishes(db: sqlite3.Connection, publisher: str, type: str) -> bool:
    keys = f"{type}/", f"{type}0"  # a publisher's keys are "TYPE/KEY", and "0" follows "/"
    sql = "SELECT 1 FROM {} WHERE type=? AND key>=? AND key<? LIMIT 1"
    return any(
        db.execute(sql.format(table), (publisher, *keys)).fetchall() for table in ("actors", "mailbox")
    )
