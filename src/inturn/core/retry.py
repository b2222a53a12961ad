"""How often a message that fails is tried, and how long it waits in between."""

from datetime import timedelta

from inturn.core import ids, limits
from inturn.core.errors import DefinitionError
from inturn.core.records import SECOND, Envelope

FIRST_BACKOFF = SECOND // 4
LONGEST_BACKOFF = 300 * SECOND
# Each attempt on AWS is a delivery, and SQS allows a message 1,000 of those.
MOST_ATTEMPTS = 500


class Retry:
    """One handler's attempts and back-off: `@handler(retry=Retry(...))`.

    The back-off starts at `first` and doubles after each failure, up to `longest`. Each wait is between half
    of the back-off and all of it, so that keys which failed together do not all try again together.

    Args:
        attempts: Failures before a message is a dead letter, from 1 to 500. By default, the class's
            `max_attempts`, or its default.
        first: The back-off after the first failure, as seconds or a `timedelta`.
        longest: The longest back-off. By default 5 minutes, or `first` if that is longer.

    Raises:
        DefinitionError: A value is out of range, or `longest` is shorter than `first`.

    Example:
        @handler(retry=Retry(attempts=20, first=1, longest=600))
        async def pay(self, amount: Decimal) -> str: ...
    """

    attempts: int | None
    first: float
    longest: float

    def __init__(
        self,
        *,
        attempts: int | None = None,
        first: timedelta | float = FIRST_BACKOFF / SECOND,
        longest: timedelta | float | None = None,
    ) -> None:
        if attempts is not None and (type(attempts) is not int or not 1 <= attempts <= MOST_ATTEMPTS):
            raise DefinitionError(f"`attempts` of a Retry must be 1 to {MOST_ATTEMPTS}, not {attempts!r}")
        self.attempts = attempts
        self.first = checked_seconds("`first` of a Retry", first)
        if longest is None:
            longest = max(self.first, LONGEST_BACKOFF / SECOND)
        self.longest = checked_seconds("`longest` of a Retry", longest)
        if self.longest < self.first:
            raise DefinitionError(f"{self!r} cannot work: `longest` is shorter than `first`")

    def __repr__(self) -> str:
        return f"Retry(attempts={self.attempts}, first={self.first:g}, longest={self.longest:g})"


def checked_seconds(what: str, given: object) -> float:
    """A length of time in a handler's definition, in seconds."""
    seconds = given.total_seconds() if isinstance(given, timedelta) else given
    if (
        isinstance(seconds, bool)
        or not isinstance(seconds, int | float)
        or not 0 < seconds <= limits.DELAY.most
    ):
        raise DefinitionError(
            f"{what} must be a timedelta or a number of seconds, above 0 and at most "
            f"{timedelta(seconds=limits.DELAY.most).days:,} days, not {given!r}"
        )
    return seconds


def backoff(retry: Retry | None, message: Envelope, turn: int, failures: int) -> int:
    """How many microseconds a message waits after its latest failure. `turn` is the turn that it would be."""
    if retry is None:
        return min(FIRST_BACKOFF << (failures - 1), LONGEST_BACKOFF)
    seconds = min(retry.first * 2.0 ** (failures - 1), retry.longest)
    # The jitter is a hash, so a test gets the same waits in every run. It leaves out the id, which may be random.
    jitter = int(ids.digest(message.type, message.key, turn, failures)[:8], 16) / 16**8
    return max(round(seconds * (1 + jitter) / 2 * SECOND), 1)
