"""All the facts of a store in a temporary database, where they can be sorted and compared in little memory.

An export and a check both start from it. So all engines share one answer to what a store still owes: each send
of a committed turn that has not reached its actor.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

import msgspec

from inturn.core import moving
from inturn.core.errors import StoreError
from inturn.core.moving import ActorLine, DelayedLine, Fact, Line, Mover, Progress, ReceiptLine, WaitingLine
from inturn.core.records import NEW_ACTOR, ActorRecord, Envelope, ReceiptRecord, Ref
from inturn.core.timers import is_cancelled

# The kinds of facts, in the order of an archive. `number` orders those of one kind: a turn, a place or a time.
ACTOR, TURN, NO_TURN, WAITING, DELAYED = range(5)

_TABLES = """
CREATE TABLE facts(type, key, kind, number, id, at, line);
CREATE TABLE sends(sender, position, type, key, id, due);  -- `sender` is the rowid of a receipt among the facts
CREATE TABLE causes(type, key, id, fact);
CREATE TABLE owed(type, key, id, sender, position, line, UNIQUE(type, key, id))
"""
_WIDTHS = {"facts": 7, "sends": 6, "causes": 4}
_ROWS_AT_ONCE, _BYTES_AT_ONCE = 2000, 4_000_000
_AFTER_ALL_OTHERS = 2**60
_ARRIVED = (
    "EXISTS (SELECT 1 FROM facts AS f INDEXED BY by_id WHERE (f.type, f.key, f.id) = (x.type, x.key, x.id))"
)

_encode = msgspec.msgpack.Encoder().encode
_decode_line = msgspec.msgpack.Decoder(Line).decode
_decode_message = msgspec.msgpack.Decoder(Envelope).decode


class Owed(NamedTuple):
    """A message that has not reached its actor."""

    message: Envelope
    sender: int  # the fact of the receipt that sent it, or 0
    position: int  # among that receipt's sends


@contextmanager
def inventory_of(mover: Mover, progress: Progress) -> Iterator["Inventory"]:
    """Read a whole store. The database has no name on the disk, so not even a crash leaves it behind."""
    try:
        with closing(sqlite3.connect("", isolation_level=None)) as db:
            yield Inventory(db, mover, progress)
    except sqlite3.Error as error:
        raise StoreError(
            f"the temporary file for sorting {mover.url} failed ({error}). Free some space, or set TMPDIR to a "
            "folder with room for about twice the store"
        ) from error


class Inventory:
    def __init__(self, db: sqlite3.Connection, mover: Mover, progress: Progress) -> None:
        self._db, self._progress = db, progress
        self.size = 0
        self.damage: list[moving.Damage] = []
        self._rows: dict[str, list[tuple[Any, ...]]] = {table: [] for table in _WIDTHS}
        self._bytes = 0
        db.executescript(
            f"PRAGMA journal_mode=OFF; PRAGMA temp_store=FILE; PRAGMA cache_size=-32768; {_TABLES}"
        )
        db.execute("BEGIN")
        self.survey = mover.read(self._add)
        self._flush()
        progress("Sorting", 0, None)
        db.execute("CREATE INDEX by_id ON facts(type, key, id, kind)")
        db.execute("CREATE INDEX in_order ON facts(type, key, kind, number, id, at)")
        db.execute("CREATE INDEX by_sender ON sends(sender, position)")
        # A queue may hold a timer twice, or hold one that has already come.
        db.execute(
            f"DELETE FROM facts WHERE kind={DELAYED} AND EXISTS (SELECT 1 FROM facts AS f INDEXED BY by_id WHERE "
            "(f.type, f.key, f.id) = (facts.type, facts.key, facts.id) "
            "AND (f.kind, f.rowid) < (facts.kind, facts.rowid))"
        )

    # Collecting

    def _add(self, fact: Fact) -> None:
        if isinstance(fact, ReceiptLine):
            self._add_receipt(fact)
        elif isinstance(fact, ActorLine):
            self._add_row(fact.type, fact.key, ACTOR, fact.record.turns, None, 0, _encode(fact))
        elif isinstance(fact, WaitingLine | DelayedLine):
            self._add_message(fact, self.size)
        elif isinstance(fact, moving.Vacant):
            self._add_row(fact.type, fact.key, TURN, fact.turn, None, 0, b"")
        elif isinstance(fact, moving.Stranded):
            self.note_owed(Owed(fact.message, 0, 0))
        else:
            self.damage.append(fact)

    def _add_receipt(self, line: ReceiptLine) -> None:
        receipt, message = line.receipt, line.receipt.message
        number = self.size + 1
        for position, sent in enumerate(receipt.sends):
            self._rows["sends"].append((number, position, sent.type, sent.key, sent.id, sent.due))
        if message.cause:
            self._rows["causes"].append((*message.cause, number))
        kind = TURN if receipt.turn else NO_TURN
        self._add_row(message.type, message.key, kind, receipt.turn, message.id, receipt.at, _encode(line))

    def _add_message(self, line: WaitingLine | DelayedLine, place: int) -> None:
        message = line.message
        kind, number = (WAITING, place) if isinstance(line, WaitingLine) else (DELAYED, message.due)
        self._add_row(message.type, message.key, kind, number, message.id, 0, _encode(line))

    def _add_row(self, *row: Any) -> None:
        self.size += 1
        self._bytes += len(row[-1])
        self._rows["facts"].append(row)
        if not self.size % _ROWS_AT_ONCE or self._bytes > _BYTES_AT_ONCE:
            self._flush()
            self._progress("Reading the store", self.size, None)

    def _flush(self) -> None:
        for table, rows in self._rows.items():
            self._db.executemany(f"INSERT INTO {table} VALUES ({','.join('?' * _WIDTHS[table])})", rows)
            rows.clear()
        self._bytes = 0

    # Asking

    def places(self) -> Iterator[tuple[str, str, int, int, str | None, int, int]]:
        """The type, key, kind, number, id, time and rowid of each actor and turn, in order."""
        return self._db.execute(
            "SELECT type, key, kind, number, id, at, rowid FROM facts INDEXED BY in_order "
            f"WHERE kind <= {TURN} ORDER BY type, key, kind, number, id"
        )

    def line(self, fact: int) -> Any:
        return _decode_line(self._db.execute("SELECT line FROM facts WHERE rowid=?", (fact,)).fetchone()[0])

    def record(self, type: str, key: str) -> ActorRecord:
        lines = self._lines("in_order", f"type=? AND key=? AND kind={ACTOR}", type, key)
        return next((line.record for line in lines), NEW_ACTOR)

    def status(self, ref: Ref) -> str | None:
        """That of a message's receipt, "waiting" if it waits or is delayed, or None."""
        lines = self._lines("by_id", "type=? AND key=? AND id=?", *ref)
        return next(
            (line.receipt.status if isinstance(line, ReceiptLine) else "waiting" for line in lines), None
        )

    def messages_for(self, type: str, key: str) -> Iterator[Envelope]:
        """All that waits for an actor, is delayed for it or is owed to it."""
        lines = self._lines("in_order", f"type=? AND key=? AND kind>={WAITING}", type, key)
        yield from (line.message for line in lines)
        owed = self._db.execute("SELECT line FROM owed WHERE type=? AND key=?", (type, key))
        yield from (_decode_message(data) for (data,) in owed)

    def actors(self) -> Iterator[ActorLine]:
        return self._lines("in_order", f"kind={ACTOR} ORDER BY type, key")

    def messages(self) -> Iterator[Envelope]:
        """All that waits, is delayed or is owed."""
        yield from (line.message for line in self._lines("in_order", f"kind>={WAITING} ORDER BY type, key"))
        yield from (owed.message for owed in self.owed())

    def _lines(self, index: str, where: str, *values: str) -> Iterator[Any]:
        rows = self._db.execute(f"SELECT line FROM facts INDEXED BY {index} WHERE {where}", values)
        return (_decode_line(data) for (data,) in rows)

    def sends_without_receipt(self) -> Iterator[Owed]:
        # Rule: what is owed is listed in the order of its sender's turns, and of each turn's sends.
        # Test: test_lost_messages_are_sent_again_in_order_and_overtaken_ones_are_reported
        order = "s.type, s.key, s.number, x.position"
        sql = (
            "SELECT x.sender, x.position FROM sends AS x CROSS JOIN facts AS s ON s.rowid = x.sender "
            f"WHERE NOT {_ARRIVED} ORDER BY {order}"
        )
        last, sends = 0, []
        for sender, position in self._db.execute(sql):
            if sender != last:
                last, sends = sender, self.line(sender).receipt.sends
            yield Owed(sends[position], sender, position)

    def receipts_without_cause(self) -> Iterator[Envelope]:
        """The messages that have had a turn, and whose sender has no receipt of sending them."""
        facts = self._db.execute(f"SELECT fact FROM causes AS x WHERE NOT {_ARRIVED}")
        return (self.line(fact).receipt.message for (fact,) in facts)

    def last_arrival(self, sender: tuple[str, str], receiver: tuple[str, str]) -> tuple[int, int]:
        """The turn and position of the latest undelayed send between two actors that has arrived."""
        sql = (
            "SELECT s.number, x.position FROM facts AS s INDEXED BY in_order CROSS JOIN sends AS x "
            f"ON x.sender = s.rowid WHERE s.type=? AND s.key=? AND s.kind={TURN} AND x.type=? AND x.key=? "
            f"AND NOT x.due AND {_ARRIVED} ORDER BY s.number DESC, x.position DESC LIMIT 1"
        )
        return self._db.execute(sql, (*sender, *receiver)).fetchone() or (0, 0)

    def turn_of(self, fact: int) -> int:
        return int(self._db.execute("SELECT number FROM facts WHERE rowid=?", (fact,)).fetchone()[0])

    # What is owed

    def note_owed(self, owed: Owed) -> None:
        row = (*owed.message.ref, owed.sender, owed.position, _encode(owed.message))
        self._db.execute("INSERT OR REPLACE INTO owed VALUES (?,?,?,?,?,?)", row)

    def owed(self) -> Iterator[Owed]:
        """In the order in which they were noted."""
        rows = self._db.execute("SELECT line, sender, position FROM owed ORDER BY rowid")
        return (Owed(_decode_message(data), sender, position) for data, sender, position in rows)

    def archive_lines(self) -> Iterator[Line]:
        """The store as an archive has it. What is owed waits behind the other messages, or until it is due."""
        for place, (message, _, _) in enumerate(self.owed(), _AFTER_ALL_OTHERS):
            self._add_message(DelayedLine(message) if message.due else WaitingLine(message), place)
        self._flush()
        actor = ActorLine("", "", NEW_ACTOR)
        sql = "SELECT line FROM facts INDEXED BY in_order ORDER BY type, key, kind, number, id"
        for done, (data,) in enumerate(self._db.execute(sql), 1):
            if not done % _ROWS_AT_ONCE:
                self._progress("Writing the archive", done, self.size)
            if not data:  # a vacant turn, which an archive shows as a gap
                continue
            line = _decode_line(data)
            if isinstance(line, ActorLine):
                actor = line
            elif not isinstance(line, ReceiptLine) and (message := line.message).timer:
                is_own = (actor.type, actor.key) == (message.type, message.key)
                if is_cancelled(actor.record if is_own else NEW_ACTOR, message):
                    # A queue keeps the arguments of a timer whose actor was erased. The archive must not.
                    # If its sender was pruned since, nothing shows whether it was, and nothing needs the timer.
                    if (is_own and message.timer[1] <= actor.record.pruned) or (
                        message.cause and self.status(message.cause) == "erased"
                    ):
                        continue
                    line = ReceiptLine(ReceiptRecord(message, "dropped"))
            yield line
