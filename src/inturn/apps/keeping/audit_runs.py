"""The part of an audit that checks transactions or orders against the keys that they have changed.

Each transaction or order must be whole: what it has told the keys to book or release must be what its state says.
And each of those messages must have had its turn, or be on its way. As for transfers, a checksum for each key shows
which keys need a closer look: a message adds a hash where it was sent, and subtracts it where it was applied.
"""

from __future__ import annotations

import datetime as dt
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from itertools import takewhile
from typing import TYPE_CHECKING, Any, TypeVar

from inturn.apps.keeping import reading
from inturn.apps.keeping.findings import LONGEST_UNSEEN, Audit
from inturn.apps.keeping.keeper import Keeper, terms_of
from inturn.apps.keeping.reserving import Reserver
from inturn.apps.keeping.tally import Line
from inturn.apps.keeping.values import ZERO, add

if TYPE_CHECKING:
    from inturn import Receipt, Sent, System

# (a transaction's or an order's state, its history) -> what is wrong with it, or ""
CheckWhole = Callable[[Any, list["Receipt"]], str]

_FINISHES = ("post", "take_aside", "put_back")


class RunAuditor:
    """Give it every receipt of every key with `follow`, and then call `run`."""

    def __init__(
        self, system: System, actor: type[Keeper], reserver: type[Reserver], check: CheckWhole, found: Audit
    ) -> None:
        self._system, self._actor, self._reserver = system, actor, reserver
        self._check, self._found, self._terms = check, found, terms_of(actor)
        self._subject = reserver.__name__.lower()
        self._unmatched: Counter[str] = Counter()
        self._turns: dict[str, int] = {}
        self._latest = dt.datetime.min.replace(tzinfo=dt.UTC)
        # The reservations that have not ended: by transaction or order, and then by key and run.
        self._open: dict[str, dict[tuple[str, int], Receipt]] = {}

    def follow(self, receipt: Receipt, lines: list[Line]) -> None:
        name, run = (lines and lines[0].claim) or ("", None)
        if run is None:
            return
        if lines[0].kind in _FINISHES:
            self._end_reservation(name, receipt.key, run)
            self._unmatched[receipt.key] -= _fingerprint(receipt)
        elif lines[0].held_change:
            self._open.setdefault(name, {})[receipt.key, run] = receipt

    def run(self, turns: dict[str, int], latest: dt.datetime) -> None:
        """`turns` is as of which turn each key was read, and `latest` the time of the newest turn."""
        self._latest = latest
        for name in self._system.keys(self._reserver):
            self._check_one(name)
        if any(self._unmatched.values()):
            for name, count in self._turns.items():
                for sent in self._finishes(history := self._history(name, count)):
                    if self._unmatched[sent.key]:
                        self._check_arrived(name, sent, history)
        for key, count in turns.items():
            if self._unmatched[key]:
                for receipt in reading.receipts(self._system, self._actor, key, count):
                    if receipt.status == "done" and self._is_finish(receipt):
                        self._check_was_sent(receipt)
        for name, reservations in self._open.items():
            for reservation in reservations.values():
                self._check_is_unheard(name, reservation)

    def _check_one(self, name: str) -> None:
        status = self._system.describe(self._reserver, name)
        self._found.halted += status.halted
        if not isinstance(state := status.state, self._reserver):
            self._differs(name, "its state cannot be read")
            return
        history = self._history(name, status.turns)
        self._turns[name] = status.turns
        try:
            problem = self._check(state, history)
        except (KeyError, TypeError, ValueError, ArithmeticError):
            problem = "its history cannot be read"
        if problem:
            self._differs(name, problem)
        for sent in self._finishes(history):
            self._unmatched[sent.key] += _fingerprint(sent)
            self._end_reservation(name, sent.key, sent.args.get("run", 0))
        for key, run in [*self._open.get(name, ())]:
            if state._needs_reservations(run):
                self._end_reservation(name, key, run)
        if history:
            self._latest = max(self._latest, history[-1].at)

    def _check_arrived(self, name: str, sent: Sent, history: list[Receipt]) -> None:
        """Report a message that should have had its turn, and has not."""
        # If it has been confirmed, it cannot still be on its way.
        is_confirmed = any(each.cause and each.cause.id == sent.id for each in history)
        receipt = self._system.ticket(self._actor, sent.key, sent.id).receipt()
        if receipt is None:
            is_fine = not is_confirmed and self._latest - sent.sent_at < LONGEST_UNSEEN
        elif _fingerprint(receipt) != _fingerprint(sent):
            is_fine = False
        elif receipt.status == "done":
            is_fine = receipt.turn <= self._system.describe(self._actor, sent.key).turns
        else:
            is_fine = not is_confirmed and receipt.status in ("waiting", "dead")
        if not is_fine:
            self._differs(name, f"{sent.key!r} has not booked its part ({sent.handler}, id {sent.id!r})")

    def _check_was_sent(self, receipt: Receipt) -> None:
        """Report a key's turn that no transaction or order has asked for.

        They were read after the keys, so each has had the turn that sent it.
        """
        cause = receipt.cause
        sender = self._system.ticket(cause.type, cause.key, cause.id).receipt() if cause else None
        if not (
            sender
            and sender.turn <= self._turns_of(sender.key)
            and any(sent.id == receipt.id for sent in sender.sends)
        ):
            what = f"no {self._subject} has sent turn {receipt.turn} ({receipt.handler}, id {receipt.id!r})"
            self._found._differs(self._terms.holder, receipt.key, what)

    def _check_is_unheard(self, name: str, reservation: Receipt) -> None:
        """Report a reservation that nothing needs, unless its transaction or order has yet to hear of it."""
        answer = next((sent for sent in reservation.sends if sent.type == self._reserver.__name__), None)
        if answer and self._turns_of(name):
            receipt = self._system.ticket(self._reserver, name, answer.id).receipt()
            if receipt is None and self._latest - answer.sent_at < LONGEST_UNSEEN:
                return
            if receipt and (receipt.status != "done" or receipt.turn > self._turns.get(name, 0)):
                return
        what = f"turn {reservation.turn} has set an amount aside for {self._subject} {name!r}, which will not free it"
        self._found._differs(self._terms.holder, reservation.key, what)

    def _end_reservation(self, name: str, key: str, run: int) -> None:
        if (reservations := self._open.get(name)) and reservations.pop((key, run), None) and not reservations:
            del self._open[name]

    def _turns_of(self, name: str) -> int:
        """On AWS a list of keys may lack the newest ones."""
        return self._turns.get(name) or self._system.describe(self._reserver, name).turns

    def _finishes(self, history: list[Receipt]) -> Iterator[Sent]:
        return (sent for receipt in history for sent in receipt.sends if self._is_finish(sent))

    def _is_finish(self, message: Sent) -> bool:
        is_ours = message.type == self._actor._built_in.__name__
        return is_ours and self._terms.operations.get(message.handler) in _FINISHES

    def _history(self, name: str, turns: int) -> list[Receipt]:
        return list(
            takewhile(lambda receipt: receipt.turn <= turns, self._system.history(self._reserver, name))
        )

    def _differs(self, name: str, what: str) -> None:
        self._found._differs(self._subject, name, what)


def _fingerprint(message: Sent) -> int:
    return hash((message.id, message.handler, repr(message.args)))


T = TypeVar("T")
M = TypeVar("M", bound="Sent")


def calls(messages: Iterable[M], handler: str) -> Iterable[M]:
    return (message for message in messages if message.handler == handler)


def sums(pairs: Iterable[tuple[T, Decimal]]) -> dict[T, Decimal]:
    """The sum for each name, if that is not zero."""
    sums: dict[T, Decimal] = {}
    for name, amount in pairs:
        sums[name] = add(sums.get(name, ZERO), amount)
    return {name: amount for name, amount in sums.items() if amount}
