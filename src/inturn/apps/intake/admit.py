"""Decides, with the store's memory, which rows of a plan are sent and under which ids. Then records the file."""

from __future__ import annotations

from array import array
from typing import TYPE_CHECKING, NamedTuple

from inturn.apps.intake.attempts import follow
from inturn.apps.intake.balances import check_balances
from inturn.apps.intake.foresee import foreseen_waves
from inturn.apps.intake.memory import WAIT_SECONDS, FileRecord, Memory
from inturn.apps.intake.old_files import OldFiles
from inturn.apps.intake.overlap import check_nothing_is_gone, check_same_content, without_overlap
from inturn.apps.intake.plan import Plan
from inturn.apps.intake.questions import Question
from inturn.apps.intake.seen_files import check_file, digest_under_name, is_applied_unrecorded

if TYPE_CHECKING:
    from inturn import System


class Admitted(NamedTuple):
    plan: Plan
    memory: Memory | None  # None if there is nothing to send
    foreseen: tuple[array[int], array[int]] | None  # a quicker `sequence` and `wave_ends` than the plan's
    retry_to: int

    def finish(self, system: System, is_stopped: bool) -> None:
        """Record what the run has done."""
        memory, rows = self.memory, self.plan.rows
        if memory is None or self.plan.options.dry_run:
            return
        if is_undone := system.state(FileRecord, memory.key).status == "undone":
            text = (
                "The file was undone while this run applied it, so a row that counts as applied may have been "
                "taken back. Apply it again, or undo it again."
            )
            self.plan.warnings.append(Question("undo", text))
        if is_stopped and self.retry_to and not is_undone:
            system.ask(FileRecord.stop_retry(memory.key, self.retry_to), timeout=WAIT_SECONDS)
        elif is_undone or "failed" not in rows.statuses:
            others = memory.others() or b""
            applied = (row for row, status in enumerate(rows.statuses) if status == "applied")
            memory.finish(
                row for row in applied if not (row < len(others) and others[row] == mark(rows.attempt(row)))
            )


def mark(attempt: int) -> int:
    """An attempt as it stands in `Application.others`."""
    return attempt % 255 + 1


def admit(system: System, plan: Plan) -> Admitted:
    """Raises `BadFile` if the file repeats an earlier one, or its balances differ. Nothing is recorded then."""
    if not plan.sequence and not plan.options.opening_balance:
        return Admitted(plan, None, None, 0)
    memory, options, rows = Memory(system, plan), plan.options, plan.rows
    is_unrecorded = not memory.record.status and is_applied_unrecorded(system, plan)
    is_new = not (memory.record.is_live or is_unrecorded)

    is_deep = memory.has_attempts()
    done, is_untouched, retry_to = b"", True, 0
    # Rows without ids under an unused name cannot be known, so the usual file needs no look-up.
    if is_deep or options.retry_refused or (is_new and (memory.has_ids or options.amend)):
        done, is_untouched, retry_to = _choose_attempts(system, plan, memory, is_deep)
    if memory.has_ids:
        check_file(system, plan)
    if is_new:
        check_same_content(plan, memory, done)
    if not memory.has_ids:
        check_file(system, plan)
    old_files = OldFiles(system, plan, memory)
    if is_new:
        old_files.check(done)
        if options.amend and not memory.has_ids:
            check_nothing_is_gone(plan, memory, done)
    plan = check_balances(system, without_overlap(system, plan, memory), is_started=not is_new)
    is_fresh = is_new and is_untouched  # no earlier run has sent any of these rows
    if options.dry_run:
        return Admitted(plan, memory, foreseen_waves(system, plan) if is_fresh else None, retry_to)

    openings = range(rows.in_file, len(rows))
    answers = list(system.recall((plan.id(row), plan.message(row)) for row in openings))
    others = done.ljust(rows.in_file, b"\0") + bytes(
        mark(rows.attempt(row)) if answer else 0 for row, answer in zip(openings, answers, strict=True)
    )
    earlier_digest = "" if memory.has_ids else digest_under_name(system, plan)
    # Rule: the totals are read before the claim. After it, another run may already be sending these rows.
    # Test: test_the_totals_are_read_before_another_run_can_change_them
    foreseen = foreseen_waves(system, plan) if is_fresh and not any(answers) else None
    if retry_to:
        memory.note_attempts()
    old_files.note_upgrade()
    # The name comes first, since of two copies that race only one may be recorded.
    check_file(system, plan, claims=True)
    is_first = memory.claim(b"" if is_unrecorded else others, earlier_digest)
    # Rule: only the run that first claims a file is fresh. A later one cannot see what is still in a queue.
    # Test: test_of_two_runs_at_once_only_the_first_to_claim_foresees_outcomes
    return Admitted(plan, memory, foreseen if is_first else None, retry_to)


def _choose_attempts(system: System, plan: Plan, memory: Memory, is_deep: bool) -> tuple[bytes, bool, int]:
    """Set each row's attempt from the receipts.

    Returns:
        For each row the `mark` of the attempt that is in effect, or 0; whether no row has had a turn under the
        id that it gets; and the highest attempt of a retry, or 0.
    """
    rows, done, refused, is_untouched = plan.rows, bytearray(len(plan.rows)), array("i"), True
    for row, (attempt, status, _, is_other) in follow(
        system, plan, plan.sequence, rows.ids.__getitem__, is_deep=is_deep
    ):
        # Rule: an undone row applies anew, as its next attempt.
        # Test: test_a_file_is_undone_once_and_then_applies_anew
        rows.set_attempt(row, attempt + (status == "undone"))
        is_untouched &= status in ("", "undone")
        if status == "done" and not (is_other and memory.has_ids):
            done[row] = mark(attempt)
        # Rule: only a row whose last attempt was refused is retried, so it takes effect once.
        # Test: test_a_refused_row_is_retried_until_it_has_taken_effect_once
        elif status == "refused" and not (is_other and memory.has_ids):
            refused.append(row)
    retry_to = 0
    if plan.options.retry_refused and refused:
        # A retry that was told to stop goes on, and does not try its first rows yet again.
        retry_to = memory.record.retry_to or max(map(rows.attempt, refused)) + 1
        for row in refused:
            rows.set_attempt(row, min(rows.attempt(row) + 1, max(retry_to, rows.attempt(row))))
    return bytes(done), is_untouched, retry_to
