"""A store with one of everything: how it was filled, and what any later release must find in it."""

import io
from decimal import Decimal

import pytest

import inturn
from inturn import Actor, DeadLettered, IdConflict, Refused, apps, handler
from inturn.apps import LEDGER, Account, Order, Product, ledger, stock
from inturn.apps.intake import BadFile, apply_file

FILE = b"type,account,to,amount\ndeposit,ann,,10.50\ntransfer,ann,ben,3\nwithdrawal,ben,,99\n"
KEY = "a key/ü😀"
LONG = "long " * 1000
broken = set()


class Log(Actor, max_attempts=1, on_failure="halt"):
    lines: list[str] = []

    @handler
    def add(self, line: str) -> int:
        if line in broken:
            raise RuntimeError("broken")
        self.lines.append(line)
        return len(self.lines)

    @handler
    def remind(self, line: str) -> None:
        self.ctx.set_timer("reminder", Log.add(self.key, line), 5)

    @handler
    def relay(self, to: str, line: str) -> None:
        self.send(Log.add(to, line), then=Log.hear(self.key))

    @handler
    def hear(self) -> None:
        self.lines.append(f"heard {self.ctx.outcome.reply}")


app = inturn.App(*apps.app.actors, Log)


def fill(system):
    assert apply_file(system, LEDGER, io.BytesIO(FILE), name="day1.csv").ok
    system.ask(Account.hold("ann", "hotel", Decimal(2)), id="hold")
    with pytest.raises(Refused):
        system.ask(Account.withdraw("ann", Decimal(6)), id="too much")
    system.ask(Product.arrive("tea", Decimal(5)))
    system.send(Order.place("o1", {"tea": Decimal(2)})).settled()

    broken.update(["dies", "skipped", "retried"])
    for key, line in [("halted", "dies"), (KEY, "skipped"), ("mended", "retried")]:
        with pytest.raises(DeadLettered):
            system.ask(Log.add(key, line), id=line)
    broken.clear()
    system.skip(Log, KEY, "skipped")
    system.retry(Log, "mended", "retried").result()
    system.send(Log.add("halted", "parked"), id="parked")
    system.ask(Log.relay("asker", "halted", "relayed"), id="relay")
    system.ask(Log.add(KEY, LONG), id="long")
    system.ask(Log.remind("timer", "replaced"))
    system.ask(Log.remind("timer", "rang"), id="remind")


def leave_waiting(system):
    """With nothing running."""
    system.send(Account.transfer("ann", "ben", Decimal("1.25")), id="waiting")
    system.send(Log.add("delayed", "late"), id="late", after=5)


def check(system):
    system.ticket(Account, "ann", "waiting").settled()
    assert [(each.key, each.balance, each.held) for each in ledger.balances(system)] == [
        ("ann", Decimal("6.25"), 2),
        ("ben", Decimal("4.25"), 0),
    ]
    assert apply_file(system, LEDGER, io.BytesIO(FILE), name="day1.csv").counts()["replayed"] == 3
    with pytest.raises(BadFile, match="--batch"):
        apply_file(system, LEDGER, io.BytesIO(FILE), name="copy.csv")
    with pytest.raises(Refused) as refused:
        system.ask(Account.withdraw("ann", Decimal(6)), id="too much")
    assert refused.value.details == {"short_by": Decimal("0.50")}
    with pytest.raises(IdConflict):
        system.ask(Account.deposit("ann", Decimal(1)), id="hold")
    assert system.ask(Account.release("ann", "hotel")) == 2
    assert (system.state(Product, "tea").quantity, system.state(Order, "o1").status) == (3, "shipped")
    assert ledger.audit(system).ok
    assert stock.audit(system).ok

    assert [(each.id, each.status) for each in system.history(Log, KEY)] == [
        ("skipped", "skipped"),
        ("long", "done"),
    ]
    assert system.ticket(Log, KEY, "long").receipt().args == {"line": LONG}
    assert [(each.turn, each.status) for each in system.history(Log, "mended")] == [(2, "done")]
    (dead,) = system.dead_letters()
    assert (dead.id, dead.failure.error) == ("dies", "RuntimeError: broken")
    system.retry(Log, "halted", "dies")
    system.ticket(Log, "asker", "relay").settled()
    assert system.state(Log, "halted").lines == ["dies", "parked", "relayed"]
    assert system.state(Log, "asker").lines == ["heard 3"]

    (timer,) = system.ticket(Log, "timer", "remind").receipt().sends
    assert (
        system.ticket(Log, "timer", timer.id).result() == system.ticket(Log, "delayed", "late").result() == 1
    )
    assert system.state(Log, "timer").lines == ["rang"]
