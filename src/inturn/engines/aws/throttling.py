"""Waiting for throttling to end. The SDK's own retries give up within a second or two."""

from collections.abc import Callable
from typing import TypeVar

from inturn.core.records import SECOND
from inturn.engines.aws.errors import AwsError
from inturn.engines.aws.world import World

T = TypeVar("T")

_CODES = ("Throttling", "ProvisionedThroughputExceeded", "RequestLimitExceeded", "UnprocessedKeys")
_FIRST_PAUSE_SECONDS = 1.0
_LONGEST_PAUSE_SECONDS = 8.0


def is_throttling(code: str) -> bool:
    """Whether the code of an error, or of a reason for a cancelled transaction, means "too fast"."""
    return code.startswith(_CODES)


def outlast_throttling(world: World, until: int, call: Callable[[], T]) -> T:
    """Make a call. While it is throttled, repeat it with growing, jittered pauses, up to the time `until`."""
    pause = _FIRST_PAUSE_SECONDS
    while True:
        try:
            return call()
        except AwsError as error:
            seconds_left = (until - world.now()) / SECOND
            if seconds_left <= 0 or not is_throttling(error.code):
                raise
        world.sleep(min(pause * (0.5 + world.random(1)[0] / 256), seconds_left))
        pause = min(pause * 3, _LONGEST_PAUSE_SECONDS)
