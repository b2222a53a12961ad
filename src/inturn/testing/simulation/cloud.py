"""A whole stack in memory: the production consumer, relay and engine, on the simulated services."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from random import Random
from typing import Any, NoReturn, TypeVar

import msgspec

from inturn.core import adoption
from inturn.core.catalog import Catalog
from inturn.core.records import SECOND, ActorRecord, Envelope
from inturn.engines.aws import redrive, settings
from inturn.engines.aws.consumer import unreadable
from inturn.engines.aws.consumer.groups import Consumer
from inturn.engines.aws.dynamodb import app_record, items, table
from inturn.engines.aws.relay import Relay
from inturn.engines.aws.sqs.sender import Sender
from inturn.engines.aws.world import World
from inturn.testing.simulation import trace
from inturn.testing.simulation.dynamodb import Change, DynamoDb
from inturn.testing.simulation.faults import FaultInjector, Faults
from inturn.testing.simulation.lambdas import Environment, EventSource, Invocation
from inturn.testing.simulation.loop import MILLISECOND, MINUTE, START, Loop
from inturn.testing.simulation.recursion import LoopDetection
from inturn.testing.simulation.referee import Address, Referee, Violation
from inturn.testing.simulation.schedules import Scheduler
from inturn.testing.simulation.sdk import Call, Client, Network, Role
from inturn.testing.simulation.sqs import DEDUPE_WINDOW, Queue, Sqs
from inturn.testing.simulation.targets import Targets
from inturn.testing.simulation.wire import BadRequest, Json, ServiceError

T = TypeVar("T")
R = TypeVar("R")

# After any exception, the consumer returns its messages to the queue. A fault can cause only these.
_EXPECTED_ERRORS = (
    "Barred",
    *("ThrottlingException", "InternalServerError", "InternalError", "ReadTimeoutError", "UnprocessedKeys"),
    *("TransactionCanceledException", "ThrottlingError", "Stale", "NewerFormat"),
)


class Cloud:
    """`previous` is the code that some Lambdas still run. `latency` replaces the seed's own timing."""

    def __init__(
        self,
        catalog: Catalog,
        seed: int,
        faults: Faults,
        previous: Catalog | None = None,
        latency: Callable[[str], float] | None = None,
        table_name: str = "table",
    ) -> None:
        self.catalog, self.previous = catalog, previous
        self.random = random = Random(f"cloud {seed}")
        self.loop = loop = Loop()
        self.injector = FaultInjector(faults, random)
        self.trace = trace.Trace(loop)
        self.referee = Referee(loop, catalog)
        self.on_state: Callable[[Address, ActorRecord], None] = lambda address, record: None
        self.deployed_at = START + random.choice((SECOND // 5, 5 * SECOND, 10 * MINUTE))
        self.calls = 0

        self._slow_share = random.choice((0, 0.02, 0.2))
        self.network = Network(loop, self.injector, latency or self._latency)
        self.network.on_call, self.network.on_fault = self._served, self.trace.fault
        self.sqs = Sqs(loop, random, self._arrivals)
        self.dynamodb = DynamoDb(loop, table_name, table.DEFINITION, self._lag)
        self.dynamodb.on_commit = self._committed
        self.dynamodb.capacity.units_per_second = faults.write_units
        self.scheduler = Scheduler(loop, self.sqs, self._firings)
        self.scheduler.fails = self._schedule_fails
        self.loop_detection = LoopDetection(settings.RECURSIVE_LOOP)
        self.targets = Targets()
        self.consumers = self._function(
            "actor", "mailbox{}.fifo", settings.ACTOR_TIMEOUT_SECONDS, self._consumer
        )
        self.relays = self._function("relay", "delay{}", settings.RELAY_TIMEOUT_SECONDS, self._relay)
        self.mailbox, self.delay = self.consumers.queue, self.relays.queue
        self.settings = settings.Settings(
            stack="simulated",
            app="simulated:app",
            table=table_name,
            mailbox_url=self.mailbox.url,
            mailbox_dead_url=self.mailbox.url.replace("mailbox", "mailbox-dead"),
            delay_url=self.delay.url,
            delay_arn=self.delay.arn,
            delay_dead_url=self.delay.url + "-dead",
            schedule_group="simulated",
            scheduler_role_arn="arn:aws:iam::000000000000:role/scheduler",
        )
        if previous and adoption.barred(adoption.with_app({}, previous), catalog, lambda _: True):
            loop.after(self.deployed_at - loop.now + settings.ACTOR_TIMEOUT_SECONDS * SECOND, self._adopt)

    def _adopt(self) -> None:
        """As `deploy --adopt` does, once the last Lambda of the previous code has ended."""
        world = SimulatedWorld(self, "observer")
        app_record.adopt(world, table.Table(world, self.settings.table), self.catalog, {})

    @property
    def is_quiet(self) -> bool:
        """Whether no work is left, apart from timers that are not due."""
        busy = self.mailbox.messages or self.consumers.running or self.relays.running
        return not (busy or self.loop.awaited_events or self.dynamodb.is_lagging)

    def fail(self, text: str) -> None:
        """Fail the run. The error is raised later, from the loop, where the engine cannot catch it."""

        def stop() -> NoReturn:
            raise Violation(text)

        self.loop.after(0, stop)

    def _function(
        self, name: str, queue_name: str, timeout: int, start: Callable[[], Environment]
    ) -> EventSource:
        dead: Queue = self.sqs.add_queue(queue_name.format("-dead"))
        visibility = settings.visibility_seconds(timeout)
        queue = self.sqs.add_queue(queue_name.format(""), visibility, dead, settings.MAX_RECEIVES)
        source = EventSource(
            name, queue, start, timeout * SECOND, self.loop, self.injector, self.network.latency
        )
        source.on_event, source.on_fault, source.on_start = (
            self.trace.note,
            self.trace.fault,
            self._started,
        )
        source.loop_detection = self.loop_detection
        source.concurrency = self.random.choice((2, 3, 8))
        source.batch_size = self.random.choice((1, 3, 10, 10))
        source.most_per_group = self.random.choice((1, 2, 10, 10))
        return source

    def _consumer(self) -> Environment:
        world = SimulatedWorld(self, "lambda")
        if self.previous and self.loop.now < self.deployed_at and self.random.random() < 0.5:
            old = Consumer(world, self.settings, self.previous, self._failed)

            def handle(event: Json, seconds_left: float) -> Json:
                self.trace.fault(self.loop.process.name, "runs the previous code")
                return old.handle(event, seconds_left)

            return Environment(handle, self.deployed_at)
        return Environment(Consumer(world, self.settings, self.catalog, self._failed).handle)

    def _relay(self) -> Environment:
        relay = Relay(SimulatedWorld(self, "lambda"), self.settings)
        return Environment(lambda event, seconds_left: relay.handle(event))

    # Timing

    def _latency(self, operation: str) -> float:
        longest = 300 if self.random.random() < self._slow_share else 15
        return (2 + longest * self.random.random()) * MILLISECOND

    def _lag(self) -> int:
        return self.random.randrange(5 * SECOND) if self.injector.draw("index_lag") else 0

    def _arrivals(self) -> list[int]:
        """How late a delayed message arrives: one value for each arrival, negative if it is early."""
        fault = self.injector.draw("early_timer", "late_timer")
        if fault is None:
            return [0]
        if fault == "early_timer":
            times = [-self.random.randrange(100 * MILLISECOND, 3 * SECOND)]
        else:
            times = [
                self.random.randrange(most)
                for most in (MINUTE, 2 * DEDUPE_WINDOW)[: self.random.randint(1, 2)]
            ]
        self.trace.fault(
            "timer", f"will be off by {' and '.join(f'{time / SECOND:+.3f} s' for time in times)}"
        )
        return times

    def _firings(self) -> list[int]:
        return [time + self.random.randrange(MINUTE) * (time >= 0) for time in self._arrivals()]

    def _schedule_fails(self) -> bool:
        if not self.injector.draw("dead_schedule"):
            return False
        self.trace.fault("timer", "goes to the dead-letter queue of the Scheduler")
        self.loop.after_awaited(self.random.randrange(SECOND, 10 * MINUTE), self._redrive_timers)
        return True

    def _redrive_timers(self) -> None:
        world = SimulatedWorld(self, "observer")
        queue = redrive.DeadQueue("Delay", self.settings.delay_dead_url, self.settings.delay_url)
        self.trace.note(
            "operator", f"redrives {redrive.move_back(world, Sender(world, self.settings), queue)}"
        )

    # Watching

    def _started(self, invocation: Invocation) -> None:
        for record in invocation.records:
            self.trace.note(invocation.name, partial(_describe_record, record))

    def _failed(self, message: Envelope, error: BaseException) -> None:
        if not self.loop.is_closed:
            text = trace.clip(f"{type(error).__name__}: {error}")
            self.trace.note(self.loop.process.name, f"fails at {trace.describe(message)}: {text}")

    def _served(self, call: Call, outcome: Json | ServiceError) -> None:
        self.calls += 1
        if isinstance(outcome, BadRequest):
            raise Violation(f"AWS would refuse the {call.operation} of {call.caller}: {outcome}")
        if isinstance(outcome, ServiceError):
            self.trace.note(call.caller, f"gets {outcome}")
        elif call.operation == "send_message_batch":
            if "Failed" in outcome:
                raise Violation(f"SQS would refuse a message of {call.caller}: {outcome['Failed']}")
            for entry, sent in zip(call.request["Entries"], outcome["Successful"], strict=True):
                self.loop_detection.note_send(call.caller, sent["MessageId"])
                if not call.caller.startswith("caller"):
                    self.trace.note(call.caller, partial(_describe_entry, entry, sent))

    def _removes_data(self, old: items.Item | None, new: items.Item) -> bool:
        """Whether a write erases a receipt or a copy in one, which is no turn. If so, the referee is told."""
        if not items.is_receipt(items.Key.of(new)):
            return False
        is_same_turn = old is not None and (old["status"], old["turn"]) == (new["status"], new["turn"])
        is_erased = new["status"]["S"] == "erased"
        if is_erased:
            self.referee.erase(items.load_receipt(new).receipt)
        return is_erased or is_same_turn

    def _committed(self, changes: list[Change]) -> None:
        written = [
            change.new for change in changes if change.new and not self._removes_data(change.old, change.new)
        ]
        for old in (change.old for change in changes if change.old and not change.new):
            if items.is_receipt(items.Key.of(old)):
                self.referee.prune(items.load_receipt(old).receipt)
        heads = [items.load_actor(item) for item in written if "head" in item]
        receipts = [
            items.load_receipt(item).receipt for item in written if items.is_receipt(items.Key.of(item))
        ]
        who = self.network.serving.caller if self.network.serving else ""
        for receipt in receipts:
            self.trace.note(who, partial(trace.describe_receipt, receipt))
        about = heads[0] if heads else receipts[0].message if receipts else None
        if about and about.type != unreadable.TYPE:
            address = about.type, about.key
            self.referee.commit(address, heads[0].record if heads else None, receipts)
            outcomes = [items.load_outcome(item) for item in written if items.is_outcome(items.Key.of(item))]
            self.referee.resolve(address, [*outcomes, *(own for each in receipts for own in each.resolved)])
            if any(receipt.status in ("done", "deferred") for receipt in receipts):
                self.on_state(address, self.referee.actors[address])


class SimulatedWorld(World):
    def __init__(self, cloud: Cloud, role: Role) -> None:
        self._cloud, self._loop = cloud, cloud.loop
        services = {"sqs": cloud.sqs, "dynamodb": cloud.dynamodb, "scheduler": cloud.scheduler}
        services |= {"sns": cloud.targets, "events": cloud.targets}
        self._clients = {name: Client(cloud.network, service, role) for name, service in services.items()}
        self._is_observer = role == "observer"

    def client(self, service: str) -> Any:
        return self._clients[service]

    def now(self) -> int:
        return self._loop.now

    def monotonic(self) -> int:
        return self._loop.now

    def sleep(self, seconds: float) -> None:
        self._loop.sleep(seconds * SECOND)

    def random(self, count: int) -> bytes:
        return self._cloud.random.randbytes(count)

    def map_concurrently(self, function: Callable[[T], R], items: Sequence[T]) -> list[R]:
        return (
            list(map(function, items)) if self._is_observer else self._loop.map_concurrently(function, items)
        )

    def log(self, line: str) -> None:
        if '"event":"handed_back"' in line and not self._loop.is_closed:
            error, name = msgspec.json.decode(line)["error"], self._loop.process.name
            self._cloud.trace.note(name, f"gives up after {error}")
            if error not in _EXPECTED_ERRORS:
                self._cloud.fail(f"{name} met {error}, which no fault explains")


def _describe_record(record: Json) -> str:
    count = record["attributes"]["ApproximateReceiveCount"]
    again = f" (delivery {count})" if count != "1" else ""
    return f"receives {record['messageId']}{again}, {trace.describe_body(record['body'])}"


def _describe_entry(entry: Json, sent: Json) -> str:
    delay = f" in {entry['DelaySeconds']} s" if "DelaySeconds" in entry else ""
    return f"sends {sent['MessageId']}{delay}, {trace.describe_body(entry['MessageBody'])}"
