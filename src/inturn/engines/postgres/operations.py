"""Commits what `core.operations.apply` makes of an operation. The caller does that itself, under the key's shard."""

import os
from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from inturn.core import lifetime
from inturn.core.catalog import Catalog
from inturn.core.operations import Changes, Lookups, OldTurn, Operation, Request, Result, apply
from inturn.core.records import SECOND, ActorRecord, Envelope, ReceiptRecord
from inturn.core.throttles import place_of
from inturn.engines.postgres import limits, rows
from inturn.engines.postgres.database import Connection, Database
from inturn.engines.postgres.loop import Loop
from inturn.engines.postgres.rows import (
    FOUND,
    as_json,
    load_message,
    load_receipt,
    name_of,
    stored,
    stored_name,
)
from inturn.engines.postgres.transaction import Entry, Key, Transaction

_RESULTS_KEPT_FOR = 24 * 3600 * SECOND
_TURNS_PER_PRUNE = _KEYS_PER_READ = 500
_OWN = "type = %s AND key = %s"


def requests(database: Database, catalog: Catalog, operation: Operation, loop: Loop) -> Iterator[Request]:
    if operation.kind != "prune":
        yield _Request(database, catalog, operation, loop)
        return
    for key in _keys_to_prune(
        database, operation.type, lifetime.cutoff(catalog, operation.type, database.clock.now())
    ):
        while True:
            yield (request := _Request(database, catalog, replace(operation, key=key), loop))
            if not request.has_more:
                break


def _keys_to_prune(database: Database, type: str, before: int) -> Iterator[str]:
    oldest = (
        "(SELECT at FROM receipts r WHERE r.type = a.type AND r.key = a.key AND {} ORDER BY turn LIMIT 1)"
    )
    sql = (
        f"SELECT key, least({oldest.format('turn > 0')}, {oldest.format('turn = 0')}) < %s FROM actors a "
        f"WHERE type = %s AND key > %s ORDER BY key LIMIT {_KEYS_PER_READ}"
    )
    after = ""
    while page := database.query(sql, before, stored(type), after):
        yield from (rows.plain(key) for key, is_old in page if is_old)
        after = page[-1][0]


class _Request(Request):
    """Each call of `result` tries once. Nothing is left in the store in between, so nothing has to be taken back."""

    def __init__(self, database: Database, catalog: Catalog, operation: Operation, loop: Loop) -> None:
        self.operation, self._database, self._catalog, self._loop = operation, database, catalog, loop
        self._address = operation.type, operation.key
        self._own = stored(operation.type), stored(operation.key)
        self._last_place: int | None = None  # of the key's line, when an erase was first tried
        self.has_more = False  # whether a prune of this key should go on
        self.send()

    def send(self) -> None:
        self._id = self._database.clock.now(), os.urandom(8).hex()

    def give_up(self) -> str:
        return "nothing was changed. A handler of it is still running, or its worker has only just died"

    def result(self) -> Result | None:
        return self._database.using(self._try)

    def _try(self, db: Connection) -> Result | None:
        while True:
            transaction = Transaction(self._database, db, self._catalog)
            admits = self.operation.kind in (
                "cancel",
                "give_up",
                "erase",
            )  # so that its messages are all in one table
            entries, _ = transaction.take([self._address], wait_for=self._address, admits=admits)
            for entry in entries:
                transaction.leave(entry)
            key, result = transaction.keys.get(self._address), None
            goes_on = key is not None and transaction.has_taken_mail and key.loaded.has_inbox
            if key and key.worker:
                key.wait(self._database.clock.now() + int(limits.WAIT_FOR_OPERATOR * SECOND))
            if key and not goes_on:
                result = self._decide(transaction, key)
            self._loop.hear(transaction.commit(self._loop.worker))
            if not goes_on:
                return result

    def _decide(self, transaction: Transaction, key: Key) -> Result | None:
        operation, now = self.operation, self._database.clock.now()
        # Rule: an operation whose commit may have happened is looked up, not repeated.
        # Test: test_an_operation_whose_answer_is_lost_is_looked_up
        if found := transaction.query("SELECT result FROM operations WHERE at = %s AND id = %s", *self._id):
            transaction.changes.flushes = True
            return msgspec.json.decode(found[0][0], type=Result)
        # Rule: an operation that changes the record waits for a job of its key, whose result would then be lost.
        # Test: test_a_key_whose_jobs_never_stop_can_be_paused
        if key.worker and not operation.revives:
            return Result() if operation.kind == "prune" else None
        transaction.write_mail()
        lookups = self._lookups(transaction, key.record)
        changes = apply(operation, key.record, lookups, self._catalog, transaction.facts.identity, now)
        self._commit(transaction, key, changes, lookups.receipt, now)
        transaction.query(
            "INSERT INTO operations VALUES (%s, %s, %s); DELETE FROM operations WHERE ctid = "
            "ANY(ARRAY(SELECT ctid FROM operations WHERE at < %s ORDER BY at LIMIT 100 FOR UPDATE SKIP LOCKED))",
            *self._id, as_json(changes.result), now - _RESULTS_KEPT_FOR,
        )  # fmt: skip
        return changes.result

    def _lookups(self, transaction: Transaction, record: ActorRecord) -> Lookups:
        operation, query = self.operation, transaction.query
        if operation.id:
            sql = f"SELECT {FOUND} FROM known WHERE {_OWN} AND id = %s AND rank = 0"
            found = query(sql, *stored_name(operation.ref))
            return Lookups(load_receipt(found[0][0]) if found else None)
        if operation.kind == "erase":
            ((first, last),) = query(
                f"SELECT min(place), max(place) FROM mail WHERE {_OWN} AND due = 0", *self._own
            )
            self._last_place = (last or 0) if self._last_place is None else self._last_place
            dead = query(f"SELECT message FROM receipts WHERE {_OWN} AND status = 'dead'", *self._own)
            return Lookups(
                has_earlier_mail=first is not None and first <= self._last_place,
                dead_letters=[load_message(text) for (text,) in dead],
                new_id=transaction.new_id(),
            )
        return Lookups(oldest=self._oldest(transaction, record) if operation.kind == "prune" else ())

    def _commit(
        self, transaction: Transaction, key: Key, changes: Changes, found: ReceiptRecord | None, now: int
    ) -> None:
        thens = self._erase(transaction, now) if changes.erases else []
        if receipt := changes.receipt:
            receipt.sends += thens
            entry = Entry(receipt.message, key, is_durable=True, is_in_line=found is not None)
            for sent in transaction.record(entry, changes.record, receipt):
                transaction.post(sent)
        if changes.revived and found:
            transaction.query(
                f"DELETE FROM receipts WHERE {_OWN} AND id = %s; INSERT INTO vacant VALUES (%s, %s, %s)",
                *stored_name(self.operation.ref), *self._own, found.turn,
            )  # fmt: skip
            transaction.leave(Entry(changes.revived, key), goes_first=changes.goes_first)
        if self.operation.kind == "prune" and not changes.result.error:
            self._prune(transaction, changes.record, now)
            self.has_more = changes.result.count >= _TURNS_PER_PRUNE
        if changes.record != key.record:
            key.record = changes.record
        # Nobody runs a stopped key's line, so no worker is needed before the store is idle.
        # But one that has asked a throttle for a place may have to give that back.
        if key.record.paused and not key.worker and not place_of(key.record):
            key.wait(None)

    # Erasing

    def _erase(self, transaction: Transaction, now: int) -> list[Envelope]:
        """Erase the key's receipts and its waiting messages to itself. Returns the `then` messages that they owe."""
        query, thens = transaction.query, []
        # Only a message's cause can have this text, since the quotes in its values are escaped.
        is_from_itself = "(timer IS NOT NULL OR strpos(message, %s) > 0)"
        cause = '"cause":' + as_json(self._address).removesuffix("]") + ","
        query(
            f"WITH gone AS (DELETE FROM mail WHERE {_OWN} AND {is_from_itself} RETURNING *) INSERT INTO receipts "
            "SELECT type, key, id, 0, %s, 'waiting', 'null', NULL, message FROM gone",
            *self._own, cause, now,
        )  # fmt: skip
        after = ""
        while page := query(
            f"DELETE FROM receipts WHERE ctid = ANY(ARRAY(SELECT ctid FROM receipts WHERE {_OWN} AND id > %s "
            f"AND status <> 'erased' ORDER BY id LIMIT {_TURNS_PER_PRUNE})) RETURNING id, status, turn, at, message",
            *self._own, after,
        ):  # fmt: skip
            erased = []
            for _, status, turn, at, text in page:
                message = load_message(text)
                thens += lifetime.owed_then(message, status, now)
                erased.append(
                    rows.receipt_row(ReceiptRecord(lifetime.erased_message(message), "erased", turn, at))
                )
                if status in ("waiting", "dead", "deferred"):
                    transaction.note_changed(name_of(message))
            query("SELECT save(%s)", as_json(rows.Changes(receipts=erased)))
            after = max(id for id, *_ in page)
        # Another actor's dead letter may hold a `then` that has gone to this one.
        then = '"then":{"type":' + as_json(self._address[0]) + ',"key":' + as_json(self._address[1])
        sql = "SELECT message FROM receipts WHERE status = 'dead' AND strpos(message, %s) > 0 FOR UPDATE"
        for message in (load_message(text) for (text,) in query(sql, then)):
            if message.then_on == "first":
                sql = f"UPDATE receipts SET message = %s WHERE {_OWN} AND id = %s"
                query(sql, as_json(replace(message, then=None)), *stored_name(name_of(message)))
        return thens

    # Pruning

    def _oldest(self, transaction: Transaction, record: ActorRecord) -> Iterator[OldTurn]:
        waiting = (
            "ARRAY(SELECT k.message FROM jsonb_array_elements(r.sends::jsonb) ref, LATERAL (SELECT message, status "
            "FROM known WHERE type = ref ->> 0 AND key = ref ->> 1 AND id = ref ->> 2 LIMIT 1) k "
            "WHERE status = 'waiting')"
        )
        sql = (
            f"SELECT message, status, turn, at, {waiting} FROM receipts r WHERE {_OWN} AND turn > %s "
            f"ORDER BY turn LIMIT {_TURNS_PER_PRUNE}"
        )
        last = record.pruned
        for text, status, turn, at, undelivered in transaction.query(sql, *self._own, last):
            yield from (OldTurn(vacant, None) for vacant in range(last + 1, turn))
            yield OldTurn(
                last := turn,
                ReceiptRecord(load_message(text), status, turn, at),
                map(load_message, undelivered),
            )

    def _prune(self, transaction: Transaction, record: ActorRecord, now: int) -> None:
        before = lifetime.cutoff(self._catalog, self.operation.type, now)
        transaction.query(
            f"DELETE FROM receipts WHERE {_OWN} AND turn >= 0 AND turn <= %s AND at < %s AND status <> 'deferred'; "
            f"DELETE FROM vacant WHERE {_OWN} AND turn <= %s",
            *self._own, record.pruned, max(before, record.pruned_before), *self._own, record.pruned,
        )  # fmt: skip
