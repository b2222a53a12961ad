"""The one table of limits. Sizes are UTF-8 bytes of the encoded value, and fit inside AWS's own."""

from typing import NamedTuple

from inturn.core.errors import InvalidValue, LimitExceeded

KB = 1024


class Limit(NamedTuple):
    what: str
    most: int
    unit: str

    def exceeded(self, actual: float) -> LimitExceeded:
        return LimitExceeded(f"the limit on {self.what} is {self.most:,} {self.unit}, and this is {actual:,}")

    def check(self, actual: float) -> None:
        if actual > self.most:
            raise self.exceeded(actual)

    def check_text(self, text: object) -> str:
        """Accept only Unicode text that is neither empty nor past this limit.

        Use what it returns. A subclass of str, such as an enum, may hash, format and encode in its own way.
        """
        if not isinstance(text, str) or not text:
            raise InvalidValue(f"{self.what} must be a str that is not empty, not {text!r:.80}")
        # Rule: a key, an id or a name is its plain text, whatever its class.
        # Test: test_names_of_any_text_class_are_plain
        text = str.__str__(text)
        try:
            self.check(len(text.encode()))
        except UnicodeEncodeError:
            raise InvalidValue(f"{self.what} must be valid Unicode, and {text!r:.80} is not") from None
        return text


def checked_switch(name: str, value: bool) -> bool:
    """Text, as from an environment variable, is refused: Python takes "false" for true."""
    if isinstance(value, str | bytes):
        raise InvalidValue(f"`{name}` must be True or False, not the text {value!r:.80}")
    return bool(value)


KEY = Limit("a key", 512, "bytes")
ID = Limit("an id", 256, "bytes")
NAME = Limit("a name", 128, "bytes")
CODE = Limit("a refusal's code", 128, "bytes")
MESSAGE = Limit("a message", 64 * KB, "bytes")
REPLY = Limit("a reply", 64 * KB, "bytes")
STATE = Limit("an actor's state", 256 * KB, "bytes")
SENDS_SIZE = Limit("a turn's sends", 200 * KB, "bytes")
SENDS = Limit("a turn's sends", 500, "messages")
DELAYED_SENDS = Limit("a turn's delayed sends", 25, "messages")
TIMERS = Limit("an actor's named timers", 200, "timers")
# One turn may resolve them all, and each takes one of the 100 writes of a DynamoDB transaction.
PENDING = Limit("an actor's pending replies", 90, "replies")
PENDING_SIZE = Limit("the ids and `then` messages of an actor's pending replies", 80 * KB, "bytes")
# Each takes one more of those writes.
INDEXES = Limit("a type's indexes", 5, "indexes")
HOPS = Limit("a chain of sends", 1000, "hops")
HOPS_TO_FINISH = Limit("a chain of sends from a handler that may not be skipped", 10_000, "hops")
DELAY = Limit("a delay", 3660 * 24 * 3600, "seconds")
LINKS = Limit("an app's links", 20, "links")
NESTING = Limit("the nesting of a value", 64, "levels")

# What each send adds to SENDS_SIZE beyond its key, names and arguments: its id and its framing.
SEND_OVERHEAD_BYTES = 128
# In microseconds. It is longer than a message can stay in SQS: 14 days in a queue, and 14 among its dead letters.
SHORTEST_RETAIN = 30 * 24 * 3600 * 1_000_000
TRACEBACK_CHARACTERS = 4000
DECIMAL_DIGITS = 100
