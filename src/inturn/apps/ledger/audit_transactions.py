"""Whether a transaction is all or none, judged from what it has sent and with none of its own code."""

from __future__ import annotations

import inspect
from collections import defaultdict
from decimal import Decimal
from typing import TYPE_CHECKING

from inturn.apps.keeping.audit_reservers import calls, sums
from inturn.apps.keeping.values import ZERO, subtract
from inturn.apps.ledger.transactions import Transaction

if TYPE_CHECKING:
    from inturn import Receipt, Sent

Changes = list[tuple[str, str, Decimal]]  # a key, the other end, and the key's change


def transaction_problem(transaction: Transaction, history: list[Receipt]) -> str:
    """What is wrong with a transaction, or ""."""
    sent = [sent for receipt in history for sent in _to_accounts(receipt)]
    booked: defaultdict[int, Changes] = defaultdict(list)
    for message in calls(sent, "post"):
        booked[message.args["run"]] += [
            (message.key, other, change) for other, change in message.args["legs"]
        ]
    began = [each for each in history if _to_accounts(each)]
    # A subclass's handler may post or reverse with arguments of its own making.
    asked = [
        each for each in began if each.handler in ("post", "reverse") and _is_as_built(transaction, each)
    ]
    posted = next((each.args["legs"] for each in calls(asked, "post")), transaction.legs if began else [])
    if posted != transaction.legs:
        return "its legs are not those that were posted"
    unforced = {sent.args["run"] for each in asked if not each.args["force"] for sent in _to_accounts(each)}
    # Rule: an account passes its floor only for a post or a reversal whose caller has forced it.
    # Test: test_the_audit_finds_an_overdraft_that_nobody_has_forced
    if any(message.args.get("force") and message.args["run"] in unforced for message in sent):
        return "it has forced a debit, although its caller did not"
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


def _to_accounts(receipt: Receipt) -> list[Sent]:
    """What a turn has sent of a transaction's own steps. A subclass may send accounts other things too."""
    return [sent for sent in receipt.sends if sent.type == "Account" and "run" in sent.args]


def _is_as_built(transaction: Transaction, receipt: Receipt) -> bool:
    handlers = (inspect.getattr_static(cls, receipt.handler) for cls in (type(transaction), Transaction))
    return len(set(handlers)) == 1


def _changes(transaction: Transaction, amounts: list[Decimal]) -> Changes:
    changes = []
    for leg, amount in zip(transaction.legs, amounts, strict=True):
        if leg.source:
            changes.append((leg.source, leg.to or "", subtract(ZERO, amount)))
        if leg.to:
            changes.append((leg.to, leg.source or "", amount))
    return changes
