"""Turns an archive's lines into items. Waiting messages are parked, which keeps their order."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from inturn.core.moving import ActorLine, DelayedLine, Line, ReceiptLine
from inturn.core.records import Call, ReceiptRecord
from inturn.engines.aws.dynamodb import items
from inturn.engines.aws.dynamodb.items import ActorItem, Item, StoredReceipt


def items_of(lines: Iterable[Line]) -> Iterator[Item]:
    """The same archive always gives the same items, in the same order."""
    actor: ActorItem | None = None
    turn = 0  # the last one that has its item
    for line in lines:
        if isinstance(line, DelayedLine):
            continue
        if isinstance(line, ActorLine):
            yield from _last_items(actor, turn)
            actor, turn = ActorItem(line.type, line.key, 1, line.record), line.record.pruned
        elif isinstance(line, ReceiptLine):
            message = line.receipt.message
            for vacant in range(turn + 1, line.receipt.turn):
                yield items.dump_vacant(message.type, message.key, vacant)
            turn = max(turn, line.receipt.turn)
            yield items.dump_receipt(StoredReceipt(_storable(line.receipt)))
        else:
            message = line.message
            if actor is None or (actor.type, actor.key) != (message.type, message.key):
                yield from _last_items(actor, turn)
                actor, turn = ActorItem(message.type, message.key, 1), 0
            yield items.dump_parked(message, actor.parked)
            yield items.dump_receipt(StoredReceipt(ReceiptRecord(message, "waiting")))
            actor = replace(actor, parked=actor.parked + 1)
    yield from _last_items(actor, turn)


def _last_items(actor: ActorItem | None, turn: int) -> Iterator[Item]:
    if actor:
        for vacant in range(turn + 1, actor.record.turns + 1):
            yield items.dump_vacant(actor.type, actor.key, vacant)
        yield items.dump_actor(actor)


def _storable(receipt: ReceiptRecord) -> ReceiptRecord:
    """The table takes the last send of a message with a `then` to be that, and stores only a part of it."""
    then = receipt.message.then
    if not (then and receipt.sends) or receipt.status == "dead":
        return receipt
    last = receipt.sends[-1]
    if Call(last.type, last.key, last.handler, last.args) == then:
        return receipt
    # A file keeps the `then` of a delayed message that was deferred, although a later turn sends it.
    return replace(receipt, message=replace(receipt.message, then=None))
