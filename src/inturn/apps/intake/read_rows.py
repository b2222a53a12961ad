"""The main pass over a file: every row is parsed, and what is wrong with any of them is collected."""

import re
import sys
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import chain, islice

from inturn import InvalidValue, check_id
from inturn.apps.intake.cells.columns import SIGNED, SKIP
from inturn.apps.intake.cells.invalid import InvalidRow
from inturn.apps.intake.cells.layout import Layout
from inturn.apps.intake.cells.parse import NO_MOMENT, RowParser, RowValues, check_unrounded
from inturn.apps.intake.cells.words import fold_kind, plain_words
from inturn.apps.intake.errors import listed, quoted
from inturn.apps.intake.options import Options
from inturn.apps.intake.packed import PackedStrings
from inturn.apps.intake.questions import Choice, Question, read_as
from inturn.apps.intake.readers.table import Table
from inturn.apps.intake.review import evidence
from inturn.apps.intake.review.unread import UnreadColumns
from inturn.apps.intake.rows import BalanceLabel, Rows
from inturn.apps.intake.total_rows import TotalRowFinder
from inturn.apps.intake.vocabulary import Effect, Vocabulary

_CHUNK_ROWS = 250
_SHOWN_ROWS = 8
_ASKED_KINDS = 30
_LONGEST_LABEL = 60
_NO_VALUES: RowValues = ("", Effect.CREDIT, "", "", "", Decimal(0), NO_MOMENT)
_BALANCE_ROW = "states a balance, which is checked"
_HINT = re.compile("|".join(evidence.BALANCE_ROW_HINTS)).search
_WITHOUT_IDS = read_as("id", "", "do without ids")


class RowReader:
    """Call `read`, and then `questions`."""

    def __init__(self, layout: Layout, parser: RowParser, vocabulary: Vocabulary, options: Options) -> None:
        self._layout, self._parser, self._vocabulary, self._options = layout, parser, vocabulary, options
        self._rows = rows = Rows()
        rows.memos = PackedStrings() if layout.has("memo") else None
        rows.balances = PackedStrings() if layout.has("balance") or options.opening_balance else None
        self._shown: list[tuple[int, int, InvalidRow]] = []  # the first invalid rows, with index and line
        self._hints: dict[str, Choice | None] = {}

    def read(self, table: Table, unread: UnreadColumns) -> Rows:
        rows, layout, parser, options = self._rows, self._layout, self._parser, self._options
        has_ids, has_balance = layout.has("id"), layout.has("balance")
        prefix = "" if options.batch is None else f"{options.batch}:"
        seen: set[str] = set()
        total_rows = TotalRowFinder(layout, self._vocabulary)
        stated = rows.labels if options.opening_balance else {}

        numbered = table.rows()
        while unparsed := list(islice(numbered, _CHUNK_ROWS)):
            start = len(rows)
            chunk: list[tuple[RowValues, str, str]] = []
            figures: dict[int, Decimal | None] = {}
            all_cells = [cells for _, cells in unparsed]
            text = "\0".join(chain.from_iterable(all_cells)).lower()
            total_rows.see(unparsed, start, text)
            if any(hint in text for hint in evidence.BALANCE_ROW_HINTS):
                rows.labels.update(self._balance_labels(all_cells, start))
            for index, (line, cells) in enumerate(unparsed, start):
                try:
                    if index in stated:
                        marked, figures[index] = parser.parse_balance_row(cells, stated[index].text)
                        chunk.append((marked, "skipped", _BALANCE_ROW))
                        continue
                    values = parser.parse(cells)
                    if isinstance(values, str):
                        chunk.append(((parser.id_of(cells), *_NO_VALUES[1:]), "skipped", sys.intern(values)))
                        continue
                    if has_balance:
                        figures[index] = parser.amounts.balance(cells)
                    if has_ids:
                        _check_id(values[0], prefix, seen)
                    if parser.amounts.has_fee_paid_back:
                        rows.fees_paid_back.append(index)
                    chunk.append((values, "", ""))
                except InvalidRow as invalid:
                    reason = self._note(index, line, invalid)
                    chunk.append(((parser.id_of(cells), *_NO_VALUES[1:]), "invalid", reason))
            rows.extend(chunk, prefix)
            if rows.memos is not None:
                rows.memos.extend(map(parser.memo_of, all_cells))
            if rows.balances is not None:
                found = map(figures.get, range(start, len(rows)))
                rows.balances.extend("" if figure is None else f"{figure:f}" for figure in found)
            if unread:
                unread.see(all_cells, [not status for _, status, _ in chunk])

        for index, line, footer in total_rows.find(rows.statuses, rows.effects, rows.amounts):
            rows.statuses[index], rows.reasons[index] = "invalid", self._note(index, line, footer)
        self._place_balance_rows([row for row in stated if rows.reasons[row] == _BALANCE_ROW])
        for index, line, balance in total_rows.find_balances(rows):
            rows.statuses[index], rows.reasons[index] = "invalid", self._note(index, line, balance)
        rows.mentions = total_rows.doubts(rows)
        return rows

    def _note(self, index: int, line: int, invalid: InvalidRow) -> str:
        """Remember an invalid row for the message. Returns its reason for the report."""
        if index in self._rows.labels and not self._options.opening_balance:
            hint = "To check a row that states a balance, and not book it, give --opening-balance."
            self._hints[hint] = Choice("check such rows", {"opening_balance": True})
        else:
            self._hints.setdefault(invalid.hint, invalid.fix)
        if len(self._shown) < _SHOWN_ROWS:
            self._shown.append((index, line, invalid))
        return invalid.explain(self._layout) if self._options.skip_invalid else ""

    def _balance_labels(self, chunk: Sequence[list[str]], start: int) -> Iterator[tuple[int, BalanceLabel]]:
        layout = self._layout
        keys = {index for role in (self._vocabulary.holder, "to") for index in layout.columns.get(role, ())}
        found: dict[str, bool] = {}  # for each label, whether it opens
        for cell in set(chain.from_iterable(chunk)):
            if len(cell) > _LONGEST_LABEL or not _HINT(cell.lower()):
                continue
            words = plain_words(cell)
            is_label = (
                evidence.OPENING_ROW(words)
                or evidence.CLOSING_ROW(words)
                or evidence.DATED_BALANCE_ROW(words)
            )
            if (
                is_label and fold_kind(cell) not in layout.words
            ):  # or else the user has said what such a row is
                found[cell] = bool(evidence.OPENING_ROW(words))
        for index, cells in enumerate(chunk, start) if found else ():
            for place, cell in enumerate(cells[: len(layout.header)]):
                if cell in found and place not in layout.ignored and place not in keys:
                    yield index, BalanceLabel(found[cell], place, cell.strip())

    def _place_balance_rows(self, marked: list[int]) -> None:
        """Give a row that states a balance the key and the day that it leaves out."""
        rows = self._rows
        if not marked:
            return
        keys = {rows.keys[row] for row in rows.to_apply()}
        days = {rows.days[row] for row in rows.to_apply()} or {0}
        first, last = min(days), max(days)
        ends = (min(rows.to_apply(), default=0), max(rows.to_apply(), default=0))
        is_reversed = rows.is_newest_first()
        for row in marked:
            label = rows.labels[row]
            if evidence.DATED_BALANCE_ROW(plain_words(label.text)):
                is_first = row > ends[1] if is_reversed else row < ends[0]
                is_opening = (is_first and rows.days[row] <= first) or 0 < rows.days[row] < first
                rows.labels[row] = label._replace(is_opening=is_opening)
            if not rows.days[row]:
                rows.days[row] = first if rows.labels[row].is_opening else last
            if not rows.keys[row] and len(keys) == 1:
                other = next(rows.to_apply())
                rows.keys[row], rows.qualifiers[row] = rows.keys[other], rows.qualifiers[other]
            elif not rows.keys[row]:
                invalid = InvalidRow("", "", f"states a balance, but not of which {self._vocabulary.holder}")
                rows.statuses[row], rows.reasons[row] = "invalid", self._note(row, 0, invalid)

    def questions(self, is_guess: bool) -> list[Question]:
        """What the invalid rows lead to, unless they are to be skipped.

        If the way of reading them `is_guess`, they may be valid after all. Only unknown kinds are certain then.
        """
        if not self._shown or self._options.skip_invalid:
            return []
        rows, kinds = self._rows, self._ask_for_kinds()
        if is_guess:
            return kinds
        count = rows.statuses.count("invalid")
        lines = [
            f"{count:,} of {len(rows):,} rows {'is' if count == 1 else 'are'} invalid, so nothing was applied."
        ]
        for index, line, invalid in sorted(self._shown, key=lambda each: each[0]):
            lines.append(
                f"  row {index + 1}{f' (line {line})' if line else ''}, {invalid.explain(self._layout)}"
            )
        if count > len(self._shown):
            lines.append(f"  and {count - len(self._shown):,} more")
        lines += filter(None, self._hints)
        choices = [choice for choice in self._hints.values() if choice]
        if count < len(rows):
            lines.append("Fix the file, or give --skip-invalid to apply the other rows.")
            choices.append(Choice("apply the other rows", {"skip_invalid": True}))
        if kinds:  # one message, since they are the same problem
            lines.insert(len(lines) - (count < len(rows)), kinds.pop(0).text)
        columns = [name for _, _, invalid in self._shown for name in self._layout.names(invalid.role)]
        return [Question("invalid rows", "\n".join(lines), list(dict.fromkeys(columns)), choices), *kinds]

    def _ask_for_kinds(self) -> list[Question]:
        """One question to print about all unknown kinds, and then one about each, for a form."""
        layout, vocabulary, unknown = self._layout, self._vocabulary, self._parser.amounts.unknown_kinds
        if not unknown:
            return []
        word, role = next(iter(unknown.items()))
        kinds = [*vocabulary.kinds, SIGNED, SKIP]
        example = Choice("", {"kinds": {word[:60]: "KIND"}}).flags()
        text = (
            f"Column {layout.title(role)} has the unknown kinds {listed(unknown)}. Say what each means, as in "
            f"{example}, where KIND is one of {', '.join(kinds)}."
        )
        choices = []
        if role == "type" and (layout.positive or not layout.has(vocabulary.amount)):
            by = "sign" if layout.has(vocabulary.amount) else "debit and credit columns"
            text += f" To go by the {by} alone, give --column type="
            choices.append(read_as("type", "", f"go by the {by}"))
        elif role == "type" and not self._options.kinds:
            credit = vocabulary.kind_of(Effect.CREDIT)
            text += f" If the numbers are signed, give --positive {credit} instead."
            choices.append(Choice("go by the sign", {"positive": credit}))
        each = [
            Question(
                "kind",
                f"What is {quoted(word)}?",
                layout.names(role),
                [*(Choice(kind, {"kinds": {word: kind}}) for kind in kinds), *choices],
                printed=False,
            )
            for word, role in islice(unknown.items(), _ASKED_KINDS)
        ]
        return [Question("kind", text, layout.names(role), choices), *each]


def _check_id(id: str, prefix: str, seen: set[str]) -> None:
    if not id:
        raise InvalidRow("id", "", "is empty", "If the rows have no ids, give --column id=", _WITHOUT_IDS)
    if id in seen:
        hint = "Ids must differ. Join columns with --column id=A+B, or do without ids with --column id="
        raise InvalidRow("id", id, "is the id of an earlier row too", hint, _WITHOUT_IDS)
    check_unrounded("id", id)
    try:
        check_id(prefix + id)
    except InvalidValue as error:
        raise InvalidRow("id", id, f"makes no id: {error}") from None
    seen.add(id)
