"""A whole PostgreSQL store as the source or the target of a move."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import Any

import psycopg

from inturn.core import adoption, conflicts, moving
from inturn.core.catalog import Catalog
from inturn.core.errors import StoreError
from inturn.core.moving import Fact, Line, Mark, MarkChange, Mover, Source, StoreInfo, Survey
from inturn.core.records import NEW_ACTOR, Envelope, Ref
from inturn.engines.postgres import limits, permit, rows, schema
from inturn.engines.postgres.database import Connection, Database, run
from inturn.engines.postgres.rows import FOUND, HAS_RECORD, as_json, load_message, plain, stored
from inturn.engines.postgres.transaction import Transaction

# One receipt with its sends may have 300 KB.
_ROWS_PER_READ, _ROWS_PER_WRITE, _BYTES_PER_WRITE = 200, 2000, 4_000_000
_NO_TIME_LIMITS = "SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0;"
_STALLED = (
    "SELECT type, key FROM (SELECT DISTINCT type, key FROM mail WHERE due = 0) m LEFT JOIN actors USING (type, key) "
    "WHERE wake IS NULL AND worker IS NULL AND is_stopped IS NOT TRUE"
)


class PostgresMover(Mover):
    can_fill_sealed = True

    def __init__(self, url: str) -> None:
        self._database = Database(url)
        self.url = self._database.url

    @contextmanager
    def _transaction(self, kind: str = "READ COMMITTED") -> Iterator[Connection]:
        """It makes the store if that is missing, and commits unless the block raises."""
        with self._database.connected() as db:
            schema.prepare(self._database, db)
            run(db, f"BEGIN ISOLATION LEVEL {kind}; {self._database.settings} {_NO_TIME_LIMITS}")
            yield db
            run(db, "SET LOCAL synchronous_commit = on; COMMIT")

    @contextmanager
    def _alone(self) -> Iterator[Connection]:
        """A transaction during which no other one writes. Those that come later see its mark."""
        with self._transaction() as db:
            try:
                run(db, f"SET LOCAL lock_timeout = {limits.WAIT_FOR_OTHERS * 1000:.0f}")
                # Rule: a seal waits for the transactions that have sent a message, which a copy would lack.
                # Test: test_a_seal_does_not_pass_an_open_transaction
                run(db, "SELECT pg_advisory_xact_lock(locks(), -1)")
            except psycopg.errors.LockNotAvailable:
                raise StoreError(
                    f"{self.url} is in use, and was left as it is: a transaction that has sent a message to it is "
                    "still open. Run this again when that has ended"
                ) from None
            yield db

    def exists(self) -> bool:
        with self._database.connected() as db:
            return schema.present_format(self._database, db) > 0

    def mark(self) -> Mark:
        if not self.exists():
            return Mark()
        with self._transaction() as db:
            return self._database.facts(db).read_mark()

    def check_can_seal(self) -> None:
        with self._alone():
            pass

    def set_mark(self, change: MarkChange) -> None:
        with self._alone() as db:
            _write_mark(db, change.made_to(self._database.facts(db).read_mark()))

    def adopt(self, catalog: Catalog) -> list[str]:
        with self._transaction() as db:
            record = permit.locked_record(self._database, db)
            after, accepted = adoption.adopt(record, catalog, permit.has_data(self._database, db))
            permit.write_record(db, after)
        return accepted

    def is_empty(self) -> bool:
        if not self.exists():
            return True
        with self._transaction() as db:
            return _is_empty(db)

    def read(self, add: Callable[[Fact], None]) -> Survey:
        """It is one snapshot, so the store may be in use."""
        with self._transaction("REPEATABLE READ") as db:
            facts = self._database.facts(db)
            for type, key, *columns in _all(
                db, f"SELECT type, key, record, state FROM actors WHERE {HAS_RECORD}"
            ):
                add(moving.ActorLine(plain(type), plain(key), rows.load_record(*columns)))
            for type, key, turn in _all(db, "SELECT type, key, turn FROM vacant"):
                add(moving.Vacant(plain(type), plain(key), turn))
            for (text,) in _all(db, f"SELECT {FOUND} FROM receipts"):
                add(moving.ReceiptLine(rows.load_receipt(text)))
            for text, due in _all(db, "SELECT message, due FROM mail ORDER BY place"):
                add((moving.DelayedLine if due else moving.WaitingLine)(load_message(text)))
            for message in _new_in_inbox(db):
                add((moving.DelayedLine if message.due else moving.WaitingLine)(message))
            stalled = [(plain(type), plain(key)) for type, key in run(db, _STALLED)]
            return Survey(
                StoreInfo(facts.identity, facts.last_number, adoption.load(facts.app)), stalled=stalled
            )

    def fill(self, source: Source) -> None:
        mark = Mark("importing", digest=source.digest)
        with self._alone() as db:
            if not _is_empty(db):
                raise moving.not_empty(self.url)
            _write_mark(db, mark)
        with self._transaction() as db:
            run(db, "SELECT pg_advisory_xact_lock(locks(), -2)")
            if not _is_empty(db):  # another import was quicker
                raise moving.not_empty(self.url)
            filling = _Filling(self._database, db)
            for address, lines in groupby(source.lines("Importing"), _address):
                filling.add_actor(*address, lines)
            filling.write()
            info = source.info
            run(db, "UPDATE store SET identity = %s, last_number = %s", info.identity, info.last_number)
            permit.write_record(db, info.record)
            # Rule: in PostgreSQL too, an index that was complete while the store was empty is filled again.
            # Test: test_a_copy_fills_its_indexes_although_its_target_was_opened_before[postgres]
            run(db, "DELETE FROM indexes")
            _write_mark(db, moving.after_import(source))

    def have_arrived(self, refs: Sequence[Ref]) -> set[Ref]:
        return set()  # what `read` gives is of one moment

    def repair(self, lost: Sequence[Envelope], stalled: Sequence[tuple[str, str]]) -> None:
        """No send is ever found to be lost here, since a receipt has no copy of it."""
        with self._database.connected() as db:
            self._database.facts(db)
            for address in stalled:
                transaction = Transaction(self._database, db, Catalog(()))
                transaction.take([address], wait_for=address)
                if key := transaction.keys.get(address):  # otherwise a worker has it now
                    key.has_more = True
                transaction.commit("repair")


def _is_empty(db: Connection) -> bool:
    return not run(db, "SELECT 1 WHERE EXISTS (SELECT FROM known) OR EXISTS (SELECT FROM actors)")


def _write_mark(db: Connection, mark: Mark) -> None:
    run(db, "UPDATE store SET mark = %s, is_open = %s, place = place()", as_json(mark), mark.stage == "open")


def _all(db: Connection, sql: str) -> Iterator[tuple[Any, ...]]:
    run(db, f"DECLARE every NO SCROLL CURSOR FOR {sql}")
    while page := run(db, f"FETCH {_ROWS_PER_READ} FROM every"):
        yield from page
    run(db, "CLOSE every")


def _new_in_inbox(db: Connection) -> Iterator[Envelope]:
    """What a worker would accept of the inbox, in order."""
    first = (
        "SELECT message FROM known k WHERE (k.type, k.key, k.id) = (i.type, i.key, i.id) AND k.rank < i.seq"
    )
    renamed = set()
    for text, earlier in _all(
        db, f"SELECT message, ({first} ORDER BY rank LIMIT 1) FROM inbox i ORDER BY seq"
    ):
        message = load_message(text)
        if earlier is None:
            yield message
        elif conflicts.is_lost(Catalog(()), message, load_message(earlier)):
            conflicts.rename(message)
            if message.ref not in renamed and not run(db, rows.IS_KNOWN, *rows.stored_name(message.ref)):
                renamed.add(message.ref)
                yield message


def _address(line: Line) -> tuple[str, str]:
    if isinstance(line, moving.ActorLine):
        return line.type, line.key
    message = line.receipt.message if isinstance(line, moving.ReceiptLine) else line.message
    return message.type, message.key


class _Filling:
    """Turns an archive's lines into rows, and writes many at a time."""

    def __init__(self, database: Database, db: Connection) -> None:
        self._database, self._db = database, db
        self._changes, self._size = rows.Changes(), 0

    def add_actor(self, type: str, key: str, lines: Iterable[Line]) -> None:
        record, last_turn, has_line = NEW_ACTOR, 0, False
        for line in lines:
            if isinstance(line, moving.ActorLine):
                record, last_turn = line.record, line.record.pruned
            elif isinstance(line, moving.ReceiptLine):
                self._changes.receipts.append(row := rows.receipt_row(line.receipt))
                self._add_vacant(type, key, range(last_turn + 1, row.turn))
                last_turn = max(last_turn, row.turn)
                self._count(len(row.message) + len(row.result) + len(row.sends or ""))
            else:
                is_waiting = isinstance(line, moving.WaitingLine)
                self._changes.mail.append(
                    rows.message_row(line.message, 0 if is_waiting else line.message.due or 1)
                )
                has_line |= is_waiting
                self._count(len(self._changes.mail[-1].message))
        self._add_vacant(type, key, range(last_turn + 1, record.turns + 1))
        self._changes.actors.append(rows.actor_row(type, key, record, 0 if has_line else None, None))
        self._count(len(record.state))

    def _add_vacant(self, type: str, key: str, turns: range) -> None:
        if turns:
            sql = "INSERT INTO vacant SELECT %s, %s, generate_series(%s, %s)"
            run(self._db, sql, stored(type), stored(key), turns[0], turns[-1])

    def _count(self, size: int) -> None:
        self._size += size + _BYTES_PER_WRITE // _ROWS_PER_WRITE
        if self._size > _BYTES_PER_WRITE:
            self.write()

    def write(self) -> None:
        self._database.call(self._db, "save", self._changes)
        self._changes, self._size = rows.Changes(), 0
