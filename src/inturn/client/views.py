"""Stored records as users read them: typed, and with nothing of the engine in them."""

from __future__ import annotations

from datetime import datetime
from typing import Generic, Literal, TypeVar

from msgspec import Struct

from inturn.core.actor import Actor
from inturn.core.receipts import Receipt as Receipt
from inturn.core.receipts import Sent as Sent

A = TypeVar("A", bound=Actor, covariant=True)


class Answer(Struct, frozen=True, gc=False):
    """What came of one message of `run_waves`.

    Attributes:
        id: The message's id.
        status: "done", "refused", "conflict" if the id belongs to another message, or "failed".
        replayed: Whether it had its outcome before this call.
        reason: The refusal's code, or what went wrong.
    """

    id: str
    status: Literal["done", "refused", "conflict", "failed"]
    replayed: bool = False
    reason: str = ""


class Found(Struct, Generic[A], frozen=True):
    """One result of `system.find`.

    Attributes:
        key: Its key.
        state: A copy of its state.
        changed_at: When a turn last changed that state. None only if the key has had no turn.
        position: Give it as `after` to get the results that follow this one. It is text that fits in a URL.
    """

    key: str
    state: A
    changed_at: datetime | None
    position: str


class ActorStatus(Struct, frozen=True):
    """One actor at one moment, as `system.describe` returns it.

    Attributes:
        type: The stored name of its type.
        key: Its key.
        state: Its state after `turns` turns, or None if this code cannot read it.
        turns: How many turns it has had.
        halted: Whether a dead letter stops it.
        why_waiting: Why its messages are blocked, or None if they are not.
        timers: When each timer is due, by name.
        paused: Whether an operator has paused it.
        pruned: How many of its first turns were pruned. Its history starts above that turn.
        halted_by: The id of the dead letter that stops it, or None.
    """

    type: str
    key: str
    state: Actor | None
    turns: int
    halted: bool
    why_waiting: str | None
    timers: dict[str, datetime]
    paused: bool = False
    pruned: int = 0
    halted_by: str | None = None


class StoreStatus(Struct, frozen=True):
    """How the store is doing, as `system.status` returns it.

    Attributes:
        backlog: How many messages wait for their turn.
        oldest_wait_seconds: How long the oldest has waited, or None if none waits or the engine cannot tell.
        timers: How many timers and delayed messages are not due yet.
        dead_letters: How many messages used up their attempts.
        stuck: The first 100 actors whose messages are blocked.
        notes: Remarks for an operator, such as which counts are estimates.
    """

    backlog: int
    oldest_wait_seconds: float | None
    timers: int
    dead_letters: int
    stuck: list[ActorStatus]
    notes: list[str]
