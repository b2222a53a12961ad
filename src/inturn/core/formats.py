"""Which format of the store a record needs.

Code that knows only format 1 ignores a field that it does not know. So a record that uses anything newer is
marked as format 2, which that code refuses to read. Every other record stays format 1, so that older and newer
code can work on one store during an upgrade.
"""

from collections.abc import Iterable

from inturn.core.records import ActorRecord, Envelope, ReceiptRecord

NEWEST = 2

_FORMAT_1_STATUSES = ("waiting", "done", "refused", "dead", "skipped", "dropped")
_FORMAT_1_OUTCOMES = ("done", "refused", "dead")


def of_message(message: Envelope) -> int:
    # Rule: a message that uses a field of format 2 is format 2, so that older code never runs it without that.
    # Test: test_a_pack_is_format_2_only_if_a_message_needs_that
    if message.then_on != "first":
        return 2
    if message.cron:
        return 2
    if message.erased:
        return 2
    if message.outcome and message.outcome.status not in _FORMAT_1_OUTCOMES:
        return 2
    return 1


def of_messages(messages: Iterable[Envelope]) -> int:
    return max(map(of_message, messages), default=1)


def of_receipt(receipt: ReceiptRecord) -> int:
    if receipt.status not in _FORMAT_1_STATUSES:
        return 2
    return of_messages([receipt.message, *receipt.sends])


def of_actor(record: ActorRecord) -> int:
    # Rule: an actor that uses a field of format 2 is format 2, so that older code takes no turn of it.
    # Test: test_only_what_uses_format_2_is_format_2
    if record.pending or record.needs:
        return 2
    # Rule: a paused or pruned actor is format 2. Older code would take its turns, and run old copies again.
    # Test: test_older_code_reads_neither_the_control_nor_the_paused_key
    if record.paused or record.pruned:
        return 2
    return 1


def needs_upgrade(what: str) -> str:
    """What to say when a file is still format 1. That is so only while another process has it open."""
    return (
        f"{what} needs format {NEWEST} of the store, and this file is still format 1. Stop every other process "
        "that has it open, then open it again, which upgrades it"
    )
