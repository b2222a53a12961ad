"""`inturn dead-letters`: list, show, retry, skip and redrive."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from inturn.app import redrive_store
from inturn.cli import show
from inturn.cli.common import (
    DEFAULT_STORE,
    AppOption,
    Format,
    JsonOption,
    StoreOption,
    as_text,
    note,
    open_store,
    print_json,
    print_rows,
    read_store,
    say,
)
from inturn.cli.show import Hints
from inturn.client.internal import Internals
from inturn.core.errors import InturnError, InvalidValue, Timeout
from inturn.core.ids import INTERNAL
from inturn.core.records import Ref

if TYPE_CHECKING:
    from inturn import Receipt, System

commands = typer.Typer(no_args_is_help=True, help="Inspect, retry or skip the messages that kept failing.")

Type = Annotated[str | None, typer.Argument(metavar="TYPE", help="Only this actor type's.")]
Key = Annotated[str | None, typer.Argument(metavar="KEY", help="Only this key's.")]
Id = Annotated[str | None, typer.Argument(metavar="ID", help="Only this one.")]
HandlerOption = Annotated[str | None, typer.Option("--handler", metavar="NAME", help="Only this handler's.")]
ErrorOption = Annotated[
    str | None, typer.Option("--error", metavar="TEXT", help="Only those whose error contains this.")
]
AllOption = Annotated[bool, typer.Option("--all", help="Every dead letter.")]
WaitOption = Annotated[
    float, typer.Option("--wait", metavar="SECONDS", min=0, max=86400, help="How long to wait for outcomes.")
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

    def _matches(self, dead: Receipt) -> bool:
        return (
            self.type in (None, dead.type)
            and self.key in (None, dead.key)
            and self.handler in (None, dead.handler)
            and (self.error or "").casefold() in _error(dead).casefold()
        )


@commands.command("list")
def list_(
    type: Type = None,
    key: Key = None,
    handler: HandlerOption = None,
    error: ErrorOption = None,
    store: StoreOption = DEFAULT_STORE,
    app: AppOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print an array of whole receipts.")] = False,
) -> None:
    """List dead letters, oldest first."""
    with read_store(store, app) as system:
        found = Filter(type, key, None, handler, error).find(system)
        if type and type not in Internals(system).types and not type.startswith(INTERNAL):
            note(f"This app has no actor type {type!r}. Check its spelling, and --app.")
        if as_json:
            return show.print_array(dead.as_dict() for dead in found)
        rows = ((d.at, d.type, d.key, d.id, d.handler, show.clip(_error(d))) for d in found)
        return print_rows(Format.table, ("died", "type", "key", "id", "handler", "error"), rows)


@commands.command("show")
def show_(
    type: Annotated[str, typer.Argument(metavar="TYPE", help="The actor type.")],
    key: Annotated[str, typer.Argument(metavar="KEY", help="Which actor of that type.")],
    id: Annotated[str, typer.Argument(metavar="ID", help="The message's id.")],
    store: StoreOption = DEFAULT_STORE,
    app: AppOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show one dead letter, its traceback and what to do about it."""
    with read_store(store, app) as system:
        dead = _dead_letter(system, Ref(type, key, id))
        halts = Internals(system).halted_by(type, key) == id
        spec = Internals(system).types.get(type)
    if as_json:
        return print_json(dead.as_dict() | {"halts": halts})
    hints = Hints(store, app)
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
    say(f"Once the cause is fixed: {hints.command('dead-letters retry', type, key, id)}")
    if spec and dead.handler in spec.handlers and not spec.handlers[dead.handler].options.skippable:
        return say("It may not be skipped.")
    return say(f"To give it up for good:  {hints.command('dead-letters skip', type, key, id)}")


@commands.command()
def retry(
    type: Type = None,
    key: Key = None,
    id: Id = None,
    handler: HandlerOption = None,
    error: ErrorOption = None,
    everything: AllOption = False,
    wait: WaitOption = 10,
    store: StoreOption = DEFAULT_STORE,
    app: AppOption = None,
    as_json: JsonOption = False,
) -> None:
    """Give dead letters fresh attempts: one, those that match, or --all.

    Exits with 1 if one could not be retried, or died again within the wait.
    """
    chosen = _checked(Filter(type, key, id, handler, error), everything)
    _revive(chosen, Hints(store, app), wait, as_json, skip=False, force=True)


@commands.command()
def skip(
    type: Type = None,
    key: Key = None,
    id: Id = None,
    handler: HandlerOption = None,
    error: ErrorOption = None,
    everything: AllOption = False,
    force: Annotated[
        bool, typer.Option("--force", help="Skip also those whose type or handler the app no longer has.")
    ] = False,
    wait: WaitOption = 10,
    store: StoreOption = DEFAULT_STORE,
    app: AppOption = None,
    as_json: JsonOption = False,
) -> None:
    """Give up dead letters for good: one, those that match, or --all.

    A key that one halted goes on. Exits with 1 if one could not be skipped.
    """
    chosen = _checked(Filter(type, key, id, handler, error), everything)
    _revive(chosen, Hints(store, app), wait, as_json, skip=True, force=force)


@commands.command()
def redrive(store: StoreOption = DEFAULT_STORE, as_json: JsonOption = False) -> None:
    """On AWS, move back what is in the queues' own dead-letter queues.

    That covers the mailbox, timers, links and files. What is moved runs behind newer messages.
    """
    moved = redrive_store(store)
    return print_json({"moved": moved}) if as_json else say(f"Moved {show.count(moved, 'SQS message')} back.")


def _checked(chosen: Filter, everything: bool) -> Filter:
    if everything == any(part is not None for part in chosen):
        raise InvalidValue(
            "choose the dead letters either by TYPE [KEY [ID]], --handler and --error, or by --all"
        )
    return chosen


def _revive(chosen: Filter, hints: Hints, wait: float, as_json: bool, *, skip: bool, force: bool) -> None:
    results: list[dict[str, Any]] = []
    with show.logging_to_stderr(as_json), _open_to_revive(hints) as system:
        # Chosen first, so that one which dies again is not taken twice.
        for dead in list(chosen.find(system)):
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
    _report(results, hints, as_json)
    if any(result["status"] in ("unchanged", "dead") for result in results):
        raise typer.Exit(1)


def _check_known(system: System, dead: Receipt) -> None:
    """Only its own code knows whether a message may be skipped, and --app may name other code."""
    spec = Internals(system).types.get(dead.type)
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


def _report(results: list[dict[str, Any]], hints: Hints, as_json: bool) -> None:
    if as_json:
        return show.print_array(results)
    for result in results:
        status = {"dead": "died again", "unchanged": "left as it was"}.get(result["status"], result["status"])
        why = f": {result['error']}" if result["error"] else ""
        say(f"{result['type']} {result['key']!r}, id {result['id']}: {status}{why}")
        if result["note"] and result["status"] != "unchanged":
            say(f"  {result['note']}")
    if any(result["status"] == "waiting" for result in results):
        say(f"What is waiting is stored, and needs no second command. Watch it: {hints.command('status')}")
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


def _open_to_revive(hints: Hints) -> System:
    """If this App may not take the store's turns, a retry or a skip is only stored, for the App that may."""
    try:
        return open_store(hints.store, hints.app, create=False)
    except InvalidValue as error:
        system = read_store(hints.store, hints.app)  # raises again if the cause is another
        note(f"Warning: {error}")
        return system
