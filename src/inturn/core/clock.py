"""The clock of a store, and time-outs on it."""

import math
import time
from collections.abc import Iterator
from decimal import Decimal
from numbers import Real

from inturn.core import ids
from inturn.core.errors import InvalidValue

#: How many seconds a call waits if it is given no `timeout`.
DEFAULT_TIMEOUT = 30.0


class Clock:
    """The time of this machine. A store with a time of its own, such as a virtual one, has a subclass."""

    def now(self) -> int:
        """Microseconds since 1970."""
        return time.time_ns() // 1000

    def monotonic(self) -> int:
        """Microseconds on the clock of time-outs, which does not jump when the time of day is set."""
        return time.monotonic_ns() // 1000

    def new_id(self) -> str:
        """An id for a message that its caller gave none. Ids are ordered by time."""
        return ids.generate(self.now())

    def pause(self, seconds: float) -> None:
        """Let turns happen while a caller waits. It moves a virtual clock, and may return early."""
        time.sleep(seconds)

    def endless_pauses(self) -> Iterator[float] | None:
        """The pauses of a wait that has no time-out, if this clock can tell when to give that up. Then they end."""
        return None


def checked_timeout(timeout: float | None) -> float:
    """Check a time-out as every call of `System` does.

    Args:
        timeout: Seconds, or None for no limit. A negative one has run out, as `end - now` has when it is late.

    Returns:
        Seconds, from 0 to infinity.

    Raises:
        InvalidValue: It is not a number.
    """
    if timeout is None:
        return math.inf
    if not isinstance(timeout, (float, int, Decimal, Real)) or math.isnan(timeout):
        raise InvalidValue(
            f"`timeout` must be a number of seconds, or None for no limit, not {timeout!r:.80}"
        )
    return max(float(timeout), 0.0)
