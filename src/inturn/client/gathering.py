"""Hands an engine all that an event loop's tasks send in one turn of that loop as one submission.

Crossing between threads costs more than a turn does, so it is paid per group and not per message.
"""

import asyncio
from contextlib import suppress
from itertools import groupby, islice
from operator import attrgetter

from msgspec import Struct

from inturn.core.engine import MOST_ASKS, Engine
from inturn.core.records import Envelope, ReceiptRecord

Waiter = asyncio.Future[ReceiptRecord | None]


class _Manner(Struct, gc=False):
    """What the messages of one submission have in common."""

    eager: bool
    timeout: float | None
    delayed: bool  # on AWS these need other services, whose failure must not be the others'


class _Entry(Struct):
    manner: _Manner
    message: Envelope
    waiter: Waiter


class Gatherer:
    def __init__(self) -> None:
        self._gathered: dict[asyncio.AbstractEventLoop, list[_Entry]] = {}

    def submit(
        self, engine: Engine, message: Envelope, *, eager: bool, timeout: float | None = None
    ) -> Waiter:
        """Ends when the message is durable, with its receipt if that is known, or with TimeoutError.

        Neither the time-out nor cancelling takes the message back.
        """
        loop = asyncio.get_running_loop()
        if loop not in self._gathered:
            self._gathered[loop] = []
            loop.call_soon(self._hand_over, engine, loop)
        waiter: Waiter = loop.create_future()
        self._gathered[loop].append(_Entry(_Manner(eager, timeout, message.due > 0), message, waiter))
        return waiter

    def _hand_over(self, engine: Engine, loop: asyncio.AbstractEventLoop) -> None:
        for manner, alike in groupby(self._gathered.pop(loop), attrgetter("manner")):
            while entries := list(islice(alike, MOST_ASKS)):
                _submit(engine, loop, manner, entries)


def _submit(engine: Engine, loop: asyncio.AbstractEventLoop, manner: _Manner, entries: list[_Entry]) -> None:
    def fail(error: BaseException) -> None:
        for entry in entries:
            if not entry.waiter.done():
                entry.waiter.set_exception(error)

    def answer() -> None:
        if timer:
            timer.cancel()
        if error := accepted.exception():
            return fail(error)
        for entry, receipt in zip(entries, accepted.result(), strict=True):
            if not entry.waiter.done():
                entry.waiter.set_result(receipt)
        return None

    def pass_on(_: object) -> None:
        with suppress(RuntimeError):  # the loop was closed meanwhile
            loop.call_soon_threadsafe(answer)

    try:
        timer = None if manner.timeout is None else loop.call_later(manner.timeout, fail, TimeoutError())
        accepted = engine.submit([entry.message for entry in entries], eager=manner.eager)
    except Exception as error:
        fail(error)
    else:
        accepted.add_done_callback(pass_on)
