"""Operations on a file: pause, resume, cancel, erase and prune.

The process that runs a type keeps its actors in memory, so only that process may change them. A caller therefore
leaves a request in the `operations` table, and polls it for the answer. The runner serves requests in a cycle of
their own, in which no message is queued. If no process runs the type, the caller's own process serves it.
"""

import os
import sqlite3

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from inturn.core import lifetime
from inturn.core.codec import encode
from inturn.core.errors import InvalidValue
from inturn.core.ids import INTERNAL
from inturn.core.operations import Operation, Result
from inturn.core.records import SECOND, Ref
from inturn.engines.sqlite import erasing, pruning
from inturn.engines.sqlite.commit import CachedActor
from inturn.engines.sqlite.database import execute_when_unlocked
from inturn.engines.sqlite.rows import LogEntry
from inturn.engines.sqlite.runner import Runner

# The row of a caller that died is deleted after this long.
_KEPT_FOR = 24 * 3600 * SECOND
_ROW = "WHERE at=? AND id=?"

Place = tuple[int, str]  # the primary key of a request


class Request(Struct, frozen=True, omit_defaults=True):
    operation: Operation
    last_seq: int  # of the log, when the caller first asked
    rows: list[int] = []  # for a prune: the old rows of the log to consider


# The caller's side


def add(db: sqlite3.Connection, request: Request, now: int) -> Place:
    place = now, os.urandom(8).hex()
    row = *place, request.operation.type, encode(request).decode()
    execute_when_unlocked(db, "INSERT INTO operations VALUES (?, ?, ?, ?, '')", *row)
    return place


def is_answered(db: sqlite3.Connection, place: Place) -> bool:
    sql = f"SELECT 1 FROM operations {_ROW} AND answer<>''"
    return bool(execute_when_unlocked(db, sql, *place).fetchall())


def take(db: sqlite3.Connection, place: Place) -> Result | None:
    """Remove a request, and return its answer. If it has none, it will never be carried out."""
    try:
        execute_when_unlocked(db, "BEGIN IMMEDIATE")
        (answer,) = db.execute(f"SELECT answer FROM operations {_ROW}", place).fetchone() or ("",)
        db.execute(f"DELETE FROM operations {_ROW} OR at<?", (*place, place[0] - _KEPT_FOR))
        db.execute("COMMIT")
    finally:
        db.rollback()
    return msgspec.json.decode(answer, type=Result) if answer else None


# The runner's side


def serve_due(runner: Runner) -> bool:
    """Serve the requests that this process can, in a cycle of their own. Returns whether there were any."""
    if not _due(runner):
        return False
    runner.begin_cycle_without_turns()
    due = _due(runner)  # again under the write lock, since a caller may have taken its request back
    for place, request in due:
        _serve(runner, place, request)
    runner.end_cycle()
    # Another process may start to run a type that this one has only served.
    if any(request.operation.type not in runner.types for _, request in due):
        runner.cache.clear()
    return True


def _due(runner: Runner) -> list[tuple[Place, Request]]:
    rows = execute_when_unlocked(
        runner.db, "SELECT at, id, request FROM operations WHERE answer=''"
    ).fetchall()
    found = []
    for at, id, text in rows:
        request = msgspec.json.decode(text, type=Request)
        type, key = request.operation.type, request.operation.key
        # Rule: an operation waits for a job of its actor, whose result would overwrite it.
        # Test: test_a_pause_waits_for_a_running_job
        if (type, key) in runner.running and (type, key) not in (job.address for job, _ in runner.finished):
            continue
        is_run = execute_when_unlocked(runner.db, "SELECT 1 FROM runners WHERE type=?", type).fetchall()
        if type in runner.types or (type in runner.turns.catalog.types and not is_run):
            found.append(((at, id), request))
    return found


def _serve(runner: Runner, place: Place, request: Request) -> None:
    """Carry out a request, and store its answer. The cycle must leave every new message in the mailbox."""
    runner.write()
    try:
        result = _carry_out(runner, request)
    except InvalidValue as error:  # it is raised before anything is changed
        result = Result(error=str(error))
    runner.db.execute(f"UPDATE operations SET answer=? {_ROW}", (encode(result).decode(), *place))


def _carry_out(runner: Runner, request: Request) -> Result:
    operation = request.operation
    if operation.kind == "prune":
        return Result(pruning.prune(runner, runner.commit, operation.type, request.rows))
    actor = runner.cache[operation.type, operation.key]
    if operation.kind == "cancel":
        result = _cancel(runner, actor, Ref(*actor.address, operation.id))
    elif operation.kind == "erase":
        result = _erase(runner, actor, request.last_seq)
    else:
        result = Result(int(actor.record.paused != (operation.kind == "pause")))
        if result.count:
            actor.record = replace(actor.record, paused=not actor.record.paused)
            runner.commit.changed[actor] = None
    if result.count and actor.address in runner.schedule.behind:
        runner.schedule.ready(actor.address)  # what it waited for may be gone
    return result


def _cancel(runner: Runner, actor: CachedActor, ref: Ref) -> Result:
    (found,) = runner.queries.find([ref])
    if found is None:
        raise InvalidValue(f"{ref} cannot be cancelled: nothing is known of it")
    seq, waiting = found
    if waiting.status != "waiting":
        return Result(int(waiting.status == "cancelled"))
    result = lifetime.cancel(runner.turns.catalog, actor.record, waiting.message, runner.clock())
    runner.db.execute(
        "DELETE FROM timers WHERE type=? AND due=? AND seq=?", (ref.type, waiting.message.due, seq)
    )
    runner.record_turn(runner.queries.log_entries([seq])[0], actor, result)
    return Result(1)


def _erase(runner: Runner, actor: CachedActor, last_seq: int) -> Result:
    catalog, commit, now = runner.turns.catalog, runner.commit, runner.clock()
    lifetime.check_erasable(catalog, actor.address[0])
    # Rule: on a file, an erase waits for the messages that were sent before it.
    # Test: test_an_erase_does_not_pass_waiting_messages[file]
    if any(entry.seq <= last_seq for entry in runner.queries.mailbox_of(actor.address, 2)):
        lifetime.check_order(*actor.address, actor.record)
        return Result(is_early=True)
    sql = "SELECT seq FROM dead CROSS JOIN log USING (seq) WHERE type=? AND key=?"
    dead = runner.queries.log_entries([seq for (seq,) in runner.db.execute(sql, actor.address)])
    lifetime.check_dead_letters(catalog, (entry.message for entry in dead))
    ref = Ref(*actor.address, f"{INTERNAL}{commit.next_seq}")
    record, receipt = lifetime.erase(catalog, runner.turns.store_id, ref, actor.record, now)
    receipt.sends += erasing.erase_rows(runner.db, commit, actor.address, now)
    if not (actor.record.turns or actor.record.trouble):
        return Result()  # a key that was never used is not stored now
    entry = LogEntry(commit.next_seq, receipt.message, 0, "")
    commit.next_seq += 1
    runner.record_turn(entry, actor, (record, receipt))
    return Result(1)
