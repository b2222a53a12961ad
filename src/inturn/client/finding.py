"""Reads the store for `find` and `watch`."""

import copy
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from functools import partial
from typing import Any

from inturn.client.following import SILENT_STORE
from inturn.client.views import Found
from inturn.client.waiting import Deadline, Waiting, wait
from inturn.core import indexes
from inturn.core.actor import Actor, ActorSpec
from inturn.core.catalog import Catalog
from inturn.core.clock import checked_timeout
from inturn.core.engine import Engine
from inturn.core.errors import Timeout
from inturn.core.finding import Match, Query
from inturn.core.history import Reader
from inturn.core.indexes import Unfilled
from inturn.core.records import NEW_ACTOR, ActorRecord


def reader_of(engine: Engine, catalog: Catalog, spec: ActorSpec) -> Reader:
    return Reader(catalog, spec, partial(engine.history, after=None))


def matches(engine: Engine, catalog: Catalog, query: Query) -> Iterator[Match]:
    """The results of a query. The store is read only when they are iterated."""
    reader, left = reader_of(engine, catalog, query.spec), copy.copy(query)
    given: set[str] = set()
    if query.limit == 0:
        return
    # An index may be given up between two pages. The next way then goes on from where this one was.
    for plan in indexes.plans(left):
        with suppress(Unfilled):
            for match in plan.results(reader, engine.indexed(plan.span())):
                # Rule: no key is given twice, so a loop that changes each result does not meet it again.
                # Test: test_a_loop_that_changes_each_result_ends
                if match.key in given:
                    continue
                given.add(match.key)
                left.after, left.limit = match.rank, left.limit and left.limit - 1
                yield match
                if left.limit == 0:
                    break
            return
    records = engine.actors(query.spec.name, left.first_key)
    yield from left.scan(Match(reader, key, record) for key, record in records if key not in given)


def as_found(query: Query, match: Match) -> Found[Any]:
    return Found(match.key, match.state, match.changed_at, query.position(match.rank))


class StateWatch:
    """One call of `watch`. It starts to read at the first `next`, and must then be closed."""

    def __init__(
        self, engine: Engine, catalog: Catalog, spec: ActorSpec, key: str, timeout: float | None
    ) -> None:
        self.engine, self._reader, self._timeout = (
            engine,
            reader_of(engine, catalog, spec),
            checked_timeout(timeout),
        )
        self._spec, self._key = spec, key
        self._watch = engine.watcher.watch()
        self._last: ActorRecord | None = None  # the newest that was read
        self._shown: object = None

    def close(self) -> None:
        self._watch.is_over = True

    def states(self) -> Generator[Actor, None, None]:
        with closing(self):
            while True:
                yield wait(self.engine, self.next())

    def next(self) -> Waiting[Actor]:
        """The present state at first, and then the next one that differs."""
        deadline, address = Deadline(self.engine, self._timeout), (self._spec.name, self._key)
        if self._last is None:
            self._watch.add_actor(address, self.engine.records)
        while not self._is_news(record := self._watch.take_actor()):
            if deadline.is_over:
                found = yield from deadline.call(partial(self.engine.records, [address]), None)
                if found and self._is_news(record := found[0] or NEW_ACTOR):
                    break
                why = "has not changed" if found else f"was not read, as {SILENT_STORE},"
                within = (
                    "and nothing is left that could change it"
                    if deadline.is_in_vain
                    else f"in {deadline.timeout:g} s"
                )
                raise Timeout(f"{self._spec.name} {self._key!r} {why} {within}")
            yield from deadline.pause(self._watch.news)
        load = partial(self._reader.state, self._key, record or NEW_ACTOR)
        if not self._spec.state.from_history:
            return load()
        if (state := (yield from deadline.call(load, None))) is None:  # it may have to read the history
            raise Timeout(f"{self._spec.name} {self._key!r} was not read, as {SILENT_STORE}")
        return state

    def _is_news(self, record: ActorRecord | None) -> bool:
        # Rule: a watch never goes back to an older state, although two reads may end in either order.
        # Test: test_a_watch_does_not_go_back_to_a_state_that_was_read_earlier
        if record is None or (self._last and record.turns < self._last.turns):
            return False
        self._last, before, self._shown = record, self._shown, self._reader.shown(record)
        return self._shown != before
