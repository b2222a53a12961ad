"""An app that raises a chosen error at a chosen step around the turns of keys that start with "bad"."""

import asyncio
from dataclasses import dataclass

from msgspec.structs import force_setattr

import inturn
from inturn import Actor, Refused, handler
from inturn.core.dropped import in_turn

# The step that is to fail, and a function that makes the error.
armed = {}
fired = set()


def at(step):
    if step in armed and in_turn.get():
        fired.add(step)
        raise armed[step]()


class NoText(Exception):
    def __str__(self):
        raise NoText

    __repr__ = __str__


class NoAttributes(Exception):
    """Even `isinstance` and the traceback module fail on it, with an error of the same kind."""

    def __getattribute__(self, name):
        raise NoAttributes


class NoNotes(Exception):
    @property
    def __notes__(self):
        raise SystemExit


class NoTruth(Exception):
    def __bool__(self):
        raise GeneratorExit


ERRORS = {
    "plain": lambda: ValueError("\ud800\0"),
    "SystemExit": SystemExit,
    "CancelledError": asyncio.CancelledError,
    "MemoryError": MemoryError,
    "group": lambda: BaseExceptionGroup("two", [GeneratorExit(), NoText()]),
    "NoText": NoText,
    "NoAttributes": NoAttributes,
    "NoNotes": NoNotes,
    "NoTruth": NoTruth,
}


@dataclass
class Value:
    step: str = ""

    def __post_init__(self):
        at(self.step)


class Shy(Value):
    """It can be made, but not read."""

    def __getattribute__(self, name):
        at(super().__getattribute__("step").replace("keep", "encoding"))
        return super().__getattribute__(name)


class Unreadable(Refused):
    def __getattribute__(self, name):
        if name == "details":
            at("refusal")
        return super().__getattribute__(name)


def migrate(state, version):
    at("migration")
    return state


def resources():
    at("resources")


class Subject(Actor, version=2, migrate=migrate, max_attempts=1, on_failure="continue"):
    value: Value = Value()
    turns: int = 0

    def __setattr__(self, name, value):
        if name == "key" and value.startswith("bad"):
            at("making the actor")
        super().__setattr__(name, value)

    @handler
    def prepare(self, step: str) -> None:
        self.value = Value(step)

    @handler
    def count(self) -> int:
        self.turns += 1
        return self.turns

    @handler
    def work(self, value: Value) -> Value:
        self.turns += 1
        at("handler")
        if "resources" in armed:
            return self.ctx.resources
        if "refusal" in armed:
            raise Unreadable("no")
        if "encoding the state" in armed:
            self.value = Shy("keep the state")
        if "encoding the reply" in armed:
            return Shy("keep the reply")
        if "encoding a send" in armed:
            fired.add("encoding a send")
            message = Subject.count("good")
            force_setattr(message, "key", type("Text", (str,), {})("good"))
            self.send(message, then=message)
        return value

    @handler(blocking=True)
    def work_slowly(self, value: Value) -> Value:
        return self.work(value)

    @handler(timeout=600)
    async def work_async(self, value: Value) -> Value:
        await asyncio.sleep(0)
        return self.work(value)


app = inturn.App(Subject, resources=resources)
