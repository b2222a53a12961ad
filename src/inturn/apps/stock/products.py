"""The stock keeper's products."""

import datetime as dt
from collections.abc import Iterator
from decimal import Decimal
from typing import Annotated

from inturn import Added, Receipt, Refused, handler
from inturn.apps.keeping import values
from inturn.apps.keeping.keeper import Keeper, KeeperTerms, KeepRest
from inturn.apps.keeping.values import ZERO, Duration, Memo, add, subtract
from inturn.apps.stock.product_dates import completed_dates
from inturn.toolkit import FromHistory

AddedDate = Annotated[dt.date | None, Added]
AddedFlag = Annotated[bool, Added]

ASK_AGAIN = "asked_before_upgrade"


class Product(Keeper):
    """One product at one location. Its level never goes below zero.

    Every operation takes a `memo`, which statements show. A `date` is an operation's day in statements; by
    default it is the day on which it runs, in UTC. A movement that you date before a count that you have dated
    is refused as `before_count`, since that count has included it.

    Attributes:
        total: The level.
        holds: For each open reservation's name, its quantity and when it expires.
        ordered: What orders have reserved. It counts in `reserved`.
        moved_on: The latest date that a caller gave to a movement or a count.
        counted_on: The latest date that a caller gave to a count.
        has_dates: Always true. A stored state that lacks it gets those two dates from its history.
        shipping: How many dated shipments of orders it has agreed to and not yet booked, and their earliest date.
        ended: How and when its latest holds ended, by name, so that a late message is told what happened.
    """

    __web__ = "inturn.apps.stock.web:Stock"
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

    # Each order remembers its own part of this sum. These are not named holds, so their number is unlimited
    # and no caller can release one that an order relies on.
    ordered: Decimal = ZERO
    moved_on: dt.date | None = None
    counted_on: dt.date | None = None
    has_dates: Annotated[bool, FromHistory("_complete_dates")] = True
    shipping: Annotated[tuple[int, dt.date] | None, Added] = None

    @property
    def product(self) -> str:
        """The product's name: the first part of its key."""
        return values.split_key(self.key)[0]

    @property
    def location(self) -> str:
        """The second part of its key, or "" if it has none."""
        return values.split_key(self.key)[1]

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
            Refused: `before_count`.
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
            Refused: `insufficient_stock` or `before_count`.
        """
        return self._withdraw(quantity, None, date, memo)

    @handler(public=True)
    def move(self, to: str, quantity: Decimal, *, date: dt.date | None = None, memo: Memo = "") -> Decimal:
        """Move stock to another location.

        Args:
            to: The key of this product at the other location.
            quantity: Zero or more.
            date: Its day in statements. At the other location it is never before the last count.
            memo: Your text for both statements.

        Returns:
            The level here. The stock may still be on its way.

        Raises:
            Refused: `insufficient_stock`, `before_count`, `same_location` or `product_mismatch`.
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
            Refused: `below_reserved`, or `before_movement` if you have given a movement a later date.
                `shipment_under_way` while an order with an earlier date is about to take from it.
        """
        adjustment = self._accept_count(quantity, date, memo)
        self._note("count", amount=quantity, date=date, memo=memo)
        self._book(adjustment, "", memo)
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
        keep_rest: KeepRest = False,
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
            Refused: `unknown_reservation`, `exceeds_reservation` or `before_count`, or the reservation has ended.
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
        """Sent by an undo. It does nothing if the dates have changed since they were `seen`."""
        if seen == (self.moved_on, self.counted_on):
            self.moved_on, self.counted_on = moved_on, counted_on

    def _complete_dates(self, history: Iterator[Receipt]) -> None:
        # Rule: a product has all the dates of its history before it compares one, or an old count could overwrite it.
        # Test: test_an_old_product_compares_the_dates_of_its_history[file]
        self.moved_on, self.counted_on = completed_dates((self.moved_on, self.counted_on), history)

    # What an order sends

    @handler(name="order_reserve")
    def _order_reserve(
        self, order: str, quantity: Decimal, date: AddedDate = None, memo: Memo = "", final: AddedFlag = False
    ) -> None:
        """`final` says that the order will hear the final outcome. Only a message of format 1 or 2 lacks it."""
        # Rule: nothing is reserved for an order that may never hear of it, as after the retry of a dead letter.
        # Test: test_an_old_reservation_that_is_retried_leaves_nothing_behind
        if not final:
            raise Refused(ASK_AGAIN)
        self._need(quantity)
        if date:
            self._order_date(order, date)
        self.check_debit(quantity, self.ctx.now)
        self.ordered = add(self.ordered, quantity)

    @handler(name="order_date")
    def _order_date(self, order: str, date: dt.date) -> None:
        """Agree to the date of a shipment, which cannot be refused later."""
        self._check_date(date)
        count, earliest = self.shipping or (0, date)
        self.shipping = count + 1, min(earliest, date)

    @handler(name="order_date_ended", skippable=False)
    def _order_date_ended(self, order: str) -> None:
        if self.shipping:
            count, earliest = self.shipping
            self.shipping = (count - 1, earliest) if count > 1 else None

    @handler(name="order_ship", skippable=False)
    def _order_ship(
        self,
        order: str,
        quantity: Decimal,
        date: AddedDate = None,
        memo: Memo = "",
        agreed: AddedFlag = False,
    ) -> None:
        """`agreed` says that this product has agreed to the date."""
        self._order_release(order, quantity, agreed=agreed)
        if date:
            self._record_date(date)
        self._book(quantity.copy_negate(), "", memo)
        self._record_debit(quantity)

    @handler(name="order_release", skippable=False)
    def _order_release(
        self,
        order: str,
        quantity: Decimal,
        date: AddedDate = None,
        memo: Memo = "",
        agreed: AddedFlag = False,
    ) -> None:
        if agreed:
            self._order_date_ended(order)
        self.ordered = subtract(self.ordered, quantity) or ZERO

    def _accept_count(self, level: Decimal, date: dt.date | None, memo: str) -> Decimal:
        """Check a count and remember its date. Returns the change that brings the total to `level`."""
        self._check_deposit(level)
        if date and self.moved_on and date < self.moved_on:
            raise Refused("before_movement", moved_on=self.moved_on.isoformat())
        # Rule: no later count comes between agreeing to a shipment's date and booking it, or it would be taken twice.
        # Test: test_no_later_count_comes_between_the_check_and_the_shipment
        if date and self.shipping and self.shipping[1] < date:
            raise Refused("shipment_under_way")
        if level < (held := self._held()):
            raise Refused("below_reserved", short_by=subtract(held, level))
        self._accept(date, memo)
        self.counted_on = date or self.counted_on
        return subtract(level, self.total)

    def _record_date(self, date: dt.date) -> None:
        self.moved_on = max(date, self.moved_on or date)

    # Checks

    def _held(self) -> Decimal:
        held = super()._held()
        return add(held, self.ordered) if self.ordered else held

    def _check_date(self, date: dt.date) -> None:
        if self.counted_on and date < self.counted_on:
            raise Refused("before_count", counted_on=self.counted_on.isoformat())


Product._built_in = Product
