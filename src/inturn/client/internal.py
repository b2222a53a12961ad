"""What inturn's own HTTP API and commands need from a store, beyond its public methods.

This is not public API, and it may change in any release. It is the only way for `web/` and `cli/` to get past
`System`, so they never see an engine.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from inturn.client.system import actor_status, unconfirmed
from inturn.client.views import Receipt
from inturn.client.waiting import Deadline
from inturn.core import limits, spans
from inturn.core.codec import masked
from inturn.core.records import NEW_ACTOR, Ref

if TYPE_CHECKING:
    from inturn.client.system import System
    from inturn.client.ticket import Ticket
    from inturn.client.views import ActorStatus
    from inturn.core.actor import ActorSpec
    from inturn.core.engine import Activity
    from inturn.core.errors import Timeout
    from inturn.core.handlers import HandlerSpec, Message


class Internals:
    """A view of an open system, such as `Internals(system).types`. It costs nothing to make."""

    def __init__(self, system: System) -> None:
        self._system, self._engine, self._catalog = system, system._engine, system._catalog

    # The app

    @property
    def types(self) -> Mapping[str, ActorSpec]:
        """The app's actor types, by their stored names."""
        return self._catalog.types

    def actor_type(self, type: str) -> ActorSpec:
        """Raises NotUnderstood, with the names that the app has, if it lacks this one."""
        return self._catalog.actor(type)

    def public_handler(self, type: str, handler: str) -> HandlerSpec:
        """A handler that HTTP may call. Raises NotUnderstood for any other."""
        return self._catalog.public_handler(type, handler)

    # What the store can do

    @property
    def sees_waiting_mail(self) -> bool:
        """Whether every accepted message has a receipt at once, so that an id with none is unknown."""
        return self._engine.sees_waiting_mail

    @property
    def needs_runner(self) -> bool:
        """Whether turns happen only while some process has the store open with `run=True`."""
        return self._engine.needs_runner

    def now(self) -> int:
        """The store's clock, in microseconds since 1970."""
        return self._engine.clock.now()

    def new_id(self) -> str:
        """An id for a message that the caller gave none."""
        return self._engine.clock.new_id()

    # Within a time-out

    def send_within(self, message: Message[Any], id: str, timeout: float) -> Ticket[Any]:
        """`System.send`, which raises Timeout if the store has not accepted the message in time."""
        deadline = Deadline(self._engine, timeout)
        ticket, envelope = self._system._prepare(message, id, None)
        try:
            self._engine.submit([envelope], eager=False).result(deadline.limit)
        except TimeoutError:
            raise unconfirmed(ticket, deadline) from None
        return ticket

    def close_in_a_hurry(self) -> None:
        """Close the store without starting any further turn, as after Ctrl-C."""
        self._engine.close(finish=False)

    # Reading

    def describe_all(self, type: str, *, prefix: str, after: str) -> Iterator[ActorStatus]:
        """`System.describe` of each key above `after` that starts with `prefix`, in order."""
        limits.KEY.check(len(max(after, prefix).encode()))
        found = spans.actors(self._engine, type, prefix, after)
        return (actor_status(self._engine, self._catalog, type, *pair) for pair in found)

    def receipts(self, refs: Sequence[Ref]) -> list[Receipt]:
        """The receipts that these messages have, in one read."""
        return [Receipt(self._catalog, record) for record in self._engine.receipts(refs) if record]

    def dead_letters(self, after: int) -> Iterator[Receipt]:
        """The dead letters whose turn was later than this time, oldest first."""
        return (Receipt(self._catalog, record) for record in self._engine.dead_letters(after))

    def stored_state(self, type: str, key: str) -> dict[str, Any]:
        """An actor's state as plain JSON, which can be read without its class."""
        return dict(json.loads(masked((self._engine.actor(type, key) or NEW_ACTOR).state) or "{}"))

    def halted_by(self, type: str, key: str) -> str | None:
        """The id of the dead letter that halts an actor, if one does."""
        return (self._engine.actor(type, key) or NEW_ACTOR).halted or None

    def count_halted(self) -> int:
        """How many actors are halted. `System.status` lists only the first ones."""
        return sum(bool(record.halted) for _, _, record in self._engine.troubled())

    def check_alive(self) -> None:
        """Raise StoreError if this process can take no more turns."""
        self._engine.check_alive()

    def is_idle(self) -> bool:
        """Whether only future timers and halted actors' messages are left."""
        return self._engine.is_idle()

    def activity(self, starts: range) -> Activity | None:
        """Turns in each span of time that begins at one of `starts`, or None if counting would be costly."""
        return self._engine.activity(list(self.types), starts)

    @staticmethod
    def time_of(receipt: Receipt) -> int:
        """When a message had its turn, in microseconds since 1970."""
        return receipt._record.at

    @staticmethod
    def is_unconfirmed(timeout: Timeout) -> bool:
        """Whether a wait ran out before the store had accepted its message."""
        return timeout.unconfirmed
