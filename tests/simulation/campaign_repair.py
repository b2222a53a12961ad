"""A workload for the campaign: queues lose messages and timers, and repairs race with traffic and redelivery."""

from contextlib import suppress

from inturn import StoreError
from inturn.engines.aws.moving.mover import StackMover
from inturn.engines.aws.sqs import wire
from inturn.moving import checking
from inturn.testing import Faults, Simulation
from inturn.testing.simulation.cloud import SimulatedWorld
from tests.simulation import actors
from tests.simulation.actors import Diary, outside
from tests.simulation.campaign import insist


def lose(cloud, is_lost):
    """Make both queues lose each pack whose first message `is_lost`."""
    for queue in (cloud.mailbox, cloud.delay):

        def put(body, *more, queue=queue, put=queue.put, **named):
            stored, messages = put(body, *more, **named), wire.load(body).messages
            if messages and is_lost(messages[0]):
                queue.delete(stored)
            return stored

        queue.put = put


def check(cloud, role="observer", repair=False):
    mover = StackMover(SimulatedWorld(cloud, role), cloud.settings, {})
    return checking.check(mover, repair, lambda *progress: None)


def run_repair(seed):
    sim = Simulation(actors.app, seed=seed, faults=Faults(caller_errors=True))
    cloud, losing, rounds = sim._cloud, [True], range(sim.random.randint(2, 5))
    outside.reset(cloud.loop)
    lose(cloud, lambda message: losing and message.cause and message.key.startswith("lost"))

    def victim(system):
        insist(system.ask, Diary.tell("a", "told", "lost", 3), id="told")
        insist(
            system.ask,
            Diary.remind("lost timer", "set", "t", sim.random.choice((5, 1000)), "heard"),
            id="set",
        )
        sim.sleep(sim.random.choice((0, 1, 400, 1100)))
        losing.clear()
        while (
            len(insist(system.state, Diary, "lost").lines) < 3
            or not insist(system.state, Diary, "heard").lines
        ):
            insist(check, cloud, "caller", repair=True)
            sim.sleep(600)

    def traffic(system):
        for number in rounds:
            insist(system.send, Diary.tell("b", str(number), "c", 2), id=str(number))
            sim.sleep(sim.random.choice((0, 0.05, 0.3, 30)))

    def operator(system):
        for _ in range(3):
            with suppress(StoreError):
                report = check(cloud, "caller", repair=True)
                assert not report.unrepairable, report
            sim.sleep(sim.random.choice((0, 0.1, 20)))

    def at_the_end(system):
        assert system.state(Diary, "lost").lines == ["told.0", "told.1", "told.2"]
        assert system.state(Diary, "lost timer").lines == ["set", "set rang"]
        assert system.state(Diary, "c").lines == [f"{number}.{part}" for number in rounds for part in (0, 1)]
        assert check(cloud).problems == []

    sim.run(victim, traffic, operator, check=at_the_end)
    return sim


ROTA = (run_repair,)
