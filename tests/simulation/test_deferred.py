"""How deferred replies are stored on AWS: their limit, and what code that knows only format 1 sees."""

from decimal import Decimal

import pytest

from inturn import App
from inturn.core import limits
from inturn.engines.aws.sqs import wire
from tests.promises.deferring import Desk
from tests.simulation.stage import Stage


@pytest.fixture
def stage():
    stage = Stage(App(Desk))
    yield stage
    stage.loop.close()


def record_items(stage):
    """The sort key and format of each item that is written from now on."""
    written, check = [], stage.cloud.dynamodb.on_commit

    def committed(changes):
        new = [change.new for change in changes if change.new]
        written.extend((item["sk"]["S"], int(item["format"]["N"])) for item in new)
        check(changes)

    stage.cloud.dynamodb.on_commit = committed
    return written


def test_one_turn_resolves_as_many_replies_as_may_be_pending(stage):
    most = limits.PENDING.most
    stage.system.send_all((f"r{n}", Desk.request("a")) for n in range(most + 1))
    stage.settle()
    assert "pending replies is 90" in stage.system.ticket(Desk, "a", f"r{most}").receipt().failure.error
    stage.system.send_all([*(Desk.note("a", "x") for _ in range(20)), Desk.answer("a", Decimal(1))])
    stage.settle()
    assert [each.reply for each in stage.system.history(Desk, "a")][:most] == [1] * most


def test_only_what_uses_format_2_is_format_2(stage):
    written = record_items(stage)
    for id, message in (("n", Desk.note("a", "x")), ("r", Desk.request("a")), ("a", Desk.answer("a", None))):
        stage.system.send(message, id=id)
        stage.settle()
    assert written == [
        *[("actor", 1), ("id#n", 1)],
        *[("actor", 2), ("id#r", 2)],
        *[("actor", 1), ("id#a", 1), ("outcome#r", 2)],
    ]


def test_a_pack_is_format_2_only_if_a_message_needs_that(stage):
    def formats():
        return [wire.load(message.body).inturn for message in stage.cloud.mailbox.messages.values()]

    stage.send(Desk.delegate_work("a", "b", "/nowhere"))
    assert formats() == [1]
    stage.deliver()
    assert formats() == [2]


def test_the_last_send_of_a_deferring_turn_is_not_taken_for_its_then(stage):
    stage.send(Desk.delegate("a", "b"))
    stage.deliver()
    stage.deliver(send=["crash_before"])
    (request,) = stage.system.history(Desk, "b")
    assert [sent.args for sent in request.sends] == [{"text": "requested"}]
