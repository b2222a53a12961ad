"""The thread that writes: it gathers callers' messages, so that many share a commit, and runs the cycles."""

import logging
import math
import os
import queue
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial

import psycopg

from inturn.core.errors import InturnError, StoreError
from inturn.core.harmless import harmlessly
from inturn.core.ids import INTERNAL
from inturn.core.records import SECOND, Envelope, ReceiptRecord, TurnResult
from inturn.core.turns import Turns
from inturn.engines.local.jobs import Job, Workers
from inturn.engines.local.logs import log
from inturn.engines.postgres import limits
from inturn.engines.postgres.database import Connection, Database, may_pass, run
from inturn.engines.postgres.indexing import Passes
from inturn.engines.postgres.permit import Permit
from inturn.engines.postgres.pulse import Pulse
from inturn.engines.postgres.rows import Facts, stored
from inturn.engines.postgres.runner import Cycle, Runner, Submission
from inturn.engines.postgres.transaction import News, Transaction, notification


class _TypesChanged(Exception):
    """A cycle has claimed messages for other types than this worker may now run."""


class Loop:
    """Other threads reach it only through its inbox. With a `permit`, it takes turns; without, it only stores.

    It takes over the connection `db`. `on_change` is given the checksums of messages whose receipts have changed.
    """

    def __init__(
        self,
        database: Database,
        db: Connection,
        turns: Turns,
        permit: Permit | None,
        threads: int,
        on_change: Callable[[list[int]], None],
    ) -> None:
        self._database, self._turns, self._on_change = database, turns, on_change
        self._db: Connection | None = db
        self.worker = os.urandom(8).hex()
        self._inbox: queue.SimpleQueue[Submission | tuple[Job, TurnResult] | None] = queue.SimpleQueue()
        self._in_hand: list[Submission] = []
        self._workers = Workers(turns, database.clock.now, lambda *ended: self._inbox.put(ended))
        turns.tell = lambda note: self.submit([note], eager=True)
        self._runner = Runner(turns, self.worker, database.clock.now, threads, self._launch, self.hear)
        self._permit, self._passes = permit, Passes(database, turns.catalog)
        if permit:
            self._set_types(db, database.facts(db))
        self._look_at, self._poll = 0.0, limits.SHORTEST_POLL
        self._has_news = self._has_found = self._must_notify = self._is_failing = False
        self._turns_until = self._jobs_until = math.inf  # until the store closes
        self._died_of: BaseException | None = None
        self._pulse = Pulse(
            database,
            self.worker,
            self.hear,
            self._suspect_messages if permit else None,
            self._end_slow_turn,
        )
        self._pulse.start(db)
        self._thread = threading.Thread(target=self._run, name="inturn", daemon=True)
        self._thread.start()

    # What other threads call

    def submit(self, messages: Sequence[Envelope], eager: bool) -> Future[Sequence[ReceiptRecord | None]]:
        if threading.get_ident() == self._thread.ident:  # from a logging handler, for example
            raise InturnError(
                "a store cannot be used on the thread that takes its turns: it would wait for itself"
            )
        give_ids(self._database, messages)
        submission = Submission(messages, eager, Future())
        self._inbox.put(submission)
        if not self._thread.is_alive() or self._died_of:  # after the put, so that this or the thread sees it
            self._fail_inbox()
        return submission.future

    def hear(self, news: News) -> None:
        """Of a commit, in this process or in another."""
        if news.changed:
            self._on_change(news.changed)
        if news.has_work and not self._has_news:
            self._has_news = True
            self._inbox.put(None)

    def expect_work(self) -> None:
        """Have every worker poll often for a while, since a caller's transaction is about to commit a message."""
        if not self._must_notify:
            self._must_notify = self._has_news = True
            self._inbox.put(None)

    def check_alive(self) -> None:
        if self._died_of:
            raise self._failure(self._died_of)

    def stop(self, finish: bool) -> None:
        """End the thread. If a plain handler hangs on it, this returns all the same."""
        self._turns_until = time.monotonic() + (limits.FINISH_WITHIN if finish else 0)
        self._jobs_until = self._turns_until + limits.WAIT_FOR_JOBS
        self._has_news = True
        self._inbox.put(None)
        while self._thread.is_alive() and time.monotonic() < self._jobs_until + 2 * limits.CLEAN_UP:
            self._thread.join(limits.LONGEST_POLL)
        self._pulse.stop()

    def _suspect_messages(self) -> None:
        self._runner.careful_turns = limits.CAREFUL_TURNS

    def _end_slow_turn(self) -> None:
        # Rule: a slow plain handler does not keep its transaction open.
        # Test: test_no_transaction_is_open_during_a_slow_handler_and_no_other_worker_takes_its_key[plain]
        if cycle := self._runner.cycle:
            cycle.end_if_slow()

    def _launch(self, job: Job) -> None:
        # A job that is abandoned runs again, and repeats its outside call. So a close waits for those it launches.
        if self._turns_until < math.inf:
            self._jobs_until = self._turns_until + limits.WAIT_FOR_LATE_JOBS
        self._workers.launch(job, self._runner.running)

    # The thread

    def _run(self) -> None:
        try:
            self._run_until_stopped()
        except BaseException as error:  # its leases then end, as after a crash
            self._died_of = error
            log(logging.ERROR, "%s", self._failure(error), error=error)
            harmlessly(self._workers.stop)
        finally:
            self._died_of = self._died_of or StoreError(f"{self._database.url} was closed; open it again")
            self._pulse.stop()
            harmlessly(self._stop_turns)
            self._disconnect()
            self._fail(self._in_hand, self._died_of)
            self._fail_inbox()

    def _run_until_stopped(self) -> None:
        runner, was_runner = self._runner, self._permit is not None
        while True:
            self._gather(self._seconds_to_wait())
            is_closing = self._turns_until < math.inf
            if time.monotonic() >= self._turns_until:
                self._stop_turns()
            has_worked = self._step()
            is_idle = not (
                has_worked or runner.running or runner.finished or (self._has_news and self._permit)
            )
            is_over = self._is_failing or time.monotonic() >= self._jobs_until
            if is_closing and (is_over or (is_idle and self._inbox.empty())):
                break
        # Stop the async handlers before another process can take their turns, and commit that they did not crash.
        give_up_at = time.monotonic() + limits.CLEAN_UP
        self._stop_turns()
        self._workers.stop()
        while (runner.running.awaiting or runner.finished) and time.monotonic() < give_up_at:
            self._gather(0 if runner.finished else limits.LONGEST_POLL)
            if not self._step() and self._is_failing:
                break
        self._pulse.stop()
        # A blocking handler that still runs keeps its lease to the end.
        if was_runner and self._db and not (runner.running or runner.finished):
            with suppress(psycopg.Error):
                run(self._db, self._database.settings + "DELETE FROM workers WHERE id = %s", self.worker)

    def _seconds_to_wait(self) -> float | None:
        runner, is_closing = self._runner, self._turns_until < math.inf
        if self._is_failing:
            time.sleep(self._poll)
            return 0 if self._in_hand or self._permit or runner.finished else None
        if self._in_hand or runner.has_work() or (is_closing and not runner.running):
            return 0
        if not self._permit:
            return limits.LONGEST_POLL if is_closing else None
        return 0 if self._has_news else max(min(self._look_at, self._passes.due) - time.monotonic(), 0)

    def _gather(self, seconds: float | None) -> None:
        """Wait for something to do, then take all that has queued up."""
        count, size = sum(len(each.messages) for each in self._in_hand), 0  # those are tried again
        with suppress(queue.Empty):
            item = self._inbox.get(timeout=seconds)
            while True:
                if isinstance(item, Submission):
                    self._in_hand.append(item)
                    count += len(item.messages)
                    size += sum(len(message.args) for message in item.messages)
                elif item:
                    self._runner.job_finished(*item)
                if count >= limits.MESSAGES_FROM_CALLERS or size >= limits.CYCLE_BYTES:
                    return
                item = self._inbox.get_nowait()

    def _step(self) -> bool:
        """Run a cycle if there is work. Returns whether there was."""
        runner = self._runner
        try:
            db = self._db = self._db or self._database.connect()
            if self._must_notify:
                self._must_notify = False
                run(db, notification(self._database, self.worker, News(True, [])))
            sweeps = self._is_time_to_sweep(db)
            if has_work := bool(sweeps or self._in_hand or runner.has_work()):
                transaction = Transaction(
                    self._database, db, self._turns.catalog, is_patient=self._pulse.is_patient
                )
                has_own_work = bool(self._in_hand or runner.finished)
                runner.cycle = Cycle(runner, transaction, self._in_hand)
                has_found = runner.cycle.run(partial(self._check_types, db), sweeps=sweeps)
                self._in_hand, has_work = [], has_found or has_own_work
                if sweeps:
                    self._has_found = has_found
                    self._has_news |= has_found
                self._passes.notice(transaction.fillings)
            if self._permit:
                self._passes.step(db, runner.types)
        except _TypesChanged:
            self._disconnect()  # which rolls back
            self.hear(News(True, []))
            return True
        except Exception as error:
            self._recover(error)
            return False
        finally:
            runner.cycle = None
        if self._is_failing:
            log(logging.INFO, "%s can be used again", self._database.url)
        self._is_failing = False
        return has_work

    def _is_time_to_sweep(self, db: Connection) -> bool:
        """Whether stored work may wait. News is only a hint: without any, this still looks at growing intervals."""
        if self._has_news:
            self._has_news, self._look_at, self._poll = False, 0, limits.SHORTEST_POLL
        if not self._permit or (now := time.monotonic()) < self._look_at:
            return False
        self._poll = min(self._poll * 2, limits.LONGEST_POLL)
        self._look_at = now + self._poll
        if self._has_found and self._runner.types:
            return True
        answer = self._database.ask(db, "look", {"types": [*map(stored, self._runner.types)]})
        if self._set_types(db, answer.facts):
            return answer.facts.is_open
        if answer.due is None or not answer.facts.is_open:
            return False
        if (seconds := (answer.due - self._database.clock.now()) / SECOND) > 0:
            self._look_at = min(self._look_at, time.monotonic() + seconds)
        return seconds <= 0

    def _set_types(self, db: Connection, facts: Facts) -> bool:
        """Returns whether they have changed."""
        specs, before = self._turns.catalog.types, self._runner.types
        allowed = self._permit.types(db, facts) if self._permit else ()
        self._runner.types = {type: specs[type].blocking for type in allowed}
        return self._runner.types != before

    def _check_types(self, db: Connection, facts: Facts) -> None:
        if self._set_types(db, facts):
            raise _TypesChanged

    def _stop_turns(self) -> None:
        permit, self._permit, self._runner.types = self._permit, None, {}
        if permit:
            permit.leave()

    # Failures

    def _recover(self, error: Exception) -> None:
        self._disconnect()  # which rolls back
        now, was_failing = time.monotonic(), self._is_failing
        self._poll = min(self._poll * 2, limits.RECONNECT_EVERY) if was_failing else limits.SHORTEST_POLL
        self._is_failing, self._has_found, self._look_at = True, False, 0
        is_unexpected = not isinstance(error, psycopg.Error | StoreError)
        if not was_failing and not (isinstance(error, StoreError) and self._in_hand):
            log(logging.WARNING, "%s", self._failure(error), error=error if is_unexpected else None)
        kept = []
        # Rule: messages whose connection broke are given to the next cycle, which looks up their ids.
        # Test: test_a_commit_whose_answer_is_lost_is_looked_up[plain]
        if may_pass(error):
            self._pulse.be_patient()
            for each in self._in_hand:
                each.failing_since = each.failing_since or now
            kept = [each for each in self._in_hand if now < each.failing_since + limits.RECONNECT_FOR]
        # A cycle that fails for no fault of the server counts as a crash, since a message may be its cause.
        if is_unexpected or isinstance(error, psycopg.DataError | psycopg.errors.ProgramLimitExceeded):
            self._suspect_messages()
        self._fail(self._in_hand[: len(self._in_hand) - len(kept)], error)
        self._in_hand = [each for each in kept if not each.future.done()]

    def _disconnect(self) -> None:
        if db := self._db:
            self._db = None
            db.close()

    def _fail_inbox(self) -> None:
        with suppress(queue.Empty):
            while self._died_of:
                if isinstance(item := self._inbox.get_nowait(), Submission):
                    self._fail([item], self._died_of)

    def _fail(self, submissions: Sequence[Submission], error: BaseException) -> None:
        for each in submissions:
            failure = self._failure(error)
            if each.failing_since:
                failure = StoreError(f"{failure}. The message may be stored: send it again with the same id")
            harmlessly(each.future.set_exception, failure)  # it may have its answer already

    def _failure(self, error: BaseException) -> StoreError:
        """A new exception for each caller, since raising one changes it."""
        if isinstance(error, psycopg.Error):
            return self._database.explain(error)
        if isinstance(error, StoreError):
            return StoreError(str(error))
        failure = StoreError(
            f"the thread that writes {self._database.url} has failed with {type(error).__name__}"
        )
        failure.__cause__ = error
        return failure


def give_ids(database: Database, messages: Sequence[Envelope]) -> None:
    """Before a message is first sent to the server, so that it can be looked up if the answer is lost."""
    for message in messages:
        message.id = message.id or INTERNAL + database.clock.new_id()
