"""A user's own App. The emulator runs functions on this machine, so tests watch and steer them by files."""

import os
import time
from pathlib import Path

import inturn
from inturn import Actor, handler

from .prices import price_of


class Cart(Actor, max_attempts=3, on_failure="continue"):
    items: list[str] = []

    @handler
    def add(self, item: str, unless: str = "") -> str:
        if unless and Path(unless).exists():
            with open(f"{unless}.tries", "a") as tries:
                tries.write("x")
            raise OSError("the price list is down")
        self.items.append(item)
        return f"{price_of(item)} {self.ctx.resources}"

    @handler
    def add_later(self, item: str, seconds: float) -> None:
        self.ctx.set_timer(item, Cart.add(self.key, item), after=seconds)


class PatientCart(Cart, max_attempts=100):
    pass


class Visitor(Actor):
    seen: list[int] = []

    @handler(blocking=True)
    def meet(self, folder: str, party: int) -> int:
        """Returns only while `party` keys are in their turns at once."""
        Path(folder, self.key).touch()
        while len(os.listdir(folder)) < party:
            time.sleep(0.02)
        return os.getpid()

    @handler(blocking=True)
    def visit(self, folder: str, number: int) -> None:
        with open(Path(folder, self.key), "a", buffering=1) as diary:
            diary.write(f"in {number}\n")
            time.sleep(0.05)
            diary.write(f"out {number}\n")
        self.seen.append(number)


app = inturn.App(Cart, PatientCart, Visitor, resources=lambda: os.environ["SHOP_CURRENCY"])
