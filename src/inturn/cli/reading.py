"""The commands that only read: state, history, status, trace, keys, states and find."""

from __future__ import annotations

from datetime import UTC, datetime
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any

import msgspec

from inturn import InvalidValue, toolkit
from inturn.cli import show
from inturn.cli.declaring import Call, Commands, Id, Key, Option, Type
from inturn.cli.output import Format, as_text, note, print_json, print_rows, say
from inturn.cli.show import known_type
from inturn.toolkit import needs_runner, shown_fields, stored_state

if TYPE_CHECKING:
    from inturn import ActorStatus, System

commands = Commands()

_MAIL_SHOWN = 10
# If a message has waited this long and no actor is blocked, `status` suggests starting a runner.
_SUSPICIOUS_WAIT_SECONDS = 5


def _time(flag: str, text: str) -> datetime:
    """A date or a time in ISO 8601. Without a zone it is in UTC, as are the times that commands print."""
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        raise InvalidValue(
            f"{flag} takes a date or a time such as 2026-03-01 or 2026-03-01T09:30+01:00, not {text!r:.80}"
        ) from None
    return time if time.tzinfo else time.replace(tzinfo=UTC)


Prefix = Annotated[str, Option("TEXT", "Only the keys that start with this.")]
Since = Annotated[
    datetime | None, Option("TIME", "Only from this time on, such as 2026-03-01.", partial(_time, "--since"))
]
Until = Annotated[
    datetime | None,
    Option("TIME", "Only before this time. The default zone is UTC.", partial(_time, "--until")),
]


@commands.add()
def state(call: Call, type: Type, key: Key) -> None:
    """Show an actor's state, timers and waiting messages."""
    from inturn import Workflow  # only now, since it brings asyncio

    system = call.read()
    actor = system.describe(known_type(system, type, key), key)
    fields = _fields(system, actor)
    mail = system.mail(type, key, _MAIL_SHOWN)
    if call.as_json:
        print_json(
            _summary(actor) | {"state": fields, "timers": actor.timers, "mail": [m.as_dict() for m in mail]}
        )
        return
    defaults = "" if actor.turns else ", so these are the defaults"
    say(f"{type} {key!r}: {show.count(actor.turns, 'turn')}{defaults}")
    if actor.state is None:
        say("This app cannot read the state; it is shown as stored. Is --app right, and the code current?")
    run = actor.state if isinstance(actor.state, Workflow) else None
    for name, value in fields.items():
        if not run or (name in vars(run) and name not in ("waiting_for", "journal")):
            say(f"  {name} = {show.as_json(value)}")
    if run:
        for line in show.run(run):
            say(line)
    else:
        for name, due in actor.timers.items():
            say(f"Timer {name!r} is due at {as_text(due)}.")
    if actor.why_waiting:
        say(f"Its messages wait: {actor.why_waiting}")
    if actor.halted_by:
        say(f"See why: {call.hint('dead-letters show', type, key, actor.halted_by)}")
    if mail:
        say(f"The first {_MAIL_SHOWN} in its mailbox:" if len(mail) == _MAIL_SHOWN else "In its mailbox:")
        print_rows(Format.table, ("sent", "id", "message"), ((m.sent_at, m.id, show.call(m)) for m in mail))


@commands.add(json="Print an array of whole receipts.")
def history(
    call: Call,
    type: Type,
    key: Key,
    last: Annotated[int | None, Option("N", "Only the latest N.", min=1, max=10**9)] = None,
    since: Since = None,
    until: Until = None,
) -> None:
    """List an actor's turns, oldest first."""
    system = call.read()
    known_type(system, type, key)
    receipts = system.history(type, key, newest_first=last is not None, since=since, until=until)
    if last is not None:
        receipts = reversed(list(islice(receipts, last)))
    if not system.describe(type, key).turns:
        note(f"{type} {key!r} has had no turn.")
    if call.as_json:
        return show.print_array(receipt.as_dict() for receipt in receipts)
    rows = ((r.turn, r.at, r.id, show.call(r), show.outcome(r)) for r in receipts)
    return print_rows(Format.table, ("turn", "at", "id", "message", "outcome"), rows)


@commands.add()
def status(call: Call) -> None:
    """Show the backlog, dead letters and blocked keys."""
    call.enter(show.without_warnings())  # opening logs one about unknown types, which is among the notes too
    system = call.read()
    now = system.status()
    stuck = now.stuck
    if call.as_json:
        print_json(msgspec.structs.asdict(now) | {"stuck": [*map(_summary, stuck)]})
        return
    wait = now.oldest_wait_seconds
    say(f"Backlog:       {now.backlog:,}")
    say(f"Oldest wait:   {'none' if wait is None else show.duration(wait)}")
    say(f"Timers:        {now.timers:,}")
    say(f"Dead letters:  {now.dead_letters:,}")
    halted, paused = sum(actor.halted for actor in stuck), sum(actor.paused for actor in stuck)
    also = f", {paused:,} paused" if paused else ""
    say(f"Keys blocked:  {len(stuck):,}, of which {halted:,} halted{also}")
    for actor in stuck:
        say(f"  {actor.type} {actor.key!r}: {actor.why_waiting}")
        if actor.halted_by:
            say(f"    {call.hint('dead-letters show', actor.type, actor.key, actor.halted_by)}")
    if now.dead_letters:
        say(f"List the dead letters: {call.hint('dead-letters list')}")
    if not stuck and (wait or 0) > _SUSPICIOUS_WAIT_SECONDS and needs_runner(system):
        say(f"If the backlog does not shrink, no process runs these actors. Start one: {call.hint('run')}")
    for line in now.notes:
        say(line)


@commands.add(json="Print an array of receipts with depths.")
def trace(call: Call, type: Type, key: Key, id: Id) -> None:
    """Show the tree of turns that one message caused."""
    system = call.read()
    ticket = system.ticket(known_type(system, type, key), key, id)
    if (root := ticket.receipt()) is None:
        raise show.unknown_message(system, type, key, id)
    if call.as_json:
        show.print_array({"depth": depth} | receipt.as_dict() for depth, receipt in ticket.trace())
        return
    if root.cause:
        say(f"Its cause: {call.hint('trace', *root.cause)}")
    for depth, r in ticket.trace():
        say(f"{show.indent(depth)}{r.type} {r.key!r} {show.call(r)} -> {show.outcome(r)}  [{r.id}]")


@commands.add(json="Print a JSON array.")
def keys(call: Call, type: Type, prefix: Prefix = "") -> None:
    """List the keys of a type, in order."""
    system = call.read()
    found = system.keys(known_type(system, type, prefix or "-"), prefix=prefix)
    if call.as_json:
        show.print_array({"key": key} for key in found)
    else:
        for key in found:
            say(key)


@commands.add(json="Print a JSON array.")
def states(call: Call, type: Type, prefix: Prefix = "") -> None:
    """List the keys of a type with their states, in order."""
    system = call.read()
    found = system.describe_all(known_type(system, type, prefix or "-"), prefix=prefix)
    if call.as_json:
        show.print_array({"key": actor.key, "state": _fields(system, actor)} for actor in found)
    else:
        for actor in found:
            say(f"{actor.key!r}: {show.as_json(_fields(system, actor))}")


@commands.add(json="Print a JSON array.")
def find(
    call: Call,
    type: Type,
    where: Annotated[
        list[str] | None, Option("FIELD=VALUE", "Only where the field has this value. Repeatable.")
    ] = None,
    order_by: Annotated[str | None, Option("FIELD", "Sort by this field. -FIELD reverses the order.")] = None,
    start: Annotated[str | None, Option("VALUE", "Only where that field is at least this.")] = None,
    stop: Annotated[str | None, Option("VALUE", "Only where that field is below this.")] = None,
    limit: Annotated[int | None, Option("N", "Only the first N.", min=0, max=10**9)] = None,
    after: Annotated[str | None, Option("POSITION", "Go on after the result with this position.")] = None,
) -> None:
    """Find the keys of a type by their states."""
    system = call.read()
    known_type(system, type, "-")
    pairs = toolkit.find(
        system, type, where or (), order_by=order_by, start=start, stop=stop, limit=limit, after=after
    )
    results = (found for found, _ in pairs)
    if call.as_json:
        show.print_array(
            msgspec.structs.asdict(found) | {"state": shown_fields(found.state)} for found in results
        )
        return
    for count, found in enumerate(results, 1):
        say(f"{found.key!r}: {show.as_json(shown_fields(found.state))}")
        if count == limit:
            note(f"For any further ones, add --after {found.position}")


def _fields(system: System, actor: ActorStatus) -> dict[str, Any]:
    if actor.state is not None:
        return shown_fields(actor.state)
    return stored_state(system, actor.type, actor.key)


def _summary(actor: ActorStatus) -> dict[str, Any]:
    names = ("type", "key", "turns", "halted", "paused", "pruned", "why_waiting", "halted_by")
    return {name: getattr(actor, name) for name in names}
