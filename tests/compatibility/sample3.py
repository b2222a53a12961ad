"""The store of `sample2` and all that format 3 added: how it was filled, and what later releases must find in it."""

import io
from datetime import date, timedelta
from decimal import Decimal

import pytest

import inturn
from inturn import Actor, DeadLettered, Refused, Signal, Throttle, Workflow, handler, workflow
from inturn.apps import LEDGER, Account, Leg, Product, Transaction, ledger
from inturn.apps.intake import BadFile, Options, apply_file
from inturn.apps.keeping import bookmarks
from inturn.links import ToFunction
from tests.compatibility import sample2

#: Every engine's sample has this identity, so that all have the same idempotency keys.
IDENTITY = "format3"
#: By the key of the `Payout` that is called with it.
KEYS = {
    "mail": "fee0ce8f81f9f71742a44c1ce10cad99",
    "then": "c8aa9626fe032967b8e96fe5cecf3e87",
    "delayed": "62d6870bae4fc2aa01bd62aad0fbaa50",
    "timer": "65e5622d59089c7ace986851ae901f72",
    "step": "9d82462d4a7b7d848e85311fd3f29318",
    "let through": "a57fc1cb5b84cd44c204e07fc799c62a",
    "throttled": "a1006c945e75ca07c2b00ff3c0ae2d69",
    "caller": "b68dd288c5667db5c264011b545cf7fd",
}
FILE = b"Date,Amount,Balance\n2024-03-02,200,200\n2024-03-05,-30,170\n"
OPTIONS = Options(set={"account": "bank"}, positive="deposit")
FIRST_DAY, DAYS = date(2024, 1, 1), 205


class Payout(Actor, max_attempts=1):
    keys: list[str] = []

    @handler
    def pay(self) -> None:
        self.keys.append(self.ctx.idempotency_key)

    @handler(throttle=Throttle("provider", per_second=1 / 600))
    async def pay_slowly(self) -> None:
        self.keys.append(self.ctx.idempotency_key)

    @handler
    def fail(self) -> None:
        raise ConnectionError("the provider is down")


class Wallet(Actor):
    heard: list[str] = []

    @handler
    def pay_out(self) -> None:
        self.send(Payout.pay("mail"), then=Payout.pay("then"))
        self.send(Payout.pay("delayed"), after=600)
        self.send(Payout.fail("first"), then=Wallet.hear(self.key), then_on="first")
        self.send(Payout.fail("final"), then=Wallet.hear(self.key))

    @handler
    def hear(self) -> None:
        self.heard.append(f"{self.ctx.outcome.key} {self.ctx.outcome.status}")


class TimedPayout(Payout, name="Payout", max_attempts=1):
    @handler
    def pay_later(self) -> None:
        self.ctx.set_timer("pay", TimedPayout.pay(self.key), 600)


class Parcel(Actor, index=[("status", "changed_at")]):
    status: str = "new"

    @handler
    def mark(self, status: str) -> None:
        self.status = status


class Delivery(Workflow):
    arrived = Signal()
    lost = Signal(str)

    @workflow
    async def run(self) -> str:
        is_insured = self.changed("insure")
        await self.ask(Parcel.mark(self.key, f"sent as {self.uuid()}"))
        name, why = await self.first(self.arrived, self.lost)
        await self.ask(Payout.pay("step"))
        return f"{name} {why}, insured: {is_insured}"


_others = (*sample2.app.actors, Wallet, Parcel, Delivery)
app = inturn.App(*_others, TimedPayout, links=[ToFunction("events", [].append, types=[TimedPayout])])
#: The store's record of `app` refuses this one, with these words.
lesser_app = inturn.App(*_others, Payout)
LACKS = "the link 'events' and the subclass TimedPayout"


def fill_long_ago(system):
    """More than 30 days before `fill`. The index is filled in between."""
    sample2.fill_long_ago(system)
    system.ask(Parcel.mark("c", "packed"), id="changed")


def fill(system):
    system.ask(Parcel.mark("b", "packed"), id="changed")
    system.ask(Parcel.mark("a", "packed"), id="changed")
    system.ask(Parcel.mark("c", "packed"), id="unchanged")

    days = (FIRST_DAY + timedelta(days=number) for number in range(DAYS))
    system.send_all(Account.deposit("busy", Decimal(1), date=day) for day in days)
    system.ask(Transaction.post("chargeback", [Leg("seller", "buyer", Decimal(4))], force=True))
    system.ask(Product.count("mug", Decimal(8), date=date(2024, 2, 1)))
    system.ask(Product.depart("mug", Decimal(3), date=date(2024, 2, 9)))
    assert apply_file(system, LEDGER, io.BytesIO(FILE), OPTIONS, name="march.csv").ok

    for key in ("mail", "first", "final"):
        system.pause(Payout, key)
    system.ask(Wallet.pay_out("ann"), id="pay out")
    system.ask(TimedPayout.pay_later("timer"), id="later")
    system.send(Delivery.run("d1"), id="delivery")
    system.ask(Payout.pay_slowly("let through"), id="slowly")
    system.send(Payout.pay_slowly("throttled"), id="slowly")

    sample2.fill(system)
    assert "throttle 'provider'" in system.describe(Payout, "throttled").why_waiting
    assert "lost" in system.state(Delivery, "d1").waiting_for


def leave_waiting(system):
    """With nothing running."""
    sample2.leave_waiting(system)
    system.send(Payout.pay("caller"), id="given")


def check(system):
    sample2.check(system, other_balances={"bank": 170, "busy": DAYS, "buyer": 4, "seller": -4})
    check_the_index(system)
    check_the_books(system)
    check_what_waited(system)


def check_the_index(system):
    def packed():
        return list(system.find(Parcel, where={"status": "packed"}, order_by="changed_at"))

    assert [(each.key, each.changed_at) for each in packed()] == [
        (key, system.ticket(Parcel, key, "changed").receipt().at) for key in "cba"
    ]
    system.ask(Parcel.mark("b", "sent"))
    assert [each.key for each in packed()] == ["c", "a"]


def check_the_books(system):
    """The audits of `sample2` have covered these keys too."""
    (mark,) = bookmarks.newest_first(system.state(Account, "busy").bookmarks)
    assert (mark.turn, mark.total) == (200, 199)
    recent = ledger.history(system, "busy", since=FIRST_DAY + timedelta(days=DAYS - 2))
    assert [each.total for each in recent] == [DAYS - 1, DAYS]

    assert system.state(Transaction, "chargeback").forced
    with pytest.raises(Refused, match="transaction_exists"):
        system.ask(Transaction.post("chargeback", [Leg("seller", "buyer", Decimal(4))]))

    mug = system.state(Product, "mug")
    assert (mug.quantity, mug.counted_on, mug.moved_on) == (5, date(2024, 2, 1), date(2024, 2, 9))
    with pytest.raises(Refused, match="before_count"):
        system.ask(Product.arrive("mug", Decimal(1), date=date(2024, 1, 31)))

    assert apply_file(system, LEDGER, io.BytesIO(FILE), OPTIONS, name="march.csv").counts()["replayed"] == 2
    with pytest.raises(BadFile, match=r"march\.csv"):
        apply_file(system, LEDGER, io.BytesIO(FILE), OPTIONS, name="copy.csv")
    assert system.state(Account, "bank").balance == 170


def check_what_waited(system):
    system.send(Delivery.lost("d1", "at sea"))
    assert system.ticket(Delivery, "d1", "delivery").result() == "lost at sea, insured: True"

    sent = {each.key: each.id for each in system.ticket(Wallet, "ann", "pay out").receipt().sends}
    for key in ("mail", "first", "final"):
        assert system.resume(Payout, key)
    for key in ("first", "final"):
        with pytest.raises(DeadLettered):
            system.ticket(Payout, key, sent[key]).result()
    system.skip(Payout, "final", sent["final"])
    heard = next(each.heard for each in system.watch(Wallet, "ann", timeout=30) if len(each.heard) > 1)
    assert sorted(heard) == ["final skipped", "first dead"]

    for key in KEYS:
        next(each for each in system.watch(Payout, key, timeout=30) if each.keys)
    system.drain()
    assert {key: system.state(Payout, key).keys for key in KEYS} == {key: [KEYS[key]] for key in KEYS}
