"""Applies the operation that a control carries, so in its key's order and between two turns.

The control's receipt holds the result for the caller, and makes a copy harmless. As with any control, its pack is
acknowledged only once its sends are confirmed.
"""

from msgspec.structs import replace

from inturn.core import ids
from inturn.core.errors import InvalidValue
from inturn.core.limits import Limit
from inturn.core.operations import Lookups, Operation, Result
from inturn.core.records import ReceiptRecord, Wait
from inturn.engines.aws.consumer import parking, pruning, unreadable
from inturn.engines.aws.consumer.erasing import Eraser, read_receipts
from inturn.engines.aws.consumer.session import ActorSession
from inturn.engines.aws.consumer.transaction import Transaction
from inturn.engines.aws.dynamodb import items, table
from inturn.engines.aws.dynamodb.items import ControlReceipt, Key, StoredReceipt
from inturn.engines.aws.dynamodb.table import ABSENT, READ_KEYS, Stale
from inturn.engines.aws.sqs.wire import Control

# The actor's item lists the gaps, so their number is limited. Cancelling the first or the last message makes none.
GAPS = Limit("the cancelled messages in the middle of a key's waiting ones", 2000, "messages")


def run_control(
    session: ActorSession, control: Control, pack: str, *, redelivered: bool, is_old: bool
) -> Wait | None:
    """Carry out a control and send what it sent, or return until when it must wait.

    A control has a receipt, as a message has. If that exists, only the sends are repeated. `is_old` says that
    SQS has delivered it so often that it may not wait any longer.
    """
    if control.indexes:
        return session.context.indexing.run_pass(session.context.table, session.type, lambda: session.is_late)
    operation = _operation_of(session, control)
    if operation and operation.kind == "prune" and not operation.key:
        pruning.visit_keys(session.context, control, operation)
        return None
    key = items.control_key(session.type, session.key, control.id)
    step: parking.Done | Wait
    if found := session.read([key]).get(key):
        step = parking.done_before(session, control, items.load_control(found))
    elif operation and not operation.revives:
        step = _operate(session, control, operation, key, pack, is_old=is_old)
    else:
        # A dead letter is parked in a commit of its own, and the same control goes on to run it.
        error = _revive(session, control, operation) if operation else ""
        step = parking.run_parked(session, control, key, pack, error, redelivered=redelivered, is_old=is_old)
    if isinstance(step, Wait):
        return step
    parking.send_after(session, *step, pack)
    return None


def _operation_of(session: ActorSession, control: Control) -> Operation | None:
    if control.dead:  # formats 1 and 2 wrote a retry or a skip in this way
        id, turn = control.dead
        return Operation("skip" if control.skip else "retry", session.type, session.key, id, turn=turn)
    return control.operation


def _revive(session: ActorSession, control: Control, operation: Operation) -> str:
    """Move a dead letter among the parked messages. Returns why that is not allowed, or an empty string."""
    context, dead = session.context, _receipt_of(session, operation)
    changes = session.apply(operation, Lookups(dead))
    if not (dead and changes.revived):
        return changes.result.error
    # Rule: a dead letter's `then` is confirmed before the receipt that lists it is replaced.
    # Test: test_the_then_of_a_dead_letter_survives_a_retry_that_overtakes_its_sending
    context.sender.send(dead.sends)
    transaction = Transaction(session.actor)
    if control.resent and session.type == unreadable.TYPE:
        done = ReceiptRecord(dead.message, "done", 0, context.world.now())
        transaction.add_receipt(StoredReceipt(done), instead_of=dead)
    else:
        parked = StoredReceipt(ReceiptRecord(changes.revived, "waiting"))
        transaction.park(parked, first=changes.goes_first, instead_of=dead)
    if dead.turn:  # an unreadable body is a dead letter that never had a turn
        transaction.put(items.dump_vacant(session.type, session.key, dead.turn))
    session.commit(transaction)
    return ""


def _operate(
    session: ActorSession, control: Control, operation: Operation, key: Key, pack: str, *, is_old: bool
) -> parking.Done | Wait:
    """Commit an operation's last changes with its receipt. Returns a wait if the Lambda's time ran out first."""
    context, eraser = session.context, Eraser(session, control.id, key)
    try:
        if operation.kind == "prune":
            transaction, has_more = pruning.prune(session, operation, eraser)
            following = replace(control, id=ids.digest("next", control.id)) if has_more else None
            # The count is of all the turns that were ever pruned, so it is right however often this was begun.
            done = ControlReceipt(pack, next=following, result=Result(transaction.actor.record.pruned))
        elif step := _change(session, control, operation, eraser, is_old=is_old):
            transaction, result = step
            done = ControlReceipt(pack, result=result)
            # Rule: a key that is resumed gets a control, which runs its parked messages.
            # Test: test_a_paused_key_keeps_its_messages_and_timers_in_order[aws]
            if result.count and transaction.actor.parked and not transaction.actor.record.paused:
                done.next = Control(ids.digest("next", control.id), careful=transaction.actor.suspects)
            # Rule: an erase that has begun sends its own next control, since its caller may be gone.
            # Test: test_an_erase_that_is_given_up_goes_on_by_itself
            if result.is_early and (result.count or control.has_begun):
                done.next = replace(control, id=ids.digest("next", control.id), has_begun=True)
        else:
            return Wait(0)
    except InvalidValue as error:
        transaction, done = Transaction(session.actor), ControlReceipt(pack, result=Result(error=str(error)))
    senders = [stored.receipt for stored in transaction.receipts if stored.receipt.sends]
    done.at, done.senders = context.world.now(), [receipt.message.id for receipt in senders]
    is_unused = (
        transaction.is_empty and not session.actor.revision
    )  # a key that was never used is not stored now
    done.revision = 0 if is_unused else session.actor.revision + 1
    # Rule: an operation's receipt is written only if it has none, so that a late copy has no effect.
    # Test: test_a_late_delivery_of_a_pause_has_no_effect_after_the_resume
    write = table.put(items.dump_control(key, done), ABSENT)
    if is_unused:
        context.table.commit([write])
    else:
        transaction.add(write)
        session.commit(transaction)
    return done, senders


def _change(
    session: ActorSession, control: Control, operation: Operation, eraser: Eraser, *, is_old: bool
) -> tuple[Transaction, Result] | None:
    """The transaction that holds the changes of a pause, resume, cancel or erase. None if an erase is not finished."""
    lookups = Lookups(_receipt_of(session, operation) if operation.id else None)
    if operation.kind == "erase":
        # Rule: on a stack, an erase waits for the parked messages.
        # Test: test_an_erase_waits_for_parked_messages_that_are_running
        has_mail = session.actor.parked > 0
        dead = () if has_mail else eraser.dead_letters()
        lookups = Lookups(has_earlier_mail=has_mail, dead_letters=dead, new_id=ids.INTERNAL + control.id)
    changes = session.apply(operation, lookups)
    if changes.erases:
        if is_old:  # The packs behind it must not use up their deliveries. So a new one goes behind them.
            return Transaction(session.actor), Result(1, is_early=True)
        if not eraser.erase_items():
            return None
    transaction = Transaction(session.actor)
    transaction.set_record(changes.record)
    if changes.erases:
        transaction.set_erasing(None)
    if changes.receipt:
        if lookups.receipt:
            transaction.remove_parked(_place_of(session, operation.id))
            GAPS.check(len(transaction.actor.gaps))
        ids.name_sends(changes.receipt)
        transaction.add_receipt(
            StoredReceipt(changes.receipt, control=control.id), instead_of=lookups.receipt
        )
    return transaction, changes.result


def _receipt_of(session: ActorSession, operation: Operation) -> ReceiptRecord | None:
    return read_receipts(session.context.table, [operation.ref]).get(operation.ref)


def _place_of(session: ActorSession, id: str) -> int:
    places = session.actor.first_places(session.actor.parked)
    for start in range(0, len(places), READ_KEYS):
        keys = {
            items.parked_key(session.type, session.key, at): at for at in places[start : start + READ_KEYS]
        }
        for key, item in session.context.table.read(keys).items():
            if items.load_parked(item) == id:
                return keys[key]
    raise Stale
