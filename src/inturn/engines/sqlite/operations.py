"""Delivers operations on a file, and commits what `core.operations.apply` makes of them.

The process that runs a type keeps its actors in memory, so only that process may change their records. A caller
therefore leaves a request in the `operations` table, and finds the result there. The runner serves requests in a
cycle of their own, in which no message is queued. If no process runs the type, the caller's own process serves it.

A retry or a skip changes no record, so its caller commits it at once, whichever process runs the type.
"""

import os
import sqlite3
from collections.abc import Callable
from contextlib import AbstractContextManager

import msgspec
from msgspec import Struct

from inturn.core.catalog import Catalog
from inturn.core.codec import encode
from inturn.core.errors import InvalidValue
from inturn.core.ids import INTERNAL
from inturn.core.operations import Lookups, Operation, Request, Result, apply
from inturn.core.records import NEW_ACTOR, SECOND
from inturn.engines.sqlite import erasing, pruning
from inturn.engines.sqlite.commit import Commit
from inturn.engines.sqlite.database import execute_when_unlocked
from inturn.engines.sqlite.queries import Queries
from inturn.engines.sqlite.rows import LogEntry
from inturn.engines.sqlite.runner import Runner

# The row of a caller that died is deleted after this long.
_KEPT_FOR = 24 * 3600 * SECOND
_ROW = "WHERE at=? AND id=?"

Place = tuple[int, str]  # the primary key of a request


class Stored(Struct, frozen=True, omit_defaults=True):
    """A request as the table holds it."""

    operation: Operation
    last_seq: int  # of the log, when the caller first asked. An erase waits only for the messages up to it
    rows: list[int] = []  # for a prune or an erase: the rows of the log to consider
    read_to: int = 0  # an erase also considers the rows above this one


# The caller's side


class FileRequest(Request):
    """`connection` lends the caller's connection. `run_cycle` lets this process serve the request, if it may."""

    def __init__(
        self,
        stored: Stored,
        now: int,
        connection: Callable[[], AbstractContextManager[sqlite3.Connection]],
        run_cycle: Callable[[], object],
    ) -> None:
        self.operation, self._stored, self._place = stored.operation, stored, (now, os.urandom(8).hex())
        self._connection, self._run_cycle = connection, run_cycle
        self.count = 0  # of its result
        self.send()

    def send(self) -> None:
        row = *self._place, self.operation.type, encode(self._stored).decode()
        with self._connection() as db:
            execute_when_unlocked(db, "INSERT INTO operations VALUES (?, ?, ?, ?, '')", *row)

    def result(self) -> Result | None:
        self._run_cycle()
        with self._connection() as db:
            sql = f"SELECT 1 FROM operations {_ROW} AND answer<>''"
            is_answered = execute_when_unlocked(db, sql, *self._place).fetchall()
        return self._take() if is_answered else None

    def give_up(self) -> Result | str:
        return self._take() or (
            "nothing was changed. A handler of it is still running, or the process that runs "
            f"{self.operation.type} is stuck"
        )

    def _take(self) -> Result | None:
        """Remove the request, and return its result. If it has none, it will never be carried out."""
        place = self._place
        with self._connection() as db:
            try:
                execute_when_unlocked(db, "BEGIN IMMEDIATE")
                (answer,) = db.execute(f"SELECT answer FROM operations {_ROW}", place).fetchone() or ("",)
                db.execute(f"DELETE FROM operations {_ROW} OR at<?", (*place, place[0] - _KEPT_FOR))
                db.execute("COMMIT")
            finally:
                db.rollback()
        result = msgspec.json.decode(answer, type=Result) if answer else None
        self.count = result.count if result else 0
        return result


def revive(commit: Commit, queries: Queries, operation: Operation, catalog: Catalog, now: int) -> None:
    """Add a retry or a skip to a commit."""
    seq, receipt = queries.find([operation.ref])[0] or (0, None)
    _, record = queries.actor((operation.type, operation.key)) or (0, NEW_ACTOR)
    changes = apply(operation, record, Lookups(receipt), catalog, "", now)
    if not changes.revived:
        raise InvalidValue(changes.result.error)
    entry = commit.move_to_end(queries.log_entries([seq])[0], changes.revived)
    commit.add_to_mailbox(entry, goes_first=changes.goes_first)


# The runner's side


def serve_due(runner: Runner, is_run_by_another: Callable[[str], bool] = lambda _: False) -> bool:
    """Serve the requests that this process can, in a cycle of their own. Returns whether there were any."""
    if not _due(runner, is_run_by_another):
        return False
    runner.begin_cycle_without_turns()
    # Again under the write lock, since a caller may have taken its request back.
    due = _due(runner, is_run_by_another)
    for place, request in due:
        _serve(runner, place, request)
    runner.end_cycle()
    # Another process may start to run a type that this one has only served.
    if any(request.operation.type not in runner.types for _, request in due):
        runner.cache.clear()
    return True


def _due(runner: Runner, is_run_by_another: Callable[[str], bool]) -> list[tuple[Place, Stored]]:
    rows = execute_when_unlocked(
        runner.db, "SELECT at, id, request FROM operations WHERE answer=''"
    ).fetchall()
    found = []
    for at, id, text in rows:
        request = msgspec.json.decode(text, type=Stored)
        type, key = request.operation.type, request.operation.key
        # Rule: an operation waits for a job of its actor, whose result would overwrite it.
        # Test: test_a_pause_waits_for_a_running_job
        if (type, key) in runner.running and (type, key) not in (job.address for job, _ in runner.finished):
            continue
        is_known = type in runner.turns.catalog.types or request.operation.erases_events
        if type in runner.types or (is_known and not is_run_by_another(type)):
            found.append(((at, id), request))
    return found


def _serve(runner: Runner, place: Place, request: Stored) -> None:
    """Carry out a request, and store its result. The cycle must leave every new message in the mailbox."""
    runner.write()
    operation = request.operation
    result = (
        pruning.prune(runner, operation, request.rows)
        if operation.kind == "prune"
        else _change(runner, request)
    )
    runner.db.execute(f"UPDATE operations SET answer=? {_ROW}", (encode(result).decode(), *place))


def _change(runner: Runner, request: Stored) -> Result:
    """Add a pause, resume, cancel, give_up or erase to the runner's commit."""
    operation, db, queries, commit = request.operation, runner.db, runner.queries, runner.commit
    actor = runner.cache[address := (operation.type, operation.key)]
    seq, waiting = (operation.id and queries.find([operation.ref])[0]) or (0, None)
    lookups = Lookups(waiting)
    if operation.kind == "erase":
        sql = "SELECT seq FROM dead CROSS JOIN log USING (seq) WHERE type=? AND key=?"
        dead = queries.receipts_at([seq for (seq,) in db.execute(sql, address)])
        lookups = Lookups(
            has_earlier_mail=any(entry.seq <= request.last_seq for entry in queries.mailbox_of(address, 2)),
            dead_letters=[receipt.message for receipt in dead],
            new_id=f"{INTERNAL}{commit.next_seq}",
        )
    now = runner.clock()
    changes = apply(operation, actor.record, lookups, runner.turns.catalog, runner.turns.store_id, now)

    thens = (
        erasing.erase_rows(db, commit, address, request.rows, request.read_to, now) if changes.erases else []
    )
    if receipt := changes.receipt:
        receipt.sends += thens
        if waiting:
            (entry,) = queries.log_entries([seq])
            db.execute(
                "DELETE FROM timers WHERE type=? AND due=? AND seq=?",
                (operation.type, waiting.message.due, seq),
            )
        else:
            entry = LogEntry(commit.next_seq, receipt.message, 0, "")
            commit.next_seq += 1
        runner.record_turn(entry, actor, (changes.record, receipt))
    elif changes.record != actor.record:
        actor.record = changes.record
        commit.changed[actor] = None
    if changes.result.count and address in runner.schedule.behind:
        runner.schedule.ready(address)  # what it waited for may be gone
    return changes.result
