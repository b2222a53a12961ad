"""Sends a plan's rows to a store, or simulates that in a dry run."""

from __future__ import annotations

import sys
import time
from bisect import bisect_right
from collections.abc import Callable, Container, Iterator
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from inturn import Refused
from inturn.apps.intake.errors import quoted
from inturn.apps.intake.memory import WAIT_SECONDS, Memory
from inturn.apps.intake.result import Result
from inturn.apps.intake.vocabulary import Effect

if TYPE_CHECKING:
    from inturn import Answer, Message, System
    from inturn.apps.intake.admit import Admitted
    from inturn.apps.intake.plan import Plan

# A longer wave is sent as several. That only adds waiting, and lets a run stop or record its progress within it.
WAVE_ROWS = 5_000
RECORD_SECONDS = 10.0
_PROGRESS_ROWS = 250
_LARGE_FILE_ROWS = 100_000
_CACHED_KEYS = 50_000
_NO_RECEIPT = "recorded as settled, but the store has no receipt"
_NOT_SENT = "not sent: an earlier row failed"

Progress = Callable[[int, int], object]


def book(
    system: System,
    admitted: Admitted,
    progress: Progress | None = None,
    should_stop: Callable[[], bool] | None = None,
) -> Result:
    plan = admitted.plan
    run = Run(system, plan, admitted.memory, progress, should_stop)
    if admitted.foreseen:
        run.sequence, run.wave_ends = admitted.foreseen
    if len(plan.rows) > _LARGE_FILE_ROWS:
        _return_free_memory()
    if plan.answers.dry_run:
        run.rehearse()
        return run.result([])
    run.send()
    return run.result(admitted.finish(run.stopped))


def _return_free_memory() -> None:
    """Planning needs large tables for a moment. glibc keeps that memory, but Python's small objects cannot use it."""
    import ctypes

    with suppress(OSError, AttributeError, TypeError):  # other systems have no such function
        ctypes.CDLL(None).malloc_trim(0)


class Run:
    """One run of a plan. It writes each row's outcome into `plan.rows`.

    A `place` is a position in `sequence`, the order of sending. A `row` is a position in the file.
    """

    def __init__(
        self,
        system: System,
        plan: Plan,
        memory: Memory,
        progress: Progress | None,
        should_stop: Callable[[], bool] | None,
    ) -> None:
        self._system = system
        self._plan = plan
        self._memory = memory
        self._total = len(plan.sequence)
        self._progress = progress or (lambda done, total: None)
        self._should_stop = should_stop or (lambda: False)
        self._failed = False
        self._id = plan.id if plan.rows.attempts else plan.rows.ids.__getitem__
        self.sequence, self.wave_ends = plan.sequence, plan.wave_ends
        self.replayed_rows = bytearray(len(plan.rows))  # 1 for each row that an earlier run has settled
        self.adjustments: dict[int, Decimal] = {}  # by row, for the counts that are applied
        self.stopped = False

    def send(self) -> None:
        """Send the rows that earlier runs have not settled, and record the progress now and then."""
        plan = self._plan
        digest = plan.digest()
        start = place = settled = self._memory.settled(digest)
        if start:  # progress is counted in the plan's own order
            self.sequence, self.wave_ends = plan.sequence, plan.wave_ends
        self._progress(place, self._total)
        while place < self._total and not (self._failed or self.stopped):
            for answer in self._system.run_waves(self._waves(place), timeout=WAIT_SECONDS):
                self._record_answer(place, answer)
                place += 1
                if place % _PROGRESS_ROWS == 0:
                    self._progress(place, self._total)
            self._progress(place, self._total)
            if not self._failed:
                while settled < self._total and plan.rows.statuses[plan.sequence[settled]]:
                    settled += 1
                self._memory.advance(digest, settled)

        if self.stopped and not self._failed:
            self._mark_failed(range(start), "not read back: the run was stopped")
            self._mark_failed(range(place, self._total), "not sent: the run was stopped")
            return
        self.stopped = False
        self._mark_failed(range(place, self._total), _NOT_SENT)
        # What earlier runs settled is read last, so that a run with little time spends it on new rows.
        for place, recalled in enumerate(self._system.recall(self._messages(0, start))):
            if recalled is None:
                self._mark_failed(range(place, place + 1), _NO_RECEIPT)
            else:
                self._record_answer(place, recalled)

    def rehearse(self, undated: Container[str] = ()) -> None:
        """The dry run. A row that the store knows keeps its outcome, and the others are simulated.

        Args:
            undated: The keys whose rules about dates are left out.
        """
        plan, rows = self._plan, self._plan.rows
        rehearsal = plan.vocabulary.rehearse(self._system, plan.answers.overdraft)
        blocked = lru_cache(maxsize=_CACHED_KEYS)(self._why_blocked)
        last = self._total  # as in a real run, nothing is sent after a wave with a failure
        for place, recalled in enumerate(self._system.recall(self._messages(0, self._total))):
            if place % _PROGRESS_ROWS == 0:
                self._progress(place, self._total)
            if place >= last:
                break
            row = self.sequence[place]
            key, target, reason = rows.keys[row], rows.targets[row], ""
            if recalled is not None:
                self._record_answer(place, recalled)
            elif not (reason := blocked(key)):
                try:
                    day = None if key in undated else rows.day(row)
                    change = rehearsal(rows.effects[row], key, Decimal(rows.amounts[row]), target, day)
                    rows.statuses[row], reason = "applied", target and blocked(target)
                    if rows.effects[row] is Effect.COUNT:
                        self.adjustments[row] = change
                except Refused as refusal:
                    rows.statuses[row], rows.reasons[row] = "refused", refusal.code
            if reason:
                self._mark_failed(range(place, place + 1), reason)
            if rows.statuses[row] == "failed":
                wave = bisect_right(self.wave_ends, place)
                start = self.wave_ends[wave - 1] if wave else 0
                last = min(self.wave_ends[wave], place - (place - start) % WAVE_ROWS + WAVE_ROWS)
        self._mark_failed(range(last, self._total), _NOT_SENT)
        self._progress(self._total, self._total)

    def _why_blocked(self, key: str) -> str:
        status = self._system.describe(self._plan.actor_type, key)
        if not (status.halted or status.paused):
            return ""
        return f"it would wait: {quoted(key)} is {'paused' if status.paused else 'halted by a dead letter'}"

    def result(self, warnings: list[str]) -> Result:
        if not self.stopped:
            self._read_adjustments()
        return Result(self._plan, self.stopped, self.replayed_rows, self.adjustments, warnings)

    def _read_adjustments(self) -> None:
        """Read what each applied count has changed. That is its reply."""
        rows = self._plan.rows
        for row, effect in enumerate(rows.effects):
            if effect is Effect.COUNT and rows.statuses[row] == "applied" and row not in self.adjustments:
                ticket = self._system.ticket(self._plan.actor_type, rows.keys[row], self._id(row))
                if receipt := ticket.receipt():
                    self.adjustments[row] = receipt.reply

    def _waves(self, place: int) -> Iterator[Iterator[tuple[str, Message[Any]]]]:
        """The waves from `place` on, until it is time to record progress or to stop.

        There is always at least one, so that even a run with no time left makes progress.
        """
        ends = self.wave_ends
        wave = bisect_right(ends, place)
        record_at = time.monotonic() + RECORD_SECONDS
        while True:
            end = min(ends[wave], place + WAVE_ROWS)
            yield self._messages(place, end)
            place, wave = end, wave + (end == ends[wave])
            if place == self._total:
                return
            self.stopped = self._should_stop()
            if self.stopped or time.monotonic() >= record_at:
                return

    def _messages(self, start: int, end: int) -> Iterator[tuple[str, Message[Any]]]:
        id, message = self._id, self._plan.message
        return ((id(row), message(row)) for row in self.sequence[start:end])

    def _record_answer(self, place: int, answer: Answer) -> None:
        rows, row = self._plan.rows, self.sequence[place]
        if answer.status == "done":
            rows.statuses[row] = "applied"
        else:
            rows.statuses[row], rows.reasons[row] = answer.status, sys.intern(answer.reason)
            self._failed |= answer.status == "failed"
        if answer.replayed and answer.status in ("done", "refused"):
            self.replayed_rows[row] = 1

    def _mark_failed(self, places: range, reason: str) -> None:
        rows = self._plan.rows
        for row in self.sequence[places.start : places.stop]:
            rows.statuses[row], rows.reasons[row] = "failed", reason
