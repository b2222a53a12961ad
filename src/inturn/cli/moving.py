"""The commands for a whole store: backup, export, import, copy, unseal, check and schema. None needs an app."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer
from msgspec.structs import asdict

from inturn import InvalidValue
from inturn.cli.declaring import Argument, Call, Commands, Option, hint
from inturn.cli.output import note, print_json, progress_bar, say
from inturn.cli.show import count
from inturn.toolkit import back_up, postgres_schema, shown_url

if TYPE_CHECKING:
    from inturn.moving import Problem, Transfer

commands = Commands()


@commands.add(app=False)
def backup(
    call: Call, target: Annotated[str, Argument("FILE", "The copy, which must not exist yet.")]
) -> None:
    """Copy a SQLite store as of one commit, while it is in use. The copy is sealed."""
    if not os.path.isdir(folder := os.path.dirname(target) or "."):
        raise InvalidValue(f"there is no folder {folder} to put the copy in")
    back_up(call.url, target)
    size = os.path.getsize(target)
    members = {"store": call.store, "backup": target, "bytes": size}
    call.answer(
        members,
        f"Copied {call.store} to {target} ({size:,} bytes). It is sealed: restoring it takes `inturn unseal`.",
    )


@commands.add(app=False)
def export(
    call: Call,
    file: Annotated[str, Argument("FILE", "The archive, which must not exist yet.")],
    seal: Annotated[bool, Option(None, "First make the store refuse sends and turns.")] = False,
) -> None:
    """Write a whole store to a JSON Lines archive. This is also how to back up a stack."""
    from inturn.moving import export_store

    sealed = call.store if seal else None
    with _if_interrupted(sealed), _progress() as progress:
        moved = export_store(call.url, file, seal=seal, progress=progress)
    members = {"store": call.store, "archive": file, "sealed": seal}
    _report(call.as_json, members, f"Exported {call.store} to {file}", moved, sealed)


@commands.add("import", app=False)
def import_(
    call: Call,
    file: Annotated[str, Argument("FILE", "An archive from `inturn export`.")],
    unseal: Annotated[
        bool, Option(None, "Let it take turns: the archive's own store is stopped for good.")
    ] = False,
) -> None:
    """Fill an empty store from an archive, and leave it sealed. If it is interrupted, run it again."""
    from inturn.moving import import_store

    with _if_interrupted(), _progress() as progress:
        moved = import_store(call.url, file, unseal=unseal, progress=progress)
    members = {"store": call.store, "archive": file, "sealed": not unseal}
    _report(call.as_json, members, f"Imported {file} into {call.store}", moved)
    if not (unseal or call.as_json):
        say(
            f"It is sealed. Once the archive's own store is stopped for good: {hint(call.store, None, 'unseal')}"
        )


@commands.add()
def copy(
    source: Annotated[str, Argument("FROM", "A SQLite file, postgresql://... or aws://STACK.")],
    target: Annotated[str, Argument("TO", "A new file or schema, or a newly deployed aws://STACK.")],
    json: Annotated[bool, Option(None, "Print one JSON object.")] = False,
) -> None:
    """Seal a store, and move all of it into an empty one. If it is interrupted, run it again."""
    from inturn.moving import copy_store

    with _if_interrupted(shown_url(source)), _progress() as progress:
        moved = copy_store(source, target, progress=progress)
    source, target = shown_url(source), shown_url(target)
    _report(
        json, {"from": source, "to": target, "sealed": True}, f"Copied {source} to {target}", moved, source
    )


@commands.add(app=False)
def unseal(call: Call) -> None:
    """Let a sealed store or a backup take messages and turns. Do so only if no other copy of it is in use."""
    from inturn.moving import unseal_store

    was_sealed = unseal_store(call.url)
    line = f"{call.store} {'is open again' if was_sealed else 'was not sealed'}."
    call.answer({"store": call.store, "was_sealed": was_sealed}, line)


@commands.add()
def check(call: Call, repair: Annotated[bool, Option(None, "Send again what was lost.")] = False) -> None:
    """Compare states, receipts and timers. With --app, also try that code on them. Exits with 1 for a problem."""
    from inturn.moving import check_store

    with _progress() as progress:
        report = check_store(
            call.url, app=call.app if call.app_name else None, repair=repair, progress=progress
        )
    if call.as_json:
        print_json({"store": call.store, "ok": report.ok} | asdict(report))
    else:
        _say_problems(report.problems)
        found = report.repairable + report.unrepairable
        if unlisted := found - len(report.problems):
            say(f"... and {unlisted:,} more.")
        say(f"Checked {count(report.actors, 'key')}: {count(found, 'problem') if found else 'no problems'}.")
        if repair:
            say(f"Sent {count(report.sent_again, 'message')} again.")
        elif report.repairable:
            say(f"Repair {report.repairable:,} of them: {call.hint('check --repair')}")
        if stops := sum(problem.kind == "would_stop" for problem in report.problems):
            say("Change this code before it runs the store. See docs/changing-code.md.")
        if (others := report.unrepairable - stops) and not (stops and unlisted):
            say(f"{others:,} cannot be repaired by a command. See the runbook in docs/moving.md.")
        for line in report.notes:
            say(line)
    if not report.ok:
        raise typer.Exit(1)


@commands.add()
def schema(
    schema: Annotated[str, Option("NAME", "The schema, as in the URL's ?schema=NAME.")] = "inturn",
    role: Annotated[str | None, Option("NAME", "Also let this role use the store.")] = None,
    since: Annotated[int, Option("FORMAT", "Print only the steps after this format.", min=0)] = 0,
    json: Annotated[bool, Option(None, "Print one JSON object.")] = False,
) -> None:
    """Print the SQL that makes a store in PostgreSQL."""
    format, sql = postgres_schema(schema, role, since)
    if json:
        print_json({"schema": schema, "format": format, "sql": sql})
    else:
        typer.echo(sql)


def _report(
    as_json: bool, members: dict[str, Any], what: str, moved: Transfer, sealed: str | None = None
) -> None:
    if as_json:
        print_json(members | asdict(moved))
        return
    say(
        f"{what}: {count(moved.actors, 'state')}, {count(moved.receipts, 'receipt')}, "
        f"{count(moved.waiting, 'waiting message')} and {count(moved.delayed, 'timer')}."
    )
    if moved.problems:
        note("The source has problems, which were carried as they are:")
        _say_problems(moved.problems)
    if sealed:
        say(f"{sealed} is sealed. To use it in place of a copy: {hint(sealed, None, 'unseal')}")


def _say_problems(problems: Iterable[Problem]) -> None:
    for problem in problems:
        key = f" {problem.key!r}" if problem.key else ""
        say(f"{problem.kind}: {problem.type}{key}: {problem.text}")


@contextmanager
def _if_interrupted(sealed: str | None = None) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        note("Interrupted. To finish, run the same command again.")
        if sealed:
            note(f"{sealed} may be sealed. To give up: {hint(sealed, None, 'unseal')}")
        raise


@contextmanager
def _progress() -> Iterator[Callable[[str, int, int | None], None] | None]:
    """Shows one step at a time."""
    with progress_bar() as bar:
        if bar is None:
            yield None
            return

        def show(step: str, done: int, total: int | None) -> None:
            if bar.tasks and bar.tasks[0].fields["step"] != step:
                bar.remove_task(bar.tasks[0].id)
            task = bar.tasks[0].id if bar.tasks else bar.add_task(step, total=total, step=step)
            label = f"{step}: {done:,} records" if done and total is None else step
            bar.update(task, description=label, completed=done)

        yield show
