"""The inspector's report pages: one page of a table with its sums, or all of it as CSV."""

import datetime as dt
from collections.abc import Sequence
from decimal import Decimal
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from inturn.apps.keeping import reports
from inturn.apps.keeping.keeper import Keeper, terms_of
from inturn.apps.keeping.reports import Rows
from inturn.apps.keeping.sorting import sorted_on_disk
from inturn.apps.keeping.values import ZERO, add, check_amount, subtract
from inturn.apps.keeping.web.reports import send_table
from inturn.web import Exchange, Route

PAGE = 50


class SheetQuery(Struct, forbid_unknown_fields=True):
    as_of: dt.date | None = None
    after: Annotated[int, Meta(ge=0)] = 0  # how many rows the pages before have
    format: Literal["page", "csv"] = "page"


class TotalsQuery(SheetQuery):
    qualifier: str | None = None
    below: Decimal | None = None  # of what is available
    order: Literal["name", "most", "least"] = "name"


def totals_route(book: str, actor: type[Keeper]) -> Route:
    """Each key's total, and how much of it is held and available."""
    terms = terms_of(actor)
    header = (terms.holder, terms.qualifier, terms.total, terms.held, "available")

    def totals(exchange: Exchange, query: TotalsQuery) -> object:
        below = query.below
        if below is not None:
            check_amount(below.copy_abs())
        every = reports.total_rows(actor, exchange.system, None, query.qualifier, query.as_of, False)
        rows: Rows = ((*row, subtract(row[2], row[3])) for row in every)
        if below is not None:
            rows = (row for row in rows if row[4] < below)
        if query.order != "name":
            rows = sorted_on_disk(rows, lambda row: row[2].copy_negate() if query.order == "most" else row[4])
        # Only a currency is worth summing by: there are as many products as rows, or nearly.
        return sheet(header, rows, query, "currency" if "currency" in header else None)

    return Route("GET", f"/inspector/{book}/totals", totals, TotalsQuery)


def sheet(header: Sequence[str], rows: Rows, query: SheetQuery, sum_by: str | None) -> object:
    """The sums are of all rows, for each value in the column `sum_by`. The figures come after that column."""
    if query.format == "csv":
        return send_table(header, rows, "csv")
    at = header.index(sum_by) if sum_by else None
    sums: dict[str, list[Decimal]] = {}
    page, count = [], 0
    for count, row in enumerate(rows, 1):
        if query.after < count <= query.after + PAGE:
            page.append(plain(dict(zip(header, row, strict=True))))
        if at is not None:
            figures = row[at + 1 :]
            sums[row[at]] = [*map(add, sums.get(row[at], [ZERO] * len(figures)), figures)]
    return {
        "items": page,
        "count": count,
        "next": query.after + PAGE if count > query.after + PAGE else None,
        "sums": [plain(dict(zip(header[at:], (unit, *sums[unit]), strict=True))) for unit in sorted(sums)],
    }


def plain(values: dict[str, Any]) -> dict[str, Any]:
    """With each Decimal written out, since JSON would have 0E-8 for 0.00000000."""
    return {name: f"{value:f}" if isinstance(value, Decimal) else value for name, value in values.items()}
