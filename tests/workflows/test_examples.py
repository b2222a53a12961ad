from datetime import timedelta
from decimal import Decimal
from itertools import count

import pytest

from examples import order_checkout, subscription
from examples.order_checkout import Checkout, Courier
from examples.subscription import Subscription
from inturn import Refused, Workflow
from inturn.apps import Account, Product
from inturn.toolkit import actor_spec


@pytest.fixture
def shop(inturn_sandbox):
    shop = inturn_sandbox(order_checkout.app)
    shop.send_all([Account.deposit("ann", Decimal(2000)), Product.arrive("bike", Decimal(1))])
    return shop


def available(shop):
    return shop.state(Account, "ann").available, shop.state(Product, "bike").available


def test_a_checkout_pays_and_ships(shop):
    assert shop.ask(Checkout.run("o1", "ann", "bike", Decimal(300), "DE")) == "label-o1"
    assert available(shop) == (1700, 0)
    assert (shop.state(Account, "shop").balance, shop.state(Product, "bike").quantity) == (300, 0)


def test_more_checkouts_at_once_than_a_product_has_named_reservations(shop):
    buyers = [str(number) for number in range(250)]
    shop.send_all(
        [Product.arrive("bike", Decimal(249)), *(Account.deposit(each, Decimal(1)) for each in buyers)]
    )
    shop.send_all(Checkout.run(each, each, "bike", Decimal(1), "DE") for each in buyers)
    assert (shop.state(Account, "shop").balance, shop.state(Product, "bike").quantity) == (250, 0)


@pytest.mark.parametrize(
    ("total", "country", "code"),
    [(3000, "DE", "insufficient_funds"), (300, "AQ", "no_delivery"), (1500, "DE", "timed_out")],
)
def test_a_checkout_undoes_its_steps(shop, total, country, code):
    with pytest.raises(Refused, match=code):
        shop.ask(Checkout.run("o1", "ann", "bike", Decimal(total), country), timeout=None)
    assert available(shop) == (2000, 1)


def test_a_subscription_charges_each_month_until_it_is_cancelled_or_unpaid(inturn_sandbox):
    bank = inturn_sandbox(subscription.app)
    bank.send_all([Account.deposit("ann", Decimal(500)), Account.deposit("bob", Decimal(25))])
    ann, bob = (bank.send(Subscription.run(name, name, Decimal(10))) for name in ("ann", "bob"))
    bank.advance(timedelta(days=364))
    assert bank.state(Subscription, "ann").waiting_for == "a sleep until 2031-01-01 08:00:00 UTC"
    bank.send(Subscription.cancel("ann"))
    assert ann.result() * 10 == 500 - bank.state(Account, "ann").balance == 120
    with pytest.raises(Refused, match="unpaid"):
        bob.result()


def cancelled_at_each_turn(monkeypatch, sandbox, app, stock, start):
    """Gives the store, the run's receipt and the cancel's reply, for a cancel right after each turn of the run."""
    run_function, cls = Workflow._run_function, actor_spec(app, start.type).cls
    for moment in count():
        turns = count()

        def run_and_cancel(self, moment=moment, turns=turns):
            run_function(self)
            if isinstance(self, cls) and next(turns) == moment:
                self.send(cls.cancel(self.key))

        monkeypatch.setattr(Workflow, "_run_function", run_and_cancel)
        system = sandbox(app)
        system.send_all(stock)
        ticket = system.send(start)
        system.advance(timedelta(days=100))
        cancels = [each for each in system.history(cls, start.key) if each.handler == "cancel"]
        if not cancels:
            return
        assert cancels[0].status == "done"
        yield system, ticket.receipt(), cancels[0].reply


@pytest.mark.parametrize(("total", "country"), [(300, "DE"), (1500, "DE"), (300, "AQ"), (3000, "DE")])
def test_a_checkout_that_is_cancelled_at_any_point_is_undone_whole_or_ends_whole(
    monkeypatch, inturn_sandbox, total, country
):
    stock = [
        Account.deposit("ann", Decimal(2000)),
        Product.arrive("bike", Decimal(1)),
        Checkout.approval("o", True),
    ]
    start, replies = Checkout.run("o", "ann", "bike", Decimal(total), country), []
    for shop, run, reply in cancelled_at_each_turn(
        monkeypatch, inturn_sandbox, order_checkout.app, stock, start
    ):
        paid = total if run.status == "done" else 0
        assert (run.refusal is not None and run.refusal.code == "cancelled") == reply
        assert reply or bool(paid) == (total < 2000 and country == "DE")
        assert available(shop) == (2000 - paid, 0 if paid else 1)
        assert (shop.state(Account, "shop").balance, shop.state(Product, "bike").quantity) == (paid, not paid)
        assert shop.describe(Courier, "o").turns <= (not reply)
        replies.append(reply)
    assert replies[-1] is False and any(replies) == (total < 2000)


def test_a_subscription_that_is_cancelled_at_any_point_has_charged_the_months_that_it_counts(
    monkeypatch, inturn_sandbox
):
    stock, start = [Account.deposit("ann", Decimal(25))], Subscription.run("s", "ann", Decimal(10))
    seen = set()
    for bank, run, reply in cancelled_at_each_turn(
        monkeypatch, inturn_sandbox, subscription.app, stock, start
    ):
        paid = bank.state(Account, "shop").balance
        assert (run.reply * 10 == paid) if reply else (run.refusal.code, paid) == ("unpaid", 20)
        assert bank.state(Account, "ann").balance == 25 - paid
        seen.add((reply, paid))
    assert seen == {(True, 0), (True, 10), (True, 20), (False, 20)}
