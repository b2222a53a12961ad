"""The step: take what waits, run its turns on cached states, and commit them all at once."""

import math
import sqlite3
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from inturn.core.codec import encode
from inturn.core.engine import WaveStart
from inturn.core.errors import StoreError
from inturn.core.ids import INTERNAL
from inturn.core.records import SECOND, ActorRecord, Envelope, ReceiptRecord, Step, Wait
from inturn.core.turns import Turns
from inturn.embedded.commit import Commit, GivenId, Slot
from inturn.embedded.queries import PAGE_BYTES, Queries
from inturn.embedded.rows import Address, Letter
from inturn.embedded.schedule import Cache, Schedule

# A step holds the file's write lock and its callers' replies, so it goes on only while its turns are quick.
STEP_TIME = SECOND // 20
TIME_PER_TURN = SECOND // 10_000
STEP_TURNS = 100_000
STEP_BYTES = 64 * 1024 * 1024
SMALLEST_SCAN, LARGEST_SCAN = 64, 10_000
TIMERS_PER_STEP = READY_PER_STEP = 1000
# After this many deaths a message runs apart from others like it, so that only the guilty one is charged.
SUSPECT_STARTS = 2


class Submission(NamedTuple):
    messages: Sequence[Envelope]
    eager: bool


class Waves(NamedTuple):
    waves: Sequence[Sequence[Envelope]]


class Job(NamedTuple):
    """A blocking turn, to be taken off the runner's thread."""

    letter: Letter
    record: ActorRecord

    @property
    def address(self) -> Address:
        return self.letter[1].type, self.letter[1].key


Request = Submission | Waves
Response = list[ReceiptRecord | None] | list[WaveStart]


class Runner:
    """Used by one thread at a time.

    Order rests on one rule: a message runs only when no earlier one waits for its actor. So the queue is
    first in, first out, and once `_backlog` says that unread mail may be in the file, what is new goes there too.
    """

    def __init__(
        self,
        db: sqlite3.Connection,
        turns: Turns,
        clock: Callable[[], int],
        launch: Callable[[Job], None],
        threads: int,
    ) -> None:
        self._db, self._turns, self._clock, self._launch, self._threads = db, turns, clock, launch, threads
        self._queries = Queries(db)
        self._blocking = {
            type: {name for name, handler in spec.handlers.items() if handler.options.blocking}
            for type, spec in turns.catalog.types.items()
        }
        self.running: dict[Address, Job] = {}
        self.finished: list[tuple[Job, Step]] = []
        #: How many more turns have their start written first, because a process died while it ran these types.
        self.careful_turns = 0
        self.own(())

    def own(self, types: Iterable[str]) -> None:
        """Run exactly these types from now on."""
        self._types = {type: self._blocking.get(type, set()) for type in types}
        self._types_json = encode(list(self._types)).decode()
        self.reset()

    def reset(self) -> None:
        """Forget all that a failed commit may have touched."""
        if self._db.in_transaction:
            self._db.rollback()
        self._cache, self._schedule = Cache(self._queries), Schedule()
        self._schedule.behind.update(self.running)
        self._scan, self.last_written = SMALLEST_SCAN, -1

    def next_time(self) -> float:
        """When the next step has work, unless mail comes first."""
        if self.finished or (self._types and self._schedule.cursor < self.last_written):
            return 0
        if not self._types:
            return math.inf
        return self._schedule.next_time(self._threads - len(self.running))

    def step(self, requests: Sequence[Request], check: Callable[[], None] = lambda: None) -> list[Response]:
        """One commit, as a rule. `check` runs whenever the write lock has been taken."""
        self._check = check
        self._begin()
        self._queue: deque[Letter] = deque()
        self._ended: dict[int, ReceiptRecord] = {}
        self._jobs: list[Job] = []
        self._unsettled = self._flushes = self._bytes = self._taken = 0
        self._backlog = self._spent = False
        self._failure: Exception | None = None
        self._started = self._clock()
        self._deadline = self._started + STEP_TIME + sum(map(size_of, requests)) * TIME_PER_TURN // 2
        if self._types or self.finished:
            self._run_stored_mail()
        responses = self._serve(requests)
        self._finish()
        self._cache.trim()
        self._ended.clear()
        if not (self._backlog or self._flushes):
            self._schedule.cursor = self.last_written
        return responses

    # Transactions

    def _begin(self) -> None:
        self._commit = Commit(self._db)
        self._check()
        if self._commit.first - 1 != self.last_written:  # another process wrote, perhaps a timer
            self._schedule.next_due = 0

    def _finish(self) -> None:
        if self._failure:
            raise self._failure
        self._commit.finish()
        self.last_written = self._commit.next - 1
        self._cache.weigh(self._commit.actors.items())
        jobs, self._jobs = self._jobs, []
        for job in jobs:
            self.running[job.address] = job
            self._launch(job)

    def _flush(self) -> None:
        """Commit all so far, the message whose turn it is and the queue too, and go on in a new transaction."""
        try:
            self._commit.store(self._current)
            for letter in takewhile(lambda letter: letter[0] >= self._commit.first, reversed(self._queue)):
                self._commit.store(letter)
            self._finish()
            self._begin()
            self._flushes += 1
        except (sqlite3.Error, StoreError) as error:
            self._failure = error  # a handler may swallow it
            raise

    # Mail that is in the file

    def _run_stored_mail(self) -> None:
        """Everything is read before any turn runs, since a flush adds what is queued to the mailbox."""
        schedule = self._schedule
        finished, self.finished = self.finished, []
        for job, _ in finished:
            del self.running[job.address]
        ended = [(job, step) for job, step in finished if self._is_still_waiting(job, step)]
        schedule.wake(self._started, self._threads - len(self.running))
        for job, _ in finished:
            schedule.ready(job.address)
        self._scan_mailbox()
        pages = self._read_pages()
        self._deadline += self._clock() - self._started
        if schedule.next_due <= self._started:
            self._fire_timers()
        for job, step in ended:
            self._apply(job.letter, job.address, self._slot(job.address), step)
        for address, letters, next_page in pages:
            self._catch_up(address, letters, next_page)
        self._run_queue()
        self._scan = min(max(2 * (self._taken if self._spent else self._scan), SMALLEST_SCAN), LARGEST_SCAN)

    def _is_still_waiting(self, job: Job, step: Step) -> bool:
        """False if another process took the type over, and took this turn, while the handler ran."""
        if job.address[0] not in self._types:
            return False
        if isinstance(step[1], Wait):
            return self._slot(job.address).record == job.record
        return self._commit.take_now(job.letter[0])

    def _scan_mailbox(self) -> None:
        schedule = self._schedule
        mail, self._backlog = self._queries.new_mail(self._types_json, schedule.cursor, self._scan)
        schedule.cursor = mail[-1][0][0] if self._backlog else self._commit.first - 1
        for (_, message, _, _), front in mail:
            if front:
                schedule.ready((message.type, message.key))
        self._queue += [
            letter for letter, _ in mail if (letter[1].type, letter[1].key) not in schedule.behind
        ]

    def _read_pages(self) -> list[tuple[Address, list[Letter], int]]:
        """The next mail of each actor that is ready to catch up, with the size of its next page if more waits."""
        pages, count, size = [], 0, 0
        for address, page in self._schedule.take_ready(READY_PER_STEP):
            if address in self.running or address[0] not in self._types:
                continue
            if count > LARGEST_SCAN or size > PAGE_BYTES:
                self._schedule.ready(address, page)
                continue
            letters, more = self._queries.mail_of(address, page)
            count, size = count + len(letters), size + sum(len(letter[1].args) for letter in letters)
            pages.append((address, letters, page * 4 if more else 0))
        return pages

    def _catch_up(self, address: Address, letters: list[Letter], next_page: int) -> None:
        for letter in letters:
            if self._spent:
                return self._schedule.ready(address)
            if not self._deliver(letter, address):
                return None
        if next_page:
            return self._schedule.ready(address, next_page)
        return self._schedule.behind.discard(address)

    def _fire_timers(self) -> None:
        for type in self._types:
            for letter in self._queries.due_timers(type, self._started, TIMERS_PER_STEP):
                self._admit(self._commit.move(letter, letter[1]), delayed=False)
        dues = (due for type in self._types if (due := self._queries.next_due(type)) is not None)
        self._schedule.next_due = min(dues, default=math.inf)

    # New messages

    def _serve(self, requests: Sequence[Request]) -> list[Response]:
        seqs: dict[int, list[int]] = {}
        submissions = [
            (at, request) for at, request in enumerate(requests) if isinstance(request, Submission)
        ]
        ids = self._commit.look_up(self._queries, [m for _, request in submissions for m in request.messages])
        for at, request in submissions:
            self._backlog |= not request.eager
            seqs[at] = self._accept(request.messages, ids)
        self._run_queue()
        return [
            self._run_waves(request.waves)
            if isinstance(request, Waves)
            else [*map(self._ended.get, seqs[at])]
            for at, request in enumerate(requests)
        ]

    def _accept(self, messages: Sequence[Envelope], ids: Iterator[GivenId | None]) -> list[int]:
        """The seq of each message: a new one, or that of the first message with its id."""
        commit, seqs = self._commit, []
        for message, given in zip(messages, ids, strict=False):
            seq = commit.next
            if given is None:
                message.id = f"{INTERNAL}{seq}"
            elif (first := commit.given.setdefault(given[0], seq)) != seq:
                seqs.append(first)
                continue
            else:
                commit.ids.append((given[1], seq))
            commit.next = seq + 1
            seqs.append(seq)
            self._admit((seq, message, 0, message.id if given else ""), message.due != 0)
        return seqs

    def _run_waves(self, waves: Sequence[Sequence[Envelope]]) -> list[WaveStart]:
        """Run wave after wave in this commit, for as long as each provably settles in it."""
        ids = self._commit.look_up(self._queries, [message for wave in waves for message in wave])
        earlier = self._queries.latest(
            [seq for seq in self._commit.given.values() if seq < self._commit.first]
        )
        # A replayed message has settled only if nothing at all waits or is dead.
        replays_settled = not self._unsettled and self._queries.all_is_settled()
        starts, flushes, ended = [], self._flushes, self._ended
        for wave in waves:
            unsettled, first = self._unsettled, self._commit.next
            seqs = self._accept(wave, ids)
            before = [ended.get(seq) or (earlier[seq][1] if seq in earlier else None) for seq in seqs]
            self._run_queue()
            receipts = [ended.get(seq, old) for seq, old in zip(seqs, before, strict=True)]
            replayed = [old is not None and old.status != "waiting" for old in before]
            settled = self._unsettled == unsettled and (replays_settled or min(seqs) >= first)
            starts.append(WaveStart(receipts, replayed, settled))
            # After a flush, another process may have taken ids that were looked up as free.
            if not settled or self._flushes != flushes or self._spent:
                break
        return starts

    def _admit(self, letter: Letter, delayed: bool) -> None:
        message = letter[1]
        if delayed:
            self._commit.delay(letter)
            if message.type in self._types:
                self._schedule.next_due = min(self._schedule.next_due, message.due)
        elif self._backlog or message.type not in self._types:
            self._leave(letter)
        else:
            self._queue.append(letter)

    def _leave(self, letter: Letter) -> None:
        self._unsettled += 1
        self._commit.store(letter)

    # Turns

    def _run_queue(self) -> None:
        queue, behind = self._queue, self._schedule.behind
        while queue and not self._spent:
            letter = queue.popleft()
            address = letter[1].type, letter[1].key
            if address in behind or not self._deliver(letter, address):
                self._leave(letter)
        if self._spent:
            self._backlog = True
        if queue:
            self._schedule.cursor = min(self._schedule.cursor, queue[0][0] - 1)
            while queue:
                self._leave(queue.popleft())

    def _slot(self, address: Address) -> Slot:
        return self._cache.slots.get(address) or self._cache.load(address)

    def _deliver(self, letter: Letter, address: Address) -> bool:
        """Take a message's turn. False if it has to stay in the mailbox; its actor is then behind."""
        slot = self._cache.slots.get(address) or self._cache.load(address)
        message, now = letter[1], self._clock()
        self._current = letter
        self._taken += 1
        self._deadline += TIME_PER_TURN
        if now > self._deadline or self._taken >= STEP_TURNS or self._bytes > STEP_BYTES:
            self._spent = True
        if self.careful_turns or slot.record.trouble or message.handler in self._types[address[0]]:
            return self._deliver_with_care(letter, address, slot, now)
        return self._apply(letter, address, slot, self._turns.take(slot.record, message, now, self._flush))

    def _deliver_with_care(self, letter: Letter, address: Address, slot: Slot, now: int) -> bool:
        """Write the start first, where the handler blocks or may be what killed a process."""
        message = letter[1]
        if step := self._turns.without_running(slot.record, message, now):
            return self._apply(letter, address, slot, step)
        blocks = message.handler in self._types[address[0]]
        jobs = [*self.running.values(), *self._jobs] if _starts(slot.record) >= SUSPECT_STARTS else []
        if any(_starts(job.record) > SUSPECT_STARTS for job in jobs):
            self._schedule.sleep(address, now + STEP_TIME)
            return False
        if blocks and len(self.running) + len(self._jobs) >= self._threads:
            self._schedule.wait_for_thread(address)
            return False
        if blocks or self.careful_turns or _starts(slot.record):
            slot.record = self._turns.charge(slot.record, message)
            self._commit.actors[address] = slot
            self.careful_turns = max(self.careful_turns - 1, 0)
            if blocks:
                self._schedule.sleep(address, None)
                self._jobs.append(Job(letter, slot.record))
                return False
            self._flush()
        return self._apply(letter, address, slot, self._turns.take(slot.record, message, now, self._flush))

    def _apply(self, letter: Letter, address: Address, slot: Slot, step: Step) -> bool:
        record, receipt = step
        commit = self._commit
        if record is not slot.record:
            slot.record = record
            commit.actors[address] = slot
        if isinstance(receipt, Wait):
            self._schedule.sleep(address, receipt.until)
            return False
        cause = letter[0]
        self._ended[cause] = receipt
        self._bytes += len(letter[1].args) + len(receipt.result) + len(record.state)
        seq = commit.end(letter, receipt, slot.head if receipt.turn else 0)
        if receipt.turn:
            slot.head = cause
        if receipt.status == "dead":
            self._unsettled += 1
        for sent in receipt.sends:
            sent.id = f"{INTERNAL}{seq}"
            self._bytes += len(sent.args)
            self._admit((seq, sent, cause, ""), sent.due != 0)
            seq += 1
        return True


def size_of(request: Request) -> int:
    return len(request.messages) if isinstance(request, Submission) else sum(map(len, request.waves))


def _starts(record: ActorRecord) -> int:
    return record.trouble.starts if record.trouble else 0
