"""The table as a caller reads it: an actor is never older than a receipt that the same caller has seen.

DynamoDB applies a transaction item by item. So for a moment a receipt can be visible while its actor's item is
still the old one. Without care, `state` just after `ask` could show the state from before that turn.
"""

import threading
from collections.abc import Iterable

from inturn.engines.aws.dynamodb import items
from inturn.engines.aws.dynamodb.items import Item, Key
from inturn.engines.aws.dynamodb.table import Table
from inturn.engines.aws.world import World, tries

# Only receipts of the last moment matter, so the oldest entries are forgotten.
_MOST_REMEMBERED = 10_000


class CallerTable(Table):
    """Safe to share between threads."""

    def __init__(self, world: World, name: str) -> None:
        super().__init__(world, name)
        self._seen_turns: dict[str, int] = {}  # an actor's partition -> the highest turn seen in a receipt
        self._lock = threading.Lock()

    def read(self, keys: Iterable[Key]) -> dict[Key, Item]:
        found: dict[Key, Item] = {}
        left = list(keys)
        for _ in tries(self._world):
            found |= super().read(left)
            # Rule: an actor that is older than a receipt which this caller has seen is read again.
            # Test: test_state_after_ask_shows_that_turn_although_its_commit_is_half_applied
            if not (left := [key for key in left if self._is_behind(key, found.get(key))]):
                break
        # If it is still behind, it will not catch up: a restored table can hold a receipt without its state.
        self._remember(found)
        return found

    def _is_behind(self, key: Key, item: Item | None) -> bool:
        seen = self._seen_turns.get(key.pk, 0) if items.is_actor(key) else 0
        return seen > 0 and (item is None or items.load_actor(item).record.turns < seen)

    def _remember(self, found: dict[Key, Item]) -> None:
        with self._lock:
            for key, item in found.items():
                if turn := items.turn_of(item):
                    self._seen_turns[key.pk] = max(turn, self._seen_turns.get(key.pk, 0))
            if len(self._seen_turns) > 2 * _MOST_REMEMBERED:
                self._seen_turns = dict(list(self._seen_turns.items())[-_MOST_REMEMBERED:])
