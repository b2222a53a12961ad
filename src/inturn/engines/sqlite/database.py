"""The file: how it is opened, and what its errors mean."""

import os
import random
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import cache

from inturn.core import formats
from inturn.core.errors import StoreError
from inturn.engines.sqlite import schema
from inturn.engines.sqlite.connection import Connection
from inturn.engines.sqlite.files import StoreFiles

BUSY_SECONDS = 300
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


def connect(path: str) -> Connection:
    """Open a store, making it if the file is missing or empty. Any other file is left as it is."""
    _check_sqlite()
    if os.path.isdir(path):
        raise StoreError(f"{path} is a folder; a store is a file, such as {os.path.join(path, 'inturn.db')}")
    if os.path.exists(path) and 0 < os.path.getsize(path) < _SMALLEST_DATABASE_BYTES:
        raise _not_a_store(path)
    with as_store_errors(path):
        files = None if path == IN_MEMORY else StoreFiles(path)
        db = sqlite3.connect(
            path,
            timeout=0,
            isolation_level=None,
            check_same_thread=False,
            factory=Connection,
            cached_statements=256,
        )
        try:
            is_new = _is_new(db, path)
            for setting in _SETTINGS:
                execute_when_unlocked(db, setting)
            if files:
                format_of(db)  # in a new file, only a read makes SQLite open the side files
                db.files = files
                files.hold()
            if is_new:
                _create(db, path)
            if format_of(db) < formats.NEWEST:
                schema.stand_in_for_format_2(db)
        except BaseException:
            db.close()
            raise
    return db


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
    """Run a statement that starts by taking a lock, and retry for up to BUSY_SECONDS while the file is locked.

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
            if waited > BUSY_SECONDS or not all(keep(waited) for keep in _lock_waits.callbacks):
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


def is_busy(error: sqlite3.Error) -> bool:
    return _code(error) in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_PROTOCOL)


def format_of(db: sqlite3.Connection) -> int:
    """The file's format. It cannot change while this connection is open."""
    return int(execute_when_unlocked(db, "PRAGMA user_version").fetchone()[0])


def is_newest(db: sqlite3.Connection) -> bool:
    return format_of(db) == formats.NEWEST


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
    waited = getattr(error, "waited", BUSY_SECONDS)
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


def _is_new(db: sqlite3.Connection, path: str) -> bool:
    application, version, tables = execute_when_unlocked(
        db,
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) "
        "FROM pragma_application_id, pragma_user_version",
    ).fetchone()
    if (application, version, tables) == (0, 0, 0):
        return True
    if application != schema.APPLICATION_ID:
        raise _not_a_store(path)
    # Rule: a file of a newer format is refused before anything is written to it.
    # Test: test_a_file_that_cannot_be_used_gets_one_message_and_is_left_as_it_is[newer]
    if version > formats.NEWEST:
        raise StoreError(
            f"{path} was written by a newer inturn (format {version}; this one reads {formats.NEWEST}). "
            "Upgrade inturn"
        )
    return False


def _create(db: sqlite3.Connection, path: str) -> None:
    execute_when_unlocked(db, "BEGIN IMMEDIATE")
    if _is_new(db, path):  # check again: another process may have created it meanwhile
        schema.create(db)
    db.execute("COMMIT")
