"""Whether an order is all or none, judged from what it has sent and with none of its own code."""

from __future__ import annotations

from typing import TYPE_CHECKING

from inturn.apps.keeping.audit_reservers import calls, sums
from inturn.apps.keeping.values import ZERO, subtract
from inturn.apps.stock.orders import Order

if TYPE_CHECKING:
    from inturn import Receipt


def order_problem(order: Order, history: list[Receipt]) -> str:
    """What is wrong with an order, or ""."""
    if any(booking.reserving for booking in order.bookings.values()):
        return ""
    sent = [sent for receipt in history for sent in receipt.sends if sent.type == "Product"]
    lines = sorted(order.lines.items())
    reserved = sums(lines[: order.reserved_lines])
    shipped, released = (
        sums((each.key, each.args["quantity"]) for each in calls(sent, handler))
        for handler in ("order_ship", "order_release")
    )
    whole = sums(lines)
    due = whole if order.status == "shipped" else sums(order.shipped.items())
    rest = sums((line, subtract(quantity, shipped.get(line, ZERO))) for line, quantity in reserved.items())
    is_whole = reserved == whole or not (shipped or order.status in ("reserved", "shipped", "expired"))
    late = sums(
        lines[order.reserved_lines :][:1]
    )  # the line at which it gave up may have been reserved since
    if (
        is_whole
        and shipped == due
        and released in ([{}] if order.status == "reserved" else [rest, rest | late])
    ):
        return ""
    return f"it is {order.status}, but its lines did not all end that way"
