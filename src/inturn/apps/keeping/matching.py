"""Checks that a message which moves an amount was booked as it was sent: a transfer's credit, or a leg or a line.

The audit locks nothing and reads one actor after another. So on a store that is in use, it may see only one end
of a message that is correct. It works in two passes:

1. Keep a checksum for each key. A message adds its hash where it was sent, and subtracts it where it was booked.
   So memory grows with the keys, not with the messages.
2. A checksum of zero means that all messages to that key are matched. For the other keys, look up the other end
   of each message. It was read too, or it came after its actor was read, or it is missing.
"""

from __future__ import annotations

import datetime as dt
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from inturn import Receipt, Sent, System

# A message that waits in SQS has no receipt yet. SQS keeps it at most this long, so an older one is lost.
_LONGEST_UNSEEN = dt.timedelta(days=14)

OtherEnd = Literal["read", "later", "missing"]


class Seen:
    """How far the first pass has read the store."""

    def __init__(self) -> None:
        self.turns: defaultdict[str, dict[str, int]] = defaultdict(dict)  # by type, and then by key
        self.latest = dt.datetime.min.replace(tzinfo=dt.UTC)  # the newest turn: the store's clock

    def includes(self, receipt: Receipt) -> bool:
        return receipt.turn <= self.turns[receipt.type].get(receipt.key, 0)

    def may_still_come(self, sent: Sent) -> bool:
        """Whether a message that has no receipt may be on its way."""
        return self.latest - sent.sent_at < _LONGEST_UNSEEN


class Matcher:
    """For one kind of message. `content` gives what both of its ends must agree on."""

    def __init__(self, system: System, seen: Seen, content: Callable[[Sent], Hashable]) -> None:
        self._system, self._seen, self._content = system, seen, content
        self.unmatched: Counter[str] = Counter()  # each key's checksum

    def add_sent(self, sent: Sent) -> None:
        self.unmatched[sent.key] += hash((sent.id, self._content(sent)))

    def add_booked(self, receipt: Receipt) -> None:
        self.unmatched[receipt.key] -= hash((receipt.id, self._content(receipt)))

    def booking_of(self, sent: Sent, *, is_confirmed: bool = False) -> OtherEnd:
        """What has come of a message. If its sender has had it confirmed, it cannot still be on its way."""
        receipt = self._system.ticket(sent.type, sent.key, sent.id).receipt()
        if receipt and self._content(receipt) != self._content(sent):
            return "missing"
        if receipt and receipt.status == "done":
            return self._place_of(receipt)
        waits = receipt.status in ("waiting", "dead") if receipt else self._seen.may_still_come(sent)
        return "later" if waits and not is_confirmed else "missing"

    def sending_of(self, receipt: Receipt, type: str) -> OtherEnd:
        """Whether a turn of this type has sent a message that was booked."""
        cause = receipt.cause
        sender = self._system.ticket(*cause).receipt() if cause and cause.type == type else None
        if sender and any(sent.id == receipt.id for sent in sender.sends):
            return self._place_of(sender)
        return "missing"

    def _place_of(self, receipt: Receipt) -> OtherEnd:
        if self._seen.includes(receipt):
            return "read"
        # A receipt beyond its actor's turn count belongs to no state, and must not excuse a missing end.
        is_in_state = receipt.turn <= self._system.describe(receipt.type, receipt.key).turns
        return "later" if is_in_state else "missing"
