"""Throughput against Lambda concurrency, in the simulator's virtual time: `python -m benchmarks.simulated_scaling`.

These figures are simulated. The production consumer runs, but every duration is the assumption below, and no
quota is enforced: the table shows what each rate would draw, beside AWS's default quotas.
"""

import json
import sys
from typing import NamedTuple

import inturn
from benchmarks.scaling import HOT_SHARE, SPREADS
from inturn import Actor, handler
from inturn.core.records import SECOND
from inturn.engines.aws.dynamodb import app_record, identity
from inturn.engines.aws.dynamodb.table import Table
from inturn.testing import Faults
from inturn.testing.simulation.callers import Caller
from inturn.testing.simulation.cloud import Cloud, SimulatedWorld
from inturn.testing.simulation.loop import MILLISECOND

HANDLER_MS = 20
ROUND_TRIP_MS = {
    "batch_get_item": 5,
    "transact_write_items": 15,
    "receive_message": 10,
    "delete_message_batch": 10,
}
CONCURRENCIES = (1, 2, 4, 8, 16, 32, 100, 300, 1000)
BATCH_SIZE = 10
ONE_KEY, _, HOT_KEY = SPREADS
# The defaults in us-east-1.
TABLE_WRITE_UNITS = 40_000
SQS_CALLS = 70_000


class Point(NamedTuple):
    messages_per_second: float
    write_units_per_second: float
    receives_per_second: float


class Account(Actor):
    balance: int = 0

    @handler
    def deposit(self, amount: int) -> None:
        self.ctx.resources.sleep(HANDLER_MS * MILLISECOND)
        self.balance += amount


def keys_of(layout: str, lambdas: int) -> list[str]:
    """The key of each message. Every account gets a full batch, so that no Lambda overlaps two turns."""
    batches = lambdas * (5 if lambdas <= 32 else 1)  # the rate is the same; many Lambdas are slow to simulate
    if layout == ONE_KEY:
        return ["all"] * (BATCH_SIZE * min(batches, 30))  # its rate does not depend on the count
    hot = batches // HOT_SHARE if layout == HOT_KEY else 0
    return [
        "hot" if batch < hot else f"account {batch}" for batch in range(batches) for _ in range(BATCH_SIZE)
    ]


def measure(layout: str, lambdas: int) -> Point:
    """The time to work off a backlog of single messages, with every Lambda warm."""
    app = inturn.App(Account, resources=lambda: cloud.loop)
    cloud = Cloud(app._catalog, 0, Faults(kinds=[]), latency=lambda call: ROUND_TRIP_MS[call] * MILLISECOND)
    loop, consumers, keys = cloud.loop, cloud.consumers, keys_of(layout, lambdas)
    consumers.concurrency, consumers.batch_size, consumers.most_per_group = lambdas, BATCH_SIZE, BATCH_SIZE
    world = SimulatedWorld(cloud, "observer")
    identity.set_once(world, Table(world, cloud.settings.table), "benchmark")  # a table in use has one
    app_record.adopt(world, Table(world, cloud.settings.table), cloud.catalog, {})  # and a record of its App
    cloud.dynamodb.write_units = 0
    system, start = inturn.System(Caller(cloud, "caller", "observer"), cloud.catalog), loop.now
    for key in keys:
        system.send(Account.deposit(key, 1))
    loop.run(until=lambda: cloud.is_quiet)
    if sum(system.state(Account, key).balance for key in set(keys)) != len(keys):
        raise SystemExit("the balances are wrong")
    seconds = (loop.now - start) / SECOND
    counts = len(keys), cloud.dynamodb.write_units, consumers.invocations
    return Point(*(round(count / seconds, 3) for count in counts))


def main() -> None:
    """A table for people on standard error, and the rates as one JSON object."""
    lines = [
        f"Simulated. Handler {HANDLER_MS} ms; round trips in ms: {ROUND_TRIP_MS}; batches of {BATCH_SIZE}.",
        f"Quotas: {TABLE_WRITE_UNITS:,} write units/s per table, {SQS_CALLS:,} receives/s per queue.\n",
        "| Lambdas | One key | Key per account | One hot key | Write units/s | Receives/s |",
        "|--:|--:|--:|--:|--:|--:|",
    ]
    rates: dict[str, dict[int, float]] = {layout: {} for layout in SPREADS}
    for lambdas in CONCURRENCIES:
        points = one, spread, hot = [measure(layout, lambdas) for layout in SPREADS]
        for layout, point in zip(SPREADS, points, strict=True):
            rates[layout][lambdas] = point.messages_per_second
        over = " (over quota)" * (spread.write_units_per_second > TABLE_WRITE_UNITS)
        lines.append(
            f"| {lambdas:,} | {one.messages_per_second:,.0f} | {spread.messages_per_second:,.0f} "
            f"| {hot.messages_per_second:,.0f} | {spread.write_units_per_second:,.0f}{over} "
            f"| {spread.receives_per_second:,.0f} |"
        )
    print(*lines, sep="\n", file=sys.stderr)
    print(json.dumps(rates))


if __name__ == "__main__":
    main()
