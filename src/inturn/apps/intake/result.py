"""The report on an applied file."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal, localcontext
from functools import cached_property
from itertools import count, repeat
from typing import TYPE_CHECKING, Any, NamedTuple, TextIO

from inturn.apps.exact import EXACT
from inturn.apps.intake.vocabulary import Effect
from inturn.toolkit import write_csv

if TYPE_CHECKING:
    from inturn.apps.intake.plan import Plan

STATUSES = ("applied", "refused", "conflict", "invalid", "skipped", "failed")
_VALID = ("applied", "refused", "conflict", "failed")


class Total(NamedTuple):
    """The valid rows of one kind and currency, and those of them that were applied.

    Attributes:
        kind: What the rows do, such as "deposit".
        qualifier: Their currency, or "".
        rows: How many valid rows there are.
        amount: Their sum.
        applied_rows: How many of them were applied.
        applied_amount: The sum of those.
    """

    kind: str
    qualifier: str
    rows: int
    amount: Decimal
    applied_rows: int
    applied_amount: Decimal


class Difference(NamedTuple):
    """An applied count that did not find the expected level. `row` counts from 1."""

    row: int
    key: str
    expected: Decimal
    counted: Decimal
    difference: Decimal


class Result:
    """The outcome of every row of a file. After a dry run, the outcome that it would have.

    Attributes:
        mapping: For each role, the column or the value that it was read from; under "ignored", the other columns.
        warnings: What has kept the run from being `ok`, apart from single rows.
        dry_run: Whether this was a dry run, which changes nothing.
        stopped: `should_stop` ended the run, so the report is incomplete. Apply the same file again to continue.
    """

    mapping: dict[str, str]
    warnings: list[str]
    dry_run: bool
    stopped: bool

    def __init__(
        self,
        plan: Plan,
        stopped: bool,
        replayed_rows: bytearray,
        adjustments: Mapping[int, Decimal],
        warnings: list[str],
    ) -> None:
        self._replayed_rows, self._adjustments = replayed_rows, adjustments
        self._rows = plan.rows
        self._vocabulary = plan.vocabulary
        self._counts = Counter(plan.rows.statuses)
        self._replayed = replayed_rows.count(1)
        self.mapping = plan.mapping
        self.warnings = warnings
        self.dry_run = plan.answers.dry_run
        self.stopped = stopped

    @property
    def ok(self) -> bool:
        """Whether the run finished with no conflict, failure or warning. Refused rows are normal."""
        return not (self.stopped or self.warnings or self._counts["conflict"] or self._counts["failed"])

    def counts(self) -> dict[str, int]:
        """The number of rows with each status. "replayed" counts those applied or refused in an earlier run."""
        return {status: self._counts[status] for status in STATUSES} | {"replayed": self._replayed}

    def lines(self) -> Iterator[tuple[int, str, str, str]]:
        """(row, id, status, reason) for each row, in the file's order, counting from 1."""
        return zip(count(1), self._rows.ids, self._rows.statuses, self._rows.reasons)

    def is_replayed(self, row: int) -> bool:
        """Whether an earlier run has applied or refused a row, so that this one did nothing with it.

        Args:
            row: As in `lines`.
        """
        return 0 < row <= len(self._replayed_rows) and bool(self._replayed_rows[row - 1])

    def write_report(self, out: TextIO, *, mark_replayed: bool = True) -> None:
        """Write `lines` as CSV. If counts were applied, the columns `expected`, `counted` and `difference` follow.

        Args:
            out: A file that was opened with `newline=""`.
            mark_replayed: Whether to add the column `replayed`, if any row is.
        """
        header = ["row", "id", "status", "reason"]
        lines: Iterator[tuple[Any, ...]] = self.lines()
        if self._adjustments:
            header += Difference._fields[2:]
            lines = ((*line, *self._figures(line[0] - 1)) for line in lines)
        if self._replayed and mark_replayed:
            header.append("replayed")
            lines = ((*line, "yes" if self.is_replayed(line[0]) else "") for line in lines)
        write_csv(out, header, lines)

    @cached_property
    def differences(self) -> list[Difference]:
        """A stocktake's differences, in the file's order."""
        return [self._difference(index) for index, change in sorted(self._adjustments.items()) if change]

    def _difference(self, index: int) -> Difference:
        counted, change = Decimal(self._rows.amounts[index]), self._adjustments[index]
        return Difference(index + 1, self._rows.keys[index], EXACT.subtract(counted, change), counted, change)

    def _figures(self, index: int) -> list[str]:
        if index not in self._adjustments:
            return [""] * 3
        return [f"{each:f}" for each in self._difference(index)[2:]]

    @cached_property
    def totals(self) -> list[Total]:
        """The number and the sum of the valid rows, for each kind and currency."""
        return self._add_up(self._rows.statuses)

    def _add_up(self, statuses: Iterable[str]) -> list[Total]:
        rows, vocabulary = self._rows, self._vocabulary
        # Currencies are totalled separately, since no transfer joins them. Locations are added together.
        apart = vocabulary.to_replaces != vocabulary.qualifier
        sums: dict[tuple[str, Effect, str], tuple[int, Decimal]] = {}
        nothing = (0, Decimal(0))
        qualifiers = rows.qualifiers if apart else repeat("")
        totals = []
        with localcontext(EXACT):
            for group, amount in zip(
                zip(qualifiers, rows.effects, statuses, strict=False), rows.amounts, strict=True
            ):
                number, total = sums.get(group, nothing)
                sums[group] = (number + 1, total + Decimal(amount))
            for qualifier in sorted({qualifier for qualifier, _, _ in sums}):
                for kind, effect in vocabulary.kinds.items():
                    parts = [sums.get((qualifier, effect, status), nothing) for status in _VALID]
                    if number := sum(number for number, _ in parts):
                        whole = sum((each for _, each in parts), Decimal(0))
                        totals.append(Total(kind, qualifier, number, whole, *parts[0]))
        return totals


def new_totals(result: Result) -> list[Total]:
    """`Result.totals` without the rows that an earlier run has settled: what this run moves, or would move."""
    return result._add_up("" if result.is_replayed(row) else status for row, _, status, _ in result.lines())
