"""Actors that show what the consumer did with them."""

import threading
from collections import Counter

from inturn import Actor, App, handler

runs = Counter()  # how often each text's handler began
failing = set()  # texts whose handler raises
hanging = {}  # text -> an Event that its handler waits for, once


class Notes:
    notes: list[str] = []

    @handler
    def note(self, text: str) -> int:
        runs[text] += 1
        if text in failing:
            raise RuntimeError(f"cannot note {text}")
        self.notes.append(text)
        return len(self.notes)

    @handler
    def forward(self, to: str, text: str) -> None:
        self.note(text)
        self.send(Pad.note(to, text))


class Pad(Notes, Actor, max_attempts=2, on_failure="continue"):
    @handler
    def remind(self, to: str, text: str, seconds: float) -> None:
        self.ctx.set_timer("reminder", Pad.forward(self.key, to, text), seconds)

    @handler(blocking=True)
    def slow(self, text: str) -> None:
        self.note(text)
        if gate := hanging.pop(text, None):
            gate.wait()


class Safe(Notes, Actor, max_attempts=1, on_failure="halt"):
    pass


class Hoard(Actor):
    """Makes turns that are as large as the limits allow."""

    text: str = ""

    @handler
    def start(self, to: str, name: str) -> None:
        self.send(Hoard.answer(to, name), then=Hoard.fill(to, name, LOADS[name]["message"]))

    @handler
    def start_with_then(self, to: str, name: str) -> None:
        self.send(Hoard.fill(to, name, ""), then=Hoard.take(to, LOADS[name]["message"]))

    @handler
    def answer(self, name: str) -> str:
        return LOADS[name]["reply"]

    @handler
    def fill(self, name: str, text: str) -> str:
        load = LOADS[name]
        self.text = load["state"]
        for timer in load["timers"]:
            self.ctx.set_timer(timer, Hoard.take(self.key, ""), 3600)
        for key, part in load["sends"]:
            self.send(Hoard.take(key, part))
        return load["other reply"]

    @handler
    def take(self, text: str) -> None:
        self.text = text


LOADS = {}
app = App(Pad, Safe, Hoard)


def hang(text):
    hanging[text] = threading.Event()
    return hanging[text]
