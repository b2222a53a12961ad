"""Jobs: the turns of blocking and async handlers, which run beside the cycles.

A process that dies leaves a recorded start on every message that was running. Core ends a message as a dead
letter after too many of those, so innocent messages must stop collecting them. Two rules ensure that: a
suspect does not run concurrently with another suspect, and a message's last allowed start runs alone.
"""

import logging
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any, NamedTuple

from msgspec.structs import replace

from inturn.core.records import SECOND, ActorRecord, TurnResult, Wait
from inturn.core.turns import Turns
from inturn.engines.local import django_connections
from inturn.engines.local.logs import log

# A message is a suspect once this many of its starts have never ended.
SUSPECT_STARTS = 2
# During a job's last allowed start, no other turn begins for at most this long.
ALONE_TIME = 60 * SECOND
MOST_ASYNC_JOBS = 10_000

# An actor's type and key.
Address = tuple[str, str]


def count_starts(record: ActorRecord) -> int:
    """How many recorded starts of the actor's next message have not ended."""
    return record.trouble.starts if record.trouble else 0


class Job(NamedTuple):
    entry: Any  # the engine's own note of where the message is stored. It has `message` and `address`
    record: ActorRecord  # with this start counted
    is_async: bool
    alone_until: int = 0  # no other turn may begin before this time, unless the job ends first

    @property
    def address(self) -> Address:
        address: Address = self.entry.address
        return address


def job_for(turns: Turns, entry: Any, record: ActorRecord, now: int) -> Job:
    """`record` has this start counted."""
    message = entry.message
    is_last = count_starts(record) == turns.most_starts(message.type, message.handler)
    return Job(entry, record, turns.catalog.awaits(message), now + ALONE_TIME if is_last else 0)


class Running(dict[Address, Job]):
    """The jobs whose result is not recorded yet, by actor. Change it only with `add` and `remove`."""

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self.awaiting = 0  # how many are async
        self._suspects: dict[Address, Job] = {}  # so that no turn has to look at thousands of jobs

    def add(self, job: Job) -> None:
        self[job.address] = job
        self.awaiting += job.is_async
        if count_starts(job.record) > SUSPECT_STARTS:
            self._suspects[job.address] = job

    def remove(self, job: Job) -> None:
        del self[job.address]
        self.awaiting -= job.is_async
        self._suspects.pop(job.address, None)

    def free_places(self, is_async: bool) -> int:
        return MOST_ASYNC_JOBS - self.awaiting if is_async else self._threads - len(self) + self.awaiting

    def holds_back(self, record: ActorRecord, now: int) -> bool:
        """Whether a job keeps the next message of the actor with this record from starting."""
        # Rule: two suspects never run concurrently.
        # Test: test_two_suspects_do_not_run_concurrently
        if self._suspects and count_starts(record) >= SUSPECT_STARTS:
            return True
        # Rule: nothing starts during a job's last allowed start, so that a death then is that job's fault.
        # Test: test_nothing_starts_during_the_last_start_of_a_job
        if any(now < job.alone_until for job in self._suspects.values()):  # noqa: SIM103
            return True
        return False


class Workers:
    """Runs async jobs on the process's event loop, and blocking ones on threads.

    These are daemon threads rather than an executor, which would keep the process alive for a hung handler.
    `report` is called once for each job, on any thread.
    """

    def __init__(
        self, turns: Turns, clock: Callable[[], int], report: Callable[[Job, TurnResult], None]
    ) -> None:
        self._turns, self._clock, self._report = turns, clock, report
        turns.clock = clock
        self._awaiting: set[Future[TurnResult]] = set()
        self._blocking: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
        self._threads = 0
        self._is_stopping = False

    def launch(self, job: Job, running: Running) -> None:
        try:
            if job.is_async:
                self._launch_async(job)
            else:
                if self._threads < len(running) - running.awaiting:
                    name = f"inturn-blocking-{self._threads + 1}"
                    threading.Thread(target=self._work, name=name, daemon=True).start()
                    self._threads += 1
                self._blocking.put(job)
        except (RuntimeError, MemoryError, OSError) as error:
            reason = f"waits for {'the event loop' if job.is_async else 'a thread'}, which the system could not start"
            log(logging.WARNING, "%s %s: %s", job.entry.message.ref, reason, error)
            self._postpone(job, SECOND, reason)

    def stop(self) -> None:
        """Cancel the async handlers, which are reported once they have cleaned up. Threads end after their job."""
        self._is_stopping = True
        for _ in range(self._threads):
            self._blocking.put(None)
        for started in self._awaiting.copy():
            self._turns.catalog.event_loop().interrupt(started)

    def _work(self) -> None:
        while job := self._blocking.get():
            django_connections.close_old()
            try:
                result = self._turns.take(job.record, job.entry.message, self._clock())
            except BaseException as error:  # `take` records what a turn raises, so memory must have run out
                log(logging.ERROR, "%s could not be run", job.entry.message.ref, error=error)
                result = job.record, Wait(self._clock() + SECOND)
            django_connections.close_old()
            self._report(job, result)

    def _launch_async(self, job: Job) -> None:
        # The start that was just counted may be one too many.
        if result := self._turns.without_running(
            job.record, job.entry.message, self._clock(), is_started=True
        ):
            self._report(job, result)
        else:
            self._awaiting.add(started := self._turns.start(job.record, job.entry.message, self._clock()))
            started.add_done_callback(partial(self._ended, job))

    def _ended(self, job: Job, started: Future[TurnResult]) -> None:
        self._awaiting.discard(started)
        if self._is_stopping and started.exception():
            self._postpone(job, 0, "was interrupted, and will run again")
        else:
            self._report(job, self._turns.finish(started, job.record, job.entry.message, self._clock()))

    def _postpone(self, job: Job, delay: int, reason: str) -> None:
        """Report a job that could not run, for no fault of its message."""
        until, trouble = self._clock() + delay, job.record.trouble
        # Rule: a turn that is cancelled because its store closes costs no attempt, and counts as no crash.
        # Test: test_closing_cancels_a_handler_and_that_costs_its_message_nothing
        if trouble:
            trouble = replace(trouble, starts=trouble.starts - 1, retry_at=until, reason=reason)
        self._report(job, (replace(job.record, trouble=trouble), Wait(until)))
