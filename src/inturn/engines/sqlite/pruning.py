"""Deletes old rows of the log. SQLite uses their pages again, so a file with a steady load stops growing.

The caller finds the old rows without the write lock, a stretch of the log at a time. The runner decides which
of them may go. Pointers to a deleted row are left as they are, and readers take them as the end.
"""

import sqlite3
from collections.abc import Sequence

from inturn.core import lifetime
from inturn.core.codec import encode
from inturn.core.errors import InvalidValue
from inturn.core.operations import Lookups, OldTurn, Operation, Result, apply
from inturn.core.records import Envelope, ReceiptRecord
from inturn.engines.sqlite import rows
from inturn.engines.sqlite.commit import CachedActor
from inturn.engines.sqlite.rows import CODES, MOVED, WAITING, LogEntry
from inturn.engines.sqlite.runner import Runner

# How many rows one read looks at, and the most that one transaction deletes.
ROWS_PER_READ, ROWS_PER_COMMIT = 50_000, 1000


def old_rows(db: sqlite3.Connection, type: str, before: int, after: int) -> tuple[list[int], int]:
    """The next old rows above the seq `after`, and the seq up to which the log has been read."""
    (first,) = db.execute("SELECT ifnull(min(seq), ?) FROM log WHERE seq>?", (after, after)).fetchone()
    end = first + ROWS_PER_READ
    sql = (
        f"SELECT seq FROM log WHERE seq>? AND seq<=? AND type=? AND at<? AND status<>{WAITING} "
        f"AND (turn OR status<>{MOVED}) ORDER BY seq LIMIT {ROWS_PER_COMMIT}"
    )
    seqs = [seq for (seq,) in db.execute(sql, (after, end, type, before))]
    return seqs, seqs[-1] if len(seqs) == ROWS_PER_COMMIT else end


def prune(runner: Runner, operation: Operation, seqs: Sequence[int]) -> Result:
    """Delete those of these rows that may go."""
    db, commit, type = runner.db, runner.commit, operation.type
    try:
        before = lifetime.cutoff(runner.turns.catalog, type, runner.clock())
    except InvalidValue as error:
        return Result(error=str(error))
    sql = (
        "SELECT seq, key, turn, at, status, first_send, sends, (SELECT turn FROM log WHERE seq = l.previous) "
        "FROM log AS l WHERE seq IN (SELECT value FROM json_each(?)) AND at<? ORDER BY turn"
    )
    count = 0
    found = db.execute(sql, (encode(seqs).decode(), before)).fetchall()
    for seq, key, turn, at, status, first_send, sends, turn_before in found:
        if (type, key) in runner.running:  # its job's result would overwrite the record
            continue
        actor = runner.cache[type, key]
        pruned = actor.record.pruned
        # Only the oldest turn may go. Its number may not be the next one, since an import leaves out retried turns.
        if (turn_before or 0) > pruned or not (entries := runner.queries.log_entries([seq])):
            continue
        if turn > pruned:
            # A row that has moved was a dead letter. It is deleted with the row that it moved to.
            receipt = ReceiptRecord(entries[0].message, rows.STATUSES.get(status, "skipped"), turn, at)
            if not _prune_turn(runner, operation, actor, receipt, range(first_send, first_send + sends)):
                continue
            commit.changed[actor] = None
            count += turn - pruned
        if status != MOVED and not lifetime.outlasts_its_turn(actor.record, entries[0].message.id):
            _delete(runner, entries[0])
    # Rule: the last row of the log is never missing, so that no seq is given out twice.
    # Test: test_a_row_number_is_not_used_again
    if runner.queries.last_seq() < commit.next_seq - 1:
        filler = LogEntry(commit.next_seq, Envelope("", "", "", "", runner.clock()), 0, "")
        row = rows.log_row(filler, CODES["dropped"], "")
        db.execute(f"INSERT INTO log({rows.LOG_COLUMNS}) VALUES ({', '.join('?' * len(row))})", row)
        commit.next_seq += 1
    return Result(count)


def _prune_turn(
    runner: Runner, operation: Operation, actor: CachedActor, receipt: ReceiptRecord, sends: range
) -> bool:
    """Move the start of a history above its oldest turn, if that is allowed."""
    found = runner.queries.latest([*sends]).values() if sends else ()
    waiting = {seq: sent.message for seq, sent in found if sent.status == "waiting"}
    lookups = Lookups(oldest=[OldTurn(receipt.turn, receipt, waiting.values())])
    changes = apply(
        operation, actor.record, lookups, runner.turns.catalog, runner.turns.store_id, runner.clock()
    )
    if not changes.result.count:
        return False
    for seq, timer in waiting.items():  # all were cancelled
        runner.db.execute("DELETE FROM timers WHERE type=? AND due=? AND seq=?", (timer.type, timer.due, seq))
        runner.db.execute("DELETE FROM mailbox WHERE seq=?", (seq,))
        _delete(runner, LogEntry(seq, timer, 0, ""))
    runner.db.execute("DELETE FROM marks WHERE type=? AND key=? AND turn=?", (*actor.address, receipt.turn))
    actor.record = changes.record
    return True


def _delete(runner: Runner, entry: LogEntry) -> None:
    """Delete a message: its id, its row, and the older rows that point to that one."""
    db, message = runner.db, entry.message
    (name,), (hash,) = rows.identities([message])
    seq = runner.queries.given_ids([hash]).get(name) or rows.seq_of(message.id)
    db.execute("DELETE FROM ids WHERE hash=? AND seq=?", (hash, seq))
    moved = f"SELECT result FROM log WHERE seq=? AND status={MOVED} AND type=? AND key=?"
    while seq != entry.seq and (row := db.execute(moved, (seq, message.type, message.key)).fetchone()):
        db.execute("DELETE FROM log WHERE seq=?", (seq,))
        seq = int(row[0])
    db.execute("DELETE FROM log WHERE seq=?", (entry.seq,))
