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
# An outcome up to this size may use the room for undoing. So a step that was sent seldom loses its outcome.
SMALL_OUTCOME_BYTES = limits.KB
GATHER = Limit("a workflow's `gather`", 1000, "messages")
EARLY_SIGNALS = Limit("a workflow's early signals", 100, "signals")
RESTARTS = Limit("a workflow's restarts without a sleep", 1000, "restarts")

Kind = Literal["ask", "send", "publish", "sleep", "signal", "changed"]
# planned: it is yet to be sent.  open: it waits.
# cancelled, full: it raised Cancelled or LimitExceeded, and nothing was sent for it.
# too_large: it had an outcome that did not fit, and raised LimitExceeded.
StepStatus = Literal["planned", "open", "done", "refused", "timed_out", "cancelled", "full", "too_large"]


class Step(Struct, array_like=True, omit_defaults=True, gc=False):
    """One thing that the function asked for. It is stored as an array, so that many fit."""

    kind: Kind
    name: str  # of the signal, event or change; for a message, its type, handler and the start of its key
    status: StepStatus
    at: int  # when it ended or, while it is open, when it began
    result: Json = ""
    checksums: tuple[int, int] | None = None  # of a message: see `matching.py`
    due: int = 0  # when a sleep ends, or a wait for a signal times out
    has_cancelled_child: bool = False

    def end(self, status: StepStatus, now: int, result: Json = "") -> None:
        self.status, self.at, self.result, self.due = status, now, result, 0

    def __str__(self) -> str:
        return f"{self.kind} {self.name}".strip()


class Journal(Struct, omit_defaults=True):
    status: Literal["new", "running", "done", "refused"] = "new"
    refusal: str = ""  # the code that the run was refused with
    pending: Pending | None = None  # the id of the message that started the run
    parent: str = ""  # stands for the step of another workflow that waits for this run
    cancel: Literal["", "requested", "raised"] = ""
    signals: list[tuple[str, Json]] = []  # that came before the function waited for them, oldest first
    # The rest begins anew at each restart.
    args: Json = ""
    turn: int = 0  # in which the function began. An outcome names it, so that it cannot reach a later run
    started_at: int = 0
    restarts: int = 0  # since the function last slept or waited for something outside
    hops: int = 0  # of the message that last made the function run
    steps: list[Step] = []

    def __repr__(self) -> str:
        return f"<Journal: {self.status}, {len(self.steps)} steps>"  # its JSON may hold secrets

    def open_steps(self) -> list[Step]:
        return [step for step in self.steps if step.status == "open"]

    def describe_wait(self) -> str:
        """What the run waits for, in words."""
        if self.status != "running":
            return ""
        if not (steps := self.open_steps()):
            return "its next turn"
        first = steps[0]
        until = f"until {as_datetime(first.due):%Y-%m-%d %H:%M:%S} UTC"
        if first.kind == "sleep":
            return f"a sleep {until}"
        if first.kind == "signal":
            return f"the signal {first.name}" + (f", {until}" if first.due else "")
        return f"the reply of {first.name}" + (f", and {len(steps) - 1} more" if len(steps) > 1 else "")


def size(value: object) -> int:
    """How many bytes a value takes in the state."""
    return len(encode(value))


def has_room(state: Json, result: Json, *, may_use_reserve: bool = True) -> bool:
    """Whether an outcome or a signal may be added to this stored state."""
    added = size(result)
    # Rule: a large outcome may not use the room that is kept for undoing.
    # Test: test_a_full_journal_raises_inside_the_function_with_room_for_undoing
    limit = JOURNAL_WHEN_UNDOING if may_use_reserve and added <= SMALL_OUTCOME_BYTES else JOURNAL
    return len(state.encode()) + added <= limit.most
