"""How long a cycle may go on.

A long cycle is fast, because many turns share its commit. But it holds the file's write lock, and it delays every
reply. So it goes on only while its turns are quick and nobody waits for it.

A cycle has two parts, first for the stored messages and then for the new ones. Each part has time of its own, so
neither a backlog nor a stream of callers can keep the other from running.
"""

from inturn.core.records import SECOND
from inturn.engines.sqlite.state import RunnerState

# If nobody waits, a part gets CYCLE_TIME, and TIME_PER_TURN more for each turn, up to its longest time.
CYCLE_TIME = SECOND // 20
TIME_PER_TURN = SECOND // 2000
LONGEST_STORED, LONGEST_CYCLE = SECOND // 4, 5 * SECOND
# If somebody waits, stored messages get only this long.
STORED_SHARE = SECOND // 50
# New messages then get CYCLE_TIME, and this much for each. Ending sooner would gain nothing, because it takes
# about as long to put them in the mailbox and to read them again.
TIME_PER_NEW_MESSAGE = SECOND // 40_000
# On a busy machine a part's time may pass with no turn at all. So nobody's waiting ends it before this many.
FEWEST_TURNS = 16


class Budget:
    """The time of the current part of a cycle."""

    def __init__(self, state: RunnerState, now: int) -> None:
        self._state = state
        self._cycle_ends = now + LONGEST_CYCLE
        self.turns = 0  # in this part
        self.started = self._longest = self._share_ends = now
        #: Until this time, `is_spent` need not be asked.
        self.safe_until = now
        self._someone_waits = False

    def start_stored(self, *, someone_waits: bool) -> None:
        self._start(LONGEST_STORED, STORED_SHARE, someone_waits)

    def start_new(self, count: int, *, someone_waits: bool) -> bool:
        """Returns whether the cycle has any time left."""
        self._start(LONGEST_CYCLE, CYCLE_TIME + count * TIME_PER_NEW_MESSAGE, someone_waits)
        return self.started <= self._cycle_ends

    def _start(self, longest: int, share: int, someone_waits: bool) -> None:
        self.started = now = self._state.clock()
        self.turns, self._someone_waits = 0, someone_waits
        self._longest, self._share_ends = min(now + longest, self._cycle_ends), now + share
        self.safe_until = now + min(share, CYCLE_TIME)

    def has_room_for_a_round(self) -> bool:
        """A round that the cycle's end cuts short has read messages for nothing, so none starts near that end."""
        return not self.is_spent() and self._state.clock() < self._longest - CYCLE_TIME

    def is_spent(self) -> bool:
        state = self._state
        now = state.clock()
        end = min(self.started + CYCLE_TIME + self.turns * TIME_PER_TURN, self._longest)
        if not self.started <= now <= end:  # a clock that was set back ends it too
            return True
        self.safe_until = min(end, max(self._share_ends, now + TIME_PER_TURN))
        # Rule: a cycle that has had its share of time ends when somebody waits for it.
        # Test: test_a_long_cycle_ends_when_somebody_waits_for_it[quick turns]
        return (
            now > self._share_ends
            and self.turns >= FEWEST_TURNS
            and (self._someone_waits or state.others_wait() or state.schedule.next_alarm() <= now)
        )
