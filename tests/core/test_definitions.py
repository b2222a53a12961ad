import dataclasses
import json
from decimal import Decimal
from typing import Any, ClassVar

import pytest

import inturn
from inturn import Actor, DefinitionError, InturnError, InvalidValue, handler


class Opaque:
    pass


def method(source):
    return f"class A(Actor):\n    @handler\n    {source}"


BAD = {
    "class A(Actor):\n    key: str = ''": "A.key uses a reserved name",
    "class A(Actor):\n    def send(self): ...": "A.send uses a reserved name",
    "class A(Actor):\n    ctx: int": "A.ctx uses a reserved name",
    "class A(Actor):\n    count: int": "A.count needs a default",
    "class A(Actor):\n    count: int = 'x'": "a default does not fit",
    "class A(Actor):\n    price: Decimal = 0.5": "a float is not exact",
    "class A(Actor):\n    thing: list[Opaque] = []": "A.thing cannot be stored: Opaque has no JSON form",
    "class A(Actor):\n    thing: 'Later' = None": "Define it above the class",
    "class A(Actor):\n    items: list[int] = dataclasses.field(default_factory=list)": "a plain default",
    "class A(Actor):\n    def __init__(self): ...": "cannot have an __init__",
    "class A(Actor, version=2): ...": "give it migrate=",
    "class A(Actor, version=0): ...": "a whole number from 1",
    "class A(Actor, max_attempts=0): ...": "max_attempts of A must be 1 to 500",
    "class A(Actor, on_failure='stop'): ...": '"continue" or "halt"',
    "class A(Actor, name='a/b'): ...": "cannot be a name",
    method("async def go(self) -> None: yield"): "no `yield`",
    "handler(timeout=1)(lambda self: None)": "must be an `async def`",
    "handler(timeout=0)": "`timeout` of a handler must be",
    "handler(retry=3)": "takes a Retry",
    method("def go(self) -> None: yield"): "no `yield`",
    method("def go(self, what) -> None: ..."): "annotate `what` of A.go",
    method("def go(self, *what: int) -> None: ..."): "stored by name",
    method("def go(self, what: Opaque) -> None: ..."): "arguments of A.go cannot be stored",
    method("def go(self) -> Opaque: ..."): "reply of A.go cannot be stored",
    method("def go(self): ...\n    @handler(aliases=['go'])\n    def run(self): ..."): "two handlers of A",
    "handler('name')": "goes on a plain method",
    "inturn.App(Opaque)": "subclasses of Actor",
    "inturn.App(type('A', (Actor,), {}), type('A', (Actor,), {}))": "two actor types are named 'A'",
}


@pytest.mark.parametrize("source", BAD)
def test_a_bad_definition_fails_at_import_and_says_the_mend(source):
    with pytest.raises(DefinitionError, match=BAD[source]):
        exec(source, dict(globals()))


def test_a_subclass_has_its_own_keys_and_inherits_the_rest(inturn_sandbox):
    @dataclasses.dataclass
    class Local:
        text: str = ""

    class Base(Actor, on_failure="halt"):
        STEP: ClassVar[int] = 1
        count: int = 0
        local: "Local" = Local()

        @handler(name="bump")
        def add(self, key: str = "", *, times: int = 1, seen: list[int] = [1]) -> int:  # noqa: B006
            seen.append(2)
            self.count += self.STEP * times * len(seen)
            return self.count

    class Derived(Base, name="other"):
        STEP = 10
        price: Decimal = Decimal(1)

    system = inturn_sandbox(inturn.App(Base, Derived))
    message = Derived.add("k", key="x", times=2)
    assert (message.type, message.key, message.handler) == ("other", "k", "bump")
    assert [system.ask(message), system.ask(Base.add("k")), system.ask(Base.add("k"))] == [40, 2, 4]
    assert repr(system.state(Derived, "k")).endswith("Local(text=''), price=Decimal('1'))")


def test_common_slips_are_named(inturn_sandbox):
    class Slips(Actor):
        count: int = 0

        @handler
        def misspell(self) -> None:
            self.cuont = 1

        @handler
        def mistype(self) -> None:
            self.count = "one"

        @handler
        def call_instead_of_build(self) -> None:
            self.send(self.nothing())

        @handler
        def nothing(self) -> None: ...

        @handler
        def wait_for_another(self) -> None:
            system.ask(Slips.nothing("other"))

        @handler
        def time_another(self) -> None:
            self.ctx.set_timer("t", Slips.nothing("other"), 1)

        @handler
        def unannotated(self):
            return Decimal(1)

    class Absent(Slips): ...

    system = inturn_sandbox(inturn.App(Slips))
    for message, text in [
        (Slips.misspell("a"), "annotate or leave alone: cuont"),
        (Slips.mistype("b"), "Expected `int`, got `str`"),
        (Slips.call_instead_of_build("c"), "Build one on the class"),
        (Slips.wait_for_another("d"), "must never wait for another actor"),
        (Slips.time_another("e"), "goes to its own actor"),
        (Slips.unannotated("f"), "this Decimal would come back as a str"),
        (Absent.nothing("g"), "add its class to App"),
    ]:
        with pytest.raises((InturnError, TypeError), match=text):
            system.ask(message)
    with pytest.raises(TypeError, match=r"Slips.nothing\(key, ...\)"):
        Slips.nothing("a", 1)
    for key in (7, "", "\ud800"):
        with pytest.raises(InvalidValue, match="a key must be"):
            Slips.nothing(key)
    with pytest.raises(InturnError, match="made by its first message"):
        Slips("a")
    with pytest.raises(TypeError, match=r"^Slips.nothing\(\) missing .* 'key'"):
        Slips.nothing()
    for read in (
        lambda: system.state("Slips", "a"),
        lambda: system.states("Slips"),
        lambda: system.keys(int),
    ):
        with pytest.raises(TypeError, match="expected an actor's class"):
            read()


def test_the_longest_name_and_the_most_attempts_are_allowed(inturn_sandbox):
    class Longest(Actor, name="n" * 128):
        @handler(retry=inturn.Retry(attempts=500))
        def go(self) -> int:
            return 1

    assert inturn_sandbox(inturn.App(Longest)).ask(Longest.go("k")) == 1


def test_a_subclass_cannot_be_erased_if_its_own_base_cannot():
    class Kept(Actor, erasable=False): ...

    with pytest.raises(DefinitionError, match="a base class has erasable=False"):

        class Loose(Kept, erasable=True): ...


def test_an_argument_counts_as_one_level_of_nesting():
    class Deep(Actor):
        @handler
        def take(self, value: Any) -> None: ...

    Deep.take("k", json.loads("[" * 63 + "]" * 63))
    with pytest.raises(inturn.LimitExceeded, match="64 levels"):
        Deep.take("k", json.loads("[" * 64 + "]" * 64))
