"""Workflows for the tests and the fault campaign. Each writes what it does in the `Notes` of its own key."""

from collections.abc import Callable
from decimal import Decimal

from inturn import Actor, App, Cancelled, LimitExceeded, Pending, Refused, Signal, Workflow, handler, workflow

# Says whether a step of `Purse` fails. Tests replace it.
failing: dict[str, Callable[[str], bool]] = {"check": lambda what: False}


class Purse(Actor, max_attempts=1, on_failure="continue"):
    balance: Decimal = Decimal(0)

    @handler
    def add(self, amount: Decimal) -> Decimal:
        if failing["check"](f"{self.key} {amount}"):
            raise RuntimeError("the bank is down")
        if self.balance + amount < 0:
            raise Refused("too_little", short_by=-amount - self.balance)
        self.balance += amount
        return self.balance


class Notes(Actor):
    notes: list[str] = []
    gate: Pending | None = None

    @handler
    def add(self, note: str) -> int:
        self.notes.append(note)
        return len(self.notes)

    @handler
    def echo(self, size: int) -> str:
        return "x" * size

    @handler
    def wait_at_gate(self) -> Pending | None:
        self.gate = self.ctx.defer()
        return self.gate

    @handler
    def open_gate(self, refuse: bool = False) -> None:
        self.ctx.resolve(self.gate, Refused("closed") if refuse else None)


class Payment(Workflow):
    approval = Signal(bool)
    stage: str = "new"

    @workflow(public=True)
    async def run(self, payer: str, payee: str, amount: Decimal, patience: float | None = 60.0) -> Decimal:
        left = await self.ask(Purse.add(payer, -amount))
        self.stage = "debited"
        try:
            if not await self.approval.wait(timeout=patience):
                raise Refused("declined")
            await self.ask(Purse.add(payee, amount))
        except (Refused, TimeoutError, Cancelled):
            await self.ask(Purse.add(payer, amount))
            raise
        finally:
            self.stage = "over"
            self.send(Notes.add(self.key, "finally"))
        return left


class Gated(Workflow):
    """Its first ask stays under way until the test opens the gate."""

    @workflow
    async def run(self, sleeps: bool = True) -> str:
        try:
            await self.ask(Notes.wait_at_gate(self.key))
            await self.ask(Notes.add(self.key, "went on"))
            if sleeps:
                await self.sleep(0)
        except (Refused, Cancelled) as error:
            await self.ask(Notes.add(self.key, f"undone after {type(error).__name__}"))
            raise
        return "finished"


class Parent(Workflow):
    @workflow
    async def run(self, child: str) -> Decimal:
        try:
            return await self.ask(Payment.run(child, "a", "b", Decimal(1), None))
        except Cancelled:
            self.send(Notes.add(self.key, "cancelled"))
            raise


class Long(Workflow):
    @workflow
    async def run(self, asks: int = 0, reply: int = 0, sends: int = 0, gathered: int = 0) -> int:
        done = 0
        try:
            for _ in range(asks):
                await self.ask(Notes.echo(self.key, reply))
                done += 1
        except LimitExceeded as error:
            for _ in range(20):
                await self.ask(Notes.echo(self.key, 500))
            await self.ask(Notes.add(self.key, str(error)))
        for number in range(sends):
            self.send(Notes.add(self.key, str(number)))
        deposits = [Purse.add(str(n), Decimal(1)) for n in range(gathered)]
        return done + len(await self.gather(*deposits, return_exceptions=False))


class Loop(Workflow):
    number = Signal(int)

    @workflow
    async def run(self, rounds: int, pause: float | None = None) -> int:
        if pause is not None:
            await self.sleep(pause)
        return self.restart(rounds - 1, pause) if rounds else await self.number.wait()


app = App(Purse, Notes, Payment, Gated, Parent, Long, Loop)
