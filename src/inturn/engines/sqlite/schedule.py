"""Which actors have stored messages, and whose turn is next. The schedule can be rebuilt from the file."""

import heapq
from collections import OrderedDict, deque
from collections.abc import Callable, Iterable

from inturn.engines.sqlite.rows import Address

# How many messages an actor reads at a time as it catches up. It starts small, since it may soon wait again.
FIRST_PAGE, PAGE_GROWTH, LARGEST_PAGE = 4, 4, 1024
# A round reads about this many messages, in equal shares for the actors that are ready.
MESSAGES_PER_ROUND = 2048
# The line takes memory for each actor. While it has this many, further actors stay unnoticed in the file.
LONGEST_LINE = 100_000


class Schedule:
    """An actor that has messages in the mailbox is `behind`. They stay in the file, and take no memory.

    An actor that is behind either waits for something (a time, a thread, a job, an operator), or is *ready*.
    The ready ones stand in one line. In each round the first ones read a page of their messages, take those
    turns, and go to the end of the line. So a long backlog does not make another key wait for all of it.

    `cursor` is the seq up to which the schedule knows the actor of every message in the mailbox.
    `next_due` is the time of the earliest timer. 0 makes the next cycle read the timers.
    """

    def __init__(self) -> None:
        self.cursor = 0
        self.behind: set[Address] = set()
        self.next_due: float = 0
        #: Whether an actor has joined the line since the last cycle began. Somebody may wait for its reply.
        self.has_newcomers = False
        self._line: OrderedDict[Address, int] = OrderedDict()  # with the size of its next page
        self._sleeping: list[tuple[int, Address]] = []
        # The actors that wait until fewer jobs run, by whether their own job is async.
        self._need_place: dict[bool, deque[Address]] = {False: deque(), True: deque()}

    @property
    def has_ready(self) -> bool:
        return bool(self._line)

    @property
    def is_crowded(self) -> bool:
        return len(self._line) >= LONGEST_LINE

    def ready(self, address: Address) -> None:
        """Put an actor at the end of the line, unless it is in it."""
        self.behind.add(address)
        self._line.setdefault(address, FIRST_PAGE)
        self.has_newcomers = True

    def go_on(self, address: Address, page: int = FIRST_PAGE, *, first: bool = False) -> None:
        """Return an actor to the line after a round, with the size of its next page."""
        self._line[address] = min(page, LARGEST_PAGE)
        self._line.move_to_end(address, last=not first)

    def sleep(self, address: Address, until: int | None) -> None:
        """Keep an actor behind until a time or, with None, until `ready` is called for it."""
        self.behind.add(address)
        if until is not None:
            heapq.heappush(self._sleeping, (until, address))

    def wait_for_place(self, address: Address, is_async: bool) -> None:
        self.behind.add(address)
        self._need_place[is_async].append(address)

    def wake(self, now: int, free_places: Callable[[bool], int]) -> None:
        """Make ready the actors for whose job there is a place, and those whose time has come."""
        for is_async, waiting in self._need_place.items():
            count = min(free_places(is_async), len(waiting)) if waiting else 0
            for _ in range(count):
                self.ready(waiting.popleft())
        while self._sleeping and self._sleeping[0][0] <= now:
            self.ready(heapq.heappop(self._sleeping)[1])

    def take_round(self) -> Iterable[tuple[Address, int]]:
        """Take the first actors out of the line, each with how many messages it may read."""
        count = min(len(self._line), max(MESSAGES_PER_ROUND // FIRST_PAGE, 1))
        share = max(MESSAGES_PER_ROUND // max(count, 1), 1)
        taken = (self._line.popitem(last=False) for _ in range(count))
        return [(address, min(page, share)) for address, page in taken]

    def next_alarm(self) -> float:
        """When a timer is due, or an actor's wait ends."""
        return min(self.next_due, self._sleeping[0][0]) if self._sleeping else self.next_due

    def next_time(self, free_places: Callable[[bool], int]) -> float:
        """When there is work that needs no new message."""
        if self._line:
            return 0
        for is_async, waiting in self._need_place.items():
            if waiting and free_places(is_async):
                return 0
        return self.next_alarm()
