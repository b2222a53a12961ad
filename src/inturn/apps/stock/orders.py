"""Orders: several products that are reserved all or none."""

import datetime as dt
from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from typing import Annotated, Literal

from msgspec import Struct

from inturn import Added, InvalidValue, Message, Pending, Receipt, Refused, handler
from inturn.apps.keeping import values
from inturn.apps.keeping.reserving import DEFAULT_TIMEOUT, Booking, Lines, Messages, Refusal, Reserver
from inturn.apps.keeping.values import ZERO, Duration, Memo, add, add_up, or_refuse, subtract
from inturn.apps.stock.products import ASK_AGAIN, AddedDate, Product
from inturn.toolkit import FromHistory

MOST_LINES = 100  # an order sends a message for each line in one turn, and a turn's sends are limited

Status = Literal["new", "reserving", "reserved", "shipped", "refused", "released", "expired"]


class Shipment(Struct):
    """How format 2 stored the `Booking` of a dated shipment."""

    parts: list[Decimal]  # for each of the order's lines, in the order of their keys
    date: dt.date
    memo: str
    agreed: int = 0  # how many products have agreed to the date


class Order(Reserver):
    """Reserves all of its lines or none. Its key is the order's number, which can be used only once.

    `place` ships them at once. After `reserve`, they are shipped in parts, released, or left to expire.

    Attributes:
        status: `new` for a number that was never used, then `reserving`, and then `shipped` or `refused`.
            After `reserve` it is `reserved` until it is `shipped` whole, `released` or `expired`.
        lines: The quantity for each product's key.
        shipped: After `reserve`, how much of each line has been shipped.
        expires: When its reservation frees itself.
        reason: Why it was refused.
        line: The key at which it was refused.
        short_by: How much was missing there.
        date: The day of its first turn, unless the caller gave one.
        memo: The text for the statements.
        reserved_lines: How many lines it had reserved when it had them all, or gave up.
        date_given: Whether the caller gave `date`.
        in_parts: Whether it was started by `reserve`.
        bookings: What its reservation and its dated shipments will book. This is for its own handlers.
        shipments: Not used. A state of format 2 may have it.
        releasing: Who waits for its release. This is for its own handlers.
        runs: Who waits for each action that is under way. This is for its own handlers.
        last_run: The number of the latest of them.
        unanswered: How many products have yet to answer an action that has given up.
    """

    __web__ = "inturn.apps.stock.web:Stock"

    status: Status = "new"
    lines: dict[str, Decimal] = {}
    reserved_lines: int = 0
    reason: str = ""
    line: str = ""
    short_by: Decimal | None = None
    date: dt.date | None = None
    date_given: Annotated[bool, Added] = False
    memo: Memo = ""
    in_parts: Annotated[bool, Added] = False
    shipped: Annotated[dict[str, Decimal], Added] = {}
    expires: Annotated[dt.datetime | None, Added] = None
    shipments: Annotated[dict[int, Shipment], Added] = {}
    bookings: Annotated[dict[int, Booking], FromHistory("_complete_bookings")] = {}
    releasing: Annotated[list[Pending], Added] = []

    @property
    def left(self) -> dict[str, Decimal]:
        """What is reserved and not yet shipped, for each line that has some."""
        if self.status != "reserved":
            return {}
        rest, shipping = (
            {},
            [booking for action, booking in self.bookings.items() if action and booking.reserving],
        )
        for number, (line, whole) in enumerate(sorted(self.lines.items())):
            under_way = add_up(booking.amounts[number] for booking in shipping)
            rest[line] = subtract(whole, add(self.shipped.get(line, ZERO), under_way))
        return {line: quantity for line, quantity in rest.items() if quantity}

    @handler(public=True)
    def place(
        self,
        lines: dict[str, Decimal],
        *,
        timeout: Duration = DEFAULT_TIMEOUT,
        date: AddedDate = None,
        memo: Memo = "",
    ) -> Pending | None:
        """Ship all of the lines or none. The reply comes when the products have booked them.

        Args:
            lines: A quantity for each product's key, 1 to 100 of them.
            timeout: How long the products may take to reserve their lines, in seconds or as a `timedelta`.
            date: Its day in the statements. By default, the day of this turn in UTC.
            memo: Your text for the statements.

        Raises:
            Refused: With a product's refusal, such as `insufficient_stock`, and its key as `line`.
                Or `timed_out`, `order_exists` or `invalid_order`.
        """
        return self._begin(0, self._accept(lines, timeout, date, memo))

    @handler(public=True)
    def reserve(
        self,
        lines: dict[str, Decimal],
        *,
        expires_in: Duration | None = None,
        timeout: Duration = DEFAULT_TIMEOUT,
        memo: str = "",
    ) -> Pending | None:
        """Set all of the lines aside or none. The reply comes when that is decided.

        Args:
            lines: A quantity for each product's key, 1 to 100 of them.
            expires_in: When all that is not shipped is freed, in seconds or as a `timedelta`. By default, never.
            timeout: As for `place`.
            memo: Your text for the statements.

        Raises:
            Refused: With a product's refusal, such as `insufficient_stock`, and its key as `line`.
                Or `timed_out`, `order_exists` or `invalid_order`.
        """
        time_limit = self._accept(lines, timeout, None, memo)
        if expires_in is not None:
            self.expires = self.ctx.now + or_refuse("invalid_expiry", values.as_duration, expires_in)
        self.in_parts = True
        return self._begin(0, time_limit)

    @handler(public=True)
    def ship(
        self, lines: dict[str, Decimal] | None = None, *, date: dt.date | None = None, memo: str = ""
    ) -> Pending | None:
        """Ship part of a reserved order, or all that is left. The reply comes when the products have booked it.

        Args:
            lines: A quantity for some of the order's keys. The rest stays reserved. By default, all that is left.
            date: Its day in the statements. By default, the day of this turn in UTC.
            memo: Your text for the statements. By default, the order's.

        Raises:
            Refused: `exceeds_reservation`, `unknown_line` or `unknown_order`. Or `order_` and the status, such as
                `order_expired`, if it is not reserved.
                With a date, `before_count`, `date_ahead` or `timed_out`, and the key as `line`.
        """
        self._check_reserved()
        left, memo = self.left, memo or self.memo
        if lines is None:
            if not left and any(self.lines.values()):
                raise Refused("exceeds_reservation", why="all that is left is being shipped")
            lines = left
        else:
            or_refuse("invalid_order", partial(check_order, self.key), lines)
        for line, quantity in lines.items():
            if line not in self.lines:
                raise Refused("unknown_line", line=line)
            if quantity > (most := left.get(line, ZERO)):
                raise Refused("exceeds_reservation", line=line, over_by=subtract(quantity, most))
        self._check_memo(memo, lines)
        action = self._next_action()
        # Rule: every product checks a shipment's date before any ships, since a count may have included it.
        # Test: test_a_shipment_that_a_count_has_included_is_refused_whole
        if date:
            self.bookings[action] = Booking(
                [lines.get(line, ZERO) for line in sorted(self.lines)], date, memo
            )
            return self._begin(action, values.as_duration(DEFAULT_TIMEOUT), (self.lines, self.shipped))
        pending = self._wait_for(action)
        self._finish(action, self._ship(sorted(lines.items()), None, memo))
        return pending

    @handler(public=True)
    def release(self, *, memo: str = "") -> Pending | None:
        """Free all that is not shipped. The reply comes when no product has anything set aside for the order.

        It also succeeds for an order that was refused, and for a number that was never used, which it blocks.

        Args:
            memo: Your text for the statements.

        Raises:
            Refused: `order_shipped`, `order_released` or `order_expired`.
        """
        self._check_memo(memo, self.lines)
        if self.status == "new":
            or_refuse("invalid_order", values.check_name, self.key)
            self.status, self.in_parts = "released", True
        elif self.status == "reserving":
            self._stop_waiting(0, Refused("order_released"))
        elif self.status != "refused":
            self._check_reserved()
            self._free("released", None, memo)
        # Rule: a release waits for every action, also for a product that may still reserve its line.
        # Test: test_a_release_replies_only_when_the_stock_is_free
        if self.runs or self.unanswered:
            self.releasing.append(self._defer(None))
            return self.releasing[-1]
        return None

    @handler(name="expire", skippable=False)
    def _expire(self) -> None:
        if self.status == "reserved" and self.expires:
            self._free("expired", self.expires.date(), "")

    # What formats 1 and 2 stored. There a line had two answers: `line_reserved` if it succeeded, and always
    # `line_answered`. Nothing sends them now, but a store may have them waiting.

    @handler(name="line_reserved", skippable=False)
    def _line_reserved(self, line: str) -> None:
        self._on_reserved(0, line, self.lines[line], self.date, None)

    @handler(name="line_answered", skippable=False)
    def _line_answered(self) -> None:
        outcome = self.ctx.outcome
        if outcome.refusal and outcome.refusal.code == ASK_AGAIN and self._is_reserving(0):
            self._reserve_next(0)
        elif not outcome.ok:
            self._answered(0)

    def _complete_bookings(self, _: Iterator[Receipt]) -> None:
        """The state has all that this needs, so no history is read."""
        for action, each in self.shipments.items():
            self.bookings[action] = Booking(each.parts, each.date, each.memo, reserved=each.agreed)
        self.shipments = {}
        # Rule: an order of an earlier format that is under way goes on from the line that it had reached.
        # Test: test_an_order_that_format_2_left_under_way_ends_whole
        if self.status == "reserving":
            self.bookings[0] = Booking([], self.date or dt.date.min, "", reserved=self.reserved_lines)

    def _accept(
        self, lines: dict[str, Decimal], timeout: Duration, date: dt.date | None, memo: str
    ) -> dt.timedelta:
        """Check and keep a new order. Returns its time limit."""
        if self.status != "new":
            raise Refused("order_exists", status=self.status)
        or_refuse("invalid_order", partial(check_order, self.key), lines)
        self._check_memo(memo, lines)
        time_limit = or_refuse("invalid_order", values.as_duration, timeout)
        self.status, self.lines, self.memo = "reserving", lines, memo
        self.date, self.date_given = date or self.ctx.today, date is not None
        self.bookings[0] = Booking([], self.date, "")  # the order itself has its quantities and its memo
        return time_limit

    def _check_memo(self, memo: str, lines: dict[str, Decimal]) -> None:
        if memo:  # without one, the largest order fits
            or_refuse("invalid_memo", values.check_memo, memo)
            self._check_fits(((*line, memo) for line in lines.items()), "invalid_memo")

    def _check_reserved(self) -> None:
        if self.status == "new":
            raise Refused("unknown_order")
        if self.status != "reserved":
            raise Refused(f"order_{self.status}")
        if self.expires and self.ctx.now >= self.expires:  # its timer has not fired yet
            raise Refused("order_expired")

    def _ship(self, parts: Lines, date: dt.date | None, memo: str) -> Messages:
        for line, part in parts:
            self.shipped[line] = add(self.shipped.get(line, ZERO), part)
        if all(self.shipped.get(line, ZERO) == whole for line, whole in self.lines.items()):
            self.status = "shipped"
            self.ctx.cancel_timer("expiry")
        return [
            Product._order_ship(line, self.key, part, date, memo, bool(date)) for line, part in parts if part
        ]

    def _free(self, status: Status, date: dt.date | None, memo: str) -> None:
        left, self.status = self.left, status
        self.ctx.cancel_timer("expiry")
        aborts: Messages = [
            Product._order_release(line, self.key, part, date, memo) for line, part in left.items()
        ]
        self._finish(self._next_action(), aborts)

    # The steps of `Reserver`. Action 0 reserves the lines. The action of a dated shipment only has its date checked.

    def _given_date(self) -> dt.date | None:
        return self.date if self.date_given else None

    def _needs_reservations(self, action: int) -> bool:
        return self.status == "reserved" or any(map(self._is_reserving, self.bookings))

    def _lines(self, action: int) -> Lines:
        if not action:
            return sorted(self.lines.items())
        parts = zip(sorted(self.lines), self.bookings[action].amounts, strict=True)
        return [(line, part) for line, part in parts if part]

    def _reserve(self, action: int, key: str, amount: Decimal) -> Message[None]:
        if action:
            return Product._order_date(key, self.key, self.bookings[action].date)
        return Product._order_reserve(key, self.key, amount, self._given_date(), self.memo, final=True)

    def _abort(self, action: int, key: str, amount: Decimal, date: dt.date | None) -> Messages:
        return [] if action else [Product._order_release(key, self.key, self.lines[key], self._given_date())]

    def _on_all_reserved(self, action: int) -> None:
        booking = self.bookings[action]
        if action:
            self._finish(action, self._ship(self._lines(action), booking.date, booking.memo))
            return
        self.reserved_lines = booking.reserved
        if self.in_parts:
            self.status = "reserved"
            if self.expires:
                self.ctx.set_timer("expiry", type(self)._expire(self.key), self.expires - self.ctx.now)
            self._finish(action, [])
            return
        self.status = "shipped"
        # A message with no date counts on the day on which it is sent. So the date is needed only after midnight.
        date = self._given_date() if self.date == self.ctx.today else self.date
        ship = partial(Product._order_ship, date=date, memo=self.memo, agreed=self.date_given)
        self._finish(action, [ship(line, self.key, whole) for line, whole in self._lines(action)])

    def _on_refused(self, action: int, key: str, refused: Refused, aborts: Messages) -> None:
        if not action:
            short_by = refused.details.get("short_by")
            self.status = "released" if refused.code == "order_released" else "refused"
            self.reason, self.line, self.reserved_lines = refused.code, key, self.bookings[action].reserved
            self.short_by = short_by if isinstance(short_by, Decimal) else None
        elif self.status != "reserved":  # it has ended meanwhile, and has left this shipment's parts reserved
            aborts = [Product._order_release(line, self.key, part) for line, part in self._lines(action)]
        self._finish(action, aborts, Refusal.of(refused, line=key))

    def _answer(self, action: int) -> None:
        super()._answer(action)
        while self.releasing and not (self.runs or self.unanswered):
            self.ctx.resolve(self.releasing.pop())


def check_order(number: str, lines: dict[str, Decimal]) -> None:
    values.check_name(number)
    if not 0 < len(lines) <= MOST_LINES:
        raise InvalidValue(f"an order has 1 to {MOST_LINES} lines, not {len(lines):,}")
    for line, quantity in lines.items():
        try:
            values.split_key(line)
            values.check_amount(quantity)
        except InvalidValue as error:
            raise InvalidValue(f"line {line[:80]!r}: {error}") from None
