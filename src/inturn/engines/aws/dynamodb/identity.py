"""The store's identity, from which every idempotency key and event id is derived.

It is an item of the table, so it stays the same when the table is restored, renamed or imported. It is written
once and never changes, so a process needs to read it only once.
"""

from contextlib import suppress

from inturn.engines.aws.dynamodb.items import Item, Key, new_item
from inturn.engines.aws.dynamodb.table import ABSENT, Stale, Table, put
from inturn.engines.aws.settings import Settings
from inturn.engines.aws.world import World, tries

# No actor has this partition: theirs are 32 hex digits.
KEY = Key("store", "identity")


def default(settings: Settings) -> str:
    """The identity that a table gets if it has none: `REGION:ACCOUNT:TABLE`."""
    # Rule: a table's first identity is the one that its name gives.
    # A table of format 1 has no such item, and the keys that it has given out derive from that name.
    # Test: test_a_table_without_an_identity_keeps_the_keys_of_format_1[None]
    return ":".join([*settings.delay_arn.split(":")[3:5], settings.table])


def stored(table: Table) -> str | None:
    """The table's identity. None if it has none yet: then `default` applies, unless one is set first."""
    return load(table.read([KEY]))


def load(found: dict[Key, Item]) -> str | None:
    """The identity among the items of a read that asked for `KEY`."""
    return found[KEY]["id"]["S"] if KEY in found else None


def set_once(world: World, table: Table, identity: str) -> str:
    """Give the table this identity, unless it has one. Return the one that it has afterwards."""
    item = new_item(KEY, id=identity)
    for _ in tries(world):
        with suppress(Stale):
            # Rule: an identity is never replaced.
            # Test: test_an_identity_that_is_set_during_the_first_delivery_wins
            table.commit([put(item, ABSENT)])
            return identity
        if other := stored(table):
            return other
    raise Stale


class CachedIdentity:
    """The identity as one process knows it. It is read together with the first actor, at no extra call."""

    def __init__(self, world: World, settings: Settings) -> None:
        self._world = world
        self._default = default(settings)
        self.value = ""  # empty until it has been read

    def read_with(self, table: Table, keys: list[Key]) -> dict[Key, Item]:
        """Read these items, and make sure that `value` is known and stored."""
        if self.value:
            return table.read(keys)
        found = table.read([*keys, KEY])
        # Rule: the identity comes from the table, and is stored there before any turn can use it.
        # Test: test_a_restored_table_gives_the_same_keys_under_its_new_name
        self.value = load(found) or set_once(self._world, table, self._default)
        return found
