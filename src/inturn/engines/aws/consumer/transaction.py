"""Consecutive turns of one actor, gathered into one DynamoDB transaction.

This only collects writes in memory. `ActorSession.commit` sends them to the table.
"""

from msgspec.structs import replace

from inturn.core import limits
from inturn.core.records import ActorRecord, Envelope, ReceiptRecord
from inturn.engines.aws.dynamodb import items, table
from inturn.engines.aws.dynamodb.items import ActorItem, Item, Key, StoredReceipt
from inturn.engines.aws.dynamodb.table import ABSENT, Condition, Write

# A transaction takes no more messages once it holds this many bytes. Even with one more turn, the actor's item and a
# control's receipt, it is far below a transaction's 4 MB, and near the 1,000 write units that a partition
# takes in a second.
FULL_BYTES = 256 * limits.KB
# Nor once it has this many sends. That bounds what a redelivery must send again before it can go on.
FULL_SENDS = 500


class Transaction:
    """Others read its public attributes, and change them only through its methods."""

    def __init__(self, actor: ActorItem, entries: int = 0) -> None:
        self._entries = entries
        self.before = actor  # the actor as the table holds it
        self.actor = actor  # the actor after the turns so far
        self.receipts: list[StoredReceipt] = []
        self.failure: tuple[Envelope, str] | None = None  # the message that failed, and its error's class
        self.is_started = False  # whether one start was committed for all its turns
        self._writes: list[Write] = []
        self._sends = 0
        self._bytes = 0
        self._closed = False

    @property
    def is_empty(self) -> bool:
        """Whether there is nothing to commit."""
        return not self._writes and self.actor == self.before

    def has_room(self, writes: int) -> bool:
        """Whether another message may join, which takes this many writes."""
        # Rule: a transaction keeps room for an outcome of each pending reply, since one turn may resolve them all.
        # Test: test_one_turn_resolves_as_many_replies_as_may_be_pending
        writes += len(self.actor.record.pending or ())
        # Rule: a transaction keeps room for an entry of each index.
        # Test: test_a_full_pack_fits_beside_the_entries
        writes += self._entries
        fits = 1 + len(self._writes) + writes <= table.TRANSACTION_ITEMS  # 1 for the actor's item
        return fits and not self._closed and self._bytes < FULL_BYTES and self._sends < FULL_SENDS

    def close(self) -> None:
        """Let no further message join."""
        self._closed = True

    def start_from(self, actor: ActorItem) -> None:
        """Move a transaction that is still empty onto a newer revision of its actor."""
        self.before = self.actor = actor

    def note_start(self) -> None:
        """Note that the actor's item holds this transaction's start, which its commit must remove."""
        self.is_started = True
        self.set_started_through(0)

    def set_started_through(self, turn: int) -> None:
        self.actor = replace(self.actor, started_through=turn)

    def set_record(self, record: ActorRecord) -> None:
        self.actor = replace(self.actor, record=record)

    def note_failure(self, message: Envelope, error_class: str) -> None:
        """Remember a failure, to be logged once the transaction is committed."""
        self.failure = message, error_class

    def count_sends(self, stored: StoredReceipt) -> None:
        """Count a receipt's sends towards the size of the transaction, since they leave after its commit."""
        self._sends += len(stored.receipt.sends)

    def put(self, item: Item, condition: Condition | None = None) -> None:
        self.add(table.put(item, condition))

    def add(self, write: Write) -> None:
        self._writes.append(write)
        self._bytes += items.size(write[1].get("Item", {}))

    def set_erasing(self, progress: tuple[str, str] | None) -> None:
        self.actor = replace(self.actor, erasing=progress)

    def require_absent(self, key: Key) -> None:
        """Make the commit fail if this item exists."""
        self._writes.append(table.check(key, ABSENT))

    def add_receipt(self, stored: StoredReceipt, instead_of: ReceiptRecord | None = None) -> None:
        """Write a receipt: the first of its id, or one that replaces that of a dead or parked message."""
        # Rule: a receipt is written only if its id has none.
        # Test: test_a_zombie_that_missed_a_receipt_does_not_commit_the_message_again
        condition = ABSENT
        if instead_of:
            # Rule: a receipt is replaced only if it still has the status that was read.
            # The actor's revision does not show that: a read can see one item of a commit before another.
            # Test: test_a_dead_letter_is_revived_once_when_its_receipt_is_read_in_the_middle_of_a_commit
            condition = table.equal(status=instead_of.status, turn=instead_of.turn)
        self.put(items.dump_receipt(stored), condition)
        for outcome in stored.receipt.resolved:
            if outcome.of != stored.receipt.message.ref:  # its own outcome is inside its receipt
                self.put(items.dump_outcome(outcome, stored.receipt.turn))
        self.receipts.append(stored)
        self.count_sends(stored)

    def park(
        self, stored: StoredReceipt, *, first: bool = False, instead_of: ReceiptRecord | None = None
    ) -> None:
        """Put a message at the end of the actor's parked messages, or with `first` at their start."""
        places = self.actor.parked_span
        place = places.start - 1 if first else places.stop
        self.actor = replace(self.actor, first_parked=min(place, places.start), parked=self.actor.parked + 1)
        self.put(items.dump_parked(stored.receipt.message, place))
        self.add_receipt(stored, instead_of)

    def unpark(self, stored: StoredReceipt) -> None:
        """Remove the first parked message, and give it its final receipt."""
        self.remove_parked(self.actor.first_parked)
        self.add_receipt(stored, ReceiptRecord(stored.receipt.message, "waiting"))

    def remove_parked(self, place: int) -> None:
        """Take one of the parked messages out of its place. A gap at either end is closed."""
        actor, gaps = self.actor, {*self.actor.gaps, place}
        first, last = actor.parked_span[0], actor.parked_span[-1]
        while first in gaps:
            first += 1
        while last in gaps:
            last -= 1
        left = tuple(sorted(gap for gap in gaps if first < gap < last))
        self.actor = replace(actor, first_parked=first, parked=actor.parked - 1, gaps=left)
        self._writes.append(table.delete(items.parked_key(actor.type, actor.key, place)))

    def to_commit(self, confirmed: dict[str, int]) -> tuple[ActorItem, list[Write]]:
        """The actor's item after this transaction, and all the writes. `confirmed` becomes its `through`."""
        actor = replace(self.actor, revision=self.before.revision + 1, through=confirmed)
        if not actor.suspects:
            actor = replace(actor, started_through=0)
        # Rule: a transaction commits only on the revision that it read.
        # The message group is no lock: a delivery that has timed out may still run beside the next one.
        # Test: test_a_zombie_does_not_write_its_old_state_over_a_newer_one
        unchanged = table.equal(revision=self.before.revision) if self.before.revision else ABSENT
        return actor, [table.put(items.dump_actor(actor), unchanged), *self._writes]
