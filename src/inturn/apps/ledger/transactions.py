"""Transactions: several legs that are booked all or none, and can be reversed."""

import datetime as dt
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from inturn import LimitExceeded, Message, Pending, Refused, handler
from inturn.apps.keeping import values
from inturn.apps.keeping.reserving import DEFAULT_TIMEOUT, Booking, Lines, Messages, Refusal, Reserver
from inturn.apps.keeping.values import ZERO, Duration, Flag, add, add_up, or_refuse, places, subtract
from inturn.apps.ledger.accounts import Account

MOST_LEGS = 100


@dataclass(frozen=True)
class Leg:
    """One movement of a transaction, between two keys of one currency.

    Attributes:
        source: The key that pays, or None for money from outside the ledger.
        to: The key that gets it, or None for money that leaves the ledger.
        amount: Zero or more.
    """

    source: str | None
    to: str | None
    amount: Decimal


class Transaction(Reserver):
    """Legs that are booked all or none. Its key is its id, which can be used only once.

    It is atomic but not isolated: a reader may see one account with its legs and another still without.

    Attributes:
        status: `new` for an id that was never used, then `reserving`, and at last `posted` or `refused`.
        legs: As they were posted.
        memo: The text for the statements.
        date: Its day in the statements.
        reversed: For each leg, how much has been reversed.
        reason: The code of its refusal.
        account: The key that refused it, or that did not answer in time.
        date_given: Whether the caller gave `date`.
        only_open: As given to `post`.
        forced: Whether it was posted with `force`.
        refusal: Its refusal, from which `reason` and `account` are read.
        bookings: What each post or reversal that is under way will book. This is for its own handlers.
        runs: Who waits for each action that is under way. This is for its own handlers.
        last_run: The number of the latest of them.
        unanswered: How many accounts have yet to answer an action that has timed out.
    """

    __web__ = "inturn.apps.ledger.web:Ledger"

    status: Literal["new", "reserving", "posted", "refused"] = "new"
    legs: list[Leg] = []
    memo: str = ""
    date: dt.date | None = None
    date_given: bool = False
    only_open: bool = False
    reversed: list[Decimal] = []
    refusal: Refusal | None = None
    forced: Flag = False

    @property
    def reason(self) -> str:
        """The code of its refusal, or ""."""
        return self.refusal.code if self.refusal else ""

    @property
    def account(self) -> str:
        """The key that refused it or did not answer in time, or ""."""
        return str(self.refusal.details["account"]) if self.refusal else ""

    @property
    def left(self) -> list[Decimal]:
        """For each leg, how much can still be reversed."""
        if self.status != "posted":
            return [ZERO] * len(self.legs)
        # Rule: a reversal counts from its first turn, so that several at once cannot pass what was posted.
        # Test: test_racing_reversals_never_pass_what_was_posted
        under_way = [booking.amounts for booking in self.bookings.values() if booking.reserving]
        gone = map(add_up, zip(self.reversed, *under_way, strict=True))
        return [subtract(leg.amount, amount) for leg, amount in zip(self.legs, gone, strict=True)]

    @handler(public=True)
    def post(
        self,
        legs: list[Leg],
        *,
        memo: str = "",
        date: dt.date | None = None,
        only_open: bool = False,
        force: Flag = False,
        timeout: Duration = DEFAULT_TIMEOUT,
    ) -> Pending | None:
        """Book all of the legs or none. The reply comes when every account has booked its legs.

        The same post again, under any message id, gives the first outcome.

        Args:
            legs: 1 to 100 of them. An account needs funds only for its net debit, but every leg's source is
                checked for a freeze and for its scale.
            memo: Your text for the statements.
            date: Its day in the statements. By default, the day of this turn in UTC.
            only_open: Whether to refuse a payee that was never opened, or has another scale.
            force: For what must happen, such as a chargeback. It passes the payers' floors, freezes and
                `check_debit`, and statements and the audit show it as forced.
            timeout: How long the accounts may take to reserve their debits, in seconds or as a `timedelta`.

        Raises:
            Refused: With an account's refusal, such as `insufficient_funds`, and its key as `account`.
                Or `timed_out`, `transaction_exists`, or a name for what is wrong with the legs.

        Example:
            bank.ask(Transaction.post("order-17", [Leg("ann", "shop", Decimal(90)), Leg("ann", "fees", Decimal(10))]))
        """
        if self.status != "new":
            first = (
                self.legs,
                self.memo,
                self.date if self.date_given else None,
                self.only_open,
                self.forced,
            )
            if (legs, memo, date, only_open, force) != first:
                raise Refused("transaction_exists", status=self.status)
            if 0 in self.runs:
                return self._wait_for(0)
            if self.refusal:
                raise self.refusal.error()
            return None
        or_refuse("invalid_name", values.check_name, self.key)
        check_legs(legs)
        self.status, self.legs, self.reversed = "reserving", legs, [ZERO] * len(legs)
        self.memo, self.only_open, self.forced = memo, only_open, force
        self.date, self.date_given = date or self.ctx.today, date is not None
        return self._start(0, Booking([leg.amount for leg in legs], self.date, memo, force=force), timeout)

    @handler(public=True)
    def reverse(
        self,
        amounts: list[Decimal] | None = None,
        *,
        memo: str = "",
        date: dt.date | None = None,
        force: Flag = False,
        timeout: Duration = DEFAULT_TIMEOUT,
    ) -> list[Decimal] | Pending:
        """Send money back along the legs, all or none. Give the message an id, so that it is safe to repeat.

        Args:
            amounts: How much of each leg, in their order. By default, all that is left.
            memo: Your text for the statements.
            date: Its day in the statements. By default, the day of this turn in UTC, or the post's if that is later.
            force: As for `post`. The reversal of a forced post is not forced by itself.
            timeout: As for `post`.

        Returns:
            How much of each leg it has reversed, once every account has booked that.

        Raises:
            Refused: As for `post`. Or `not_posted`, `before_post`, `exceeds_posted` or `wrong_number_of_amounts`.
        """
        if self.status != "posted":
            raise Refused("not_posted", status=self.status)
        posted_on = self.date or dt.date.min
        if date and date < posted_on:
            raise Refused("before_post", posted_on=posted_on.isoformat())
        left = self.left
        if amounts is None:
            if not any(left):
                raise Refused("exceeds_posted", why="nothing is left to reverse")
            amounts = left
        if len(amounts) != len(left):
            raise Refused("wrong_number_of_amounts", legs=len(left))
        for number, (amount, most) in enumerate(zip(amounts, left, strict=True), 1):
            or_refuse("invalid_amount", values.check_amount, amount, leg=number)
            if amount > most:
                raise Refused("exceeds_posted", leg=number, over_by=subtract(amount, most))
        day = date or max(self.ctx.today, posted_on)
        return self._start(self._next_action(), Booking(amounts, day, memo, force=force), timeout)

    def _start(self, action: int, booking: Booking, timeout: Duration) -> Pending:
        time_limit = or_refuse("invalid_timeout", values.as_duration, timeout)
        or_refuse("invalid_memo", values.check_memo, booking.memo)
        self.bookings[action] = booking
        contents = ((key, legs, booking.memo) for key, legs in self._changes(action).items())
        self._check_fits(contents, "transaction_too_large")
        return self._begin(action, time_limit)

    # What an action does to each account

    def _legs(self, action: int) -> list[Leg]:
        """A reversal has the post's legs the other way round, without those that it leaves alone."""
        if not action:
            return self.legs
        pairs = zip(self.legs, self.bookings[action].amounts, strict=True)
        return [Leg(leg.to, leg.source, amount) for leg, amount in pairs if amount]

    def _changes(self, action: int) -> dict[str, list[tuple[str, Decimal]]]:
        """For each key, the other end and the change of each of its legs.

        Credits come first, so that a statement's running balance does not dip in between.
        """
        legs, changes = self._legs(action), defaultdict(list)
        for leg in legs:
            if leg.to:
                changes[leg.to].append((leg.source or "", add(ZERO, leg.amount)))
        for leg in legs:
            if leg.source:
                changes[leg.source].append((leg.to or "", subtract(ZERO, leg.amount)))
        return changes

    def _checks_payees(self, action: int) -> bool:
        return self.only_open and not action

    def _lines(self, action: int) -> Lines:
        changes = self._changes(action)
        # Rule: every source is asked, even at zero net, so that nothing is paid through a frozen account.
        # Test: test_a_source_is_checked_even_at_zero_net
        asked = (
            changes
            if self._checks_payees(action)
            else {leg.source for leg in self._legs(action) if leg.source}
        )
        nets = ((key, add_up(change for _, change in changes[key])) for key in sorted(asked))
        return [(key, net.copy_negate() if net < 0 else ZERO) for key, net in nets]

    def _finest_paid(self, action: int, key: str) -> int | None:
        """How many places the finest leg from a key has, or None if it has no such leg."""
        booking = self.bookings[action]
        if not (action and booking.force):
            return max((places(leg.amount) for leg in self._legs(action) if leg.source == key), default=None)
        # A credit may be finer than its account's scale, which must not keep it from being taken back.
        back = ((leg, part) for leg, part in zip(self.legs, booking.amounts, strict=True) if leg.to == key)
        return max((places(part) for leg, part in back if places(part) > places(leg.amount)), default=None)

    # The steps of `Reserver`

    def _reserve(self, action: int, key: str, amount: Decimal, refused_at: str = "") -> Message[int | None]:
        booking, pays, receives = self.bookings[action], self._finest_paid(action, key), None
        if self._checks_payees(action):
            receives = max((places(leg.amount) for leg in self.legs if leg.to == key), default=None)
        return Account._post_reserve(
            key,
            self.key,
            action,
            amount,
            pays,
            receives,
            booking.date,
            booking.memo,
            booking.force,
            refused_at,
        )

    def _abort(self, action: int, key: str, amount: Decimal, date: dt.date | None) -> Messages:
        return [Account._post_release(key, self.key, action, amount, date)] if amount and date else []

    def _on_all_reserved(self, action: int) -> None:
        booking = self.bookings[action]
        if self._checks_payees(action) and (mismatch := self._payee_with_another_scale(action)):
            self._on_refused(action, *mismatch, self._aborts(action))
            return
        if action:
            self.reversed = [add(*pair) for pair in zip(self.reversed, booking.amounts, strict=True)]
        else:
            self.status = "posted"
        commits: Messages = [
            Account._post(key, self.key, action, legs, booking.date, booking.memo, booking.force)
            for key, legs in sorted(self._changes(action).items())
        ]
        self._finish(action, commits)

    def _payee_with_another_scale(self, action: int) -> tuple[str, Refused] | None:
        keys = (key for key, _ in self._lines(action))
        scales = dict(zip(keys, self.bookings[action].scales, strict=True))
        for leg in self.legs:
            if leg.source and leg.to:
                ours, theirs = scales[leg.source], scales[leg.to]
                if None not in (ours, theirs) and ours != theirs:
                    return leg.to, Refused("scale_mismatch", scale=theirs)
        return None

    def _on_refused(self, action: int, key: str, refused: Refused, aborts: Messages) -> None:
        refusal = Refusal.of(refused, account=key)
        if not action:
            self.status, self.refusal = "refused", refusal
        # Each payer that has not refused it itself gets a line in its statement.
        has_refused = self.ctx.handler == "answered" and self.ctx.outcome.refusal is not None
        notices = [
            self._reserve(action, payer, amount, refused_at=key)
            for payer, amount in self._lines(action)
            if amount and not (payer == key and has_refused)
        ]
        self._finish(action, aborts, refusal)
        with suppress(LimitExceeded):  # they move nothing, so they get only the room that the turn has left
            for notice in notices:
                self.send(notice)

    def _reply(self, action: int) -> object:
        return self.bookings[action].amounts if action and action in self.bookings else None


def check_legs(legs: list[Leg]) -> None:
    """Refuse legs that no accounts could book. A refusal's `leg` counts from 1."""
    if not legs:
        raise Refused("no_legs")
    if len(legs) > MOST_LEGS:
        raise Refused("too_many_legs", limit=MOST_LEGS)
    for number, leg in enumerate(legs, 1):
        keys = [key for key in (leg.source, leg.to) if key is not None]
        currencies = {or_refuse("invalid_key", values.split_key, key, leg=number)[1] for key in keys}
        or_refuse("invalid_amount", values.check_amount, leg.amount, leg=number)
        if leg.source == leg.to:
            raise Refused("same_account", leg=number)
        if len(currencies) > 1:
            raise Refused("currency_mismatch", leg=number)
