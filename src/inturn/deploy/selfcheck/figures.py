"""What is measured on the stack while nothing else runs there."""

import statistics
import time
from typing import Any

from inturn.app import catalog_of
from inturn.core.records import Envelope
from inturn.deploy.selfcheck.checks import WAIT_SECONDS, Check, NotRun, Target, expect
from inturn.engines.aws.consumer.groups import Consumer
from inturn.engines.aws.sqs import wire
from inturn.engines.aws.world import World
from inturn.lambdas.probe import Probe, app

ASKS = 20


def ask_latency(target: Target) -> str:
    times = []
    for number in range(1, ASKS + 2):
        began = time.monotonic()
        expect("the reply", target.system.ask(Probe.add("latency"), timeout=WAIT_SECONDS), number)
        times.append(1000 * (time.monotonic() - began))
    first, *warm = times
    return f"median {statistics.median(warm):.0f} ms, slowest of {ASKS} {max(warm):.0f} ms, cold start {first:.0f} ms"


class _MeteredWorld(World):
    """Asks DynamoDB what each commit has cost, and keeps the engine's log lines to itself."""

    def __init__(self) -> None:
        super().__init__()
        self.units: list[float] = []
        events = self.client("dynamodb").meta.events
        events.register("provide-client-params.dynamodb.TransactWriteItems", self._ask)
        events.register("after-call.dynamodb.TransactWriteItems", self._count)

    def _ask(self, params: dict[str, Any], **_: object) -> None:
        params["ReturnConsumedCapacity"] = "TOTAL"

    def _count(self, parsed: dict[str, Any], **_: object) -> None:
        self.units += [each["CapacityUnits"] for each in parsed.get("ConsumedCapacity", ())]

    def log(self, line: str) -> None:
        pass


def write_units(target: Target) -> str:
    """The turn is taken in this process, by the code that the Lambda runs, in order to see DynamoDB's answer."""
    system, key, world = target.system, "write units", _MeteredWorld()
    system.ask(Probe.add(key), timeout=WAIT_SECONDS)  # a key's first turn also adds it to an index
    message = Envelope("Probe", key, "add", "{}", world.now(), "metered")
    attributes = {
        "MessageGroupId": wire.group_id("Probe", key),
        "ApproximateReceiveCount": "1",
        "SentTimestamp": str(world.now() // 1000),
    }
    body = wire.dump(wire.Pack(1, "metered", "Probe", key, [message]))
    record = {"messageId": "metered", "receiptHandle": "none", "body": body, "attributes": attributes}
    consumer = Consumer(world, target.settings, catalog_of(app))
    if consumer.handle({"Records": [record]}, target.settings.timeout)["batchItemFailures"]:
        raise NotRun("this identity may not write to the stack's table")
    if not world.units:
        raise NotRun("this endpoint does not report consumed capacity")
    return f"{sum(world.units):g} for a single message, as DynamoDB reports them"


FIGURES: dict[str, Check] = {"ask latency": ask_latency, "write units per turn": write_units}
