"""Which process runs which actor type."""

import os
import sqlite3
from collections.abc import Callable, Collection, Iterable
from contextlib import ExitStack, closing

from inturn.core.errors import StoreError
from inturn.core.ids import digest
from inturn.engines.sqlite.database import execute_when_unlocked
from inturn.engines.sqlite.files import lock_folder
from inturn.engines.sqlite.locks import Lock, file_lock


class OwnershipLost(StoreError):
    """Another process has taken a type from this one. That can happen only if the lock file was deleted."""


class Ownership:
    """A type belongs to the process that holds its file lock. The operating system frees that if the process dies.

    Each lock is an empty file in a folder beside the store. The `runners` table also records each owner, for
    two reasons: a row that is left over tells the next owner that the last one crashed, and each transaction
    can check that its process is still the owner.

    A message between two types is several times slower if they run in different processes. So among processes
    with the same types, such as the workers of a web server, only the one that holds a lock for that whole set
    takes any of them.
    """

    def __init__(self, db: sqlite3.Connection, path: str) -> None:
        self._db = db
        self._folder = lock_folder(path)
        self.token = os.urandom(8).hex()
        self._locks: dict[str, Lock] = {}
        self._set_lock: tuple[str, Lock] | None = None  # held only together with some type

    @property
    def types(self) -> Collection[str]:
        return self._locks.keys()

    def acquire(
        self,
        types: Collection[str],
        admit: Callable[[str], bool] = lambda type: True,
        also: Iterable[str] = (),
    ) -> tuple[list[str], bool]:
        """Take those of `types` that are free and that `admit`, which is called in the transaction, accepts.

        `also` names further types that are not the app's own.
        Returns those taken, and whether the last owner of any of them crashed.
        """
        locked: list[str] = []
        try:
            # Rule: processes with the same types do not split them.
            # Test: test_processes_with_the_same_app_do_not_split_its_types
            if not (types and self._lock_set(types)):
                return [], False
            for type in (*types, *also):
                if type not in self._locks and self._lock(type):
                    locked.append(type)
            if not locked:
                self.unlock(())
                return [], False
            execute_when_unlocked(self._db, "BEGIN IMMEDIATE")
            gained = [*filter(admit, locked)]
            died = [type for (type,) in self._db.execute("SELECT type FROM runners") if type in gained]
            self._db.executemany(
                "REPLACE INTO runners VALUES (?, ?)", [(type, self.token) for type in gained]
            )
            self._db.execute("COMMIT")
        except BaseException:
            self.unlock(locked)
            self._db.rollback()
            raise
        self.unlock(type for type in locked if type not in gained)
        return gained, bool(died)

    def check(self) -> None:
        """Inside a write transaction: raise OwnershipLost unless this process still owns all its types."""
        if self._locks:
            (held,) = self._db.execute("SELECT count(*) FROM runners WHERE token=?", (self.token,)).fetchone()
            if held < len(self._locks):
                raise OwnershipLost(
                    f"another process took over this one's actors; was {self._folder} deleted?"
                )

    def release(self, types: Iterable[str]) -> None:
        """Give types up, so that the next owner does not take it for a crash."""
        types = list(types)
        try:
            for type in types:
                execute_when_unlocked(
                    self._db, "DELETE FROM runners WHERE type=? AND token=?", type, self.token
                )
        finally:
            self.unlock(types)

    def unlock(self, types: Iterable[str]) -> None:
        for type in list(types):
            self._locks.pop(type).close()
        if not self._locks:
            self._unlock_set()

    def is_run_by_another(self, type: str) -> bool:
        """Inside a transaction: whether a living process has recorded that it owns a type. This one must not."""
        if not self._db.execute("SELECT 1 FROM runners WHERE type=?", (type,)).fetchall():
            return False
        if is_free := self._lock(type):
            self.unlock([type])
        return not is_free

    def _lock(self, type: str) -> bool:
        if lock := self._try_lock(type):
            self._locks[type] = lock
        return lock is not None

    def _lock_set(self, types: Iterable[str]) -> bool:
        name = " ".join(["all of", *sorted(types)])  # no type has a space in its name
        if not (self._set_lock and self._set_lock[0] == name):
            self._unlock_set()
            if lock := self._try_lock(name):
                self._set_lock = name, lock
        return self._set_lock is not None

    def _unlock_set(self) -> None:
        held, self._set_lock = self._set_lock, None
        if held:
            held[1].close()

    def _try_lock(self, name: str) -> Lock | None:
        with ExitStack() as stack:
            lock = stack.enter_context(closing(file_lock(os.path.join(self._folder, digest(name)))))
            # Rule: only one process at a time runs a type.
            # Test: test_a_type_has_one_owner_at_a_time
            if not lock.acquire():
                return None
            stack.pop_all()
        return lock
