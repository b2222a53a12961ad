"""Core's records as table rows, and back."""

import struct
from collections.abc import Iterable
from hashlib import blake2s
from typing import Any

import msgspec
from msgspec import Struct

from inturn.core.codec import encode
from inturn.core.ids import INTERNAL
from inturn.core.records import ActorRecord, Call, Envelope, OutcomeRecord, Ref, Status, Trouble

STATUSES: tuple[Status, ...] = ("waiting", "done", "refused", "dead", "skipped", "dropped")
CODES = {status: code for code, status in enumerate(STATUSES)}
WAITING, DEAD = CODES["waiting"], CODES["dead"]
# A timer that came due, or a revived dead letter: it went on under the new seq that its `result` holds.
MOVED = len(STATUSES)

Address = tuple[str, str]
# A message with its place in the log: its seq, itself, its cause's seq, and the `id` column.
Letter = tuple[int, Envelope, int, str]

LETTER_COLUMNS = "l.seq, l.type, l.key, l.id, l.cause, l.sent_at, l.handler, l.args, l.extra"
ACTOR_COLUMNS = "turns, version, extra, state"


class _MessageExtra(Struct, omit_defaults=True, gc=False):
    """The fields of an Envelope that few messages use."""

    hops: int = 0
    then: Call | None = None
    due: int = 0
    timer: tuple[str, int] | None = None
    outcome: OutcomeRecord | None = None
    revived_at: int = 0
    skip: bool = False
    trace: str = ""


class _ActorExtra(Struct, omit_defaults=True, gc=False):
    timers: dict[str, tuple[int, int]] | None = None
    trouble: Trouble | None = None
    halted: str = ""
    puzzled_at: int = 0


_first_word = struct.Struct(">q").unpack_from
_load_message_extra = msgspec.json.Decoder(_MessageExtra).decode
_load_actor_extra = msgspec.json.Decoder(_ActorExtra).decode


def message_extra(m: Envelope) -> str:
    return encode(
        _MessageExtra(m.hops, m.then, m.due, m.timer, m.outcome, m.revived_at, m.skip, m.trace)
    ).decode()


def letter(row: tuple[Any, ...]) -> Letter:
    """From a row that starts with LETTER_COLUMNS."""
    seq, type, key, id, cause, sent_at, handler, args, extra = row[:9]
    m = Envelope(type, key, handler, args, sent_at, id or f"{INTERNAL}{seq}")
    if len(extra) > 2:
        rare = msgspec.structs.astuple(_load_message_extra(extra))
        m.hops, m.then, m.due, m.timer, m.outcome, m.revived_at, m.skip, m.trace = rare
    return seq, m, cause, id


def actor_row(address: Address, head: int, record: ActorRecord) -> tuple[Any, ...]:
    held = 2 if record.halted else 1 if record.trouble else 0
    extra = ""
    if held or record.timers or record.puzzled_at:
        extra = encode(_ActorExtra(record.timers, record.trouble, record.halted, record.puzzled_at)).decode()
    return (*address, head, record.turns, record.version, held, extra, record.state)


def actor_record(turns: int, version: int, extra: str, state: str) -> ActorRecord:
    if not extra:
        return ActorRecord(state, version, turns)
    rare = _load_actor_extra(extra)
    return ActorRecord(state, version, turns, rare.timers, rare.trouble, rare.halted, rare.puzzled_at)


def id_name(type: str, key: str, id: str) -> str:
    """One text for a message's identity. A type has no space, and the length ends the key."""
    return f"{type} {len(key)} {key}{id}"


def identities(messages: Iterable[Envelope | Ref]) -> tuple[list[str], list[int]]:
    """Each message's `id_name`, empty if it has no id, and the hash under which `ids` holds that.

    48 bits keep the index small. Every match is checked against the log, so a collision does no harm.
    """
    names = [id_name(m.type, m.key, m.id) if m.id else "" for m in messages]
    return names, [_first_word(blake2s(name.encode()).digest())[0] >> 16 if name else 0 for name in names]
