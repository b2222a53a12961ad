"""The tables of the file, as one step for each format.

A new file takes every step, and an older file takes those that it lacks. So both end with the same tables.
The step of a released format never changes. Statements end with a semicolon at the end of a line.
"""

import sqlite3

from inturn.core.formats import FORMAT
from inturn.core.records import Ref
from inturn.engines.sqlite import rows

APPLICATION_ID = int.from_bytes(b"intn")
MARK_EVERY = 256

# Writing to many places in an index is the largest cost of a commit, so `log` has no index. Histories and causes
# are pointers between its rows. Only the ids that callers gave can be looked up, by a short hash in `ids`.
_FORMAT_1 = f"""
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
CREATE TABLE runners(type TEXT PRIMARY KEY, token TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO store VALUES (lower(hex(randomblob(16))));
PRAGMA application_id={APPLICATION_ID};
"""

_FORMAT_2 = f"""
-- The rows of the log whose reply is deferred.
CREATE TABLE deferred(
    type TEXT NOT NULL, key TEXT NOT NULL, id TEXT NOT NULL, seq INTEGER NOT NULL, PRIMARY KEY(type, key, id)
) WITHOUT ROWID;
-- Requests to pause, erase and the like, until their callers have read the answer.
CREATE TABLE operations(
    at INTEGER NOT NULL, id TEXT NOT NULL, type TEXT NOT NULL, request TEXT NOT NULL, answer TEXT NOT NULL,
    PRIMARY KEY(at, id)
) WITHOUT ROWID;
-- Facts about the whole store.
CREATE TABLE settings(name TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY(name)) WITHOUT ROWID;
-- Rows from which a page of an actor's history is found. A mark that is missing only makes that slower.
CREATE TABLE marks(
    type TEXT NOT NULL, key TEXT NOT NULL, turn INTEGER NOT NULL, seq INTEGER NOT NULL, PRIMARY KEY(type, key, turn)
) WITHOUT ROWID;
INSERT INTO marks SELECT type, key, turn, seq FROM log WHERE turn AND turn % {MARK_EVERY} = 0;
-- The dead letters by the time of their turn. Triggers keep it equal to `dead`.
CREATE TABLE dead_order(seq INTEGER PRIMARY KEY, at INTEGER NOT NULL);
CREATE INDEX dead_by_time ON dead_order(at, seq);
INSERT INTO dead_order SELECT seq, at FROM dead CROSS JOIN log USING (seq);
CREATE TRIGGER dead_added AFTER INSERT ON dead
BEGIN INSERT INTO dead_order VALUES (new.seq, (SELECT at FROM log WHERE seq = new.seq)); END;
CREATE TRIGGER dead_removed AFTER DELETE ON dead BEGIN DELETE FROM dead_order WHERE seq = old.seq; END;
-- Format 1 hashed an id that was an enum by its name, so a repeat of it would not be found.
UPDATE ids SET hash = (SELECT id_hash(type, key, id) FROM log WHERE log.seq = ids.seq)
WHERE hash != (SELECT id_hash(type, key, id) FROM log WHERE log.seq = ids.seq);
"""

# New tables and columns go here, with the statements that fill them from what an older file holds.
_FORMAT_3 = """
ALTER TABLE actors ADD COLUMN changed_at INTEGER NOT NULL DEFAULT 0;
UPDATE actors SET changed_at = ifnull((SELECT at FROM log WHERE seq = head), 0);
-- Users' indexes: a `Filling` for each type that has any, and their entries. See core/indexes.py.
CREATE TABLE indexes(type TEXT PRIMARY KEY, filling TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE entries(name TEXT NOT NULL, key TEXT NOT NULL, place BLOB NOT NULL, PRIMARY KEY(name, key)) WITHOUT ROWID;
CREATE INDEX entries_in_order ON entries(name, place, key);
"""

_STEPS = (_FORMAT_1, _FORMAT_2, _FORMAT_3)


def migrate(db: sqlite3.Connection) -> None:
    """Inside a write transaction, take the steps that the file lacks. An empty file has format 0."""
    db.create_function("id_hash", 3, lambda *ref: rows.identities([Ref(*ref)])[1][0])
    (present,) = db.execute("PRAGMA user_version").fetchone()
    for number in range(present + 1, FORMAT + 1):
        for statement in _STEPS[number - 1].split(";\n"):
            db.execute(statement)
        db.execute(f"PRAGMA user_version={number}")
