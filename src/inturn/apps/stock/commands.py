"""`inturn stock`."""

from decimal import Decimal
from functools import partial
from typing import Annotated, Any

from inturn import IdConflict, InvalidValue, Message, Refused, Timeout, check_id
from inturn.apps import STOCK, Order, Product, stock
from inturn.apps.intake.commands import add_file_commands
from inturn.apps.keeping import commands as keeping
from inturn.apps.keeping import values
from inturn.apps.keeping.commands import amount_of, name_of
from inturn.apps.keeping.reports import key_of
from inturn.apps.stock.orders import check_order
from inturn.apps.stock.reports import REPORTS
from inturn.cli import Argument, Call, Commands, Option, as_text, fail, print_json

commands = Commands("Stock that never goes below zero.")
add_file_commands(commands, STOCK)

# Products

_add = keeping.keeper_operations(
    commands,
    Product,
    Option("NAME", "Where the stock is, if anywhere."),
    key=Argument("PRODUCT", "Its name, which is any text."),
    name=Argument("NAME", "Your name for the reservation.", name_of),
    quantity=Argument("QUANTITY", "Such as 12 or 0.75.", amount_of),
)
_add("arrive", "Add stock.")
_add("depart", "Take stock out, if that much is available.")
_add(
    "move",
    "Move stock from one location to another.",
    to=Option("LOCATION", "Where it goes."),
    location=Option("NAME", "Where it is.", flags=["--location", "--from"]),
)
_add("count", "Set the level to what was counted.", "adjustment")
_add("reserve", "Set stock aside under a name.", "available")
_add(
    "ship",
    "Take all or part of a reservation. The rest is freed, unless you keep it.",
    quantity=Argument("QUANTITY", "A part. By default, all of it.", amount_of),
    to=Option("LOCATION", "Where it goes.", show_default="it leaves the stock"),
)
_add("release", "End a reservation and free its stock.", "freed")
keeping.add_reports(commands, REPORTS)


@commands.add()
def audit(call: Call) -> None:
    """Recompute every product, and check every order. Exit 1 on a difference."""
    keeping.show_audit(call, Product, stock.audit(call.read()))


# Orders

_NUMBER = Argument("NUMBER", "Your name for the order.", name_of)
_LINES = partial(Argument, "PRODUCT=QUANTITY[@LOCATION]", typed=list[str])
_LOCATION = Option("NAME", "For lines that name no location.")


def _quantities(number: str, lines: list[str], location: str) -> dict[str, Decimal]:
    quantities: dict[str, Decimal] = {}
    for line in lines:
        product, equals, rest = line.rpartition("=")
        if not equals:
            raise InvalidValue(f"a line is PRODUCT=QUANTITY or PRODUCT=QUANTITY@LOCATION, not {line!r:.80}")
        quantity, at, where = rest.partition("@")
        key = key_of(Product, product, where if at else location)
        quantities[key] = values.add(quantities.get(key, values.ZERO), amount_of(quantity))
    check_order(number, quantities)
    return quantities


def _join(given: dict[str, Any]) -> list[str]:
    location = given.pop("location", None)
    if given.get("lines"):
        given["lines"] = _quantities(given["key"], given["lines"], location or "")
    elif location is not None:
        raise InvalidValue("--location needs lines, such as bolt=5. With no lines, every location ships")
    return []  # a product that is not in use has no stock, so it refuses


def _begin(done: str, call: Call, message: Message[Any], id: str | None, _: list[str]) -> None:
    """Place or reserve an order. The id is its number by default, so the command is safe to repeat."""
    id = id or message.key
    check_id(id)
    system = call.open()
    try:
        ticket = system.send(message, id=id)
        ticket.result()
        # Formats 1 and 2 stored a reply of None for `place`, however the order ended.
        if ticket.replayed and (order := system.state(Order, message.key)).status == "refused":
            raise Refused(order.reason, line=order.line)
    except IdConflict:
        fail(f"there is already an order {message.key!r} with other lines or options")
    except Timeout as timeout:
        fail(f"{timeout}. To wait again, repeat this command")
    except Refused as refused:
        keeping.show_refusal(call, id, _with_product(refused), ticket.replayed)
    keeping.show_outcome(call, done, {"id": id, "status": "applied"}, ticket.replayed)


def _with_product(refused: Refused) -> Refused:
    """With the line's key in the two parts that were typed."""
    details = dict(refused.details)
    if "line" not in details:
        return refused
    product, location = values.split_key(details.pop("line"))
    return Refused(
        refused.code, **{"product": product} | ({"location": location} if location else {}) | details
    )


def _ship(call: Call, message: Message[Any], id: str | None, _: list[str]) -> None:
    keeping.perform(call, call.open(create=False), message, id, lambda _: ("Shipped.", {}))


def _release(call: Call, message: Message[Any], id: str | None, _: list[str]) -> None:
    system = call.open(create=False)

    def describe(_: object) -> tuple[str, dict[str, object]]:
        if system.state(Order, message.key).lines:
            return "Released.", {}
        return "Released. There was no such order, and its number cannot be used.", {}

    keeping.perform(call, system, message, id, describe)


_orders = keeping.Operations(
    commands, Order, {"key": _NUMBER, "lines": _LINES("Such as bolt=20 nut=20@north.")}, _join
)
_orders.add(
    "place", "Ship several products, all or none.", partial(_begin, "Shipped."), "order", location=_LOCATION
)
_orders.add(
    "reserve",
    "Set several products aside, all or none, to ship them later.",
    partial(_begin, "Reserved."),
    "reserve-order",
    location=_LOCATION,
)
_orders.add(
    "ship",
    "Ship all or part of a reserved order. Without --id, a repeat of a part ships more.",
    _ship,
    "ship-order",
    lines=_LINES("A part. By default, all that is left."),
    location=_LOCATION,
)
_orders.add("release", "Free what a reserved order has not shipped.", _release, "release-order")


@commands.add()
def show_order(call: Call, number: Annotated[str, _NUMBER]) -> None:
    """Look up an order, and how much is shipped."""
    found = call.read().state(Order, number)
    if found.status == "new":
        raise InvalidValue(f"this store has no order {found.key!r}")
    shipped, left = found.lines if found.status == "shipped" else found.shipped, found.left
    header = ("product", "location", "quantity", "shipped", "reserved")
    rows = [
        (*values.split_key(line), quantity, shipped.get(line, values.ZERO), left.get(line, values.ZERO))
        for line, quantity in found.lines.items()
    ]
    facts = {name: getattr(found, name) for name in ("status", "reason", "date", "expires", "memo")}
    if call.as_json:
        lines = [dict(zip(header, map(as_text, row), strict=True)) for row in rows]
        print_json({"number": found.key, **facts, "lines": lines})
    else:
        keeping.show_facts(facts, header, rows)
