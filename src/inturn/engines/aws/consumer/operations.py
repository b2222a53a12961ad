"""Operations on a stack: pause, resume, cancel, erase and prune.

Each is a control, so it comes in its key's order, between two turns. Its receipt holds the result for the caller,
and makes a copy harmless. As with any control, its pack is acknowledged only once its sends are confirmed.
"""

from msgspec.structs import replace

from inturn.core import ids, lifetime
from inturn.core.errors import InvalidValue
from inturn.core.limits import Limit
from inturn.core.operations import Operation, Result
from inturn.core.records import Ref, Wait
from inturn.engines.aws.consumer import parking, pruning
from inturn.engines.aws.consumer.erasing import Eraser
from inturn.engines.aws.consumer.run import Run
from inturn.engines.aws.consumer.session import ActorSession
from inturn.engines.aws.dynamodb import items, table
from inturn.engines.aws.dynamodb.items import ControlReceipt, Key, StoredReceipt
from inturn.engines.aws.dynamodb.table import ABSENT, READ_KEYS, Stale
from inturn.engines.aws.sqs.wire import Control

# The actor's item lists the gaps, so their number is limited. Cancelling the first or the last message makes none.
GAPS = Limit("the cancelled messages in the middle of a key's waiting ones", 2000, "messages")


def run_operation(
    session: ActorSession, control: Control, operation: Operation, pack: str, *, is_old: bool
) -> Wait | None:
    """Carry out a control's operation, or return a wait if the Lambda's time ran out first."""
    context = session.context
    if operation.kind == "prune" and not operation.key:
        pruning.visit_keys(context, control, operation)
        return None
    key = items.control_key(session.type, session.key, control.id)
    if found := session.read([key]).get(key):
        done = items.load_control(found)
        senders = parking.read_senders(session, control, done)
    else:
        try:
            step = _carry_out(session, control, operation, key, is_old=is_old)
        except InvalidValue as error:
            step = Run(session.actor), ControlReceipt("", result=Result(error=str(error)))
        if step is None:
            return Wait(0)
        run, done = step
        senders = [stored.receipt for stored in run.receipts if stored.receipt.sends]
        done.pack, done.at, done.senders = pack, context.world.now(), [r.message.id for r in senders]
        is_unused = run.is_empty and not session.actor.revision  # a key that was never used is not stored now
        done.revision = 0 if is_unused else session.actor.revision + 1
        item = items.dump_control(key, done)
        # Rule: an operation's receipt is written only if it has none, so that a late copy has no effect.
        # Test: test_a_late_delivery_of_a_pause_has_no_effect_after_the_resume
        if is_unused:
            context.table.commit([table.put(item, ABSENT)])
        else:
            run.put(item, ABSENT)
            session.commit(run)
    parking.send_after(session, done, senders, pack)
    return None


def _carry_out(
    session: ActorSession, control: Control, operation: Operation, key: Key, *, is_old: bool
) -> tuple[Run, ControlReceipt] | None:
    """The last run of the operation, to commit with its receipt. None if it is to go on in the next delivery."""
    if operation.kind == "prune":
        run, has_more = pruning.prune(session, Eraser(session, control.id, key))
        following = replace(control, id=ids.digest("next", control.id)) if has_more else None
        return run, ControlReceipt("", next=following, result=Result(run.actor.record.pruned))
    if operation.kind == "erase":
        return _erase(session, control, key, is_old=is_old)
    run, record = Run(session.actor), session.actor.record
    if operation.kind == "cancel":
        has_changed = _cancel(session, run, control, operation)
    else:
        has_changed = record.paused != (operation.kind == "pause")
        run.set_record(replace(record, paused=operation.kind == "pause"))
    # Rule: a key that is resumed gets a control, which runs its parked messages.
    # Test: test_a_paused_key_keeps_its_messages_and_timers_in_order[aws]
    may_go_on = has_changed and run.actor.parked and not run.actor.record.paused
    following = Control(ids.digest("next", control.id), careful=run.actor.suspects) if may_go_on else None
    return run, ControlReceipt("", next=following, result=Result(int(has_changed)))


def _cancel(session: ActorSession, run: Run, control: Control, operation: Operation) -> bool:
    """Returns whether the message is cancelled."""
    context, ref = session.context, Ref(session.type, session.key, operation.id)
    key = items.receipt_key(*ref)
    found = context.table.read([key]).get(key)
    parked = items.load_receipt(found).receipt if found else None
    if parked and parked.status != "waiting":
        return parked.status == "cancelled"
    message = parked.message if parked else operation.delayed
    if message is None or (not parked and ref.id.startswith(ids.INTERNAL)):
        raise InvalidValue(
            f"{ref} cannot be cancelled: the stack knows nothing of it. If a caller sent it with a delay, cancel "
            "it with the ticket that `send` returned, or name its handler, as with --handler"
        )
    if not parked and message.due < run.actor.record.pruned_before:
        return False  # it had its turn, and its receipt was pruned
    record, receipt = lifetime.cancel(context.catalog, run.actor.record, message, context.world.now())
    if parked:
        run.remove_parked(_place_of(session, ref.id))
        GAPS.check(len(run.actor.gaps))
    run.set_record(record)
    ids.name_sends(receipt)
    run.add_receipt(StoredReceipt(receipt, control=control.id), instead_of=parked)
    return True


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


def _erase(
    session: ActorSession, control: Control, key: Key, *, is_old: bool
) -> tuple[Run, ControlReceipt] | None:
    context = session.context
    lifetime.check_erasable(context.catalog, session.type)
    # Rule: on a stack, an erase waits for the parked messages.
    # Test: test_an_erase_does_not_pass_waiting_messages[aws]
    if session.actor.parked:
        lifetime.check_order(session.type, session.key, session.actor.record)
        return Run(session.actor), ControlReceipt("", result=Result(is_early=True))
    if is_old:  # the packs behind it must not use up their deliveries
        raise InvalidValue(f"{session.type} {session.key!r} is erased only in part so far. Erase it again")
    if not Eraser(session, control.id, key).erase_items():
        return None
    run = Run(session.actor)
    run.set_erasing(None)
    if (record := run.actor.record).turns or record.trouble:
        ref = Ref(session.type, session.key, ids.INTERNAL + control.id)
        record, receipt = lifetime.erase(
            context.catalog, context.identity.value, ref, record, context.world.now()
        )
        ids.name_sends(receipt)
        run.set_record(record)
        run.add_receipt(StoredReceipt(receipt, control=control.id))
    return run, ControlReceipt("", result=Result(1))
