"""The part of the engine that needs no runner: every read, and reviving a dead letter."""

import sqlite3
import threading
import time
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from inturn.core import turns
from inturn.core.catalog import Catalog
from inturn.core.engine import Activity, Backlog, Engine
from inturn.core.errors import InvalidValue, StoreError, Timeout
from inturn.core.operations import PRUNE_WAIT, IsOver, Operation, Result
from inturn.core.records import NEW_ACTOR, ActorRecord, Envelope, ReceiptRecord, Ref
from inturn.engines.sqlite import operations, pruning
from inturn.engines.sqlite.commit import Commit
from inturn.engines.sqlite.database import as_store_errors, snapshot, while_locked
from inturn.engines.sqlite.history import PAGE, History, page_sizes
from inturn.engines.sqlite.queries import Queries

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

    def actors(self, type: str, after: str) -> Iterator[tuple[str, ActorRecord]]:
        for size in page_sizes():
            with self._snapshot() as queries:
                page = queries.actors(type, after, size)
            if not page:
                return
            yield from page
            after = page[-1][0]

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

    def count_dead_letters(self) -> int:
        with self._snapshot() as queries:
            return queries.count_dead()

    def troubled(self) -> Iterator[tuple[str, str, ActorRecord]]:
        after = ("", "")
        while True:
            with self._snapshot() as queries:
                page = queries.troubled_actors(after, PAGE)
            yield from page
            if len(page) < PAGE:
                return
            after = page[-1][:2]

    def backlog(self) -> Backlog:
        with self._snapshot() as queries:
            waiting, first, timers = queries.backlog()
            oldest_at = queries.log_entries([first])[0].message.ready_at if waiting else None
            return Backlog(waiting, oldest_at, timers)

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

    def operate(self, operation: Operation, is_over: IsOver) -> Result:
        with self._snapshot() as queries:
            request = operations.Request(operation, queries.last_seq())
        pause, longest = self.poll_seconds
        # The same request is repeated, so that it waits only for the messages that were there at first.
        while (result := self._have_served(request, is_over)).is_early and not is_over():
            self.clock.pause(pause)
            pause = min(pause * 2, longest)
        return result

    def prune(self, type: str, before: int) -> int:
        total = 0
        # A key's turns are not always in the order of their rows, so a pass may free others for the next one.
        while count := sum(self._prune_rows(type, seqs) for seqs in self._old_rows(type, before)):
            total += count
        return total

    def _old_rows(self, type: str, before: int) -> Iterator[list[int]]:
        with self._snapshot() as queries:
            after, last_seq = 0, queries.last_seq()
        while after < last_seq:
            with self._snapshot():
                seqs, after = pruning.old_rows(self._db, type, before, after)
            if seqs:
                yield seqs

    def _prune_rows(self, type: str, seqs: list[int]) -> int:
        end = self.clock.monotonic() + PRUNE_WAIT
        request = operations.Request(Operation("prune", type, ""), 0, seqs)
        result = self._have_served(request, lambda: self.clock.monotonic() >= end)
        if result.error:
            raise InvalidValue(f"the process that runs {type} has other code than this: {result.error}")
        return result.count

    def _have_served(self, request: operations.Request, is_over: IsOver) -> Result:
        operation = request.operation
        with self._connection() as db:
            place = operations.add(db, request, self.clock.now())
        try:
            while True:
                self.submit([], eager=False).result()  # a cycle, in which this process serves it if it may
                with self._connection() as db:
                    if operations.is_answered(db, place) or is_over():
                        break
                self.clock.pause(self.poll_seconds[1])
        finally:
            with self._connection() as db:
                result = operations.take(db, place)
        if result is None:
            raise Timeout(
                f"could not {operation} in time, and nothing was changed: a handler of it is still running, "
                f"or the process that runs {operation.type} is stuck, or has crashed and must be started again"
            )
        return result

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        with self._db_lock, as_store_errors(self._path):
            self._check_usable()
            yield self._db

    def revive(self, ref: Ref, *, skip: bool) -> None:
        with self._writing() as (commit, queries):
            seq, receipt = queries.find([ref])[0] or (0, None)
            message = turns.revive(
                self._catalog, turns.dead_letter(ref, receipt), self.clock.now(), skip=skip
            )
            _, record = queries.actor((ref.type, ref.key)) or (0, NEW_ACTOR)
            entry = commit.move_to_end(queries.log_entries([seq])[0], message)
            commit.add_to_mailbox(entry, goes_first=turns.goes_first(record, ref.id))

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
