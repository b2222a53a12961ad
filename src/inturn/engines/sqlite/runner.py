"""A cycle, from top to bottom: the messages that wait in the file, then callers' new ones, then one commit.

An actor's messages stay in order because a message runs only when no earlier one waits for that actor.
An earlier one can wait in three places, and each is covered:

- in the queue, which is first in, first out;
- in the mailbox, because its actor is behind: all later messages of that actor go there too;
- in a part of the mailbox that the schedule has not noticed: while there is one, all new messages go there too.
"""

import math
import sqlite3
import sys
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, groupby, islice, takewhile
from typing import NamedTuple

from inturn.core.engine import MOST_ASKS, WaveStart
from inturn.core.ids import INTERNAL
from inturn.core.records import Envelope, OutcomeRecord, ReceiptRecord, Ref, TurnResult, Wait
from inturn.core.throttles import SIGNAL
from inturn.core.turns import Turns
from inturn.engines.local.jobs import Job, Running, count_starts, job_for
from inturn.engines.sqlite import limits
from inturn.engines.sqlite.commit import CachedActor, Commit
from inturn.engines.sqlite.indexing import Indexing
from inturn.engines.sqlite.memory import Cache, Page, Schedule, weight
from inturn.engines.sqlite.queries import Queries
from inturn.engines.sqlite.rows import Address, LogEntry


class Submission(NamedTuple):
    """The arguments of `Engine.submit`."""

    messages: Sequence[Envelope]
    eager: bool


class Waves(NamedTuple):
    """The argument of `Engine.start_waves`."""

    waves: Sequence[Sequence[Envelope]]


Request = Submission | Waves
Response = list[ReceiptRecord | None] | list[WaveStart]


def count_messages(request: Request) -> int:
    return len(request.messages) if isinstance(request, Submission) else sum(map(len, request.waves))


def is_bulk(request: Request) -> bool:
    """Whether its caller cares more for the rate of turns than for a quick answer."""
    return count_messages(request) > MOST_ASKS


class Runner:
    """Runs cycles on one connection. It has no thread of its own, and is used by one thread at a time.

    Args:
        db: The connection.
        turns: Decides each turn.
        clock: The store's time.
        launch: Is given each job. Whoever runs the job reports the result with `job_finished`.
        threads: The most blocking jobs that may run at once.
        check_ownership: Is called each time the write lock is taken, and raises to stop the cycle. It may also
            clear `takes_turns`.
        others_wait: Whether a caller, a finished job or another process waits for the cycle to end.
    """

    def __init__(
        self,
        db: sqlite3.Connection,
        turns: Turns,
        clock: Callable[[], int],
        launch: Callable[[Job], None],
        threads: int,
        *,
        check_ownership: Callable[[], object] = bool,
        others_wait: Callable[[], bool] = bool,
    ) -> None:
        self.db, self.queries, self.turns, self.clock = db, Queries(db), turns, clock
        self._launch, self._check_ownership, self._others_wait = launch, check_ownership, others_wait
        self.running = Running(threads)
        self._to_launch: deque[Job] = deque()  # after the commit
        self.finished: list[tuple[Job, TurnResult]] = []
        #: How many more turns have their start recorded even if they do not block. Above 0 after a crash.
        self.starts_to_record = 0
        #: False once a process that is closing or yielding only stores new messages and the results of its jobs.
        self.takes_turns = True
        self._changed_rows: list[int] = []
        self._for_others: dict[str, Envelope] = {}
        self.reset(())

    def reset(self, types: Iterable[str]) -> None:
        """Roll back, forget all that is cached, and run exactly these types from now on."""
        specs = self.turns.catalog.types
        #: Each type with the names of its handlers that are jobs.
        self.types = {type: specs[type].blocking if type in specs else frozenset() for type in types}
        self.db.rollback()
        while self._to_launch:
            self.running.remove(self._to_launch.pop())
        self._queue: deque[LogEntry] = deque()
        self.cache = Cache(self.queries, self._queue)
        self.schedule = Schedule(self.queries, self.types, self.running)
        self._indexing = Indexing(self.db, self.turns.catalog, self.clock, self.types)
        #: The log's last seq at this runner's latest commit. A larger one means that another process wrote.
        self.last_written = -1

    def job_finished(self, job: Job, result: TurnResult) -> None:
        """Have the next cycle commit the result of a job."""
        self.finished.append((job, result))

    def next_time(self) -> float:
        """When a cycle will next have work, if no new message comes first."""
        if self.finished:
            return 0
        if not (self.types and self.takes_turns):
            return math.inf
        if self.schedule.cursor < self.last_written:
            return 0
        return min(self.schedule.next_time(), self._indexing.next_time())

    def take_news(self) -> tuple[list[int], dict[str, Envelope]]:
        """What others may wait for: the older rows that have changed, and a message for each type not run here."""
        news = self._changed_rows, self._for_others
        self._changed_rows, self._for_others = [], {}
        return news

    # A cycle and its transaction

    def run_cycle(self, requests: Sequence[Request]) -> list[Response]:
        """Return a response for each request, once it is committed. After an exception, call `reset`."""
        self._begin_cycle()
        if self.types or self.finished:
            self._run_stored(callers_wait=not all(map(is_bulk, requests)))
        responses = self._serve(requests)
        self.end_cycle()
        return responses

    def begin_cycle_without_turns(self) -> None:
        """Take the write lock for other changes, in a cycle in which no message is only in memory."""
        self._begin_cycle()
        self._has_unread = True  # so every send goes to the mailbox, where the next cycle finds it
        self._record_jobs(self._collect_jobs())

    def _begin_cycle(self) -> None:
        self._begin()
        self._is_full = not self.takes_turns  # whether what is left has to wait for the next cycle
        self._bytes_left = limits.CYCLE_BYTES
        self._has_unread = False  # whether the mailbox holds messages beyond the schedule's cursor
        self._committed_early = False
        self._commit_error: BaseException | None = None
        self._unsettled = 0  # how many messages were left in the mailbox, are dead or are deferred
        self._receipts: dict[int, ReceiptRecord] | None = None  # of the callers' messages in hand, by seq
        self._deferred: dict[Ref, ReceiptRecord] = {}  # since `_accept` last began

    def _begin(self) -> None:
        self.commit = Commit(self.db)
        # Rule: every transaction first checks that this process still owns its types.
        # Test: test_a_process_that_has_lost_a_type_takes_no_turn
        self._check_ownership()
        # Rule: when another process has written, the timers are read again, since it may have added one.
        # Test: test_a_timer_that_another_process_adds_fires
        if self.commit.first_unwritten - 1 != self.last_written:
            self.schedule.next_due = 0

    def write(self) -> None:
        """Put the rows so far in the file, uncommitted, where queries see them. The queue must be empty."""
        self._raise_commit_error()
        self.commit.write()

    def end_cycle(self) -> None:
        self._commit()
        self.cache.trim()
        # Rule: the cursor skips to the end of the log only if no unread message can lie before that.
        # After an early commit one can, because another process may have written between the two transactions.
        # Test: test_a_new_message_does_not_overtake_unread_ones
        # Test: test_a_message_that_another_process_stores_after_an_early_commit_runs
        if not (self._has_unread or self._committed_early):
            self.schedule.cursor = self.last_written

    def _commit(self) -> None:
        self._raise_commit_error()
        self._indexing.add_to(self.commit, makes_passes=self.takes_turns)
        # Rule: jobs are launched only after the commit that holds their message and their start.
        # Test: test_a_blocking_turn_is_launched_after_its_message_and_its_start_are_committed
        self.commit.finish()
        self.last_written = self.commit.next_seq - 1
        self.cache.weigh(self.commit.changed)
        self._changed_rows += self.commit.changed_rows
        while self._to_launch:
            self._launch(self._to_launch.popleft())

    def _commit_early(self) -> None:
        """In the middle of a turn: make everything before it durable, and go on in a new transaction."""
        try:
            self.commit.add_to_mailbox(self._current)
            first = self.commit.first_unwritten
            # Rule: an early commit stores the queued messages too, since it commits the turns that sent them.
            # Test: test_a_message_and_the_queue_behind_it_are_durable_before_its_idempotency_key_is_shown
            for entry in takewhile(lambda entry: entry.seq >= first, reversed(self._queue)):
                self.commit.add_to_mailbox(entry)
            self._commit()
            self._begin()
            self._committed_early = True
            self._is_full |= not self.takes_turns
        except BaseException as error:
            # Rule: a failed early commit fails the whole cycle, even if the handler catches the error.
            # Test: test_a_handler_cannot_hide_a_failed_early_commit
            self._commit_error = error
            raise

    def _raise_commit_error(self) -> None:
        if self._commit_error:
            raise self._commit_error

    # Time. The stored messages get a slice and the new ones another, so neither can keep the other from running.

    def _start_slice(self, length: int, longest: int, someone_waits: bool) -> None:
        self._began = self._check_at = now = self.clock()
        self._slice_ends, self._longest = now + length, now + longest
        self._turns_taken, self._someone_waits = 0, someone_waits
        self._is_full = self._bytes_left < 0 or not self.takes_turns

    def _has_time(self, now: int) -> bool:
        """A long cycle is fast, as many turns share its commit. But it holds the write lock, and delays every reply.

        So it goes on past its slice only while its turns are quick and nobody waits for it.
        """
        self._check_at = now + limits.TIME_PER_TURN
        # Rule: a cycle that has had its slice of time ends when somebody waits for it.
        # Test: test_a_long_cycle_ends_when_somebody_waits_for_it[quick turns]
        if (
            now > self._slice_ends
            and self._turns_taken >= limits.FEWEST_TURNS
            and (self._someone_waits or self._others_wait() or self.schedule.next_alarm() <= now)
        ):
            return False
        quick_until = self._began + limits.SLOW_TIME + self._turns_taken * limits.TIME_PER_TURN
        return self._began <= now <= min(quick_until, self._longest)  # a clock that was set back ends it too

    # The messages that wait in the file

    def _run_stored(self, *, callers_wait: bool) -> None:
        """Take turns in rounds, each of which reads first.

        A turn may commit early, which writes the queue to the mailbox. A page that was read after that could
        hold a message that is in the queue too.
        """
        schedule = self.schedule
        # 1. Find the actors that can go on. Jobs come first, because their threads are free for others.
        results = self._collect_jobs()
        # 2. Read. The mailbox comes before the timers, because a due timer goes behind the messages that wait.
        self._has_unread = not schedule.notice(self.commit.first_unwritten - 1)
        pages = self._read_round() if schedule.line and self.takes_turns else []
        has_timers = schedule.next_due <= self.clock() and self.takes_turns and self._fire_timers()
        someone_waits, schedule.has_newcomers = callers_wait or has_timers or schedule.has_newcomers, False
        self._start_slice(limits.TIME_SLICE, limits.LONGEST_STORED, someone_waits)
        # 3. Take turns, each actor's oldest first: its finished job, then its page, then the queue.
        self._record_jobs(results)
        while True:
            turns = sum(len(page.entries) for page in pages)
            self._run_round(deque(pages))
            # What these turns sent runs too. But a long chain of sends must not keep the line waiting.
            self._run_queue(more=turns if schedule.line else None)
            if self._is_full or not schedule.line:
                return
            # A round that the end cuts short has read messages for nothing, so none starts near that end.
            if not self._has_time(now := self.clock()) or now > self._longest - limits.SLOW_TIME:
                return
            self.write()
            pages = self._read_round()

    def _collect_jobs(self) -> list[tuple[Job, TurnResult]]:
        """Wake the actors whose job or wait has ended, and return the job results that are to be recorded."""
        finished, self.finished = self.finished, []
        for job, _ in finished:
            self.running.remove(job)
        # Actors that waited for a thread are woken first, so that one busy actor cannot keep a thread for ever.
        self.schedule.wake(self.clock())
        for job, _ in finished:
            self.schedule.ready(job.address)
        # Rule: a job's result is dropped if another process took that turn while the handler ran.
        # Test: test_a_late_job_does_not_undo_the_turns_of_another_process
        return [(job, result) for job, result in finished if self._claim_turn(job, result)]

    def _claim_turn(self, job: Job, result: TurnResult) -> bool:
        """Whether the job's turn is still this process's to record. If it ends, its message leaves the mailbox."""
        if job.entry.message.type not in self.types:
            return False
        if isinstance(result[1], Wait):
            return self.cache[job.address].record == job.record
        return self.commit.remove_from_mailbox(job.entry.seq)

    def _record_jobs(self, results: list[tuple[Job, TurnResult]]) -> None:
        for job, result in results:
            self.record_turn(job.entry, self.cache[job.address], result)

    def _fire_timers(self) -> bool:
        """Move the delayed messages that are due to the end of the log, as if they were sent now. True if any."""
        first_seq, now = self.commit.next_seq, self.clock()
        for type in self.types:
            for entry in self.queries.due_timers(type, now, limits.TIMERS_PER_CYCLE):
                self._place(self.commit.move_to_end(entry, entry.message), is_delayed=False)
        dues = (due for type in self.types if (due := self.queries.next_due(type)) is not None)
        self.schedule.next_due = min(dues, default=math.inf)
        return self.commit.next_seq > first_seq

    def _read_round(self) -> list[Page]:
        pages = self.schedule.read_round()
        self.cache.load(page.address for page in pages)
        return pages

    def _run_round(self, rotation: deque[Page]) -> None:
        """Take one turn of each page, then a second one of each, and so on, until the cycle is full."""
        schedule = self.schedule
        while rotation and not self._is_full:
            page = rotation.popleft()
            if page.entries:
                page.has_begun = True
                if isinstance(entry := page.entries.pop(), int):
                    (entry,) = self.queries.log_entries([entry])
                if not self._take_turn(entry, page.address):
                    continue  # the schedule has been told what the actor waits for
            if page.entries:
                # Rule: an actor that has had a turn lets the others have theirs.
                # Test: test_hot_keys_get_equal_shares[quick turns]
                rotation.append(page)
            # Rule: an actor stays behind until it has had all its stored messages.
            # Test: test_a_long_cycle_ends_when_somebody_waits_for_it[quick turns]
            elif page.next_size:
                schedule.go_on(page.address, page.next_size)
            else:
                schedule.behind.discard(page.address)
        for page in rotation:
            schedule.go_on(page.address)
        # Rule: the actors that a full cycle did not reach stay in line, ahead of those that it did.
        # Test: test_the_keys_that_a_cycle_did_not_reach_come_first_in_the_next[slow turns]
        for page in reversed(rotation):
            if not page.has_begun:
                schedule.go_on(page.address, first=True)

    # New messages

    def _serve(self, requests: Sequence[Request]) -> list[Response]:
        length = limits.SLOW_TIME + sum(map(count_messages, requests)) * limits.TIME_PER_NEW_MESSAGE
        # Rule: new messages get time of their own, however long the backlog is.
        # Test: test_an_ask_is_answered_in_the_next_cycle_however_long_the_backlog_is[slow turns]
        if requests:
            self._start_slice(
                length, limits.LONGEST_NEW, len(requests) > 1 and not all(map(is_bulk, requests))
            )
        responses: list[Response] = []
        for are_asks, group in groupby(requests, _wants_receipts):
            if are_asks:  # accepted together, so that many small asks share one lookup of their ids
                parts = [request.messages for request in group if isinstance(request, Submission)]
                seqs, new = self._ask(messages := [*chain(*parts)])
                receipts = iter(self._with_conflicts(new, messages, seqs))
                responses += [[*islice(receipts, len(part))] for part in parts]
                continue
            for request in group:
                if isinstance(request, Waves):
                    responses.append(self._run_waves(request.waves))
                else:
                    seqs = self._accept(request.messages, run=request.eager)
                    responses.append(self._with_conflicts([None] * len(seqs), request.messages, seqs))
        return responses

    def _with_conflicts(
        self, receipts: list[ReceiptRecord | None], messages: Sequence[Envelope], seqs: list[int]
    ) -> list[ReceiptRecord | None]:
        """After `_accept`: add the first message's receipt for each repeated id that comes with other content."""
        # Rule: a caller learns that its message was dropped for another's id.
        # Test: test_a_message_under_the_id_of_another_is_not_dropped_in_silence[file]
        if calls := [(at, seqs[at], messages[at].handler, messages[at].args) for at in self._repeats]:
            self.write()
            differing = self.queries.with_other_calls(calls)
            found = self.queries.latest([seqs[at] for at in differing]) if differing else {}
            for at in differing:
                receipts[at] = found[seqs[at]][1]
        return receipts

    def _run_waves(self, waves: Sequence[Sequence[Envelope]]) -> list[WaveStart]:
        """Run as many waves in this cycle as possible. The caller submits the others again later."""
        starts = []
        for wave in waves:
            starts.append(start := self._run_wave(wave))
            # Rule: a wave starts only when all that the previous one caused has run, with no dead letter.
            # Test: test_a_wave_does_not_start_while_the_previous_one_runs
            if not start.settled or self._is_full:
                break
        return starts

    def _run_wave(self, wave: Sequence[Envelope]) -> WaveStart:
        unsettled_before, first_new_seq = self._unsettled, self.commit.next_seq
        seqs, receipts = self._ask(wave)
        start = WaveStart(receipts, [False] * len(seqs), self._unsettled == unsettled_before)
        if repeated := [seq for seq in seqs if seq < first_new_seq]:
            self.write()
            found = {seq: receipt for seq, (_, receipt) in self.queries.latest(repeated).items()}
            start.receipts = [found.get(seq, new) for seq, new in zip(seqs, receipts, strict=True)]
            start.replayed = [seq in found and found[seq].status != "waiting" for seq in seqs]
            # This cycle did not see what a repeated message caused. That has certainly settled if nothing in
            # the whole store waits, is dead or is deferred; otherwise the client finds out by following the receipts.
            all_ended = all(receipt.status != "waiting" for receipt in found.values())
            start.settled &= all_ended and self.queries.all_is_settled()
        return start

    def _ask(self, messages: Sequence[Envelope]) -> tuple[list[int], list[ReceiptRecord | None]]:
        """Accept and run messages. Returns their seqs, and the receipts of those that had their turn just now."""
        receipts = self._receipts = {}
        seqs = self._accept(messages, run=True)
        self._receipts = None
        return seqs, [*map(receipts.get, seqs)]

    def _accept(self, messages: Sequence[Envelope], *, run: bool) -> list[int]:
        """Add callers' messages to the log, and return each one's seq: a new one, or that of the first with its id.

        Without `run`, they get no turn in this cycle, and their actors are then behind.
        """
        self._deferred.clear()
        seqs: list[int] = []
        self._repeats: list[int] = []  # the places of the messages whose ids are known
        for at in range(0, len(messages), limits.MESSAGES_PER_QUEUE):
            self._raise_commit_error()
            self.commit.write_some()
            for entry in self.commit.accept(
                messages[at : at + limits.MESSAGES_PER_QUEUE], seqs, self._repeats
            ):
                if run or entry.message.due:
                    self._place(entry, entry.message.due != 0)
                else:
                    self._leave_in_mailbox(entry)
            self._run_queue()
        return seqs

    def _place(self, entry: LogEntry, is_delayed: bool) -> None:
        """Put a message that has just got its seq among the timers, in the mailbox or in the queue."""
        message = entry.message
        if is_delayed:
            self.commit.add_timer(entry)
            if message.type in self.types:
                self.schedule.next_due = min(self.schedule.next_due, message.due)
            else:
                self._for_others[message.type] = message
        # Rule: while the mailbox may hold unread messages, a new one goes behind them.
        # Test: test_a_new_message_does_not_overtake_unread_ones
        elif self._has_unread or message.type not in self.types:
            self._leave_in_mailbox(entry)
        elif (
            message.handler == SIGNAL
        ):  # it goes first there, and its actor is read again whatever it waits for
            self._leave_in_mailbox(entry)
            self.schedule.ready(entry.address)
        else:
            self._queue.append(entry)

    def _leave_in_mailbox(self, entry: LogEntry) -> None:
        self._unsettled += 1
        self.commit.add_to_mailbox(entry)
        if entry.message.type not in self.types:
            self._for_others[entry.message.type] = entry.message
        # Rule: an actor that gets a message in the mailbox is behind from then on.
        # Test: test_a_message_that_is_stored_without_a_turn_runs_later
        elif not (self._has_unread or entry.address in self.schedule.behind):
            self.schedule.ready(entry.address)

    # Turns

    def _run_queue(self, more: int | None = None) -> None:
        """Empty the queue: run what can be run, and leave the rest in the mailbox.

        `more` limits the turns that are taken beyond those of the messages that are in the queue now.
        """
        queue, behind, take_turn = self._queue, self.schedule.behind, self._take_turn
        end = sys.maxsize if more is None else self.commit.next_seq + more
        while queue and not self._is_full and queue[0].seq < end:
            entry = queue.popleft()
            message = entry.message
            address = message.type, message.key
            # Rule: a message for an actor that is behind does not overtake the ones that wait for it.
            # Test: test_a_message_does_not_overtake_a_blocking_turn
            if (behind and address in behind) or not take_turn(entry, address):
                self._leave_in_mailbox(entry)
        while queue:
            self._leave_in_mailbox(queue.popleft())

    def _take_turn(self, entry: LogEntry, address: Address) -> bool:
        """Take a message's turn. Returns False if it has to stay in the mailbox; its actor is then behind."""
        message, actor, now = entry.message, self.cache[address], self.clock()
        self._current = entry
        self._turns_taken += 1
        if self._bytes_left <= 0 or not (self._began <= now <= self._check_at or self._has_time(now)):
            self._is_full = True  # this turn is the last
        is_job = message.handler in self.types[message.type]
        if is_job or self.starts_to_record or actor.record.trouble:
            # No start is recorded, and no thread is used, for a message whose handler will not run.
            if result := self.turns.without_running(actor.record, message, now):
                return self.record_turn(entry, actor, result)
            if self.running.holds_back(actor.record, now):
                self.schedule.sleep(address, now + limits.SLOW_TIME)
                return False
            if is_job:
                self._add_job(entry, actor, now)
                return False
            # Rule: after a crash, a turn's start is committed before its handler runs.
            # Test: test_a_start_is_committed_before_its_turn_only_after_a_crash[crash]
            if self.starts_to_record or count_starts(actor.record):
                self._record_start(entry, actor)
                self._commit_early()
        # Rule: a message is durable before its handler sees its idempotency key. Core calls back for that.
        # Test: test_a_message_and_the_queue_behind_it_are_durable_before_its_idempotency_key_is_shown
        return self.record_turn(entry, actor, self.turns.take(actor.record, message, now, self._commit_early))

    def _add_job(self, entry: LogEntry, actor: CachedActor, now: int) -> None:
        """Have a blocking or async turn launched after the commit, or let its actor wait for a free place."""
        is_async = self.turns.catalog.awaits(entry.message)
        if self.running.free_places(is_async) <= 0:
            self.schedule.wait_for_place(actor.address, is_async)
            return
        # Rule: a blocking turn always has its start recorded.
        # Test: test_a_blocking_turn_is_launched_after_its_message_and_its_start_are_committed
        self._record_start(entry, actor)
        self.schedule.sleep(actor.address, None)  # until the job ends
        job = job_for(self.turns, entry, actor.record, now)
        self.starts_to_record += job.alone_until > 0  # so that every other turn asks whether it is held back
        self.running.add(job)
        self._to_launch.append(job)

    def _record_start(self, entry: LogEntry, actor: CachedActor) -> None:
        actor.record = self.turns.count_start(actor.record, entry.message)
        self.commit.changed[actor] = None
        self.starts_to_record = max(self.starts_to_record - 1, 0)

    def record_turn(self, entry: LogEntry, actor: CachedActor, result: TurnResult) -> bool:
        """Add a turn's new state, receipt and sends to the commit. Returns False if its message has to wait."""
        record, receipt = result
        commit = self.commit
        if record is not actor.record:
            actor.record = record
            commit.changed[actor] = None
        if type(receipt) is Wait:
            self._bytes_left -= weight(record)  # it was loaded all the same
            self.schedule.sleep(actor.address, receipt.until)
            for sent in receipt.sends:
                seq, commit.next_seq = commit.next_seq, commit.next_seq + 1
                sent.id = f"{INTERNAL}{seq}"
                self._place(LogEntry(seq, sent, 0, ""), is_delayed=False)
            return False
        if self._receipts is not None and not entry.cause:
            self._receipts[entry.seq] = receipt
        if receipt.status == "dead":
            self._unsettled += 1
        elif receipt.status == "deferred":
            self._unsettled += 1
            self._deferred[entry.message.ref] = receipt
        size = (
            limits.BYTES_PER_TURN + len(entry.message.args) + len(receipt.result) + record.state.__sizeof__()
        )
        seq = commit.add_receipt(entry, receipt, actor)
        for outcome in receipt.resolved:
            size += len(outcome.result)
            self._resolve(outcome)
        for sent in receipt.sends:
            sent.id = f"{INTERNAL}{seq}"
            size += len(sent.args)
            self._place(LogEntry(seq, sent, entry.seq, ""), sent.due != 0)
            seq += 1
        self._bytes_left -= size
        return True

    def _resolve(self, outcome: OutcomeRecord) -> None:
        self.commit.add_outcome(outcome)
        # A caller whose message was deferred a moment ago gets the outcome at once, without another read.
        if receipt := self._deferred.pop(outcome.of, None):
            receipt.status, receipt.result = outcome.status, outcome.result
            self._unsettled -= 1


def _wants_receipts(request: Request) -> bool:
    """Whether its caller gets the receipts. Those of a bulk send would take too much memory until the commit."""
    return isinstance(request, Submission) and request.eager and len(request.messages) <= MOST_ASKS
