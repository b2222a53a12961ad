"""SQS: FIFO and standard queues. Method and argument names are boto3's."""

from __future__ import annotations

import heapq
import itertools
import math
import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random
from typing import Any

from inturn.core.records import SECOND
from inturn.testing.simulation.loop import MILLISECOND, MINUTE, Loop
from inturn.testing.simulation.wire import Json, ServiceError, require

DEDUPE_WINDOW = 5 * MINUTE
MOST_BYTES = 1024 * 1024
MOST_ENTRIES = 10
MOST_DELAY_SECONDS = 900
MOST_VISIBILITY_SECONDS = 12 * 3600

_ID = re.compile(r"[!-~]{1,128}")
_ENTRY_ID = re.compile(r"[A-Za-z0-9_-]{1,80}")
_FORBIDDEN = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_INVALID = "InvalidParameterValue"


@dataclass(eq=False)
class Stored:
    """A message in a queue."""

    number: int
    body: str
    group: str  # in a standard queue, each message is a group of its own
    dedupe_id: str
    sent_at: int
    receives: int = 0
    first_received_at: int = 0
    hidden_until: int | None = None

    @property
    def id(self) -> str:
        return f"m{self.number}"

    @property
    def handle(self) -> str:
        return f"{self.id}/{self.receives}"


@dataclass
class _Group:
    messages: deque[Stored] = field(default_factory=deque)
    hidden: int = 0


class Queue:
    """Deduplicates per group, as a high-throughput queue does. Messages never expire."""

    def __init__(self, sqs: Sqs, name: str, visibility: int, dead: Queue | None, most_receives: int) -> None:
        self.name, self.fifo = name, name.endswith(".fifo")
        self.url = f"https://sqs.simulated.invalid/000000000000/{name}"
        self.arn = f"arn:aws:sqs:us-east-1:000000000000:{name}"
        self.visibility, self.dead, self.most_receives = visibility, dead, most_receives
        self.messages: dict[str, Stored] = {}
        self.on_ready: Callable[[], None] = lambda: None
        self._loop, self._random, self._numbers = sqs.loop, sqs.random, sqs.numbers
        self._groups: dict[str, _Group] = {}
        self._free: list[tuple[int, str]] = []  # a heap of each free group's oldest message; may be outdated
        self._seen: dict[tuple[str, str], Stored] = {}

    def put(self, body: str, group: str = "", dedupe_id: str = "", delay: int = 0) -> Stored:
        if self.fifo:
            first = self._seen.get((group, dedupe_id))
            if first and self._loop.now < first.sent_at + DEDUPE_WINDOW:
                return first
        number = next(self._numbers)
        message = Stored(number, body, group if self.fifo else str(number), dedupe_id, self._loop.now)
        if self.fifo:
            self._seen[group, dedupe_id] = message
        self.messages[message.id] = message
        self._groups.setdefault(message.group, _Group()).messages.append(message)
        if delay:
            self.hide(message, delay)
        elif len(self._groups[message.group].messages) == 1:
            self._offer(message.group)
        return message

    def receive(self, most: int, most_per_group: int = MOST_ENTRIES, room: float = math.inf) -> list[Stored]:
        """The oldest messages of the groups that have none in flight, with bodies of up to `room` in all."""
        taken: list[Stored] = []
        while self._free and len(taken) < most:
            number, name = heapq.heappop(self._free)
            group = self._groups.get(name)
            if group is None or group.hidden or group.messages[0].number != number:
                continue
            for message in list(itertools.islice(group.messages, min(most - len(taken), most_per_group))):
                if self.dead and message.receives >= self.most_receives:
                    self.dead.put(message.body, message.group, message.id)
                    self.delete(message)
                    continue
                if (room := room - len(message.body)) < 0:
                    self._offer(name)
                    return taken
                message.receives += 1
                message.first_received_at = message.first_received_at or self._loop.now
                self.hide(message, self.visibility)
                taken.append(message)
        return taken

    def hide(self, message: Stored, duration: int) -> None:
        if message.hidden_until is None:
            self._groups[message.group].hidden += 1
        until = message.hidden_until = self._loop.now + duration

        def reveal() -> None:
            if message.hidden_until == until:
                self._reveal(message)
                self._offer(message.group)

        self._loop.after(duration, reveal)

    def delete(self, message: Stored) -> None:
        if self.messages.pop(message.id, None) is None:
            return
        self._reveal(message)
        group = self._groups[message.group]
        group.messages.remove(message)
        if group.messages:
            self._offer(message.group)
        else:
            del self._groups[message.group]

    def acknowledge(self, handle: str) -> None:
        """Delete by receipt handle. As in SQS, the handle of an earlier receive may or may not work."""
        message = self.messages.get(handle.partition("/")[0])
        if message and (message.handle == handle or self._random.random() < 0.5):
            self.delete(message)

    def attributes(self, message: Stored) -> dict[str, str]:
        attributes = {
            "ApproximateReceiveCount": str(message.receives),
            "SentTimestamp": str(message.sent_at // MILLISECOND),
            "ApproximateFirstReceiveTimestamp": str(message.first_received_at // MILLISECOND),
            "SenderId": "SIMULATED",
        }
        if self.fifo:
            attributes["SequenceNumber"] = _sequence_number(message)
            attributes["MessageGroupId"] = message.group
            attributes["MessageDeduplicationId"] = message.dedupe_id
        return attributes

    def _reveal(self, message: Stored) -> None:
        if message.hidden_until is not None:
            message.hidden_until = None
            self._groups[message.group].hidden -= 1

    def _offer(self, name: str) -> None:
        group = self._groups[name]
        if not group.hidden:
            heapq.heappush(self._free, (group.messages[0].number, name))
            self.on_ready()


class Sqs:
    """`arrivals` gives, for each delayed message, how long after its delay it comes: once or more."""

    def __init__(self, loop: Loop, random: Random, arrivals: Callable[[], list[int]] = lambda: [0]) -> None:
        self.loop, self.random, self._arrivals = loop, random, arrivals
        self.numbers = itertools.count(1)
        self.queues: dict[str, Queue] = {}  # by URL
        self.count_lag = 0  # how long a new message is missing from the counts

    def add_queue(
        self, name: str, visibility_seconds: int = 30, dead: Queue | None = None, most_receives: int = 0
    ) -> Queue:
        queue = Queue(self, name, visibility_seconds * SECOND, dead, most_receives)
        self.queues[queue.url] = queue
        return queue

    def send_message(
        self,
        *,
        QueueUrl: str,
        MessageBody: str,
        MessageGroupId: str | None = None,
        MessageDeduplicationId: str | None = None,
        DelaySeconds: int = 0,
    ) -> Json:
        queue = self._queue(QueueUrl)
        require(not _FORBIDDEN.search(MessageBody), "a character is not allowed", "InvalidMessageContents")
        require(0 < len(MessageBody.encode()) <= MOST_BYTES, "a body is 1 byte to 1 MiB", _INVALID)
        require(0 <= DelaySeconds <= MOST_DELAY_SECONDS, "DelaySeconds is 0 to 900", _INVALID)
        if not queue.fifo:
            require(MessageDeduplicationId is None, "only FIFO queues deduplicate", _INVALID)
            delays = (
                [max(DelaySeconds * SECOND + late, 0) for late in self._arrivals()] if DelaySeconds else [0]
            )
            copies = [queue.put(MessageBody, delay=delay) for delay in delays]
            return {"MessageId": copies[0].id}
        require(not DelaySeconds, "a FIFO queue has no delay per message", _INVALID)
        require(MessageGroupId is not None, "MessageGroupId is missing", "MissingParameter")
        group, dedupe_id = MessageGroupId or "", MessageDeduplicationId or ""
        require(_ID.fullmatch(group) and _ID.fullmatch(dedupe_id), f"ids must match {_ID.pattern}", _INVALID)
        message = queue.put(MessageBody, group, dedupe_id)
        return {"MessageId": message.id, "SequenceNumber": _sequence_number(message)}

    def send_message_batch(self, *, QueueUrl: str, Entries: list[Json]) -> Json:
        size = sum(len(entry["MessageBody"].encode(errors="replace")) for entry in Entries)
        require(size <= MOST_BYTES, "a batch is at most 1 MiB", "AWS.SimpleQueueService.BatchRequestTooLong")
        return _batch(self.send_message, QueueUrl, Entries)

    def receive_message(
        self, *, QueueUrl: str, MaxNumberOfMessages: int = 1, VisibilityTimeout: int | None = None, **_: Any
    ) -> Json:
        """Returns at once, and with every system attribute."""
        require(1 <= MaxNumberOfMessages <= MOST_ENTRIES, "MaxNumberOfMessages is 1 to 10", _INVALID)
        queue = self._queue(QueueUrl)
        found = []
        for message in queue.receive(MaxNumberOfMessages):
            if VisibilityTimeout is not None:
                queue.hide(message, VisibilityTimeout * SECOND)
            found.append(
                {
                    "MessageId": message.id,
                    "ReceiptHandle": message.handle,
                    "Body": message.body,
                    "Attributes": queue.attributes(message),
                }
            )
        return {"Messages": found} if found else {}

    def delete_message(self, *, QueueUrl: str, ReceiptHandle: str) -> Json:
        self._queue(QueueUrl).acknowledge(ReceiptHandle)
        return {}

    def delete_message_batch(self, *, QueueUrl: str, Entries: list[Json]) -> Json:
        return _batch(self.delete_message, QueueUrl, Entries)

    def change_message_visibility(self, *, QueueUrl: str, ReceiptHandle: str, VisibilityTimeout: int) -> Json:
        require(type(VisibilityTimeout) is int, "VisibilityTimeout is whole seconds", _INVALID)
        require(0 <= VisibilityTimeout <= MOST_VISIBILITY_SECONDS, "visibility is 0 to 12 hours", _INVALID)
        queue = self._queue(QueueUrl)
        message = queue.messages.get(ReceiptHandle.partition("/")[0])
        if message is None or message.handle != ReceiptHandle or message.hidden_until is None:
            raise ServiceError(
                "ReceiptHandleIsInvalid", "the message is no longer in flight under this handle"
            )
        queue.hide(message, VisibilityTimeout * SECOND)
        return {}

    def change_message_visibility_batch(self, *, QueueUrl: str, Entries: list[Json]) -> Json:
        return _batch(self.change_message_visibility, QueueUrl, Entries)

    def get_queue_attributes(self, *, QueueUrl: str, AttributeNames: list[str]) -> Json:
        counted_until = self.loop.now - self.count_lag
        messages = [one for one in self._queue(QueueUrl).messages.values() if one.sent_at <= counted_until]
        hidden = [message for message in messages if message.hidden_until is not None]
        delayed = sum(not message.receives for message in hidden)
        counts = {
            "ApproximateNumberOfMessages": len(messages) - len(hidden),
            "ApproximateNumberOfMessagesNotVisible": len(hidden) - delayed,
            "ApproximateNumberOfMessagesDelayed": delayed,
        }
        wanted = [name for name in counts if name in AttributeNames or "All" in AttributeNames]
        return {"Attributes": {name: str(counts[name]) for name in wanted}}

    def _queue(self, url: str) -> Queue:
        require(url in self.queues, f"there is no queue {url}", "AWS.SimpleQueueService.NonExistentQueue")
        return self.queues[url]


def _batch(one: Callable[..., Json], url: str, entries: list[Json]) -> Json:
    """Run the entries in order. One that fails does not stop the rest."""
    ids, prefix = [entry["Id"] for entry in entries], "AWS.SimpleQueueService."
    require(ids, "a batch needs an entry", prefix + "EmptyBatchRequest")
    require(len(ids) <= MOST_ENTRIES, "a batch has up to 10 entries", prefix + "TooManyEntriesInBatchRequest")
    require(len(set(ids)) == len(ids), "entry ids repeat", prefix + "BatchEntryIdsNotDistinct")
    require(all(map(_ENTRY_ID.fullmatch, ids)), "an entry id is invalid", prefix + "InvalidBatchEntryId")
    response: Json = {"Successful": []}
    for entry in entries:
        arguments = {name: value for name, value in entry.items() if name != "Id"}
        try:
            response["Successful"].append({"Id": entry["Id"], **one(QueueUrl=url, **arguments)})
        except ServiceError as error:
            failure = {"Id": entry["Id"], "Code": error.code, "Message": error.message, "SenderFault": True}
            response.setdefault("Failed", []).append(failure)
    return response


def _sequence_number(message: Stored) -> str:
    return str(10**19 + message.number)
