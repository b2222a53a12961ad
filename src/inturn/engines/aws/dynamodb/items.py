"""The items of the table. The items of one actor share a partition, and differ in their sort key:

actor         its `ActorItem`: the record, and where its parked messages are
id#ID         the receipt of a message; `waiting` while the message is parked
outcome#ID    what a later turn gave to a deferred message, whose receipt stays as it is
parked#N      the id of the message in place N of the parked messages
control#ID    the receipt of a control
vacant#N      fills turn N of the history, after its dead letter was retried or skipped

Two indexes hold only keys. `listed` (attributes `list` and `place`) orders the keys of a type and the turns of
an actor. `flagged` (`flag` and `since`) finds the dead letters, and the blocked actors under the flag "held".

The names of attributes and of the structs' fields are part of the stored format. Do not rename them.
An item keeps the format that it was written in, so every format is read.
"""

import zlib
from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from inturn.core import ids, lifetime
from inturn.core.codec import encode
from inturn.core.errors import NotUnderstood
from inturn.core.formats import FORMAT
from inturn.core.operations import Result
from inturn.core.records import NEW_ACTOR, ActorRecord, Envelope, Json, OutcomeRecord, ReceiptRecord, Ref
from inturn.engines.aws.sqs.wire import Control, group_id

T = TypeVar("T")
Item = dict[str, dict[str, Any]]

# One index partition takes about 1,000 writes a second, and beyond that it throttles the whole table.
# So each list is spread over several.
KEY_SHARDS = 16
FLAG_SHARDS = 8
_LARGEST_TEXT_BYTES = 2048


class Key(NamedTuple):
    pk: str
    sk: str

    @classmethod
    def of(cls, item: Item) -> "Key":
        return cls(item["pk"]["S"], item["sk"]["S"])

    def attributes(self) -> Item:
        return {"pk": {"S": self.pk}, "sk": {"S": self.sk}}


class ActorItem(Struct, frozen=True, omit_defaults=True):
    """An actor's own item. `revision` rises with every commit, also with those that take no turn."""

    type: str
    key: str
    revision: int = 0
    record: ActorRecord = NEW_ACTOR
    first_parked: int = 0  # the place of the first parked message
    parked: int = 0  # how many are parked
    # For each pack of the last delivery: how many of its messages had a receipt, and their sends confirmed.
    through: dict[str, int] = {}
    # A transaction was started that may take the turns up to this one, and it has not ended: see consumer/session.py.
    started_through: int = 0
    gaps: tuple[int, ...] = ()  # the places of cancelled messages, between the first parked one and the last
    erasing: tuple[str, str] | None = None  # the control of an unfinished erase, and the last sort key it did

    @property
    def parked_span(self) -> range:
        """The places from the first parked message to the last, with the gaps."""
        return range(self.first_parked, self.first_parked + self.parked + len(self.gaps))

    @property
    def parked_places(self) -> Sequence[int]:
        return self.first_places(self.parked) if self.gaps else self.parked_span

    def first_places(self, most: int) -> list[int]:
        gaps = set(self.gaps)
        return [*islice((place for place in self.parked_span if place not in gaps), min(most, self.parked))]

    @property
    def suspects(self) -> int:
        """How many of its next messages were in a transaction that was started and never ended."""
        return max(self.started_through - self.record.turns, 0)


class StoredReceipt(Struct):
    """A receipt, and the pack or the control that is responsible for its sends."""

    receipt: ReceiptRecord
    pack: str = ""  # the pack that brought the message
    control: str = ""  # the control that ran it, if it was parked
    wakes: bool = False  # it was parked while no control was on its way, so its pack must send one


class ControlReceipt(Struct, omit_defaults=True):
    """That a control was carried out. It must send the sends of `senders`, then `last_sends`, then `next`."""

    pack: str
    senders: list[str] = []  # the ids of the receipts that hold its transaction's sends
    last_sends: list[Envelope] = []  # copied from a dead letter, since a retry may replace its receipt
    next: Control | None = None
    died: str = ""  # the id of the message whose death ended its transaction
    error: str = ""  # why its dead letter could not be revived
    at: int = 0  # when it was written, for pruning
    result: Result | None = None  # of its operation
    revision: int = 0  # of the actor's item that was committed with an operation


class _Stub(Struct, omit_defaults=True):
    type: str
    key: str
    at: int
    cause: Ref | None = None
    pack: str = ""
    control: str = ""
    wakes: bool = False


class _Payload(Struct, omit_defaults=True):
    message: Envelope
    result: Json = "null"
    sends: list[Envelope] = []
    outcome: OutcomeRecord | None = None  # of a message that was deferred and resolved in one turn
    send_ids: list[str] = []  # only if they are not those that `ids.name_sends` gives


def actor_key(type: str, key: str) -> Key:
    return Key(group_id(type, key), "actor")


def receipt_key(type: str, key: str, id: str) -> Key:
    return Key(group_id(type, key), f"id#{id}")


def outcome_key(type: str, key: str, id: str) -> Key:
    return Key(group_id(type, key), f"outcome#{id}")


def parked_key(type: str, key: str, place: int) -> Key:
    return Key(group_id(type, key), f"parked#{place}")


def control_key(type: str, key: str, id: str) -> Key:
    return Key(group_id(type, key), f"control#{id}")


def is_actor(key: Key) -> bool:
    return key.sk == "actor"


def id_of(receipt: Key) -> str:
    return receipt.sk.removeprefix("id#")


def turn_of(item: Item) -> int:
    """The turn that wrote a receipt or an outcome. 0 for any other item."""
    return int(item["turn"]["N"]) if "turn" in item else 0


def is_receipt(key: Key) -> bool:
    return key.sk.startswith("id#")


def is_control(key: Key) -> bool:
    return key.sk.startswith("control#")


def is_outcome(key: Key) -> bool:
    return key.sk.startswith("outcome#")


def sortable(number: int) -> str:
    return f"{number:018d}"


def key_lists(type: str) -> list[str]:
    return [f"keys#{type}#{shard}" for shard in range(KEY_SHARDS)]


def flags(name: str) -> list[str]:
    return [f"{name}#{shard}" for shard in range(FLAG_SHARDS)]


def dead_flag(partition: str) -> str:
    """The flag of an actor's dead letters."""
    return _shard(flags("dead"), Key(partition, ""))


def dump_actor(actor: ActorItem) -> Item:
    key, record = actor_key(actor.type, actor.key), actor.record
    item = new_item(key, list=_shard(key_lists(actor.type), key), place=actor.key, state=record.state)
    item["revision"] = {"N": str(actor.revision)}
    item["head"] = _dump(replace(actor, revision=0, record=replace(record, state="")))
    if record.halted or record.paused or record.trouble or actor.parked:
        item |= {"flag": {"S": _shard(flags("held"), key)}, "since": {"S": key.pk}}
    return item


def load_actor(item: Item) -> ActorItem:
    actor = _load(item, "head", ActorItem)
    return replace(
        actor, revision=int(item["revision"]["N"]), record=replace(actor.record, state=item["state"]["S"])
    )


def dump_receipt(stored: StoredReceipt) -> Item:
    receipt = stored.receipt
    message = lifetime.without_used_outcome(receipt.message, receipt.status)
    key = receipt_key(*message.ref)
    stub = _Stub(
        message.type, message.key, receipt.at, message.cause, stored.pack, stored.control, stored.wakes
    )
    # The payload leaves out what the stub holds and what `load_receipt` can restore. With those, the
    # receipt of the largest turn would not fit in an item.
    payload = _Payload(
        replace(message, type="", key="", id="", cause=None),
        receipt.result,
        [replace(sent, id="", cause=None) for sent in receipt.sends],
        next((outcome for outcome in receipt.resolved if outcome.of == message.ref), None),
    )
    if _ends_with_then(receipt):
        payload.sends[-1] = replace(payload.sends[-1], args="", outcome=None)
    # Rule: an imported receipt keeps the ids of its sends. Sent again under new ids, they would run twice.
    # Test: test_a_store_goes_to_a_stack_and_back_although_the_copy_is_killed
    if receipt.sends and _has_other_send_ids(receipt):
        payload.send_ids = [sent.id for sent in receipt.sends]
    item = new_item(key, status=receipt.status)
    item |= {"turn": {"N": str(receipt.turn)}, "stub": _dump(stub), "payload": _dump(payload)}
    if receipt.turn:
        item |= {"list": {"S": key.pk}, "place": {"S": sortable(receipt.turn)}}
    if receipt.status == "dead":
        item |= {"flag": {"S": dead_flag(key.pk)}, "since": {"S": sortable(receipt.at)}}
    return item


def load_receipt(item: Item) -> StoredReceipt:
    stub, payload = _load(item, "stub", _Stub), _load(item, "payload", _Payload)
    id = id_of(Key.of(item))
    message = replace(payload.message, type=stub.type, key=stub.key, id=id, cause=stub.cause)
    receipt = ReceiptRecord(
        message, item["status"]["S"], int(item["turn"]["N"]), stub.at, payload.result, payload.sends
    )
    if message.then and _ends_with_then(receipt):
        # These two are left out of the last send, which is the `then` message. They are restored here,
        # not by the code that made them, so that a change to that code cannot change what is stored.
        outcome = OutcomeRecord(message.ref, message.handler, receipt.status, receipt.result)
        receipt.sends[-1] = replace(receipt.sends[-1], args=message.then.args, outcome=outcome)
    if payload.outcome:
        receipt.resolved = (payload.outcome,)
    ids.name_sends(receipt)
    for sent, id in zip(receipt.sends, payload.send_ids, strict=False):
        sent.id = id
    return StoredReceipt(receipt, stub.pack, stub.control, stub.wakes)


def _has_other_send_ids(receipt: ReceiptRecord) -> bool:
    named = replace(receipt, sends=[replace(sent) for sent in receipt.sends])
    ids.name_sends(named)
    return any(sent.id not in ("", usual.id) for sent, usual in zip(receipt.sends, named.sends, strict=True))


def _ends_with_then(receipt: ReceiptRecord) -> bool:
    message = receipt.message
    is_kept_for_a_retry = message.then_on == "final" and receipt.status == "dead"
    return bool(message.then and receipt.sends) and not is_kept_for_a_retry


def dump_outcome(outcome: OutcomeRecord, turn: int) -> Item:
    return new_item(outcome_key(*outcome.of)) | {"outcome": _dump(outcome), "turn": {"N": str(turn)}}


def load_outcome(item: Item) -> OutcomeRecord:
    return _load(item, "outcome", OutcomeRecord)


def dump_parked(message: Envelope, place: int) -> Item:
    return new_item(parked_key(message.type, message.key, place), id=message.id)


def load_parked(item: Item) -> str:
    return str(item["id"]["S"])


def dump_control(key: Key, receipt: ControlReceipt) -> Item:
    return new_item(key) | {"control": _dump(receipt)}


def load_control(item: Item) -> ControlReceipt:
    return _load(item, "control", ControlReceipt)


def dump_vacant(type: str, key: str, turn: int) -> Item:
    """Keeps a history free of gaps. So if a turn is missing from the index, the index is only late."""
    group = group_id(type, key)
    return new_item(Key(group, f"vacant#{turn}"), list=group, place=sortable(turn))


def size(item: Item) -> int:
    """Its bytes as DynamoDB counts them, or a few more."""
    values = (value for attribute in item.values() for value in attribute.values())
    return sum(map(len, item)) + sum(len(v.encode() if isinstance(v, str) else v) for v in values)


def new_item(at: Key, /, **texts: str) -> Item:
    """The start of every item: its key, its format, and these text attributes."""
    return at.attributes() | {"format": {"N": str(FORMAT)}} | {name: {"S": s} for name, s in texts.items()}


def _shard(shards: list[str], key: Key) -> str:
    return shards[int(key.pk[:4], 16) % len(shards)]


def _dump(value: Struct) -> dict[str, Any]:
    """A small value is JSON, which the AWS console can show. A large one is compressed MessagePack.

    Arguments and replies are JSON already. Escaped inside more JSON they may double in size, and the largest
    would not fit in an item.
    """
    text = encode(value)
    if len(text) <= _LARGEST_TEXT_BYTES:
        return {"S": text.decode()}
    return {"B": zlib.compress(msgspec.msgpack.encode(value))}


def _load(item: Item, name: str, kind: type[T]) -> T:
    if (version := int(item["format"]["N"])) > FORMAT:
        raise NotUnderstood(
            f"the table holds format {version}, and this inturn reads format {FORMAT}. Upgrade inturn"
        )
    attribute = item[name]
    if "S" in attribute:
        return msgspec.json.decode(attribute["S"], type=kind)
    return msgspec.msgpack.decode(zlib.decompress(attribute["B"]), type=kind)
