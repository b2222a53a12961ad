"""Each link from end to end, on a stack whose roles the emulator enforces."""

import json
import time
import uuid
from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace

import boto3
import pytest

from inturn import DeadLettered
from inturn.apps import Account, Product
from tests.links import estate
from tests.links.estate import Pad

pytestmark = pytest.mark.xdist_group("aws")

MACHINE = Path(estate.checkout.__file__).with_name("checkout.asl.json").read_text()


def until(look, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.2)
    return found


def call(key, text, **more):
    return json.dumps({"type": "Pad", "key": key, "handler": "note", "args": {"text": text}, **more})


def in_order():
    return {"MessageGroupId": "one", "MessageDeduplicationId": uuid.uuid4().hex}


def policy(**statement):
    return json.dumps({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", **statement}]})


@pytest.fixture(scope="module")
def aws(deploy):
    sqs, sns, events = map(boto3.client, ("sqs", "sns", "events"))

    def queue(name, service, **attributes):
        arn = f"arn:aws:sqs:{estate.HERE}:{name}"
        admit = policy(
            Principal={"Service": f"{service}.amazonaws.com"}, Action="sqs:SendMessage", Resource=arn
        )
        return sqs.create_queue(QueueName=name, Attributes={"Policy": admit, **attributes})["QueueUrl"], arn

    def subscribe_raw(topic, arn):
        sns.subscribe(TopicArn=topic, Protocol="sqs", Endpoint=arn, Attributes={"RawMessageDelivery": "true"})

    sns.create_topic(Name="estate-news")
    sns.create_topic(Name="estate-news.fifo", Attributes={"FifoTopic": "true"})
    raw_topic = sns.create_topic(Name="estate-raw")["TopicArn"]
    subscribe_raw(raw_topic, queue("estate-own", "sns")[1])
    events.create_event_bus(Name=estate.BUS)

    stack = deploy("tests.links.estate:app")

    from_topic, arn = queue("estate-heard.fifo", "sns", FifoQueue="true")
    subscribe_raw(stack.outputs["EventsLinkArn"], arn)
    from_bus, arn = queue("estate-heard", "events")
    pattern = json.dumps({"source": [f"inturn.{stack.name}"]})
    events.put_rule(Name="heard", EventBusName=estate.BUS, EventPattern=pattern)
    events.put_targets(Rule="heard", EventBusName=estate.BUS, Targets=[{"Id": "queue", "Arn": arn}])
    with estate.app.open(stack.url) as system:
        yield SimpleNamespace(**locals(), outputs=stack.outputs)


@pytest.fixture(scope="module")
def run_machine(aws):
    iam, machines = boto3.client("iam"), boto3.client("stepfunctions")
    trust = policy(Principal={"Service": "states.amazonaws.com"}, Action="sts:AssumeRole")
    role = iam.create_role(RoleName="estate-machine", AssumeRolePolicyDocument=trust)["Role"]["Arn"]
    send = policy(Action="sqs:SendMessage", Resource=aws.outputs["TasksLinkArn"])
    iam.put_role_policy(RoleName="estate-machine", PolicyName="send", PolicyDocument=send)

    def run(definition, *inputs):
        """Run an execution for each input, side by side."""
        text = definition.replace("${TasksLinkUrl}", aws.outputs["TasksLinkUrl"])
        arn = machines.create_state_machine(name=uuid.uuid4().hex, definition=text, roleArn=role)[
            "stateMachineArn"
        ]
        started = [machines.start_execution(stateMachineArn=arn, input=json.dumps(one)) for one in inputs]

        def ended():
            found = [machines.describe_execution(executionArn=one["executionArn"]) for one in started]
            return all(one["status"] != "RUNNING" for one in found) and found

        return until(ended)

    return run


def heard(aws, url, wanted, count):
    """The first `count` bodies in a queue that are wanted."""
    bodies = []

    def look():
        for one in aws.sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=10).get("Messages", ()):
            aws.sqs.delete_message(QueueUrl=url, ReceiptHandle=one["ReceiptHandle"])
            bodies.extend(filter(wanted, [json.loads(one["Body"])]))
        return len(bodies) >= count

    until(look)
    return bodies


def test_a_fifo_queue_keeps_its_order_drops_copies_and_sets_bad_input_aside(aws, emulator):
    private = json.dumps({"type": "Pad", "key": "queue", "handler": "erase"})
    bodies = [
        call("queue", "a", id="a"),
        "secret-1 {",
        call("queue", "b"),
        private,
        call("queue", "a", id="a"),
    ]
    for body in [*bodies, call("queue", "c")]:
        aws.sqs.send_message(QueueUrl=aws.outputs["CallsLinkUrl"], MessageBody=body, **in_order())

    until(lambda: "c" in aws.system.state(Pad, "queue").notes)
    assert aws.system.state(Pad, "queue").notes == ["a", "b", "c"]
    dead = {one.args["body"]: one for one in aws.system.dead_letters() if one.key == "Calls"}
    assert dead.keys() == {"secret-1 {", private}
    assert "Pad has no public handler 'erase'" in dead[private].failure.error
    assert "secret-1" not in emulator.log.read_text()
    for one in dead.values():
        aws.system.skip(one.type, one.key, one.id)
    assert not [one for one in aws.system.dead_letters() if one.key == "Calls"]


def test_topics_and_a_bus_feed_actors(aws):
    plain = aws.sns.publish(TopicArn=estate.NEWS, Message=call("plain", "wrapped"))
    aws.sns.publish(TopicArn=aws.raw_topic, Message=call("raw", "raw"))
    for text in "abcab":
        aws.sns.publish(TopicArn=estate.ORDERED_NEWS, Message=call("fifo", text, id=text), **in_order())
    aws.sns.publish(TopicArn=estate.ORDERED_NEWS, Message=call("fifo", "end"), **in_order())
    entry = {
        "EventBusName": estate.BUS,
        "Source": "shop.payments",
        "Detail": '{"customer": "bus", "amount": 0.1}',
    }
    aws.events.put_events(Entries=[entry | {"DetailType": kind} for kind in ("Other", "PaymentReceived")])

    assert aws.system.ticket(Pad, "plain", f"sns:{plain['MessageId']}").result(120) == 1
    assert until(lambda: aws.system.state(Pad, "raw").notes) == ["raw"]
    until(lambda: "end" in aws.system.state(Pad, "fifo").notes)
    assert aws.system.state(Pad, "fifo").notes == ["a", "b", "c", "end"]
    assert until(lambda: aws.system.state(Account, "bus").balance) == Decimal("0.1")


def test_events_reach_the_topic_in_order_and_the_bus_with_the_same_ids(aws):
    key, texts = "é" * 256, ["one", "two \uffff", "three"]
    aws.system.send_all([*(Pad.note(key, text) for text in texts), Pad.refuse(key)])

    on_topic = heard(aws, aws.from_topic, lambda event: event["key"] == key, 4)
    on_bus = heard(aws, aws.from_bus, lambda event: event["detail"]["key"] == key, 3)
    assert [event["data"] for event in on_topic[:3]] == [{"text": text} for text in texts]
    assert (on_topic[3]["name"], on_topic[3]["data"]["code"]) == ("refused", "no_thanks")
    assert sorted((event["detail"] for event in on_bus), key=lambda event: event["turn"]) == on_topic[:3]
    assert {event["detail-type"] for event in on_bus} == {"note"}


def test_the_example_ships_what_is_paid_and_releases_what_is_not(aws, run_machine):
    aws.system.send_all([Product.arrive("bolt", Decimal(5)), Account.deposit("alice", Decimal(10))])
    paid = {"order": "1", "lines": {"bolt": "2"}, "account": "alice", "price": "9.90"}
    orders = [
        paid,
        paid,
        paid | {"order": "2", "account": "bob"},
        paid | {"order": "3", "lines": {"bolt": "9"}},
    ]

    first, again, unpaid, too_many = run_machine(MACHINE, *orders)

    for execution in (first, again):
        assert json.loads(execution["output"]) == paid | {"balance": "0.10"}
    assert (unpaid["error"], json.loads(unpaid["cause"])) == ("insufficient_funds", {"short_by": "9.90"})
    assert too_many["error"] == "insufficient_stock"
    bolt = aws.system.state(Product, "bolt")
    assert (bolt.quantity, bolt.reserved, aws.system.state(Account, "alice").balance) == (
        3,
        0,
        Decimal("0.10"),
    )


def test_tasks_fail_with_codes_and_a_closed_token_blocks_nothing(aws, run_machine):
    closed = call("task", "late", id="late", token="t" * 2048)
    aws.sqs.send_message(QueueUrl=aws.outputs["TasksLinkUrl"], MessageBody=closed)
    assert aws.system.ticket(Pad, "task", "late").result(120) == 1
    with pytest.raises(DeadLettered):
        aws.system.ask(Pad.fail("task"), id="fail", timeout=120)
    aws.system.skip(Pad, "task", "fail")
    body = {"token.$": "$$.Task.Token", "type": "Pad", "key": "task"} | {
        f"{field}.$": f"$.{field}" for field in ("handler", "args", "id")
    }
    task = {
        "Type": "Task",
        "Resource": "arn:aws:states:::sqs:sendMessage.waitForTaskToken",
        "Parameters": {"QueueUrl": "${TasksLinkUrl}", "MessageBody": body},
        "End": True,
    }

    retried, *failed = run_machine(
        json.dumps({"StartAt": "Call", "States": {"Call": task}}),
        {"handler": "note", "args": {"text": "late"}, "id": "late"},
        {"handler": "note", "args": {"text": "other"}, "id": "late"},
        {"handler": "fail", "args": {}, "id": "fail"},
        {"handler": "erase", "args": {}, "id": "erase"},
    )

    assert retried["output"] == "1"
    assert [one["error"] for one in failed] == [
        "inturn.IdConflict",
        "inturn.DeadLettered",
        "inturn.InvalidValue",
    ]
    assert aws.system.state(Pad, "task").notes == ["late"]

    def is_empty():
        counts = aws.sqs.get_queue_attributes(QueueUrl=aws.outputs["TasksLinkUrl"], AttributeNames=["All"])
        return {
            counts["Attributes"][f"ApproximateNumberOfMessages{state}"] for state in ("", "NotVisible")
        } == {"0"}

    until(is_empty)
