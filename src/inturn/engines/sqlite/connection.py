"""A SQLite connection that confirms a write only if it went into the store.

Every write, whether it is one statement or a transaction, gets two guards here, so that no caller can forget them.

- The files are checked at the commit (`files.py`).
- It holds a write lock of our own, beside SQLite's. SQLite frees its lock before the checkpoint that follows some
  commits, and most versions up to 3.51.2 can corrupt a file if another connection writes just as a checkpoint
  starts (sqlite.org/wal.html, "The WAL-Reset Bug"). Our lock lasts until the checkpoint has ended. On Linux it
  also holds if this process reads the -shm file, which drops SQLite's lock.
"""

import logging
import sqlite3
from contextlib import suppress
from typing import Any

from inturn.engines.sqlite.files import StoreFiles, StoreGone
from inturn.engines.sqlite.logs import log

_WAIT_FOR_READERS_MS = 3000


class Connection(sqlite3.Connection):
    """Start a write transaction with `BEGIN IMMEDIATE`, and a read transaction with `BEGIN`."""

    files: StoreFiles | None = None  # None in memory, and until the files are open
    _is_writing = False

    def execute(self, sql: str, parameters: Any = (), /) -> sqlite3.Cursor:
        if self.files is None:
            pass
        elif self.in_transaction:
            if self._is_writing and sql in ("COMMIT", "ROLLBACK"):
                return self._write(self.files, sql, parameters)
        elif sql == "BEGIN":
            # Rule: nothing is read from files that are no longer the store.
            # Test: test_a_store_that_is_gone_is_neither_read_nor_written[remove]
            self.files.check()
        elif sql.startswith("PRAGMA wal_checkpoint") or not sql.startswith(("SELECT", "WITH", "PRAGMA")):
            return self._write(self.files, sql, parameters)
        return super().execute(sql, parameters)

    def _write(self, files: StoreFiles, sql: str, parameters: Any) -> sqlite3.Cursor:
        """Run a statement that starts a write, ends one, or does both."""
        # Rule: one connection at a time writes or checkpoints.
        # Test: test_no_other_connection_writes_until_a_commit_and_its_checkpoint_have_ended[OFD locks]
        if not (self._is_writing or files.lock_for_writing()):
            raise _busy()
        self._is_writing = True
        commits = sql not in ("BEGIN IMMEDIATE", "ROLLBACK")
        try:
            # Rule: nothing is committed to files that are no longer the store.
            # Test: test_after_a_change_nothing_is_acknowledged_and_what_came_before_is_kept[OFD locks-delete the wal-sender]
            if commits:
                files.check()
            cursor = super().execute(sql, parameters)
            # Rule: where another process could have deleted the WAL during a commit, it is checked again.
            # Otherwise a change during the commit is the same as one just after it, and `close` deals with that.
            # Test: test_without_ofd_locks_a_change_during_the_commit_is_not_acknowledged
            if commits and not files.keeps_its_locks:
                files.check()
            return cursor
        finally:
            if not self.in_transaction:
                self._end_write()

    def _end_write(self) -> None:
        if self.files and self._is_writing:
            self._is_writing = False
            self.files.unlock_for_writing()

    def commit(self) -> None:
        if self.in_transaction:
            self.execute("COMMIT")

    def rollback(self) -> None:
        super().rollback()
        self._end_write()

    def check_files(self) -> None:
        """Raise StoreGone if the files are no longer the store."""
        if self.files:
            self.files.check()

    def close(self) -> None:
        files, self.files = self.files, None
        if files is None:
            return super().close()
        try:
            with suppress(OSError):
                self._prepare_to_close(files)
        finally:
            super().close()
            files.close()
        return None

    def _prepare_to_close(self, files: StoreFiles) -> None:
        try:
            files.check()
        except StoreGone:
            # The locks stay, or SQLite would delete side files that may now belong to somebody else.
            # Rule: commits in a WAL file that has lost its place are copied into the store before it is closed.
            # Test: test_after_a_change_nothing_is_acknowledged_and_what_came_before_is_kept[OFD locks-rename the store-sender]
            if files.wal_is_lost and self._copy_wal_into_store():
                files.set_aside_other_wal()
        else:
            files.allow_exclusive_lock()

    def _copy_wal_into_store(self) -> bool:
        """This works through the open files, wherever they are now. It leaves the WAL file empty."""
        try:
            super().rollback()
            self.execute(f"PRAGMA busy_timeout={_WAIT_FOR_READERS_MS}")
            _, written, copied = self.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            why = "" if written == copied >= 0 else "another connection is using it, and may still do that"
        except sqlite3.Error as error:
            why = str(error)
        if why:
            log(
                logging.ERROR,
                "the latest commits could not be copied from the -wal file into the store: %s",
                why,
            )
        return not why


def _busy() -> sqlite3.OperationalError:
    """What SQLite raises when its own write lock is taken, so that callers wait for both in one way."""
    error = sqlite3.OperationalError("database is locked")
    error.sqlite_errorcode = sqlite3.SQLITE_BUSY
    return error
