"""Finds what a new file has in common with earlier ones: its bytes, some of its rows, or its name."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from itertools import islice
from typing import TYPE_CHECKING

import msgspec

from inturn.apps.intake.attempts import follow
from inturn.apps.intake.errors import BadFile, KnownFile, listed, quoted
from inturn.apps.intake.memory import Application, Memory
from inturn.apps.intake.plan import Plan, in_waves
from inturn.apps.intake.questions import Choice, OpenQuestions, Question
from inturn.apps.intake.row_ids import (
    MARK_BYTES,
    digests_by_day,
    ids_under,
    marks_without_dates,
    sample_rows,
)

if TYPE_CHECKING:
    from inturn import System

_RECALLED_ROWS = 100


def flags_of(application: Application) -> str:
    """The options of an earlier run, as it would be typed."""
    return Choice("", msgspec.to_builtins(application.given_options())).flags() or "no flags"


def check_same_content(plan: Plan, memory: Memory, done: bytes) -> None:
    """Reject a file that was applied before with options that gave it other rows or other ids.

    Args:
        done: For each row, whether it is in effect already under the id that it has now.
    """
    for record in (*memory.records("content", plan.content), *memory.records("content", memory.rows_digest)):
        earlier = record.application
        if earlier is None or (earlier.rows_digest, earlier.has_ids) == (memory.rows_digest, memory.has_ids):
            continue  # the same rows: their ids, or `seen_files.py`, deal with that
        if plan.options.batch not in (None, earlier.name):
            continue  # the user says that these are new rows
        if (memory.has_ids or plan.options.amend) and len(done) - done.count(0) >= sum(
            record.applied.values()
        ) > 0:
            continue  # it is read as before, and has more rows, such as those that were invalid
        raise KnownFile(
            f"This file was applied before, as {quoted(earlier.name)}, with other options, so nothing was "
            f"applied now. They were: {flags_of(earlier)}\n"
            "Give those to finish or report that run. If they were wrong, take it back with `undo` first.\n"
            "If its rows are to be applied a second time, give --batch with a new name.",
            {"read it as it was then": earlier.given_options()},
        )


def check_nothing_is_gone(plan: Plan, memory: Memory, done: bytes) -> None:
    """Reject `--amend` if the file lacks a row that was applied under its name."""
    records = [
        each
        for each in memory.records("name", plan.batch)
        if each.application and not each.application.has_ids
    ]
    before: Counter[int] = sum((Counter(record.applied) for record in records), Counter())
    now = Counter(plan.rows.days[row] for row in plan.sequence if done[row])
    first, last = memory.listed.first_day, memory.listed.last_day
    # Rows without dates, on either side, are always within the file's dates.
    gone = {day: count for day, count in (before - now).items() if not (day and last) or first <= day <= last}
    if gone:
        when = f", first on {date.fromordinal(min(gone))}" if min(gone) else ""
        raise BadFile(
            f"--amend: this file lacks {sum(gone.values()):,} of the rows that were applied as {quoted(plan.batch)}"
            f"{when}, so nothing was applied now. A changed row would be booked beside the old one.\n"
            "Take the earlier file back with `undo`, and then apply this one.\n"
            "If this is a later export that only starts within a day, give --batch with a new name and --overlap skip."
        )


def without_overlap(system: System, plan: Plan, memory: Memory) -> Plan:
    """The plan without the rows that other files have applied, if `--overlap skip` says so.

    Raises:
        OpenQuestions: There are such rows, and no `--overlap`.
    """
    earlier = memory.record.application if memory.record.is_live else None
    choice = plan.options.overlap or (earlier and earlier.given_options().overlap)
    if choice == "apply":
        return plan
    plan = replace(plan, warnings=[*plan.warnings, *_warn_across_dates(system, plan, memory)])
    rows, is_dated = plan.rows, bool(memory.listed.last_day)
    if not (names := _overlapping(system, plan, memory, plan.sequence if is_dated else sample_rows(rows))):
        return plan
    if not is_dated:
        plan = replace(plan, warnings=[*plan.warnings, _warn_undated(names, is_skipped=bool(choice))])
        if choice is None:
            return plan
        names = _overlapping(system, plan, memory, plan.sequence)
    if choice is None:
        days = [date.fromordinal(rows.days[row]) for row in names]
        text = (
            f"{len(names):,} of this file's rows, from {min(days)} to {max(days)}, equal rows that were applied as "
            f"{listed(dict.fromkeys(names.values()))}. The first is row {min(names) + 1}."
        )
        raise OpenQuestions([Question("overlap", text, [], _choices())], plan.warnings)
    reasons = {name: f"applied as {quoted(name)}" for name in set(names.values())}
    ends: dict[str, int] = {}
    for row, name in names.items():
        rows.statuses[row], rows.reasons[row] = "skipped", reasons[name]
        for key in (rows.keys[row], rows.targets[row]):
            ends[key] = max(ends.get(key, 0), rows.days[row])
    sequence, wave_ends = in_waves(rows, (row for row in plan.sequence if row not in names))
    return replace(plan, sequence=sequence, wave_ends=wave_ends, overlap_ends=ends)


def _choices() -> list[Choice]:
    return [
        Choice("they are the same, so apply only the others", {"overlap": "skip"}),
        Choice("they have happened again", {"overlap": "apply"}),
    ]


def _warn_across_dates(system: System, plan: Plan, memory: Memory) -> Iterator[Question]:
    """Compare a file that has dates with the samples of those that have none, or the reverse."""
    names = {
        other.sample[start : start + MARK_BYTES]: other.name
        for record in memory.dated_otherwise()
        if (other := record.application)
        for start in range(0, len(other.sample), MARK_BYTES)
    }
    if not names:
        return
    marks = zip(plan.sequence, marks_without_dates(plan.rows, plan.sequence), strict=True)
    equal = ((row, names[mark]) for row, mark in marks if mark in names)
    while found := dict(islice(equal, _RECALLED_ROWS)):
        own = system.recall((plan.id(row), plan.message(row)) for row in found)
        if new := [row for row, answer in zip(found, own, strict=True) if answer is None]:
            text = (
                f"Some rows, such as row {min(new) + 1}, equal rows of {quoted(found[min(new)])}. Only one of the "
                "two files has dates, so they count as new, even with --overlap skip. If this run has booked them "
                "a second time, `undo` it and take them out."
            )
            yield Question("overlap", text, [], _choices()[1:])
            return


def _warn_undated(names: dict[int, str], is_skipped: bool) -> Question:
    """Without dates, equal rows are weak evidence: the same rent is paid every month."""
    text = (
        f"Some rows, such as row {min(names) + 1}, equal rows that were applied as "
        f"{listed(dict.fromkeys(names.values()))}. Without dates they may be the same ones or new ones. "
    )
    if is_skipped:
        return Question(
            "overlap", text + "They are skipped. If they are new, run this again with --overlap apply."
        )
    text += "They count as new. If this run has booked them a second time, `undo` it and give --overlap skip."
    return Question("overlap", text, [], _choices())


def _overlapping(system: System, plan: Plan, memory: Memory, wanted: Sequence[int]) -> dict[int, str]:
    names = dict(_applied_elsewhere(system, plan, memory, wanted))
    # A row that has had its turn under its own id is a replay, whatever other files have.
    own = system.recall((plan.id(row), plan.message(row)) for row in names)
    return {row: name for (row, name), answer in zip(names.items(), own, strict=True) if answer is None}


def _applied_elsewhere(
    system: System, plan: Plan, memory: Memory, wanted: Sequence[int]
) -> Iterator[tuple[int, str]]:
    """Each `wanted` row that another file has in effect, with that file's name.

    A row's id follows from its values and its file's name. So the store can be asked for the id that a row would
    have had in the other file.
    """
    rows = plan.rows

    def in_effect(candidates: list[int], id_of: Callable[[int], str], *, by_value: bool) -> Iterator[int]:
        for row, standing in follow(system, plan, candidates, id_of):
            if standing.status == "done" and (by_value or not standing.is_other):
                yield row

    spans: dict[str, tuple[int, int]] = {}  # for each other name of rows without ids, its first and last day
    prefixes: dict[str, str] = {}  # for each other prefix of ids, a name that has it
    own_prefix = "" if plan.options.batch is None else f"{plan.options.batch}:"
    day_digests: dict[int, int] = {}
    for entry, record in memory.neighbours():
        other = record.application
        if other is None or (
            other.rows_digest == memory.rows_digest and plan.options.batch not in (None, other.name)
        ):
            continue  # with a new name for the very same rows, the user says that they have happened again
        if not other.has_ids:
            first, last = spans.get(other.name, (entry.first_day, entry.last_day))
            spans[other.name] = (min(first, entry.first_day), max(last, entry.last_day))
        elif memory.has_ids:
            prefixes["" if other.given_options().batch is None else f"{other.name}:"] = other.name
        else:
            day_digests = day_digests or digests_by_day(rows)[0]
            same = {
                day
                for day, digest in day_digests.items()
                if other.day_digests.get(day) == f"{digest % 2**48:x}"
            }
            yield from ((row, other.name) for row in wanted if rows.days[row] in same)

    for name, (first, last) in spans.items():
        if memory.has_ids or name != plan.batch:
            candidates = [row for row in wanted if first <= rows.days[row] <= last]
            for _, ids in ids_under(rows, candidates, [name]):
                yield from ((row, name) for row in in_effect(candidates, ids.__getitem__, by_value=True))
    prefixes.pop(own_prefix, None)
    for prefix, name in prefixes.items():
        ids = {row: prefix + rows.ids[row].removeprefix(own_prefix) for row in wanted}
        fitting = [row for row, id in ids.items() if len(id.encode()) <= 256 and not id.startswith("inturn:")]
        yield from ((row, name) for row in in_effect(fitting, ids.__getitem__, by_value=False))
