"""How a commit wakes those who wait for it: callers in this process, and the other processes.

A commit names the rows that it changed, and only those are read again. A row of the log is named by its seq, and
an actor, while anybody watches one, by a negative number that is made from its key.

Each process has a local datagram socket, named after its token in the `runners` table. It is no network
socket, and a datagram carries no data of the store: it only says that reading the file is worth it now. So a
datagram may be lost, and a system may have no such sockets, as Windows does. Polling then does the job, later.
"""

import os
import socket
import sys
import tempfile
import threading
import time
import zlib
from array import array
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice

from inturn.core.errors import StoreError
from inturn.core.records import NEW_ACTOR, ActorRecord, ReceiptRecord
from inturn.core.watching import Watched, Watcher
from inturn.engines.sqlite import database, limits, rows
from inturn.engines.sqlite.queries import Queries

# The first byte of a datagram.
WORK = b"w"  # to a runner: I have stored messages for you
LISTENING = b"l"  # to a runner: I have callers who wait, so tell me of your commits
WATCHING = b"a"  # to a runner: the same, and name the actors that change too
CHANGED = b"c"  # to those who listen: these rows of the log have changed or, if none is named, many have

MOST_SEQS = 250  # a datagram may have only 2 KB on macOS
_MOST_ACTORS = 20_000  # a commit that changes more has all that is watched read again
# Linux has names that need no file, and that go away with their process.
_NEEDS_FILES = sys.platform != "linux"


class FileWatcher(Watcher):
    """It has a connection of its own, so that no slow read of another thread delays a reply."""

    def __init__(
        self, path: str, token: str, on_work: Callable[[], None], check_alive: Callable[[], None]
    ) -> None:
        """`on_work` is called when another process needs this one. `check_alive` raises if the loop has died."""
        super().__init__(limits.WATCHER_POLLS)
        self._check_alive = check_alive
        self._path, self._db = path, database.connect(path)
        self._db_lock = threading.Lock()
        self._is_closed = False
        self._changed: deque[Sequence[int] | None] = deque()
        self._listen_at = {LISTENING: 0.0, WATCHING: 0.0}
        # Only the watcher's thread uses these two. They hold the messages whose row is known, and the actors.
        self._row_of: dict[Watched, tuple[int, int]] = {}  # its seq, and the status that it had
        self._by_seq: dict[int, set[Watched]] = {}
        self.wakeups = Wakeups(token, on_work, self.rows_changed)

    def rows_changed(self, seqs: Sequence[int] | None) -> None:
        """Call this after a commit that changed these rows of the log. None stands for any row."""
        if self._count:
            self._changed.append(seqs)
            self._wake.set()

    def committed(self, seqs: list[int], actors: Iterable[rows.Address]) -> None:
        """Wake those who wait, here and in other processes, for the rows and actors that a commit has changed."""
        now = time.monotonic()
        if now < max(self._listen_at[WATCHING] + limits.LISTEN_FOR, self.wakeups.watched_until):
            seqs = [*seqs, *map(_number_of, islice(actors, _MOST_ACTORS + 1))]
        if seqs:
            self.rows_changed(seqs if len(seqs) <= _MOST_ACTORS else None)
            self.wakeups.tell_listeners(seqs)

    def close(self) -> None:
        """Give the callers who still wait what has been committed, and the others an error."""
        self.wakeups.close()
        self._poll_all()
        with self._db_lock:
            self._is_closed = True
            self._db.close()
        self._poll_all()

    def _take_changed(self) -> list[Watched]:
        changed: set[Watched] = set()
        while self._changed:
            seqs = self._changed.popleft()
            for seq in self._by_seq if seqs is None else self._by_seq.keys() & seqs:
                changed |= self._by_seq[seq]
        return [*changed]

    @contextmanager
    def _reading(self, notice: bytes) -> Iterator[Queries]:
        with self._db_lock, database.as_store_errors(self._path):
            if self._is_closed:
                self._check_alive()
                raise StoreError(f"{self._path} was closed; open it again")
            with database.snapshot(self._db):
                queries = Queries(self._db)
                if time.monotonic() >= self._listen_at[notice]:
                    self._listen_at[notice] = time.monotonic() + limits.LISTEN_EVERY
                    self.wakeups.tell_runners(queries.runner_tokens(), notice)
                yield queries

    def _read(self, watched: Sequence[Watched]) -> Sequence[ReceiptRecord | None]:
        with self._reading(LISTENING) as queries:
            return self._read_changed(queries, watched)

    def _read_actors(self, watched: Sequence[Watched]) -> Sequence[ActorRecord | None]:
        with self._reading(WATCHING) as queries:
            stamps = queries.stamps([*{each.ref[:2] for each in watched}])
            changed = {
                each: stamp
                for each in watched
                if (stamp := stamps.get(each.ref[:2], 0)) != self._row_of.get(each, (0, -1))[1]
            }
            addresses = [*{each.ref[:2] for each in changed}]
            records = dict(zip(addresses, queries.records(addresses), strict=True))
        for each, stamp in changed.items():
            self._row_of[each] = (number := _number_of(each.ref[:2])), stamp
            self._by_seq.setdefault(number, set()).add(each)
        return [records[each.ref[:2]] or NEW_ACTOR if each in changed else None for each in watched]

    def _read_changed(self, queries: Queries, watched: Sequence[Watched]) -> list[ReceiptRecord | None]:
        # Reading a status by its seq costs a twentieth of reading a receipt by its id.
        known = [row for each in watched if (row := self._row_of.get(each))]
        same = queries.statuses([seq for seq, _ in known]).items() if known else ()
        unsure = [each for each in watched if self._row_of.get(each) not in same]
        receipts: dict[Watched, ReceiptRecord] = {}
        for each, found in zip(unsure, queries.find([each.ref for each in unsure]), strict=True):
            if found:
                seq, receipts[each] = found
                self._forget(each)
                if not receipts[each].message.timer:  # its row stays as it is when it is cancelled
                    self._row_of[each] = seq, rows.CODES[receipts[each].status]
                    self._by_seq.setdefault(seq, set()).add(each)
        return [*map(receipts.get, watched)]

    def _forget(self, watched: Watched) -> None:
        if row := self._row_of.pop(watched, None):
            self._by_seq[row[0]].remove(watched)
            if not self._by_seq[row[0]]:
                del self._by_seq[row[0]]


class Wakeups:
    """`on_work` and `on_change` are called on a thread of this object, and must return at once."""

    def __init__(
        self, token: str, on_work: Callable[[], None], on_change: Callable[[Sequence[int] | None], None]
    ) -> None:
        self._token, self._on_work, self._on_change = token, on_work, on_change
        self._listeners: dict[str | bytes, float] = {}  # by address, with until when each listens
        self.watched_until = 0.0  # until when one of them watches actors
        self._socket = _bound_socket(token)
        self._thread = threading.Thread(target=self._receive, name="inturn-wakeups", daemon=True)
        self._is_closed = False
        if self._socket:
            self._thread.start()

    def tell_runners(self, tokens: Iterable[str], what: bytes) -> None:
        for token in tokens:
            if token != self._token:
                self._send(what, _address(token))

    def tell_listeners(self, seqs: Sequence[int]) -> None:
        if self._listeners:
            datagram = CHANGED + (array("q", seqs).tobytes() if len(seqs) <= MOST_SEQS else b"")
            for address, until in self._listeners.copy().items():
                if time.monotonic() < until:
                    self._send(datagram, address)
                else:
                    self._listeners.pop(address, None)

    def close(self) -> None:
        if self._socket and not self._is_closed:
            self._is_closed = True
            self._send(WORK, _address(self._token))
            self._thread.join(1)
            self._socket.close()
            if _NEEDS_FILES:
                with suppress(OSError):
                    os.unlink(_address(self._token))

    def _send(self, datagram: bytes, address: str | bytes) -> None:
        if self._socket:
            with suppress(OSError):  # the other process has ended, or has enough to read
                self._socket.sendto(datagram, socket.MSG_DONTWAIT, address)

    def _receive(self) -> None:
        with suppress(OSError):
            while self._socket and not self._is_closed:
                datagram, sender = self._socket.recvfrom(1 + 8 * MOST_SEQS)
                if datagram == WORK and not self._is_closed:
                    self._on_work()
                elif datagram in (LISTENING, WATCHING) and sender:
                    self._listeners[sender] = until = time.monotonic() + limits.LISTEN_FOR
                    self.watched_until = until if datagram == WATCHING else self.watched_until
                elif datagram[:1] == CHANGED and len(datagram) % 8 == 1:
                    self._on_change(array("q", datagram[1:]) or None)


def _number_of(actor: rows.Address) -> int:
    return -1 - zlib.crc32(actor[1].encode())


def _address(token: str) -> str:
    return os.path.join(tempfile.gettempdir(), f"inturn-{token}") if _NEEDS_FILES else f"\0inturn-{token}"


def _bound_socket(token: str) -> socket.socket | None:
    made = None
    try:
        made = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        made.settimeout(None)  # whatever `socket.setdefaulttimeout` says
        made.bind(_address(token))
    except Exception:  # the system has none, or a sandbox or a test tool forbids sockets
        if made:
            made.close()
        return None
    return made
