"""Follows messages until they end, and with them all that they cause. Tickets and waves both wait with this."""

import math
from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import islice
from typing import Self

from msgspec.structs import replace

from inturn.client.waiting import LAST_READ_SECONDS, Deadline, Waiting
from inturn.core import lifetime, limits
from inturn.core.endings import Ending, caused, ending_of
from inturn.core.engine import Engine
from inturn.core.records import NEW_ACTOR, Envelope, ReceiptRecord, Ref, as_datetime
from inturn.core.turns import why_waiting
from inturn.core.watching import RECEIPTS_PER_READ

SILENT_STORE = "the store does not answer"
# Accepting or reading many messages is progress too, so such a call gets this much more time for each.
SECONDS_PER_MESSAGE = 0.005
_SMALLEST_WINDOW = 16  # messages
_STALL_SECONDS = 1.0

#: A message that has ended: the one that was added and caused it, or itself; its receipt; and what that means.
Ended = tuple[Ref, ReceiptRecord, Ending]


class Following:
    """The messages that one wait follows. Use it in a `with`.

    With `in_bulk`, only the first few are watched, and twice as many as have just ended. So a slow wave is not
    read whole again and again. All are read only when the first ones have not moved for a second.
    `check` is called with each receipt that is found, also before its message has ended, and may raise.
    """

    def __init__(
        self,
        deadline: Deadline,
        *,
        in_bulk: bool = False,
        check: Callable[[ReceiptRecord], object] | None = None,
    ) -> None:
        self._check = check
        #: The messages that have not ended, each with its last known status.
        self.pending: dict[Ref, str] = {}
        self._deadline, self._engine, self._in_bulk = deadline, deadline.engine, in_bulk
        self._roots: dict[Ref, Ref] = {}
        self._unwatched: OrderedDict[Ref, None] = OrderedDict()
        self._window = _SMALLEST_WINDOW
        self._watch = self._engine.watcher.watch()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._watch.is_over = True

    def add(self, refs: Iterable[Ref], root: Ref | None = None) -> None:
        """Follow these messages. `root` is the one that caused them, if another did."""
        for ref in refs:
            self.pending[ref], self._roots[ref], self._unwatched[ref] = "", root or ref, None

    def drop(self, ref: Ref) -> Ref:
        """Stop following a message, and return its root."""
        del self.pending[ref]
        self._unwatched.pop(ref, None)
        return self._roots.pop(ref)

    def note(self, found: Iterable[ReceiptRecord | None]) -> list[Ended]:
        """Take in receipts that were read. Returns those that end a pending message."""
        ended = []
        for receipt in found:
            if receipt and (ref := receipt.message.ref) in self.pending:
                if self._check:
                    self._check(receipt)
                self.pending[ref] = receipt.status
                if ending := ending_of(ref, receipt.status, receipt.result):
                    ended.append((self.drop(ref), receipt, ending))
        return ended

    def add_caused(self, ended: Sequence[Ended]) -> Waiting[None]:
        """Follow what these messages have sent. A send whose receipt was pruned has ended long ago."""
        for root, receipt, _ in ended:
            if receipt.sends and _may_be_pruned(self._engine, receipt.sends):
                left = yield from self._deadline.call(
                    partial(not_pruned, self._engine, receipt.sends), receipt.sends
                )
                receipt = replace(receipt, sends=left)
            self.add(caused(receipt), root)

    def ended(self) -> Waiting[list[Ended]]:
        """Wait until some messages end. Returns none if the time is up or, in bulk, if all have stalled."""
        deadline = self._deadline
        stalls_at = deadline.waited + _STALL_SECONDS if self._in_bulk else math.inf
        # In bulk, those that did not end with the last ones are slow, and are not read again at once.
        must_pause = self._in_bulk and self._watched > 0
        while not deadline.is_over and deadline.waited < stalls_at:
            self._watch_more()
            if must_pause:
                yield from deadline.pause(self._watch.news, stalls_at - deadline.waited)
            ended = self.note(self._watch.take())
            self._window = max(2 * len(ended), _SMALLEST_WINDOW)
            if ended:
                deadline.hurry()
                return ended
            must_pause = True
        # Rule: news does not prolong a wait whose time is up, since a fan-out may bring news for ever.
        # Test: test_a_wait_whose_time_is_up_does_not_follow_a_fan_out
        if deadline.has_read_late and deadline.waited >= LAST_READ_SECONDS:
            return []
        deadline.has_read_late = deadline.is_over
        refs = [*islice(self.pending, None if self._in_bulk else RECEIPTS_PER_READ)]
        extra = len(refs) * SECONDS_PER_MESSAGE if self._in_bulk else 0
        found = yield from deadline.call(partial(self._engine.receipts, refs), None, extra=extra)
        return self.note(self._watch.take() if found is None else found)

    @property
    def _watched(self) -> int:
        return len(self.pending) - len(self._unwatched)

    def _watch_more(self) -> None:
        room = max(self._window - self._watched, 0) if self._in_bulk else None
        if refs := [*islice(self._unwatched, room)]:
            for ref in refs:
                del self._unwatched[ref]
            self._watch.add(refs)


def explain_wait(engine: Engine, ref: Ref) -> str:
    """Why a message has no outcome yet. It reads the store."""
    (record,) = engine.receipts([ref])
    if record and record.message.due > engine.clock.now():
        return f"it is due at {as_datetime(record.message.due):%Y-%m-%d %H:%M:%S} UTC"
    if why := why_waiting(engine.actor(ref.type, ref.key) or NEW_ACTOR):
        return f"its actor waits: {why}"
    if record and record.status == "deferred":
        return "no later turn has resolved it yet"
    idle = (
        f"no process runs {ref.type}" if engine.needs_runner else "the stack cannot run it (see inturn logs)"
    )
    return f"a handler is slow, a backlog is ahead of it, {idle}, or it was never sent"


def _may_be_pruned(engine: Engine, sends: list[Envelope]) -> bool:
    """Whether any of a receipt's sends is old enough. An engine that sees waiting messages lists no pruned one."""
    oldest = engine.clock.now() - limits.SHORTEST_RETAIN + lifetime.CLOCK_SKEW
    return not engine.sees_waiting_mail and any(sent.ready_at < oldest for sent in sends)


def not_pruned(engine: Engine, sends: list[Envelope]) -> list[Envelope]:
    """A receipt's sends, without those whose own receipt was pruned."""
    if not _may_be_pruned(engine, sends):
        return sends
    found = engine.receipts([sent.ref for sent in sends])
    return [
        sent
        for sent, receipt in zip(sends, found, strict=True)
        if receipt or not lifetime.is_forgotten(engine.actor(sent.type, sent.key) or NEW_ACTOR, sent)
    ]
