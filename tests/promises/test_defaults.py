"""What a class gets that names no option, on a file and on a simulated stack."""

from datetime import timedelta
from decimal import Decimal

import pytest

from inturn import Actor, App, Cron, DeadLettered, InvalidValue, Retry, handler
from inturn.app import catalog_of
from inturn.apps import Account, Leg, Order, Product, Transaction
from inturn.core.turns import Turns
from inturn.testing import Faults, Sandbox, Simulation
from tests.postgres.sandbox import PostgresSandbox

down = set()
calls = []


class Customer(Actor):
    address: str = ""
    heard: list[str] = []
    ticks: int = 0

    def call(self, what):
        calls.append(what)
        if what in down:
            raise ConnectionError("it is down")

    @handler
    def move(self, address: str) -> None:
        self.call(address)
        self.address = address

    @handler(blocking=True)
    def locate(self) -> None:
        self.call("locate")

    @handler(retry=Retry(first=600))
    def pay(self) -> None:
        self.call("pay")

    @handler
    def tell(self, other: str, address: str) -> None:
        self.send(Customer.move(other, address), then=Customer.hear(self.key))

    @handler
    def hear(self) -> None:
        self.heard.append(self.ctx.outcome.status)

    @handler
    def start(self) -> None:
        self.ctx.set_timer("tick", type(self).tick(self.key), Cron("@hourly", "UTC"))

    @handler
    def tick(self) -> None:
        self.call("tick")
        self.ticks += 1


class Strict(Customer, on_failure="halt"):
    pass


class Batch(Actor):
    @handler
    def later(self, hops: int, sells: bool) -> None:
        if hops:
            self.send(Batch.later(self.key, hops - 1, sells))
        elif sells:
            self.send(Order.place(self.key, {"tea": Decimal(1), "jam": Decimal(1)}))
        else:
            self.send(
                Transaction.post(self.key, [Leg(payer, "shop", Decimal(1)) for payer in ("ann", "ben")])
            )

    @handler(skippable=False)
    def loop(self) -> None:
        self.send(Batch.loop(self.key))


app = App(Customer, Strict, Batch, Account, Transaction, Product, Order)


@pytest.fixture(params=["file", "postgres", "aws"])
def on(request):
    """Calls a function with a system and a way to let time pass. The decorated function is the body of the test."""
    down.clear()
    calls.clear()

    def run(body):
        if request.param == "file":
            with Sandbox(app, raise_errors=False) as system:
                body(system, system.advance)
        elif request.param == "postgres":
            with PostgresSandbox(app, request.getfixturevalue("postgres_url")) as system:
                body(system, system.advance)
        else:
            sim = Simulation(app, seed=1, faults=Faults(kinds=[]))
            sim.run(lambda system: body(system, sim.sleep), allow_dead_letters=True)

    return run


def retry(system):
    (dead,) = system.dead_letters()
    return system.retry(dead.type, dead.key, dead.id)


def test_nothing_passes_a_dead_letter_and_its_then_waits(on):
    @on
    def _(system, wait):
        down.add("old")
        system.ask(Customer.tell("ben", "ann", "old"))
        wait(60)
        system.send(Customer.move("ann", "new"))
        wait(60)
        assert (calls, system.state(Customer, "ben").heard) == (["old"] * 5, [])
        down.clear()
        retry(system)
        wait(60)
        assert (system.state(Customer, "ann").address, system.state(Customer, "ben").heard) == (
            "new",
            ["done"],
        )


def test_an_outside_call_outlasts_an_outage_of_half_an_hour(on):
    @on
    def _(system, wait):
        down.add("locate")
        survivor = system.send(Customer.locate("ann"))
        wait(30 * 60)
        down.clear()
        survivor.result(600)
        down.add("locate")
        other = system.send(Customer.locate("ben"))
        wait(3600)
        assert other.receipt().failure.attempts == 20


def test_more_attempts_do_not_mean_more_crashes():
    assert Turns(catalog_of(app), "store", print).most_starts("Customer", "locate") == 10


def test_a_dead_tick_halts_only_a_class_that_says_so():
    down.add("tick")
    with Sandbox(app, raise_errors=False) as system:
        system.send_all([Customer.start("a"), Strict.start("a")])
        system.advance(timedelta(minutes=61))
        for dead in list(system.dead_letters()):  # they die again
            system.retry(dead.type, dead.key, dead.id)
        system.advance(60)
        down.clear()
        system.advance(timedelta(hours=2))
        assert [system.state(cls, "a").ticks for cls in (Customer, Strict)] == [2, 0]


def test_a_message_whose_handler_has_run_cannot_be_cancelled(on):
    @on
    def _(system, wait):
        down.add("old")
        dead = system.send(Customer.move("ann", "old"))
        with pytest.raises(DeadLettered):
            dead.result()
        assert not dead.cancel()
        system.pause(Customer, "ann")
        retry(system)
        with pytest.raises(InvalidValue, match="has already run"):
            dead.cancel()


def test_a_message_that_waits_for_its_next_attempt_cannot_be_cancelled():
    down.add("pay")
    with Sandbox(app, raise_errors=False) as system:
        failing, behind = system.send(Customer.pay("ann")), system.send(Customer.move("ann", "new"))
        with pytest.raises(InvalidValue, match="has already run"):
            failing.cancel()
        assert behind.cancel()
        down.clear()
        failing.result(None)


@pytest.mark.parametrize("sells", [False, True])
def test_the_limit_on_hops_stops_no_transaction_that_has_begun(sells):
    with Sandbox(app, raise_errors=False) as system:
        system.send_all(Account.deposit(payer, Decimal(9)) for payer in ("ann", "ben"))
        system.send_all(Product.arrive(product, Decimal(9)) for product in ("tea", "jam"))
        system.send_all(Batch.later(str(hops), hops, sells) for hops in range(994, 1000))
        system.advance(60)
        assert [dead.key for dead in system.dead_letters()] == ["999"]  # it has not begun
        retry(system)
        system.advance(60)
        assert [each.status for each in system.states(Order if sells else Transaction)] == [
            "shipped" if sells else "posted"
        ] * 6


def test_a_loop_of_handlers_that_may_not_be_skipped_ends_too():
    with Sandbox(app, raise_errors=False) as system:
        system.send(Batch.loop("a"))
        system.advance(60)
        assert ["10,000 hops" in dead.failure.error for dead in system.dead_letters()] == [True]
