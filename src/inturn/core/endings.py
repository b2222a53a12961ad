"""What a receipt means to a caller who waits for its message. This is the only place that decides it.

    the receipt              ending     final  `ask` and `result`    `run_waves`           `ctx.outcome`
    -----------------------  ---------  -----  --------------------  --------------------  -------------
    none yet, or waiting     (none)            go on waiting         go on waiting
    deferred                 (none)            go on waiting         go on waiting
    is of another message    conflict   yes    raise IdConflict      conflict
    done                     done       yes    return the reply      done                  done
    refused                  refused    yes    raise Refused         refused, by its code  refused
    dead                     dead       no     raise DeadLettered    failed                dead
    skipped                  dead       yes    raise DeadLettered    refused, as skipped   skipped
    dropped                  dropped    yes    raise InturnError     refused, as dropped
    cancelled                dropped    yes    raise Refused         refused, as cancelled  cancelled
    erased                   dropped    yes    raise Erased          refused, as erased

An ending that is not final can still change, because an operator may retry the message. So nothing that
depends on it may go ahead: it fails a wave, and it keeps the message that caused it from settling.
"""

from typing import Literal

from msgspec import Struct

from inturn.core.errors import Erased, Refused
from inturn.core.outcomes import FailureRecord, load_failure, load_refusal
from inturn.core.records import Envelope, Json, ReceiptRecord, Ref, Status
from inturn.core.throttles import is_built_in


class Ending(Struct, frozen=True, gc=False):
    """How a message ended, for its caller."""

    status: Literal["done", "refused", "dead", "dropped", "conflict"]
    reply: Json = "null"
    is_final: bool = True
    #: One word for why the message had no effect, if that is final: a refusal's code, or the receipt's status.
    code: str = ""
    #: A sentence for people, unless it is done or refused.
    text: str = ""
    refusal: Refused | None = None
    failure: FailureRecord | None = None


def ending_of(message: Envelope | Ref, status: Status, result: Json) -> Ending | None:
    """The ending of the message whose receipt has this status and result, or None if it has not ended."""
    if status == "done":
        return Ending("done", result)
    if status in ("waiting", "deferred"):
        return None
    if status == "refused":
        refusal = load_refusal(result)
        return Ending("refused", code=refusal.code, refusal=refusal)
    ref = Ref(message.type, message.key, message.id)
    if status == "dropped":
        return Ending("dropped", code=status, text=f"{ref} is a timer that was cancelled or replaced")
    if status == "cancelled":
        return Ending("dropped", code=status, text=f"{ref} was cancelled", refusal=Refused(status))
    if status == "erased":
        return Ending("dropped", code=status, text=f"{ref} was erased, with its outcome", refusal=Erased())
    failure = load_failure(result)
    text = f"{ref} is a dead letter: {failure.error}"
    if failure.original:
        text += f". It had failed with {failure.original.error}"
    return Ending("dead", is_final=status == "skipped", code=status, text=text, failure=failure)


def conflict_with(first: Envelope) -> Ending:
    """The ending of a message whose id already belongs to `first`, which is another message."""
    # The text leaves out its arguments. They may be another person's, and an error is often shown to the caller.
    text = f"{first.type} {first.key!r} already has another message with id {first.id!r}, a call of {first.handler}"
    return Ending("conflict", text=text)


def caused(receipt: ReceiptRecord) -> list[Ref]:
    """The sends that must end before a message has settled: all but timers and published events."""
    return [sent.ref for sent in receipt.sends if not sent.due and not is_built_in(sent.type)]
