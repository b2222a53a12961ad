"""Bodies that are not packs, and stacks that cannot be used."""

import json
import uuid

import boto3
import pytest

from inturn import InvalidValue, StoreError
from inturn.engines.aws.lookup import find_stack
from inturn.engines.aws.sqs import wire
from tests.aws.actors import Pad, app
from tests.aws.stage import StagedWorld, aws_error, throttled

pytestmark = pytest.mark.xdist_group("aws")

MESSAGE = {"type": "Pad", "key": "a", "handler": "note", "args": '{"text":"x"}', "sent_at": 1, "id": "1"}


def pack(**changes):
    return json.dumps({"inturn": 1, "nonce": "n", "type": "Pad", "key": "a", "messages": [MESSAGE | changes]})


def put(stage, body, group=None, url=None):
    stage.sqs.send_message(
        QueueUrl=url or stage.settings.mailbox_url,
        MessageBody=body,
        MessageGroupId=group or wire.group_id("Pad", "a"),
        MessageDeduplicationId=uuid.uuid4().hex,
    )


def test_bodies_that_are_not_packs_are_kept_whole_and_block_nobody(stage):
    bodies = [
        "hello",
        '{"Type": "Notification"}',
        '{"x":' + "[" * 20_000,
        pack(id=""),
        pack(id="\ud800"),
        pack(key="b"),
        pack(args="not JSON"),
        pack(args=json.dumps({"text": "x" * 70_000})),
        pack(sent_at=10**30),
    ]
    for body in bodies:
        put(stage, body)
    put(stage, pack(), group="another")
    stage.system.send(Pad.note("a", "mine"))
    assert stage.step() == []
    stage.run()

    assert stage.notes("a") == ["mine"]
    dead = list(stage.system.dead_letters())
    assert sorted(letter.args["body"] for letter in dead) == sorted([*bodies, pack()])
    assert len(stage.events("dead_letter")) == 10
    with pytest.raises(InvalidValue, match="can only be skipped"):
        stage.system.retry(dead[0].type, dead[0].key, dead[0].id)
    stage.system.skip(dead[0].type, dead[0].key, dead[0].id)
    assert len(list(stage.system.dead_letters())) == 9


def test_a_body_larger_than_an_item_is_kept_in_parts_even_through_throttling(stage):
    body = "".join(chr(0x10000 + number * 7919 % 0xF0000) for number in range(200_000))
    put(stage, body)
    stage.world.intercept("transact_write_items", throttled)
    stage.run()
    parts = sorted(stage.system.dead_letters(), key=lambda part: part.id)
    assert "".join(part.args["body"] for part in parts) == body


def test_a_pack_of_a_newer_format_holds_its_key_for_an_hour(stage):
    put(stage, json.dumps({"inturn": 4}))
    stage.system.send(Pad.note("a", "x"))
    assert stage.step() == [0, 1]
    stage.world.advance(3600)
    assert stage.step() == []
    (dead,) = stage.system.dead_letters()
    assert "format 4" in dead.failure.error


def test_an_item_of_a_newer_format_is_not_overwritten(stage):
    stage.system.ask(Pad.note("a", "1"))
    key = {"pk": {"S": wire.group_id("Pad", "a")}, "sk": {"S": "actor"}}
    newer = stage.dynamodb.get_item(TableName=stage.settings.table, Key=key)["Item"]
    newer |= {"format": {"N": "4"}, "revision": {"N": "2"}}
    stage.dynamodb.put_item(TableName=stage.settings.table, Item=newer)
    stage.system.send(Pad.note("a", "2"))
    assert stage.step() == [0]
    assert stage.dynamodb.get_item(TableName=stage.settings.table, Key=key)["Item"] == newer
    with pytest.raises(StoreError, match="Upgrade inturn"):
        stage.notes("a")


def test_the_queues_own_dead_letters_are_shown_and_moved_back(stage):
    for id in "12":
        put(stage, pack(id=id, args=json.dumps({"text": id})), url=stage.settings.mailbox_dead_url)
    stage.sqs.send_message(QueueUrl=stage.settings.delay_dead_url, MessageBody=pack(id="3"))
    assert "About 2 packs are in the mailbox's own dead-letter queue" in stage.system.status().notes[1]
    assert stage.engine.redrive() == 3
    stage.run()
    assert stage.notes("a") == ["1", "2"]
    assert len(stage.receive(stage.settings.delay_url)["Records"]) == 1
    assert len(stage.system.status().notes) == 1


@pytest.mark.parametrize(
    ("unset", "text"),
    [
        (["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"], "^no AWS credentials: set AWS_PROFILE"),
        (["AWS_DEFAULT_REGION", "AWS_REGION"], "^no AWS region: set AWS_DEFAULT_REGION"),
        ([], "^there is no stack 'absent' in us-east-1: .* `inturn deploy --stack absent`$"),
    ],
)
def test_a_stack_that_cannot_be_found_gets_one_line(emulator, monkeypatch, unset, text):
    for name in unset:
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(StoreError, match=text) as raised:
        app.open("aws://absent")
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("AccessDenied", "^AWS denied access to Call"),
        ("ExpiredToken", "^AWS does not accept these credentials"),
    ],
)
def test_denied_access_gets_one_line(real_world, code, text):
    def deny(call, request):
        raise aws_error(code)

    world = StagedWorld(real_world)
    world.intercept("describe_stacks", deny)
    with pytest.raises(StoreError, match=text):
        find_stack(world, "bank")


def test_a_bad_name_and_a_foreign_stack_are_named(emulator):
    with pytest.raises(InvalidValue, match="a stack's name is a letter"):
        app.open("aws://bank/")
    template = {"Resources": {"Queue": {"Type": "AWS::SQS::Queue"}}}
    cloudformation = boto3.client("cloudformation")
    cloudformation.create_stack(StackName="foreign", TemplateBody=json.dumps(template))
    cloudformation.get_waiter("stack_create_complete").wait(StackName="foreign", WaiterConfig={"Delay": 1})
    with pytest.raises(StoreError, match="was not made by `inturn deploy`"):
        app.open("aws://foreign")
