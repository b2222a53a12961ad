"""The queues' own dead-letter queues: which a stack has, and how their messages are moved back."""

import base64
from collections.abc import Mapping
from typing import Any, NamedTuple

import msgspec

from inturn.core.codec import encode
from inturn.engines.aws.settings import Settings
from inturn.engines.aws.sqs import batch
from inturn.engines.aws.sqs.batch import SqsRecord
from inturn.engines.aws.sqs.sender import Sender, fifo_entry
from inturn.engines.aws.world import World, token
from inturn.links.incoming import REDRIVEN_ATTRIBUTE, Redriven

_OUTPUT_ENDING = "DeadUrl"


class DeadQueue(NamedTuple):
    """Where SQS puts the messages that the queue at `target` has given up."""

    name: str  # as in the stack's outputs: `Mailbox`, `Delay`, `Files`, or a link's name and `Link`
    url: str
    target: str

    @property
    def contents(self) -> str:
        return "packs" if self.name in ("Mailbox", "Delay") else "messages"

    @property
    def title(self) -> str:
        if self.name.endswith("Link"):
            return f"{self.name.removesuffix('Link')} link"
        return "mailbox" if self.name == "Mailbox" else f"{self.name.lower()} queue"


class _FailedSchedule(msgspec.Struct, rename="pascal"):
    message_body: str
    queue_url: str


def dead_queues(settings: Settings, outputs: Mapping[str, str]) -> list[DeadQueue]:
    """All of a stack's: each pair of outputs `NAMEDeadUrl` and `NAMEUrl` is one."""
    urls = {**msgspec.to_builtins(settings), **outputs}
    names = [output.removesuffix(_OUTPUT_ENDING) for output in urls if output.endswith(_OUTPUT_ENDING)]
    return [
        DeadQueue(name, urls[name + _OUTPUT_ENDING], urls[f"{name}Url"])
        for name in names
        if f"{name}Url" in urls
    ]


def unwrap_schedule(body: str) -> str:
    """The pack in a dead letter of EventBridge Scheduler. Any other body is returned as it is.

    The Scheduler stores the whole SendMessage request that failed, and not only the message.
    """
    try:
        return msgspec.json.decode(body, type=_FailedSchedule).message_body
    except (msgspec.MsgspecError, ValueError, RecursionError):
        return body


def move_back(world: World, sender: Sender, queue: DeadQueue) -> int:
    """Move all messages of a dead-letter queue back, behind newer ones. Return how many there were."""
    moved = 0
    while messages := _receive(world, queue.url):
        event = batch.as_event(messages)
        records = batch.read_records(event)
        for record, message in zip(records, messages, strict=True):  # one by one, to keep their order
            sender.send_entries(queue.target, [_entry(world, queue, record, message)])
        batch.acknowledge(world, queue.url, records)
        moved += len(records)
    return moved


def _receive(world: World, url: str) -> list[dict[str, Any]]:
    return batch.receive_messages(world, url, 1, MessageAttributeNames=["All"])


def _entry(world: World, queue: DeadQueue, record: SqsRecord, message: Mapping[str, Any]) -> dict[str, Any]:
    body = unwrap_schedule(record.body) if queue.name == "Delay" else record.body
    entry = {"MessageBody": body}
    if queue.target.endswith(".fifo"):
        entry = fifo_entry(body, record.group, token(world))
    if not queue.name.endswith("Link"):
        return entry
    # Rule: a link's message keeps its first SQS id when it is moved back.
    # That id may be the id of its call, and the call may already have had its turn.
    # Test: test_a_links_dead_messages_are_shown_and_moved_back_with_their_ids[.fifo]
    attribute = {"DataType": "String", "StringValue": _first_delivery(record, message)}
    return entry | {"MessageAttributes": {REDRIVEN_ATTRIBUTE: attribute}}


def _first_delivery(record: SqsRecord, message: Mapping[str, Any]) -> str:
    """A message's id and attributes as one text. SQS allows ten attributes, so there may be no room for more."""
    attributes = message.get("MessageAttributes", {})
    if REDRIVEN_ATTRIBUTE in attributes:
        return str(attributes[REDRIVEN_ATTRIBUTE].get("StringValue"))
    as_in_lambda = {
        name: {
            "dataType": one["DataType"],
            "stringValue": one.get("StringValue", ""),
            "binaryValue": base64.b64encode(one.get("BinaryValue", b"")).decode(),
        }
        for name, one in attributes.items()
    }
    return encode(Redriven(record.id, as_in_lambda)).decode()
