"""Keeps the entries of users' indexes as turns are committed, and makes the passes that complete an index.

A commit cannot check its type's `Filling`, since that would cost every type write units, and all its keys would meet
at one item. So a process relies on what it has read for a few seconds, and a pass starts only well after that. By
then every process knows of the index, and keeps it or has given it up.

A pass is a chain of controls in a message group of its own. Any process that sees a need for one sends a control,
and that does no harm: each goes on from what the table says.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice

from inturn.core import ids, indexes
from inturn.core.catalog import Catalog
from inturn.core.errors import StoreError
from inturn.core.indexes import Filling, Indexer
from inturn.core.records import SECOND, ReceiptRecord, Wait
from inturn.engines.aws.dynamodb import entries, identity, items, move_mark, table
from inturn.engines.aws.dynamodb.entries import TRUSTED_FOR
from inturn.engines.aws.dynamodb.items import ActorItem, Item, Key
from inturn.engines.aws.dynamodb.listing import Listing
from inturn.engines.aws.dynamodb.table import Stale, Table, Write
from inturn.engines.aws.sqs.sender import Sender
from inturn.engines.aws.sqs.wire import Control, group_id
from inturn.engines.aws.world import World, token, tries

logger = logging.getLogger("inturn")

# After TRUSTED_FOR, the rest is for a slow commit, for the list of keys to catch up, and for clocks that differ.
PASS_STARTS_AFTER = 20 * SECOND
_SLOW_COMMIT = 5 * SECOND
PAGES_PER_CONTROL = 20
_VISITOR = f"{ids.INTERNAL}index"


class Indexing:
    """One for each process. Safe to share between threads."""

    def __init__(self, world: World, sender: Sender, catalog: Catalog) -> None:
        self._world, self._sender, self._catalog = world, sender, catalog
        self._known: dict[str, tuple[Filling, int]] = {}  # by type, with when it was read
        self._asked_at: dict[str, int] = {}

    def ask_for_pass(self, type: str) -> None:
        """Send a control, unless this process has just sent one. A caller may lack the right to."""
        if (now := self._world.now()) >= self._asked_at.get(type, 0) + indexes.RETRY_SECONDS * SECOND:
            self._asked_at[type] = now
            with suppress(StoreError):
                self._send_control(type)

    def _send_control(self, type: str) -> None:
        self._sender.send_control(type, _VISITOR, Control(token(self._world), indexes=True))

    # Turns

    def read_with(
        self, type: str, read: Callable[[list[Key]], dict[Key, Item]], keys: list[Key]
    ) -> dict[Key, Item]:
        """Read these items and, if it is due, the type's `Filling` in the same call."""
        if self._is_known(type, TRUSTED_FOR // 2):
            return read(keys)
        now, found = self._world.now(), read([*keys, entries.filling_key(type)])
        self._known[type] = entries.load_filling(type, found), now
        return found

    def commit(self, source: Table, before: ActorItem, after: ActorItem, writes: list[Write]) -> None:
        """Commit an actor's transaction together with those of its entries that change."""
        type, indexer = after.type, self._indexer(source, after.type)
        new = old = None
        if after.record != before.record or not before.revision:
            new = indexer.entries(after.key, after.record, indexer.names)
            # After an erase all are written, since one that is not complete may still hold older values.
            is_erased = not after.record.state and after.record.turns > before.record.turns
            if new and before.revision and not is_erased:
                old = indexer.entries(after.key, before.record, indexer.names)
            names = () if new is None else indexer.names
        else:
            names = indexer.names
        # Rule: on a stack too, code that lacks an index gives it up before its commit.
        # Test: test_code_without_the_index_gives_it_up_although_it_dies_after_its_commit
        self._keep_only(source, type, names, TRUSTED_FOR)
        source.commit(
            [*writes, *(entries.put(type, entry) for entry in new or () if entry not in (old or ()))]
        )
        with suppress(StoreError, Stale):
            # Rule: a commit that took so long that a pass may have come first gives the index up afterwards.
            # Test: test_a_slow_commit_of_code_without_the_index_gives_it_up
            self._keep_only(source, type, names, TRUSTED_FOR + _SLOW_COMMIT)
        if type in self._known and self._known[type][0].next_pass(indexer.names, 0):
            self.ask_for_pass(type)

    def _is_known(self, type: str, within: int) -> bool:
        return type in self._known and self._world.now() < self._known[type][1] + within

    def _keep_only(self, source: Table, type: str, names: tuple[str, ...], within: int) -> None:
        if self._is_known(type, within) and (known := self._known[type][0]).keeping(names, 0) == known:
            return
        for _ in tries(self._world):
            now, stored = self._world.now(), entries.read_filling(source, type)
            with suppress(Stale):
                if (filling := stored.keeping(names, now)) != stored:
                    source.commit([entries.replace_filling(type, stored, filling)])
                self._known[type] = filling, now
                return
        raise Stale

    def _indexer(self, source: Table, type: str) -> Indexer:
        def history(type: str, key: str, *, newest_first: bool) -> Iterator[ReceiptRecord]:
            for actor in map(items.load_actor, source.read([items.actor_key(type, key)]).values()):
                turns = range(actor.record.pruned + 1, actor.record.turns + 1)
                yield from Listing(self._world, source).history(
                    group_id(type, key), turns[::-1] if newest_first else turns
                )

        return Indexer(self._catalog, type, history)

    # Passes

    def run_pass(self, source: Table, type: str, is_late: Callable[[], bool]) -> Wait | None:
        """Do some pages of a type's pass, and send a control for the rest. Raises Stale if the plan has changed."""
        # A stack that has had no message must stay empty for an import, and one that is sealed must come to rest.
        if identity.stored(source) is None or move_mark.read(source).stage != "open":
            return None
        indexer, stored = self._indexer(source, type), entries.read_filling(source, type)
        if (filling := stored.next_pass(indexer.names, self._world.now())) is None:
            return None
        if filling != stored:
            source.commit([entries.replace_filling(type, stored, filling)])
        # Rule: a pass starts only when every process knows of it.
        # Test: test_a_pass_waits_until_code_without_the_index_knows_of_it
        if self._world.now() < filling.since + PASS_STARTS_AFTER:
            return Wait(filling.since + PASS_STARTS_AFTER)
        actors = Listing(self._world, source).actors(type, filling.after)
        size = max((table.TRANSACTION_ITEMS - 1) // max(len(filling.dropped), 1), 1)
        for _ in range(PAGES_PER_CONTROL):
            read = {actor.key: actor for actor in islice(actors, size)}
            page = indexer.page(
                filling, ((key, each.record) for key, each in read.items()), is_last=len(read) < size
            )
            if filling.begun:
                put = partial(self._put, source, indexer, filling.begun)
                self._world.map_concurrently(put, [read[key] for key in page.keys])
            # These share the condition on the plan, or a late pass could remove entries that are wanted again.
            deletes = [
                table.delete(entries.entry_key(type, k, name)) for k in page.keys for name in filling.dropped
            ]
            if page.filling != filling:
                source.commit([entries.replace_filling(type, filling, page.filling), *deletes])
            if page.stopped_at:
                logger.warning("%s", indexes.why_stopped(type, page.stopped_at))
            filling = page.filling
            if page.stopped_at or len(read) < size:
                return None
            if is_late():
                break
        self._send_control(type)
        return None

    def _put(self, source: Table, indexer: Indexer, names: tuple[str, ...], actor: ActorItem) -> None:
        """Write one key's entries. Its own item is only checked, so that no turn that is running has to start again."""
        key = items.actor_key(actor.type, actor.key)
        for _ in tries(self._world):
            if (own := indexer.entries(actor.key, actor.record, names)) is None:
                break
            writes = [entries.put(actor.type, entry) for entry in own]
            # Rule: a pass writes a key's entries only if the key has had no commit since it was read.
            # Test: test_a_pass_does_not_write_an_old_entry_over_a_newer_one
            writes.append(table.check(key, table.equal(revision=actor.revision)))
            with suppress(Stale):
                return source.commit(writes)
            actor = items.load_actor(source.read([key])[key])
        raise Stale
