"""What is left of a message that is erased, and when one may be pruned. `operations.py` decides when either happens."""

from collections.abc import Iterable

from msgspec.structs import replace

from inturn.core import turns
from inturn.core.actor import ActorSpec
from inturn.core.catalog import Catalog
from inturn.core.errors import InvalidValue, Refused
from inturn.core.events import PUBLISHERS
from inturn.core.ids import INTERNAL
from inturn.core.outcomes import dump_refusal
from inturn.core.records import SECOND, ActorRecord, Envelope, ReceiptRecord, Status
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


# Erasing


def check_dead_letters(catalog: Catalog, messages: Iterable[Envelope]) -> None:
    """An erase gives up these dead letters of its actor. This raises if one may only be retried."""
    for message in messages:
        is_from_another = message.cause is not None and message.cause[:2] != message.ref[:2]
        # Rule: an erase does not give up another actor's message unless that actor is told.
        # It may be the credit of a transfer, or an event that nobody has heard.
        # Test: test_an_erase_gives_up_no_dead_letter_that_another_actor_relies_on[file]
        if (is_from_another and not message.then) or message.type.startswith(PUBLISHERS):
            raise InvalidValue(
                f"{message.ref} is a dead letter whose sender would not learn that it never took effect. "
                "Retry or skip it, and then erase the key"
            )
        # Rule: nor one that may have called an outside service, while its `then` waits to undo it.
        # Test: test_an_erase_does_not_have_a_payout_refunded_that_may_have_been_paid[file]
        if catalog.blocks(message) and owed_then(message, "dead", 0):
            raise InvalidValue(
                f"{message.ref} is a dead letter that may have had an effect outside the store, and its sender "
                "waits for its outcome. Find out what it did, retry or skip it, and then erase the key"
            )
        handler = spec_of(catalog, message.type).handlers.get(message.handler)
        # Rule: an erase does not give up a dead letter that may not be skipped.
        # Test: test_an_erase_does_not_give_up_a_dead_letter_that_may_not_be_skipped[file]
        if handler and not handler.options.skippable:
            raise InvalidValue(
                f"{message.ref} is a dead letter of {handler.title}, which may not be skipped or erased. "
                "Retry it until it has run, and then erase the key"
            )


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
    """Whether an actor's oldest turn may go. `undelivered` are those of its sends that have had no turn."""
    # Rule: a dead letter is never pruned.
    # Test: test_prune_keeps_what_is_still_needed[file]
    if receipt.status == "dead" or receipt.at >= before:
        return False
    # Rule: a receipt is kept while one of its sends is still owed.
    # Test: test_prune_keeps_what_is_still_needed[aws]
    return all(sent.erased or is_cancelled(record, sent) for sent in undelivered)


def outlasts_its_turn(record: ActorRecord, id: str) -> bool:
    """Whether a receipt stays, outside the history, when its turn is pruned. A later prune deletes it.

    So the start of a workflow that never ends does not keep all the turns that follow it.
    """
    # Rule: a receipt is not deleted while its reply is pending.
    # Test: test_a_prune_passes_over_a_pending_reply[file]
    return id in (record.pending or ())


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
