"""The jobs of async handlers, which run on the process's event loop and take no thread."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial

from inturn.core.records import SECOND, TurnResult
from inturn.core.turns import Turns
from inturn.engines.sqlite.starts import Job, postponed


class AsyncJobs:
    """`report` gets each job's result, on the event loop's thread."""

    def __init__(
        self, turns: Turns, clock: Callable[[], int], report: Callable[[Job, TurnResult], None]
    ) -> None:
        self._turns, self._clock, self._report = turns, clock, report
        self._running: set[Future[TurnResult]] = set()

    def launch(self, job: Job) -> None:
        # The start that was just counted may be one too many.
        if result := self._turns.without_running(job.record, job.entry.message, self._clock()):
            self._report(job, result)
            return
        try:
            started = self._turns.start(job.record, job.entry.message, self._clock())
        except (RuntimeError, MemoryError, OSError):  # the event loop needs a thread and a pair of sockets
            reason = "waits for the event loop, which the system could not start"
            self._report(job, postponed(job, self._clock() + SECOND, reason))
        else:
            self._running.add(started)
            started.add_done_callback(partial(self._ended, job))

    def cancel_all(self) -> None:
        """Cancel the handlers that are running. Each is reported once it has cleaned up."""
        for started in self._running.copy():
            self._turns.catalog.event_loop().interrupt(started)

    def _ended(self, job: Job, started: Future[TurnResult]) -> None:
        self._running.discard(started)
        if started.exception() is None:
            self._report(job, started.result())
        else:
            # Rule: a turn that is cancelled because its store closes costs no attempt, and counts as no crash.
            # Test: test_closing_cancels_a_handler_and_that_costs_its_message_nothing
            self._report(job, postponed(job, self._clock(), "was interrupted, and will run again"))
