"""Sending and waiting under one time-out, which also covers opening and closing the store."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from inturn.app import waiting_for_locks
from inturn.cli.common import open_store
from inturn.client.internal import Internals
from inturn.client.waiting import checked_timeout

if TYPE_CHECKING:
    from inturn import Message, System, Ticket

# However short the time-out is, the store gets this long to open and to accept the message.
LEAST_SECONDS = 2.0


class TimeLimit:
    def __init__(self, seconds: float) -> None:
        self._seconds, self._began = checked_timeout(seconds), time.monotonic()

    @property
    def left(self) -> float:
        """Only whole seconds are taken off, so that an error names the time-out as it was typed."""
        return self._seconds - int(time.monotonic() - self._began)

    @contextmanager
    def open(self, store: str, app: str | None) -> Iterator[System]:
        """Open a store. If the time is up at the end, it closes without running what is ready."""
        with waiting_for_locks(max(self._seconds, LEAST_SECONDS)):
            system = open_store(store, app)
        with system:
            try:
                yield system
            finally:
                # A time-out of 0 only means not to wait for the reply, so the turn still gets its time.
                if time.monotonic() - self._began >= (self._seconds or LEAST_SECONDS):
                    Internals(system).close_in_a_hurry()

    def send(self, system: System, message: Message[Any], id: str) -> Ticket[Any]:
        """Raises Timeout if the store does not accept the message in time."""
        return Internals(system).send_within(message, id, max(self.left, LEAST_SECONDS))
