"""Reads a file for a store: all that comes before the first row is sent."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, BinaryIO

from inturn.apps.intake.attempts import follow
from inturn.apps.intake.cells.words import fold
from inturn.apps.intake.errors import BadFile, quoted
from inturn.apps.intake.memory import Memory
from inturn.apps.intake.options import Options, changed
from inturn.apps.intake.plan import Plan, draft_plan, file_name
from inturn.apps.intake.questions import OpenQuestions, Question
from inturn.apps.intake.readers.choose import InputFile, content_digest, open_file
from inturn.apps.intake.review.dates import (
    ask_about_dates,
    date_columns,
    order_depends_on,
    review_balance_rows,
)
from inturn.apps.intake.review.findings import Review
from inturn.apps.intake.row_ids import is_extension
from inturn.apps.intake.seen_files import digest_under_name, first_name_of, is_applied_unrecorded
from inturn.apps.intake.vocabulary import Vocabulary

if TYPE_CHECKING:
    from inturn import System

_REPLAYED = (
    "This file was applied before, so it is read as it was then. To read it in another way, undo it first."
)


def prepare(
    vocabulary: Vocabulary, source: InputFile, options: Options, name: str | None, store: Callable[[], System]
) -> Plan:
    """Read and check a whole file. The store is only read.

    Args:
        store: Returns the open store. It is called only if a check needs it.

    Raises:
        OpenQuestions: With all that the user has to decide.
        BadFile: The file or an option is wrong in another way.
    """
    name = file_name(source, name)
    with open_file(source) as file:
        plain = _known_in_plain_reading(vocabulary, file, options, name, store)
        content = content_digest(file)
        review, plan = draft_plan(vocabulary, file, options, name)
        _review_with_store(review, plan, store)

    # Rule: a file that the store knows is a replay, whatever questions it would raise as a new file.
    # Test: test_the_same_file_again_books_nothing
    if plan is not None and review.questions and _is_known(store(), plan):
        plan = _as_replay(plan, review)
    elif plan is None or review.questions:
        raise OpenQuestions(review.questions, review.warnings)
    # Rule: known rows are not booked under another name just because a flag makes them other rows.
    # Test: test_a_copy_that_was_saved_again_is_known_although_its_fee_is_now_read
    if plain not in ("", plan.batch) and not _is_known(store(), plan):
        raise BadFile(
            f"Rows of this file were applied before, as {quoted(plain)}, but were read in another way, so "
            "nothing was applied now.\nTo apply the file as it is read now, undo that run first. "
            "If its rows have happened a second time, give --batch with a new name."
        )
    plan = replace(plan, content=content)
    return plan if plan.rows.memos is None else _without_new_memos(store(), plan)


def _known_in_plain_reading(
    vocabulary: Vocabulary, file: BinaryIO, options: Options, name: str, store: Callable[[], System]
) -> str:
    """The name under which the store has the file as it reads with no fee, filter or opening balance, or ""."""
    fee = {
        role: None for role, value in (options.columns | options.set).items() if value and fold(role) == "fee"
    }
    if options.batch is not None or not (fee or options.where or options.opening_balance):
        return ""
    without = {"columns": fee, "set": fee, "where": dict.fromkeys(options.where), "opening_balance": False}
    try:
        plan = draft_plan(vocabulary, file, changed(options, without), name).plan
    except BadFile:
        return ""
    return first_name_of(store(), plan) if plan and plan.rows_digest else ""


def _is_known(system: System, plan: Plan) -> bool:
    """Whether the store has these rows, under this name or, if the user has not given one, under any."""
    if plan.rows_digest is not None:
        return digest_under_name(system, plan) == plan.rows_digest or (
            plan.options.batch is None and bool(first_name_of(system, plan))
        )
    memory = Memory(system, plan)
    if memory.record.status:
        return memory.record.is_live
    if is_applied_unrecorded(system, plan):
        return True
    found = follow(system, plan, plan.sequence, plan.rows.ids.__getitem__, is_deep=memory.has_attempts())
    return bool(plan.sequence) and all(
        each.status not in ("", "undone") and not each.is_other for _, each in found
    )


def _without_new_memos(system: System, plan: Plan) -> Plan:
    """Drop the memos if the file was applied without them. With them, every row would be a conflict."""
    rows = plan.rows
    first = next((row for row in plan.sequence if rows.memo(row)), None) if rows.memos else None
    if first is None:
        return plan

    def status() -> str:
        answer = next(system.recall([(rows.ids[first], plan.message(first))]))
        return answer.status if answer else ""

    if (
        status() != "conflict"
        or next(follow(system, plan, [first], rows.ids.__getitem__))[1].status == "undone"
    ):
        return plan
    memos, rows.memos = rows.memos, None
    if status() == "conflict":
        rows.memos = memos
        return plan
    text = "Rows of this file were applied before without memos, so the memos are left out."
    return replace(plan, warnings=[*plan.warnings, Question("memo", text)])


def _as_replay(plan: Plan, review: Review) -> Plan:
    # Without their choices: an answer would make the rows new ones.
    found = [Question(each.topic, each.text, each.columns) for each in review.questions if each.printed]
    found = [each for each in found if each.topic not in ("invalid rows", "opening balance")]
    return replace(
        plan, warnings=[*review.warnings, *found, *([Question("file", _REPLAYED)] if found else [])]
    )


def _review_with_store(review: Review, plan: Plan | None, store: Callable[[], System]) -> None:
    if review.rows.labels:
        review_balance_rows(review, store())
    if not (columns := date_columns(review)):
        return
    if plan is not None and order_depends_on(review, columns[0], store):
        consequence = "Without them the rows take effect in another order, and with another result."
    elif plan is not None and _replay_depends_on_dates(plan, store):
        consequence = "Without them, --amend takes a new row for an earlier one that has the same amount."
    else:
        review.warnings.append(ask_about_dates(columns, "Statements will show the day of the run instead."))
        return
    review.questions.append(ask_about_dates(columns, consequence))


def _replay_depends_on_dates(plan: Plan, store: Callable[[], System]) -> bool:
    """Whether `--amend` has to tell old rows from new ones by their values. It need not if rows were only added."""
    if not plan.options.amend or plan.rows_digest is None:
        return False
    known = digest_under_name(store(), plan)
    if not known or is_extension(plan.rows, known):
        return False
    return any(store().recall((plan.rows.ids[row], plan.message(row)) for row in plan.sequence))
