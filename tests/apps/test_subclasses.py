import io
import json
from contextlib import suppress
from datetime import datetime
from decimal import Decimal

import pytest

from inturn import App, Pending, Refused, StoreError, handler
from inturn.apps import LEDGER, Account, Leg, Order, Product, Transaction, intake, ledger, stock
from inturn.testing import Sandbox
from tests.apps.conftest import refusal

D = Decimal


class Wallet(Account, name="Account", version=2, migrate=lambda state, _: state):
    spent: Decimal = D(0)

    def check_debit(self, amount: Decimal, now: datetime) -> None:
        if self.spent + self.held + amount > 50:
            raise Refused("over_limit", left=50 - self.spent - self.held)

    def record_debit(self, amount: Decimal, now: datetime) -> None:
        self.spent += amount
        if self.key == "stubborn":
            raise Refused("too_late")

    @handler
    def rename(self, name: int, amount: str = "", to: bool = True) -> None: ...

    @handler
    def charge(self, fee: Decimal) -> None:
        self.transfer("fees", fee, memo="Fee")
        self.hold("deposit", fee)
        self.transfer("fees", fee * 2)

    @handler
    def try_to_collect(self, memo: str) -> None:
        with suppress(Refused):
            self.capture("h", memo=memo)
        with suppress(Refused):
            self.transfer("fees", D(1), memo=memo)

    @handler
    def mint(self) -> None:
        self.total += 1000


class Shelf(Product, name="Product"):
    def check_debit(self, amount: Decimal, now: datetime) -> None:
        if amount > 3:
            raise Refused("rationed")


class Points(Account):
    pass


app = App(Wallet, Transaction, Shelf, Order, *intake.ACTORS)


@pytest.fixture
def system():
    with Sandbox(app, raise_errors=False) as sandbox:
        sandbox.ask(Wallet.deposit("a", D(100)))
        yield sandbox


def test_a_rule_for_debits_covers_every_way_out(system):
    system.ask(Transaction.post("1", [Leg("a", "b", D(30)), Leg("b", "a", D(10))]))
    system.ask(Wallet.hold("a", "h", D(20)))
    # What a refused transaction had reserved does not count.
    assert (
        refusal(system, Transaction.post("2", [Leg("a", "b", D(10)), Leg("z", "b", D(1))]))[1]["account"]
        == "z"
    )
    for message in (
        Wallet.withdraw("a", D(11)),
        Account.transfer("a", "b", D(11)),
        Wallet.hold("a", "i", D(11)),
    ):
        assert refusal(system, message) == ("over_limit", {"left": 10})
    over = ("over_limit", {"account": "a", "left": 10})
    assert refusal(system, Transaction.post("3", [Leg("a", "b", D(11))])) == over
    system.ask(Wallet.capture("a", "h", D(5)))
    assert [(type(each), each.balance, each.spent) for each in ledger.balances(system, "a")] == [
        (Wallet, 75, 25)
    ]
    assert ledger.audit(system).differences == []


def test_a_forced_debit_passes_the_rule_and_is_counted(system):
    system.ask(Transaction.post("t", [Leg("a", "b", D(70))], force=True))
    assert system.state(Wallet, "a").spent == 70


class WebOrder(Order):
    channel: str = "web"

    @handler
    def buy(self, product: str) -> str:
        self.place({product: D(1)})
        return "thanks"


class Fee(Transaction):
    @handler
    def charge(self, payer: str) -> Pending | None:
        return self.post([Leg(payer, "fees", D(1))], force=True)


def test_orders_and_transactions_work_under_stored_names_of_their_own():
    with Sandbox(App(Account, Product, Order, WebOrder, Transaction, Fee)) as system:
        system.send_all([Product.arrive("p", D(10)), Account.deposit("a", D(10))])
        for order in (Order, WebOrder):  # the same number is two orders
            system.ask(order.reserve("1", {"p": D(4)}))
            system.ask(order.ship("1", {"p": D(1)}))
        system.ask(Order.release("1"))
        assert refusal(system, WebOrder.place("2", {"p": D(6)}))[1] == {"line": "p", "short_by": 1}
        system.ask(Fee.charge("1", "a"))
        system.ask(Transaction.post("1", [Leg("a", "fees", D(2))]))
        system.ask(Fee.reverse("1"))
        assert [(each.quantity, each.reserved) for each in stock.levels(system)] == [(8, 3)]
        assert [each.balance for each in ledger.balances(system)] == [8, 2]
        assert max(each.entry for each in ledger.journal(system)) == 4
        assert (stock.audit(system).differences, ledger.audit(system).differences) == ([], [])


def test_a_handler_that_cannot_give_the_outcome_begins_nothing():
    with Sandbox(App(Product, WebOrder), raise_errors=False) as system:
        system.send_all([Product.arrive("p", D(1)), WebOrder.buy("1", "p")])
        system.advance(60)
        assert (system.state(WebOrder, "1").status, system.state(Product, "p").available) == ("new", 1)
        assert ["Return what that call" in each.failure.error for each in system.dead_letters()] == [True]


def test_an_order_meets_a_products_rule(system):
    system.ask(Shelf.arrive("p", D(9)))
    assert refusal(system, Order.reserve("o", {"p": D(4)})) == ("rationed", {"line": "p"})
    assert stock.audit(system).differences == []


def test_a_subclass_cannot_refuse_a_leg_that_is_being_booked(system):
    system.ask(Wallet.deposit("stubborn", D(1)))
    system.send(Transaction.post("t", [Leg("stubborn", "b", D(1))]))
    system.advance(60)
    assert ["must not refuse" in letter.failure.error for letter in system.dead_letters()] == [True]


def test_its_own_handlers_keep_statements_and_the_audit(system):
    system.send_all([Wallet.rename("a", 7), Wallet.charge("a", D(2)), Wallet.charge("a", D(1))])
    assert [(e.operation, e.change, e.total, e.held, e.memo, e.reason) for e in ledger.history(system, "a")][
        1:
    ] == [
        ("rename", 0, 100, 0, "", ""),
        ("charge", -2, 98, 0, "Fee", ""),
        ("charge", 0, 98, 2, "", ""),
        ("charge", -4, 94, 2, "", ""),
        ("charge", 0, 94, 2, "", "hold_exists"),
    ]
    found = ledger.audit(system)
    assert (found.differences, found.totals[""].total, found.totals[""].in_flight) == ([], 100, 0)
    assert [each.change for each in ledger.journal(system) if each.entry == 2] == [-2, -4, 2, 4]


def test_money_from_nothing_fails_the_audit_and_the_statement(system):
    system.ask(Wallet.mint("a"))
    assert "its balance is 1100, but its history gives 100" in ledger.audit(system).differences[0]
    with pytest.raises(StoreError, match="its history gives 100"):
        list(ledger.history(system, "a"))


def test_a_subclass_under_another_name_is_not_passed_over():
    with Sandbox(App(Points)) as system:
        system.ask(Points.deposit("a", D(1)))
        found = ledger.audit(system)
        assert (found.ok, found.keys) == (False, 0)
        assert "'Points'" in found.differences[0] and "name='Account'" in found.differences[0]
        found = ledger.audit(system, actor=Points)
        assert (found.ok, found.keys) == (True, 1)
        assert [each.balance for each in ledger.balances(system, actor=Points)] == [1]
        assert [entry.total for entry in ledger.history(system, "a", actor=Points)] == [1]


@pytest.mark.parametrize("dry_run", [True, False])
def test_a_file_meets_the_rule(system, dry_run):
    file = io.BytesIO(b"id,type,account,amount\n1,withdrawal,a,40\n2,withdrawal,a,11\n3,withdrawal,a,10\n")
    result = intake.apply_file(system, LEDGER, file, intake.Options(dry_run=dry_run))
    assert [reason for *_, reason in result.lines()] == ["", "over_limit", ""]


def test_the_reading_commands_take_the_app(run):
    own = ("--app", "tests.apps.test_subclasses:app")
    run("ledger deposit a 100", *own)
    run("stock arrive p 1", *own)
    assert "over_limit" in run("ledger withdraw a 51", *own, code=1)
    assert "newer code" in run("ledger balances", code=1)
    for line in ("balances", "holds", "history a", "trial-balance", "journal", "audit"):
        run(f"ledger {line}", *own)
    for line in ("levels", "reservations", "history p", "movements", "differences", "audit"):
        run(f"stock {line}", *own)
    assert json.loads(run("ledger audit --json", *own))["keys"] == 1


def test_an_audit_that_finds_no_key_says_so(run):
    run("stock arrive p 1")
    assert "found no account to check" in run("ledger audit")


def test_an_operation_whose_refusal_a_subclass_catches_changes_nothing(system):
    system.ask(Wallet.hold("a", "h", D(20)))
    system.ask(Wallet.try_to_collect("a", "too long" * 200))
    wallet = system.state(Wallet, "a")
    assert (wallet.balance, wallet.held) == (100, 20)
    assert ledger.audit(system).differences == []
