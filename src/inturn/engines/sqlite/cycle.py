"""One cycle: a queue of messages whose turns run on cached states and go into one commit."""

import sys
from collections import deque
from collections.abc import Callable, Sequence
from itertools import chain, islice, takewhile

from inturn.core.ids import INTERNAL
from inturn.core.records import Envelope, OutcomeRecord, ReceiptRecord, Ref, TurnResult, Wait
from inturn.engines.sqlite.budget import CYCLE_TIME, Budget
from inturn.engines.sqlite.cache import weight
from inturn.engines.sqlite.commit import CachedActor, Commit
from inturn.engines.sqlite.rows import Address, LogEntry
from inturn.engines.sqlite.starts import ALONE_TIME, Job, Jobs, count_starts, is_suspect, must_wait_for
from inturn.engines.sqlite.state import RunnerState

# A turn counts as its JSON plus BYTES_PER_TURN, so a cycle has at most about 100,000 turns.
CYCLE_BYTES = 64 * 1024 * 1024
BYTES_PER_TURN = 640
# Messages are queued this many at a time, so that their objects stay in the processor's cache.
SLICE = 1024


class Cycle:
    """Takes the write lock when it is made, and commits in `finish`.

    An actor's messages stay in order because a message runs only when no earlier one waits for that actor.
    An earlier one can wait in three places, and each is covered:

    - in the queue, which is first in, first out;
    - in the mailbox, because its actor is behind: all later messages of that actor go there too;
    - in a part of the mailbox that the schedule has not noticed: while there is one, all new messages go there too.

    `check_ownership` is called each time the write lock is taken, and raises to stop the cycle.
    """

    def __init__(self, state: RunnerState, check_ownership: Callable[[], None]) -> None:
        self._state, self._check_ownership = state, check_ownership
        self._begin()
        self.started = state.clock()
        #: Whether the cycle has used up its time or its bytes. What is left then waits for the next one.
        self.is_full = not state.takes_turns
        #: Whether the mailbox holds messages beyond the schedule's cursor.
        self.has_unread = False
        #: How many messages were left in the mailbox, became dead letters or wait for a deferred reply.
        self.unsettled = 0
        self.budget = Budget(state, self.started)
        self._bytes_left = CYCLE_BYTES
        self._queue: deque[LogEntry] = deque()
        state.cache.upcoming = lambda: (entry.address for entry in islice(self._queue, SLICE))
        state.changed_rows, state.for_others = [], {}
        self._receipts: dict[int, ReceiptRecord] = {}  # of callers' messages, by seq
        self._keeps_receipts = False
        self._deferred: dict[Ref, ReceiptRecord] = {}  # since the last call of `accept` began
        self._jobs = Jobs(state.turns.catalog.awaits)  # to launch after the commit
        self._committed_early = False
        self._commit_error: BaseException | None = None

    # The transaction

    def _begin(self) -> None:
        self.commit = Commit(self._state.db)
        # Rule: every transaction first checks that this process still owns its types.
        # Test: test_a_process_that_has_lost_a_type_takes_no_turn
        self._check_ownership()
        # Rule: when another process has written, the timers are read again, since it may have added one.
        # Test: test_a_timer_that_another_process_adds_fires
        if self.commit.first_unwritten - 1 != self._state.last_written:
            self._state.schedule.next_due = 0

    def write(self) -> None:
        """Put the rows so far in the file, uncommitted, where queries see them. The queue must be empty."""
        self._raise_commit_error()
        self.commit.write()

    def finish(self) -> None:
        """Commit, and end the cycle."""
        state = self._state
        self._commit()
        state.cache.trim()
        # Rule: the cursor skips to the end of the log only if no unread message can lie before that.
        # After an early commit one can, because another process may have written between the two transactions.
        # Test: test_a_new_message_does_not_overtake_unread_ones
        # Test: test_a_message_that_another_process_stores_after_an_early_commit_runs
        if not (self.has_unread or self._committed_early):
            state.schedule.cursor = state.last_written

    def _commit(self) -> None:
        self._raise_commit_error()
        state = self._state
        # Rule: jobs are launched only after the commit that holds their message and their start.
        # Test: test_a_blocking_turn_is_launched_after_its_message_and_its_start_are_committed
        self.commit.finish()
        state.last_written = self.commit.next_seq - 1
        state.cache.weigh(self.commit.changed)
        state.changed_rows += self.commit.changed_rows
        if self._jobs:
            jobs, self._jobs = self._jobs, Jobs(state.turns.catalog.awaits)
            for job in jobs.values():
                state.running.append(job)
                state.launch(job)

    def _commit_early(self) -> None:
        """In the middle of a turn: make everything before it durable, and go on in a new transaction."""
        try:
            self.commit.add_to_mailbox(self._current)
            # Rule: an early commit stores the queued messages too, since it commits the turns that sent them.
            # Test: test_a_message_and_the_queue_behind_it_are_durable_before_its_idempotency_key_is_shown
            first = self.commit.first_unwritten
            for entry in takewhile(lambda entry: entry.seq >= first, reversed(self._queue)):
                self.commit.add_to_mailbox(entry)
            self._commit()
            self._begin()
            self._committed_early = True
        except BaseException as error:
            # Rule: a failed early commit fails the whole cycle, even if the handler catches the error.
            # Test: test_a_handler_cannot_hide_a_failed_early_commit
            self._commit_error = error
            raise

    def _raise_commit_error(self) -> None:
        if self._commit_error:
            raise self._commit_error

    # New messages

    def make_time_for_new(self, count: int, *, someone_waits: bool) -> None:
        """Let turns go on for this many new messages, even if the stored ones have used up their time."""
        has_time = self.budget.start_new(count, someone_waits=someone_waits)
        self.is_full = not (has_time and self._bytes_left > 0 and self._state.takes_turns)

    def accept(self, messages: Sequence[Envelope], *, run: bool, keep_receipts: bool) -> list[int]:
        """Add callers' messages to the log.

        Args:
            messages: In order. One whose id is known already is not added again.
            run: Whether their turns may be taken in this cycle. If not, their actors are then behind.
            keep_receipts: Whether `receipts_of` is to know their receipts.

        Returns:
            Each message's seq: a new one, or that of the first message with its id.
        """
        self._keeps_receipts = keep_receipts
        self._deferred.clear()
        seqs: list[int] = []
        for at in range(0, len(messages), SLICE):
            self._raise_commit_error()
            self.commit.write_some()
            for entry in self.commit.accept(self._state.queries, messages[at : at + SLICE], seqs):
                if run or entry.message.due:
                    self.place(entry, entry.message.due != 0)
                else:
                    self._leave_in_mailbox(entry)
            self.run_queue()
        return seqs

    def receipts_of(self, seqs: Sequence[int]) -> list[ReceiptRecord | None]:
        """The receipts that `accept` kept, with None for a message that had no turn then."""
        return [*map(self._receipts.get, seqs)]

    def forget_receipts(self) -> None:
        self._receipts.clear()

    def place(self, entry: LogEntry, is_delayed: bool) -> None:
        """Put a message that has just got its seq among the timers, in the mailbox or in the queue."""
        message, state = entry.message, self._state
        if is_delayed:
            self.commit.add_timer(entry)
            if message.type in state.types:
                state.schedule.next_due = min(state.schedule.next_due, message.due)
            else:
                state.for_others[message.type] = message
        # Rule: while the mailbox may hold unread messages, a new one goes behind them.
        # Test: test_a_new_message_does_not_overtake_unread_ones
        elif self.has_unread or message.type not in state.types:
            self._leave_in_mailbox(entry)
        else:
            self._queue.append(entry)

    def _leave_in_mailbox(self, entry: LogEntry) -> None:
        self.unsettled += 1
        self.commit.add_to_mailbox(entry)
        state, message = self._state, entry.message
        if message.type not in state.types:
            state.for_others[message.type] = message
        # Rule: an actor that gets a message in the mailbox is behind from then on.
        # Test: test_a_message_that_is_stored_without_a_turn_runs_later
        elif not (self.has_unread or entry.address in state.schedule.behind):
            state.schedule.ready(entry.address)

    # Turns

    def run_queue(self, more: int | None = None) -> None:
        """Empty the queue: run what can be run, and leave the rest in the mailbox.

        `more` limits the turns that are taken beyond those of the messages that are in the queue now.
        """
        queue, behind, take_turn = self._queue, self._state.schedule.behind, self.take_turn
        end = sys.maxsize if more is None else self.commit.next_seq + more
        while queue and not self.is_full and queue[0].seq < end:
            entry = queue.popleft()
            message = entry.message
            address = message.type, message.key
            # Rule: a message for an actor that is behind does not overtake the ones that wait for it.
            # Test: test_a_message_does_not_overtake_a_blocking_turn
            if (behind and address in behind) or not take_turn(entry, address):
                self._leave_in_mailbox(entry)
        while queue:
            self._leave_in_mailbox(queue.popleft())

    def take_turn(self, entry: LogEntry, address: Address) -> bool:
        """Take a message's turn. Returns False if it has to stay in the mailbox; its actor is then behind."""
        state, message = self._state, entry.message
        actor = state.cache[address]
        now = state.clock()
        self._current = entry
        budget = self.budget
        budget.turns += 1
        if self._bytes_left <= 0 or (not budget.started <= now <= budget.safe_until and budget.is_spent()):
            self.is_full = True  # this turn is the last
        blocks = message.handler in state.types[message.type]
        if blocks or state.starts_to_record or actor.record.trouble:
            # No start is recorded, and no thread is used, for a message whose handler will not run.
            if result := state.turns.without_running(actor.record, message, now):
                return self.record_turn(entry, actor, result)
            if not self._prepare_start(entry, actor, blocks):
                return False
        # Rule: a message is durable before its handler sees its idempotency key. Core calls back for that.
        # Test: test_a_message_and_the_queue_behind_it_are_durable_before_its_idempotency_key_is_shown
        return self.record_turn(
            entry, actor, state.turns.take(actor.record, message, now, self._commit_early)
        )

    def _prepare_start(self, entry: LogEntry, actor: CachedActor, blocks: bool) -> bool:
        """Prepare a turn that blocks or may kill the process. Returns whether to run it now, on this thread."""
        state, now = self._state, self._state.clock()
        if self._conflicts_with_a_job(actor, now):
            state.schedule.sleep(actor.address, now + CYCLE_TIME)
            return False
        if blocks:
            self._add_job(entry, actor, now)
            return False
        # Rule: after a crash, a turn's start is committed before its handler runs.
        # Test: test_a_start_is_committed_before_its_turn_only_after_a_crash[crash]
        if state.starts_to_record or count_starts(actor.record):
            self._record_start(entry, actor)
            self._commit_early()
        return True

    def _conflicts_with_a_job(self, actor: CachedActor, now: int) -> bool:
        state = self._state
        # A job that runs alone keeps `starts_to_record` above 0, so usually no job has to be looked at.
        may_conflict = state.starts_to_record > 0 or is_suspect(actor.record)
        suspects = chain(state.running.suspects.values(), self._jobs.suspects.values())
        return may_conflict and must_wait_for(suspects, actor.record, now)

    def _add_job(self, entry: LogEntry, actor: CachedActor, now: int) -> None:
        """Have a blocking or async turn launched after the commit, or let its actor wait for a free place."""
        state = self._state
        # Rule: a store that is closing launches no job that it might have to abandon.
        # Test: test_a_close_launches_no_job_that_it_abandons
        if not state.launches_jobs:
            state.schedule.sleep(actor.address, None)
            return
        is_async = state.turns.catalog.awaits(entry.message)
        if self._jobs.count(is_async=is_async) >= state.free_places(is_async):
            state.schedule.wait_for_place(actor.address, is_async)
            return
        # Rule: a blocking turn always has its start recorded.
        # Test: test_a_blocking_turn_is_launched_after_its_message_and_its_start_are_committed
        self._record_start(entry, actor)
        state.schedule.sleep(actor.address, None)  # until the job ends
        alone_until = 0
        if count_starts(actor.record) == state.turns.most_starts(entry.message.type, entry.message.handler):
            alone_until = now + ALONE_TIME
            state.starts_to_record += 1  # sends every other turn through `_prepare_start`, where it waits
        self._jobs.append(Job(entry, actor.record, alone_until))

    def _record_start(self, entry: LogEntry, actor: CachedActor) -> None:
        state = self._state
        actor.record = state.turns.count_start(actor.record, entry.message)
        self.commit.changed[actor] = None
        state.starts_to_record = max(state.starts_to_record - 1, 0)

    def record_turn(self, entry: LogEntry, actor: CachedActor, result: TurnResult) -> bool:
        """Add a turn's new state, receipt and sends to the commit. Returns False if its message has to wait."""
        record, receipt = result
        commit = self.commit
        if record is not actor.record:
            actor.record = record
            commit.changed[actor] = None
        if type(receipt) is Wait:
            self._bytes_left -= weight(record)  # it was loaded all the same
            self._state.schedule.sleep(actor.address, receipt.until)
            return False
        if self._keeps_receipts and not entry.cause:
            self._receipts[entry.seq] = receipt
        if receipt.status == "dead":
            self.unsettled += 1
        elif receipt.status == "deferred":
            self.unsettled += 1
            self._deferred[entry.message.ref] = receipt
        self._bytes_left -= BYTES_PER_TURN + len(entry.message.args) + len(receipt.result)
        self._bytes_left -= record.state.__sizeof__()
        seq = commit.add_receipt(entry, receipt, actor)
        for outcome in receipt.resolved:
            self._resolve(outcome)
        for sent in receipt.sends:
            sent.id = f"{INTERNAL}{seq}"
            self._bytes_left -= len(sent.args)
            self.place(LogEntry(seq, sent, entry.seq, ""), sent.due != 0)
            seq += 1
        return True

    def _resolve(self, outcome: OutcomeRecord) -> None:
        self.commit.add_outcome(outcome)
        self._bytes_left -= len(outcome.result)
        # A caller whose message was deferred a moment ago gets the outcome at once, without another read.
        if receipt := self._deferred.pop(outcome.of, None):
            receipt.status, receipt.result = outcome.status, outcome.result
            self.unsettled -= 1
