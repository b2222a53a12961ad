"""Reads that go through an index. An index lags and holds only keys, so each item is then read consistently."""

import heapq
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from inturn.core.errors import StoreError
from inturn.core.records import SECOND, ReceiptRecord
from inturn.engines.aws.dynamodb import items
from inturn.engines.aws.dynamodb.items import ActorItem, Item, Key
from inturn.engines.aws.dynamodb.table import READ_KEYS, Table
from inturn.engines.aws.world import World

INDEX_WAIT_SECONDS = 30
_INDEX_PAUSE_SECONDS = 0.2


def load_receipts(table: Table, found: Iterable[Item]) -> list[ReceiptRecord]:
    """Receipts as callers see them: a deferred one has its outcome, if a turn has given it one."""
    receipts = [items.load_receipt(item).receipt for item in found]
    deferred = {receipt.message.ref: receipt for receipt in receipts if receipt.status == "deferred"}
    stored = table.read(items.outcome_key(*ref) for ref, receipt in deferred.items() if not receipt.resolved)
    own = [outcome for receipt in deferred.values() for outcome in receipt.resolved]
    for outcome in (*own, *map(items.load_outcome, stored.values())):
        receipt = deferred[outcome.of]
        receipt.status, receipt.result, receipt.resolved = outcome.status, outcome.result, ()
    return receipts


class Listing:
    def __init__(self, world: World, table: Table) -> None:
        self._world = world
        self._table = table

    def actors(self, type: str, after: str) -> Iterator[ActorItem]:
        """A type's actors by key. DynamoDB sorts by UTF-8 bytes, which is the order of code points."""
        return (items.load_actor(item) for _, item in self._merged("listed", items.key_lists(type), after))

    def has_actors(self, type: str) -> bool:
        return any(any(self._table.scan_index("listed", shard)) for shard in items.key_lists(type))

    def blocked(self) -> Iterator[ActorItem]:
        """The actors that are halted, have a failing message or have parked messages, or recently did."""
        return (items.load_actor(item) for _, item in self._merged("flagged", items.flags("held")))

    def dead_letters(self, after: int) -> Iterator[ReceiptRecord]:
        for since, item in self._merged(
            "flagged", items.flags("dead"), items.sortable(after) if after else ""
        ):
            receipt = items.load_receipt(item).receipt
            if receipt.status == "dead" and items.sortable(receipt.at) == since:
                yield receipt

    def history(self, group: str, turns: range) -> Iterator[ReceiptRecord]:
        """The receipts of these turns, all of which have been committed."""
        for start in range(0, len(turns), READ_KEYS):
            page = turns[start : start + READ_KEYS]
            found = self._table.read(filter(items.is_receipt, self._keys_of(group, page)))
            receipts = load_receipts(self._table, found.values())
            by_turn = {receipt.turn: receipt for receipt in receipts}
            # A turn that is still missing was a dead letter that was retried or skipped.
            yield from (by_turn[turn] for turn in page if turn in by_turn)

    def receipt_from(self, group: str, turn: int) -> ReceiptRecord | None:
        """The first receipt from this turn on that the index shows."""
        entries = self._table.scan_index("listed", group, above=items.sortable(turn - 1))
        found = self._table.read(islice((key for _, key in entries if items.is_receipt(key)), 1))
        receipts = (items.load_receipt(item).receipt for item in found.values())
        return next((receipt for receipt in receipts if receipt.turn >= turn), None)

    def _keys_of(self, group: str, turns: range) -> list[Key]:
        """Wait until the index shows every one of these turns."""
        between = items.sortable(min(turns)), items.sortable(max(turns))
        give_up_at = self._world.now() + INDEX_WAIT_SECONDS * SECOND
        while True:
            entries = list(self._table.scan_index("listed", group, between=between))
            missing = set(turns) - {int(place) for place, _ in entries}
            if not missing or max(missing) <= self._pruned(group):
                return [key for _, key in entries]
            if self._world.now() >= give_up_at:
                raise StoreError(
                    f"the table's index still lacks some of the turns {min(turns)} to {max(turns)} "
                    f"after {INDEX_WAIT_SECONDS} s; try again later"
                )
            self._world.sleep(_INDEX_PAUSE_SECONDS)

    def _pruned(self, group: str) -> int:
        found = self._table.read([Key(group, "actor")])
        return max((items.load_actor(item).record.pruned for item in found.values()), default=0)

    def _merged(self, index: str, shards: list[str], above: str = "") -> Iterator[tuple[str, Item]]:
        """The items of all the shards of a list, in order, each with its sort value in the index."""

        def begin(shard: str) -> Iterator[tuple[str, Key]]:
            # Taking one entry fetches the first page, so the first pages of all shards are fetched concurrently.
            entries = self._table.scan_index(index, shard, above=above)
            return chain(list(islice(entries, 1)), entries)

        merged = heapq.merge(*self._world.map_concurrently(begin, shards))
        while page := list(islice(merged, READ_KEYS)):
            found = self._table.read(key for _, key in page)
            yield from ((place, found[key]) for place, key in page if key in found)
