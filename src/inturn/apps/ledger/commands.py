"""`inturn ledger`."""

import re
from decimal import Decimal
from typing import Annotated, Any

from inturn import InvalidValue, Message, Refused
from inturn.apps import LEDGER, Account, Leg, Transaction, ledger
from inturn.apps.intake.commands import add_file_commands
from inturn.apps.keeping import commands as keeping
from inturn.apps.keeping.commands import amount_of, name_of
from inturn.apps.keeping.reports import key_of
from inturn.apps.keeping.values import split_key
from inturn.apps.ledger.accounts import check_scale
from inturn.apps.ledger.reports import REPORTS
from inturn.apps.ledger.transactions import check_legs
from inturn.cli import Argument, Call, Commands, Option, as_text, print_json

commands = Commands("Accounts, transfers, holds and transactions.")
add_file_commands(commands, LEDGER)

# Accounts

_add = keeping.keeper_operations(
    commands,
    Account,
    Option("CODE", "The account's currency, if any."),
    key=Argument("ACCOUNT", "Its name, which is any text."),
    name=Argument("NAME", "Your name for the hold.", name_of),
    amount=Argument("AMOUNT", "Such as 1200.50.", amount_of),
)
_add("deposit", "Add money to an account.")
_add("withdraw", "Take money out, if that much is available.")
_add(
    "transfer",
    "Move money from one account to another.",
    key=Argument("FROM", "The account that pays."),
    to=Argument("TO", "The account that gets it."),
)
_add("hold", "Set money aside under a name.", "available")
_add(
    "capture",
    "Take all or part of a hold. The rest is freed, unless you keep it.",
    amount=Argument("AMOUNT", "A part. By default, all of it.", amount_of),
    to=Option("ACCOUNT", "Who gets it.", show_default="it leaves the ledger"),
)
_add("release", "End a hold and free its money.", "freed")


def _scale_of(text: str) -> object:
    if text.strip().lower() == "any":
        return keeping.NO_LIMIT
    check_scale(scale := int(text) if re.fullmatch("[0-9]{1,9}", text.strip()) else -1)
    return scale


_add(
    "open",
    "Set an account's terms. It keeps those that you do not name.",
    scale=Option("DIGITS", "How many an amount may have after the point, or `any`.", _scale_of),
    overdraft=Option(
        "AMOUNT",
        "How far it may go below zero, or `unlimited`.",
        lambda text: keeping.NO_LIMIT if text.strip().lower() == "unlimited" else amount_of(text),
    ),
)
_add("freeze", "Refuse an account's new debits and holds.")
_add("unfreeze", "End a freeze.")
keeping.add_reports(commands, REPORTS)


@commands.add()
def audit(call: Call) -> None:
    """Recompute every account, and check every transaction. Exit 1 on a difference."""
    keeping.show_audit(call, Account, ledger.audit(call.read()))


# Transactions

OUTSIDE = "-"
_NAME = Argument("TRANSACTION", "Your id for the transaction.", name_of)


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


def _join(given: dict[str, Any]) -> list[str]:
    if "legs" not in given:
        return []
    currency = given.pop("currency")
    given["legs"] = legs = _legs(given["legs"], currency or "")
    keys = (key for leg in legs for key in (leg.source, leg.to) if key)
    return [key for key in dict.fromkeys(keys) if currency is None and not split_key(key)[1]]


def _post(call: Call, message: Message[Any], id: str | None, bare: list[str]) -> None:
    system = call.open()
    earlier = system.describe(message.type, message.key).state
    is_used = isinstance(earlier, Transaction) and earlier.status != "new"
    if not is_used:
        keeping.check_meant(system, Account, bare)

    def is_repeat(refused: Refused | None) -> bool:
        """The same post gives its first outcome under any id."""
        return is_used and (refused is None or refused.code != "transaction_exists")

    keeping.perform(call, system, message, id, lambda _: ("Posted.", {}), is_repeat)


def _reverse(call: Call, message: Message[Any], id: str | None, _: list[str]) -> None:
    def describe(parts: list[Decimal]) -> tuple[str, dict[str, object]]:
        texts = [as_text(part) for part in parts]
        return f"Reversed: {', '.join(texts)}", {"reversed": texts}

    keeping.perform(call, call.open(create=False), message, id, describe)


_FORCE = Option(None, "Pass the payers' floors and freezes, as for a chargeback.", typed=bool)
_transactions = keeping.Operations(commands, Transaction, {"key": _NAME, "force": _FORCE}, _join)
_transactions.add(
    "post",
    "Book several legs, all or none. Running it again is safe.",
    _post,
    legs=Argument(
        "FROM TO AMOUNT[@CURRENCY]...",
        "Three words for each leg, such as ann shop 90 ann fees 10. A - is outside the ledger.",
        typed=list[str],
    ),
    currency=Option("CODE", "For legs that name no currency."),
    only_open=Option(None, "Refuse a payee that was never opened, or has another scale.", typed=bool),
)
_transactions.add(
    "reverse",
    "Send all or part of a transaction back. Without --id, a repeat is one more refund.",
    _reverse,
    key=Argument("TRANSACTION", "The one that was posted.", name_of),
    amounts=Argument(
        "[AMOUNT]...",
        "One for each leg. By default, all that is left.",
        lambda words: [amount_of(word) for word in words],
        list[str],
    ),
)


@commands.add()
def transaction(call: Call, name: Annotated[str, _NAME]) -> None:
    """Look up a transaction, with its legs and reversals."""
    found = call.read().state(Transaction, name)
    if found.status == "new":
        raise InvalidValue(f"this store has no transaction {found.key!r}")
    header, rows = ("from", "to", "currency", "amount", "reversed"), []
    for leg, part in zip(found.legs, found.reversed, strict=True):
        names = (split_key(key)[0] if key else None for key in (leg.source, leg.to))
        rows.append((*names, split_key(leg.source or leg.to or "")[1], leg.amount, part))
    facts = {name: getattr(found, name) for name in ("status", "reason", "account", "date", "memo", "forced")}
    if call.as_json:
        legs = [dict(zip(header, (*row[:3], *map(as_text, row[3:])), strict=True)) for row in rows]
        print_json({"transaction": found.key, **facts, "legs": legs})
    else:
        keeping.show_facts(facts, header, ((row[0] or OUTSIDE, row[1] or OUTSIDE, *row[2:]) for row in rows))
