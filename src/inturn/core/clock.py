"""The clock of a store, and time-outs on it."""

import math
from decimal import Decimal
from numbers import Real

from inturn.core.errors import InvalidValue

#: How many seconds a call waits if it is given no `timeout`.
DEFAULT_TIMEOUT = 30.0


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
