"""How deferred replies are stored on AWS."""

from decimal import Decimal

import pytest

from inturn import App
from inturn.core import limits
from tests.promises.deferring import Desk
from tests.simulation.stage import Stage


@pytest.fixture
def stage():
    stage = Stage(App(Desk))
    yield stage
    stage.loop.close()


def test_one_turn_resolves_as_many_replies_as_may_be_pending(stage):
    most = limits.PENDING.most
    stage.system.send_all((f"r{n}", Desk.request("a")) for n in range(most + 1))
    stage.settle()
    refusal = stage.system.ticket(Desk, "a", f"r{most}").receipt().refusal
    assert refusal.code == "too_many_waiting"
    assert "pending replies is 90" in refusal.details["why"]
    stage.system.send_all([*(Desk.note("a", "x") for _ in range(20)), Desk.answer("a", Decimal(1))])
    stage.settle()
    assert [each.reply for each in stage.system.history(Desk, "a")][:most] == [1] * most


def test_the_last_send_of_a_deferring_turn_is_not_taken_for_its_then(stage):
    stage.send(Desk.delegate("a", "b"))
    stage.deliver()
    stage.deliver(send=["crash_before"])
    (request,) = stage.system.history(Desk, "b")
    assert [sent.args for sent in request.sends] == [{"text": "requested"}]
