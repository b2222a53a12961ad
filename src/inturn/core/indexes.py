"""What an index holds, when it may be used, and which part of it answers a query. An engine stores and scans entries.

An index has one *entry* for each key. Its *place* is a digest of the values of all its fields but the last, then
the bytes of the last value, and then the key. So the results of a query are next to each other, in their order.

An index is only a hint: each key that it gives is read and tested. But it must leave no key out. So the store has a
`Filling` for each type, which says which indexes are complete. Code that changes a record keeps the entries of its
own indexes, and gives up all others. A *pass* over the keys completes an index, or removes one that was given up.
"""

from collections.abc import Collection, Iterable, Iterator
from hashlib import blake2s
from typing import NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from inturn.core.catalog import Catalog
from inturn.core.finding import Match, Query
from inturn.core.harmless import is_ctrl_c
from inturn.core.history import History, Reader
from inturn.core.ordering import Index, sortable
from inturn.core.records import ActorRecord

HEAD_BYTES = 8
# A place is cut here, so that it fits a DynamoDB sort key as hex. Keys that then share one are sorted as they are read.
LONGEST_PLACE = 500
#: A pass that has stopped at a state which this code cannot read is tried again after so many seconds.
RETRY_SECONDS = 60


class Entry(NamedTuple):
    name: str  # of its index
    key: str
    place: bytes


class Filling(Struct, frozen=True, omit_defaults=True):
    """Where the indexes of one type stand, by their names. It is stored, and is replaced only if it is unchanged."""

    filled: tuple[str, ...] = ()
    begun: tuple[str, ...] = ()  # the pass writes their entries
    dropped: tuple[str, ...] = ()  # the pass removes their entries
    after: str = ""  # the pass has done the keys up to this one
    since: int = 0  # when the pass was planned

    @property
    def kept(self) -> tuple[str, ...]:
        """The indexes whose entries every change of a record must keep."""
        return self.filled + self.begun

    def dump(self) -> str:
        """Empty if there is nothing to store."""
        return msgspec.json.encode(self).decode() if self.kept or self.dropped else ""

    @staticmethod
    def load(text: str | None) -> "Filling":
        return msgspec.json.decode(text, type=Filling) if text else Filling()

    def keeping(self, names: Collection[str], now: int) -> "Filling":
        """What must be stored before a record is changed by code that keeps only these indexes."""
        # Rule: code that lacks an index gives it up before it changes a record, so that `find` scans.
        # Test: test_no_key_is_missed_after_turns_by_code_without_the_index[file]
        if lost := tuple(name for name in self.kept if name not in names):
            filled, begun = (
                tuple(name for name in some if name in names) for some in (self.filled, self.begun)
            )
            return Filling(filled, begun, self.dropped + lost, "", now)
        return self

    def next_pass(self, names: Collection[str], now: int) -> "Filling | None":
        """The pass that code with these indexes has to plan or to go on with, if any."""
        is_own = all(name in names for name in self.begun)
        if any(name not in (self.kept if is_own else self.filled) for name in names):
            dropped = tuple(name for name in self.dropped + self.begun if name not in names)
            return Filling(
                self.filled, tuple(name for name in names if name not in self.filled), dropped, "", now
            )
        return self if is_own and (self.begun or self.dropped) else None

    def advanced(self, last_key: str | None) -> "Filling":
        """After the pass has done the keys up to this one or, with None, all of them."""
        return Filling(self.kept) if last_key is None else replace(self, after=last_key)


class Page(NamedTuple):
    """One step of a pass. The entries of `Filling.dropped` go for the same keys."""

    entries: list[Entry]
    keys: list[str]
    filling: Filling  # to store with them
    stopped_at: str  # a key whose state this code cannot read, and which the pass cannot get past


class Indexer:
    """The entries of one type's keys, as this code has them. The catalog need not have the type."""

    def __init__(self, catalog: Catalog, type: str, history: History) -> None:
        spec = catalog.types.get(type)
        self._indexes = spec.indexes if spec else ()
        self._reader = Reader(catalog, spec, history) if spec else None
        self.names = tuple(index.name for index in self._indexes)

    def entries(self, key: str, record: ActorRecord, names: Collection[str]) -> list[Entry] | None:
        """A key's entry in each of these indexes that this code has. None if its state cannot be read."""
        if not (self._reader and (indexes := [index for index in self._indexes if index.name in names])):
            return []
        match = Match(self._reader, key, record)
        try:
            return [Entry(index.name, key, _place(index, match)) for index in indexes]
        except BaseException as error:  # it runs users' code, such as `migrate`, and must fail no commit
            if is_ctrl_c(error):
                raise
            return None

    def after_changes(
        self, filling: Filling, records: Iterable[tuple[str, ActorRecord]], now: int
    ) -> tuple[Filling, list[Entry]]:
        """What to store together with these records. Their keys' entries in `Filling.dropped` are to be removed."""
        filling = filling.keeping(self.names, now)
        entries: list[Entry] = []
        for key, record in records:
            own = self.entries(key, record, filling.kept)
            # Rule: an index is given up if one key's entry cannot be made.
            # Test: test_an_index_is_given_up_when_an_entry_cannot_be_made[file]
            if own is None:
                return filling.keeping((), now), []
            entries += own or ()
        return filling, entries

    def page(self, filling: Filling, records: Iterable[tuple[str, ActorRecord]], *, is_last: bool) -> Page:
        """The step of a pass for the next keys above `filling.after`."""
        entries: list[Entry] = []
        keys: list[str] = []
        for key, record in records:
            if (own := self.entries(key, record, filling.begun)) is None:
                return Page(entries, keys, filling.advanced(keys[-1]) if keys else filling, key)
            entries += own
            keys.append(key)
        return Page(entries, keys, filling.advanced(None if is_last else keys[-1]), "")


def why_stopped(type: str, key: str) -> str:
    """What to log for `Page.stopped_at`."""
    return (
        f"the index of {type} cannot be filled, so `find` scans: this code cannot read the state of {key!r}"
    )


def _place(index: Index, match: Match) -> bytes:
    *head, last = (sortable(match.value(field)) for field in index.fields)
    return (_digest(head) + last + match.key.encode())[:LONGEST_PLACE]


def _digest(values: Iterable[bytes]) -> bytes:
    return blake2s(b"".join(values), digest_size=HEAD_BYTES).digest()


# Reading


class Unfilled(Exception):
    """The index is not complete, or is so no longer."""


class Span(NamedTuple):
    """The entries of one index with `low <= place < high`. Their places all start with the same HEAD_BYTES."""

    type: str
    name: str
    low: bytes
    high: bytes
    descending: bool
    wanted: int | None  # how many of them will most likely be used


#: An entry's place, its key, and that key's record.
Hit = tuple[bytes, str, ActorRecord]


class Plan:
    """How one index serves a query whose `where` has all but its last field."""

    def __init__(self, query: Query, index: Index) -> None:
        self._query, self._index = query, index
        self._prefix = _digest(query.where[field.name] for field in index.head)
        last = query.where.get(index.last.name, b"")
        self._prefix += last
        #: How many fields of `where` it answers.
        self.fields = len(index.head) + bool(last)
        #: Whether each place is the prefix and then the rank, so that the entries come in the order of the results.
        self.is_in_order = query.order.name == index.last.name if query.order else bool(last)

    def span(self) -> Span:
        query, low, high = self._query, b"", b"\xff"
        if self.is_in_order and query.order:
            low, high = query.start, query.stop or high
        if self.is_in_order and query.after:
            low, high = (
                (low, min(high, query.after)) if query.descending else (max(low, query.after + b"\0"), high)
            )
        low, high = self._prefix + low, self._prefix + high
        # A place that was cut stands for all that start with it.
        high = high if len(high) <= LONGEST_PLACE else high[:LONGEST_PLACE] + b"\0"
        wanted = query.limit if self.is_in_order and self.fields == len(query.where) else None
        return Span(query.spec.name, self._index.name, low[:LONGEST_PLACE], high, query.descending, wanted)

    def results(self, reader: Reader, hits: Iterable[Hit]) -> Iterator[Match]:
        """The results among the hits of `span`. It takes no more of them than it needs."""
        if self.is_in_order:
            return self._in_order(reader, hits)
        return iter(self._query.in_order((Match(reader, *hit[1:]) for hit in hits), self._query.limit))

    def _in_order(self, reader: Reader, hits: Iterable[Hit]) -> Iterator[Match]:
        query, shared = self._query, b""
        sharing: list[Match] = []  # those whose place was cut to `shared`
        for place, key, record in hits:
            if sharing and place != shared:
                yield from query.in_order(sharing)
                sharing = []
            match = Match(reader, key, record)
            # Rule: a key is a result only if it matches as it was read, and is still in the place that was found.
            # Test: test_an_entry_that_is_behind_its_state_gives_no_wrong_result
            if not query.accepts(match) or (self._prefix + match.rank)[:LONGEST_PLACE] != place:
                continue
            if len(place) < LONGEST_PLACE:
                yield match
            else:
                shared = place
                sharing.append(match)
        yield from query.in_order(sharing)


def plans(query: Query) -> list[Plan]:
    """The indexes that help a query, the best first."""
    fitting = (each for each in query.spec.indexes if all(field.name in query.where for field in each.head))
    useful = (plan for index in fitting if (plan := Plan(query, index)).fields or plan.is_in_order)
    return sorted(useful, key=lambda plan: (plan.fields, plan.is_in_order), reverse=True)
