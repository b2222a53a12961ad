"""Waits, written once for threads and asyncio: each is a generator that yields a `Pause` when it has to wait.

On a real store a wait never blocks between two pauses: the engine's watcher does the reading, on other threads.
The Sandbox and the simulator have no watcher. There a wait reads by itself, and its pauses move the virtual clock.
"""

import math
import threading
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future
from contextlib import closing, suppress
from itertools import islice
from typing import Any, NamedTuple, Self, TypeVar

from inturn.core.clock import DEFAULT_TIMEOUT as DEFAULT_TIMEOUT
from inturn.core.clock import checked_timeout as checked_timeout
from inturn.core.endings import ending_of
from inturn.core.engine import Engine
from inturn.core.records import SECOND, ReceiptRecord, Ref
from inturn.core.turns import refuse_inside_a_turn
from inturn.core.watching import RECEIPTS_PER_READ, Watch

# When its time is up, a wait reads the store once more: for the outcome, or else for why there is none. So
# `timeout=0` gives an outcome that is stored already. A store that does not answer gets this many seconds.
LAST_READ_SECONDS = 1.0
_LONGEST_PAUSE = 86_400.0  # locks and event loops refuse an infinite time


class Pause(NamedTuple):
    """Wait for this long, or until a future ends."""

    seconds: float
    until: Future[Any] | None = None


T = TypeVar("T")
U = TypeVar("U")
Waiting = Generator[Pause, None, T]


class Deadline:
    """A time limit on the engine's monotonic clock, and the pauses between polls, which grow while nothing happens."""

    def __init__(self, engine: Engine, timeout: float | None) -> None:
        self.engine = engine
        self.timeout = checked_timeout(timeout)
        self.renew()

    def renew(self) -> None:
        """Start the time again, after progress."""
        self._start = self.engine.monotonic()
        self._store_is_silent = False
        #: Whether the wait has no time-out, and the engine has found that it would never end.
        self.is_in_vain = False
        self._endless = self.engine.endless_pauses() if self.timeout == math.inf else None
        self.hurry()

    def hurry(self) -> None:
        """Go back to the shortest pause."""
        self._pause = self.engine.poll_seconds[0]

    @property
    def limit(self) -> float | None:
        """The time-out as a lock or an event loop takes it."""
        return self.timeout if self.timeout < threading.TIMEOUT_MAX else None

    @property
    def waited(self) -> float:
        return (self.engine.monotonic() - self._start) / SECOND

    @property
    def is_over(self) -> bool:
        return self.is_in_vain or self.waited >= self.timeout

    def pause(self, until: Future[Any] | None = None) -> Waiting[None]:
        """Wait until the next poll or, if it is given, until a future ends. Never wait past the deadline."""
        if self._endless and not until:
            if (seconds := next(self._endless, None)) is None:
                self.is_in_vain = True
            else:
                yield Pause(seconds)
            return
        seconds = _LONGEST_PAUSE if until else self._pause
        yield Pause(max(min(seconds, self.timeout - self.waited), 1 / SECOND), until)
        self._pause = min(self._pause * 1.5, self.engine.poll_seconds[1])

    def call(self, function: Callable[[], T], otherwise: U, *, extra: float = 0) -> Waiting[T | U]:
        """Call a function that uses the store. Returns `otherwise` if the store does not answer in time.

        `extra` is how many more seconds a call may need because it has much to do.
        """
        if not (watcher := self.engine.watcher):
            return function()
        if self._store_is_silent:
            return otherwise
        end = max(self.timeout, self.waited) + LAST_READ_SECONDS + extra
        future = watcher.call(function)
        try:
            while not future.done() and (left := end - self.waited) > 0:
                yield Pause(min(left, _LONGEST_PAUSE), future)
            self._store_is_silent = not future.done()
        finally:
            future.cancel()
        return otherwise if self._store_is_silent else future.result()


class Following:
    """The messages that one wait follows until they end. Use it in a `with`."""

    def __init__(self, deadline: Deadline) -> None:
        #: The messages that have not ended, each with its last known status.
        self.pending: dict[Ref, str] = {}
        self._deadline, self._engine = deadline, deadline.engine
        self._watch = Watch()
        self._has_read_late = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._watch.is_over = True

    def add(self, refs: Iterable[Ref]) -> None:
        new = dict.fromkeys(refs, "")
        self.pending |= new
        if new and self._engine.watcher and not self._deadline.is_over:
            self._engine.watcher.add(self._watch, new)

    def news(self) -> Waiting[list[ReceiptRecord]]:
        """Wait for receipts that have a new status. Returns none only when the time is up."""
        deadline, engine = self._deadline, self._engine
        while not deadline.is_over:
            found = self._watch.take() if engine.watcher else engine.receipts([*self.pending])
            if news := self._note(found):
                deadline.hurry()
                return news
            yield from deadline.pause(self._watch.news if engine.watcher else None)
        # Rule: news does not prolong a wait whose time is up, since a fan-out may bring news for ever.
        # Test: test_a_wait_whose_time_is_up_does_not_follow_a_fan_out
        if self._has_read_late and deadline.waited >= LAST_READ_SECONDS:
            return []
        self._has_read_late = True
        refs = [*islice(self.pending, RECEIPTS_PER_READ)]
        last = yield from deadline.call(lambda: engine.receipts(refs), ())
        return self._note([*self._watch.take(), *last])

    def _note(self, found: Iterable[ReceiptRecord | None]) -> list[ReceiptRecord]:
        news = []
        for receipt in found:
            if receipt and self.pending.get(ref := receipt.message.ref) not in (None, receipt.status):
                news.append(receipt)
                self.pending[ref] = receipt.status
                if ending_of(ref, receipt.status, receipt.result):
                    del self.pending[ref]
        return news


def advance(waiting: Waiting[T]) -> tuple[Pause, None] | tuple[None, T]:
    """Take one step. Returns `(pause, None)`, or `(None, result)` when the wait is over."""
    try:
        return next(waiting), None
    except StopIteration as end:
        return None, end.value


def wait(engine: Engine, waiting: Waiting[T]) -> T:
    """Block this thread until the wait is over."""
    refuse_inside_a_turn()
    with closing(waiting):
        while (step := advance(waiting))[0] is not None:
            seconds, until = step[0]
            if until is None:
                engine.pause(seconds)
            else:
                with suppress(TimeoutError):
                    until.exception(seconds)
    return step[1]
