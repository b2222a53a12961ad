"""Removes one actor's data from the rows of a file, and then from its bytes."""

import sqlite3
import time
from collections.abc import Mapping
from contextlib import closing

from inturn.core import lifetime
from inturn.core.codec import encode
from inturn.core.errors import StoreError
from inturn.core.records import Envelope
from inturn.engines.sqlite import database, rows
from inturn.engines.sqlite.commit import Commit
from inturn.engines.sqlite.queries import Queries
from inturn.engines.sqlite.rows import CODES, DEAD, DEFERRED, MOVED, WAITING, Address

_ERASED = CODES["erased"]
_BLANK = f"""args='{lifetime.NO_ARGUMENTS}', extra='{{"erased":true}}', first_send=0, sends=0"""
_FOUND = "seq IN (SELECT value FROM json_each(:rows) UNION ALL SELECT seq FROM log WHERE seq>:read_to)"
_OWN = f"{_FOUND} AND type=:type AND key=:key"
# A named timer is always its actor's own. The row of the turn that set it may have been pruned.
_FROM_ITSELF = (
    """(instr(extra, '"timer":') OR """
    "EXISTS (SELECT 1 FROM log AS c WHERE c.seq = log.cause AND c.type=:type AND c.key=:key))"
)
ROWS_PER_READ = 50_000
_WAIT_FOR_READERS_SECONDS = 60


def find_rows(db: sqlite3.Connection, found: Mapping[Address, list[int]], after: int) -> int:
    """Read a stretch of the log, which has no index by actor. Add each row that concerns one of these actors.

    Returns the seq up to which the log has been read. No write lock is needed: a row never gains an actor.
    """
    (first,) = db.execute("SELECT ifnull(min(seq), ?) FROM log WHERE seq>?", (after, after)).fetchone()
    names_others = """instr(extra, '"then":') OR instr(extra, '"outcome":')"""
    sql = f"SELECT seq, type, key, CASE WHEN {names_others} THEN extra END FROM log WHERE seq>? AND seq<=?"
    for seq, type, key, extra in db.execute(sql, (after, end := int(first) + ROWS_PER_READ)):
        if (type, key) in found:
            found[type, key].append(seq)
        for address in rows.others_named(extra) if extra else ():
            if address in found:
                found[address].append(seq)
    return end


def erase_rows(
    db: sqlite3.Connection, commit: Commit, address: Address, found: list[int], read_to: int, now: int
) -> list[Envelope]:
    """Erase an actor's receipts and its waiting messages to itself. Returns the `then` messages that they owe.

    It looks at the rows that `find_rows` has found, and at those that are newer than `read_to`. A send is the same
    row as its receipt, so a sender has no copy of its own.
    """
    names = {"type": address[0], "key": address[1], "rows": encode(found).decode(), "read_to": read_to}
    open_rows = f"status IN ({DEAD}, {DEFERRED}) OR (status={WAITING} AND {_FROM_ITSELF})"
    thens = []
    for seq, status in db.execute(
        f"SELECT seq, status FROM log WHERE {_OWN} AND ({open_rows})", names
    ).fetchall():
        message = Queries(db).log_entries([seq])[0].message
        thens += lifetime.owed_then(message, rows.STATUSES[status], now)
        db.execute("DELETE FROM timers WHERE type=? AND due=? AND seq=?", (message.type, message.due, seq))
        db.execute("DELETE FROM mailbox WHERE seq=?", (seq,))
        db.execute("DELETE FROM dead WHERE seq=?", (seq,))
        db.execute("UPDATE log SET status=?, at=ifnull(nullif(at, 0), ?) WHERE seq=?", (_ERASED, now, seq))
        commit.changed_rows.append(seq)
    db.execute("DELETE FROM deferred WHERE type=? AND key=?", address)
    # The old row of a message that has moved keeps its pointer to the new one.
    db.execute(
        f"UPDATE log SET {_BLANK}, result=CASE status WHEN {MOVED} THEN result ELSE 'null' END, "
        f"status=CASE status WHEN {MOVED} THEN status ELSE {_ERASED} END WHERE {_OWN} AND status<>{WAITING}",
        names,
    )
    # Other actors' rows may hold a `then` that has gone to this one, or an outcome that came from it.
    may_still_run = f"status IN ({WAITING}, {DEAD})"
    then_is_sent = f"NOT {may_still_run} OR (status={DEAD} AND json_extract(extra, '$.then_on') IS NULL)"
    for field, type, key, is_unused in (
        ("then", "then.type", "then.key", then_is_sent),
        ("outcome", "outcome.of[0]", "outcome.of[1]", f"NOT {may_still_run}"),
    ):
        db.execute(
            f"UPDATE log SET extra=json_remove(extra, '$.{field}') WHERE {_FOUND} AND "
            f"CASE WHEN instr(extra, '\"{field}\":') "
            f"THEN json_extract(extra, '$.{type}')=:type AND json_extract(extra, '$.{key}')=:key "
            f"AND ({is_unused}) END",
            names,
        )
    return thens


def wipe(path: str) -> None:
    """Leave no old copy of any row in the file or its WAL."""
    with database.as_store_errors(path), closing(database.connect(path)) as db:
        db.execute("PRAGMA temp_store=FILE")  # or the new copy of the whole store would be kept in memory
        # Rule: the file is written anew, because freed pages and gaps within pages hold old rows.
        # Test: test_after_an_erase_a_planted_text_is_nowhere[file]
        database.execute_when_unlocked(db, "VACUUM")
        give_up_at = time.monotonic() + _WAIT_FOR_READERS_SECONDS
        # Rule: the WAL is copied into the file and emptied before an erase returns.
        # Test: test_after_an_erase_a_planted_text_is_nowhere[file]
        while database.execute_when_unlocked(db, "PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            if time.monotonic() > give_up_at:
                raise StoreError(
                    f"the data is erased, but old copies stay in {path} while another program is reading it, "
                    "such as a backup. Erase again when that has ended"
                )
            time.sleep(0.002)
