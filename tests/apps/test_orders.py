from decimal import Decimal

import pytest

from inturn import DeadLettered, InvalidValue, Refused
from inturn.apps import Order, Product, stock
from tests.apps.conftest import refusal


def fill(system, **levels):
    system.send_all(Product.arrive(key, Decimal(level)) for key, level in levels.items())


def place(number, **lines):
    return Order.place(number, {key: Decimal(quantity) for key, quantity in lines.items()})


def levels(system):
    """The levels, once no order runs any more."""
    assert stock.audit(system).differences == []
    assert [product.key for product in stock.levels(system) if product.reserved] == []
    return {product.key: product.quantity for product in stock.levels(system)}


def outcome(system, number):
    order = system.state(Order, number)
    return order.status, order.reason, order.line, order.short_by


def test_all_lines_ship(system):
    fill(system, bolt=5, nut=5)
    system.send(place("o", nut=5, bolt=2)).settled()
    assert outcome(system, "o") == ("shipped", "", "", None)
    assert levels(system) == {"bolt": 3, "nut": 0}
    assert system.describe(Order, "o").timers == {}


def test_a_short_line_is_named_and_nothing_ships(system):
    fill(system, bolt=5, nut=5, washer=5)
    short = "insufficient_stock", {"line": "nut", "short_by": 2}
    assert refusal(system, place("o", bolt=2, nut=7, washer=1)) == short
    assert outcome(system, "o") == ("refused", "insufficient_stock", "nut", 2)
    assert levels(system) == {"bolt": 5, "nut": 5, "washer": 5}


def test_an_order_leaves_what_is_reserved(system):
    fill(system, bolt=5)
    system.ask(Product.reserve("bolt", "r", Decimal(4)))
    assert refusal(system, place("o", bolt=2))[0] == "insufficient_stock"
    assert outcome(system, "o") == ("refused", "insufficient_stock", "bolt", 1)


def test_an_order_sent_twice_ships_once(system):
    fill(system, bolt=5)
    for _ in range(2):
        system.send(place("o", bolt=2), id="1").settled()
    with pytest.raises(Refused, match=r"order_exists \(status=shipped\)"):
        system.ask(place("o", bolt=2), id="2")
    assert levels(system) == {"bolt": 3}


def test_competing_orders_take_exactly_what_there_is(system):
    fill(system, bolt=250, nut=250)
    # More at once than a product may have named reservations, and with their lines in both orders.
    system.send_all(
        place(str(n), bolt=1, nut=1) if n % 2 else place(str(n), nut=1, bolt=1) for n in range(300)
    )
    assert sum(order.status == "shipped" for order in system.states(Order)) == 250
    assert levels(system) == {"bolt": 0, "nut": 0}


@pytest.mark.parametrize(
    "message",
    [
        place("o"),
        place("o", bolt=-1),
        place("o", bolt="1E+99"),
        place("o", **{"": 1}),
        place("o", **{"bolt|": 1}),
        place("o", **{"x" * 60_000: 1}),
        place("o", **{str(n): 1 for n in range(101)}),
        place("o" * 129, bolt=1),
        Order.place("o", {"bolt": Decimal(1)}, timeout=0),
    ],
    ids=range(9),
)
def test_a_bad_order_is_refused(system, message):
    with pytest.raises(Refused, match="invalid_order"):
        system.ask(message)
    assert system.state(Order, message.key).status == "new"


def test_the_largest_order_fits_the_limits(system):
    lines = {f"{n:03}".ljust(512, "x"): Decimal("9" * 80) for n in range(100)}
    system.send_all(Product.arrive(key, quantity) for key, quantity in lines.items())
    system.send(Order.place('"' * 128, lines)).settled()
    assert set(levels(system).values()) == {0}


@pytest.mark.parametrize(
    ("operator", "wait", "ended", "level"),
    [
        ("retry", 0, ("shipped", "", "", None), 3),
        ("skip", 0, ("refused", "failed", "nut", None), 5),
        ("retry", 600, ("refused", "timed_out", "nut", None), 5),
        ("skip", 600, ("refused", "timed_out", "nut", None), 5),
    ],
)
def test_a_dead_lettered_reservation_leaves_nothing_behind(
    patient, break_key, monkeypatch, operator, wait, ended, level
):
    fill(patient, bolt=5, nut=5)
    break_key("_reserve_part", "nut")
    patient.send(place("o", bolt=2, nut=2))
    patient.advance(60)
    (dead,) = patient.dead_letters()
    assert outcome(patient, "o")[0] == "reserving"
    patient.advance(wait)
    assert stock.audit(patient).differences == []
    monkeypatch.undo()
    getattr(patient, operator)(Product, "nut", dead.id)
    assert outcome(patient, "o") == ended
    assert levels(patient) == {"bolt": level, "nut": level}


def test_a_late_reservation_is_given_back(patient, break_key, monkeypatch):
    fill(patient, bolt=5, nut=5)
    break_key("_book", "nut")
    with pytest.raises(DeadLettered):
        patient.ask(Product.arrive("nut", Decimal(1)), id="stuck")
    patient.send(place("o", bolt=2, nut=2))

    # Nobody else can take, free or count away what the waiting order has reserved.
    patient.ask(Product.release("bolt", "o"))
    for message in (Product.depart("bolt", Decimal(4)), Product.count("bolt", Decimal(1))):
        with pytest.raises(Refused):
            patient.ask(message)
    assert patient.state(Product, "bolt").reserved == 2
    assert stock.audit(patient).ok

    patient.advance(600)
    assert outcome(patient, "o") == ("refused", "timed_out", "nut", None)
    monkeypatch.undo()
    patient.retry(Product, "nut", "stuck")
    assert [entry.operation for entry in stock.history(patient, "nut")][-2:] == [
        "order_reserve",
        "order_release",
    ]
    assert levels(patient) == {"bolt": 5, "nut": 6}


def test_a_line_that_is_shipping_cannot_be_skipped(patient, break_key, monkeypatch):
    fill(patient, bolt=5, nut=5)
    break_key("_book", "nut")
    ticket = patient.send(place("o", bolt=2, nut=2))
    patient.advance(60)
    (dead,) = patient.dead_letters()
    assert ticket.receipt().status == "deferred"
    with pytest.raises(InvalidValue, match="may not be skipped"):
        patient.skip(Product, "nut", dead.id)
    monkeypatch.undo()
    patient.retry(Product, "nut", dead.id)
    assert ticket.result() is None
    assert levels(patient) == {"bolt": 3, "nut": 3}


def reserve(number, expires_in=None, **lines):
    return Order.reserve(number, {key: Decimal(each) for key, each in lines.items()}, expires_in=expires_in)


def ship(number, **lines):
    return Order.ship(number, {key: Decimal(each) for key, each in lines.items()} or None)


def test_an_order_is_reserved_whole_and_shipped_in_parts(system):
    fill(system, bolt=5, nut=5)
    assert system.ask(reserve("o", 60, bolt=4, nut=2)) is None
    assert [product.reserved for product in stock.levels(system)] == [4, 2]
    system.ask(ship("o", bolt=1))
    assert refusal(system, ship("o", nut=1, bolt=4)) == (
        "exceeds_reservation",
        {"line": "bolt", "over_by": 1},
    )
    assert refusal(system, ship("o", washer=1)) == ("unknown_line", {"line": "washer"})
    assert refusal(system, ship("o", nut=-1))[0] == "invalid_order"
    order = system.state(Order, "o")
    assert (order.status, order.shipped, order.left) == ("reserved", {"bolt": 1}, {"bolt": 3, "nut": 2})
    assert stock.audit(system).differences == []
    system.ask(ship("o"))
    assert levels(system) == {"bolt": 1, "nut": 3}
    assert system.describe(Order, "o").timers == {}
    assert [refusal(system, each)[0] for each in (ship("o"), Order.release("o"))] == ["order_shipped"] * 2


def test_a_reservation_gives_the_real_outcome(system):
    fill(system, bolt=5, nut=1)
    assert refusal(system, reserve("o", bolt=4, nut=2)) == (
        "insufficient_stock",
        {"line": "nut", "short_by": 1},
    )
    assert refusal(system, ship("o"))[0] == "order_refused"
    assert refusal(system, reserve("o", bolt=1)) == ("order_exists", {"status": "refused"})
    assert refusal(system, ship("other"))[0] == "unknown_order"
    assert system.ask(Order.release("o")) is None
    assert outcome(system, "o") == ("refused", "insufficient_stock", "nut", 1)
    assert levels(system) == {"bolt": 5, "nut": 1}


@pytest.mark.parametrize("end", ["released", "expired"])
def test_the_rest_of_an_order_is_freed(system, end):
    fill(system, bolt=5, nut=5)
    system.ask(reserve("o", 60, bolt=4, nut=2))
    system.ask(ship("o", bolt=1, nut=2))
    system.ask(Order.release("o")) if end == "released" else system.advance(60)
    assert refusal(system, ship("o"))[0] == f"order_{end}"
    assert levels(system) == {"bolt": 4, "nut": 3}


def test_a_release_stops_a_reservation_that_is_late_or_under_way(system):
    fill(system, bolt=5, nut=5)
    system.send_all([Order.release("early"), ("r", reserve("o", bolt=1, nut=1)), Order.release("o")])
    assert system.ticket(Order, "o", "r").receipt().refusal.code == "order_released"
    assert refusal(system, reserve("early", bolt=1)) == ("order_exists", {"status": "released"})
    assert levels(system) == {"bolt": 5, "nut": 5}


@pytest.mark.parametrize("first", ["bolt", "nut"])
@pytest.mark.parametrize("has_timed_out", [False, True])
def test_a_release_replies_only_when_the_stock_is_free(system, has_timed_out, first):
    fill(system, bolt=5, nut=5)
    system.pause(Product, "nut")
    system.send(reserve("o", bolt=5, nut=5))
    system.pause(Product, "bolt")
    system.advance(600 * has_timed_out)
    release = system.send(Order.release("o"))
    system.resume(Product, first)
    assert release.receipt().status == "deferred"
    system.resume(Product, "nut" if first == "bolt" else "bolt")
    assert release.receipt().status == "done"
    assert levels(system) == {"bolt": 5, "nut": 5}


def test_the_largest_order_can_be_reserved_shipped_and_released(system):
    lines = {f"{n:03}".ljust(512, "x"): Decimal("9" * 80) for n in range(100)}
    number = '"' * 128
    system.send_all(Product.arrive(key, quantity) for key, quantity in lines.items())
    assert refusal(system, Order.reserve(number, lines, memo="m" * 1000))[0] == "invalid_memo"
    system.ask(Order.reserve(number, lines))
    system.ask(Order.ship(number, dict.fromkeys(lines, Decimal("1E-80"))))
    system.ask(Order.release(number))
    assert len(set(levels(system).values())) == 1


def test_a_shipment_has_its_own_memo_or_that_of_the_order(system):
    fill(system, bolt=5)
    system.ask(Order.reserve("o", {"bolt": Decimal(2)}, memo="Order 17"))
    system.ask(Order.ship("o", {"bolt": Decimal(1)}, memo="By air"))
    system.ask(ship("o"))
    assert [entry.memo for entry in stock.history(system, "bolt")][-2:] == ["By air", "Order 17"]


def test_the_rest_of_an_order_can_ship_beside_a_shipment_under_way_and_only_once(system):
    fill(system, bolt=5)
    system.ask(reserve("o", bolt=3))
    system.pause(Product, "bolt")
    today = system.now.date()
    parts = [system.send(Order.ship("o", lines, date=today)) for lines in ({"bolt": Decimal(1)}, None)]
    assert system.send(ship("o")).receipt().status == "refused"
    system.resume(Product, "bolt")
    assert [part.receipt().status for part in parts] == ["done", "done"]
    assert levels(system) == {"bolt": 2}


def test_an_order_does_not_ship_at_the_moment_of_its_expiry(system):
    fill(system, bolt=5)
    system.ask(reserve("o", 60, bolt=3))
    system.pause(Order, "o")
    late = system.send(ship("o"))  # it waits ahead of the timer
    system.advance(60)
    system.resume(Order, "o")
    assert late.receipt().status == "refused"
    assert levels(system) == {"bolt": 5}
