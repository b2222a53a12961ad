"""The items of users' indexes. `core/indexes.py` decides what they hold.

An entry is an item in its actor's partition, which the table's `listed` index sorts by its place. A type's `Filling`
is one item in the partition "store".
"""

import heapq
from collections.abc import Iterator
from itertools import chain, islice

from inturn.core.indexes import HEAD_BYTES, Entry, Filling, Hit, Span, Unfilled
from inturn.core.records import SECOND
from inturn.engines.aws.dynamodb import items, table
from inturn.engines.aws.dynamodb.items import Item, Key
from inturn.engines.aws.dynamodb.table import ABSENT, READ_KEYS, Table, Write
from inturn.engines.aws.world import World

# Each takes about 1,000 writes a second, and each costs a query in every `find`.
SHARDS = 8
#: For how long a process may rely on a `Filling` that it has read.
TRUSTED_FOR = 5 * SECOND
_ENTRY, _FILLING = "index#", "indexes#"


def filling_key(type: str) -> Key:
    return Key("store", _FILLING + type)


def load_filling(type: str, found: dict[Key, Item]) -> Filling:
    """The one among the items of a read that asked for `filling_key`."""
    return Filling.load(item["filling"]["S"] if (item := found.get(filling_key(type))) else None)


def read_filling(source: Table, type: str) -> Filling:
    return load_filling(type, source.read([filling_key(type)]))


def replace_filling(type: str, old: Filling, new: Filling) -> Write:
    unchanged = table.equal(filling=old.dump()) if old.dump() else ABSENT
    if new.dump():
        return table.put(items.new_item(filling_key(type), filling=new.dump()), unchanged)
    kind, delete = table.delete(filling_key(type))
    return kind, delete | unchanged


def give_up_all(source: Table, now: int) -> None:
    """Have every index filled again. No turn may be under way."""
    for item in chain.from_iterable(source.partition("store", above=_FILLING)):
        if (key := Key.of(item)).sk.startswith(_FILLING):
            old = load_filling(type := key.sk.removeprefix(_FILLING), {key: item})
            source.commit([replace_filling(type, old, old.keeping((), now))])


def entry_key(type: str, key: str, name: str) -> Key:
    return Key(items.actor_key(type, key).pk, _ENTRY + name)


def index_of(key: Key) -> str:
    """The name of an entry's index. It is empty for any other item."""
    return key.sk.removeprefix(_ENTRY) if key.sk.startswith(_ENTRY) else ""


def put(type: str, entry: Entry) -> Write:
    key = entry_key(type, entry.key, entry.name)
    shard = _shards(entry.name, entry.place)[int(key.pk[:4], 16) % SHARDS]
    return table.put(items.new_item(key, list=shard, place=entry.place.hex()))


def _shards(name: str, place: bytes) -> list[str]:
    return [f"{_ENTRY}{name}#{place[:HEAD_BYTES].hex()}#{shard}" for shard in range(SHARDS)]


def read(world: World, source: Table, span: Span) -> Iterator[Hit]:
    """`Engine.indexed`. It reads the head of each shard, and then only the actors that are asked for."""
    size, checked_at = min(span.wanted or READ_KEYS, READ_KEYS), None
    between = span.low.hex(), span.high.hex()

    def check() -> None:
        nonlocal checked_at
        if checked_at is None or world.now() > checked_at + TRUSTED_FOR:
            checked_at = world.now()
            # Rule: on a stack too, an index is read only while it is complete.
            # Test: test_no_key_is_missed_while_a_new_index_is_filled[aws]
            if span.name not in read_filling(source, span.type).filled:
                raise Unfilled

    def begin(shard: str) -> Iterator[tuple[str, Key]]:
        found = source.scan_index("listed", shard, between=between, descending=span.descending, page=size + 1)
        entries = (entry for entry in found if entry[0] != between[1])  # BETWEEN includes its upper end
        return chain(list(islice(entries, 1)), entries)

    check()
    if span.low >= span.high:
        return
    heads = world.map_concurrently(begin, _shards(span.name, span.low))
    merged = heapq.merge(*heads, key=lambda entry: entry[0], reverse=span.descending)
    while page := [(place, Key(key.pk, "actor")) for place, key in islice(merged, size)]:
        found = source.read(key for _, key in page)
        for place, key in page:
            if key in found:
                actor = items.load_actor(found[key])
                yield bytes.fromhex(place), actor.key, actor.record
        check()
