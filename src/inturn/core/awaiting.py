"""For async handlers: what core needs of their event loop, and the part of a turn that awaits.

`client/event_loop.py` provides the loop.
"""

from __future__ import annotations

import contextvars
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NoReturn, Protocol, TypeVar, final

from msgspec import Struct

from inturn.core.actor import Actor
from inturn.core.context import Context
from inturn.core.errors import InturnError, Refused
from inturn.core.handlers import HandlerSpec
from inturn.core.records import TurnResult

if TYPE_CHECKING:
    from concurrent.futures import Future

T = TypeVar("T")


class EventLoop(Protocol):
    def start(self, work: Coroutine[Any, Any, T], context: contextvars.Context) -> Future[T]:
        """From any thread: run `work` as a task, with these context variables."""

    def wait(self, started: Future[T]) -> T:
        """From another thread: block until a task has ended, and return its result or raise its error."""

    def interrupt(self, started: Future[Any]) -> None:
        """From any thread: cancel a task. Its future gets an error once the task has really ended."""

    async def join(self, started: Future[Any]) -> None:
        """On the loop: wait until a task has ended. Cancelling this wait does not cancel that task."""

    async def attempt(
        self, call: Callable[[], Coroutine[Any, Any, T]], seconds: float | None
    ) -> T | BaseException:
        """On the loop: run a user's code, and return its result or whatever it raised.

        After `seconds` it is cancelled, and the result is a `TimeoutError`, whatever the code does then.
        """


@final
class AwaitedTurn(Struct):
    """A turn that has begun. `returned` and `refused` end it, as they end that of a plain handler."""

    handler: HandlerSpec
    actor: Actor
    ctx: Context
    args: dict[str, Any]
    returned: Callable[[object], TurnResult]
    refused: Callable[[Refused], TurnResult]

    async def run(self, loop: EventLoop) -> TurnResult | BaseException:
        """Run the handler, and return the turn's result or why it failed."""
        try:
            return await loop.attempt(self._call, self.handler.options.timeout)
        finally:
            _end_turn(self.actor, self.ctx)  # the handler may have ignored its cancellation

    async def _call(self) -> TurnResult:
        try:
            reply = await self.handler.function(self.actor, **self.args)
        except Refused as refused:
            return self.refused(refused)
        except ExceptionGroup as group:  # as asyncio.TaskGroup raises
            if refusal := _only_refusal(group):
                return self.refused(refusal)
            raise
        else:
            # Rule: nothing is awaited between the handler's return and the end of its turn.
            # A task that it left running could otherwise change the state and not get to its send.
            # Test: test_a_task_that_outlives_its_turn_changes_nothing_and_is_told
            return self.returned(reply)
        finally:
            _end_turn(self.actor, self.ctx)


def _only_refusal(error: BaseException) -> Refused | None:
    """The first refusal of a group that holds nothing but refusals."""
    if not isinstance(error, ExceptionGroup):
        return error if isinstance(error, Refused) else None
    refusals = [_only_refusal(each) for each in error.exceptions]
    return None if None in refusals else refusals[0]


def _end_turn(actor: Actor, ctx: Context) -> None:
    """Make every later use of a turn's actor and context raise.

    A task that the handler started may still hold them. It is not cancelled, because shared clients start such
    tasks for their own upkeep. But what it changes can never be committed, and that must not pass in silence.
    Their classes are swapped so that other turns pay for no check.
    """
    object.__setattr__(actor, "_ctx", None)
    # Rule: a task that outlives its turn cannot change that turn.
    # Test: test_a_task_that_outlives_its_turn_changes_nothing_and_is_told
    ctx.__class__ = _EndedContext
    with suppress(TypeError):  # a base class with `__slots__` prevents it; `send` and `ctx` still raise
        object.__setattr__(actor, "__class__", _EndedActor)


def _has_ended(*_: object) -> NoReturn:
    raise InturnError(
        "this turn has ended, so its actor cannot be used. Await each task before the handler returns, "
        "as asyncio.TaskGroup does, or send a message for work that is to happen later"
    )


class _EndedContext(Context):
    def __getattribute__(self, name: str) -> Any:
        return object.__getattribute__(self, name) if name.startswith("__") else _has_ended()

    def __repr__(self) -> str:
        return "<Context of a turn that has ended>"


class _EndedActor(Actor):
    pass


# Set afterwards, since they are not what an actor may define.
_EndedActor.__getattribute__ = _EndedContext.__getattribute__  # type: ignore[assignment]
_EndedActor.__setattr__ = _EndedActor.__delattr__ = _has_ended  # type: ignore[method-assign]
_EndedActor.__repr__ = object.__repr__  # type: ignore[method-assign]
