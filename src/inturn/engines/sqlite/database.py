"""A connection to the file: how it is opened, how its writes are guarded, and what its errors mean.

Every write, whether it is one statement or a transaction, gets two guards here, so that no caller can forget them.

- The files are checked at the commit (`files.py`).
- It holds a write lock of our own, beside SQLite's. SQLite frees its lock before the checkpoint that follows some
  commits, and most versions up to 3.51.2 can corrupt a file if another connection writes just as a checkpoint
  starts (sqlite.org/wal.html, "The WAL-Reset Bug"). Our lock lasts until the checkpoint has ended. On Linux it
  also holds if this process reads the -shm file, which drops SQLite's lock.
"""

import logging
import os
import random
import sqlite3
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from inturn.core.codec import encode
from inturn.core.errors import InvalidValue, StoreError
from inturn.core.formats import FORMAT
from inturn.core.moving import Mark, of_backup
from inturn.engines.local.logs import log
from inturn.engines.local.succession import try_lock
from inturn.engines.sqlite import limits, schema
from inturn.engines.sqlite.files import (
    StoreFiles,
    StoreGone,
    hide_from_others,
    make_lock_folder,
    make_private,
)

_WAIT_FOR_READERS_MS = 3000
IN_MEMORY = ":memory:"
OLDEST_SQLITE = (3, 24, 0)  # the first with upserts
_SMALLEST_DATABASE_BYTES = 512

_SETTINGS = (
    "PRAGMA journal_mode=WAL",
    # Rule: a commit returns only once it is on the disk, so that a power cut loses nothing that was confirmed.
    # Test: test_every_commit_waits_for_the_disk
    "PRAGMA synchronous=FULL",
    "PRAGMA fullfsync=ON",  # for macOS, where a plain fsync leaves the data in the drive's cache
    "PRAGMA secure_delete=OFF",
    "PRAGMA temp_store=MEMORY",
    "PRAGMA cache_size=-65536",
    # In pages. A larger value helps bulk sends. But the WAL file grows until the first checkpoint, and an fsync
    # of a growing file takes about 50% longer.
    "PRAGMA wal_autocheckpoint=4096",
    "PRAGMA journal_size_limit=134217728",
)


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


def connect(path: str) -> Connection:
    """Open a store in today's format. A missing or empty file is made one, and an older store is migrated.

    Any other file is left as it is.
    """
    db, format = _open(path)
    if format == FORMAT:
        return db
    db.close()
    # New processes that start together would be in each other's way. So they wait here, with the file closed.
    with as_store_errors(path):
        while not (lock := try_lock(os.path.join(make_lock_folder(os.path.realpath(path)), "migration"))):
            time.sleep(0.02)
    try:
        return _migrated(path)
    finally:
        lock.release()


def _migrated(path: str) -> Connection:
    give_up_at = time.monotonic() + limits.WAIT_FOR_OTHERS
    while True:
        db, format = _open(path)
        if format == FORMAT:
            return db
        with closing(db), as_store_errors(path):
            if lock_out_others(db):
                _migrate(db, path)
                db.execute("COMMIT")
                continue
        if time.monotonic() > give_up_at:
            raise StoreError(
                f"{path} has format {format}, and must be migrated to format {FORMAT}. It is in use, and was left "
                "as it is. Stop every process that has it open, such as one of an older inturn, then open it again"
            )
        time.sleep(0.05)


def lock_out_others(db: Connection) -> bool:
    """Begin a write transaction, and keep others out until `db` is closed. False if another has the file open."""
    if db.files:
        db.files.allow_exclusive_lock()
    try:
        # Every connection to a WAL file holds a shared lock until it closes, so this mode then fails as busy.
        # Rule: a file is migrated, sealed or imported into only while no other connection has it open.
        # Test: test_a_file_that_an_older_process_has_open_is_refused_and_untouched
        # Test: test_a_source_in_use_is_exported_but_not_copied
        db.execute("PRAGMA locking_mode=EXCLUSIVE")
        db.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError as error:
        if not is_busy(error):
            raise
        return False
    return True


def _open(path: str) -> tuple[Connection, int]:
    """A connection to a store, and the store's format."""
    _check_sqlite()
    if os.path.isdir(path):
        raise StoreError(f"{path} is a folder; a store is a file, such as {os.path.join(path, 'inturn.db')}")
    if os.path.exists(path) and 0 < os.path.getsize(path) < _SMALLEST_DATABASE_BYTES:
        raise _not_a_store(path)
    with as_store_errors(path):
        files = None if path == IN_MEMORY else StoreFiles(path)
        if files:
            make_private(path)
        db = sqlite3.connect(
            path,
            timeout=0,
            isolation_level=None,
            check_same_thread=False,
            factory=Connection,
            cached_statements=256,
        )
        try:
            # This refuses another file before the settings change it.
            if _format_of(db, path):
                _seal_if_backup(db, path)
            for setting in _SETTINGS:
                execute_when_unlocked(db, setting)
            format = _format_of(db, path)  # in a new file, only a read makes SQLite open the side files
            if files:
                db.files = files
                files.hold()
            if not format:
                execute_when_unlocked(db, "BEGIN IMMEDIATE")
                if not _format_of(db, path):  # another process may have made it meanwhile
                    schema.migrate(db)
                db.execute("COMMIT")
            return db, format or _format_of(db, path)
        except BaseException:
            db.close()
            raise


def read_mark(db: sqlite3.Connection) -> Mark:
    """A file's place in a move. It is closed to use only while no other connection has it open, so read this once."""
    row = execute_when_unlocked(db, "SELECT value FROM settings WHERE name='move'").fetchone()
    return msgspec.json.decode(row[0], type=Mark) if row else Mark()


def write_mark(db: sqlite3.Connection, mark: Mark) -> None:
    execute_when_unlocked(db, "REPLACE INTO main.settings VALUES ('move', ?)", encode(mark).decode())


def _seal_if_backup(db: Connection, path: str) -> None:
    """A store is always in WAL mode. One that is not was made by `VACUUM INTO`, or by an earlier `inturn backup`."""
    if _is_in_wal_mode(db):
        return
    execute_when_unlocked(db, "BEGIN EXCLUSIVE")
    # Rule: a backup that came with no seal gets one before its first use.
    # Test: test_a_backup_takes_no_turn_until_it_is_unsealed[vacuum]
    if not _is_in_wal_mode(db):  # another process may have been quicker
        if _format_of(db, path) < FORMAT:
            _migrate(db, path)
        write_mark(db, of_backup(read_mark(db)))
    db.execute("COMMIT")


def _is_in_wal_mode(db: Connection) -> bool:
    return bool(execute_when_unlocked(db, "PRAGMA journal_mode").fetchone()[0] == "wal")


def _migrate(db: Connection, path: str) -> None:
    schema.migrate(db)
    hide_from_others(path)


def backup(path: str, target: str) -> None:
    """Copy the store as of one commit. `target` appears only once it is complete, and sealed."""
    if not os.path.exists(path):
        raise InvalidValue(f"there is no store at {path}")
    if not target:
        raise InvalidValue("name a file for the backup")
    for taken in filter(os.path.lexists, (target, f"{target}-wal")):
        raise InvalidValue(f"{taken} exists already; name a new file")
    with (
        closing(connect(path)) as source,
        as_store_errors(target),
        tempfile.TemporaryDirectory(prefix=".inturn-", dir=Path(target).parent) as folder,
    ):
        make_private(partial := os.path.join(folder, "partial.db"))
        with closing(sqlite3.connect(partial, isolation_level=None)) as copy:
            source.execute(f"PRAGMA busy_timeout={limits.BUSY_WAIT * 1000}")
            source.backup(copy)
            # Leave WAL mode. In it, a full disk would be met only while closing, where SQLite reports no error.
            copy.execute("PRAGMA journal_mode=DELETE")
            copy.execute("DELETE FROM runners")  # no process owns a type in the copy
            write_mark(copy, of_backup(read_mark(copy)))
        os.replace(partial, target)


def _check_sqlite() -> None:
    # Rule: a SQLite that lacks what we use is refused before it touches the file.
    # Test: test_too_old_a_sqlite_is_refused_before_a_file_is_made
    if sqlite3.sqlite_version_info < OLDEST_SQLITE or not _has_json():
        needed = ".".join(map(str, OLDEST_SQLITE))
        raise StoreError(
            f"a file store needs SQLite {needed} or later, built with its JSON functions, and this Python has "
            f"SQLite {sqlite3.sqlite_version}{'' if _has_json() else ' without them'}. Use a newer Python, "
            "or update the system's SQLite"
        )


@cache
def _has_json() -> bool:
    with closing(sqlite3.connect(IN_MEMORY)) as db:
        try:
            db.execute("SELECT * FROM json_each('[]')")
        except sqlite3.OperationalError:
            return False
    return True


class _LockWaits(threading.local):
    callbacks: tuple[Callable[[float], bool], ...] = ()


_lock_waits = _LockWaits()


@contextmanager
def while_locked(keep_waiting: Callable[[float], bool]) -> Iterator[None]:
    """Whenever this thread finds a file locked, call a function with the seconds so far. False ends the wait."""
    before = _lock_waits.callbacks
    _lock_waits.callbacks = (*before, keep_waiting)
    try:
        yield
    finally:
        _lock_waits.callbacks = before


def execute_when_unlocked(db: sqlite3.Connection, sql: str, *parameters: object) -> sqlite3.Cursor:
    """Run a statement that starts by taking a lock, and retry for up to limits.BUSY_WAIT while the file is locked.

    SQLite's own busy handler is not used: it sleeps up to 100 ms at a time, and so misses the short gaps
    between a busy process's commits.
    """
    began = 0.0
    while True:
        try:
            return db.execute(sql, parameters)
        except sqlite3.OperationalError as error:
            began = began or time.monotonic()
            waited = time.monotonic() - began
            if not is_busy(error):
                raise
            if waited > limits.BUSY_WAIT or not all(keep(waited) for keep in _lock_waits.callbacks):
                error.__dict__["waited"] = waited
                raise
        time.sleep(random.uniform(0.0002, 0.001))


@contextmanager
def snapshot(db: sqlite3.Connection) -> Iterator[None]:
    """A read transaction. Keep it short, since it blocks checkpoints."""
    try:
        db.execute("BEGIN")
        execute_when_unlocked(db, "SELECT count(*) FROM store").fetchone()
        yield
    finally:
        db.rollback()


def checkpoint(db: sqlite3.Connection) -> bool:
    """Copy the WAL's commits into the store's own file, without waiting. Returns whether that was all of them."""
    try:
        is_blocked, written, copied = db.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
    except (sqlite3.Error, OSError):  # the next write reports what is wrong
        return False
    return not is_blocked and written == copied


def is_busy(error: sqlite3.Error) -> bool:
    return _code(error) in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_PROTOCOL)


def is_storage_error(error: BaseException) -> bool:
    """Whether the file or the disk is at fault, and not what was to be written."""
    return isinstance(error, StoreError | OSError | sqlite3.OperationalError) or _code(error) in (
        sqlite3.SQLITE_CORRUPT,
        sqlite3.SQLITE_NOTADB,
    )


def store_id(db: sqlite3.Connection) -> str:
    return str(execute_when_unlocked(db, "SELECT id FROM store").fetchone()[0])


@contextmanager
def as_store_errors(path: str) -> Iterator[None]:
    """Raise the errors of SQLite and the operating system as StoreError."""
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        raise explain(error, path) from error


def explain(error: BaseException, path: str) -> StoreError:
    """A StoreError that says what went wrong with the file, and what to do."""
    code = _code(error)
    if isinstance(error, StoreError):
        return error
    if code == sqlite3.SQLITE_NOTADB:
        return _not_a_store(path)
    waited = getattr(error, "waited", limits.BUSY_WAIT)
    advice = "What was confirmed before is whole; free some space and run this again"
    text = {
        sqlite3.SQLITE_FULL: f"the disk that holds {path} is full. {advice}",
        sqlite3.SQLITE_IOERR: f"{path} cannot be written or read ({error}); is its disk full? {advice}",
        sqlite3.SQLITE_CANTOPEN: f"{path} cannot be opened: check that its folder exists and can be written",
        sqlite3.SQLITE_READONLY: f"{path} cannot be written: check its permissions, and its folder's",
        sqlite3.SQLITE_CORRUPT: f"{path} is damaged ({error}); restore it from a backup",
        sqlite3.SQLITE_BUSY: f"another process has kept {path} locked for {waited:.0f} s; is it stuck?",
    }.get(code, f"{path} cannot be used: {error!r}")
    return StoreError(text)


def _code(error: BaseException) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _not_a_store(path: str) -> StoreError:
    return StoreError(f"{path} is not an inturn store, and was left as it is. Name another file")


def _format_of(db: sqlite3.Connection, path: str) -> int:
    """The format of a store, or 0 for an empty file. Any other file is refused."""
    application, version, tables = execute_when_unlocked(
        db,
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) "
        "FROM pragma_application_id, pragma_user_version",
    ).fetchone()
    if (application, version, tables) == (0, 0, 0):
        return 0
    if application != schema.APPLICATION_ID:
        raise _not_a_store(path)
    # Rule: a file of a newer format is refused before anything is written to it.
    # Test: test_a_file_that_cannot_be_used_gets_one_message_and_is_left_as_it_is[newer]
    if version > FORMAT:
        raise StoreError(
            f"{path} was written by a newer inturn (format {version}; this one reads {FORMAT}). "
            "Upgrade inturn"
        )
    return int(version)
