"""The queries and the bodies of the API. The OpenAPI document is made from these."""

from datetime import datetime
from typing import Annotated, Any, Literal, NotRequired, TypedDict

from msgspec import Meta, Struct

from inturn import FailureRecord, toolkit

LONGEST_WAIT_SECONDS = 60

Id = Annotated[str, Meta(min_length=1, description="The message's id.")]
PageSize = Annotated[int, Meta(ge=1, le=200, description="How many items a page has.")]
_AFTER = "The `next` of the page before."
Place = Annotated[int, Meta(ge=0, le=2**62, description=_AFTER)]


class KeysQuery(Struct):
    prefix: Annotated[str, Meta(description="Only keys that start with this.")] = ""
    where: Annotated[list[str], Meta(description="`FIELD=VALUE`: only where the field has this value.")] = []
    order_by: Annotated[str, Meta(description="The field to sort by. `-FIELD` reverses the order.")] = ""
    start: Annotated[str, Meta(description="Only where that field is at least this.")] = ""
    stop: Annotated[str, Meta(description="Only where that field is below this.")] = ""
    after: Annotated[str, Meta(description=_AFTER)] = ""
    limit: PageSize = 50


class HistoryQuery(Struct):
    order: Literal["newest", "oldest"] = "newest"
    after: Annotated[str, Meta(description=_AFTER)] = ""
    limit: PageSize = 50


class MessageQuery(Struct):
    id: Id


class TicketQuery(MessageQuery):
    wait: Annotated[int, Meta(ge=0, le=LONGEST_WAIT_SECONDS, description="Seconds to wait for the turn.")] = 0


class TraceQuery(MessageQuery):
    after: Place = 0
    limit: PageSize = 50


class DeadLettersQuery(Struct):
    after: Place = 0
    limit: PageSize = 50


class Problem(TypedDict):
    """An error. A refusal has `code` and `details`; a message that had its turn has `id` and `ticket`."""

    title: str
    status: int
    detail: str
    code: NotRequired[str]
    details: NotRequired[dict[str, Any]]
    id: NotRequired[str]
    ticket: NotRequired[str]
    replayed: NotRequired[bool]


class Accepted(TypedDict):
    """The message is stored, and `ticket` is the URL of its outcome."""

    id: str
    ticket: str
    status: Literal["waiting"]
    detail: NotRequired[str]
    replayed: NotRequired[bool]


class Cause(TypedDict):
    type: str
    key: str
    id: str


class Called(Cause):
    handler: str


class Sent(Called):
    args: dict[str, Any]
    sent_at: datetime
    due: datetime | None
    cause: Cause | None


class Refusal(TypedDict):
    code: str
    details: dict[str, Any]


class Receipt(Sent):
    """A message, and what came of it."""

    status: toolkit.Status
    turn: int
    at: datetime
    reply: Any
    refusal: Refusal | None
    failure: FailureRecord | None
    sends: list[Sent]
    then_sent: Called | None


class Step(Receipt):
    depth: int


class Actor(TypedDict):
    """An actor now. `state` is null if this server's code cannot read it."""

    type: str
    key: str
    state: dict[str, Any] | None
    turns: int
    halted: bool
    halted_by: str | None
    paused: bool
    pruned: int
    why_waiting: str | None
    timers: dict[str, datetime]


class ActorWithMail(Actor):
    """An actor now, with the first messages that wait for it."""

    mail: list[Sent]


class Listed(Actor):
    """An actor in a list. With `where` or `order_by`, it has the time at which its state last changed."""

    changed_at: NotRequired[datetime | None]


class Keys(TypedDict):
    items: list[Listed]
    next: str | None


class History(TypedDict):
    items: list[Receipt]
    next: str | None


class Trace(TypedDict):
    items: list[Step]
    next: str | None


class DeadLetters(TypedDict):
    items: list[Receipt]
    next: str | None


class Status(TypedDict):
    """How the store is doing. `stuck` holds the first actors whose messages are blocked."""

    backlog: int
    oldest_wait_seconds: float | None
    timers: int
    dead_letters: int
    halted: int
    stuck: list[Actor]
    notes: list[str]


class Health(TypedDict):
    status: Literal["ok"]
