"""The one decision on a file: a pure function of its rows and of what the store knows."""

from collections.abc import Iterator
from decimal import Decimal, localcontext
from typing import NamedTuple

from inturn.apps.exact import EXACT
from inturn.apps.intake.doubts.balances import Statement
from inturn.apps.intake.doubts.columns import ask_about_columns
from inturn.apps.intake.doubts.repeats import (
    ask_about_changes,
    ask_about_file,
    ask_about_overlaps,
    repeated_rows,
)
from inturn.apps.intake.doubts.rows import (
    ask_about_cents,
    ask_about_last_rows,
    ask_about_rows,
    ask_about_sums,
    not_kept,
)
from inturn.apps.intake.errors import quoted
from inturn.apps.intake.facts import Known
from inturn.apps.intake.plan import Plan
from inturn.apps.intake.questions import Choice, Question, keep_rows, rows_named, skip_rows, unproved
from inturn.apps.intake.vocabulary import Effect

# An answer to one of these changes which rows are valid.
_DECIDE_VALIDITY = {"type", "debit", "credit", "status"}
_OPENING = Choice("it had this before the first row", {"opening": "AMOUNT"}, "AMOUNT")


class Decision(NamedTuple):
    """The file is booked only if there is no question."""

    questions: list[Question]
    repeated: dict[int, str]  # the rows to leave out, each with the name of the file that has applied it
    rest: list[str]  # see `ask_about_columns`


def decide(plan: Plan, statement: Statement, known: Known) -> Decision:
    """All questions come at once, except those that an answer to another one would change."""
    with localcontext(EXACT):
        # An opening balance that is worked out from the file's own figures proves nothing about them.
        is_proved = statement.proves(
            {key: start for key, start in known.starts.items() if key in known.used or not start}
        )
        columns, rest = ask_about_columns(plan, is_proved)
        about_file = next(ask_about_file(plan, known), None)
        overlaps = [] if about_file else [*ask_about_overlaps(plan, known, statement.openings)]
        if about_file and about_file.topic == "known file":
            return Decision([about_file], {}, rest)
        # Rule: a file that the store knows is a replay, whatever questions it would raise as a new file.
        # Test: test_the_same_file_again_books_nothing
        if known.is_replay:
            return Decision([about_file] if about_file else overlaps, repeated_rows(plan, known), rest)

        starts = {each[plan.only_key] for each in (known.starts, statement.openings) if plan.only_key in each}
        sums = [*ask_about_sums(plan, starts, known.used, is_proved)]
        topics = {question.topic for question in columns}
        settled = {"invalid rows"} if topics & _DECIDE_VALIDITY else set()
        questions = [each for each in plan.questions if each.topic not in settled | (topics & {"type"})]
        cents = [*ask_about_cents(plan)]
        questions += [*columns, *cents, *sums, *ask_about_rows(plan, is_proved), *overlaps]
        questions += [about_file] if about_file else []
        if not (plan.questions or about_file):
            questions += _unordered(plan, known)
            if not (sums or cents or overlaps or topics - {"columns"}):
                changes = () if is_proved else ask_about_changes(plan, known)
                if pending := [*ask_about_last_rows(plan), *changes, *_other_currency(plan, known)]:
                    return Decision(questions + pending, {}, rest)
                questions += [*_opening(plan, statement, known), *statement.compare(known.starts, known.used)]
                if statement.is_consistent:  # or it would offer an overdraft for rows that are misread
                    questions += _refusals(plan, statement, known)
        return Decision(questions, repeated_rows(plan, known), rest)


def _other_currency(plan: Plan, known: Known) -> Iterator[Question]:
    if known.sibling:
        text = (
            f"The rows would go to the new key {quoted(plan.only_key)}, and not to {quoted(known.sibling)}."
        )
        change = {
            "columns": {"currency": ""},
            "set": {"currency": plan.vocabulary.split_key(known.sibling)[1]},
        }
        choices = [Choice("they belong to that one", change), Choice("keep them apart", {"keep_keys": True})]
        yield unproved("keys", text, plan.reading.names("currency"), choices)


def _opening(plan: Plan, statement: Statement, known: Known) -> Iterator[Question]:
    """An opening balance that is asked for, and would not be booked."""
    key, answers = plan.only_key, plan.answers
    if answers.opening is not None:
        start = known.starts.get(key, answers.opening)
        if key not in statement.members and start != answers.opening:
            text = f"{quoted(key)} has a history, by which it starts from {start:f}, and not {answers.opening:f}."
            yield Question("opening", text, [], [Choice("go on from there", {"opening": f"{start:f}"})])
    elif answers.opening_balance and not statement.members and key and key not in known.used:
        name = Choice("name the column of running balances", {"columns": {"balance": "HEADER"}}, "HEADER")
        yield Question("opening", "The file states no balance to open with.", [], [name, _OPENING])


def _refusals(plan: Plan, statement: Statement, known: Known) -> Iterator[Question]:
    if not known.refused:
        return
    rows, answers, vocabulary = plan.rows, plan.answers, plan.vocabulary
    row, reason = next(iter(known.refused.items()))
    key, more = rows.keys[row], len(known.refused) - 1
    what = f"Row {row + 1}" if row < rows.in_file else f"The opening balance of {rows.change(row):f}"
    text = f"{what} would be refused by {quoted(key)} ({reason})"
    others = f", and so would {more:,} more." if plan.is_statement else ", as would all the first rows."
    text += others if more else "."
    choices = []
    if known.lacking:
        text += f" It lacks {known.lacking[key]:f} at its lowest." if key in known.lacking else ""
        is_unopened = not answers.opening_balance and answers.opening is None
        openings = {
            each: start
            for each, start in statement.openings.items()
            if is_unopened and each not in known.used
        }

        def overdraft(opened: dict[str, Decimal]) -> dict[str, str]:
            short = {
                each: known.lacking.get(each, 0) - opened.get(each, 0) for each in (*known.lacking, *opened)
            }
            most = max(
                (known.overdrafts.get(each, 0) + part for each, part in short.items() if part > 0), default=0
            )
            return {"overdraft": f"{most:f}"} if most and vocabulary.overdraft else {}

        if any(openings.values()):
            opened = {"opening_balance": True} | overdraft(openings)
            choices.append(Choice("book the balance that the file starts from", opened))
        elif plan.only_key and key not in known.used and not statement.members:
            choices.append(_OPENING)
        if change := overdraft({}):
            choices.append(Choice("it may go that far below zero", change))
    choices.append(Choice("apply the other rows", {"allow_refusals": True}))
    yield Question("refusals", text, [], choices, is_unproved=len(choices) == 1)


def _unordered(plan: Plan, known: Known) -> Iterator[Question]:
    """The store keeps days, and no times. So nothing says whether a count came before that day's movements."""
    rows = plan.rows
    for is_count, stored, first, last in (
        (True, "movements", "they came after the count", "the count came after them"),
        (False, "a count", "the count includes them", "they came after the count"),
    ):
        if found := not_kept(
            plan, (row for row in known.unordered if (rows.effects[row] is Effect.COUNT) == is_count)
        ):
            text = (
                f"{quoted(rows.keys[found[0]])} has {stored} on {rows.day(found[0])} already, and nothing says what "
                f"came first. That concerns {rows_named(found)}."
            )
            choices = [skip_rows(found, f"{first}: leave these rows out"), keep_rows(found, last)]
            yield unproved("counts", text, [], choices)
