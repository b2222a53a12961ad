"""The thread that owns the writing connection: it gathers requests, runs cycles, and answers."""

import logging
import os
import queue
import sqlite3
import threading
import time
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from inturn.core.catalog import Catalog
from inturn.core.errors import InturnError, StoreError
from inturn.core.harmless import harmlessly
from inturn.core.records import SECOND, TurnResult
from inturn.core.turns import Turns
from inturn.engines.sqlite import database
from inturn.engines.sqlite.async_jobs import AsyncJobs
from inturn.engines.sqlite.blocking_jobs import BlockingJobs
from inturn.engines.sqlite.closing import WAIT_FOR_CANCELLED_JOBS, Closing
from inturn.engines.sqlite.files import StoreGone
from inturn.engines.sqlite.history import read_for_a_turn
from inturn.engines.sqlite.last_run import LastRun
from inturn.engines.sqlite.logs import log, log_failure
from inturn.engines.sqlite.ownership import Ownership, OwnershipLost
from inturn.engines.sqlite.queries import Queries
from inturn.engines.sqlite.runner import Request, Runner, count_messages, is_bulk
from inturn.engines.sqlite.starts import Job
from inturn.engines.sqlite.wakeups import WORK, Wakeups

# In seconds.
SHORTEST_POLL, LONGEST_POLL = 0.001, 0.05
TAKEOVER_EVERY = 0.25
UNKNOWN_TYPES_EVERY = 60.0
RETRY_AFTER_ERROR = 0.5
# How long a store that is opening, or has finished closing, waits for a locked file.
LOCK_WAIT = 1.0
# A process that finds the file locked tells the runners after the first time, and then at intervals of the second.
ASK_FOR_LOCK_AFTER, ASK_FOR_LOCK_EVERY = 0.005, 0.05
LONG_CYCLE, PAUSE_AFTER_LONG_CYCLE = 0.02, 0.002

MESSAGES_PER_CYCLE = 50_000
# After a crash, turns have their start recorded, which costs a commit each: as many turns as messages wait, up to
# the first number, plus the second for what those send. If the message that kills the process comes later, it is
# found after another crash or two, since the turns before it stay committed.
MOST_STARTS_AFTER_CRASH, EXTRA_STARTS_AFTER_CRASH = 10_000, 200
# How many cycles in a row may go to finding a message that breaks its commit, while callers wait.
CYCLES_TO_FIND_A_MESSAGE = 20


class _Pending(NamedTuple):
    """A request whose caller waits for the response."""

    request: Request
    future: Future[Any]


class _Finished(NamedTuple):
    job: Job
    result: TurnResult


class Loop:
    """Other threads reach the loop only through its inbox. With `run`, it takes turns; without, it only stores.

    `on_change` hears which older rows of the log a commit has changed, in this process or in another.
    """

    def __init__(
        self,
        path: str,
        catalog: Catalog,
        clock: Callable[[], int],
        run: bool,
        threads: int,
        on_change: Callable[[Sequence[int] | None], None],
    ) -> None:
        self._path, self._clock = path, clock
        self._db = database.connect(path)
        self._queries = Queries(self._db)
        self._turns = Turns(
            catalog,
            database.store_id(self._db),
            log_failure,
            read_history=partial(read_for_a_turn, os.path.realpath(path)),
        )
        self._runner = Runner(self._db, self._turns, clock, self._launch, threads)
        self._ownership = Ownership(self._db, os.path.realpath(path))
        self._last_run = LastRun(self._db, catalog, path)
        self._wanted = list(catalog.types) if run else []
        self._inbox: queue.SimpleQueue[_Pending | _Finished | None] = queue.SimpleQueue()
        self._blocking_jobs = BlockingJobs(self._turns, clock, self._report)
        self._async_jobs = AsyncJobs(self._turns, clock, self._report)
        self._on_change = on_change
        # Bulk requests that were put in the inbox, and taken out. Anything else there makes a long cycle end.
        self._bulk_put = self._bulk_taken = 0
        self._runner.state.others_wait = lambda: self._inbox.qsize() > self._bulk_put - self._bulk_taken
        self._another_process_waits = False
        self._next_ask_for_lock = 0.0
        self.wakeups = Wakeups(self._ownership.token, self._wake_for_another_process, on_change)
        self._closing = Closing()
        self._next_takeover, self._next_unknown_types = 0.0, time.monotonic() + UNKNOWN_TYPES_EVERY
        self._failing = False
        self._in_hand: list[_Pending] = []  # taken from the inbox for the current cycle
        #: Why the thread has ended, if it was not told to. `on_death` is then called on that thread.
        self.died_of: BaseException | None = None
        self.on_death: Callable[[], None] = lambda: None
        self.committed = threading.Condition()
        self._thread = threading.Thread(target=self._run, name="inturn", daemon=True)
        try:
            with database.as_store_errors(path):
                if run:
                    self._last_run.check_at_open(self._ownership.is_run_by_another)
                self._take_over_unless_locked()
            self._thread.start()
        except BaseException:
            self._shut_down()
            raise

    def submit(self, request: Request) -> Future[Any]:
        if threading.get_ident() == self._thread.ident:  # from a logging handler, for example
            raise InturnError(
                "a store cannot be used on the thread that takes its turns: it would wait for itself"
            )
        future: Future[Any] = Future()
        self._bulk_put += is_bulk(request)  # the engine lets one thread at a time submit
        self._inbox.put(_Pending(request, future))
        if self.died_of is not None:  # checked after the put, so that either this or the dying thread sees it
            self._fail_inbox(self.died_of)
        return future

    def check_alive(self) -> None:
        if self.died_of is not None:
            raise self._failure(self.died_of)

    def wake(self) -> None:
        self._inbox.put(None)

    def _wake_for_another_process(self) -> None:
        self._another_process_waits = True
        if self._inbox.qsize() <= self._bulk_put - self._bulk_taken:  # otherwise it is being woken already
            self.wake()

    @property
    def is_stopping(self) -> bool:
        return self._closing.is_under_way

    def stop(self, finish: bool) -> None:
        """End the thread, as `closing.py` describes.

        If a handler hangs on that thread, this returns all the same, and the transaction stays open.
        """
        self._closing.begin(finish=finish)
        self.wake()
        while self._thread.is_alive():
            if self._goes_on():
                self._thread.join(LONGEST_POLL)
                continue
            self._thread.join(self._closing.seconds_for_the_loop)
            if not self._goes_on():  # the last cycle may have launched a job
                return

    def _goes_on(self) -> bool:
        return self._closing.goes_on(has_jobs=bool(self._runner.state.running))

    def _keeps_waiting_for_lock(self, waited: float) -> bool:
        """Ask the other runners to end their cycles, and give up when the time for closing is over."""
        if waited >= ASK_FOR_LOCK_AFTER and time.monotonic() >= self._next_ask_for_lock:
            self._next_ask_for_lock = time.monotonic() + ASK_FOR_LOCK_EVERY
            self._wake_runners(None)
        return waited < LOCK_WAIT or self._goes_on()

    def _run(self) -> None:
        with database.while_locked(self._keeps_waiting_for_lock):
            try:
                self._run_until_stopped()
                self._cancel_async_jobs()
            # Rule: if the loop dies, it releases its locks and its callers get an error.
            # Test: test_if_the_loop_dies_its_callers_get_an_error_and_another_process_takes_over
            except BaseException as error:
                self._die(error)
            else:
                self._shut_down()

    def _run_until_stopped(self) -> None:
        poll, state, closing = SHORTEST_POLL, self._runner.state, self._closing
        while True:
            pending = self._gather(self._seconds_to_wait(poll))
            began, self._another_process_waits = time.monotonic(), False
            if is_closing := closing.is_under_way:
                state.launches_jobs, state.takes_turns = closing.launches_jobs, closing.takes_turns
            ran = self._try_cycle(pending)
            poll = SHORTEST_POLL if ran else min(poll * 1.5, LONGEST_POLL)
            if is_closing and self._inbox.empty():
                is_idle = not (ran or state.running)
                if is_idle or self._failing or not self._goes_on():
                    break
            if ran and (self._another_process_waits or not pending) and time.monotonic() - began > LONG_CYCLE:
                time.sleep(PAUSE_AFTER_LONG_CYCLE)  # a gap for other processes to write in

    def _cancel_async_jobs(self) -> None:
        """Stop the async handlers before another process can take their turns, and commit that they did not crash."""
        state, end = self._runner.state, time.monotonic() + WAIT_FOR_CANCELLED_JOBS
        state.launches_jobs = state.takes_turns = False
        self._async_jobs.cancel_all()
        while state.running.awaiting and not self._failing and time.monotonic() < end:
            self._try_cycle(self._gather(LONGEST_POLL))

    def _shut_down(self) -> None:
        self.wakeups.close()
        self._blocking_jobs.stop()
        try:
            self._ownership.release(self._ownership.types)
        except (sqlite3.Error, OSError, StoreError) as error:
            log(logging.WARNING, "%s", database.explain(error, self._path))
        finally:
            self._db.close()

    def _die(self, error: BaseException) -> None:
        """End as a crash would: the types stay in `runners`, so their next owner looks for a message at fault."""
        self.died_of = error
        harmlessly(self._async_jobs.cancel_all)
        harmlessly(self._db.close)
        harmlessly(self.wakeups.close)
        harmlessly(self.on_death)
        harmlessly(self._ownership.unlock, self._ownership.types)
        self._blocking_jobs.stop()
        self._fail(self._in_hand, error)
        self._fail_inbox(error)
        with self.committed:
            self.committed.notify_all()
        log(logging.ERROR, "%s", self._failure(error), error=None if isinstance(error, StoreGone) else error)

    def _fail_inbox(self, error: BaseException) -> None:
        with suppress(queue.Empty):
            while True:
                if isinstance(item := self._inbox.get_nowait(), _Pending):
                    self._fail([item], error)

    def _fail(self, pending: list[_Pending], error: BaseException) -> None:
        for item in pending:
            harmlessly(item.future.set_exception, self._failure(error))  # it may have its answer already

    def _failure(self, error: BaseException) -> StoreError:
        """A new exception for each caller, since raising one changes it."""
        if error is self.died_of and not issubclass(type(error), StoreGone):
            text = f"the thread that writes {self._path} has died of {type(error).__name__}. Open the store again"
        else:
            text = str(database.explain(error, self._path))
        failure = StoreError(text)
        failure.__cause__ = error
        return failure

    def _seconds_to_wait(self, poll: float) -> float | None:
        """How long to wait for the inbox before the file is polled. None is for ever."""
        if self.is_stopping:
            return poll if self._runner.state.running else 0
        if not self._wanted:
            return None
        if self._failing:
            return RETRY_AFTER_ERROR
        return max(min(poll, (self._runner.next_time() - self._clock()) / SECOND), 0)

    def _gather(self, seconds: float | None) -> list[_Pending]:
        """Wait for something to do, then take all that has queued up."""
        pending = self._in_hand = []
        count = 0
        try:
            item = self._inbox.get(timeout=seconds)
            while True:
                if isinstance(item, _Pending):
                    pending.append(item)
                    count += count_messages(item.request)
                    self._bulk_taken += is_bulk(item.request)
                elif isinstance(item, _Finished):
                    self._closing.late_jobs.discard(item.job.entry.seq)
                    self._runner.job_finished(item.job, item.result)
                if count >= MESSAGES_PER_CYCLE or self._inbox.empty():
                    return pending
                item = self._inbox.get()
        except queue.Empty:
            return pending

    def _try_cycle(self, pending: list[_Pending]) -> bool:
        """Run a cycle if there is work. Returns whether one was committed."""
        try:
            if self._wanted and time.monotonic() >= self._next_takeover and not self.is_stopping:
                self._take_over()
            if not (pending or self._has_work()):
                return False
            # Rule: callers get their answers only after the commit.
            # Test: test_a_caller_gets_no_reply_from_a_turn_whose_commit_fails
            responses = self._runner.run_cycle([item.request for item in pending], self._ownership.check)
        except StoreGone:
            raise
        except BaseException as error:
            self._recover(error, pending)
            return False
        self._failing = False
        for item, response in zip(pending, responses, strict=True):
            item.future.set_result(response)
        with self.committed:
            self.committed.notify_all()
        self._tell_of_commit()
        return True

    def _tell_of_commit(self) -> None:
        """Wake the callers whose messages have ended, and the processes that now have messages to run."""
        state = self._runner.state
        if state.changed_rows:
            self._on_change(state.changed_rows)
            self.wakeups.tell_listeners(state.changed_rows)
        if state.for_others:
            self._wake_runners(state.for_others)

    def _wake_runners(self, types: Collection[str] | None) -> None:
        with suppress(sqlite3.Error):  # they also poll
            self.wakeups.tell_runners(self._queries.runner_tokens(types), WORK)

    def _has_work(self) -> bool:
        """Whether something is due, or another process has added to the log."""
        if self._runner.next_time() <= self._clock():
            return True
        if self._ownership.types and self._runner.has_operations():
            return True
        last = "SELECT ifnull(max(seq), 0) FROM log"
        return bool(self._ownership.types) and database.execute_when_unlocked(self._db, last).fetchone() != (
            self._runner.state.last_written,
        )

    def _recover(self, error: BaseException, pending: list[_Pending]) -> None:
        """After a failed cycle: get ready for the next one, and fail the requests."""
        if isinstance(error, OwnershipLost):
            self._ownership.unlock(self._ownership.types)
        # Rule: after a failed cycle the cache is dropped, since it holds states that were never committed.
        # Test: test_a_state_whose_commit_failed_is_forgotten
        self._runner.reset(self._ownership.types)
        was_failing, self._failing = self._failing, True
        is_unexpected = not database.is_storage_error(error)
        if not was_failing and (is_unexpected or not pending):
            log(logging.ERROR, "%s", self._failure(error), error=error if is_unexpected else None)
        self._fail(pending, error)
        # Rule: a cycle that fails for no fault of the file counts as a crash, so that a message that breaks
        # every commit becomes a dead letter.
        # Test: test_a_message_that_breaks_every_commit_becomes_a_dead_letter_and_no_other_does
        if is_unexpected:
            self._look_for_a_message_at_fault()
            for _ in range(0 if was_failing else CYCLES_TO_FIND_A_MESSAGE):
                if self._try_cycle([]):
                    break

    def _take_over_unless_locked(self) -> None:
        """Opening does not wait long for a locked file, since it has no time-out. The loop's thread tries again."""
        try:
            with database.while_locked(
                lambda waited: self._keeps_waiting_for_lock(waited) and waited < LOCK_WAIT
            ):
                self._take_over()
        except sqlite3.Error as error:
            if not database.is_busy(error):
                raise
            self._next_takeover = 0

    def _take_over(self) -> None:
        """Take the app's types that no other process owns.

        Once a minute, also take the types that have waiting messages, no owner, and no class in this app. They
        are kept only until the next call. Core treats their messages as not understood, so that after an hour
        they become dead letters instead of waiting unnoticed.
        """
        now = time.monotonic()
        self._next_takeover = now + TAKEOVER_EVERY
        self._db.check_files()  # so that an idle process notices too, and lets others open the store
        unknown = [type for type in self._ownership.types if type not in self._wanted]
        self._ownership.release(unknown)
        left_to_others, stored = self._last_run.left_to_others, []
        if self._wanted and now >= self._next_unknown_types:
            self._next_unknown_types = now + UNKNOWN_TYPES_EVERY
            with database.snapshot(self._db):
                stored = [type for type in self._queries.types_with("mailbox") if type not in left_to_others]
        wanted = [type for type in self._wanted if type not in left_to_others]
        gained, owner_crashed = self._ownership.acquire(wanted, self._last_run.admit, also=stored)
        if gained or unknown:
            self._runner.reset(self._ownership.types)
        # Rule: a process that takes over from one that crashed records the starts of its next turns.
        # Test: test_a_start_is_committed_before_its_turn_only_after_a_crash[crash]
        if owner_crashed:
            self._look_for_a_message_at_fault()

    def _look_for_a_message_at_fault(self) -> None:
        with database.snapshot(self._db):
            stored = min(self._queries.backlog()[0], MOST_STARTS_AFTER_CRASH)
        self._runner.record_next_starts(stored + EXTRA_STARTS_AFTER_CRASH)

    def _launch(self, job: Job) -> None:
        if self.is_stopping:
            self._closing.late_jobs.add(job.entry.seq)
        if self._turns.catalog.awaits(job.entry.message):
            self._async_jobs.launch(job)
        else:
            self._blocking_jobs.launch(job, self._runner.state.running.count(is_async=False))

    def _report(self, job: Job, result: TurnResult) -> None:
        self._inbox.put(_Finished(job, result))
