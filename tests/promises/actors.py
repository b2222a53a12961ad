"""The actors of the behavioural suite. They also run in the emulator's Lambdas, so tests steer them by files."""

import os
import time
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from pathlib import Path
from uuid import UUID

import inturn
from inturn import Actor, Refused, handler
from tests.promises.awaiting import Waiter
from tests.promises.deferring import Desk
from tests.promises.findable import Purchase


class Account(Actor):
    balance: Decimal = Decimal(0)

    @handler(public=True, aliases=["pay_in"])
    def deposit(self, amount: Decimal, memo: str = "") -> Decimal:
        self.balance += amount
        return self.balance

    @handler(public=True)
    def transfer(self, to: str, amount: Decimal) -> None:
        self.balance -= amount  # changes and sends come first, so that a refusal has something to drop
        self.send(Account.deposit(to, amount))
        if self.balance < 0:
            raise Refused("insufficient_funds", short_by=-self.balance)

    @handler
    def multiply(self, by: Decimal) -> Decimal:
        self.balance *= by
        return self.balance

    @handler
    def spoil(self) -> None:
        self.balance = Decimal("NaN")


class Notes(Actor, max_attempts=2, on_failure="continue"):
    notes: list[str] = []

    @handler
    def add(self, note: str) -> int:
        self.notes.append(note)
        return len(self.notes)

    @handler
    def add_unless(self, note: str, broken: str, tell: str | None = None) -> int:
        """Fails, after changing and sending, while the file `broken` exists. Each attempt adds a line to it."""
        self.notes.append(note)
        if tell:
            self.send(Notes.add(tell, note))
        if os.path.exists(broken):
            with open(broken, "a") as file:
                print(self.ctx.idempotency_key, file=file)
            raise RuntimeError("the provider is down")
        return len(self.notes)

    @handler(skippable=False)
    def must_run(self, broken: str) -> None:
        self.add_unless("ran", broken)

    @handler
    def refuse(self) -> None:
        raise Refused("no", amounts=[Decimal("1.50")], who="me")

    @handler
    def tell(self, to: str, notes: list[str], after: float | None = None) -> None:
        for note in notes:
            self.send(Notes.add(to, note), after=after)

    @handler
    def tell_many(self, to: str, count: int, size: int = 1, after: float | None = None) -> None:
        self.tell(to, ["x" * size] * count, after)

    @handler
    def pass_on(self, to: str, broken: str) -> None:
        self.send(Notes.add_unless(to, "passed", broken))

    @handler
    def count_down(self, hops: int) -> None:
        if hops:
            self.send(Notes.count_down(self.key, hops - 1))
        else:
            self.notes.append("zero")

    @handler
    def follow(self, to: str, what: str, broken: str = "") -> None:
        first = {
            "add": Notes.add(to, "x"),
            "refuse": Notes.refuse(to),
            "fail": Notes.add_unless(to, "x", broken),
        }
        self.send(first[what], then=Notes.hear(self.key, what), then_on="first")

    @handler
    def hear(self, about: str) -> None:
        outcome = self.ctx.outcome
        told = outcome.reply if outcome.ok else outcome.refusal.code if outcome.refusal else outcome.error
        self.notes.append(f"{about}: {outcome.status} {told!r}")

    @handler
    def remind(self, name: str, note: str, after: float, refuse: bool = False) -> None:
        self.ctx.set_timer(name, Notes.add(self.key, note), after)
        if refuse:
            raise Refused("no")

    @handler
    def cancel(self, name: str) -> None:
        self.ctx.cancel_timer(name)

    @handler
    def forget(self) -> None:
        self.ctx.delete()

    @handler
    def grow(self, size: int) -> None:
        self.notes.append("x" * size)

    @handler
    def answer(self, size: int) -> str:
        return "x" * size

    @handler
    def facts(self) -> tuple[str, str, str, datetime, int]:
        return (
            self.key,
            self.ctx.message_id,
            self.ctx.idempotency_key,
            self.ctx.now,
            self.ctx.resources["answer"],
        )

    @handler(blocking=True)
    def meet(self, mine: str, theirs: str) -> bool:
        """Succeeds only if another turn is running at the same time."""
        Path(mine).touch()
        deadline = time.monotonic() + 20
        while not os.path.exists(theirs) and time.monotonic() < deadline:
            time.sleep(0.01)
        return os.path.exists(theirs)

    @handler(blocking=True)
    def alone(self, lock: str) -> None:
        """Notes an overlap with another turn that names the same file."""
        overlaps = os.path.exists(lock)
        Path(lock).touch()
        time.sleep(0.01)
        Path(lock).unlink(missing_ok=True)
        self.notes.append("overlap" if overlaps else "alone")


class Patient(Notes, max_attempts=20):
    pass


class Halting(Notes, on_failure="halt"):
    pass


class Colour(Enum):
    RED = "red"
    BLUE = "blue"


@dataclass
class Line:
    price: Decimal
    colour: Colour
    day: date
    tags: set[str]
    ref: UUID | None = None


class Basket(Actor):
    lines: dict[int, Line] = {}

    @handler
    def put(self, number: int, line: Line) -> Line:
        self.lines[number] = line
        return line


class Fragile(Account, max_attempts=1):
    pass


app = inturn.App(
    Account,
    Notes,
    Patient,
    Halting,
    Basket,
    Fragile,
    Desk,
    Waiter,
    Purchase,
    resources=lambda: {"answer": 42},
)
