"""The HTTP routes of the ledger's and the stock keeper's reports."""

import io
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from decimal import Decimal
from typing import IO, Annotated, Any, Literal, TextIO

import msgspec
from starlette.responses import Response, StreamingResponse

from inturn import System
from inturn.apps.keeping.findings import Audit
from inturn.apps.keeping.keeper import Keeper, terms_of
from inturn.apps.keeping.reports import Parameter, Report, Rows, audit_as_json
from inturn.toolkit import encode, write_csv
from inturn.web import Exchange, NoQuery, Route

_IN_MEMORY_BYTES = 1 << 20


def report_routes(book: str, actor: type[Keeper], reports: Iterable[Report]) -> list[Route]:
    """A route `/BOOK/NAME` for each report."""
    # A route's name is its `operationId`, so the two that are called "history" need names of their own.
    names = {"history": f"{terms_of(actor).holder}_history"}
    return [_route(book, report, names.get(report.name, report.name.replace("-", "_"))) for report in reports]


def audit_route(book: str, actor: type[Keeper], audit: Callable[[System], Audit], about: str) -> Route:
    def endpoint(exchange: Exchange, _: NoQuery) -> object:
        return audit_as_json(actor, audit(exchange.system))

    endpoint.__name__, endpoint.__doc__ = f"{book}_audit", about
    return Route("GET", f"/{book}/audit", endpoint, NoQuery, {200: dict[str, Any]})


def _route(book: str, report: Report, name: str) -> Route:
    def endpoint(exchange: Exchange, query: Any) -> Response:
        given = msgspec.structs.asdict(query)
        if query.format not in report.texts:
            return send_table(report.columns, report.read(exchange.system, given), query.format)
        lines = report.read_text(exchange.system, given, query.format)
        return _spooled(lambda out: out.writelines(lines), "text/plain")

    endpoint.__name__, endpoint.__doc__ = name, report.about
    formats: Any = Literal[("json", "csv", *report.texts)]
    fields = [*map(_field, report.parameters), ("format", formats, "json")]
    # A misspelt parameter is refused, because without `as_of` the answer would be today's.
    query = msgspec.defstruct(name, fields, kw_only=True, forbid_unknown_fields=True)
    media_types = ("text/csv", "text/plain") if report.texts else ("text/csv",)
    answers = {200: list[dict[str, Any]]}
    return Route("GET", f"/{book}/{report.name}", endpoint, query, answers, media_types=media_types)


def _field(parameter: Parameter) -> tuple[str, Any, Any]:
    may_be_none = parameter.default is None and not parameter.is_required
    kind: Any = Annotated[
        parameter.type | None if may_be_none else parameter.type, msgspec.Meta(description=parameter.about)
    ]
    return parameter.name, kind, msgspec.NODEFAULT if parameter.is_required else parameter.default


def send_table(header: Sequence[str], rows: Rows, format: str) -> Response:
    plain = ([f"{cell:f}" if isinstance(cell, Decimal) else cell for cell in row] for row in rows)

    def write_json(out: TextIO) -> None:
        out.write("[")
        for number, row in enumerate(plain):
            out.write(",\n" * bool(number) + encode(dict(zip(header, row, strict=True))).decode())
        out.write("]")

    if format == "json":
        return _spooled(write_json, "application/json")
    texts = ([msgspec.to_builtins(cell) for cell in row] for row in plain)
    return _spooled(lambda out: write_csv(out, header, texts), "text/csv")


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
