"""What a store still does while it closes, and for how long.

A job that is abandoned runs again at the next start, and repeats its outside call. So a close launches jobs only at
first, and then waits for those that it has launched. Every wait has a limit, since a handler may hang.
"""

import math
import time

# In seconds from the start of the close.
LAUNCH_WITHIN = 2.5  # blocking and async turns start
FINISH_WITHIN = 5.0  # other turns start
WAIT_FOR_JOBS = 10.0  # that were under way already
WAIT_FOR_LATE_JOBS = 60.0  # that started during the close
# A close in a hurry, as after Ctrl-C, starts nothing.
WAIT_FOR_JOBS_IN_A_HURRY = 3.0
# Async jobs that still run then are cancelled, and get this long to be reported.
WAIT_FOR_CANCELLED_JOBS = 3.0
# After all that, the loop's thread gets this long to end. It does not end if a plain handler hangs.
WAIT_FOR_THE_LOOP, WAIT_FOR_THE_LOOP_IN_A_HURRY = 5.0, 2.0


class Closing:
    """Any thread may call `begin`."""

    def __init__(self) -> None:
        #: The seqs of the jobs that were launched during the close, and still run.
        self.late_jobs: set[int] = set()
        self._began = math.inf
        self._finish = True

    def begin(self, *, finish: bool) -> None:
        self._finish = finish
        self._began = time.monotonic()

    @property
    def is_under_way(self) -> bool:
        return self._began < math.inf

    @property
    def launches_jobs(self) -> bool:
        return self._is_within(LAUNCH_WITHIN, in_a_hurry=0)

    @property
    def takes_turns(self) -> bool:
        return self._is_within(FINISH_WITHIN, in_a_hurry=0)

    def goes_on(self, *, has_jobs: bool) -> bool:
        """Whether the loop may still work, or wait for its jobs."""
        # Rule: a close waits for the jobs that it has itself launched.
        # Test: test_a_close_waits_for_a_job_that_it_has_launched
        seconds = WAIT_FOR_LATE_JOBS if self.late_jobs else WAIT_FOR_JOBS
        return self.takes_turns or (
            has_jobs and self._is_within(seconds, in_a_hurry=WAIT_FOR_JOBS_IN_A_HURRY)
        )

    @property
    def seconds_for_the_loop(self) -> float:
        return WAIT_FOR_THE_LOOP if self._finish else WAIT_FOR_THE_LOOP_IN_A_HURRY

    def _is_within(self, seconds: float, *, in_a_hurry: float) -> bool:
        return time.monotonic() - self._began < (seconds if self._finish else in_a_hurry)
