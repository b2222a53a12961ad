"""The ledger's reports, for its commands and its HTTP routes."""

from __future__ import annotations

import datetime as dt
from decimal import Decimal
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import astuple

from inturn.apps import ledger
from inturn.apps.keeping import reports
from inturn.apps.keeping.reports import ALL, AS_OF, SINCE, UNTIL, Report, Rows
from inturn.apps.keeping.values import ZERO, add
from inturn.apps.ledger.accounts import Account

if TYPE_CHECKING:
    from inturn import System


def _with_totals(rows: Rows) -> Rows:
    """A trial balance, followed by the sums of its figures for each currency."""
    sums: dict[str, list[Decimal]] = {}
    for row in rows:
        sums[row[2]] = [add(*pair) for pair in zip(sums.get(row[2], [ZERO] * 3), row[3:], strict=True)]
        yield row
    yield from (("total", "", currency, *figures) for currency, figures in sorted(sums.items()))


def _journal(system: System, since: dt.date | None, until: dt.date | None) -> Rows:
    return (
        (
            *(posting.entry, posting.date, posting.operation, posting.id, posting.kind, posting.account),
            posting.currency,
            *((None, posting.change) if posting.change > 0 else (posting.change.copy_abs(), None)),
            posting.memo,
        )
        for posting in ledger.journal(system, since=since, until=until)
    )


REPORTS = (
    Report(
        "balances",
        "Each account's balance, and how much of it is held.",
        [reports.one_holder(Account), reports.one_qualifier(Account), AS_OF, ALL],
        ("account", "currency", "balance", "held"),
        partial(reports.total_rows, Account),
    ),
    reports.holds_report(Account),
    reports.history_report(Account),
    Report(
        "trial-balance",
        "Every account's debits and credits. Each currency's balances sum to zero.",
        [AS_OF],
        ledger.TrialRow.__struct_fields__,
        lambda system, as_of: map(astuple, ledger.trial_balance(system, as_of=as_of)),
        with_totals=_with_totals,
    ),
    Report(
        "journal",
        "Every movement of a period in double entry.",
        [SINCE, UNTIL],
        ("entry", "date", "operation", "id", "kind", "account", "currency", "debit", "credit", "memo"),
        _journal,
        texts={"beancount": lambda system, since, until: ledger.beancount(system, since=since, until=until)},
    ),
)
