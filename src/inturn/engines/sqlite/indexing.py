"""Keeps and reads the entries of a file's indexes. `core/indexes.py` decides what they are."""

import logging
import math
import sqlite3
from collections.abc import Callable, Collection, Iterable
from contextlib import nullcontext

from inturn.core import indexes
from inturn.core.catalog import Catalog
from inturn.core.indexes import Entry, Filling, Hit, Indexer, Span, Unfilled
from inturn.core.records import NEW_ACTOR, SECOND, ActorRecord, ReceiptRecord
from inturn.engines.sqlite.commit import Commit
from inturn.engines.sqlite.history import History
from inturn.engines.sqlite.queries import Queries, most_rows, power_of_two, with_placeholders

logger = logging.getLogger("inturn")

# A pass is part of the runner's commits. It does so many keys in one that has turns, and in one that has none.
KEYS_BESIDE_TURNS, KEYS_ALONE = 100, 1000
_PUT = (
    "INSERT INTO entries(name, key, place) VALUES {} "
    "ON CONFLICT(name, key) DO UPDATE SET place=excluded.place WHERE place != excluded.place"
)


class Indexing:
    """The part of a runner that keeps the indexes. `types` are those that it runs, and makes the passes for."""

    def __init__(
        self, db: sqlite3.Connection, catalog: Catalog, clock: Callable[[], int], types: Iterable[str]
    ) -> None:
        self._db, self._catalog, self._clock = db, catalog, clock
        self._types = {*types}
        # When each type's pass may go on.
        self._due = {type: 0 for type in self._types if type in catalog.types and catalog.types[type].indexes}

    def next_time(self) -> float:
        """When a commit is wanted for a pass."""
        return min(self._due.values(), default=math.inf)

    def add_to(self, commit: Commit, *, makes_passes: bool) -> None:
        """Call this before a commit finishes. It takes a step of each pass, and writes the changed keys' entries."""
        if not (commit.has_indexes or self._due):
            return
        now = self._clock()
        # The passes come first, since they read the records as they were before this commit.
        for type in [type for type, due in self._due.items() if due <= now and makes_passes]:
            self._step(type, now, KEYS_BESIDE_TURNS if commit.changed else KEYS_ALONE)
        stored = dict(self._db.execute("SELECT type, filling FROM indexes"))
        changed: dict[str, list[tuple[str, ActorRecord]]] = {}
        for actor in commit.changed:
            if actor.address[0] in stored:
                changed.setdefault(actor.address[0], []).append((actor.address[1], actor.record))
        for type, records in changed.items():
            before = Filling.load(stored[type])
            filling, entries = Indexer(self._catalog, type, self._history).after_changes(before, records, now)
            self._write(entries, filling.dropped, [key for key, _ in records])
            if filling != before:
                self._store(type, filling)
            if filling.dropped and type in self._types:
                self._due.setdefault(type, 0)

    def _history(self, type: str, key: str, *, newest_first: bool) -> Iterable[ReceiptRecord]:
        return History(lambda: nullcontext(Queries(self._db))).read(
            type, key, newest_first=newest_first, after=None
        )

    def _step(self, type: str, now: int, size: int) -> None:
        indexer = Indexer(self._catalog, type, self._history)
        if (filling := _filling(self._db, type).next_pass(indexer.names, now)) is None:
            del self._due[type]
            return
        records = Queries(self._db).actors(type, filling.after, size)
        page = indexer.page(filling, records, is_last=not records)
        self._write(page.entries, filling.dropped, page.keys)
        self._store(type, page.filling)
        if page.stopped_at:
            logger.warning("%s", indexes.why_stopped(type, page.stopped_at))
            self._due[type] = now + indexes.RETRY_SECONDS * SECOND

    def _write(self, entries: list[Entry], dropped: Collection[str], keys: list[str]) -> None:
        # Rule: a changed key loses its entries in the indexes that were given up, so an erase leaves none.
        # Test: test_an_erase_leaves_no_entry_with_the_old_values[file-no index]
        self._db.executemany(
            "DELETE FROM entries WHERE name=? AND key=?", ((n, k) for n in dropped for k in keys)
        )
        at, most = 0, most_rows(self._db, 3)
        while at < len(entries):
            count = power_of_two(min(len(entries) - at, most))
            values = [value for entry in entries[at : at + count] for value in entry]
            self._db.execute(with_placeholders(_PUT, 3, count), values)
            at += count

    def _store(self, type: str, filling: Filling) -> None:
        self._db.execute("DELETE FROM indexes WHERE type=?", (type,))
        if text := filling.dump():
            self._db.execute("INSERT INTO indexes VALUES (?, ?)", (type, text))


def _filling(db: sqlite3.Connection, type: str) -> Filling:
    return Filling.load(
        db.execute("SELECT (SELECT filling FROM indexes WHERE type=?)", (type,)).fetchone()[0]
    )


def read(db: sqlite3.Connection, span: Span, after: Hit | None, most: int) -> list[Hit]:
    """The next entries of a span with their records. Call it inside a snapshot."""
    # Rule: an index is read only while it is complete.
    # Test: test_no_key_is_missed_while_a_new_index_is_filled[file]
    if span.name not in _filling(db, span.type).filled:
        raise Unfilled
    if span.descending:
        rest, edge, end = "< (?, ?) AND place >= ? ORDER BY place DESC, key DESC", span.high, span.low
    else:
        rest, edge, end = "> (?, ?) AND place < ? ORDER BY place, key", span.low, span.high
    sql = f"SELECT place, key FROM entries INDEXED BY entries_in_order WHERE name=? AND (place, key) {rest} LIMIT ?"
    found = db.execute(sql, (span.name, *(after[:2] if after else (edge, "")), end, most)).fetchall()
    records = Queries(db).records([(span.type, key) for _, key in found])
    return [(place, key, record or NEW_ACTOR) for (place, key), record in zip(found, records, strict=True)]
