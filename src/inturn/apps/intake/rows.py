"""A whole file, checked: its rows, their ids, and what is wrong with any of them."""

import re
from array import array
from decimal import Context, Decimal, localcontext
from hashlib import blake2b

from inturn import InvalidValue, check_id

from .columns import SKIP, Layout
from .errors import BadFile, listed, printable
from .options import Options
from .parse import DAY, NO_MOMENT, Invalid, RowParser, Values
from .table import Table
from .vocabulary import Effect, Vocabulary

EXACT = Context(prec=400)  # room for any sum of amounts

_SHOWN_ROWS = 8
_SUM_LABEL = re.compile(r"(?:grand |sub-?)?(?:totals?|sum):?", re.IGNORECASE).fullmatch
_NO_VALUES: Values = ("", Effect.CREDIT, "", "", "", Decimal(0), NO_MOMENT)
_LETTERS = {Effect.CREDIT: "c", Effect.DEBIT: "d", Effect.TRANSFER: "t", Effect.COUNT: "n"}


class Rows:
    """The rows of a file, a list for each value, which takes a third of the memory of an object a row."""

    def __init__(self) -> None:
        self.ids: list[str] = []
        self.effects: list[Effect] = []
        self.keys: list[str] = []
        self.targets: list[str] = []
        self.qualifiers: list[str] = []
        self.amounts: list[str] = []  # text is half the size of a Decimal
        self.days = array("i")  # ordinals as written; 0 without a date
        self.times = array("q")  # microseconds, in UTC
        self.offsets: set[int] = set()
        self.statuses: list[str] = []  # "" for a row that is to be applied
        self.reasons: list[str] = []

    def __len__(self) -> int:
        return len(self.ids)

    def days_for_order(self) -> "array[int]":
        """Days as written; in UTC where offsets differ, since a later date may then be an earlier time."""
        return array("i", (time // DAY for time in self.times)) if len(self.offsets) > 1 else self.days


def read_rows(
    table: Table, layout: Layout, parser: RowParser, vocabulary: Vocabulary, options: Options
) -> Rows:
    """Raises `BadFile` if a row is invalid, unless such rows are to be skipped."""
    rows = Rows()
    has_ids = layout.has("id")
    prefix = "" if options.batch is None else f"{options.batch}:"
    seen: set[str] = set()
    qualifiers: dict[str, str] = {}
    shown: list[tuple[int, int, Invalid]] = []
    hints: dict[str, None] = {}
    line = 0

    for line, cells in table.rows():
        status = reason = ""
        try:
            values = parser.parse(cells)
            if isinstance(values, str):
                status, reason = "skipped", values
            elif has_ids:
                _check_id(values[0], prefix, seen)
        except Invalid as invalid:
            status, reason = "invalid", invalid.explain(layout) if options.skip_invalid else ""
            hints[invalid.hint] = None
            if len(shown) < _SHOWN_ROWS:
                shown.append((len(rows) + 1, line, invalid))
            values = reason
        if isinstance(values, str):
            values = (parser.id_of(cells), *_NO_VALUES[1:])
        else:
            rows.offsets.add(values[6][2])
        id, effect, key, target, qualifier, amount, (day, time, _) = values
        rows.ids.append(prefix + id if id else "")
        rows.effects.append(effect)
        rows.keys.append(key)
        rows.targets.append(target)
        rows.qualifiers.append(qualifiers.setdefault(qualifier, qualifier))
        rows.amounts.append(f"{amount:f}")
        rows.days.append(day)
        rows.times.append(time)
        rows.statuses.append(status)
        rows.reasons.append(reason)

    if rows and not rows.statuses[-1] and _ends_in_a_sum(rows, cells[: len(layout.header)]):
        footer = Invalid("", "", "is the total of the rows above it")
        rows.statuses[-1], rows.reasons[-1] = "invalid", footer.explain(layout)
        shown.append((len(rows), line, footer))
    if shown and not options.skip_invalid:
        if parser.unknown_kinds:
            hints[_kinds_hint(parser, layout, vocabulary)] = None
        raise _invalid_rows(rows, layout, shown, [hint for hint in hints if hint])
    return rows


def _check_id(id: str, prefix: str, seen: set[str]) -> None:
    if not id:
        raise Invalid("id", "", "is empty", "If the rows have no ids, give --column id=")
    if id in seen:
        hint = "Ids must differ. Join columns with --column id=A+B, or do without ids with --column id="
        raise Invalid("id", id, "is the id of an earlier row too", hint)
    try:
        check_id(prefix + id)
    except InvalidValue as error:
        raise Invalid("id", id, f"makes no id: {error}") from None
    seen.add(id)


def _ends_in_a_sum(rows: Rows, last: list[str]) -> bool:
    """Under `--type`, a spreadsheet's closing "Total" would pass for a row, and double the file."""
    if len(rows) < 3 or not any(_SUM_LABEL(cell.strip()) for cell in last):
        return False
    with localcontext(EXACT):
        sums = dict.fromkeys(Effect, Decimal(0))
        for index in range(len(rows) - 1):
            sums[rows.effects[index]] += Decimal(rows.amounts[index])
        gross = sum(sums.values())
        return Decimal(rows.amounts[-1]) in (gross, abs(2 * sums[Effect.CREDIT] - gross))


def _kinds_hint(parser: RowParser, layout: Layout, vocabulary: Vocabulary) -> str:
    example = printable(next(iter(parser.unknown_kinds))[:60])
    hint = (
        f"Column {layout.title('type')} has the unknown kinds {listed(parser.unknown_kinds)}. Say what each "
        f'means, as in --kind "{example}=KIND", where KIND is one of {", ".join([*vocabulary.kinds, SKIP])}.'
    )
    if not layout.has(vocabulary.amount):
        hint += " To go by the debit and credit columns alone, give --column type="
    return hint


def _invalid_rows(
    rows: Rows, layout: Layout, shown: list[tuple[int, int, Invalid]], hints: list[str]
) -> BadFile:
    count = rows.statuses.count("invalid")
    lines = [
        f"{count:,} of {len(rows):,} rows {'is' if count == 1 else 'are'} invalid, so nothing was applied."
    ]
    for row, line, invalid in shown:
        lines.append(f"  row {row}{f' (line {line})' if line else ''}, {invalid.explain(layout)}")
    if count > len(shown):
        lines.append(f"  and {count - len(shown):,} more")
    lines += hints
    if count < len(rows):
        lines.append("Mend the file, or give --skip-invalid to apply the other rows.")
    return BadFile("\n".join(lines))


def name_rows(rows: Rows, batch: str) -> str:
    """Give each row that is to be applied an id made from `batch`, its values, and how many equal rows
    precede it. Return a digest of those rows that does not depend on their order, spelling or batch.

    Stores hold these ids and digests. Another formula would make every applied file new again.
    """
    salt = blake2b(batch.encode(), digest_size=16, person=b"inturn batch 1").digest()
    seen: set[str] = set()
    repeats: dict[str, int] = {}
    digest = 0
    columns = zip(rows.statuses, rows.effects, rows.keys, rows.targets, rows.amounts, rows.times, strict=True)
    for index, (status, effect, key, target, amount, time) in enumerate(columns):
        if status:
            continue
        if "." in amount:
            amount = amount.rstrip("0").rstrip(".")
        values = f"{_LETTERS[effect]} {amount} {time} {len(key)} {key} {target}".encode()
        digest += int.from_bytes(blake2b(values, digest_size=16).digest())
        id = blake2b(salt + values, digest_size=16).hexdigest()
        if id in seen:
            repeats[id] = repeats.get(id, 0) + 1
            id = f"{id}-{repeats[id]}"
        else:
            seen.add(id)
        rows.ids[index] = id
    return f"{digest % 2**128:032x}"
