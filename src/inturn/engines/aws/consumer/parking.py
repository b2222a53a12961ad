"""Parked messages, and the controls that run them.

A message cannot wait in SQS for ever. So the messages of a halted actor, and those that have waited through
many back-offs, are *parked*: stored in the table in order, and acknowledged. A *control* is a pack that tells
the actor to run its first parked messages, as one transaction. A retry or a skip is a control too, which first puts its
dead letter among the parked messages.

While an actor has parked messages and is not halted or paused, a control for it is in the mailbox: each control that
leaves some behind sends the next one. Only while the first waits for a throttle is there none: the signal sends it.
A control is not a send of any turn, so the limit on hops does not apply.
"""

from collections.abc import Iterable, Sequence

from inturn.core import ids
from inturn.core.records import Envelope, ReceiptRecord, Wait
from inturn.engines.aws.consumer.session import ActorSession
from inturn.engines.aws.consumer.transaction import Transaction
from inturn.engines.aws.dynamodb import items, table
from inturn.engines.aws.dynamodb.items import ActorItem, ControlReceipt, Key, StoredReceipt
from inturn.engines.aws.dynamodb.table import ABSENT, Stale, Table
from inturn.engines.aws.sqs.wire import Control

# The most that one control runs. Each takes two writes, and the actor and the control's receipt take one each.
CONTROL_MESSAGES = (table.TRANSACTION_ITEMS - 2) // 2


# A control's receipt, and the receipts that it names as `senders`.
Done = tuple[ControlReceipt, list[ReceiptRecord]]


def run_parked(
    session: ActorSession,
    control: Control,
    key: Key,
    pack: str,
    error: str,
    *,
    redelivered: bool,
    is_old: bool,
) -> Done | Wait:
    """Commit one transaction of parked messages with the control's receipt, whose key is `key`, or return a wait."""
    transaction = session.transaction_for_turns()
    wait = _fill(session, transaction, control, key, suspect=redelivered or control.careful > 0)
    # Rule: an old control ends and sends a new one, so that a back-off of any length fits SQS's limits.
    # The new one goes behind the packs that waited for this one, and those are parked before they expire.
    # Test: test_a_backoff_of_days_outlasts_the_receives_that_sqs_allows
    if wait and wait.until is not None and not (transaction.receipts or wait.sends) and not is_old:
        # The first message must wait. The control stays in SQS, without a receipt, and comes again.
        if not transaction.is_empty:
            # The actor's revision is the only condition that this failure needs: while it is unchanged,
            # the message that failed is still the first parked one, whichever control tried it.
            session.commit(transaction)
        return wait
    next_control = _next_control(transaction, control, wait)
    done, senders = _control_receipt(transaction, pack, next_control, error)
    if wait and wait.sends:
        for number, sent in enumerate(wait.sends):
            sent.id = ids.INTERNAL + ids.digest(session.type, session.key, control.id, number)
        done.last_sends = [*wait.sends]
    done.at = session.context.world.now()
    # Rule: a control's receipt is written only if it has none.
    # Test: test_a_zombie_that_missed_a_controls_receipt_does_not_erase_its_list_of_sends
    transaction.put(items.dump_control(key, done), ABSENT)
    session.commit(transaction)
    return done, senders


def send_after(session: ActorSession, done: ControlReceipt, senders: list[ReceiptRecord], pack: str) -> None:
    """Send what a control's receipt lists. `pack` is the one that brought the control this time."""
    sends = [*(sent for receipt in senders for sent in receipt.sends), *done.last_sends]
    session.context.sender.send(sends_to_repeat(sends, done.pack == pack))
    if done.next:
        session.context.sender.send_control(session.type, session.key, done.next)


def sends_to_repeat(sends: list[Envelope], is_own: bool) -> Iterable[Envelope]:
    """Which sends of a receipt to send. `is_own` is true if it was written for a pack of this delivery.

    Otherwise the message at hand is a copy that came in another pack. The first pack is acknowledged only
    once all its sends are confirmed, so a copy need not send anything. Repeating the immediate sends is
    harmless, because that chain ends. Delayed sends are left out: the copies of a timer that sets the next
    timer would go on for ever.
    """
    return sends if is_own else (sent for sent in sends if not sent.due)


def read_parked(source: Table, actor: ActorItem, most: int) -> list[Envelope]:
    """The first parked messages. Raises Stale if any of them has run since `actor` was read."""
    keys = [items.parked_key(actor.type, actor.key, place) for place in actor.first_places(most)]
    found = source.read(keys)
    if len(found) < len(keys):
        raise Stale
    parked = _read_receipts(source, actor, [items.load_parked(found[key]) for key in keys])
    if any(stored.receipt.status != "waiting" for stored in parked):
        raise Stale
    return [stored.receipt.message for stored in parked]


def _read_receipts(source: Table, actor: ActorItem, message_ids: Sequence[str]) -> list[StoredReceipt]:
    keys = [items.receipt_key(actor.type, actor.key, id) for id in message_ids]
    found = source.read(keys)
    if len(found) < len(keys):
        raise Stale
    return [items.load_receipt(found[key]) for key in keys]


def done_before(session: ActorSession, control: Control, done: ControlReceipt) -> Done:
    """Read the receipts that hold the sends of a control that has been carried out."""
    senders = _read_receipts(session.context.table, session.actor, done.senders)
    if any(stored.control != control.id for stored in senders):  # the read showed only half of its commit
        raise Stale
    if done.died:  # the delivery that committed it may have crashed before it logged the dead letter
        (dead,) = _read_receipts(session.context.table, session.actor, [done.died])
        session.context.telemetry.died(dead.receipt.message)
    return done, [stored.receipt for stored in senders]


def _fill(
    session: ActorSession, transaction: Transaction, control: Control, key: Key, *, suspect: bool
) -> Wait | None:
    """Take the turns of the first parked messages, until the transaction is full or one of them must wait."""
    messages = read_parked(session.context.table, session.actor, CONTROL_MESSAGES)
    for count, message in enumerate(messages, 1):
        if session.is_late:
            return Wait(0)
        # Two writes for this message, and one for the control's receipt.
        if not transaction.has_room(3) or (
            transaction.receipts and session.needs_new_transaction(transaction, message, suspect=suspect)
        ):
            break
        outcome = session.take(
            transaction, message, suspect=suspect, unfinished=key, following=len(messages) - count
        )
        if isinstance(outcome, Wait):
            return outcome
        transaction.unpark(StoredReceipt(outcome, control=control.id))
    return None


def _next_control(transaction: Transaction, control: Control, wait: Wait | None) -> Control | None:
    """The control for the parked messages that this transaction leaves, if they can run."""
    record = transaction.actor.record
    # Rule: a retried dead letter that must try again gets a control, although its actor is still halted.
    # Test: test_a_retry_that_comes_late_and_fails_once_is_tried_again
    is_stopped = record.paused or (record.halted and (not wait or wait.until is None))
    if not transaction.actor.parked or is_stopped or (wait and wait.needs_signal):
        return None
    # The next control is a new pack, so it must be told if its messages are suspects.
    return Control(ids.digest("next", control.id), careful=transaction.actor.suspects)


def _control_receipt(transaction: Transaction, pack: str, next_control: Control | None, error: str) -> Done:
    receipts = [stored.receipt for stored in transaction.receipts]
    # Rule: the control's receipt lists the sends of its transaction.
    # Test: test_a_redelivered_control_sends_what_its_transaction_committed
    senders = [receipt for receipt in receipts if receipt.sends and receipt.status != "dead"]
    done = ControlReceipt(pack, [receipt.message.id for receipt in senders], next=next_control, error=error)
    if receipts and receipts[-1].status == "dead":  # a dead letter is always the last turn of its transaction
        done.died, done.last_sends = receipts[-1].message.id, receipts[-1].sends
    return done, senders
