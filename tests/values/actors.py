"""Ways to put one value through an argument, a reply and a state field."""

from inturn import Actor, App, InvalidValue, handler
from inturn.testing import Sandbox

PLACES = ("argument", "reply", "state")


def holder(annotation, given=None, **keywords):
    """An actor type with that annotation in all three places. Its handlers use `given` as their value."""

    def take(self, value):
        seen.append(value)

    def answer(self):
        return given

    def put(self) -> None:
        self.values = [given]

    seen = []
    take.__annotations__ = {"value": annotation, "return": None}
    answer.__annotations__ = {"return": annotation}
    members = {function.__name__: handler(public=True)(function) for function in (take, answer, put)}
    members |= {
        "__annotations__": {"values": list[annotation], "seen": "ClassVar"},
        "values": [],
        "seen": seen,
    }
    return type("Holder", (Actor,), members, **keywords)


def trip(place, annotation, value):
    """What comes back of `value`. Raises InvalidValue if it is refused."""
    cls = holder(annotation, value)
    with Sandbox(App(cls)) as system:
        if place == "argument":
            system.ask(cls.take("k", value))
            return cls.seen[0]
        if place == "reply":
            return system.ask(cls.answer("k"))
        system.ask(cls.put("k"))
        return system.state(cls, "k").values[0]


def refusal(place, annotation, value):
    try:
        kept = trip(place, annotation, value)
    except InvalidValue as error:
        return str(error)
    raise AssertionError(f"{value!r} was accepted, and came back as {kept!r}")
