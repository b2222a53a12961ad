"""A thread that goes on whatever the handlers do: it renews the worker's lease, and hears of others' commits."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

import psycopg

from inturn.core.errors import StoreError
from inturn.core.records import SECOND
from inturn.engines.postgres import limits
from inturn.engines.postgres.database import Connection, Database, run
from inturn.engines.postgres.transaction import News, channel


class Pulse:
    """`on_crash` is called when another worker has ended without saying so. With None, there is no lease to keep."""

    def __init__(
        self,
        database: Database,
        worker: str,
        on_news: Callable[[News], None],
        on_crash: Callable[[], None] | None,
        on_tick: Callable[[], None],
    ) -> None:
        self._database, self._worker = database, worker
        self._on_news, self._on_crash, self._on_tick = on_news, on_crash, on_tick
        self._stopped = threading.Event()
        self._beating = threading.Lock()
        self._beat_at = self._patient_until = 0.0

    def start(self, db: Connection) -> None:
        """The first beat is made at once, on a connection that is only lent, so that a crash is known before a turn."""
        self._beat(db)
        threading.Thread(target=self._run, name="inturn-pulse", daemon=True).start()

    def stop(self) -> None:
        """No beat is made after this, unless one hangs."""
        self._stopped.set()
        if self._beating.acquire(timeout=limits.RECONNECT_EVERY):
            self._beating.release()

    def be_patient(self) -> None:
        """The server was away, so other workers could not renew their leases either."""
        self._patient_until = time.monotonic() + 2 * limits.BEAT_EVERY

    @property
    def is_patient(self) -> bool:
        return time.monotonic() < self._patient_until

    def _run(self) -> None:
        while not self._stopped.is_set():
            with (
                suppress(psycopg.Error, StoreError),
                self._database.connect() as db,
            ):  # the loop reports trouble
                self._listen(db)
            self.be_patient()
            self._beat_at = 0
            self._on_tick()
            self._stopped.wait(limits.RECONNECT_EVERY)

    def _listen(self, db: Connection) -> None:
        # PgBouncer makes up a process id. Behind it, LISTEN would stay on a session that others then get.
        if run(db, "SELECT pg_backend_pid()")[0][0] == db.info.backend_pid:
            run(db, f"LISTEN {channel(self._database)}")
        while not self._stopped.is_set():
            self._beat(db)
            self._on_tick()
            for notice in db.notifies(timeout=limits.LONGEST_POLL):
                with suppress(ValueError):  # anybody may notify
                    sender, has_work, *changed = notice.payload.split()
                    if sender != self._worker:
                        self._on_news(News(has_work == "1", [int(each, 16) for each in changed]))

    def _beat(self, db: Connection) -> None:
        with self._beating:
            if self._stopped.is_set() or time.monotonic() < self._beat_at:
                return
            self._beat_at = time.monotonic() + limits.BEAT_EVERY
            # Rule: a process that only sends keeps its clock right too, or its delayed messages could come early.
            # Test: test_a_sender_learns_the_time_again
            if not self._on_crash:
                self._database.facts(db)
            if self._on_crash and self._has_another_crashed(db):
                self._on_crash()

    def _has_another_crashed(self, db: Connection) -> bool:
        """It renews this worker's lease too."""
        request = {"worker": self._worker, "lease": int(limits.LEASE * SECOND), "is_patient": self.is_patient}
        return int(self._database.call(db, "beat", request)) > 0
