"""Products and orders whose states and waiting messages are of formats 1 and 2."""

import datetime as dt
import io
from decimal import Decimal

import pytest

from inturn import Actor, App, DeadLettered, handler
from inturn.apps import STOCK, Order, Product, app, intake, stock
from inturn.moving import export_store, import_store
from tests.apps.conftest import refusal
from tests.simulation.stage import Stage

D = Decimal


def day(number):
    return dt.date(2026, 3, number)


class OldProduct(Actor, name="Product"):
    """Stores what format 1 did: the dates are only in the messages."""

    total: Decimal = D(0)
    holds: dict[str, str] = {}
    ended: dict[str, str] = {}
    ordered: Decimal = D(0)

    @handler
    def count(self, quantity: Decimal, date: dt.date | None = None) -> None:
        self.total = quantity

    @handler
    def depart(self, quantity: Decimal, date: dt.date | None = None) -> None:
        self.total -= quantity

    @handler
    def plan(self, date: dt.date) -> None: ...

    @handler
    def set_dates(self, moved_on: dt.date | None, counted_on: dt.date | None, seen: list[None]) -> None: ...


def book(system, *more):
    counted, departed = OldProduct.count("p", D(100), day(2)), OldProduct.depart("p", D(30), day(10))
    system.send_all([counted, departed, OldProduct.plan("p", day(30)), *more])
    system.drain()


@pytest.fixture
def path(tmp_path):
    with App(OldProduct).open(tmp_path / "old.db") as system:
        book(system)
    return tmp_path / "old.db"


@pytest.fixture(params=["file", "archive", "stack"])
def upgraded(request, path, tmp_path):
    if request.param == "stack":
        stage = Stage(App(OldProduct))
        stage.let_run()
        book(stage.system)
        stage.cloud.catalog.types.update(app._catalog.types)
        yield stage.system
        stage.loop.close()
        return
    if request.param == "archive":
        export_store(path, tmp_path / "old.archive")
        import_store(path := tmp_path / "new.db", tmp_path / "old.archive")
    with app.open(path) as system:
        yield system


def test_an_old_product_compares_the_dates_of_its_history(upgraded):
    product = upgraded.state(Product, "p")
    assert (product.moved_on, product.counted_on) == (day(10), day(2))
    assert refusal(upgraded, Product.count("p", D(100), date=day(5)))[0] == "before_movement"
    assert refusal(upgraded, Product.depart("p", D(1), date=day(1)))[0] == "before_count"
    assert upgraded.ask(Product.count("p", D(69), date=day(10))) == -1


@pytest.mark.parametrize("is_waiting", [True, False])
def test_so_do_the_turns_while_a_file_is_opened_or_closed(path, is_waiting):
    with app.open(path, run=not is_waiting) as system:
        system.send(Product.count("p", D(100), date=day(5)), id="c")
    with app.open(path, run=is_waiting):
        pass
    with app.open(path, run=False) as system:
        assert system.ticket(Product, "p", "c").receipt().status == "refused"


@pytest.mark.parametrize("dry_run", [True, False])
def test_so_does_a_file_of_rows(path, dry_run):
    file = io.BytesIO(b"date,type,product,quantity\n2026-03-01,departure,p,1\n")
    with app.open(path) as system:
        result = intake.apply_file(system, STOCK, file, intake.Options(dry_run=dry_run, batch="march"))
        assert [reason for *_, reason in result.lines()] == ["before_count"]


def test_a_count_that_was_undone_does_not_come_back_from_the_history(tmp_path):
    with App(OldProduct).open(tmp_path / "old.db") as system:
        undone = OldProduct.set_dates("p", day(10), day(2), [None, None])
        book(system, OldProduct.count("p", D(70), day(20)), undone, OldProduct.depart("p", D(1), day(11)))
    with app.open(tmp_path / "old.db") as system:
        product = system.state(Product, "p")
        assert (product.moved_on, product.counted_on) == (day(11), day(2))


@pytest.fixture
def old_orders(patient, monkeypatch):
    """`old_orders(answers)` makes orders ask as in format 2. With `answers`, products answer as they did, too."""
    patient.send_all(Product.arrive(key, D(5)) for key in "ab")

    def install(answers):
        def ask(self, action, key, amount):
            message = Product._order_reserve(key, self.key, amount, final=answers)
            self.send(message, then=Order._line_answered(self.key), then_on="first")

        monkeypatch.setattr(Order, "_send_reserve", ask)
        if answers:
            answer = lambda self, *_: self.send(Order._line_reserved("o", self.key))  # noqa: E731
            monkeypatch.setattr(Product, "check_debit", answer)

    return install


def outcome(system):
    assert stock.audit(system).differences == []
    return system.state(Order, "o").status, [(each.quantity, each.reserved) for each in stock.levels(system)]


@pytest.mark.parametrize("is_late", [False, True])
@pytest.mark.parametrize("was_answered", [False, True])
def test_an_old_order_that_is_under_way_ends_whole(patient, old_orders, monkeypatch, was_answered, is_late):
    old_orders(was_answered)
    patient.pause(Product, "a")
    patient.send(Order.place("o", {"a": D(2), "b": D(2)}))
    patient.advance(600 * is_late)
    if was_answered:  # then both answers wait
        patient.pause(Order, "o")
        patient.resume(Product, "a")
    monkeypatch.undo()
    patient.resume(*((Order, "o") if was_answered else (Product, "a")))
    assert outcome(patient) == (("refused", [(5, 0)] * 2) if is_late else ("shipped", [(3, 0)] * 2))


def test_an_old_reservation_that_is_retried_leaves_nothing_behind(patient, old_orders, monkeypatch):
    old_orders(False)
    monkeypatch.setattr("inturn.apps.stock.products.Refused", RuntimeError)
    monkeypatch.setattr(Product, "_need", None)
    with pytest.raises(DeadLettered) as dead:
        patient.send(Order.place("o", {"a": D(2)})).settled()
    monkeypatch.undo()
    patient.retry(Product, "a", dead.value.ticket.id)
    assert outcome(patient) == ("refused", [(5, 0)] * 2)
