"""The SQLite engine: reads run on the caller's thread, and messages go to the loop's thread."""

import atexit
import logging
import os
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from typing import Any

from inturn.core.catalog import Catalog
from inturn.core.engine import WaveStart
from inturn.core.errors import StoreError
from inturn.core.moving import refusal
from inturn.core.records import Envelope, ReceiptRecord
from inturn.engines.local.logs import log
from inturn.engines.sqlite import database, erasing
from inturn.engines.sqlite.loop import Loop
from inturn.engines.sqlite.runner import Request, Submission, Waves
from inturn.engines.sqlite.store import SqliteStore

# SQLite keeps its record of file locks per process. A forked child inherits that record and not the locks,
# so it could lose commits. To refuse that, this holds the real path and the process id of each open engine.
_open_in: dict["SqliteEngine", tuple[str, int]] = {}


class SqliteEngine(SqliteStore):
    def __init__(self, path: str, catalog: Catalog, *, run: bool, threads: int) -> None:
        real, self._pid = os.path.realpath(path), os.getpid()
        if any(other == real and pid != self._pid for other, pid in list(_open_in.values())):
            raise _forked(path)
        super().__init__(database.connect(path), path, catalog)
        try:
            self._loop = Loop(
                path, catalog, self.clock.now, self._check_mark(run), threads, self._close_reader
            )
        except BaseException:
            self._db.close()
            raise
        self.watcher, self.has_cheap_waves = self._loop.watcher, run
        self._closing = threading.Lock()
        _open_in[self] = real, self._pid
        atexit.register(self._close_at_exit)

    def _check_mark(self, run: bool) -> bool:
        """Return whether to take turns."""
        with database.as_store_errors(self._path):
            self._mark = database.read_mark(self._db)
        # Rule: a file that is half imported cannot be opened.
        # Test: test_a_killed_copy_leaves_the_target_unusable_until_it_is_run_again
        if self._mark.is_importing:
            raise refusal(self._path, self._mark)
        if run and self._mark.is_sealed:
            log(logging.WARNING, "%s is sealed, so it is opened only for reading", self._path)
        # Rule: a sealed file takes no turns.
        # Test: test_a_copied_store_takes_no_messages_and_no_turns_until_it_is_unsealed
        return run and not self._mark.is_sealed

    def _check_not_sealed(self) -> None:
        # Rule: a sealed file accepts no messages.
        # Test: test_a_copied_store_takes_no_messages_and_no_turns_until_it_is_unsealed
        if self._mark.is_sealed:
            raise refusal(self._path, self._mark)

    def submit(self, messages: Sequence[Envelope], *, eager: bool) -> Future[Sequence[ReceiptRecord | None]]:
        return self._request(Submission(messages, eager))

    def start_waves(self, waves: Sequence[Sequence[Envelope]]) -> list[WaveStart]:
        starts: list[WaveStart] = self._request(Waves(waves)).result()
        return starts

    def _wipe(self) -> None:
        erasing.wipe(self._path)

    def check_alive(self) -> None:
        self._check_usable()
        self._check_not_sealed()

    def close(self, *, finish: bool) -> None:
        if os.getpid() != self._pid:
            return
        with self._closing:
            if self._closed:
                return
            self._closed = True
        atexit.unregister(self._close_at_exit)
        self._loop.stop(finish)
        self._close_reader()
        del _open_in[self]

    def _close_reader(self) -> None:
        with self._db_lock:
            self._db.close()

    def _close_at_exit(self) -> None:
        self.close(finish=True)

    def _check_usable(self) -> None:
        super()._check_usable()
        # Rule: a forked child cannot use a store that its parent opened.
        # Test: test_a_process_other_than_the_one_that_opened_the_store_is_refused
        if os.getpid() != self._pid:
            raise _forked(self._path)
        self._loop.check_alive()

    def _request(self, request: Request) -> Future[Any]:
        self.check_alive()
        with self._closing:  # so that no request arrives after the loop has stopped reading its inbox
            super()._check_usable()
            return self._loop.submit(request)


def _forked(path: str) -> StoreError:
    return StoreError(
        f"{path} was open when this process was forked, and SQLite cannot be carried across a fork. "
        'Open it only after forking, or start processes with the "spawn" method'
    )
