"""An app's actor types by their stored names. It also reads stored messages, which takes their annotations."""

import copy
import inspect
from collections.abc import Callable, Iterable
from typing import Any, Literal

import msgspec

from inturn.core import limits
from inturn.core.actor import Actor, ActorSpec, checked_spec
from inturn.core.awaiting import EventLoop
from inturn.core.codec import canonical, encode, masked
from inturn.core.endings import Ending, conflict_with, ending_of
from inturn.core.errors import DefinitionError, InturnError, NotUnderstood
from inturn.core.events import Outlet
from inturn.core.handlers import HandlerSpec
from inturn.core.outcomes import Outcome
from inturn.core.records import Envelope, Json, OutcomeRecord, ReceiptRecord
from inturn.core.resources import Factory, Resources
from inturn.core.throttles import GATE, Throttle


def _no_event_loop() -> EventLoop:
    raise InturnError("async code needs the catalog of an App")


class Catalog:
    """Everything that an engine knows of an `App`. Safe to share between threads.

    `event_loop` gives the loop for async handlers and factories. It is called only when one has to run.
    """

    def __init__(
        self,
        actors: Iterable[type[Actor]],
        resources: Factory | None = None,
        event_loop: Callable[[], EventLoop] = _no_event_loop,
    ) -> None:
        self.types: dict[str, ActorSpec] = {}
        self.outlets: list[Outlet] = []
        self.throttles: dict[str, Throttle] = {}
        self._first_names: dict[tuple[str, str], str] = {}
        #: Whether each turn keeps its events for a sandbox, also those that no outlet takes.
        self.keeps_events = False
        #: True in a command that ends by itself. It takes only the turns that no other process wants.
        self.is_one_shot = False
        for cls in actors:
            self.add(cls)
        self.event_loop = event_loop
        self.built = Resources(resources, event_loop)

    def for_a_test(
        self, resources: Factory | None, event_loop: Callable[[], EventLoop] | None = None
    ) -> "Catalog":
        """This catalog with other resources or on another event loop. None keeps what the app has."""
        is_async = self.has_async_handlers or inspect.iscoroutinefunction(self.built.factory)
        if resources is None and not (event_loop and (is_async or self.outlets)):  # a listener may be async
            return self
        other = copy.copy(self)
        other.event_loop = event_loop or self.event_loop
        # Also the app's own resources are built again, because async clients belong to one loop.
        other.built = Resources(self.built.factory if resources is None else resources, other.event_loop)
        return other

    @property
    def has_async_handlers(self) -> bool:
        return any(spec.awaited for spec in self.types.values())

    def add(self, cls: type[Actor]) -> None:
        spec = checked_spec(cls)
        if self.types.setdefault(spec.name, spec) is not spec:
            raise DefinitionError(f"two actor types are named {spec.name!r}; give one of them name=")
        for handler in spec.handlers.values():
            if aliases := handler.options.aliases:
                self._first_names[spec.name, handler.name] = aliases[0]
            if throttle := handler.options.throttle:
                if (other := self.throttles.setdefault(throttle.name, throttle)) != throttle:
                    raise DefinitionError(
                        f"{handler.title} has {throttle!r}, and another handler has {other!r}. "
                        "Define it once, or give them different names"
                    )
                self.types[GATE] = _gate()

    def with_gate(self) -> "Catalog":
        """This catalog for a store that has had throttles. Their lines must end, even if the App has none now."""
        other = copy.copy(self)
        other.types = self.types | {GATE: _gate()}
        return other

    def throttle_of(self, message: Envelope) -> Throttle | None:
        spec = self.types.get(message.type) if self.throttles else None
        handler = spec.handlers.get(message.handler) if spec else None
        return handler.options.throttle if handler else None

    def first_name(self, message: Envelope) -> str:
        """The oldest name of a message's handler, from which its origin derives."""
        # Rule: a handler that was renamed counts under its first name, or a restore would give its calls new keys.
        # Test: test_a_handler_that_was_renamed_since_the_backup_is_paid_once
        if name := self._first_names.get((message.type, message.handler)):
            return name
        return message.handler

    def outlets_of(self, type: str) -> list[Outlet]:
        return [outlet for outlet in self.outlets if type in outlet.types]

    def resources(self) -> Any:
        return self.built.get()

    def actor(self, type: str) -> ActorSpec:
        if type not in self.types:
            if type == GATE:
                return _gate()
            raise NotUnderstood(f"this app has no actor type {type!r}; it has {_names(self.types)}")
        return self.types[type]

    def handler(self, type: str, handler: str) -> HandlerSpec:
        handlers = self.actor(type).handlers
        if handler not in handlers:
            raise NotUnderstood(f"{type} has no handler {handler!r}; it has {_names(handlers)}")
        return handlers[handler]

    def blocks(self, message: Envelope) -> bool:
        """Whether this message's handler may wait a long time, so that other work must not wait for it."""
        spec = self.types.get(message.type)
        return spec is not None and message.handler in spec.blocking

    def awaits(self, message: Envelope) -> bool:
        """Whether this message's handler is async. If so, `blocks` is true of it too."""
        spec = self.types.get(message.type)
        return spec is not None and message.handler in spec.awaited

    def initial_state(self, type: str) -> dict[str, Any]:
        return self.actor(type).state.initial()

    def public_handler(self, type: str, handler: str) -> HandlerSpec:
        """A handler that HTTP and other services may call. The error does not reveal the private ones."""
        handlers = self.actor(type).handlers
        if (found := handlers.get(handler)) and found.options.public:
            return found
        names = ", ".join(dict.fromkeys(spec.name for spec in handlers.values() if spec.options.public))
        others = f"it has {names}" if names else "mark one with @handler(public=True)"
        raise NotUnderstood(f"{type} has no public handler {handler!r}; {others}")

    def arguments(self, message: Envelope) -> dict[str, Any]:
        """A message's arguments in their declared types, or as plain JSON where this code cannot tell."""
        if message.erased:
            return {}
        try:
            args = msgspec.structs.asdict(self.handler(message.type, message.handler).args.load(message.args))
        except (NotUnderstood, msgspec.ValidationError):
            return msgspec.json.decode(masked(message.args), type=dict[str, Any])
        # One that is UNSET was not given, and has no form in which it could be shown.
        return {name: value for name, value in args.items() if value is not msgspec.UNSET}

    def reply(self, type: str, handler: str, result: Json) -> Any:
        """A reply in its declared type, or as plain JSON where this code cannot tell."""
        try:
            return self.handler(type, handler).reply.load_reply(result)
        except (NotUnderstood, msgspec.ValidationError):
            return msgspec.json.decode(masked(result))

    def shown_reply(self, type: str, handler: str, result: Json) -> Json:
        """A reply as other services see it. Only Pydantic's values differ from what is stored."""
        try:
            codec = self.handler(type, handler).reply
            return result if codec.shape.decode else encode(codec.load_reply(result)).decode()
        except (NotUnderstood, msgspec.ValidationError):
            return masked(result)

    def dump_reply(self, type: str, handler: str, reply: object) -> Json:
        """A reply as it is stored. Raises InvalidValue if it is not what the handler declares."""
        data = self.handler(type, handler).reply.dump(reply)
        limits.REPLY.check(len(data))
        return data.decode()

    def ending(self, receipt: ReceiptRecord | None, sent: Envelope | None = None) -> Ending | None:
        """What a caller is told of a receipt, or None while its message has not ended.

        `sent` is the message that the caller sent under that id, if the caller knows it.
        """
        if receipt is None:
            return None
        first = receipt.message
        if sent is not None and sent is not first and not first.erased and not self.same_message(sent, first):
            return conflict_with(first)
        return ending_of(first, receipt.status, receipt.result)

    def outcome(self, record: OutcomeRecord) -> Outcome:
        """What a `then` message reads in `ctx.outcome`."""
        type, key, id = record.of
        ending = ending_of(record.of, record.status, record.result)
        if ending and ending.status == "done":
            return Outcome(
                status="done", key=key, id=id, reply=self.reply(type, record.handler, ending.reply)
            )
        if record.status == "cancelled":
            return Outcome(status="cancelled", key=key, id=id)
        if ending and ending.refusal:
            return Outcome(status="refused", key=key, id=id, refusal=ending.refusal)
        if ending and ending.failure:
            status: Literal["dead", "skipped"] = "skipped" if ending.is_final else "dead"
            return Outcome(status=status, key=key, id=id, error=ending.failure.error)
        raise NotUnderstood(f"{record.of} is {record.status}, which is no outcome for a `then` message")

    def same_message(self, one: Envelope, other: Envelope) -> bool:
        """Whether two messages to one actor call the same handler with the same values."""
        if one.handler == other.handler and one.args == other.args:
            return True
        # This is worked out each time, so it stays right when a handler is renamed or gets a new argument.
        try:
            spec = self.handler(one.type, one.handler)
            if spec is not self.handler(other.type, other.handler):
                return False
            both = [msgspec.structs.asdict(spec.args.load(each.args)) for each in (one, other)]
            # Rule: an argument that both calls left out is the same, even if its default has changed.
            # Test: test_p9_a_repeated_call_stays_a_replay_after_a_default_changes[file]
            for name in spec.args.left_out(one.args) & spec.args.left_out(other.args):
                both[0][name] = both[1][name]
        except (NotUnderstood, msgspec.ValidationError):
            both = [{each.handler: msgspec.json.decode(each.args)} for each in (one, other)]
        return canonical(both[0]) == canonical(both[1])


def _gate() -> ActorSpec:
    from inturn.core.gate import Gate  # only now, so that an App with no throttle starts without it

    return Gate.__inturn__


def _names(names: Iterable[str]) -> str:
    return ", ".join(sorted(names)) or "none"
