"""The asyncio client. It decides nothing: it awaits what `System` and `Ticket` would block on.

Most methods are one line, made by `faces.py`. Those that send or wait are written by hand, so that thousands of
them can be pending without a thread each.
"""

from __future__ import annotations

import asyncio
import threading
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Callable, Generator, Iterable
from contextlib import closing, suppress
from datetime import datetime
from typing import Any, Generic, Self, TypeVar

from inturn.client import uncommitted
from inturn.client.faces import PAGE, async_tickets, awaited, documented_as, iterated
from inturn.client.finding import StateWatch
from inturn.client.gathering import Gatherer
from inturn.client.system import ActorType, Sendable, System, check_history, unconfirmed
from inturn.client.ticket import Ticket
from inturn.client.waiting import Deadline, Pause, Waiting, advance
from inturn.core.actor import Actor
from inturn.core.catalog import Catalog
from inturn.core.clock import DEFAULT_TIMEOUT
from inturn.core.conflicts import Conflicts
from inturn.core.context import Delay
from inturn.core.endings import Ending
from inturn.core.engine import Engine
from inturn.core.errors import InturnError
from inturn.core.handlers import Message
from inturn.core.records import Envelope, ReceiptRecord
from inturn.core.turns import refuse_inside_a_turn

A = TypeVar("A", bound=Actor)
T = TypeVar("T")
R = TypeVar("R", covariant=True)


class AsyncTicket(Generic[R]):
    """A `Ticket` for asyncio, with the same attributes and methods."""

    def __init__(self, ticket: Ticket[R]) -> None:
        self.type, self.key, self.id = ticket.type, ticket.key, ticket.id
        self._blocking = ticket

    def __repr__(self) -> str:
        return f"<AsyncTicket for {self._blocking._ref}>"

    @property
    def replayed(self) -> bool:
        """Whether this id had been sent before. See `Ticket`."""
        return self._blocking.replayed

    @documented_as(Ticket.result)
    async def result(self, timeout: float | None = DEFAULT_TIMEOUT) -> R:
        return await self._wait(self._blocking._result(Deadline(self._blocking._engine, timeout)))

    @documented_as(Ticket.settled)
    async def settled(self, timeout: float | None = DEFAULT_TIMEOUT) -> R:
        return await self._wait(self._blocking._settled(Deadline(self._blocking._engine, timeout)))

    receipt = awaited(Ticket.receipt)
    trace = iterated(Ticket.trace)
    cancel = awaited(Ticket.cancel)

    def _async_ticket(self, ticket: Ticket[Any]) -> AsyncTicket[Any]:
        return self if ticket is self._blocking else AsyncTicket(ticket)

    async def _wait(self, waiting: Waiting[T]) -> T:
        with async_tickets(self):
            return await wait_async(self._blocking._engine, waiting)


class AsyncSystem:
    """What `app.open_async` returns: every method of `System`, to await or to use with `async for`.

    Use it with `async with`, or await it and later `close` it. Once it is closed, it can be opened again in
    the same ways, also on another event loop. If `async with` blocks overlap, the last one to end closes it.

    Example:
        async with app.open_async("bank.db") as system:
            await system.ask(Account.deposit("alice", Decimal(5)))
            keys = [key async for key in system.keys(Account)]
    """

    def __init__(self, source: System | Callable[[], System], catalog: Catalog | None = None) -> None:
        """`source` is a system that is open already, or a function that opens one with this `catalog`."""
        self._given_catalog = catalog
        self._open: Callable[[], System] = (lambda: source) if isinstance(source, System) else source
        self._system = source if isinstance(source, System) else None
        self._gatherer = Gatherer()
        self._is_open = self._system is not None
        self._entered = 0  # how many `async with` blocks are under way
        self._opening = threading.Lock()  # taken in threads only, since opening and closing take time

    @property
    def sync(self) -> System:
        """The same store with blocking calls. Use it from a thread."""
        if self._system is None:
            raise InturnError("open it first: `async with app.open_async(...) as system`")
        return self._system

    @property
    def actor_types(self) -> dict[str, type[Actor]]:
        """The app's actor classes, by their stored names. The store need not be open."""
        return {name: spec.cls for name, spec in self._catalog.types.items()}

    @property
    def now(self) -> datetime:
        """The time on the store's clock, in UTC. In an `AsyncSandbox` that is the virtual clock."""
        return self.sync.now

    @property
    def _catalog(self) -> Catalog:
        return self._given_catalog or self.sync._catalog

    @property
    def _blocking(self) -> System:
        return self.sync

    def _async_ticket(self, ticket: Ticket[Any]) -> AsyncTicket[Any]:
        return AsyncTicket(ticket)

    def __await__(self) -> Generator[Any, None, Self]:
        return asyncio.to_thread(self._open_once).__await__()

    async def __aenter__(self) -> Self:
        self._entered += 1
        try:
            return await self
        except BaseException:
            self._entered -= 1
            raise

    async def __aexit__(self, *error: object) -> None:
        self._entered -= 1
        await asyncio.to_thread(self._close, unless_entered=True)

    @documented_as(System.close)
    async def close(self) -> None:
        await asyncio.to_thread(self._close, unless_entered=False)

    def _open_once(self) -> Self:
        with self._opening:
            if not self._is_open:
                self._system = self._open()
                self._is_open = True
        return self

    def _close(self, *, unless_entered: bool) -> None:
        with self._opening:
            if not (unless_entered and self._entered):
                self._is_open = False
                self.sync.close()

    # Sending

    @documented_as(System.send)
    async def send(
        self,
        message: Message[T],
        id: str | None = None,
        after: Delay | None = None,
        *,
        timeout: float | None = None,
        within: object = None,
    ) -> AsyncTicket[T]:
        deadline = Deadline(self.sync._engine, timeout)
        ticket, envelope = self.sync._prepare(message, id, after)
        if within is None:
            ticket._ending(await self._submit(ticket, envelope, deadline, eager=False))
        else:
            stored = await deadline.engine.submit_within_async([envelope], within)
            ticket._sent_in = uncommitted.Transaction(deadline.engine, stored)
            ticket._ending(stored[0])
        return AsyncTicket(ticket)

    @documented_as(System.ask)
    async def ask(
        self, message: Message[T], id: str | None = None, timeout: float | None = DEFAULT_TIMEOUT
    ) -> T:
        ticket, record, ending = await self._ask(message, id, timeout)
        if ending.status == "done":  # the usual case, which has no error to convert
            return ticket._reply(record, ending)
        with async_tickets(self):
            return ticket._reply(record, ending)

    async def _ask(
        self, message: Message[T], id: str | None, timeout: float | None
    ) -> tuple[Ticket[T], ReceiptRecord, Ending]:
        """Send a message, and wait until it has ended."""
        deadline = Deadline(self.sync._engine, timeout)
        ticket, envelope = self.sync._prepare(message, id, None)
        envelope.is_asked = True
        record = await self._submit(ticket, envelope, deadline, eager=True)
        if record and (ending := ticket._ending(record)):
            return ticket, record, ending
        return ticket, *await AsyncTicket(ticket)._wait(ticket._ended(deadline))

    async def _submit(
        self, ticket: Ticket[Any], envelope: Envelope, deadline: Deadline, *, eager: bool
    ) -> ReceiptRecord | None:
        try:
            return await self._gatherer.submit(deadline.engine, envelope, eager=eager, timeout=deadline.limit)
        except TimeoutError:
            with async_tickets(self):
                raise unconfirmed(ticket, deadline) from None

    @documented_as(System.send_all)
    async def send_all(
        self, messages: Iterable[Sendable] | AsyncIterable[Sendable], *, within: object = None
    ) -> int:
        if within is None and not isinstance(messages, AsyncIterable):
            return await asyncio.to_thread(self.sync.send_all, messages)
        count, page = 0, []
        with Conflicts(self.sync._catalog) as conflicts:
            try:
                async for message in messages if isinstance(messages, AsyncIterable) else _each(messages):
                    page.append(message)
                    if len(page) == PAGE:
                        full, page = page, []
                        count += await self._send_page(full, conflicts, within)
            finally:
                count += await self._send_page(page, conflicts, within)
        return count

    async def _send_page(self, page: list[Sendable], conflicts: Conflicts, within: object) -> int:
        if within is None:
            return await asyncio.to_thread(self.sync._send_all, page, conflicts)
        refuse_inside_a_turn()
        envelopes: list[Envelope] = []
        try:
            for envelope in self.sync._envelopes(page):
                envelopes.append(envelope)
        finally:  # what came before an invalid one is sent too
            if envelopes:
                conflicts.look(envelopes, await self.sync._engine.submit_within_async(envelopes, within))
        return len(envelopes)

    @documented_as(System.ticket)
    def ticket(self, type: ActorType, key: str, id: str) -> AsyncTicket[Any]:
        return AsyncTicket(self.sync.ticket(type, key, id))

    @documented_as(System.drain)
    async def drain(self, timeout: float | None = DEFAULT_TIMEOUT) -> None:
        await wait_async(self.sync._engine, self.sync._drained(timeout))

    run_waves = iterated(System.run_waves, page=1)  # reading ahead would send waves that nobody asked for
    recall = iterated(System.recall)

    # Reading

    state = awaited(System.state)
    keys = iterated(System.keys, call_at_once=True)
    states = iterated(System.states, call_at_once=True)
    find = iterated(System.find, call_at_once=True)
    history = iterated(System.history, check=check_history)
    describe = awaited(System.describe)
    describe_all = iterated(System.describe_all, call_at_once=True)
    mail = awaited(System.mail)

    @documented_as(System.watch)
    def watch(self, type: type[A], key: str, timeout: float | None = None) -> AsyncGenerator[A, None]:
        return _states(self.sync._watch(type, key, timeout))

    # Operating

    status = awaited(System.status)
    dead_letters = iterated(System.dead_letters)
    retry = awaited(System.retry)
    skip = awaited(System.skip)
    pause = awaited(System.pause)
    resume = awaited(System.resume)
    cancel = awaited(System.cancel)
    erase = awaited(System.erase)
    prune = awaited(System.prune)


async def _states(watch: StateWatch) -> AsyncGenerator[Any, None]:
    with closing(watch):
        while True:
            yield await wait_async(watch.engine, watch.next())


async def _each(items: Iterable[T]) -> AsyncIterator[T]:
    for item in items:
        yield item


async def wait_async(engine: Engine, waiting: Waiting[T]) -> T:
    """What `waiting.wait` is for a thread."""
    refuse_inside_a_turn()
    if engine.watcher.blocks:  # so the event loop must not take the steps
        while (step := await asyncio.to_thread(advance, waiting))[0] is not None:
            await asyncio.to_thread(engine.clock.pause, step[0].seconds)  # it moves a virtual clock
        return step[1]
    with closing(waiting):
        while (step := advance(waiting))[0] is not None:
            await _pause(step[0])
    return step[1]


async def _pause(pause: Pause) -> None:
    loop = asyncio.get_running_loop()
    woken = loop.create_future()

    def wake() -> None:
        if not woken.done():
            woken.set_result(None)

    def wake_from_a_thread(_: object) -> None:
        with suppress(RuntimeError):  # the loop was closed meanwhile
            loop.call_soon_threadsafe(wake)

    timer = loop.call_later(pause.seconds, wake)
    if pause.until:
        pause.until.add_done_callback(wake_from_a_thread)
    try:
        await woken
    finally:
        timer.cancel()
