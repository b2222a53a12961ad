"""A file, read as far as that needs no store: its table, its reading, and its rows in order."""

import copy
import os
import unicodedata
from array import array
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from decimal import Decimal
from hashlib import blake2b
from itertools import islice
from typing import Any, BinaryIO

import msgspec

from inturn import Message
from inturn.apps.intake.cells.columns import ColumnMapper
from inturn.apps.intake.cells.dates import check_format
from inturn.apps.intake.cells.reading import Reading
from inturn.apps.intake.cells.survey import survey
from inturn.apps.intake.errors import BadFile, listed, printable, quoted
from inturn.apps.intake.options import Answers, Options, answers_in, changed
from inturn.apps.intake.order import plan_waves
from inturn.apps.intake.questions import Choice, Question
from inturn.apps.intake.read_rows import RowReader
from inturn.apps.intake.readers.choose import InputFile, content_digest, open_file, open_table
from inturn.apps.intake.readers.table import Table
from inturn.apps.intake.row_ids import attempt_id, digests_by_day, make_ids, record_id, short_hash
from inturn.apps.intake.rows import Rows
from inturn.apps.intake.unread import UnreadColumn, unread_columns
from inturn.apps.intake.vocabulary import Vocabulary
from inturn.toolkit import cached

_DIGEST_ROWS = 10_000


@dataclass(frozen=True, kw_only=True)
class Plan:
    """A file's rows, and how they were read. Nothing that follows sees the options."""

    vocabulary: Vocabulary
    reading: Reading
    answers: Answers
    rows: Rows
    unread: list[UnreadColumn]
    questions: list[Question]  # about the reading and the invalid rows. With any, the rows are only a guess.
    stray_target: str  # the first target in a row that is no transfer
    hides_errors: bool  # see `Table`

    batch: str
    content: str  # a digest of the file's bytes
    has_ids: bool
    rows_digest: str  # of the rows' values, without their ids and their order
    day_digests: dict[int, int]  # the same for each day, if the rows have ids
    record_id: str

    order: "array[int]"  # the rows to apply, in the order in which they take effect
    # Set by `in_waves`: the same rows in the order of sending, and where in it each wave ends.
    sequence: "array[int]" = field(default_factory=lambda: array("i"))
    wave_ends: "array[int]" = field(default_factory=lambda: array("i"))

    def id(self, row: int) -> str:
        """The id under which a row is sent."""
        return attempt_id(self.rows.ids[row], self.rows.attempt(row))

    def message(self, row: int) -> Message[Any]:
        return self.vocabulary.message(*self.rows.movement(row), self.rows.memo(row))

    @cached
    def actor_type(self) -> str:
        """The type of the keys. Only a plan with a row to apply has one."""
        return self.message(self.order[0]).type

    @cached
    def only_key(self) -> str:
        """The key of all the rows, or "" if they have several."""
        keys = self.rows.keys
        first = keys[self.order[0]] if self.order else ""
        return first if all(keys[row] == first for row in self.order) else ""

    @cached
    def is_statement(self) -> bool:
        """Whether the rows have happened elsewhere, so that a refusal means that the store lacks something."""
        if self.reading.has("balance") or self.reading.is_own or self.vocabulary.holder != "account":
            return self.reading.has("balance")
        accounts = (self.vocabulary.split_key(self.rows.keys[row])[0] for row in self.order)
        first = next(accounts, "")
        return all(account == first for account in accounts)

    @property
    def mapping(self) -> dict[str, str]:
        reading = self.reading
        mapping = {
            role: reading.title(role) or f"always {quoted(reading.constants[role])}"
            for role in filter(reading.has, self.vocabulary.roles)
        }
        if reading.positive:
            mapping["positive"] = self.vocabulary.kind_of(reading.positive)
        if reading.wanted:
            mapping["where"] = "; ".join(
                f"{listed([reading.name(index)])} is {listed(sorted(values))}"
                for index, values in reading.wanted.items()
            )
        read = reading.indexes | reading.wanted.keys()
        if others := [name for index, name in enumerate(reading.header) if name and index not in read]:
            mapping["ignored"] = listed(others)
        return mapping

    def in_waves(self, order: Iterable[int]) -> "Plan":
        """The plan that sends these rows, so that they take effect in this order."""
        order, rows = order if isinstance(order, array) else array("i", order), self.rows
        columns = (map(column.__getitem__, order) for column in (rows.effects, rows.keys, rows.targets))
        sequence, wave_ends = grouped(order, plan_waves(zip(*columns, strict=True)))
        return replace(self, order=order, sequence=sequence, wave_ends=wave_ends)

    def digest(self) -> str:
        """Equal for two plans only if they send the same messages in the same order. Stores hold it."""
        digest, rows = blake2b(digest_size=16), self.rows
        for start in range(0, len(rows), _DIGEST_ROWS):
            for column in (rows.effects, rows.keys, rows.targets):
                digest.update(msgspec.json.encode(column[start : start + _DIGEST_ROWS]))
        for packed in (rows.ids, rows.amounts):
            digest.update(packed.bounds)
            digest.update(packed.data)
        for part in (rows.days, self.sequence, rows.attempts):
            digest.update(part)
        if rows.memos is not None:
            digest.update(rows.memos.bounds)
            digest.update(rows.memos.data)
        return digest.hexdigest()


class File:
    """An open file with its name and options."""

    def __init__(self, vocabulary: Vocabulary, file: BinaryIO, options: Options, name: str) -> None:
        self.vocabulary, self.options, self.name, self._file = vocabulary, options, name, file
        self.content = content_digest(file)

    @cached
    def plan(self) -> Plan:
        """Raises `BadFile` only if the file, or an option, makes no sense at all."""
        return self._read(self.options, self.name)

    def read_as(self, its_name: str, its_options: Options, its_digest: str) -> Plan | None:
        """The file with the name and options of an earlier one. None if they do not fit it."""
        kept = {name: getattr(self.options, name) for name in ("dry_run", "retry_refused")}
        # Saving the file again may have changed how it is written.
        for names in ((), ("encoding", "sheet"), ("encoding", "sheet", "decimal_comma", "date_format")):
            written = {name: getattr(self.options, name) for name in names}
            options = changed(its_options, kept | written)
            with suppress(BadFile):
                if not (plan := self._read(options, its_name)).questions:
                    totals = [row + 1 for row, label in plan.rows.labels.items() if label.kind == "total"]
                    # In format 2 such rows were invalid.
                    if plan.rows_digest != its_digest and options.skip_invalid and totals:
                        plan = self._read(changed(options, {"skip_rows": totals}), its_name)
                    return plan
        return None

    def head(self, rows: int) -> Table:
        """The first rows, in memory."""
        self._file.seek(0)
        with open_table(self._file, self.options, ColumnMapper(self.vocabulary, self.options).score) as table:
            first = list(islice(table.rows(), rows))
        return replace(table, rows=lambda: ((line, copy.copy(cells)) for line, cells in first))

    def try_out(self, head: Table, choices: Iterable[Choice]) -> Rows | None:
        """Those rows as these choices read them. None if the options then make no sense."""
        # A later row may have settled the decimal mark.
        options = changed(self.options, {"decimal_comma": self.plan.reading.decimal_mark == ","})
        try:
            for choice in choices:
                options = choice.applied_to(options)
            reading = ColumnMapper(self.vocabulary, options).reading(head.header)
            reading = survey(head, reading, self.vocabulary, options)
        except BadFile:
            return None
        return RowReader(head, reading, self.vocabulary).read([], "")

    def _read(self, options: Options, name: str) -> Plan:
        vocabulary, answers = self.vocabulary, answers_in(options)
        mapper = ColumnMapper(vocabulary, options)
        if options.date_format is not None:
            check_format(options.date_format)
        self._file.seek(0)
        with open_table(self._file, options, mapper.score) as table:
            reading = survey(table, mapper.reading(table.header), vocabulary, options)
            reader, unread = RowReader(table, reading, vocabulary), unread_columns(reading)
            rows = reader.read(unread, "" if answers.batch is None else f"{answers.batch}:")
        questions = [*reading.questions.values(), *reader.questions()]
        stray_target = reader.parser.stray_target
        del reader  # frees the index of keys, which can be large
        _check_numbers(vocabulary, options, len(rows))

        batch = unicodedata.normalize("NFC", printable(answers.batch or name))
        day_digests: dict[int, int] = {}
        if reading.has("id"):
            day_digests, identity = digests_by_day(rows)
            digest, id = f"{sum(day_digests.values()) % 2**128:032x}", short_hash(identity)
        elif batch or questions:
            rows.ids, digest = make_ids(rows, batch)
            id = record_id(batch, digest)
        else:
            raise BadFile(
                "The rows have no ids and the file has no name to make them from. Give a name or a batch."
            )
        plan = Plan(
            vocabulary=vocabulary,
            reading=reading,
            answers=answers,
            rows=rows,
            unread=unread,
            questions=questions,
            stray_target=stray_target,
            hides_errors=table.hides_errors,
            batch=batch,
            content=self.content,
            has_ids=reading.has("id"),
            rows_digest=digest,
            day_digests=day_digests,
            record_id=id,
            order=rows.in_order(answers.order),
        )
        if answers.opening is not None and plan.order and not (plan.only_key or questions):
            raise BadFile(f"--opening is for a file of one {vocabulary.holder}, and this one has several.")
        return plan.in_waves(plan.order)


@contextmanager
def opened(vocabulary: Vocabulary, source: InputFile, options: Options, name: str | None) -> Iterator[File]:
    if name is None and isinstance(source, str | os.PathLike):
        name = os.path.basename(source)
    with open_file(source) as file:
        yield File(vocabulary, file, options, name or "")


def _check_numbers(vocabulary: Vocabulary, options: Options, rows: int) -> None:
    if (last_named := max([*options.skip_rows, *options.keep_rows], default=0)) > rows:
        raise BadFile(
            f"There is no row {last_named:,} to skip or keep: the file has {rows:,} under its header."
        )
    if options.overdraft is not None and vocabulary.overdraft is None:
        raise BadFile(f"--overdraft: the {vocabulary.name} has no overdrafts.")
    if options.cents and vocabulary.qualifier != "currency":
        raise BadFile(f"--cents: the {vocabulary.name} has no cents.")
    opening, overdraft = Decimal(options.opening or 0).copy_abs(), Decimal(options.overdraft or 0)
    for flag, amount in (("--opening", opening), ("--overdraft", overdraft)):
        try:
            vocabulary.check_amount(amount)
        except ValueError as error:
            raise BadFile(f"{flag}: {error}.") from None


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
