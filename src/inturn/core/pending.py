"""Deferred replies: a turn commits, and a later turn of the same actor gives its outcome.

Until then the actor's record lists the message, with what the later turn needs to know of it. So resolving
takes no read of the old receipt. The engine gets the outcome with the later turn, and stores both together.
"""

import operator
import typing
from functools import reduce
from types import UnionType
from typing import Any, NewType

from inturn.core import limits
from inturn.core.codec import encode
from inturn.core.errors import InvalidValue, LimitExceeded, Refused
from inturn.core.origins import origin_of
from inturn.core.records import Envelope, PendingReply

#: What `ctx.defer()` returns, and `ctx.resolve` takes. It is text, so it can be kept in an actor's state.
Pending = NewType("Pending", str)


def with_pending(pending: dict[str, PendingReply] | None, message: Envelope) -> dict[str, PendingReply]:
    """An actor's pending replies, with that of `message` added."""
    more = {**(pending or {}), message.id: PendingReply(message.handler, message.then, origin_of(message))}
    try:
        limits.PENDING.check(len(more))
        limits.PENDING_SIZE.check(len(encode(more)))
    except LimitExceeded as error:
        # A failure would halt the key, and so hold back the very turns that resolve its replies.
        raise Refused("too_many_waiting", why=str(error)) from None
    return more


def refuse_as_reply(pending: dict[str, PendingReply] | None, reply: object) -> None:
    """For a turn that did not defer. A `Pending` is text, so its caller would get that for a real reply."""
    if pending and isinstance(reply, str) and reply in pending:
        raise InvalidValue(
            "the handler returned the Pending of an earlier message. Each message that is to wait needs its "
            "own `ctx.defer()`; keep them in a list"
        )


def reply_annotation(annotation: Any) -> Any:
    """What callers get from a handler with this return annotation: `str | Pending` gives `str`."""
    if annotation is Pending:
        return Any
    is_union = typing.get_origin(annotation) in (typing.Union, UnionType)
    if is_union and Pending in (members := typing.get_args(annotation)):
        return reduce(operator.or_, (member for member in members if member is not Pending))
    return annotation
