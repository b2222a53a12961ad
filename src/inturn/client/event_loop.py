"""The event loop on which async handlers run: one for each process, on a thread of its own.

It lives as long as the process, because async clients belong to the loop on which they were first used. All
stores of the process share it, and so do the threads of a Lambda. It is never the caller's own loop.
"""

import asyncio
import contextvars
import logging
import os
import sys
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

from inturn.core.errors import InturnError

T = TypeVar("T")

logger = logging.getLogger("inturn")

# How long a cancelled handler gets to run its `except` and `finally` blocks before its turn ends without it.
CLEAN_UP_SECONDS = 1.0


class TaskRunner:
    """`core.awaiting.EventLoop`, on an asyncio loop that something else keeps running."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop = loop
        # Used only on the loop. It also keeps the tasks alive, since asyncio has only weak references to them.
        self._tasks: dict[Future[Any], asyncio.Task[Any]] = {}

    def start(self, work: Coroutine[Any, Any, T], context: contextvars.Context) -> Future[T]:
        started: Future[T] = Future()

        def begin() -> None:
            self._tasks[started] = self._loop.create_task(work, context=context)
            self._tasks[started].add_done_callback(end)

        def end(task: asyncio.Task[T]) -> None:
            del self._tasks[started]
            if task.cancelled():
                started.set_exception(InturnError("its task was cancelled by other code in this process"))
            elif (error := task.exception()) is not None:
                started.set_exception(error)
            else:
                started.set_result(task.result())

        self._loop.call_soon_threadsafe(begin, context=contextvars.Context())
        return started

    def wait(self, started: Future[T]) -> T:
        return started.result()

    def interrupt(self, started: Future[Any]) -> None:
        def cancel() -> None:
            if task := self._tasks.get(started):
                task.cancel()

        self._loop.call_soon_threadsafe(cancel)

    async def join(self, started: Future[Any]) -> None:
        if not started.done():
            ended = asyncio.Event()
            started.add_done_callback(lambda _: ended.set())  # `end` calls it, so it runs on the loop
            await ended.wait()

    async def attempt(
        self, call: Callable[[], Coroutine[Any, Any, T]], seconds: float | None
    ) -> T | BaseException:
        # The code gets a task of its own, so that this one can end even if the code ignores its cancellation.
        task = self._loop.create_task(_outcome(call))
        try:
            in_time, _ = await asyncio.wait([task], timeout=seconds)
        finally:
            await _stop(task)
        outcome = task.result() if task.done() and not task.cancelled() else asyncio.CancelledError()
        # Rule: after its time-out a handler has failed, even if it catches the cancellation and returns.
        # Test: test_a_handler_that_resists_its_timeout_has_failed
        if in_time:
            return outcome
        error = TimeoutError(f"the handler did not end within its timeout of {seconds:g} s")
        if isinstance(outcome, BaseException):
            error.__cause__ = outcome  # it shows the line at which the handler waited
        return error


async def _outcome(call: Callable[[], Coroutine[Any, Any, T]]) -> T | BaseException:
    try:
        return await call()
    except BaseException as error:  # also SystemExit, which asyncio would let stop the loop
        return error


async def _stop(task: asyncio.Task[Any]) -> None:
    """Cancel a task that has not ended, and give it a moment to clean up."""
    if task.cancel():
        await asyncio.wait([task], timeout=CLEAN_UP_SECONDS)
        task.cancel()


# By process id, because a fork does not copy the thread. A child keeps its parent's entry and never touches
# it: closing that loop would also remove the parent's sockets from the selector that the two share.
_runners: dict[int, TaskRunner] = {}
_locks: dict[int, threading.Lock] = {}


def of_this_process() -> TaskRunner:
    """The process's event loop, which is started on first use."""
    pid = os.getpid()
    # Rule: a forked child starts an event loop of its own.
    # Test: test_a_forked_child_has_a_loop_and_resources_of_its_own
    if pid not in _runners:
        with _locks.setdefault(pid, threading.Lock()):
            if pid not in _runners:
                loop = asyncio.new_event_loop()
                threading.Thread(target=_run, args=[loop], name="inturn-async", daemon=True).start()
                _runners[pid] = TaskRunner(loop)
    return _runners[pid]


def _keep_to_this_greenlet() -> None:
    """Under gevent this "thread" is a greenlet, and asyncio would show its running loop to all the others.

    Django would then refuse their queries. So what asyncio keeps per thread is swapped at each switch.
    """
    if (greenlet := sys.modules.get("greenlet")) is None or (own := greenlet.getcurrent()).parent is None:
        return
    hidden = asyncio._get_running_loop(), sys.get_asyncgen_hooks()
    asyncio._set_running_loop(None)

    def on_switch(event: str, greenlets: tuple[object, object]) -> None:
        nonlocal hidden
        if own in greenlets:
            (loop, hooks), hidden = hidden, (asyncio._get_running_loop(), sys.get_asyncgen_hooks())
            asyncio._set_running_loop(loop)
            sys.set_asyncgen_hooks(*hooks)
        if earlier:
            earlier(event, greenlets)

    earlier = greenlet.settrace(on_switch)


def _run(loop: asyncio.AbstractEventLoop) -> None:
    # Rule: under gevent, other greenlets see no running event loop.
    # Test: test_under_gevent_plain_code_sees_no_event_loop
    _keep_to_this_greenlet()
    # A handler's own task can stop the loop, with `sys.exit()` or `loop.stop()`. The other turns must go on.
    while not loop.is_closed():
        try:
            loop.run_forever()
        except BaseException:
            logger.exception("a task that an async handler started tried to end the process")
