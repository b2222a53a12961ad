"""How intake tells people what is wrong with their input."""

from collections.abc import Collection
from itertools import islice

from inturn import InvalidValue

_SHOWN_CHARACTERS = 60
_SHOWN_ITEMS = 30


class BadFile(InvalidValue):
    """The file, or the options given with it, cannot be applied. Nothing has been applied.

    `str()` of it is a finished message: what is wrong, where, and how to mend it.
    """


def printable(text: str) -> str:
    """`text` with control characters spelled out, so that it cannot drive a terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def quoted(text: str) -> str:
    """A cell or a header as it stands in a message."""
    cut = "..." if len(text) > _SHOWN_CHARACTERS else ""
    return f'"{printable(text[:_SHOWN_CHARACTERS])}{cut}"'


def listed(texts: Collection[str]) -> str:
    more = f" and {len(texts) - _SHOWN_ITEMS:,} more" if len(texts) > _SHOWN_ITEMS else ""
    return ", ".join(map(quoted, islice(texts, _SHOWN_ITEMS))) + more
