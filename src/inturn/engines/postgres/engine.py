"""The PostgreSQL engine: reads run on the caller's thread, and messages go to the loop's thread."""

import atexit
import logging
import threading
from collections import deque
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, closing
from functools import partial
from itertools import chain, repeat
from typing import Any

import msgspec
import psycopg

from inturn.core import reads
from inturn.core.catalog import Catalog
from inturn.core.engine import Activity, Counts, Engine
from inturn.core.errors import StoreError
from inturn.core.indexes import Hit, Span
from inturn.core.moving import refusal
from inturn.core.operations import Operation, Request
from inturn.core.records import NEW_ACTOR, ActorRecord, Envelope, ReceiptRecord, Ref
from inturn.core.throttles import GATE
from inturn.core.turns import Turns
from inturn.core.watching import Poller, ReadReceipts, Watched
from inturn.engines.local.logs import log, log_failure
from inturn.engines.postgres import indexing, limits, rows, schema, within
from inturn.engines.postgres.database import Database
from inturn.engines.postgres.forks import PerProcess
from inturn.engines.postgres.loop import Loop, give_ids
from inturn.engines.postgres.operations import requests
from inturn.engines.postgres.permit import Permit, has_data
from inturn.engines.postgres.rows import FOUND, HAS_RECORD, load_receipt, load_record, plain, stored
from inturn.engines.postgres.transaction import checksum

_PAGE, _NAMES_PER_READ = 256, 2000
_COUNTED_TURNS, _SAMPLED_PAGES = 200_000, 2000
_load_found = msgspec.json.Decoder(list[rows.Found | None]).decode


# New code may have changed or removed a throttle. Waking a key early does no harm, so this needs no shard's lock.
_WAKE_THROTTLED = (
    "UPDATE actors SET wake = 0 WHERE ctid = ANY(ARRAY(SELECT ctid FROM actors WHERE is_troubled AND worker IS NULL "
    """AND wake > 0 AND strpos(record, '"place":{') > 0 FOR UPDATE SKIP LOCKED))"""
)


class PostgresEngine(Engine):
    sees_waiting_mail = True
    poll_seconds = (0.002, 0.1)

    def __init__(self, url: str, catalog: Catalog, *, run: bool, threads: int) -> None:
        self._database = database = Database(url)
        self._catalog, self.clock, self._query = catalog, database.clock, database.query
        self._watchers = PerProcess(partial(_Watcher, self.receipts))
        self._closing = threading.Lock()
        # A forked child starts a loop of its own when it first sends or drains. One that only reads takes no turns.
        self._loops = PerProcess(partial(self._start_loop, run, threads))
        self._loops.get()
        atexit.register(self._close_at_exit)

    @property
    def watcher(self) -> "_Watcher":  # type: ignore[override]
        return self._watchers.get()

    @property
    def _loop(self) -> Loop:
        return self._loops.get()

    def _start_loop(self, run: bool, threads: int) -> Loop:
        database, catalog = self._database, self._catalog
        if self._closing.locked():
            raise StoreError(f"{database.url} was closed; open it again")
        try:
            with ExitStack() as undo:
                db = undo.enter_context(closing(database.connect()))
                schema.prepare(database, db)
                facts = database.facts(db)
                if (mark := facts.read_mark()).is_importing:
                    raise refusal(database.url, mark)
                if run and mark.is_sealed:
                    log(logging.WARNING, "%s is sealed, so it can only be read", database.url)
                read_history = partial(self.history, newest_first=False, after=None)
                if run and not mark.is_sealed and has_data(database, db)(GATE):
                    catalog = catalog.with_gate()
                    db.execute(database.settings + _WAKE_THROTTLED)
                turns = Turns(catalog, facts.identity, log_failure, read_history=read_history)
                permit = Permit(database, db, catalog) if run else None
                if permit:
                    undo.callback(permit.leave)
                loop = Loop(database, db, turns, permit, threads, self.watcher.hear)
                undo.pop_all()
        except psycopg.Error as error:
            raise database.explain(error) from None
        return loop

    def check_alive(self) -> None:
        self._check_usable()
        if facts := self._database.last_facts:
            self._database.check_open(facts)

    def _check_usable(self) -> None:
        self._database.check_usable()
        self._loop.check_alive()

    def close(self, *, finish: bool) -> None:
        if not self._closing.acquire(blocking=False):
            return
        atexit.unregister(self._close_at_exit)
        if loop := self._loops.made():
            loop.stop(finish)
        self._database.is_closing = True
        self.watcher.poll_all()  # callers who still wait get what has been committed, and then an error
        self._database.close()
        self.watcher.poll_all()

    def _close_at_exit(self) -> None:
        self.close(finish=True)

    # Writing

    def submit(self, messages: Sequence[Envelope], *, eager: bool) -> Future[Sequence[ReceiptRecord | None]]:
        self._check_usable()
        return self._loop.submit(messages, eager)

    def submit_within(
        self, messages: Sequence[Envelope], transaction: object
    ) -> Sequence[ReceiptRecord | None]:
        return within.send(self._sending(messages), transaction)

    async def submit_within_async(
        self, messages: Sequence[Envelope], transaction: object
    ) -> Sequence[ReceiptRecord | None]:
        return await within.send_async(self._sending(messages), transaction)

    def _sending(self, messages: Sequence[Envelope]) -> within.Sending:
        self._check_usable()
        give_ids(self._database, messages)
        return within.Sending(self._database, messages, self._loop.expect_work)

    def operate(self, operations: Sequence[Operation]) -> Generator[Request, None, None]:
        self._check_usable()
        for operation in operations:
            yield from requests(self._database, self._catalog, operation, self._loop)

    # Reading

    def receipts(self, refs: Sequence[Ref]) -> list[ReceiptRecord | None]:
        receipts: list[ReceiptRecord | None] = []
        for at in range(0, len(refs), _NAMES_PER_READ):
            names = [*map(rows.stored_name, refs[at : at + _NAMES_PER_READ])]
            text = self._database.using(partial(self._database.call, function="find", request=names))
            receipts += rows.receipts(_load_found(text))
        return receipts

    def actor(self, type: str, key: str) -> ActorRecord | None:
        sql = f"SELECT record, state FROM actors WHERE type = %s AND key = %s AND {HAS_RECORD}"
        found = self._query(sql, stored(type), stored(key))
        return load_record(*found[0]) if found else None

    def records(self, addresses: Sequence[tuple[str, str]]) -> Sequence[ActorRecord | None]:
        sql = (
            "SELECT a.* FROM jsonb_array_elements(%s) WITH ORDINALITY wanted(name, n) LEFT JOIN LATERAL "
            "(SELECT record, state FROM actors WHERE type = name ->> 0 AND key = name ->> 1 "
            f"AND {HAS_RECORD} LIMIT 1) a ON true ORDER BY n"
        )
        found = self._query(sql, rows.as_json([(stored(type), stored(key)) for type, key in addresses]))
        return [load_record(record, state) if record else None for record, state in found]

    def _pages(
        self, sql: str, values: Sequence[object], after: Sequence[object]
    ) -> Iterator[tuple[Any, ...]]:
        """The rows of a query whose last values are a place in its order, and whose first columns are the same."""
        for size in chain([32, 128], repeat(_PAGE)):  # many callers want only the first few
            page = self._query(f"{sql} LIMIT {size}", *values, *after)
            yield from page
            if len(page) < size:
                return
            after = page[-1][: len(after)]

    def actors(self, type: str, after: str) -> Iterator[tuple[str, ActorRecord]]:
        sql = f"SELECT key, record, state FROM actors WHERE type = %s AND key > %s AND {HAS_RECORD} ORDER BY key"
        for key, *columns in self._pages(sql, [stored(type)], [stored(after)]):
            yield plain(key), load_record(*columns)

    def indexed(self, span: Span) -> Iterator[Hit]:
        return indexing.read(self._database, span)

    def history(
        self, type: str, key: str, *, newest_first: bool, after: str | None
    ) -> Iterator[ReceiptRecord]:
        record = self.actor(type, key) or NEW_ACTOR
        start = record.turns + 1 if newest_first else 0
        if after is not None:
            ref = Ref(type, key, after)
            start = reads.turn_to_continue_after(ref, self.receipts([ref])[0])
        sql = (
            f"SELECT turn, {FOUND} FROM receipts WHERE type = %s AND key = %s AND turn > %s AND turn <= %s AND "
            + ("turn < %s ORDER BY turn DESC" if newest_first else "turn > %s ORDER BY turn")
        )
        values = stored(type), stored(key), record.pruned, record.turns
        return (load_receipt(text) for _, text in self._pages(sql, values, [start]))

    def receipt_from(self, type: str, key: str, turn: int) -> ReceiptRecord | None:
        sql = (
            f"SELECT {FOUND} FROM receipts WHERE type = %s AND key = %s AND turn >= %s ORDER BY turn LIMIT 1"
        )
        found = self._query(sql, stored(type), stored(key), max(turn, 1))
        return load_receipt(found[0][0]) if found else None

    def mail(self, type: str, key: str, limit: int) -> list[Envelope]:
        sql = (
            "(SELECT message FROM mail WHERE type = %s AND key = %s AND due = 0 ORDER BY place LIMIT %s) UNION ALL "
            f"(SELECT message FROM {rows.NEW_IN_INBOX} AND type = %s AND key = %s AND due = 0 ORDER BY seq LIMIT %s)"
        )
        found = self._query(sql, *(stored(type), stored(key), min(limit, 2**31)) * 2)
        return [rows.load_message(text) for (text,) in found[:limit]]

    def dead_letters(self, after: int = 0) -> Iterator[ReceiptRecord]:
        # A letter that is retried, and dies again, is later than this. So a loop that retries each one ends.
        ((last,),) = self._query("SELECT max(at) FROM receipts WHERE status = 'dead'")
        sql = (
            f"SELECT at, type, key, id, {FOUND} FROM receipts WHERE status = 'dead' AND at <= %s "
            "AND (at, type, key, id) > (%s, %s, %s, %s) ORDER BY at, type, key, id"
        )
        for *_, text in self._pages(sql, [last], [after + 1 if after else 0, "", "", ""]):
            yield load_receipt(text)

    def troubled(self) -> Iterator[tuple[str, str, ActorRecord]]:
        sql = "SELECT type, key, record, state FROM actors WHERE is_troubled AND (type, key) > (%s, %s) ORDER BY 1, 2"
        for type, key, *columns in self._pages(sql, [], ["", ""]):
            yield plain(type), plain(key), load_record(*columns)

    def counts(self) -> Counts:
        sql = (
            "SELECT count(*) FILTER (WHERE due = 0), min(since) FILTER (WHERE due = 0), "
            "count(*) FILTER (WHERE due > 0), (SELECT count(*) FROM receipts WHERE status = 'dead') "
            "FROM (SELECT due, since FROM mail UNION ALL SELECT due, since FROM inbox) waiting"
        )
        return Counts(*self._query(sql)[0])

    def activity(self, types: Sequence[str], starts: range) -> Activity:
        sql = "SELECT count(*) FROM actors WHERE type = %s AND " + HAS_RECORD
        keys = {type: self._query(sql, stored(type))[0][0] for type in types}
        spans = (
            "SELECT (at - %s) / %s, count(*) "
            "FROM (SELECT at FROM receipts {} WHERE at >= %s AND turn <> 0 LIMIT %s) r GROUP BY 1"
        )
        values = starts.start, starts.step, starts.start
        found, share = dict(self._query(spans.format(""), *values, _COUNTED_TURNS)), 1.0
        if sum(found.values()) == _COUNTED_TURNS:
            ((pages,),) = self._query(
                "SELECT pg_relation_size('receipts') / current_setting('block_size')::int"
            )
            share = min(_SAMPLED_PAGES / pages, 1)
            found = dict(self._query(spans.format(f"TABLESAMPLE SYSTEM ({share * 100:f})"), *values, None))
        return Activity(keys, [round(found.get(span, 0) / share) for span in range(len(starts))], share < 1)

    def other_types(self, known: Collection[str]) -> list[str]:
        following = "least({})".format(
            ", ".join(
                f"(SELECT min(type) FROM {table} WHERE type > t.name)"
                for table in ("actors", "mail", "inbox")
            )
        )
        sql = (
            f"WITH RECURSIVE t(name) AS (SELECT '' COLLATE \"C\" UNION ALL SELECT {following} FROM t "
            "WHERE name IS NOT NULL) SELECT name FROM t WHERE name > ''"
        )
        return [plain(name) for (name,) in self._query(sql) if plain(name) not in known]

    def is_idle(self) -> bool:
        self._loops.get()
        may_run = "NOT EXISTS (SELECT FROM actors a WHERE a.type = m.type AND a.key = m.key AND a.is_stopped OFFSET 0)"
        sql = (
            "SELECT EXISTS (SELECT FROM actors WHERE wake IS NOT NULL) "
            "OR EXISTS (SELECT FROM actors WHERE worker IS NOT NULL) "
            f"OR EXISTS (SELECT FROM inbox m WHERE due <= %s AND {may_run}) "
            f"OR EXISTS (SELECT FROM mail m WHERE due > 0 AND due <= %s AND {may_run})"
        )
        return not self._query("SET LOCAL enable_seqscan = off;" + sql, *[self.clock.now()] * 2)[0][0]


class _Watcher(Poller):
    """Reads a receipt at once when it hears that a commit has changed it."""

    def __init__(self, receipts: ReadReceipts) -> None:
        super().__init__((2 * limits.SHORTEST_POLL, limits.LONGEST_POLL), receipts)
        self._heard: deque[list[int]] = deque()
        self._by_checksum: dict[int, set[Watched]] = {}  # used only while polling
        self.poll_all: Callable[[], None] = self._poll_all

    def hear(self, checksums: list[int]) -> None:
        if self._count:
            self._heard.append(checksums)
            self._wake.set()

    def _take_changed(self) -> list[Watched]:
        changed: set[Watched] = set()
        while self._heard:
            for each in self._by_checksum.keys() & self._heard.popleft():
                changed |= self._by_checksum[each]
        return [*changed]

    def _read(self, watched: Sequence[Watched]) -> Sequence[ReceiptRecord | None]:
        self._listen_for(watched)
        return super()._read(watched)

    def _read_actors(self, watched: Sequence[Watched]) -> Sequence[ActorRecord | None]:
        self._listen_for(watched)
        return super()._read_actors(watched)

    def _listen_for(self, watched: Sequence[Watched]) -> None:
        for each in watched:
            self._by_checksum.setdefault(checksum(each.ref), set()).add(each)

    def _forget(self, watched: Watched) -> None:
        same = self._by_checksum.get(number := checksum(watched.ref), set())
        same.discard(watched)
        if not same:
            self._by_checksum.pop(number, None)
