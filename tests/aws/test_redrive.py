"""The dead-letter queues of links, and looking up the stack's outputs that name them."""

import base64

import msgspec
import pytest

from inturn import StoreError, System
from inturn.engines.aws import lookup, settings
from inturn.engines.aws.engine import AwsEngine
from inturn.links.incoming import unwrap
from tests.aws.actors import app
from tests.aws.stage import denied, throttled

pytestmark = pytest.mark.xdist_group("aws")


def take(stage, url):
    """The messages of a queue, as a link's function sees them."""
    messages = stage.sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=10, MessageAttributeNames=["All"])[
        "Messages"
    ]
    seen = []
    for message in messages:
        attributes = {
            name: {
                "dataType": one["DataType"],
                "stringValue": one.get("StringValue"),
                "binaryValue": base64.b64encode(one.get("BinaryValue", b"")).decode(),
            }
            for name, one in message.get("MessageAttributes", {}).items()
        }
        record = {"messageId": message["MessageId"], "body": message["Body"], "messageAttributes": attributes}
        seen.append(unwrap(record))
    return seen


@pytest.mark.parametrize("suffix", ["", ".fifo"])
def test_a_links_dead_messages_are_shown_and_moved_back_with_their_ids(stage, suffix):
    kind = {"FifoQueue": "true"} if suffix else {}
    url, dead_url = (
        stage.sqs.create_queue(QueueName=f"{stage.settings.stack}-{name}{suffix}", Attributes=kind)[
            "QueueUrl"
        ]
        for name in ("in", "in-dead")
    )
    attributes = {f"a{number}": {"DataType": "String", "StringValue": "é"} for number in range(9)}
    attributes["raw"] = {"DataType": "Binary", "BinaryValue": b"\x00\xff"}
    sent = []
    for body in ("first", '{"MessageBody": "second", "QueueUrl": "not a schedule"}'):
        fifo = {"MessageGroupId": "g", "MessageDeduplicationId": body[:3]} if suffix else {}
        answer = stage.sqs.send_message(
            QueueUrl=dead_url, MessageBody=body, MessageAttributes=attributes, **fifo
        )
        sent.append(
            (f"sqs:{answer['MessageId']}", body, dict.fromkeys(attributes, "é") | {"raw": b"\x00\xff"})
        )

    def engine(source, target):
        outputs = {"PayLinkDeadUrl": source, "PayLinkUrl": target}
        return AwsEngine(stage.caller, stage.settings, app._catalog, outputs=lambda: outputs)

    at_once = [lambda call, request: call(**request | {"WaitTimeSeconds": 0})] * 20
    stage.caller.intercept("receive_message", *at_once)
    notes = System(engine(dead_url, url), app._catalog).status().notes
    assert "About 2 messages are in the Pay link's own dead-letter queue" in notes[1]
    for source, target in (dead_url, url), (url, dead_url), (dead_url, url):  # as if it died a second time
        assert engine(source, target).redrive() == 2
    assert [(one.id, one.body, one.attributes) for one in take(stage, url)] == sent


def test_status_names_a_dead_queue_that_it_may_not_count(stage):
    stage.caller.intercept("get_queue_attributes", denied, denied)
    notes = stage.system.status().notes
    assert notes[1].startswith("Could not count the mailbox's own dead-letter queue: AWS denied access")


@pytest.fixture
def described(stage):
    """A fault for DescribeStacks that answers with the stage's settings."""
    outputs = [
        {"OutputKey": key, "OutputValue": str(value)}
        for key, value in msgspec.to_builtins(stage.settings).items()
    ]
    yield lambda call, request: {"Stacks": [{"Outputs": outputs, "StackStatus": "CREATE_COMPLETE"}]}
    lookup.forget()


def test_a_stack_is_looked_up_once_in_half_a_minute_and_for_each_region(stage, described, monkeypatch):
    world, name = stage.world, stage.settings.stack
    world.intercept("describe_stacks", *[described] * 3)

    def calls():
        assert lookup.find_stack(world, name) == stage.settings
        return len(world.requests("describe_stacks"))

    assert [calls(), calls(), calls()] == [1, 1, 1]
    world.advance(30)
    assert calls() == 2
    monkeypatch.setenv("AWS_DEFAULT_REGION", "eu-west-1")
    assert calls() == 3


def test_a_throttled_lookup_is_repeated_for_a_while(stage, described):
    stage.world.intercept("describe_stacks", throttled, throttled, described, *[throttled] * 100)
    assert lookup.find_stack(stage.world, stage.settings.stack) == stage.settings
    with pytest.raises(StoreError, match="Throttling"):
        lookup.find_stack(stage.world, "another")


def test_a_process_with_the_stacks_variables_needs_no_lookup(stage, monkeypatch):
    for output, value in msgspec.to_builtins(stage.settings).items():
        monkeypatch.setenv(settings.VARIABLES[output], str(value))
    assert (lookup.find_stack(stage.world, stage.settings.stack), stage.world.calls) == (stage.settings, [])
    with pytest.raises(StoreError, match="there is no stack 'another'"):
        lookup.find_stack(stage.world.real, "another")
