"""What intake must be told about an application that keeps a quantity per key."""

from __future__ import annotations

import datetime
import enum
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from inturn import Message, System


UNDO_MEMO = "Undo of a file's row"  # stores hold it, and `forget_dates` looks for it, so it must never change


class Effect(enum.StrEnum):
    """What a kind of row does to the key that it is sent to. Order and waves depend on this alone."""

    CREDIT = "adds"
    DEBIT = "subtracts, or is refused"
    TRANSFER = "subtracts, and sends the credit to another key"
    COUNT = "sets the level"


class Rehearsal(Protocol):
    def __call__(
        self, effect: Effect, key: str, amount: Decimal, to: str, day: datetime.date | None = None
    ) -> Decimal:
        """Apply one row in a dry run, and return the change of the key's total. Refuses where the actor would."""


@dataclass(frozen=True, kw_only=True)
class Vocabulary:
    """The headers and kinds that an application accepts in files, and how a row becomes its message."""

    name: str
    """ "ledger". It is part of the keys in `memory.py`, so it must never change."""

    holder: str
    """The role that every key needs: "account"."""

    qualifier: str
    """The optional second part of a key: "currency"."""

    amount: str
    """The role of the number: "amount"."""

    to_replaces: str
    """The part of the key that a transfer's `to` stands for: the holder's role or the qualifier's."""

    kinds: Mapping[str, Effect]
    """One name for each effect that files may have: {"deposit": Effect.CREDIT, ...}."""

    kind_synonyms: Mapping[str, str]
    """Other words that can only mean one kind: {"withdraw": "withdrawal"}."""

    synonyms: Mapping[str, tuple[str, ...]]
    """Other headers for a role. Case, spaces and punctuation do not count."""

    key: Callable[[str, str], str]
    """(holder, qualifier or "") -> the actor's key. Raises `ValueError`, saying why, if there is none."""

    split_key: Callable[[str], tuple[str, str]]
    """The opposite of `key`."""

    check_amount: Callable[[Decimal], object]
    """Raises `ValueError`, saying why, for a finite amount of zero or more that the actors do not take."""

    message: Callable[[Effect, str, Decimal, str, datetime.date | None, str], Message[Any]]
    """(effect, key, amount, the target's key or "", the row's day, memo) -> the message to send to `key`."""

    total: Callable[[System, str], Decimal | None]
    """A key's stored total, or None if nothing is booked on it. What is undone does not count."""

    headroom: Callable[[System, str], Decimal | None]
    """How much a key can pay, overdraft included. None if its outcomes cannot be foreseen."""

    forget_dates: Callable[[System, Sequence[str], set[str], bool], set[str]] = lambda *_: set()
    """(system, keys, ids of counts, dry run): makes the keys forget the dates of what is undone, and of these
    counts. Returns the keys whose last count was one of those. Only stock has rules about dates."""

    rehearse: Callable[[System, Decimal | None], Rehearsal]
    """For a dry run: a function that applies rows, by the actors' own rule, to private copies of the stored
    states, which have at least the given overdraft. It credits a transfer's target at once, and writes nothing."""

    overdraft: Callable[[System, str], Decimal | None] | None = None
    """How far a key may go below zero, or None for no limit. Only the ledger has overdrafts."""

    set_overdraft: Callable[[System, str, Decimal], object] = lambda *_: None

    last_days: Callable[[System, str], tuple[datetime.date | None, datetime.date | None]] | None = None
    """The days of a key's last movement and of its last count. Only stock has counts."""

    @property
    def guessed_roles(self) -> tuple[str, ...]:
        """The roles that a column gets by its header alone, as the balance does. Others need `--column`."""
        return ("id", "type", self.holder, self.qualifier, "to", self.amount, "debit", "credit", "date")

    @property
    def roles(self) -> tuple[str, ...]:
        return (*self.guessed_roles, *(["fee"] if self.qualifier == "currency" else []), "memo", "balance")

    def kind_of(self, effect: Effect) -> str:
        return next(name for name, its in self.kinds.items() if its is effect)
