"""Retries a pack that was stored as an unreadable dead letter, because the stack's code was too old for it.

The pack is sent again exactly as it was. Its messages keep their ids, so sending it twice is safe.
"""

import re

from inturn.core.errors import InvalidValue
from inturn.core.records import ReceiptRecord, Ref
from inturn.engines.aws.consumer import unreadable
from inturn.engines.aws.dynamodb import items
from inturn.engines.aws.dynamodb.table import Table
from inturn.engines.aws.redrive import unwrap_schedule
from inturn.engines.aws.settings import Settings
from inturn.engines.aws.sqs import wire
from inturn.engines.aws.sqs.sender import Sender, fifo_entry
from inturn.engines.aws.world import World, token

_PART = re.compile(r"(.+)/\d+-of-(\d{1,3})")


def is_part(ref: Ref) -> bool:
    """Whether this is the dead letter of one part of a long body."""
    return ref.type == unreadable.TYPE and bool(_PART.fullmatch(ref.id))


class SetAside:
    def __init__(self, world: World, settings: Settings, table: Table, sender: Sender) -> None:
        self._world = world
        self._settings = settings
        self._table = table
        self._sender = sender

    def send_again(self, ref: Ref) -> list[ReceiptRecord]:
        """Send the pack that this dead letter holds, or holds a part of. Return its parts that are still dead.

        Raises InvalidValue if there is no such pack, or if an earlier one for its actor must go first.
        """
        parts = self._parts(ref)
        body, pack = _pack_in(ref, parts)
        if ref.key == unreadable.TYPE and pack.messages:
            # These came through the relay. They are timers, which have no order and may not be due yet.
            self._sender.send_entries(self._settings.delay_url, [{"MessageBody": body}])
        else:
            self._refuse_to_overtake(ref, parts[0].at)
            entry = fifo_entry(body, wire.group_id(pack.type, pack.key), token(self._world))
            self._sender.send_entries(self._settings.mailbox_url, [entry])
        return [part for part in parts if part.status == "dead"]

    def _parts(self, ref: Ref) -> list[ReceiptRecord]:
        message_ids = [ref.id]
        if part := _PART.fullmatch(ref.id):
            count = int(part[2])
            message_ids = [unreadable.part_id(part[1], number, count) for number in range(1, count + 1)]
        keys = [items.receipt_key(ref.type, ref.key, id) for id in message_ids]
        found = self._table.read(keys)
        parts = [items.load_receipt(found[key]).receipt for key in keys if key in found]
        if len(parts) < len(keys) or any(part.status == "skipped" for part in parts):
            raise InvalidValue(f"a part of {ref} is missing or was skipped, so it can only be skipped")
        return parts

    def _refuse_to_overtake(self, ref: Ref, stored_at: int) -> None:
        # Rule: an actor's packs are retried in the order in which they were set aside.
        # Test: test_packs_are_retried_whole_and_once_and_only_in_their_order
        partition = items.receipt_key(*ref).pk
        times = items.sortable(0), items.sortable(stored_at - 1)
        for _, key in self._table.scan_index("flagged", items.dead_flag(partition), between=times):
            if key.pk != partition:
                continue
            earlier = ref._replace(id=items.id_of(key))
            try:
                parts = self._parts(earlier)
                _pack_in(earlier, parts)
            except InvalidValue:
                continue
            if any(part.status == "dead" for part in parts):  # the index may be behind
                raise InvalidValue(
                    f"{ref} came after {earlier.id!r}, which is for the same actor: retry or skip that first"
                )


def _pack_in(ref: Ref, parts: list[ReceiptRecord]) -> tuple[str, wire.Pack]:
    body = unwrap_schedule("".join(map(unreadable.text_of, parts)))
    try:
        pack = wire.load(body)
    except wire.NewerFormat:
        raise InvalidValue(f"{ref} was written by a newer inturn: upgrade this one to retry it") from None
    except wire.Unreadable:
        pack = None
    # Rule: only a pack that was sent to the stack's own queues is retried.
    # A link's bad input may look like a pack, but whoever sent it may call only public handlers.
    # Test: test_bad_input_of_a_link_is_not_retried_even_if_it_is_a_pack
    if pack is None or ref.key not in (wire.group_id(pack.type, pack.key), unreadable.TYPE):
        raise InvalidValue(f"{ref} cannot be read, so it can only be skipped")
    return body, pack
