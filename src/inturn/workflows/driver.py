"""Runs a workflow's coroutine until it ends or must wait, and then puts it aside.

Python cannot drop a coroutine in the middle without running its `finally` blocks. So the driver first stops,
which fixes all that this turn will keep, and only then unwinds the coroutine. Nothing asked for after the
stop has any effect.
"""

import asyncio
import inspect
import sys
import weakref
from collections.abc import Callable, Coroutine, Generator, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from typing import Any, Generic, NoReturn, TypeVar, cast

from inturn.core.errors import InturnError

T = TypeVar("T")
# A wait of the function. It yields WAITING when it cannot go on, and is then never continued.
Steps = Generator[object, None, T]
WAITING = object()

_MOST_UNWINDS = 200
_SEVERAL = (
    "To wait for the replies of several messages, give the messages themselves to "
    "`await self.gather(..., return_exceptions=False)`. To wait for the first of several signals, or with a time "
    "limit, write `await self.first(self.one, self.other, timeout=...)`"
)
_OTHER_AWAIT = (
    "a workflow can await only self.ask, self.gather, self.first, self.sleep and a signal's wait, or its own async "
    "functions that do. So it cannot use asyncio's tools, such as gather, wait, timeout and TaskGroup. "
    f"Write `await self.sleep(...)` for asyncio.sleep. {_SEVERAL}. "
    "Put a call to another service in an actor's handler, and `await self.ask(...)` that"
)


class _PutAside(BaseException):
    """Unwinds the function. It is no Exception, so `except Exception` does not see it."""


class Driver:
    """`on_stop` is called once, at the last moment that counts."""

    def __init__(self, on_stop: Callable[[], None]) -> None:
        self.is_stopped = False
        self._on_stop = on_stop
        self._error: Exception | None = None
        self._not_awaited: str | None = None
        self._outer_exception = sys.exception()

    @property
    def handles_an_exception(self) -> bool:
        """Whether the function is in an `except` block, or in clean-up code that an exception has led to."""
        return sys.exception() is not self._outer_exception

    def run(self, coroutine: Coroutine[Any, Any, T]) -> tuple[T] | None:
        """Return what the function returned, or None if it waits. Raises what it raised."""
        with _without_asyncio(self):
            return self._run(coroutine)

    def _run(self, coroutine: Coroutine[Any, Any, T]) -> tuple[T] | None:
        try:
            if coroutine.send(None) is not WAITING:
                self._error = self._error or InturnError(_OTHER_AWAIT)
            self._stop()
            self._unwind(coroutine)
        except BaseException as end:
            if not self.is_stopped:
                self._stop()
                if not self._error:
                    return (self._returned(end),)
        if self._error:
            raise self._error
        return None

    def interrupt(self, error: Exception | None = None) -> NoReturn:
        """From inside the function: stop here. With `error`, the turn fails, whatever the function catches."""
        if not self.is_stopped:
            self._error = error
        self._stop()
        raise _PutAside

    def awaitable(self, name: str, steps: Steps[T]) -> "Wait[T]":
        """A forgotten `await` would skip a step unnoticed. So each wait must be awaited before the next is made."""
        if self._not_awaited and not self.is_stopped:
            self.interrupt(self._forgotten())
        self._not_awaited = name
        return Wait(self, steps)

    def watch_methods(self, instance: object) -> None:
        """Notice a forgotten `await` before one of the workflow's own async methods too."""
        for name in _async_methods(type(instance)):  # type: ignore[arg-type]
            instance.__dict__[name] = partial(self._watched, f"self.{name}", getattr(instance, name))

    def _watched(self, name: str, method: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        async def call() -> Any:
            on_drop.detach()
            return await method(*args, **kwargs)

        on_drop = weakref.finalize(coroutine := call(), setattr, self, "_not_awaited", name)
        return coroutine

    def _returned(self, end: BaseException) -> Any:
        if self._not_awaited:
            raise self._forgotten() from (None if isinstance(end, StopIteration) else end)
        if isinstance(end, StopIteration):
            return end.value
        if isinstance(end, RuntimeError) and str(end).startswith("TaskGroup"):  # it has found no task
            raise InturnError(_OTHER_AWAIT) from end
        raise end

    def _forgotten(self) -> InturnError:
        return InturnError(f"{self._not_awaited}(...) was not awaited. Write `await` before it. {_SEVERAL}")

    def _stop(self) -> None:
        if not self.is_stopped:
            self.is_stopped = True
            try:
                self._on_stop()
            except Exception as error:
                self._error = self._error or error

    def _unwind(self, coroutine: Coroutine[Any, Any, Any]) -> None:
        with suppress(BaseException):
            for _ in range(_MOST_UNWINDS):  # each `await` in a `finally` block takes one more
                coroutine.throw(_PutAside())
            self._error = InturnError(
                "this workflow cannot be put aside while it waits, because a loop in it catches BaseException. "
                "Write `except Exception`, not a bare `except`"
            )


@cache
def _async_methods(cls: type) -> list[str]:
    return [name for name, _ in inspect.getmembers_static(cls, inspect.iscoroutinefunction)]


class _NoEventLoop:
    """Any use of it fails the turn."""

    def __init__(self, driver: Driver) -> None:
        self._driver = driver

    def __getattr__(self, name: str) -> NoReturn:
        self._driver.interrupt(InturnError(_OTHER_AWAIT))

    def __hash__(self) -> int:
        """Before Python 3.14, this is how the running task is looked up. A log line does that too, and finds none."""
        callers = sys._getframe(1), sys._getframe(2)
        if any(frame.f_globals.get("__name__") == "asyncio.taskgroups" for frame in callers):
            self._driver.interrupt(InturnError(_OTHER_AWAIT))
        return id(self)


def _swap_task(loop: object, task: object) -> object:
    """Since Python 3.14, the running task belongs to the thread, and not to its loop."""
    return vars(asyncio.tasks)["_swap_current_task"](loop, task) if sys.version_info >= (3, 14) else None


@contextmanager
def _without_asyncio(driver: Driver) -> Iterator[None]:
    """Put a `_NoEventLoop` in the place of this thread's running loop.

    With no loop, asyncio raises an error that `except Exception` would take for a failed call. With the caller's
    own loop, `create_task` and `asyncio.timeout` would seem to work, and have no effect.
    """
    running, loop = asyncio._get_running_loop(), cast(Any, _NoEventLoop(driver))
    # Rule: a workflow that uses asyncio fails its turn, whatever it catches.
    # Test: test_asyncio_fails_whatever_is_caught_and_whatever_loop_runs
    asyncio._set_running_loop(loop)
    task = _swap_task(loop, None)
    try:
        yield
    finally:
        _swap_task(loop, task)
        asyncio._set_running_loop(running)


class Wait(Generic[T]):
    """What `self.ask` and the other waits return."""

    def __init__(self, driver: Driver, steps: Steps[T]) -> None:
        self._driver, self._steps = driver, steps

    def __await__(self) -> Generator[Any, None, T]:
        driver = self._driver
        if driver.is_stopped:
            yield WAITING
        if driver._not_awaited is None:
            driver.interrupt(InturnError("a wait can be awaited only once; keep its result in a variable"))
        driver._not_awaited = None
        return (yield from self._steps)
