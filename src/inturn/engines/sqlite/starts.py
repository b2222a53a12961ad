"""Jobs, and how a message that kills its process is told apart from the others that ran with it.

A process that dies leaves a recorded start on every message that was running. Core ends a message as a dead
letter after too many of those, so innocent messages must stop collecting them. Two rules ensure that: a
suspect does not run concurrently with another suspect, and a message's last allowed start runs alone.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from msgspec.structs import replace

from inturn.core.records import SECOND, ActorRecord, Envelope, TurnResult, Wait
from inturn.engines.sqlite.rows import Address, LogEntry

# A message is a suspect once this many of its starts have never ended.
SUSPECT_STARTS = 2
# During a job's last allowed start, no other turn begins for at most this long.
ALONE_TIME = 60 * SECOND
# How many async turns run at once. Each keeps its state in memory.
MOST_ASYNC_JOBS = 10_000


class Job(NamedTuple):
    """The turn of a blocking handler, for a worker thread, or of an async handler, for the event loop."""

    entry: LogEntry
    record: ActorRecord
    #: No other turn may begin before this time, unless the job ends first.
    alone_until: int = 0

    @property
    def address(self) -> Address:
        return self.entry.address


class Jobs(dict[Address, Job]):
    """Jobs by actor. Change it only with `append` and `remove`."""

    def __init__(self, awaits: Callable[[Envelope], bool]) -> None:
        self._awaits = awaits
        self.awaiting: set[Address] = set()  # those that are async
        #: The few that can keep other turns from starting, so that no turn has to look at thousands.
        self.suspects: dict[Address, Job] = {}

    def append(self, job: Job) -> None:
        self[job.address] = job
        if self._awaits(job.entry.message):
            self.awaiting.add(job.address)
        if count_starts(job.record) > SUSPECT_STARTS:
            self.suspects[job.address] = job

    def remove(self, job: Job) -> None:
        del self[job.address]
        self.awaiting.discard(job.address)
        self.suspects.pop(job.address, None)

    def count(self, *, is_async: bool) -> int:
        return len(self.awaiting) if is_async else len(self) - len(self.awaiting)


def postponed(job: Job, until: int, reason: str) -> TurnResult:
    """The result of a job that could not run, for no fault of its message. So its start is not counted."""
    trouble = job.record.trouble
    if trouble:
        trouble = replace(trouble, starts=trouble.starts - 1, retry_at=until, reason=reason)
    return replace(job.record, trouble=trouble), Wait(until)


def count_starts(record: ActorRecord) -> int:
    """How many recorded starts of the actor's next message have not ended."""
    return record.trouble.starts if record.trouble else 0


def is_suspect(record: ActorRecord) -> bool:
    return count_starts(record) >= SUSPECT_STARTS


def must_wait_for(jobs: Iterable[Job], record: ActorRecord, now: int) -> bool:
    """Whether one of the running `jobs` keeps the next message of the actor with `record` from starting."""
    for job in jobs:
        # Rule: nothing starts during a job's last allowed start, so that a death then is that job's fault.
        # Test: test_nothing_starts_during_the_last_start_of_a_job
        if now < job.alone_until:
            return True
        # Rule: two suspects never run concurrently. (A job's count includes the start that is running.)
        # Test: test_two_suspects_do_not_run_concurrently
        if is_suspect(record) and count_starts(job.record) > SUSPECT_STARTS:
            return True
    return False
