"""Which process runs which actor type, and with what.

A type belongs to the process that holds its lock: an empty file in a folder beside the store, which the operating
system unlocks if the process dies. The `runners` table also records each owner, for two reasons: a row that is left
over tells the next owner that the last one crashed, and each transaction can check that its process is still the owner.

A process gives its types up when the store's record bars it from some (`core.adoption`), or when newer code has
opened the store (`engines.local.succession`).
"""

import logging
import os
import sqlite3
from collections.abc import Collection, Iterable

from inturn.core import adoption
from inturn.core.catalog import Catalog
from inturn.core.errors import StoreError
from inturn.core.ids import digest
from inturn.engines.local.logs import log
from inturn.engines.local.succession import Lock, Succession, try_lock
from inturn.engines.sqlite import app_record
from inturn.engines.sqlite.database import execute_when_unlocked, snapshot
from inturn.engines.sqlite.files import lock_folder, make_lock_folder


class OwnershipLost(StoreError):
    """Another process has taken a type from this one. That can happen only if the lock file was deleted."""


class Ownership:
    """The types that one process runs.

    A message between two types is several times slower if they run in different processes. So among processes
    with the same types, such as the workers of a web server, only the one that holds a lock for that whole set
    takes any of them.
    """

    def __init__(self, db: sqlite3.Connection, catalog: Catalog, path: str) -> None:
        self._db, self._catalog, self._path = db, catalog, path
        self._folder = lock_folder(os.path.realpath(path))
        self.token = os.urandom(8).hex()
        #: The types that this process owns, with their locks.
        self.types: dict[str, Lock] = {}
        self._set_locks: dict[str, Lock] = {}  # held only together with some type
        self._succession: Succession | None = None  # None if this process takes no turns
        self._is_recorded = self._is_superseded = False
        self._barred: dict[str, str] = {}
        self._record_text: str | None = None  # what `_barred` was made from
        self._data_version = -1
        #: Whether it must start no more turns, and give up its types once those under way have ended.
        self.must_yield = False

    def enter(self) -> None:
        """Become one of those that take turns. Raises InvalidValue if the store's record refuses this App."""
        with snapshot(self._db):
            record, has_data = app_record.read(self._db), app_record.has_data(self._db)
            self._barred = adoption.barred(record, self._catalog, has_data)
        # A one-shot command can leave the turns to the right App, if that is running.
        if not (
            self._barred and self._catalog.is_one_shot and all(map(self.is_run_by_another, self._barred))
        ):
            adoption.admit(record, self._catalog, has_data, self._path)
        self._succession = Succession(make_lock_folder(os.path.realpath(self._path)), self._catalog)

    def leave(self) -> None:
        if self._succession:
            self._succession.leave()

    def allowed(self) -> list[str]:
        """The App's types that this process may run now."""
        if self._succession is None:
            return []
        if not (self._is_recorded or self._catalog.is_one_shot):
            self._record_app(self._catalog.types)
        with snapshot(self._db):
            self._look_around()
        return (
            [] if self._is_superseded else [type for type in self._catalog.types if type not in self._barred]
        )

    def _record_app(self, types: Collection[str]) -> None:
        db = self._db
        try:
            execute_when_unlocked(db, "BEGIN IMMEDIATE")
            record = app_record.read(db)
            ours = adoption.with_app(record, self._catalog)
            after = record | {type: setup for type, setup in ours.items() if type in types}
            # The record may have grown since `enter`. It is written even if it is the same: that makes the
            # processes that are running look around before their next turn.
            if not adoption.barred(record, self._catalog, app_record.has_data(db)):
                app_record.write(db, after)
            db.execute("COMMIT")
            self._is_recorded = not self._catalog.is_one_shot  # which may get more types later
        finally:
            db.rollback()

    def _look_around(self) -> None:
        """Inside a transaction: learn whether a fuller App or newer code has come."""
        if (text := app_record.stored_text(self._db)) != self._record_text:
            barred = adoption.barred(app_record.read(self._db), self._catalog, app_record.has_data(self._db))
            if barred and barred != self._barred:
                told = "this process takes no more turns of %s, and only sends. %s"
                log(logging.ERROR, told, ", ".join(barred), adoption.explain(self._path, barred))
                self.leave()  # so that no process waits for this one
            self._record_text, self._barred = text, barred
        is_superseded = bool(self._succession and self._succession.is_superseded())
        if is_superseded and self.types and not self._is_superseded:
            log(logging.WARNING, "other code has opened %s, and takes its turns while it is open", self._path)
        self._is_superseded = is_superseded
        # Rule: a process that is running yields to a fuller App, and to newer code.
        # Test: test_a_running_app_goes_on_only_as_a_sender[file]
        # Test: test_the_last_code_to_open_takes_the_turns_until_it_closes[file]
        if self.types and (is_superseded or self._barred.keys() & self.types):
            self.must_yield = True

    def acquire(self, types: Collection[str], also: Iterable[str] = ()) -> tuple[list[str], bool]:
        """Take those of the `allowed` types that are free, and those of `also`, which are not the App's.

        Returns those taken, and whether the last owner of any of them crashed.
        """
        whole_set = " ".join(["all of", *sorted(types)])  # no type has a space in its name
        locked: list[str] = []
        gained: list[str] = []
        try:
            # Rule: processes with the same types do not split them.
            # Test: test_processes_with_the_same_app_do_not_split_its_types
            if not (types and (whole_set in self._set_locks or self._lock(whole_set, self._set_locks))):
                return [], False
            for type in (*types, *also):
                if type not in self.types and self._lock(type, self.types):
                    locked.append(type)
            if not locked:
                return [], False
            if (
                not self._is_recorded
            ):  # a one-shot command: only now, or it could bar the process that runs the store
                self._record_app(locked)
            execute_when_unlocked(self._db, "BEGIN IMMEDIATE")
            died = any(type in locked for (type,) in self._db.execute("SELECT type FROM runners").fetchall())
            self._db.executemany(
                "REPLACE INTO runners VALUES (?, ?)", [(type, self.token) for type in locked]
            )
            self._db.execute("COMMIT")
            gained, self._data_version = locked, -1
            return gained, died
        finally:
            self.unlock(type for type in locked if type not in gained)
            self._db.rollback()

    def check(self) -> None:
        """Inside a write transaction: raise OwnershipLost unless this process still owns all its types.

        It also brings `must_yield` up to date.
        """
        sql = "SELECT count(*) FROM runners WHERE token=?"
        if self.types and self._db.execute(sql, (self.token,)).fetchone()[0] < len(self.types):
            raise OwnershipLost(f"another process took over this one's actors; was {self._folder} deleted?")
        # This number changes only when another connection has written, as a newcomer does before it expects a turn.
        if (
            self.types
            and (version := self._db.execute("PRAGMA data_version").fetchone()[0]) != self._data_version
        ):
            self._data_version = version
            self._look_around()

    def release(self, types: Collection[str]) -> None:
        """Give types up, so that the next owner does not take it for a crash."""
        try:
            for type in types:
                execute_when_unlocked(
                    self._db, "DELETE FROM runners WHERE type=? AND token=?", type, self.token
                )
        finally:
            self.unlock(types)

    def unlock(self, types: Iterable[str]) -> None:
        for type in list(types):
            self.types.pop(type).release()
        while self._set_locks and not self.types:
            self._set_locks.popitem()[1].release()
        self.must_yield &= bool(self.types)

    def _lock(self, name: str, held: dict[str, Lock]) -> bool:
        if lock := try_lock(os.path.join(self._folder, digest(name))):
            held[name] = lock
        return lock is not None

    def is_run_by_another(self, type: str) -> bool:
        """Whether a living process owns a type that this one does not. If not, a write transaction may change it."""
        if not execute_when_unlocked(
            self._db, "SELECT 1 FROM runners WHERE type=? AND token<>''", type
        ).fetchall():
            return False
        if (lock := try_lock(os.path.join(self._folder, digest(type)))) is None:
            return True
        lock.release()
        # The row stays, to tell the next owner of the crash.
        # Rule: an owner that only seems dead, because its lock file was deleted, loses the type.
        # Test: test_an_operation_is_not_overwritten_by_an_owner_whose_lock_file_was_deleted
        if self._db.in_transaction:
            self._db.execute("UPDATE runners SET token='' WHERE type=?", (type,))
        return False
