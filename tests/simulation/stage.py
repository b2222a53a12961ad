"""The simulated stack with no chance in it: a test makes each delivery, and says what goes wrong at which call."""

from dataclasses import replace

from inturn import System
from inturn.core.records import SECOND
from inturn.engines.aws.dynamodb import app_record, identity
from inturn.engines.aws.dynamodb.table import Table
from inturn.engines.aws.sqs import wire
from inturn.testing import Faults
from inturn.testing.simulation.callers import STUCK_AFTER, Caller
from inturn.testing.simulation.cloud import Cloud, SimulatedWorld
from inturn.testing.simulation.loop import HOUR, MILLISECOND, Process
from inturn.testing.simulation.wire import ServiceError
from tests.simulation import actors

OPERATIONS = {"batch_get_item": "read", "transact_write_items": "commit", "send_message_batch": "send"}


class Director(Caller):
    """The test's own caller. Its calls take no time, and its waits run the system."""

    def __init__(self, stage):
        super().__init__(stage.cloud, "test", "observer")
        self.world.pause = stage.wait


class Stage:
    """The referee watches here too, so a broken promise fails a test at the commit that breaks it.

    Unless `is_new`, the table has its identity and its record already, so a script need not count their commits.
    """

    def __init__(self, app=actors.app, *, is_new=False, table="table"):
        self.cloud = cloud = Cloud(
            app._catalog, 0, Faults(kinds=[]), latency=lambda operation: MILLISECOND, table_name=table
        )
        self.loop, self.consumers = cloud.loop, cloud.consumers
        self.consumers.concurrency, self.consumers.batch_size, self.consumers.most_per_group = 0, 10, 10
        self.system = System(Director(self), cloud.catalog)
        self.world = SimulatedWorld(cloud, "observer")
        self.table = Table(self.world, cloud.settings.table)
        if not is_new:
            identity.set_once(self.world, self.table, identity.default(cloud.settings))
            app_record.adopt(self.world, self.table, cloud.catalog, {})
        self._scripts, self._held = {}, {}
        self._attempt, cloud.network.attempt = cloud.network.attempt, self._scripted
        cloud.network._split = lambda things: (things[:1], things[1:])  # a partial failure hits the first
        self._last_commit = []
        self._check_commit, cloud.dynamodb.on_commit = cloud.dynamodb.on_commit, self._committed
        actors.outside.reset(self.loop)

    def send(self, *messages):
        """Each in a pack of its own."""
        return [self.system.send(message) for message in messages]

    def lines(self, key, cls=actors.Diary):
        return self.system.state(cls, key).lines

    def wait(self, seconds):
        over = []
        self.loop.after(seconds * SECOND + 1, lambda: over.append(True))
        self.loop.run(until=lambda: over)

    def deliver(self, most=10, seconds_left=None, **script):
        """Run one invocation until it ends, dies or is held.

        `read`, `commit` and `send` list what happens at each such call in turn:

        - None, or the name of a fault.
        - "hold": wait for `resume`. The name of a fault may follow.
        - "tear": read the receipts, hold, then read the actor.
        - "behind": read the items as they were before the last commit. DynamoDB applies a transaction item
          by item, so even a consistent read can miss a commit that an earlier read of another item saw.
        - "in_progress": DynamoDB is still working on an earlier try of this commit.
        - "denied": the caller lacks the permission.
        """
        messages = self.cloud.mailbox.receive(most)
        assert messages, "nothing can be delivered"
        invocation = self.consumers.invoke(messages)
        if seconds_left is not None:
            invocation.deadline = self.loop.now + seconds_left * SECOND
        return self._play(invocation, script)

    def call(self, action, **script):
        """Run `action(system)` as a caller whose calls follow a script."""
        process = Process("caller")

        def run():
            try:
                action(System(Caller(self.cloud, process.name), self.cloud.catalog))
            finally:
                process.alive = False

        self.loop.spawn(process, run)
        return self._play(process, script)

    def resume(self, process):
        self.loop.after(0, self._held.pop(process))
        self._run(process)

    def expire(self):
        """Let what is in flight become visible again."""
        self.wait(self.cloud.mailbox.visibility / SECOND)

    def outage(self):
        """Every delivery fails, until SQS has moved all messages to its own dead-letter queue."""
        while self.cloud.mailbox.messages:
            self.expire()
            self.cloud.mailbox.receive(10)

    def let_run(self):
        """From now on the poller delivers by itself."""
        self.consumers.concurrency = 4
        self.consumers.poll_soon()

    def settle(self):
        """Deliver until nothing that is due is left."""
        cloud, now = self.cloud, self.loop.now
        self.let_run()
        self.loop.run(
            lambda: (cloud.is_quiet and not cloud.referee.overdue(now)) or self.loop.now > now + STUCK_AFTER
        )
        self.consumers.concurrency = 0
        assert not cloud.referee.overdue(now), "a message was lost, or is stuck"
        assert cloud.is_quiet

    def revive(self, letter, *, skip=False):
        """Send an operator's retry or skip, and do not wait for it."""
        revive = System.skip if skip else System.retry
        reads = [None] * (2 if skip else 1)  # a skip first looks whether the message has attempts left
        self.call(
            lambda system: revive(system, letter.type, letter.key, letter.id), read=[*reads, "crash_before"]
        )

    def handed_back(self, invocation):
        """The lines of the records that an invocation reported as failures."""
        failed = {failure["itemIdentifier"] for failure in invocation.response["batchItemFailures"]}
        packs = [wire.load(record["body"]) for record in invocation.records if record["messageId"] in failed]
        return [self.cloud.catalog.arguments(message)["line"] for pack in packs for message in pack.messages]

    def _play(self, process, script):
        self._scripts[process] = {name: iter(faults) for name, faults in script.items()}
        self._run(process)
        return process

    def _run(self, process):
        start = self.loop.now
        self.loop.run(lambda: not process.alive or process in self._held or self.loop.now > start + HOUR)
        self.wait(0.01)  # for a request that is on its way

    def _scripted(self, call):
        faults = self._scripts.get(self.loop.process, {}).get(OPERATIONS.get(call.operation), iter(()))
        fault = next(faults, None)
        if fault == "tear":
            return self._tear(call)
        if fault == "behind":
            return self._read_behind(call)
        if fault == "in_progress":
            raise ServiceError("TransactionInProgressException", "The transaction is in progress")
        if fault == "denied":
            raise ServiceError("AccessDeniedException", "Access denied")
        if fault and fault.startswith("hold"):
            self._hold()
            fault = fault.removeprefix("hold").strip() or None
        return self._attempt(replace(call, fault=fault))

    def _hold(self):
        process = self.loop.process
        process.deadline += 24 * HOUR
        self.loop.suspend(lambda wake: self._held.__setitem__(process, wake))

    def _committed(self, changes):
        self._last_commit = changes
        self._check_commit(changes)

    def _read_behind(self, call):
        ((table, items),) = call.serve(**call.request)["Responses"].items()
        before = [next((old for old, new in self._last_commit if new == item), item) for item in items]
        assert before != items, "the last commit changed none of these items"
        return {"Responses": {table: [item for item in before if item]}}

    def _tear(self, call):
        ((table, request),) = call.request["RequestItems"].items()
        head, *receipts = request["Keys"]

        def read(keys):
            return call.serve(RequestItems={table: request | {"Keys": keys}})["Responses"][table]

        found = read(receipts)
        self._hold()
        return {"Responses": {table: found + read([head])}}


def balances(stage, cls=actors.Shaky, keys="ab"):
    return [stage.system.state(cls, key).balance for key in keys]


def kill(stage, message, line):
    """Make a dead letter of a message, and return its ticket. A retry of it succeeds."""
    actors.outside.failing[line] = 2
    (ticket,) = stage.send(message)
    stage.settle()
    assert ticket.receipt().status == "dead"
    return ticket
