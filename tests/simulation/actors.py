"""Actors that write down what they get, and an outside world that can make any of their turns go wrong."""

from collections import Counter
from decimal import Decimal

from inturn import Actor, App, handler
from inturn.apps import Account


class Outside:
    """What the handlers call outside their actors. A test says which of those calls go wrong."""

    def reset(self, loop=None):
        self.loop = loop
        self.failing = Counter()  # line -> how many more of its turns raise
        self.deadly = set()  # lines that kill their process
        self.slow = {}  # line -> seconds that its next turn takes
        self.runs = Counter()
        self.keys = {}  # line -> the idempotency key that it came with

    def fix(self):
        self.failing.clear()
        self.deadly.clear()

    def meet(self, line):
        self.runs[line] += 1
        if line in self.slow:
            self.loop.sleep(self.slow.pop(line) * 1_000_000)
        if line in self.deadly:
            self.loop.die()
        if self.failing[line] > 0:
            self.failing[line] -= 1
            raise RuntimeError(f"cannot write {line}")


outside = Outside()
outside.reset()
ALWAYS = 10**9


class Diary(Actor, max_attempts=2, on_failure="continue"):
    """Goes on after a dead letter."""

    lines: list[str] = []

    @handler
    def write(self, line: str, padding: str = "") -> int:
        outside.meet(line)
        self.lines.append(line)
        return len(self.lines)

    @handler
    def pay(self, line: str) -> None:
        if outside.keys.setdefault(line, self.ctx.idempotency_key) != self.ctx.idempotency_key:
            line += " with another key"
        self.write(line)

    @handler(blocking=True)
    def block(self, line: str) -> None:
        self.write(line)

    @handler
    def tell(self, line: str, to: str, count: int = 1, padding: int = 0) -> None:
        self.write(line)
        for number in range(count):
            self.send(type(self).write(to, f"{line}.{number}", "x" * padding))

    @handler
    def ask(self, line: str, to: str) -> None:
        self.write(line)
        self.send(type(self).write(to, f"{line}.0"), then=type(self).hear(self.key, line), then_on="first")

    @handler
    def hear(self, line: str) -> None:
        self.write(f"{line} is {self.ctx.outcome.status}")

    @handler
    def remind(self, line: str, name: str, after: float, to: str) -> None:
        self.write(line)
        self.ctx.set_timer(name, type(self).tell(self.key, f"{line} rang", to), after)

    @handler
    def forget(self, line: str, name: str) -> None:
        self.write(line)
        self.ctx.cancel_timer(name)

    @handler
    def bounce(self, left: int) -> None:
        if left:
            self.send(type(self).bounce(self.key, left - 1))


class Log(Diary, on_failure="halt"):
    """Halts at a dead letter."""


class Shaky(Account, max_attempts=2):
    """The ledger's account, whose bookings can fail. They are lines such as `alice 10` and `alice -4`."""

    def _book(self, change, *more, **named):
        outside.meet(f"{self.key} {change}")
        return super()._book(change, *more, **named)

    @handler
    def pay_later(self, to: str, amount: Decimal, after: float) -> None:
        self.ctx.set_timer("pay", Shaky.transfer(self.key, to, amount), after)


app = App(Diary, Log, Shaky)


class OldTally(Actor, name="Tally"):
    count: int = 0

    @handler
    def add(self) -> None:
        self.count += 1


class Tally(Actor):
    """The next release: a field and a handler more, which the old code must keep and wait with."""

    count: int = 0
    marks: int = 0

    @handler
    def add(self) -> None:
        self.count += 1

    @handler
    def mark(self) -> None:
        self.marks += 1
        self.send(Score.add(self.key))


class OldScore(Actor, name="Score"):
    points: int = 0

    @handler
    def add(self) -> None:
        self.points += 1


class Score(Actor, version=2, migrate=lambda state, version: {"tenths": state["points"] * 10}):
    tenths: int = 0

    @handler
    def add(self) -> None:
        self.tenths += 10


old_release, new_release = App(OldTally, OldScore), App(Tally, Score)
