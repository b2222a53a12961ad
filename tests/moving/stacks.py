"""A simulated stack that can be checked, sealed, exported and imported into."""

from msgspec.structs import replace

from inturn.engines.aws.dynamodb import items
from inturn.engines.aws.dynamodb.table import put
from inturn.engines.aws.moving.mover import StackMover
from inturn.engines.aws.moving.queues import Queues
from inturn.moving import checking
from tests.simulation import actors
from tests.simulation.campaign_repair import lose
from tests.simulation.stage import Stage


def silent(*progress):
    pass


class SimulatedQueues(Queues):
    """Its mappings are the simulator's pollers. The simulator has no policies; those are tested on the emulator."""

    lag = 0

    def __init__(self, stage):
        super().__init__(stage.world, stage.cloud.settings, {})
        self._pollers = {"MailboxMapping": stage.cloud.consumers, "DelayMapping": stage.cloud.relays}

    def running_mappings(self):
        return {name: name for name, poller in self._pollers.items() if poller.concurrency}

    def switch(self, mappings, *, on):
        for name in mappings:
            self._pollers[name].concurrency = 4 * on
            self._pollers[name].poll_soon()

    def deny_sends(self, *, but_turns):
        pass

    def allow_sends(self):
        pass

    def _lag_seconds(self):
        return self.lag


class Restored(Stage):
    """It has no referee, since these tests break the promises on purpose."""

    def __init__(self, app=actors.app, *, is_new=False):
        super().__init__(app, is_new=is_new)
        self.cloud.dynamodb.on_commit = lambda changes: None
        self.cloud.dynamodb.batch_write_item = self._batch_write_item
        self.world.sleep = self.system._engine._world.sleep = self.wait
        self.mover = StackMover(self.world, self.cloud.settings, {"ActorRoleArn": "simulated"})
        self.mover._queues = SimulatedQueues(self)
        self.losing = not is_new
        lose(self.cloud, lambda message: self.losing and message.cause)
        self.let_run()

    def _batch_write_item(self, RequestItems):
        (requests,) = RequestItems.values()
        self.table.commit([put(request["PutRequest"]["Item"]) for request in requests])
        return {}

    def check(self, repair=False):
        self.losing = False
        report = checking.check(self.mover, repair, silent)
        self.wait(30)
        return [(problem.kind, problem.key) for problem in report.problems]

    def item(self, key):
        return self.table.read([key])[key]

    def change_actor(self, key, **fields):
        actor = items.load_actor(self.item(items.actor_key("Diary", key)))
        self.table.commit([put(items.dump_actor(replace(actor, record=replace(actor.record, **fields))))])
