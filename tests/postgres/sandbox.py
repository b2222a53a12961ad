"""The real PostgreSQL engine with the manners of a `Sandbox`, so that tests which move the clock run on it too."""

import time
from unittest import mock

from inturn import System
from inturn.core.context import due_time
from inturn.core.records import SECOND
from inturn.core.watching import InlineWatcher
from inturn.engines.postgres import database
from inturn.engines.postgres.engine import PostgresEngine
from inturn.engines.postgres.transaction import News
from inturn.testing.sandbox import START

_NEXT_TIME = """SELECT least(
    (SELECT 0 FROM inbox LIMIT 1), (SELECT 0 FROM actors WHERE worker IS NOT NULL LIMIT 1),
    (SELECT min(due) FROM mail WHERE due > 0), (SELECT min(wake) FROM actors WHERE wake IS NOT NULL)
)"""


class _StillClock(database.ServerClock):
    def now(self):
        return self.time

    monotonic = now

    def pause(self, seconds):
        self.move_towards(self.time + round(seconds * SECOND))


class _Engine(PostgresEngine):
    poll_seconds = (1.0, 3600.0)
    _inline = None  # the engine opens and closes with its own watcher

    @property
    def watcher(self):
        return self._inline or super().watcher

    def close(self, *args, **named):
        self._inline = None
        super().close(*args, **named)

    def __init__(self, url, catalog, start):
        clock = _StillClock()
        clock.time = round(start.timestamp() * SECOND)
        with mock.patch.object(database, "ServerClock", lambda: clock):
            super().__init__(url, catalog, run=True, threads=32)
        self.clock.move_towards, self._inline = self.move_towards, InlineWatcher(self.receipts)

    def settle(self):
        """Wait until nothing is ready, and return when something next is."""
        give_up_at = time.monotonic() + 60
        while (due := self._query(_NEXT_TIME)[0][0]) is not None and due <= self.clock.time:
            assert time.monotonic() < give_up_at, "something stays ready"
            self._loop.hear(News(True, []))
            time.sleep(0.002)
        return due

    def move_towards(self, end):
        self.clock.time = max(self.clock.time, min(self.settle() or end, end))
        self.settle()

    def submit(self, messages, *, eager):
        (accepted := super().submit(messages, eager=True)).result()
        self.settle()
        return accepted

    def operate(self, operations):
        yield from super().operate(operations)
        self.settle()


class PostgresSandbox(System):
    """Every call returns with all that is ready already run. A failure is retried, as with `raise_errors=False`."""

    def __init__(self, app, url, start=START):
        super().__init__(_Engine(url, app._catalog, start), app._catalog)

    def advance(self, by):
        end = due_time(self._engine.clock.now(), by)
        while self._engine.clock.now() < end:
            self._engine.move_towards(end)

    def _prepare(self, message, id, after):
        ticket, envelope = super()._prepare(message, id, after)
        ticket.replayed = id is not None and self._engine.receipts([envelope.ref]) != [None]
        return ticket, envelope
