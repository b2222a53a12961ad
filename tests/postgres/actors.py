"""Actors for the tests of the PostgreSQL engine. Run with a URL, it is a worker with short leases."""

import asyncio
import os
import sys
import threading
import time
from pathlib import Path

from inturn import Actor, App, handler
from inturn.engines.postgres import limits

SHORT_LEASES = {"LEASE": 1.5, "BEAT_EVERY": 0.2}

# What a handler of this process waits for, by name. A handler of another process waits for a file instead.
gates: dict[str, threading.Event] = {}
entered: list[str] = []


def wait_at(gate):
    entered.append(gate)
    if gate in gates:
        gates[gate].wait(60)
    elif os.environ.get("IS_WORKER"):
        Path(f"{gate}.entered").touch()
        while not os.path.exists(gate):
            time.sleep(0.01)


class Book(Actor, max_attempts=1):
    notes: list[str] = []

    @handler
    def add(self, note: str) -> int:
        self.notes.append(note)
        return len(self.notes)

    @handler
    def tell(self, to: str, note: str) -> None:
        self.send(Book.add(to, note))

    @handler
    def tell_via(self, middle: str, to: str, note: str, gate: str) -> None:
        wait_at(gate)
        self.send(Book.tell(middle, to, note))

    @handler
    def plain(self, gate: str) -> int:
        wait_at(gate)
        return self.add(f"by {os.getpid()}")

    @handler(blocking=True)
    def slow(self, gate: str) -> int:
        return self.plain(gate)

    @handler
    async def awaited(self, gate: str) -> int:
        return await asyncio.to_thread(wait_at, gate) or self.add("awaited")

    @handler(blocking=True)
    def for_ever(self) -> None:
        time.sleep(0.02)
        self.send(Book.for_ever(self.key))

    @handler
    def show_key(self, gate: str) -> str:
        key = self.ctx.idempotency_key
        wait_at(gate)
        return key

    @handler
    def remind(self, seconds: float) -> None:
        self.ctx.set_timer("remind", Book.add(self.key, "rang"), seconds)

    @handler
    def fail(self) -> None:
        raise ValueError("failed")

    @handler
    def die(self) -> None:
        os._exit(9)


class Purse(Actor):
    balance: int = 0

    @handler
    def credit(self, amount: int) -> None:
        self.balance += amount

    @handler
    def pay(self, to: str, amount: int) -> None:
        self.balance -= amount
        self.send(Purse.credit(to, amount))


app = App(Book, Purse)

if __name__ == "__main__":
    from tests.postgres import actors

    os.environ["IS_WORKER"] = "1"
    vars(limits).update(SHORT_LEASES, SLOW_TURN=60)
    if len(sys.argv) > 2:  # a process that is killed at once, so its lease can be shorter still
        limits.LEASE = float(sys.argv[2])
    with actors.app.open(sys.argv[1]):
        print("open", flush=True)
        sys.stdin.read()
