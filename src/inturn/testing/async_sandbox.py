"""The Sandbox for asyncio."""

import asyncio
import contextvars
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import partial
from typing import Any, TypeVar

from inturn.app import App
from inturn.client.asynchronous import AsyncSystem, AsyncTicket
from inturn.client.faces import documented_as
from inturn.client.ticket import Ticket
from inturn.client.waiting import Deadline
from inturn.core.context import Delay
from inturn.core.endings import Ending
from inturn.core.events import Event
from inturn.core.handlers import Message
from inturn.core.records import ReceiptRecord
from inturn.core.turns import refuse_inside_a_turn
from inturn.testing.sandbox import START, Sandbox

T = TypeVar("T")


class AsyncSandbox(AsyncSystem):
    """A `Sandbox` with the methods of `AsyncSystem`, for testing code that uses `app.open_async`.

    It is open at once. Handlers never run on the test's event loop, so they can call a server that runs there.

    Args:
        app: The app to run.
        start: The time on the clock at first.
        raise_errors: Whether a handler's exception is raised to the test.
        resources: A factory that takes the place of the app's, in this sandbox only. It may be an `async def`.
        links: Whether the app's `ToFunction` listeners are called. Either way, `events` has what was published.

    Raises:
        InvalidValue: `start` has no time zone.

    Example:
        async with AsyncSandbox(app, resources=FakeBank) as system:
            await system.ask(Wallet.pay_out("alice", Decimal(30)))
            await system.advance(timedelta(days=1))
    """

    def __init__(
        self,
        app: App,
        *,
        start: datetime = START,
        raise_errors: bool = True,
        resources: Callable[[], Any] | None = None,
        links: bool = False,
    ) -> None:
        self._sandbox = Sandbox(app, start=start, raise_errors=raise_errors, resources=resources, links=links)
        # One thread, so that concurrent sends run in the order of their calls, the same in every run.
        self._thread = ThreadPoolExecutor(1, "inturn-sandbox")
        super().__init__(self._sandbox)

    @property
    def sync(self) -> Sandbox:
        """The same sandbox with blocking calls."""
        return self._sandbox

    @property
    def events(self) -> list[Event]:
        """What committed turns have given to `ctx.publish`, oldest first, even if the app has no link."""
        return self._sandbox.events

    @documented_as(Sandbox.advance)
    async def advance(self, by: Delay) -> None:
        await self._in_order(partial(self._sandbox.advance, by))

    @documented_as(Sandbox.send)
    async def send(
        self,
        message: Message[T],
        id: str | None = None,
        after: Delay | None = None,
        *,
        timeout: float | None = None,
        within: object = None,
    ) -> AsyncTicket[T]:
        return AsyncTicket(
            await self._in_order(
                partial(self._sandbox.send, message, id, after, timeout=timeout, within=within)
            )
        )

    async def _ask(
        self, message: Message[T], id: str | None, timeout: float | None
    ) -> tuple[Ticket[T], ReceiptRecord, Ending]:
        sent = await self.send(message, id, timeout=timeout)
        return sent._blocking, *await sent._wait(
            sent._blocking._ended(Deadline(self._sandbox._engine, timeout))
        )

    async def _in_order(self, call: Callable[[], T]) -> T:
        refuse_inside_a_turn()  # here, since the thread is busy while a handler runs
        # asyncio replaces a TimeoutError that comes from a thread, and so loses its traceback. Hence the two steps.
        called = self._thread.submit(contextvars.copy_context().run, call)
        await asyncio.wait([copy := asyncio.wrap_future(called)])
        copy.exception()
        return called.result()
