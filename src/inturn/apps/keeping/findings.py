"""The result of an audit."""

from decimal import Decimal

from msgspec import Struct

from inturn.apps.keeping.values import ZERO

DIFFERENCES_LISTED = 100


class Totals(Struct):
    """The sums for one currency or one product: total + in_flight = put_in - taken_out + adjusted."""

    put_in: Decimal = ZERO
    taken_out: Decimal = ZERO
    adjusted: Decimal = ZERO
    in_flight: Decimal = ZERO
    total: Decimal = ZERO
    held: Decimal = ZERO


class Audit(Struct):
    """What an audit found.

    Attributes:
        keys: How many accounts or products it checked. If this is 0, it has checked nothing.
        turns: How many of their turns it checked.
        halted: How many actors a dead letter stops.
        totals: The sums for each currency or product.
        difference_count: How many differences it found.
        differences: A description of each of the first hundred.
        forced_count: How many debits were forced. They are no difference, even if they pass a floor.
        forced: A description of each of the first hundred.
    """

    keys: int = 0
    turns: int = 0
    halted: int = 0
    totals: dict[str, Totals] = {}
    difference_count: int = 0
    differences: list[str] = []
    forced_count: int = 0
    forced: list[str] = []

    @property
    def ok(self) -> bool:
        """Whether it found no difference."""
        return not self.difference_count

    def _was_forced(self, subject: str, key: str, what: str) -> None:
        self.forced_count += 1
        if len(self.forced) < DIFFERENCES_LISTED:
            self.forced.append(f"{subject} {key!r}: {what}")

    def _differs(self, subject: str, key: str, what: str) -> None:
        self.difference_count += 1
        if len(self.differences) < DIFFERENCES_LISTED:
            self.differences.append(f"{subject} {key!r}: {what}")
