"""The reports of the ledger and the stock keeper. They have the columns of the commands of the same names."""

import datetime as dt
import io
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from decimal import Decimal
from functools import wraps
from itertools import islice
from typing import IO, Annotated, Any, Literal, TextIO

from msgspec import Meta, Struct, to_builtins
from starlette.exceptions import HTTPException
from starlette.responses import Response, StreamingResponse

from inturn.apps import Account, Product, ledger, reports, stock
from inturn.apps.keeping.keeper import Keeper
from inturn.apps.keeping.values import check_amount
from inturn.core.codec import encode
from inturn.toolkit import write_csv
from inturn.web.exchange import Exchange, NoQuery, Operation

Rows = list[dict[str, Any]]
_IN_MEMORY_BYTES = 1 << 20


class Report(Struct, kw_only=True, forbid_unknown_fields=True):
    """A misspelt parameter is refused, because without `as_of` the answer would be today's."""

    format: Literal["json", "csv"] = "json"


class Period(Report, kw_only=True):
    since: dt.date | None = None
    until: dt.date | None = None


class AsOf(Report, kw_only=True):
    as_of: Annotated[dt.date | None, Meta(description="At the end of this day.")] = None


class Totals(AsOf, kw_only=True):
    all: Annotated[bool, Meta(description="Also keys that had nothing but refusals, or nothing yet.")] = False


class BalancesQuery(Totals, kw_only=True):
    account: str | None = None
    currency: str | None = None


class LevelsQuery(Totals, kw_only=True):
    product: str | None = None
    location: str | None = None
    below: Decimal | None = None
    by: Literal["product", "location"] = "product"


class Statement(Period, kw_only=True):
    by: Literal["date", "turn"] = "date"
    order: Literal["oldest", "newest"] = "oldest"
    refusals: bool = True
    after: Annotated[str | None, Meta(description="The `position` of the last line that you have.")] = None
    limit: Annotated[int, Meta(ge=1, le=2**62)] | None = None


class AccountQuery(Statement, kw_only=True):
    account: str
    currency: str | None = None


class ProductQuery(Statement, kw_only=True):
    product: str
    location: str | None = None


class JournalQuery(Struct, forbid_unknown_fields=True):
    since: dt.date | None = None
    until: dt.date | None = None
    format: Literal["json", "csv", "beancount"] = "json"


class MovementsQuery(Period, kw_only=True):
    product: str | None = None
    location: str | None = None


def balances(exchange: Exchange, query: BalancesQuery) -> Response:
    """Each account's balance, and how much of it is held."""
    table = reports.totals(
        exchange.system, Account, query.account, query.currency, as_of=query.as_of, unused=query.all
    )
    return send_table(table, query.format)


def account_history(exchange: Exchange, query: AccountQuery) -> Response:
    """An account's statement."""
    return _statement(exchange, Account, query.account, query.currency, query)


def trial_balance(exchange: Exchange, query: AsOf) -> Response:
    """Every account's debits and credits. Each currency's balances sum to zero."""
    return send_table(reports.trial_balance(exchange.system, query.as_of), query.format)


def journal(exchange: Exchange, query: JournalQuery) -> Response:
    """Every movement of a period in double entry."""
    days = reports.period(query.since, query.until)
    if query.format != "beancount":
        return send_table(reports.journal(exchange.system, days), query.format)
    lines = ledger.beancount(exchange.system, since=days.since, until=days.until)
    return _spooled(lambda out: out.writelines(lines), "text/plain")


def ledger_audit(exchange: Exchange, _: NoQuery) -> object:
    """Recompute every account, and check every transaction."""
    return reports.audit_as_json(Account, ledger.audit(exchange.system))


def levels(exchange: Exchange, query: LevelsQuery) -> Response:
    """Each product's level, and how much of it is reserved."""
    if query.below is not None:
        check_amount(query.below)
    table = reports.totals(
        exchange.system,
        Product,
        query.product,
        query.location,
        as_of=query.as_of,
        unused=query.all,
        below=query.below,
        by_qualifier=query.by == "location",
    )
    return send_table(table, query.format)


def product_history(exchange: Exchange, query: ProductQuery) -> Response:
    """A product's statement."""
    return _statement(exchange, Product, query.product, query.location, query)


def movements(exchange: Exchange, query: MovementsQuery) -> Response:
    """Every change of a level in a period, and every count."""
    days = reports.period(query.since, query.until)
    return send_table(reports.movements(exchange.system, query.product, query.location, days), query.format)


def differences(exchange: Exchange, query: MovementsQuery) -> Response:
    """The counts of a period that did not find the expected level."""
    days = reports.period(query.since, query.until)
    return send_table(reports.differences(exchange.system, query.product, query.location, days), query.format)


def stock_audit(exchange: Exchange, _: NoQuery) -> object:
    """Recompute every product, and check every order."""
    return reports.audit_as_json(Product, stock.audit(exchange.system))


_OPERATIONS = {
    "Account": (
        Operation("GET", "/ledger/balances", balances, BalancesQuery, {200: Rows}),
        Operation("GET", "/ledger/history", account_history, AccountQuery, {200: Rows}),
        Operation("GET", "/ledger/trial-balance", trial_balance, AsOf, {200: Rows}),
        Operation("GET", "/ledger/journal", journal, JournalQuery, {200: Rows}),
        Operation("GET", "/ledger/audit", ledger_audit, NoQuery, {200: dict[str, Any]}),
    ),
    "Product": (
        Operation("GET", "/stock/levels", levels, LevelsQuery, {200: Rows}),
        Operation("GET", "/stock/history", product_history, ProductQuery, {200: Rows}),
        Operation("GET", "/stock/movements", movements, MovementsQuery, {200: Rows}),
        Operation("GET", "/stock/differences", differences, MovementsQuery, {200: Rows}),
        Operation("GET", "/stock/audit", stock_audit, NoQuery, {200: dict[str, Any]}),
    ),
}


def _only_for(name: str, operation: Operation) -> Operation:
    @wraps(operation.endpoint)
    def endpoint(exchange: Exchange, query: Any) -> object:
        if not _has(exchange, name):
            raise HTTPException(404, f"this app has no inturn.apps.{name}, so it has no such report")
        return operation.endpoint(exchange, query)

    return operation._replace(endpoint=endpoint)


OPERATIONS = [_only_for(name, operation) for name, own in _OPERATIONS.items() for operation in own]


def documented(exchange: Exchange) -> list[Operation]:
    """The reports that this app has."""
    return [operation for name, own in _OPERATIONS.items() if _has(exchange, name) for operation in own]


def with_formats(document: dict[str, Any]) -> dict[str, Any]:
    """Add to an OpenAPI document the media types, other than JSON, that `format` chooses."""
    for operation in OPERATIONS:
        if operation.query is not NoQuery and (path := document["paths"].get(operation.path)):
            for media_type in ["text/csv"] + ["text/plain"] * (operation.query is JournalQuery):
                path["get"]["responses"]["200"]["content"][media_type] = {"schema": {"type": "string"}}
    return document


def _has(exchange: Exchange, name: str) -> bool:
    actor = exchange.internals.types.get(name)
    return actor is not None and issubclass(actor.cls, Keeper)


def _statement(
    exchange: Exchange, actor: type[Keeper], holder: str, qualifier: str | None, query: Statement
) -> Response:
    header, rows = reports.history(
        exchange.system,
        actor,
        holder,
        qualifier,
        reports.period(query.since, query.until),
        by=query.by,
        newest_first=query.order == "newest",
        refusals=query.refusals,
        after=query.after,
    )
    return send_table(reports.Table(header, islice(rows, query.limit)), query.format)


def send_table(table: reports.Table, format: str) -> Response:
    rows = ([f"{cell:f}" if isinstance(cell, Decimal) else cell for cell in row] for row in table.rows)

    def write_json(out: TextIO) -> None:
        out.write("[")
        for number, row in enumerate(rows):
            out.write(",\n" * bool(number) + encode(dict(zip(table.header, row, strict=True))).decode())
        out.write("]")

    if format == "json":
        return _spooled(write_json, "application/json")
    texts = ([to_builtins(cell) for cell in row] for row in rows)
    return _spooled(lambda out: write_csv(out, table.header, texts), "text/csv")


def _spooled(write: Callable[[TextIO], object], media_type: str) -> Response:
    """Write the whole body before sending any, so that a failed read is an error and not a shorter report."""
    with ExitStack() as stack:
        file = stack.enter_context(tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES))
        out = io.TextIOWrapper(file, encoding="utf-8", newline="")
        write(out)
        out.detach()
        stack.pop_all()
    return StreamingResponse(_chunks(file), media_type=media_type)


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(_IN_MEMORY_BYTES):
            yield chunk
