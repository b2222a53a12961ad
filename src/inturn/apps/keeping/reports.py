"""The form of a report, and the reports that the ledger and the stock keeper have in common.

A report is declared once. Its command and its HTTP route are both built from that declaration, so they take the
same parameters and give the same columns.
"""

from __future__ import annotations

import datetime as dt
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import chain, islice
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

import msgspec

from inturn import InvalidValue
from inturn.apps.keeping import reading, values
from inturn.apps.keeping.findings import Audit
from inturn.apps.keeping.keeper import Keeper, held_by, terms_of
from inturn.apps.keeping.tally import Entry

if TYPE_CHECKING:
    from inturn import System

Rows = Iterable[Sequence[Any]]

_NAMES_SHOWN = 20


@dataclass(frozen=True)
class Parameter:
    """What a report can be asked. It is `--as-of` in a command, and `as_of=` in a URL.

    Attributes:
        name: As in a URL.
        type: Of a value that is given: `str`, `bool`, `date`, `Decimal`, a `Literal` or a bounded `int`.
        about: One sentence of help.
        default: The value if none is given.
        metavar: What a command's help calls the value.
        is_required: Whether it must be given.
        is_argument: Whether a command takes it by its place, with no flag.
        switch: If a command has a flag with no value in its place: that flag, the value that it means, and its help.
        is_for_pages: Whether it only chooses a page. A command has no pages, so it leaves this at its default.
    """

    name: str
    type: Any
    about: str
    default: Any = None
    metavar: str = ""
    is_required: bool = False
    is_argument: bool = False
    switch: tuple[str, Any, str] | None = None
    is_for_pages: bool = False


@dataclass(frozen=True)
class Report:
    """A table that is read from a store.

    Attributes:
        name: Of its command and its route.
        about: One sentence of help.
        parameters: Arguments come first.
        columns: The header.
        rows: `rows(system, *values)`, with a value for each parameter in order. Call `read` instead.
        page_columns: How many of the last columns serve only to ask for the next page. A command leaves them out.
        with_totals: Adds rows of sums for a person who reads a table. The other formats have none.
        texts: Further formats by name. Each takes the same as `rows`, and gives lines with their endings.
    """

    name: str
    about: str
    parameters: Sequence[Parameter]
    columns: Sequence[str]
    rows: Callable[..., Rows]
    page_columns: int = 0
    with_totals: Callable[[Rows], Rows] = iter
    texts: Mapping[str, Callable[..., Iterable[str]]] = field(default_factory=dict)

    def read(self, system: System, given: Mapping[str, Any]) -> Rows:
        """The rows, which are read as they are used. `given` has values by name, and may lack any with a default."""
        return self.rows(system, *self._values(given))

    def read_text(self, system: System, given: Mapping[str, Any], format: str) -> Iterable[str]:
        """The lines of the report in one of its `texts`."""
        return self.texts[format](system, *self._values(given))

    def _values(self, given: Mapping[str, Any]) -> list[Any]:
        check_period(given.get("since"), given.get("until"))
        return [given.get(each.name, each.default) for each in self.parameters]


class Table(NamedTuple):
    header: Sequence[str]
    rows: Rows


SINCE = Parameter("since", dt.date, "The first day.", metavar="YYYY-MM-DD")
UNTIL = Parameter("until", dt.date, "The last day.", metavar="YYYY-MM-DD")
AS_OF = Parameter("as_of", dt.date, "At the end of this day.", metavar="YYYY-MM-DD")
ALL = Parameter("all", bool, "Also keys that had nothing but refusals, or nothing yet.", default=False)
_OF_A_STATEMENT = (
    Parameter("by", Literal["date", "turn"], "In order of date, or in the order taken.", default="date"),
    Parameter(
        "order",
        Literal["oldest", "newest"],
        "Start from the newest line.",
        default="oldest",
        switch=("--newest-first", "newest", "Start from the end."),
    ),
    Parameter(
        "refusals",
        bool,
        "What was refused is shown unless you turn this off.",
        default=True,
        switch=("--no-refusals", False, "Leave out what was refused."),
    ),
    Parameter("after", str, "The `position` of the last line that you have.", is_for_pages=True),
    Parameter(
        "limit", Annotated[int, msgspec.Meta(ge=1, le=2**62)], "At most this many lines.", is_for_pages=True
    ),
)


def one_holder(actor: type[Keeper]) -> Parameter:
    name = terms_of(actor).holder
    return Parameter(name, str, f"Only this {name}.", metavar=name.upper(), is_argument=True)


def one_qualifier(actor: type[Keeper]) -> Parameter:
    name = terms_of(actor).qualifier
    return Parameter(name, str, f"Only this {name}.", metavar="CODE" if name == "currency" else "NAME")


def holds_report(actor: type[Keeper]) -> Report:
    terms = terms_of(actor)

    def rows(system: System, holder: str | None) -> Rows:
        return (
            (*values.split_key(state.key), name, amount, expires)
            for state in named_keepers(system, actor, holder, None)
            for name, (amount, expires) in reading.without_lapsed_holds(state, system.now).holds.items()
        )

    columns = (terms.holder, terms.qualifier, "name", terms.amount, "expires")
    return Report(f"{terms.hold}s", f"The open {terms.hold}s.", [one_holder(actor)], columns, rows)


def history_report(actor: type[Keeper]) -> Report:
    """One holder's statements, one after another."""
    terms = terms_of(actor)

    def rows(
        system: System,
        holder: str,
        qualifier: str | None,
        since: dt.date | None,
        until: dt.date | None,
        by: reading.By,
        order: str,
        refusals: bool,
        after: str | None,
        limit: int | None,
    ) -> Rows:
        keys = [state.key for state in named_keepers(system, actor, holder, qualifier)]
        if after and len(keys) > 1:
            raise InvalidValue(f"a position belongs to one statement, so name the {terms.qualifier} too")
        options: dict[str, Any] = {"newest_first": order == "newest", "refusals": refusals, "after": after}
        lines = (
            statement_row(actor, entry)
            for key in keys
            for entry in reading.statement(system, actor, key, since, until, by=by, **options)
        )
        return islice(lines, limit)

    holder = Parameter(
        terms.holder, str, "Its name.", metavar=terms.holder.upper(), is_required=True, is_argument=True
    )
    return Report(
        "history",
        f"The statement of one {terms.holder}, refusals included.",
        [holder, one_qualifier(actor), SINCE, UNTIL, *_OF_A_STATEMENT],
        (
            *("date", terms.qualifier, "operation", terms.amount, "change", terms.total, terms.held),
            *("counterparty", "name", "status", "reason", "id", "at", "memo", "short_by", "position"),
        ),
        rows,
        page_columns=1,
    )


def statement_row(actor: type[Keeper], entry: Entry) -> tuple[Any, ...]:
    qualifier = (reading.parts_of(entry.key) or ("", ""))[1]
    return (
        *(entry.date, qualifier, entry.operation, entry.amount, entry.change),
        *(entry.total, entry.held, counterparty(actor, entry), entry.name),
        *(entry.status, entry.reason, entry.id, entry.at, entry.memo, entry.short_by, entry.position),
    )


def total_rows(
    actor: type[Keeper],
    system: System,
    holder: str | None,
    qualifier: str | None,
    as_of: dt.date | None,
    unused: bool,
) -> Iterator[tuple[str, str, Decimal, Decimal]]:
    """Each key's holder, qualifier and total, and how much of that is held."""
    return (
        (*values.split_key(state.key), state.total, held_by(state))
        for state in reading.totals(system, named_keepers(system, actor, holder, qualifier), as_of, unused)
    )


def audit_totals(actor: type[Keeper], found: Audit) -> Table:
    terms = terms_of(actor)
    figures = ["put_in", "taken_out", "adjusted", "in_flight", "total", "held"]
    if "count" not in terms.operations:
        figures.remove("adjusted")
    header = [terms.unit_name, *(terms.held if name == "held" else name for name in figures)]
    return Table(
        header, ([unit, *(getattr(sums, name) for name in figures)] for unit, sums in found.totals.items())
    )


def audit_as_json(actor: type[Keeper], found: Audit) -> dict[str, object]:
    header, rows = audit_totals(actor, found)
    sums = [dict(zip(header, (row[0], *(f"{each:f}" for each in row[1:])), strict=True)) for row in rows]
    return {"ok": found.ok, **msgspec.structs.asdict(found), "totals": sums}


def check_period(since: dt.date | None, until: dt.date | None) -> None:
    if since and until and since > until:
        raise InvalidValue(f"the first day, {since}, is after the last, {until}")


def key_of(actor: type[Keeper], holder: str, qualifier: str = "") -> str:
    try:
        return values.make_key(holder, qualifier)
    except InvalidValue as error:
        raise InvalidValue(f"cannot use the {terms_of(actor).holder} {holder[:80]!r}: {error}") from None


def counterparty(actor: type[Keeper], entry: Entry) -> str:
    """The part of the other key that differs: the account, or the location."""
    other = reading.parts_of(entry.counterparty) if entry.counterparty else None
    return other[1 - terms_of(actor).unit] if other else ""


def named_keepers(
    system: System, actor: type[Keeper], holder: str | None, qualifier: str | None
) -> Iterator[Keeper]:
    """The states that match. A name that matches none is refused, since it is most likely a typing mistake."""
    terms = terms_of(actor)
    if holder is not None:
        key_of(actor, holder)
    states = (
        state
        for state in reading.keepers(system, actor, holder)
        if qualifier is None or values.split_key(state.key)[1] == qualifier.strip()
    )
    if (first := next(states, None)) is not None:
        return chain([first], states)
    if holder is None:
        if qualifier is None:
            return iter(())
        raise InvalidValue(f"this store has no {terms.qualifier} {qualifier.strip()!r}")
    others = islice(reading.keepers(system, actor, holder), _NAMES_SHOWN)
    if known := ", ".join(repr(values.split_key(state.key)[1]) for state in others):
        raise InvalidValue(f"{holder!r} has no {terms.qualifier} {qualifier!r}; it has {known}")
    raise InvalidValue(f"this store has no {terms.holder} {holder.strip()!r}")
