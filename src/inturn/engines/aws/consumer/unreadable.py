"""A body that is not a pack is stored whole as a dead letter, so that it does not block its group."""

from collections.abc import Iterator
from contextlib import suppress

import msgspec

from inturn.core.codec import encode
from inturn.core.outcomes import FailureRecord
from inturn.core.records import Envelope, ReceiptRecord
from inturn.engines.aws.dynamodb.items import StoredReceipt, dump_receipt
from inturn.engines.aws.dynamodb.table import ABSENT, Stale, Table, put
from inturn.engines.aws.sqs.batch import SqsRecord
from inturn.engines.aws.telemetry import Telemetry

# The actor type of these dead letters, which no class can have as its name.
# The key is the SQS message group, and the id is the SQS message id.
TYPE = "inturn:unreadable"

# An SQS body may be larger than a DynamoDB item, so a long one is stored in parts.
_PART_CHARACTERS = 80_000


def store(table: Table, telemetry: Telemetry, record: SqsRecord, why: str, now: int) -> None:
    for receipt in as_dead_letters(record, why, now):
        with suppress(Stale):  # stored by an earlier delivery
            table.commit([put(dump_receipt(StoredReceipt(receipt)), ABSENT)])
        telemetry.died(receipt.message)


def part_id(sqs_id: str, number: int, count: int) -> str:
    return sqs_id if count == 1 else f"{sqs_id}/{number}-of-{count}"


def text_of(dead: ReceiptRecord) -> str:
    """The body, or the part of one, that such a dead letter holds."""
    return msgspec.json.decode(dead.message.args, type=dict[str, str]).get("body", "")


def as_dead_letters(record: SqsRecord, why: str, now: int) -> Iterator[ReceiptRecord]:
    starts = range(0, len(record.body) or 1, _PART_CHARACTERS)
    for number, start in enumerate(starts, 1):
        id = part_id(record.id, number, len(starts))
        args = encode({"body": record.body[start : start + _PART_CHARACTERS]}).decode()
        message = Envelope(TYPE, record.group or "none", "unreadable", args, record.sent_at, id)
        yield ReceiptRecord(message, "dead", 0, now, encode(FailureRecord(why[:500])).decode())
