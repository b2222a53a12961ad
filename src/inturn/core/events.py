"""Published events. Each is an ordinary send to a publisher actor, so it commits with its turn.

Each outlet has a type of publisher, with a key for each source actor. So an actor's events keep their order,
and an outlet that is down blocks neither the source nor another outlet.
"""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Literal

import msgspec
from msgspec import Struct

from inturn.core import ids, limits
from inturn.core.codec import Codec, encode, masked
from inturn.core.errors import InvalidValue
from inturn.core.records import Envelope, Json, as_datetime
from inturn.core.values.forms import Misfit, as_json_values, json_key, keep_exact, members, plain

PUBLISHERS = "inturn.Publisher."  # with a link's name, the type of its publishers
REFUSED = "refused"

# Fit for an SNS attribute and an EventBridge detail type.
_NAME = re.compile(rf"[\w.-]{{1,{limits.NAME.most}}}", re.ASCII)
# Publishing must not turn a refusal into a failure. So its event is kept small enough to fit into a
# turn's sends even when an app has the most outlets that it may have.
LARGEST_REFUSAL = limits.SENDS_SIZE.most // limits.LINKS.most - 2 * limits.KB


class Event(Struct, frozen=True, kw_only=True):
    """What a listener gets.

    Attributes:
        inturn_event: The version of this format.
        id: The same in every copy of the event, also after a restore, so a listener can drop repeats.
        name: The event's name.
        type: The type of the actor that published it.
        key: That actor's key.
        handler: The handler that published it.
        message_id: The id of the message that the handler was given.
        turn: The actor's turn. With `index`, it orders the events of one actor.
        index: The event's place among those of its turn, from 0.
        at: When the turn ran.
        data: The event's fields.
    """

    inturn_event: Literal[1] = 1
    id: str
    name: str
    type: str
    key: str
    handler: str
    message_id: str
    turn: int
    index: int
    at: datetime
    data: Any


class Outlet(Struct, frozen=True):
    """An outbound link, and which events go to it."""

    publisher: str
    types: frozenset[str]
    refusals: bool
    link: object


class _Arguments(Struct):
    event: Event


_dump = Codec(_Arguments, "an event").dump


def publisher_key(type: str, key: str) -> str:
    """The key of the publishers that deliver this actor's events."""
    source = f"{type}/{key}"
    return source if len(source.encode()) <= limits.KEY.most else f"{type}#{ids.digest(key)}"


class Publishing(Struct, frozen=True):
    """The turn that publishes. `earlier` has the names of the events that it has published so far."""

    store_id: str
    message: Envelope
    origin: str
    turn: int
    now: int
    earlier: Sequence[str] = ()

    def published(self, event: object, name: str | None, *, is_step: bool) -> tuple[str, bytes]:
        """The event's name, and what `sends` takes. A workflow's step has an origin of its own, and only this event."""
        if members(event) is None:
            raise InvalidValue(
                f"an event is a dataclass, a Pydantic model, a msgspec Struct or a dict, not {event!r:.80}"
            )
        if name is None:
            name = self.message.handler if isinstance(event, Mapping) else type(event).__name__
        if not isinstance(name, str) or not _NAME.fullmatch(name) or name == REFUSED:
            raise InvalidValue(
                f"an event cannot be named {name!r:.80}: pass name= with up to {limits.NAME.most} ASCII "
                f"letters, digits, `_`, `.` and `-`, other than {REFUSED!r}"
            )
        try:
            data = msgspec.json.decode(encode(as_json_values(event, keep_exact, json_key)))
        except (Misfit, TypeError, ValueError, RecursionError) as error:
            raise InvalidValue(f"event {name} has no JSON form: {error}") from None
        args = self._args(name := plain(name), data, 0 if is_step else self.earlier.count(name))
        limits.MESSAGE.check(len(args))
        return name, args

    def refused(self, outlets: Sequence[Outlet], refusal: Json) -> list[Envelope]:
        if not (outlets := [outlet for outlet in outlets if outlet.refusals]):
            return []
        record = msgspec.json.decode(refusal)
        brief = {"code": record["code"], "details": None, "args": None}
        try:
            whole = {
                "details": record.get("details", {}),
                "args": msgspec.json.decode(masked(self.message.args)),
            }
            args = self._args(REFUSED, brief | whole)
            if len(args) <= LARGEST_REFUSAL:
                return self.sends(outlets, args)
        except (InvalidValue, msgspec.DecodeError):  # nested too deeply, or a number out of range
            pass
        return self.sends(outlets, self._args(REFUSED, brief))

    def _args(self, name: str, data: Any, number: int = 0) -> bytes:
        """`number` tells apart the events that have the same origin and name."""
        message = self.message
        event = Event(
            id=ids.digest(self.store_id, self.origin, name, number),
            name=name,
            type=message.type,
            key=message.key,
            handler=message.handler,
            message_id=message.id,
            turn=self.turn,
            index=len(self.earlier),
            at=as_datetime(self.now),
            data=data,
        )
        return _dump(_Arguments(event))

    def sends(self, outlets: Sequence[Outlet], args: bytes) -> list[Envelope]:
        """One send for each outlet. They do not count as hops, since a publisher sends to no other actor."""
        source = publisher_key(self.message.type, self.message.key)
        return [Envelope(outlet.publisher, source, "deliver", args.decode(), self.now) for outlet in outlets]
