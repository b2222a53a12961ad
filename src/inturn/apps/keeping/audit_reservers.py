"""The part of an audit that checks transactions or orders against the keys that they have changed.

Each transaction or order must be whole: what it has told the keys to book or release must be what its state says.
And each of those messages must have had its turn, or be on its way. `matching.py` checks that.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from typing import TYPE_CHECKING, Any, TypeVar

from inturn.apps.keeping import reading
from inturn.apps.keeping.findings import Audit
from inturn.apps.keeping.keeper import Keeper, terms_of
from inturn.apps.keeping.matching import Matcher, Seen
from inturn.apps.keeping.reserving import Reserver
from inturn.apps.keeping.tally import Line
from inturn.apps.keeping.values import ZERO, add
from inturn.toolkit import stored_name

if TYPE_CHECKING:
    from inturn import Receipt, Sent, System

# (a transaction's or an order's state, its history) -> what is wrong with it, or ""
CheckWhole = Callable[[Any, list["Receipt"]], str]

_FINISHES = ("post", "take_aside", "put_back")


class ReserverAuditor:
    """For one stored type. Give it every receipt of every key with `follow`, and then call `audit`.

    `is_mine` says whether this type must answer for a key's turn.
    """

    def __init__(
        self,
        system: System,
        actor: type[Keeper],
        reserver: type[Reserver],
        check: CheckWhole,
        seen: Seen,
        found: Audit,
        is_mine: Callable[[Receipt], bool],
    ) -> None:
        self._system, self._actor, self._reserver = system, actor, reserver
        self._check, self._seen, self._found, self._terms = check, seen, found, terms_of(actor)
        self._type, self._subject = stored_name(reserver), stored_name(reserver).lower()
        self._is_mine = is_mine
        self._turns = seen.turns[self._type]
        self._matcher = Matcher(system, seen, lambda message: (message.handler, repr(message.args)))
        # The reservations that have not ended: by transaction or order, and then by key and action.
        self._open: dict[str, dict[tuple[str, int], Receipt]] = {}

    def follow(self, receipt: Receipt, lines: list[Line]) -> None:
        name, action = (lines and lines[0].claim) or ("", None)
        if action is None or not self._is_mine(receipt):
            return
        if lines[0].kind in _FINISHES:
            self._end_reservation(name, receipt.key, action)
            self._matcher.add_booked(receipt)
        elif lines[0].held_change:
            self._open.setdefault(name, {})[receipt.key, action] = receipt

    def audit(self) -> None:
        for name in self._system.keys(self._reserver):
            self._check_one(name)
        if any(self._matcher.unmatched.values()):
            for name, count in self._turns.items():
                self._check_booked(name, self._history(name, count))
            for key, count in self._seen.turns[stored_name(self._actor)].items():
                if self._matcher.unmatched[key]:
                    self._check_sent(key, count)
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
            self._matcher.add_sent(sent)
            self._end_reservation(name, sent.key, sent.args.get("run", 0))
        for key, action in [*self._open.get(name, ())]:
            if state._needs_reservations(action):
                self._end_reservation(name, key, action)
        if history:
            self._seen.latest = max(self._seen.latest, history[-1].at)

    def _check_booked(self, name: str, history: list[Receipt]) -> None:
        """Report each message that should have had its turn, and has not."""
        confirmed = {each.cause.id for each in history if each.cause}
        for sent in self._finishes(history):
            if (
                self._matcher.unmatched[sent.key]
                and self._matcher.booking_of(sent, is_confirmed=sent.id in confirmed) == "missing"
            ):
                self._differs(name, f"{sent.key!r} has not booked its part ({sent.handler}, id {sent.id!r})")

    def _check_sent(self, key: str, turns: int) -> None:
        """Report each turn of a key that no transaction or order has asked for."""
        for receipt in reading.receipts(self._system, self._actor, key, turns):
            is_booked = receipt.status == "done" and self._is_finish(receipt) and self._is_mine(receipt)
            if is_booked and self._matcher.sending_of(receipt, self._type) == "missing":
                what = (
                    f"no {self._subject} has sent turn {receipt.turn} ({receipt.handler}, id {receipt.id!r})"
                )
                self._found._differs(self._terms.holder, key, what)

    def _check_is_unheard(self, name: str, reservation: Receipt) -> None:
        """Report a reservation that nothing needs, unless its transaction or order has yet to hear of it."""
        answer = next((sent for sent in reservation.sends if sent.type == self._type), None)
        if answer and self._turns_of(name):
            receipt = self._system.ticket(self._reserver, name, answer.id).receipt()
            if receipt is None and self._seen.may_still_come(answer):
                return
            if receipt and (receipt.status != "done" or not self._seen.includes(receipt)):
                return
        what = f"turn {reservation.turn} has set an amount aside for {self._subject} {name!r}, which will not free it"
        self._found._differs(self._terms.holder, reservation.key, what)

    def _end_reservation(self, name: str, key: str, action: int) -> None:
        if (
            (reservations := self._open.get(name))
            and reservations.pop((key, action), None)
            and not reservations
        ):
            del self._open[name]

    def _turns_of(self, name: str) -> int:
        """On AWS a list of keys may lack the newest ones."""
        return self._turns.get(name) or self._system.describe(self._reserver, name).turns

    def _finishes(self, history: list[Receipt]) -> Iterator[Sent]:
        return (sent for receipt in history for sent in receipt.sends if self._is_finish(sent))

    def _is_finish(self, message: Sent) -> bool:
        is_ours = message.type == stored_name(self._actor._built_in)
        return is_ours and self._terms.operations.get(message.handler) in _FINISHES

    def _history(self, name: str, turns: int) -> list[Receipt]:
        return list(reading.receipts(self._system, self._reserver, name, turns))

    def _differs(self, name: str, what: str) -> None:
        self._found._differs(self._subject, name, what)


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
