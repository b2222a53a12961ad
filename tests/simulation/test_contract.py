"""One set of tests for the simulated services and for the emulator, so that the two cannot drift apart.

Where the emulator is known to differ from AWS, the test is marked `emulator_differs` and holds the
simulation to what AWS documents.
"""

import json
import time
import uuid
from datetime import UTC, datetime
from random import Random

import boto3
import pytest
from botocore.exceptions import ClientError

from inturn.aws.table import DEFINITION
from inturn.core.records import SECOND
from inturn.testing.simulation.dynamodb import DynamoDb
from inturn.testing.simulation.faults import Faults, Storm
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
        network = Network(self.loop, Storm(Faults(most=0), Random(0)), lambda operation: 0)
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


@pytest.fixture(scope="module")
def emulated(emulator):
    return Emulated()


@pytest.fixture(params=["simulated", pytest.param("emulated", marks=pytest.mark.xdist_group("aws"))])
def aws(request):
    return Simulated() if request.param == "simulated" else request.getfixturevalue("emulated")


emulator_differs = takes_minutes = pytest.mark.parametrize("aws", ["simulated"], indirect=True)


def refusal(call, *args, **kwargs):
    with pytest.raises(ClientError) as raised:
        call(*args, **kwargs)
    return raised.value.response


def code(call, *args, **kwargs):
    return refusal(call, *args, **kwargs)["Error"]["Code"].removeprefix("AWS.SimpleQueueService.")


# SQS


def entry(body, group=None, dedupe=None, id=None):
    """In the group named by the body's first letter."""
    return {
        "Id": id or uuid.uuid4().hex,
        "MessageBody": body,
        "MessageGroupId": group or body[0],
        "MessageDeduplicationId": dedupe or uuid.uuid4().hex,
    }


def send(aws, url, *entries):
    entries = [entry(one) if isinstance(one, str) else one for one in entries]
    return aws.sqs.send_message_batch(QueueUrl=url, Entries=entries)


def receive(aws, url, most=10):
    response = aws.sqs.receive_message(
        QueueUrl=url, MaxNumberOfMessages=most, MessageSystemAttributeNames=["All"]
    )
    return response.get("Messages", [])


def bodies(messages):
    return [message["Body"] for message in messages]


def handles(messages, **more):
    return [{"Id": str(n), "ReceiptHandle": one["ReceiptHandle"], **more} for n, one in enumerate(messages)]


def delete(aws, url, messages):
    return aws.sqs.delete_message_batch(QueueUrl=url, Entries=handles(messages))


def hide(aws, url, messages, seconds):
    entries = handles(messages, VisibilityTimeout=seconds)
    return aws.sqs.change_message_visibility_batch(QueueUrl=url, Entries=entries)


def test_a_group_keeps_the_order_of_its_sends_and_numbers_them_upward(aws):
    url = aws.queue()
    send(aws, url, "a1", "a2")
    send(aws, url, "a3")
    messages = receive(aws, url)
    numbers = [int(message["Attributes"]["SequenceNumber"]) for message in messages]
    assert bodies(messages) == ["a1", "a2", "a3"]
    assert numbers == sorted(set(numbers))
    assert {message["Attributes"]["MessageGroupId"] for message in messages} == {"a"}
    assert abs(int(messages[0]["Attributes"]["SentTimestamp"]) / 1000 - aws.now()) < 60


def test_a_message_in_flight_blocks_its_own_group_only(aws):
    url = aws.queue()
    send(aws, url, "a1", "a2", "b1")
    first = receive(aws, url, 1)
    assert (bodies(first), bodies(receive(aws, url)), receive(aws, url)) == (["a1"], ["b1"], [])
    delete(aws, url, first)
    assert bodies(receive(aws, url)) == ["a2"]


def test_one_receive_mixes_groups(aws):
    url = aws.queue()
    send(aws, url, "a1", "b1", "a2")
    assert sorted(bodies(receive(aws, url)), key=lambda body: body[0]) == ["a1", "a2", "b1"]


def test_a_message_comes_back_first_when_its_visibility_ends_and_is_counted(aws):
    url = aws.queue(visibility=1)
    send(aws, url, "a1", "a2")
    (first,) = receive(aws, url, 1)
    aws.wait(1.1)
    again = receive(aws, url)
    counts = [message["Attributes"]["ApproximateReceiveCount"] for message in again]
    assert (bodies(again), counts) == (["a1", "a2"], ["2", "1"])
    assert again[0]["MessageId"] == first["MessageId"]
    assert again[0]["ReceiptHandle"] != first["ReceiptHandle"]


def test_a_group_stays_blocked_until_all_that_were_in_flight_are_visible(aws):
    url = aws.queue()
    send(aws, url, "a1", "a2")
    messages = receive(aws, url)
    hide(aws, url, messages[1:], 0)
    aws.wait(0)
    assert receive(aws, url) == []
    hide(aws, url, messages[:1], 0)
    aws.wait(0)
    assert bodies(receive(aws, url)) == ["a1", "a2"]


def test_an_old_handle_cannot_change_visibility(aws):
    url = aws.queue()
    send(aws, url, "a1")
    old = receive(aws, url)
    hide(aws, url, old, 0)
    aws.wait(0)
    receive(aws, url)
    assert [failure["Id"] for failure in hide(aws, url, old, 0)["Failed"]] == ["0"]
    aws.wait(0)
    assert receive(aws, url) == []


def test_a_repeated_dedupe_id_succeeds_and_is_dropped_even_after_the_delete(aws):
    url = aws.queue()
    send(aws, url, entry("a1", dedupe="same"))
    delete(aws, url, receive(aws, url))
    response = send(aws, url, entry("a2", dedupe="same"), entry("b1", dedupe="same"))
    assert (len(response["Successful"]), bodies(receive(aws, url))) == (2, ["b1"])


@takes_minutes
def test_a_dedupe_id_is_forgotten_after_five_minutes(aws):
    url = aws.queue()
    for body, pause in [("a1", 299), ("a2", 1), ("a3", 0)]:
        send(aws, url, entry(body, dedupe="same"))
        aws.wait(pause)
    assert bodies(receive(aws, url)) == ["a1", "a3"]


def test_a_message_received_too_often_moves_to_the_dead_queue_and_is_overtaken(aws):
    dead = aws.queue()
    url = aws.queue(dead=dead, most_receives=2)
    send(aws, url, "a1", "a2")
    for _ in range(2):
        messages = receive(aws, url, 1)
        assert bodies(messages) == ["a1"]
        hide(aws, url, messages, 0)
        aws.wait(0)
    assert bodies(receive(aws, url) or receive(aws, url)) == ["a2"]
    (moved,) = receive(aws, dead)
    assert (moved["Body"], moved["Attributes"]["MessageGroupId"]) == ("a1", "a")


def test_a_standard_queue_delays_a_message_and_counts_each_kind(aws):
    url = aws.queue("")
    delays = [0, 0, 0, 900]
    send(aws, url, *({"Id": str(n), "MessageBody": str(d), "DelaySeconds": d} for n, d in enumerate(delays)))
    receive(aws, url, 1)
    names = [f"ApproximateNumberOfMessages{kind}" for kind in ("", "NotVisible", "Delayed")]
    counts = aws.sqs.get_queue_attributes(QueueUrl=url, AttributeNames=names)["Attributes"]
    assert [counts[name] for name in names] == ["2", "1", "1"]
    send(aws, url, {"Id": "soon", "MessageBody": "1", "DelaySeconds": 1})
    aws.wait(1.1)
    assert sorted(bodies(receive(aws, url))) == ["0", "0", "1"]


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        ([entry("a")] * 2, "BatchEntryIdsNotDistinct"),
        ([entry("a") for _ in range(11)], "TooManyEntriesInBatchRequest"),
        ([entry("a" * 600 * KB) for _ in range(2)], "BatchRequestTooLong"),
        ([entry("a", id="no spaces")], "InvalidBatchEntryId"),
        ([], "EmptyBatchRequest"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_batch_fails_whole(aws, entries, expected):
    url = aws.queue()
    assert code(send, aws, url, *entries) == expected
    assert receive(aws, url) == []


@pytest.mark.parametrize(
    "bad", [entry("a\x00", id="bad"), entry("a\uffff", id="bad"), entry("a", id="bad") | {"DelaySeconds": 5}]
)
def test_a_bad_entry_fails_alone_and_a_later_one_of_its_group_lands(aws, bad):
    url = aws.queue()
    response = send(aws, url, "a1", bad, "a3")
    assert [(failure["Id"], failure["SenderFault"]) for failure in response["Failed"]] == [("bad", True)]
    assert bodies(receive(aws, url)) == ["a1", "a3"]


@emulator_differs
@pytest.mark.parametrize("id", ["with space", "é", "x" * 129])
def test_group_and_dedupe_ids_are_short_ascii(aws, id):
    assert len(send(aws, aws.queue(), entry("a", group=id), entry("a", dedupe=id))["Failed"]) == 2


# DynamoDB


@pytest.fixture
def pk():
    return uuid.uuid4().hex


def item(pk, sk="-", **fields):
    kinds = {str: "S", int: "N", bytes: "B"}
    values = {"pk": pk, "sk": sk} | fields
    return {name: {kinds[type(v)]: str(v) if type(v) is int else v} for name, v in values.items()}


def put(item, **more):
    return {"Put": {"Item": item, **more}}


ABSENT = {"ConditionExpression": "attribute_not_exists(pk)"}


def having(**fields):
    return {
        "ConditionExpression": " AND ".join(f"#{name} = :{name}" for name in fields),
        "ExpressionAttributeNames": {f"#{name}": name for name in fields},
        "ExpressionAttributeValues": {f":{name}": item("", **fields)[name] for name in fields},
    }


def write(aws, *actions, **more):
    actions = [{kind: body | {"TableName": aws.table} for kind, body in action.items()} for action in actions]
    return aws.dynamodb.transact_write_items(TransactItems=actions, **more)


def read(aws, *keys, consistent=True):
    request = {aws.table: {"Keys": list(keys), "ConsistentRead": consistent}}
    response = aws.dynamodb.batch_get_item(RequestItems=request)
    assert not response["UnprocessedKeys"]
    return sorted(response["Responses"][aws.table], key=lambda found: found["sk"]["S"])


def reasons(aws, *actions):
    response = refusal(write, aws, *actions)
    assert response["Error"]["Code"] == "TransactionCanceledException"
    return [reason["Code"] for reason in response["CancellationReasons"]]


def listed(aws, partition, condition="", *, more=None, **values):
    return aws.dynamodb.query(
        TableName=aws.table,
        IndexName="listed",
        KeyConditionExpression="#p = :p" + condition,
        ExpressionAttributeNames={"#p": "list"} | ({"#s": "place"} if condition else {}),
        ExpressionAttributeValues={f":{name}": {"S": v} for name, v in (values | {"p": partition}).items()},
        **(more or {}),
    )


def places(response):
    return [found["place"]["S"] for found in response["Items"]]


def test_items_come_back_as_written_and_absent_keys_are_left_out(aws, pk):
    items = [item(pk, "a", text="é😀", number=10**37, data=b"\x00\xff"), item(pk, "b", text="")]
    write(aws, *map(put, items))
    assert read(aws, item(pk, "b"), item(pk, "c"), item(pk, "a")) == items


def test_one_failed_condition_cancels_all_and_the_reasons_line_up(aws, pk):
    write(aws, put(item(pk, "a", version=1)))
    actions = put(item(pk, "b"), **ABSENT), put(item(pk, "a", version=2), **ABSENT), put(item(pk, "c"))
    assert reasons(aws, *actions) == ["None", "ConditionalCheckFailed", "None"]
    assert read(aws, *(item(pk, sk) for sk in "abc")) == [item(pk, "a", version=1)]


@pytest.mark.parametrize(
    "fields", [{"version": 2}, {"version": "1"}, {"other": 1}, {"version": 1, "status": "done"}], ids=str
)
def test_an_equality_needs_every_attribute_with_its_type_and_value(aws, pk, fields):
    write(aws, put(item(pk, version=1, status="dead")))
    assert reasons(aws, put(item(pk), **having(**fields))) == ["ConditionalCheckFailed"]
    write(aws, put(item(pk, version=2), **having(version=1, status="dead")))
    assert read(aws, item(pk)) == [item(pk, version=2)]


def test_a_check_changes_nothing_and_a_delete_needs_no_item(aws, pk):
    write(aws, put(item(pk, "a", version=1)), put(item(pk, "b")))
    check = {"ConditionCheck": {"Key": item(pk, "a"), **having(version=1)}}
    write(aws, check, {"Delete": {"Key": item(pk, "b")}}, {"Delete": {"Key": item(pk, "c")}})
    assert read(aws, *(item(pk, sk) for sk in "abc")) == [item(pk, "a", version=1)]


def test_a_token_makes_a_repeat_succeed_and_do_nothing(aws, pk):
    first = put(item(pk, version=1), **ABSENT)
    write(aws, first, ClientRequestToken=pk)
    write(aws, put(item(pk, version=2)))
    write(aws, first, ClientRequestToken=pk)
    assert read(aws, item(pk)) == [item(pk, version=2)]
    assert code(write, aws, put(item(pk)), ClientRequestToken=pk) == "IdempotentParameterMismatchException"


@takes_minutes
def test_a_token_is_forgotten_after_ten_minutes(aws, pk):
    write(aws, put(item(pk), **ABSENT), ClientRequestToken=pk)
    aws.wait(600)
    assert code(write, aws, put(item(pk), **ABSENT), ClientRequestToken=pk) == "TransactionCanceledException"


BAD_WRITES = {
    "101 actions": lambda pk: [put(item(pk, str(n))) for n in range(101)],
    "over 4 MB": lambda pk: [put(item(pk, str(n), text="x" * 390 * KB)) for n in range(11)],
    "one item twice": lambda pk: [put(item(pk)), {"ConditionCheck": {"Key": item(pk), **ABSENT}}],
    "item over 400 KB": lambda pk: [put(item(pk, text="é" * 200 * KB))],
    "long partition key": lambda pk: [put(item("x" * 2049))],
    "long sort key": lambda pk: [put(item(pk, "é" * 513))],
    "empty key": lambda pk: [put(item(pk, ""))],
    "empty index key": lambda pk: [put(item(pk, list="", place="a"))],
    "39 digits": lambda pk: [put(item(pk, number=10**38 + 1))],
    "unused value": lambda pk: [put(item(pk), **having(version=1) | ABSENT)],
}


@pytest.mark.parametrize("name", BAD_WRITES)
def test_a_write_past_a_limit_is_refused(aws, pk, name):
    assert code(write, aws, *BAD_WRITES[name](pk)) == "ValidationException"


def test_an_index_key_of_another_type_is_refused(aws, pk):
    refusal(write, aws, put(item(pk, list="a", place=1)))
    assert read(aws, item(pk)) == []


def test_a_write_at_the_limits_is_taken(aws, pk):
    actions = [put(item(pk, str(n), text="x" * (399 * KB if n < 10 else 1))) for n in range(100)]
    write(aws, *actions)
    assert len(read(aws, *(item(pk, str(n)) for n in range(100)))) == 100


@pytest.mark.parametrize("keys", [range(101), [1, 1]], ids=["101 keys", "a key twice"])
def test_a_bad_batch_read_is_refused(aws, pk, keys):
    assert code(read, aws, *(item(pk, str(n)) for n in keys)) == "ValidationException"


def test_an_index_is_sparse_sorted_by_bytes_and_holds_keys_only(aws, pk):
    order = ["B", "a", "a b", "é", "\uffff", "😀"]
    items = [item(pk, str(n), list=pk, place=place, text="x") for n, place in enumerate(reversed(order))]
    write(aws, *map(put, items), put(item(pk, "unlisted", list=pk)))
    assert places(listed(aws, pk)) == order
    assert listed(aws, pk)["Items"][0] == item(pk, "5", list=pk, place="B")
    assert places(listed(aws, pk, " AND #s > :low", low="a")) == order[2:]
    assert places(listed(aws, pk, " AND #s BETWEEN :low AND :high", low="a", high="é")) == order[1:4]
    write(aws, put(item(pk, "5")))
    assert places(listed(aws, pk)) == order[1:]
    assert code(listed, aws, pk, more={"ConsistentRead": True}) == "ValidationException"


def test_pages_cover_every_item_once_even_with_equal_index_keys(aws, pk):
    write(aws, *(put(item(pk, str(n), list=pk, place="ab"[n // 3])) for n in range(5)))
    pages = [listed(aws, pk, more={"Limit": 2})]
    while "LastEvaluatedKey" in pages[-1]:
        pages.append(listed(aws, pk, more={"Limit": 2, "ExclusiveStartKey": pages[-1]["LastEvaluatedKey"]}))
    assert [places(page) for page in pages] == [["a", "a"], ["a", "b"], ["b"]]
    assert sorted(found["sk"]["S"] for page in pages for found in page["Items"]) == list("01234")


@emulator_differs
def test_indexes_and_eventual_reads_lag(aws, pk):
    aws.lag = SECOND
    write(aws, put(item(pk, list=pk, place="a")))
    assert (len(read(aws, item(pk))), read(aws, item(pk), consistent=False), places(listed(aws, pk))) == (
        1,
        [],
        [],
    )
    aws.wait(1)
    assert (len(read(aws, item(pk), consistent=False)), places(listed(aws, pk))) == (1, ["a"])


# Scheduler


def schedule(aws, name, url, seconds):
    at = datetime.fromtimestamp(aws.now() + seconds, UTC)
    return aws.scheduler.create_schedule(
        Name=name,
        GroupName="default",
        ScheduleExpression=f"at({at:%Y-%m-%dT%H:%M:%S})",
        FlexibleTimeWindow={"Mode": "OFF"},
        ActionAfterCompletion="DELETE",
        Target={"Arn": aws.arn(url), "RoleArn": "arn:aws:iam::000000000000:role/contract", "Input": "wake"},
    )


def test_a_schedule_name_that_exists_is_a_conflict(aws, pk):
    url = aws.queue("")
    schedule(aws, pk, url, 86400)
    assert code(schedule, aws, pk, url, 86400) == "ConflictException"


@takes_minutes
def test_a_schedule_fires_into_its_queue_and_frees_its_name(aws, pk):
    url = aws.queue("")
    schedule(aws, pk, url, 3600)
    aws.wait(3599)
    assert receive(aws, url) == []
    aws.wait(1)
    assert bodies(receive(aws, url)) == ["wake"]
    assert schedule(aws, pk, url, 3600)["ScheduleArn"].endswith(pk)
