"""File locks that survive when this process reads the locked file.

SQLite's locks are POSIX locks, and these have a trap: a process loses all its locks on a file when it closes
*any* descriptor of that file. So a checksum or a copy of the store, made by the program that has it open, silently
unlocks it. Linux also has open file description (OFD) locks. They conflict with POSIX locks in the usual way,
but belong to one descriptor and end only with it.
"""

import os
import sqlite3
import struct
import sys
import threading
from contextlib import suppress
from typing import Protocol

if sys.platform != "win32":
    import fcntl

# The bytes of a database file that SQLite locks (sqlite.org/fileformat2.html, "The Lock-Byte Page").
RESERVED_BYTE = range(0x4000_0001, 0x4000_0002)
SHARED_BYTES = range(0x4000_0002, 0x4000_0200)

_FLOCK = struct.Struct("hhqqi0q")  # Linux's `struct flock`: type, whence, start, length and pid
_WHOLE_FILE = range(0)  # a length of 0 means "to the end"

_open: set["Descriptor"] = set()
_spare: list[int] = []  # descriptors that are not in use and cannot be closed yet
_mutex = threading.Lock()


class Descriptor:
    """An open file on which OFD locks are taken. Use it only if `HAS_OFD`."""

    def __init__(self, path: str, *, create: bool = False) -> None:
        self.is_writable = create or os.access(path, os.W_OK)
        flags = (os.O_RDWR if self.is_writable else os.O_RDONLY) | (os.O_CREAT if create else 0)
        with _mutex:
            spare = None if create else _take_spare(path, flags)
            self.fd = os.open(path, flags, 0o644) if spare is None else spare
            _open.add(self)

    def present_path(self) -> str:
        """Where the file is now. For a deleted file that ends in " (deleted)", and without /proc it is empty."""
        try:
            return os.readlink(f"/proc/self/fd/{self.fd}")
        except OSError:
            return ""

    def lock(self, span: range, *, shared: bool = False) -> bool:
        """Lock these bytes without waiting. Returns False if someone else's lock is in the way."""
        try:
            _fcntl(self.fd, fcntl.F_OFD_SETLK, fcntl.F_RDLCK if shared else fcntl.F_WRLCK, span)
        except (BlockingIOError, PermissionError):
            return False
        return True

    def unlock(self, span: range = _WHOLE_FILE) -> None:
        if self.fd >= 0:
            _fcntl(self.fd, fcntl.F_OFD_SETLK, fcntl.F_UNLCK, span)

    def is_locked(self, span: range) -> bool:
        """Whether anyone but this descriptor has a lock on any of these bytes."""
        return _is_locked(self.fd, fcntl.F_OFD_GETLK, span)

    def is_locked_outside_our_sqlite(self, span: range) -> bool:
        """Like `is_locked`, but it counts every OFD lock, and leaves out the POSIX locks of this process."""
        return _is_locked(self.fd, fcntl.F_GETLK, span)

    def give_to_sqlite(self, span: range) -> None:
        """Change a shared lock into the POSIX lock that SQLite believes it has, with no gap in between."""
        _fcntl(self.fd, fcntl.F_SETLK, fcntl.F_RDLCK, span)
        self.unlock(span)

    def close(self, *, sqlite_uses_it: bool = True) -> None:
        """Unlock the file. The descriptor itself is closed once that cannot cost SQLite a lock."""
        with _mutex:
            if self.fd < 0:
                return None
            self.unlock()
            fd, self.fd = self.fd, -1
            _open.remove(self)
            if not sqlite_uses_it:
                return os.close(fd)
            _spare.append(fd)
            # Rule: a descriptor stays open while its file has any lock, which may be one of this process.
            # Test: test_closing_a_store_leaves_the_locks_of_the_programs_own_connection
            for unused in [fd for fd in _spare if not _is_locked(fd, fcntl.F_OFD_GETLK, _WHOLE_FILE)]:
                _spare.remove(unused)
                os.close(unused)
        return None


class Lock(Protocol):
    """A lock that one holder has at a time, and that the operating system frees if its process dies."""

    def acquire(self) -> bool:
        """Take it without waiting. Returns False if another has it."""

    def release(self) -> None: ...
    def close(self) -> None: ...


def file_lock(path: str) -> Lock:
    """A lock in a file of its own, which is made if it is missing. Both kinds exclude each other."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    # Rule: where it can be, a lock file is locked so that reading it does not unlock it.
    # Test: test_reading_the_lock_files_does_not_free_the_types
    return _OfdLock(path) if HAS_OFD else _SqliteLock(path)


class _OfdLock:
    def __init__(self, path: str) -> None:
        self._file = Descriptor(path, create=True)

    def acquire(self) -> bool:
        return self._file.lock(RESERVED_BYTE)

    def release(self) -> None:
        self._file.unlock()

    def close(self) -> None:
        self._file.close(sqlite_uses_it=False)


class _SqliteLock:
    """A write transaction on an empty database, so it works wherever SQLite does."""

    def __init__(self, path: str) -> None:
        self._db = sqlite3.connect(path, timeout=0, isolation_level=None, check_same_thread=False)

    def acquire(self) -> bool:
        try:
            self._db.execute("PRAGMA journal_mode=OFF")
            self._db.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                raise
            return False
        return True

    def release(self) -> None:
        self._db.rollback()

    def close(self) -> None:
        self._db.close()


def _fcntl(fd: int, command: int, kind: int, span: range) -> bytes:
    return fcntl.fcntl(fd, command, _FLOCK.pack(kind, os.SEEK_SET, span.start, span.stop - span.start, 0))


def _is_locked(fd: int, command: int, span: range) -> bool:
    kind: int = _FLOCK.unpack(_fcntl(fd, command, fcntl.F_WRLCK, span))[0]
    return kind != fcntl.F_UNLCK


def _take_spare(path: str, flags: int) -> int | None:
    wanted = os.stat(path)
    for fd in _spare:
        if os.path.samestat(os.fstat(fd), wanted) and fcntl.fcntl(fd, fcntl.F_GETFL) & os.O_ACCMODE == flags:
            _spare.remove(fd)
            return fd
    return None


def _close_in_child() -> None:
    for fd in [*_spare, *(descriptor.fd for descriptor in _open)]:
        with suppress(OSError):
            os.close(fd)
    for descriptor in _open:
        descriptor.fd = -1
    _open.clear()
    _spare.clear()


def _has_ofd() -> bool:
    """False on other systems, and on the few Linux kernels that lack these locks."""
    if sys.platform != "linux":
        return False
    try:
        with open(os.devnull, "rb") as file:
            _is_locked(file.fileno(), fcntl.F_OFD_GETLK, _WHOLE_FILE)
    except (OSError, AttributeError):
        return False
    return True


HAS_OFD = _has_ofd()

if HAS_OFD:
    os.register_at_fork(before=_mutex.acquire, after_in_parent=_mutex.release, after_in_child=_mutex.release)
    # Rule: a forked child gives up its share in these locks, or they would outlive the parent.
    # Test: test_a_forked_child_does_not_keep_the_types_of_a_parent_that_died
    os.register_at_fork(after_in_child=_close_in_child)
