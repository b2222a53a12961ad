"""What the runner remembers between commits. All of it can be rebuilt from the file."""

import heapq
import math
from collections import deque
from collections.abc import Iterable
from itertools import islice

from inturn.core.records import NEW_ACTOR
from inturn.embedded.commit import Slot
from inturn.embedded.queries import Queries
from inturn.embedded.rows import Address

CACHED_ACTORS = 100_000
CACHED_BYTES = 64 * 1024 * 1024
FIRST_PAGE, LARGEST_PAGE = 2, 1024


class Cache(dict[Address, Slot]):
    """The records of recently used actors; others are loaded when they are looked up."""

    def __init__(self, queries: Queries) -> None:
        self._queries = queries
        self._largest: dict[Address, int] = {}  # the sizes of those that are large enough to count
        self._bytes = 0

    def __missing__(self, address: Address) -> Slot:
        slot = self[address] = Slot(address, *(self._queries.actor(address) or (0, NEW_ACTOR)))
        return slot

    def weigh(self, changed: Iterable[Slot]) -> None:
        for slot in changed:
            if (size := len(slot.record.state)) > CACHED_BYTES // CACHED_ACTORS or slot.record.timers:
                size += 200 * len(slot.record.timers or ())
                self._bytes += size - self._largest.get(slot.address, 0)
                self._largest[slot.address] = size

    def trim(self) -> None:
        """Between steps: past either bound, start afresh. Loading an actor costs about one turn."""
        if len(self) > CACHED_ACTORS or self._bytes > CACHED_BYTES:
            self.clear()
            self._largest.clear()
            self._bytes = 0


class Schedule:
    """Which mail is next.

    Mail is normally taken in the order of the whole mailbox, at `cursor`. An actor that cannot go on falls
    `behind`: the cursor passes over its mail, which stays in the file and takes no memory, and once the actor
    is ready again it catches up page by page.
    """

    def __init__(self) -> None:
        self.cursor = 0
        self.behind: set[Address] = set()
        self.next_due: float = 0
        self._ready: dict[Address, int] = {}  # with the size of its next page
        self._sleeping: list[tuple[int, Address]] = []
        self._need_thread: deque[Address] = deque()

    def ready(self, address: Address, page: int = FIRST_PAGE) -> None:
        self.behind.add(address)
        self._ready[address] = min(page, LARGEST_PAGE)

    def sleep(self, address: Address, until: int | None) -> None:
        self.behind.add(address)
        if until is not None:
            heapq.heappush(self._sleeping, (until, address))

    def wait_for_thread(self, address: Address) -> None:
        self.behind.add(address)
        self._need_thread.append(address)

    def wake(self, now: int, free_threads: int) -> None:
        for _ in range(min(free_threads, len(self._need_thread))):
            self.ready(self._need_thread.popleft())
        while self._sleeping and self._sleeping[0][0] <= now:
            self.ready(heapq.heappop(self._sleeping)[1])

    def take_ready(self, most: int) -> list[tuple[Address, int]]:
        taken = list(islice(self._ready.items(), most))
        for address, _ in taken:
            del self._ready[address]
        return taken

    def next_time(self, free_threads: int) -> float:
        """When there is work that needs no new mail."""
        if self._ready or (free_threads and self._need_thread):
            return 0
        return min(self.next_due, self._sleeping[0][0] if self._sleeping else math.inf)
