"""The ledger as double-entry books: a journal and a trial balance.

Both are worked out from the accounts' histories. Two more accounts for each currency make every entry sum to zero.
`outside` is the other end of deposits and withdrawals. `in_flight` has what one account has booked and the other
has not yet.
"""

from __future__ import annotations

import datetime as dt
from collections import defaultdict
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Literal

from msgspec import Struct
from msgspec.structs import replace

from inturn.apps.keeping import reading
from inturn.apps.keeping.keeper import Keeper
from inturn.apps.keeping.sorting import sorted_on_disk
from inturn.apps.keeping.tally import Entry, Line
from inturn.apps.keeping.values import ZERO, add, split_key, subtract

if TYPE_CHECKING:
    from inturn import Receipt, System

Kind = Literal["account", "outside", "in_flight"]


class Posting(Struct, frozen=True, gc=False):
    """One line of the journal. The postings of an entry sum to zero in each currency.

    Attributes:
        entry: The number of its entry, from 1.
        date: The entry's day.
        operation: Such as `deposit`, `transfer`, `post` or `reverse`.
        id: The transaction's id, or else the id of the operation's message.
        kind: `account`; `outside` for money that enters or leaves the ledger; or `in_flight`.
        account: The account's name, or "" for the other kinds.
        currency: The account's currency.
        change: Of the account's balance: above zero for a credit, and below for a debit.
        memo: The caller's text.
    """

    entry: int
    date: dt.date
    operation: str
    id: str
    kind: Kind
    account: str
    currency: str
    change: Decimal
    memo: str


class TrialRow(Struct, gc=False):
    """One line of a trial balance. In each currency the balances sum to zero, and debits equal credits.

    Attributes:
        kind: As in `Posting`.
        account: The account's name, or "" for the other kinds.
        currency: The account's currency.
        debits: The sum of all that was taken from it.
        credits: The sum of all that was added to it.
        balance: Credits less debits.
    """

    kind: Kind
    account: str
    currency: str
    debits: Decimal = ZERO
    credits: Decimal = ZERO
    balance: Decimal = ZERO


def trial_balance(system: System, actor: type[Keeper], as_of: dt.date | None) -> Iterator[TrialRow]:
    _, last = reading.period(None, as_of)
    outside: dict[str, TrialRow] = {}
    between_accounts: defaultdict[str, Decimal] = defaultdict(Decimal)
    for state in reading.keepers(system, actor, None):
        row = TrialRow("account", *split_key(state.key))
        for _, line in reading.lines(system, type(state), state.key):
            entry, currency = line.entry, row.currency
            if entry.change and entry.date <= last:
                _add_to(row, entry.change)
                if entry.counterparty:
                    between_accounts[currency] = add(between_accounts[currency], entry.change)
                else:
                    other = outside.setdefault(currency, TrialRow("outside", "", currency))
                    _add_to(other, entry.change.copy_negate())
        if row.debits or row.credits:
            yield row
    yield from (outside[currency] for currency in sorted(outside))
    for currency, unmatched in sorted(between_accounts.items()):
        if unmatched:
            _add_to(row := TrialRow("in_flight", "", currency), unmatched.copy_negate())
            yield row


def _add_to(row: TrialRow, change: Decimal) -> None:
    row.balance = add(row.balance, change)
    if change > 0:
        row.credits = add(row.credits, change)
    else:
        row.debits = subtract(row.debits, change)


class _Part(Struct, frozen=True, gc=False):
    """One account's part of an operation."""

    origin: tuple[str, ...]  # the same for all parts of one operation
    began: dt.datetime
    id: str
    entry: Entry


def journal(
    system: System, actor: type[Keeper], since: dt.date | None, until: dt.date | None
) -> Iterator[Posting]:
    first, last = reading.period(since, until)
    parts = (
        _part(receipt, line)
        for state in reading.keepers(system, actor, None)
        for receipt, line in reading.lines(system, type(state), state.key, first)
        if line.entry.change and first <= line.entry.date <= last
    )
    # The first sort brings the parts of each operation together, and the second puts the operations in order.
    together = sorted_on_disk(parts, lambda part: (part.origin, part.entry.date))
    operations = (
        _operation(group) for _, group in groupby(together, lambda part: (part.origin, part.entry.date))
    )
    for number, (_, postings) in enumerate(sorted_on_disk(operations, itemgetter(0)), 1):
        for posting in postings:
            yield replace(posting, entry=number)


def _part(receipt: Receipt, line: Line) -> _Part:
    entry, cause = line.entry, receipt.cause
    if line.kind == "post" and line.claim:
        origin = "transaction", cause.type if cause else "", entry.name, str(line.claim[1])
        return _Part(origin, receipt.sent_at, entry.name, entry)
    if line.kind == "credit" and cause:
        return _Part(("message", cause.key, cause.id), receipt.sent_at, cause.id, entry)
    return _Part(("message", entry.key, entry.id), entry.at, entry.id, entry)


def _operation(group: Iterable[_Part]) -> tuple[tuple[object, ...], list[Posting]]:
    """An operation's place in the journal, and its postings with the debits first."""
    parts = sorted(group, key=lambda part: part.entry.change > 0)
    head, postings = parts[0], []
    unmatched: defaultdict[str, Decimal] = defaultdict(Decimal)

    def post(kind: Kind, account: str, currency: str, change: Decimal, memo: str) -> None:
        date, operation = head.entry.date, head.entry.operation
        postings.append(Posting(0, date, operation, head.id, kind, account, currency, change, memo))

    for entry in (part.entry for part in parts):
        account, currency = split_key(entry.key)
        post("account", account, currency, entry.change, entry.memo)
        if entry.counterparty:
            unmatched[currency] = add(unmatched[currency], entry.change)
        else:
            post("outside", "", currency, entry.change.copy_negate(), entry.memo)
    for currency, amount in unmatched.items():
        if amount:
            post("in_flight", "", currency, amount.copy_negate(), head.entry.memo)
    return (head.entry.date, head.began, head.entry.key, head.entry.turn), postings
