"""What travels through SQS. One SQS message is a pack: messages for one actor, or one control."""

from collections.abc import Iterable, Iterator

import msgspec
from msgspec import Struct

from inturn.core import ids, limits
from inturn.core.codec import encode
from inturn.core.formats import FORMAT
from inturn.core.operations import Operation
from inturn.core.records import Call, Envelope

# As many receipts as fit in one transaction with their actor's item.
PACK_MESSAGES = 99
# A pack that is delayed must fit a schedule's 256 KB. Only a single `then` message can be larger.
PACK_BYTES = 200 * limits.KB

# SQS refuses the first two. EventBridge Scheduler would fill in `<aws.scheduler.execution-id>` and its like.
_ESCAPES = ((b"\xef\xbf\xbe", rb"\ufffe"), (b"\xef\xbf\xbf", rb"\uffff"), (b"<aws.", rb"\u003caws."))
_YEAR_9999 = 253_370_764_800 * 10**6


class Control(Struct, frozen=True, omit_defaults=True):
    """Carries an operation. With none, or after a retry or a skip, it runs some of an actor's parked messages."""

    id: str
    # These two are only read. They are a retry or a skip of format 1 or 2: a dead letter's id, and its turn.
    dead: tuple[str, int] | None = None
    skip: bool = False
    careful: int = 0  # how many more messages must run alone, to find the one that kills its process
    # With a skip: the dead letter is a pack that has been sent again, so it ends as done.
    resent: bool = False
    operation: Operation | None = None
    has_begun: bool = False  # it goes on with an erase, so it is sent again for as long as it comes too early
    indexes: bool = False  # it goes on with the pass of its type's indexes, and is for no actor


class Pack(Struct, omit_defaults=True):
    """`inturn` is the format's version. The random `nonce` makes each pack unique, and is its deduplication id."""

    inturn: int
    nonce: str
    type: str
    key: str
    messages: list[Envelope] = []
    control: Control | None = None


class Unreadable(ValueError):
    """A body that is not a pack."""


class NewerFormat(Unreadable):
    """A pack that newer code wrote."""


class _Header(Struct):
    inturn: int


_load_header = msgspec.json.Decoder(_Header).decode
_load_pack = msgspec.json.Decoder(Pack).decode
_load_arguments = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


def group_id(type: str, key: str) -> str:
    """An actor's message group, and its partition in the table."""
    return ids.digest(type, key)


def split(messages: Iterable[Envelope]) -> Iterator[list[Envelope]]:
    """One actor's messages, in order, in pieces that each fit a pack."""
    piece: list[Envelope] = []
    total = 0
    for message in messages:
        size = len(_escaped(message))
        if piece and (len(piece) == PACK_MESSAGES or total + size > PACK_BYTES):
            yield piece
            piece, total = [], 0
        piece.append(message)
        total += size
    if piece:
        yield piece


def dump(value: Struct) -> str:
    """JSON that SQS accepts, also when it comes through SNS. The escapes at most double its size."""
    return _escaped(value).decode()


def load(body: str) -> Pack:
    """Raises Unreadable for anything that could not be run or stored."""
    try:
        version = _load_header(body).inturn
        if 1 <= version <= FORMAT:
            return _checked(_load_pack(body))
    except (msgspec.MsgspecError, ValueError, RecursionError) as error:
        raise Unreadable(f"this is not a pack of inturn's: {error}") from None
    if version > FORMAT:
        raise NewerFormat(f"this pack has format {version}, and the stack's code reads format {FORMAT}")
    raise Unreadable(f"there is no pack format {version}")


def _escaped(value: Struct) -> bytes:
    data = encode(value)
    for text, escape in _ESCAPES:
        data = data.replace(text, escape)
    return data


def _checked(pack: Pack) -> Pack:
    """A message past the limits would fail to commit, and so block its key, at every delivery."""
    limits.NAME.check_text(pack.type)
    limits.KEY.check_text(pack.key)
    if bool(pack.messages) == bool(pack.control):
        raise ValueError("a pack holds either messages or a control")
    if pack.control:
        limits.ID.check_text(pack.control.id)
        if pack.control.dead:
            limits.ID.check_text(pack.control.dead[0])
        if operation := pack.control.operation:
            _check_operation(operation, pack)
    for message in pack.messages:
        if (message.type, message.key) != (pack.type, pack.key):
            raise ValueError("a pack holds messages for one actor")
        _check_message(message)
    return pack


def _check_operation(operation: Operation, pack: Pack) -> None:
    visits_keys = (operation.kind, operation.key) == ("prune", "")
    if operation.type != pack.type or not (visits_keys or operation.key == pack.key):
        raise ValueError("an operation is for the actor of its pack")
    if operation.kind == "cancel" or operation.revives:
        limits.ID.check_text(operation.id)
    if delayed := operation.delayed:
        if delayed.ref != (pack.type, pack.key, operation.id):
            raise ValueError("an operation holds another message than it names")
        _check_message(delayed)


def _check_message(message: Envelope) -> None:
    limits.ID.check_text(message.id)
    size = 0
    calls: list[Envelope | Call] = [message, message.then] if message.then else [message]
    for call in calls:
        limits.NAME.check_text(call.type)
        limits.KEY.check_text(call.key)
        limits.NAME.check_text(call.handler)
        _load_arguments(call.args)
        size += len(call.args.encode())
    limits.MESSAGE.check(size)
    if message.outcome:
        limits.NAME.check_text(message.outcome.handler)
        limits.REPLY.check(len(message.outcome.result.encode()))
    numbers = (message.sent_at, message.due, message.revived_at, message.hops)
    if not all(0 <= number < _YEAR_9999 for number in numbers):
        raise ValueError("a time or a count is out of range")
    rest = (message.timer, message.cause, message.trace, message.outcome and message.outcome.of)
    if len(encode((rest, message.origin, message.conflict))) > 16 * limits.KB:
        raise ValueError("a message's cause, timer, trace or origin is too long")
