"""Where a message comes from. Its idempotency key and the ids of its events derive from that, and from the store.

A store that is restored from a backup takes turns again, at other times, in another order and under other ids.
An origin depends on none of those, so a call that is repeated has the key that it had before.

    the message          has its origin from
    -------------------  ---------------------------------------------------------------------------------
    a caller's           its type, key and id. If it has no id, the one that it gets is never given again
    a send or a timer    its sender's origin, its type, handler's first name and key, and its number among such sends
    a `then`             the origin of the message that it follows
    a Cron tick          its actor, its timer's name and its due time
    a workflow's step    the origin of the run's start, the count of restarts, and its number
    a retry              itself: it keeps the origin that it had

All of this is part of the stored format, since a change would give a repeated call a new key.
No engine drops a message because of its origin. Only ids make a message a duplicate.
"""

import re
from collections.abc import Callable, Iterable

from inturn.core.ids import INTERNAL, digest
from inturn.core.records import Envelope

_INTERNAL_ID = re.compile(f"{INTERNAL}[0-9a-f]+")


def _parts(message: Envelope) -> tuple[str | int, ...]:
    # Rule: a message that has an origin is known by nothing else.
    # Test: test_after_a_restore_each_call_is_paid_once
    if message.origin:
        return (message.origin,)
    # It is a caller's, or formats 1 and 2 stored it. A restored store hands out its internal ids again, and
    # the time tells those messages apart.
    return message.type, message.key, message.id, message.sent_at if message.id.startswith(INTERNAL) else 0


def origin_of(message: Envelope) -> str:
    """32 hex digits that no other message of the store has."""
    return message.origin or digest(*_parts(message))


def idempotency_key(store_id: str, message: Envelope) -> str:
    return digest(store_id, *_parts(message))


def of_then(followed: str) -> str:
    """The origin of the `then` of the message with this origin."""
    return digest(followed, "then")


def of_step(start: str, restarts: int, number: int) -> str:
    """The origin of a step of the run whose first message had the origin `start`."""
    return digest(start, "step", restarts, number)


def give_to(sends: Iterable[Envelope], sender: Envelope, first_name: Callable[[Envelope], str]) -> None:
    """Give an origin to those of a turn's sends that have none yet. `first_name` is that of the `Catalog`."""
    start = _parts(sender)
    numbers: dict[tuple[str, str, str], int] = {}
    for sent in sends:
        if sent.origin:
            continue
        # Rule: a tick's origin has its due time. Counted along its series, a new bill would get the key of a paid one.
        # Test: test_a_tick_that_is_new_after_a_restore_has_a_new_key
        if sent.cron and sent.timer:
            sent.origin = digest(sent.type, sent.key, "tick", sent.timer[0], sent.due)
            continue
        key = sent.key
        # Rule: an id that an engine gave is no part of an origin, also where a handler has put it in a key.
        # Test: test_after_a_restore_each_call_is_paid_once
        if INTERNAL in key:
            key = _INTERNAL_ID.sub(INTERNAL, key)
        target = sent.type, first_name(sent), key
        number = numbers[target] = numbers.get(target, 0) + 1
        sent.origin = digest(start, target, number)
