"""A subclass of `Refused` comes back as itself."""

import json
import pickle
import sys
from decimal import Decimal

import pytest

from inturn import Actor, App, Erased, Refused, Workflow, handler, workflow
from inturn.core.outcomes import dump_refusal, load_refusal
from inturn.testing import Sandbox


class Declined(Refused):
    pass


class Short(Declined):
    def __init__(self, by):
        super().__init__("short", currency="EUR")
        self.by, self.response = by, object()


class Card(Actor):
    heard: str = ""

    @handler
    def charge(self) -> None:
        raise Short(Decimal("1.50"))

    @handler
    def try_other(self) -> None:
        self.send(Card.charge("other"), then=Card.hear(self.key))

    @handler
    def hear(self) -> None:
        self.heard = type(self.ctx.outcome.refusal).__name__


class Buy(Workflow):
    @workflow
    async def run(self) -> None:
        try:
            await self.ask(Card.charge("c"))
        except Declined:
            await self.ask(Card.try_other("c"))  # so that it is caught in a replay too
            raise


def test_a_refusal_keeps_its_class_for_a_caller_a_then_and_a_workflow():
    with Sandbox(App(Card, Buy)) as system:
        with pytest.raises(Refused) as caught:
            system.ask(Buy.run("b"))
        assert system.state(Card, "c").heard == "Short"
    refusal = pickle.loads(pickle.dumps(caught.value))
    assert type(refusal) is Short
    assert vars(refusal) == {"code": "short", "details": {"currency": "EUR"}, "by": Decimal("1.50")}


def named(*classes):
    return type(load_refusal(json.dumps({"code": "no", "classes": classes})))


def test_a_class_that_is_not_imported_gives_its_nearest_base_and_is_not_imported():
    assert named("this:Gone", f"{__name__}:Declined") is Declined
    assert named("this:Gone") is named("os:system") is named("builtins:SystemExit") is Refused
    assert "this" not in sys.modules


def test_a_class_may_move_unless_another_has_its_name():
    class Twin(Refused):
        __qualname__ = "Twin"

    assert named("__main__:Twin") is Twin
    other = type("Twin", (Refused,), {"__module__": "other"})
    assert [named(f"{module}:Twin") for module in (__name__, "other", "third")] == [Twin, other, Refused]


def test_a_plain_refusal_is_stored_as_before():
    assert dump_refusal(Refused("no", why=1)) == '{"code":"no","details":{"why":1}}'
    assert type(load_refusal('{"code":"erased"}')) is Erased
