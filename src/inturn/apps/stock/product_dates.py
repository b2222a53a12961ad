"""What files need to know of the days of a product's last movement and last count."""

from __future__ import annotations

import datetime as dt
from collections import Counter, defaultdict
from collections.abc import Collection
from decimal import Decimal
from typing import TYPE_CHECKING

from inturn.apps.intake.attempts import undo_stem
from inturn.apps.intake.vocabulary import UNDO_MEMO
from inturn.apps.keeping import reading
from inturn.apps.keeping.bookmarks import Dates
from inturn.apps.stock.products import Product

if TYPE_CHECKING:
    from inturn import System


def last_days(system: System, key: str) -> Dates:
    """The day of a product's last movement, unless a count has a later one, and the day of its last count."""
    actor = reading.class_in_app(system, Product)
    product = reading.state_with_dates(system, actor, key)
    moved_on, counted_on = product.moved_on, product.counted_on
    if counted_on is None or moved_on != counted_on:
        return moved_on, counted_on
    recent = reading.lines(system, actor, key, counted_on)
    has_moved = any(line.moved_on == counted_on and line.kind != "count" for _, line in recent)
    return moved_on if has_moved else None, counted_on


def dates_without_undone(system: System, key: str, count_ids: Collection[str]) -> Dates:
    """A product's `moved_on` and `counted_on`, without what is undone and without these counts."""
    moves: Counter[dt.date] = Counter()
    undated: defaultdict[Decimal, list[dt.date]] = defaultdict(
        list
    )  # the days of such movements, by their change
    counts: dict[str, dt.date] = {}
    undone: set[str] = set()
    for receipt, line in reading.lines(system, reading.class_in_app(system, Product), key):
        entry, is_count = line.entry, line.kind == "count"
        if (day := line.moved_on) is None:
            continue
        has_date = receipt.args.get("date") is not None
        if entry.memo == UNDO_MEMO:
            undone.add(entry.id.rpartition(".")[0])
            alike = undated[entry.change.copy_negate()]
            # The undo of a row with no date has none either. Taking the oldest that is alike frees no day wrongly.
            if has_date or alike:
                moves[day if has_date else alike.pop(0)] -= 1
            continue
        moves[day] += 1
        if not has_date:
            undated[entry.change].append(day)
        if is_count:
            counts[undo_stem(entry.id)] = day
            undone.update([undo_stem(entry.id)] if entry.id in count_ids else [])
    counted = (day for stem, day in counts.items() if stem not in undone)
    return max(+moves, default=None), max(counted, default=None)
