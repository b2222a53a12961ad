"""The commands of `inturn ledger` for transactions."""

from decimal import Decimal
from typing import Annotated

import typer

from inturn import InvalidValue, Refused
from inturn.apps import Account, Leg, Transaction
from inturn.apps.keeping import values
from inturn.apps.ledger.transactions import check_legs
from inturn.apps.reports import key_of
from inturn.cli import keeping
from inturn.cli.common import (
    DEFAULT_STORE,
    AppOption,
    Format,
    JsonOption,
    StoreOption,
    as_text,
    open_store,
    print_json,
    print_rows,
    read_store,
    say,
)
from inturn.cli.keeping import (
    DateOption,
    IdOption,
    MemoOption,
    Operation,
    amount_of,
    day_of,
    id_of,
    memo_of,
    name_of,
)

commands = typer.Typer()

OUTSIDE = "-"
Name = Annotated[str, typer.Argument(metavar="TRANSACTION", help="Your id for the transaction.")]


@commands.command(cls=Operation)
def post(
    transaction: Name,
    legs: Annotated[
        list[str],
        typer.Argument(
            metavar="FROM TO AMOUNT[@CURRENCY]...",
            help="Three words for each leg, such as ann shop 90 ann fees 10. A - is outside the ledger.",
        ),
    ],
    currency: Annotated[str, typer.Option(metavar="CODE", help="For legs that name no currency.")] = "",
    only_open: Annotated[
        bool, typer.Option("--only-open", help="Refuse a payee that was never opened, or has another scale.")
    ] = False,
    date: DateOption = None,
    memo: MemoOption = "",
    id: IdOption = None,
    as_json: JsonOption = False,
    store: StoreOption = DEFAULT_STORE,
    app: AppOption = None,
) -> None:
    """Book several legs, all or none. Running it again is safe."""
    name, id = name_of(transaction), id_of(id)
    message = Transaction.post(
        name, _legs(legs, currency), memo=memo_of(memo), date=day_of(date), only_open=only_open
    )
    with open_store(store, app) as system:
        keeping.run(system, message, id, as_json, lambda _: ("Posted.", {}))


@commands.command(cls=Operation)
def reverse(
    transaction: Name,
    amounts: Annotated[
        list[str] | None,
        typer.Argument(metavar="[AMOUNT]...", help="One for each leg. By default, all that is left."),
    ] = None,
    date: DateOption = None,
    memo: MemoOption = "",
    id: IdOption = None,
    as_json: JsonOption = False,
    store: StoreOption = DEFAULT_STORE,
    app: AppOption = None,
) -> None:
    """Send all or part of a transaction back."""

    def describe(parts: list[Decimal]) -> tuple[str, dict[str, object]]:
        texts = [as_text(part) for part in parts]
        return f"Reversed: {', '.join(texts)}", {"reversed": texts}

    parts, id = [amount_of(amount) for amount in amounts] if amounts else None, id_of(id)
    message = Transaction.reverse(name_of(transaction), parts, memo=memo_of(memo), date=day_of(date))
    with open_store(store, app, create=False) as system:
        keeping.run(system, message, id, as_json, describe)


@commands.command("transaction")
def show(
    transaction: Name, as_json: JsonOption = False, store: StoreOption = DEFAULT_STORE, app: AppOption = None
) -> None:
    """Look up a transaction, with its legs and reversals."""
    with read_store(store, app) as system:
        found = system.state(Transaction, name_of(transaction))
    if found.status == "new":
        raise InvalidValue(f"this store has no transaction {found.key!r}")
    header, rows = ("from", "to", "currency", "amount", "reversed"), []
    for leg, part in zip(found.legs, found.reversed, strict=True):
        names = (values.split_key(key)[0] if key else None for key in (leg.source, leg.to))
        rows.append((*names, values.split_key(leg.source or leg.to or "")[1], leg.amount, part))
    facts = {name: getattr(found, name) for name in ("status", "reason", "account", "date", "memo")}
    if as_json:
        legs = [dict(zip(header, (*row[:3], *map(as_text, row[3:])), strict=True)) for row in rows]
        print_json({"transaction": found.key, **facts, "legs": legs})
        return
    for name, fact in facts.items():
        if fact:
            say(f"{name.capitalize()}: {as_text(fact)}")
    print_rows(Format.table, header, ((row[0] or OUTSIDE, row[1] or OUTSIDE, *row[2:]) for row in rows))


def _legs(words: list[str], currency: str) -> list[Leg]:
    if len(words) % 3:
        raise InvalidValue(f"each leg is three words, FROM TO AMOUNT, and these are {len(words)} words")
    legs = []
    for start in range(0, len(words), 3):
        amount, at, its = words[start + 2].partition("@")
        source, to = (
            None if name == OUTSIDE else key_of(Account, name, its if at else currency)
            for name in words[start : start + 2]
        )
        legs.append(Leg(source, to, amount_of(amount)))
    try:
        check_legs(legs)
    except Refused as refused:
        raise InvalidValue(f"cannot use these legs: {refused}") from None
    return legs
