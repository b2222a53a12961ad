"""One transaction: it loads keys under their shards' locks, gathers their changes in memory, and commits them.

A key's messages stay in order because each goes behind all that came before it:

    in hand, in this transaction  <  in the key's line, in `mail`  <  in the `inbox`

So a new message may run, or join the line, only if the key's shard is held and its inbox was found empty.
"""

import os
from collections.abc import Collection, Iterable, Sequence
from itertools import chain, zip_longest
from typing import Any
from zlib import crc32

from msgspec import Struct

from inturn.core import conflicts
from inturn.core.catalog import Catalog
from inturn.core.ids import INTERNAL
from inturn.core.records import SECOND, ActorRecord, Envelope, ReceiptRecord
from inturn.core.throttles import SIGNAL
from inturn.engines.local.jobs import Address
from inturn.engines.postgres import indexing, limits, rows
from inturn.engines.postgres.database import Connection, Database, run
from inturn.engines.postgres.rows import Name, name_of, shard_of, stored, stored_name

# A notification holds 8,000 bytes.
_MOST_NAMED = 800


class Key(Struct, eq=False, gc=False):
    """An actor whose shard is held."""

    address: Address
    loaded: rows.KeyRow
    first_record: ActorRecord
    record: ActorRecord
    worker: str | None  # whose lease it is under
    has_more: bool  # its line goes on beyond the messages in hand
    is_blocked: bool = False  # it takes no more turns in this transaction
    waits: bool = False  # it goes on at `until` or, if that is None, when a job or an operator lets it
    until: int | None = None
    is_used: bool = False

    def wait(self, until: int | None) -> None:
        self.is_blocked, self.waits, self.until = True, True, until


class Entry(Struct, gc=False):
    """A message in hand."""

    message: Envelope
    key: Key
    is_durable: bool = False  # an earlier transaction has stored it
    is_in_line: bool = False  # it has a row in its key's line

    @property
    def address(self) -> Address:
        return self.key.address


class News(Struct):
    """What a commit tells those who may be waiting for it. It only saves them a poll."""

    has_work: bool
    changed: list[int]  # the `checksum` of each stored message whose receipt has changed


def checksum(name: Name) -> int:
    return crc32((name[1] + name[2]).encode())


class Transaction:
    #: What the store has said of itself, once `take` has been called.
    facts: rows.Facts

    def __init__(
        self, database: Database, db: Connection, catalog: Catalog, *, is_patient: bool = False
    ) -> None:
        self._database, self._db, self._catalog, self._is_patient = database, db, catalog, is_patient
        self.keys: dict[Address, Key] = {}
        #: The latest receipt of each message that this transaction has accepted or ended.
        self.receipts: dict[Name, ReceiptRecord] = {}
        self.changes = rows.Changes()
        self.size = 0  # about how many bytes it will write
        self.loaded = 0  # and how many of states and lines it has read
        self.has_taken_mail = False
        self.fillings: dict[str, str] = {}
        self._held: set[int] = set()
        self._busy: set[int] = set()  # the shards that another transaction has
        self._checked: set[Address] = set()  # whose inbox was looked at since the last shard was locked
        self._behind_inbox: set[Address] = set()
        self._ended: list[ReceiptRecord] = []
        self._timers: list[tuple[Key, str, int]] = []  # named ones that were set here
        self._news = News(False, [])
        # Ids in order of time keep the index of receipts quick, however large it is.
        self._id_prefix, self._ids = f"{INTERNAL}{database.clock.now():014x}{os.urandom(6).hex()}", 0

    # Loading

    def take(
        self,
        addresses: Iterable[Address],
        *,
        names: Sequence[Name] = (),
        types: Collection[str] = (),
        budget: int = 0,
        wait_for: Address | None = None,
        admits: bool = False,
    ) -> tuple[list[Entry], list[ReceiptRecord | None]]:
        """Load those of these keys whose shards are free. Returns what waits for them, and the receipts of `names`.

        With a `budget`, it also takes about so many of the messages that wait for keys of these `types`. With
        `admits`, it takes some of the inbox of its one key. `wait_for` is only for the first call.
        """
        wanted = [(stored(type), stored(key), shard_of(key)) for type, key in addresses]
        shards = {shard for *_, shard in wanted} - self._busy
        request = {
            "keys": wanted, "shards": [*shards], "refs": [*map(stored_name, names)], "types": [*map(stored, types)],
            "now": self._database.clock.now(), "budget": budget, "bytes": limits.CYCLE_BYTES, "admits": admits,
            "wait_for": wait_for and shard_of(wait_for[1]), "is_patient": self._is_patient,
            "patience": int(limits.LEASE * 1000),
        }  # fmt: skip
        if hasattr(self, "facts"):
            answer = rows.load_later_answer(self._database.call(self._db, "take", request))
        else:
            answer = self._begin(request)
        # Rule: after a shard is locked, every inbox is looked at again. A key of that shard may have written to one.
        # Test: test_a_send_does_not_overtake_one_that_another_worker_has_just_committed
        if not self._held.issuperset(answer.held):
            self._checked.clear()
        self._held.update(answer.held)
        self.fillings = answer.fillings or {}
        self._busy |= shards - self._held
        pages = [self._load(row) for row in answer.keys]
        entries = [entry for entry in chain.from_iterable(zip_longest(*pages)) if entry]
        for text, first in answer.arrivals:
            entries += self._admit(rows.load_message(text), rows.load_message(first) if first else None)
        for timer in map(rows.load_message, answer.timers):
            self.changes.gone.append(stored_name(name_of(timer)))
            entries.append(Entry(timer, self.keys[timer.type, timer.key], is_durable=True))
        self.has_taken_mail |= bool(answer.arrivals or answer.timers)
        return entries, rows.receipts(answer.found)

    def _begin(self, request: dict[str, Any]) -> rows.Answer:
        # Whatever the server's default is: each statement must see what the shard's last holder committed.
        begin = "BEGIN ISOLATION LEVEL READ COMMITTED;"
        answer = self._database.ask(self._db, "take", request | {"is_first": True}, begin)
        # Rule: a store that is sealed or half imported takes no messages and no turns.
        # Test: test_a_seal_stops_the_processes_that_have_the_store_open
        self._database.check_open(answer.facts)
        self.facts = answer.facts
        return answer

    def _load(self, row: rows.KeyRow) -> list[Entry]:
        address = rows.plain(row.type), rows.plain(row.key)
        self._checked.add(address)
        # Rule: a new message goes behind those in its key's inbox.
        # Test: test_a_send_does_not_overtake_one_that_another_worker_has_just_committed
        if row.has_inbox:
            self._behind_inbox.add(address)
        if address in self.keys:
            return []
        record = rows.load_record(row.record, row.state)
        self.loaded += len(row.state) + sum(map(len, row.line))
        worker = row.worker if row.is_leased else None
        key = self.keys[address] = Key(address, row, record, record, worker, len(row.line) > row.page)
        return [Entry(rows.load_message(text), key, True, True) for text in row.line[: row.page]]

    def _admit(self, message: Envelope, first: Envelope | None) -> list[Entry]:
        """A row of the inbox. `first` is the message that had its id before this transaction."""
        if first is None and (earlier := self.receipts.get(name_of(message))):
            first = earlier.message
        if first and conflicts.is_lost(self._catalog, message, first):
            conflicts.rename(message)
            is_known = name_of(message) in self.receipts or self.query(
                rows.IS_KNOWN, *stored_name(message.ref)
            )
            first = message if is_known else None
        # Rule: an id that is in the inbox twice, or that is known already, is accepted once.
        # Test: test_open_transactions_with_one_id_block_nobody_and_count_once
        if first:
            return []
        self.receipts[name_of(message)] = ReceiptRecord(message, "waiting")
        if message.due:
            self._add_mail(message, message.due)
            return []
        return [Entry(message, self.keys[message.type, message.key], is_durable=True)]

    def unchecked(self, addresses: Iterable[Address]) -> bool:
        """Whether `take` could let a message for one of these keys run here."""
        return any(
            address not in self._checked
            and address not in self._behind_inbox
            and shard_of(address[1]) not in self._busy
            for address in addresses
        )

    # Changing

    def deliver(self, message: Envelope) -> Entry | None:
        """A new message, in hand if nothing can be ahead of it in the inbox. Otherwise it is put there."""
        address = message.type, message.key
        if address in self._checked and address not in self._behind_inbox:
            return Entry(message, self.keys[address])
        self.post(message)
        return None

    def post(self, message: Envelope) -> None:
        self._behind_inbox.add((message.type, message.key))
        self.changes.inbox.append(rows.message_row(message, message.due))

    def leave(self, entry: Entry, *, goes_first: bool = False) -> None:
        """Leave a message in its key's line. Later ones then cannot run either."""
        entry.key.has_more = entry.key.is_blocked = True
        if entry.message.handler == SIGNAL and not entry.key.worker:
            entry.key.wait(self._database.clock.now())
        if not entry.is_in_line:
            row = self._add_mail(entry.message, 0)
            row.place = -self._database.clock.now() if goes_first else row.place

    def _add_mail(self, message: Envelope, due: int) -> rows.MessageRow:
        self.changes.mail.append(row := rows.message_row(message, due))
        return row

    def new_id(self) -> str:
        self._ids += 1
        return f"{self._id_prefix}{self._ids:05x}"

    def record(self, entry: Entry, record: ActorRecord, receipt: ReceiptRecord) -> list[Envelope]:
        """Add a turn. Returns those of its sends that are still to be delivered."""
        key, message = entry.key, receipt.message
        name, key.record, key.is_used = name_of(message), record, True
        self.receipts[name] = receipt
        self._ended.append(receipt)
        self.size += len(message.args) + len(receipt.result)
        if entry.is_durable:
            self.note_changed(name)
        # Rule: a message is taken out of its line in the transaction that records its turn.
        # Test: test_a_message_leaves_its_line_with_its_turn
        if entry.is_in_line:
            self.changes.gone.append(stored_name(name))
        for outcome in receipt.resolved:
            self.size += len(outcome.result)
            self.note_changed(outcome.of)
            self.changes.outcomes.append((*stored_name(outcome.of), outcome.status, outcome.result))
            if deferred := self.receipts.get(outcome.of):  # its caller gets the outcome without another read
                deferred.status, deferred.result = outcome.status, outcome.result
        if not receipt.sends:
            return []
        cause, sends = message.ref, []
        for sent in receipt.sends:
            sent.id, sent.cause = self.new_id(), cause
            self.size += len(sent.args)
            if sent.timer:
                self._timers.append((key, *sent.timer))
            if sent.due:  # nothing can have its id, and it has no place in a line yet
                self._add_mail(sent, sent.due)
            else:
                sends.append(sent)
        return sends

    def note_changed(self, name: Name) -> None:
        self._news.changed.append(checksum(name))

    # Writing

    def query(self, sql: str, *values: object) -> list[tuple[Any, ...]]:
        """A statement in this transaction. It sees only the changes that were written."""
        return run(self._db, self._database.settings + sql, *values)

    def write_mail(self) -> None:
        """Write the messages so far, so that a query sees them. No turn may have been recorded."""
        self._database.call(self._db, "save", self.changes)
        self._news.has_work |= bool(self.changes.mail)
        self.changes = rows.Changes()

    def commit(self, sender: str) -> News:
        """`sender` names this process, which does not need the notification."""
        changes, news, now = self.changes, self._news, self._database.clock.now()
        changes.receipts = [*map(rows.receipt_row, self._ended)]
        timers = self._timers
        indexed: dict[str, list[tuple[str, ActorRecord]]] = {}
        for key in self.keys.values():
            wake = key.until if key.waits else now if key.has_more else None
            was = key.loaded
            if (
                key.is_used
                or key.record is not key.first_record
                or (wake, key.worker) != (was.wake, was.worker)
            ):
                changes.actors.append(row := rows.actor_row(*key.address, key.record, wake, key.worker))
                if row.state and row.state == was.state:
                    row.state = rows.SAME_STATE
                news.has_work |= wake is not None
            if self.fillings and key.record != key.first_record and stored(key.address[0]) in self.fillings:
                indexed.setdefault(key.address[0], []).append((key.address[1], key.record))
            if key.first_record.timers is not key.record.timers:
                timers += [(key, name, turn) for name, (turn, _) in (key.first_record.timers or {}).items()]
        # A timer that was cancelled is dropped at once, so that no read has to ask whether it still counts.
        for key, name, turn in timers:
            if (key.record.timers or {}).get(name, (0,))[0] != turn:
                changes.dropped.append(rows.timer_name(*key.address, name, turn))
        indexing.add_entries(self._database, self._db, self._catalog, changes, self.fillings, indexed)
        changes.now = now
        if changes.worker:
            changes.lease = int(limits.LEASE * SECOND)
        news.has_work |= bool(changes.inbox or changes.mail)
        # A transaction that notifies holds a lock on the whole server until it is on the disk. So that comes after.
        notify = notification(self._database, sender, news) if news.has_work or news.changed else ""
        self._database.call(self._db, "save", changes, after=f"COMMIT; {notify}")
        # Only this process hears of the actors, since a notification after every commit would slow all others.
        news.changed += [checksum((*key.address, "")) for key in self.keys.values() if key.is_used]
        return news


def notification(database: Database, sender: str, news: News) -> str:
    named = " ".join(f"{each:x}" for each in news.changed[:_MOST_NAMED])
    return f"NOTIFY {channel(database)}, '{sender} {news.has_work:d} {named}'"


def channel(database: Database) -> str:
    return f"inturn_{crc32(database.token.encode()):x}"
