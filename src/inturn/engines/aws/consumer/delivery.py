"""A delivery: the packs of one actor that came in one Lambda batch.

It repeats four steps until all their messages are handled: read the actor and the next receipts, take turns,
commit them as one transaction, and send what they sent.

There is no outbox table. A pack stays in SQS until all that is done, so after a crash it comes again, first in
its group. Then its receipts are found, their sends go out again, and the receivers drop the copies because they
have receipts of their own.
"""

from collections import deque
from collections.abc import Iterable, Sequence
from itertools import islice, takewhile

from msgspec import Struct

from inturn.core import conflicts, ids, lifetime
from inturn.core.records import Envelope, ReceiptRecord, Wait
from inturn.core.throttles import SIGNAL
from inturn.core.timers import is_cancelled
from inturn.engines.aws.consumer import operations, parking
from inturn.engines.aws.consumer.session import ActorSession, BatchContext
from inturn.engines.aws.consumer.transaction import Transaction
from inturn.engines.aws.dynamodb import items
from inturn.engines.aws.dynamodb.items import StoredReceipt
from inturn.engines.aws.dynamodb.table import Stale
from inturn.engines.aws.settings import MAX_RECEIVES
from inturn.engines.aws.sqs.wire import PACK_MESSAGES, Control, Pack
from inturn.engines.aws.world import tries

# While one message backs off, SQS also counts a receive for each pack behind it. A message that must still wait
# after this many receives is parked, long before SQS would move its pack to the queue's dead-letter queue.
PARK_AFTER_RECEIVES = MAX_RECEIVES * 3 // 10


class Arrival(Struct, frozen=True):
    """A pack as it was received."""

    pack: Pack
    name: str  # a hash of its whole body, so it is the same each time that SQS delivers it
    receives: int  # how often SQS has delivered it, with this time

    @property
    def is_redelivered(self) -> bool:
        return self.receives > 1

    @property
    def is_old(self) -> bool:
        return self.receives > PARK_AFTER_RECEIVES


class _Entry(Struct, frozen=True):
    """One message or control, and where it is in the delivery."""

    arrival_index: int
    arrival: Arrival
    position: int  # in its pack
    content: Envelope | Control


_Upcoming = list[tuple[_Entry, Envelope]]


class Delivery:
    def __init__(self, context: BatchContext, arrivals: Sequence[Arrival]) -> None:
        first = arrivals[0].pack
        self._context = context
        self._session = ActorSession(context, first.type, first.key, (arrival.name for arrival in arrivals))
        asked = (arrival.pack.control.operation for arrival in arrivals if arrival.pack.control)
        self._session.give_ups = {each.id: each for each in asked if each and each.kind == "give_up"}
        self._pack_count = len(arrivals)
        self._todo = deque(
            _Entry(index, arrival, position, content)
            for index, arrival in enumerate(arrivals)
            for position, content in enumerate(_contents(arrival.pack))
        )
        # What the table held for the ids of the next messages. None means that an id had no receipt.
        self._read_receipts: dict[str, StoredReceipt | None] = {}
        self._finished_ids: set[str] = set()

    @property
    def finished_packs(self) -> int:
        """How many packs may be acknowledged: each message has a receipt, and each send is confirmed."""
        return self._todo[0].arrival_index if self._todo else self._pack_count

    def deliver(self) -> int:
        """Go as far as possible. Return the time at which what is left should come again, or 0 for at once.

        Raises if AWS fails. `finished_packs` is right in either case.
        """
        while self._todo:
            if self._session.is_late:
                self._session.save_progress()
                return 0
            if wait := self._advance():
                return wait.until or 0
        return 0

    def take_back_start(self) -> None:
        """Call this after `deliver` has raised, so that the failure does not count as a message's crash."""
        self._session.take_back_start()

    def _advance(self) -> Wait | None:
        """Handle the next control, or one transaction of messages. If the table has changed, read it and try again."""
        for _ in tries(self._context.world):
            try:
                entry = self._todo[0]
                if isinstance(entry.content, Control):
                    return self._run_control(entry.arrival, entry.content)
                return self._run_messages()
            except Stale:
                self._read_receipts = {}
        raise Stale

    def _run_control(self, arrival: Arrival, control: Control) -> Wait | None:
        self._read_receipts = {}  # a control changes receipts
        wait = operations.run_control(
            self._session, control, arrival.name, redelivered=arrival.is_redelivered, is_old=arrival.is_old
        )
        if wait is None:
            self._todo.popleft()
        return wait

    def _run_messages(self) -> Wait | None:
        """One transaction. Nothing is sent before it is committed, and no message is finished before its sends."""
        upcoming = self._read_upcoming()
        # Rule: a message whose id belongs to another is not dropped as a copy.
        # Test: test_a_conflict_that_nobody_hears_of_is_a_dead_letter_that_halts_nothing
        while self._rename_conflicts(upcoming):
            upcoming = self._read_upcoming()
        transaction = self._session.transaction_for_turns()
        receipts: dict[str, StoredReceipt] = {}
        count, wait = self._fill(transaction, upcoming, receipts)
        if not transaction.is_empty:
            self._session.commit(transaction)
        # Rule: the turns before a message that must wait are committed and sent without waiting for it.
        # Test: test_the_turns_before_a_failure_commit_and_send_at_once
        self._send(receipts.values())
        self._finish(upcoming[:count])
        return wait

    def _read_upcoming(self) -> _Upcoming:
        """The next messages, up to a control, with their receipts in `_read_receipts`.

        One read serves several transactions: the table is read again only when none of the next ids is known.
        """
        upcoming: _Upcoming = []
        for entry in islice(self._todo, PACK_MESSAGES):
            if isinstance(entry.content, Control):
                break
            upcoming.append((entry, entry.content))
        if known := list(takewhile(lambda pair: pair[1].id in self._read_receipts, upcoming)):
            return known
        keys = {message.id: items.receipt_key(*message.ref) for _, message in upcoming}
        found = self._session.read(keys.values())
        self._read_receipts = {
            id: items.load_receipt(found[key]) if key in found else None for id, key in keys.items()
        }
        return upcoming

    def _rename_conflicts(self, upcoming: _Upcoming) -> bool:
        """Give an id of its own to each message that came under another's. True if there was one."""
        firsts = {id: stored.receipt.message for id, stored in self._read_receipts.items() if stored}
        lost = [
            message
            for _, message in upcoming
            if conflicts.is_lost(self._context.catalog, message, firsts.setdefault(message.id, message))
        ]
        for message in lost:
            conflicts.rename(message)
        return bool(lost)

    def _fill(
        self, transaction: Transaction, upcoming: _Upcoming, receipts: dict[str, StoredReceipt]
    ) -> tuple[int, Wait | None]:
        """Handle messages in order, until the transaction is full or one of them must wait.

        Return how many were handled, and the wait if there is one. Each receipt whose sends must leave, old
        or new, is put in `receipts`.
        """
        for count, (entry, message) in enumerate(upcoming):
            if self._session.was_confirmed(entry.arrival.name, entry.position):
                continue
            # Rule: an id that comes twice in a delivery runs once.
            # Test: test_an_id_that_comes_twice_in_a_delivery_runs_once
            if message.id in receipts or message.id in self._finished_ids:
                continue
            if not transaction.has_room(2 if self._parks(transaction, message) else 1):
                return count, None
            # Rule: a parked message has a receipt too, so that a copy of it is not parked again.
            # Test: test_a_copy_of_parked_mail_is_not_parked_again
            if found := self._read_receipts[message.id]:
                # Rule: a receipt that is found has its sends sent too.
                # The delivery that committed it may have crashed before it sent them.
                # Test: test_a_redelivery_sends_what_a_dead_lambda_committed
                receipts[message.id] = found
                transaction.count_sends(found)
                self._log_death_again(found)
                continue
            # Rule: a copy of a message whose receipt may have been pruned is dropped.
            # Test: test_the_schedule_prunes_and_a_copy_that_was_left_does_not_run
            if lifetime.is_forgotten(transaction.actor.record, message):
                continue
            if self._session.is_late or (
                count and self._needs_own_transaction(transaction, entry.arrival, message)
            ):
                return count, None
            outcome = self._take_or_park(transaction, entry.arrival, message, len(upcoming) - count - 1)
            if isinstance(outcome, Wait):
                return count, outcome
            receipts[message.id] = outcome
        return len(upcoming), None

    def _parks(self, transaction: Transaction, message: Envelope) -> bool:
        """A throttled message is always parked. In the queue it would keep out the signal that it waits for."""
        return _must_park(transaction) or self._context.catalog.throttle_of(message) is not None

    def _needs_own_transaction(self, transaction: Transaction, arrival: Arrival, message: Envelope) -> bool:
        """Whether the messages before this one must be committed and sent before it starts."""
        if self._parks(transaction, message) or message.handler == SIGNAL:
            return False
        return arrival.is_old or self._session.needs_new_transaction(
            transaction, message, suspect=arrival.is_redelivered
        )

    def _take_or_park(
        self, transaction: Transaction, arrival: Arrival, message: Envelope, following: int
    ) -> StoredReceipt | Wait:
        """Give a message that has no receipt its turn, or a place among the parked messages."""
        # Rule: a tick that an erase could not find is erased as it arrives.
        # Test: test_an_erase_covers_the_tick_after_a_dead_one_that_was_skipped[aws]
        if self._is_tick_of_erased_turn(transaction, message):
            erased = ReceiptRecord(lifetime.erased_message(message), "erased", 0, self._context.world.now())
            transaction.add_receipt(stored := StoredReceipt(erased, arrival.name))
            return stored
        if message.handler == SIGNAL:
            receipt, wakes = self._session.take_signal(transaction, message)
            transaction.add_receipt(stored := StoredReceipt(receipt, arrival.name, wakes=wakes))
            return stored
        if self._parks(transaction, message):
            if not is_cancelled(transaction.actor.record, message):
                return _park(transaction, arrival, message, wakes=not _must_park(transaction))
            dropped = ReceiptRecord(message, "dropped", 0, self._context.world.now())
            transaction.add_receipt(stored := StoredReceipt(dropped, arrival.name))
            return stored
        key = items.receipt_key(*message.ref)
        outcome = self._session.take(
            transaction, message, suspect=arrival.is_redelivered, unfinished=key, following=following
        )
        if isinstance(outcome, ReceiptRecord):
            stored = StoredReceipt(outcome, arrival.name)
            # Rule: every message that is acknowledged has a receipt, a stale timer too.
            # A timer also looks stale just after an overlapping delivery has run it. In that case the
            # condition on this receipt fails, and the next read finds the real receipt and its sends.
            # Test: test_a_zombie_commits_a_timers_transfer_while_its_successor_judges_the_timer_stale
            transaction.add_receipt(stored)
            return stored
        if arrival.is_old:
            return _park(transaction, arrival, message, wakes=True)
        if not transaction.is_empty:
            # Rule: a failure counts only against a message that has had no turn meanwhile.
            # Test: test_a_zombie_that_missed_a_receipt_does_not_count_a_failure_of_the_message
            transaction.require_absent(key)
        return outcome

    def _is_tick_of_erased_turn(self, transaction: Transaction, message: Envelope) -> bool:
        """An erase finds timers in the receipts. But none lists the tick after a dead one that was retried."""
        if not (message.cron and message.cause and is_cancelled(transaction.actor.record, message)):
            return False
        found = self._context.table.read([items.receipt_key(*message.cause)])
        return any(items.load_receipt(item).receipt.status == "erased" for item in found.values())

    def _log_death_again(self, found: StoredReceipt) -> None:
        """Log a dead letter again if the delivery that committed it may have crashed before it logged it.

        That can only be the actor's last turn, since a dead letter ends its transaction.
        """
        receipt, record = found.receipt, self._session.actor.record
        is_last = receipt.turn == record.turns and not record.trouble
        if receipt.status == "dead" and is_last and self._session.has_pack(found.pack):
            self._context.telemetry.died(receipt.message)

    def _send(self, receipts: Iterable[StoredReceipt]) -> None:
        """Send what these receipts list, and return once SQS has confirmed all of it."""
        session, sender = self._session, self._context.sender
        # Rule: the sends of a control's transaction are sent by that control alone, which keeps their order.
        # Test: test_a_copy_of_parked_mail_does_not_send_ahead_of_the_control_that_ran_it
        own = [stored for stored in receipts if not stored.control]
        # Rule: sends leave in the order of their turns.
        # Copies of messages can come in another order than the one in which they ran.
        # Test: test_copies_that_come_in_another_order_send_in_the_order_of_their_turns
        own.sort(key=lambda stored: stored.receipt.turn)
        sender.send(
            sent
            for stored in own
            for sent in parking.sends_to_repeat(stored.receipt.sends, session.has_pack(stored.pack))
        )
        for stored in own:
            if stored.wakes:
                # Rule: a waking control is named after its pack too, since a pruned id may be used again.
                # Test: test_an_id_that_was_pruned_can_wake_its_key_again
                control = Control(ids.digest("wake", stored.receipt.message.id, stored.pack))
                sender.send_control(session.type, session.key, control)

    def _finish(self, handled: _Upcoming) -> None:
        for entry, message in handled:
            self._todo.popleft()
            self._finished_ids.add(message.id)
            self._read_receipts.pop(message.id, None)
            self._session.confirm(entry.arrival.name, entry.position)


def _must_park(transaction: Transaction) -> bool:
    # Rule: new messages are parked until no parked message is left, or they would overtake those.
    # Test: test_new_mail_does_not_overtake_parked_mail_that_is_being_worked_off
    return bool(
        transaction.actor.record.halted or transaction.actor.record.paused or transaction.actor.parked
    )


def _park(transaction: Transaction, arrival: Arrival, message: Envelope, *, wakes: bool) -> StoredReceipt:
    """`wakes` is for the first parked message of an actor that is not halted: a control must come to run it."""
    parked = StoredReceipt(ReceiptRecord(message, "waiting"), arrival.name, wakes=wakes)
    transaction.park(parked)
    return parked


def _contents(pack: Pack) -> Sequence[Envelope | Control]:
    return [pack.control] if pack.control else pack.messages
