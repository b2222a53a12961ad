"""One set of tests for the simulated services and for the emulator, so that the two cannot drift apart.

Where the emulator is known to differ from AWS, the test is marked `emulator_differs` and holds the
simulation to what AWS documents.
"""

import json
import time
import uuid
from random import Random

import boto3
import pytest
from botocore.exceptions import ClientError

from inturn.core.records import SECOND
from inturn.engines.aws.dynamodb.table import DEFINITION
from inturn.testing.simulation.dynamodb import DynamoDb
from inturn.testing.simulation.faults import FaultInjector, Faults
from inturn.testing.simulation.loop import Loop
from inturn.testing.simulation.schedules import Scheduler
from inturn.testing.simulation.sdk import Client, Network
from inturn.testing.simulation.sqs import Sqs

KB = 1024


class Simulated:
    table = "table"

    def __init__(self):
        self.loop, self.lag = Loop(), 0
        self._sqs = Sqs(self.loop, Random(0))
        network = Network(self.loop, FaultInjector(Faults(most=0), Random(0)), lambda operation: 0)
        services = (
            self._sqs,
            DynamoDb(self.loop, self.table, DEFINITION, lambda: self.lag),
            Scheduler(self.loop, self._sqs, lambda: [0]),
        )
        self.sqs, self.dynamodb, self.scheduler = (Client(network, one, "observer") for one in services)

    def queue(self, suffix=".fifo", visibility=30, dead=None, most_receives=0):
        name = uuid.uuid4().hex + suffix
        return self._sqs.add_queue(name, visibility, self._sqs.queues.get(dead), most_receives).url

    def arn(self, url):
        return self._sqs.queues[url].arn

    def now(self):
        return self.loop.now / SECOND

    def wait(self, seconds):
        over = []
        self.loop.after(seconds * SECOND + 1, lambda: over.append(True))
        self.loop.run(until=lambda: over)


class Emulated:
    now, wait = staticmethod(time.time), staticmethod(time.sleep)

    def __init__(self):
        self.sqs, self.dynamodb, self.scheduler = map(
            boto3.Session().client, ("sqs", "dynamodb", "scheduler")
        )
        self.table = f"contract-{uuid.uuid4().hex}"
        self.dynamodb.create_table(TableName=self.table, BillingMode="PAY_PER_REQUEST", **DEFINITION)

    def queue(self, suffix=".fifo", visibility=30, dead=None, most_receives=0):
        attributes = {"VisibilityTimeout": str(visibility)}
        if suffix:
            attributes |= {
                "FifoQueue": "true",
                "DeduplicationScope": "messageGroup",
                "FifoThroughputLimit": "perMessageGroupId",
            }
        if dead:
            policy = {"deadLetterTargetArn": self.arn(dead), "maxReceiveCount": most_receives}
            attributes["RedrivePolicy"] = json.dumps(policy)
        return self.sqs.create_queue(QueueName=uuid.uuid4().hex + suffix, Attributes=attributes)["QueueUrl"]

    def arn(self, url):
        return self.sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["QueueArn"])["Attributes"][
            "QueueArn"
        ]


emulator_differs = takes_minutes = pytest.mark.parametrize("aws", ["simulated"], indirect=True)


def refusal(call, *args, **kwargs):
    with pytest.raises(ClientError) as raised:
        call(*args, **kwargs)
    return raised.value.response


def code(call, *args, **kwargs):
    return refusal(call, *args, **kwargs)["Error"]["Code"].removeprefix("AWS.SimpleQueueService.")
