"""One write transaction: rows gather in memory, and are written together with one fsync."""

import sqlite3
from collections.abc import Sequence
from functools import cache
from itertools import chain
from operator import itemgetter
from typing import Any

from msgspec import Struct

from inturn.core.codec import encode
from inturn.core.ids import INTERNAL
from inturn.core.records import ActorRecord, Envelope, ReceiptRecord
from inturn.embedded import rows
from inturn.embedded.database import patiently
from inturn.embedded.queries import Queries
from inturn.embedded.rows import CODES, DEAD, MOVED, WAITING, Address, Letter

# Many rows per statement cost a third of what one apiece does. Old SQLites allow 999 parameters.
_PARAMETERS_PER_STATEMENT = 999

# Any error rolls the whole commit back, so OR FAIL spares SQLite a journal for undoing one statement.
_INSERT_LOG = "INSERT OR REPLACE INTO log VALUES {}", 16
_INSERT_IDS = "INSERT OR FAIL INTO ids VALUES {}", 2
_INSERT_MAIL = "INSERT OR FAIL INTO mailbox VALUES {}", 4
_INSERT_TIMERS = "INSERT OR FAIL INTO timers VALUES {}", 3
_INSERT_DEAD = "INSERT OR FAIL INTO dead VALUES {}", 1
_UPSERT_ACTORS = (
    "INSERT INTO actors VALUES {} ON CONFLICT(type, key) DO UPDATE SET head=excluded.head, turns=excluded.turns, "
    "version=excluded.version, held=excluded.held, extra=excluded.extra, state=excluded.state",
    8,
)


class Slot(Struct, eq=False, gc=False):
    """An actor as the runner holds it: its record, and the seq of its latest turn."""

    address: Address
    head: int
    record: ActorRecord


class Commit:
    """Begins as it is made. Rows below seq `first` are in the file; those from there on are still here."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        patiently(db, "BEGIN IMMEDIATE")
        self.first = self.next = (db.execute("SELECT max(seq) FROM log").fetchone()[0] or 0) + 1
        self.changed: dict[Slot, None] = {}  # a set, in a steady order
        self._given: dict[str, int] = {}  # the seq of each caller's id that was looked up or accepted
        self._ids: list[tuple[int, int]] = []
        self._log: list[Any] = []
        self._mail: list[Any] = []
        self._timers: list[Any] = []
        self._dead: list[int] = []
        self._taken: list[int] = []

    @property
    def is_long(self) -> bool:
        return len(self._log) > 8 * _PARAMETERS_PER_STATEMENT

    def accept(self, queries: Queries, messages: Sequence[Envelope], seqs: list[int]) -> list[Letter]:
        """Return the messages that are new, and add to `seqs` the seq that each one's id stands for."""
        names, hashes = rows.identities(messages)
        if any(names):
            self._given |= queries.given_ids(hashes)
        letters, seq, given = [], self.next, self._given
        for message, name, hash in zip(messages, names, hashes, strict=True):
            first = given.setdefault(name, seq) if name else seq
            seqs.append(first)
            if first == seq:
                letters.append((seq, message, 0, message.id))
                if name:
                    self._ids.append((hash, seq))
                else:
                    message.id = f"{INTERNAL}{seq}"
                seq += 1
        self.next = seq
        return letters

    def store(self, letter: Letter, *, front: bool = False) -> None:
        """Leave a message in its actor's mailbox."""
        seq, message = letter[:2]
        if seq >= self.first:
            self._log_waiting(letter)
            self._mail += seq, message.type, message.key, int(front)

    def delay(self, letter: Letter) -> None:
        seq, message = letter[:2]
        self._log_waiting(letter)
        self._timers += message.type, message.due, seq

    def _log_waiting(self, letter: Letter) -> None:
        seq, m, cause, id = letter
        extra = rows.message_extra(m)
        self._log += (
            seq,
            m.type,
            m.key,
            id,
            cause,
            m.sent_at,
            WAITING,
            0,
            0,
            0,
            0,
            0,
            m.handler,
            m.args,
            "null",
            extra,
        )

    def end(self, letter: Letter, receipt: ReceiptRecord, slot: Slot) -> int:
        """Record a turn, and return the first of the seqs that are set aside for its sends."""
        seq, m, cause, id = letter
        status, sends = CODES[receipt.status], len(receipt.sends)
        first_send = previous = 0
        if sends:
            first_send = self.next
            self.next += sends
        if receipt.turn:
            previous, slot.head = slot.head, seq
        extra = rows.message_extra(m) if m.due or status == DEAD else ""
        # fmt: off
        self._log += (
            seq, m.type, m.key, id, cause, m.sent_at, status, receipt.turn, receipt.at, previous,
            first_send, sends, m.handler, m.args, receipt.result, extra,
        )
        # fmt: on
        if seq < self.first:
            self._taken.append(seq)
        if status == DEAD:
            self._dead.append(seq)
        return first_send

    def move(self, letter: Letter, message: Envelope) -> Letter:
        """Give a timer or a dead letter a new place at the end of the log. Its old row points there."""
        old, before, cause, _ = letter
        seq, self.next = self.next, self.next + 1
        self._db.execute("UPDATE log SET status=?, result=? WHERE seq=?", (MOVED, seq, old))
        self._db.execute(
            "DELETE FROM timers WHERE type=? AND due=? AND seq=?", (before.type, before.due, old)
        )
        self._db.execute("DELETE FROM dead WHERE seq=?", (old,))
        return seq, message, cause, message.id

    def take_now(self, seq: int) -> bool:
        """Remove a message from the mailbox ahead of the commit. False if it was not there."""
        return self._db.execute("DELETE FROM mailbox WHERE seq=?", (seq,)).rowcount == 1

    def write(self) -> None:
        """Put the log, the mailbox and the timers in the file, uncommitted. Every seq so far must have its row."""
        self._insert(_INSERT_LOG, self._log)
        self._insert(_INSERT_MAIL, self._mail)
        self._insert(_INSERT_TIMERS, self._timers)
        self._insert(_INSERT_DEAD, self._dead)
        if self._taken:
            sql = "DELETE FROM mailbox WHERE seq IN (SELECT value FROM json_each(?))"
            self._db.execute(sql, (encode(self._taken).decode(),))
            self._taken.clear()
        self.first = self.next

    def finish(self) -> None:
        self.write()
        self._ids.sort(key=itemgetter(0))
        self._insert(_INSERT_IDS, [*chain.from_iterable(self._ids)])
        actors = [rows.actor_row(slot.address, slot.head, slot.record) for slot in self.changed]
        self._insert(_UPSERT_ACTORS, [*chain.from_iterable(actors)])
        self._db.execute("COMMIT")

    def _insert(self, statement: tuple[str, int], values: list[Any]) -> None:
        """In statements of a few sizes only, so that all stay prepared."""
        if not values:
            return
        sql, width = statement
        at = 0
        for count in (_PARAMETERS_PER_STATEMENT // width, 8, 1):
            size = count * width
            while at + size <= len(values):
                self._db.execute(_spelled(sql, width, count), values[at : at + size])
                at += size
        values.clear()


@cache
def _spelled(sql: str, width: int, count: int) -> str:
    return sql.format(",".join([f"({','.join('?' * width)})"] * count))
