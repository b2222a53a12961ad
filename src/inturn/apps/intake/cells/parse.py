"""One row of cells, checked and turned into values."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import Decimal
from functools import lru_cache, partial
from operator import itemgetter

from inturn.apps.intake.cells.amounts import AmountReader
from inturn.apps.intake.cells.reading import InvalidRow, Reading
from inturn.apps.intake.cells.words import fold_kind
from inturn.apps.intake.errors import quoted
from inturn.apps.intake.questions import Choice, read_as
from inturn.apps.intake.readers.table import BrokenRow, Table, TypedCell, UnusableCell
from inturn.apps.intake.vocabulary import Effect, Vocabulary

NOTHING_READ = "nothing in the columns that are read"  # such as the second line of a description
MOST_MEMO_BYTES = 1000
DAY = 86_400_000_000  # microseconds
Moment = tuple[int, int, int]  # the day's ordinal as written, the instant in UTC, and the offset from UTC
NO_MOMENT = (0, 0, 0)

# The id cell, the effect, the key, the target's key, the qualifier, the amount and the moment.
RowValues = tuple[str, Effect, str, str, str, Decimal, Moment]

_TRANSFER = Effect.TRANSFER
_ROUNDED = re.compile(r"[1-9](?:[.,][0-9]+)?E\+[1-9][0-9]").fullmatch
_SERIAL = re.compile(r"[2-6][0-9]{4}(?:[.,][0-9]+)?").fullmatch
_FROM_A_DIGIT = re.compile(r"\d.*\d").search
_MICROSECOND = timedelta(microseconds=1)


class RowParser:
    def __init__(self, table: Table, reading: Reading, vocabulary: Vocabulary) -> None:
        self.amounts = AmountReader(reading, vocabulary)
        self.stray_target = ""  # the first target in a row that is no transfer
        self._reading = reading
        self._vocabulary = vocabulary
        self._is_text = bool(table.delimiter)
        self._width = len(reading.header)
        self._has_type, self._has_date = reading.has("type"), reading.has("date")
        self._has_fee = reading.has("fee")
        self._to_is_holder = vocabulary.to_replaces == vocabulary.holder
        self._keys: dict[str, dict[str, str]] = {}  # by qualifier and holder, so that rows share one string
        self._moment: Callable[[str], Moment] = lru_cache(maxsize=4096, typed=True)(
            partial(_moment, reading.read_date)
        )

        # `parse` appends the constants and then the joined columns to each row's cells. Every role then has
        # an index, and one fast `itemgetter` call picks them all.
        roles = vocabulary.guessed_roles
        self._joined = [role for role in roles if len(reading.columns.get(role, ())) > 1]
        unmapped = [role for role in roles if role not in reading.columns]
        self._tail = [reading.constants.get(role, "") for role in unmapped]
        places = {role: indexes[0] for role, indexes in reading.columns.items()}
        places |= {role: self._width + n for n, role in enumerate(unmapped + self._joined)}
        self._defaults = [
            (places[role], text) for role, text in reading.constants.items() if role in reading.columns
        ]
        self._pick = itemgetter(*(places[role] for role in roles))
        self._read = {index for role in (*roles, "fee") for index in reading.columns.get(role, ())}
        self._named_width = reading.splits.named_width
        self._splits, self._split_suspects = reading.splits, reading.splits.suspects()

    def parse(self, cells: list[str]) -> RowValues | str:
        """The row's values, or the reason why it is skipped. Raises `InvalidRow`."""
        if not len(cells) == self._named_width == self._width:
            self._fit(cells)
        for index in self._split_suspects:
            self._check_not_split(cells, index)
        if self._reading.wanted and (reason := self._reading.unwanted(cells)):
            return reason
        cells += self._tail
        for role in self._joined:
            cells.append(self._join(role, cells))
        for place, text in self._defaults:
            cells[place] = cells[place] if cells[place].strip() else text
        picked = map(str.strip, self._pick(cells)) if self._is_text else self._typed(self._pick(cells))
        id, word, holder, qualifier, to, number, debit, credit, date = picked

        if not (number or debit or credit) and not any(cells[index].strip() for index in self._read):
            return NOTHING_READ
        movement = self.amounts.read(word, qualifier, to, number, debit, credit)
        if isinstance(movement, str):
            return movement
        effect, amount = movement
        if self._reading.overruled:
            self._check_overruled(cells, effect, amount)
        if self._has_fee:
            effect, amount = self.amounts.after_fees(effect, amount, qualifier, cells)

        key = self._key(holder, qualifier, self._vocabulary.holder)
        if effect is _TRANSFER:
            if not to:
                raise self._no_target()
            target = self._key(to, qualifier, "to") if self._to_is_holder else self._key(holder, to, "to")
        else:
            target = ""
            if to:
                self.stray_target = self.stray_target or to
        return id, effect, key, target, qualifier, amount, self._moment(date) if self._has_date else NO_MOMENT

    def parse_balance_row(self, cells: list[str], label: str) -> tuple[RowValues, Decimal | None]:
        """The values of a row such as "Opening balance", and its figure. It may lack a key and a date."""
        self._fit(cells)
        cells += self._tail
        for role in self._joined:
            cells.append(self._join(role, cells))
        id, word, holder, qualifier, _, number, debit, credit, date = self._typed(self._pick(cells))
        figure = self.amounts.balance(cells)
        if figure is None:
            figure = self.amounts.signed(word, number, debit, credit)
        has_key = holder and (qualifier or self._vocabulary.qualifier not in self._reading.columns)
        key = self._key(holder, qualifier, self._vocabulary.holder) if has_key else ""
        moment = NO_MOMENT
        in_label = _FROM_A_DIGIT(label)  # as in "Balance at 01/03/2026"
        for cell in (date, *([in_label[0]] if in_label and self._has_date else [])):
            with suppress(InvalidRow):
                moment = self._moment(cell)
                break
        return (id, Effect.CREDIT, key, "", qualifier, Decimal(0), moment), figure

    def memo_of(self, cells: list[str]) -> str:
        """The memo, on one line. A longer one than a key takes is cut, since it is only a description."""
        indexes = self._reading.columns.get("memo", ())
        parts = [cells[i] for i in indexes if i < len(cells) and type(cells[i]) is not UnusableCell]
        text = " ".join(" ".join(parts or [self._reading.constants.get("memo", "")]).split())
        return text.encode(errors="replace")[:MOST_MEMO_BYTES].decode(errors="ignore")

    def id_of(self, cells: list[str]) -> str:
        """The id cell of a skipped or invalid row, for the report."""
        if not self._reading.has("id"):
            return ""
        cells = cells[: self._width] + [""] * self._width
        cell = self._join("id", cells) if "id" in self._joined else cells[self._reading.columns["id"][0]]
        return "" if type(cell) is UnusableCell else cell.strip()

    def _fit(self, cells: list[str]) -> None:
        """Pad or trim a row to the header's width. Raises `InvalidRow` if its cells may be in the wrong columns."""
        if isinstance(cells, BrokenRow):
            raise InvalidRow("", "", cells.why)
        if "".join(cells[self._width :]).strip() or self._splits.made_row_longer(cells):
            hint = 'A cell that holds the separator, such as "1,200.50", must stand in quotes.'
            raise InvalidRow("", "", f"has {len(cells)} cells, and the header has {self._named_width}", hint)
        cells[self._width :] = []
        cells += [""] * (self._width - len(cells))

    def _check_not_split(self, cells: list[str], index: int) -> None:
        """Reject a row whose number at `index` may have been split by an unquoted comma."""
        if self._splits.may_be_split(cells, index):
            number, rest = cells[index : index + 2]
            why = f"has {quoted(f'{number},{rest}')} without quotes, which may be one number or two cells"
            hint = 'One number must stand in quotes, as in "1,200.50". For two cells, write the first as 1.0.'
            raise InvalidRow("", "", why, hint)

    def _check_overruled(self, cells: list[str], effect: Effect, amount: Decimal) -> None:
        """Reject a row with a cell that contradicts `--type`, `--positive` or `--set`."""
        reading = self._reading
        for role, index, meanings in reading.overruled:
            if type(cells[index]) is UnusableCell or not (word := fold_kind(cells[index])):
                continue
            if role == "type":
                if not amount or word not in meanings or effect in meanings[word]:
                    continue
                gives = f"it would be of the kind {self._vocabulary.kind_of(effect)}"
            elif word == fold_kind(reading.constants[role]):
                continue
            else:
                gives = f"every row is to have the {role} {quoted(reading.constants[role])}"
            column = quoted(reading.header[index])
            why = f"has {quoted(cells[index].strip())} in column {column}, but {gives}"
            raise InvalidRow("", "", why, fix=read_as(role, "", f"disregard column {column}"))

    def _join(self, role: str, cells: list[str]) -> str:
        parts = [cells[index] for index in self._reading.columns[role]]
        for part in parts:
            if type(part) is UnusableCell:
                return part
        parts = [part.strip() for part in parts]
        if role == "date":
            return " ".join(parts).strip()
        # Escaped, or "a+b" and "c" would be the same as "a" and "b+c".
        return (
            "+".join(part.replace("\\", "\\\\").replace("+", "\\+") for part in parts) if any(parts) else ""
        )

    def _typed(self, picked: tuple[str, ...]) -> list[str]:
        """Strip the cells of a JSON or xlsx row, keeping the type of numbers and dates. Rejects unusable cells."""
        if UnusableCell in map(type, picked):
            place = [*map(type, picked)].index(UnusableCell)
            raise InvalidRow(self._vocabulary.guessed_roles[place], "", str(picked[place]))
        id, word, holder, qualifier, to, *values = picked
        names = [id.strip(), word.strip(), holder.strip(), qualifier.strip(), to.strip()]
        return names + [cell if type(cell) is TypedCell else cell.strip() for cell in values]

    def _no_target(self) -> InvalidRow:
        transfer = self._vocabulary.kind_of(_TRANSFER)
        if not self._reading.has("to"):
            fix = Choice("name the column of targets", {"columns": {"to": "HEADER"}}, "HEADER")
            return InvalidRow("", "", f"is a {transfer} with no target", fix=fix)
        hint = "" if self._has_type else f"With a to column and no type column, every row is a {transfer}."
        return InvalidRow("to", "", f"is empty, and a {transfer} needs a target", hint)

    def _key(self, holder: str, qualifier: str, role: str) -> str:
        try:
            return self._keys[qualifier][holder]
        except KeyError:
            if not holder:
                raise InvalidRow(role, "", "is empty") from None
        check_unrounded(role, holder)
        # Rule: a key that has lost a letter to a wrong encoding is refused. Müller and Möller would be one.
        # Test: test_a_key_that_has_lost_a_letter_is_invalid
        if "\ufffd" in holder + qualifier:
            hint = "The text was damaged before it came here. Export the file again, and do not convert it."
            cell = holder if "\ufffd" in holder else qualifier
            raise InvalidRow(
                "", "", f"has {quoted(cell)}, in which a wrong encoding has replaced a letter", hint
            )
        try:
            key = self._vocabulary.key(holder, qualifier)
        except ValueError as error:
            cell = qualifier if role == "to" and not self._to_is_holder else holder
            raise InvalidRow(role, cell, f"makes no key: {error}") from None
        self._keys.setdefault(qualifier, {})[holder] = key
        return key


def check_unrounded(role: str, cell: str) -> None:
    """Reject a cell like 4.00638E+12. A spreadsheet rounds many long account numbers to the same one."""
    if "E+" in cell and _ROUNDED(cell):
        hint = "Format that column as text in the spreadsheet, and export it again."
        raise InvalidRow(role, cell, "is a long number that a spreadsheet has rounded", hint)


def _moment(read: Callable[[str], datetime], cell: str) -> Moment:
    try:
        return moment_of(read(cell))
    except ValueError as error:
        hint = "That may be a spreadsheet's day number. Format the column as dates." if _SERIAL(cell) else ""
        fix = Choice("say how dates are written, as in %d/%m/%Y", {"date_format": "FORMAT"}, "FORMAT")
        raise InvalidRow(
            "date", cell, str(error) if cell else "is empty", hint, fix if cell else None
        ) from None


def moment_of(when: datetime) -> Moment:
    day = when.toordinal()
    offset = 0 if when.tzinfo is None else (when.utcoffset() or timedelta()) // _MICROSECOND
    clock = ((when.hour * 60 + when.minute) * 60 + when.second) * 1_000_000 + when.microsecond
    return day, day * DAY + clock - offset, offset
