"""The part of the engine that needs no runner: every read, and the caller's side of an operation."""

import sqlite3
import threading
import time
from bisect import bisect_left
from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import contextmanager

from inturn.core import lifetime
from inturn.core.catalog import Catalog
from inturn.core.engine import Activity, Counts, Engine
from inturn.core.errors import StoreError
from inturn.core.indexes import Hit, Span
from inturn.core.operations import Operation, Request
from inturn.core.records import ActorRecord, Envelope, ReceiptRecord, Ref
from inturn.engines.sqlite import erasing, indexing, pruning
from inturn.engines.sqlite.commit import Commit
from inturn.engines.sqlite.database import as_store_errors, snapshot, while_locked
from inturn.engines.sqlite.history import PAGE, History, page_sizes
from inturn.engines.sqlite.operations import FileRequest, Stored, revive
from inturn.engines.sqlite.queries import Queries
from inturn.engines.sqlite.rows import Address

_LAST_SEQ = 2**63 - 1
_SAMPLED_ROWS = 10_000


class SqliteStore(Engine):
    """The base of the SQLite engine and of the Sandbox. Threads share its connection under a lock."""

    sees_waiting_mail = True

    def __init__(self, db: sqlite3.Connection, path: str, catalog: Catalog) -> None:
        self._db, self._path, self._catalog = db, path, catalog
        self._db_lock = threading.RLock()
        self._closed = False

    def _check_usable(self) -> None:
        if self._closed:
            raise StoreError(f"{self._path} was closed; open it again")

    @contextmanager
    def _snapshot(self) -> Iterator[Queries]:
        self._check_usable()
        with self._db_lock, as_store_errors(self._path):
            self._check_usable()
            with snapshot(self._db):
                yield Queries(self._db)

    def receipts(self, refs: Sequence[Ref]) -> list[ReceiptRecord | None]:
        with self._snapshot() as queries:
            return [found[1] if found else None for found in queries.find(refs)]

    def actor(self, type: str, key: str) -> ActorRecord | None:
        with self._snapshot() as queries:
            found = queries.actor((type, key))
        return found[1] if found else None

    def records(self, addresses: Sequence[tuple[str, str]]) -> list[ActorRecord | None]:
        with self._snapshot() as queries:
            return queries.records(addresses)

    def actors(self, type: str, after: str) -> Iterator[tuple[str, ActorRecord]]:
        for size in page_sizes():
            with self._snapshot() as queries:
                page = queries.actors(type, after, size)
            if not page:
                return
            yield from page
            after = page[-1][0]

    def indexed(self, span: Span) -> Iterator[Hit]:
        page: list[Hit] = []
        for size in page_sizes():
            size = min(span.wanted or size, PAGE)
            with self._snapshot():
                page = indexing.read(self._db, span, page[-1] if page else None, size)
            yield from page
            if len(page) < size:
                return

    def history(
        self, type: str, key: str, *, newest_first: bool, after: str | None
    ) -> Iterator[ReceiptRecord]:
        return History(self._snapshot).read(type, key, newest_first=newest_first, after=after)

    def receipt_from(self, type: str, key: str, turn: int) -> ReceiptRecord | None:
        with self._snapshot() as queries:
            mark = queries.next_mark((type, key), turn - 1, _LAST_SEQ)
            return next(iter(queries.receipts_at([mark[1]] if mark else [])), None)

    def mail(self, type: str, key: str, limit: int) -> list[Envelope]:
        with self._snapshot() as queries:
            seqs = [entry.seq for entry in queries.mailbox_of((type, key), limit)]
            return [receipt.message for receipt in queries.receipts_at(seqs)]

    def dead_letters(self, after: int = 0) -> Iterator[ReceiptRecord]:
        place = (after, _LAST_SEQ) if after else (-_LAST_SEQ, 0)
        with self._snapshot() as queries:
            # A letter that is retried gets a new seq. So a loop that retries each one never meets it again.
            last_seq = queries.last_seq()
        for size in page_sizes():
            with self._snapshot() as queries:
                page = queries.dead_after(place, last_seq, size)
                receipts = queries.receipts_at([seq for _, seq in page])
            yield from receipts
            if len(page) < size:
                return
            place = page[-1]

    def troubled(self) -> Iterator[tuple[str, str, ActorRecord]]:
        after = ("", "")
        while True:
            with self._snapshot() as queries:
                page = queries.troubled_actors(after, PAGE)
            yield from page
            if len(page) < PAGE:
                return
            after = page[-1][:2]

    def counts(self) -> Counts:
        with self._snapshot() as queries:
            waiting, first, timers = queries.backlog()
            oldest_at = queries.log_entries([first])[0].message.ready_at if waiting else None
            return Counts(waiting, oldest_at, timers, queries.count_dead())

    def activity(self, types: Sequence[str], starts: range) -> Activity:
        with self._snapshot() as queries:
            last = queries.last_seq()
            first = bisect_left(range(1, last + 1), starts.start, key=queries.time_near) + 1
            # A message that waited had its turn later than its seq suggests, so start further back.
            first = max(min(first, last - _SAMPLED_ROWS + 1), 1)
            stride = (last - first) // _SAMPLED_ROWS + 1 if last else 1
            found = queries.turns_by_span(range(first, last + 1, stride), starts)
        keys = {}
        for type in types:  # a snapshot each, so that other reads get in between
            with self._snapshot() as queries:
                keys[type] = queries.count_actors(type)
        return Activity(keys, [found.get(span, 0) * stride for span in range(len(starts))], stride > 1)

    def other_types(self, known: Collection[str]) -> list[str]:
        with self._snapshot() as queries:
            stored = {type for table in ("actors", "mailbox", "timers") for type in queries.types_with(table)}
        return sorted(stored.difference(known))

    def is_idle(self) -> bool:
        with self._snapshot() as queries:
            dues = (queries.has_due_timer(type, self.clock.now()) for type in queries.types_with("timers"))
            return not (queries.has_runnable_messages() or any(dues))

    def operate(self, operations: Sequence[Operation]) -> Generator[Request, None, None]:
        self.check_alive()
        has_erased = False
        found: dict[Address, list[int]] = {(o.type, o.key): [] for o in operations if o.kind == "erase"}
        read_to = self._find_rows(found) if found else 0
        try:
            for operation in operations:
                if operation.revives:
                    with self._writing() as (commit, queries):
                        revive(commit, queries, operation, self._catalog, self.clock.now())
                    self.submit([], eager=False)  # a cycle, to run it
                elif operation.kind == "prune":
                    yield from self._prunes(operation)
                else:
                    yield self._send(operation, found.get((operation.type, operation.key), []), read_to)
                    has_erased |= operation.kind == "erase"
        finally:
            if has_erased:
                self._wipe()

    def _send(self, operation: Operation, rows: list[int], read_to: int = 0) -> FileRequest:
        with self._snapshot() as queries:
            stored = Stored(operation, queries.last_seq(), rows, read_to)
        return FileRequest(
            stored, self.clock.now(), self._connection, lambda: self.submit([], eager=False).result()
        )

    def _find_rows(self, found: dict[Address, list[int]]) -> int:
        """Read the log once for all these actors. Returns the seq of its last row before that."""
        with self._snapshot() as queries:
            after, last_seq = 0, queries.last_seq()
        while after < last_seq:
            with self._snapshot():
                after = erasing.find_rows(self._db, found, after)
        return last_seq

    def _wipe(self) -> None:
        """Remove the old copies of erased rows from the store's files, if it has files."""

    def _prunes(self, operation: Operation) -> Iterator[Request]:
        before, goes_on = lifetime.cutoff(self._catalog, operation.type, self.clock.now()), True
        # A key's turns are not always in the order of their rows, so a pass may free others for the next one.
        while goes_on:
            goes_on = False
            for seqs in self._old_rows(operation.type, before):
                yield (request := self._send(operation, seqs))
                goes_on |= request.count > 0

    def _old_rows(self, type: str, before: int) -> Iterator[list[int]]:
        with self._snapshot() as queries:
            after, last_seq = 0, queries.last_seq()
        while after < last_seq:
            with self._snapshot():
                seqs, after = pruning.old_rows(self._db, type, before, after)
            if seqs:
                yield seqs

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        with self._db_lock, as_store_errors(self._path):
            self._check_usable()
            yield self._db

    @contextmanager
    def _writing(self) -> Iterator[tuple[Commit, Queries]]:
        """A write transaction on the readers' connection. It is committed unless the block raises."""

        def let_readers_in(_: float) -> bool:
            self._db_lock.release()
            try:
                time.sleep(0.0005)
            finally:
                self._db_lock.acquire()
            self._check_usable()
            return True

        self._check_usable()
        with self._db_lock, as_store_errors(self._path):
            try:
                with while_locked(let_readers_in):
                    commit = Commit(self._db)
                yield commit, Queries(self._db)
                commit.finish()
            finally:
                self._db.rollback()
