"""The `Actor` base class, which checks a subclass's definition as it is imported."""

from __future__ import annotations

import inspect
import typing
from collections.abc import Sequence
from datetime import timedelta
from typing import Any, ClassVar, Literal

import msgspec

from inturn.core import limits
from inturn.core.checks import check_class
from inturn.core.context import Context, Delay
from inturn.core.definitions import Definition, by_stored_name, check_callable, checked_name, defining_frame
from inturn.core.errors import DefinitionError, InturnError
from inturn.core.handlers import Handler, HandlerSpec, Message
from inturn.core.ordering import Index, checked_indexes
from inturn.core.records import ActorRecord, ThenOn
from inturn.core.retry import MOST_ATTEMPTS as MOST_ATTEMPTS
from inturn.core.state import Migrate, StateSpec
from inturn.core.values.forms import plain

OnFailure = Literal["continue", "halt"]

DEFAULT_ATTEMPTS = 5


class ActorSpec(msgspec.Struct, frozen=True):
    """What engines and tools need to know of an actor class.

    Attributes:
        cls: The class.
        name: Its stored name.
        state: Its fields, and how they are stored.
        handlers: Its handlers by their stored names, aliases included.
        max_attempts, on_failure: Its class keywords, or None where neither it nor a base class gives one.
        erasable: Whether its keys may be erased.
        blocking: The stored names of the handlers that may wait a long time.
        awaited: Those of them that are async.
        members: The same handlers as in `handlers`, by what `@handler` made.
        retain: How long its finished receipts are kept, in microseconds, or 0 for ever.
        indexes: Those of its `index=`.
    """

    cls: type[Actor]
    name: str
    state: StateSpec
    handlers: dict[str, HandlerSpec]
    max_attempts: int | None
    on_failure: OnFailure | None
    blocking: frozenset[str]
    awaited: frozenset[str]
    members: dict[Handler[..., Any], HandlerSpec]
    retain: int
    erasable: bool
    indexes: tuple[Index, ...]

    @property
    def added_arguments(self) -> dict[str, str]:
        """The JSON of each `Added` argument's default, by "handler.argument". Waiting messages do not hold it."""
        return {
            f"{spec.name}.{name}": (spec.args.defaults[name] or b"").decode()
            for spec in self.handlers.values()
            for name in spec.args.added
        }

    def instance(self, key: str, fields: dict[str, Any], halted: bool = False) -> Actor:
        """An instance that only shows a state. Its handlers cannot be called.

        Args:
            key: The actor's key.
            fields: The value of every field, by its name.
            halted: Whether a dead letter stops the key, which a workflow shows in its `status`.
        """
        actor = object.__new__(self.cls)
        actor.__dict__, actor.key, actor._ctx = fields, key, None
        if halted:
            actor._note_halt()
        return actor


class Actor:
    """A key with private state, its annotated fields, which handles one message at a time.

    The arguments are class keywords, as in `class Cart(Actor, max_attempts=3)`.

    Args:
        name: The type's name in the store. By default, the class's name.
        version: The version of the state's shape, from 1. Above 1 it needs `migrate`.
        migrate: Called as `migrate(state, stored_version)` with an older state, and returns it in today's shape.
        max_attempts: After this many failures a message is a dead letter. By default 5, and 20 for an async
            or blocking handler.
        on_failure: With "halt", the default, a dead letter stops its key until it is retried or skipped. With
            "continue", later messages pass it. A dead `Cron` tick halts only a class that says "halt".
        retain: A `timedelta` of at least 30 days, after which `prune` deletes finished receipts.
        erasable: If false, the class and its subclasses refuse both `erase` and `retain`.
        index: Makes `System.find` fast. Each tuple has the stored fields of a `where`, then that of its `order_by`.

    Attributes:
        key: Which actor of this type it is.

    Raises:
        DefinitionError: A keyword, a field or a handler cannot work. It is raised as the class is defined.

    Example:
        class Counter(Actor):
            count: int = 0

            @handler
            def add(self, step: int) -> int:
                self.count += step
                return self.count
    """

    # Slots keep these two out of `__dict__`, which is then exactly the state.
    __slots__ = ("__dict__", "_ctx", "key")
    key: str
    _ctx: Context | None
    __inturn__: ClassVar[ActorSpec]
    __inturn_keywords__: ClassVar[dict[str, Any]]  # those that it gave itself, and that subclasses inherit

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise InturnError(
            f"an actor is made by its first message: send {type(self).__name__}.HANDLER(key, ...). "
            "To test one, use inturn.testing"
        )

    @property
    def ctx(self) -> Context:
        """The turn that is running."""
        if self._ctx is None:
            raise InturnError("this state was only read; `ctx` and `send` work inside a handler")
        return self._ctx

    def send(
        self,
        message: Message[Any],
        after: Delay | None = None,
        then: Message[Any] | None = None,
        *,
        then_on: ThenOn = "final",
    ) -> None:
        """Send a message if this turn commits.

        Args:
            message: What to send, such as `Account.deposit(key, amount)`.
            after: When to deliver it: after so many seconds, after a `timedelta`, or at a `datetime` with a zone.
            then: A message that is sent once `message` has its outcome, which it reads in `ctx.outcome`.
            then_on: With "final", `then` waits until `message` is done, refused, skipped or cancelled. With
                "first", it is also sent when `message` becomes a dead letter, and not again after a retry. So
                it must then undo nothing that a retry could still do.

        Raises:
            LimitExceeded: The turn sends too much.
        """
        (self._ctx or self.ctx)._send(message, after, then, then_on)

    @classmethod
    def _check_in_app(cls) -> None:
        """Raise DefinitionError if this class may be a base of others, but cannot itself be in an App."""

    @classmethod
    def _check_erase(cls, key: str, record: ActorRecord) -> None:
        """Raise InvalidValue if this key may not be erased now."""

    def _note_halt(self) -> None:
        """Called on a state that was read, if a dead letter halts its key."""

    def _derived_fields(self) -> dict[str, Any]:
        """What commands and HTTP show of a state besides its fields."""
        return {}

    def _rehearse(self) -> None:
        """Raise if this code cannot go on from this state. It is called in a turn that is thrown away."""

    def __repr__(self) -> str:
        fields = "".join(f", {name}={value!r}" for name, value in self.__dict__.items())
        return f"{type(self).__name__}({self.key!r}{fields})"

    def __init_subclass__(
        cls,
        *,
        name: str | None = None,
        version: int = 1,
        migrate: Migrate | None = None,
        max_attempts: int | None = None,
        on_failure: OnFailure | None = None,
        retain: timedelta | None = None,
        erasable: bool | None = None,
        index: Sequence[tuple[str, ...]] | None = None,
    ) -> None:
        super().__init_subclass__()
        cls.__inturn_keywords__ = {"max_attempts": max_attempts, "on_failure": on_failure, "retain": retain}
        cls.__inturn_keywords__["index"] = index
        definition = Definition(cls, Actor)
        name, version = checked_name(cls.__name__ if name is None else name), plain(version)
        max_attempts = definition.option("max_attempts", None)
        on_failure = definition.option("on_failure", None)
        if type(version) is not int or version < 1:
            raise DefinitionError(f"the version of {name} must be a whole number from 1, not {version!r}")
        if version > 1 and not callable(migrate):
            raise DefinitionError(
                f"{name} has version={version}, so give it migrate=f(state, stored_version)"
            )
        if version > 1:
            if inspect.iscoroutinefunction(migrate):
                raise DefinitionError(f"migrate of {name} must be a plain function, with no `async`")
            check_callable(migrate, f"migrate of {name}", "state", "stored_version")
        if max_attempts is not None and (
            type(max_attempts) is not int or not 1 <= max_attempts <= MOST_ATTEMPTS
        ):
            raise DefinitionError(
                f"max_attempts of {name} must be 1 to {MOST_ATTEMPTS}, not {max_attempts!r}"
            )
        if on_failure not in (None, *typing.get_args(OnFailure)):
            raise DefinitionError(f'on_failure of {name} must be "continue" or "halt", not {on_failure!r}')
        kept_for, erasable = _lifetime(cls, name, definition.option("retain", None), erasable)
        definition.check_members()
        frame = defining_frame()
        state = StateSpec(name, *definition.fields(frame), version, migrate, definition.caches())
        for field, method in state.from_history.items():
            if not inspect.isfunction(inspect.getattr_static(cls, method, None)):
                raise DefinitionError(f"{name}.{field} is FromHistory({method!r}), which is no plain method")
        members = definition.handlers(name, frame)
        handlers = by_stored_name(name, members)
        awaited = frozenset(stored for stored, handler in handlers.items() if handler.is_async)
        blocking = awaited | {stored for stored, handler in handlers.items() if handler.options.blocking}
        cls.__inturn__ = ActorSpec(
            cls,
            name,
            state,
            handlers,
            max_attempts,
            on_failure,
            blocking,
            awaited,
            members,
            kept_for,
            erasable,
            checked_indexes(cls, state, definition.option("index", [])),
        )


def _lifetime(cls: type[Actor], name: str, retain: object, erasable: object) -> tuple[int, bool]:
    """`ActorSpec.retain` and `ActorSpec.erasable`, from the class keywords."""
    bases_allow = all(
        vars(base)["__inturn__"].erasable for base in cls.__mro__[1:] if "__inturn__" in vars(base)
    )
    if not (erasable is None or erasable is False or (erasable is True and bases_allow)):
        why = "a base class has erasable=False" if erasable is True else "it is True or False"
        raise DefinitionError(f"erasable of {name} cannot be {erasable!r}: {why}")
    may_erase = bases_allow and erasable is not False
    if retain is None:
        return 0, may_erase
    # Rule: a type with erasable=False cannot have `retain`.
    # Test: test_a_wrong_lifetime_is_refused_at_import
    if not may_erase:
        raise DefinitionError(
            f"{name} cannot have retain=: it has erasable=False, so it keeps its whole history"
        )
    if not isinstance(retain, timedelta) or retain < timedelta(microseconds=limits.SHORTEST_RETAIN):
        raise DefinitionError(
            f"retain of {name} must be a timedelta of at least 30 days, not {retain!r}. A copy of a message can "
            "arrive up to 28 days late, and only its receipt keeps it from running twice"
        )
    return min(retain, timedelta(days=365_000)) // timedelta(microseconds=1), True


def checked_spec(cls: type[Actor]) -> ActorSpec:
    """The spec of a class that is put in an App. This finds what could not be seen when it was defined."""
    if not (isinstance(cls, type) and issubclass(cls, Actor)) or cls is Actor:
        raise DefinitionError(f"an App takes subclasses of Actor, not {cls!r}")
    if "__inturn__" not in vars(cls):
        raise DefinitionError(
            f"{cls.__name__} was not set up as an actor: an __init_subclass__ among its bases must call "
            "super().__init_subclass__(**keywords)"
        )
    if abstract := sorted(getattr(cls, "__abstractmethods__", ())):
        raise DefinitionError(
            f"{cls.__name__} is abstract, so no key can be made. Define {', '.join(abstract)}"
        )
    cls._check_in_app()
    members = Definition(cls, Actor).members()
    # Rule: a mistake that would lose a step in silence is refused before any turn.
    # Test: test_a_message_that_is_built_and_dropped_is_refused
    check_class(cls)
    handlers = {member: name for name, (_, member) in members.items() if isinstance(member, Handler)}
    for changed in handlers.keys() ^ cls.__inturn__.members.keys():
        raise DefinitionError(
            f"{cls.__name__}.{handlers.get(changed, changed.function.__name__)} was added or replaced after the "
            "class was made, so messages would not reach it. Define it in the class's body, or in a subclass"
        )
    return cls.__inturn__
