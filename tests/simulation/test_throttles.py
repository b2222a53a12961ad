"""Throttles on the simulated stack. `campaign_throttles.py` has them under faults."""

from inturn import Actor, App, Throttle, handler
from inturn.core.throttles import GATE
from inturn.engines.aws.sqs import wire
from inturn.engines.aws.sqs.sender import Sender
from inturn.testing import Faults, Simulation
from tests.simulation.campaign_repair import check as check_stack
from tests.simulation.campaign_throttles import payouts
from tests.simulation.stage import Stage


def payout(throttle):
    class Payout(Actor):
        paid: int = 0

        @handler(blocking=True, throttle=throttle)
        def pay(self) -> None:
            self.paid += 1

    return Payout


def test_a_line_of_several_pages_keeps_the_limit():
    sim = payouts(
        1, Throttle("provider", at_once=3), count=100, keys=10_000, faults=Faults(kinds=["crash"], most=2)
    )
    assert any(".refill" in line for line in sim.trace)


def test_a_key_whose_request_was_lost_asks_again_when_it_is_woken():
    cls = payout(Throttle("provider", at_once=1))
    stage = Stage(App(cls))
    stage.send(cls.pay("a"))
    stage.deliver()  # it is parked
    stage.deliver()  # and asks
    (request,) = stage.cloud.mailbox.receive(10)
    assert wire.load(request.body).type == GATE
    stage.cloud.mailbox.delete(request)
    stage.let_run()
    stage.wait(100)
    assert stage.system.state(cls, "a").paid == 0
    Sender(stage.world, stage.cloud.settings).send_control("Payout", "a", wire.Control("repair"))
    stage.wait(100)
    assert stage.system.state(cls, "a").paid == 1


def test_a_deploy_removes_a_throttle_while_keys_wait():
    old, new = payout(Throttle("provider", per_second=0.01)), payout(None)
    has_throttled = False
    for seed in range(8):
        sim = Simulation(App(new), seed=seed, previous=App(old), faults=Faults(kinds=[]))

        def check(system):
            assert [system.state(new, key).paid for key in "abcdef"] == [2] * 6

        sim.run(lambda system: system.send_all([new.pay(key) for key in "abcdef" * 2]), check=check)
        has_throttled |= any(GATE in line for line in sim.trace)
    assert has_throttled


def test_a_check_takes_no_key_that_waits_for_its_throttle_for_stalled():
    cls = payout(Throttle("provider", per_second=1 / 3600))
    sim = Simulation(App(cls), seed=1, faults=Faults(kinds=[]))

    def caller(system):
        system.send_all([(key, cls.pay(key)) for key in "abcd"])
        sim.sleep(60)
        first, second, _ = system.status().stuck
        assert "the throttle 'provider'" in first.why_waiting
        assert not check_stack(sim._cloud).problems
        assert system.cancel(cls, first.key, first.key)
        system.pause(cls, second.key)
        sim.sleep(3600)
        assert sum(system.state(cls, key).paid for key in "abcd") == 2
        system.resume(cls, second.key)
        sim.sleep(3600)
        assert sum(system.state(cls, key).paid for key in "abcd") == 3
        assert not check_stack(sim._cloud).problems

    sim.run(caller)
