"""Orders: several products that are reserved all or none."""

import datetime as dt
from decimal import Decimal
from functools import partial
from typing import Annotated, Literal

from msgspec import Struct

from inturn import Added, InvalidValue, Message, Pending, Refused, handler
from inturn.apps.keeping import values
from inturn.apps.keeping.reserving import DEFAULT_TIMEOUT, Lines, Refusal, Reserver
from inturn.apps.keeping.values import ZERO, Duration, Memo, add, add_up, or_refuse, subtract
from inturn.apps.stock.products import ASK_AGAIN, AddedDate, Product

MOST_LINES = 100  # an order sends a message for each line in one turn, and a turn's sends are limited

Status = Literal["new", "reserving", "reserved", "shipped", "refused", "released", "expired"]


class Shipment(Struct):
    """A part with a date, while its products are asked whether a count has included it."""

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
        reserved_lines: How many lines have been reserved so far.
        date_given: Whether the caller gave `date`.
        in_parts: Whether it was started by `reserve`.
        shipments: The dated shipments that are under way, by action. This is for its own handlers.
        runs: Who waits for each action that is under way. This is for its own handlers.
        last_run: The number of the latest of them.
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

    @property
    def left(self) -> dict[str, Decimal]:
        """What is reserved and not yet shipped, for each line that has some."""
        if self.status != "reserved":
            return {}
        rest = {}
        for number, (line, whole) in enumerate(sorted(self.lines.items())):
            under_way = add_up(shipment.parts[number] for shipment in self.shipments.values())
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
    ) -> None:
        """Ship all of the lines or none. It replies at once; when it has settled, the state has the outcome.

        Args:
            lines: A quantity for each product's key, 1 to 100 of them.
            timeout: How long the products may take to reserve their lines, in seconds or as a `timedelta`.
            date: Its day in the statements. By default, the day of this turn in UTC.
            memo: Your text for the statements.

        Raises:
            Refused: `order_exists` or `invalid_order`.
        """
        self._start(0, self._accept(lines, timeout, date, memo))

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
        pending = self._wait_for(0)
        self._start(0, time_limit)
        return pending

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
                With a date, `before_count` or `timed_out`, and the key as `line`.
        """
        self._check_reserved()
        left, memo = self.left, memo or self.memo
        if lines is None:
            if self.shipments and not left:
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
        if date is None:
            return self._confirm(self._ship(sorted(lines.items()), None, memo))
        # Rule: every product agrees to a shipment's date before any ships, since a count may have included it.
        # Test: test_a_shipment_that_a_count_has_included_is_refused_whole
        action = self.last_run = self.last_run + 1
        self.shipments[action] = Shipment([lines.get(line, ZERO) for line in sorted(self.lines)], date, memo)
        pending = self._wait_for(action, (self.lines, self.shipped, self.shipments))
        self._start(action, values.as_duration(DEFAULT_TIMEOUT))
        return pending

    @handler(public=True)
    def release(self, *, memo: str = "") -> Pending | None:
        """Free all that is not shipped, or block a number that has not been reserved yet.

        Args:
            memo: Your text for the statements.

        Raises:
            Refused: `order_` and the status, such as `order_shipped`, if the order has ended.
        """
        self._check_memo(memo, self.lines)
        if self.status == "new":
            or_refuse("invalid_order", values.check_name, self.key)
            self.status, self.in_parts = "released", True
            return None
        if self.status == "reserving" and self.in_parts:
            self._give_up(0, Refused("order_released"))
            return None
        self._check_reserved()
        return self._confirm(self._free("released", None, memo))

    @handler(name="expire", skippable=False)
    def _expire(self) -> None:
        if self.status == "reserved" and self.expires:
            for message in self._free("expired", self.expires.date(), ""):
                self.send(message)

    @handler(name="answered", aliases=["date_answered"], skippable=False)
    def _answered(self, run: int) -> None:
        """Follows each `order_reserve` and `order_date`, once that has its final outcome."""
        outcome = self.ctx.outcome
        if not outcome.ok:
            self._give_up(run, outcome.refusal or Refused("failed"))
        elif run:
            self._on_reserved(run, [Product._order_date_ended(outcome.key, self.key)])
        else:
            self._line_reserved(outcome.key)

    # In formats 1 and 2 a line had two answers: `line_reserved` if it succeeded, and always `line_answered`.
    # Nothing sends them now, but a store may have them waiting.

    @handler(name="line_reserved", skippable=False)
    def _line_reserved(self, line: str) -> None:
        self._on_reserved(0, [self._release_of(line)])

    @handler(name="line_answered", skippable=False)
    def _line_answered(self) -> None:
        outcome = self.ctx.outcome
        if outcome.refusal and outcome.refusal.code == ASK_AGAIN and self._progress(0):
            self._reserve_next(0)
        elif not outcome.ok:
            self._answered(0)

    def _accept(
        self, lines: dict[str, Decimal], timeout: Duration, date: dt.date | None, memo: str
    ) -> dt.timedelta:
        """Check and keep a new order. Returns its time limit."""
        if self.status != "new":
            raise Refused("order_exists", status=self.status)
        or_refuse("invalid_order", partial(check_order, self.key), lines)
        self._check_memo(memo, lines)
        self.status, self.lines, self.memo = "reserving", lines, memo
        self.date, self.date_given = date or self.ctx.now.date(), date is not None
        return or_refuse("invalid_order", values.as_duration, timeout)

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

    def _confirm(self, messages: list[Message[None]]) -> Pending:
        """Send messages that cannot be refused, and reply when they have had their turns."""
        self.last_run += 1
        pending = self._wait_for(self.last_run)
        self._finish(self.last_run, messages)
        return pending

    def _ship(self, parts: Lines, date: dt.date | None, memo: str) -> list[Message[None]]:
        for line, part in parts:
            self.shipped[line] = add(self.shipped.get(line, ZERO), part)
        if all(self.shipped.get(line, ZERO) == whole for line, whole in self.lines.items()):
            self.status = "shipped"
            self.ctx.cancel_timer("expiry")
        return [
            Product._order_ship(line, self.key, part, date, memo, bool(date)) for line, part in parts if part
        ]

    def _parts(self, shipment: Shipment) -> Lines:
        return [(line, part) for line, part in zip(sorted(self.lines), shipment.parts, strict=True) if part]

    def _free(self, status: Status, date: dt.date | None, memo: str) -> list[Message[None]]:
        left, self.status = self.left, status
        self.ctx.cancel_timer("expiry")
        return [
            Product._order_release(line, self.key, quantity, date, memo) for line, quantity in left.items()
        ]

    # The steps of `Reserver`. Action 0 reserves the lines, and the action of a dated shipment has its date agreed.

    def _given_date(self) -> dt.date | None:
        return self.date if self.date_given else None

    def _progress(self, action: int) -> tuple[Lines, int] | None:
        if action:
            shipment = self.shipments.get(action)
            return (self._parts(shipment), shipment.agreed) if shipment else None
        return (sorted(self.lines.items()), self.reserved_lines) if self.status == "reserving" else None

    def _needs_reservations(self, action: int) -> bool:
        return self.status in ("reserving", "reserved") or bool(self.shipments)

    def _count_reserved(self, action: int) -> None:
        if action:
            self.shipments[action].agreed += 1
        else:
            self.reserved_lines += 1

    def _send_reserve(self, action: int, key: str, amount: Decimal) -> None:
        if action:
            message = Product._order_date(key, self.key, self.shipments[action].date)
        else:
            message = Product._order_reserve(key, self.key, amount, self._given_date(), self.memo, final=True)
        self.send(message, then=type(self)._answered(self.key, action), then_on="final")

    def _release_of(self, line: str) -> Message[None]:
        return Product._order_release(
            line, self.key, self.lines[line], self._given_date(), "", self.date_given
        )

    def _on_all_reserved(self, action: int) -> None:
        if action:
            shipment = self.shipments.pop(action)
            self._finish(action, self._ship(self._parts(shipment), shipment.date, shipment.memo))
            return
        if self.in_parts:
            self.status = "reserved"
            if self.expires:
                self.ctx.set_timer("expiry", type(self)._expire(self.key), self.expires - self.ctx.now)
            self._finish(action, [])
            return
        self.status = "shipped"
        # A message with no date counts on the day on which it is sent. So the date is needed only after midnight.
        date = self._given_date() if self.date == self.ctx.now.date() else self.date
        ship = partial(Product._order_ship, date=date, memo=self.memo, agreed=self.date_given)
        self._finish(action, [ship(line, self.key, whole) for line, whole in sorted(self.lines.items())])

    def _on_refused(self, action: int, key: str, refused: Refused, reserved: Lines) -> None:
        if action:
            self._finish(action, self._drop(self.shipments.pop(action)), Refusal.of(refused, line=key))
            return
        short_by = refused.details.get("short_by")
        self.status = "released" if refused.code == "order_released" else "refused"
        self.reason, self.line = refused.code, key
        self.short_by = short_by if isinstance(short_by, Decimal) else None
        self._finish(action, [self._release_of(line) for line, _ in reserved], Refusal.of(refused, line=key))

    def _drop(self, shipment: Shipment) -> list[Message[None]]:
        """The messages for a refused shipment. Its parts stay reserved, unless the order has ended meanwhile."""
        parts = self._parts(shipment)
        if self.status == "reserved":
            return [Product._order_date_ended(line, self.key) for line, _ in parts[: shipment.agreed]]
        return [
            Product._order_release(line, self.key, part, agreed=number < shipment.agreed)
            for number, (line, part) in enumerate(parts)
        ]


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
