"""The order of work in a cycle: the messages that wait in the file, then callers' new ones, then the commit."""

import math
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, groupby, islice
from typing import NamedTuple

from inturn.core.engine import MOST_ASKS, WaveStart
from inturn.core.records import Envelope, ReceiptRecord, TurnResult, Wait
from inturn.core.turns import Turns
from inturn.engines.sqlite import catching_up, operations
from inturn.engines.sqlite.cache import Cache
from inturn.engines.sqlite.cycle import Cycle
from inturn.engines.sqlite.queries import Queries
from inturn.engines.sqlite.schedule import Schedule
from inturn.engines.sqlite.starts import Job
from inturn.engines.sqlite.state import RunnerState

TIMERS_PER_CYCLE = 1000  # of each type


class Submission(NamedTuple):
    """The arguments of `Engine.submit`."""

    messages: Sequence[Envelope]
    eager: bool


class Waves(NamedTuple):
    """The argument of `Engine.start_waves`."""

    waves: Sequence[Sequence[Envelope]]


Request = Submission | Waves
Response = list[ReceiptRecord | None] | list[WaveStart]


class Runner:
    """Runs cycles on one connection. It has no thread of its own, and is used by one thread at a time.

    It gives each blocking or async turn to `launch`. Whoever runs the job reports the result with `job_finished`.
    """

    def __init__(
        self,
        db: sqlite3.Connection,
        turns: Turns,
        clock: Callable[[], int],
        launch: Callable[[Job], None],
        threads: int,
    ) -> None:
        self._queries = Queries(db)
        self.state = RunnerState(db, self._queries, turns, clock, launch, threads, Cache(self._queries))
        self._finished: list[tuple[Job, TurnResult]] = []
        self.reset(())

    def reset(self, types: Iterable[str]) -> None:
        """Roll back, forget all that is cached, and run exactly these types from now on."""
        state, specs = self.state, self.state.turns.catalog.types
        state.types = {type: specs[type].blocking if type in specs else frozenset() for type in types}
        state.db.rollback()
        state.cache, state.schedule, state.last_written = Cache(self._queries), Schedule(), -1
        # Rule: an actor whose job is still running stays behind, so that it never has two turns at once.
        # Test: test_no_second_job_starts_beside_one_whose_message_another_process_has_finished
        state.schedule.behind.update(state.running)

    def record_next_starts(self, count: int) -> None:
        """Commit the start of each of the next `count` turns first, to find a message that kills the process."""
        self.state.starts_to_record = count

    def job_finished(self, job: Job, result: TurnResult) -> None:
        """Have the next cycle commit the result of a job."""
        self._finished.append((job, result))

    def next_time(self) -> float:
        """When a cycle will next have work, if no new message comes first."""
        state = self.state
        if self._finished:
            return 0
        if not (state.types and state.takes_turns):
            return math.inf
        return (
            0 if state.schedule.cursor < state.last_written else state.schedule.next_time(state.free_places)
        )

    def run_cycle(
        self, requests: Sequence[Request], check_ownership: Callable[[], None] = lambda: None
    ) -> list[Response]:
        """Run one cycle, and return a response for each request once it is committed.

        After an exception, call `reset` before the next cycle.
        """
        cycle = Cycle(self.state, check_ownership)
        if due := self._due_operations():
            self._operate(cycle, due)
            changed_rows, for_others = self.state.changed_rows, self.state.for_others
            cycle = Cycle(self.state, check_ownership)
            self.state.changed_rows, self.state.for_others = changed_rows, for_others
        if self.state.types or self._finished:
            self._run_stored_messages(cycle, callers_wait=not all(map(is_bulk, requests)))
        responses = self._serve(cycle, requests)
        cycle.finish()
        return responses

    # Operations

    def has_operations(self) -> bool:
        return bool(self._due_operations())

    def _due_operations(self) -> list[tuple[operations.Place, operations.Request]]:
        return operations.due(self.state, lambda: {job.address for job, _ in self._finished})

    def _operate(self, cycle: Cycle, due: list[tuple[operations.Place, operations.Request]]) -> None:
        """Fill a cycle with operations, and commit it. No turn is taken, so no message is only in memory."""
        state = self.state
        cycle.has_unread = True  # so every send goes to the mailbox, where the next cycle finds it
        for job, result in self._collect_jobs(cycle):
            cycle.record_turn(job.entry, state.cache[job.address], result)
        for place, request in due:
            operations.serve(state, cycle, place, request)
        cycle.finish()
        # Another process may start to run a type that this one has only served.
        if any(request.operation.type not in state.types for _, request in due):
            state.cache = Cache(self._queries)

    # Messages that are in the file

    def _run_stored_messages(self, cycle: Cycle, *, callers_wait: bool = False) -> None:
        """Take turns in rounds, each of which reads first.

        A turn may commit early, which writes the queue to the mailbox. A page that was read after that could
        hold a message that is in the queue too.
        """
        state, schedule = self.state, self.state.schedule
        # 1. Find the actors that can go on. Jobs come first, because their threads are free for others.
        results = self._collect_jobs(cycle)
        # 2. Read. The mailbox comes before the timers, because a due timer goes behind the messages that wait.
        cycle.has_unread = not catching_up.notice_stored_messages(state, cycle.commit.first_unwritten - 1)
        pages = catching_up.read_round(state) if schedule.has_ready and state.takes_turns else []
        has_timers = schedule.next_due <= cycle.started and state.takes_turns and self._fire_timers(cycle)
        cycle.budget.start_stored(someone_waits=callers_wait or has_timers or schedule.has_newcomers)
        schedule.has_newcomers = False
        # 3. Take turns, each actor's oldest first: its finished job, then its page, then the queue.
        for job, result in results:
            cycle.record_turn(job.entry, state.cache[job.address], result)
        while True:
            turns = sum(len(page.entries) for page in pages)
            catching_up.run_round(state, cycle, pages)
            # What these turns sent runs too. But a long chain of sends must not keep the line waiting.
            cycle.run_queue(more=turns if schedule.has_ready else None)
            if cycle.is_full or not (schedule.has_ready and cycle.budget.has_room_for_a_round()):
                return
            cycle.write()
            pages = catching_up.read_round(state)

    def _collect_jobs(self, cycle: Cycle) -> list[tuple[Job, TurnResult]]:
        """Wake the actors whose job or wait has ended, and return the job results that are to be recorded."""
        state = self.state
        finished, self._finished = self._finished, []
        for job, _ in finished:
            state.running.remove(job)
        # Rule: a job's result is dropped if another process took that turn while the handler ran.
        # Test: test_a_late_job_does_not_undo_the_turns_of_another_process
        results = [(job, result) for job, result in finished if self._claim_turn(cycle, job, result)]
        # Actors that waited for a thread are woken first, so that one busy actor cannot keep a thread for ever.
        state.schedule.wake(cycle.started, state.free_places)
        for job, _ in finished:
            state.schedule.ready(job.address)
        return results

    def _claim_turn(self, cycle: Cycle, job: Job, result: TurnResult) -> bool:
        """Whether the job's turn is still this process's to record. If it ends, its message leaves the mailbox."""
        if job.entry.message.type not in self.state.types:
            return False
        _, receipt = result
        if isinstance(receipt, Wait):
            return self.state.cache[job.address].record == job.record
        return cycle.commit.remove_from_mailbox(job.entry.seq)

    def _fire_timers(self, cycle: Cycle) -> bool:
        """Move the delayed messages that are due to the end of the log, as if they were sent now. True if any."""
        first_seq = cycle.commit.next_seq
        for type in self.state.types:
            for entry in self._queries.due_timers(type, cycle.started, TIMERS_PER_CYCLE):
                cycle.place(cycle.commit.move_to_end(entry, entry.message), is_delayed=False)
        dues = (due for type in self.state.types if (due := self._queries.next_due(type)) is not None)
        self.state.schedule.next_due = min(dues, default=math.inf)
        return cycle.commit.next_seq > first_seq

    # New messages

    def _serve(self, cycle: Cycle, requests: Sequence[Request]) -> list[Response]:
        responses: list[Response] = []
        if requests:
            # Rule: new messages get time of their own, however long the backlog is.
            # Test: test_an_ask_is_answered_in_the_next_cycle_however_long_the_backlog_is[slow turns]
            cycle.make_time_for_new(
                sum(map(count_messages, requests)),
                someone_waits=len(requests) > 1 and not all(map(is_bulk, requests)),
            )
        for are_asks, group in groupby(requests, _wants_receipts):
            if are_asks:  # accepted together, so that many small asks share one lookup of their ids
                parts = [request.messages for request in group if isinstance(request, Submission)]
                seqs = cycle.accept([*chain(*parts)], run=True, keep_receipts=True)
                receipts = iter(cycle.receipts_of(seqs))
                responses += [[*islice(receipts, len(part))] for part in parts]
            else:
                responses += [self._serve_one(cycle, request) for request in group]
        return responses

    def _serve_one(self, cycle: Cycle, request: Request) -> Response:
        if isinstance(request, Waves):
            return self._run_waves(cycle, request.waves)
        cycle.accept(request.messages, run=request.eager, keep_receipts=False)
        no_receipt: list[ReceiptRecord | None] = [None]
        return no_receipt * len(request.messages)

    def _run_waves(self, cycle: Cycle, waves: Sequence[Sequence[Envelope]]) -> list[WaveStart]:
        """Run as many waves in this cycle as possible. The caller submits the others again later."""
        starts = []
        for wave in waves:
            start = self._run_wave(cycle, wave)
            starts.append(start)
            # Rule: a wave starts only when all that the previous one caused has run, with no dead letter.
            # Test: test_a_wave_does_not_start_while_the_previous_one_runs
            if not start.settled or cycle.is_full:
                break
        return starts

    def _run_wave(self, cycle: Cycle, wave: Sequence[Envelope]) -> WaveStart:
        unsettled_before, first_new_seq = cycle.unsettled, cycle.commit.next_seq
        seqs = cycle.accept(wave, run=True, keep_receipts=True)
        start = WaveStart(cycle.receipts_of(seqs), [False] * len(seqs), cycle.unsettled == unsettled_before)
        cycle.forget_receipts()
        if repeated := [seq for seq in seqs if seq < first_new_seq]:
            cycle.write()
            found = {seq: receipt for seq, (_, receipt) in self._queries.latest(repeated).items()}
            start.receipts = [found.get(seq, new) for seq, new in zip(seqs, start.receipts, strict=True)]
            start.replayed = [seq in found and found[seq].status != "waiting" for seq in seqs]
            # This cycle did not see what a repeated message caused. That has certainly settled if nothing in
            # the whole store waits, is dead or is deferred; otherwise the client finds out by following the receipts.
            all_ended = all(receipt.status != "waiting" for receipt in found.values())
            start.settled &= all_ended and self._queries.all_is_settled()
        return start


def count_messages(request: Request) -> int:
    return len(request.messages) if isinstance(request, Submission) else sum(map(len, request.waves))


def is_bulk(request: Request) -> bool:
    """Whether its caller cares more for the rate of turns than for a quick answer."""
    return count_messages(request) > MOST_ASKS


def _wants_receipts(request: Request) -> bool:
    """Whether its caller gets the receipts. Those of a bulk send would take too much memory until the commit."""
    return isinstance(request, Submission) and request.eager and len(request.messages) <= MOST_ASKS
