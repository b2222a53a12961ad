"""Checks the states against the histories, and both halves of every transfer against each other.

For each key it reads the state and the turn count, recomputes the state from the history up to that turn, and
compares. A transfer is two turns: a debit at the source, then a credit at the target. `matching.py` pairs them,
and an amount of which only one half was read counts as in flight. `audit_reservers.py` then checks the
transactions or orders. Last, for each currency or product, what is there or in flight must equal what came in
less what went out.
"""

from __future__ import annotations

from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from typing import TYPE_CHECKING

from inturn.apps.keeping import bookmarks, reading
from inturn.apps.keeping.audit_reservers import CheckWhole, ReserverAuditor
from inturn.apps.keeping.findings import Audit, Totals
from inturn.apps.keeping.keeper import Keeper, held_by, terms_of
from inturn.apps.keeping.matching import Matcher, OtherEnd, Seen
from inturn.apps.keeping.reserving import Reserver
from inturn.apps.keeping.tally import Entry, InconsistentHistory, Line, Tally
from inturn.apps.keeping.values import ZERO, add, subtract
from inturn.toolkit import stored_name

if TYPE_CHECKING:
    from inturn import Receipt, Sent, System

__all__ = ["Audit", "Auditor", "Totals"]


class Auditor:
    """One audit of all the keys of one kind of keeper."""

    def __init__(
        self, system: System, actor: type[Keeper], reserver: type[Reserver], check_whole: CheckWhole
    ) -> None:
        self._system, self._actor, self._terms = system, actor, terms_of(actor)
        self._found = Audit()
        self._type, self._seen = stored_name(actor), Seen()
        self._turns = self._seen.turns[self._type]
        self._credits = Matcher(system, self._seen, _source_and_amount)
        plain = stored_name(reserver)
        types = {plain: reserver} | {
            name: cls for name, cls in system.actor_types.items() if issubclass(cls, reserver)
        }

        def is_of(name: str, receipt: Receipt) -> bool:
            """The plain type also answers for what no such type has sent."""
            sender = receipt.cause.type if receipt.cause else ""
            return name == (sender if sender in types else plain)

        self._reservers = [
            ReserverAuditor(system, actor, cls, check_whole, self._seen, self._found, partial(is_of, name))
            for name, cls in types.items()
        ]

    def audit(self) -> Audit:
        for key in self._system.keys(self._actor):
            try:
                self._check_key(key)
            except InconsistentHistory as error:  # any other error is a failed read, and ends the audit
                self._differs(key, str(error))
        if any(self._credits.unmatched.values()):
            for key in self._turns:
                self._match_transfers(key)
        if (name := self._type) == stored_name(self._actor._built_in):
            for reservers in self._reservers:
                reservers.audit()
            for left_out in reading.subclasses_left_out(self._system, self._actor._built_in):
                what = f"it is a subclass with its own stored name, so it was left out. Declare name={name!r}"
                self._found._differs("type", left_out, what)
        for unit, totals in self._found.totals.items():
            have = add(totals.total, totals.in_flight)
            due = add(subtract(totals.put_in, totals.taken_out), totals.adjusted)
            if have != due:
                what = f"{have:f} is there or in flight, but what came in less what went out is {due:f}"
                self._found._differs(self._terms.unit_name, unit, what)
        self._found.totals = dict(sorted(self._found.totals.items()))
        return self._found

    def _check_key(self, key: str) -> None:
        """The first pass, for one key."""
        status, terms = self._system.describe(self._actor, key), self._terms
        state = status.state
        if not isinstance(state, Keeper):
            self._differs(key, "its state cannot be read")
            return
        self._found.keys += 1
        self._found.halted += status.halted
        totals, tally, was_short = self._totals(key), Tally(terms), False
        marks = _BookmarkCheck(state)
        totals.total, totals.held = add(totals.total, state.total), add(totals.held, held_by(state))
        for receipt in reading.receipts(self._system, self._actor, key, status.turns):
            self._found.turns += 1
            self._seen.latest = max(self._seen.latest, receipt.at)
            marks.check_before(receipt, tally)
            lines = tally.follow(receipt)
            marks.follow(lines)
            for reservers in self._reservers:
                reservers.follow(receipt, lines)
            for line, credit in _with_credits(receipt, lines):
                self._count(receipt, line, credit, totals)
                if not was_short and (what := line.broken_rule):
                    was_short = True
                    self._differs(key, f"turn {receipt.turn} (id {receipt.id!r}) {what}")
        self._turns[key] = status.turns
        for turn in marks.wrong():
            self._differs(key, f"its bookmark at turn {turn} does not have the figures of its history")
        if state.total != tally.total:
            self._differs(key, f"its {terms.total} is {state.total}, but its history gives {tally.total}")
        if held_by(state) != tally.held:
            self._differs(key, f"{held_by(state)} is {terms.held}, but its history gives {tally.held}")
        elif {name: amount for name, (amount, _) in state.holds.items()} != tally.holds:
            self._differs(key, f"its open {terms.hold}s are not those of its history")
        for term in ("scale", "overdraft", "frozen") if "open" in terms.operations else ():
            if (stored := getattr(state, term)) != (due := getattr(tally, term)):
                self._differs(key, f"its `{term}` is {stored}, but its history gives {due}")
        for name, (_, expires) in state.holds.items():
            if expires and name not in status.timers and not status.why_waiting:
                self._differs(key, f"{terms.hold} {name!r} should expire, but has no timer")

    def _count(self, receipt: Receipt, line: Line, credit: Sent | None, totals: Totals) -> None:
        """Add one applied line to the checksums if it is half of a transfer, and otherwise to the totals."""
        entry = line.entry
        if entry.forced and entry.change < 0:
            what = f"{entry.operation} {entry.name!r} took {entry.amount:f} on {entry.date}, and left {entry.total:f}"
            self._found._was_forced(self._terms.holder, entry.key, what)
        if line.kind == "credit":
            self._credits.add_booked(receipt)
        elif line.kind == "post" and entry.counterparty:
            # The other end takes this back once it is booked too.
            totals.in_flight = subtract(totals.in_flight, entry.change) or ZERO
        elif credit:
            self._credits.add_sent(credit)
        elif entry.counterparty:
            self._not_credited(entry)
        elif line.kind in ("count", "adjustment"):
            totals.adjusted = add(totals.adjusted, entry.change)
        elif entry.change > 0:
            totals.put_in = add(totals.put_in, entry.change)
        else:
            totals.taken_out = subtract(totals.taken_out, entry.change)

    def _match_transfers(self, key: str) -> None:
        """The second pass, for one key.

        A debit seen without its credit adds to `in_flight`. A credit seen without its debit subtracts from it,
        since the totals that were read contain that amount twice.
        """
        tally, totals, unmatched = Tally(self._terms), self._totals(key), self._credits.unmatched
        for receipt in reading.receipts(self._system, self._actor, key, self._turns[key]):
            for line, credit in _with_credits(receipt, tally.follow(receipt)):
                entry = line.entry
                other_end: OtherEnd = "read"
                if credit and unmatched[credit.key]:
                    if (other_end := self._credits.booking_of(credit)) == "missing":
                        self._not_credited(entry)
                elif line.kind == "credit" and unmatched[key]:
                    is_from_source = receipt.cause and receipt.cause.key == entry.counterparty
                    other_end = self._credits.sending_of(receipt, self._type) if is_from_source else "missing"
                    if other_end == "missing":
                        what = f"credit {entry.id!r} of {entry.amount} has no debit at {entry.counterparty!r}"
                        self._differs(key, what)
                if other_end == "later":
                    totals.in_flight = subtract(totals.in_flight, entry.change)

    def _not_credited(self, debit: Entry) -> None:
        self._differs(
            debit.key, f"{debit.counterparty!r} was not credited {debit.amount} for id {debit.id!r}"
        )

    def _totals(self, key: str) -> Totals:
        parts = reading.parts_of(key)
        return self._found.totals.setdefault(parts[self._terms.unit], Totals()) if parts else Totals()

    def _differs(self, key: str, what: str) -> None:
        self._found._differs(self._terms.holder, key, what)


class _BookmarkCheck:
    """Compares a key's bookmarks with its whole history, since statements trust them."""

    def __init__(self, state: Keeper) -> None:
        self._marks = bookmarks.newest_first(state.bookmarks)
        self._unconfirmed = {mark.turn: mark for mark in self._marks}
        self._closings: dict[int, Decimal] = {}

    def check_before(self, receipt: Receipt, tally: Tally) -> None:
        if (
            (mark := self._unconfirmed.get(receipt.turn))
            and (mark.id, mark.total, mark.held, mark.dates)
            == (receipt.id, tally.total, tally.held, tally.dates)
            and tally.latest <= mark.latest
            and tally.latest_unbooked <= max(mark.latest, mark.latest_unbooked)
        ):
            del self._unconfirmed[receipt.turn]

    def follow(self, lines: list[Line]) -> None:
        for mark in self._marks:
            for line in lines:
                if mark.month_end and line.entry.date <= mark.month_end:
                    self._closings[mark.turn] = add(self._closings.get(mark.turn, ZERO), line.entry.change)

    def wrong(self) -> Iterator[int]:
        for mark in self._marks:
            if mark.turn in self._unconfirmed or mark.closing not in (
                None,
                self._closings.get(mark.turn, ZERO),
            ):
                yield mark.turn


def _source_and_amount(credit: Sent) -> tuple[str, str]:
    args = credit.args
    return str(args.get("source")), str(args.get("amount"))


def _with_credits(receipt: Receipt, lines: list[Line]) -> Iterator[tuple[Line, Sent | None]]:
    """A turn's applied lines. The debit of a transfer comes with its credit, if it has sent the right one."""
    credits = None
    for line in lines:
        entry = line.entry
        if line.kind in ("withdraw", "capture") and entry.counterparty:
            credits = credits or (sent for sent in receipt.sends if sent.handler == "credit")
            credit = next((sent for sent in credits if sent.key == entry.counterparty), None)
            args = credit.args if credit else {}
            yield (
                line,
                credit if (args.get("source"), args.get("amount")) == (entry.key, entry.amount) else None,
            )
        elif line.kind:
            yield line, None
