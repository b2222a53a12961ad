"""The SQLite engine's watcher: a commit names the rows that it changed, and only those are read."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence

from inturn.core.errors import StoreError
from inturn.core.records import ReceiptRecord
from inturn.core.watching import Watched, Watcher
from inturn.engines.sqlite import database, rows
from inturn.engines.sqlite.queries import Queries

# Polls find what no commit told of, such as the work of a process whose wake-ups do not arrive here.
POLL_SECONDS = (0.003, 0.05)
_LISTEN_EVERY_SECONDS = 0.25


class FileWatcher(Watcher):
    """It has a connection of its own, so that no slow read of another thread delays a reply."""

    def __init__(
        self, path: str, listen_to: Callable[[Iterable[str]], None], check_alive: Callable[[], None]
    ) -> None:
        """`listen_to` asks these runners to tell of their commits. `check_alive` raises if the loop has died."""
        super().__init__(POLL_SECONDS)
        self._listen_to, self._check_alive = listen_to, check_alive
        self._path, self._db = path, database.connect(path)
        self._db_lock = threading.Lock()
        self._is_closed = False
        self._changed: deque[Sequence[int] | None] = deque()
        self._listen_at = 0.0
        # Only the watcher's thread uses these two. They hold the messages whose row is known.
        self._row_of: dict[Watched, tuple[int, int]] = {}  # its seq, and the status that it had
        self._by_seq: dict[int, set[Watched]] = {}

    def rows_changed(self, seqs: Sequence[int] | None) -> None:
        """Call this after a commit that changed these rows of the log. None stands for any row."""
        if self._count:
            self._changed.append(seqs)
            self._wake.set()

    def close(self) -> None:
        """Give the callers who still wait what has been committed, and the others an error."""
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

    def _read(self, watched: Sequence[Watched]) -> Sequence[ReceiptRecord | None]:
        with self._db_lock, database.as_store_errors(self._path):
            if self._is_closed:
                self._check_alive()
                raise StoreError(f"{self._path} was closed; open it again")
            with database.snapshot(self._db):
                return self._read_changed(Queries(self._db), watched)

    def _read_changed(self, queries: Queries, watched: Sequence[Watched]) -> list[ReceiptRecord | None]:
        if time.monotonic() >= self._listen_at:
            self._listen_at = time.monotonic() + _LISTEN_EVERY_SECONDS
            self._listen_to(queries.runner_tokens())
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
