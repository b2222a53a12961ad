"""Which process runs which actor type, and with what.

A type belongs to the process that holds its lock: an empty file in a folder beside the store, which the operating
system unlocks if the process dies. The `runners` table also records each owner, for two reasons: a row that is left
over tells the next owner that the last one crashed, and each transaction can check that its process is still the owner.

Two things make a turn differ with no error: a link that is missing, whose events are then never published, and a
base class in place of a subclass with rules of its own. The `settings` table records both for each type.
"""

import logging
import os
import sqlite3
from collections.abc import Collection, Iterable

import msgspec
from msgspec import Struct

from inturn.core.catalog import Catalog
from inturn.core.codec import encode
from inturn.core.errors import InvalidValue, StoreError
from inturn.core.events import PUBLISHERS
from inturn.core.ids import digest
from inturn.engines.local.logs import log
from inturn.engines.sqlite.database import execute_when_unlocked, snapshot
from inturn.engines.sqlite.files import Lock, lock_folder, try_lock
from inturn.engines.sqlite.queries import Queries


class OwnershipLost(StoreError):
    """Another process has taken a type from this one. That can happen only if the lock file was deleted."""


class Setup(Struct, frozen=True):
    """How one type is run. Both lists are empty for a built-in class with no links."""

    classes: tuple[str, ...] = ()  # its class and that one's bases, without inturn's own
    links: tuple[str, ...] = ()  # the names of the links that get its events

    def beyond(self, other: "Setup") -> list[str]:
        """What this has and `other` lacks, in words. A class that was only moved or renamed does not count."""
        more = [f"the link {link!r}" for link in self.links if link not in other.links]
        if set(other.classes) < set(self.classes):
            more.append(f"the class {next(name for name in self.classes if name not in other.classes)}")
        return more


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
        self._left_to_others: set[str] = set()  # this process must never run these, though its App has them

    def acquire(self, types: Collection[str], also: Iterable[str] = ()) -> tuple[list[str], bool]:
        """Take those of the App's `types` that are free, and those of `also`, which need not be the App's.

        Returns those taken, and whether the last owner of any of them crashed.
        """
        types = [type for type in types if type not in self._left_to_others]
        whole_set = " ".join(["all of", *sorted(types)])  # no type has a space in its name
        locked: list[str] = []
        gained: list[str] = []
        try:
            # Rule: processes with the same types do not split them.
            # Test: test_processes_with_the_same_app_do_not_split_its_types
            if not (types and (whole_set in self._set_locks or self._lock(whole_set, self._set_locks))):
                return [], False
            for type in (*types, *also):
                if (
                    type not in self.types
                    and type not in self._left_to_others
                    and self._lock(type, self.types)
                ):
                    locked.append(type)
            if not locked:
                return [], False
            execute_when_unlocked(self._db, "BEGIN IMMEDIATE")
            admitted = [*filter(self._admit, locked)]
            died = any(
                type in admitted for (type,) in self._db.execute("SELECT type FROM runners").fetchall()
            )
            self._db.executemany(
                "REPLACE INTO runners VALUES (?, ?)", [(type, self.token) for type in admitted]
            )
            self._db.execute("COMMIT")
            gained = admitted
            return gained, died
        finally:
            self.unlock(type for type in locked if type not in gained)
            self._db.rollback()

    def check(self) -> None:
        """Inside a write transaction: raise OwnershipLost unless this process still owns all its types."""
        sql = "SELECT count(*) FROM runners WHERE token=?"
        if self.types and self._db.execute(sql, (self.token,)).fetchone()[0] < len(self.types):
            raise OwnershipLost(f"another process took over this one's actors; was {self._folder} deleted?")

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

    def _lock(self, name: str, held: dict[str, Lock]) -> bool:
        if lock := try_lock(os.path.join(self._folder, digest(name))):
            held[name] = lock
        return lock is not None

    def _is_run_by_another(self, type: str) -> bool:
        """Inside a transaction: whether a living process has recorded that it owns a type. This one must not."""
        if not self._db.execute("SELECT 1 FROM runners WHERE type=?", (type,)).fetchall():
            return False
        if is_free := self._lock(type, self.types):
            self.unlock([type])
        return not is_free

    # What each type was last run with

    def check_at_open(self) -> None:
        """Refuse to stand in for a fuller App, and warn if another process is running this App's types with less."""
        with snapshot(self._db):
            for type in self._catalog.types:
                last, ours = self._recorded(type), self._ours(type)
                # Rule: a command with no --app takes no turns of a type that was last run with more than it has.
                # Test: test_a_command_without_the_app_is_refused_and_stores_nothing
                if self._catalog.is_default and (lacking := last.beyond(ours)):
                    self._left_to_others.add(type)
                    if not self._is_run_by_another(type):
                        raise InvalidValue(self._name_the_app(type, lacking))
                elif (lacking := ours.beyond(last)) and self._is_run_by_another(type):
                    text = (
                        "%s in %s is being run by another process, without %s. Restart that one with this App"
                    )
                    log(logging.WARNING, text, type, self._path, " and ".join(lacking))

    def _admit(self, type: str) -> bool:
        """Inside the transaction that takes a type over: whether to run it. If so, it is recorded."""
        if type not in self._catalog.types:
            return True  # no handler of it will run
        last, ours = self._recorded(type), self._ours(type)
        if lacking := last.beyond(ours):
            if self._catalog.is_default:
                self._left_to_others.add(type)
                log(logging.WARNING, "%s", self._name_the_app(type, lacking))
                return False
            text = "%s in %s was last run with %s, which this App lacks. Its turns go on without that"
            log(logging.WARNING, text, type, self._path, " and ".join(lacking))
        if ours != last:
            self._db.execute("REPLACE INTO settings VALUES (?, ?)", (_setting(type), encode(ours).decode()))
        return True

    def _name_the_app(self, type: str, lacking: list[str]) -> str:
        return (
            f"{type} in {self._path} was last run with {' and '.join(lacking)}, which the built-in App lacks. "
            "Name your App with --app MODULE:APP or, to go on without that, pass --app inturn.apps:app"
        )

    def _ours(self, type: str) -> Setup:
        classes = (
            f"{cls.__module__}.{cls.__qualname__}"
            for cls in self._catalog.types[type].cls.__mro__
            if cls.__module__.partition(".")[0] not in ("inturn", "builtins", "typing")
        )
        return Setup(tuple(classes), _links(outlet.publisher for outlet in self._catalog.outlets_of(type)))

    def _recorded(self, type: str) -> Setup:
        row = self._db.execute("SELECT value FROM settings WHERE name=?", (_setting(type),)).fetchone()
        if row:
            return msgspec.json.decode(row[0], type=Setup)
        # Format 1 recorded nothing, but its publishers show which links have had events of this type.
        return Setup(links=_links(name for name in self._publishers() if self._has_source(name, type)))

    def _publishers(self) -> set[str]:
        queries = Queries(self._db)
        stored = {*queries.types_with("actors"), *queries.types_with("mailbox")}
        return {name for name in stored if name.startswith(PUBLISHERS)}

    def _has_source(self, publisher: str, type: str) -> bool:
        keys = f"{type}/", f"{type}0"  # a publisher's keys are "TYPE/KEY", and "0" follows "/"
        sql = "SELECT 1 FROM {} WHERE type=? AND key>=? AND key<? LIMIT 1"
        tables = ("actors", "mailbox")
        return any(self._db.execute(sql.format(table), (publisher, *keys)).fetchall() for table in tables)


def _setting(type: str) -> str:
    return f"last run of {type}"


def _links(publishers: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(publisher.removeprefix(PUBLISHERS) for publisher in publishers))
