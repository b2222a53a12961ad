"""`inturn dead-letters`: list, show, retry, skip and redrive."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from inturn import InturnError, InvalidValue, Timeout
from inturn.cli import show
from inturn.cli.declaring import Argument, Call, Commands, Id, Key, Option, Type
from inturn.cli.output import Format, as_text, note, print_json, print_rows, say
from inturn.toolkit import INTERNAL, Ref, redrive_store, types_of

if TYPE_CHECKING:
    from inturn import Receipt, System

commands = Commands("Inspect, retry or skip the messages that kept failing.")

_FILTER = [
    Argument("TYPE", "Only this actor type's.").named("type", None),
    Argument("KEY", "Only this key's.").named("key", None),
    Option("NAME", "Only this handler's.").named("handler", None),
    Option("TEXT", "Only those whose error contains this.").named("error", None),
]
_CHOICE = [
    *_FILTER,
    Argument("ID", "Only this one.").named("id", None),
    Option(None, "Every dead letter.", typed=bool).named("all", False),
    Option("SECONDS", "How long to wait for outcomes.", typed=float, min=0, max=86400).named("wait", 10),
]


class Filter(NamedTuple):
    type: str | None
    key: str | None
    id: str | None
    handler: str | None
    error: str | None

    def find(self, system: System) -> Iterator[Receipt]:
        if "" in self:  # an unset shell variable must not widen the choice
            raise InvalidValue("a filter cannot be empty; leave it out to choose more")
        found = system.dead_letters()
        if self.type and self.key and self.id:
            # Read directly, since the list may lag on AWS.
            found = iter([_dead_letter(system, Ref(self.type, self.key, self.id))])
        return filter(self._matches, found)

    def still_failing(self, system: System) -> Ref | None:
        """The one message that it names, if its actor's turns wait and it has not ended."""
        if not (self.type and self.key and self.id) or self.handler is not None or self.error is not None:
            return None
        receipt = system.ticket(*(ref := Ref(self.type, self.key, self.id))).receipt()
        is_open = receipt is None or receipt.status == "waiting"
        return ref if is_open and system.describe(self.type, self.key).why_waiting else None

    def _matches(self, dead: Receipt) -> bool:
        return (
            self.type in (None, dead.type)
            and self.key in (None, dead.key)
            and self.handler in (None, dead.handler)
            and (self.error or "").casefold() in _error(dead).casefold()
        )


@commands.add("list", parameters=_FILTER, json="Print an array of whole receipts.")
def list_(call: Call, **parts: Any) -> None:
    """List dead letters, oldest first."""
    system, type = call.read(), parts["type"]
    found = Filter(id=None, **parts).find(system)
    if type and type not in system.actor_types and not type.startswith(INTERNAL):
        note(f"This app has no actor type {type!r}. Check its spelling, and --app.")
    if call.as_json:
        return show.print_array(dead.as_dict() for dead in found)
    rows = ((d.at, d.type, d.key, d.id, d.handler, show.clip(_error(d))) for d in found)
    return print_rows(Format.table, ("died", "type", "key", "id", "handler", "error"), rows)


@commands.add("show")
def show_(call: Call, type: Type, key: Key, id: Id) -> None:
    """Show one dead letter, its traceback and what to do about it."""
    system = call.read()
    dead = _dead_letter(system, Ref(type, key, id))
    halts = system.describe(type, key).halted_by == id
    spec = types_of(system).get(type)
    if call.as_json:
        print_json(dead.as_dict() | {"halts": halts})
        return
    say(f"Message:   {type}.{dead.handler} to {key!r}, id {id}")
    say(f"Arguments: {show.as_json(dead.args)}")
    say(f"Sent:      {as_text(dead.sent_at)}{f', by {dead.cause}' if dead.cause else ''}")
    if dead.failure:
        failure = dead.failure.original or dead.failure
        say(f"Died:      {as_text(dead.at)}, after {show.count(failure.attempts, 'attempt')}")
        if dead.failure.original:
            say(f"Not skipped: {dead.failure.error}")
        say(f"Error:     {failure.error}")
        for line in failure.traceback.splitlines():
            say(f"  {line}")
    if halts:
        say("It halts its key: later messages wait, in order, until this is retried or skipped.")
    else:
        say("It does not halt its key, so a retry runs after the messages that have come since.")
    if about_then := _then_note(dead):
        say(about_then)
    say(f"Once the cause is fixed: {call.hint('dead-letters retry', type, key, id)}")
    if spec and dead.handler in spec.handlers and not spec.handlers[dead.handler].options.skippable:
        say("It may not be skipped.")
    else:
        say(f"To give it up for good:  {call.hint('dead-letters skip', type, key, id)}")


@commands.add(parameters=_CHOICE)
def retry(call: Call, **choice: Any) -> None:
    """Give dead letters fresh attempts: one, those that match, or --all.

    Exits with 1 if one could not be retried, or died again within the wait.
    """
    _revive(call, skip=False, force=True, **choice)


@commands.add(parameters=_CHOICE)
def skip(
    call: Call,
    force: Annotated[
        bool, Option(None, "Skip also those whose type or handler the app no longer has.")
    ] = False,
    **choice: Any,
) -> None:
    """Give up dead letters for good: one, those that match, or --all.

    TYPE KEY ID may also name a message that keeps failing. A key that one halted goes on.
    Exits with 1 if one could not be skipped.
    """
    _revive(call, skip=True, force=force, **choice)


@commands.add(app=False)
def redrive(call: Call) -> None:
    """On AWS, move back what is in the queues' own dead-letter queues.

    That covers the mailbox, timers, links and files. What is moved runs behind newer messages.
    """
    moved = redrive_store(call.store)
    call.answer({"moved": moved}, f"Moved {show.count(moved, 'SQS message')} back.")


def _revive(call: Call, *, skip: bool, force: bool, all: bool, wait: float, **parts: str | None) -> None:
    if all == any(part is not None for part in parts.values()):
        raise InvalidValue(
            "choose the dead letters either by TYPE [KEY [ID]], --handler and --error, or by --all"
        )
    call.enter(show.logging_to_stderr(call.as_json))
    try:
        system = call.open(create=False)
    except InvalidValue as error:
        # If this App may not take the store's turns, a retry or a skip is only stored, for the App that may.
        system = call.read()  # raises again if the cause is another
        note(f"Warning: {error}")
    results: list[dict[str, Any]] = []
    choice = Filter(**parts)
    if skip and (ref := choice.still_failing(system)):
        system.skip(*ref)
        results.append(ref._asdict() | {"status": "waiting", "error": None, "note": None})
    # Chosen first, so that one which dies again is not taken twice.
    for dead in [] if results else list(choice.find(system)):
        result = {"type": dead.type, "key": dead.key, "id": dead.id, "status": "waiting", "error": None}
        results.append(result | {"note": _then_note(dead)})
        try:
            if not force:
                _check_known(system, dead)
            (system.skip if skip else system.retry)(dead.type, dead.key, dead.id)
        except (InvalidValue, Timeout) as error:
            results[-1] |= {"status": "waiting" if isinstance(error, Timeout) else "unchanged"}
            results[-1] |= {"error": str(error)}
    deadline = time.monotonic() + wait
    for result in results:
        if not result["error"]:
            _await_outcome(system, result, max(deadline - time.monotonic(), 0))
    _report(results, call)
    if any(result["status"] in ("unchanged", "dead") for result in results):
        raise typer.Exit(1)


def _check_known(system: System, dead: Receipt) -> None:
    """Only its own code knows whether a message may be skipped, and --app may name other code."""
    spec = types_of(system).get(dead.type)
    if not (dead.type.startswith(INTERNAL) or (spec and dead.handler in spec.handlers)):
        raise InvalidValue(
            f"this app has no {dead.type}.{dead.handler}, so it cannot tell whether that may be skipped. "
            "Name the right one with --app or, if the handler is gone for good, add --force"
        )


def _await_outcome(system: System, result: dict[str, Any], timeout: float) -> None:
    ticket = system.ticket(result["type"], result["key"], result["id"])
    with suppress(InturnError):  # the receipt tells the same, and a store in trouble raises again
        ticket.result(timeout)
    if receipt := ticket.receipt():
        result["status"] = receipt.status
        if receipt.status == "dead":
            result["error"] = _error(receipt)
        elif receipt.status == "refused":
            result["error"] = str(receipt.refusal)
        elif receipt.status == "waiting":
            result["error"] = system.describe(receipt.type, receipt.key).why_waiting


def _report(results: list[dict[str, Any]], call: Call) -> None:
    if call.as_json:
        return show.print_array(results)
    for result in results:
        status = {"dead": "died again", "unchanged": "left as it was"}.get(result["status"], result["status"])
        why = f": {result['error']}" if result["error"] else ""
        say(f"{result['type']} {result['key']!r}, id {result['id']}: {status}{why}")
        if result["note"] and result["status"] != "unchanged":
            say(f"  {result['note']}")
    if any(result["status"] == "waiting" for result in results):
        say(f"What is waiting is stored, and needs no second command. Watch it: {call.hint('status')}")
    return None if results else say("No dead letter matches.")


def _dead_letter(system: System, ref: Ref) -> Receipt:
    receipt = system.ticket(*ref).receipt()
    if receipt is None:
        raise show.unknown_message(system, *ref)
    if receipt.status != "dead":
        raise InvalidValue(f"{ref} is not a dead letter: it is {receipt.status}")
    return receipt


def _error(dead: Receipt) -> str:
    return dead.failure.error if dead.failure else ""


def _then_note(dead: Receipt) -> str | None:
    if then := dead.as_dict()["then_sent"]:
        return (
            "Its `then`, {type}.{handler} to {key!r}, was sent when it died and is not sent "
            "again: check what that did about the failure."
        ).format(**then)
    return None
