"""Runs the turns of blocking handlers on worker threads, for the loop."""

import logging
import queue
import threading
from collections.abc import Callable

from inturn.core.records import SECOND, TurnResult, Wait
from inturn.core.turns import Turns
from inturn.engines.sqlite.logs import log
from inturn.engines.sqlite.starts import Job, postponed


class BlockingJobs:
    """Daemon threads rather than an executor, which would keep the process alive for a hung handler.

    `report` is called once for each job, usually on its worker's thread.
    """

    def __init__(
        self, turns: Turns, clock: Callable[[], int], report: Callable[[Job, TurnResult], None]
    ) -> None:
        self._turns, self._clock, self._report = turns, clock, report
        self._jobs: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
        self._workers = 0

    def launch(self, job: Job, running: int) -> None:
        """`running` is how many blocking jobs are under way, this one included."""
        if self._workers < running:
            try:
                name = f"inturn-blocking-{self._workers + 1}"
                threading.Thread(target=self._work, name=name, daemon=True).start()
            except (RuntimeError, MemoryError) as error:  # the system has no thread left
                log(logging.WARNING, "%s waits for a thread: %s", job.entry.message.ref, error)
                reason = "waits for a thread, which the system could not start"
                return self._report(job, postponed(job, self._clock() + SECOND, reason))
            self._workers += 1
        return self._jobs.put(job)

    def stop(self) -> None:
        """Let each thread end after its present job."""
        for _ in range(self._workers):
            self._jobs.put(None)

    def _work(self) -> None:
        while job := self._jobs.get():
            try:
                result = self._turns.take(job.record, job.entry.message, self._clock())
            except BaseException as error:  # `take` records what a turn raises, so memory must have run out
                log(logging.ERROR, "%s could not be run", job.entry.message.ref, error=error)
                result = job.record, Wait(self._clock() + SECOND)
            self._report(job, result)
