"""`inturn ledger`."""

from functools import partial
from typing import Annotated

import typer

from inturn.apps import LEDGER, Account
from inturn.apps.ledger.accounts import check_scale
from inturn.apps.reports import key_of
from inturn.cli import keeping_reports, transactions
from inturn.cli.apply import apply_command
from inturn.cli.common import DEFAULT_STORE, AppOption, JsonOption, StoreOption
from inturn.cli.keeping import (
    DateOption,
    ExpiresOption,
    IdOption,
    KeepRestOption,
    MemoOption,
    Operation,
    amount_of,
    day_of,
    duration_of,
    memo_of,
    name_of,
    operate,
)

commands = typer.Typer(no_args_is_help=True, help="Accounts, transfers, holds and transactions.")
commands.command("apply")(apply_command(LEDGER))
commands.command("undo")(apply_command(LEDGER, is_undo=True))
commands.add_typer(keeping_reports.of_ledger)
commands.add_typer(transactions.commands)

Holder = Annotated[str, typer.Argument(metavar="ACCOUNT", help="Its name, which is any text.")]
Amount = Annotated[str, typer.Argument(metavar="AMOUNT", help="Such as 1200.50.")]
Name = Annotated[str, typer.Argument(metavar="NAME", help="Your name for the hold.")]
Currency = Annotated[str, typer.Option("--currency", metavar="CODE", help="The account's currency, if any.")]

_key = partial(key_of, Account)


@commands.command(cls=Operation)
def deposit(
    account: Holder,
    amount: Amount,
    currency: Currency = "",
    date: DateOption = None,
    memo: MemoOption = "",
    id: IdOption = None,
    as_json: JsonOption = False,
    store: StoreOption = DEFAULT_STORE,
    app: AppOption = None,
) -> None:
    """Add money to an account."""
    message = Account.deposit(
        _key(account, currency), amount_of(amount), date=day_of(date), memo=memo_of(memo)
    )
    operate(store, app, message, "balance", id, as_json)


@commands.command(cls=Operation)
def withdraw(
    account: Holder,
    amount: Amount,
    currency: Currency = "",
    date: DateOption = None,
    memo: MemoOption = "",
    id: IdOption = None,
    as_json: JsonOption = False,
    store: StoreOption = DEFAULT_STORE,
    app: AppOption = None,
) -> None:
    """Take money out, if that much is available."""
    message = Account.withdraw(
        _key(account, currency), amount_of(amount), date=day_of(date), memo=memo_of(memo)
    )
    operate(store, app, message, "balance", id, as_json)


@commands.command(cls=Operation)
def transfer(
    account: Annotated[str, typer.Argument(metavar="FROM", help="The account that pays.")],
    to: Annotated[str, typer.Argument(metavar="TO", help="The account that gets it.")],
    amount: Amount,
    currency: Currency = "",
    date: DateOption = None,
    memo: MemoOption = "",
    id: IdOption = None,
    as_json: JsonOption = False,
    store: StoreOption = DEFAULT_STORE,
    app: AppOption = None,
) -> None:
    """Move money from one account to another."""
    message = Account.transfer(
        _key(account, currency), _key(to, currency), amount_of(amount), date=day_of(date), memo=memo_of(memo)
    )
    operate(store, app, message, "balance", id, as_json)


@commands.command(cls=Operation)
def hold(
    account: Holder,
    name: Name,
    amount: Amount,
    currency: Currency = "",
    expires_in: ExpiresOption = None,
    memo: MemoOption = "",
    id: IdOption = None,
    as_json: JsonOption = False,
    store: StoreOption = DEFAULT_STORE,
    app: AppOption = None,
) -> None:
    """Set money aside under a name."""
    message = Account.hold(
        _key(account, currency),
        name_of(name),
        amount_of(amount),
        expires_in=duration_of(expires_in),
        memo=memo_of(memo),
    )
    operate(store, app, message, "available", id, as_json)


@commands.command(cls=Operation)
def capture(
    account: Holder,
    name: Name,
    amount: Annotated[
        str | None, typer.Argument(metavar="AMOUNT", help="A part. By default, all of it.")
    ] = None,
    to: Annotated[
        str | None, typer.Option(metavar="ACCOUNT", help="Who gets it.", show_default="it leaves the ledger")
    ] = None,
    keep_rest: KeepRestOption = False,
    currency: Currency = "",
    date: DateOption = None,
    memo: MemoOption = "",
    id: IdOption = None,
    as_json: JsonOption = False,
    store: StoreOption = DEFAULT_STORE,
    app: AppOption = None,
) -> None:
    """Take all or part of a hold. The rest is freed, unless you keep it."""
    message = Account.capture(
        _key(account, currency),
        name_of(name),
        None if amount is None else amount_of(amount),
        to=None if to is None else _key(to, currency),
        keep_rest=keep_rest,
        date=day_of(date),
        memo=memo_of(memo),
    )
    operate(store, app, message, "balance", id, as_json)


@commands.command()
def release(
    account: Holder,
    name: Name,
    currency: Currency = "",
    memo: MemoOption = "",
    id: IdOption = None,
    as_json: JsonOption = False,
    store: StoreOption = DEFAULT_STORE,
    app: AppOption = None,
) -> None:
    """End a hold and free its money."""
    message = Account.release(_key(account, currency), name_of(name), memo=memo_of(memo))
    operate(store, app, message, "freed", id, as_json)


@commands.command("open")
def open_account(
    account: Holder,
    scale: Annotated[
        int | None,
        typer.Option(
            metavar="DIGITS", help="How many an amount may have after the point.", show_default="any"
        ),
    ] = None,
    overdraft: Annotated[
        str, typer.Option(metavar="AMOUNT", help="How far it may go below zero, or `unlimited`.")
    ] = "0",
    currency: Currency = "",
    memo: MemoOption = "",
    id: IdOption = None,
    as_json: JsonOption = False,
    store: StoreOption = DEFAULT_STORE,
    app: AppOption = None,
) -> None:
    """Set an account's terms. Doing it again replaces both."""
    if scale is not None:
        check_scale(scale)
    limit = None if overdraft.strip().lower() == "unlimited" else amount_of(overdraft)
    message = Account.open(_key(account, currency), scale, limit, memo=memo_of(memo))
    operate(store, app, message, "balance", id, as_json)


@commands.command()
def freeze(
    account: Holder,
    currency: Currency = "",
    memo: MemoOption = "",
    id: IdOption = None,
    as_json: JsonOption = False,
    store: StoreOption = DEFAULT_STORE,
    app: AppOption = None,
) -> None:
    """Refuse an account's new debits and holds."""
    operate(store, app, Account.freeze(_key(account, currency), memo=memo_of(memo)), "balance", id, as_json)


@commands.command()
def unfreeze(
    account: Holder,
    currency: Currency = "",
    memo: MemoOption = "",
    id: IdOption = None,
    as_json: JsonOption = False,
    store: StoreOption = DEFAULT_STORE,
    app: AppOption = None,
) -> None:
    """End a freeze."""
    operate(store, app, Account.unfreeze(_key(account, currency), memo=memo_of(memo)), "balance", id, as_json)
