"""What `find` asks for, and which states answer it in what order. An index only narrows which states are read."""

import base64
import heapq
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from functools import cached_property
from hashlib import blake2s
from itertools import islice
from operator import attrgetter
from typing import Any

from inturn.core import reads
from inturn.core.actor import Actor, ActorSpec
from inturn.core.errors import InvalidValue
from inturn.core.history import Reader
from inturn.core.ordering import NONE, Field, sortable
from inturn.core.records import ActorRecord
from inturn.core.values.annotations import shape_of
from inturn.core.values.forms import is_secret

_SEAL_BYTES = 6


class Match:
    """One key as it was read. Its `rank` sorts it: the bytes of its `order_by` value, and then its key."""

    def __init__(self, reader: Reader, key: str, record: ActorRecord) -> None:
        self._reader, self.key, self.record = reader, key, record
        self.rank = b""

    @cached_property
    def state(self) -> Actor:
        return self._reader.state(self.key, self.record)

    @cached_property
    def changed_at(self) -> datetime | None:
        return self._reader.changed_at(self.key, self.record)

    def value(self, field: Field) -> Any:
        state = self.state  # a state that cannot be read is an error, whichever field is asked for
        return self.changed_at if field.is_of_record else getattr(state, field.name)


class Query:
    """The checked arguments of `System.find`. Making one does not read the store."""

    def __init__(
        self,
        spec: ActorSpec,
        where: Mapping[str, Any] | None = None,
        order_by: str | None = None,
        start: Any = None,
        stop: Any = None,
        limit: int | None = None,
        after: str | None = None,
    ) -> None:
        if not isinstance(where, Mapping | None):
            raise InvalidValue(f'`where` must be a dict, such as {{"status": "paid"}}, not {where!r:.80}')
        if not isinstance(order_by, str | None):
            raise InvalidValue(f'`order_by` must be one field, such as "-changed_at", not {order_by!r:.80}')
        if order_by is None and not (start is None and stop is None):
            raise InvalidValue("`start` and `stop` bound the field of `order_by`, so give that too")
        if limit is not None:
            reads.check_limit(limit)
        self.spec, self.limit = spec, limit
        self._given: list[tuple[Field, Any]] = []
        given = ((field_of(spec, name), value) for name, value in (where or {}).items())
        self._equal = [(field, self._bytes(field, value)) for field, value in given]
        #: The bytes that each field of `where` must have, by its name.
        self.where = {field.name: value for field, value in self._equal}
        self.descending = order_by is not None and order_by.startswith("-")
        self._bounded = order = field_of(spec, "key" if order_by is None else order_by.removeprefix("-"))
        #: The field whose value comes first in a rank. None if the keys alone give the order.
        self.order = None if order.name == "key" or order.name in self.where else order
        #: The bounds on the bytes of the `order_by` field, or empty ones.
        self.start, self.stop = (b"" if each is None else self._bytes(order, each) for each in (start, stop))
        if self.start > self.stop > b"":
            raise InvalidValue(
                f"`start` ({start!r:.80}) is above `stop` ({stop!r:.80}). Whatever the direction of the order, "
                "`start` is the lower bound"
            )
        # Rule: a field that is None is in no range, so that "due before today" is not true of what is never due.
        # Test: test_a_range_leaves_out_none
        if self.stop and not self.start:
            self.start = bytes([NONE[0] + 1])
        # The bounds are left out, since "an hour ago" moves from one page to the next.
        self._identity = repr((spec.name, sorted(self.where.items()), order.name, self.descending)).encode()
        #: The rank that was reached, or an empty one.
        self.after = b"" if after is None else self._rank_at(after)

    def _bytes(self, field: Field, value: Any) -> bytes:
        self._given.append((field, value := field.checked(value)))
        return sortable(value)

    def position(self, rank: bytes) -> str:
        return base64.urlsafe_b64encode(b"\4" + self._seal(rank) + rank).decode().rstrip("=")

    def _seal(self, rank: bytes) -> bytes:
        return blake2s(self._identity + rank, digest_size=_SEAL_BYTES).digest()

    def _rank_at(self, position: object) -> bytes:
        try:
            rank = base64.urlsafe_b64decode(f"{position}==")[1 + _SEAL_BYTES :]
        except ValueError:
            rank = b""
        # Rule: a position is taken only by the query that gave it.
        # Test: test_a_position_of_another_query_is_refused
        if not rank or self.position(rank) != position:
            raise InvalidValue(
                f"`after` must be the `position` of a result of the same type, `where` and `order_by`, and "
                f"{position!r:.80} is not"
            )
        return rank

    def accepts(self, match: Match) -> bool:
        """Whether a key is a result that comes after `after`. This gives it its rank."""
        for field, given in self._given:
            field.check_against(given, match.value(field))
        if any(sortable(match.value(field)) != wanted for field, wanted in self._equal):
            return False
        value = sortable(match.value(self._bounded))
        match.rank = rank = (value if self.order else b"") + match.key.encode()
        if value < self.start or b"" < self.stop <= value:
            return False
        return not self.after or (rank < self.after if self.descending else rank > self.after)

    def in_order(self, matches: Iterable[Match], most: int | None = None) -> list[Match]:
        """The first results among these keys. It holds no more than `most` of them in memory."""
        results, rank = filter(self.accepts, matches), attrgetter("rank")
        if most is None:
            return sorted(results, key=rank, reverse=self.descending)
        return (heapq.nlargest if self.descending else heapq.nsmallest)(most, results, key=rank)

    @property
    def first_key(self) -> str:
        """The key above which a scan starts."""
        return "" if self.order or self.descending else self.after.decode(errors="ignore")

    def scan(self, matches: Iterable[Match]) -> Iterator[Match]:
        """The results among all keys above `first_key`, which come in the order of the keys."""
        if self.order or self.descending:
            yield from self.in_order(matches, self.limit)
        else:
            yield from islice(filter(self.accepts, matches), self.limit)


def field_of(spec: ActorSpec, name: object, *, hides_secrets: bool = False) -> Field:
    """`hides_secrets` is for a caller who sees states only with their secrets masked."""
    field = Field(spec.cls, spec.state.fields, name)
    shapes = (part for annotation in spec.state.fields.values() for part in shape_of(annotation).parts)
    # Rule: such a caller cannot find by a property that may give away a secret, since a position holds its value.
    # Test: test_a_property_does_not_give_a_secret_away
    if hides_secrets and field.is_computed and any(is_secret(shape.cls) for shape in shapes):
        raise InvalidValue(
            f"{field.title} is a property of a state that holds secrets, so only Python can find by it"
        )
    return field
