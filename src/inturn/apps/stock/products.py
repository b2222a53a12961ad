"""The stock keeper's products."""

import datetime as dt
from decimal import Decimal
from typing import Annotated

from inturn import Added, Refused, handler
from inturn.apps.keeping import values
from inturn.apps.keeping.bookmarks import Dates
from inturn.apps.keeping.keeper import Keeper
from inturn.apps.keeping.terms import KeeperTerms
from inturn.apps.keeping.values import COUNT_AHEAD, MOVEMENT_AHEAD, ZERO, Duration, Flag, Memo, add, subtract

AddedDate = Annotated[dt.date | None, Added]

ASK_AGAIN = "asked_before_upgrade"


class Product(Keeper):
    """One product at one location. Its level never goes below zero.

    Every operation takes a `memo`, which statements show. A `date` is an operation's day in statements.

    A movement dated before the last count is refused, and so is a count dated before the last movement, or a date
    too far ahead. An operation with no date is never refused for it: it has the day of its turn in UTC, or that of
    the last count (for a count, the last movement) if that is later. What can no longer be refused, and is dated
    before the last count, is booked on that count's day with an adjustment that takes it back.

    Attributes:
        total: The level.
        holds: For each open reservation's name, its quantity and when it expires.
        ordered: What orders have reserved. It counts in `reserved`.
        moved_on: The day of its latest movement or count.
        counted_on: The day of its latest count. A state of format 1 or 2 may lack these two until its next turn.
        shipping: Not used. A state of format 2 may have it.
        ended: How and when its latest holds ended, by name, so that a late message is told what happened.
        bookmarks: Where in its history a statement can start. This is for inturn's own use.
    """

    __web__ = "inturn.apps.stock.web:Stock"
    _is_counted = True
    _terms = KeeperTerms(
        holder="product",
        qualifier="location",
        amount="quantity",
        total="level",
        hold="reservation",
        held="reserved",
        captured="shipped",
        aside="ordered",
        short="insufficient_stock",
        unit=0,
        operations={
            "arrive": "deposit",
            "depart": "withdraw",
            "move": "withdraw",
            "credit": "credit",
            "reserve": "hold",
            "ship": "capture",
            "release": "release",
            "expire": "expire",
            "count": "count",
            "order_reserve": "set_aside",
            "order_ship": "take_aside",
            "order_release": "put_back",
        },
    )

    ordered: Decimal = ZERO
    moved_on: dt.date | None = None
    counted_on: dt.date | None = None
    shipping: Annotated[tuple[int, dt.date] | None, Added] = None

    @property
    def product(self) -> str:
        """The product's name: the first part of its key."""
        return values.named_by(self.key)[0]

    @property
    def location(self) -> str:
        """The second part of its key, or "" if it has none."""
        return values.named_by(self.key)[1]

    @property
    def quantity(self) -> Decimal:
        """The same as `total`."""
        return self.total

    @property
    def reserved(self) -> Decimal:
        """What reservations and orders have set aside."""
        return self._held()

    @handler(public=True)
    def arrive(self, quantity: Decimal, *, date: dt.date | None = None, memo: Memo = "") -> Decimal:
        """Add stock.

        Args:
            quantity: Zero or more.
            date: Its day in statements.
            memo: Your text for statements.

        Returns:
            The level.

        Raises:
            Refused: `before_count` or `date_ahead`.
        """
        return self._deposit(quantity, date, memo)

    @handler(public=True)
    def depart(self, quantity: Decimal, *, date: dt.date | None = None, memo: Memo = "") -> Decimal:
        """Take stock out, if that much is available.

        Args:
            quantity: Zero or more.
            date: Its day in statements.
            memo: Your text for statements.

        Returns:
            The level.

        Raises:
            Refused: `insufficient_stock`, `before_count` or `date_ahead`.
        """
        return self._withdraw(quantity, None, date, memo)

    @handler(public=True)
    def move(self, to: str, quantity: Decimal, *, date: dt.date | None = None, memo: Memo = "") -> Decimal:
        """Move stock to another location.

        Args:
            to: The key of this product at the other location.
            quantity: Zero or more.
            date: Its day in statements. If the other location has a later count, its level stays as it is.
            memo: Your text for both statements.

        Returns:
            The level here. The stock may still be on its way.

        Raises:
            Refused: `insufficient_stock`, `before_count`, `date_ahead`, `same_location` or `product_mismatch`.
        """
        return self._withdraw(quantity, to, date, memo)

    @handler(public=True)
    def count(self, quantity: Decimal, *, date: dt.date | None = None, memo: Memo = "") -> Decimal:
        """Set the level to what was counted.

        Args:
            quantity: The new level.
            date: Its day in statements.
            memo: Your text for statements.

        Returns:
            The adjustment: the new level less the old one.

        Raises:
            Refused: `below_reserved`, `before_movement` or `date_ahead`.
        """
        day = self._day_of_count(quantity, date, self.ctx.today)
        self._check_memo(memo)
        adjustment = subtract(quantity, self.total)
        self._enter(day, adjustment)
        self._record_count(day)
        self._note("count", amount=quantity, date=date, memo=memo)
        self._book(adjustment, day, "", memo, {"operation": "count"})
        return adjustment

    @handler(public=True)
    def reserve(
        self, name: str, quantity: Decimal, *, expires_in: Duration | None = None, memo: Memo = ""
    ) -> Decimal:
        """Set stock aside under a name.

        Args:
            name: Your name for the reservation. Use each once.
            quantity: Zero or more.
            expires_in: When the reservation frees itself, in seconds or as a `timedelta`. By default, never.
            memo: Your text for statements.

        Returns:
            What is still available.

        Raises:
            Refused: `insufficient_stock`, or the name has been used.
        """
        return self._hold(name, quantity, expires_in, memo)

    @handler(public=True)
    def ship(
        self,
        name: str,
        quantity: Decimal | None = None,
        *,
        to: str | None = None,
        keep_rest: Flag = False,
        date: dt.date | None = None,
        memo: Memo = "",
    ) -> Decimal:
        """Take all or part of a reservation.

        Args:
            name: The reservation's name.
            quantity: By default, all that the reservation has left.
            to: The key that gets the stock. By default it leaves the stock.
            keep_rest: Whether the rest stays reserved, for a later shipment. By default it is freed.
            date: Its day in statements.
            memo: Your text for statements.

        Returns:
            The level.

        Raises:
            Refused: `unknown_reservation`, `exceeds_reservation`, `before_count` or `date_ahead`.
                Or the reservation has ended.
        """
        return self._capture(name, quantity, to, keep_rest, date, memo)

    @handler(public=True)
    def release(self, name: str, *, memo: Memo = "") -> Decimal:
        """End a reservation, or block one that has not arrived yet.

        Args:
            name: The reservation's name.
            memo: Your text for statements.

        Returns:
            The quantity freed.

        Raises:
            Refused: The reservation has ended already.
        """
        return self._release(name, memo)

    @handler(name="set_dates")
    def _set_dates(
        self,
        moved_on: dt.date | None,
        counted_on: dt.date | None,
        seen: tuple[dt.date | None, dt.date | None],
    ) -> None:
        """Sent by an undo. It leaves alone a date that has changed since it was `seen`."""
        if seen[0] in (None, self.moved_on):
            self.moved_on = moved_on
        if seen[1] in (None, self.counted_on):
            self.counted_on = counted_on

    # What an order sends

    @handler(name="order_reserve")
    def _order_reserve(
        self, order: str, quantity: Decimal, date: AddedDate = None, memo: Memo = "", final: Flag = False
    ) -> None:
        """`final` says that the order will hear the final outcome. Only a message of format 1 or 2 lacks it."""
        # Rule: nothing is reserved for an order that may never hear of it, as after the retry of a dead letter.
        # Test: test_an_old_reservation_that_is_retried_leaves_nothing_behind
        if not final:
            raise Refused(ASK_AGAIN)
        self._check(quantity)
        self._day_of_movement(date, self.ctx.today)
        self._reserve_part(quantity, date)

    @handler(name="order_date")
    def _order_date(self, order: str, date: dt.date) -> None:
        """Check the date of a shipment, whose stock is reserved already."""
        self._day_of_movement(date, self.ctx.today)

    @handler(name="order_date_ended", skippable=False)
    def _order_date_ended(self, order: str) -> None:
        """Nothing sends this now, but a store of format 2 may have it waiting."""

    @handler(name="order_ship", skippable=False)
    def _order_ship(
        self, order: str, quantity: Decimal, date: AddedDate = None, memo: Memo = "", agreed: Flag = False
    ) -> bool | None:
        """`agreed` says that a caller gave the date. Replies with True if a count had included the shipment."""
        return self._commit_part(subtract(ZERO, quantity), date, agreed, "", memo)

    @handler(name="order_release", skippable=False)
    def _order_release(
        self, order: str, quantity: Decimal, date: AddedDate = None, memo: Memo = "", agreed: Flag = False
    ) -> None:
        """Only a message of format 2 has `agreed`."""
        self._abort_part(quantity, date)

    # Dates

    def _day(self, date: dt.date | None, today: dt.date) -> dt.date:
        return date or max(today, self.counted_on or today)

    def _day_of_movement(self, date: dt.date | None, today: dt.date) -> dt.date:
        if date and self.counted_on and date < self.counted_on:
            raise Refused("before_count", counted_on=self.counted_on.isoformat())
        if date:
            _check_not_after(date, today + MOVEMENT_AHEAD)
        return self._day(date, today)

    def _record_movement(self, day: dt.date, today: dt.date) -> None:
        if day > today + MOVEMENT_AHEAD:  # a second half of format 1 or 2, with a mistyped year
            day = today
        self.moved_on = max(day, self.moved_on or day)

    def _day_of_count(self, level: Decimal, date: dt.date | None, today: dt.date) -> dt.date:
        self._check_deposit(level)
        last = max(self.moved_on or dt.date.min, self.counted_on or dt.date.min)
        if date and date < last:
            raise Refused("before_movement", moved_on=last.isoformat())
        if date:
            # Rule: a count cannot be dated far ahead, where it would refuse every dated movement until then.
            # Test: test_a_mistyped_year_blocks_nothing
            _check_not_after(date, today + COUNT_AHEAD)
        if level < (held := self._held()):
            raise Refused("below_reserved", short_by=subtract(held, level))
        return date or max(today, last)

    def _record_count(self, day: dt.date) -> None:
        self.moved_on = self.counted_on = day

    def _dates(self) -> Dates:
        return self.moved_on, self.counted_on

    def _keep_dates(self, dates: Dates) -> None:
        self.moved_on, self.counted_on = dates

    def _held(self) -> Decimal:
        held = super()._held()
        return add(held, self.ordered) if self.ordered else held


def _check_not_after(date: dt.date, latest: dt.date) -> None:
    if date > latest:
        raise Refused("date_ahead", latest=latest.isoformat())


Product._built_in = Product
