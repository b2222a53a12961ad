"""The rules for pausing, cancelling, erasing and pruning. Engines only find the records, and store the results.

    operation  the actor's record                    receipts
    ---------  ------------------------------------  ------------------------------------------------------
    pause      paused, so its messages wait          unchanged
    cancel     one more turn                         the message's is `cancelled`, and sends its `then`
    erase      initial state, no timers, one turn    all are `erased`, as are its messages to itself
    prune      `pruned` rises                        the oldest are deleted, up to the first that is needed

A function that finds an operation not allowed raises InvalidValue.
"""

from collections.abc import Iterable

from msgspec.structs import replace

from inturn.core import turns
from inturn.core.actor import ActorSpec
from inturn.core.catalog import Catalog
from inturn.core.context import Context
from inturn.core.errors import InvalidValue, Refused
from inturn.core.ids import INTERNAL
from inturn.core.outcomes import dump_refusal
from inturn.core.records import SECOND, ActorRecord, Envelope, ReceiptRecord, Ref, Status
from inturn.core.timers import is_cancelled

# The handler in the receipt of an erase. A real handler's name has no colon.
ERASE = f"{INTERNAL}erase"
NO_ARGUMENTS = "{}"
# How far the clocks of two machines may differ.
CLOCK_SKEW = 3600 * SECOND


def spec_of(catalog: Catalog, type: str) -> ActorSpec:
    if type not in catalog.types:
        raise InvalidValue(f"this app has no actor type {type!r}; it has {', '.join(sorted(catalog.types))}")
    return catalog.types[type]


def is_to_itself(sent: Envelope, sender: Envelope) -> bool:
    return (sent.type, sent.key) == (sender.type, sender.key)


# Cancelling


def cancel(
    catalog: Catalog, record: ActorRecord, message: Envelope, now: int
) -> tuple[ActorRecord, ReceiptRecord]:
    """End a message that is waiting, without running it."""
    handler = spec_of(catalog, message.type).handlers.get(message.handler)
    if handler is None:
        raise InvalidValue(f"{message.type} has no handler {message.handler!r} in this app")
    # Rule: a message that may not be skipped may not be cancelled either.
    # Test: test_what_may_not_be_cancelled[file]
    if not handler.options.skippable:
        raise InvalidValue(f"{message.ref} calls {handler.title}, which may not be skipped or cancelled")
    if message.timer or (message.cause and message.due > now):
        raise InvalidValue(f"{message.ref} is a timer that a turn has set, so an operator cannot cancel it")
    if record.trouble and record.trouble.id == message.id:
        record = replace(record, trouble=None, puzzled_at=0)
    if record.halted == message.id:  # it is a dead letter whose retry has not run yet
        record = replace(record, halted="")
    if message.due and not message.cause:
        # It stays out of the history, where it could be pruned before the delayed message arrives.
        return record, ReceiptRecord(message, "cancelled", 0, now)
    receipt = ReceiptRecord(message, "cancelled", record.turns + 1, now)
    receipt.sends += turns.follow_up(receipt)
    return replace(record, turns=receipt.turn), receipt


# Erasing


def check_erasable(catalog: Catalog, type: str) -> None:
    # Rule: a type with erasable=False is never erased.
    # Test: test_the_books_refuse_erase
    if not spec_of(catalog, type).erasable:
        raise InvalidValue(
            f"{type} cannot be erased, because it has erasable=False: its history is a record that others "
            "rely on. Keep personal data in an actor of its own"
        )


def check_dead_letters(catalog: Catalog, messages: Iterable[Envelope]) -> None:
    """An erase gives up these dead letters of its actor. This raises if one may only be retried."""
    for message in messages:
        handler = spec_of(catalog, message.type).handlers.get(message.handler)
        # Rule: an erase does not give up a dead letter that may not be skipped.
        # It may carry money, or be a payout that went through, which its `then` would refund.
        # Test: test_an_erase_does_not_give_up_a_dead_letter_that_may_not_be_skipped[file]
        if handler and not handler.options.skippable:
            raise InvalidValue(
                f"{message.ref} is a dead letter of {handler.title}, which may not be skipped or erased. "
                "Retry it until it has run, and then erase the key"
            )


def check_order(type: str, key: str, record: ActorRecord) -> None:
    """Call this when messages that were sent before an erase still wait. It raises if they cannot run."""
    if record.paused or record.halted:
        remedy = "Resume it" if record.paused else "Retry or skip its dead letter"
        raise InvalidValue(
            f"{type} {key!r} is {'paused' if record.paused else 'halted'}, and has messages waiting that must "
            f"run before it is erased. {remedy}, or cancel those messages, and then erase it"
        )


def erase(
    catalog: Catalog, store_id: str, ref: Ref, record: ActorRecord, now: int
) -> tuple[ActorRecord, ReceiptRecord]:
    """The turn that resets an actor. `ref` names it. Its receipt sends the `then` of each pending reply."""
    message = Envelope(ref.type, ref.key, ERASE, NO_ARGUMENTS, now, ref.id)
    ctx = Context(catalog, store_id, _NoActor(), record, message, now, None, record.timers, record.pending)
    ctx.delete()
    sends = [sent for sent in ctx._sends if not is_to_itself(sent, message)]
    after = ActorRecord(
        turns=record.turns + 1, paused=record.paused, pruned=record.pruned, pruned_before=record.pruned_before
    )
    return after, ReceiptRecord(message, "done", after.turns, now, "null", sends)


class _NoActor:
    """Takes the initial state that `Context.delete` gives it."""


def erased_message(message: Envelope) -> Envelope:
    """What is left of a message, in its own receipt and in its sender's."""
    m = message
    return Envelope(m.type, m.key, m.handler, NO_ARGUMENTS, m.sent_at, m.id, cause=m.cause, erased=True)


def without_used_outcome(message: Envelope, status: Status) -> Envelope:
    """A `then` message as its receipt keeps it: without the other actor's reply, unless it may still run."""
    # Rule: a reply that is on its way while its actor is erased does not stay in the receiver's receipt.
    # Test: test_a_reply_on_its_way_arrives_and_is_not_kept[aws]
    if message.outcome and status not in ("waiting", "dead"):
        return replace(message, outcome=replace(message.outcome, result="null"))
    return message


def owed_then(message: Envelope, status: Status, now: int) -> list[Envelope]:
    """The `then` to send as a message is erased, if it has not been sent yet and its sender would wait for ever."""
    is_owed = status == "waiting" or (status == "dead" and message.then_on == "final")
    if not is_owed:
        return []
    refused = ReceiptRecord(message, "refused", 0, now, dump_refusal(Refused("erased")))
    return [sent for sent in turns.follow_up(refused) if not is_to_itself(sent, message)]


# Pruning


def cutoff(catalog: Catalog, type: str, now: int) -> int:
    """The time before which a receipt of this type is old."""
    if not (spec := spec_of(catalog, type)).retain:
        advice = "To prune them, give its class `retain=`" if spec.erasable else "It has erasable=False"
        raise InvalidValue(f"{type} keeps its receipts for ever. {advice}")
    return now - spec.retain


def may_prune(
    record: ActorRecord, receipt: ReceiptRecord, before: int, undelivered: Iterable[Envelope]
) -> bool:
    """Whether an actor's oldest receipt may go. `undelivered` are those of its sends that have had no turn."""
    # Rule: a dead letter and a pending reply are never pruned.
    # Test: test_prune_keeps_what_is_still_needed[file]
    if receipt.status in ("dead", "deferred") or receipt.at >= before:
        return False
    # Rule: a receipt is kept while one of its sends is still owed.
    # Test: test_prune_keeps_what_is_still_needed[aws]
    return all(sent.erased or is_cancelled(record, sent) for sent in undelivered)


def pruned(record: ActorRecord, turn: int, before: int) -> ActorRecord:
    return replace(record, pruned=turn, pruned_before=max(before, record.pruned_before))


def is_forgotten(record: ActorRecord, message: Envelope) -> bool:
    """Whether a message with no receipt must not run, because its receipt may have been pruned.

    A repeated id or a retry sends an old receipt's sends again, however late. `record` is the receiver's.
    """
    if not (record.pruned and message.cause):
        return False
    if message.timer:  # its actor knows whether it still counts
        # Rule: a timer that still counts is not forgotten, even if the turn that set it was pruned.
        # That turn may be a dead tick's, whose receipt a retry has replaced.
        # Test: test_a_series_goes_on_after_its_dead_tick_is_skipped_and_pruned[aws]
        return message.timer[1] <= record.pruned and is_cancelled(record, message)
    return message.ready_at < record.pruned_before + CLOCK_SKEW
