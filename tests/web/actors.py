"""The ledger and stock, and one actor that can be slow, refuse and fail on demand."""

import os
import time
from dataclasses import dataclass
from typing import Literal

import inturn
from inturn import Actor, Refused, apps, handler


@dataclass
class Label:
    text: str
    size: int


class Note(Actor, max_attempts=1, on_failure="halt"):
    """Lines of text."""

    lines: list[str] = []

    @handler(public=True, aliases=["append"])
    def add(self, line: str) -> int:
        self.lines.append(line)
        return len(self.lines)

    @handler(public=True)
    def refuse(self, code: str) -> None:
        raise Refused(code, why=code)

    @handler(public=True)
    def add_unless(self, line: str, broken: str) -> int:
        if os.path.exists(broken):
            raise OSError(line)
        return self.add(line)

    @handler(public=True, blocking=True)
    def add_when(self, line: str, ready: str) -> int:
        deadline = time.monotonic() + 60
        while not os.path.exists(ready) and time.monotonic() < deadline:
            time.sleep(0.01)
        return self.add(line)

    @handler(public=True)
    def echo(self, number: int, loud: bool, mood: Literal["up", "down"], label: Label | None = None) -> list:
        return [number, loud, mood, label and label.text]

    @handler(skippable=False)
    def must_run(self) -> None:
        raise OSError("no")


app = inturn.App(*apps.app.actors, Note)
