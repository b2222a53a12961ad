"""`@handler`, and the typed messages that it builds."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Coroutine, Iterable
from datetime import timedelta
from functools import partial, update_wrapper
from types import MethodType
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, overload

from msgspec import Raw, Struct, json

from inturn.core import limits
from inturn.core.codec import Codec, masked
from inturn.core.dropped import in_turn, refuse_if_dropped
from inturn.core.errors import DefinitionError, InturnError
from inturn.core.fields import Arguments
from inturn.core.pending import Pending, reply_annotation
from inturn.core.records import Json
from inturn.core.retry import Retry, checked_seconds
from inturn.core.throttles import Throttle
from inturn.core.values.annotations import or_none
from inturn.core.values.forms import plain

P = ParamSpec("P")
R = TypeVar("R")
T = TypeVar("T")
R_co = TypeVar("R_co", covariant=True)


class Message(Struct, Generic[R_co], frozen=True, gc=False):
    """One call of one handler of one key, ready to send. Build it as `Account.deposit(key, ...)`.

    Attributes:
        type: The stored name of the receiver's type.
        key: The receiver's key.
        handler: The stored name of the handler.
    """

    type: str
    key: str
    handler: str
    _args: Json
    _size: int

    def __repr__(self) -> str:
        return f"<Message {self.type}.{self.handler} to {self.key!r}: {masked(self._args):.200}>"

    def to_json(self) -> str:
        """This message as text, for an outbox of your own. `app.message` makes the message again.

        It has the form that links take, and holds every argument in full, secrets too.

        Example:
            db.execute("INSERT INTO outbox(message) VALUES (?)", [Account.deposit("alice", 5).to_json()])
        """
        form = {
            "format": 1,
            "type": self.type,
            "key": self.key,
            "handler": self.handler,
            "args": Raw(self._args),
        }
        return json.encode(form).decode()


class HandlerOptions(Struct, frozen=True):
    """The keywords of `@handler`."""

    name: str | None = None
    aliases: tuple[str, ...] = ()
    blocking: bool = False
    public: bool = False
    skippable: bool = True
    retry: Retry | None = None
    timeout: float | None = None
    throttle: Throttle | None = None


class Handler(Generic[P, R_co]):
    """On its class, builds a message. On an instance, is the plain method."""

    def __init__(self, function: Callable[Concatenate[Any, P], R_co], options: HandlerOptions) -> None:
        if not inspect.isfunction(function):
            raise DefinitionError(f"@handler goes on a plain method and takes keywords, not {function!r}")
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise DefinitionError(f"{function.__qualname__} must return one reply, with no `yield`")
        if options.timeout is not None and not inspect.iscoroutinefunction(function):
            raise DefinitionError(
                f"{function.__qualname__} must be an `async def` to have a timeout, because a thread cannot be "
                "cancelled. In a blocking handler, give each outside call a time limit of its own"
            )
        if options.throttle and not (options.blocking or inspect.iscoroutinefunction(function)):
            raise DefinitionError(
                f"{function.__qualname__} must be an `async def`, or have blocking=True, to have a throttle"
            )
        self.function = function
        self.options = options
        self.__doc__ = function.__doc__

    #: Its annotations, once a class has resolved them.
    hints: dict[str, Any] | None = None

    @property
    def __isabstractmethod__(self) -> bool:
        return self._is_abstract or getattr(self.function, "__isabstractmethod__", False)

    @__isabstractmethod__.setter
    def __isabstractmethod__(self, value: bool) -> None:
        self._is_abstract = value

    _is_abstract = False

    def bound(self, type_name: str, hints: dict[str, Any]) -> HandlerSpec:
        """This handler as one actor type has it. An inherited handler addresses the subclass."""
        return HandlerSpec(type_name, self.function, self.options, hints)

    @overload
    def __get__(
        self: Handler[P, Coroutine[Any, Any, T | Pending]], instance: None, owner: type
    ) -> Callable[Concatenate[str, P], Message[T]]: ...
    @overload
    def __get__(self, instance: None, owner: type) -> Callable[Concatenate[str, P], Message[R_co]]: ...
    @overload
    def __get__(self, instance: object, owner: type) -> Callable[P, R_co]: ...
    def __get__(self, instance: Any, owner: type) -> Callable[..., Any]:
        if instance is None:
            try:
                return owner.__inturn__.members[self].build  # type: ignore[attr-defined,no-any-return]
            except (AttributeError, KeyError):
                return self  # type: ignore[return-value]  # on a mixin, which has no keys to send to
        if instance._ctx is None:
            return partial(self._outside_a_turn, owner.__name__)
        if self.options.throttle:
            _check_throttled(self.function, self.options.throttle, instance._ctx)
        return MethodType(self.function, instance)

    def _outside_a_turn(self, type_name: str, /, *args: object, **kwargs: object) -> None:
        raise InturnError(
            "this state was only read, so its handlers cannot be called. "
            f"Send {type_name}.{self.function.__name__}(key, ...)"
        )


def _check_throttled(function: Callable[..., Any], throttle: Throttle, ctx: Any) -> None:
    running = ctx._app.handler(ctx._message.type, ctx._message.handler)
    # Rule: a throttled handler is not called as a method of a turn that has no place of its throttle.
    # Test: test_a_throttle_cannot_be_passed_by_calling_the_method
    if running.options.throttle != throttle:
        raise InturnError(
            f"{running.title} calls {function.__qualname__} as a method, which would pass its throttle "
            f"{throttle.name!r}. Give it the same throttle=, or use self.send(...)"
        )


@overload
def handler(function: Callable[Concatenate[Any, P], R | Pending], /) -> Handler[P, R]: ...
@overload
def handler(
    *,
    name: str | None = None,
    aliases: Iterable[str] = (),
    blocking: bool = False,
    public: bool = False,
    skippable: bool = True,
    retry: Retry | None = None,
    timeout: timedelta | float | None = None,
    throttle: Throttle | None = None,
) -> Callable[[Callable[Concatenate[Any, P], R | Pending]], Handler[P, R]]: ...
def handler(
    function: Callable[..., Any] | None = None,
    /,
    *,
    name: str | None = None,
    aliases: Iterable[str] = (),
    blocking: bool = False,
    public: bool = False,
    skippable: bool = True,
    retry: Retry | None = None,
    timeout: timedelta | float | None = None,
    throttle: Throttle | None = None,
) -> Any:
    """Let messages call this method.

    It may be an `async def`. Other keys then go on while it awaits, and its own key still takes one turn at a
    time.

    Args:
        function: The method, when `@handler` is used with no keywords.
        name: The name that is stored. By default, the method's.
        aliases: Names that it had before, the oldest first. Waiting messages may have them, and idempotency keys
            derive from the oldest, so keep them.
        blocking: Marks slow I/O in a plain `def`, which then runs on a thread while other keys go on.
        public: Opens it to HTTP and to other services.
        skippable: If false, an operator can only retry its dead letters.
        retry: Its attempts and back-off, in place of the class's.
        timeout: For an `async def`: seconds or a `timedelta`, after which it is cancelled and has failed.
        throttle: For an async or blocking handler: limits how many run at once, or how often they start.

    Returns:
        The handler. On the class it builds a message, and on `self` it is the plain method.

    Raises:
        DefinitionError: The method or a keyword cannot work.

    Example:
        @handler(retry=Retry(attempts=20, first=1, longest=600), timeout=30)
        async def pay(self, amount: Decimal) -> str:
            return await self.ctx.resources.bank.pay(amount, key=self.ctx.idempotency_key)
    """
    if not isinstance(retry, Retry | None):
        raise DefinitionError(f"`retry` takes a Retry, such as Retry(attempts=10), not {retry!r}")
    if not isinstance(throttle, Throttle | None):
        raise DefinitionError(
            f'`throttle` takes a Throttle, such as Throttle("bank", at_once=3), not {throttle!r}'
        )
    seconds = None if timeout is None else checked_seconds("`timeout` of a handler", timeout)
    aliases = (aliases,) if isinstance(aliases, str) else (*aliases,)
    options = HandlerOptions(name, aliases, blocking, public, skippable, retry, seconds, throttle)
    return Handler(function, options) if function else partial(Handler, options=options)


class HandlerSpec:
    """A handler of one actor type.

    Attributes:
        name: Its stored name.
        title: Its type's name and its own, as in "Account.deposit".
        function: The method as it was written.
        options: The keywords of its `@handler`.
        args, reply: How its arguments and its reply are checked and stored.
        build: Makes a message, as calling the handler on its class does.
    """

    def __init__(
        self, type_name: str, function: Callable[..., Any], options: HandlerOptions, hints: dict[str, Any]
    ) -> None:
        self.name: str = plain(options.name) or function.__name__
        self._type_name = type_name
        self.title = f"{type_name}.{self.name}"
        self.function = function
        self.options = options
        self.is_async = inspect.iscoroutinefunction(function)
        self.args = self._arguments(hints)
        self.reply_type = reply_annotation(hints.get("return", Any))
        self.reply = Codec(self.reply_type, f"the reply of {self.title}")
        self.may_defer = self.reply_type != hints.get("return", Any)  # so its annotation names Pending
        self.returns_none = self.reply_type is type(None)
        self.build = update_wrapper(self._builder(type_name), function, ("__name__", "__doc__"), ())
        self.build.__qualname__ = self.title
        del self.build.__wrapped__  # it takes a key where the function takes `self`

    def _arguments(self, hints: dict[str, Any]) -> Arguments:
        parameters = list(inspect.signature(self.function).parameters.values())
        if not parameters:
            raise DefinitionError(f"{self.title} needs `self` as its first parameter")
        annotations, defaults = {}, {}
        for parameter in parameters[1:]:
            if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                raise DefinitionError(
                    f"{self.title} cannot take {parameter.kind.description} `{parameter.name}`: arguments "
                    "are stored by name, so give each one a name of its own"
                )
            if parameter.name not in hints:
                raise DefinitionError(
                    f"annotate `{parameter.name}` of {self.title}, so that it can be stored"
                )
            annotations[parameter.name] = hints[parameter.name]
            if parameter.default is not parameter.empty:
                defaults[parameter.name] = parameter.default
            if parameter.default is None:
                annotations[parameter.name] = or_none(hints[parameter.name])
        keywords = [parameter.name for parameter in parameters if parameter.kind is parameter.KEYWORD_ONLY]
        # The defaults of inturn's own handlers never change.
        return Arguments(self.title, annotations, defaults, keywords, mark_defaults=not self._is_built_in())

    def _is_built_in(self) -> bool:
        return (self.function.__module__ or "").startswith("inturn.")

    def _builder(self, type_name: str) -> Callable[..., Message[Any]]:
        name, title, arguments, struct = self.name, self.title, self.args, self.args.struct
        longest_key, largest = limits.KEY.most, limits.MESSAGE.most
        # Only inturn's own code builds a message for one of its private handlers, such as a transfer's credit.
        may_be_dropped = not (self._is_built_in() and self.function.__name__.startswith("_"))

        def build(key: str, /, *args: Any, **kwargs: Any) -> Any:
            if not (type(key) is str and key.isascii() and 0 < len(key) <= longest_key):
                if getattr(key, "_ctx", None) is not None:  # `Base.handler(self, ...)`, as for any method
                    if self.options.throttle:
                        _check_throttled(self.function, self.options.throttle, key._ctx)  # type: ignore[attr-defined]
                    return self.function(key, *args, **kwargs)
                key = limits.KEY.check_text(key)
            try:
                given = struct(*args, **kwargs)
            except TypeError as error:
                raise TypeError(f"{title}(key, ...): {error}") from None
            data = arguments.dump(given)
            if len(data) > largest:
                raise limits.MESSAGE.exceeded(len(data))
            # Rule: a turn that builds a message and drops it fails, so a debit is not stored without its credit.
            # Test: test_a_dropped_message_that_the_source_does_not_show_fails_its_turn
            if may_be_dropped and in_turn.get():
                refuse_if_dropped(title)
            return Message(type_name, key, name, data.decode(), len(data))

        return build

    def from_json(self, key: str, args: str | bytes, *, is_own: bool = False) -> Message[Any]:
        """Build a message from arguments that arrive as a JSON object.

        Args:
            key: The receiver's key.
            args: The JSON object, with the arguments by name.
            is_own: Whether it comes from `Message.to_json`. Its validators have run, and do not run again.

        Raises:
            InvalidValue: The key or an argument is invalid.
        """
        data = self.args.restore(args) if is_own else self.args.parse(args)
        limits.MESSAGE.check(len(data))
        return Message(self._type_name, limits.KEY.check_text(key), self.name, data.decode(), len(data))
