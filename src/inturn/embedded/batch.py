"""The turns of one step: a queue of messages, run on cached states into one commit."""

import sqlite3
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

from inturn.core.ids import INTERNAL
from inturn.core.records import SECOND, ActorRecord, ReceiptRecord, Step, Wait
from inturn.core.turns import Turns
from inturn.embedded.commit import Commit, Slot
from inturn.embedded.rows import Address, Letter
from inturn.embedded.schedule import Cache, Schedule

# A step holds the file's write lock and its callers' replies, so it goes on only while its turns are quick.
STEP_TIME = SECOND // 20
TIME_PER_TURN = SECOND // 2000
LONGEST_STEP = 5 * SECOND
STEP_BYTES = 64 * 1024 * 1024
BYTES_PER_TURN = 640  # beside its JSON, so that a step has at most about 100,000 turns
# After this many deaths a message runs apart from others like it, so that only the guilty one is charged.
SUSPECT_STARTS = 2
# A blocking turn's last start runs with no other beside it, for this long at most.
ALONE_TIME = 60 * SECOND


class Job(NamedTuple):
    """A blocking turn, to be taken off the runner's thread."""

    letter: Letter
    record: ActorRecord
    alone_until: int = 0

    @property
    def address(self) -> Address:
        return self.letter[1].type, self.letter[1].key


@dataclass(slots=True)
class Shared:
    """What outlasts a step."""

    db: sqlite3.Connection
    turns: Turns
    clock: Callable[[], int]
    launch: Callable[[Job], None]
    threads: int
    cache: Cache
    schedule: Schedule = field(default_factory=Schedule)
    #: The types that run here, each with the names of its blocking handlers.
    types: dict[str, set[str]] = field(default_factory=dict)
    running: dict[Address, Job] = field(default_factory=dict)
    #: How many more turns have their start written first, because a process died while it ran these types.
    careful_turns: int = 0
    last_written: int = -1


class Batch:
    """Order rests on one rule: a message runs only when no earlier one waits for its actor.

    So the queue is first in, first out; the mail of an actor that is behind stays in the file; and while
    `backlog` says that the file may hold unread mail, what is new goes there too.
    """

    def __init__(self, shared: Shared, check: Callable[[], None]) -> None:
        self._shared, self._check = shared, check
        self._begin()
        self.queue: deque[Letter] = deque()
        self.backlog = False
        self.spent = False
        self.flushed = False
        #: Counts the messages that were left waiting or died.
        self.unsettled = 0
        #: While `keeps_receipts`, those of callers' messages, by seq, until the runner clears them.
        self.ended: dict[int, ReceiptRecord] = {}
        self.keeps_receipts = False
        self.started = shared.clock()
        self.deadline = self.started + STEP_TIME
        self._cutoff = self.started + LONGEST_STEP
        self._bytes_left = STEP_BYTES
        self._jobs: list[Job] = []
        self._failure: BaseException | None = None

    def _begin(self) -> None:
        self.commit = Commit(self._shared.db)
        self._check()
        if self.commit.first - 1 != self._shared.last_written:  # another process wrote, perhaps a timer
            self._shared.schedule.next_due = 0

    def finish(self) -> None:
        if self._failure:
            raise self._failure
        shared = self._shared
        self.commit.finish()
        shared.last_written = self.commit.next - 1
        shared.cache.weigh(self.commit.changed)
        jobs, self._jobs = self._jobs, []
        for job in jobs:
            shared.running[job.address] = job
            shared.launch(job)

    def write(self) -> None:
        """With the queue empty: put the rows so far in the file, uncommitted, where queries see them."""
        if self._failure:
            raise self._failure
        self.commit.write()

    def _flush(self) -> None:
        """Commit all so far, the message whose turn it is and the queue too, and go on in a new transaction."""
        try:
            self.commit.store(self._current)
            for letter in takewhile(lambda letter: letter[0] >= self.commit.first, reversed(self.queue)):
                self.commit.store(letter)
            self.finish()
            self._begin()
            self.flushed = True
        except BaseException as error:
            self._failure = error  # a handler may swallow it
            raise

    def admit(self, letter: Letter, delayed: bool) -> None:
        """Find a place for a message that has just been given its seq."""
        message, shared = letter[1], self._shared
        if delayed:
            self.commit.delay(letter)
            if message.type in shared.types:
                shared.schedule.next_due = min(shared.schedule.next_due, message.due)
        elif self.backlog or message.type not in shared.types:
            self._leave(letter)
        else:
            self.queue.append(letter)

    def _leave(self, letter: Letter) -> None:
        self.unsettled += 1
        self.commit.store(letter)

    def run_queue(self) -> None:
        """Empty the queue: run what can be run, and leave the rest in the file."""
        queue, schedule = self.queue, self._shared.schedule
        behind, deliver = schedule.behind, self.deliver
        while queue and not self.spent:
            letter = queue.popleft()
            message = letter[1]
            address = message.type, message.key
            if (behind and address in behind) or not deliver(letter, address):
                self._leave(letter)
        self.backlog |= self.spent
        if queue:
            schedule.cursor = min(schedule.cursor, queue[0][0] - 1)
            while queue:
                self._leave(queue.popleft())

    def deliver(self, letter: Letter, address: Address) -> bool:
        """Take a message's turn. False if it has to stay in the mailbox; its actor is then behind."""
        shared, message = self._shared, letter[1]
        slot = shared.cache[address]
        now = shared.clock()
        self._current = letter
        self.deadline += TIME_PER_TURN
        if now > self.deadline or now > self._cutoff or self._bytes_left <= 0:
            self.spent = True
        blocks = message.handler in shared.types[message.type]
        if blocks or shared.careful_turns or slot.record.trouble:
            if step := shared.turns.without_running(slot.record, message, now):
                return self.apply(letter, slot, step)
            if not self._start_with_care(letter, slot, blocks):
                return False
        return self.apply(letter, slot, shared.turns.take(slot.record, message, now, self._flush))

    def _start_with_care(self, letter: Letter, slot: Slot, blocks: bool) -> bool:
        """Write the start first, where the handler blocks or may be what killed a process. True to run it here."""
        shared, now, address = self._shared, self._shared.clock(), slot.address
        is_suspect = _starts(slot.record) >= SUSPECT_STARTS
        jobs = [*shared.running.values(), *self._jobs] if is_suspect or shared.careful_turns else []
        if any(
            now < job.alone_until or (is_suspect and _starts(job.record) > SUSPECT_STARTS) for job in jobs
        ):
            shared.schedule.sleep(address, now + STEP_TIME)
            return False
        if blocks and len(shared.running) + len(self._jobs) >= shared.threads:
            shared.schedule.wait_for_thread(address)
            return False
        if blocks or shared.careful_turns or _starts(slot.record):
            slot.record = shared.turns.charge(slot.record, letter[1])
            self.commit.changed[slot] = None
            shared.careful_turns = max(shared.careful_turns - 1, 0)
            if blocks:
                shared.schedule.sleep(address, None)
                is_last = _starts(slot.record) == shared.turns.most_starts(address[0])
                shared.careful_turns += is_last  # so that every other turn comes by here meanwhile
                self._jobs.append(Job(letter, slot.record, now + ALONE_TIME if is_last else 0))
                return False
            self._flush()
        return True

    def apply(self, letter: Letter, slot: Slot, step: Step) -> bool:
        """Record what came of a turn. False if its message stays in the mailbox."""
        record, receipt = step
        commit = self.commit
        if record is not slot.record:
            slot.record = record
            commit.changed[slot] = None
        if type(receipt) is Wait:
            self._shared.schedule.sleep(slot.address, receipt.until)
            return False
        cause = letter[0]
        if self.keeps_receipts and not letter[2]:
            self.ended[cause] = receipt
        if receipt.status == "dead":
            self.unsettled += 1
        self._bytes_left -= BYTES_PER_TURN + len(letter[1].args) + len(receipt.result) + len(record.state)
        seq = commit.end(letter, receipt, slot)
        for sent in receipt.sends:
            sent.id = f"{INTERNAL}{seq}"
            self._bytes_left -= len(sent.args)
            self.admit((seq, sent, cause, ""), sent.due != 0)
            seq += 1
        return True


def _starts(record: ActorRecord) -> int:
    return record.trouble.starts if record.trouble else 0
