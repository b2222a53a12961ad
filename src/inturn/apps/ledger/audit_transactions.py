"""Whether a transaction is all or none, judged from what it has sent and with none of its own code."""

from __future__ import annotations

from collections import defaultdict
from decimal import Decimal
from typing import TYPE_CHECKING

from inturn.apps.keeping.audit_reservers import calls, sums
from inturn.apps.keeping.values import ZERO, subtract
from inturn.apps.ledger.transactions import Transaction

if TYPE_CHECKING:
    from inturn import Receipt

Changes = list[tuple[str, str, Decimal]]  # a key, the other end, and the key's change


def transaction_problem(transaction: Transaction, history: list[Receipt]) -> str:
    """What is wrong with a transaction, or ""."""
    sent = [sent for receipt in history for sent in receipt.sends if sent.type == "Account"]
    booked: defaultdict[int, Changes] = defaultdict(list)
    for message in calls(sent, "post"):
        booked[message.args["run"]] += [
            (message.key, other, change) for other, change in message.args["legs"]
        ]
    began = (each for each in calls(history, "post") if any(sent.type == "Account" for sent in each.sends))
    if next((each.args["legs"] for each in began), []) != transaction.legs:
        return "its legs are not those that were posted"
    amounts = [leg.amount for leg in transaction.legs]
    due = _changes(transaction, amounts) if transaction.status == "posted" else []
    if sorted(booked.pop(0, [])) != sorted(due):
        return f"it is {transaction.status}, but its legs did not all end that way"
    undone = sums(
        ((key, other), subtract(ZERO, change)) for action in booked.values() for key, other, change in action
    )
    if undone != sums(
        ((key, other), change) for key, other, change in _changes(transaction, transaction.reversed)
    ):
        return "its reversals did not book what it has recorded as reversed"
    if any(not ZERO <= part <= whole for part, whole in zip(transaction.reversed, amounts, strict=True)):
        return "more was reversed than was posted"
    return ""


def _changes(transaction: Transaction, amounts: list[Decimal]) -> Changes:
    changes = []
    for leg, amount in zip(transaction.legs, amounts, strict=True):
        if leg.source:
            changes.append((leg.source, leg.to or "", subtract(ZERO, amount)))
        if leg.to:
            changes.append((leg.to, leg.source or "", amount))
    return changes
