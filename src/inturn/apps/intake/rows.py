"""A file's rows, held compactly."""

import copy
import sys
from array import array
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from itertools import compress, count, islice, pairwise
from operator import not_
from typing import Literal, NamedTuple

from inturn.apps.intake.cells.parse import DAY, RowValues
from inturn.apps.intake.order import credits_first
from inturn.apps.intake.packed import PackedStrings
from inturn.apps.intake.vocabulary import Effect


class Label(NamedTuple):
    """A cell such as "Opening balance" or "Subtotal"."""

    kind: Literal["opening", "closing", "total"]
    text: str


class Rows:
    """The rows of a file, stored as one list for each value. An object per row would take far more memory.

    The first `in_file` rows are the file's own. Any after them are opening balances that `facts.py` added.
    """

    def __init__(self) -> None:
        self.in_file = 0
        self.ids = PackedStrings()
        self.effects: list[Effect] = []
        self.keys: list[str] = []
        self.targets: list[str] = []
        self.qualifiers: list[str] = []
        self.amounts = PackedStrings()
        self.days = array("i")  # the ordinal of the date as written; 0 without a date
        self.times = array("q")  # microseconds, in UTC
        self.offsets: set[int] = set()  # every offset from UTC that occurs
        self.statuses: list[str] = []  # "" for a row that is to be applied
        self.reasons: list[str] = []
        # These are None if the file has no such role.
        self.memos: PackedStrings | None = None
        self.balances: PackedStrings | None = None
        self.fees_paid_back = array("i")  # the rows whose fee has the rarer sign
        self.without_amount = array("i")  # the rows that are skipped or invalid for that reason
        self.unread_balance = ""  # the first cell of the balances that has digits, and is no number
        self.labels: dict[int, Label] = {}
        self.bare = array("i")  # rows that have a number and little else, in a file that needs nothing else
        self.ends: dict[int, str] = {}  # the text of the first and the last few rows to apply
        self._attempts = array("I")  # see `attempts.py`. It ends at the last row whose attempt is not 0.

    def __len__(self) -> int:
        return len(self.statuses)

    def extend(self, chunk: list[tuple[RowValues, str, str]], prefix: str) -> None:
        """Add rows of the file, each as its values, its status and its reason."""
        values, statuses, reasons = zip(*chunk, strict=True)
        ids, effects, keys, targets, qualifiers, amounts, moments = zip(*values, strict=True)
        days, times, offsets = zip(*moments, strict=True)
        self.ids.extend([id and prefix + id for id in ids] if prefix else ids)
        self.effects += effects
        self.keys += keys
        self.targets += targets
        self.qualifiers += map(sys.intern, qualifiers)
        self.amounts.extend([text if "E" not in (text := str(each)) else f"{each:f}" for each in amounts])
        self.days.extend(days)
        self.times.extend(times)
        self.offsets.update(compress(offsets, days))
        self.statuses += statuses
        self.reasons += reasons
        self.in_file += len(chunk)

    def add_opening(self, id: str, first: int, balance: Decimal) -> int:
        """Add a row that books `balance` on the key and day of row `first`. Returns its index."""
        self.ids.extend([id])
        self.effects.append(Effect.CREDIT if balance > 0 else Effect.DEBIT)
        self.keys.append(self.keys[first])
        self.targets.append("")
        self.qualifiers.append(self.qualifiers[first])
        self.amounts.extend([f"{balance.copy_abs():f}"])
        self.days.append(self.days[first])
        self.times.append(self.times[first])
        self.statuses.append("")
        self.reasons.append("opening balance")
        return len(self) - 1

    def remove_last(self) -> None:
        del self._attempts[len(self) - 1 :]
        for column in (self.ids, self.effects, self.keys, self.targets, self.qualifiers, self.amounts):
            column.pop()
        for other in (self.days, self.times, self.statuses, self.reasons):
            other.pop()

    def copy(self) -> "Rows":
        """A copy whose effects, keys, targets and outcomes can be changed."""
        other = copy.copy(self)
        other.effects, other.keys, other.targets = self.effects[:], self.keys[:], self.targets[:]
        other.statuses, other.reasons = self.statuses[:], self.reasons[:]
        other._attempts = array("I")
        return other

    def attempt(self, row: int) -> int:
        return self._attempts[row] if row < len(self._attempts) else 0

    def set_attempt(self, row: int, attempt: int) -> None:
        if attempt != self.attempt(row):
            self._attempts.extend([0] * (row + 1 - len(self._attempts)))
            self._attempts[row] = attempt

    @property
    def attempts(self) -> bytes:
        return self._attempts.tobytes().rstrip(b"\0")

    def to_apply(self) -> Iterator[int]:
        return compress(count(), map(not_, self.statuses))

    def movement(self, row: int) -> tuple[Effect, str, Decimal, str, date | None]:
        """A row as a `Vocabulary` takes it."""
        return self.effects[row], self.keys[row], Decimal(self.amounts[row]), self.targets[row], self.day(row)

    def change(self, row: int) -> Decimal:
        """What a row adds to its key, if it is not refused. Zero for a count."""
        effect, amount = self.effects[row], Decimal(self.amounts[row])
        if effect is Effect.COUNT:
            return Decimal(0)
        return amount if effect is Effect.CREDIT else amount.copy_negate()

    def change_of(self, row: int, key: str) -> Decimal:
        """The same for either key of a transfer."""
        if self.targets[row] != key:
            return self.change(row)
        return Decimal(0 if self.keys[row] == key else self.amounts[row])

    def day(self, row: int) -> date | None:
        return date.fromordinal(self.days[row]) if self.days[row] else None

    def memo(self, row: int) -> str:
        if row >= self.in_file:
            return "Opening balance"
        return "" if self.memos is None else self.memos[row]

    def balance(self, row: int) -> Decimal | None:
        """The running balance that the file states for a row."""
        text = "" if self.balances is None or row >= self.in_file else self.balances[row]
        return Decimal(text) if text else None

    def is_newest_first(self) -> bool:
        """Whether the file runs backward in time: its dates fall, and never rise."""
        first = last = None
        for time in compress(islice(self.times, self.in_file), map(not_, self.statuses)):
            if last is not None and time > last:
                return False
            first, last = time if first is None else first, time
        return first != last

    def in_order(self, order: str) -> "array[int]":
        """The rows to apply, in the order in which they take effect."""
        indexes = array("i", self.to_apply())
        if order == "file":
            return indexes
        if self.is_newest_first():
            indexes.reverse()  # then rows of the same day, or the same time, run backward too
        return array("i", credits_first(indexes, self.effects, self.keys, self.days_for_order(), self.times))

    def days_for_order(self) -> "array[int]":
        """The day by which each row is sorted.

        Normally that is the date as written. With several time zones, a row with a later date may have happened
        earlier. If that occurs in this file, all days are taken in UTC.
        """
        if len(self.offsets) > 1:
            by_time = sorted(range(len(self)), key=self.times.__getitem__)
            if any(one > other for one, other in pairwise(map(self.days.__getitem__, by_time))):
                return array("i", (time // DAY for time in self.times))
        return self.days
