"""The main pass over a file: every row is parsed, and what is wrong with any of them is collected."""

import re
import sys
from collections import deque
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import chain, islice

from inturn import InvalidValue, check_id
from inturn.apps.intake.cells import hints
from inturn.apps.intake.cells.columns import SIGNED, SKIP
from inturn.apps.intake.cells.parse import NO_MOMENT, NOTHING_READ, RowParser, RowValues, check_unrounded
from inturn.apps.intake.cells.reading import InvalidRow, NoAmount, Reading, UnknownKind
from inturn.apps.intake.cells.words import fold_kind, plain_words
from inturn.apps.intake.errors import listed, quoted
from inturn.apps.intake.packed import PackedStrings
from inturn.apps.intake.questions import Choice, Question, read_as, unproved
from inturn.apps.intake.readers.table import Table
from inturn.apps.intake.rows import Label, Rows
from inturn.apps.intake.unread import UnreadColumn, collect
from inturn.apps.intake.vocabulary import Effect, Vocabulary

LAST_ROWS = 6  # whose text is kept: up to four sums, and rows that are labelled as balances
_CHUNK_ROWS = 250
_SHOWN_ROWS = 8
_ASKED_KINDS = 30
_LONGEST_LABEL = 60
_NO_VALUES: RowValues = ("", Effect.CREDIT, "", "", "", Decimal(0), NO_MOMENT)
_BALANCE_ROW = "states a balance, which is checked"
_HINT = re.compile("|".join(hints.LABEL_HINTS)).search
_WITHOUT_IDS = read_as("id", "", "do without ids")


class RowReader:
    """Call `read`, and then `questions`."""

    def __init__(self, table: Table, reading: Reading, vocabulary: Vocabulary) -> None:
        self._table, self._reading, self._vocabulary = table, reading, vocabulary
        self.parser = RowParser(table, reading, vocabulary)
        self._rows = rows = Rows()
        rows.memos = PackedStrings() if reading.has("memo") else None
        rows.balances = PackedStrings() if reading.has("balance") or reading.checks_labels else None
        self._invalid = 0  # without the rows of unknown kinds
        self._shown: list[tuple[int, int, InvalidRow]] = []  # the first of them, with index and line
        self._hints: dict[str, None] = {}
        self._fixes: dict[str, Choice] = {}  # by label

    def read(self, unread: list[UnreadColumn], prefix: str) -> Rows:
        """`prefix` goes in front of each row's own id."""
        rows, reading, parser = self._rows, self._reading, self.parser
        has_ids, has_balance, width = reading.has("id"), reading.has("balance"), len(reading.header)
        # If the file has one of these columns, a sum without a label leaves it empty, and is invalid.
        may_be_bare = not reading.columns.keys() & {"id", "date", self._vocabulary.holder}
        seen: set[str] = set()
        last: deque[tuple[int, list[str]]] = deque(maxlen=LAST_ROWS)
        fullest = 0

        numbered = self._table.rows()
        while unparsed := list(islice(numbered, _CHUNK_ROWS)):
            start = len(rows)
            chunk: list[tuple[RowValues, str, str]] = []
            figures: dict[int, Decimal | None] = {}
            all_cells = [cells for _, cells in unparsed]
            labels = dict(self._labels(all_cells, start))
            rows.labels |= labels
            stated = {row for row in labels if labels[row].kind != "total" and reading.checks_labels}
            for index, (line, cells) in enumerate(unparsed, start):
                try:
                    if index in reading.skip_rows:
                        values: RowValues | str = "it is left out by its number"
                    elif index in stated:
                        marked, figures[index] = parser.parse_balance_row(cells, labels[index].text)
                        chunk.append((marked, "skipped", _BALANCE_ROW))
                        continue
                    else:
                        values = parser.parse(cells)
                    if isinstance(values, str):
                        rows.without_amount.extend([index] if values == NOTHING_READ else [])
                        chunk.append(((parser.id_of(cells), *_NO_VALUES[1:]), "skipped", sys.intern(values)))
                        continue
                    if has_balance:
                        figures[index] = parser.amounts.balance(cells)
                    if has_ids:
                        _check_id(values[0], prefix, seen)
                    if parser.amounts.has_fee_paid_back:
                        rows.fees_paid_back.append(index)
                    if may_be_bare:
                        filled = sum(1 for cell in cells[:width] if cell.strip())
                        rows.bare.extend([index] if filled < (fullest := max(fullest, filled)) else [])
                    if not last:
                        rows.ends[index] = _text(cells[:width])
                    last.append((index, cells))
                    chunk.append((values, "", ""))
                except InvalidRow as invalid:
                    rows.without_amount.extend([index] if type(invalid) is NoAmount else [])
                    reason = self._note(index, line, invalid)
                    chunk.append(((parser.id_of(cells), *_NO_VALUES[1:]), "invalid", reason))
            rows.extend(chunk, prefix)
            if rows.memos is not None:
                rows.memos.extend(map(parser.memo_of, all_cells))
            if rows.balances is not None:
                found = map(figures.get, range(start, len(rows)))
                rows.balances.extend("" if figure is None else f"{figure:f}" for figure in found)
            if unread:  # a row that is invalid or seems empty counts, since an answer may make it a movement
                counting = ("",) if reading.skip_invalid else ("", "invalid")
                collect(
                    unread, all_cells, [status in counting or why == NOTHING_READ for _, status, why in chunk]
                )

        rows.unread_balance = parser.amounts.unread_balance
        rows.ends |= {index: _text(cells[:width]) for index, cells in last}
        self._place_balance_rows([row for row in rows.labels if rows.reasons[row] == _BALANCE_ROW])
        return rows

    def _note(self, index: int, line: int, invalid: InvalidRow) -> str:
        """Remember an invalid row for the message. Returns its reason for the report."""
        if self._reading.skip_invalid:
            return invalid.explain(self._reading)
        label, fix = self._rows.labels.get(index), invalid.fix
        if label and label.kind != "total" and not self._reading.checks_labels:
            fix = Choice(
                "check the rows that state a balance, and do not book them", {"opening_balance": True}
            )
        elif label:
            fix = None
        elif type(invalid) is UnknownKind:
            return ""
        self._invalid += 1
        if len(self._shown) < _SHOWN_ROWS:
            self._shown.append((index, line, invalid))
            self._hints[invalid.hint] = None
            self._fixes |= {fix.label: fix} if fix else {}
        return ""

    def _labels(self, chunk: Sequence[list[str]], start: int) -> Iterator[tuple[int, Label]]:
        text = "\0".join(chain.from_iterable(chunk)).lower()
        if not any(hint in text for hint in hints.LABEL_HINTS):
            return
        reading, cells = self._reading, set(chain.from_iterable(chunk))
        roles = (self._vocabulary.holder, "to")
        keys = {index for role in roles for index in reading.columns.get(role, ())}
        found: dict[str, Label] = {}
        for cell in cells:
            # The user has said what a row is whose type is such a word.
            if len(cell) > _LONGEST_LABEL or not _HINT(cell.lower()) or fold_kind(cell) in reading.words:
                continue
            if hints.OPENING_ROW(words := plain_words(cell)):
                found[cell] = Label("opening", cell.strip())
            elif hints.CLOSING_ROW(words) or hints.DATED_BALANCE_ROW(words):
                found[cell] = Label("closing", cell.strip())
            elif hints.TOTAL_ROW(words) or (words.endswith(" total") and cell.rpartition(" ")[0] in cells):
                found[cell] = Label("total", cell.strip())  # the second is how a spreadsheet names a subtotal
        for index, row in enumerate(chunk, start) if found else ():
            for place, cell in enumerate(row[: len(reading.header)]):
                label = None if place in reading.ignored else found.get(cell)
                if label and (place not in keys or (label.kind == "total" and not reading.is_own)):
                    yield index, label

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
            if hints.DATED_BALANCE_ROW(plain_words(label.text)):
                is_first = row > ends[1] if is_reversed else row < ends[0]
                if (is_first and rows.days[row] <= first) or 0 < rows.days[row] < first:
                    rows.labels[row] = label._replace(kind="opening")
            if not rows.days[row]:
                rows.days[row] = first if rows.labels[row].kind == "opening" else last
            if not rows.keys[row] and len(keys) == 1:
                other = next(rows.to_apply())
                rows.keys[row], rows.qualifiers[row] = rows.keys[other], rows.qualifiers[other]
            elif not rows.keys[row]:
                invalid = InvalidRow("", "", f"states a balance, but not of which {self._vocabulary.holder}")
                rows.statuses[row], rows.reasons[row] = "invalid", self._note(row, 0, invalid)

    def questions(self) -> list[Question]:
        """What the invalid rows lead to. While the reading is a guess they may be valid, unless of unknown kinds."""
        rows, reading, count = self._rows, self._reading, self._invalid
        if reading.skip_invalid:
            return []
        if reading.questions or not count:
            return self._ask_for_kinds()
        lines = [f"{count:,} of {len(rows):,} rows {'is' if count == 1 else 'are'} invalid:"]
        for index, line, invalid in sorted(self._shown, key=lambda each: each[0]):
            lines.append(f"  row {index + 1}{f' (line {line})' if line else ''}, {invalid.explain(reading)}")
        if count > len(self._shown):
            lines.append(f"  and {count - len(self._shown):,} more")
        # If most dates can be read, their format is right, and what fails is a note or a footer.
        is_most = 2 * count > len(rows)
        choices = [fix for fix in self._fixes.values() if is_most or "date_format" not in fix.change]
        if is_most and any(invalid.role == "date" for _, _, invalid in self._shown):
            choices.append(read_as("date", "", "leave the dates out"))
        if count < len(rows) or not choices:
            choices.append(Choice("these rows are no movements, so apply the others", {"skip_invalid": True}))
        columns = dict.fromkeys(name for *_, invalid in self._shown for name in reading.names(invalid.role))
        text = "\n".join([*lines, *filter(None, self._hints)])
        return [*self._ask_for_kinds(), unproved("invalid rows", text, list(columns), choices)]

    def _ask_for_kinds(self) -> list[Question]:
        """One question to print about all unknown kinds, and then one about each, for a form."""
        reading, vocabulary, unknown = self._reading, self._vocabulary, self.parser.amounts.unknown_kinds
        if not unknown:
            return []
        role, words = next(iter(unknown.values())), list(islice(unknown, _ASKED_KINDS))
        kinds = [*vocabulary.kinds, SIGNED, SKIP]
        choices = []
        if role == "type" and not reading.has(vocabulary.amount) and not reading.has_kinds:
            choices.append(read_as("type", "", "go by the debit and credit columns"))
        elif role == "type" and reading.has_negatives:
            signed = {"kinds": dict.fromkeys(words, SIGNED)} if reading.has_kinds else {}
            ways = (
                [reading.positive]
                if reading.positive and reading.has_kinds
                else [Effect.CREDIT, Effect.DEBIT]
            )
            for kind in map(vocabulary.kind_of, ways):
                label = f"go by the sign, and a positive {vocabulary.amount} is of the kind {kind}"
                choices.append(Choice(label, signed | {"positive": kind}))
        for label, meant in zip(
            ("read them so", "the other way round"), hints.directions(vocabulary, words), strict=False
        ):
            choices.append(Choice(label, {"kinds": meant}))
        each = [
            Question(
                "kind",
                f"What is {quoted(word)}?",
                reading.names(unknown[word]),
                [*choices, *(Choice(kind, {"kinds": {word: kind}}) for kind in kinds)],
                printed=False,
            )
            for word in words
        ]
        text = f"Column {reading.title(role)} has the unknown kinds {listed(unknown)}."
        say = Choice(f"KIND is one of {', '.join(kinds)}", {"kinds": dict.fromkeys(words, "KIND")}, "KIND")
        is_unproved = len(choices) > 1 or any("positive" in choice.change for choice in choices)
        return [Question("kind", text, reading.names(role), [*choices, say], is_unproved=is_unproved), *each]


def _text(cells: list[str]) -> str:
    return ", ".join(text for cell in cells if (text := cell.strip()))


def _check_id(id: str, prefix: str, seen: set[str]) -> None:
    if not id:
        raise InvalidRow("id", "", "is empty", fix=_WITHOUT_IDS)
    if id in seen:
        hint = "Ids must differ. Several columns can be joined to make them, as in id=A+B."
        raise InvalidRow("id", id, "is the id of an earlier row too", hint, _WITHOUT_IDS)
    check_unrounded("id", id)
    try:
        check_id(prefix + id)
    except InvalidValue as error:
        raise InvalidRow("id", id, f"makes no id: {error}") from None
    seen.add(id)
