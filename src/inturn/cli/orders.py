"""The commands of `inturn stock` for orders."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Annotated, Any

import typer

from inturn import IdConflict, InvalidValue, Message, Refused, Timeout
from inturn.apps import Order, Product
from inturn.apps.keeping import values
from inturn.apps.replays import Replay
from inturn.apps.reports import key_of
from inturn.apps.stock.orders import check_order
from inturn.cli import keeping
from inturn.cli.common import (
    DEFAULT_STORE,
    AppOption,
    Format,
    JsonOption,
    StoreOption,
    as_text,
    fail,
    open_store,
    print_json,
    print_rows,
    read_store,
    say,
)
from inturn.cli.keeping import (
    DateOption,
    ExpiresOption,
    IdOption,
    MemoOption,
    amount_of,
    day_of,
    duration_of,
    id_of,
    memo_of,
    name_of,
)

commands = typer.Typer()

_LINE = "PRODUCT=QUANTITY[@LOCATION]"
Number = Annotated[str, typer.Argument(metavar="NUMBER", help="Your name for the order.")]
Lines = Annotated[list[str], typer.Argument(metavar=_LINE, help="Such as bolt=20 nut=20@north.")]
Location = Annotated[str, typer.Option(metavar="NAME", help="For lines that name no location.")]


@commands.command()
def order(
    number: Number,
    lines: Lines,
    location: Location = "",
    date: DateOption = None,
    memo: MemoOption = "",
    id: IdOption = None,
    as_json: JsonOption = False,
    store: StoreOption = DEFAULT_STORE,
    app: AppOption = None,
) -> None:
    """Ship several products, all or none."""
    number = name_of(number)
    quantities = _quantities(number, lines, location)
    message = Order.place(number, quantities, date=day_of(date), memo=memo_of(memo))
    _begin(store, app, message, id, as_json, "Shipped.", quantities if date else ())


@commands.command()
def reserve_order(
    number: Number,
    lines: Lines,
    location: Location = "",
    expires_in: ExpiresOption = None,
    memo: MemoOption = "",
    id: IdOption = None,
    as_json: JsonOption = False,
    store: StoreOption = DEFAULT_STORE,
    app: AppOption = None,
) -> None:
    """Set several products aside, all or none, to ship them later."""
    number, life = name_of(number), duration_of(expires_in)
    message = Order.reserve(number, _quantities(number, lines, location), expires_in=life, memo=memo_of(memo))
    _begin(store, app, message, id, as_json, "Reserved.")


@commands.command()
def ship_order(
    number: Number,
    lines: Annotated[
        list[str] | None, typer.Argument(metavar=_LINE, help="A part. By default, all that is left.")
    ] = None,
    location: Location = "",
    date: DateOption = None,
    memo: MemoOption = "",
    id: IdOption = None,
    as_json: JsonOption = False,
    store: StoreOption = DEFAULT_STORE,
    app: AppOption = None,
) -> None:
    """Ship all or part of a reserved order. The rest stays reserved."""
    number, id = name_of(number), id_of(id)
    part = _quantities(number, lines, location) if lines else None
    message = Order.ship(number, part, date=day_of(date), memo=memo_of(memo))
    with open_store(store, app, create=False) as system:
        keeping.run(system, message, id, as_json, lambda _: ("Shipped.", {}))


@commands.command()
def release_order(
    number: Number,
    memo: MemoOption = "",
    id: IdOption = None,
    as_json: JsonOption = False,
    store: StoreOption = DEFAULT_STORE,
    app: AppOption = None,
) -> None:
    """Free what a reserved order has not shipped."""
    message, id = Order.release(name_of(number), memo=memo_of(memo)), id_of(id)
    with open_store(store, app, create=False) as system:

        def describe(_: object) -> tuple[str, dict[str, object]]:
            if system.state(Order, message.key).lines:
                return "Released.", {}
            return "Released. There was no such order, and its number cannot be used.", {}

        keeping.run(system, message, id, as_json, describe)


@commands.command()
def show_order(
    number: Number, as_json: JsonOption = False, store: StoreOption = DEFAULT_STORE, app: AppOption = None
) -> None:
    """Look up an order, and how much is shipped."""
    with read_store(store, app) as system:
        found = system.state(Order, name_of(number))
    if found.status == "new":
        raise InvalidValue(f"this store has no order {found.key!r}")
    shipped, left = found.lines if found.status == "shipped" else found.shipped, found.left
    header = ("product", "location", "quantity", "shipped", "reserved")
    rows = [
        (*values.split_key(line), quantity, shipped.get(line, values.ZERO), left.get(line, values.ZERO))
        for line, quantity in found.lines.items()
    ]
    facts = {name: getattr(found, name) for name in ("status", "reason", "date", "expires", "memo")}
    if as_json:
        lines = [dict(zip(header, map(as_text, row), strict=True)) for row in rows]
        print_json({"number": found.key, **facts, "lines": lines})
        return
    for name, fact in facts.items():
        if fact:
            say(f"{name.capitalize()}: {as_text(fact)}")
    print_rows(Format.table, header, rows)


def _begin(
    store: str,
    app: str | None,
    message: Message[Any],
    id: str | None,
    as_json: bool,
    done: str,
    dated: Iterable[str] = (),
) -> None:
    """Place or reserve an order. The id is its number by default, so the command is safe to repeat."""
    number, id = message.key, id_of(message.key if id is None else id) or ""
    with open_store(store, app) as system:
        replayed, refusal = Replay(system, message, id).applies_to(), None
        try:
            system.send(message, id=id).settled()
        except IdConflict:
            fail(f"there is already an order {number!r} with other lines or options")
        except Timeout as timeout:
            fail(f"{timeout}. To wait again, repeat this command")
        except Refused as refused:
            refusal = refused
        placed = system.state(Order, number)
    if placed.status == "refused" and (refusal is None or "line" in refusal.details):
        product, where = values.split_key(placed.line)
        details = {"product": product, "location": where or None, "short_by": placed.short_by}
        refusal = Refused(placed.reason, **{name: each for name, each in details.items() if each is not None})
    if refusal:
        keeping.show_refusal(id, refusal, as_json, replayed)
        raise typer.Exit(1)
    keeping.show_outcome(done, {"id": id, "status": "applied"}, as_json, replayed)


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
