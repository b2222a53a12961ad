"""Estimates of what Lambda's time and an idle stack cost: python -m benchmarks.aws_running

The processor time is measured, with the real SDK talking to the emulator. All the rest is assumed, below.
"""

import statistics
import time
from decimal import Decimal

from benchmarks.aws_cost import QuietWorld, make_store
from benchmarks.simulated_scaling import ROUND_TRIP_MS
from inturn import System
from inturn.apps import Account, app
from inturn.deploy.options import DeployOptions
from inturn.deploy.template import build_template
from inturn.engines.aws.consumer.groups import Consumer
from inturn.engines.aws.engine import AwsEngine
from inturn.engines.aws.sqs import batch
from scripts.emulator import running

OPTIONS = DeployOptions(app="inturn.apps:app")
ROUNDS = 15
WHOLE_CORE_MB = 1769  # Lambda gives a function processor time in proportion to its memory
GB_SECOND = 0.0000133334  # dollars, on arm64
WAITING_MS = ROUND_TRIP_MS["batch_get_item"] + ROUND_TRIP_MS["transact_write_items"]
BATCHES = {"1 deposit": (1, 1), "1 to each of 10 accounts": (10, 1), "40 to each of 10 accounts": (10, 40)}

# An idle mapping keeps five long polls of 20 seconds open. Prices are dollars a month.
POLLS = 5 * 30 * 24 * 3600 // 20
IDLE_PRICES = {
    "AWS::CloudWatch::Alarm": 0.10,
    "AWS::CloudWatch::Dashboard": 3.00,
    "AWS::Lambda::EventSourceMapping": POLLS * 0.50 / 10**6,
}


def processor_ms(world, settings, keys, each):
    """The median for one warm invocation."""
    system = System(AwsEngine(world, settings, app._catalog), app._catalog)
    consumer, times = Consumer(world, settings, app._catalog), []
    for _ in range(1 + ROUNDS):
        system.send_all(Account.deposit(str(key), Decimal(1)) for key in range(keys) for _ in range(each))
        event = batch.receive(world, settings.mailbox_url, 0)
        start = time.process_time()
        response = consumer.handle(event, settings.timeout)
        times.append((time.process_time() - start) * 1000)
        if response["batchItemFailures"] or len(event["Records"]) != keys:
            raise SystemExit("the batch was not handled whole")
        batch.acknowledge(world, settings.mailbox_url, batch.read_records(event))
    return statistics.median(times[1:])


def main():
    print("| One invocation | Processor, ms | Billed, ms | $ per million deposits |\n|---|--:|--:|--:|")
    with running():
        world = QuietWorld()
        settings = make_store(world)
        for name, (keys, each) in BATCHES.items():
            processor = processor_ms(world, settings, keys, each)
            billed = processor * max(WHOLE_CORE_MB / OPTIONS.memory, 1) + WAITING_MS
            dollars = billed / 1000 * OPTIONS.memory / 1024 * GB_SECOND * 10**6 / (keys * each)
            print(f"| {name} | {processor:.1f} | {billed:.0f} | {dollars:.2f} |")
    kinds = [one["Type"] for one in build_template(OPTIONS, ["ledger", "stock"])["Resources"].values()]
    print("\n| Idle | Count | $ a month |\n|---|--:|--:|")
    for kind, price in IDLE_PRICES.items():
        print(f"| {kind} | {kinds.count(kind)} | {kinds.count(kind) * price:.2f} |")


if __name__ == "__main__":
    main()
