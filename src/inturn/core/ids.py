"""Message ids: those that callers give, those made for them, and those of a turn's sends."""

import hashlib
import os
from collections.abc import Callable

from inturn.core import limits
from inturn.core.codec import encode
from inturn.core.errors import InvalidValue
from inturn.core.records import ReceiptRecord

#: Ids that engines make start with this, so that no caller can take one first.
INTERNAL = "inturn:"
_new_hash = hashlib.blake2b(digest_size=16).copy  # every send needs one, and a copy is quicker to make


def check_id(id: str) -> None:
    """Check that a caller may give a message this id.

    Args:
        id: The id to check.

    Raises:
        InvalidValue: It is not text, is empty or too long, or starts with "inturn:".
    """
    checked_id(id)


def checked_id(id: str) -> str:
    """`check_id`, which also returns the id as plain text."""
    if not (type(id) is str and id.isascii() and 0 < len(id) <= limits.ID.most):
        id = limits.ID.check_text(id)
    if id.startswith(INTERNAL):
        raise InvalidValue(f"ids that start with {INTERNAL!r} are inturn's own; choose another than {id!r}")
    return id


def generate(now: int, random: Callable[[int], bytes] = os.urandom) -> str:
    """A fresh id, ordered by time, that a caller may give again to repeat the message safely."""
    return f"{now:014x}{random(9).hex()}"


def name_sends(receipt: ReceiptRecord) -> None:
    """Give a turn's sends their cause, and ids that are the same each time, so that sending twice is safe.

    The turn number is part of the id because a dead letter and its retry are two turns of one message.
    """
    cause = receipt.message.ref
    for position, sent in enumerate(receipt.sends):
        sent.id, sent.cause = INTERNAL + digest(*cause, receipt.turn, position), cause


def digest(*parts: str | int | tuple[str | int, ...]) -> str:
    """32 hex digits that stand for `parts`."""
    hash = _new_hash()
    hash.update(encode(parts))
    return hash.hexdigest()
