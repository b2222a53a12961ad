"""The operator's commands for any app: run, send, ask, state, history, status, trace and backup."""

from __future__ import annotations

import logging
import os
import signal
import time
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
import typer

from inturn.app import back_up, check_runs_here
from inturn.apps.replays import Replay
from inturn.cli import dead_letters, show
from inturn.cli.asking import TimeLimit
from inturn.cli.common import (
    DEFAULT_STORE,
    AppOption,
    Format,
    JsonOption,
    StoreOption,
    as_text,
    fail,
    get_app,
    note,
    open_store,
    print_json,
    print_rows,
    read_store,
    say,
)
from inturn.cli.keeping import REPLAYED
from inturn.cli.listing import Since, Until, parse_time
from inturn.cli.messages import build_message, known_type
from inturn.cli.show import Hints
from inturn.client.internal import Internals
from inturn.core.codec import shown_fields
from inturn.core.errors import DeadLettered, InvalidValue, Refused, Timeout
from inturn.workflows.definition import Workflow
from inturn.workflows.replay import OWN_FIELDS

if TYPE_CHECKING:
    from inturn import ActorStatus, System

commands = typer.Typer()
commands.add_typer(dead_letters.commands, name="dead-letters")

_MAIL_SHOWN = 10
# If a message has waited this long and no actor is blocked, `status` suggests starting a runner.
_SUSPICIOUS_WAIT_SECONDS = 5

Type = Annotated[str, typer.Argument(metavar="TYPE", help="The actor type.")]
Key = Annotated[str, typer.Argument(metavar="KEY", help="Which actor of that type.")]
HandlerName = Annotated[str, typer.Argument(metavar="HANDLER", help="The handler to call.")]
Arguments = Annotated[
    list[str] | None,
    typer.Argument(metavar="NAME=VALUE", help="Its arguments: NAME=TEXT, NAME:=JSON, or one JSON object."),
]
IdOption = Annotated[
    str | None, typer.Option("--id", metavar="ID", help="The message's id, which makes a repeat safe.")
]


@commands.command()
def run(
    store: StoreOption = DEFAULT_STORE,
    app: AppOption = None,
    threads: Annotated[
        int, typer.Option(metavar="N", min=1, help="How many blocking handlers run at once.")
    ] = 32,
    until_idle: Annotated[
        bool, typer.Option("--until-idle", help="Stop once only future timers and halted keys are left.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Log one JSON object a line.")] = False,
) -> None:
    """Take the turns of a SQLite store, and log failures.

    Ctrl-C or SIGTERM ends it after a few seconds for running turns. A second one ends it at once, which is safe.
    """
    check_runs_here(store)
    actors, log = get_app(app), logging.getLogger("inturn")
    received: list[int] = []

    def on_signal(number: int, _: object) -> None:
        received.append(number)
        for number in before:
            signal.signal(number, signal.SIG_DFL)

    with show.logging_to_stderr(as_json), actors.open(store, threads=threads) as system:
        internals = Internals(system)
        before = {number: signal.signal(number, on_signal) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            log.info("running %s on %s, as process %d", ", ".join(internals.types), store, os.getpid())
            while not received and not (until_idle and internals.is_idle()):
                internals.check_alive()
                time.sleep(0.05)
            log.info(
                "stopping: %s", signal.Signals(received[0]).name if received else "nothing is left to run"
            )
            system.close()
            log.info("stopped; what has not run waits in the store")
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)


@commands.command()
def send(
    type: Type,
    key: Key,
    handler: HandlerName,
    arguments: Arguments = None,
    id: IdOption = None,
    after: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Deliver it this much later.")
    ] = None,
    store: StoreOption = DEFAULT_STORE,
    app: AppOption = None,
    as_json: JsonOption = False,
) -> None:
    """Store a message, without waiting for its turn."""
    message = build_message(get_app(app), type, key, handler, arguments or [])
    with open_store(store, app, run=False) as system:
        replay = Replay(system, message, id)
        ticket = system.send(message, id, after)
        receipt = ticket.receipt()
    status = receipt.status if receipt else "waiting"
    if as_json:
        return print_json({"type": type, "key": key, "id": ticket.id, "status": status} | replay.members())
    say(f"Accepted with id {ticket.id}: {status}.")
    if replay.applies_to():
        say("Replayed: it was sent before, and runs only once.")
    return say(f"Follow it: {Hints(store, app).command('trace', type, key, ticket.id)}")


@commands.command()
def ask(
    type: Type,
    key: Key,
    handler: HandlerName,
    arguments: Arguments = None,
    id: IdOption = None,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", min=0, max=86400, help="How long to wait.")
    ] = 30,
    settled: Annotated[bool, typer.Option("--settled", help="Wait also for all that it causes.")] = False,
    store: StoreOption = DEFAULT_STORE,
    app: AppOption = None,
    as_json: JsonOption = False,
) -> None:
    """Send a message and print its reply as JSON. A refusal, a dead letter or a timeout exits with 1."""
    message = build_message(get_app(app), type, key, handler, arguments or [])
    limit = TimeLimit(timeout)
    with show.logging_to_stderr(as_json), limit.open(store, app) as system:
        replay = Replay(system, message, id)
        id = Internals(system).new_id() if id is None else id
        answer: dict[str, Any] = {"type": type, "key": key, "id": id}
        try:
            ticket = limit.send(system, message, id)
            reply = ticket.settled(limit.left) if settled else ticket.result(limit.left)
        except Refused as refused:
            answer |= {"status": "refused", "refusal": {"code": refused.code, "details": refused.details}}
            answer |= replay.members(refused)
            problem = f"refused: {refused}" + (f"\n{REPLAYED}" if replay.applies_to(refused) else "")
        except DeadLettered as dead:
            answer |= {"status": "dead", "error": str(dead)}
            letter = dead.ticket
            hint = Hints(store, app).command("dead-letters show", letter.type, letter.key, letter.id)
            problem = f"{dead}\nSee why: {hint}"
        except Timeout as late:
            answer |= {
                "status": "unconfirmed" if Internals.is_unconfirmed(late) else "waiting",
                "error": str(late),
            }
            problem = f"{late}\nTo wait again without a second message, repeat this with --id {id}"
        else:
            if replay.applies_to() and not as_json:
                note(REPLAYED)
            print_json(answer | {"status": "done", "reply": reply} | replay.members() if as_json else reply)
            return
        if as_json:
            print_json(answer)
        fail(problem)


@commands.command()
def state(
    type: Type,
    key: Key,
    store: StoreOption = DEFAULT_STORE,
    app: AppOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show an actor's state, timers and waiting messages."""
    with read_store(store, app) as system:
        actor = system.describe(known_type(system, type, key), key)
        fields = _fields(system, actor)
        mail = system.mail(type, key, _MAIL_SHOWN)
        halted_by = _halted_by(system, actor)
    if as_json:
        waiting = [sent.as_dict() for sent in mail]
        return print_json(
            _summary(actor, halted_by) | {"state": fields, "timers": actor.timers, "mail": waiting}
        )
    say(
        f"{type} {key!r}: {show.count(actor.turns, 'turn')}{'' if actor.turns else ', so these are the defaults'}"
    )
    if actor.state is None:
        say("This app cannot read the state; it is shown as stored. Is --app right, and the code current?")
    run = actor.state if isinstance(actor.state, Workflow) else None
    for name, value in fields.items():
        if not (run and name in OWN_FIELDS):
            say(f"  {name} = {show.as_json(value)}")
    if run:
        say(show.run(run))
    else:
        for name, due in actor.timers.items():
            say(f"Timer {name!r} is due at {as_text(due)}.")
    if actor.why_waiting:
        say(f"Its messages wait: {actor.why_waiting}")
    if halted_by:
        say(f"See why: {Hints(store, app).command('dead-letters show', type, key, halted_by)}")
    if mail:
        say(f"The first {_MAIL_SHOWN} in its mailbox:" if len(mail) == _MAIL_SHOWN else "In its mailbox:")
        print_rows(Format.table, ("sent", "id", "message"), ((m.sent_at, m.id, show.call(m)) for m in mail))
    return None


@commands.command()
def history(
    type: Type,
    key: Key,
    last: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=10**9, help="Only the latest N.")
    ] = None,
    since: Since = None,
    until: Until = None,
    store: StoreOption = DEFAULT_STORE,
    app: AppOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print an array of whole receipts.")] = False,
) -> None:
    """List an actor's turns, oldest first."""
    with read_store(store, app) as system:
        receipts = system.history(
            known_type(system, type, key),
            key,
            newest_first=last is not None,
            since=parse_time("--since", since),
            until=parse_time("--until", until),
        )
        if last is not None:
            receipts = reversed(list(islice(receipts, last)))
        if not system.describe(type, key).turns:
            note(f"{type} {key!r} has had no turn.")
        if as_json:
            return show.print_array(receipt.as_dict() for receipt in receipts)
        rows = ((r.turn, r.at, r.id, show.call(r), show.outcome(r)) for r in receipts)
        return print_rows(Format.table, ("turn", "at", "id", "message", "outcome"), rows)


@commands.command()
def status(store: StoreOption = DEFAULT_STORE, app: AppOption = None, as_json: JsonOption = False) -> None:
    """Show the backlog, dead letters and blocked keys."""
    # Opening the store logs the warning about unknown types, which is among the notes too.
    with show.without_warnings(), read_store(store, app) as system:
        now = system.status()
        stuck = [(actor, _halted_by(system, actor)) for actor in now.stuck]
        needs_runner = Internals(system).needs_runner
    if as_json:
        return print_json(msgspec.structs.asdict(now) | {"stuck": [_summary(*entry) for entry in stuck]})
    hints, wait = Hints(store, app), now.oldest_wait_seconds
    say(f"Backlog:       {now.backlog:,}")
    say(f"Oldest wait:   {'none' if wait is None else show.duration(wait)}")
    say(f"Timers:        {now.timers:,}")
    say(f"Dead letters:  {now.dead_letters:,}")
    halted, paused = sum(actor.halted for actor in now.stuck), sum(actor.paused for actor in now.stuck)
    say(
        f"Keys blocked:  {len(stuck):,}, of which {halted:,} halted"
        + (f", {paused:,} paused" if paused else "")
    )
    for actor, halted_by in stuck:
        say(f"  {actor.type} {actor.key!r}: {actor.why_waiting}")
        if halted_by:
            say(f"    {hints.command('dead-letters show', actor.type, actor.key, halted_by)}")
    if now.dead_letters:
        say(f"List the dead letters: {hints.command('dead-letters list')}")
    if not stuck and (wait or 0) > _SUSPICIOUS_WAIT_SECONDS and needs_runner:
        say(
            f"If the backlog does not shrink, no process runs these actors. Start one: {hints.command('run')}"
        )
    for line in now.notes:
        say(line)
    return None


@commands.command()
def trace(
    type: Type,
    key: Key,
    id: Annotated[str, typer.Argument(metavar="ID", help="The message's id.")],
    store: StoreOption = DEFAULT_STORE,
    app: AppOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print an array of receipts with depths.")] = False,
) -> None:
    """Show the tree of turns that one message caused."""
    with read_store(store, app) as system:
        ticket = system.ticket(known_type(system, type, key), key, id)
        if (root := ticket.receipt()) is None:
            raise show.unknown_message(system, type, key, id)
        if as_json:
            return show.print_array({"depth": depth} | receipt.as_dict() for depth, receipt in ticket.trace())
        if root.cause:
            say(f"Its cause: {Hints(store, app).command('trace', *root.cause)}")
        for depth, r in ticket.trace():
            say(f"{show.indent(depth)}{r.type} {r.key!r} {show.call(r)} -> {show.outcome(r)}  [{r.id}]")
        return None


@commands.command()
def backup(
    target: Annotated[str, typer.Argument(metavar="FILE", help="The copy, which must not exist yet.")],
    store: StoreOption = DEFAULT_STORE,
    as_json: JsonOption = False,
) -> None:
    """Copy a SQLite store as of one commit, while it is in use."""
    if not os.path.isdir(folder := os.path.dirname(target) or "."):
        raise InvalidValue(f"there is no folder {folder} to put the copy in")
    back_up(store, target)
    size = os.path.getsize(target)
    if as_json:
        return print_json({"store": store, "backup": target, "bytes": size})
    return say(f"Copied {store} to {target} ({size:,} bytes).")


def _fields(system: System, actor: ActorStatus) -> dict[str, Any]:
    if actor.state is not None:
        return shown_fields(actor.state)
    return Internals(system).stored_state(actor.type, actor.key)


def _halted_by(system: System, actor: ActorStatus) -> str | None:
    """The id of the dead letter that stops an actor."""
    return Internals(system).halted_by(actor.type, actor.key) if actor.halted else None


def _summary(actor: ActorStatus, halted_by: str | None) -> dict[str, Any]:
    names = ("type", "key", "turns", "halted", "paused", "pruned", "why_waiting")
    return {name: getattr(actor, name) for name in names} | {"halted_by": halted_by}
