"""What the runner keeps in memory of the file: actors' records, and whose turn is next. Both can be read again."""

import heapq
from collections import OrderedDict, deque
from collections.abc import Collection, Iterable
from itertools import islice

from msgspec import Struct

from inturn.core.records import NEW_ACTOR, ActorRecord
from inturn.engines.local.jobs import Running
from inturn.engines.sqlite import limits
from inturn.engines.sqlite.commit import CachedActor
from inturn.engines.sqlite.queries import Queries
from inturn.engines.sqlite.rows import Address, LogEntry

_SMALL_BYTES = 200  # an actor up to this size is not weighed, since CACHED_ACTORS limits those
_BYTES_PER_TIMER = _BYTES_PER_PENDING_REPLY = 400


def weight(record: ActorRecord) -> int:
    """About how many bytes of memory a record takes. A character takes up to four."""
    size = record.state.__sizeof__()
    if record.timers:
        size += _BYTES_PER_TIMER * len(record.timers)
    if record.pending:
        size += _BYTES_PER_PENDING_REPLY * len(record.pending)
        size += sum(len(reply.then.args) for reply in record.pending.values() if reply.then)
    return size


class Cache(dict[Address, CachedActor]):
    """An actor that is missing is loaded when it is looked up, together with those of the `upcoming` messages."""

    def __init__(self, queries: Queries, upcoming: Iterable[LogEntry]) -> None:
        self._queries, self._upcoming = queries, upcoming
        self._too_large: set[Address] = set()  # to be loaded together with others
        self._sizes: dict[Address, int] = {}
        self._bytes = 0

    def __missing__(self, address: Address) -> CachedActor:
        if address not in self._too_large:
            self.load(
                [address, *(each.address for each in islice(self._upcoming, limits.MESSAGES_PER_QUEUE))]
            )
        if address not in self:
            self._too_large.discard(address)
            self[address] = CachedActor(address, *(self._queries.actor(address) or (0, NEW_ACTOR)))
            self.weigh([self[address]])
        return self[address]

    def load(self, addresses: Iterable[Address]) -> None:
        """Load those of these actors that are missing with one read, apart from large ones."""
        missing = [a for a in dict.fromkeys(addresses) if a not in self and a not in self._too_large]
        if len(missing) < 2:
            return
        found = self._queries.small_actors(missing)
        for address in missing:
            if row := found.get(address, (0, NEW_ACTOR)):
                self[address] = CachedActor(address, *row)
            else:
                self._too_large.add(address)
        self.weigh(self[address] for address, row in found.items() if row)

    def weigh(self, actors: Iterable[CachedActor]) -> None:
        """Count the size of actors that were loaded or have changed."""
        sizes = self._sizes
        for actor in actors:
            if (size := weight(actor.record)) > _SMALL_BYTES:
                self._bytes += size - sizes.get(actor.address, 0)
                sizes[actor.address] = size
            elif sizes:
                self._bytes -= sizes.pop(actor.address, 0)

    def trim(self) -> None:
        """Between cycles: empty the cache if it is over a limit. Loading an actor again costs about one turn."""
        self._too_large.clear()
        if len(self) > limits.CACHED_ACTORS or self._bytes > limits.CACHED_BYTES:
            self.clear()

    def clear(self) -> None:
        super().clear()
        self._sizes.clear()
        self._bytes = 0


class Page(Struct):
    """The next messages of an actor that is catching up."""

    address: Address
    entries: list[LogEntry | int]  # last first. Of a large message, only the seq has been read
    next_size: int  # 0 if no more messages wait
    has_begun: bool = False


class Schedule:
    """An actor that has messages in the mailbox is `behind`. They stay in the file, and take no memory.

    An actor that is behind either waits for something (a time, a thread, a job, an operator), or is *ready*.
    The ready ones stand in one line. In each round the first ones read a page of their messages, take those
    turns, and go to the end of the line. So a long backlog does not make another key wait for all of it.
    """

    def __init__(self, queries: Queries, types: Collection[str], running: Running) -> None:
        self._queries, self._types, self._running = queries, types, running
        #: The seq up to which the actor of every message in the mailbox is known.
        self.cursor = 0
        self.behind: set[Address] = set()
        # Rule: an actor whose job is still running stays behind, so that it never has two turns at once.
        # Test: test_no_second_job_starts_beside_one_whose_message_another_process_has_finished
        self.behind.update(running)
        #: The time of the earliest timer. 0 makes the next cycle read the timers.
        self.next_due: float = 0
        #: Whether an actor has joined the line since the last cycle began. Somebody may wait for its reply.
        self.has_newcomers = False
        self.line: OrderedDict[Address, int] = OrderedDict()  # with the size of its next page
        self._sleeping: list[tuple[int, Address]] = []
        # The actors that wait until fewer jobs run, by whether their own job is async.
        self._need_place: dict[bool, deque[Address]] = {False: deque(), True: deque()}

    def notice(self, last_seq: int) -> bool:
        """Put the actors of the mailbox's rows beyond the cursor in line. Returns whether all were read."""
        while self.cursor < last_seq and len(self.line) < limits.LONGEST_LINE:
            end = last_seq
            if last_seq - self.cursor > limits.MAILBOX_ROWS_PER_READ:
                end = self._queries.nth_in_mailbox(self.cursor, limits.MAILBOX_ROWS_PER_READ) or last_seq
            for type, key, goes_first in self._queries.actors_in_mailbox(self.cursor, end, self._types):
                # One that is behind knows what it waits for, unless this is the revived dead letter that halted it.
                if goes_first or (type, key) not in self.behind:
                    self.ready((type, key))
            self.cursor = end
        return self.cursor >= last_seq

    def ready(self, address: Address) -> None:
        """Put an actor at the end of the line, unless it is in it."""
        self.behind.add(address)
        self.line.setdefault(address, limits.FIRST_PAGE)
        self.has_newcomers = True

    def go_on(self, address: Address, page: int = 0, *, first: bool = False) -> None:
        """Return an actor to the line after a round, with the size of its next page."""
        self.line[address] = min(page or limits.FIRST_PAGE, limits.LARGEST_PAGE)
        self.line.move_to_end(address, last=not first)

    def sleep(self, address: Address, until: int | None) -> None:
        """Keep an actor behind until a time or, with None, until `ready` is called for it."""
        self.behind.add(address)
        if until is not None:
            heapq.heappush(self._sleeping, (until, address))

    def wait_for_place(self, address: Address, is_async: bool) -> None:
        self.behind.add(address)
        self._need_place[is_async].append(address)

    def wake(self, now: int) -> None:
        """Make ready the actors for whose job there is a place, and those whose time has come."""
        for is_async, waiting in self._need_place.items():
            for _ in range(min(self._running.free_places(is_async), len(waiting)) if waiting else 0):
                self.ready(waiting.popleft())
        while self._sleeping and self._sleeping[0][0] <= now:
            self.ready(heapq.heappop(self._sleeping)[1])

    def read_round(self) -> list[Page]:
        """Take the first actors out of the line, and read a page for each."""
        count = min(len(self.line), max(limits.MESSAGES_PER_ROUND // limits.FIRST_PAGE, 1))
        sizes = {
            address: min(size, max(limits.MESSAGES_PER_ROUND // count, 1))
            for address, size in (self.line.popitem(last=False) for _ in range(count))
            if address not in self._running and address[0] in self._types
        }
        found: dict[Address, list[LogEntry | int]] = {address: [] for address in sizes}
        for size in set(sizes.values()):
            found |= self._queries.first_messages([each for each in sizes if sizes[each] == size], size)
        return [
            Page(address, found[address][::-1], size * limits.PAGE_GROWTH * (len(found[address]) == size))
            for address, size in sizes.items()
        ]

    def next_alarm(self) -> float:
        """When a timer is due, or an actor's wait ends."""
        return min(self.next_due, self._sleeping[0][0]) if self._sleeping else self.next_due

    def next_time(self) -> float:
        """When there is work that needs no new message."""
        places = (self._running.free_places(kind) for kind, waiting in self._need_place.items() if waiting)
        return 0 if self.line or any(places) else self.next_alarm()
