"""The tables of the file. A new file is made as format 1 and then upgraded, so both ways give the same tables."""

import os
import sqlite3

from inturn.core.records import Ref
from inturn.engines.sqlite import rows

APPLICATION_ID = int.from_bytes(b"intn")

# Writing to many places in an index is the largest cost of a commit, so `log` has no index. Histories and causes
# are pointers between its rows. Only the ids that callers gave can be looked up, by a short hash in `ids`.
_FORMAT_1 = """
CREATE TABLE store(id TEXT NOT NULL);
CREATE TABLE log(
    seq INTEGER PRIMARY KEY,
    type TEXT NOT NULL,
    key TEXT NOT NULL,
    id TEXT NOT NULL,             -- empty: 'inturn:' and the seq
    cause INTEGER NOT NULL,       -- the seq of the turn that sent it, or 0
    sent_at INTEGER NOT NULL,
    status INTEGER NOT NULL,
    turn INTEGER NOT NULL,
    at INTEGER NOT NULL,
    previous INTEGER NOT NULL,    -- the seq of this actor's turn before, or 0
    first_send INTEGER NOT NULL,  -- its sends are `sends` rows from this seq on
    sends INTEGER NOT NULL,
    handler TEXT NOT NULL,
    args TEXT NOT NULL,
    result TEXT NOT NULL,
    extra TEXT NOT NULL
);
CREATE TABLE ids(hash INTEGER NOT NULL, seq INTEGER NOT NULL, PRIMARY KEY(hash, seq)) WITHOUT ROWID;
CREATE TABLE actors(
    type TEXT NOT NULL,
    key TEXT NOT NULL,
    head INTEGER NOT NULL,        -- the seq of its latest turn, or 0
    turns INTEGER NOT NULL,
    version INTEGER NOT NULL,
    held INTEGER NOT NULL,        -- 0, or 1 with trouble, or 2 when halted
    extra TEXT NOT NULL,
    state TEXT NOT NULL,
    UNIQUE(type, key)
);
CREATE INDEX held_actors ON actors(type, key) WHERE held;
CREATE TABLE mailbox(seq INTEGER PRIMARY KEY, type TEXT NOT NULL, key TEXT NOT NULL, front INTEGER NOT NULL);
CREATE INDEX mail_of_actor ON mailbox(type, key, front DESC);
CREATE TABLE timers(
    type TEXT NOT NULL, due INTEGER NOT NULL, seq INTEGER NOT NULL, PRIMARY KEY(type, due, seq)
) WITHOUT ROWID;
CREATE TABLE dead(seq INTEGER PRIMARY KEY);
CREATE TABLE runners(type TEXT PRIMARY KEY, token TEXT NOT NULL) WITHOUT ROWID
"""

# The tables that format 2 adds: each one's columns, and its primary key.
_FORMAT_2_TABLES = {
    # The rows of the log whose reply is deferred.
    "deferred": (
        "type TEXT NOT NULL, key TEXT NOT NULL, id TEXT NOT NULL, seq INTEGER NOT NULL",
        "type, key, id",
    ),
    # Requests to pause, erase and the like, until their callers have read the answer. See `operations.py`.
    "operations": (
        "at INTEGER NOT NULL, id TEXT NOT NULL, type TEXT NOT NULL, request TEXT NOT NULL, answer TEXT NOT NULL",
        "at, id",
    ),
    # Facts about the whole store.
    "settings": ("name TEXT NOT NULL, value TEXT NOT NULL", "name"),
    # The row of every MARK_EVERY-th turn of an actor, from which a page of its history is found. A mark that is
    # missing only makes that slower.
    "marks": (
        "type TEXT NOT NULL, key TEXT NOT NULL, turn INTEGER NOT NULL, seq INTEGER NOT NULL",
        "type, key, turn",
    ),
}
MARK_EVERY = 256

# `dead_order` lists the dead letters by the time of their turn. Triggers keep it equal to `dead`.
_DEAD_ORDER = "SELECT seq, at FROM main.dead CROSS JOIN main.log USING (seq)"
_FORMAT_2_PAGING = (
    f"INSERT INTO main.marks SELECT type, key, turn, seq FROM log WHERE turn AND turn % {MARK_EVERY} = 0",
    "CREATE TABLE main.dead_order(seq INTEGER PRIMARY KEY, at INTEGER NOT NULL)",
    "CREATE INDEX main.dead_by_time ON dead_order(at, seq)",
    f"INSERT INTO main.dead_order {_DEAD_ORDER}",
    "CREATE TRIGGER main.dead_added AFTER INSERT ON dead BEGIN "
    "INSERT INTO dead_order VALUES (new.seq, (SELECT at FROM log WHERE seq = new.seq)); END",
    "CREATE TRIGGER main.dead_removed AFTER DELETE ON dead BEGIN DELETE FROM dead_order WHERE seq = old.seq; END",
)


def create(db: sqlite3.Connection) -> None:
    """Inside a write transaction, make an empty file a store."""
    for statement in _FORMAT_1.split(";\n"):
        db.execute(statement)
    db.execute("INSERT INTO store VALUES (?)", (os.urandom(16).hex(),))
    db.execute(f"PRAGMA application_id={APPLICATION_ID}")
    add_format_2(db)


def add_format_2(db: sqlite3.Connection) -> None:
    """Inside a write transaction, upgrade format 1. It reads the log once, and changes none of its rows."""
    for name, (columns, key) in _FORMAT_2_TABLES.items():
        db.execute(f"CREATE TABLE main.{name}({columns}, PRIMARY KEY({key})) WITHOUT ROWID")
    for statement in _FORMAT_2_PAGING:
        db.execute(statement)
    _correct_ids(db)
    db.execute("PRAGMA user_version=2")


def _correct_ids(db: sqlite3.Connection) -> None:
    """Format 1 code hashed an id that was an enum by its name, so a repeat of it would not be found."""
    db.create_function("id_hash", 3, lambda *ref: rows.identities([Ref(*ref)])[1][0])
    right = "(SELECT id_hash(type, key, id) FROM log WHERE log.seq = ids.seq)"
    db.execute(f"UPDATE main.ids SET hash = {right} WHERE hash != {right}")


def stand_in_for_format_2(db: sqlite3.Connection) -> None:
    """On a format 1 file, let this connection read the newer tables as empty. Writing to one is an error."""
    for name, (columns, _) in _FORMAT_2_TABLES.items():
        empty = ", ".join(f"NULL AS {column.split()[0]}" for column in columns.split(","))
        db.execute(f"CREATE TEMP VIEW {name} AS SELECT {empty} WHERE 0")
    # Pages are found without these two as well, only more slowly.
    db.execute("CREATE TEMP TRIGGER no_marks INSTEAD OF INSERT ON marks BEGIN SELECT 0; END")
    db.execute(f"CREATE TEMP VIEW dead_order AS {_DEAD_ORDER}")
