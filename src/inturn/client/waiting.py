"""Waits, written once for threads and asyncio: each is a generator that yields a `Pause` when it has to wait.

A wait reads the store only through its engine's watcher: with `Deadline.call`, or with `following.Following` for
receipts. So on a real store it never blocks between two pauses. On a virtual clock, its pauses move the time.
"""

import math
import threading
from collections.abc import Callable, Generator
from concurrent.futures import Future
from contextlib import closing, suppress
from typing import Any, NamedTuple, TypeVar

from inturn.core.clock import checked_timeout
from inturn.core.engine import Engine
from inturn.core.records import SECOND
from inturn.core.turns import refuse_inside_a_turn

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
    """A time limit on the store's monotonic clock, and the pauses between polls, which grow while nothing happens."""

    def __init__(self, engine: Engine, timeout: float | None) -> None:
        self.engine = engine
        self.timeout = checked_timeout(timeout)
        self.renew()

    def renew(self) -> None:
        """Start the time again, after progress."""
        self._start = self.engine.clock.monotonic()
        self._store_is_silent = False
        #: Whether the store has been read after the time was up.
        self.has_read_late = False
        #: Whether the wait has no time-out, and the clock has found that it would never end.
        self.is_in_vain = False
        self._endless = self.engine.clock.endless_pauses() if self.timeout == math.inf else None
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
        return (self.engine.clock.monotonic() - self._start) / SECOND

    @property
    def is_over(self) -> bool:
        return self.is_in_vain or self.waited >= self.timeout

    def pause(self, until: Future[Any] | None = None, longest: float = math.inf) -> Waiting[None]:
        """Wait until the next poll or, if a future is given, up to `longest` for it. Never wait past the deadline."""
        if self._endless and not until:
            if (seconds := next(self._endless, None)) is None:
                self.is_in_vain = True
            else:
                yield Pause(seconds)
            return
        seconds = min(longest, _LONGEST_PAUSE) if until else self._pause
        yield Pause(max(min(seconds, self.timeout - self.waited), 1 / SECOND), until)
        self._pause = min(self._pause * 1.5, self.engine.poll_seconds[1])

    def call(self, function: Callable[[], T], otherwise: U, *, extra: float = 0) -> Waiting[T | U]:
        """Call a function that uses the store. Returns `otherwise` if the store does not answer in time.

        `extra` is how many more seconds a call may need because it has much to do.
        """
        if self._store_is_silent:
            return otherwise
        end = max(self.timeout, self.waited) + LAST_READ_SECONDS + extra
        future = self.engine.watcher.call(function)
        try:
            while not future.done() and (left := end - self.waited) > 0:
                yield Pause(min(left, _LONGEST_PAUSE), future)
            self._store_is_silent = not future.done()
        finally:
            future.cancel()
        return otherwise if self._store_is_silent else future.result()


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
                engine.clock.pause(seconds)
            else:
                with suppress(TimeoutError):
                    until.exception(seconds)
    return step[1]
