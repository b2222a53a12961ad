"""SQS, and the Scheduler that feeds it."""

import uuid
from datetime import UTC, datetime

import pytest

from tests.simulation.contract.services import KB, code, emulator_differs, takes_minutes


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
