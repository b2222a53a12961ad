"""`inturn pause`, `resume`, `cancel`, `erase` and `prune`. None of them runs a handler."""

import sys
from typing import Annotated

import typer

from inturn import InvalidValue
from inturn.cli.declaring import Argument, Call, Commands, Id, Key, Option, Type
from inturn.cli.output import fail
from inturn.cli.show import count
from inturn.toolkit import Ref

commands = Commands()

Wait = Annotated[float, Option("SECONDS", "How long to wait for the key.", min=0, max=86400)]


@commands.add()
def pause(call: Call, type: Type, key: Key, wait: Wait = 30) -> None:
    """Stop a key's turns. Its messages wait, in order, until it is resumed."""
    system = call.read()
    changed = system.pause(type, key, timeout=wait)
    doubt = "" if system.describe(type, key).turns else " It has had no turns. Check the spelling of the key."
    call.answer(
        {"type": type, "key": key, "paused": True, "changed": changed},
        f"{type} {key!r} {'is paused' if changed else 'was paused already'}.{doubt}",
        f"To let it go on: {call.hint('resume', type, key)}",
    )


@commands.add()
def resume(call: Call, type: Type, key: Key, wait: Wait = 30) -> None:
    """Let a paused key take turns again."""
    changed = call.read().resume(type, key, timeout=wait)
    call.answer(
        {"type": type, "key": key, "paused": False, "changed": changed},
        f"{type} {key!r} {'is resumed' if changed else 'was not paused'}.",
    )


@commands.add()
def cancel(
    call: Call,
    type: Type,
    key: Key,
    id: Id,
    handler: Annotated[
        str | None, Option("NAME", "Its handler. Needed for a delayed message on AWS.")
    ] = None,
    wait: Wait = 30,
) -> None:
    """Withdraw a message that has had no turn.

    It must wait at a paused or halted key, or have been sent by a caller with a delay.
    Exits with 1 if its turn came first.
    """
    cancelled, ref = call.read().cancel(type, key, id, handler=handler, timeout=wait), Ref(type, key, id)
    members = {"type": type, "key": key, "id": id, "cancelled": cancelled}
    call.answer(members, f"Cancelled {ref}." if cancelled else "")
    if not cancelled:
        fail(f"{ref} was not cancelled, because its turn came first")


@commands.add()
def erase(
    call: Call,
    type: Type,
    keys: Annotated[list[str], Argument("KEY...", "The actors of that type to erase.")],
    yes: Annotated[bool, Option(None, "Do not ask first.")] = False,
    wait: Wait = 300,
) -> None:
    """Remove keys' data for good.

    That is their state, timers and events, and the arguments and replies of their messages.
    """
    system = call.read()
    if not yes:
        if not sys.stdin.isatty():
            raise InvalidValue("erasing cannot be undone. Add --yes to go ahead")
        typer.confirm(f"Erase {count(len(keys), 'key')} of {type!r} for good?", abort=True, err=True)
    system.erase(type, *keys, timeout=wait)
    unused = [key for key in keys if not system.describe(type, key).turns]
    lines = (
        f"{type} {key!r} was never used. Check its spelling." if key in unused else f"Erased {type} {key!r}."
        for key in keys
    )
    call.answer(
        {"type": type, "erased": keys, "unused": unused},
        *lines,
        "The keys themselves, what they sent to other actors, and backups are not changed.",
    )


@commands.add()
def prune(call: Call, type: Annotated[str | None, Argument("TYPE", "Only this actor type.")] = None) -> None:
    """Delete receipts older than their type's retain=."""
    pruned = call.read().prune(type)
    call.answer(
        {"pruned": pruned},
        "" if pruned else "No actor type of this app has retain=, so nothing was pruned. Is --app right?",
        *(f"{name}: pruned {count(turns, 'turn')}." for name, turns in pruned.items()),
    )
