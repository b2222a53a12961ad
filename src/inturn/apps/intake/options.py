"""The choices that go with a file."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any, Literal

import msgspec

from inturn.apps.intake.errors import BadFile


class Options(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """How to read and apply a file. The fields are the flags of the `apply` command.

    Attributes:
        order: "credits-first" goes day by day, each day's credits first. "file" keeps the file's order.
        dry_run: Report what would happen, and change nothing.
        columns: For a role, its column's header: `{"account": "Client"}`. "" leaves the role without one.
        kinds: For a word in the type column, or beside an amount, its kind: `{"Sold": "departure"}`.
            "skip" passes such rows over, and "signed" lets the amount's sign decide.
        type: The kind of every row.
        positive: For signed amounts, the kind that a positive amount has.
        set: For a role, the value that every row has: `{"currency": "EUR"}`. If `columns` names the role
            too, it fills the empty cells.
        skip_invalid: Apply the valid rows even if others are invalid.
        batch: The name under which the file is applied, in place of the file's name. If the rows have
            their own ids, it is put in front of each.
        amend: This is a corrected or extended version of an applied file, so apply only its new rows.
        encoding: The encoding of a text file.
        decimal_comma: Whether 1,5 is one and a half. By default the file's amounts decide.
        date_format: The format of dates, in `strptime` codes. By default the file's dates decide.
        sheet: The sheet of a workbook.
        ignore: The headers of columns that do not matter. They get no role by guess, and raise no question.
        where: For a header, the values that a row must have there: `{"State": ["COMPLETED"]}`. Other rows
            are skipped.
        ignore_rest: No other unread column matters, unless it has no header or suggests that it does.
        rest: The headers for which only that is said. A saved profile has them in place of `ignore_rest`.
        no_header: The first row is data. The columns are then named "1", "2" and so on.
        calendar: "jalali" for Persian dates. By default, a year from 1300 to 1500 raises a question.
        opening_balance: Book the balance from which the file starts, on each key that has no history.
        overlap: What to do with rows that equal rows of another applied file: "skip" them, or "apply" them.
        retry_refused: Send the rows again that were refused in an earlier run.
        opening: Like `opening_balance`, for a file of one account that does not state it.
        overdraft: Raise the overdraft of each account that the file takes money from to this amount.
        allow_refusals: Apply a statement although some of its rows will be refused.
        skip_rows: The rows to leave out, counted from 1 as in the report.
        keep_rows: The rows that are right as they stand, although they raise a question.
        keep_keys: Keys that look alike are different ones.
        as_before: Read the file with the options that the store remembers for it.
        cents: Whether amounts, fees and balances are in hundredths. By default they are not, but a header
            that speaks of cents raises a question.

    Raises:
        BadFile: A value is invalid, or `type` and `positive` contradict each other.
    """

    order: Literal["credits-first", "file"] = "credits-first"
    dry_run: bool = False
    columns: dict[str, str] = {}
    kinds: dict[str, str] = {}
    type: str | None = None
    positive: str | None = None
    set: dict[str, str] = {}
    skip_invalid: bool = False
    batch: str | None = None
    amend: bool = False
    encoding: str = "utf-8"
    decimal_comma: bool | None = None
    date_format: str | None = None
    sheet: str | None = None
    ignore: list[str] = []
    where: dict[str, list[str]] = {}
    no_header: bool = False
    calendar: Literal["gregorian", "jalali"] | None = None
    opening_balance: bool = False
    overlap: Literal["skip", "apply"] | None = None
    retry_refused: bool = False
    ignore_rest: bool = False
    rest: list[str] = []
    opening: Decimal | None = None
    overdraft: Decimal | None = None
    allow_refusals: bool = False
    skip_rows: list[int] = []
    keep_rows: list[int] = []
    keep_keys: bool = False
    as_before: bool = False
    cents: bool | None = None

    def __post_init__(self) -> None:
        if self.order not in ("credits-first", "file"):
            raise BadFile("--order takes credits-first or file.")
        if self.type is not None and self.positive not in (None, self.type):
            raise BadFile("--type and --positive each say what kind a row is. Give one of them.")
        if self.batch is not None and not (self.batch.strip() and self.batch.isprintable()):
            raise BadFile("--batch needs a name of printable characters.")
        if self.calendar not in (None, "gregorian", "jalali"):
            raise BadFile("--calendar takes gregorian or jalali.")
        if self.overlap not in (None, "skip", "apply"):
            raise BadFile("--overlap takes skip or apply.")
        if any(isinstance(texts, str) for texts in (self.ignore, self.rest, *self.where.values())):
            raise BadFile('ignore and where take lists, as in where={"State": ["COMPLETED"]}.')


class Answers(msgspec.Struct, frozen=True, kw_only=True):
    """What the options say about the booking. What they say about the columns is in the `Reading`."""

    order: str
    dry_run: bool
    batch: str | None
    amend: bool
    overlap: str | None
    retry_refused: bool
    opening_balance: bool
    opening: Decimal | None
    overdraft: Decimal | None
    allow_refusals: bool
    keep_rows: frozenset[int]
    keep_keys: bool
    remembered: str = ""  # all options that outlast this run, as JSON for the file's record


def answers_in(options: Options) -> Answers:
    try:
        answers = msgspec.convert(options, Answers, from_attributes=True)
    except msgspec.ValidationError as error:
        raise BadFile(f"An option has a wrong value: {error}. Write an amount as in 1200.50.") from None
    lasting = changed(options, dict.fromkeys(("dry_run", "amend", "retry_refused", "as_before"), False))
    return msgspec.structs.replace(answers, remembered=msgspec.json.encode(lasting).decode())


def changed(options: Options, change: Mapping[str, Any]) -> Options:
    """`options` with some members changed.

    A list is added to the list that is there. So is a dict, in which None removes an entry. Any other value
    replaces the member.
    """
    members = {}
    for name, value in change.items():
        old = getattr(options, name)
        if isinstance(old, dict):
            value = {key: each for key, each in (old | value).items() if each is not None}
        elif isinstance(old, list):
            value = list(dict.fromkeys([*old, *value]))
        members[name] = value
    return Options(**(msgspec.structs.asdict(options) | members))


def load_options(text: bytes | str) -> Options:
    """Options from a JSON object whose members are named as the fields are."""
    try:
        return msgspec.json.decode(text, type=Options)
    except (msgspec.DecodeError, UnicodeError) as error:
        fields = ", ".join(Options.__struct_fields__)
        raise BadFile(
            f"The options cannot be read: {error}. Give a JSON object with any of {fields}."
        ) from None
