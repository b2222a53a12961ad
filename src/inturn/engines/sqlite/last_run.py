"""What each actor type was last run with, so that a process with less does not take its turns unnoticed.

Two things make a turn differ with no error: a link that is missing, whose events are then never published, and a
base class in place of a subclass with rules of its own. The `settings` table records both for each type.
"""

import logging
import sqlite3
from collections.abc import Callable, Iterable

import msgspec
from msgspec import Struct

from inturn.core.catalog import Catalog
from inturn.core.codec import encode
from inturn.core.errors import InvalidValue
from inturn.core.events import PUBLISHERS
from inturn.engines.sqlite import database
from inturn.engines.sqlite.logs import log
from inturn.engines.sqlite.queries import Queries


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


class LastRun:
    def __init__(self, db: sqlite3.Connection, catalog: Catalog, path: str) -> None:
        self._db, self._catalog, self._path = db, catalog, path
        #: The types that this process must never run, though its App has them.
        self.left_to_others: set[str] = set()

    def check_at_open(self, is_run_by_another: Callable[[str], bool]) -> None:
        """Refuse to stand in for a fuller App, and warn if another process is running this App's types with less."""
        with database.snapshot(self._db):
            for type in self._catalog.types:
                last, ours = self._recorded(type), self._ours(type)
                # Rule: a command with no --app takes no turns of a type that was last run with more than it has.
                # Test: test_a_command_without_the_app_is_refused_and_stores_nothing
                if self._catalog.is_default and (lacking := last.beyond(ours)):
                    self.left_to_others.add(type)
                    if not is_run_by_another(type):
                        raise InvalidValue(self._name_the_app(type, lacking))
                elif (lacking := ours.beyond(last)) and is_run_by_another(type):
                    text = (
                        "%s in %s is being run by another process, without %s. Restart that one with this App"
                    )
                    log(logging.WARNING, text, type, self._path, _and(lacking))

    def admit(self, type: str) -> bool:
        """Inside the transaction that takes a type over: whether to run it. If so, it is recorded."""
        if type not in self._catalog.types:
            return True  # no handler of it will run
        last, ours = self._recorded(type), self._ours(type)
        if lacking := last.beyond(ours):
            if self._catalog.is_default:
                self.left_to_others.add(type)
                log(logging.WARNING, "%s", self._name_the_app(type, lacking))
                return False
            text = "%s in %s was last run with %s, which this App lacks. Its turns go on without that"
            log(logging.WARNING, text, type, self._path, _and(lacking))
        if ours != last:
            self._db.execute("REPLACE INTO settings VALUES (?, ?)", (_setting(type), encode(ours).decode()))
        return True

    def _name_the_app(self, type: str, lacking: list[str]) -> str:
        return (
            f"{type} in {self._path} was last run with {_and(lacking)}, which the built-in App lacks. "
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


def _and(parts: list[str]) -> str:
    return " and ".join(parts)
