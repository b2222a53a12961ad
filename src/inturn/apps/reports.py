"""The reports as tables, so that the command line and HTTP have the same columns. Rows are read as they are used."""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from inturn import InvalidValue
from inturn.apps import ledger, stock
from inturn.apps.keeping import reading, values
from inturn.apps.keeping.findings import Audit
from inturn.apps.keeping.keeper import Keeper, held_by, terms_of
from inturn.apps.keeping.sorting import sorted_on_disk
from inturn.apps.keeping.tally import Entry
from inturn.apps.stock.products import Product

if TYPE_CHECKING:
    from inturn import System

_NAMES_SHOWN = 20


class Table(NamedTuple):
    header: Sequence[str]
    rows: Iterable[Sequence[object]]


class Period(NamedTuple):
    since: dt.date | None = None
    until: dt.date | None = None


def period(since: dt.date | None, until: dt.date | None) -> Period:
    if since and until and since > until:
        raise InvalidValue(f"the first day, {since}, is after the last, {until}")
    return Period(since, until)


def key_of(actor: type[Keeper], holder: str, qualifier: str = "") -> str:
    try:
        return values.make_key(holder, qualifier)
    except InvalidValue as error:
        raise InvalidValue(f"cannot use the {terms_of(actor).holder} {holder[:80]!r}: {error}") from None


def totals(
    system: System,
    actor: type[Keeper],
    holder: str | None,
    qualifier: str | None,
    *,
    as_of: dt.date | None,
    unused: bool,
    below: Decimal | None = None,
    by_qualifier: bool = False,
) -> Table:
    """Balances or levels."""
    terms = terms_of(actor)
    states = reading.totals(system, _keepers(system, actor, holder, qualifier), as_of, unused)
    rows: Iterable[Sequence[object]] = (
        (
            *values.split_key(state.key),
            state.total,
            held_by(reading.without_lapsed_holds(state, system.now, as_of)),
        )
        for state in states
        if below is None or state.total < below
    )
    if by_qualifier:
        rows = sorted_on_disk(rows, lambda row: (row[1], row[0]))
    return Table(
        (terms.holder, terms.qualifier, "quantity" if actor is Product else "balance", terms.held), rows
    )


def holds(system: System, actor: type[Keeper], holder: str | None) -> Table:
    terms = terms_of(actor)
    rows = (
        (*values.split_key(state.key), name, amount, expires)
        for state in _keepers(system, actor, holder, None)
        for name, (amount, expires) in reading.without_lapsed_holds(state, system.now).holds.items()
    )
    return Table((terms.holder, terms.qualifier, "name", terms.amount, "expires"), rows)


def history(
    system: System, actor: type[Keeper], holder: str, qualifier: str | None, days: Period, **options: Any
) -> Table:
    """One holder's statements, one after another. `options` are those of `ledger.history`."""
    terms = terms_of(actor)
    keys = [state.key for state in _keepers(system, actor, holder, qualifier)]
    if options.get("after") and len(keys) > 1:
        raise InvalidValue(f"a position belongs to one statement, so name the {terms.qualifier} too")
    rows = (
        (
            *(entry.date, values.split_key(key)[1], entry.operation, entry.amount, entry.change),
            *(entry.total, entry.held, _counterparty(actor, entry), entry.name),
            *(entry.status, entry.reason, entry.id, entry.at, entry.memo, entry.position),
        )
        for key in keys
        for entry in reading.statement(system, actor, key, *days, **options)
    )
    header = (
        *("date", terms.qualifier, "operation", terms.amount, "change", terms.total, terms.held),
        *("counterparty", "name", "status", "reason", "id", "at", "memo", "position"),
    )
    return Table(header, rows)


def trial_balance(system: System, as_of: dt.date | None) -> Table:
    rows = map(msgspec.structs.astuple, ledger.trial_balance(system, as_of=as_of))
    return Table(ledger.TrialRow.__struct_fields__, rows)


def journal(system: System, days: Period) -> Table:
    rows = (
        (
            *(posting.entry, posting.date, posting.operation, posting.id, posting.kind, posting.account),
            posting.currency,
            *((None, posting.change) if posting.change > 0 else (posting.change.copy_abs(), None)),
            posting.memo,
        )
        for posting in ledger.journal(system, since=days.since, until=days.until)
    )
    return Table(
        ("entry", "date", "operation", "id", "kind", "account", "currency", "debit", "credit", "memo"), rows
    )


def movements(system: System, product: str | None, location: str | None, days: Period) -> Table:
    rows = (
        (
            *(entry.date, *values.split_key(entry.key), entry.operation, entry.change, entry.total),
            *(_counterparty(Product, entry), entry.name, entry.id, entry.memo),
        )
        for entry in reading.movements(system, _keepers(system, Product, product, location), *days)
    )
    header = (
        "date",
        "product",
        "location",
        "operation",
        "change",
        "level",
        "counterparty",
        "name",
        "id",
        "memo",
    )
    return Table(header, rows)


def differences(system: System, product: str | None, location: str | None, days: Period) -> Table:
    _keepers(system, Product, product, location)  # refuses a name that the store does not have
    rows = (
        (
            *(entry.date, *values.split_key(entry.key), values.subtract(entry.amount or 0, entry.change)),
            *(entry.amount, entry.change, entry.id, entry.memo),
        )
        for entry in stock.differences(system, product, location=location, since=days.since, until=days.until)
    )
    return Table(("date", "product", "location", "expected", "counted", "difference", "id", "memo"), rows)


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


def _counterparty(actor: type[Keeper], entry: Entry) -> str:
    """The part of the other key that differs: the account, or the location."""
    other = reading.parts_of(entry.counterparty) if entry.counterparty else None
    return other[1 - terms_of(actor).unit] if other else ""


def _keepers(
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
