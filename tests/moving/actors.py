"""An app with one of everything that a move must carry, and a way to compare two stores of it."""

import os
import time
from datetime import timedelta
from decimal import Decimal
from pathlib import Path

import inturn
from inturn import Actor, Cron, Pending, Signal, Workflow, apps, handler, workflow
from inturn.apps import Account, ledger


class Payer(Actor, max_attempts=1, on_failure="halt"):
    paid: list[str] = []
    gate: Pending | None = None

    @handler
    def note(self, text: str) -> int:
        self.paid.append(text)
        return len(self.paid)

    @handler
    def pay(self, folder: str) -> None:
        """Writes down each attempt's idempotency key, and fails while the folder has a file `down`."""
        with open(Path(folder, "keys"), "a") as keys:
            keys.write(f"{self.key} {self.ctx.idempotency_key}\n")
        if os.path.exists(Path(folder, "down")):
            raise RuntimeError("the provider is down")
        self.paid.append("payout")

    @handler
    def order(self, to: str, folder: str) -> None:
        self.send(Payer.pay(to, folder))

    @handler
    def tell(self, to: str, texts: list[str]) -> None:
        for text in texts:
            self.send(Payer.note(to, text), then=Payer.heard(self.key), then_on="first")

    @handler
    def heard(self) -> None:
        self.paid.append(f"heard {self.ctx.outcome.reply}")

    @handler
    def remind(self, name: str, seconds: float) -> None:
        self.ctx.set_timer(name, Payer.note(self.key, name), seconds)

    @handler
    def yearly(self) -> None:
        self.ctx.set_timer("yearly", Payer.note(self.key, "yearly"), Cron("0 0 29 2 *", "UTC"))

    @handler
    def wait(self) -> str | Pending:
        self.gate = self.ctx.defer()
        return self.gate

    @handler
    def release(self) -> None:
        self.ctx.resolve(self.gate, "released")


class Approval(Workflow):
    answer = Signal(bool)

    @workflow
    async def run(self) -> int:
        await self.ask(Payer.note("approver", "asked"))
        await self.answer.wait(timeout=timedelta(days=30))
        return await self.ask(Payer.note("approver", "approved"))


app = inturn.App(*apps.app.actors, Payer, Approval)
ODD_KEY = "a key/ü😀\n"


def fill(system, folder):
    system.ask(Account.deposit("ann", Decimal(10)), id="deposit")
    system.send(Account.transfer("ann", "ben", Decimal(3)), id="transfer").settled()
    system.ask(Account.hold("ann", "hotel", Decimal(2)), id="hold")
    system.send(Payer.tell(ODD_KEY, "friend", ["one", "two"]), id="tell").settled()

    (folder / "down").touch()
    for key in ("halted", "fixed"):
        system.ask(Payer.order("boss", key, str(folder)), id=key)
    until(lambda: len(list(system.dead_letters())) == 2)
    (folder / "down").unlink()
    (dead,) = (letter for letter in system.dead_letters() if letter.key == "fixed")
    system.retry(Payer, "fixed", dead.id).result()
    system.ask(Payer.tell("boss", "halted", ["first", "second"]), id="to the halted")
    system.send(Payer.note("halted", "third"), id="third")
    until(lambda: len(system.mail(Payer, "halted")) == 3)

    for id in ("replaced", "far"):
        system.ask(Payer.remind("timers", "far", 86400), id=id)
    system.ask(Payer.yearly("timers"), id="yearly")
    system.send(Payer.note("timers", "a caller's"), id="delayed", after=86400)
    system.send(Payer.wait("desk"), id="wait")
    system.send(Approval.run("loan"), id="run")
    until(lambda: system.state(Payer, "approver").paid and system.describe(Approval, "loan").timers)
    until(lambda: system.state(Payer, "desk").gate)


def finish(system, folder):
    """All that `fill` left open goes on, once."""
    assert system.ask(Account.deposit("ann", Decimal(10)), id="deposit") == 10
    system.send(Account.transfer("ann", "ben", Decimal(3)), id="transfer").settled()
    assert system.ask(Account.release("ann", "hotel")) == 2
    assert [(each.key, each.balance) for each in ledger.balances(system)] == [("ann", 7), ("ben", 3)]

    (dead,) = system.dead_letters()
    system.retry(Payer, "halted", dead.id)
    system.ticket(Payer, "boss", "to the halted").settled()
    system.ticket(Payer, "halted", "third").result()
    assert system.state(Payer, "halted").paid == ["payout", "first", "second", "third"]
    assert system.state(Payer, "boss").paid == ["heard 2", "heard 3"]
    attempts = [line for line in (folder / "keys").read_text().splitlines() if line.startswith("halted")]
    assert len(attempts) == 2 and len(set(attempts)) == 1

    system.ask(Payer.release("desk"))
    assert system.ticket(Payer, "desk", "wait").result() == "released"
    system.send(Approval.answer("loan", True))
    assert system.ticket(Approval, "loan", "run").result() == 2
    assert ledger.audit(system).ok


def view(system):
    """States, histories, traces, waiting messages and the audit."""

    def receipt(one):
        return one.as_dict() | {"sends": [(sent.id, sent.key, sent.args) for sent in one.sends]}

    seen = {"dead": [receipt(one) for one in system.dead_letters()], "audit": ledger.audit(system).ok}
    for cls in (Account, Payer, Approval):
        for key in system.keys(cls):
            status, history = system.describe(cls, key), list(system.history(cls, key))
            seen[cls.__name__, key] = (
                (vars(status.state), status.turns, status.halted, status.timers),
                [receipt(one) for one in history],
                [(sent.id, sent.args) for sent in system.mail(cls, key)],
                [
                    [
                        (depth, one.id, one.status)
                        for depth, one in system.ticket(cls, key, root.id).trace()
                        if one.turn
                    ]
                    for root in history
                    if not root.cause
                ],
            )
    return seen


def until(condition):
    deadline = time.monotonic() + 90
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


class Killed(BaseException):
    pass


def killing_at(step):
    def progress(now, done, total):
        if now.startswith(step):
            raise Killed

    return progress
