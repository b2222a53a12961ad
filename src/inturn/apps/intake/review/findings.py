"""What the checks of one file read, and where they put their questions and warnings."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import islice

from inturn.apps.intake.cells.layout import Layout
from inturn.apps.intake.cells.words import plain_words
from inturn.apps.intake.errors import quoted
from inturn.apps.intake.options import Options
from inturn.apps.intake.questions import Choice, Question, ignore
from inturn.apps.intake.review.evidence import HEADERS
from inturn.apps.intake.review.unread import UnreadColumn
from inturn.apps.intake.rows import Rows
from inturn.apps.intake.vocabulary import Vocabulary


@dataclass
class Review:
    """A file whose rows are parsed, and what has been found in it."""

    vocabulary: Vocabulary
    options: Options
    layout: Layout
    rows: Rows
    unread: list[UnreadColumn]
    decimal_mark: str
    questions: list[Question] = field(default_factory=list)
    warnings: list[Question] = field(default_factory=list)

    def report(
        self, column: UnreadColumn, topic: str, finding: str, *choices: Choice, stop: bool = True
    ) -> None:
        """Ask or warn about a column. `finding` continues a sentence that starts with its name."""
        text = f"Column {quoted(column.name)} {finding}"
        found = self.questions if stop else self.warnings
        found.append(Question(topic, text, [column.name], [*choices, ignore(column.name)]))

    def is_open(self, role: str) -> bool:
        """Whether the file has no column for a role, and neither a flag nor another question deals with it."""
        layout = self.layout
        return role in self.vocabulary.roles and not (
            role in layout.columns or role in layout.named or role in layout.questions
        )

    def matching(self, fits: Callable[[str], bool]) -> list[UnreadColumn]:
        return [column for column in self.unread if fits(column.words)]

    def numbers(self, column: UnreadColumn) -> Iterator[tuple[int, Decimal]]:
        """Each row to apply that has a number in this column, and that number."""
        for row in self.rows.to_apply():
            if (number := column.number(row, self.decimal_mark)) is not None:
                yield row, number

    def amount_words(self) -> str:
        return plain_words(" ".join(self.layout.names(self.vocabulary.amount)))

    def checks_a_balance(self) -> bool:
        """Whether the file states a balance that can disagree. With `opening_balance`, the first one cannot."""
        rows = self.rows
        if rows.balances is None:
            return False
        stated = (row for row in range(len(rows)) if rows.balance(row) is not None)
        return next(islice(stated, int(self.options.opening_balance), None), None) is not None

    def balance_column(self) -> UnreadColumn | None:
        """The unread column that seems to be a running balance."""
        found = self.matching(HEADERS["balance"]) if self.is_open("balance") else []
        return next((column for column in found if next(self.numbers(column), None)), None)
