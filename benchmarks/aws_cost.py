"""What deposits and transfers cost on AWS, counted at the SDK on the emulator, and how long a cold start imports.

python -m benchmarks.aws_cost
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import boto3

from benchmarks.aws_meter import PRICES, Meter
from benchmarks.aws_workload import WORKLOADS, measure
from inturn import System
from inturn.apps import Account, app
from inturn.engines.aws.consumer.groups import Consumer
from inturn.engines.aws.dynamodb import table
from inturn.engines.aws.dynamodb.table import Table
from inturn.engines.aws.engine import AwsEngine
from inturn.engines.aws.settings import Settings
from inturn.engines.aws.world import World
from scripts.emulator import ROOT, running

PEER = ROOT / ".venv-powertools"
PEER_PACKAGES = ["aws-lambda-powertools==3.42.1", f"boto3=={boto3.__version__}"]
IMPORT_ROUNDS = 15

# Both are timed in one process, so that a busy machine slows them alike.
COLD_START = """
from time import process_time
start = process_time()
import boto3
imported = process_time()
import inturn.lambdas.actors, inturn.apps
ours = process_time() - imported
boto3.client("sqs"), boto3.client("dynamodb")
whole = process_time() - start
print(whole / (whole - ours))
"""


class QuietWorld(World):
    def log(self, line):
        pass


def make_store(world):
    world.client("dynamodb").create_table(TableName="cost", BillingMode="PAY_PER_REQUEST", **table.DEFINITION)
    url = world.client("sqs").create_queue(QueueName="cost.fifo", Attributes={"FifoQueue": "true"})[
        "QueueUrl"
    ]
    unused = (
        "mailbox_dead_url",
        "delay_url",
        "delay_arn",
        "delay_dead_url",
        "schedule_group",
        "scheduler_role_arn",
    )
    return Settings(
        stack="cost", app="inturn.apps:app", table="cost", mailbox_url=url, **dict.fromkeys(unused, "-")
    )


def count_ours(world, settings, meter, name):
    system = System(AwsEngine(world, settings, app._catalog), app._catalog)
    consumer = Consumer(world, settings, app._catalog)
    # A warm Lambda: it has read the store's identity, and recorded its App.
    consumer._identity.read_with(Table(world, settings.table), [])
    consumer._admission.learn(Table(world, settings.table), {})

    def submit(operations):
        system.send_all(
            Account.transfer(account, to, amount) if to else Account.deposit(account, amount)
            for account, to, amount in operations
        )

    def handle(event):
        return consumer.handle(event, settings.timeout)

    def balance(account):
        return system.state(Account, account).balance

    return measure(name, meter, world.client("sqs"), settings.mailbox_url, submit, handle, balance)


def count_plain():
    uv, python = Path(sys.executable).with_name("uv"), PEER / "bin" / "python"
    if not python.exists():
        subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, PEER], check=True)
    subprocess.run([uv, "pip", "install", "--quiet", "--python", python, *PEER_PACKAGES], check=True)
    done = subprocess.run(
        [python, "-m", "benchmarks.aws_plain"], cwd=ROOT, stdout=subprocess.PIPE, check=True
    )
    return json.loads(done.stdout)


def import_ratio():
    """The processor time of the actor function's start, over that of boto3 and its two clients alone."""
    with tempfile.TemporaryDirectory() as bytecode:  # a deployed zip holds bytecode too
        env = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": bytecode}
        command = [sys.executable, "-c", COLD_START]
        _, *ratios = (float(subprocess.check_output(command, env=env)) for _ in range(1 + IMPORT_ROUNDS))
    return statistics.median(ratios)


def show(name, who, counts):
    dollars = sum(counts[what] * price for what, price in PRICES.items())
    print(f"| {name} | {who} | {' | '.join(f'{count:.2f}' for count in counts.values())} | {dollars:.2f} |")


def main():
    with running():
        world, meter = QuietWorld(), Meter()
        settings = make_store(world)
        for service in ("sqs", "dynamodb"):
            meter.watch(world.client(service))
        plain = count_plain()
        print(
            "| Operation | | DynamoDB calls | SQS requests | Read units | Write units | Invocations | $ per million |"
        )
        print("|---|---|--:|--:|--:|--:|--:|--:|")
        for name in WORKLOADS:
            show(name, "inturn", count_ours(world, settings, meter, name))
            show("", "Powertools", plain[name])
        print(f"\nA cold start imports in {import_ratio():.2f} times the time of boto3 and its two clients.")


if __name__ == "__main__":
    main()
