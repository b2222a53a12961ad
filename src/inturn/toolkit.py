"""For people who build a tool that works on any App, as the command line and the HTTP API do.

A program that only uses its own actors needs nothing from here.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from inturn.app import (
    App,
    as_one_shot,
    back_up,
    check_runs_here,
    is_part_of_store,
    is_path,
    load_app,
    postgres_schema,
    redrive_store,
    require_extra,
    waiting_for_locks,
    would_be_made,
)
from inturn.core import limits, tracing
from inturn.core.actor import Actor, ActorSpec
from inturn.core.cached import cached
from inturn.core.clock import DEFAULT_TIMEOUT, checked_timeout
from inturn.core.codec import encode, masked, shown_fields
from inturn.core.errors import DeadLettered, InvalidValue, Refused
from inturn.core.finding import Query, field_of
from inturn.core.handlers import HandlerSpec, Message
from inturn.core.ids import INTERNAL
from inturn.core.receipts import Receipt
from inturn.core.records import NEW_ACTOR, Ref, Status, as_datetime
from inturn.core.safecsv import write_csv
from inturn.core.state import FromHistory
from inturn.core.urls import shown_url
from inturn.core.values.schemas import Schemas

if TYPE_CHECKING:
    from inturn.client.asynchronous import AsyncSystem
    from inturn.client.system import System
    from inturn.client.ticket import Ticket
    from inturn.client.views import ActorStatus, Found

__all__ = [
    "DEFAULT_TIMEOUT",
    "INTERNAL",
    "Activity",
    "ActorSpec",
    "Asked",
    "FromHistory",
    "HandlerSpec",
    "Ref",
    "Schemas",
    "Status",
    "activity",
    "actor_spec",
    "as_one_shot",
    "ask",
    "back_up",
    "begin_ask",
    "cached",
    "check_alive",
    "check_runs_here",
    "checked_timeout",
    "close_in_a_hurry",
    "count_halted",
    "encode",
    "find",
    "handler_spec",
    "has_cheap_waves",
    "is_idle",
    "is_part_of_store",
    "is_path",
    "is_tracing",
    "limits",
    "load_app",
    "masked",
    "needs_runner",
    "new_id",
    "postgres_schema",
    "receipts",
    "redrive_store",
    "require_extra",
    "sees_waiting_mail",
    "shown_fields",
    "shown_url",
    "stored_name",
    "stored_state",
    "types_of",
    "waiting_for_locks",
    "would_be_made",
    "write_csv",
]

# Types and handlers


def types_of(app: App | System | AsyncSystem) -> Mapping[str, ActorSpec]:
    """Describe an app's actor types, by their stored names.

    Args:
        app: An App, or a store that was opened with it.
    """
    return app._catalog.types


def actor_spec(app: App | System | AsyncSystem, type: str) -> ActorSpec:
    """Describe one actor type.

    Args:
        app: An App, or a store that was opened with it.
        type: The type's stored name.

    Raises:
        NotUnderstood: The app lacks it. The text lists the types that it has.
    """
    return app._catalog.actor(type)


def handler_spec(
    app: App | System | AsyncSystem, type: str, handler: str, *, public: bool = False
) -> HandlerSpec:
    """Describe one handler.

    Args:
        app: An App, or a store that was opened with it.
        type: The type's stored name.
        handler: The handler's stored name, or an alias.
        public: Accept only a handler with `public=True`, and name no other in the error.

    Raises:
        NotUnderstood: The app lacks it. The text lists those that it has.
    """
    return (app._catalog.public_handler if public else app._catalog.handler)(type, handler)


def stored_name(cls: type[Actor]) -> str:
    """The name that an actor type has in the store.

    Args:
        cls: The actor's class.
    """
    return cls.__inturn__.name


# Sending


class Asked(Struct, frozen=True):
    """The outcome of `ask`.

    Attributes:
        reply: What the handler returned, or None if it refused.
        refusal: What it raised to say no, or None.
        replayed: Whether the id had been sent before, so that this is the outcome of the first time.
    """

    reply: Any
    refusal: Refused | None
    replayed: bool


async def ask(system: AsyncSystem, message: Message[Any], id: str, timeout: float | None) -> Asked:
    """`AsyncSystem.ask`, which also tells whether the outcome is replayed. So a refusal is returned, not raised.

    Args:
        system: The open store.
        message: What to send.
        id: The message's id.
        timeout: Seconds to wait, or None for no limit.

    Raises:
        InturnError: Any other error of `ask`. A `DeadLettered` has `replayed` in its `ticket`.
    """
    from inturn.client.faces import async_tickets

    ticket, record, ending = await system._ask(message, id, timeout)
    if ending.status == "done":
        return Asked(ticket._reply(record, ending), None, ticket.replayed)
    if isinstance(error := ticket._error(ticket._ref, ending), Refused):
        return Asked(None, error, ticket.replayed)
    if isinstance(error, DeadLettered):
        error.ticket.replayed = ticket.replayed
    with async_tickets(system):
        raise error


def begin_ask(system: System, message: Message[Any], id: str, timeout: float) -> Ticket[Any]:
    """`System.send` for a caller that then waits for the ticket. As with `ask`, a conflict leaves no dead letter.

    Args:
        system: The open store.
        message: What to send.
        id: The message's id.
        timeout: Seconds to wait for the store to accept it.
    """
    from inturn.client.waiting import Deadline

    ticket, envelope = system._prepare(message, id, None)
    envelope.is_asked = True
    ticket._ending(system._submit(ticket, envelope, Deadline(system._engine, timeout), eager=False))
    return ticket


def new_id(system: System) -> str:
    """Make an id as `send` does for a message that has none, so that it can be shown before it is sent.

    Args:
        system: The open store.
    """
    return system._engine.clock.new_id()


# Reading


def receipts(system: System, refs: Iterable[Ref]) -> list[Receipt]:
    """Read the receipts of many messages at once. A message that has none is left out.

    Args:
        system: The open store.
        refs: The messages.
    """
    return [Receipt(system._catalog, record) for record in system._engine.receipts([*refs]) if record]


def stored_state(system: System, type: str, key: str) -> dict[str, Any]:
    """Read an actor's state as plain JSON with its secrets masked, which needs no class.

    Args:
        system: The open store.
        type: The type's stored name.
        key: The actor's key.
    """
    return dict(json.loads(masked((system._engine.actor(type, key) or NEW_ACTOR).state) or "{}"))


def find(
    system: System,
    type: str,
    where: Iterable[str] = (),
    *,
    order_by: str | None = None,
    start: str | None = None,
    stop: str | None = None,
    limit: int | None = None,
    after: str | None = None,
) -> Iterator[tuple[Found[Actor], ActorStatus]]:
    """Call `System.find` with values that were typed as text, and describe each key that it finds.

    A value is read as its field's type. `null` is None, and a time without a zone is in UTC.

    Args:
        system: The open store.
        type: The type's stored name.
        where: Texts of the form `FIELD=VALUE`.
        order_by, start, stop, limit, after: As for `System.find`.

    Raises:
        InvalidValue: As from `System.find`; or a field is given twice, or is a property that may show a secret.
    """
    from inturn.client import finding
    from inturn.client.system import actor_status

    spec, engine, catalog = actor_spec(system, type), system._engine, system._catalog
    values: dict[str, Any] = {}
    for name, is_pair, text in (each.partition("=") for each in where):
        if not is_pair or name in values:
            raise InvalidValue(f"`where` takes FIELD=VALUE, once for each field; see {name!r:.80}")
        values[name] = field_of(spec, name, hides_secrets=True).parse(text)
    order = field_of(spec, (order_by or "key").removeprefix("-"), hides_secrets=True)
    low, high = (None if text is None else order.parse(text) for text in (start, stop))
    query = Query(spec, values, order_by, low, high, limit, after)
    return (
        (finding.as_found(query, match), actor_status(engine, catalog, type, match.key, match.record))
        for match in finding.matches(engine, catalog, query)
    )


def count_halted(system: System) -> int:
    """Count the halted actors. `System.status` lists only the first ones.

    Args:
        system: The open store.
    """
    return sum(bool(record.halted) for _, _, record in system._engine.troubled())


class Activity(Struct, frozen=True):
    """How busy a store has been.

    Attributes:
        keys: How many keys each type has.
        turns: How many turns each span of time had, by its start.
        sampled: Whether `turns` is an estimate.
    """

    keys: dict[str, int]
    turns: dict[datetime, int]
    sampled: bool


def activity(system: System, start: datetime, step: timedelta, count: int) -> Activity | None:
    """Count keys and turns, or return None where that would be costly, as on AWS.

    Args:
        system: The open store.
        start: When the first span of time begins.
        step: How long each span is.
        count: How many spans there are.
    """
    first, length = (each // timedelta(microseconds=1) for each in (start - as_datetime(0), step))
    starts = range(first, first + count * length, length)
    found = system._engine.activity(list(system._catalog.types), starts)
    if found is None:
        return None
    return Activity(found.keys, dict(zip(map(as_datetime, starts), found.turns, strict=True)), found.sampled)


# The store and this process


def sees_waiting_mail(system: System) -> bool:
    """Whether every accepted message has a receipt at once, so that an id with none is unknown.

    Args:
        system: The open store.
    """
    return system._engine.sees_waiting_mail


def has_cheap_waves(system: System) -> bool:
    """Whether `run_waves` settles many waves in one commit, so that their number hardly matters.

    Args:
        system: The open store.
    """
    return system._engine.has_cheap_waves


def needs_runner(system: System) -> bool:
    """Whether turns happen only while some process has the store open with `run=True`.

    Args:
        system: The open store.
    """
    return system._engine.needs_runner


def is_idle(system: System) -> bool:
    """Whether `drain` would return now.

    Args:
        system: The open store.
    """
    return system._engine.is_idle()


def check_alive(system: System) -> None:
    """Check that this process can still take turns. The store is not read.

    Args:
        system: The open store.

    Raises:
        StoreError: It cannot.
    """
    system._engine.check_alive()


def close_in_a_hurry(system: System) -> None:
    """Close a store without starting any further turn, as after Ctrl-C.

    Args:
        system: The open store.
    """
    system._engine.close(finish=False)


def is_tracing() -> bool:
    """Whether this program uses OpenTelemetry, so that messages carry its traces."""
    return tracing.is_on()
