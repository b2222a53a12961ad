"""Puts a file before the store: the facts, the decision, and the record that comes before the first row."""

from __future__ import annotations

from array import array
from typing import TYPE_CHECKING, NamedTuple

from inturn.apps.intake.decide import Decision, decide
from inturn.apps.intake.doubts.balances import Statement
from inturn.apps.intake.errors import BadFile, quoted
from inturn.apps.intake.facts import Known, look_up, mark
from inturn.apps.intake.foresee import foreseen_waves
from inturn.apps.intake.memory import Memory, check_app, files_with_bytes
from inturn.apps.intake.outcomes import with_outcomes
from inturn.apps.intake.plan import File, Plan
from inturn.apps.intake.questions import OpenQuestions
from inturn.apps.intake.vocabulary import Effect
from inturn.toolkit import has_cheap_waves

if TYPE_CHECKING:
    from inturn import System

_UNDONE = (
    "The file was undone while this run applied it, so a row that counts as applied may have been taken back. "
    "Apply it again, or undo it again."
)


class Admitted(NamedTuple):
    plan: Plan
    memory: Memory
    rest: list[str]  # see `ask_about_columns`
    foreseen: tuple[array[int], array[int]] | None  # a quicker `sequence` and `wave_ends` than the plan's
    retry_to: int
    is_recorded: bool

    def finish(self, is_stopped: bool) -> list[str]:
        """Record what the run has done. Returns its warnings."""
        memory, rows = self.memory, self.plan.rows
        if not self.is_recorded:
            return []
        is_undone = memory.is_undone()
        if is_stopped and self.retry_to and not is_undone:
            memory.stop_retry(self.retry_to)
        elif is_undone or "failed" not in rows.statuses:
            others = memory.others() or b""
            applied = (row for row, status in enumerate(rows.statuses) if status == "applied")
            memory.finish(
                row for row in applied if not (row < len(others) and others[row] == mark(rows.attempt(row)))
            )
        return [_UNDONE] if is_undone else []


def check(system: System, file: File) -> tuple[Plan, Memory, Known, Decision]:
    """Decide on a file, and change nothing. Raises `BadFile` unless it can be booked."""
    check_app(system)
    plan = _as_before(system, file) if file.options.as_before else file.plan
    memory, statement = Memory(system, plan), Statement(plan)
    known = Known() if plan.questions else look_up(system, file, plan, memory, statement)
    decision = decide(plan, statement, known)
    if decision.questions:
        raise OpenQuestions([*with_outcomes(file, decision.questions)])
    return plan, memory, known, decision


def admit(system: System, file: File) -> Admitted:
    """Decide on a file, and record it unless this is a dry run. Raises `BadFile` with nothing changed."""
    plan, memory, known, decision = check(system, file)
    rows, answers = plan.rows, plan.answers
    if decision.repeated or len(rows) > rows.in_file:
        own = (row for row in plan.order if row not in decision.repeated)
        plan = plan.in_waves([*range(rows.in_file, len(rows)), *own])
    is_recorded, foreseen = bool(plan.order or decision.repeated) and not answers.dry_run, None
    # Rule: the totals are read before the claim. After it, another run may already be sending these rows.
    # Test: test_the_totals_are_read_before_another_run_can_change_them
    if not (known.own or any(known.had_turn) or answers.overdraft or has_cheap_waves(system)):
        foreseen = foreseen_waves(system, plan)
    if is_recorded:
        if known.retry_to:
            memory.note_attempts()
        memory.note_upgrade()
        if (is_first := memory.start(b"" if known.own else bytes(known.done), decision.repeated)) is None:
            return admit(system, file)  # now the other file is known
        # Rule: only the run that first claims a file is fresh. A later one cannot see what is still in a queue.
        # Test: test_of_two_runs_at_once_only_the_first_to_claim_foresees_outcomes
        if not is_first:
            foreseen = None
        if answers.overdraft and (known.is_unfinished or known.retry_to or not known.is_replay):
            for key in sorted(
                {rows.keys[row] for row in plan.order if rows.effects[row] is not Effect.CREDIT}
            ):
                plan.vocabulary.set_overdraft(system, key, answers.overdraft)
    reasons = {name: f"applied as {quoted(name)}" for name in set(decision.repeated.values())}
    for row, name in decision.repeated.items():
        rows.statuses[row], rows.reasons[row] = "skipped", reasons[name]
    return Admitted(plan, memory, decision.rest, foreseen, known.retry_to, is_recorded)


def _as_before(system: System, file: File) -> Plan:
    """The file as it was read when it was applied."""
    found = files_with_bytes(system, file.vocabulary.name, file.content)
    found.sort(key=lambda each: each.name != (file.options.batch or file.name))
    if not found and not file.plan.questions:
        known = look_up(system, file, file.plan, Memory(system, file.plan), Statement(file.plan))
        found = [each.application for each in filter(None, (known.own, *known.same_rows))]
    if not (found and found[0].options) or (plan := file.read_as(*found[0].reading())) is None:
        raise BadFile("--as-before: the store remembers no options with which this file can be read.")
    if plan.rows_digest != found[0].rows_digest:
        raise BadFile(f"--as-before: its flags give other rows today. Add to them: {found[0].flags()}")
    return plan
