"""The methods of `System` with which an operator watches and repairs a store."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Any

from inturn.client.base import ActorType, SystemBase, checked_ref
from inturn.client.reading import actor_status
from inturn.client.ticket import Ticket
from inturn.client.views import Receipt, StoreStatus
from inturn.core.catalog import Catalog
from inturn.core.engine import Engine
from inturn.core.events import PUBLISHERS
from inturn.core.records import SECOND, Ref
from inturn.core.turns import refuse_inside_a_turn

_STUCK_SHOWN = 100


def unknown_types_notes(engine: Engine, catalog: Catalog) -> list[str]:
    """A warning if the store has types that the App lacks. A renamed class would read as new keys, with no error."""
    # The publishers of a link that was removed stay in the store, and hold no state.
    types = [type for type in engine.other_types(catalog.types) if not type.startswith(PUBLISHERS)]
    if not types:
        return []
    return [
        f"The store has actors of {'types' if types[1:] else 'a type'} that this App lacks: {', '.join(types)}. "
        f'Use the App that has them or, if a class was renamed, give it its stored name, as in name="{types[0]}".'
    ]


class Operating(SystemBase):
    def status(self) -> StoreStatus:
        """Check how the whole store is doing.

        Returns:
            The backlog, the oldest wait, counts of timers and dead letters, and the first blocked actors.
            Its notes name the stored types that the App lacks.
        """
        backlog = self._engine.backlog()
        oldest = backlog.oldest_at and max(self._engine.now() - backlog.oldest_at, 0) / SECOND
        stuck = [
            actor_status(self._engine, self._catalog, *actor)
            for actor in islice(self._engine.troubled(), _STUCK_SHOWN)
        ]
        dead = self._engine.count_dead_letters()
        notes = [*backlog.notes, *unknown_types_notes(self._engine, self._catalog)]
        return StoreStatus(backlog.waiting, oldest, backlog.timers, dead, stuck, notes)

    def dead_letters(self) -> Iterator[Receipt]:
        """List the messages that used up their attempts.

        Returns:
            Their receipts, oldest first.
        """
        return (Receipt(self._catalog, record) for record in self._engine.dead_letters())

    def retry(self, type: ActorType, key: str, id: str) -> Ticket[Any]:
        """Give a dead letter new attempts. If it halted its actor, it runs before the waiting messages.

        Args:
            type: The actor's class, or its stored name.
            key: The actor's key.
            id: The dead letter's id.

        Returns:
            A ticket for the new outcome.

        Raises:
            InvalidValue: The message is not a dead letter.
        """
        return self._revive(checked_ref(type, key, id), skip=False)

    def skip(self, type: ActorType, key: str, id: str) -> Ticket[Any]:
        """Give up a dead letter for good. An actor that it halted goes on.

        Args:
            type: The actor's class, or its stored name.
            key: The actor's key.
            id: The dead letter's id.

        Returns:
            The message's ticket.

        Raises:
            InvalidValue: The message is not a dead letter, or its handler has `skippable=False`.
        """
        return self._revive(checked_ref(type, key, id), skip=True)

    def _revive(self, ref: Ref, *, skip: bool) -> Ticket[Any]:
        refuse_inside_a_turn()
        self._engine.revive(ref, skip=skip)
        return Ticket(self._engine, self._catalog, ref)
