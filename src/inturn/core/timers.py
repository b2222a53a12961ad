"""When a named timer counts. Engines leave a cancelled one where it is, and drop it when it comes due."""

from typing import Any

from inturn.core.records import ActorRecord, Envelope


def is_cancelled(record: ActorRecord, message: Envelope) -> bool:
    """Whether a message that has had no turn is a timer that its actor has cancelled or replaced."""
    if not message.timer:
        return False
    # Rule: a timer's name stands for the one message that set it last, and any other is stale.
    # Test: test_a_replaced_timer_does_not_fire_in_the_place_of_its_successor
    name, turn = message.timer
    return not (record.timers and name in record.timers and record.timers[name][0] == turn)


def timers_after(record: ActorRecord, message: Envelope, tick: Envelope | None) -> dict[str, Any] | None:
    """The actor's timers once `message` has had its turn. `tick` is the next one of a timer that recurs."""
    if not (message.timer and record.timers):
        return record.timers
    if tick:
        return {**record.timers, message.timer[0]: (record.turns + 1, tick.due)}
    return {name: timer for name, timer in record.timers.items() if name != message.timer[0]} or None
