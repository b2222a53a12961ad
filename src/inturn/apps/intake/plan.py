"""Everything about a file that can be decided without a store."""

import os
import unicodedata
from array import array
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from functools import partial
from hashlib import blake2b
from typing import Any, NamedTuple

import msgspec

from inturn import Message
from inturn.apps.intake.cells.columns import ColumnMapper
from inturn.apps.intake.cells.dates import check_format
from inturn.apps.intake.cells.parse import RowParser
from inturn.apps.intake.cells.survey import survey
from inturn.apps.intake.errors import BadFile, listed, printable
from inturn.apps.intake.options import Options
from inturn.apps.intake.order import plan_waves
from inturn.apps.intake.questions import OpenQuestions, Question
from inturn.apps.intake.read_rows import RowReader
from inturn.apps.intake.readers.choose import InputFile, open_table
from inturn.apps.intake.review.columns import review_columns
from inturn.apps.intake.review.findings import Review
from inturn.apps.intake.review.keys import review_rows
from inturn.apps.intake.review.unread import UnreadColumns
from inturn.apps.intake.row_ids import attempt_id, make_ids
from inturn.apps.intake.rows import Rows
from inturn.apps.intake.vocabulary import Vocabulary

_DIGEST_ROWS = 10_000


@dataclass(frozen=True)
class Plan:
    """A file that is read, checked and sorted, ready to be sent."""

    vocabulary: Vocabulary
    options: Options
    mapping: dict[str, str]
    rows: Rows
    sequence: "array[int]"
    """The indexes of the rows to apply, in the order of sending."""
    wave_ends: "array[int]"
    """Where in `sequence` each wave ends."""
    batch: str
    rows_digest: str | None
    """Identifies the set of rows. None if the file has its own ids."""
    warnings: list[Question] = field(default_factory=list)
    balance_columns: list[str] = field(default_factory=list)
    """The header of the column that has, or seems to have, running balances."""
    unread_balance: Callable[[int], Decimal | None] | None = None
    """A row's figure in that column, if no flag names it. A difference is then only a warning."""
    content: str = ""
    """A digest of the file's bytes."""
    overlap_ends: dict[str, int] = field(default_factory=dict)
    """For each key with rows that are skipped because another file has applied them, the last day of those."""

    def id(self, row: int) -> str:
        """The id under which a row is sent."""
        return attempt_id(self.rows.ids[row], self.rows.attempt(row))

    @property
    def has_balances(self) -> bool:
        return self.unread_balance is not None or self.rows.balances is not None

    def message(self, row: int) -> Message[Any]:
        rows = self.rows
        amount = Decimal(rows.amounts[row])
        effect, key, target = rows.effects[row], rows.keys[row], rows.targets[row]
        return self.vocabulary.message(effect, key, amount, target, rows.day(row), rows.memo(row))

    def digest(self) -> str:
        """Equal for two plans only if they send the same messages in the same order."""
        digest, rows = blake2b(digest_size=16), self.rows
        for start in range(0, len(rows), _DIGEST_ROWS):
            for column in (rows.effects, rows.keys, rows.targets):
                digest.update(msgspec.json.encode(column[start : start + _DIGEST_ROWS]))
        for part in (
            rows.ids.bounds,
            rows.ids.data,
            rows.amounts.bounds,
            rows.amounts.data,
            rows.days,
            self.sequence,
        ):
            digest.update(part)
        digest.update(rows.attempts)
        if rows.memos is not None:
            digest.update(rows.memos.bounds)
            digest.update(rows.memos.data)
        return digest.hexdigest()


class Draft(NamedTuple):
    """A file that has been read, with the questions that it raises."""

    review: Review
    plan: Plan | None
    """None if the rows could be read only by guessing, or some are invalid."""


def plan_file(vocabulary: Vocabulary, source: InputFile, options: Options, name: str | None = None) -> Plan:
    """Read and check the whole file, and put its rows in order. Raises `BadFile`.

    To apply a file, use `prepare.prepare`, which adds the checks that need a store.
    """
    review, plan = draft_plan(vocabulary, source, options, file_name(source, name))
    if plan is None or review.questions:
        raise OpenQuestions(review.questions, review.warnings)
    return plan


def file_name(source: InputFile, name: str | None) -> str:
    if name is None and isinstance(source, str | os.PathLike):
        return os.path.basename(source)
    return name or ""


def draft_plan(vocabulary: Vocabulary, source: InputFile, options: Options, name: str) -> Draft:
    """Read the file as far as possible. Raises `BadFile` only if it, or a flag, makes no sense at all."""
    mapper = ColumnMapper(vocabulary, options)
    if options.date_format is not None:
        check_format(options.date_format)
    with open_table(source, options, mapper.score) as table:
        layout = mapper.layout(table.header)
        layout, spelling = survey(table, layout, vocabulary, options)
        parser = RowParser(table, layout, vocabulary, spelling)
        reader = RowReader(layout, parser, vocabulary, options)
        unread = UnreadColumns(layout, is_stock="product" in vocabulary.roles)
        rows = reader.read(table, unread)
        hides_errors = table.hides_errors

    questions = [*layout.questions.values(), *spelling.questions]
    invalid = reader.questions(is_guess=bool(questions))
    is_readable, stray_target = not (questions or invalid), parser.stray_target
    del table, parser, reader  # frees the index of keys, which can be large

    review = Review(vocabulary, options, layout, rows, unread, spelling.decimal_mark, questions)
    review_columns(review)
    review_rows(review, stray_target, hides_errors)
    review.questions += invalid
    return Draft(review, _plan(review, name) if is_readable else None)


def _plan(review: Review, name: str) -> Plan:
    vocabulary, options, layout, rows = review.vocabulary, review.options, review.layout, review.rows
    batch = unicodedata.normalize("NFC", printable(options.batch or name))
    if not (batch or layout.has("id")):
        raise BadFile(
            "The rows have no ids and the file has no name to make them from. Give a name or a batch."
        )
    digest = None
    if not layout.has("id"):
        rows.ids, digest = make_ids(rows, batch)

    mapping = layout.describe(vocabulary.roles)
    if layout.positive:
        mapping["positive"] = vocabulary.kind_of(layout.positive)
    if options.where:
        mapping["where"] = "; ".join(
            f"{listed([header])} is {listed(values)}" for header, values in options.where.items()
        )
    read = layout.indexes | layout.wanted.keys()
    if others := [name for index, name in enumerate(layout.header) if name and index not in read]:
        mapping["ignored"] = listed(others)
    names, figure = layout.names("balance"), None
    if rows.balances is None and (column := review.balance_column()):
        names, figure = [column.name], partial(column.number, mark=review.decimal_mark)
    waves = in_waves(rows, rows.in_order(options.order))
    return Plan(vocabulary, options, mapping, rows, *waves, batch, digest, review.warnings, names, figure)


def in_waves(rows: Rows, order: Iterable[int]) -> "tuple[array[int], array[int]]":
    """The plan's `sequence` and `wave_ends`, for rows that take effect in this order."""
    order = order if isinstance(order, array) else array("i", order)
    columns = (map(column.__getitem__, order) for column in (rows.effects, rows.keys, rows.targets))
    return grouped(order, plan_waves(zip(*columns, strict=True)))


def grouped(order: Iterable[int], numbers: Iterable[int]) -> "tuple[array[int], array[int]]":
    """The rows sorted by the number of their wave, and where each wave ends."""
    waves: list[array[int]] = []
    for index, wave in zip(order, numbers, strict=True):
        if wave == len(waves):
            waves.append(array("i"))
        waves[wave].append(index)
    sequence, ends = array("i"), array("i")
    for members in waves:
        sequence += members
        ends.append(len(sequence))
    return sequence, ends
