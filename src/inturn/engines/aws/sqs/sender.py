"""Sending: to the mailbox in order, or by way of the delay queue and the Scheduler."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import Any

from inturn.core import ids
from inturn.core.formats import FORMAT
from inturn.core.records import SECOND, Envelope, as_datetime
from inturn.engines.aws.errors import AwsError, explained
from inturn.engines.aws.settings import Settings
from inturn.engines.aws.sqs import wire
from inturn.engines.aws.sqs.wire import Control, Pack
from inturn.engines.aws.world import World, token, tries

BATCH_ENTRIES = 10
BATCH_BYTES = 1024 * 1024
LONGEST_DELAY_SECONDS = 900
# A schedule may fire a minute late, so it fires early and the delay queue does the rest.
SCHEDULE_LEAD_SECONDS = 300

Entry = dict[str, Any]


class Sender:
    """Each method returns once AWS has confirmed everything, and otherwise raises StoreError."""

    def __init__(self, world: World, settings: Settings) -> None:
        self._world = world
        self._settings = settings

    def send(self, messages: Iterable[Envelope]) -> None:
        """If this raises, an actor may have got its first few messages, but never a later one without them."""
        now = self._world.now()
        ready: dict[tuple[str, str], list[Envelope]] = {}
        delayed: dict[tuple[str, str, int], list[Envelope]] = {}
        for message in messages:
            if message.erased:  # only its place among a receipt's sends is left
                continue
            if message.due > now:
                delayed.setdefault((message.type, message.key, message.due), []).append(message)
            else:
                ready.setdefault((message.type, message.key), []).append(message)
        # Rule: a round holds at most one pack per actor, and the next starts once it is confirmed.
        # SQS may refuse one entry of a call and take the next, which would let a pack overtake another.
        # Test: test_a_refused_pack_is_not_overtaken_by_the_next_for_its_actor
        for pieces in zip_longest(*map(wire.split, ready.values())):
            entries = [self._for_mailbox(self._pack(piece)) for piece in pieces if piece]
            self.send_entries(self._settings.mailbox_url, entries)
        self._delay([piece for same in delayed.values() for piece in wire.split(same)])

    def send_control(self, type: str, key: str, control: Control) -> None:
        pack = Pack(FORMAT, token(self._world), type, key, control=control)
        self.send_entries(self._settings.mailbox_url, [self._for_mailbox(pack)])

    def send_entries(self, url: str, entries: Sequence[Entry]) -> None:
        """Send SQS messages that need no order among themselves."""
        self._world.map_concurrently(lambda chunk: self._send_chunk(url, chunk), list(_chunks(entries)))

    def _send_chunk(self, url: str, chunk: list[Entry]) -> None:
        left = [{"Id": str(number), **entry} for number, entry in enumerate(chunk)]
        for _ in tries(self._world):
            with explained():
                answer = self._world.client("sqs").send_message_batch(QueueUrl=url, Entries=left)
            # A call that succeeds may still have refused some entries, and the SDK does not repeat those.
            confirmed = {entry["Id"] for entry in answer.get("Successful", ())}
            left = [entry for entry in left if entry["Id"] not in confirmed]
            if not left:
                return
        code = next((failed["Code"] for failed in answer.get("Failed", ())), "NoAnswer")
        raise AwsError(f"SQS kept refusing {len(left)} of {len(chunk)} packs: {code}", code)

    def _pack(self, messages: list[Envelope]) -> Pack:
        first = messages[0]
        return Pack(FORMAT, token(self._world), first.type, first.key, messages)

    def _for_mailbox(self, pack: Pack) -> Entry:
        return fifo_entry(wire.dump(pack), wire.group_id(pack.type, pack.key), pack.nonce)

    def _delay(self, pieces: list[list[Envelope]]) -> None:
        now = self._world.now()
        soon, later = [], []
        for piece in pieces:
            seconds = max(math.ceil((piece[0].due - now) / SECOND), 0)
            if seconds <= LONGEST_DELAY_SECONDS:
                soon.append({"MessageBody": wire.dump(self._pack(piece)), "DelaySeconds": seconds})
            else:
                later.append(self._pack(piece))
        self.send_entries(self._settings.delay_url, soon)
        self._world.map_concurrently(self._schedule, later)

    def _schedule(self, pack: Pack) -> None:
        settings, due = self._settings, pack.messages[0].due
        at = as_datetime(due - SCHEDULE_LEAD_SECONDS * SECOND)
        dead_arn = f"{settings.delay_arn.rpartition(':')[0]}:{settings.delay_dead_url.rpartition('/')[2]}"
        try:
            with explained():
                self._world.client("scheduler").create_schedule(
                    Name=ids.digest(pack.type, pack.key, due, *(message.id for message in pack.messages)),
                    GroupName=settings.schedule_group,
                    ScheduleExpression=f"at({at:%Y-%m-%dT%H:%M:%S})",
                    FlexibleTimeWindow={"Mode": "OFF"},
                    ActionAfterCompletion="DELETE",
                    Target={
                        "Arn": settings.delay_arn,
                        "RoleArn": settings.scheduler_role_arn,
                        "Input": wire.dump(pack),
                        "DeadLetterConfig": {"Arn": dead_arn},
                    },
                )
        except AwsError as error:
            # The name is a hash of the messages, so if the schedule exists they have been sent before.
            if error.code != "ConflictException":
                raise


def fifo_entry(body: str, group: str, nonce: str) -> Entry:
    """With a fresh nonce, SQS drops only a retry of the same call. The consumer drops other copies, by id."""
    return {"MessageBody": body, "MessageGroupId": group, "MessageDeduplicationId": nonce}


def _chunks(entries: Sequence[Entry]) -> Iterator[list[Entry]]:
    """The entries, in lists that each fit one SendMessageBatch call."""
    chunk: list[Entry] = []
    total = 0
    for entry in entries:
        size = len(entry["MessageBody"].encode())
        if chunk and (len(chunk) == BATCH_ENTRIES or total + size > BATCH_BYTES):
            yield chunk
            chunk, total = [], 0
        chunk.append(entry)
        total += size
    if chunk:
        yield chunk
