"""Takes an applied file back: the opposite of each row that it applied, last first."""

from __future__ import annotations

from array import array
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from typing import TYPE_CHECKING

from inturn import Timeout
from inturn.apps.intake.apply import Progress, Run
from inturn.apps.intake.attempts import Standing, follow, opposite, undo_id
from inturn.apps.intake.doubts.balances import Statement
from inturn.apps.intake.errors import BadFile, listed, quoted
from inturn.apps.intake.facts import mark
from inturn.apps.intake.memory import WAIT_SECONDS, Memory, check_app, files_with_bytes
from inturn.apps.intake.options import Options, changed
from inturn.apps.intake.packed import PackedStrings
from inturn.apps.intake.plan import File, Plan
from inturn.apps.intake.questions import OpenQuestions
from inturn.apps.intake.result import Result
from inturn.apps.intake.row_ids import attempt_id
from inturn.apps.intake.vocabulary import UNDO_MEMO, Effect

if TYPE_CHECKING:
    from inturn import System

_NOT_APPLIED = "not applied by this file"


def undo(system: System, file: File, progress: Progress | None) -> Result:
    """See `undo_file`."""
    check_app(system)
    plan, memory = _find(system, file)
    vocabulary, is_dry, record = plan.vocabulary, plan.answers.dry_run, memory.record
    if not is_dry:
        if not record.status:  # it was applied in format 1
            memory.note_upgrade()
            memory.start(b"")
        if record.status == "started":  # its last rows may still be on their way
            with suppress(Timeout):
                system.drain(WAIT_SECONDS)
        memory.note_attempts()
    if (others := memory.others()) is None:
        raise BadFile(
            "Some of these rows were applied by another file, and the store cannot tell which, so nothing was "
            "undone. Give the file with its rows in the order in which it was applied."
        )
    standings = _standings(system, plan)
    sent = replace(plan, order=array("i", (row for row in plan.order if standings[row].status)))
    statement = Statement(sent)
    if openings := [statement.add_opening(*each) for each in statement.to_open().items()]:
        plan = plan.in_waves([*(row for row in openings if row is not None), *sent.order])
        standings |= _standings(system, plan, plan.rows.in_file)

    counts = [row for row in plan.sequence if plan.rows.effects[row] is Effect.COUNT]
    undoing, own = _opposites(system, plan, standings, others, was_undone=record.status == "undone")
    rows = plan.rows
    dated = sorted(
        {key for row in own if rows.days[row] for key in (rows.keys[row], rows.targets[row]) if key}
    )
    count_ids = {own[row] for row in counts if row in own}
    run = Run(system, undoing, memory, progress, None)
    # A product refuses a movement that is dated before its last count, even if that count is being undone.
    uncounted = vocabulary.forget_dates(system, dated if count_ids else [], count_ids, is_dry)
    if is_dry:
        run.rehearse(undated=uncounted)
    else:
        run.send()
        vocabulary.forget_dates(system, dated, set(), False)

    left = [row for row in own if undoing.rows.statuses[row] != "applied"]
    # Another run may have applied a row meanwhile. If the file counted as undone, no undo would take that back.
    unapplied = (row for row, each in standings.items() if row not in own and each.status != "done")
    for row, standing in () if is_dry else follow(system, plan, unapplied, plan.rows.ids.__getitem__):
        if standing.status == "done" and not (standing.is_other and plan.has_ids):
            undoing.rows.statuses[row], undoing.rows.reasons[row] = "failed", "applied during this undo"
            left.append(row)
    is_whole = not left and "failed" not in undoing.rows.statuses
    if not is_dry and record.status != "undone":
        memory.finish(left, is_undone=is_whole)
    text = f"{len(left):,} of the file's rows could not be taken back. Fix the cause, and undo it again."
    return run.result([text] if left else [])


def _find(system: System, file: File) -> tuple[Plan, Memory]:
    """The file as it was read when it was applied."""
    options, known = file.options, files_with_bytes(system, file.vocabulary.name, file.content)
    name, plan = options.batch or file.name, None
    # With no flags that say how to read it, it is read as the store remembers.
    has_flags = changed(options, {"dry_run": False, "batch": None}) != Options()
    if options.as_before or not has_flags:
        fitting = [each for each in known if each.name == name] or ([] if options.batch else known)
        if len(fitting) > 1:
            names = listed([each.name for each in fitting])
            raise BadFile(
                f"This file was applied as {names}. Say which to undo with --batch NAME, or with its flags."
            )
        plan = file.read_as(*fitting[0].reading()) if fitting else None
    plan = plan or file.plan
    if not plan.questions:
        memory = Memory(system, plan)
        earlier = memory.record.application if memory.record.status else memory.own and memory.own.application
        if earlier and earlier.opening() != (plan.answers.opening_balance, plan.answers.opening):
            plan = file.read_as(*earlier.reading()) or plan
        if earlier and plan.record_id == memory.id:
            return plan, Memory(system, plan)
    elif has_flags or not known:
        raise OpenQuestions(plan.questions)
    hint = "".join(f"\nIt was applied as {quoted(each.name)}, with {each.flags()}" for each in known)
    raise BadFile(
        f"The store does not know these rows as {quoted(name)}, so nothing was undone. Give the file as it was "
        f"applied, with the same flags.{hint}"
    )


def _standings(system: System, plan: Plan, start: int = 0) -> dict[int, Standing]:
    shared: dict[Standing, Standing] = {}  # most are equal, and a million tuples would take much memory
    found = follow(system, plan, (row for row in plan.sequence if row >= start), plan.rows.ids.__getitem__)
    return {row: shared.setdefault(standing, standing) for row, standing in found}


def _opposites(
    system: System, plan: Plan, standings: dict[int, Standing], others: bytes, was_undone: bool
) -> tuple[Plan, dict[int, str]]:
    """The plan that takes the rows back, and for each of its rows the id of what it takes back."""
    rows, old = plan.rows.copy(), plan.rows
    rows.in_file = len(old)
    rows.ids, rows.amounts, rows.memos = PackedStrings(), PackedStrings(), PackedStrings()
    own: dict[int, str] = {}
    for row, (id, amount) in enumerate(zip(old.ids, old.amounts, strict=True)):
        attempt, status, undo_try, is_other = standings.get(row, Standing())
        # Rule: undo reverses only what this file applied.
        # Test: test_rows_that_another_file_applied_are_not_undone
        is_own = not (row < len(others) and others[row] == mark(attempt))
        is_own &= not (is_other and (plan.has_ids or row >= old.in_file))
        if is_own and (status == "undone" or (status == "done" and not was_undone)):
            own[row], effect = attempt_id(id, attempt), old.effects[row]
            if effect is Effect.COUNT:
                receipt = system.ticket(plan.message(row).type, old.keys[row], own[row]).receipt()
                adjustment = receipt.reply if receipt else Decimal(0)
                effect = Effect.CREDIT if adjustment > 0 else Effect.DEBIT
                amount = f"{adjustment.copy_abs():f}"
            rows.effects[row], rows.keys[row], rows.targets[row] = opposite(
                effect, old.keys[row], old.targets[row]
            )
            id = undo_id(id, attempt, undo_try)
        elif status == "failed":
            rows.statuses[row], rows.reasons[row] = "failed", "it is a dead letter. Retry or skip it first"
        elif not rows.statuses[row]:
            rows.statuses[row], rows.reasons[row] = "skipped", _NOT_APPLIED
        rows.ids.extend([id])
        rows.amounts.extend([amount])
        rows.memos.extend([UNDO_MEMO])
    return replace(plan, rows=rows).in_waves(row for row in reversed(plan.sequence) if row in own), own
