"""Gathers what the store knows about a file's rows, for `decide.py`. The store is only read."""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal, localcontext
from functools import cache
from itertools import chain, islice, starmap
from typing import TYPE_CHECKING, NamedTuple

from inturn import Refused
from inturn.apps.exact import EXACT
from inturn.apps.intake.attempts import follow
from inturn.apps.intake.cells.parse import DAY
from inturn.apps.intake.doubts.balances import Statement
from inturn.apps.intake.memory import Earlier, Memory
from inturn.apps.intake.plan import File, Plan
from inturn.apps.intake.row_ids import (
    MARK,
    MARK_BYTES,
    MARK_TIMES,
    digests_by_day,
    ids_under,
    marks,
    sample_rows,
)
from inturn.apps.intake.vocabulary import Effect
from inturn.toolkit import Ref, receipts, sees_waiting_mail

if TYPE_CHECKING:
    from inturn import System

FIRST_ROWS = 1_000  # if all these would be refused, any file stops
_PROBED_ROWS = 20
_CHUNK_ROWS = 2_000
_MOST_COMPARED = 3  # earlier files whose ids are compared
_MOST_SHIFT = 7  # days by which a bank may move a row when it books it
_REREAD_ROWS = 100_000  # in all, with the options of earlier files


class Overlap(NamedTuple):
    """The rows that equal rows of an earlier file, and have had no turn under their own ids."""

    name: str
    rows: list[int]
    is_dated: bool  # both files have dates
    size: int  # of the earlier file
    is_whole: bool = True  # False if only some of its rows could be compared


class Change(NamedTuple):
    """An earlier statement has booked more rows on a day than this one repeats."""

    name: str
    day: date
    alike: list[int]  # the new rows that equal one of its rows, but for the date or time
    new: list[int]


@dataclass
class Known:
    """What the store knows. As it is made, it knows nothing."""

    own: Earlier | None = None  # this very application, if a run has begun it
    is_replay: bool = False  # that, or each row has had its turn under its own id
    is_unfinished: bool = False
    same_bytes: list[Earlier] = field(default_factory=list)
    same_rows: list[Earlier] = field(default_factory=list)  # as they are read now, or as that file was
    same_name: list[Earlier] = field(default_factory=list)
    upgrade: str = ""  # see `memory.py`
    old_row: tuple[int, str] | None = None  # a row that an old file may have booked, and its key

    done: bytearray = field(default_factory=bytearray)  # by row, the `mark` of the attempt in effect, or 0
    had_turn: bytearray = field(default_factory=bytearray)  # by row, 1 if the id that it gets is used
    retry_to: int = 0  # the highest attempt of a retry
    conflicts: list[int] = field(default_factory=list)
    moved: dict[int, str] = field(default_factory=dict)  # rows whose id that file had on another key
    overlaps: list[Overlap] = field(default_factory=list)
    overlap_answer: str | None = None  # that of this run, or else the one that is remembered for the file

    # The rest is only for a file that is no replay.
    changes: list[Change] = field(default_factory=list)
    sibling: str = ""
    used: set[str] = field(default_factory=set)  # of the keys in `starts`, those that have a history
    starts: dict[str, Decimal] = field(default_factory=dict)  # the total before the file's first row
    refused: dict[int, str] = field(default_factory=dict)  # if the refusals are a doubt: each row's reason
    lacking: dict[str, Decimal] = field(default_factory=dict)  # what a key would need to pay those rows
    overdrafts: dict[str, Decimal] = field(default_factory=dict)  # of those keys
    unordered: list[int] = field(default_factory=list)  # counts on a day with movements, and the reverse


def mark(attempt: int) -> int:
    """An attempt as it stands in `Application.others`."""
    return attempt % 255 + 1


def look_up(system: System, file: File, plan: Plan, memory: Memory, statement: Statement) -> Known:
    """This also gives each row its attempt, and adds a row for each opening balance to book."""
    rows, answers = plan.rows, plan.answers
    while len(rows) > rows.in_file:  # from an earlier look
        rows.remove_last()
    known = Known(memory.own, bool(memory.own), memory.record.status == "started")
    known.done, known.had_turn = bytearray(len(rows)), bytearray(len(rows))
    if not plan.order:
        return known
    # The indexes are read before the keys, so that `Memory.start` notices whatever comes later.
    known.same_rows, known.upgrade = memory.with_rows(), memory.upgrade
    if not known.own:
        known.same_bytes = memory.with_bytes()
    known.same_name = memory.with_name(*([_MOST_COMPARED] if plan.has_ids or known.own else []))
    # Then no key needs to be read. Where the list of keys may lag, it proves nothing.
    is_unused = sees_waiting_mail(system) and not any(system.keys(plan.actor_type))

    if not is_unused:
        _follow_rows(system, plan, memory, known)
    known.overlap_answer = answers.overlap or (
        known.own.application.given_options().overlap if known.own else None
    )
    neighbours = memory.neighbours()
    if known.overlap_answer != "apply":
        known.overlaps = [*_overlaps(system, plan, memory, neighbours)]
    if not known.is_replay:
        known.same_rows += [] if known.same_bytes else _read_otherwise(file, plan, memory)
        known.old_row = next(_old_rows(system, plan, known), None)
        known.moved = dict(_moved_ids(plan, memory, known, neighbours)) if plan.has_ids else {}
        known.changes = [*_changes(plan, memory, known, neighbours)]
        known.unordered = [] if is_unused else [*_unordered(system, plan, known)]
    with localcontext(EXACT):
        _add_openings(system, plan, statement, known)
        if not known.is_replay:
            _find_starts(system, plan, statement, known)
            _find_refusals(system, plan, known)
            known.sibling = "" if is_unused or answers.keep_keys else _sibling(system, plan, known)
    return known


def _follow_rows(system: System, plan: Plan, memory: Memory, known: Known) -> None:
    """Set each row's attempt from the receipts."""
    rows, answers, is_deep = plan.rows, plan.answers, memory.has_attempts()
    wanted: Iterable[int] = plan.order
    if not (is_deep or answers.retry_refused or (not known.own and (plan.has_ids or answers.amend))):
        # Rows without ids under an unused name cannot be known. Those of a known file can differ only in memos.
        with_memos = filter(rows.memo, plan.order) if rows.memos else ()
        wanted = [*plan.order[:_PROBED_ROWS], *islice(with_memos, 1)] if known.own else []
    elif not known.own:
        wanted = _with_receipts(system, plan)
    refused = array("i")
    for row, (attempt, status, _, is_other) in follow(
        system, plan, wanted, rows.ids.__getitem__, is_deep=is_deep
    ):
        # Rule: an undone row applies anew, as its next attempt.
        # Test: test_a_file_is_undone_once_and_then_applies_anew
        rows.set_attempt(row, attempt + (status == "undone"))
        if status in ("", "undone"):
            continue
        known.had_turn[row] = 1
        if is_other:
            known.conflicts.append(row)
        elif status == "done":
            known.done[row] = mark(attempt)
        # Rule: only a row whose last attempt was refused is retried, so it takes effect once.
        # Test: test_a_refused_row_is_retried_until_it_has_taken_effect_once
        elif status == "refused":
            refused.append(row)
    known.is_replay |= plan.has_ids and known.had_turn.count(1) == len(plan.order) and not known.conflicts
    if answers.retry_refused and refused:
        # A retry that was told to stop goes on, and does not try its first rows yet again.
        known.retry_to = memory.record.retry_to or max(map(rows.attempt, refused)) + 1
        for row in refused:
            rows.set_attempt(row, min(rows.attempt(row) + 1, max(known.retry_to, rows.attempt(row))))


def _with_receipts(system: System, plan: Plan) -> Iterator[int]:
    """The rows whose own id is in use. In a new file few are, and this builds no message for the others."""
    rows, type = plan.rows, plan.actor_type
    for start in range(0, len(plan.order), _CHUNK_ROWS):
        refs = {
            Ref(type, rows.keys[row], rows.ids[row]): row for row in plan.order[start : start + _CHUNK_ROWS]
        }
        yield from (refs[Ref(type, each.key, each.id)] for each in receipts(system, refs))


def _read_otherwise(file: File, plan: Plan, memory: Memory) -> list[Earlier]:
    """The recent files that this one is, if it is read with their options. Saving it again has changed its bytes."""
    by_options: dict[str, list[Earlier]] = {}
    for other in memory.neighbours(any_key=True):
        its, lines = other.application, plan.rows.in_file
        may_fit = (
            its.lines == lines if its.lines else lines // 4 - 100 <= sum(other.applied.values()) <= lines
        )
        if may_fit and its.options != plan.answers.remembered and its.rows_digest != plan.rows_digest:
            by_options.setdefault(its.options, []).append(other)
    found: list[Earlier] = []
    for others in [*by_options.values()][-max(1, _REREAD_ROWS // plan.rows.in_file) :]:
        # Rule: known rows are not booked under another name just because a flag makes them other rows.
        # Test: test_a_copy_that_was_saved_again_is_known_although_it_is_read_otherwise
        if read := file.read_as(*others[0].application.reading()):
            found += [each for each in others if each.application.rows_digest == read.rows_digest]
    return found


def _old_rows(system: System, plan: Plan, known: Known) -> Iterator[tuple[int, str]]:
    """Each row, undated or dated up to the upgrade, for a key that had turns by then. With that key."""
    if not known.upgrade or plan.answers.batch is not None:
        return
    rows, upgrade, type = plan.rows, datetime.fromisoformat(known.upgrade), plan.actor_type

    @cache
    def had_turns(key: str) -> bool:
        first = next(system.history(type, key), None)
        if first and first.turn == 1:
            return first.at <= upgrade
        return system.describe(type, key).turns > 0  # its first turns may have been pruned

    for row in islice(rows.to_apply(), _PROBED_ROWS if plan.has_ids else None):
        if rows.days[row] <= upgrade.toordinal() and not known.done[row]:
            # Read without its currency or location, the row went to the key that lacks that part.
            plain = plan.vocabulary.key(plan.vocabulary.split_key(rows.keys[row])[0], "")
            key, id = rows.keys[row], rows.ids[row]
            if not plan.has_ids:
                yield from (
                    (row, each) for each in (key, rows.targets[row], plain) if each and had_turns(each)
                )
            elif plain != key and had_turns(plain) and system.ticket(type, plain, id).receipt():
                yield row, plain


def _moved_ids(
    plan: Plan, memory: Memory, known: Known, neighbours: list[Earlier]
) -> Iterator[tuple[int, str]]:
    """The new rows whose id was on another key in a file of this name, or in one that shares other ids."""
    others = [*known.same_name, *(neighbours[-_MOST_COMPARED:] if any(known.done) else ())]
    for other in {each.listed.id: each for each in others if each.application.has_ids}.values():
        new = array("i", (row for row in plan.order if not known.had_turn[row]))
        keys = {id: key for _, _, id, key in memory.marks_of(other)}
        for row, (_, _, id, key) in zip(new, marks(plan.rows, new), strict=True) if keys else ():
            if keys.get(id, key) != key:
                yield row, other.application.name
        if not keys and other.application.ids_digest == memory.ids_digest():  # format 2 has kept no more
            yield from ((row, other.application.name) for row in new)


def _overlaps(system: System, plan: Plan, memory: Memory, neighbours: list[Earlier]) -> Iterator[Overlap]:
    rows, batch, is_dated = plan.rows, plan.answers.batch, bool(memory.listed.last_day)
    own_prefix = "" if batch is None else f"{batch}:"
    own_marks = cache(lambda: b"".join(starmap(MARK.pack, marks(rows, rows.to_apply()))))
    own_days = cache(lambda: digests_by_day(rows)[0])

    def in_effect(ids: dict[int, str], *, by_value: bool) -> list[int]:
        found = follow(system, plan, ids, ids.__getitem__)
        return [row for row, each in found if each.status == "done" and (by_value or not each.is_other)]

    def by_marks(other: Earlier, with_time: bool) -> list[int]:
        sample = other.application.sample
        left = Counter((values, time * with_time) for values, time, _, _ in memory.marks_of(other))
        left.update((sample[start : start + MARK_BYTES], 0) for start in range(0, len(sample), MARK_BYTES))
        found = []
        for row, (values, time, _, _) in zip(rows.to_apply(), MARK.iter_unpack(own_marks()), strict=True):
            if left.get(each := (values, time * with_time)):
                left[each] -= 1
                found.append(row)
        return found

    # With a new name for the very same rows, the user says that they have happened again.
    same = (each.application for each in neighbours if each.application.rows_digest == plan.rows_digest)
    repeated = {each.name for each in same if batch not in (None, each.name)}
    compared: set[tuple[str, bool]] = set()
    for other in reversed(neighbours):
        its, has_dates = other.application, bool(other.listed.last_day)
        if its.name in repeated:
            continue
        size, are_dated = its.size or sum(other.applied.values()), is_dated and has_dates
        is_whole = max(its.marked, len(its.sample) // MARK_BYTES * (not are_dated)) >= size
        if its.has_ids and plan.has_ids:
            prefix = "" if its.given_options().batch is None else f"{its.name}:"
            if prefix == own_prefix or (prefix, True) in compared:
                continue  # their ids decide
            compared.add((prefix, True))
            pairs = ((row, prefix + rows.ids[row].removeprefix(own_prefix)) for row in plan.order)
            ids = {row: id for row, id in pairs if len(id.encode()) <= 256 and not id.startswith("inturn:")}
            equal, is_whole = in_effect(ids, by_value=False), True
        elif its.has_ids or (has_dates and not is_dated):
            equal = by_marks(other, are_dated)
            if its.day_digests and are_dated:
                days = {
                    day for day, each in own_days().items() if its.day_digests.get(day) == f"{each % 2**48:x}"
                }
                equal, is_whole = [*{*equal, *(row for row in plan.order if rows.days[row] in days)}], True
        elif (its.name, False) in compared or (
            its.name == plan.batch and not plan.has_ids and has_dates == is_dated
        ):
            continue
        else:
            # A row's id follows from its values and its file's name. So the store can be asked for that id.
            versions = [each.listed for each in neighbours if each.application.name == its.name]
            first, last = min(each.first_day for each in versions), max(each.last_day for each in versions)
            wanted = [row for row in plan.order if not has_dates or first <= rows.days[row] <= last]
            if not has_dates and not by_marks(other, False):
                sample = [] if is_whole else sample_rows(rows)
                if not in_effect(ids_under(rows, sample, its.name, undated=True), by_value=True):
                    continue
            compared.add((its.name, False))
            ids = ids_under(rows, wanted, its.name, undated=not has_dates)
            equal, is_whole = in_effect(ids, by_value=True), True
        # A row that has had its turn under its own id is a replay, whatever other files have.
        answers = system.recall((plan.id(row), plan.message(row)) for row in equal)
        if new := sorted(row for row, answer in zip(equal, answers, strict=True) if answer is None):
            yield Overlap(its.name, new, are_dated, size, is_whole)


def _changes(plan: Plan, memory: Memory, known: Known, neighbours: list[Earlier]) -> Iterator[Change]:
    """Only two statements of one account are compared, which must agree on the days that both cover."""
    rows, own = plan.rows, memory.listed
    if not (own.last_day and neighbours and plan.is_statement) or plan.reading.is_own or plan.answers.amend:
        return
    new, done = list(_new_rows(plan, known)), [row for row in plan.order if known.done[row]]
    has_times = any(rows.times[row] % DAY for row in plan.order)
    for other in neighbours if new and known.overlap_answer != "apply" else ():
        name, listed = other.application.name, other.listed
        if listed.keys != own.keys or not listed.last_day:
            continue
        equal = [row for each in known.overlaps if each.name == name for row in each.rows]
        equal += [row for row in done if listed.first_day <= rows.days[row] <= listed.last_day]
        unmatched = Counter(other.applied) - Counter(rows.days[row] for row in equal)
        if not any(own.first_day <= day <= own.last_day for day in unmatched):
            continue
        its_marks = list(memory.marks_of(other))
        midnights = {day * DAY % MARK_TIMES for day in range(listed.first_day, listed.last_day + 1)}
        is_other_form = has_times != any(time not in midnights for _, time, _, _ in its_marks)
        # This file may start within a day. So that day counts only if no row could have been equal.
        days = [day for day in unmatched if own.first_day - is_other_form < day <= own.last_day]
        gone = sum(unmatched[day] for day in days)
        if gone <= len(plan.reading.skip_rows):
            continue
        left = Counter(each[0] for each in its_marks) - Counter(each[0] for each in marks(rows, equal))
        near = [row for row in new if min(days) - _MOST_SHIFT <= rows.days[row] <= max(days) + _MOST_SHIFT]
        alike = []
        for row, (values, *_) in zip(near, marks(rows, near), strict=True):
            if left[values]:
                left[values] -= 1
                alike.append(row)
        # Two sources may feed one account. Without equal rows, most of the missing ones must be here.
        if equal or (alike and is_other_form) or len(alike) > max(gone // 2, 1):
            yield Change(name, date.fromordinal(min(days)), alike, near or new)


def _sibling(system: System, plan: Plan, known: Known) -> str:
    """For a new account's statement, a key in use that differs only by a currency's case, or by having none."""
    key, vocabulary = plan.only_key, plan.vocabulary
    if not key or key in known.used or plan.reading.is_own or vocabulary.qualifier != "currency":
        return ""
    account, currency = vocabulary.split_key(key)
    keys: Iterable[str] = [vocabulary.key(account, each) for each in ("", currency.upper(), currency.lower())]
    if not currency:
        keys = system.keys(plan.actor_type, prefix=vocabulary.key(account, "X").removesuffix("X"))
    return next((each for each in keys if each != key and vocabulary.total(system, each)), "")


def _unordered(system: System, plan: Plan, known: Known) -> Iterator[int]:
    rows, last_days = plan.rows, plan.vocabulary.last_days
    if last_days is None:
        return
    of_key = cache(lambda key: last_days(system, key))
    for row in _new_rows(plan, known):
        if day := rows.day(row):
            keys = filter(None, (rows.keys[row], rows.targets[row]))
            if any(of_key(key)[rows.effects[row] is not Effect.COUNT] == day for key in keys):
                yield row


def _new_rows(plan: Plan, known: Known) -> Iterator[int]:
    """The file's rows that would have their first turn, if those that another file has were left out."""
    equal = {row for each in known.overlaps for row in each.rows if is_repeat(plan, each)}
    return (row for row in plan.order if not (known.had_turn[row] or row in equal))


def is_repeat(plan: Plan, overlap: Overlap) -> bool:
    """Whether equal rows may be the same rows. Without dates, one or two say little: rent is paid every month."""
    if overlap.is_dated or plan.answers.overlap or plan.answers.amend or not overlap.is_whole:
        return True
    equal = set(overlap.rows)
    if len(equal) > 1 and len(equal) >= min(len(plan.order), overlap.size):
        return True
    return b"\1\1\1" in bytes(row in equal for row in plan.rows.to_apply())


def _add_openings(system: System, plan: Plan, statement: Statement, known: Known) -> None:
    rows = plan.rows
    for key, amount in statement.to_open().items():
        if (row := statement.add_opening(key, amount)) is None:
            continue
        _, (attempt, status, _, is_other) = next(follow(system, plan, [row], rows.ids.__getitem__))
        is_done = status == "done" and not is_other
        # Rule: an opening balance is booked only on a key that has no history.
        # Test: test_an_opening_balance_is_booked_once_and_then_only_checked
        if not is_done and plan.vocabulary.total(system, key) is not None:
            rows.remove_last()
            continue
        rows.set_attempt(row, attempt + (status in ("undone", "refused")))
        known.done.append(mark(attempt) if is_done else 0)
        known.had_turn.append(is_done)


def _find_starts(system: System, plan: Plan, statement: Statement, known: Known) -> None:
    rows = plan.rows
    keys = {*statement.members, *(rows.keys[row] for row in rows.labels), plan.only_key} - {""}
    for key in sorted(keys):
        total = plan.vocabulary.total(system, key)
        known.starts[key] = total or Decimal(0)
        known.used |= set() if total is None else {key}
    new = set(_new_rows(plan, known)) if keys else ()
    for row in plan.order if keys else ():
        if row not in new and (known.done[row] or not known.had_turn[row]):  # the stored total has it already
            for key in {rows.keys[row], rows.targets[row]} & known.starts.keys():
                known.starts[key] -= rows.change_of(row, key)
                if rows.effects[row] is Effect.COUNT:  # what it changed is not known here
                    del known.starts[key]
    for row in range(rows.in_file, len(rows)):
        if not known.done[row] and rows.keys[row] in known.starts:
            known.starts[rows.keys[row]] += rows.change(row)


def _find_refusals(system: System, plan: Plan, known: Known) -> None:
    rows, vocabulary, overdraft = plan.rows, plan.vocabulary, plan.answers.overdraft
    if plan.answers.allow_refusals:
        return
    new = chain(
        (row for row in range(rows.in_file, len(rows)) if not known.done[row]), _new_rows(plan, known)
    )
    order = array("i", new if plan.is_statement else islice(new, FIRST_ROWS))

    def refusals(rehearse: Callable[..., object]) -> Iterator[tuple[int, Refused | None]]:
        for row in order:
            try:
                rehearse(*rows.movement(row))
                yield row, None
            except Refused as refusal:
                yield row, refusal

    if not plan.is_statement and order != plan.order[:FIRST_ROWS]:
        return
    for row, refusal in refusals(vocabulary.rehearse(system, overdraft)):
        if refusal:
            known.refused[row] = refusal.code
        elif not plan.is_statement:
            known.refused = {}
            return

    # Once more, giving each key what it lacks, to learn how much that is.
    rehearse = vocabulary.rehearse(system, overdraft)
    for row, refusal in refusals(rehearse) if known.refused else ():
        if refusal and (short := refusal.details.get("short_by")) and rows.effects[row] is not Effect.COUNT:
            key = rows.keys[row]
            known.lacking[key] = known.lacking.get(key, 0) + Decimal(short)
            with suppress(Refused):
                rehearse(Effect.CREDIT, key, Decimal(short), "", None)
                rehearse(*rows.movement(row))
    if its_overdraft := vocabulary.overdraft:
        zero = Decimal(0)
        known.overdrafts = {
            key: max(overdraft or zero, its_overdraft(system, key) or zero) for key in known.lacking
        }
