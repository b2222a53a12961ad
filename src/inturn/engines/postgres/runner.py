"""A cycle, from top to bottom: the results of jobs, the messages that wait, callers' new ones, their sends, a commit.

A plain handler runs inside the cycle's transaction. Any other turn is a *job*: the cycle commits its message, its
start and a lease on its key, and a later cycle commits its result. A plain turn becomes a job in its middle if it
shows its idempotency key before its message is stored, if it is slow, or if it may be killing processes.
"""

import threading
import time
from collections import OrderedDict, deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future

from msgspec import Struct

from inturn.core.records import SECOND, Envelope, ReceiptRecord, TurnResult, Wait
from inturn.core.throttles import SIGNAL
from inturn.core.turns import Turns, take_back_start
from inturn.engines.local.jobs import Address, Job, Running, count_starts, job_for
from inturn.engines.postgres import limits
from inturn.engines.postgres.rows import Facts, name_of
from inturn.engines.postgres.transaction import Entry, News, Transaction


class Submission(Struct):
    """The arguments of `Engine.submit`, and where its caller waits."""

    messages: Sequence[Envelope]
    eager: bool
    future: Future[Sequence[ReceiptRecord | None]]
    failing_since: float = 0


class Runner:
    """What lasts from one cycle to the next. It has no thread of its own.

    `launch` is given each job after its commit, and `tell` the news of each commit.
    """

    def __init__(
        self,
        turns: Turns,
        worker: str,
        clock: Callable[[], int],
        threads: int,
        launch: Callable[[Job], None],
        tell: Callable[[News], None],
    ) -> None:
        self.turns, self.worker, self.clock, self.launch, self.tell = turns, worker, clock, launch, tell
        #: The types whose turns it takes, each with the names of its handlers that are jobs.
        self.types: dict[str, frozenset[str]] = {}
        self.running = Running(threads)
        #: The results that are not committed yet.
        self.finished: list[tuple[Job, TurnResult]] = []
        #: The keys whose job had no place, by whether it is async.
        self.need_place: dict[bool, OrderedDict[Address, None]] = {False: OrderedDict(), True: OrderedDict()}
        #: How many more turns have their start committed first.
        self.careful_turns = 0
        #: How many messages a cycle claims. A worker with slow handlers leaves more to the others.
        self.budget = limits.FIRST_MESSAGES
        self.cycle: Cycle | None = None

    def job_finished(self, job: Job, result: TurnResult) -> None:
        self.running.remove(job)
        self.finished.append((job, result))

    def has_work(self) -> bool:
        places = (self.running.free_places(kind) > 0 for kind, keys in self.need_place.items() if keys)
        return bool(self.finished) or (bool(self.types) and any(places))

    def keys_with_place(self) -> list[Address]:
        return [
            keys.popitem(last=False)[0]
            for kind, keys in self.need_place.items()
            for _ in range(min(len(keys), self.running.free_places(kind), limits.MOST_MESSAGES))
        ]


class Cycle:
    def __init__(self, runner: Runner, transaction: Transaction, submissions: Sequence[Submission]) -> None:
        self._runner, self._transaction, self._submissions = runner, transaction, submissions
        self._queue: deque[Entry] = deque()
        self._sends: list[Envelope] = []  # that are not delivered yet
        self._found: list[
            ReceiptRecord | None
        ] = []  # for each message of the callers, from before this cycle
        self._jobs: list[Job] = []
        self._unrecorded: list[tuple[Job, TurnResult]] = []
        self._turns_taken, self._seconds_in_turns = 0, 0.0
        # The pulse's thread may end the cycle while a plain handler runs. The lock guards these.
        self._lock = threading.Lock()
        self._current: Entry | None = None
        self._current_began = 0.0
        self._as_job: Job | None = None
        self._error: BaseException | None = None

    def run(self, check: Callable[[Facts], None], *, sweeps: bool) -> bool:
        """With `sweeps`, it looks for stored work, and returns whether it found any.

        `check` is given what the store says of itself, before any turn. It raises to stop the cycle.
        """
        runner = self._runner
        try:
            has_found = self._load(check, sweeps)
            self._take_turns()
        except BaseException:
            # Rule: the commit may have happened although its answer is lost. Its leases are then given back.
            # Test: test_a_job_whose_lease_was_committed_without_an_answer_still_runs
            runner.finished += [(job, _not_started(job)) for job in (*self._jobs, self._as_job) if job]
            for job in self._jobs:
                runner.running.remove(job)
            # A handler that stops the pulse too outlasts its transaction. It would do so again at every try.
            if self._seconds_in_turns >= limits.LEASE:
                runner.careful_turns = limits.CAREFUL_TURNS
            raise
        if self._turns_taken:
            fitting = limits.SLICE * self._turns_taken / max(self._seconds_in_turns, 1e-6)
            growth = min(limits.CYCLE_BYTES / (self._transaction.loaded + 1), 4)
            most = min(runner.budget * growth, limits.MOST_MESSAGES)
            runner.budget = max(int(min(fitting, most)), limits.FEWEST_MESSAGES)
        return has_found

    # Loading

    def _load(self, check: Callable[[Facts], None], sweeps: bool) -> bool:
        runner, transaction = self._runner, self._transaction
        messages = [message for each in self._submissions for message in each.messages]
        # A careful cycle takes one turn. To claim more would only move them from the inbox to their lines.
        budget = limits.FEWEST_MESSAGES if runner.careful_turns else runner.budget
        eager = [
            message
            for each in self._submissions
            if each.eager
            for message in each.messages[:budget]
            if message.type in runner.types and not message.due
        ][:budget]
        wanted = {(message.type, message.key) for message in eager}
        wanted.update(job.address for job, _ in runner.finished)
        wanted.update(runner.keys_with_place() if runner.types else ())
        entries, self._found = transaction.take(
            wanted,
            names=[*map(name_of, messages)],
            types=runner.types,
            budget=budget if sweeps else 0,
            wait_for=runner.finished[0][0].address if runner.finished else None,
        )
        # Rule: a worker that is running yields to a fuller App, and to newer code on its machine.
        # Test: test_a_worker_yields_to_a_fuller_app_and_to_newer_code
        check(transaction.facts)
        # Rule: a repeat is answered only once the standby has the first, whose commit may have been cut short.
        # Test: test_a_repeat_is_not_acknowledged_before_the_standby_has_the_first
        transaction.changes.flushes = any(self._found)
        runner.turns.store_id = transaction.facts.identity  # an import changes it
        self._record_jobs()
        self._add(entries)
        may_run = set(map(id, eager))
        for message, found in zip(messages, self._found, strict=True):
            # Rule: an id that is stored, or that came earlier in this cycle, is not accepted again.
            # Test: test_a_commit_whose_answer_is_lost_is_looked_up[plain]
            if found or name_of(message) in transaction.receipts:
                continue
            transaction.receipts[name_of(message)] = ReceiptRecord(message, "waiting")
            if id(message) not in may_run:
                transaction.post(message)
            elif entry := transaction.deliver(message):
                self._queue.append(entry)
        return transaction.has_taken_mail or not wanted.issuperset(transaction.keys)

    def _record_jobs(self) -> None:
        runner, now = self._runner, self._runner.clock()
        for job, result in runner.finished:
            if (key := self._transaction.keys.get(job.address)) is None:
                self._unrecorded.append((job, result))
                continue
            # Rule: a result counts only if its key is still leased to this worker, and is as the job found it.
            # Test: test_a_frozen_worker_loses_its_keys_and_cannot_commit_late[slow]
            if key.loaded.worker != runner.worker or key.record != job.record:
                continue
            key.worker = None
            self._record(Entry(job.entry.message, key, True, True), result)
            # Rule: a key that an operator waits for starts no further job, or a busy one could never be paused.
            # Test: test_a_key_whose_jobs_never_stop_can_be_paused
            if not key.waits and (key.loaded.wake or 0) > now:
                key.wait(key.loaded.wake)

    def _add(self, entries: list[Entry]) -> None:
        """Queue what was loaded, apart from the messages of the jobs that were just recorded."""
        runner, receipts, now = self._runner, self._transaction.receipts, self._runner.clock()
        for entry in entries:
            key = entry.key
            if key.worker == runner.worker and key.address not in runner.running:
                key.worker = None
            # Rule: a key takes no turn while it is under a lease.
            # Test: test_no_transaction_is_open_during_a_slow_handler_and_no_other_worker_takes_its_key
            if key.worker and not key.waits:
                key.wait(key.loaded.wake if (key.loaded.wake or 0) > now else None)
            elif key.address in runner.running and not key.waits:  # that job has lost its lease
                key.wait(now + SECOND)
            if not (entry.is_in_line and name_of(entry.message) in receipts):
                self._enqueue(entry)

    def _enqueue(self, entry: Entry) -> None:
        """A throttle's signal goes first, so that the message which waits for it can start in this cycle."""
        if entry.message.handler == SIGNAL:
            self._queue.appendleft(entry)
        else:
            self._queue.append(entry)

    # Turns

    def _take_turns(self) -> None:
        transaction, queue, types = self._transaction, self._queue, self._runner.types
        ends_at, rounds = time.monotonic() + limits.LONGEST_CYCLE, limits.ROUNDS
        while types and time.monotonic() < ends_at:
            while queue and (began := time.monotonic()) < ends_at and transaction.size < limits.CYCLE_BYTES:
                entry = queue.popleft()
                if entry.message.type not in types:  # a job has ended, of a type that was lost meanwhile
                    transaction.leave(entry)
                    continue
                if entry.message.handler == SIGNAL:
                    self._take_signal(entry)
                    continue
                # Rule: a message does not overtake those that wait in its key's line.
                # Test: test_a_long_line_is_run_in_order_while_more_arrives
                if entry.key.has_more and not entry.is_in_line:
                    transaction.leave(entry)
                    continue
                if entry.key.is_blocked or not self._take_turn(entry, began):
                    transaction.leave(entry)
                if self._as_job:
                    return
            if queue or not self._sends:
                break
            receivers = {(sent.type, sent.key) for sent in self._sends if sent.type in types}
            if rounds and transaction.unchecked(receivers):
                rounds -= 1
                self._add(transaction.take(receivers)[0])
            self._deliver_sends()
        self._commit()

    def _deliver_sends(self) -> None:
        for entry in filter(None, map(self._transaction.deliver, self._sends)):
            self._enqueue(entry)
        self._sends.clear()

    def _take_signal(self, entry: Entry) -> None:
        runner, key, now = self._runner, entry.key, self._runner.clock()
        if key.worker or key.address in runner.running:  # the job's result counts only if the record stays
            self._transaction.leave(entry)
            return
        self._record(entry, runner.turns.take(key.record, entry.message, now))
        if key.waits:
            key.wait(now)

    def _take_turn(self, entry: Entry, began: float) -> bool:
        """Returns False if the message has to stay in its line."""
        runner, message, key = self._runner, entry.message, entry.key
        record, now = key.record, runner.clock()
        is_job = message.handler in runner.types[message.type]
        is_careful = runner.careful_turns > 0 or (record.trouble is not None and count_starts(record) > 0)
        if is_job or is_careful or runner.running:
            # No start is committed, and no thread is used, for a message whose handler will not run.
            if result := runner.turns.without_running(record, message, now):
                return self._record(entry, result)
            if runner.running.holds_back(record, now):
                key.wait(now + SECOND // 10)
                return False
            if is_job:
                self._add_job(entry, now)
                return False
        self._current_began, self._current = began, entry
        # Rule: a turn that may kill its process has its start committed first.
        # Test: test_a_message_that_kills_its_process_becomes_a_dead_letter
        if is_careful:
            runner.careful_turns = max(runner.careful_turns - 1, 0)
            self._end_early()
        # A message is durable before its handler sees its idempotency key. Core calls back for that.
        result = runner.turns.take(key.record, message, now, None if entry.is_durable else self._end_early)
        with self._lock:
            self._current = None
        self._turns_taken += 1
        self._seconds_in_turns += time.monotonic() - began
        if self._error:  # also if the handler has caught it
            raise self._error
        if self._as_job:
            runner.finished.append((self._as_job, result))
            return True
        return self._record(entry, result)

    def _record(self, entry: Entry, result: TurnResult) -> bool:
        record, receipt = result
        if type(receipt) is Wait:
            entry.key.record = record
            entry.key.wait(receipt.until)
            for sent in receipt.sends:
                sent.id = self._transaction.new_id()
                self._sends.append(sent)
            return False
        if not entry.key.is_used:
            self._transaction.size += len(record.state)
        self._sends += self._transaction.record(entry, record, receipt)
        return True

    def _add_job(self, entry: Entry, now: int) -> None:
        runner = self._runner
        is_async = runner.turns.catalog.awaits(entry.message)
        if runner.running.free_places(is_async) > 0:
            self._jobs.append(job := self._lease(entry, now))
            runner.running.add(job)
            return
        waiting = runner.need_place[is_async]
        waiting[entry.address] = None
        seconds = min(limits.WAIT_FOR_PLACE + len(waiting) * limits.WAIT_PER_KEY, limits.LEASE)
        entry.key.wait(now + int(seconds * SECOND))

    def _lease(self, entry: Entry, now: int) -> Job:
        runner, key = self._runner, entry.key
        key.record = runner.turns.count_start(key.record, entry.message)
        key.worker = self._transaction.changes.worker = runner.worker
        key.wait(None)
        return job_for(runner.turns, entry, key.record, now)

    # Ending

    def end_if_slow(self) -> None:
        """Called on another thread. What the commit raises, the cycle's own thread raises when the handler is done."""
        self._end_early(began_before=time.monotonic() - limits.SLOW_TURN)

    def _end_early(self, began_before: float | None = None) -> None:
        """In the middle of a plain turn: commit all before it, and let it go on as a job."""
        with self._lock:
            if began_before is not None and self._current_began > began_before:
                return
            if (entry := self._current) and not self._as_job:
                try:
                    self._as_job = self._lease(entry, self._runner.clock())
                    self._transaction.leave(entry)
                    self._commit()
                except BaseException as error:
                    self._error = error
            if self._error and began_before is None:
                raise self._error

    def _commit(self) -> None:
        runner, transaction = self._runner, self._transaction
        self._deliver_sends()
        for entry in self._queue:
            transaction.leave(entry)
        # Jobs are launched, and callers are answered, only after this.
        news = transaction.commit(runner.worker)
        runner.finished, jobs, self._jobs = self._unrecorded, self._jobs, []
        for job in jobs:
            runner.launch(job)
        found = iter(self._found)
        for each in self._submissions:
            each.future.set_result([next(found) or transaction.receipts[name_of(m)] for m in each.messages])
        runner.tell(news)


def _not_started(job: Job) -> TurnResult:
    counted = job.record.trouble
    return (counted and take_back_start(job.record, counted)) or job.record, Wait(0)
