"""Hands an engine all that an event loop's tasks send in one turn of that loop as one submission.

Crossing between threads costs more than a turn does, so it is paid per group and not per message.
"""

import asyncio
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from itertools import groupby, islice
from typing import NamedTuple

from inturn.core.engine import MOST_ASKS, Engine
from inturn.core.records import Envelope, ReceiptRecord

Waiter = asyncio.Future[ReceiptRecord | None]


class _Entry(NamedTuple):
    message: Envelope
    eager: bool
    waiter: Waiter


class Gatherer:
    def __init__(self) -> None:
        self._gathered: dict[asyncio.AbstractEventLoop, list[_Entry]] = {}

    def submit(self, engine: Engine, message: Envelope, *, eager: bool) -> Waiter:
        """Ends when the message is durable, with its receipt if that is known. Cancelling takes nothing back."""
        loop = asyncio.get_running_loop()
        if loop not in self._gathered:
            self._gathered[loop] = []
            loop.call_soon(self._hand_over, engine, loop)
        waiter: Waiter = loop.create_future()
        self._gathered[loop].append(_Entry(message, eager, waiter))
        return waiter

    def _hand_over(self, engine: Engine, loop: asyncio.AbstractEventLoop) -> None:
        # Delayed messages go apart: on AWS they need other services, whose failure must not be the others'.
        for (eager, _), alike in groupby(self._gathered.pop(loop), lambda e: (e.eager, e.message.due > 0)):
            while entries := list(islice(alike, MOST_ASKS)):
                _submit(engine, loop, entries, eager)


def _submit(engine: Engine, loop: asyncio.AbstractEventLoop, entries: list[_Entry], eager: bool) -> None:
    def answer(accepted: Future[Sequence[ReceiptRecord | None]]) -> None:
        error = accepted.exception()
        for at, entry in enumerate(entries):
            if entry.waiter.cancelled():
                continue
            if error:
                entry.waiter.set_exception(error)
            else:
                entry.waiter.set_result(accepted.result()[at])

    def pass_on(accepted: Future[Sequence[ReceiptRecord | None]]) -> None:
        with suppress(RuntimeError):  # the loop was closed meanwhile
            loop.call_soon_threadsafe(answer, accepted)

    try:
        accepted = engine.submit([entry.message for entry in entries], eager=eager)
    except Exception as error:
        accepted = Future()
        accepted.set_exception(error)
    accepted.add_done_callback(pass_on)
