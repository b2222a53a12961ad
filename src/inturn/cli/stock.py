"""`inturn stock`."""

from decimal import Decimal
from functools import partial
from typing import Annotated

import typer

from inturn import IdConflict, InvalidValue, Refused, Timeout, check_id
from inturn.apps import STOCK, Order, Product, stock
from inturn.apps.keeping import values
from inturn.cli import keeping
from inturn.cli.apply import apply_command
from inturn.cli.common import (
    DEFAULT_STORE,
    AppOption,
    Format,
    FormatOption,
    JsonOption,
    StoreOption,
    fail,
    open_store,
    print_json,
    read_store,
    say,
)
from inturn.cli.keeping import (
    DateOption,
    ExpiresOption,
    IdOption,
    Operation,
    SinceOption,
    UntilOption,
    amount_of,
    day_of,
    duration_of,
    name_of,
    operate,
)

commands = typer.Typer(no_args_is_help=True, help="Stock that never goes below zero.")
commands.command("apply")(apply_command(STOCK))

Holder = Annotated[str, typer.Argument(metavar="PRODUCT", help="Its name, which is any text.")]
OneOrAll = Annotated[str | None, typer.Argument(metavar="PRODUCT", help="Only this product.")]
Quantity = Annotated[str, typer.Argument(metavar="QUANTITY", help="Such as 12 or 0.75.")]
Name = Annotated[str, typer.Argument(metavar="NAME", help="Your name for the reservation.")]
Location = Annotated[str, typer.Option("--location", metavar="NAME", help="Where the stock is, if anywhere.")]

_key = partial(keeping.key_of, Product)


@commands.command()
def levels(
    product: OneOrAll = None, format: FormatOption = Format.table, store: StoreOption = DEFAULT_STORE
) -> None:
    """List stock levels, and how much of each is reserved."""
    keeping.show_levels(Product, store, product, format, "quantity")


@commands.command()
def reservations(
    product: OneOrAll = None, format: FormatOption = Format.table, store: StoreOption = DEFAULT_STORE
) -> None:
    """List the open reservations."""
    keeping.show_holds(Product, store, product, format)


@commands.command()
def history(
    product: Holder,
    location: Annotated[str | None, typer.Option(metavar="NAME", help="Only this location.")] = None,
    since: SinceOption = None,
    until: UntilOption = None,
    format: FormatOption = Format.table,
    store: StoreOption = DEFAULT_STORE,
) -> None:
    """Print a product's movements, refusals included."""
    keeping.show_history(Product, store, product, location, (since, until), format)


@commands.command()
def audit(as_json: JsonOption = False, store: StoreOption = DEFAULT_STORE) -> None:
    """Recompute every product. Exit 1 on a difference."""
    with read_store(store) as system:
        keeping.show_audit(Product, stock.audit(system), as_json)


@commands.command(cls=Operation)
def arrive(
    product: Holder,
    quantity: Quantity,
    location: Location = "",
    date: DateOption = None,
    id: IdOption = None,
    as_json: JsonOption = False,
    store: StoreOption = DEFAULT_STORE,
    app: AppOption = None,
) -> None:
    """Add stock."""
    message = Product.arrive(_key(product, location), amount_of(quantity), date=day_of(date))
    operate(store, app, message, "level", id, as_json)


@commands.command(cls=Operation)
def depart(
    product: Holder,
    quantity: Quantity,
    location: Location = "",
    date: DateOption = None,
    id: IdOption = None,
    as_json: JsonOption = False,
    store: StoreOption = DEFAULT_STORE,
    app: AppOption = None,
) -> None:
    """Take stock out, if that much is available."""
    message = Product.depart(_key(product, location), amount_of(quantity), date=day_of(date))
    operate(store, app, message, "level", id, as_json)


@commands.command(cls=Operation)
def move(
    product: Holder,
    quantity: Quantity,
    to: Annotated[str, typer.Option(metavar="LOCATION", help="Where it goes.")],
    location: Annotated[str, typer.Option("--location", "--from", metavar="NAME", help="Where it is.")] = "",
    date: DateOption = None,
    id: IdOption = None,
    as_json: JsonOption = False,
    store: StoreOption = DEFAULT_STORE,
    app: AppOption = None,
) -> None:
    """Move stock from one location to another."""
    message = Product.move(_key(product, location), _key(product, to), amount_of(quantity), date=day_of(date))
    operate(store, app, message, "level", id, as_json)


@commands.command(cls=Operation)
def count(
    product: Holder,
    quantity: Quantity,
    location: Location = "",
    date: DateOption = None,
    id: IdOption = None,
    as_json: JsonOption = False,
    store: StoreOption = DEFAULT_STORE,
    app: AppOption = None,
) -> None:
    """Set the level to what was counted."""
    message = Product.count(_key(product, location), amount_of(quantity), date=day_of(date))
    operate(store, app, message, "adjustment", id, as_json)


@commands.command(cls=Operation)
def reserve(
    product: Holder,
    name: Name,
    quantity: Quantity,
    location: Location = "",
    expires_in: ExpiresOption = None,
    id: IdOption = None,
    as_json: JsonOption = False,
    store: StoreOption = DEFAULT_STORE,
    app: AppOption = None,
) -> None:
    """Set stock aside under a name."""
    message = Product.reserve(
        _key(product, location), name_of(name), amount_of(quantity), expires_in=duration_of(expires_in)
    )
    operate(store, app, message, "available", id, as_json)


@commands.command(cls=Operation)
def ship(
    product: Holder,
    name: Name,
    quantity: Annotated[
        str | None, typer.Argument(metavar="QUANTITY", help="A part. The rest is freed.")
    ] = None,
    to: Annotated[
        str | None,
        typer.Option(metavar="LOCATION", help="Where it goes.", show_default="it leaves the stock"),
    ] = None,
    location: Location = "",
    date: DateOption = None,
    id: IdOption = None,
    as_json: JsonOption = False,
    store: StoreOption = DEFAULT_STORE,
    app: AppOption = None,
) -> None:
    """End a reservation by taking all or part of it."""
    message = Product.ship(
        _key(product, location),
        name_of(name),
        None if quantity is None else amount_of(quantity),
        to=None if to is None else _key(product, to),
        date=day_of(date),
    )
    operate(store, app, message, "level", id, as_json)


@commands.command()
def release(
    product: Holder,
    name: Name,
    location: Location = "",
    id: IdOption = None,
    as_json: JsonOption = False,
    store: StoreOption = DEFAULT_STORE,
    app: AppOption = None,
) -> None:
    """End a reservation and free its stock."""
    operate(store, app, Product.release(_key(product, location), name_of(name)), "freed", id, as_json)


@commands.command()
def order(
    number: Annotated[str, typer.Argument(metavar="NUMBER", help="Your name for the order.")],
    lines: Annotated[
        list[str],
        typer.Argument(metavar="PRODUCT=QUANTITY[@LOCATION]", help="Such as bolt=20 nut=20@north."),
    ],
    location: Annotated[str, typer.Option(metavar="NAME", help="For lines that name no location.")] = "",
    id: IdOption = None,
    as_json: JsonOption = False,
    store: StoreOption = DEFAULT_STORE,
    app: AppOption = None,
) -> None:
    """Ship several products, all or none."""
    number, quantities = name_of(number), _quantities(lines, location)
    stock.check_order(number, quantities)
    check_id(id := number if id is None else id)
    with open_store(store, app) as system:
        try:
            system.send(Order.place(number, quantities), id=id).settled()
        except IdConflict:
            fail(f"there is already an order {number!r} with other lines")
        except Timeout as timeout:
            fail(f"{timeout}. To wait again, repeat this command")
        except Refused as refused:
            keeping.show_refusal(id, refused, as_json)
            raise typer.Exit(1) from None
        placed = system.state(Order, number)
    if placed.status != "shipped":
        product, where = values.split_key(placed.line)
        details = {"product": product, "location": where or None, "short_by": placed.short_by}
        known = {name: value for name, value in details.items() if value is not None}
        keeping.show_refusal(id, Refused(placed.reason, **known), as_json)
        raise typer.Exit(1)
    if as_json:
        print_json({"id": id, "status": "applied"})
    else:
        say("Shipped.")


def _quantities(lines: list[str], location: str) -> dict[str, Decimal]:
    quantities: dict[str, Decimal] = {}
    for line in lines:
        product, equals, rest = line.rpartition("=")
        if not equals:
            raise InvalidValue(f"a line is PRODUCT=QUANTITY or PRODUCT=QUANTITY@LOCATION, not {line!r:.80}")
        quantity, at, where = rest.partition("@")
        key = _key(product, where if at else location)
        quantities[key] = values.add(quantities.get(key, values.ZERO), amount_of(quantity))
    return quantities
