"""One write transaction: rows gather in memory, and are written together with one fsync."""

import sqlite3
from collections.abc import Sequence
from itertools import chain
from operator import itemgetter
from typing import Any

from msgspec import Struct

from inturn.core.codec import encode
from inturn.core.ids import INTERNAL
from inturn.core.records import ActorRecord, Envelope, OutcomeRecord, ReceiptRecord
from inturn.core.throttles import SIGNAL
from inturn.engines.sqlite import limits, rows
from inturn.engines.sqlite.database import execute_when_unlocked
from inturn.engines.sqlite.queries import Queries, most_rows, power_of_two, with_placeholders
from inturn.engines.sqlite.rows import CODES, DEAD, DEFERRED, MOVED, WAITING, Address, LogEntry
from inturn.engines.sqlite.schema import MARK_EVERY

# Columns are named, so that one which a later format adds gets its default. OR FAIL saves SQLite the work of being
# able to undo one statement, which is not needed: any error rolls the whole transaction back.
_INSERTS = {
    "log": f"INSERT OR REPLACE INTO log({rows.LOG_COLUMNS}) VALUES {{}}",
    "ids": "INSERT OR FAIL INTO ids(hash, seq) VALUES {}",
    "mailbox": "INSERT OR FAIL INTO mailbox(seq, type, key, front) VALUES {}",
    "timers": "INSERT OR FAIL INTO timers(type, due, seq) VALUES {}",
    "dead": "INSERT OR FAIL INTO dead(seq) VALUES {}",
    "deferred": "INSERT OR FAIL INTO deferred(type, key, id, seq) VALUES {}",
    "marks": "INSERT OR REPLACE INTO marks(type, key, turn, seq) VALUES {}",
    "actors": "INSERT INTO actors(type, key, head, turns, version, held, extra, state, changed_at) VALUES {} "
    "ON CONFLICT(type, key) DO UPDATE SET head=excluded.head, turns=excluded.turns, version=excluded.version, "
    "held=excluded.held, extra=excluded.extra, state=excluded.state, changed_at=excluded.changed_at",
}
_COLUMNS = {table: sql[sql.index("(") + 1 : sql.index(")")].split(", ") for table, sql in _INSERTS.items()}
_MAY_BE_LARGE = ("args", "extra", "result", "state")


def front(message: Envelope, goes_first: bool) -> int:
    """The column that puts a message ahead in its mailbox. A throttle's signal passes even a revived dead letter."""
    return 2 if message.handler == SIGNAL else int(goes_first)


class CachedActor(Struct, eq=False, gc=False):
    """An actor as the runner holds it: its record, and the seq of its latest turn."""

    address: Address
    last_turn_seq: int
    record: ActorRecord


class Commit:
    """Takes the write lock when it is made.

    The log rows below `first_unwritten` are in the file. Those from there up to `next_seq` are only in memory.
    """

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        execute_when_unlocked(db, "BEGIN IMMEDIATE")
        sql = "SELECT (SELECT max(seq) FROM log), EXISTS (SELECT 1 FROM indexes)"
        last_seq, self.has_indexes = db.execute(sql).fetchone()
        self.first_unwritten = self.next_seq = (last_seq or 0) + 1
        self.changed: dict[CachedActor, None] = {}  # the actors to write: a set that keeps its order
        #: The seqs of older rows of the log that this transaction changes. Callers may be waiting for those.
        self.changed_rows: list[int] = []
        self._first_seq = self.next_seq
        self._seq_of_id: dict[str, int] = {}  # the seq of each caller's id that was looked up or accepted
        self._ids: list[tuple[int, int]] = []
        self._rows: dict[str, list[Any]] = {
            table: [] for table in _INSERTS
        }  # the values to insert, row after row
        self._log = self._rows["log"]
        self._outcomes: list[OutcomeRecord] = []  # of deferred messages
        self._to_remove: list[int] = []  # from the mailbox

    def accept(self, messages: Sequence[Envelope], seqs: list[int], repeats: list[int]) -> list[LogEntry]:
        """Give seqs to the messages that are new, and return those.

        Appends to `seqs` the seq of every message. For a repeated id, that is the seq of its first message, and
        its place in `seqs` is appended to `repeats`.
        """
        names, hashes = rows.identities(messages)
        # Rule: an id that is in the file is not accepted again.
        # Test: test_a_stored_id_is_not_accepted_again
        if any(names):
            self._seq_of_id |= Queries(self._db).given_ids(hashes)
        entries, seq, seq_of_id = [], self.next_seq, self._seq_of_id
        for message, name, hash in zip(messages, names, hashes, strict=True):
            # Rule: an id that comes twice in one transaction is accepted once.
            # Test: test_an_id_that_comes_twice_in_one_cycle_is_accepted_once
            first = seq_of_id.setdefault(name, seq) if name else seq
            seqs.append(first)
            if first == seq:
                entries.append(LogEntry(seq, message, 0, message.id))
                if name:
                    self._ids.append((hash, seq))
                else:
                    message.id = f"{INTERNAL}{seq}"
                seq += 1
            else:
                repeats.append(len(seqs) - 1)
        self.next_seq = seq
        return entries

    def add_to_mailbox(self, entry: LogEntry, *, goes_first: bool = False) -> None:
        """Leave a message in the mailbox. One that was read from the file is there already."""
        if entry.seq >= self.first_unwritten:
            self._log_waiting(entry)
            self._rows["mailbox"] += (
                entry.seq,
                entry.message.type,
                entry.message.key,
                front(entry.message, goes_first),
            )

    def add_timer(self, entry: LogEntry) -> None:
        """Keep a delayed message until it is due."""
        self._log_waiting(entry)
        self._rows["timers"] += entry.message.type, entry.message.due, entry.seq

    def _log_waiting(self, entry: LogEntry) -> None:
        self._log += rows.log_row(entry, WAITING, rows.message_extra(entry.message))

    def add_receipt(self, entry: LogEntry, receipt: ReceiptRecord, actor: CachedActor) -> int:
        """Record a turn. Reserves consecutive seqs for its sends, and returns the first of them."""
        seq, message = entry.seq, entry.message
        status, sends = CODES[receipt.status], len(receipt.sends)
        first_send = previous = 0
        if sends:
            first_send = self.next_seq
            self.next_seq += sends
        if receipt.turn:
            previous, actor.last_turn_seq = actor.last_turn_seq, seq
            if not receipt.turn % MARK_EVERY:
                self._rows["marks"] += *actor.address, receipt.turn, seq
        # The rare fields are kept only where they are read again: to show `due`, or to revive a dead letter.
        extra = rows.message_extra(message) if message.due or status == DEAD else ""
        self._log += rows.log_row(
            entry, status, extra, receipt.turn, receipt.at, receipt.result, previous, first_send, sends
        )
        # Rule: a message leaves the mailbox in the transaction that records its turn.
        # Test: test_a_stored_message_does_not_run_again_after_a_restart
        if seq < self.first_unwritten:
            self._to_remove.append(seq)
        if status == DEAD:
            self._rows["dead"].append(seq)
        elif status == DEFERRED:
            self._rows["deferred"] += *message.ref, seq
        return first_send

    def add_outcome(self, outcome: OutcomeRecord) -> None:
        """Record what a turn gave to a deferred message."""
        self._outcomes.append(outcome)

    def move_to_end(self, entry: LogEntry, message: Envelope) -> LogEntry:
        """Give a timer or a dead letter a new place at the end of the log. Its old row points there."""
        old, before = entry.seq, entry.message
        seq, self.next_seq = self.next_seq, self.next_seq + 1
        self._db.execute("UPDATE log SET status=?, result=? WHERE seq=?", (MOVED, seq, old))
        # Rule: a timer is deleted in the transaction that delivers its message, so that it fires once.
        # Test: test_a_timer_fires_once
        self._db.execute(
            "DELETE FROM timers WHERE type=? AND due=? AND seq=?", (before.type, before.due, old)
        )
        self._db.execute("DELETE FROM dead WHERE seq=?", (old,))
        self.changed_rows.append(old)
        return LogEntry(seq, message, entry.cause, message.id)

    def remove_from_mailbox(self, seq: int) -> bool:
        """Remove a message from the mailbox at once, so that this cycle cannot read it. False if it was not there."""
        return self._db.execute("DELETE FROM mailbox WHERE seq=?", (seq,)).rowcount == 1

    def write_some(self) -> None:
        """Free memory: put as many rows of the log in the file as fill whole statements."""
        self._insert("log", at_least=limits.ROWS_PER_STATEMENT)

    def write(self) -> None:
        """Put the log, the mailbox and the timers in the file, uncommitted. Every seq so far must have its row."""
        for table, values in self._rows.items():
            if values:
                self._insert(table)
        if self._outcomes:
            self._write_outcomes()
        if self._to_remove:
            sql = "DELETE FROM mailbox WHERE seq IN (SELECT value FROM json_each(?))"
            self._db.execute(sql, (encode(self._to_remove).decode(),))
            self.changed_rows += [seq for seq in self._to_remove if seq < self._first_seq]
            self._to_remove.clear()
        self.first_unwritten = self.next_seq

    def finish(self) -> None:
        """Write everything and commit."""
        self._ids.sort(key=itemgetter(0))  # inserting in the index's order is faster
        self._rows["ids"] += chain.from_iterable(self._ids)
        for actor in self.changed:
            self._rows["actors"] += rows.actor_row(actor.address, actor.last_turn_seq, actor.record)
        self.write()
        self._db.execute("COMMIT")

    def _write_outcomes(self) -> None:
        its_row = "FROM deferred WHERE type=? AND key=? AND id=?"
        seqs = Queries(self._db).deferred_seqs([outcome.of for outcome in self._outcomes])
        self.changed_rows += [seq for seq in seqs if seq < self._first_seq]
        self._db.executemany(
            f"UPDATE log SET status=?, result=? WHERE seq=(SELECT seq {its_row})",
            [(CODES[outcome.status], outcome.result, *outcome.of) for outcome in self._outcomes],
        )
        self._db.executemany(f"DELETE {its_row}", [outcome.of for outcome in self._outcomes])
        self._outcomes.clear()

    def _insert(self, table: str, *, at_least: int = 1) -> None:
        """Insert a table's gathered rows with few statements, until fewer than `at_least` are left."""
        values, columns = self._rows[table], _COLUMNS[table]
        width, at = len(columns), 0
        left = most = len(values) // width
        if left >= max(at_least, 2):
            size = sum(sum(map(len, values[n::width])) for n in range(width) if columns[n] in _MAY_BE_LARGE)
            most = min(most_rows(self._db, width), left * limits.BYTES_PER_STATEMENT // (size + 1) + 1)
        while left >= at_least:
            count = power_of_two(min(left, most))
            self._db.execute(
                with_placeholders(_INSERTS[table], width, count), values[at : at + count * width]
            )
            at, left = at + count * width, left - count
        del values[:at]
