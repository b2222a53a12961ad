"""Reads the ledger: balances, statements, the journal, the trial balance and the audit."""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from typing import TYPE_CHECKING, Literal

from inturn.apps.intake.memory import WAIT_SECONDS
from inturn.apps.intake.vocabulary import Effect, Vocabulary
from inturn.apps.keeping import file_rows, reading, values
from inturn.apps.keeping.audit import Audit, Auditor
from inturn.apps.keeping.tally import Entry
from inturn.apps.ledger import journal as books
from inturn.apps.ledger.accounts import Account
from inturn.apps.ledger.audit_transactions import transaction_problem
from inturn.apps.ledger.beancount_file import beancount_lines
from inturn.apps.ledger.journal import Posting, TrialRow
from inturn.apps.ledger.transactions import Transaction

if TYPE_CHECKING:
    from inturn import System

__all__ = [
    "Posting",
    "TrialRow",
    "audit",
    "balances",
    "beancount",
    "history",
    "journal",
    "key",
    "trial_balance",
]


def key(account: str, currency: str = "") -> str:
    """Make an account's key.

    Args:
        account: Its name, which is any text.
        currency: Its currency, if it has one.

    Returns:
        Such as `alice` or `alice|EUR`.

    Raises:
        InvalidValue: The name is empty, or the key is too long.
    """
    return values.make_key(account, currency)


def balances(
    system: System,
    account: str | None = None,
    *,
    as_of: dt.date | None = None,
    unused: bool = False,
    actor: type[Account] = Account,
) -> Iterator[Account]:
    """Read the accounts, in the order of their keys.

    Args:
        system: An open store.
        account: Only the account of this name, in each of its currencies.
        as_of: Give each balance and what was held at the end of this day. The other fields
            are those of today.
        unused: Also list the keys that had nothing but refusals, such as a typing mistake, or nothing yet.
        actor: A subclass that has a stored name of its own, to read its keys instead.

    Returns:
        A copy of each account's state.

    Example:
        january = {each.key: each.balance for each in ledger.balances(bank, as_of=date(2026, 1, 31))}
    """
    return reading.totals(system, reading.keepers(system, actor, account), as_of, unused)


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
    actor: type[Account] = Account,
) -> Iterator[Entry]:
    """Read one account's statement.

    Args:
        system: An open store.
        key: The account's key.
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
        StoreError: The history does not give the stored balance.
    """
    return reading.statement(
        system, actor, key, since, until, by=by, newest_first=newest_first, refusals=refusals, after=after
    )


def trial_balance(system: System, *, as_of: dt.date | None = None) -> Iterator[TrialRow]:
    """Sum up the debits and the credits of every account.

    Args:
        system: An open store.
        as_of: The last day to count. By default, every day.

    Returns:
        A row for each account that has had a movement, and then for each currency what came from outside the
        ledger and what is in flight. In each currency the balances sum to zero.

    Raises:
        StoreError: A history does not give the stored balance.
    """
    return books.trial_balance(system, Account, as_of)


def journal(
    system: System, *, since: dt.date | None = None, until: dt.date | None = None
) -> Iterator[Posting]:
    """Read every movement of a period in double entry.

    Args:
        system: An open store.
        since: The first day.
        until: The last day.

    Returns:
        The postings, one entry after another, in order of date and then of time.

    Raises:
        StoreError: A history does not give the stored balance.
    """
    return books.journal(system, Account, since, until)


def beancount(system: System, *, since: dt.date | None = None, until: dt.date | None = None) -> Iterator[str]:
    """Read the journal in Beancount's format, with opening balances and an assertion of each closing balance.

    Args:
        system: An open store.
        since: The first day.
        until: The last day.

    Returns:
        The lines of the file, each with its line ending.

    Example:
        with open("books.beancount", "w", encoding="utf-8") as file:
            file.writelines(ledger.beancount(bank))
    """
    reading.period(since, until)
    return (line + "\n" for line in beancount_lines(journal(system, until=until), since))


def audit(system: System, *, actor: type[Account] = Account) -> Audit:
    """Recompute every account from its history, and check every transaction. Safe on a store that is in use.

    Args:
        system: An open store.
        actor: A subclass that has a stored name of its own, to check its keys instead.

    Returns:
        The sums for each currency, and the differences that it found.
    """
    return Auditor(system, actor, Transaction, transaction_problem).audit()


def _overdraft(system: System, key: str) -> Decimal | None:
    return system.state(reading.class_in_app(system, Account), key).overdraft


def _raise_overdraft(system: System, key: str, amount: Decimal) -> None:
    """`Vocabulary.set_overdraft`."""
    if (overdraft := _overdraft(system, key)) is not None and overdraft < amount:
        system.ask(Account.open(key, overdraft=amount), timeout=WAIT_SECONDS)


#: Give this to `apply_file` for a file of deposits, withdrawals and transfers.
LEDGER = Vocabulary(
    name="ledger",
    holder="account",
    qualifier="currency",
    amount="amount",
    to_replaces="account",
    kinds={"deposit": Effect.CREDIT, "withdrawal": Effect.DEBIT, "transfer": Effect.TRANSFER},
    kind_synonyms={"withdraw": "withdrawal"},
    synonyms={
        "account": (
            *("account id", "account number", "account no", "account name", "acct"),
            *("client", "client id", "customer", "customer id"),
            *("from", "from account", "source", "source account", "sender"),
        ),
        "to": ("to account", "target account", "destination account", "recipient", "receiver"),
        "amount": ("value", "sum", "amt", "transaction amount"),
        "currency": ("ccy", "currency code"),
        "debit": ("withdrawal", "withdrawals", "money out", "paid out"),
        "credit": ("deposit", "deposits", "money in", "paid in"),
    },
    key=values.make_key,
    split_key=values.split_key,
    check_amount=values.check_amount,
    message=file_rows.row_messages(
        {Effect.CREDIT: Account.deposit, Effect.DEBIT: Account.withdraw, Effect.TRANSFER: Account.transfer}
    ),
    total=partial(file_rows.booked_total, Account),
    headroom=partial(file_rows.headroom, Account),
    rehearse=partial(file_rows.rehearsal, Account),
    overdraft=_overdraft,
    set_overdraft=_raise_overdraft,
)
