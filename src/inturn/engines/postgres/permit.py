"""Which types a worker may run: by the store's record of its App (`core.adoption`), and while its code is newest."""

import logging
import os
import tempfile
from contextlib import suppress

from inturn.core import adoption
from inturn.core.adoption import HasData, Record
from inturn.core.catalog import Catalog
from inturn.core.ids import digest
from inturn.engines.local.logs import log
from inturn.engines.local.succession import Succession
from inturn.engines.postgres.database import Connection, Database, run
from inturn.engines.postgres.rows import Facts, stored


def locked_record(database: Database, db: Connection) -> Record:
    """The record, which nobody else changes until this transaction ends."""
    return adoption.load(run(db, f"{database.settings} SELECT record FROM app FOR UPDATE")[0][0])


def write_record(db: Connection, record: Record) -> None:
    run(db, "UPDATE app SET record = %s WHERE record <> %s", *[adoption.dump(record)] * 2)


def has_data(database: Database, db: Connection) -> HasData:
    sql = " UNION ALL ".join(
        f"SELECT 1 FROM {table} WHERE type = %s" for table in ("actors", "mail", "inbox")
    )
    return lambda type: bool(run(db, f"{database.settings} {sql} LIMIT 1", *[stored(type)] * 3))


class Permit:
    """Making one records the App, or raises InvalidValue if the record refuses it."""

    def __init__(self, database: Database, db: Connection, catalog: Catalog) -> None:
        self._database, self._catalog = database, catalog
        self._record_text = ""
        self._barred: dict[str, str] = {}
        self._is_superseded = False
        self._enter(db)
        # New code on a restored dump, which has the same token, must not stop the workers of its source.
        ((place,),) = run(db, f"{database.settings} SELECT place()")
        self._folder = os.path.join(tempfile.gettempdir(), f"inturn-{digest(database.token, place)}")
        self._succession: Succession | None = None
        with suppress(OSError):  # a container may have nowhere to write, and then has no reloader either
            self._succession = Succession(self._folder, catalog)

    def _enter(self, db: Connection) -> None:
        database, catalog = self._database, self._catalog
        run(db, "BEGIN ISOLATION LEVEL READ COMMITTED")
        record = locked_record(database, db)
        self._barred = adoption.barred(record, catalog, has_data(database, db))
        # A one-shot command leaves the turns to the right App, if that is running, and must not bar it either.
        is_guest = catalog.is_one_shot and run(db, "SELECT 1 FROM workers WHERE until >= clock()")
        if not (is_guest and self._barred.keys() <= record.keys()):
            write_record(db, adoption.admit(record, catalog, has_data(database, db), database.url))
        run(db, "COMMIT")

    def types(self, db: Connection, facts: Facts) -> list[str]:
        """The types whose turns it may take, by what the store has just said."""
        url = self._database.url
        if facts.app != self._record_text:
            barred = adoption.barred(adoption.load(facts.app), self._catalog, has_data(self._database, db))
            if barred and barred != self._barred:
                told = "this process takes no more turns of %s, and only sends. %s"
                log(logging.ERROR, told, ", ".join(barred), adoption.explain(url, barred))
                self.leave()  # so that no process yields to this one
            self._record_text, self._barred = facts.app, barred
        is_superseded = bool(self._succession and self._succession.is_superseded())
        if is_superseded and not (self._is_superseded or self._catalog.is_one_shot):
            log(logging.WARNING, "other code has opened %s, and takes its turns while it is open", url)
        self._is_superseded = is_superseded
        return [] if is_superseded else [type for type in self._catalog.types if type not in self._barred]

    def leave(self) -> None:
        if self._succession:
            self._succession.leave()
            with suppress(OSError):  # others are in it
                os.rmdir(self._folder)
