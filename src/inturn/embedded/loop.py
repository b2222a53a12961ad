"""The thread that owns the writing connection: it gathers requests, steps the runner, and answers."""

import logging
import math
import os
import queue
import sqlite3
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, NamedTuple

from inturn.core.catalog import Catalog
from inturn.core.errors import NotUnderstood, StoreError
from inturn.core.records import SECOND, Envelope, Step, Wait
from inturn.core.turns import Turns
from inturn.embedded import database
from inturn.embedded.batch import Job
from inturn.embedded.ownership import Displaced, Ownership
from inturn.embedded.queries import Queries
from inturn.embedded.runner import Request, Runner, size_of

logger = logging.getLogger("inturn")

# In seconds.
SHORTEST_POLL, LONGEST_POLL = 0.001, 0.05
TAKEOVER_EVERY = 0.25
STRAYS_EVERY = 60.0
RETRY_AFTER_ERROR = 0.5
FINISH_WITHIN = 5.0
LONG_STEP, COURTESY = 0.02, 0.002

MESSAGES_PER_STEP = 50_000
# After a death, the stored mail and a little of what it causes run a commit apiece. A killer that lies further
# on is reached after another death or two, since these turns stay done.
MOST_CAREFUL_TURNS, EXTRA_CAREFUL_TURNS = 10_000, 200


class _Call(NamedTuple):
    request: Request
    future: Future[Any]


class _Finished(NamedTuple):
    job: Job
    step: Step


class _Stop(NamedTuple):
    by: float


class Loop:
    def __init__(
        self, path: str, catalog: Catalog, clock: Callable[[], int], run: bool, threads: int
    ) -> None:
        self._path, self._clock = path, clock
        self._db = database.connect(path)
        self._queries = Queries(self._db)
        self._turns = Turns(catalog, database.store_id(self._db), _log_error)
        self._runner = Runner(self._db, self._turns, clock, self._launch, threads)
        self._ownership = Ownership(self._db, os.path.realpath(path))
        self._wanted = list(catalog.types) if run else []
        self._inbox: queue.SimpleQueue[_Call | _Finished | _Stop | None] = queue.SimpleQueue()
        self._jobs: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
        self._workers = 0
        self._stop_by = math.inf
        self._next_takeover, self._next_strays = 0.0, time.monotonic() + STRAYS_EVERY
        self._failing = False
        self.committed = threading.Condition()
        self._thread = threading.Thread(target=self._run, name="inturn", daemon=True)
        try:
            with database.explained(path):
                self._take_over()
        except StoreError:
            self._db.close()
            raise
        self._thread.start()

    def call(self, request: Request) -> Future[Any]:
        future: Future[Any] = Future()
        self._inbox.put(_Call(request, future))
        return future

    def wake(self) -> None:
        self._inbox.put(None)

    def stop(self, finish: bool) -> None:
        """A handler that hangs on the loop's thread is left behind, with its transaction open."""
        patience = FINISH_WITHIN if finish else 0
        self._inbox.put(_Stop(time.monotonic() + patience))
        self._thread.join(patience + FINISH_WITHIN)

    def _run(self) -> None:
        poll = SHORTEST_POLL
        while True:
            calls = self._gather(self._patience(poll))
            began = time.monotonic()
            stepped = self._attempt(calls)
            poll = SHORTEST_POLL if stepped else min(poll * 1.5, LONGEST_POLL)
            if self._stop_by < math.inf and self._inbox.empty():
                idle = not (stepped or self._runner.running)
                if idle or self._failing or time.monotonic() >= self._stop_by:
                    break
            if stepped and not calls and time.monotonic() - began > LONG_STEP:
                time.sleep(COURTESY)  # a gap for other processes to write in
        for _ in range(self._workers):
            self._jobs.put(None)
        try:
            self._ownership.release(self._ownership.types)
        except sqlite3.Error as error:
            logger.warning("%s", database.explain(error, self._path))
        self._db.close()

    def _patience(self, poll: float) -> float | None:
        if self._stop_by < math.inf:
            return poll if self._runner.running else 0
        if not self._wanted:
            return None
        if self._failing:
            return RETRY_AFTER_ERROR
        return max(min(poll, (self._runner.next_time() - self._clock()) / SECOND), 0)

    def _gather(self, patience: float | None) -> list[_Call]:
        """Wait for something to do, then take all that has queued up."""
        calls: list[_Call] = []
        count = 0
        try:
            item = self._inbox.get(timeout=patience)
            while True:
                if isinstance(item, _Call):
                    calls.append(item)
                    count += size_of(item.request)
                elif isinstance(item, _Finished):
                    self._runner.finished.append(item)
                elif isinstance(item, _Stop):
                    self._stop_by = item.by
                if count >= MESSAGES_PER_STEP or self._inbox.empty():
                    return calls
                item = self._inbox.get()
        except queue.Empty:
            return calls

    def _attempt(self, calls: list[_Call]) -> bool:
        """Take a step if there is work. Callers hear of it only after the commit."""
        try:
            if self._wanted and self._stop_by == math.inf and time.monotonic() >= self._next_takeover:
                self._take_over()
            if not (calls or self._has_work()):
                return False
            responses = self._runner.step([call.request for call in calls], self._ownership.check)
        except BaseException as error:
            self._recover(error, calls)
            return False
        self._failing = False
        for call, response in zip(calls, responses, strict=True):
            call.future.set_result(response)
        with self.committed:
            self.committed.notify_all()
        return True

    def _has_work(self) -> bool:
        if self._runner.next_time() <= self._clock():
            return True
        last = "SELECT ifnull(max(seq), 0) FROM log"
        return bool(self._ownership.types) and database.patiently(self._db, last).fetchone() != (
            self._runner.shared.last_written,
        )

    def _recover(self, error: BaseException, calls: list[_Call]) -> None:
        if isinstance(error, Displaced):
            self._ownership.unlock(self._ownership.types)
        self._runner.own(self._ownership.types)
        explained = database.explain(error, self._path)
        if not (calls or self._failing):
            logger.error("%s", explained)
        self._failing = True
        for call in calls:
            failure = StoreError(str(explained))
            failure.__cause__ = error
            call.future.set_exception(failure)

    def _take_over(self) -> None:
        """Take the app's types that are free. Now and then, also those that nobody runs.

        This code cannot understand the mail of those, so core lets it wait its hour and then ends it.
        """
        now = time.monotonic()
        self._next_takeover = now + TAKEOVER_EVERY
        strays = [type for type in self._ownership.types if type not in self._wanted]
        self._ownership.release(strays)
        wanted = self._wanted
        if wanted and now >= self._next_strays:
            self._next_strays = now + STRAYS_EVERY
            with database.snapshot(self._db):
                wanted = [*wanted, *self._queries.types_with("mailbox")]
        gained, holder_died = self._ownership.acquire(dict.fromkeys(wanted))
        if gained or strays:
            self._runner.own(self._ownership.types)
        if holder_died:
            with database.snapshot(self._db):
                stored = min(self._queries.backlog()[0], MOST_CAREFUL_TURNS)
            self._runner.shared.careful_turns = stored + EXTRA_CAREFUL_TURNS

    def _launch(self, job: Job) -> None:
        # Daemon threads rather than an executor, which would keep the process alive for a hung handler.
        self._jobs.put(job)
        if self._workers < len(self._runner.running):
            self._workers += 1
            threading.Thread(target=self._work, name=f"inturn-blocking-{self._workers}", daemon=True).start()

    def _work(self) -> None:
        while job := self._jobs.get():
            try:
                step = self._turns.take(job.record, job.letter[1], self._clock())
            except Exception:  # not the handler's, which `take` records: memory ran out, or a tracer broke
                logger.exception("%s could not be run", job.letter[1].ref)
                step = job.record, Wait(self._clock() + SECOND)
            self._inbox.put(_Finished(job, step))


def _log_error(message: Envelope, error: BaseException) -> None:
    if isinstance(error, NotUnderstood):
        logger.warning("%s waits: %s", message.ref, error)
    else:
        logger.warning("%s failed in %s", message.ref, message.handler, exc_info=error)
