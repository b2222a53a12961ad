"""Recomputes one key from its history.

It reads the arguments of the messages, never the replies, and uses none of the actors' code. So an audit can use
it as an independent check.
"""

from __future__ import annotations

import datetime as dt
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from inturn import InvalidValue, StoreError
from inturn.apps.keeping.keeper import KeeperTerms
from inturn.apps.keeping.values import ZERO, add, add_up, check_amount, subtract

if TYPE_CHECKING:
    from inturn import Receipt

_STATUS = {"done": "applied", "dead": "failed", "deferred": "applied"}
# A turn of another actor sends these. With no date of their own, they count on the day of that turn.
_SECOND_HALVES = ("credit", "take_aside", "put_back")

# What has set an amount aside: (a hold's name, None), or (a transaction or an order, its action).
Claim = tuple[str, int | None]


class Entry(Struct, frozen=True, gc=False):
    """One line of a statement.

    Attributes:
        date: The day that the caller gave, or else the day of the operation's first turn in UTC.
        operation: The handler's name. A transaction's leg is `post` or `reverse`.
        amount: What was asked for, where that is known and valid.
        change: Of the total.
        total: After this line, in the order of the statement.
        held: After this line, in the order of the statement.
        counterparty: The key at the other end of a transfer or a leg.
        name: Of the hold, the order or the transaction.
        status: `applied`, `refused`, `failed` or `skipped`.
        reason: The refusal's code, or the failure.
        id: The message's id.
        at: When it had its turn.
        memo: The caller's text.
        key: The account's or the product's.
        turn: Counts the key's turns from 1.
        part: Counts the lines of one turn from 0. A transaction has a line for each of the key's legs.
    """

    date: dt.date
    operation: str
    amount: Decimal | None
    change: Decimal
    total: Decimal
    held: Decimal
    counterparty: str
    name: str
    status: str
    reason: str
    id: str
    at: dt.datetime
    memo: str = ""
    key: str = ""
    turn: int = 0
    part: int = 0

    @property
    def position(self) -> str:
        """Pass this as `after` to continue a statement from here."""
        return f"{self.date}.{self.turn}.{self.part}"


class Line(Struct, gc=False):
    """An entry, with what reports and the audit need beyond it."""

    entry: Entry
    kind: str = ""  # the operation's common name, such as "deposit" for an arrival; "" if it had no effect
    claim: Claim | None = None
    held_change: Decimal = ZERO
    # If this line frees an amount but is dated before that was set aside: the date and turn of setting it aside.
    claimed_at: tuple[dt.date, int] | None = None
    broken_rule: str = ""  # why it should have been refused


class InconsistentHistory(StoreError):
    """A turn that is impossible after the earlier ones, such as the capture of an unknown hold."""


class Tally:
    """The figures of one key, as of the last receipt that `follow` was given."""

    def __init__(self, terms: KeeperTerms) -> None:
        self._terms = terms
        self.total = ZERO
        self.held = ZERO
        self.claims: dict[Claim, Decimal] = {}
        self.scale: int | None = None
        self.overdraft: Decimal | None = ZERO
        self.frozen = False
        self._claimed_at: dict[Claim, tuple[dt.date, int]] = {}
        self._counted = dt.date.min  # the latest date of a count
        self._counted_as_given = dt.date.min  # the same, of the dates that callers gave

    @property
    def holds(self) -> dict[str, Decimal]:
        return {name: amount for (name, action), amount in self.claims.items() if action is None}

    def follow(self, receipt: Receipt) -> list[Line]:
        """Apply the next receipt and return its lines. Raises `InconsistentHistory`."""
        kind = self._terms.operations.get(receipt.handler)
        try:
            if kind is None:
                return self._follow_subclass(receipt)
            if receipt.status != "done":
                return [self._without_effect(receipt, kind, receipt.args)]
            if kind == "post":
                return self._follow_legs(receipt, receipt.args)
            return [self._apply(receipt, kind, receipt.args, 0)]
        except (KeyError, TypeError, ArithmeticError):
            raise InconsistentHistory(
                f"turn {receipt.turn} ({receipt.handler}, id {receipt.id!r}) does not fit its history"
            ) from None

    def _follow_subclass(self, receipt: Receipt) -> list[Line]:
        """A handler that a subclass has added. `Keeper._note` has recorded the operations that it called."""
        if (
            receipt.handler == "set_dates"
            and receipt.args["seen"][1] == self._counted == self._counted_as_given
        ):
            self._counted = self._counted_as_given = (
                receipt.args["counted_on"] or dt.date.min
            )  # a count is undone
        if receipt.handler in ("noted", "set_dates", "order_date", "order_date_ended"):
            return []
        notes = [sent.args for sent in receipt.sends if sent.handler == "noted"]
        lines = [self._apply(receipt, args["operation"], args, part) for part, args in enumerate(notes)]
        return lines or [self._without_effect(receipt, "", {})]

    def _without_effect(self, receipt: Receipt, kind: str, args: dict[str, Any]) -> Line:
        refusal, failure = receipt.refusal, receipt.failure
        reason = refusal.code if refusal else failure.error if failure else ""
        amount = _if_valid(args.get(self._terms.amount, args.get("amount")))
        status = _STATUS.get(receipt.status, receipt.status)
        date = self._date(receipt, kind, args)
        return Line(self._entry(receipt, args, date, amount, ZERO, _other(args), 0, status, reason))

    def _apply(self, receipt: Receipt, kind: str, args: dict[str, Any], part: int) -> Line:
        amount: Any = args.get(self._terms.amount, args.get("amount"))
        date, change, held_change = self._date(receipt, kind, args), ZERO, ZERO
        claim: Claim | None = None
        if kind in ("deposit", "credit"):
            change = add(ZERO, amount)
        elif kind == "withdraw":
            change = subtract(ZERO, amount)
        elif kind == "count":
            change = subtract(amount, self.total)
            self._counted = max(self._counted, date)
            self._counted_as_given = max(self._counted_as_given, args["date"] or dt.date.min)
        elif kind == "open":
            self.scale, self.overdraft = args["scale"], args["overdraft"]
        elif kind in ("freeze", "unfreeze"):
            self.frozen = kind == "freeze"
        elif kind in ("hold", "set_aside"):
            claim = (_name(args), None if kind == "hold" else args.get("run", 0))
            held_change = add(ZERO, amount)
        elif kind in ("take_aside", "put_back"):
            claim, held_change = (_name(args), args.get("run", 0)), subtract(ZERO, amount)
            change = held_change if kind == "take_aside" else ZERO
        else:  # a capture, a release or an expiry
            claim = (args["name"], None)
            held = self.claims[claim] if kind == "capture" else self.claims.get(claim, ZERO)
            amount = held if amount is None else amount
            change = subtract(ZERO, amount) if kind == "capture" else ZERO
            held_change = change if args.get("keep_rest") else subtract(ZERO, held)
        self.total = add(self.total, change)
        claimed_at = self._claim(claim, held_change, (date, receipt.turn), kind == "hold") if claim else None
        entry = self._entry(receipt, args, date, amount, change or ZERO, _other(args), part)
        is_checked = kind in ("withdraw", "hold", "count") or (kind == "set_aside" and amount)
        return Line(entry, kind, claim, held_change, claimed_at, self._broken_rule() if is_checked else "")

    def _broken_rule(self) -> str:
        if self.overdraft is not None and add(self.total, self.overdraft) < self.held:
            return "took more than was available"
        return "took from it while it was frozen" if self.frozen else ""

    def _follow_legs(self, receipt: Receipt, args: dict[str, Any]) -> list[Line]:
        claim, date, lines = (args["transaction"], args["run"]), args["date"], []
        freed = min(add_up(change for _, change in args["legs"]), ZERO)
        self._claim(claim, freed, (date, receipt.turn), False)
        for part, (other, change) in enumerate(args["legs"]):
            self.total = add(self.total, change)
            entry = self._entry(receipt, args, date, change.copy_abs(), change, other, part)
            lines.append(Line(entry, "post", claim, ZERO if part else freed))
        return lines

    def _claim(
        self, claim: Claim, change: Decimal, at: tuple[dt.date, int], keep_zero: bool
    ) -> tuple[dt.date, int] | None:
        """Change what is set aside. Returns `Line.claimed_at`."""
        self.held = add(self.held, change) or ZERO
        since = self._claimed_at[claim] if change < 0 else self._claimed_at.setdefault(claim, at)
        self.claims[claim] = left = add(self.claims.get(claim, ZERO), change)
        if left < 0:
            raise KeyError(claim)
        if not (left or keep_zero):
            del self.claims[claim], self._claimed_at[claim]
        return since if since > at else None

    def _date(self, receipt: Receipt, kind: str, args: dict[str, Any]) -> dt.date:
        given = args.get("date")
        if not isinstance(given, dt.date):
            given = None
        if kind == "expire":  # on a file, its timer may fire days late
            return (receipt.due or receipt.at).date()
        if kind not in _SECOND_HALVES:
            return given or receipt.at.date()
        # Rule: both halves of an operation count on one day, even if midnight comes between their turns.
        # Test: test_all_parts_of_an_operation_have_the_day_of_its_first_turn[transfer]
        date = given or receipt.sent_at.date()
        # A credit cannot be refused, and nor can an order that midnight has delayed. So they count after a count.
        if kind == "credit":
            return max(date, self._counted)
        return max(date, self._counted_as_given) if kind == "take_aside" and given else date

    def _entry(
        self,
        receipt: Receipt,
        args: dict[str, Any],
        date: dt.date,
        amount: Decimal | None,
        change: Decimal,
        counterparty: str,
        part: int,
        status: str = "applied",
        reason: str = "",
    ) -> Entry:
        operation = receipt.handler
        if (
            args.get("operation") == "count"
        ):  # a subclass's handler has made it, and reports look for this name
            operation = "count"
        elif args.get("run"):
            operation = operation.replace("post", "reverse")
        return Entry(
            *(date, operation, amount, change, self.total, self.held, counterparty, _name(args)),
            *(status, reason, receipt.id, receipt.at, args.get("memo", ""), receipt.key, receipt.turn, part),
        )


def _name(args: dict[str, Any]) -> str:
    return args.get("name") or args.get("order") or args.get("transaction") or ""


def _other(args: dict[str, Any]) -> str:
    return args.get("to") or args.get("source") or ""


def _if_valid(amount: object) -> Decimal | None:
    """The amount if it is valid, else None. Writing out a refused 1E+999999999 would fill the memory."""
    if not isinstance(amount, Decimal):
        return None
    try:
        check_amount(amount)
    except InvalidValue:
        return None
    return amount
