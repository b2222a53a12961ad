"""A reading: the one value that says how each column of a file is read."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from inturn.apps.intake.cells.splits import SplitNumbers
from inturn.apps.intake.cells.words import fold_kind
from inturn.apps.intake.errors import quoted
from inturn.apps.intake.questions import Choice, Question
from inturn.apps.intake.vocabulary import Effect


def column_name(header: list[str], index: int) -> str:
    """How flags name a column. One whose header is empty or repeated goes by its number."""
    return header[index] if header[index] and header.count(header[index]) == 1 else str(index + 1)


class Overruled(NamedTuple):
    """A column that is not read because a flag gives its role's value. Each row must agree with the flag."""

    role: str
    place: int
    meanings: dict[str, set[Effect]]  # for the type: the effects that a folded word agrees with


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How to read the rows of one file. A role's constant stands for its column, or for its empty cells."""

    header: list[str]
    columns: dict[str, tuple[int, ...]]
    constants: dict[str, str]
    words: dict[str, Effect | None]  # for each folded word of the type column; None skips the row
    has_kinds: bool  # the user has named the type column, or words in it
    signed: set[str]  # the words whose rows go by the amount's sign
    positive: Effect | None  # the effect of a positive amount, if amounts are signed
    sign_leads: bool  # the sign gives the kind, and unknown words in the type column are ignored
    overruled: list[Overruled]
    named: set[str]  # the roles that `--column` gives a column, or leaves without one
    ignored: set[int]  # the columns of `--ignore`
    rest: set[int]  # the columns that do not matter as long as they suggest nothing
    wanted: dict[int, set[str]]  # for each column of `--where`, its folded values
    # The roles that are still to be decided. Such a role may have a stand-in in `columns` or `constants`, so
    # that the rows can be read far enough to find the file's other questions.
    questions: dict[str, Question]
    left_out: set[int]  # the columns of a role that `--column ROLE=` leaves without one
    is_numbered: bool  # the file has no header
    is_own: bool  # inturn's own layout: no flag is needed to find each row's key, kind and amount
    skip_rows: frozenset[int]  # indexes
    skip_invalid: bool
    cents: bool | None
    checks_labels: bool  # a row such as "Closing balance" is checked, and not booked

    # What `survey.py` finds.
    decimal_mark: str = "."
    read_date: Callable[[str], datetime] = datetime.fromisoformat
    has_currency_signs: bool = False
    has_negatives: bool = False
    has_words: bool = False  # some amount has a word such as "Cr" beside it
    negative_fees: frozenset[int] = frozenset()  # the fee columns in which a charge is negative
    splits: SplitNumbers

    @property
    def indexes(self) -> set[int]:
        """The indexes of the columns that are read."""
        return {index for indexes in self.columns.values() for index in indexes}

    def has(self, role: str) -> bool:
        return role in self.columns or role in self.constants

    def name(self, index: int) -> str:
        return column_name(self.header, index)

    def names(self, role: str) -> list[str]:
        return [self.name(index) for index in self.columns.get(role, ())]

    def title(self, role: str) -> str:
        """The column of a role, as it stands in a message."""
        return "+".join(map(quoted, self.names(role)))

    def unwanted(self, cells: list[str]) -> str:
        """Why `--where` skips this row, or "" if it does not."""
        for index, values in self.wanted.items():
            cell = cells[index] if index < len(cells) else ""
            if fold_kind(cell) not in values:
                return f"{quoted(self.header[index])} is {quoted(cell.strip())}"
        return ""


class InvalidRow(Exception):
    """A row that cannot be applied.

    `role` is the role at fault, or "" for the whole row. `why` ends a sentence about `cell`, as in "is not a
    number". `hint` says how to mend the file, and `fix` how to read it. Each is shown once for all rows.
    """

    def __init__(self, role: str, cell: str, why: str, hint: str = "", fix: Choice | None = None) -> None:
        self.role, self.cell, self.why, self.hint, self.fix = role, cell, why, hint, fix

    def explain(self, reading: Reading) -> str:
        if not self.role:
            return f"the row {self.why}"
        where = f"column {reading.title(self.role)}" if self.role in reading.columns else f"the {self.role}"
        return f"{where}: {quoted(self.cell)} {self.why}" if self.cell else f"{where} {self.why}"


class NoAmount(InvalidRow):
    """A row whose number may stand in a column that is not read."""


class UnknownKind(InvalidRow):
    """A row with a word that `--kind` has to explain."""
