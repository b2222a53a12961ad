"""`inturn ledger`."""

from functools import partial
from typing import Annotated

import typer

from inturn.apps import LEDGER, Account, ledger
from inturn.cli import keeping
from inturn.cli.apply import apply_command
from inturn.cli.common import (
    DEFAULT_STORE,
    AppOption,
    Format,
    FormatOption,
    JsonOption,
    StoreOption,
    read_store,
)
from inturn.cli.keeping import (
    DateOption,
    ExpiresOption,
    IdOption,
    Operation,
    SinceOption,
    UntilOption,
    amount_of,
    day_of,
    duration_of,
    name_of,
    operate,
)

commands = typer.Typer(no_args_is_help=True, help="Accounts that never go below zero.")
commands.command("apply")(apply_command(LEDGER))

Holder = Annotated[str, typer.Argument(metavar="ACCOUNT", help="Its name, which is any text.")]
OneOrAll = Annotated[str | None, typer.Argument(metavar="ACCOUNT", help="Only this account.")]
Amount = Annotated[str, typer.Argument(metavar="AMOUNT", help="Such as 1200.50.")]
Name = Annotated[str, typer.Argument(metavar="NAME", help="Your name for the hold.")]
Currency = Annotated[str, typer.Option("--currency", metavar="CODE", help="The account's currency, if any.")]

_key = partial(keeping.key_of, Account)


@commands.command()
def balances(
    account: OneOrAll = None, format: FormatOption = Format.table, store: StoreOption = DEFAULT_STORE
) -> None:
    """List balances, and how much of each is held."""
    keeping.show_levels(Account, store, account, format, "balance")


@commands.command()
def holds(
    account: OneOrAll = None, format: FormatOption = Format.table, store: StoreOption = DEFAULT_STORE
) -> None:
    """List the open holds."""
    keeping.show_holds(Account, store, account, format)


@commands.command()
def history(
    account: Holder,
    currency: Annotated[str | None, typer.Option(metavar="CODE", help="Only this currency.")] = None,
    since: SinceOption = None,
    until: UntilOption = None,
    format: FormatOption = Format.table,
    store: StoreOption = DEFAULT_STORE,
) -> None:
    """Print an account's statement, refusals included."""
    keeping.show_history(Account, store, account, currency, (since, until), format)


@commands.command()
def audit(as_json: JsonOption = False, store: StoreOption = DEFAULT_STORE) -> None:
    """Recompute every account. Exit 1 on a difference."""
    with read_store(store) as system:
        keeping.show_audit(Account, ledger.audit(system), as_json)


@commands.command(cls=Operation)
def deposit(
    account: Holder,
    amount: Amount,
    currency: Currency = "",
    date: DateOption = None,
    id: IdOption = None,
    as_json: JsonOption = False,
    store: StoreOption = DEFAULT_STORE,
    app: AppOption = None,
) -> None:
    """Add money to an account."""
    message = Account.deposit(_key(account, currency), amount_of(amount), date=day_of(date))
    operate(store, app, message, "balance", id, as_json)


@commands.command(cls=Operation)
def withdraw(
    account: Holder,
    amount: Amount,
    currency: Currency = "",
    date: DateOption = None,
    id: IdOption = None,
    as_json: JsonOption = False,
    store: StoreOption = DEFAULT_STORE,
    app: AppOption = None,
) -> None:
    """Take money out, if that much is available."""
    message = Account.withdraw(_key(account, currency), amount_of(amount), date=day_of(date))
    operate(store, app, message, "balance", id, as_json)


@commands.command(cls=Operation)
def transfer(
    account: Annotated[str, typer.Argument(metavar="FROM", help="The account that pays.")],
    to: Annotated[str, typer.Argument(metavar="TO", help="The account that gets it.")],
    amount: Amount,
    currency: Currency = "",
    date: DateOption = None,
    id: IdOption = None,
    as_json: JsonOption = False,
    store: StoreOption = DEFAULT_STORE,
    app: AppOption = None,
) -> None:
    """Move money from one account to another."""
    message = Account.transfer(
        _key(account, currency), _key(to, currency), amount_of(amount), date=day_of(date)
    )
    operate(store, app, message, "balance", id, as_json)


@commands.command(cls=Operation)
def hold(
    account: Holder,
    name: Name,
    amount: Amount,
    currency: Currency = "",
    expires_in: ExpiresOption = None,
    id: IdOption = None,
    as_json: JsonOption = False,
    store: StoreOption = DEFAULT_STORE,
    app: AppOption = None,
) -> None:
    """Set money aside under a name."""
    message = Account.hold(
        _key(account, currency), name_of(name), amount_of(amount), expires_in=duration_of(expires_in)
    )
    operate(store, app, message, "available", id, as_json)


@commands.command(cls=Operation)
def capture(
    account: Holder,
    name: Name,
    amount: Annotated[str | None, typer.Argument(metavar="AMOUNT", help="A part. The rest is freed.")] = None,
    to: Annotated[
        str | None, typer.Option(metavar="ACCOUNT", help="Who gets it.", show_default="it leaves the ledger")
    ] = None,
    currency: Currency = "",
    date: DateOption = None,
    id: IdOption = None,
    as_json: JsonOption = False,
    store: StoreOption = DEFAULT_STORE,
    app: AppOption = None,
) -> None:
    """End a hold by taking all or part of it."""
    message = Account.capture(
        _key(account, currency),
        name_of(name),
        None if amount is None else amount_of(amount),
        to=None if to is None else _key(to, currency),
        date=day_of(date),
    )
    operate(store, app, message, "balance", id, as_json)


@commands.command()
def release(
    account: Holder,
    name: Name,
    currency: Currency = "",
    id: IdOption = None,
    as_json: JsonOption = False,
    store: StoreOption = DEFAULT_STORE,
    app: AppOption = None,
) -> None:
    """End a hold and free its money."""
    operate(store, app, Account.release(_key(account, currency), name_of(name)), "freed", id, as_json)
