"""Reads a file for a store: all that comes before the first row is sent."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from inturn.apps.intake.options import Options
from inturn.apps.intake.plan import Plan, draft_plan, file_name
from inturn.apps.intake.questions import OpenQuestions, Question
from inturn.apps.intake.readers.choose import InputFile, content_digest, open_file
from inturn.apps.intake.released import earlier_rows, is_known, is_started, released_plan, without_new_memos
from inturn.apps.intake.review.columns import Review
from inturn.apps.intake.review.dates import (
    ask_about_dates,
    date_columns,
    order_depends_on,
    review_balance_rows,
)
from inturn.apps.intake.row_ids import is_extension
from inturn.apps.intake.seen_files import digest_under_name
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
        earlier = earlier_rows(vocabulary, file, options, name, store)
        content = content_digest(file)
        review, plan, may_differ = draft_plan(vocabulary, file, options, name)
        _review_with_store(review, plan, store)
        released = released_plan(vocabulary, file, options, name) if may_differ else None

    # Rule: a file that the store knows is a replay, whatever questions it would raise as a new file.
    # Test: test_a_file_that_the_release_applied_is_a_replay
    if plan is not None and review.questions and is_known(store(), plan):
        plan = _as_replay(plan, review)
    elif (
        released and not (plan and is_started(store(), plan)) and not earlier and is_known(store(), released)
    ):
        plan = _as_replay(released, review)
    elif plan is None or review.questions:
        raise OpenQuestions(review.questions, review.warnings)
    elif earlier and not is_started(store(), plan):
        earlier.check(plan)
    plan = replace(plan, content=content)
    return plan if plan.rows.memos is None else without_new_memos(store(), plan)


def _as_replay(plan: Plan, review: Review) -> Plan:
    # Without their choices: an answer would make the rows new ones.
    found = [Question(each.topic, each.text, each.columns) for each in review.questions if each.printed]
    found = [each for each in found if each.topic not in ("invalid rows", "opening balance")]
    is_plain = not found and plan.rows is review.rows
    return replace(
        plan, warnings=[*review.warnings, *found, *([] if is_plain else [Question("file", _REPLAYED)])]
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
