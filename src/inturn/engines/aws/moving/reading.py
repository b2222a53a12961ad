"""Reads a whole table, by a consistent scan."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice

from msgspec.structs import replace

from inturn.core import moving
from inturn.core.cached import cached
from inturn.core.moving import Fact
from inturn.core.records import ActorRecord, Envelope
from inturn.core.throttles import place_of
from inturn.engines.aws.consumer import parking
from inturn.engines.aws.dynamodb import items, move_mark
from inturn.engines.aws.dynamodb.items import ActorItem, Item, Key
from inturn.engines.aws.dynamodb.listing import load_receipts
from inturn.engines.aws.dynamodb.table import READ_KEYS, Stale, Table

Address = tuple[str, str]


class TableReader:
    """A scan is not of one moment. So it keeps each actor's revision, to tell afterwards which have changed."""

    def __init__(self, table: Table, add: Callable[[Fact], None]) -> None:
        self._table, self._add = table, add
        self._actors: dict[str, tuple[str, str, int]] = {}  # by partition: the type, the key and the revision
        self._vacant: list[tuple[str, int]] = []
        self._waiting: Counter[Address] = Counter()  # receipts that say so, less the parked messages
        self._without_actor: set[Address] = set()
        #: The actors whose first parked message could run.
        self.runnable: list[Address] = []

    def _waits_for_signal(self, actor: items.ActorItem) -> bool:
        """Whether a throttle will wake it. After a restore, what it has asked may have been lost with the queues."""
        place = place_of(actor.record)
        return place is not None and place.grant is None and not self._needs_repair

    @cached
    def _needs_repair(self) -> bool:
        return move_mark.read(self._table).needs_repair

    def scan(self) -> None:
        for page in self._table.scan():
            receipts: list[Item] = []
            for item in page:
                key = Key.of(item)
                if items.is_actor(key):
                    self._add_actor(key, items.load_actor(item))
                elif items.is_receipt(key):
                    receipts.append(item)
                elif key.sk.startswith("vacant#"):
                    self._vacant.append((key.pk, int(item["place"]["S"])))
            for item, receipt in zip(receipts, load_receipts(self._table, receipts), strict=True):
                address = receipt.message.type, receipt.message.key
                if item["pk"]["S"] not in self._actors:
                    self._without_actor.add(address)
                if receipt.status == "waiting":
                    self._waiting[address] += 1
                else:
                    self._add(moving.ReceiptLine(receipt))
        for partition, turn in self._vacant:
            if partition in self._actors:
                self._add(moving.Vacant(*self._actors[partition][:2], turn))
        for address, count in self._waiting.items():
            if count:
                self._add(moving.Damage(*address, "its waiting messages do not match its list of them"))

    def changed(self) -> set[Address]:
        """The actors that have had a commit since the scan read them."""
        seen = dict.fromkeys(self._without_actor, 0) | {(t, k): rev for t, k, rev in self._actors.values()}
        changed, left = set(), iter(seen.items())
        while page := {items.actor_key(*address): (address, rev) for address, rev in islice(left, READ_KEYS)}:
            for key, item in self._table.read(page).items():
                address, revision = page[key]
                if items.load_actor(item).revision != revision:
                    changed.add(address)
        return changed

    def _add_actor(self, key: Key, actor: ActorItem) -> None:
        address, record = (actor.type, actor.key), actor.record
        self._actors[key.pk] = *address, actor.revision
        self._add(moving.ActorLine(*address, record))
        if actor.erasing:
            self._add(moving.Damage(*address, "an erase of it has not finished. Erase it again"))
        try:
            for place, message in enumerate(self._parked(actor)):
                self._waiting[address] -= 1
                self._add(moving.WaitingLine(message))
                if not place and can_run(record, message) and not self._waits_for_signal(actor):
                    self.runnable.append(address)
        except Stale:
            self._waiting.pop(address, None)
            self._add(moving.Damage(*address, "some of its waiting messages are missing"))

    def _parked(self, actor: ActorItem) -> Iterator[Envelope]:
        span = actor.parked_span
        for start in range(0, len(span), READ_KEYS):
            page = span[start : start + READ_KEYS]
            gaps = tuple(place for place in actor.gaps if place in page)
            part = replace(actor, first_parked=page.start, parked=len(page) - len(gaps), gaps=gaps)
            yield from parking.read_parked(self._table, part, READ_KEYS)


def can_run(record: ActorRecord, first: Envelope) -> bool:
    """Whether an actor with this first parked message needs a control."""
    return record.halted in ("", first.id) and not record.paused
