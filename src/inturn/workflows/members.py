"""`@workflow` and `Signal`: what a workflow's class declares. On the class, each builds a message."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from typing import Any, Concatenate, Generic, NoReturn, ParamSpec, Protocol, TypeVar, overload

from inturn.core.actor import Actor
from inturn.core.context import Delay
from inturn.core.errors import DefinitionError, InturnError
from inturn.core.handlers import Handler, HandlerOptions, HandlerSpec, Message
from inturn.workflows.replay import Replay

P = ParamSpec("P")
R = TypeVar("R")
T = TypeVar("T")


class _Run(Protocol):
    """What these members use of a `Workflow`."""

    _ctx: object

    @property
    def _replay(self) -> Replay: ...
    def _start(self) -> Any: ...
    def _receive(self, name: str, /) -> None: ...


class _WorkflowMember(Handler[P, R]):
    """A handler that works only in a workflow."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._owner = owner

    def bound(self, type_name: str, hints: dict[str, Any]) -> HandlerSpec:
        if issubclass(self._owner, Actor) and not hasattr(self._owner, "_run_function"):
            raise DefinitionError(
                f"{self._owner.__name__} has a @workflow or a Signal, so it must subclass Workflow"
            )
        return super().bound(type_name, hints)


@overload
def workflow(function: Callable[Concatenate[Any, P], Coroutine[Any, Any, R]], /) -> Handler[P, R]: ...
@overload
def workflow(
    *, name: str | None = None, aliases: Iterable[str] = (), public: bool = False
) -> Callable[[Callable[Concatenate[Any, P], Coroutine[Any, Any, R]]], Handler[P, R]]: ...
def workflow(
    function: Callable[..., Any] | None = None,
    /,
    *,
    name: str | None = None,
    aliases: Iterable[str] = (),
    public: bool = False,
) -> Any:
    """Mark the async function of a `Workflow`. On the class, it builds the message that starts a run.

    The message's reply is what the function returns. If the function lets `Refused` out, that is the outcome;
    `TimeoutError` and `Cancelled` become the refusals `timed_out` and `cancelled`. Any other exception halts
    the key, so that fixed code can go on from the journal. A second start is refused as `already_started`.

    Args:
        function: An `async def` method with annotated arguments.
        name: The handler's stored name, if not the function's.
        aliases: Names that it had before.
        public: Whether HTTP and other services may start, signal and cancel a run.

    Raises:
        DefinitionError: The function is not async, or its class is not a `Workflow`.
    """
    if function is None:
        return functools.partial(workflow, name=name, aliases=aliases, public=public)
    if not inspect.iscoroutinefunction(function):
        raise DefinitionError(f"@workflow goes on an `async def` method and takes keywords, not {function!r}")

    @functools.wraps(function)
    def start(self: _Run, /, *args: Any, **kwargs: Any) -> Any:
        if isinstance(self._ctx, Replay):  # the replay itself, or `await super().run(...)`
            return function(self, *args, **kwargs)
        return self._start()

    start.starts_a_run = True  # type: ignore[attr-defined]
    names = (aliases,) if isinstance(aliases, str) else tuple(aliases)
    return _WorkflowMember(start, HandlerOptions(name=name, aliases=names, public=public))


class SignalReceiver(Generic[T]):
    """A signal, as the workflow's function sees it."""

    def __init__(self, workflow: _Run, name: str) -> None:
        self._workflow, self._name = workflow, name

    def __eq__(self, other: object) -> bool:
        return self._name == other._name if isinstance(other, SignalReceiver) else bool(self)

    def __hash__(self) -> int:
        return hash(self._name)

    def __bool__(self) -> NoReturn:
        # Otherwise `if self.approval:` would always be true, and `self.answer == "yes"` never.
        self._workflow._replay.driver.interrupt(
            InturnError(
                f"self.{self._name} is not the signal's value; write `await self.{self._name}.wait()`"
            )
        )

    def wait(self, timeout: Delay | None = None, *, cancellable: bool | None = None) -> Awaitable[T]:
        """Take the oldest value of this signal, and wait for one if none has come.

        Args:
            timeout: A timedelta, seconds, or a datetime with a time zone. None waits for ever.
            cancellable: Whether a cancel is raised here, as it is by default. In an `except` or `finally` block,
                say which.

        Returns:
            What to await for the value.

        Raises:
            TimeoutError: None was sent in time.
            Cancelled: The run was cancelled.
        """
        replay = self._workflow._replay
        return replay.driver.awaitable(
            f"self.{self._name}.wait", replay.signal(self._name, timeout, cancellable)
        )


class Signal(_WorkflowMember[[T], None]):
    """A typed message to a running workflow.

    On the class it builds the message: `Checkout.approval(key, True)`. In the function,
    `await self.approval.wait()` takes its value. Up to 100 signals that come early are kept, and further ones
    are refused as `too_many_signals` or `journal_full`. One that comes after the run's end is refused as
    `already_ended`.

    Args:
        type: The annotation of its value. Without one, the signal carries no value.
        public: Whether HTTP and other services may send it. By default, as the workflow's function.
    """

    @overload
    def __init__(self: Signal[None], type: None = None, *, public: bool | None = None) -> None: ...
    @overload
    def __init__(self, type: type[T], *, public: bool | None = None) -> None: ...
    @overload
    def __init__(self: Signal[Any], type: object, *, public: bool | None = None) -> None: ...
    def __init__(self, type: object = None, *, public: bool | None = None) -> None:
        self._type, self._public = type, public

    def __set_name__(self, owner: type, name: str) -> None:
        def receive(self: _Run, value: Any) -> None:
            self._receive(name)

        receive.__name__, receive.__doc__ = name, f"Give the run the signal `{name}`."
        receive.__annotations__ = {"value": self._type, "return": None}
        receive.__defaults__ = (None,) if self._type is None else None
        super().__set_name__(owner, name)
        Handler.__init__(self, receive, HandlerOptions())

    @overload  # type: ignore[override]
    def __get__(self: Signal[None], instance: None, owner: type) -> Callable[[str], Message[None]]: ...
    @overload
    def __get__(self, instance: None, owner: type) -> Callable[[str, T], Message[None]]: ...
    @overload
    def __get__(self, instance: object, owner: type) -> SignalReceiver[T]: ...
    def __get__(self, instance: Any, owner: type) -> Any:
        return (
            super().__get__(None, owner)
            if instance is None
            else SignalReceiver(instance, self.function.__name__)
        )
