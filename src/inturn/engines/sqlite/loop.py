"""The thread that owns the writing connection: it gathers requests, runs cycles, and answers."""

import logging
import math
import os
import queue
import sqlite3
import threading
import time
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, closing, suppress
from functools import partial
from typing import Any, NamedTuple

from inturn.core.catalog import Catalog
from inturn.core.errors import InturnError, StoreError
from inturn.core.harmless import harmlessly
from inturn.core.records import SECOND, TurnResult
from inturn.core.throttles import GATE
from inturn.core.turns import Turns
from inturn.engines.local.jobs import Job, Workers
from inturn.engines.local.logs import log, log_failure
from inturn.engines.sqlite import app_record, database, history, limits, operations
from inturn.engines.sqlite.files import StoreGone
from inturn.engines.sqlite.ownership import Ownership, OwnershipLost
from inturn.engines.sqlite.queries import Queries
from inturn.engines.sqlite.runner import Request, Runner, Submission, count_messages, is_bulk
from inturn.engines.sqlite.watching import WORK, FileWatcher


class _Pending(NamedTuple):
    """A request whose caller waits for the response."""

    request: Request
    future: Future[Any]


class Loop:
    """Other threads reach the loop only through its inbox. With `run`, it takes turns; without, it only stores.

    If its thread ends without being told to, that thread calls `on_death`.
    """

    def __init__(
        self,
        path: str,
        catalog: Catalog,
        clock: Callable[[], int],
        run: bool,
        threads: int,
        on_death: Callable[[], None],
    ) -> None:
        self._path, self._clock, self._on_death = path, clock, on_death
        self._wanted = list(catalog.types) if run else []
        self._inbox: queue.SimpleQueue[_Pending | tuple[Job, TurnResult] | None] = queue.SimpleQueue()
        self._in_hand: list[_Pending] = []  # taken from the inbox for the current cycle
        # Bulk requests that were put in the inbox, and taken out. Anything else there makes a long cycle end.
        self._bulk_put = self._bulk_taken = 0
        self._another_process_waits = self._failing = False
        self._next_ask_for_lock = self._next_takeover = 0.0
        self._next_unknown_types = time.monotonic() + limits.UNKNOWN_TYPES_EVERY
        self._checkpoint_at = time.monotonic() + limits.CHECKPOINT_AFTER
        self._turns_until = math.inf  # until the store closes
        self._finishes = False  # whether it is closing, and not in a hurry
        self._late_jobs: set[int] = set()  # the seqs of those that were launched meanwhile
        self._died_of: BaseException | None = None
        self._thread = threading.Thread(target=self._run, name="inturn", daemon=True)
        with ExitStack() as undo, database.as_store_errors(path):
            self._db = db = undo.enter_context(closing(database.connect(path)))
            if run and GATE not in catalog.types and app_record.has_data(db)(GATE):
                catalog = catalog.with_gate()
                self._wanted.append(GATE)
            self._queries, self._ownership = Queries(db), Ownership(db, catalog, path)
            undo.callback(self._release_types)
            read_history = partial(history.read_for_a_turn, os.path.realpath(path))
            turns = Turns(catalog, database.store_id(db), log_failure, read_history=read_history)
            turns.tell = lambda note: self._inbox.put(_Pending(Submission([note], True), Future()))
            self._workers = Workers(turns, clock, self._report)
            self._runner = Runner(
                db, turns, clock, self._launch, threads,
                check_ownership=self._check_ownership, others_wait=self._others_wait,
            )  # fmt: skip
            self.watcher = FileWatcher(path, self._ownership.token, self._wake_for_another, self.check_alive)
            undo.callback(self.watcher.close)
            if run:
                self._ownership.enter()
            self._take_over_unless_locked()
            self._thread.start()
            undo.pop_all()

    # What other threads call

    def submit(self, request: Request) -> Future[Any]:
        if threading.get_ident() == self._thread.ident:  # from a logging handler, for example
            raise InturnError(
                "a store cannot be used on the thread that takes its turns: it would wait for itself"
            )
        future: Future[Any] = Future()
        self._bulk_put += is_bulk(request)  # the engine lets one thread at a time submit
        self._inbox.put(_Pending(request, future))
        if (
            self._died_of is not None
        ):  # checked after the put, so that either this or the dying thread sees it
            self._fail_inbox(self._died_of)
        return future

    def check_alive(self) -> None:
        if self._died_of is not None:
            raise self._failure(self._died_of)

    def wake(self) -> None:
        self._inbox.put(None)

    def stop(self, finish: bool) -> None:
        """End the thread. If a plain handler hangs on it, this returns all the same, with the transaction open."""
        self._finishes = finish
        self._turns_until = give_up_at = time.monotonic() + (limits.FINISH_WITHIN if finish else 0)
        self.wake()
        while self._thread.is_alive():
            give_up_at = max(give_up_at, self._deadline() + limits.CLEAN_UP + limits.LOCK_WAIT)
            if time.monotonic() > give_up_at:
                break
            self._thread.join(limits.LONGEST_POLL)
        self.watcher.close()

    @property
    def is_stopping(self) -> bool:
        return self._turns_until < math.inf

    def _deadline(self) -> float:
        """When a close is over: once no more turns start or, while jobs run, a while after that.

        A job that is abandoned runs again at the next start, and repeats its outside call.
        """
        # Rule: a close waits for the jobs that it has itself launched.
        # Test: test_a_close_waits_for_a_job_that_it_has_launched
        if self._late_jobs:
            return self._turns_until + limits.WAIT_FOR_LATE_JOBS
        return self._turns_until + (limits.WAIT_FOR_JOBS if self._runner.running else 0)

    def _report(self, job: Job, result: TurnResult) -> None:
        self._inbox.put((job, result))

    def _wake_for_another(self) -> None:
        self._another_process_waits = True
        if not self._others_wait():  # otherwise it is being woken already
            self.wake()

    # The thread

    def _run(self) -> None:
        with database.while_locked(self._keeps_waiting_for_lock):
            try:
                self._run_until_stopped()
            # Rule: if the loop dies, it releases its locks and its callers get an error.
            # Test: test_if_the_loop_dies_its_callers_get_an_error_and_another_process_takes_over
            except BaseException as error:
                self._die(error)
            else:
                with closing(self._db):
                    self._release_types()

    def _run_until_stopped(self) -> None:
        poll, runner = limits.SHORTEST_POLL, self._runner
        while True:
            pending = self._gather(self._seconds_to_wait(poll))
            is_closing, began, self._another_process_waits = self.is_stopping, time.monotonic(), False
            # Rule: a store that is closing starts no turn and no job after its time for that.
            # Test: test_a_close_launches_no_job_that_it_abandons
            runner.takes_turns = began < self._turns_until
            runner.takes_turns &= not self._ownership.must_yield
            ran = self._try_cycle(pending)
            poll = limits.SHORTEST_POLL if ran else min(poll * 1.5, limits.LONGEST_POLL)
            now, is_idle = time.monotonic(), not (ran or runner.running)
            if is_closing and self._inbox.empty() and (is_idle or self._failing or now >= self._deadline()):
                break
            if ran:
                self._checkpoint_at = now + limits.CHECKPOINT_AFTER
            # Rule: an idle store's own file has every commit, so that a plain copy of it is not silently old.
            # Test: test_an_idle_stores_own_file_has_every_commit[True]
            elif now >= self._checkpoint_at:
                is_whole = database.checkpoint(self._db)
                self._checkpoint_at = math.inf if is_whole else now + limits.CHECKPOINT_AFTER
            if ran and (self._another_process_waits or not pending) and now - began > limits.LONG_CYCLE:
                time.sleep(limits.PAUSE_AFTER_LONG_CYCLE)  # a gap for other processes to write in
        # Stop the async handlers before another process can take their turns, and commit that they did not crash.
        runner.takes_turns = False
        self._workers.stop()
        while runner.running.awaiting and not self._failing and time.monotonic() < now + limits.CLEAN_UP:
            self._try_cycle(self._gather(limits.LONGEST_POLL))

    def _seconds_to_wait(self, poll: float) -> float | None:
        """How long to wait for the inbox before the file is polled. None is for ever."""
        if self.is_stopping:
            return poll if self._runner.running else 0
        if not self._wanted:
            return None if self._checkpoint_at == math.inf else max(self._checkpoint_at - time.monotonic(), 0)
        if self._failing:
            return limits.RETRY_AFTER_ERROR
        return max(min(poll, (self._runner.next_time() - self._clock()) / SECOND), 0)

    def _gather(self, seconds: float | None) -> list[_Pending]:
        """Wait for something to do, then take all that has queued up."""
        pending = self._in_hand = []
        count = 0
        try:
            item = self._inbox.get(timeout=seconds)
        except queue.Empty:
            return pending
        while True:
            if isinstance(item, _Pending):
                pending.append(item)
                count += count_messages(item.request)
                self._bulk_taken += is_bulk(item.request)
            elif item:
                self._late_jobs.discard(item[0].entry.seq)
                self._runner.job_finished(*item)
            if count >= limits.MESSAGES_PER_CYCLE or self._inbox.empty():
                return pending
            item = self._inbox.get()

    def _try_cycle(self, pending: list[_Pending]) -> bool:
        """Run a cycle if there is work. Returns whether one was committed."""
        try:
            if self._wanted and time.monotonic() >= self._next_takeover and not self.is_stopping:
                self._take_over()
            has_served = bool(pending or self._runner.types) and operations.serve_due(
                self._runner, self._ownership.is_run_by_another
            )
            if not (pending or has_served or self._has_work()):
                return False
            # Rule: callers get their answers only after the commit.
            # Test: test_a_caller_gets_no_reply_from_a_turn_whose_commit_fails
            responses = self._runner.run_cycle([item.request for item in pending])
        except StoreGone:
            raise
        except BaseException as error:
            self._recover(error, pending)
            return False
        self._failing = False
        for item, response in zip(pending, responses, strict=True):
            item.future.set_result(response)
        changed_rows, for_others = self._runner.take_news()
        self.watcher.committed(changed_rows, (actor.address for actor in self._runner.commit.changed))
        if for_others:
            self._wake_runners(for_others)
        return True

    def _has_work(self) -> bool:
        """Whether something is due, or another process has added to the log."""
        runner, last_seq = self._runner, "SELECT ifnull(max(seq), 0) FROM log"
        return runner.next_time() <= self._clock() or bool(
            runner.types
            and database.execute_when_unlocked(self._db, last_seq).fetchone()[0] != runner.last_written
        )

    def _others_wait(self) -> bool:
        return self._inbox.qsize() > self._bulk_put - self._bulk_taken

    def _launch(self, job: Job) -> None:
        if self._finishes:
            self._late_jobs.add(job.entry.seq)
        self._workers.launch(job, self._runner.running)

    # Other processes

    def _check_ownership(self) -> None:
        self._ownership.check()
        if self._ownership.must_yield:
            self._runner.takes_turns, self._next_takeover = False, 0

    def _wake_runners(self, types: Collection[str] | None) -> None:
        with suppress(sqlite3.Error):  # they also poll
            self.watcher.wakeups.tell_runners(self._queries.runner_tokens(types), WORK)

    def _keeps_waiting_for_lock(self, waited: float) -> bool:
        """Ask the other runners to end their cycles, and give up when the time for closing is over."""
        now = time.monotonic()
        if waited >= limits.ASK_FOR_LOCK_AFTER and now >= self._next_ask_for_lock:
            self._next_ask_for_lock = now + limits.ASK_FOR_LOCK_EVERY
            self._wake_runners(None)
        return waited < limits.LOCK_WAIT or (self._thread.is_alive() and now < self._deadline())

    def _take_over_unless_locked(self) -> None:
        """Opening does not wait long for a locked file, since it has no time-out. The loop's thread tries again."""
        try:
            with database.while_locked(self._keeps_waiting_for_lock):
                self._take_over()
        except sqlite3.Error as error:
            if not database.is_busy(error):
                raise
            self._next_takeover = 0

    def _take_over(self) -> None:
        """Take the app's types that no other process owns, or give them up to another App.

        Once a minute, also take the types that have waiting messages, no owner, and no class in this app. They
        are kept only until the next call. Core treats their messages as not understood, so that after an hour
        they become dead letters instead of waiting unnoticed.
        """
        now, stored = time.monotonic(), []
        self._next_takeover = now + limits.TAKEOVER_EVERY
        self._db.check_files()  # so that an idle process notices too, and lets others open the store
        allowed = self._ownership.allowed()
        # Rule: a process gives up its types only once its jobs have ended, or the next owner would repeat them.
        # Test: test_a_turn_under_way_ends_first_and_runs_once[file]
        if self._ownership.must_yield and self._runner.running:
            return
        given_up = [
            type for type in self._ownership.types if self._ownership.must_yield or type not in allowed
        ]
        try:
            self._ownership.release(given_up)
        finally:
            if given_up:
                self._runner.reset(self._ownership.types)
        if self._wanted and now >= self._next_unknown_types:
            self._next_unknown_types = now + limits.UNKNOWN_TYPES_EVERY
            with database.snapshot(self._db):
                stored = [type for type in self._queries.types_with("mailbox") if type not in self._wanted]
        gained, owner_crashed = self._ownership.acquire(allowed, also=stored)
        if gained:
            self._runner.reset(self._ownership.types)
        # Rule: a process that takes over from one that crashed records the starts of its next turns.
        # Test: test_a_start_is_committed_before_its_turn_only_after_a_crash[crash]
        if owner_crashed:
            self._look_for_a_message_at_fault()

    def _release_types(self) -> None:
        try:
            self._ownership.release(self._ownership.types)
        except (sqlite3.Error, OSError, StoreError) as error:
            log(logging.WARNING, "%s", database.explain(error, self._path))
        self._ownership.leave()

    # Failures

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
            for _ in range(0 if was_failing else limits.CYCLES_TO_FIND_A_MESSAGE):
                if self._try_cycle([]):
                    break

    def _look_for_a_message_at_fault(self) -> None:
        with database.snapshot(self._db):
            stored = min(self._queries.backlog()[0], limits.MOST_STARTS_AFTER_CRASH)
        self._runner.starts_to_record = stored + limits.EXTRA_STARTS_AFTER_CRASH

    def _die(self, error: BaseException) -> None:
        """End as a crash would: the types stay in `runners`, so their next owner looks for a message at fault."""
        self._died_of = error
        for step in (
            self._workers.stop,
            self._db.close,
            self._on_death,
            self.watcher.close,
            self._ownership.leave,
        ):
            harmlessly(step)
        harmlessly(self._ownership.unlock, self._ownership.types)
        self._fail(self._in_hand, error)
        self._fail_inbox(error)
        log(logging.ERROR, "%s", self._failure(error), error=None if isinstance(error, StoreGone) else error)

    def _fail_inbox(self, error: BaseException) -> None:
        with suppress(queue.Empty):
            while True:
                if isinstance(item := self._inbox.get_nowait(), _Pending):
                    self._fail([item], error)

    def _fail(self, pending: Sequence[_Pending], error: BaseException) -> None:
        for item in pending:
            harmlessly(item.future.set_exception, self._failure(error))  # it may have its answer already

    def _failure(self, error: BaseException) -> StoreError:
        """A new exception for each caller, since raising one changes it."""
        if error is self._died_of and not issubclass(type(error), StoreGone):
            text = f"the thread that writes {self._path} has died of {type(error).__name__}. Open the store again"
        else:
            text = str(database.explain(error, self._path))
        failure = StoreError(text)
        failure.__cause__ = error
        return failure
