"""Core's records as rows, and the requests and answers of the functions in formats/3.sql. All travel as JSON."""

from typing import Any
from zlib import crc32

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from inturn.core.moving import Mark
from inturn.core.records import ActorRecord, Envelope, ReceiptRecord, Status
from inturn.core.throttles import SIGNAL
from inturn.engines.postgres import limits

# A message's type, key and id.
Name = tuple[str, str, str]

_encode = msgspec.json.Encoder().encode
load_message = msgspec.json.Decoder(Envelope).decode
_load_record = msgspec.json.Decoder(ActorRecord).decode


def as_json(value: object) -> str:
    return _encode(value).decode()


def stored(text: str) -> str:
    """A type, key or id as a column holds it. PostgreSQL's text has no NUL."""
    # Rule: NUL is stored as two other characters, which sort where it does.
    # Test: test_keys_ids_and_values_may_hold_nul_and_sort_by_code_point
    if not text.isprintable():
        return text.replace("\x01", "\x01\x02").replace("\x00", "\x01\x01")
    return text


def plain(text: str) -> str:
    if "\x01" not in text:
        return text
    return "\x00".join(part.replace("\x01\x02", "\x01") for part in text.split("\x01\x01"))


def stored_name(name: Name) -> Name:
    if type(name) is tuple and "".join(name).isprintable():  # only for speed
        return name
    return stored(name[0]), stored(name[1]), stored(name[2])


def name_of(message: Envelope) -> Name:
    """It equals the message's `ref`, and is quicker to make."""
    return message.type, message.key, message.id


def shard_of(key: str) -> int:
    return crc32(key.encode()) % limits.SHARDS


def timer_name(type: str, key: str, name: str, turn: int) -> str:
    return as_json((type, key, name, turn))


# Rows


class MessageRow(Struct, gc=False, omit_defaults=True):
    """A row of `inbox` or of `mail`."""

    type: str
    key: str
    id: str
    shard: int
    due: int
    since: int
    message: str
    timer: str | None = None
    place: int | None = None  # by default, the end of the line


def message_row(m: Envelope, due: int) -> MessageRow:
    timer = m.timer and timer_name(m.type, m.key, *m.timer)
    place = -(2**62) if m.handler == SIGNAL else None  # a throttle's signal passes even a revived dead letter
    return MessageRow(*stored_name(name_of(m)), shard_of(m.key), due, m.ready_at, as_json(m), timer, place)


# The rows of `inbox` that repeat no id. More conditions may follow.
NEW_IN_INBOX = (
    "inbox i WHERE NOT EXISTS (SELECT FROM known k WHERE k.type = i.type AND k.key = i.key AND k.id = i.id "
    "AND k.rank < i.seq OFFSET 0)"
)


IS_KNOWN = "SELECT 1 FROM known WHERE type = %s AND key = %s AND id = %s"


class ReceiptRow(Struct, gc=False, omit_defaults=True):
    type: str
    key: str
    id: str
    turn: int
    at: int
    status: Status
    result: str
    message: str
    sends: str | None = None


def receipt_row(receipt: ReceiptRecord) -> ReceiptRow:
    m = receipt.message
    # Rule: only a message that may run again keeps another actor's reply, or the `then` for another actor.
    # Test: test_a_reply_on_its_way_arrives_and_is_not_kept[postgres]
    if (m.then or m.outcome) and receipt.status != "dead":
        m = replace(m, then=None, then_on="first", outcome=None)
    sends = as_json([stored_name(name_of(sent)) for sent in receipt.sends]) if receipt.sends else None
    return ReceiptRow(
        *stored_name(name_of(m)), receipt.turn, receipt.at, receipt.status, receipt.result, as_json(m), sends
    )


# What `Found` is made of, for a row of `receipts`.
FOUND = "json_build_array(message, status, turn, at, result, sent(sends))"


class Found(Struct, array_like=True, gc=False):
    message: str
    status: Status
    turn: int
    at: int
    result: str
    sends: list[str] | None

    def receipt(self) -> ReceiptRecord:
        sends = [*map(load_message, self.sends or ())]
        return ReceiptRecord(load_message(self.message), self.status, self.turn, self.at, self.result, sends)


_load_found = msgspec.json.Decoder(Found).decode


def receipts(found: list[Found | None]) -> list[ReceiptRecord | None]:
    return [None if each is None else each.receipt() for each in found]


def load_receipt(text: str) -> ReceiptRecord:
    return _load_found(text).receipt()


class ActorRow(Struct, gc=False):
    type: str
    key: str
    shard: int
    wake: int | None
    worker: str | None
    is_troubled: bool
    is_stopped: bool
    changed_at: int
    record: str
    state: str


# In place of a state that is stored already, which may be large.
SAME_STATE = "="
# Which rows of `actors` are actors. Another only says when the messages of a new key can run.
HAS_RECORD = "(record <> '{}' OR state <> '')"


def actor_row(type: str, key: str, record: ActorRecord, wake: int | None, worker: str | None) -> ActorRow:
    is_stopped = record.paused or bool(record.halted)
    return ActorRow(
        stored(type), stored(key), shard_of(key), wake, worker, is_stopped or bool(record.trouble), is_stopped,
        record.changed_at, as_json(replace(record, state="")), record.state,
    )  # fmt: skip


def load_record(record: str, state: str) -> ActorRecord:
    return replace(_load_record(record), state=state)


# Requests and answers


class Facts(Struct):
    """The row of `store`, with the server's time."""

    token: str
    identity: str
    last_number: int
    format: int
    mark: str
    is_open: bool
    place: str
    is_here: bool  # whether `place` is where its tables are
    app: str  # the record of the Apps that run it
    now: int

    def read_mark(self) -> Mark:
        # Rule: a dump that is restored is sealed, since its source may still be running.
        # Test: test_a_restored_dump_is_sealed
        if not self.is_here:
            return Mark("sealed", is_backup=True)
        return msgspec.json.decode(self.mark, type=Mark)


class KeyRow(Struct, array_like=True, gc=False):
    type: str
    key: str
    record: str
    state: str
    wake: int | None
    worker: str | None
    is_leased: bool  # whether that worker's lease lasts
    has_inbox: bool
    page: int
    line: list[str]  # its first messages: one more than `page`, if there are more


class LaterAnswer(Struct, kw_only=True):
    """Of a `take` that is not its transaction's first."""

    due: int | None = None
    held: list[int] = []
    found: list[Found | None] = []
    timers: list[str] = []
    arrivals: list[tuple[str, str | None]] = []  # each with the message that had its id first, if one had
    keys: list[KeyRow] = []
    fillings: dict[str, str] | None = None  # by type


class Answer(LaterAnswer, kw_only=True):
    """Of `take`, `look` and `send`. Each gives some of the fields."""

    facts: Facts


load_answer = msgspec.json.Decoder(Answer).decode
load_later_answer = msgspec.json.Decoder(LaterAnswer).decode


class Changes(Struct, omit_defaults=True):
    """The request of `save`."""

    gone: list[Name] = []  # from `mail`
    receipts: list[ReceiptRow] = []
    outcomes: list[tuple[Any, ...]] = []  # the name, status and result of a deferred message
    mail: list[MessageRow] = []
    dropped: list[str] = []  # named timers that no longer count
    inbox: list[MessageRow] = []
    actors: list[ActorRow] = []
    entries: list[tuple[str, str, str]] = []  # of users' indexes: the name, the key, and the place as hex
    old_entries: list[tuple[str, str]] = []
    fillings: list[tuple[str, str]] = []  # by type
    now: int = 0
    worker: str = ""  # whose lease to renew, and by how long
    lease: int = 0
    flushes: bool = False
