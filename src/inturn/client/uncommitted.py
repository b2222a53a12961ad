"""The wait for a message that was sent with `within`, which cannot run before its transaction commits."""

import sys
import threading
import weakref
from typing import Protocol, cast

from inturn.client.waiting import Deadline, Waiting
from inturn.core import lifetime, limits
from inturn.core.engine import Engine
from inturn.core.errors import InturnError, Timeout
from inturn.core.records import Ref


class _Stored(Protocol):
    """What `Engine.submit_within` returns, besides being the receipts."""

    def is_open(self) -> bool:
        """Whether the transaction has still not ended. It reads the store."""


class Transaction:
    """A transaction in which the present thread or task has just sent something."""

    def __init__(self, engine: Engine, stored: object) -> None:
        self._engine, self._is_open = engine, cast(_Stored, stored).is_open
        self._sender, self._began = weakref.ref(_caller()), engine.clock.now()

    def committed(self, ref: Ref, deadline: Deadline, ticket: object) -> Waiting[None]:
        """Wait for the commit. The sender's own wait ends at once, since it cannot commit while it waits."""
        while holds := (yield from deadline.call(lambda: self._holds(ref), False)):
            if deadline.is_over or self._sender() is _caller():
                why = "the transaction that sent it is still open. Wait for its ticket after the commit"
                raise Timeout(f"{ref} cannot run yet: {why}", ticket)
            yield from deadline.pause()
        if holds is None:
            raise InturnError(f"{ref} will never run: it was sent in a transaction that was rolled back")

    def _holds(self, ref: Ref) -> bool | None:
        """Whether it is open, and the store lacks this message. None if it has ended, and has not stored it."""
        if self._engine.receipts([ref])[0]:
            return False
        if self._is_open():
            return True
        may_be_pruned = self._engine.clock.now() - self._began > limits.SHORTEST_RETAIN - lifetime.CLOCK_SKEW
        return False if self._engine.receipts([ref])[0] or may_be_pruned else None


def _caller() -> object:
    asyncio = sys.modules.get("asyncio")
    try:
        return (asyncio and asyncio.current_task()) or threading.current_thread()
    except RuntimeError:  # no event loop runs here
        return threading.current_thread()
