"""The store's identity is data in the table, so idempotency keys and event ids outlive the table's name."""

import pytest

from inturn import Actor, App, handler
from inturn.core import ids
from inturn.engines.aws.dynamodb import identity
from inturn.links import ToFunction
from tests.simulation.actors import Diary
from tests.simulation.stage import Stage

heard = []


class Payer(Actor):
    @handler
    def pay(self) -> str:
        self.ctx.publish({"paid": True})
        return self.ctx.idempotency_key


app = App(Payer, links=[ToFunction("Log", heard.append)])

# What format 1 code gives for this payment on the simulated stack, whose table is named `table`.
RELEASED = "382b2637686f34fe44ed2caf617d2e3a", "us-east-1:000000000000:table"


@pytest.fixture
def new_stage():
    stages = []

    def make(table="table"):
        stages.append(stage := Stage(app, is_new=True, table=table))
        return stage

    yield make
    for stage in stages:
        stage.loop.close()


def pay(stage, **script):
    heard.clear()
    ticket = stage.system.send(Payer.pay("a"), id="pay-1")
    stage.deliver(**script)
    stage.settle()
    return keys_of(ticket)


def keys_of(ticket):
    """A payment's idempotency key, and the identity that its event's id was derived from."""
    origin = ids.digest("Payer", "a", "pay-1", 0)
    sources = [f"us-east-1:000000000000:{table}" for table in ("table", "restored", "imported")]
    source = {ids.digest(one, origin, "pay", 0): one for one in sources}.get(heard[0].id)
    return ticket.result(), source


@pytest.mark.parametrize("fault", [None, "lost_response", "crash_after", "crash_before"])
def test_a_table_without_an_identity_keeps_the_keys_of_format_1(new_stage, fault):
    stage = new_stage()
    assert pay(stage, commit=[fault]) == RELEASED
    assert identity.stored(stage.table) == "us-east-1:000000000000:table"


def test_a_restored_table_gives_the_same_keys_under_its_new_name(new_stage):
    original, restored, unrelated = new_stage(), new_stage("restored"), new_stage("restored")
    original.system.send(Payer.pay("earlier"))
    original.settle()
    backup = original.table.read([identity.KEY])
    restored.table.commit([("Put", {"Item": backup[identity.KEY]})])
    assert pay(original) == pay(restored) == RELEASED
    key, source = pay(unrelated)
    assert (key != RELEASED[0], source) == (True, "us-east-1:000000000000:restored")


def test_an_identity_that_is_set_during_the_first_delivery_wins(new_stage):
    stage = new_stage("imported")
    heard.clear()
    ticket = stage.system.send(Payer.pay("a"), id="pay-1")
    delivery = stage.deliver(commit=["hold"])
    moved = "us-east-1:000000000000:table"
    assert identity.set_once(stage.world, stage.table, moved) == moved
    stage.resume(delivery)
    stage.settle()
    assert keys_of(ticket) == RELEASED
    assert identity.set_once(stage.world, stage.table, "another") == identity.stored(stage.table) == moved


def test_a_cold_start_makes_no_call_for_the_identity(stage):
    stage.send(Diary.write("a", "x"))
    before = stage.cloud.calls
    stage.deliver()
    assert stage.cloud.calls - before == 2
