"""Reads an actor's history, whose rows each point to the one before."""

from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from itertools import chain, repeat

from inturn.core import reads
from inturn.core.errors import StoreError
from inturn.core.records import NEW_ACTOR, ReceiptRecord, Ref
from inturn.engines.sqlite.database import as_store_errors, connect, snapshot
from inturn.engines.sqlite.queries import Queries
from inturn.engines.sqlite.rows import Address

# Many callers want only the first few items of a list, so its pages start small.
_FIRST_PAGE, PAGE = 64, 500


def page_sizes() -> Iterator[int]:
    return chain([_FIRST_PAGE, 2 * _FIRST_PAGE], repeat(PAGE))


def read_for_a_turn(path: str, type: str, key: str) -> Iterator[ReceiptRecord]:
    """`Turns.read_history`. It has a connection of its own, since turns go on while a store opens and closes."""
    with closing(connect(path)) as db:

        @contextmanager
        def queries() -> Iterator[Queries]:
            with as_store_errors(path), snapshot(db):
                yield Queries(db)

        yield from History(queries).read(type, key, newest_first=False, after=None)


class History:
    """Reads each page in a short snapshot, so that a slow reader holds nothing up."""

    def __init__(self, snapshot: Callable[[], AbstractContextManager[Queries]]) -> None:
        self._snapshot = snapshot

    def read(self, type: str, key: str, *, newest_first: bool, after: str | None) -> Iterator[ReceiptRecord]:
        with self._snapshot() as queries:
            newest, record = queries.actor((type, key)) or (0, NEW_ACTOR)
            start = 0, 0
            if after is not None:
                ref = Ref(type, key, after)
                seq, receipt = queries.find([ref])[0] or (0, None)
                start = reads.turn_to_continue_after(ref, receipt), seq
                if newest_first:
                    _, newest = queries.chain(seq, 2)
        if newest_first:
            pages: Iterator[Sequence[int]] = self._chain((type, key), newest, 0)
        else:
            pages = self._oldest_first((type, key), start, (record.turns, newest))
        # The receipt of a pending reply outlasts its turn.
        return (receipt for receipt in self._receipts_in(pages) if receipt.turn > record.pruned)

    def _receipts_in(self, pages: Iterator[Sequence[int]]) -> Iterator[ReceiptRecord]:
        for page in pages:
            with self._snapshot() as queries:
                receipts = queries.receipts_at(list(page))
            yield from receipts

    def _oldest_first(
        self, address: Address, start: tuple[int, int], newest: tuple[int, int]
    ) -> Iterator[Sequence[int]]:
        """The seqs of a history in pages, from after one turn up to another. Each is given by number and seq.

        Rows point only to earlier turns. So this goes from mark to mark, and collects each stretch backwards.
        """
        while start[0] < newest[0]:
            with self._snapshot() as queries:
                end = queries.next_mark(address, start[0], newest[0]) or newest
            stretch = [array("q", page) for page in self._chain(address, end[1], start[1])]
            yield from (page[::-1] for page in reversed(stretch))
            start = end

    def _chain(self, address: Address, seq: int, end: int) -> Iterator[list[int]]:
        """The seqs of a history in pages, from `seq` back to just after `end`."""
        sizes = page_sizes()
        while seq != end:
            with self._snapshot() as queries:
                page = queries.chain(seq, next(sizes) + 1)
                if len(page) == 1 and (queries.actor(address) or (0, NEW_ACTOR))[1].pruned:
                    return  # the rest was pruned
            if len(page) == 1:
                raise StoreError(f"the store is damaged: a history leads to row {seq}, which is missing")
            *page, seq = page[: page.index(end) + 1] if end in page else page
            yield page
