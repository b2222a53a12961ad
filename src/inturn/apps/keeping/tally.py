"""Recomputes one key from its history.

Every figure comes from the arguments of the messages, and none of the actors' code is used. So an audit can use it as
an independent check.
"""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.structs import replace

from inturn import InvalidValue, StoreError
from inturn.apps.keeping.bookmarks import Bookmark, Dates
from inturn.apps.keeping.terms import KeeperTerms
from inturn.apps.keeping.values import COUNT_AHEAD, MOVEMENT_AHEAD, ZERO, add, add_up, check_amount, subtract

if TYPE_CHECKING:
    from inturn import Receipt

_STATUS = {"done": "applied", "dead": "failed", "deferred": "applied"}
# A turn of another actor sends these. With no date of their own, they count on the day of that turn.
_SECOND_HALVES = ("credit", "take_aside", "put_back")
_MOVEMENTS = ("deposit", "withdraw", "credit", "capture", "take_aside", "count")
_FORCED = "forced"
_LONG_AGO = dt.date.min, 0

# What has set an amount aside: (a hold's name, None), or (a transaction or an order, its action).
Claim = tuple[str, int | None]


class Entry(Struct, frozen=True, gc=False):
    """One line of a statement.

    Attributes:
        date: The day that the caller gave, or else the day of the operation's first turn in UTC. A line
            that had no effect is never dated after the day of its turn.
        operation: The handler's name. A transaction's leg is `post` or `reverse`. An `adjustment` takes back
            the line before it, which a count had included.
        amount: What was asked for, where that is known and valid.
        change: Of the total.
        total: After this line, in the order of the statement.
        held: After this line, in the order of the statement.
        counterparty: The key at the other end of a transfer or a leg.
        name: Of the hold, the order or the transaction. For a credit, the id of the payer's message.
        status: `applied`, `refused`, `failed` or `skipped`.
        reason: The refusal's code, the failure, or `forced`. A payer has `transaction_refused` if another
            account refused its transaction.
        id: The message's id.
        at: When it had its turn.
        memo: The caller's text.
        key: The account's or the product's.
        turn: Counts the key's turns from 1.
        part: Counts the lines of one turn from 0. A transaction has a line for each of the key's legs.
        short_by: How much was missing, if that is why it was refused.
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
    short_by: Decimal | None = None

    @property
    def forced(self) -> bool:
        """Whether it is part of a post or a reversal with `force=True`."""
        return self.status == "applied" and self.reason == _FORCED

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
    moved_on: dt.date | None = (
        None  # for a product's movement or count, the day that later ones are compared with
    )


class InconsistentHistory(StoreError):
    """A turn that is impossible after the earlier ones, such as the capture of an unknown hold."""


class Tally:
    """The figures of one key, as of the last receipt that `follow` was given.

    Args:
        terms: Of the key's kind.
        start: Where it starts, if not at the first turn. It then knows neither the terms nor each claim.
        earlier: The receipts before `start`, newest first. They are read only to find a hold that was open there.
    """

    def __init__(
        self, terms: KeeperTerms, start: Bookmark | None = None, earlier: Iterable[Receipt] = ()
    ) -> None:
        self._terms, self._is_whole, self._is_counted = terms, start is None, "count" in terms.operations
        self.total, self.held = (start.total, start.held) if start else (ZERO, ZERO)
        self.claims: dict[Claim, Decimal] = {}
        self.scale: int | None = None
        self.overdraft: Decimal | None = ZERO
        self.frozen = False
        self.latest = self.latest_unbooked = dt.date.min  # as in `Bookmark`
        self._moved, self._counted = start.dates if start else (None, None)
        self._claimed_at: dict[Claim, tuple[dt.date, int]] = {}
        #: For each hold that a turn has named, what it had at `start`.
        self.holds_at_start: dict[str, Decimal] = {}
        self._earlier_holds = self._holds_in(earlier)
        self._found_earlier: dict[str, Decimal] = {}

    @property
    def dates(self) -> Dates:
        """A product's `moved_on` and `counted_on`."""
        return self._moved, self._counted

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
            line = self._apply(receipt, kind, receipt.args, 0)
            # Formats 1 and 2 made no adjustment, so only the reply tells. The date must bear it out.
            if self._is_counted and kind in ("credit", "take_aside") and receipt.reply:
                return [line, self._adjustment(receipt, line.entry)]
            return [line]
        except (KeyError, TypeError, ArithmeticError):
            raise InconsistentHistory(
                f"turn {receipt.turn} ({receipt.handler}, id {receipt.id!r}) does not fit its history"
            ) from None

    def _follow_subclass(self, receipt: Receipt) -> list[Line]:
        """A handler that a subclass has added. `Keeper._note` has recorded the operations that it called."""
        if receipt.handler == "set_dates" and receipt.status == "done":  # rows of a file were undone
            args = receipt.args
            self._moved = args["moved_on"] if args["seen"][0] in (None, self._moved) else self._moved
            self._counted = args["counted_on"] if args["seen"][1] in (None, self._counted) else self._counted
        if receipt.handler in ("noted", "set_dates", "order_date", "order_date_ended"):
            return []
        lines = [self._apply(receipt, kind, args, part) for part, (kind, args) in enumerate(_noted(receipt))]
        return lines or [self._without_effect(receipt, "", {})]

    def _without_effect(self, receipt: Receipt, kind: str, args: dict[str, Any]) -> Line:
        refusal, failure = receipt.refusal, receipt.failure
        reason = refusal.code if refusal else failure.error if failure else ""
        amount = _if_valid(args.get(self._terms.amount, args.get("amount")))
        short_by = refusal.details.get("short_by") if refusal else None
        date = min(_date_as_sent(receipt, kind, args), receipt.at.date())
        self.latest_unbooked = max(self.latest_unbooked, date)
        entry = self._entry(receipt, args, date, amount, ZERO, _other(args), 0)
        status, short_by = (
            _STATUS.get(receipt.status, receipt.status),
            short_by if type(short_by) is Decimal else None,
        )
        return Line(replace(entry, status=status, reason=reason, short_by=short_by))

    def _apply(self, receipt: Receipt, kind: str, args: dict[str, Any], part: int) -> Line:
        amount: Any = args.get(self._terms.amount, args.get("amount"))
        date, change, held_change = _date_as_sent(receipt, kind, args), ZERO, ZERO
        moved_on = None
        if self._is_counted:
            date, moved_on = self._date_in_stock(receipt, kind, date, args.get("date") is not None)
        if date > self.latest:
            self.latest = date
        claim: Claim | None = None
        if kind in ("deposit", "credit"):
            change = add(ZERO, amount)
        elif kind == "withdraw":
            change = subtract(ZERO, amount)
        elif kind == "count":
            change = subtract(amount, self.total)
        elif kind == "open":
            self.scale = args.get("scale", self.scale)
            self.overdraft = args.get("overdraft", self.overdraft)
        elif kind in ("freeze", "unfreeze"):
            self.frozen = kind == "freeze"
        elif kind in ("hold", "set_aside"):
            claim = (_name(args), None if kind == "hold" else args.get("run", 0))
            held_change = add(ZERO, amount)
            if kind == "hold" and not self._is_whole:
                self.holds_at_start.setdefault(claim[0], ZERO)
        elif kind in ("take_aside", "put_back"):
            claim, held_change = (_name(args), args.get("run", 0)), subtract(ZERO, amount)
            change = held_change if kind == "take_aside" else ZERO
        else:  # a capture, a release or an expiry
            claim = (args["name"], None)
            if not (self._is_whole or claim[0] in self.holds_at_start):
                self._find_hold(claim[0], is_early_release=receipt.handler == "release" and not receipt.reply)
            held = self.claims[claim] if kind == "capture" else self.claims.get(claim, ZERO)
            amount = held if amount is None else amount
            change = subtract(ZERO, amount) if kind == "capture" else ZERO
            held_change = change if args.get("keep_rest") else subtract(ZERO, held)
        self.total = add(self.total, change)
        claimed_at = self._claim(claim, held_change, (date, receipt.turn), kind == "hold") if claim else None
        entry = self._entry(receipt, args, date, amount, change or ZERO, _other(args), part)
        is_checked = kind in ("withdraw", "hold", "count") or (
            kind == "set_aside" and amount and not entry.forced
        )
        return Line(
            entry, kind, claim, held_change, claimed_at, self._broken_rule() if is_checked else "", moved_on
        )

    def _adjustment(self, receipt: Receipt, counted: Entry) -> Line:
        if not receipt.args["date"] < counted.date:
            raise KeyError("no count has included it")
        change = subtract(ZERO, counted.change)
        self.total = add(self.total, change)
        entry = replace(
            counted, operation="adjustment", change=change, total=self.total, counterparty="", part=1
        )
        return Line(entry, "adjustment")

    def _find_hold(self, name: str, is_early_release: bool) -> None:
        """Learn what a hold had at the start."""
        while not is_early_release and name not in self._found_earlier:
            self._found_earlier.setdefault(*next(self._earlier_holds, (name, ZERO)))
        self.holds_at_start[name] = self.claims[name, None] = self._found_earlier.get(name, ZERO)
        self._claimed_at[name, None] = _LONG_AGO

    def _holds_in(self, newest_first: Iterable[Receipt]) -> Iterator[tuple[str, Decimal]]:
        """Each hold's name and what it has left, as soon as that is known. A name's first figure counts."""
        taken: dict[str, Decimal] = {}
        for receipt in (each for each in newest_first if each.status == "done"):
            own = self._terms.operations.get(receipt.handler)
            for kind, args in [(own, receipt.args)] if own else reversed(_noted(receipt)):
                amount: Any = args.get(self._terms.amount, args.get("amount"))
                if kind == "hold":
                    yield args["name"], subtract(amount, taken.pop(args["name"], ZERO))
                elif kind == "capture" and args["keep_rest"] and amount is not None:
                    taken[args["name"]] = add(taken.get(args["name"], ZERO), amount)
                elif kind in ("capture", "release", "expire"):
                    yield args["name"], ZERO

    def _broken_rule(self) -> str:
        if self.overdraft is not None and add(self.total, self.overdraft) < self.held:
            return "took more than was available"
        return "took from it while it was frozen" if self.frozen else ""

    def _follow_legs(self, receipt: Receipt, args: dict[str, Any]) -> list[Line]:
        claim, date, lines = (args["transaction"], args["run"]), args["date"], []
        freed = min(add_up(change for _, change in args["legs"]), ZERO)
        self.latest = max(self.latest, date)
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
        if not self._is_whole and claim[1] is not None and claim not in self.claims and change < 0:
            return None  # it was set aside before the start
        since = self._claimed_at[claim] if change < 0 else self._claimed_at.setdefault(claim, at)
        self.claims[claim] = left = add(self.claims.get(claim, ZERO), change)
        if left < 0:
            raise KeyError(claim)
        if not (left or keep_zero):
            del self.claims[claim], self._claimed_at[claim]
        return since if since > at else None

    def _date_in_stock(
        self, receipt: Receipt, kind: str, date: dt.date, has_date: bool
    ) -> tuple[dt.date, dt.date | None]:
        """The day of a product's operation, and its `Line.moved_on`. It also brings `dates` up to date."""
        if kind in ("credit", "take_aside") or not (has_date or kind == "expire"):
            date = max(date, self._counted or date)
        if kind not in _MOVEMENTS:
            return date, None
        if kind == "count" and not has_date:
            date = max(date, self._moved or date)
        # Formats 1 and 2 took any date. One that is refused now must not block the product until that day.
        today = receipt.at.date()
        day = (
            today
            if date > today + (COUNT_AHEAD if kind == "count" and has_date else MOVEMENT_AHEAD)
            else date
        )
        self._moved = max(day, self._moved or day)
        if kind == "count":
            self._counted = max(day, self._counted or day)
        return date, day

    def _entry(
        self,
        receipt: Receipt,
        args: dict[str, Any],
        date: dt.date,
        amount: Decimal | None,
        change: Decimal,
        counterparty: str,
        part: int,
    ) -> Entry:
        operation, name = receipt.handler, _name(args)
        if args.get("operation") == "count":  # a subclass's handler has made it; reports look for this name
            operation = "count"
        elif args.get("run"):
            operation = operation.replace("post", "reverse")
        elif operation == "credit" and receipt.cause:
            name = receipt.cause.id
        reason, memo = _FORCED if args.get("force") else "", args.get("memo", "")
        return Entry(
            *(date, operation, amount, change, self.total, self.held, counterparty, name),
            *("applied", reason, receipt.id, receipt.at, memo, receipt.key, receipt.turn, part),
        )


def _date_as_sent(receipt: Receipt, kind: str, args: dict[str, Any]) -> dt.date:
    if isinstance(given := args.get("date"), dt.date):
        return given
    if kind == "expire":  # on a file, its timer may fire days late
        return (receipt.due or receipt.at).date()
    # Rule: both halves of an operation count on one day, even if midnight comes between their turns.
    # Test: test_all_parts_of_an_operation_have_the_day_of_its_first_turn[transfer]
    if kind in _SECOND_HALVES:
        return receipt.sent_at.date()
    return receipt.at.date()


def _noted(receipt: Receipt) -> list[tuple[str, dict[str, Any]]]:
    """The operations that a subclass's own handler has called, each with its arguments."""
    notes = (sent.args for sent in receipt.sends if sent.handler == "noted")
    return [(args["operation"], args) for args in notes]


def _name(args: dict[str, Any]) -> str:
    return args.get("name") or args.get("order") or args.get("transaction") or ""


def _other(args: dict[str, Any]) -> str:
    return args.get("to") or args.get("source") or args.get("refused_at") or ""


def _if_valid(amount: object) -> Decimal | None:
    """The amount if it is valid, else None. Writing out a refused 1E+999999999 would fill the memory."""
    if not isinstance(amount, Decimal):
        return None
    try:
        check_amount(amount)
    except InvalidValue:
        return None
    return amount
