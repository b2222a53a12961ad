import uuid
from contextlib import contextmanager

import pytest

from inturn.engines.aws.dynamodb import app_record, identity, table
from inturn.engines.aws.settings import Settings
from inturn.engines.aws.world import World
from tests.aws import actors
from tests.aws.stage import Stage


@pytest.fixture(scope="session")
def real_world(emulator):
    return World()


@pytest.fixture
def stage(real_world):
    with staged(real_world) as stage:
        yield stage


@contextmanager
def staged(real_world):
    sqs, dynamodb, name = real_world.client("sqs"), real_world.client("dynamodb"), f"t{uuid.uuid4().hex}"
    dynamodb.create_table(TableName=name, BillingMode="PAY_PER_REQUEST", **table.DEFINITION)
    real_world.client("scheduler").create_schedule_group(Name=name)
    fifo = {"FifoQueue": "true", "VisibilityTimeout": "600"}
    urls = {
        "mailbox_url": sqs.create_queue(QueueName=f"{name}.fifo", Attributes=fifo)["QueueUrl"],
        "mailbox_dead_url": sqs.create_queue(QueueName=f"{name}-dead.fifo", Attributes=fifo)["QueueUrl"],
        "delay_url": sqs.create_queue(QueueName=f"{name}-delay")["QueueUrl"],
        "delay_dead_url": sqs.create_queue(QueueName=f"{name}-delay-dead")["QueueUrl"],
    }
    for shared in (actors.runs, actors.failing, actors.hanging):
        shared.clear()
    settings = Settings(
        stack=name,
        app="tests.aws.actors:app",
        table=name,
        delay_arn=f"arn:aws:sqs:us-east-1:000000000000:{name}-delay",
        schedule_group=name,
        scheduler_role_arn="arn:aws:iam::000000000000:role/scheduler",
        **urls,
    )
    # As on any stack that has had a delivery. Otherwise the first commits of each test would be these.
    identity.set_once(real_world, table.Table(real_world, name), identity.default(settings))
    app_record.adopt(real_world, table.Table(real_world, name), actors.app._catalog, {})
    yield Stage(real_world, settings)
    dynamodb.delete_table(TableName=name)
    real_world.client("scheduler").delete_schedule_group(Name=name)
    for url in urls.values():
        sqs.delete_queue(QueueUrl=url)
