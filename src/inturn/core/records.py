"""The values that engines store and carry. Times are microseconds since 1970; `Json` is encoded text."""

from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple, final

from msgspec import Struct

Json = str
SECOND = 1_000_000
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

# waiting: accepted, no turn yet.  done, refused: the turn's outcome.  dead: out of attempts.
# skipped: a dead letter that an operator gave up.  dropped: a timer that was cancelled or replaced.
# deferred: its turn is committed, and a later turn will make it done or refused.
# cancelled: withdrawn before its turn.  erased: only its id, handler, times, turn and cause are left.
#: Where a message stands, as `receipt.status` gives it.
Status = Literal[
    "waiting", "done", "refused", "dead", "skipped", "dropped", "deferred", "cancelled", "erased"
]
# Whether a `then` message also follows a dead letter ("first"), or only an outcome that cannot change ("final").
ThenOn = Literal["first", "final"]


def as_datetime(time: int) -> datetime:
    return _EPOCH + timedelta(microseconds=time)


class Ref(NamedTuple):
    """Names one message.

    Attributes:
        type: The stored name of its actor's type.
        key: Its actor's key.
        id: Its id, which no other message of that actor has.
    """

    type: str
    key: str
    id: str

    def __str__(self) -> str:
        return f"message {self.id!r} to {self.type} {self.key!r}"


class Call(Struct, frozen=True, gc=False):
    """One call of one handler of one key."""

    type: str
    key: str
    handler: str
    args: Json

    def following(self, outcome: "OutcomeRecord", now: int, hops: int, origin: str) -> "Envelope":
        """This call as the `then` message of one that ended with `outcome`."""
        return Envelope(
            self.type, self.key, self.handler, self.args, now, hops=hops, outcome=outcome, origin=origin
        )


class OutcomeRecord(Struct, frozen=True, gc=False):
    """How a message ended: what its `then` message carries, and what resolves a deferred reply."""

    of: Ref
    handler: str
    status: Status
    result: Json


class Death(Struct, frozen=True, gc=False, omit_defaults=True):
    """What a revived message keeps of its receipt as a dead letter, which its next receipt replaces."""

    failure: Json = ""  # its `FailureRecord`, if it is being skipped
    then: tuple[Ref, str] | None = None  # the `then` message that a death has sent, and its handler
    was_tick: bool = False  # whether it was the tick of a `Cron`


class Envelope(Struct, gc=False, omit_defaults=True):
    """A message on its way. A turn's sends have no `id` and no `cause` until their engine gives them."""

    type: str
    key: str
    handler: str
    args: Json
    sent_at: int
    id: str = ""
    hops: int = 0
    then: Call | None = None
    due: int = 0  # not to be delivered before this time
    timer: tuple[str, int] | None = None  # a named timer's name, and the turn that set it
    cause: Ref | None = None
    outcome: OutcomeRecord | None = None
    revived_at: int = 0  # when an operator took it from the dead letters
    skip: bool = False  # revived only to be recorded as skipped
    trace: str = ""  # a W3C traceparent
    then_on: ThenOn = (
        "first"  # what a stored `then` means if it does not say. `Actor.send` has another default
    )
    cron: tuple[str, str] | None = None  # the expression and the zone of a named timer that recurs
    erased: bool = False  # its arguments are gone, so it must never be sent or run
    death: Death | None = None
    origin: str = ""  # see `origins.py`. An engine must keep it for as long as the message may still run
    is_asked: bool = False  # its caller reads its receipt, and so learns of a conflict: see `conflicts.py`
    conflict: str = ""  # the id that it was sent with, if that belongs to another message

    @property
    def ref(self) -> Ref:
        return Ref(self.type, self.key, self.id)

    @property
    def ready_at(self) -> int:
        """Since when it could have run."""
        return max(self.sent_at, self.due, self.revived_at)


@final
class ReceiptRecord(Struct, gc=False):
    """The record of a turn.

    `result` is the reply when done, a `RefusalRecord` when refused, and a `FailureRecord` when dead or
    skipped. `turn` is 0 for what is not part of the history: waiting and dropped messages.
    """

    message: Envelope
    status: Status
    turn: int = 0
    at: int = 0
    result: Json = "null"
    sends: list[Envelope] = []
    #: The outcomes that this turn gives to deferred messages of its actor, which may include its own. An engine
    #: stores them in the turn's commit. From then on, it reads those messages' receipts with these outcomes.
    resolved: tuple[OutcomeRecord, ...] = ()


class Grant(Struct, frozen=True, gc=False, array_like=True):
    """A throttle's leave for one start. One with no times allows none, so its message must ask again."""

    number: int
    start_at: int = 0
    start_by: int = 0
    until: int = 0  # when the handler must have ended


class Place(Struct, frozen=True, gc=False, omit_defaults=True):
    """What a message has asked of a throttle, and what it has got: see `throttles.py`."""

    throttle: str
    since: int
    run: int  # how long its handler may take
    window: int  # how long it may take to start
    grant: Grant | None = None
    limit: tuple[int, int] = (0, 0)  # that the throttle had when it was last looked at
    is_used: bool = False


class Trouble(Struct, frozen=True, gc=False, omit_defaults=True):
    """Why the message at the head of a mailbox has no receipt yet."""

    id: str
    failures: int = 0
    starts: int = 0  # how often its turn was started and never ended: see `Turns.count_start`
    retry_at: int = 0
    reason: str = ""
    put_off_at: int = 0  # when its handler first raised `RetryAfter`
    place: Place | None = None


class PendingReply(Struct, frozen=True, gc=False, omit_defaults=True):
    """What a later turn needs to know of a deferred message, to give it its outcome."""

    handler: str
    then: Call | None = None
    origin: str = ""  # the message's own


class ActorRecord(Struct, frozen=True, gc=False, omit_defaults=True):
    """All that is stored of an actor beside its receipts. It is replaced, never changed."""

    state: Json = ""  # empty: the class's defaults
    version: int = 1  # of the class that wrote `state`
    turns: int = 0
    timers: dict[str, tuple[int, int]] | None = None  # name -> the turn that set it, and when it is due
    trouble: Trouble | None = None
    halted: str = ""  # the id of the dead letter that stops it
    puzzled_at: int = 0  # since when the running code has not understood its messages
    pending: dict[str, PendingReply] | None = None  # the deferred messages, by id
    needs: tuple[str, ...] = ()  # the fields of `state` that code must know in order to take a turn
    paused: bool = False  # an operator has stopped its turns
    pruned: int = 0  # the turns up to this one have no receipts, and the history starts above it
    pruned_before: int = 0  # every receipt that was pruned is older than this time
    changed_at: int = 0  # when a turn last changed `state`. With 0, the time of the last turn stands for it


NEW_ACTOR = ActorRecord()


@final
class Wait(Struct, frozen=True, gc=False):
    """The message stays at the head of its mailbox until `until`; if None, while it is halted or paused."""

    until: int | None
    sends: tuple[Envelope, ...] = ()  # to a throttle's gate. They leave with the commit of the record
    needs_signal: bool = False  # it waits for a throttle's signal, and `until` is only when to look again


TurnResult = tuple[ActorRecord, ReceiptRecord | Wait]
