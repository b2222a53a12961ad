"""The stock keeper's reports, for its commands and its HTTP routes."""

from __future__ import annotations

import datetime as dt
from decimal import Decimal
from typing import TYPE_CHECKING, Literal

from inturn.apps import stock
from inturn.apps.keeping import reading, reports, values
from inturn.apps.keeping.reports import ALL, AS_OF, SINCE, UNTIL, Parameter, Report, Rows
from inturn.apps.keeping.sorting import sorted_on_disk
from inturn.apps.keeping.tally import Entry
from inturn.apps.stock.products import Product

if TYPE_CHECKING:
    from inturn import System


def _levels(
    system: System,
    product: str | None,
    location: str | None,
    below: Decimal | None,
    by: str,
    as_of: dt.date | None,
    unused: bool,
) -> Rows:
    if below is not None:
        values.check_amount(below)
    every = reports.total_rows(Product, system, product, location, as_of, unused)
    rows = (row for row in every if below is None or row[2] < below)
    return sorted_on_disk(rows, lambda row: (row[1], row[0])) if by == "location" else rows


def _movements(
    system: System, product: str | None, location: str | None, since: dt.date | None, until: dt.date | None
) -> Rows:
    states = reports.named_keepers(system, Product, product, location)
    return (
        (
            *(entry.date, *values.split_key(entry.key), entry.operation, entry.change, entry.total),
            *(reports.counterparty(Product, entry), entry.name, entry.id, entry.memo),
        )
        for entry in reading.movements(system, states, since, until)
    )


def _differences(
    system: System, product: str | None, location: str | None, since: dt.date | None, until: dt.date | None
) -> Rows:
    reports.named_keepers(system, Product, product, location)  # refuses a name that the store does not have

    def row(entry: Entry) -> tuple[object, ...]:
        counted = entry.amount if entry.operation == "count" else None
        expected = None if counted is None else values.subtract(counted, entry.change)
        return entry.date, *values.split_key(entry.key), expected, counted, entry.change, entry.id, entry.memo

    return map(row, stock.differences(system, product, location=location, since=since, until=until))


_WHICH = (reports.one_holder(Product), reports.one_qualifier(Product))

REPORTS = (
    Report(
        "levels",
        "Each product's level, and how much of it is reserved.",
        [
            *_WHICH,
            Parameter("below", Decimal, "Only levels below this.", metavar="QUANTITY"),
            Parameter("by", Literal["product", "location"], "What to sort by.", default="product"),
            AS_OF,
            ALL,
        ],
        ("product", "location", "quantity", "reserved"),
        _levels,
    ),
    reports.holds_report(Product),
    reports.history_report(Product),
    Report(
        "movements",
        "Every change of a level in a period, and every count.",
        [*_WHICH, SINCE, UNTIL],
        ("date", "product", "location", "operation", "change", "level", "counterparty", "name", "id", "memo"),
        _movements,
    ),
    Report(
        "differences",
        "The counts of a period that did not find the expected level.",
        [*_WHICH, SINCE, UNTIL],
        ("date", "product", "location", "expected", "counted", "difference", "id", "memo"),
        _differences,
    ),
)
