"""Reads the stock keeper: levels, statements, movements, a stocktake's differences and the audit."""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import partial
from typing import TYPE_CHECKING, Literal

from inturn.apps.intake.memory import WAIT_SECONDS
from inturn.apps.intake.vocabulary import Effect, Vocabulary
from inturn.apps.keeping import file_rows, reading, values
from inturn.apps.keeping.audit import Audit, Auditor
from inturn.apps.keeping.tally import Entry
from inturn.apps.stock.audit_orders import order_problem
from inturn.apps.stock.orders import Order
from inturn.apps.stock.product_dates import dates_without_undone, last_days
from inturn.apps.stock.products import Product

if TYPE_CHECKING:
    from inturn import System

__all__ = ["audit", "differences", "history", "key", "levels", "movements"]


def key(product: str, location: str = "") -> str:
    """Make a product's key.

    Args:
        product: Its name, which is any text.
        location: Where it is, if anywhere.

    Returns:
        Such as `bolt` or `bolt|north`.

    Raises:
        InvalidValue: The name is empty, or the key is too long.
    """
    return values.make_key(product, location)


def levels(
    system: System,
    product: str | None = None,
    *,
    location: str | None = None,
    below: Decimal | None = None,
    as_of: dt.date | None = None,
    unused: bool = False,
    actor: type[Product] = Product,
) -> Iterator[Product]:
    """Read the products, in the order of their keys.

    Args:
        system: An open store.
        product: Only the product of this name, at each of its locations.
        location: Only those at this location.
        below: Only those whose level is less than this.
        as_of: Give each level and what was reserved at the end of this day. The other fields
            are those of today.
        unused: Also list the keys that had nothing but refusals, such as a typing mistake, or nothing yet.
        actor: A subclass that has a stored name of its own, to read its keys instead.

    Returns:
        A copy of each product's state.
    """
    states = reading.totals(system, _products(system, actor, product, location), as_of, unused)
    return (state for state in states if below is None or state.total < below)


def history(
    system: System,
    key: str,
    *,
    since: dt.date | None = None,
    until: dt.date | None = None,
    by: Literal["date", "turn"] = "date",
    newest_first: bool = False,
    refusals: bool = True,
    after: str | None = None,
    actor: type[Product] = Product,
) -> Iterator[Entry]:
    """Read one product's statement.

    Args:
        system: An open store.
        key: The product's key.
        since: The first day to show.
        until: The last day to show.
        by: "date" orders the lines by date and then by turn, and "turn" in the order taken. The running figures
            follow that order, and count the lines that are not shown.
        newest_first: Whether to start from the end.
        refusals: Whether to show what was refused.
        after: The `position` of the last line that you have, to get those that follow it.
        actor: A subclass that has a stored name of its own, to read its keys instead.

    Returns:
        The lines. A long history is sorted in a temporary file.

    Raises:
        InvalidValue: `by`, `after` or a day is invalid.
        StoreError: The history does not give the stored level.
    """
    return reading.statement(
        system, actor, key, since, until, by=by, newest_first=newest_first, refusals=refusals, after=after
    )


def movements(
    system: System,
    product: str | None = None,
    *,
    location: str | None = None,
    since: dt.date | None = None,
    until: dt.date | None = None,
) -> Iterator[Entry]:
    """Read every change of a level in a period, and every count.

    Args:
        system: An open store.
        product: Only the product of this name.
        location: Only those at this location.
        since: The first day.
        until: The last day.

    Returns:
        The lines of all statements together, in order of date and then of time. A move has one at each end.

    Raises:
        StoreError: A history does not give the stored level.
    """
    return reading.movements(system, _products(system, Product, product, location), since, until)


def differences(
    system: System,
    product: str | None = None,
    *,
    location: str | None = None,
    since: dt.date | None = None,
    until: dt.date | None = None,
) -> Iterator[Entry]:
    """Read the counts of a period that did not find the expected level.

    Args:
        system: An open store.
        product: Only the product of this name.
        location: Only those at this location.
        since: The first day.
        until: The last day.

    Returns:
        A line for each. Its `amount` is what was counted, and its `change` is that less what was expected.
        A movement that was entered after a count that had included it has its `adjustment` here too.
    """
    found = movements(system, product, location=location, since=since, until=until)
    return (entry for entry in found if entry.operation in ("count", "adjustment") and entry.change)


def audit(system: System, *, actor: type[Product] = Product) -> Audit:
    """Recompute every product from its history, and check every order. Safe on a store that is in use.

    Args:
        system: An open store.
        actor: A subclass that has a stored name of its own, to check its keys instead.

    Returns:
        The sums for each product, and the differences that it found.
    """
    return Auditor(system, actor, Order, order_problem).audit()


def _products(
    system: System, actor: type[Product], product: str | None, location: str | None
) -> Iterator[Product]:
    states = reading.keepers(system, actor, product)
    return (state for state in states if location is None or state.location == location.strip())


def _forget_dates(system: System, keys: Sequence[str], count_ids: set[str], is_dry: bool) -> set[str]:
    """`Vocabulary.forget_dates` for products. If the dates stayed, the corrected file would be refused."""
    lowered, actor = set(), reading.class_in_app(system, Product)
    for key in keys:
        product = reading.state_with_dates(system, actor, key)
        dates = dates_without_undone(system, key, count_ids)
        seen = product.moved_on, product.counted_on
        if dates[1] != product.counted_on:
            lowered.add(key)
        if dates != seen and not is_dry:
            ticket, status = system.send(Product._set_dates(key, *dates, seen)), system.describe(actor, key)
            if not (status.halted or status.paused):  # a blocked key's later messages queue behind this one
                ticket.result(timeout=WAIT_SECONDS)
    return lowered


#: Give this to `apply_file` for a file of stock movements.
STOCK = Vocabulary(
    name="stock",
    holder="product",
    qualifier="location",
    amount="quantity",
    to_replaces="location",
    kinds={
        "arrival": Effect.CREDIT,
        "departure": Effect.DEBIT,
        "move": Effect.TRANSFER,
        "count": Effect.COUNT,
    },
    kind_synonyms={"arrive": "arrival", "depart": "departure", "transfer": "move", "stocktake": "count"},
    synonyms={
        "product": (
            "product id",
            "product code",
            "sku",
            "item",
            "item id",
            "item code",
            "article",
            "part number",
        ),
        "location": ("warehouse", "site", "location id", "from", "from location", "source"),
        "to": ("to location", "to warehouse"),
        "quantity": ("qty", "units", "amount"),
        "debit": ("out", "qty out"),
        "credit": ("in", "qty in"),
    },
    key=values.make_key,
    split_key=values.split_key,
    check_amount=values.check_amount,
    message=file_rows.row_messages(
        {
            Effect.CREDIT: Product.arrive,
            Effect.DEBIT: Product.depart,
            Effect.TRANSFER: Product.move,
            Effect.COUNT: Product.count,
        }
    ),
    total=partial(file_rows.booked_total, Product),
    headroom=partial(file_rows.headroom, Product),
    forget_dates=_forget_dates,
    last_days=last_days,
    rehearse=partial(file_rows.rehearsal, Product),
)
