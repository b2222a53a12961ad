"""What AWS does that only the simulator shows: half-applied commits, dead schedules and loop detection."""

import json
from decimal import Decimal

import pytest

from inturn import apps
from inturn.apps import Account
from inturn.deploy.options import DeployOptions
from inturn.deploy.template import build_template
from inturn.engines.aws.dynamodb import items
from inturn.testing import Faults, Simulation, SimulationFailed
from tests.simulation import actors
from tests.simulation.actors import Diary


def test_state_after_ask_shows_that_turn_although_its_commit_is_half_applied():
    halves = 0
    for seed in range(12):
        sim = Simulation(apps.app, seed=seed, faults=Faults(kinds=["half_commit"], most=60))

        def workload(bank):
            for number in range(1, 41):
                assert bank.ask(Account.deposit("a", Decimal(1)), timeout=None) == number
                assert bank.state(Account, "a").balance == number

        sim.run(workload)
        halves += sim.faults.get("half_commit", 0)
    assert halves > 10


def test_a_receipt_whose_state_was_lost_in_a_restore_does_not_block_reads(stage):
    (ticket,) = stage.send(Diary.write("a", "x"))
    stage.settle()
    stage.table.commit([("Delete", {"Key": items.actor_key("Diary", "a").attributes()})])
    seen = []
    stage.call(
        lambda system: seen.extend(
            [system.ticket(Diary, "a", ticket.id).result(), system.state(Diary, "a").lines]
        )
    )
    assert seen == [1, []]


@pytest.mark.parametrize("by", ["inturn", "the SQS console"])
def test_a_timer_that_the_scheduler_gave_up_fires_after_a_redrive(stage, by):
    cloud = stage.cloud
    cloud.scheduler.fails = lambda: True
    stage.system.send(Diary.write("a", "x"), after=3600)
    stage.wait(3700)
    (dead,) = cloud.delay.dead.messages.values()
    assert json.loads(dead.body).keys() == {"MessageBody", "QueueUrl"}
    assert "1 packs are in the delay queue's own dead-letter queue" in stage.system.status().notes[1]
    if by == "inturn":
        assert stage.system._engine.redrive() == 1
        # An older relay would not unwrap it.
        assert [one.body for one in cloud.delay.messages.values()] == [json.loads(dead.body)["MessageBody"]]
    else:
        cloud.delay.put(dead.body)
    stage.settle()
    assert (stage.lines("a"), list(stage.system.dead_letters())) == (["x"], [])


def bounce_40_times(recursive_loop):
    sim = Simulation(actors.app, seed=1, faults=Faults(kinds=[]))
    sim._cloud.loop_detection.setting = recursive_loop
    sim.run(lambda system: system.send(Diary.bounce("a", 40)))
    return sum("commits turn" in line for line in sim.trace)


def test_a_long_chain_of_sends_needs_the_templates_setting():
    resources = build_template(DeployOptions(app="tests.simulation.actors:app"), [])["Resources"]
    assert bounce_40_times(resources["ActorFunction"]["Properties"]["RecursiveLoop"]) == 41
    with pytest.raises(SimulationFailed, match=r'"left":24.* gets no turn') as raised:
        bounce_40_times("Terminate")
    assert "is refused as a recursive loop" in raised.value.trace[-1]
