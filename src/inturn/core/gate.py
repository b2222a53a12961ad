"""The gate of a throttle: a built-in actor that keeps the line of waiting keys, and grants them places in its order.

No limit depends on how soon a message arrives. A grant names the times between which its handler may start, and a
place is taken until the gate hears that it was left, or until its lease ends. The next start is
counted from the time at which the last one really happened, or else from the latest at which it could have.

The line has any length. The gate holds its head and its tail, and the pages between are other keys of this type.
"""

from datetime import timedelta

from inturn.core.actor import Actor
from inturn.core.codec import encode
from inturn.core.errors import InvalidValue
from inturn.core.handlers import handler
from inturn.core.records import SECOND, ActorRecord, Envelope, Grant, as_datetime
from inturn.core.throttles import GATE, LEAD, LONGEST_RUN, SIGNAL, SLACK, Signal, limit_of

# A key's type and key, how long its handler may run, and how long it may take to start.
Waiter = tuple[str, str, int, int]

PAGE_CHARACTERS, CHARACTERS_PER_WAITER = 2000, 40
GRANTS_PER_TURN = 50
# Hearing of a start takes time. So starts that are closer than this take turns among several *lanes*, and each
# is counted from the last one of its own lane.
LANE_INTERVAL = SECOND // 20


class Gate(Actor, name=GATE, on_failure="continue", retain=timedelta(days=30)):
    """Gives out the places of one throttle."""

    limit: tuple[int, int] = (0, 0)  # see `limit_of`
    head: list[Waiter] = []
    pages: tuple[int, int] = (0, 0)  # the range of their numbers
    is_fetching: bool = False
    tail: list[Waiter] = []
    last_number: int = 0
    places: dict[int, tuple[str, int]] = {}  # by the grant's number: the holder's type, and the lease's end
    unheard: dict[int, tuple[str, str, int]] = {}  # grants that may not have started: for whom, and by when
    starts: list[int] = []  # the last one of each lane that has no such grant
    held_until: int = 0
    last_slot: int = 0
    silent: list[str] = []  # types that have let a lease run out, and have not been heard of since
    alarm: int = 0

    @handler
    def ask(self, waiter: Waiter, limit: tuple[int, int], goes_first: bool) -> None:
        self.limit = limit
        self.silent = [type for type in self.silent if type != waiter[0]]
        if goes_first and _size(self.head) < 3 * PAGE_CHARACTERS:
            self.head.insert(0, waiter)
        else:
            self.tail.append(waiter)
        self._go_on()

    @handler
    def started(self, number: int, at: int) -> None:
        if self.unheard.pop(number, None):
            self.starts.append(at)
        self._go_on()

    @handler
    def renew(self, number: int) -> None:
        # Rule: a handler with no `timeout` keeps its place however long it runs.
        # Test: test_a_handler_with_no_timeout_keeps_its_place_while_it_runs[False]
        if type := self.places.get(number, ("", 0))[0]:
            self.places[number] = type, self.ctx._now + LONGEST_RUN

    @handler
    def leave(self, number: int, was_used: bool, free_at: int) -> None:
        if self.unheard.pop(number, None):
            if was_used:
                self.starts.append(self.ctx._now)
            elif not self.unheard:
                self.last_slot = 0
        place = self.places.pop(number, None)
        # Rule: the place of a process that died stays taken while its call may go on at the service.
        # Test: test_a_start_after_a_crash_needs_a_new_place
        if place and free_at:
            self.places[number] = "", min(place[1], free_at)
        self._go_on()

    @handler
    def hold(self, until: int) -> None:
        self.held_until = max(self.held_until, until)
        for number, (type, key, _) in self.unheard.items():
            # Rule: a `RetryAfter` takes back the grants that have not started.
            # Test: test_retry_after_takes_back_a_grant_that_has_not_started
            self._signal(type, key, Grant(number))
        self._go_on()

    @handler
    def wake(self) -> None:
        self._go_on()

    # These two are a page's, and the third brings its waiters back.

    @handler
    def keep(self, waiters: list[Waiter]) -> None:
        self.head = waiters

    @handler
    def fetch(self) -> None:
        self.send(Gate.refill(self.key.partition("/")[0], self.head))
        self.ctx.delete()

    @handler
    def refill(self, waiters: list[Waiter]) -> None:
        self.head += waiters
        self.is_fetching = False
        self._go_on()

    def _go_on(self) -> None:
        now = self.ctx._now
        self.ctx._message.hops = 0  # a line may be longer than any chain of sends
        if throttle := self.ctx._app.throttles.get(self.key):
            self.limit = limit_of(throttle)
        self._end_leases(now)
        self._move_line()
        next_time = self._grant(now)
        self._move_line()
        if not self.head:
            self.ctx.cancel_timer("wake")
            self.alarm = 0
        # An alarm that is early does no harm, and on AWS each new one is a message.
        elif not now < self.alarm <= next_time:
            self.ctx.set_timer("wake", Gate.wake(self.key), as_datetime(next_time))
            self.alarm = next_time

    def _end_leases(self, now: int) -> None:
        for number, (type, until) in [*self.places.items()]:
            # Rule: a place is a lease, so one that a dead process held comes free by itself.
            # Test: test_the_places_of_a_type_that_no_process_runs_come_free
            if until <= now:
                del self.places[number]
                self._note_silence(type)
        for number, (type, _, start_by) in [*self.unheard.items()]:
            if start_by + SLACK <= now:
                del self.unheard[number]
                self.starts.append(start_by)
                self._note_silence(type)

    def _note_silence(self, type: str) -> None:
        if type and type not in self.silent:
            self.silent.append(type)

    def _grant(self, now: int) -> int:
        """Give places to the head of the line. Returns when to go on, if no message comes before."""
        at_once, interval = self.limit
        lanes = -(-LANE_INTERVAL // interval) if interval else 1
        self.starts = sorted(self.starts)[-lanes:]
        for _ in range(GRANTS_PER_TURN):
            if not self.head:
                break
            type, key, run, window = self.head[0]
            # Rule: a type that no process runs takes no places from others. Its keys are told to ask again.
            # Test: test_the_places_of_a_type_that_no_process_runs_come_free
            if type in self.silent:
                self._signal(type, key, Grant(0))
                del self.head[0]
                continue
            # Rule: no more places are taken than the throttle has.
            # Test: test_no_more_run_at_once_than_the_limit
            if at_once and len(self.places) >= at_once:
                return min(until for _, until in self.places.values())
            slot = max(now, self.held_until)
            if interval:
                # Rule: a start is counted from when the last one happened, and not from when that was granted.
                # Test: test_a_start_that_is_slow_does_not_come_close_to_the_next
                if len(self.unheard) >= lanes:
                    return min(start_by for *_, start_by in self.unheard.values()) + SLACK
                slot = max(slot, self.last_slot + interval)
                if 0 < lanes - len(self.unheard) <= len(self.starts):
                    slot = max(slot, self.starts[len(self.unheard) - lanes] + lanes * interval)
            if slot > now + LEAD or self.held_until > now:
                return max(slot - LEAD, self.held_until)
            # A number is not given again, also after a restore.
            number = self.last_number = max(self.last_number + 1, now)
            grant = Grant(number, slot, slot + window, slot + window + run)
            if at_once:
                self.places[number] = type, grant.until + SLACK
            if interval:
                self.unheard[number], self.last_slot = (type, key, grant.start_by), slot
            self._signal(type, key, grant)
            del self.head[0]
        return now

    def _signal(self, type: str, key: str, grant: Grant) -> None:
        self.ctx._add_all(
            [Envelope(type, key, SIGNAL, encode(Signal(self.key, grant)).decode(), self.ctx._now)]
        )

    def _move_line(self) -> None:
        first, end = self.pages
        if _size(self.head) < PAGE_CHARACTERS and not self.is_fetching:
            if first < end:
                self.send(Gate.fetch(f"{self.key}/{first}"))
                first, self.is_fetching = first + 1, True
            else:
                self.head, self.tail, first, end = self.head + self.tail, [], 0, 0
        if _size(self.tail) >= PAGE_CHARACTERS:
            self.send(Gate.keep(f"{self.key}/{end}", self.tail))
            self.tail, end = [], end + 1
        self.pages = first, end

    @classmethod
    def _check_erase(cls, key: str, record: ActorRecord) -> None:
        raise InvalidValue("a throttle cannot be erased, since keys wait in its line")


def _size(waiters: list[Waiter]) -> int:
    return sum(len(type) + len(key) + CHARACTERS_PER_WAITER for type, key, *_ in waiters)
