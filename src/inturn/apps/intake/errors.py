"""How intake tells people what is wrong with their input."""

from collections.abc import Collection, Sequence
from itertools import islice
from typing import Any

from inturn import InvalidValue

_SHOWN_CHARACTERS = 60
_SHOWN_ITEMS = 30


class BadFile(InvalidValue):
    """The file, or the options given with it, cannot be applied. Nothing has been applied.

    Its text is a complete message for the user: what is wrong, where, and how to fix it.

    Attributes:
        questions: The same as data, if options can answer it. Each has a `text` and `choices`. A choice has a
            `label`, and `applied_to(options)` gives the options with that answer. If a question `is_unproved`,
            its first choice may be wrong.
    """

    questions: Sequence[Any] = ()  # of `questions.Question`, which builds on this module


def printable(text: str) -> str:
    """`text` with control characters escaped, so that printing it cannot send commands to a terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def quoted(text: str) -> str:
    """A cell or a header, quoted and shortened for a message."""
    cut = "..." if len(text) > _SHOWN_CHARACTERS else ""
    return f'"{printable(text[:_SHOWN_CHARACTERS])}{cut}"'


def listed(texts: Collection[str]) -> str:
    more = f" and {len(texts) - _SHOWN_ITEMS:,} more" if len(texts) > _SHOWN_ITEMS else ""
    return ", ".join(map(quoted, islice(texts, _SHOWN_ITEMS))) + more
