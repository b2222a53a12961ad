"""Writes the journal in the format of Beancount, the plain-text accounting program."""

import datetime as dt
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from decimal import Decimal
from hashlib import blake2b
from itertools import groupby
from operator import attrgetter

from inturn.apps.keeping.values import add
from inturn.apps.ledger.journal import Posting

_OTHER_ACCOUNTS = {"outside": "Equity:Outside", "in_flight": "Assets:In-flight"}
_PLAIN_NAME = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
_PLAIN_CURRENCY = re.compile(r"(?!(TRUE|FALSE|NULL)\Z)[A-Z][A-Z0-9]{1,22}")


def beancount_lines(postings: Iterable[Posting], since: dt.date | None) -> Iterator[str]:
    """The file's lines. `postings` start at the beginning: those before `since` become one opening entry."""
    opened: set[str] = set()
    balances: defaultdict[tuple[str, str], Decimal] = defaultdict(Decimal)
    has_opening, date = since is None, dt.date.min
    names: dict[str, str] = {}

    def entry(
        day: dt.date, title: str, id: str, amounts: Iterable[tuple[str, str, Decimal]]
    ) -> Iterator[str]:
        legs = list(amounts)
        for account in dict.fromkeys(account for account, _, _ in legs if account not in opened):
            opened.add(account)
            yield f"{day} open {account}"
            if names[account]:
                yield f"  name: {_quoted(names[account])}"
        yield f"{day} * {_quoted(title)}"
        if id:
            yield f"  id: {_quoted(id)}"
        yield from (f"  {account}  {amount:f} {currency}" for account, currency, amount in legs)
        yield ""

    def opening() -> Iterator[str]:
        if since and balances:
            yield from entry(
                since, "Opening balances", "", ((*pair, amount) for pair, amount in balances.items())
            )

    for _, group in groupby(postings, attrgetter("entry")):
        lines = list(group)
        head = lines[0]
        is_in_period = since is None or head.date >= since
        if is_in_period and not has_opening:
            has_opening = True
            yield from opening()
        amounts = [(account_of(line), currency_of(line.currency), line.change) for line in lines]
        for line, (account, currency, change) in zip(lines, amounts, strict=True):
            names[account] = line.account
            balances[account, currency] = add(balances[account, currency], change)
        date = head.date
        if is_in_period:
            title = f"{head.operation}: {head.memo}" if head.memo else head.operation
            yield from entry(date, title, head.id, amounts)
    if not has_opening:
        yield from opening()
    # Beancount checks a balance at the start of its day.
    if (date := max(date, since or date)) < dt.date.max:
        for (account, currency), amount in sorted(balances.items()):
            yield f"{date + dt.timedelta(days=1)} balance {account}  {amount:f} ~ 0 {currency}"


def account_of(posting: Posting) -> str:
    """Beancount's name for an account. Any name but a plain one gets a digest, so that no two become one."""
    if posting.kind != "account":
        return _OTHER_ACCOUNTS[posting.kind]
    name = posting.account
    if not _PLAIN_NAME.fullmatch(name):
        name = f"{'-'.join(re.findall('[A-Za-z0-9]+', name))[:40] or 'x'}--{_digest(name)}"
    return f"Assets:Ledger:{name[0].upper()}{name[1:]}"


def currency_of(currency: str) -> str:
    if _PLAIN_CURRENCY.fullmatch(currency):
        return currency
    return f"C-{_digest(currency).upper()}" if currency else "NO-CURRENCY"


def _digest(text: str) -> str:
    return blake2b(text.encode(), digest_size=8).hexdigest()


def _quoted(text: str) -> str:
    """Users' text as one string on one line."""
    printable = "".join(character if character.isprintable() else " " for character in text)
    return '"' + printable.replace("\\", "\\\\").replace('"', '\\"') + '"'
