"""Removes one actor's data from the table: from its own items, and from the copies in other actors' receipts.

That takes many transactions. The control stays first in its message group until all are made, so the actor has
no turn in between. Each page is done in an order that is safe to repeat: an actor's own receipt goes last,
because it is what leads to the copies.
"""

from collections.abc import Callable, Iterable
from functools import partial

from msgspec.structs import replace

from inturn.core import ids, lifetime
from inturn.core.records import NEW_ACTOR, Envelope, ReceiptRecord, Ref
from inturn.engines.aws.consumer.session import ActorSession
from inturn.engines.aws.consumer.transaction import Transaction
from inturn.engines.aws.dynamodb import entries, items, table
from inturn.engines.aws.dynamodb.items import Item, Key, StoredReceipt
from inturn.engines.aws.dynamodb.table import ABSENT, Condition, Table, Write

_Edit = Callable[[ReceiptRecord], None]


def read_receipts(source: Table, refs: Iterable[Ref]) -> dict[Ref, ReceiptRecord]:
    found = source.read(items.receipt_key(*ref) for ref in refs)
    receipts = (items.load_receipt(item).receipt for item in found.values())
    return {receipt.message.ref: receipt for receipt in receipts}


def not_arrived(source: Table, sends: list[Envelope], found: dict[Ref, ReceiptRecord]) -> list[Envelope]:
    """The sends that have no receipt in `found`, apart from those whose receipt was pruned."""
    missing = [sent for sent in sends if sent.ref not in found and not sent.erased]
    actors = map(
        items.load_actor, source.read(items.actor_key(sent.type, sent.key) for sent in missing).values()
    )
    records = {(actor.type, actor.key): actor.record for actor in actors}
    return [sent for sent in missing if not lifetime.is_forgotten(records.get(sent.ref[:2], NEW_ACTOR), sent)]


class Eraser:
    """`unfinished` is the key of the control's receipt. Once that exists, no write of this eraser succeeds."""

    def __init__(self, session: ActorSession, control: str, unfinished: Key) -> None:
        self._session, self._control, self._unfinished = session, control, unfinished
        self._table, self._send = session.context.table, session.context.sender.send
        self._address = session.type, session.key

    def dead_letters(self) -> list[Envelope]:
        """The actor's dead letters, as far as the index shows them."""
        partition = self._unfinished.pk
        flagged = self._table.scan_index("flagged", items.dead_flag(partition))
        found = self._table.read(key for _, key in flagged if key.pk == partition)
        return _dead_among(map(items.load_receipt, found.values()))

    def erase_items(self) -> bool:
        """Returns False if the Lambda's time ran out. The next call then goes on from there."""
        session = self._session
        control, after = session.actor.erasing or ("", "")
        for page in self._table.partition(self._unfinished.pk, after if control == self._control else ""):
            self._erase_page(page)
            if page and session.is_late:
                transaction = self._new_transaction()
                transaction.set_erasing((self._control, Key.of(page[-1]).sk))
                session.commit(transaction)
                return False
        return True

    def _erase_page(self, page: list[Item]) -> None:
        by_key = {Key.of(item): item for item in page}
        stored = [items.load_receipt(item) for key, item in by_key.items() if items.is_receipt(key)]
        stored = [one for one in stored if one.receipt.status != "erased" or one.receipt.sends]
        # The index may not have shown the latest dead letter.
        lifetime.check_dead_letters(self._session.context.catalog, _dead_among(stored))
        stored.sort(key=lambda one: one.receipt.turn)
        controls = {key: items.load_control(item) for key, item in by_key.items() if items.is_control(key)}
        sends = [sent for one in stored for sent in one.receipt.sends]
        sends += [sent for done in controls.values() for sent in done.last_sends]
        received = read_receipts(self._table, (sent.ref for sent in sends))
        self._settle_sends(sends, received)
        self.erase_copies([one.receipt.message for one in stored], sends, received)

        erased = [self._erased(one) for one in stored]
        writes = []
        for old, new in zip(stored, erased, strict=True):
            unchanged = table.equal(status=old.receipt.status, turn=old.receipt.turn)
            write = table.put(items.dump_receipt(new), unchanged)
            # Rule: a halt ends in the commit that erases its dead letter.
            # The erase may never finish, and then nothing would be left to retry or skip.
            # Test: test_an_erase_that_is_given_up_leaves_no_halt_without_a_dead_letter
            if old.receipt.message.id == self._session.actor.record.halted:
                self._end_halt(write)
            else:
                writes.append(write)
        # Rule: an erase covers the outcomes of deferred messages and the sends in control receipts.
        # Test: test_after_an_erase_a_planted_text_is_nowhere[aws]
        writes += [table.delete(key) for key in by_key if items.is_outcome(key)]
        # The entries of this code's indexes are written anew in the erase's last commit.
        spec = self._session.context.catalog.types.get(self._address[0])
        own = {"", *(index.name for index in (spec.indexes if spec else ()))}
        # Rule: an erase removes the key's entries in the indexes that this code lacks.
        # Test: test_an_erase_leaves_no_entry_with_the_old_values[aws-no index]
        writes += [table.delete(key) for key in by_key if entries.index_of(key) not in own]
        for key, done in controls.items():
            if done.last_sends:
                writes.append(table.put(items.dump_control(key, replace(done, last_sends=[]))))
        self._commit(writes)
        self._send(sent for one in erased for sent in one.receipt.sends)

    def _end_halt(self, erase_dead_letter: Write) -> None:
        transaction = self._new_transaction()
        transaction.add(erase_dead_letter)
        transaction.set_record(replace(transaction.actor.record, halted=""))
        self._session.commit(transaction)

    def _erased(self, stored: StoredReceipt) -> StoredReceipt:
        """Its only send is the `then` that it still owed, if any."""
        old, now = stored.receipt, self._session.context.world.now()
        thens = lifetime.owed_then(old.message, old.status, now)
        new = ReceiptRecord(
            lifetime.erased_message(old.message), "erased", old.turn, old.at or now, sends=thens
        )
        ids.name_sends(new)
        return StoredReceipt(new, stored.pack, stored.control)

    def _settle_sends(self, sends: list[Envelope], received: dict[Ref, ReceiptRecord]) -> None:
        """Make sure that nothing depends on these sends any more."""
        missing = not_arrived(self._table, sends, received)
        # Rule: a message that an erased actor had sent to itself gets a receipt, so that it is dropped on arrival.
        # Test: test_after_an_erase_a_planted_text_is_nowhere[aws]
        own = {sent.id: sent for sent in missing if sent.ref[:2] == self._address}
        ahead = [self._erased(StoredReceipt(ReceiptRecord(sent, "waiting"))) for sent in own.values()]
        self._commit([table.put(items.dump_receipt(one), ABSENT) for one in ahead])
        # An earlier try may have written such a receipt, and died before it sent the `then`.
        earlier = [
            r for r in received.values() if r.status == "erased" and r.message.ref[:2] == self._address
        ]
        thens = [sent for receipt in (*earlier, *(one.receipt for one in ahead)) for sent in receipt.sends]
        # Rule: a receipt's sends are the outbox, so they are confirmed before it is erased.
        # Test: test_an_erase_first_sends_what_a_receipt_still_owes
        self._send([*(sent for sent in missing if sent.ref[:2] != self._address), *thens])

    def erase_copies(
        self, messages: list[Envelope], sends: list[Envelope], received: dict[Ref, ReceiptRecord]
    ) -> None:
        """Erase these messages in their senders' receipts, and their outcomes in the `then` messages that ran."""
        edits: list[tuple[Ref, _Edit]] = []
        # Rule: an erase covers the copies in the receipts of the senders.
        # Test: test_after_an_erase_a_planted_text_is_nowhere[aws]
        edits += [(m.cause, partial(_erase_send, m.ref)) for m in messages if m.cause]
        # A `then` message was first part of another message, which its own sender has a copy of.
        first = read_receipts(self._table, (m.outcome.of for m in messages if m.outcome))
        edits += [(r.message.cause, partial(_erase_then, ref)) for ref, r in first.items() if r.message.cause]
        edits += [(sent.ref, _erase_outcome) for sent in sends if sent.outcome and sent.ref in received]
        edits = [(ref, edit) for ref, edit in edits if ref[:2] != self._address]

        found = self._table.read(items.receipt_key(*ref) for ref, _ in edits)
        loaded = {key: items.load_receipt(item) for key, item in found.items()}
        for ref, edit in edits:
            if stored := loaded.get(items.receipt_key(*ref)):
                edit(stored.receipt)
        changed = {
            key: items.dump_receipt(one)
            for key, one in loaded.items()
            if one != items.load_receipt(found[key])
        }
        writes = [table.put(item, _unchanged(found[key], "payload")) for key, item in changed.items()]
        self._commit([*writes, *self._in_controls(messages)])

    def _in_controls(self, messages: list[Envelope]) -> Iterable[Write]:
        """A control whose transaction ended with a dead letter has a copy of that letter's `then`."""
        after_deaths = {m.ref: m.outcome.of[:2] for m in messages if m.outcome and m.outcome.status == "dead"}
        for address in sorted({*after_deaths.values()} - {self._address}):
            for item in self._table.controls(items.actor_key(*address).pk):
                done = items.load_control(item)
                if (
                    left := [sent for sent in done.last_sends if sent.ref not in after_deaths]
                ) != done.last_sends:
                    new = items.dump_control(Key.of(item), replace(done, last_sends=left))
                    yield table.put(new, _unchanged(item, "control"))

    def _new_transaction(self) -> Transaction:
        transaction = Transaction(self._session.actor)
        # Rule: a delivery that is late erases nothing once another has finished the erase.
        # Test: test_a_late_delivery_of_an_erase_leaves_newer_data
        transaction.require_absent(self._unfinished)
        return transaction

    def _commit(self, writes: list[Write]) -> None:
        left = writes[::-1]
        while left:
            transaction = self._new_transaction()
            while left and transaction.has_room(1):
                transaction.add(left.pop())
            self._session.commit(transaction)


def _dead_among(stored: Iterable[StoredReceipt]) -> list[Envelope]:
    return [one.receipt.message for one in stored if one.receipt.status == "dead"]


def _unchanged(item: Item, name: str) -> Condition:
    """Another actor's item may be replaced, pruned or erased at the same time."""
    return table.equal(**{name: ""}) | {"ExpressionAttributeValues": {f":{name}": item[name]}}


def _erase_send(ref: Ref, sender: ReceiptRecord) -> None:
    for position, sent in enumerate(sender.sends):
        if sent.ref == ref:
            sender.sends[position] = lifetime.erased_message(sent)
            if sent.outcome and sent.outcome.of == sender.message.ref:
                sender.message = replace(sender.message, then=None, then_on="first")


def _erase_then(ref: Ref, sender: ReceiptRecord) -> None:
    sender.sends = [
        replace(sent, then=None, then_on="first") if sent.ref == ref else sent for sent in sender.sends
    ]


def _erase_outcome(receiver: ReceiptRecord) -> None:
    """Only a receipt that older code wrote still has it."""
    receiver.message = lifetime.without_used_outcome(receiver.message, receiver.status)
