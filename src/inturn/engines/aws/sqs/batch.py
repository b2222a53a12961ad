"""A batch of SQS records in the form that Lambda gives them, and the answer that Lambda wants."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import Struct

from inturn.core.records import SECOND
from inturn.core.retry import LONGEST_BACKOFF
from inturn.core.turns import LONGEST_BACKOFF_FOR_CODE, WAIT_FOR_CODE
from inturn.engines.aws.errors import AwsError, explained
from inturn.engines.aws.sqs.sender import BATCH_ENTRIES
from inturn.engines.aws.telemetry import Telemetry
from inturn.engines.aws.world import World

LambdaEvent = Mapping[str, Any]
BatchResponse = dict[str, list[dict[str, str]]]

NEWER_FORMAT_BACKOFF_SECONDS = LONGEST_BACKOFF_FOR_CODE // SECOND
LONGEST_BACKOFF_SECONDS = LONGEST_BACKOFF // SECOND


class SqsRecord(Struct, frozen=True):
    id: str
    handle: str  # SQS's receipt handle, which is unrelated to a message's receipt
    body: str
    group: str
    receives: int  # how often SQS has delivered it, with this time
    sent_at: int

    @property
    def backoff_seconds(self) -> int:
        """The wait after an AWS failure. It starts at a second, and 1,000 deliveries take three days."""
        return min(self.receives, LONGEST_BACKOFF_SECONDS)

    def may_wait_for_newer_code(self, now: int) -> bool:
        return now < self.sent_at + WAIT_FOR_CODE


def read_records(event: LambdaEvent) -> list[SqsRecord]:
    return [
        SqsRecord(
            record["messageId"],
            record["receiptHandle"],
            record["body"],
            record["attributes"].get("MessageGroupId", ""),
            int(record["attributes"]["ApproximateReceiveCount"]),
            int(record["attributes"]["SentTimestamp"]) * 1000,
        )
        for record in event["Records"]
    ]


def receive(world: World, url: str, wait_seconds: int) -> LambdaEvent:
    """Receive one batch, in the form in which Lambda would pass it to a function."""
    return as_event(receive_messages(world, url, wait_seconds))


def receive_messages(world: World, url: str, wait_seconds: int, **more: object) -> list[dict[str, Any]]:
    """Receive one batch, as SQS gives it. `more` are further arguments of ReceiveMessage."""
    with explained():
        answer = world.client("sqs").receive_message(
            QueueUrl=url,
            MaxNumberOfMessages=BATCH_ENTRIES,
            WaitTimeSeconds=wait_seconds,
            MessageSystemAttributeNames=["All"],
            **more,
        )
    return list(answer.get("Messages", ()))


def as_event(messages: Sequence[Mapping[str, Any]]) -> LambdaEvent:
    names = {
        "messageId": "MessageId",
        "receiptHandle": "ReceiptHandle",
        "body": "Body",
        "attributes": "Attributes",
    }
    return {"Records": [{to: one[name] for to, name in names.items()} for one in messages]}


def source_url(record: Mapping[str, Any], neighbour_url: str) -> str:
    """The URL of the queue that a record of a Lambda event came from, given that of any queue in its region."""
    account, name = record["eventSourceARN"].split(":")[-2:]
    return f"{neighbour_url.rsplit('/', 2)[0]}/{account}/{name}"


def acknowledge(world: World, url: str, records: Sequence[SqsRecord]) -> None:
    """Delete records from their queue. If SQS fails to delete one, it comes again, which is safe."""
    if records:
        entries = [{"Id": str(number), "ReceiptHandle": one.handle} for number, one in enumerate(records)]
        with explained():
            world.client("sqs").delete_message_batch(QueueUrl=url, Entries=entries)


def return_to_queue(
    world: World, url: str, records: Sequence[tuple[SqsRecord, int]], telemetry: Telemetry | None = None
) -> BatchResponse:
    """Make each record come again after its number of seconds, and return the response that tells Lambda."""
    entries = [
        {"Id": str(number), "ReceiptHandle": record.handle, "VisibilityTimeout": seconds}
        for number, (record, seconds) in enumerate(records)
    ]
    for start in range(0, len(entries), BATCH_ENTRIES):
        try:
            with explained():
                world.client("sqs").change_message_visibility_batch(
                    QueueUrl=url, Entries=entries[start : start + BATCH_ENTRIES]
                )
        except AwsError as error:  # they only come later, when the queue's own time-out ends
            if telemetry:
                telemetry.aws_failed("backoff_failed", error)
    return {"batchItemFailures": [{"itemIdentifier": record.id} for record, _ in records]}
