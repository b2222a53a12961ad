"""The methods of `System` that read actors. None takes a turn."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime
from functools import partial
from typing import cast

from inturn.client.base import (
    A,
    ActorType,
    SystemBase,
    checked_address,
    checked_class,
    type_name,
)
from inturn.client.views import ActorStatus, Receipt, Sent
from inturn.core import limits, reads, spans
from inturn.core.catalog import Catalog
from inturn.core.engine import Engine
from inturn.core.errors import NotUnderstood
from inturn.core.history import completed
from inturn.core.records import NEW_ACTOR, ActorRecord, as_datetime
from inturn.core.state import NeedsHistory
from inturn.core.turns import why_waiting
from inturn.core.values.forms import plain


class Reading(SystemBase):
    def state(self, type: type[A], key: str) -> A:
        """Read an actor's state.

        Args:
            type: The actor's class.
            key: The actor's key.

        Returns:
            A copy of the state, or the defaults for a key that has had no message.

        Raises:
            NotUnderstood: The stored state was written for other code.
        """
        cls, record = checked_class(type), self._engine.actor(*checked_address(type, key)) or NEW_ACTOR
        return load_state(self._engine, self._catalog, cls, key, record)

    def keys(self, type: ActorType, *, after: str = "", prefix: str = "") -> Iterator[str]:
        """List the keys of a type.

        Args:
            type: The actors' class, or its stored name.
            after: Start above this key.
            prefix: List only the keys that start with this. The others are not read.

        Returns:
            The keys, in code point order.
        """
        after = reads.check_after_key(after)
        return (
            key for key, _ in spans.actors(self._engine, type_name(type), spans.checked_prefix(prefix), after)
        )

    def states(self, type: type[A], *, after: str = "", prefix: str = "") -> Iterator[A]:
        """Read the state of every key of a type.

        Args:
            type: The actors' class.
            after: Start above this key.
            prefix: Read only the keys that start with this.

        Returns:
            A copy of each state, in the order of the keys.

        Raises:
            NotUnderstood: A stored state was written for other code.
        """
        after = reads.check_after_key(after)
        records = spans.actors(
            self._engine, type_name(checked_class(type)), spans.checked_prefix(prefix), after
        )
        return (load_state(self._engine, self._catalog, type, key, record) for key, record in records)

    def history(
        self,
        type: ActorType,
        key: str,
        *,
        newest_first: bool = False,
        after: str | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
    ) -> Iterator[Receipt]:
        """Read the messages that an actor has handled.

        Args:
            type: The actor's class, or its stored name.
            key: The actor's key.
            newest_first: Start from the latest turn.
            after: The id of the last receipt that you have, to get those that follow it.
            since: Only the turns at or after this time. The history before it is skipped, not read.
            until: Only the turns before this time.

        Returns:
            A receipt for each turn.

        Raises:
            InvalidValue: The history has no id `after`, a time has no zone, or `since` is after `until`.
        """
        address = check_history(type, key, after=after)
        span = spans.checked_span(since, until)
        records = spans.history(self._engine, *address, span, newest_first=newest_first, after=plain(after))
        return (Receipt(self._catalog, record) for record in records)

    def describe(self, type: ActorType, key: str) -> ActorStatus:
        """Read all about one actor, even if this code cannot read its state.

        Args:
            type: The actor's class, or its stored name.
            key: The actor's key.

        Returns:
            Its state, turn count and timers, and why its messages wait.
        """
        address = checked_address(type, key)
        return actor_status(self._engine, self._catalog, *address, self._engine.actor(*address) or NEW_ACTOR)

    def mail(self, type: ActorType, key: str, limit: int = 100) -> list[Sent]:
        """List the messages that wait for an actor. On AWS, only a halted actor's can be seen.

        Args:
            type: The actor's class, or its stored name.
            key: The actor's key.
            limit: The most messages to return.

        Returns:
            The first messages, in order.

        Raises:
            InvalidValue: `limit` is not a whole number from 0.
        """
        reads.check_limit(limit)
        return [
            Sent(self._catalog, message) for message in self._engine.mail(*checked_address(type, key), limit)
        ]


def check_history(
    type: ActorType,
    key: str,
    *,
    after: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    **_: object,
) -> tuple[str, str]:
    """Check the arguments of `history` without reading the store, and return the actor's address."""
    if after is not None:
        limits.ID.check_text(after)
    spans.checked_span(since, until)
    return checked_address(type, key)


def load_state(engine: Engine, catalog: Catalog, type: type[A], key: str, record: ActorRecord) -> A:
    spec = type.__inturn__
    try:
        fields, _ = spec.state.load(record)
    except NeedsHistory:
        read_history = partial(engine.history, newest_first=False, after=None)
        fields, _ = spec.state.load(completed(catalog, spec, key, record, read_history))
    return cast(A, spec.instance(key, fields))


def actor_status(engine: Engine, catalog: Catalog, type: str, key: str, record: ActorRecord) -> ActorStatus:
    try:
        state = load_state(engine, catalog, catalog.actor(type).cls, key, record)
    except NotUnderstood:
        state = None
    timers = {name: as_datetime(due) for name, (_, due) in (record.timers or {}).items()}
    halted, why = bool(record.halted), why_waiting(record)
    return ActorStatus(type, key, state, record.turns, halted, why, timers, record.paused, record.pruned)
