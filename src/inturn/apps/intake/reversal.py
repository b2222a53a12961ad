"""Takes an applied file back: the opposite of each row that it applied, last first."""

from __future__ import annotations

from array import array
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from typing import TYPE_CHECKING, BinaryIO

from inturn import Timeout
from inturn.apps.intake.admit import mark
from inturn.apps.intake.apply import Progress, Run
from inturn.apps.intake.attempts import Standing, follow, opposite, undo_id
from inturn.apps.intake.balances import with_openings
from inturn.apps.intake.errors import BadFile, listed, quoted
from inturn.apps.intake.memory import WAIT_SECONDS, FileIndex, Memory, index_key, read_records
from inturn.apps.intake.options import Options, changed
from inturn.apps.intake.overlap import flags_of
from inturn.apps.intake.packed import PackedStrings
from inturn.apps.intake.plan import Plan, draft_plan, file_name, in_waves
from inturn.apps.intake.questions import OpenQuestions, Question
from inturn.apps.intake.readers.choose import InputFile, content_digest, open_file
from inturn.apps.intake.result import Result
from inturn.apps.intake.row_ids import attempt_id
from inturn.apps.intake.seen_files import check_app, forget_file, is_applied_unrecorded
from inturn.apps.intake.vocabulary import UNDO_MEMO, Effect, Vocabulary

if TYPE_CHECKING:
    from inturn import System

_NOT_APPLIED = "not applied by this file"


def undo(
    system: System,
    vocabulary: Vocabulary,
    source: InputFile,
    options: Options,
    name: str | None,
    progress: Progress | None,
) -> Result:
    """See `undo_file`."""
    check_app(system)
    with open_file(source) as file:
        plan, memory = _find(system, vocabulary, file, options, file_name(source, name))
    is_dry, record = options.dry_run, memory.record
    if not is_dry:
        if not record.status:
            memory.claim(b"", "")  # see `old_files.py`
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
    if plan.options.opening_balance:
        sent = array("i", (row for row in plan.sequence if standings[row].status))
        plan = with_openings(system, replace(plan, sequence=sent), is_undo=True)
        standings |= _standings(system, plan, plan.rows.in_file)

    counts = [row for row in plan.sequence if plan.rows.effects[row] is Effect.COUNT]
    undoing, own = _opposites(system, plan, standings, others, was_undone=record.status == "undone")
    dated = sorted(
        {
            key
            for row in own
            if plan.rows.days[row]
            for key in (plan.rows.keys[row], plan.rows.targets[row])
            if key
        }
    )
    count_ids = {own[row] for row in counts if row in own}
    run = Run(system, undoing, progress, None)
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
        if standing.status == "done" and not (standing.is_other and plan.rows_digest is None):
            undoing.rows.statuses[row], undoing.rows.reasons[row] = "failed", "applied during this undo"
            left.append(row)
    is_whole = not left and "failed" not in undoing.rows.statuses
    if left:
        text = f"{len(left):,} of the file's rows could not be taken back. Fix the cause, and undo it again."
        undoing.warnings.append(Question("undo", text))
    if not is_dry and record.status != "undone":
        if is_whole:
            forget_file(system, plan, _digest_before(memory, plan))
        memory.finish(left, is_undone=is_whole)
    return run.result()


def _find(
    system: System, vocabulary: Vocabulary, file: BinaryIO, options: Options, name: str
) -> tuple[Plan, Memory]:
    """The file as it was read when it was applied."""
    content = content_digest(file)
    entries = system.state(FileIndex, index_key(vocabulary.name, "content", content)).listed
    records = list(read_records(system, vocabulary.name, entries))
    known = [
        each.application for each in [r for r in records if r.is_live] or records[-1:] if each.application
    ]
    # With no flags that say how to read it, it is read as the store remembers.
    if changed(options, {"dry_run": False, "batch": None}) == Options():
        fitting = [each for each in known if each.name == (options.batch or name)] or (
            [] if options.batch else known
        )
        if len(fitting) > 1:
            names = listed([each.name for each in fitting])
            raise BadFile(
                f"This file was applied as {names}. Say which to undo with --batch NAME, or with its flags."
            )
        if fitting:
            options, name = changed(fitting[0].given_options(), {"dry_run": options.dry_run}), fitting[0].name
    review, plan = draft_plan(vocabulary, file, options, name)
    if plan is not None:
        memory = Memory(system, plan := replace(plan, content=content, warnings=[]))
        earlier = memory.record.application
        if earlier and earlier.given_options().opening_balance and not options.opening_balance:
            options = changed(earlier.given_options(), {"dry_run": options.dry_run})
            return _find(system, vocabulary, file, options, earlier.name)
        if earlier or is_applied_unrecorded(system, plan):
            return plan, memory
    if plan is None and not known:
        raise OpenQuestions(review.questions)
    hint = "".join(f"\nIt was applied as {quoted(each.name)}, with {flags_of(each)}" for each in known)
    raise BadFile(
        f"The store does not know these rows as {quoted(options.batch or name)}, so nothing was undone. Give the "
        f"file as it was applied, with the same flags.{hint}"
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
    rows.in_file, rows.ids, rows.amounts, rows.memos = (
        len(old),
        PackedStrings(),
        PackedStrings(),
        PackedStrings(),
    )
    own: dict[int, str] = {}
    for row, (id, amount) in enumerate(zip(old.ids, old.amounts, strict=True)):
        attempt, status, undo_try, is_other = standings.get(row, Standing())
        # Rule: undo reverses only what this file applied.
        # Test: test_rows_that_another_file_applied_are_not_undone
        is_own = not (row < len(others) and others[row] == mark(attempt))
        is_own &= not (is_other and (plan.rows_digest is None or row >= old.in_file))
        if is_own and (status == "undone" or (status == "done" and not was_undone)):
            own[row], effect = attempt_id(id, attempt), old.effects[row]
            if effect is Effect.COUNT:
                receipt = system.ticket(plan.message(row).type, old.keys[row], own[row]).receipt()
                adjustment = receipt.reply if receipt else Decimal(0)
                effect, amount = (
                    Effect.CREDIT if adjustment > 0 else Effect.DEBIT,
                    f"{adjustment.copy_abs():f}",
                )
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
    sequence, wave_ends = in_waves(rows, (row for row in reversed(plan.sequence) if row in own))
    return replace(plan, rows=rows, sequence=sequence, wave_ends=wave_ends, warnings=[]), own


def _digest_before(memory: Memory, plan: Plan) -> str:
    """The digest that the file's name goes back to: that of an earlier version which is still applied, or ""."""
    if live := [each.application for each in memory.records("name", plan.batch) if each.application]:
        return "" if live[-1].has_ids else live[-1].rows_digest
    application = memory.record.application
    return (
        application.earlier_digest
        if application and not memory.is_recorded(application.earlier_digest)
        else ""
    )
