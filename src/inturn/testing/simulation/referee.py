"""The referee checks the promises at every commit.

It keeps its own record of what was sent and what was committed, so it does not depend on the engine being right.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from inturn.core.catalog import Catalog
from inturn.core.lifetime import ERASE
from inturn.core.records import NEW_ACTOR, ActorRecord, Envelope, OutcomeRecord, ReceiptRecord, Ref
from inturn.core.throttles import GATE, SIGNAL
from inturn.core.timers import is_cancelled
from inturn.core.turns import halts
from inturn.testing.simulation.loop import Loop
from inturn.testing.simulation.trace import describe

Address = tuple[str, str]


class Violation(AssertionError):
    """A promise or an invariant does not hold."""


@dataclass
class _Channel:
    """One sender's messages to one actor, in order. None stands for one whose send failed."""

    messages: list[Envelope | None] = field(default_factory=list)
    ended: int = 0  # all before this place have had a turn


@dataclass
class Offer:
    """One attempt to send a message. Delayed messages have no order, and so no channel."""

    message: Envelope
    channel: _Channel | None
    place: int


class Referee:
    def __init__(self, loop: Loop, catalog: Catalog) -> None:
        self._loop, self._catalog = loop, catalog
        self._offers: dict[Ref, list[Offer]] = defaultdict(list)
        self._channels: dict[tuple[object, str, str], _Channel] = defaultdict(_Channel)
        self._ended: set[Ref] = set()
        self._halted: dict[Address, str] = {}
        self._deferred: dict[Address, set[str]] = defaultdict(set)
        self.actors: dict[Address, ActorRecord] = {}
        self.receipts: dict[Ref, ReceiptRecord] = {}
        self.pending: dict[Ref, Envelope] = {}  # accepted, and waiting for a turn
        self.moved_at: dict[Address, int] = {}  # when each actor last had a turn or an attempt
        self.last_moved_at = loop.now

    def offer(self, sender: object, messages: Sequence[Envelope]) -> list[Offer]:
        """Note that these are being sent. They may run, but need not, since the send may still fail."""
        offers = []
        for message in messages:
            channel = None if message.due else self._channels[sender, message.type, message.key]
            offers.append(Offer(message, channel, len(channel.messages) if channel else 0))
            self._offers[message.ref].append(offers[-1])
            if channel:
                channel.messages.append(message)
        return offers

    def accept(self, offers: list[Offer]) -> None:
        """Note that their send succeeded, so they must run."""
        for offer in offers:
            if offer.message.ref not in self._ended:
                self.pending.setdefault(offer.message.ref, offer.message)

    def withdraw(self, offers: list[Offer]) -> None:
        """Note that their send failed. They may still run, but later messages need not wait for them."""
        for offer in offers:
            if offer.channel:
                offer.channel.messages[offer.place] = None

    def overdue(self, time: int) -> list[Envelope]:
        """The accepted messages that are due by `time` and have not run, unless parked at a stopped actor."""
        return [
            message
            for ref, message in self.pending.items()
            if message.due <= time and not (self._is_stopped(ref[:2]) and ref in self.receipts)
        ]

    def _is_stopped(self, address: Address) -> bool:
        return address in self._halted or self.actors.get(address, NEW_ACTOR).paused

    def erase(self, receipt: ReceiptRecord) -> None:
        """Note that a message is erased. If it has had no turn, it must never have one."""
        ref = receipt.message.ref
        if ref in self.pending and (receipt.message.cause or ("", ""))[:2] != ref[:2]:
            raise Violation(f"nothing is lost: {describe(self.pending[ref])} was erased before its turn")
        self.receipts[ref] = receipt
        self._deferred[ref[:2]].discard(ref.id)
        self._end_without_running(receipt)

    def prune(self, receipt: ReceiptRecord) -> None:
        """Check a receipt that is deleted. A caller may use its id again, but a turn's send must not run twice."""
        ref, record = receipt.message.ref, self.actors[receipt.message.ref[:2]]
        for timer in (sent for sent in receipt.sends if is_cancelled(record, sent)):
            self.pending.pop(timer.ref, None)
        is_owed = any(sent.ref in self.pending for sent in receipt.sends) or ref.id in self._deferred[ref[:2]]
        if is_owed or receipt.status in ("dead", "waiting"):
            raise Violation(f"nothing is lost: {describe(receipt.message)} was pruned while it was needed")
        if not receipt.message.cause:
            del self.receipts[ref]

    def _end_without_running(self, receipt: ReceiptRecord) -> None:
        ref = receipt.message.ref
        self._ended.add(ref)
        self.pending.pop(ref, None)
        if self._halted.get(ref[:2]) == ref.id:
            del self._halted[ref[:2]]
        self.accept(self.offer(ref, receipt.sends))

    def commit(self, address: Address, record: ActorRecord | None, receipts: list[ReceiptRecord]) -> None:
        """Check one transaction: an actor's record, if that was written, and its receipts."""
        before = self.actors.get(address, NEW_ACTOR)
        after = self.actors[address] = record or before
        turns = [receipt.turn for receipt in receipts if receipt.turn]
        if turns != list(range(before.turns + 1, after.turns + 1)) or after.turns < before.turns:
            raise Violation(
                f"one turn at a time: {_name(address)} had {before.turns} turns, "
                f"and a commit of the turns {turns} leaves it with {after.turns}"
            )
        has_turn = any(receipt.status in ("done", "deferred") for receipt in receipts)
        if after.state != before.state and not has_turn and not self._needs_history(address, before):
            raise Violation(f"atomic turns: the state of {_name(address)} changed without a turn")
        if receipts or (after.trouble and after.trouble.failures > _failures(before)):
            self.moved_at[address] = self.last_moved_at = self._loop.now
        for receipt in receipts:
            if (
                message := receipt.message
            ).conflict:  # it was sent under that id, and has no place in the order
                sent = self._offers[message.ref._replace(id=message.conflict)]
                self._offers[message.ref] = [Offer(offer.message, None, 0) for offer in sent]
            if (
                message.type == GATE and not self._offers[message.ref]
            ):  # a key that waits has sent it, in no turn
                self.offer(message.ref, [message])
            if receipt.message.handler != ERASE:
                self._check_once(receipt)
            if receipt.status == "waiting":
                self.pending[receipt.message.ref] = receipt.message
            elif receipt.status == "cancelled" or receipt.message.handler == ERASE:
                self._end_without_running(receipt)
            elif before.paused and receipt.turn:
                raise Violation(f"a paused actor waits: {describe(receipt.message)} had a turn")
            else:
                self._check_timer(receipt, before, after)
                self._check_order(receipt)
                self._end(receipt)
            self.receipts[receipt.message.ref] = receipt

    def _needs_history(self, address: Address, record: ActorRecord) -> bool:
        """Whether a state lacks a `FromHistory` field. It is then completed, however its next turn ends."""
        spec = self._catalog.types.get(address[0])
        return bool(
            spec and record.state and spec.state.from_history.keys() - json.loads(record.state).keys()
        )

    def resolve(self, address: Address, outcomes: list[OutcomeRecord]) -> None:
        """The outcomes that the last commit gave to deferred messages."""
        deferred = self._deferred[address]
        for outcome in outcomes:
            if outcome.of.id not in deferred:
                raise Violation(
                    f"a deferred reply comes once: {outcome.of} got an outcome that it did not wait for"
                )
            deferred.remove(outcome.of.id)
        if forgotten := deferred - set(self.actors[address].pending or ()):
            raise Violation(
                f"nothing is lost: {_name(address)} forgot the deferred reply to {min(forgotten)!r}"
            )

    def _check_once(self, receipt: ReceiptRecord) -> None:
        message = receipt.message
        if not message.erased and not any(
            _is_same(offer.message, message) for offer in self._offers[message.ref]
        ):
            raise Violation(f"nothing is invented: nobody sent {describe(message)}")
        old = self.receipts.get(message.ref)
        is_revived = old and old.status == "dead" and message.revived_at >= old.at
        if old and not is_revived and not (old.status == "waiting" and receipt.status != "waiting"):
            raise Violation(
                f"exactly once: {describe(message)} was {old.status}, and is now {receipt.status}"
            )

    def _check_timer(self, receipt: ReceiptRecord, before: ActorRecord, after: ActorRecord) -> None:
        message = receipt.message
        if min(receipt.at, self._loop.now) < min(offer.message.due for offer in self._offers[message.ref]):
            raise Violation(f"timers are never early: {describe(message)} ran before it was due")
        if message.timer:
            name, turn = message.timer
            was_set, is_set = ((one.timers or {}).get(name, (0,))[0] == turn for one in (before, after))
            if is_set or (receipt.turn and not was_set):
                what = "is still set after it came" if is_set else "ran after it was cancelled or replaced"
                raise Violation(f"a timer fires once: {describe(message)} {what}")

    def _check_order(self, receipt: ReceiptRecord) -> None:
        message = receipt.message
        # Dropping a cancelled timer is no turn. `_check_timer` makes sure that it was cancelled.
        is_dropped = receipt.status == "dropped" and (message.timer or message.handler == SIGNAL)
        if not is_dropped and self._halted.get((message.type, message.key), message.id) != message.id:
            raise Violation(f"a halted actor waits: {describe(message)} passed its dead letter")
        if message.ref not in self._ended:
            ahead = [self._first_ahead(offer) for offer in self._offers[message.ref]]
            if ahead[0] and all(ahead):
                raise Violation(f"order per sender: {describe(message)} overtook {describe(ahead[0])}")

    def _first_ahead(self, offer: Offer) -> Envelope | None:
        channel = offer.channel
        while channel and channel.ended < offer.place:
            if (message := channel.messages[channel.ended]) and message.ref not in self._ended:
                return message
            channel.ended += 1
        return None

    def _end(self, receipt: ReceiptRecord) -> None:
        message, address = receipt.message, (receipt.message.type, receipt.message.key)
        self._ended.add(message.ref)
        if receipt.status == "deferred":
            self._deferred[address].add(message.id)
        self.pending.pop(message.ref, None)
        if receipt.status != "dropped":
            self._halted.pop(address, None)
        if receipt.status == "dead" and halts(self._catalog, message):
            self._halted[address] = message.id
        self.accept(self.offer(address, receipt.sends))


def _is_same(one: Envelope, other: Envelope) -> bool:
    return (one.handler, one.args) == (other.handler, other.args)


def _failures(record: ActorRecord) -> int:
    return record.trouble.failures if record.trouble else 0


def _name(address: Address) -> str:
    return f"{address[0]}({address[1]!r})"
