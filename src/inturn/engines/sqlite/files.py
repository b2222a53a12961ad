"""The three files of an open store, and whether they are still the store.

SQLite keeps recent commits in `STORE-wal`, and an index of them in `STORE-shm`. It finds both by name, once, and
then writes to what it has open. If one of the three is renamed, replaced or deleted, SQLite goes on confirming
commits that nobody will find. Three things guard against that:

- Each connection remembers which files it opened, and compares them with what is at their paths.
- On Linux it also holds copies of SQLite's long-lived locks, which reading the files cannot drop. Without these
  locks, another process would think that it is the last one, and delete the side files as it closes.
- On Linux it puts a *mark* on each file: a lock on one byte, whose position stands for this set of three files.
  A newcomer that finds another mark would share some of the files and not the rest, so it must not open them.
"""

import os
import struct
import sys
import threading
import time
from contextlib import ExitStack, closing, suppress
from os import getpid
from pathlib import Path

from inturn.core.errors import StoreError
from inturn.core.ids import digest
from inturn.engines.local.succession import Lock, try_lock
from inturn.engines.sqlite import limits

if sys.platform != "win32":
    import fcntl

# The bytes of a database file that SQLite locks to read (sqlite.org/fileformat2.html, "The Lock-Byte Page").
_SHARED_BYTES = range(0x4000_0002, 0x4000_0200)
# The byte of the -shm file that SQLite locks while it has the store open (sqlite.org/walformat.html).
_IN_USE_BYTE = range(128, 129)
# Our own locks, far from any that SQLite takes. A lock may lie beyond the end of its file.
_WRITER_BYTE = range(1 << 40, (1 << 40) + 1)
_MARKS = range(1 << 41, 1 << 42)
# Bytes 18 and 19 of a database in WAL mode. A backup has others.
_WAL_MODE, _WAL_MODE_AT = b"\2\2", 18

Inodes = tuple[int, ...]


class StoreGone(StoreError):
    """This process can never use the open store again. Opening it once more may work."""


class StoreFiles:
    """One connection's hold on the files. Make it before SQLite opens them, and call `hold` after."""

    def __init__(self, path: str) -> None:
        self._name, self._real, self._pid = path, os.path.realpath(path), getpid()
        # SQLite puts the side files beside the target of a symbolic link.
        self._paths = (str(Path(path).absolute()), f"{self._real}-wal", f"{self._real}-shm")
        self._inodes: Inodes = ()
        self._held: list[Descriptor] = []  # in the order of the paths; empty without OFD locks
        self._writer: Lock | None = None  # the write lock, without OFD locks
        self._problem = ""
        #: Whether the latest commits are in a WAL file that the next process would not find.
        self.wal_is_lost = False
        self._refuse_second_name()
        self._wait_for_others()

    def hold(self) -> None:
        """Remember and lock the files, which SQLite has just opened."""
        if os.name == "nt":  # there, an open file can be neither renamed nor deleted, and keeps its locks
            return
        self._inodes = self._present_inodes()
        if not HAS_OFD:
            return
        for path in self._paths:
            self._held.append(Descriptor(path))
        store, _, index = self._held
        # Rule: SQLite's lock on the store has a copy that reading the file cannot drop.
        # Test: test_reading_the_files_does_not_let_another_process_delete_the_wal
        store.lock(_SHARED_BYTES, shared=True)
        index.lock(_IN_USE_BYTE, shared=True)
        for file in self._held:
            file.lock(_mark(self._inodes), shared=True)
        self._wait_for_others()  # again, since one may have come at the same moment

    @property
    def keeps_its_locks(self) -> bool:
        """Whether the locks hold even if this process reads the files."""
        return bool(self._held) or os.name == "nt"

    def check(self) -> None:
        """Raise StoreGone if the files are no longer the store. From then on it always raises."""
        self._problem = self._problem or self._find_problem()
        if self._problem:
            raise StoreGone(self._problem)

    def _find_problem(self) -> str:
        if getpid() != self._pid:
            return f"{self._name} cannot be used by a process that was forked while it was open"
        if self._inodes and (present := self._present_inodes()) != self._inodes:
            self.wal_is_lost = present[:2] != self._inodes[:2]
            changed = next(p for p, a, b in zip(self._paths, present, self._inodes, strict=True) if a != b)
            return (
                f"{changed} was renamed, replaced or deleted while the store was open, so this process has "
                "stopped using it. Open the store again"
            )
        if self._held and os.pread(self._held[0].fd, 2, _WAL_MODE_AT) != _WAL_MODE:
            return (
                f"{self._name} was overwritten while it was open, and may be damaged. Stop every process that "
                "uses it, move it away with its -wal and -shm files, and restore a backup"
            )
        return ""

    # The write lock

    def lock_for_writing(self) -> bool:
        """Take the write lock without waiting. Returns False if another connection has it."""
        if self._held:  # SQLite itself refuses a file that cannot be written, with a clearer error
            return not self._held[0].is_writable or self._held[0].lock(_WRITER_BYTE)
        self._writer = try_lock(os.path.join(make_lock_folder(self._real), "writer"))
        return self._writer is not None

    def unlock_for_writing(self) -> None:
        if self._held:
            self._held[0].unlock(_WRITER_BYTE)
        elif self._writer:
            self._writer.release()

    # Letting go

    def allow_exclusive_lock(self) -> None:
        """Let SQLite lock the whole store, as it does to close it, if no other connection has the store open."""
        if len(self._held) < len(self._paths):
            return
        store, _, index = self._held
        index.unlock(_IN_USE_BYTE)
        # Rule: the lock on the index counts too. A process of an older release may have lost the other one.
        # Test: test_a_file_that_an_older_process_has_open_is_refused_and_untouched
        if not index.is_locked_outside_our_sqlite(_IN_USE_BYTE):
            store.give_to_sqlite(_SHARED_BYTES)

    def set_aside_other_wal(self) -> None:
        """After the WAL was copied into the store: a file that took its place would undo that at the next open."""
        store, wal, _ = self._present_inodes()
        # Only the marks make it certain that no newcomer has made that file and is using it.
        if self._held and store == self._inodes[0] and wal not in (0, self._inodes[1]):
            os.replace(self._paths[1], f"{self._paths[1]}.set-aside")

    def close(self) -> None:
        """Call this after SQLite has closed the files."""
        while self._held:
            self._held.pop().close()
        if self._writer:
            self._writer.release()

    # Others who use the files

    def _refuse_second_name(self) -> None:
        """Each hard link would have a WAL file of its own. Only the name that has been in use may open it."""
        if not os.path.isfile(self._real) or os.stat(self._real).st_nlink < 2:
            return
        # Rule: a store is not opened through a second hard link.
        # Test: test_a_second_hard_link_is_refused_also_after_a_crash
        if not any(map(os.path.exists, (self._paths[1], lock_folder(self._real)))):
            raise StoreError(
                f"{self._name} is a hard link, and the store's latest commits may be kept under its other name. "
                "Open it by the name that it was run with, or remove the other link"
            )
        make_lock_folder(self._real)  # so that this name is known once the WAL is gone

    def _wait_for_others(self) -> None:
        deadline = time.monotonic() + limits.WAIT_FOR_OTHERS
        # Rule: a store is not opened while others use some of its files together with different ones.
        # Test: test_a_newcomer_is_refused_until_the_files_have_been_closed[delete the shm]
        while HAS_OFD and self._has_other_mark():
            if time.monotonic() > deadline:
                raise StoreError(
                    f"{self._name} is still open under another name, or one of its files was replaced or "
                    "deleted while it was open. Close it in every process, then open it again"
                )
            time.sleep(0.01)

    def _has_other_mark(self) -> bool:
        mark = _mark(self._inodes or self._present_inodes())
        others = range(_MARKS.start, mark.start), range(mark.stop, _MARKS.stop)
        with ExitStack() as stack:
            files = [*self._held]
            for path in () if files else self._paths:
                with suppress(OSError):  # it is missing, or SQLite will say why it cannot be opened
                    files.append(stack.enter_context(closing(Descriptor(path))))
            return any(file.is_locked(span) for file in files for span in others)

    def _present_inodes(self) -> Inodes:
        store, wal, index = self._paths
        # A `stat` of the WAL is avoided where possible. After one, recent Linux kernels record the exact time of
        # the next write, which makes each commit about a third slower.
        is_in_place = len(self._held) > 1 and self._held[1].present_path() == wal
        return _inode(store), self._inodes[1] if is_in_place else _inode(wal), _inode(index)


def lock_folder(real_path: str) -> str:
    return f"{real_path}-locks"


def make_lock_folder(real_path: str) -> str:
    """It is open to those who may write the store."""
    if not os.path.isdir(folder := lock_folder(real_path)):
        writers = os.stat(real_path).st_mode & 0o022
        os.makedirs(folder, 0o700 | writers << 1 | writers | writers >> 1, exist_ok=True)
    return folder


def make_private(path: str) -> None:
    """Make a file that only its owner may use, if it is missing. SQLite gives the side files the same mode."""
    with suppress(OSError):  # it exists, or SQLite will say why it cannot be made
        # Rule: a new store or backup has mode 600, since it holds every argument as text.
        # Test: test_only_the_owner_may_read_a_store_its_side_files_and_its_copies
        os.close(os.open(os.path.realpath(path), os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))


def hide_from_others(path: str) -> None:
    """Formats 1 and 2 let every user read a new store. One that they may also write is shared on purpose."""
    with suppress(OSError):  # it belongs to another user
        # Rule: an upgrade ends that.
        # Test: test_an_upgrade_hides_a_store_from_other_users[420-416]
        if not (mode := os.stat(path).st_mode) & 0o002:
            os.chmod(path, mode & 0o7770)


def _inode(path: str) -> int:
    """The number of the file at `path`, or 0. No other file can get the number of one that is still open."""
    try:
        return os.stat(path).st_ino
    except (FileNotFoundError, NotADirectoryError):
        return 0


def _mark(inodes: Inodes) -> range:
    """One byte inside `_MARKS`, with at least one more on each side."""
    at = _MARKS.start + 1 + int(digest(*inodes), 16) % (_MARKS.stop - _MARKS.start - 2)
    return range(at, at + 1)


# SQLite's locks are POSIX locks, and these have a trap: a process loses all its locks on a file when it closes
# *any* descriptor of that file. So a checksum or a copy of the store, made by the program that has it open, silently
# unlocks it. Linux also has open file description (OFD) locks. They conflict with POSIX locks in the usual way,
# but belong to one descriptor and end only with it.

_FLOCK = struct.Struct("hhqqi0q")  # Linux's `struct flock`: type, whence, start, length and pid
_WHOLE_FILE = range(0)  # a length of 0 means "to the end"

_open: set["Descriptor"] = set()
_spare: list[int] = []  # descriptors that are not in use and cannot be closed yet
_mutex = threading.Lock()


class Descriptor:
    """An open file on which OFD locks are taken. Use it only if `HAS_OFD`."""

    def __init__(self, path: str) -> None:
        self.is_writable = os.access(path, os.W_OK)
        flags = os.O_RDWR if self.is_writable else os.O_RDONLY
        with _mutex:
            spare = _take_spare(path, flags)
            self.fd = os.open(path, flags) if spare is None else spare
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

    def close(self) -> None:
        """Unlock the file. The descriptor itself is closed once that cannot cost SQLite a lock."""
        with _mutex:
            if self.fd < 0:
                return
            self.unlock()
            fd, self.fd = self.fd, -1
            _open.remove(self)
            _spare.append(fd)
            # Rule: a descriptor stays open while its file has any lock, which may be one of this process.
            # Test: test_closing_a_store_leaves_the_locks_of_the_programs_own_connection
            for unused in [fd for fd in _spare if not _is_locked(fd, fcntl.F_OFD_GETLK, _WHOLE_FILE)]:
                _spare.remove(unused)
                os.close(unused)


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
    # Test: test_a_forked_child_does_not_keep_the_locks_of_a_parent_that_died
    os.register_at_fork(after_in_child=_close_in_child)
