"""A stack's record of its App (`core.adoption`). It is an item of the table, so it outlives the stack."""

from collections.abc import Callable
from contextlib import suppress

from inturn.core import adoption
from inturn.core.adoption import Record
from inturn.core.catalog import Catalog
from inturn.core.errors import StoreError
from inturn.core.records import SECOND
from inturn.engines.aws.dynamodb.items import Item, Key, new_item
from inturn.engines.aws.dynamodb.listing import Listing
from inturn.engines.aws.dynamodb.table import ABSENT, Stale, Table, equal, put
from inturn.engines.aws.world import World, tries

KEY = Key("store", "app")
# How long a process that takes turns goes by the record that it has read.
READ_EVERY_SECONDS = 10


class Barred(StoreError):
    """This code may not take the turns of a type. Its messages go back to the queue."""


def read(table: Table) -> Record:
    return adoption.load(_text(table.read([KEY])) or "{}")


def change(world: World, table: Table, edit: Callable[[Record], Record]) -> Record:
    """Store what `edit` makes of the record, and return that."""
    for _ in tries(world):
        text = _text(table.read([KEY]))
        with suppress(Stale):
            after = edit(before := adoption.load(text or "{}"))
            if after != before:
                table.commit(
                    [put(new_item(KEY, app=adoption.dump(after)), equal(app=text) if text else ABSENT)]
                )
            return after
    raise Stale


def adopt(world: World, table: Table, catalog: Catalog, earlier: Record) -> list[str]:
    """Let an App take all its turns, and return what that accepts. `earlier` stands for a record that is missing."""
    accepted: list[str] = []

    def edit(record: Record) -> Record:
        after, accepted[:] = adoption.adopt(record or earlier, catalog, Listing(world, table).has_actors)
        return after

    change(world, table, edit)
    return accepted


def _text(found: dict[Key, Item]) -> str:
    return found[KEY]["app"]["S"] if KEY in found else ""


class Admission:
    """Which turns one process may take. The record is read together with an actor, at no extra call."""

    def __init__(self, world: World, catalog: Catalog, url: str) -> None:
        self._world, self._catalog, self._url = world, catalog, url
        self._is_recorded = False
        self._read_at = 0
        self._barred: dict[str, str] = {}

    def keys_to_read(self) -> list[Key]:
        is_fresh = self._is_recorded and 0 <= self._world.now() - self._read_at < READ_EVERY_SECONDS * SECOND
        return [] if is_fresh and not self._barred else [KEY]

    def learn(self, table: Table, found: dict[Key, Item]) -> None:
        """Take in a read that asked for `KEY`. The first one also records this App, unless it is barred."""
        has_data = Listing(self._world, table).has_actors

        def with_this_app(record: Record) -> Record:
            is_barred = adoption.barred(record, self._catalog, has_data)
            return record if is_barred else adoption.with_app(record, self._catalog)

        record = adoption.load(_text(found) or "{}")
        # Only once, or a Lambda of the code before would undo what a deploy has adopted.
        if not self._is_recorded and with_this_app(record) != record:
            record = change(self._world, table, with_this_app)
        self._barred = adoption.barred(record, self._catalog, has_data)
        self._is_recorded, self._read_at = True, self._world.now()

    def check(self, type: str) -> None:
        # Rule: a Lambda or a worker takes no turn of a type from which the record bars it. The messages wait.
        # Test: test_code_with_less_takes_no_turn_until_it_is_adopted
        if type in self._barred:
            raise Barred(adoption.explain(self._url, {type: self._barred[type]}))
