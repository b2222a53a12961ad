"""Doubts about what a file has in common with earlier ones: its bytes, its name, its ids, or some of its rows.

Rows without ids get them from the batch name and their own values (see `row_ids.py`). That makes a second run
safe. But under another name, or read in another way, the same rows get new ids. Only the user knows what is meant.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import date
from decimal import Decimal

from inturn.apps.intake.cells.words import fold
from inturn.apps.intake.doubts.rows import not_kept
from inturn.apps.intake.errors import listed, quoted
from inturn.apps.intake.facts import Known, is_repeat
from inturn.apps.intake.memory import Application
from inturn.apps.intake.outcomes import sums
from inturn.apps.intake.plan import Plan
from inturn.apps.intake.questions import Choice, Question, keep_rows, read_as, rows_named, skip_rows, unproved
from inturn.apps.intake.row_ids import is_extension

_AS_BEFORE = Choice("read it as it was then", {"as_before": True})
_UNDO = "If that was wrong, take it back with `undo` first."


def ask_about_file(plan: Plan, known: Known) -> Iterator[Question]:
    """Only the first of these counts. One with the topic "known file" is asked alone."""
    answers = plan.answers
    if known.own:
        earlier, opening = known.own.application, (answers.opening_balance, answers.opening)
        is_opened_anew = opening != earlier.opening() and (known.is_unfinished or any(opening))
        if is_opened_anew or known.conflicts:
            choices = [_AS_BEFORE] if earlier.options else []
            if known.conflicts and plan.rows.memos:
                choices.append(read_as("memo", "", "leave the memos out"))
            choices = choices or [_anew(plan, "its rows are new")]
            yield Question("known file", _read_otherwise(earlier), [], choices)
        return
    yield from _known_file(plan, known)
    if not plan.has_ids:
        yield from _known_name(plan, known)
    # Rule: a row that an old file may have booked stops the run, until `--batch` says that it is new.
    # Test: test_an_old_file_never_books_twice
    if known.old_row:
        text = (
            f"Row {known.old_row[0] + 1} may have been applied before. Until inturn was upgraded, on "
            f"{known.upgrade[:10]}, the store kept too little of a file to tell, and {quoted(known.old_row[1])} was "
            "in use by then. Compare the rows with what is booked, and take out those that are there."
        )
        yield unproved(
            "batch", text, [], [Choice("the rows are new", {"batch": plan.batch or _new_name(plan)})]
        )
    # Rule: an id that is known with other values, or on another key, stops the file before any row is booked.
    # Test: test_an_id_that_was_used_otherwise_stops_the_file
    if rows := [*known.conflicts, *not_kept(plan, known.moved)]:
        where = (
            "with other values"
            if rows[0] not in known.moved
            else f"in {quoted(known.moved[rows[0]])}, on another key"
        )
        text = (
            f"The id of {rows_named(rows)} was used before: {quoted(plan.rows.ids[rows[0]])} {where}. "
            "To correct a row, `undo` the earlier file first."
        )
        choices = [
            skip_rows(rows, "they are booked already, so leave them out"),
            read_as("id", "", "the file only numbers its rows, so compare them by their values"),
            _anew(plan, "this file numbers its rows anew, and all are new"),
        ]
        yield unproved(
            "ids", text, [], choices + ([] if known.conflicts else [keep_rows(rows, "they are new")])
        )


def _known_file(plan: Plan, known: Known) -> Iterator[Question]:
    batch, ids = plan.answers.batch, "+".join(plan.reading.names("id")) if "id" in plan.reading.named else ""
    again = _anew(plan, "its rows have happened a second time")
    done = len(known.done) - known.done.count(0)
    for earlier in (*known.same_bytes, *known.same_rows):
        its, is_same = earlier.application, earlier.application.rows_digest == plan.rows_digest
        if batch not in (None, its.name):
            continue  # the user says that these are new rows
        its_ids = its.given_options().columns.get("id", "")
        if is_same and not its.has_ids:
            how = "without ids, " if plan.has_ids else ""
            same = Choice("it is that file: finish or report that run", {"batch": its.name})
            same.change.update({"columns": {"id": ""}} if plan.has_ids else {})
            text = f"These rows were applied before, {how}as {quoted(its.name)}."
            yield Question("known file", text, [], [same, again])
        elif is_same and plan.has_ids and earlier not in known.same_bytes and fold(ids) == fold(its_ids):
            continue  # equal values under other ids
        elif (plan.has_ids or plan.answers.amend) and done >= sum(earlier.applied.values()) > 0:
            continue  # it is read as before, and has more rows, such as those that were invalid
        else:
            yield Question("known file", _read_otherwise(its), [], [_AS_BEFORE, again])


def _known_name(plan: Plan, known: Known) -> Iterator[Question]:
    earlier, name = [each for each in known.same_name if not each.application.has_ids], quoted(plan.batch)
    if not earlier:
        return
    if not plan.answers.amend:
        amend = Choice("it is that file, corrected or extended: apply what is new", {"amend": True})
        text = f"{name} was applied before with other rows. If they are only read in another way now, `undo` it first."
        yield Question("batch", text, [], [amend, _anew(plan, "all its rows are new")])
        return
    later = _anew(plan, "it is a later export: apply the rows that are new")
    later.change["overlap"] = "skip"
    last = earlier[-1].application
    # Rule: an old file is amended only by adding rows. Any other change may be its rows, read in another way.
    # Test: test_an_old_file_is_amended_only_by_adding_rows
    if last.is_old and not is_extension(plan.rows, last.rows_digest):
        text = (
            f"{name} was applied before inturn was upgraded, and this file does not start or end with the rows that "
            "were booked then. To correct that file, take it back with `undo` first."
        )
        yield unproved("batch", text, [], [_anew(plan, "all its rows are new")])
    days = Counter(plan.rows.days[row] for row in plan.order if known.done[row])
    before: Counter[int] = sum((Counter(each.applied) for each in earlier), Counter())
    first, final = min(own := [plan.rows.days[row] for row in plan.order]), max(own)
    # Rows without dates, on either side, are always within the file's dates.
    if gone := {
        day: count for day, count in (before - days).items() if not (day and final) or first <= day <= final
    }:
        when = f", first on {date.fromordinal(min(gone))}" if min(gone) else ""
        text = (
            f"This file lacks {sum(gone.values()):,} of the rows that were applied as {name}{when}. A changed row "
            "would be booked beside the old one. To correct one, take the earlier file back with `undo` first."
        )
        yield unproved("batch", text, [], [later])


def ask_about_overlaps(plan: Plan, known: Known, openings: Mapping[str, Decimal]) -> Iterator[Question]:
    # Where only some rows of the other file are known, "skip" cannot find them all.
    skips = known.overlap_answer == "skip"
    found = [each for each in known.overlaps if is_repeat(plan, each) and not (skips and each.is_whole)]
    if not found:
        return
    rows = sorted({row for each in found for row in each.rows})
    names = dict.fromkeys(each.name for each in found)
    days = [day for row in rows if (day := plan.rows.day(row))]
    when = f", from {min(days)} to {max(days)}," if days else ""
    text = f"{len(rows):,} of this file's rows{when} equal rows that were applied as {listed(names)}"
    text += f": {rows_named(rows)}."
    equal, key = set(rows), plan.only_key
    others = sums(plan.rows, (row for row in plan.order if row not in equal))
    same = Choice(
        "they are the same, so apply only the others", {"overlap": "skip"}, books=f"That is {others}."
    )
    again = Choice(
        "they have happened again", {"overlap": "apply"}, books=f"That is {sums(plan.rows, plan.order)}."
    )
    choices, is_proved = [same, again], False
    if not all(each.is_whole for each in found):
        text += " There may be more, since the store knows only some rows of that file."
        choices[0] = skip_rows(rows, "only these are the same")
    elif key in openings and key in known.starts:
        gap = openings[key] - known.starts[key]  # `starts` counts them as the same
        is_proved = gap in (0, sum(map(plan.rows.change, rows)))
        if is_proved and gap:
            text += " But the balances show that they are other movements."
            choices.reverse()
    if plan.answers.amend and not plan.has_ids and found[0].name != plan.batch:
        choices.insert(0, Choice("it is that file, corrected or extended", {"batch": found[0].name}))
    yield Question("overlap", text, [], choices, is_unproved=not is_proved)


def ask_about_changes(plan: Plan, known: Known) -> Iterator[Question]:
    """A later statement may have an earlier one's row with another date, time or amount."""
    for name, day, alike, new in known.changes:
        if rows := not_kept(plan, alike or new):
            text = (
                f"{quoted(name)} has booked a row on {day} that this file lacks, although it covers that day. If "
                f"that is {'among ' * (len(rows) > 1)}{rows_named(rows)} with another "
                f"{'date, time or id' if alike else 'amount'}, it would be booked twice. To correct a row, `undo` the "
                "earlier file first."
            )
            same = [skip_rows(rows, "they are the same, so leave these out")] if alike else []
            yield unproved("changed rows", text, [], [*same, keep_rows(rows, "these are other movements")])
            return


def repeated_rows(plan: Plan, known: Known) -> dict[int, str]:
    overlaps = known.overlaps if known.overlap_answer == "skip" else []
    return {row: each.name for each in overlaps for row in each.rows}


def _read_otherwise(earlier: Application) -> str:
    flags = f" They were: {earlier.flags()}" if earlier.options else ""
    return f"This file was applied before, as {quoted(earlier.name)}, with other options.{flags}\n{_UNDO}"


def _new_name(plan: Plan) -> str:
    """A name that follows from the file, so that repeating the command with it is safe."""
    return f"{plan.batch[:100]}-{plan.record_id[:6]}"


def _anew(plan: Plan, label: str) -> Choice:
    return Choice(label, {"batch": _new_name(plan)})
