"""Products and orders whose states and waiting messages are of formats 1 and 2."""

import datetime as dt
import io
import json
import sqlite3
from contextlib import closing
from decimal import Decimal

import pytest

from inturn import Actor, App, handler
from inturn.apps import STOCK, Order, Product, app, intake, stock
from inturn.apps.keeping.tally import Tally
from inturn.apps.stock.product_dates import last_days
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


@pytest.fixture(params=["file", "archive", "postgres", "stack"])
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
        import_store(path := tmp_path / "new.db", tmp_path / "old.archive", unseal=True)
    if request.param == "postgres":
        export_store(path, tmp_path / "old.archive")
        import_store(path := request.getfixturevalue("postgres_url"), tmp_path / "old.archive", unseal=True)
    with app.open(path) as system:
        yield system


def test_an_old_product_compares_the_dates_of_its_history(upgraded):
    assert last_days(upgraded, "p") == (day(10), day(2))
    assert refusal(upgraded, Product.count("p", D(100), date=day(5)))[0] == "before_movement"
    assert refusal(upgraded, Product.depart("p", D(1), date=day(1)))[0] == "before_count"
    assert upgraded.ask(Product.count("p", D(69), date=day(10))) == -1


def test_the_levels_of_old_products_read_no_history(path, monkeypatch):
    monkeypatch.setattr(Tally, "follow", None)
    with app.open(path) as system:
        assert [each.quantity for each in stock.levels(system)] == [70]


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
        result = intake.apply_file(
            system, STOCK, file, intake.Options(dry_run=dry_run, batch="march", allow_refusals=True)
        )
        assert [reason for *_, reason in result.lines()] == ["before_count"]


def test_a_count_that_was_undone_does_not_come_back_from_the_history(tmp_path):
    with App(OldProduct).open(tmp_path / "old.db") as system:
        undone = OldProduct.set_dates("p", day(10), day(2), [None, None])
        book(system, OldProduct.count("p", D(70), day(20)), undone, OldProduct.depart("p", D(1), day(11)))
    with app.open(tmp_path / "old.db") as system:
        assert last_days(system, "p") == (day(11), day(2))


@pytest.fixture
def old_orders(patient, monkeypatch):
    """`old_orders(answers)` makes orders ask as in format 2. With `answers`, products answer as they did, too."""
    patient.send_all(Product.arrive(key, D(5)) for key in "ab")

    def install(answers):
        def ask(self, action):
            key, amount = self._lines(action)[self.bookings[action].reserved]
            message = Product._order_reserve(key, self.key, amount, final=answers)
            self.send(message, then=Order._line_answered(self.key), then_on="first")

        monkeypatch.setattr(Order, "_reserve_next", ask)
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
    monkeypatch.setattr(Product, "_check", None)
    patient.send(Order.place("o", {"a": D(2)}))
    patient.advance(60)
    (dead,) = patient.dead_letters()
    monkeypatch.undo()
    patient.retry(Product, "a", dead.id)
    assert outcome(patient) == ("refused", [(5, 0)] * 2)


@pytest.mark.parametrize("is_shipping", [False, True])
def test_an_order_that_format_2_left_under_way_ends_whole(tmp_path, is_shipping):
    lines = {"a": D(2), "b": D(2)}
    with app.open(tmp_path / "s.db") as system:
        system.send_all(Product.arrive(key, D(5), date=day(1)) for key in lines)
        if is_shipping:
            system.ask(Order.reserve("o", lines))
        system.pause(Product, "b")
        system.send(Order.ship("o", date=day(2)) if is_shipping else Order.place("o", lines))
        system.drain()
    with closing(sqlite3.connect(tmp_path / "s.db")) as db, db:
        (state,) = map(json.loads, db.execute("SELECT state FROM actors WHERE key='o'").fetchone())
        del state["bookings"]
        shipments = {"1": {"parts": ["2", "2"], "date": "2026-03-02", "memo": "", "agreed": 1}}
        state |= {"shipments": shipments} if is_shipping else {"reserved_lines": 1}
        db.execute("UPDATE actors SET state=? WHERE key='o'", [json.dumps(state)])
    with app.open(tmp_path / "s.db") as system:
        assert system.state(Order, "o").left == {}
        system.resume(Product, "b")
        system.drain()
        assert outcome(system) == ("shipped", [(3, 0)] * 2)


def test_an_old_count_with_a_mistyped_year_blocks_nothing(tmp_path):
    with App(OldProduct).open(tmp_path / "old.db") as system:
        book(system, OldProduct.count("p", D(70), dt.date(2962, 3, 2)))
    with app.open(tmp_path / "old.db") as system:
        assert system.ask(Product.depart("p", D(1), date=system.now.date())) == 69
