"""`inturn send` and `inturn ask`, and messages as they are typed on a command line."""

from __future__ import annotations

import math
import time
from typing import Annotated, Any

import msgspec

from inturn import App, DeadLettered, InvalidValue, Message, NotUnderstood, Refused, Timeout, check_id
from inturn.cli import show
from inturn.cli.declaring import Argument, Call, Commands, Key, Option, Type
from inturn.cli.output import fail, note, print_json
from inturn.toolkit import (
    HandlerSpec,
    begin_ask,
    checked_timeout,
    close_in_a_hurry,
    handler_spec,
    limits,
    new_id,
    types_of,
    waiting_for_locks,
)

commands = Commands()

REPLAYED = "Replayed: this is the first outcome, and nothing was done again."
# However short the time-out is, the store gets this long to open and to accept the message.
LEAST_SECONDS = 2.0

Handler = Annotated[str, Argument("HANDLER", "The handler to call.")]
Words = Annotated[
    list[str] | None, Argument("NAME=VALUE", "Its arguments: NAME=TEXT, NAME:=JSON, or one JSON object.")
]
Id = Annotated[str | None, Option("ID", "The message's id, which makes a repeat safe.")]


@commands.add()
def send(
    call: Call,
    type: Type,
    key: Key,
    handler: Handler,
    arguments: Words = None,
    id: Id = None,
    after: Annotated[float | None, Option("SECONDS", "Deliver it this much later.")] = None,
) -> None:
    """Store a message, without waiting for its turn."""
    message = _message(call.app, type, key, handler, arguments or [])
    _check_flags(id, after)
    ticket = call.open(run=False).send(message, id, after)
    receipt = ticket.receipt()
    status = receipt.status if receipt else "waiting"
    call.answer(
        {"type": type, "key": key, "id": ticket.id, "status": status} | _marked(ticket.replayed),
        f"Accepted with id {ticket.id}: {status}.",
        "Replayed: it was sent before, and runs only once." if ticket.replayed else "",
        f"Follow it: {call.hint('trace', type, key, ticket.id)}",
    )


@commands.add()
def ask(
    call: Call,
    type: Type,
    key: Key,
    handler: Handler,
    arguments: Words = None,
    id: Id = None,
    timeout: Annotated[float, Option("SECONDS", "How long to wait.", min=0, max=86400)] = 30,
    settled: Annotated[bool, Option(None, "Wait also for all that it causes.")] = False,
) -> None:
    """Send a message and print its reply as JSON. A refusal, a dead letter or a timeout exits with 1."""
    message = _message(call.app, type, key, handler, arguments or [])
    _check_flags(id)
    timeout, began = checked_timeout(timeout), time.monotonic()

    def left() -> float:
        """The time-out also covers opening. Only whole seconds are taken off, so that an error names it as typed."""
        return timeout - int(time.monotonic() - began)

    call.enter(show.logging_to_stderr(call.as_json))
    with waiting_for_locks(max(timeout, LEAST_SECONDS)):
        system = call.open()
    id = new_id(system) if id is None else id
    answer: dict[str, Any] = {"type": type, "key": key, "id": id}
    try:
        ticket = begin_ask(system, message, id, max(left(), LEAST_SECONDS))
        reply = ticket.settled(left()) if settled else ticket.result(left())
    except Refused as refused:
        answer |= {"status": "refused", "refusal": {"code": refused.code, "details": refused.details}}
        answer |= _marked(ticket.replayed)
        problem = f"refused: {refused}" + (f"\n{REPLAYED}" if ticket.replayed else "")
    except DeadLettered as dead:
        answer |= {"status": "dead", "error": str(dead)}
        letter = dead.ticket
        problem = f"{dead}\nSee why: {call.hint('dead-letters show', letter.type, letter.key, letter.id)}"
    except Timeout as late:
        answer |= {
            "status": "unconfirmed" if late.unconfirmed else "waiting",
            "error": str(late),
        }
        problem = f"{late}\nTo wait again without a second message, repeat this with --id {id}"
    else:
        if ticket.replayed and not call.as_json:
            note(REPLAYED)
        answer |= {"status": "done", "reply": reply} | _marked(ticket.replayed)
        print_json(answer if call.as_json else reply)
        return
    finally:
        # A time-out of 0 only means not to wait for the reply, so the turn still gets its time.
        if time.monotonic() - began >= (timeout or LEAST_SECONDS):
            close_in_a_hurry(system)
    call.answer(answer)
    fail(problem)


def _check_flags(id: str | None, after: float | None = None) -> None:
    """Before the store is opened, so that a mistake makes none."""
    if id is not None:
        check_id(id)
    if after is not None:
        if math.isnan(after):
            raise InvalidValue("--after must be a number of seconds")
        limits.DELAY.check(after)


def _marked(replayed: bool) -> dict[str, Any]:
    return {"replayed": True} if replayed else {}


def _message(app: App, type: str, key: str, handler: str, words: list[str]) -> Message[Any]:
    try:
        spec = handler_spec(app, type, handler)
    except NotUnderstood as error:
        raise InvalidValue(f"{error}{_advice(app, type, key, handler)}") from None
    if len(words) == 1 and words[0].lstrip().startswith("{"):
        return spec.from_json(key, words[0])
    names = spec.args.codecs
    arguments: dict[str, msgspec.Raw] = {}
    for word in words:
        left, equals, text = word.partition("=")
        name = left.removesuffix(":")
        if not equals or name not in names:
            takes = " ".join(f"{name}=..." for name in names) or "no arguments"
            raise InvalidValue(f"{spec.title} takes {takes}, not {word!r:.80}")
        if name in arguments:
            raise InvalidValue(f"`{name}` is given twice")
        arguments[name] = _value(spec, name, text, is_json=left != name)
    return spec.from_json(key, msgspec.json.encode(arguments))


def _advice(app: App, type: str, key: str, handler: str) -> str:
    """How to fix, most likely, a command whose type or handler is unknown."""
    types, form = types_of(app), ". A message is written TYPE KEY HANDLER NAME=VALUE..."
    if type in types:
        is_shifted = key in types[type].handlers or "=" in handler or handler.startswith("{")
        return form if is_shifted else ""
    return form if type.rpartition(".")[0] in types else f". {show.NAME_YOUR_APP}"


def _value(spec: HandlerSpec, name: str, text: str, *, is_json: bool) -> msgspec.Raw:
    """Text is a JSON string where the annotation takes one, so `007` stays a name and `0.1` an exact amount."""
    load = spec.args.codecs[name].parse
    try:
        quoted = msgspec.json.encode(text)
    except UnicodeError:
        raise InvalidValue(f"`{name}` must be valid Unicode, and {text!r:.80} is not") from None
    problems = []
    for reading in [text.encode()] if is_json else [quoted, text.encode()]:
        try:
            load(reading)
        except (msgspec.MsgspecError, RecursionError) as error:
            problems.append(error)
        else:
            return msgspec.Raw(reading)
    # Where the text is JSON, what is wrong with that says more than that it is no string.
    problem = problems[-1] if isinstance(problems[-1], msgspec.ValidationError) else problems[0]
    raise InvalidValue(f"`{name}` of {spec.title} cannot be {text!r:.80}: {problem}")
