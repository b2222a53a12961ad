"""The actors of the fault tests. Child processes run them too, so tests steer them by files."""

import os
import time
from pathlib import Path

import inturn
from inturn import Actor, handler


class Tally(Actor):
    """Expects each sender's messages numbered 1, 2, 3..., and keeps any that is not the next."""

    last: dict[str, int] = {}
    out_of_turn: list[str] = []

    @handler
    def count(self, sender: str, number: int) -> int:
        if number != self.last.get(sender, 0) + 1:
            self.out_of_turn.append(f"{sender}: {number} after {self.last.get(sender, 0)}")
        self.last[sender] = number
        return number


class Desk(Tally):
    """Passes each message on to a Tally. Some also ask for a `then`, set a timer or fix an outside key."""

    passed: int = 0
    heard: int = 0
    rung: int = 0

    @handler
    def take(self, sender: str, number: int) -> int:
        self.passed += 1
        then = Desk.hear(self.key, self.passed) if self.passed % 3 == 0 else None
        self.send(Tally.count("all", self.key, self.passed), then=then)
        if self.passed % 20 == 0:
            self.ctx.set_timer(str(self.passed), Desk.ring(self.key, self.passed), 0.02)
        if self.passed % 31 == 0 and not self.ctx.idempotency_key:
            raise RuntimeError("there is no idempotency key")
        return self.count(sender, number)

    @handler(blocking=True)
    def take_slowly(self, sender: str, number: int) -> int:
        time.sleep(0.002)
        return self.take(sender, number)

    @handler
    def hear(self, number: int) -> None:
        self.count("then", self.ctx.outcome.reply // 3)
        self.heard += number

    @handler
    def ring(self, number: int) -> None:
        self.rung += number


class Risky(Actor, max_attempts=1, on_failure="continue"):
    notes: list[str] = []

    @handler
    def note(self, note: str) -> int:
        self.notes.append(note)
        return len(self.notes)

    @handler
    def weigh(self, load: str) -> None:
        self.notes.append(str(len(load)))

    @handler
    def exit(self) -> None:
        self.note("exit")
        os._exit(70)

    @handler(blocking=True)
    def exit_slowly(self) -> None:
        time.sleep(0.02)
        self.exit()

    @handler
    def pass_on_exit(self, to: str) -> None:
        self.note("passed")
        self.send(Risky.exit(to), then=Risky.hear(self.key), then_on="first")

    @handler
    def hear(self) -> None:
        self.note(self.ctx.outcome.status)

    @handler(blocking=True)
    def nap(self, seconds: float) -> None:
        time.sleep(seconds)
        self.note("napped")

    @handler(blocking=True)
    def hang(self, while_exists: str) -> int:
        """Leaves a file named for its process beside that one, to show that it has begun."""
        Path(f"{while_exists}-{os.getpid()}").touch()
        while os.path.exists(f"{while_exists}-{os.getpid()}") and os.path.exists(while_exists):
            time.sleep(0.01)
        return self.note(f"hung in {os.getpid()}")

    @handler
    def pid(self) -> int:
        return os.getpid()

    @handler
    def interrupt(self) -> None:
        raise KeyboardInterrupt


app = inturn.App(Tally, Desk, Risky)
