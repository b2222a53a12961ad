"""A store that uses everything of format 2: how it was filled, and what any later release must find in it."""

from datetime import timedelta
from decimal import Decimal
from typing import Annotated

import pytest

import inturn
from inturn import (
    Actor,
    Added,
    Cron,
    DeadLettered,
    Erased,
    Pending,
    Refused,
    Signal,
    Workflow,
    apps,
    handler,
    workflow,
)
from inturn.apps import Account, Leg, Order, Product, Transaction, ledger, stock

broken = set()


class Desk(Actor, max_attempts=1, retain=timedelta(days=30), on_failure="continue"):
    notes: list[str] = []
    waiting: Pending | None = None
    ticks: int = 0
    label: Annotated[str, Added] = ""

    @handler
    def note(self, text: str, label: Annotated[str, Added] = "") -> int:
        if text in broken:
            raise RuntimeError("broken")
        self.notes.append(text)
        self.label = label or self.label
        return len(self.notes)

    @handler
    def request(self) -> str | Pending:
        self.waiting = self.ctx.defer()
        return self.waiting

    @handler
    def answer(self, text: str) -> None:
        self.ctx.resolve(self.waiting, text)
        self.waiting = None

    @handler
    def relay(self, to: str, text: str, after: float = 0) -> None:
        self.send(Desk.note(to, text), after=after, then=Desk.hear(self.key), then_on="final")

    @handler
    def hear(self) -> None:
        self.notes.append(f"heard {self.ctx.outcome.status}")

    @handler
    def start_clock(self) -> None:
        self.ctx.set_timer("clock", Desk.tick(self.key), Cron("*/10 * * * *", "Europe/Berlin"))

    @handler
    def tick(self) -> None:
        self.ticks += 1


class Purchase(Workflow):
    approval = Signal(bool)

    @workflow
    async def run(self, buyer: str, total: Decimal) -> str:
        await self.ask(Account.withdraw(buyer, total))
        return "approved" if await self.approval.wait() else "declined"


app = inturn.App(*apps.app.actors, Desk, Purchase)


def fill_long_ago(system):
    """More than 30 days before `fill`."""
    system.ask(Desk.note("pruned", "old"), id="old")


def fill(system):
    system.ask(Desk.note("pruned", "new"), id="new")
    assert system.prune(Desk) == {"Desk": 1}

    system.ask(Account.open("ann", scale=2, overdraft=Decimal(50)))
    system.ask(Account.deposit("ann", Decimal(100), memo="salary"))
    system.ask(Transaction.post("t1", [Leg("ann", "ben", Decimal(90)), Leg("ann", "fees", Decimal(20))]))
    system.ask(Transaction.reverse("t1", [Decimal(40), Decimal(0)]))
    system.ask(Account.freeze("ben"))
    system.ask(Product.arrive("tea", Decimal(9)))
    system.ask(Order.reserve("o1", {"tea": Decimal(5)}))
    system.ask(Order.ship("o1", {"tea": Decimal(2)}))
    # This transaction has reserved ann's money, and waits for the paused account until its time is up.
    system.ask(Account.deposit("cat", Decimal(7)))
    system.pause(Account, "cat")
    system.send(
        Transaction.post("t2", [Leg("ann", "fees", Decimal(1)), Leg("cat", "fees", Decimal(7))]), id="t2"
    )

    system.send(Purchase.run("p1", "ann", Decimal(3)), id="purchase")
    system.send(Desk.request("deferred"), id="request")
    system.send(Desk.request("resolved"), id="request")
    system.ask(Desk.answer("resolved", "earlier"))
    system.ask(Desk.note("added", "text", label="red"), id="added")

    broken.add("dies")
    system.ask(Desk.relay("asker", "dead", "dies"), id="relay")
    (sent,) = system.ticket(Desk, "asker", "relay").receipt().sends
    with pytest.raises(DeadLettered):
        system.ticket(Desk, "dead", sent.id).result()
    broken.clear()

    system.pause(Desk, "paused")
    system.send(Desk.note("paused", "kept"), id="kept")
    assert system.send(Desk.note("paused", "withdrawn"), id="withdrawn").cancel()
    system.ask(Desk.note("erased", "private"), id="private")
    system.erase(Desk, "erased")
    system.ask(Desk.relay("patient", "late", "delayed", after=600), id="relay")
    system.ask(Desk.start_clock("clock"), id="start")
    assert system.state(Account, "ann").in_transactions == 1


def leave_waiting(system):
    """With nothing running."""
    system.send(Desk.note("added", "queued", label="blue"), id="queued")


def check(system, other_balances=()):
    """`other_balances` are those of the accounts that a later sample adds."""
    assert (system.describe(Desk, "pruned").pruned, system.state(Desk, "pruned").notes) == (1, ["old", "new"])
    assert [each.id for each in system.history(Desk, "pruned")] == ["new"]

    assert system.ticket(Desk, "added", "queued").result() == 2
    assert system.state(Desk, "added").label == "blue"
    assert system.ticket(Desk, "added", "added").receipt().args == {"text": "text", "label": "red"}

    assert system.ticket(Desk, "resolved", "request").result() == "earlier"
    assert system.ticket(Desk, "deferred", "request").receipt().status == "deferred"
    system.ask(Desk.answer("deferred", "at last"))
    assert system.ticket(Desk, "deferred", "request").result() == "at last"

    (dead,) = system.dead_letters()
    assert system.state(Desk, "asker").notes == []
    system.retry(Desk, "dead", dead.id).settled()
    system.ticket(Desk, "asker", "relay").settled()
    assert system.state(Desk, "asker").notes == ["heard done"]
    (delayed,) = system.ticket(Desk, "patient", "relay").receipt().sends
    system.ticket(Desk, "late", delayed.id).settled()
    assert system.state(Desk, "patient").notes == ["heard done"]

    (tick,) = system.ticket(Desk, "clock", "start").receipt().sends
    system.ticket(Desk, "clock", tick.id).result()
    assert system.state(Desk, "clock").ticks >= 1
    assert system.describe(Desk, "clock").timers["clock"] > tick.due

    assert system.describe(Desk, "paused").paused
    assert system.resume(Desk, "paused")
    assert system.ticket(Desk, "paused", "kept").result() == 1
    assert system.ticket(Desk, "paused", "withdrawn").receipt().status == "cancelled"
    with pytest.raises(Erased):
        system.ask(Desk.note("erased", "private"), id="private")
    assert system.state(Desk, "erased").notes == []

    system.send(Purchase.approval("p1", True))
    assert system.ticket(Purchase, "p1", "purchase").result() == "approved"
    check_the_books(system, other_balances)


def check_the_books(system, other_balances):
    with pytest.raises(Refused, match="timed_out"):
        system.ticket(Transaction, "t2", "t2").result()
    assert system.resume(Account, "cat")
    system.ask(Account.deposit("cat", Decimal(1)))
    with pytest.raises(Refused, match="timed_out"):
        system.ticket(Transaction, "t2", "t2").settled()
    # This needs all of the money, so the reservations must have been released.
    system.ask(Transaction.post("t3", [Leg("ann", "fees", Decimal(77)), Leg("cat", "fees", Decimal(8))]))
    balances = {each.key: each.balance for each in ledger.balances(system)}
    assert balances == {"ann": -50, "ben": 50, "cat": 0, "fees": 105} | dict(other_balances)
    ann = system.state(Account, "ann")
    assert (ann.scale, ann.overdraft, system.state(Transaction, "t1").reversed) == (2, 50, [40, 0])
    with pytest.raises(Refused, match="account_frozen"):
        system.ask(Account.withdraw("ben", Decimal(1)))
    system.ask(Order.ship("o1"))
    assert (system.state(Product, "tea").quantity, system.state(Order, "o1").status) == (4, "shipped")
    assert ledger.audit(system).ok
    assert stock.audit(system).ok
