"""Keeps and reads the entries of users' indexes. `core/indexes.py` decides what they are.

A step of a pass holds every shard. A transaction reads the `Filling`s after it has locked its shards, so no pass can
plan an index or go past a key between that read and its commit.
"""

import logging
import math
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import partial

import psycopg

from inturn.core import indexes
from inturn.core.catalog import Catalog
from inturn.core.indexes import Entry, Filling, Hit, Indexer, Span, Unfilled
from inturn.core.records import NEW_ACTOR, ActorRecord, ReceiptRecord
from inturn.engines.local.logs import log
from inturn.engines.postgres import limits, rows
from inturn.engines.postgres.database import Connection, Database, run
from inturn.engines.postgres.rows import HAS_RECORD, load_record, plain, stored

_LOOK_EVERY, _AFTER_A_BUSY_SHARD = 1.0, 3.0
# A step does more keys or fewer, so that it takes about this long. The turns then get as much time as it took.
_STEP_SECONDS, _FEWEST_KEYS, _MOST_KEYS = 0.05, 32, 2048
_PAGE = 200
_FILLINGS = "SELECT type, filling FROM indexes"


def _indexer(database: Database, db: Connection, catalog: Catalog, type: str) -> Indexer:
    def history(type: str, key: str, *, newest_first: bool) -> Iterator[ReceiptRecord]:
        sql = f"{database.settings} SELECT {rows.FOUND} FROM receipts WHERE type = %s AND key = %s AND turn > 0 AND "
        sql += (
            "turn < %s ORDER BY turn DESC LIMIT 1"
            if newest_first
            else f"turn > %s ORDER BY turn LIMIT {_PAGE}"
        )
        turn = 2**62 if newest_first else 0
        while page := run(db, sql, stored(type), stored(key), turn):
            yield from (receipts := [rows.load_receipt(text) for (text,) in page])
            turn = receipts[-1].turn

    return Indexer(catalog, type, history)


def _add(
    changes: rows.Changes, entries: Iterable[Entry], dropped: Collection[str], keys: Iterable[str]
) -> None:
    changes.entries += [(name, stored(key), place.hex()) for name, key, place in entries]
    # Rule: in PostgreSQL too, a changed key loses its entries in the indexes that were given up.
    # Test: test_an_erase_leaves_no_entry_with_the_old_values[postgres-no index]
    changes.old_entries += [(name, stored(key)) for key in keys for name in dropped]


def add_entries(
    database: Database,
    db: Connection,
    catalog: Catalog,
    changes: rows.Changes,
    fillings: Mapping[str, str],
    changed: Mapping[str, list[tuple[str, ActorRecord]]],
) -> None:
    """Add to a transaction's changes the entries of these records, which are given by their type."""
    for type, records in changed.items():
        before, now = Filling.load(fillings[stored(type)]), database.clock.now()
        filling, entries = _indexer(database, db, catalog, type).after_changes(before, records, now)
        _add(changes, entries, filling.dropped, (key for key, _ in records))
        if filling != before:
            # A transaction with other shards may be giving up other indexes, so this takes turns with it.
            sql = (
                f"{database.settings} SELECT pg_advisory_xact_lock(locks(), -3); {_FILLINGS} WHERE type = %s"
            )
            ((_, text),) = run(db, sql, stored(type))
            changes.fillings.append((stored(type), Filling.load(text).keeping(filling.kept, now).dump()))


class Passes:
    """The part of a worker that fills and removes indexes."""

    def __init__(self, database: Database, catalog: Catalog) -> None:
        self._database, self._catalog, self._keys = database, catalog, _FEWEST_KEYS
        self._has_indexes = any(spec.indexes for spec in catalog.types.values())
        self._stopped_until: dict[str, float] = {}
        #: When `step` next has something to do, on the monotonic clock.
        self.due = 0.0 if self._has_indexes else math.inf

    def notice(self, fillings: Mapping[str, str]) -> None:
        """Is given those that each transaction has read. Code with no index may have one to remove."""
        if fillings and self.due == math.inf:
            self.due = time.monotonic() + _LOOK_EVERY

    def step(self, db: Connection, types: Collection[str]) -> None:
        """Outside any transaction: if it is time, go on with the pass of one of these types."""
        if (began := time.monotonic()) < self.due:
            return
        self.due = began + _LOOK_EVERY if self._has_indexes else math.inf
        fillings = dict(run(db, self._database.settings + _FILLINGS))
        for type in types:
            indexer = _indexer(self._database, db, self._catalog, type)
            is_wanted = Filling.load(fillings.get(stored(type))).next_pass(indexer.names, 0)
            if is_wanted and began >= self._stopped_until.get(type, 0):
                try:
                    self._step(db, type, indexer)
                except psycopg.errors.LockNotAvailable:
                    self.due = time.monotonic() + _AFTER_A_BUSY_SHARD
                finally:
                    if db.info.transaction_status:
                        run(db, "ROLLBACK")
                return

    def _step(self, db: Connection, type: str, indexer: Indexer) -> None:
        database, ask = self._database, partial(run, db)
        ((is_first,),) = ask(
            f"BEGIN ISOLATION LEVEL READ COMMITTED; {database.settings} SET LOCAL lock_timeout = '1s'; "
            f"SET LOCAL idle_in_transaction_session_timeout = {limits.LEASE * 1000:.0f}; "
            "SELECT enter(); SELECT pg_try_advisory_xact_lock(locks(), -4)"
        )
        self.due = time.monotonic() + _LOOK_EVERY
        if not (is_first and database.facts(db).is_open):
            return
        # Nobody else waits for a shard while holding one, so this cannot deadlock.
        # Rule: a step of a pass waits for every transaction that may have missed its plan.
        # Test: test_a_pass_waits_for_a_turn_that_does_not_know_of_it
        ask(
            "SELECT pg_advisory_xact_lock(locks(), shard) FROM generate_series(0, %s) shard",
            limits.SHARDS - 1,
        )
        began, text = time.monotonic(), dict(ask(_FILLINGS)).get(stored(type))
        if (filling := Filling.load(text).next_pass(indexer.names, database.clock.now())) is None:
            return
        sql = f"SELECT key, record, state FROM actors WHERE type = %s AND key > %s AND {HAS_RECORD}"
        found = ask(f"{sql} ORDER BY key LIMIT %s", stored(type), stored(filling.after), self._keys)
        records = ((plain(key), load_record(*columns)) for key, *columns in found)
        page = indexer.page(filling, records, is_last=len(found) < self._keys)
        changes = rows.Changes(fillings=[(stored(type), page.filling.dump())])
        _add(changes, page.entries, filling.dropped, page.keys)
        database.call(db, "save", changes, after="COMMIT")
        seconds = time.monotonic() - began
        self.due = time.monotonic() + seconds
        self._keys = (
            min(self._keys * 2, _MOST_KEYS) if seconds < _STEP_SECONDS else max(self._keys // 2, _FEWEST_KEYS)
        )
        if page.stopped_at:
            log(logging.WARNING, "%s", indexes.why_stopped(type, page.stopped_at))
            self._stopped_until[type] = began + indexes.RETRY_SECONDS


def read(database: Database, span: Span) -> Iterator[Hit]:
    """`Engine.indexed`. Each page is read in one statement with the `Filling`, so both are of one moment."""
    if span.descending:
        rest, edge, end = "< (%s, %s) AND place >= %s ORDER BY place DESC, key DESC", span.high, span.low
    else:
        rest, edge, end = "> (%s, %s) AND place < %s ORDER BY place, key", span.low, span.high
    sql = (
        "SELECT filling, hit.* FROM indexes LEFT JOIN LATERAL (SELECT place, key, a.* FROM "
        f"(SELECT place, key FROM entries WHERE name = %s AND place >= '' AND (place, key) {rest} LIMIT %s) e, "
        "LATERAL (SELECT record, state FROM actors WHERE type = %s AND key = e.key LIMIT 1) a) hit ON true "
        "WHERE type = %s"
    )
    after, size, type = (edge, ""), min(span.wanted or _PAGE, _PAGE), stored(span.type)
    while True:
        page = database.query(sql, span.name, *after, end, size, type, type)
        # Rule: in PostgreSQL too, an index is read only while it is complete.
        # Test: test_no_key_is_missed_while_a_new_index_is_filled[postgres]
        if span.name not in Filling.load(page[0][0] if page else None).filled:
            raise Unfilled
        hits = ((place, plain(key), load_record(*columns)) for _, place, key, *columns in page if key)
        yield from (hit for hit in hits if hit[2] != NEW_ACTOR)  # see HAS_RECORD
        if len(page) < size or not page[-1][2]:
            return
        after = page[-1][1:3]
