"""The base class of accounts and products: a total, and holds on parts of it.

These actors halt on a failure, so every mistake that a caller can make must be a refusal. A refusal's details
never repeat unchecked input, which could be too large to store. In a turn, only `_book` changes the total and
only `_end` ends a hold. Each operation calls `_enter` with its day before it changes anything.
"""

import datetime as dt
import time
from collections.abc import Iterator
from decimal import Decimal
from typing import Annotated, Any, ClassVar, Literal

from inturn import Actor, InvalidValue, Receipt, Refused, handler
from inturn.apps.keeping import bookmarks
from inturn.apps.keeping.bookmarks import Dates
from inturn.apps.keeping.tally import InconsistentHistory, Tally
from inturn.apps.keeping.terms import KeeperTerms
from inturn.apps.keeping.values import (
    ZERO,
    Duration,
    Memo,
    add,
    add_up,
    as_duration,
    check_amount,
    check_memo,
    check_name,
    or_refuse,
    split_key,
    subtract,
)
from inturn.toolkit import FromHistory

MOST_HOLDS = 200  # open ones per key; each may need one of the key's named timers
# The names of ended holds are remembered, so that a late capture is told what happened. An "early release" is
# one that arrives before its hold: its name is remembered so that the hold is refused when it does arrive.
# Both lists are limited, so that the state does not grow without end.
ENDINGS_KEPT = 50
EARLY_RELEASES_KEPT = 100
EARLY_RELEASE_KEPT_FOR = dt.timedelta(hours=1)  # at least; a newer one cannot replace it sooner
# A key of format 1 or 2 reads its history in its next turn. An account needs that only for its bookmarks, so it
# gives up after this time, which is less than any Lambda has.
SECONDS_FOR_OLD_HISTORY = 8

More = dict[str, object] | None  # further members of a `moved` event
Ending = Literal["captured", "released", "expired", "released_early"]


# Rule: a keeper halts on a dead letter, or a withdrawal could overtake the deposit that pays for it.
# Test: test_an_account_waits_for_a_deposit_that_failed_and_does_not_refuse_the_withdrawal
class Keeper(Actor, on_failure="halt", erasable=False):
    __web__ = "inturn.apps.keeping.web:Statements"
    _terms: ClassVar[KeeperTerms]
    # `Account` or `Product`. What only a user's subclass needs is skipped for these, to keep them fast.
    _built_in: ClassVar[type]
    _is_counted: ClassVar[bool] = (
        False  # and so has rules for dates. Deposits and transfers skip those, for speed
    )

    total: Decimal = ZERO
    # Plain tuples, because with a record class in the state every turn would have to check the state again.
    holds: dict[str, tuple[Decimal, dt.datetime | None]] = {}  # name -> amount, and when it expires
    ended: dict[str, tuple[Ending, dt.datetime]] = {}  # oldest first
    bookmarks: Annotated[str, FromHistory("_read_old_history", in_reads=False)] = ""

    @property
    def available(self) -> Decimal:
        """The total, less what is held."""
        return subtract(self.total, self._held())

    def check_debit(self, amount: Decimal, now: dt.datetime) -> None:
        """Override this in a subclass to add a rule for debits. By default it allows every one.

        It is called before an amount is taken out or set aside, if that much is available. It is not called
        again when an amount that was set aside is taken, so count what is held as if it were spent.

        Args:
            amount: What is to be taken or set aside. For a transaction, this key's net debit.
            now: The time of the turn. Use it and not `self.ctx`, which a file's dry run does not have.

        Raises:
            Refused: To refuse the debit.

        Example:
            ```python
            class Wallet(Account, name="Account"):
                def check_debit(self, amount: Decimal, now: datetime) -> None:
                    if amount > 500:
                        raise Refused("too_large", limit=500)
            ```
        """

    def record_debit(self, amount: Decimal, now: dt.datetime) -> None:
        """Override this in a subclass to count debits in fields of your own. It must not refuse.

        Args:
            amount: What has just been taken. For a transaction, this key's net debit.
            now: The time of the turn.
        """

    @handler(name="credit", skippable=False)
    def _credit(
        self, source: str, amount: Decimal, date: dt.date | None = None, memo: Memo = ""
    ) -> bool | None:
        """The second half of a transfer. It never refuses: the first half has checked everything.

        Replies with True if a count had included it.
        """
        return self._book_second_half(amount, date, date is not None, source, memo)

    @handler(name="expire", skippable=False)
    def _expire(self, name: str) -> None:
        """Sent by a hold's timer when the hold expires."""
        if name in self.holds:
            self._enter_now(ZERO)
            self._end(name, "expired")

    @handler(name="noted")
    def _noted(
        self,
        operation: str,
        amount: Decimal | None = None,
        to: str | None = None,
        name: str = "",
        keep_rest: bool = False,
        scale: int | None = None,
        overdraft: Decimal | None = None,
        date: dt.date | None = None,
        memo: str = "",
    ) -> None:
        """Does nothing. `_note` explains why it is sent."""

    # Operations. Each makes all of its checks before its first change, because a subclass's handler may call
    # one, catch its refusal and go on.

    def _deposit(self, amount: Decimal, date: dt.date | None, memo: str) -> Decimal:
        self._check_deposit(amount)
        day = self._accept_movement(amount, date, memo)
        if type(self) is not self._built_in:
            self._note("deposit", amount=amount, date=date, memo=memo)
        return self._book(amount, day, "", memo)

    def _withdraw(self, amount: Decimal, to: str | None, date: dt.date | None, memo: str) -> Decimal:
        """Take an amount out, or transfer it if `to` is a key."""
        if to is not None:
            self._check_target(to)
        self._need(amount)
        if is_subclass := type(self) is not self._built_in:
            self.check_debit(amount, self.ctx.now)
        day = self._accept_movement(amount.copy_negate(), date, memo)
        if is_subclass:
            self._note("withdraw", amount=amount, to=to, date=date, memo=memo)
        return self._take(amount, to, day, date, memo)

    def _hold(self, name: str, amount: Decimal, expires_in: Duration | None, memo: str) -> Decimal:
        or_refuse("invalid_name", check_name, name)
        life = None if expires_in is None else or_refuse("invalid_expiry", as_duration, expires_in)
        if name in self.holds:
            raise Refused(f"{self._terms.hold}_exists")
        if name in self.ended:
            raise self._already_ended(*self.ended[name])
        self._need(amount)
        if len(self.holds) >= MOST_HOLDS:
            raise Refused(f"too_many_{self._terms.hold}s", limit=MOST_HOLDS)
        self._check_memo(memo)
        self.check_debit(amount, self.ctx.now)
        self._enter_now(None)
        self._note("hold", name=name, amount=amount, memo=memo)
        self.holds[name] = (amount, None if life is None else self.ctx.now + life)
        if life is not None:
            self.ctx.set_timer(name, type(self)._expire(self.key, name), life)
        return self.available

    def _capture(
        self,
        name: str,
        amount: Decimal | None,
        to: str | None,
        keep_rest: bool,
        date: dt.date | None,
        memo: str,
    ) -> Decimal:
        """Take from a hold. The hold was a promise, so a later freeze or lower overdraft does not stop this."""
        held = self._open_hold(name)
        if held is None:
            raise Refused(f"unknown_{self._terms.hold}")
        if amount is None or amount == held:
            amount = held if amount is None else amount
            Keeper._check(self, amount)  # but not against a scale that was set after the hold
        else:
            self._check(amount)
        if amount > held:
            raise Refused(f"exceeds_{self._terms.hold}", over_by=subtract(amount, held))
        if to is not None:
            self._check_target(to)
        day = self._accept_movement(amount.copy_negate(), date, memo)
        if keep_rest and amount < held:
            self.holds[name] = (subtract(held, amount), self.holds[name][1])
        else:
            self._end(name, "captured")
        self._note("capture", name=name, amount=amount, to=to, keep_rest=keep_rest, date=date, memo=memo)
        return self._take(amount, to, day, date, memo)

    def _release(self, name: str, memo: str) -> Decimal:
        held = self._open_hold(name)
        self._check_memo(memo)
        self._enter_now(ZERO)
        # A release that arrives before its hold must succeed: a refusal changes no state, so it could not
        # record the name.
        self._end(name, "released_early" if held is None else "released")
        self._note("release", name=name, memo=memo)
        return ZERO if held is None else held

    # A key's part in a transaction or an order. Each of those remembers its own part of the sum that is set aside.
    # These are not named holds, so their number is unlimited and no caller can release one.

    def _reserve_part(self, amount: Decimal, date: dt.date | None, force: bool = False) -> None:
        """Set an amount aside, or refuse."""
        if not force and amount:
            if amount > self.available:
                self._check_shortfall(subtract(amount, self.available))
            self.check_debit(amount, self.ctx.now)
        self._enter(self._day(date, self.ctx.today), None if amount else ZERO)
        self._set_aside(amount)

    def _commit_part(
        self,
        change: Decimal,
        date: dt.date | None,
        is_given: bool,
        counterparty: str,
        memo: str,
        more: More = None,
    ) -> bool | None:
        """Book a net change. If that is a debit, it is what was reserved. See `_book_second_half`."""
        # Rule: a commit checks nothing, because other keys may have booked their parts already.
        # Test: test_what_is_reserved_is_booked_in_spite_of_a_freeze_or_new_terms
        was_counted = self._book_second_half(change, date, is_given, counterparty, memo, more)
        if change < 0:
            self._set_aside(change)
            self._record_debit(change.copy_negate())
        return was_counted

    def _abort_part(self, amount: Decimal, date: dt.date | None) -> None:
        """Free what was reserved."""
        self._enter(self._day(date, self.ctx.sent_on), ZERO)
        self._set_aside(amount.copy_negate())

    def _set_aside(self, change: Decimal) -> None:
        setattr(self, self._terms.aside, add(getattr(self, self._terms.aside), change) or ZERO)

    # Changes of state

    def _take(
        self, amount: Decimal, to: str | None, day: dt.date, date: dt.date | None, memo: str
    ) -> Decimal:
        """Book a debit that is known to be covered, and send its credit. `date` is what the caller gave."""
        total = self._book(amount.copy_negate(), day, to or "", memo)
        if type(self) is not self._built_in:
            self._record_debit(amount)
        if to is not None:
            self.send(type(self)._credit(to, self.key, amount, date, memo))
        return total

    def _book_second_half(
        self,
        change: Decimal,
        date: dt.date | None,
        is_given: bool,
        counterparty: str,
        memo: str,
        more: More = None,
    ) -> bool | None:
        """Book what another actor's turn has decided. Returns True if a count had included it, and else None.

        `is_given` says that the date is a caller's. Without a date, it is the day on which the message was sent.
        """
        due = date or self.ctx.sent_on
        day = self._day(None, due) if self._is_counted else due
        was_counted = is_given and day > due
        self._enter(day, ZERO if was_counted else change)
        if self._is_counted:
            self._record_movement(day, self.ctx.today)
        self._book(change, day, counterparty, memo, more)
        # Rule: what a count has included is taken back at once, or the level would have it twice.
        # Test: test_a_move_that_a_count_has_included_is_not_added_again
        if was_counted:
            self._book(change.copy_negate(), day, "", memo, {"operation": "adjustment"})
        return was_counted or None

    def _book(
        self,
        change: Decimal,
        day: dt.date,
        counterparty: str,
        memo: str,
        more: More = None,
    ) -> Decimal:
        """Change the total and publish the event, with `more` in it. Returns the new total."""
        self.total = total = add(self.total, change)
        ctx = self.ctx
        moved: dict[str, object] = {
            "change": change,
            self._terms.total: total,
            "counterparty": counterparty,
            "date": day,
            "operation": ctx.handler,
        }
        if memo:
            moved["memo"] = memo
        ctx.publish(moved | more if more else moved, name="moved")
        return total

    def _enter(self, day: dt.date, change: Decimal | None) -> None:
        """Tell the bookmarks of an operation. `change` is None if it sets something aside."""
        ctx, text = self.ctx, self.bookmarks
        self.bookmarks = bookmarks.as_usual(text, ctx.turn, day) or bookmarks.entered(
            text, ctx.turn, ctx.today, day, change, self._figures
        )

    def _enter_now(self, change: Decimal | None) -> None:
        """The same, for an operation that takes no date."""
        self._enter(self._day(None, self.ctx.today), change)

    def _figures(self) -> tuple[str, Decimal, Decimal, Dates]:
        return self.ctx.message_id, self.total, self._held(), self._dates()

    def _read_old_history(self, history: Iterator[Receipt]) -> None:
        """Give a state of format 1 or 2 its dates, and start its bookmarks."""
        # Until this is replaced, no bookmark fits any day.
        self.bookmarks = bookmarks.after_history(0, dt.date.max, dt.date.max)
        tally, turn, is_sound = Tally(self._terms), 0, True
        give_up_at = time.monotonic() + SECONDS_FOR_OLD_HISTORY
        for receipt in history:
            if not self._is_counted and time.monotonic() > give_up_at:
                return
            try:
                tally.follow(receipt)
            except InconsistentHistory:  # that is for the audit to report
                is_sound = False
            turn = receipt.turn
        # Rule: a product has all the dates of its history before it compares one, or an old count could overwrite it.
        # Test: test_an_old_product_compares_the_dates_of_its_history[file]
        self._keep_dates(tally.dates)
        if is_sound and tally.total == self.total:
            # Rule: an old key's bookmarks know the dates of its history, some of which may lie ahead.
            # Test: test_an_old_account_gives_the_same_figures_and_then_gets_bookmarks
            self.bookmarks = bookmarks.after_history(turn, tally.latest, tally.latest_unbooked)

    def _record_debit(self, amount: Decimal) -> None:
        try:
            self.record_debit(amount, self.ctx.now)
        except Refused as refused:
            # Rule: a subclass cannot refuse a debit that is being booked, since other keys may have booked theirs.
            # Test: test_a_subclass_cannot_refuse_a_leg_that_is_being_booked
            raise TypeError("record_debit must not refuse; do that in check_debit") from refused

    def _note(self, operation: str, **args: Any) -> None:
        """Keep an operation in the history if a subclass's own handler has called it as a method.

        Statements and the audit read operations from the arguments of messages, and such a call is no message.
        So the turn sends itself one that describes the call. It is stored in the turn's own receipt.
        """
        if type(self) is not self._built_in and self.ctx.handler not in self._terms.operations:
            self.send(type(self)._noted(self.key, operation, **args))

    def _accept_movement(self, change: Decimal, date: dt.date | None, memo: str) -> dt.date:
        """Make a movement's last checks, and enter it. Returns its day."""
        if memo:
            self._check_memo(memo)
        if not self._is_counted:
            self._enter(day := date or self.ctx.today, change)
            return day
        today = self.ctx.today
        self._enter(day := self._day_of_movement(date, today), change)
        self._record_movement(day, today)
        return day

    # Dates. Only a product has rules for them, since only a product is counted.

    def _day(self, date: dt.date | None, today: dt.date) -> dt.date:
        """An operation's day in statements."""
        return date or today

    def _day_of_movement(self, date: dt.date | None, today: dt.date) -> dt.date:
        """The same for a movement, which may be refused for its date."""
        return date or today

    def _record_movement(self, day: dt.date, today: dt.date) -> None:
        pass

    def _day_of_count(self, level: Decimal, date: dt.date | None, today: dt.date) -> dt.date:
        """Make all checks of a count, and return its day."""
        raise NotImplementedError

    def _record_count(self, day: dt.date) -> None:
        raise NotImplementedError

    def _dates(self) -> Dates:
        return None, None

    def _keep_dates(self, dates: Dates) -> None:
        pass

    def _end(self, name: str, how: Ending) -> None:
        """End a hold and remember how, forgetting the oldest such name if the list is full."""
        early, now = how == "released_early", self.ctx.now
        alike = [other for other, (its, _) in self.ended.items() if (its == "released_early") == early]
        if len(alike) >= (EARLY_RELEASES_KEPT if early else ENDINGS_KEPT):
            _, at = self.ended[alike[0]]
            if early and now - at < EARLY_RELEASE_KEPT_FOR:
                raise Refused("too_many_early_releases", limit=EARLY_RELEASES_KEPT)
            del self.ended[alike[0]]
        self.ended[name] = (how, now)
        self.holds.pop(name, None)
        self.ctx.cancel_timer(name)

    # Checks. They change nothing, so a dry run can call them on a state that was only read.

    def _held(self) -> Decimal:
        return add_up(amount for amount, _ in self.holds.values()) if self.holds else ZERO

    def _check_memo(self, memo: str) -> None:
        or_refuse("invalid_memo", check_memo, memo)

    def _check_deposit(self, amount: Decimal) -> None:
        self._parts(self.key)
        self._check(amount)

    def _check_target(self, to: str) -> None:
        terms = self._terms
        if to == self.key:
            raise Refused(f"same_{terms.place_name}")
        if self._parts(to)[terms.unit] != self._parts(self.key)[terms.unit]:
            raise Refused(f"{terms.unit_name}_mismatch")

    def _need(self, amount: Decimal) -> None:
        """Refuse unless `amount` is valid and that much is available."""
        self._check(amount)
        held = self._held()
        available = subtract(self.total, held) if held else self.total
        if amount > available:
            self._check_shortfall(subtract(amount, available))

    def _check_shortfall(self, short_by: Decimal) -> None:
        raise Refused(self._terms.short, short_by=short_by)

    def _check(self, amount: Decimal) -> None:
        try:
            check_amount(amount)
        except InvalidValue as error:
            raise Refused(f"invalid_{self._terms.amount}", why=str(error)) from None

    def _parts(self, key: str) -> tuple[str, str]:
        try:
            return split_key(key)
        except InvalidValue as error:
            raise Refused("invalid_key", why=str(error)) from None

    def _open_hold(self, name: str) -> Decimal | None:
        """The amount of an open hold, or None for an unknown name. Refuses a hold that has ended."""
        or_refuse("invalid_name", check_name, name)
        if name in self.ended:
            raise self._already_ended(*self.ended[name])
        if name not in self.holds:
            return None
        amount, expires = self.holds[name]
        if expires is not None and self.ctx.now >= expires:
            raise self._already_ended("expired", expires)  # its timer has not fired yet
        return amount

    def _already_ended(self, how: Ending, at: dt.datetime) -> Refused:
        word = {"captured": self._terms.captured, "expired": "expired"}.get(how, "released")
        return Refused(f"{self._terms.hold}_{word}", at=at.isoformat())


# For code that shows either kind of keeper. These are functions because a public method of `Keeper` would
# become part of the API of `Account` and `Product`.


def terms_of(actor: type[Keeper]) -> KeeperTerms:
    """What this kind of keeper calls its keys, amounts and holds."""
    return actor._terms


def held_by(state: Keeper) -> Decimal:
    """The part of the total that is set aside: `Account.held` or `Product.reserved`."""
    return state._held()
