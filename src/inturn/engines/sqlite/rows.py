"""Core's records as table rows, and back."""

import struct
from collections.abc import Iterable, Sequence
from hashlib import blake2s
from operator import attrgetter
from typing import Any

import msgspec
from msgspec import Struct

from inturn.core.codec import encode
from inturn.core.ids import INTERNAL
from inturn.core.records import ActorRecord, Envelope, Ref, Status

CODES: dict[Status, int] = {
    "waiting": 0,
    "done": 1,
    "refused": 2,
    "dead": 3,
    "skipped": 4,
    "dropped": 5,
    "deferred": 7,
    "cancelled": 8,
    "erased": 9,
}
STATUSES = {code: status for status, code in CODES.items()}
WAITING, DEAD, DEFERRED = CODES["waiting"], CODES["dead"], CODES["deferred"]
# The status of the old row of a timer that came due, or of a revived dead letter. Its `result` is the new seq.
MOVED = 6

# An actor's type and key.
Address = tuple[str, str]


class LogEntry(Struct, gc=False):
    """A message with its place in the log."""

    seq: int
    message: Envelope
    #: The seq of the turn that sent it, or 0 if a caller did.
    cause: int
    #: The `id` column. It is empty if the message's id is made from its seq.
    stored_id: str

    @property
    def address(self) -> Address:
        return self.message.type, self.message.key


# The columns that `log_row` writes, that `log_entry` reads, and that `actor_record` reads.
LOG_COLUMNS = (
    "seq, type, key, id, cause, sent_at, handler, args, "
    "status, extra, turn, at, result, previous, first_send, sends"
)
ENTRY_COLUMNS = "l.seq, l.type, l.key, l.id, l.cause, l.sent_at, l.handler, l.args, l.extra"
ACTOR_COLUMNS = "turns, version, extra, state, changed_at"


class _Extra:
    """The `extra` column of a table: as JSON, the fields of a record that have no column and are rarely set."""

    def __init__(self, record: type[Struct], columns: set[str]) -> None:
        fields = [field for field in msgspec.structs.fields(record) if field.name not in columns]
        self._struct = msgspec.defstruct(
            "Extra",
            [(field.name, field.type, field.default) for field in fields],
            omit_defaults=True,
            gc=False,
        )
        self._values_of = attrgetter(*self._struct.__struct_fields__)
        self._defaults = self._values_of(self._struct())
        self._decode = msgspec.json.Decoder(self._struct).decode

    def dump(self, record: Struct) -> str:
        values = self._values_of(record)
        return "" if values == self._defaults else encode(self._struct(*values)).decode()

    def load(self, text: str) -> dict[str, Any]:
        return msgspec.structs.asdict(self._decode(text))


_MESSAGE_EXTRA = _Extra(Envelope, {"type", "key", "handler", "args", "sent_at", "id", "cause"})
_ACTOR_EXTRA = _Extra(ActorRecord, {"state", "version", "turns", "changed_at"})
message_extra = _MESSAGE_EXTRA.dump
_first_int64 = struct.Struct(">q").unpack_from


def log_row(
    entry: LogEntry,
    status: int,
    extra: str,
    turn: int = 0,
    at: int = 0,
    result: str = "null",
    previous: int = 0,
    first_send: int = 0,
    sends: int = 0,
) -> tuple[Any, ...]:
    """The values of LOG_COLUMNS. The defaults are those of a message that has had no turn."""
    m = entry.message
    # fmt: off
    return (
        entry.seq, m.type, m.key, entry.stored_id, entry.cause, m.sent_at, m.handler, m.args,
        status, extra, turn, at, result, previous, first_send, sends,
    )
    # fmt: on


def log_entry(row: Sequence[Any]) -> LogEntry:
    """The entry in a row of ENTRY_COLUMNS."""
    seq, type, key, id, cause, sent_at, handler, args, extra = row
    message = Envelope(type, key, handler, args, sent_at, id or f"{INTERNAL}{seq}")
    if len(extra) > len("{}"):
        message = msgspec.structs.replace(message, **_MESSAGE_EXTRA.load(extra))
    return LogEntry(seq, message, cause, id)


def others_named(extra: str) -> list[Address]:
    """The actors that a row's `then` goes to, and that its outcome came from."""
    fields = _MESSAGE_EXTRA.load(extra)
    named = fields["then"], fields["outcome"] and fields["outcome"].of
    return [(each.type, each.key) for each in named if each]


def actor_row(address: Address, last_turn_seq: int, record: ActorRecord) -> tuple[Any, ...]:
    """A whole row of `actors`."""
    held, extra = 0, ""
    plain = ActorRecord(record.state, record.version, record.turns, changed_at=record.changed_at)
    if record != plain:  # most records have nothing more
        held = 3 if record.paused else 2 if record.halted else 1 if record.trouble else 0
        extra = _ACTOR_EXTRA.dump(record)
    type, key = address
    return (
        type,
        key,
        last_turn_seq,
        record.turns,
        record.version,
        held,
        extra,
        record.state,
        record.changed_at,
    )


def actor_record(turns: int, version: int, extra: str, state: str, changed_at: int) -> ActorRecord:
    if not extra:
        return ActorRecord(state, version, turns, changed_at=changed_at)
    return ActorRecord(state, version, turns, changed_at=changed_at, **_ACTOR_EXTRA.load(extra))


def id_name(type: str, key: str, id: str) -> str:
    """Type, key and id as one text. It is unambiguous: a type has no space, and the key's length is given."""
    return f"{type} {len(key)} {key}{id}"


def seq_of(id: str) -> int:
    """The seq that an internal id names, or 0."""
    digits = id.removeprefix(INTERNAL)
    return int(digits) if digits != id and digits.isdecimal() and len(digits) < 19 else 0


def identities(messages: Iterable[Envelope | Ref]) -> tuple[list[str], list[int]]:
    """Each message's `id_name`, empty if it has no id, and the hash under which `ids` holds that.

    48 bits keep the index small. Every match is checked against the log, so a collision does no harm.
    """
    names = [id_name(m.type, m.key, m.id) if m.id else "" for m in messages]
    return names, [_first_int64(blake2s(name.encode()).digest())[0] >> 16 if name else 0 for name in names]
