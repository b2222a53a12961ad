"""Works out from a product's history the dates by which it refuses counts and movements."""

from __future__ import annotations

import datetime as dt
from collections import Counter
from collections.abc import Collection, Iterable
from itertools import groupby
from typing import TYPE_CHECKING

from inturn.apps.intake.attempts import undo_stem
from inturn.apps.intake.vocabulary import UNDO_MEMO

if TYPE_CHECKING:
    from inturn import Receipt

# `noted` records what a subclass's own handler did. A `date` of such a handler may mean anything.
_MOVEMENTS = ("arrive", "depart", "move", "credit", "ship", "count", "order_ship", "noted")

Dates = tuple[dt.date | None, dt.date | None]  # `moved_on` and `counted_on`


def dates_in(history: Iterable[Receipt], count_ids: Collection[str] = ()) -> Dates:
    """The dates of the last movement and the last count, without what is undone and without these counts."""
    moves: Counter[dt.date] = Counter()
    counts: dict[str, dt.date] = {}
    undone: set[str] = set()
    for receipt in history:
        args = receipt.args if receipt.status == "done" and receipt.handler in _MOVEMENTS else {}
        if not isinstance(args.get("date"), dt.date):
            continue
        is_undo = args.get("memo") == UNDO_MEMO
        moves[args["date"]] += -1 if is_undo else 1
        if is_undo:
            undone.add(receipt.id.rpartition(".")[0])
        elif args.get("operation", receipt.handler) == "count":
            counts[undo_stem(receipt.id)] = args["date"]
            undone.update([undo_stem(receipt.id)] if receipt.id in count_ids else [])
    counted = (day for stem, day in counts.items() if stem not in undone)
    return max(+moves, default=None), max(counted, default=None)


def completed_dates(stored: Dates, history: Iterable[Receipt]) -> Dates:
    """The dates of a product whose state may lack some of those that its messages had."""
    found: Dates = None, None
    for is_set, receipts in groupby(
        history, lambda each: (each.handler, each.status) == ("set_dates", "done")
    ):
        # Rule: a `set_dates` stands for all turns before it. Nothing else shows that a count with no effect is undone.
        # Test: test_a_count_that_was_undone_does_not_come_back_from_the_history
        if is_set:
            *_, last = receipts
            found = last.args["moved_on"], last.args["counted_on"]
        else:
            found = _later(found, dates_in(receipts))
    return _later(stored, found)


def _later(one: Dates, other: Dates) -> Dates:
    moved_on, counted_on = (max(filter(None, pair), default=None) for pair in zip(one, other, strict=True))
    return moved_on, counted_on
