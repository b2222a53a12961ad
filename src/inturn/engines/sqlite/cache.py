"""The records of recently used actors. The cache can be rebuilt from the file."""

from collections.abc import Callable, Iterable

from inturn.core.records import NEW_ACTOR, ActorRecord
from inturn.engines.sqlite.commit import CachedActor
from inturn.engines.sqlite.queries import Queries
from inturn.engines.sqlite.rows import Address

CACHED_ACTORS = 100_000
CACHED_BYTES = 64 * 1024 * 1024
# An actor up to this size is not weighed, since CACHED_ACTORS limits those.
_SMALL_BYTES = 200
_BYTES_PER_TIMER = _BYTES_PER_PENDING_REPLY = 400


def weight(record: ActorRecord) -> int:
    """About how many bytes of memory a record takes. A character takes up to four."""
    size = record.state.__sizeof__()
    if record.timers:
        size += _BYTES_PER_TIMER * len(record.timers)
    if record.pending:
        size += _BYTES_PER_PENDING_REPLY * len(record.pending)
        size += sum(len(reply.then.args) for reply in record.pending.values() if reply.then)
    return size


class Cache(dict[Address, CachedActor]):
    """An actor that is missing is loaded when it is looked up, together with those that will be needed next."""

    def __init__(self, queries: Queries) -> None:
        #: Names the actors whose turns come soon. The cycle sets it.
        self.upcoming: Callable[[], Iterable[Address]] = tuple
        self._queries = queries
        self._too_large: set[Address] = set()  # to be loaded together with others
        self._sizes: dict[Address, int] = {}
        self._bytes = 0

    def __missing__(self, address: Address) -> CachedActor:
        if address not in self._too_large:
            self.load([address, *self.upcoming()])
        if address not in self:
            self._too_large.discard(address)
            self[address] = CachedActor(address, *(self._queries.actor(address) or (0, NEW_ACTOR)))
            self.weigh([self[address]])
        return self[address]

    def load(self, addresses: Iterable[Address]) -> None:
        """Load those of these actors that are missing with one read, apart from large ones."""
        missing = [a for a in dict.fromkeys(addresses) if a not in self and a not in self._too_large]
        if len(missing) < 2:
            return
        found = self._queries.small_actors(missing)
        for address in missing:
            if row := found.get(address, (0, NEW_ACTOR)):
                self[address] = CachedActor(address, *row)
            else:
                self._too_large.add(address)
        self.weigh(self[address] for address, row in found.items() if row)

    def weigh(self, actors: Iterable[CachedActor]) -> None:
        """Count the size of actors that were loaded or have changed."""
        sizes = self._sizes
        for actor in actors:
            if (size := weight(actor.record)) > _SMALL_BYTES:
                self._bytes += size - sizes.get(actor.address, 0)
                sizes[actor.address] = size
            elif sizes:
                self._bytes -= sizes.pop(actor.address, 0)

    def trim(self) -> None:
        """Between cycles: empty the cache if it is over a limit. Loading an actor again costs about one turn."""
        self.upcoming = tuple
        self._too_large.clear()
        if len(self) > CACHED_ACTORS or self._bytes > CACHED_BYTES:
            self.clear()
            self._sizes.clear()
            self._bytes = 0
