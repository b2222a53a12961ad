"""A workflow's state. The names and the order of the fields are part of the stored format."""

from typing import Literal

from msgspec import Struct

from inturn.core import limits
from inturn.core.codec import encode
from inturn.core.limits import Limit
from inturn.core.pending import Pending
from inturn.core.records import Json, as_datetime

# The journal must fit in the actor's state. Past JOURNAL, the function is told that it is full. It may then
# still undo its work, up to JOURNAL_WHEN_UNDOING. The rest is for marking the steps that are open as ended.
JOURNAL = Limit("a workflow's journal", 184 * limits.KB, "bytes")
JOURNAL_WHEN_UNDOING = Limit("a workflow's journal, with the room for undoing,", 232 * limits.KB, "bytes")
GATHER = Limit("a workflow's `gather`", 1000, "messages")
EARLY_SIGNALS = Limit("a workflow's early signals", 100, "signals")
RESTARTS = Limit("a workflow's restarts without a sleep", 1000, "restarts")

# A gather of more messages than this is one step, with a `Batch`. A smaller one has a step for each message.
MOST_SEPARATE_ASKS = 20
# An outcome up to this size may use the room for undoing. So a step that was sent seldom loses its outcome.
_SMALL_OUTCOME_BYTES = limits.KB
# What a batch sets aside for each reply, and what each of its messages then takes in all.
SHORT_REPLY_BYTES, _MEMBER_BYTES = 16, 32
# What each early signal leaves free for the steps that will handle it.
_STEPS_PER_SIGNAL_BYTES = 512

# change: the function asked `self.changed` here.  changed: the same, but code may pass it without asking.
Kind = Literal["ask", "send", "publish", "sleep", "signal", "change", "changed"]
# planned: it is yet to be sent.  open: it waits.
# cancelled, full: it raised Cancelled or LimitExceeded, and nothing was sent for it.
# too_large: it had an outcome that did not fit, and raised LimitExceeded.
StepStatus = Literal["planned", "open", "done", "refused", "timed_out", "cancelled", "full", "too_large"]
# No turn stores "failed": see `Workflow._note_halt`.
RunStatus = Literal["new", "running", "done", "refused", "failed"]

# Between the names of the signals that one step waits for.
OR = " or "


class Batch(Struct, array_like=True, omit_defaults=True, gc=False):
    """The messages of a large gather. Each answer is a turn that loads and stores this, so it is kept small."""

    size: int
    checksums: bytes = b""  # see `matching.py`
    replies: list[str] = []  # JSON, or `=N` for the same as at place N, or empty while there is none
    most_bytes: int = 0  # how large its replies may make the journal
    sent: int = 0
    answered: int = 0
    refused: list[int] = []  # the places of the replies that are refusals
    cancelled: int = 0  # a cancel has been passed to the children among so many of the first messages
    has_lost_a_reply: bool = False

    def shortened(self, reply: Json) -> str:
        """What to store of a reply. Many messages are often refused in the same words, which are stored once."""
        if len(reply) > SHORT_REPLY_BYTES // 2 and reply in self.replies:
            return f"={self.replies.index(reply)}"
        return reply

    def whole_replies(self) -> list[Json]:
        return [self.replies[int(each[1:])] if each.startswith("=") else each for each in self.replies]


class Step(Struct, array_like=True, omit_defaults=True, gc=False):
    """One thing that the function asked for. It is stored as an array, so that many fit."""

    kind: Kind
    name: str  # of the signals, event or change; for a message, its type, handler and the start of its key
    status: StepStatus
    at: int  # when it ended or, while it is open, when it began
    result: Json = ""
    checksums: tuple[int, int] | None = None  # of a message: see `matching.py`
    due: int = 0  # when a sleep ends, or a wait for a signal times out
    has_cancelled_child: bool = False
    winner: str = ""  # the signal that came. Format 2 has none, and only one signal in `name`
    batch: Batch | None = None  # `name` and `checksums` are then those of its first message

    def end(self, status: StepStatus, now: int, result: Json = "") -> None:
        self.status, self.at, self.result, self.due = status, now, result, 0

    def waits_for(self, signal: str) -> bool:
        return self.kind == "signal" and signal in self.name.split(OR)

    def __str__(self) -> str:
        more = f" and {self.batch.size - 1:,} more" if self.batch else ""
        return f"{self.kind} {self.name}{more}".strip()


class EarlySignal(Struct, array_like=True, omit_defaults=True, gc=False):
    name: str
    value: Json
    sent_at: int = 0


class Journal(Struct, omit_defaults=True):
    status: RunStatus = "new"
    refusal: str = ""  # the code that the run was refused with
    pending: Pending | None = None  # the id of the message that started the run
    origin: str = ""  # of that message
    parent: str = ""  # stands for the step of another workflow that waits for this run
    cancel: Literal["", "requested", "raised"] = ""
    cancellers: list[Pending] = []  # the `cancel` messages that wait for their reply
    signals: list[EarlySignal] = []  # that came before the function waited for them, oldest first
    round: int = 0  # how often the run has restarted
    # Once it has restarted: when it first started, and with what, for the event of its refusal.
    first_started_at: int = 0
    first_args: Json = ""
    # The rest begins anew at each restart.
    args: Json = ""
    turn: int = 0  # in which the function began. An outcome names it, so that it cannot reach a later run
    started_at: int = 0
    restarts: int = 0  # since the function last slept or waited for something outside
    hops: int = 0  # of the message that last made the function run
    steps: list[Step] = []

    def __repr__(self) -> str:
        return f"<Journal: {self.status}, {len(self.steps)} steps>"  # its JSON may hold secrets

    @property
    def has_ended(self) -> bool:
        return self.status in ("done", "refused")

    @property
    def unread(self) -> list[str]:
        return [signal.name for signal in self.signals] if self.has_ended else []

    def open_steps(self) -> list[Step]:
        return [step for step in self.steps if step.status == "open"]

    def open_wait(self, signal: str) -> Step | None:
        """The step that waits for this signal now."""
        return next(
            (step for step in self.steps[-1:] if step.status == "open" and step.waits_for(signal)), None
        )

    def describe_wait(self) -> str:
        """What the run waits for, in words."""
        if self.status != "running":
            return ""
        if not (steps := self.open_steps()):
            return "its next turn"
        first = steps[0]
        if batch := first.batch:
            return f"{batch.size - batch.answered:,} of {batch.size:,} replies, from {first.name} and others"
        if first.kind == "ask":
            return f"the reply of {first.name}" + (f", and {len(steps) - 1} more" if len(steps) > 1 else "")
        until = f"until {as_datetime(first.due):%Y-%m-%d %H:%M:%S} UTC"
        if first.kind == "sleep":
            return f"a sleep {until}"
        return f"the signal {first.name}" + (f", {until}" if first.due else "")

    def forget_values(self) -> None:
        """Keep only what the steps were. Nothing replays a run that has ended."""
        self.args = self.first_args = ""
        self.signals = [EarlySignal(signal.name, "") for signal in self.signals]
        for step in self.steps:
            step.result, step.checksums, step.batch = "", None, step.batch and Batch(step.batch.size)

    # Room

    def most_bytes(self, new_batch: int = 0) -> int:
        """How large the state may get before the function is told that its journal is full."""
        gathered = new_batch + sum(step.batch.size for step in self.steps if step.batch)
        # Rule: each large gather leaves room for one as large, which undoes it.
        # Test: test_every_gather_that_is_admitted_can_be_undone
        if (left := JOURNAL_WHEN_UNDOING.most - gathered * _MEMBER_BYTES) < JOURNAL.most:
            return left
        return JOURNAL.most

    def has_room_for_outcome(self, used: int, result: Json) -> bool:
        """`used` is the size of the state."""
        added = size(result)
        # Rule: a large outcome may not use the room that is kept for undoing.
        # Test: test_a_full_journal_raises_inside_the_function_with_room_for_undoing
        if added > _SMALL_OUTCOME_BYTES:
            return used + added <= self.most_bytes()
        return used + added <= JOURNAL_WHEN_UNDOING.most

    def has_room_for_early(self, used: int, signal: EarlySignal) -> bool:
        """Early signals leave room for their steps, and for the largest arguments or reply."""
        added = size(signal) + (len(self.signals) + 1) * _STEPS_PER_SIGNAL_BYTES
        return max(used, size(self.signals) + limits.MESSAGE.most) + added <= self.most_bytes()


def size(value: object) -> int:
    """How many bytes a value takes in the state."""
    return len(encode(value))
