"""The engine that a workload uses: the production one, which also tells the referee what it sends."""

from collections.abc import Sequence
from functools import partial

from inturn.core.errors import StoreError
from inturn.core.records import SECOND, Envelope
from inturn.engines.aws.engine import AwsEngine
from inturn.engines.aws.sqs.background import Accepted
from inturn.testing.simulation import trace
from inturn.testing.simulation.cloud import Cloud, SimulatedWorld
from inturn.testing.simulation.loop import HOUR, MINUTE
from inturn.testing.simulation.sdk import Role

# After this long without progress, a message counts as lost. It is longer than any fault, and than the hour
# for which a message waits for newer code. It counts from the end of a back-off.
STUCK_AFTER = 3 * HOUR
_REMEMBERED = 20  # how many of its last messages a caller keeps for the fault `resend`


class CallerWorld(SimulatedWorld):
    """The clock of one caller, which notices a wait that can never end."""

    def __init__(self, cloud: Cloud, name: str, role: Role) -> None:
        super().__init__(cloud, role)
        self._name, self._busy_at = name, cloud.loop.now

    def pause(self, seconds: float) -> None:
        """Poll less and less often while nothing happens, so that a month's wait takes about 100 polls."""
        referee = self._cloud.referee
        idle = self.now() - max(self._busy_at, referee.last_moved_at)
        if (
            idle > STUCK_AFTER
            and not referee.pending.keys() - referee.receipts.keys()
            and not self._is_backing_off()
        ):
            self._cloud.fail(f"{self._name} waits for something that will never happen")
        super().pause(max(seconds, idle / SECOND / 8))

    def _is_backing_off(self) -> bool:
        troubles = (record.trouble for record in self._cloud.referee.actors.values())
        return any(trouble and trouble.retry_at > self.now() - STUCK_AFTER for trouble in troubles)

    def wake(self) -> None:
        """Call this after a send or `sim.sleep`: the time before it was no wait without progress."""
        self._busy_at = self.now()


class Caller(AwsEngine):
    def __init__(self, cloud: Cloud, name: str, role: Role = "caller") -> None:
        self.world = CallerWorld(cloud, name, role)
        super().__init__(self.world, cloud.settings, cloud.catalog)
        self._cloud, self.name = cloud, name
        self._accepted: list[Envelope] = []

    def submit(self, messages: Sequence[Envelope], *, eager: bool) -> Accepted:
        cloud = self._cloud
        for message in messages:
            message.id = message.id or self.clock.new_id()
        cloud.trace.note(self.name, lambda: f"sends {trace.describe_all(list(messages))}")
        offers = cloud.referee.offer(self, messages)
        try:
            accepted = super().submit(messages, eager=eager)
        except StoreError:
            cloud.referee.withdraw(offers)
            raise
        cloud.referee.accept(offers)
        self.world.wake()
        self._accepted = [*self._accepted, *messages][-max(_REMEMBERED, len(messages)) :]
        if cloud.injector.draw("resend"):
            again = cloud.random.choices(self._accepted, k=cloud.random.randint(1, len(self._accepted) + 1))
            cloud.loop.after_awaited(
                cloud.random.choice((0, SECOND, 6 * MINUTE)), partial(self._resend, again)
            )
        return accepted

    def _resend(self, messages: list[Envelope]) -> None:
        """Send messages again with the same ids, as a second process might."""
        cloud, name = self._cloud, f"{self.name}*"
        cloud.trace.fault(name, f"sends again {trace.describe_all(messages)}")
        engine = AwsEngine(SimulatedWorld(cloud, "observer"), cloud.settings, cloud.catalog)
        engine.submit(messages, eager=False)
