"""The step: take the mail that waits in the file, then callers' new messages, and commit their turns at once."""

import math
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, groupby, islice
from typing import NamedTuple

from inturn.core.codec import encode
from inturn.core.engine import MOST_ASKS, WaveStart
from inturn.core.records import Envelope, ReceiptRecord, Step, Wait
from inturn.core.turns import Turns
from inturn.embedded.batch import Batch, Job, Shared
from inturn.embedded.queries import PAGE_BYTES, Queries
from inturn.embedded.rows import Address, Letter
from inturn.embedded.schedule import Cache, Schedule

# Messages go through a step in slices, small enough that their objects stay in the processor's cache.
SLICE = 500
TIMERS_PER_STEP = READY_PER_STEP = 1000
CATCH_UP_PER_STEP = 10_000


class Submission(NamedTuple):
    messages: Sequence[Envelope]
    eager: bool


class Waves(NamedTuple):
    waves: Sequence[Sequence[Envelope]]


Request = Submission | Waves
Response = list[ReceiptRecord | None] | list[WaveStart]


class Runner:
    """Used by one thread at a time. `launch` takes a blocking turn, whose step comes back in `finished`."""

    def __init__(
        self,
        db: sqlite3.Connection,
        turns: Turns,
        clock: Callable[[], int],
        launch: Callable[[Job], None],
        threads: int,
    ) -> None:
        self._queries = Queries(db)
        self.shared = Shared(db, turns, clock, launch, threads, Cache(self._queries))
        self.running = self.shared.running
        self.finished: list[tuple[Job, Step]] = []
        self.own(())

    def own(self, types: Iterable[str]) -> None:
        """Run exactly these types from now on."""
        self.shared.types = {type: set() for type in types}
        for type, spec in self.shared.turns.catalog.types.items():
            if type in self.shared.types:
                self.shared.types[type] = {name for name, h in spec.handlers.items() if h.options.blocking}
        self._types_json = encode(list(self.shared.types)).decode()
        self.reset()

    def reset(self) -> None:
        """Forget all that a failed commit may have touched."""
        shared = self.shared
        shared.db.rollback()
        shared.cache, shared.schedule, shared.last_written = Cache(self._queries), Schedule(), -1
        shared.schedule.behind.update(self.running)

    def next_time(self) -> float:
        """When the next step has work, unless mail comes first."""
        shared = self.shared
        if self.finished or (shared.types and shared.schedule.cursor < shared.last_written):
            return 0
        return shared.schedule.next_time(shared.threads - len(self.running)) if shared.types else math.inf

    def step(self, requests: Sequence[Request], check: Callable[[], None] = lambda: None) -> list[Response]:
        """One commit, as a rule. `check` runs whenever the write lock has been taken."""
        shared = self.shared
        batch = Batch(shared, check)
        if shared.types or self.finished:
            self._run_stored_mail(batch)
        responses: list[Response] = []
        for are_asks, group in groupby(requests, _are_asks):
            if are_asks:
                parts = [request.messages for request in group if isinstance(request, Submission)]
                receipts = map(batch.ended.get, self._take_in(batch, [*chain(*parts)], keep=True))
                responses += [[*islice(receipts, len(part))] for part in parts]
            else:
                responses += [self._serve(batch, request) for request in group]
        batch.finish()
        shared.cache.trim()
        if not (batch.backlog or batch.flushed):
            shared.schedule.cursor = shared.last_written
        return responses

    # Mail that is in the file

    def _run_stored_mail(self, batch: Batch) -> None:
        """Pages are read before any turn runs, since a flush adds what is queued to the mailbox."""
        shared, schedule = self.shared, self.shared.schedule
        finished, self.finished = self.finished, []
        for job, _ in finished:
            del self.running[job.address]
        ended = [(job, step) for job, step in finished if self._is_still_waiting(batch, job, step)]
        schedule.wake(batch.started, shared.threads - len(self.running))
        for job, _ in finished:
            schedule.ready(job.address)
        self._scan(batch)
        pages = self._read_pages()
        if schedule.next_due <= batch.started:
            self._fire_timers(batch)
        batch.deadline += shared.clock() - batch.started
        for job, step in ended:
            batch.apply(job.letter, shared.cache[job.address], step)
        for page in pages:
            self._catch_up(batch, *page)
        batch.run_queue()
        while batch.backlog and not batch.spent and shared.clock() <= batch.deadline:
            batch.write()
            self._scan(batch)
            batch.run_queue()

    def _is_still_waiting(self, batch: Batch, job: Job, step: Step) -> bool:
        """False if another process took the type over, and took this turn, while the handler ran."""
        if job.address[0] not in self.shared.types:
            return False
        if isinstance(step[1], Wait):
            return self.shared.cache[job.address].record == job.record
        return batch.commit.take_now(job.letter[0])

    def _scan(self, batch: Batch) -> None:
        """Queue the next slice of the mailbox."""
        schedule = self.shared.schedule
        if schedule.cursor == batch.commit.first - 1:
            batch.backlog = False
            return
        mail, batch.backlog = self._queries.new_mail(self._types_json, schedule.cursor, SLICE)
        schedule.cursor = mail[-1][0][0] if batch.backlog else batch.commit.first - 1
        for (_, message, _, _), front in mail:
            if front:
                schedule.ready((message.type, message.key))
        batch.queue += [
            letter for letter, _ in mail if (letter[1].type, letter[1].key) not in schedule.behind
        ]

    def _read_pages(self) -> list[tuple[Address, list[Letter], int]]:
        """The next mail of each actor that is ready to catch up, with the size of its next page if more waits."""
        pages, count, size = [], 0, 0
        for address, page in self.shared.schedule.take_ready(READY_PER_STEP):
            if address in self.running or address[0] not in self.shared.types:
                continue
            if count > CATCH_UP_PER_STEP or size > PAGE_BYTES:
                self.shared.schedule.ready(address, page)
                continue
            letters, more = self._queries.mail_of(address, page)
            count, size = count + len(letters), size + sum(len(letter[1].args) for letter in letters)
            pages.append((address, letters, page * 4 if more else 0))
        return pages

    def _catch_up(self, batch: Batch, address: Address, letters: list[Letter], next_page: int) -> None:
        schedule = self.shared.schedule
        for letter in letters:
            if batch.spent:
                return schedule.ready(address)
            if not batch.deliver(letter, address):
                return None
        return schedule.ready(address, next_page) if next_page else schedule.behind.discard(address)

    def _fire_timers(self, batch: Batch) -> None:
        for type in self.shared.types:
            for letter in self._queries.due_timers(type, batch.started, TIMERS_PER_STEP):
                batch.admit(batch.commit.move(letter, letter[1]), delayed=False)
        dues = (due for type in self.shared.types if (due := self._queries.next_due(type)) is not None)
        self.shared.schedule.next_due = min(dues, default=math.inf)

    # New messages

    def _serve(self, batch: Batch, request: Request) -> Response:
        if isinstance(request, Waves):
            return self._run_waves(batch, request.waves)
        batch.backlog |= not request.eager
        unknown: list[ReceiptRecord | None] = [None]
        return unknown * len(self._take_in(batch, request.messages, keep=False))

    def _take_in(self, batch: Batch, messages: Sequence[Envelope], *, keep: bool) -> list[int]:
        """Accept messages and run what can be run. With `keep`, their receipts stay in `batch.ended`.

        Returns each one's seq: a new one, or that of the first message with its id.
        """
        seqs: list[int] = []
        batch.keeps_receipts = keep
        for at in range(0, len(messages), SLICE):
            if batch.commit.is_long:
                batch.write()
            for letter in batch.commit.accept(self._queries, messages[at : at + SLICE], seqs):
                batch.admit(letter, letter[1].due != 0)
            batch.run_queue()
        return seqs

    def _run_waves(self, batch: Batch, waves: Sequence[Sequence[Envelope]]) -> list[WaveStart]:
        """Run wave after wave in this commit, for as long as each provably settles in it."""
        starts = []
        for wave in waves:
            unsettled, first = batch.unsettled, batch.commit.next
            seqs = self._take_in(batch, wave, keep=True)
            start = WaveStart(
                [*map(batch.ended.get, seqs)], [False] * len(seqs), batch.unsettled == unsettled
            )
            batch.ended.clear()
            if old := [seq for seq in seqs if seq < first]:
                batch.write()
                found = {seq: receipt for seq, (_, receipt) in self._queries.latest(old).items()}
                start.receipts = [found.get(seq, new) for seq, new in zip(seqs, start.receipts, strict=True)]
                start.replayed = [seq in found and found[seq].status != "waiting" for seq in seqs]
                # What a replayed message caused has surely settled if nothing at all waits or is dead.
                ended = all(receipt.status != "waiting" for receipt in found.values())
                start.settled &= ended and self._queries.all_is_settled()
            starts.append(start)
            if not start.settled or batch.spent:
                break
        return starts


def size_of(request: Request) -> int:
    return len(request.messages) if isinstance(request, Submission) else sum(map(len, request.waves))


def _are_asks(request: Request) -> bool:
    """Whether its caller gets the receipts. A bulk send's are not worth keeping until the commit."""
    return isinstance(request, Submission) and request.eager and len(request.messages) <= MOST_ASKS
