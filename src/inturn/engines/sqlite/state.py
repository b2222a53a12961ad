"""What the runner keeps in memory from one cycle to the next."""

import sqlite3
from collections.abc import Callable
from dataclasses import dataclass, field

from inturn.core.records import Envelope
from inturn.core.turns import Turns
from inturn.engines.sqlite import starts
from inturn.engines.sqlite.cache import Cache
from inturn.engines.sqlite.queries import Queries
from inturn.engines.sqlite.schedule import Schedule
from inturn.engines.sqlite.starts import Job, Jobs


@dataclass(slots=True)
class RunnerState:
    """Made by the Runner, and used by each of its cycles."""

    db: sqlite3.Connection
    queries: Queries
    turns: Turns
    clock: Callable[[], int]
    #: Gives a job to a worker thread or to the event loop.
    launch: Callable[[Job], None]
    #: The most blocking jobs that may run at once.
    threads: int
    cache: Cache
    schedule: Schedule = field(default_factory=Schedule)
    #: The actor types that this process runs, each with the names of its blocking handlers.
    types: dict[str, frozenset[str]] = field(default_factory=dict)
    running: Jobs = field(init=False)
    #: How many more turns have their start recorded even if they do not block. Above 0 after a crash.
    starts_to_record: int = 0
    #: The log's last seq at this runner's latest commit, or -1. A larger one means that another process wrote.
    last_written: int = -1
    #: Whether a caller, a finished job or another process waits for the current cycle to end.
    others_wait: Callable[[], bool] = bool
    #: A store that is closing stops launching jobs, and then stops taking turns.
    launches_jobs: bool = True
    takes_turns: bool = True
    #: What the latest cycle committed that others may wait for: the seqs of older rows that it changed, and one
    #: message for each type that this process does not run.
    changed_rows: list[int] = field(default_factory=list)
    for_others: dict[str, Envelope] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.running = Jobs(self.turns.catalog.awaits)

    def free_places(self, is_async: bool) -> int:
        """How many more async jobs, or blocking ones, may be launched."""
        return (starts.MOST_ASYNC_JOBS if is_async else self.threads) - self.running.count(is_async=is_async)
