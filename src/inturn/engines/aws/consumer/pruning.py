"""Deletes an actor's oldest receipts, in the order of their turns. DynamoDB's TTL would delete in any order.

A schedule starts one control for each type that has `retain=`. It visits the keys a page at a time, and sends
a control of its own to each key that has something to prune.
"""

from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, islice

from msgspec.structs import replace

from inturn.core import ids, lifetime
from inturn.core.catalog import Catalog
from inturn.core.errors import InvalidValue
from inturn.core.operations import Lookups, OldTurn, Operation
from inturn.core.throttles import SIGNAL
from inturn.engines.aws.consumer.erasing import Eraser, not_arrived, read_receipts
from inturn.engines.aws.consumer.session import ActorSession, BatchContext
from inturn.engines.aws.consumer.transaction import Transaction
from inturn.engines.aws.dynamodb import items, table
from inturn.engines.aws.dynamodb.items import ActorItem, Item, Key
from inturn.engines.aws.dynamodb.listing import Listing, load_receipts
from inturn.engines.aws.dynamodb.table import Table
from inturn.engines.aws.sqs.sender import Sender
from inturn.engines.aws.sqs.wire import Control
from inturn.engines.aws.world import World, token

KEYS_PER_PAGE = 100
# A control makes at most this many transactions. The next control then goes behind the key's other messages.
COMMITS_PER_CONTROL = 10
_MOST_DELETES = table.TRANSACTION_ITEMS - 2  # the actor's item and the control's receipt take one each
# The message group of the controls that visit keys. They neither read nor write that key.
_VISITOR = f"{ids.INTERNAL}prune"


def start(world: World, sender: Sender, catalog: Catalog) -> None:
    """Begin to prune every type that has `retain=`."""
    for type, spec in catalog.types.items():
        if spec.retain:
            sender.send_control(type, _VISITOR, Control(token(world), operation=Operation("prune", type, "")))


def visit_keys(context: BatchContext, control: Control, operation: Operation) -> None:
    """Visit one page of a type's keys. The operation's `id` is the last key of the page before."""
    with suppress(InvalidValue):  # a deploy has removed the type, or its `retain=`
        before = lifetime.cutoff(context.catalog, operation.type, context.world.now())
        page = [
            *islice(Listing(context.world, context.table).actors(operation.type, operation.id), KEYS_PER_PAGE)
        ]
        start_keys(context.world, context.table, context.sender, page, before, control.id)
        if len(page) == KEYS_PER_PAGE:
            following = replace(control, operation=replace(operation, id=page[-1].key))
            context.sender.send_control(operation.type, _VISITOR, following)


def start_keys(
    world: World, source: Table, sender: Sender, actors: Sequence[ActorItem], before: int, id: str
) -> list[ActorItem]:
    """Send a control with this id to each actor whose oldest receipt is old. Returns those actors."""

    def start_if_old(actor: ActorItem) -> bool:
        first = _oldest(source, actor, 1)
        if not first or (
            items.is_receipt(Key.of(first[0])) and items.load_receipt(first[0]).receipt.at >= before
        ):
            return False
        sender.send_control(
            actor.type, actor.key, Control(id, operation=Operation("prune", actor.type, actor.key))
        )
        return True

    started = world.map_concurrently(start_if_old, actors)
    return [actor for actor, is_started in zip(actors, started, strict=True) if is_started]


def prune(session: ActorSession, operation: Operation, eraser: Eraser) -> tuple[Transaction, bool]:
    """Prune one actor. Returns a last transaction that is still to be committed, and whether more may be left."""
    context = session.context
    before = lifetime.cutoff(context.catalog, session.type, context.world.now())
    for _ in range(COMMITS_PER_CONTROL):
        if (transaction := _next_transaction(session, operation, before, eraser)).is_empty:
            break
        session.commit(transaction)
        if session.is_late:
            return Transaction(session.actor), True
    else:
        return Transaction(session.actor), True
    controls = context.table.controls(items.actor_key(session.type, session.key).pk)
    old = (item for item in controls if 0 < items.load_control(item).at < before)
    for key in islice(chain(_left_over(session, eraser), map(Key.of, old)), _MOST_DELETES):
        transaction.add(table.delete(key))
    return transaction, False


def _left_over(session: ActorSession, eraser: Eraser) -> list[Key]:
    """The items of the receipts that have outlasted their turns, and whose replies are no longer pending."""
    source, record = session.context.table, session.actor.record
    if not record.pruned:
        return []
    between = items.sortable(1), items.sortable(record.pruned)
    entries = source.scan_index("listed", items.actor_key(session.type, session.key).pk, between=between)
    found = source.read(key for _, key in entries if items.is_receipt(key))
    # An id that was pruned may have been used again, while the index still shows its old turn.
    receipts = [items.load_receipt(item).receipt for item in found.values()]
    gone = [
        r
        for r in receipts
        if 0 < r.turn <= record.pruned and not lifetime.outlasts_its_turn(record, r.message.id)
    ][: _MOST_DELETES // 2]
    eraser.erase_copies([r.message for r in gone], [], {})
    return [key(*r.message.ref) for r in gone for key in (items.receipt_key, items.outcome_key)]


def _oldest(source: Table, actor: ActorItem, most: int) -> list[Item]:
    """The items of an actor's first turns, as far as the index shows them without a gap."""
    turns = range(actor.record.pruned + 1, actor.record.turns + 1)[:most]
    if not turns:
        return []
    between = items.sortable(turns[0]), items.sortable(turns[-1])
    entries = source.scan_index("listed", items.actor_key(actor.type, actor.key).pk, between=between)
    by_turn = {
        int(item["place"]["S"]): item
        for item in source.read(key for _, key in entries).values()
        if "place" in item
    }
    gap = next((turn for turn in turns if turn not in by_turn), turns.stop)
    return [by_turn[turn] for turn in range(turns.start, gap)]


def _next_transaction(
    session: ActorSession, operation: Operation, before: int, eraser: Eraser
) -> Transaction:
    source, record = session.context.table, session.actor.record
    page = _oldest(source, session.actor, _MOST_DELETES)
    receipts = {
        r.turn: r for r in load_receipts(source, (item for item in page if items.is_receipt(Key.of(item))))
    }
    sends = [sent for receipt in receipts.values() if receipt.at < before for sent in receipt.sends]
    received = read_receipts(source, (sent.ref for sent in sends))
    undelivered = {sent.ref for sent in not_arrived(source, sends, received)}
    undelivered |= {ref for ref, receipt in received.items() if receipt.status == "waiting"}
    oldest: list[OldTurn] = []
    deletes: dict[Key, int] = {}  # each with the turn that it goes with
    for turn, item in enumerate(page, record.pruned + 1):
        keys, owed = [Key.of(item)], []
        if receipt := receipts.get(turn):
            owed = [sent for sent in receipt.sends if sent.ref in undelivered]
            if lifetime.outlasts_its_turn(record, receipt.message.id):
                keys = []
            elif item["status"]["S"] == "deferred":
                keys.append(items.outcome_key(*receipt.message.ref))
            # A stale timer and a throttle's signal have no turn, so their receipts go with that of their sender.
            turnless = (received.get(s.ref) for s in receipt.sends if s.timer or s.handler == SIGNAL)
            keys += [items.receipt_key(*r.message.ref) for r in turnless if r and r.status == "dropped"]
            del keys[_MOST_DELETES:]  # a gate's turn may send 100 signals, and would then never fit
        # The sends of a receipt that is not old were not looked up.
        if len(deletes) + len(keys) > _MOST_DELETES or (receipt and receipt.at >= before):
            break
        oldest.append(OldTurn(turn, receipt, owed))
        deletes |= dict.fromkeys(keys, turn)
    record = session.apply(operation, Lookups(oldest=oldest)).record
    gone = [receipt for turn, receipt in receipts.items() if turn <= record.pruned]
    # Rule: a pruned message's copies go first. Only its receipt leads to them, so a later erase would miss them.
    # Test: test_an_erase_after_a_prune_leaves_no_copy_with_a_sender[aws]
    eraser.erase_copies([r.message for r in gone], [sent for r in gone for sent in r.sends], received)
    transaction = Transaction(session.actor)
    transaction.set_record(record)
    for key in (key for key, turn in deletes.items() if turn <= record.pruned):
        transaction.add(table.delete(key))
    return transaction
