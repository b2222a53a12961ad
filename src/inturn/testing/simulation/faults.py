"""Which faults there are, and the seeded choice of when each strikes."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from random import Random

from inturn.core.errors import InvalidValue

KINDS = {
    "crash": "a Lambda dies just before or just after a call",
    "zombie": "a Lambda starts late or freezes at a call, and overlaps the one that takes its place",
    "lost_response": "a call takes effect, and its caller hears a time-out or a server error",
    "late_request": "a call times out, and takes effect seconds or minutes later",
    "conflict": "a write meets another transaction",
    "throttle": "a call or an invocation is throttled, at times until the SDK gives up",
    "unprocessed_keys": "a batch read leaves keys out, and a query returns a short page",
    "torn_read": "a batch read sees its items at two different moments",
    "index_lag": "indexes and eventual reads are behind the table",
    "partial_batch": "some entries of a batch fail while later ones succeed",
    "lost_ack": "a message that was handled is not deleted",
    "duplicate": "a send arrives again after the five minutes of deduplication",
    "resend": "some of a caller's messages are sent again, packed differently",
    "early_timer": "a delayed message or a schedule comes early",
    "late_timer": "a delayed message or a schedule comes late, or twice",
}

_RATES = (0.02, 0.05, 0.1)
_BUDGETS = (5, 20, 60)
# These get few chances in a run, so each chance counts for more.
_SELDOM_POSSIBLE = ("lost_ack", "resend", "early_timer", "late_timer", "index_lag")


@dataclass(frozen=True, kw_only=True)
class Faults:
    """Narrows what a seed may choose.

    `kinds` are the faults that strike; by default each seed picks its own. `most` is how many strike before
    the system heals. With `caller_errors`, a workload's own calls can fail until they raise StoreError.
    """

    kinds: Collection[str] | None = None
    most: int | None = None
    caller_errors: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.kinds, str) or not set(self.kinds or ()) <= KINDS.keys():
            raise InvalidValue(f"`kinds` is a list of some of {', '.join(KINDS)}; not {self.kinds!r}")


class Storm:
    """The faults of one run. A few kinds at a high rate find more than all kinds at a low one."""

    def __init__(self, faults: Faults, random: Random) -> None:
        self.random = random
        self.caller_errors = faults.caller_errors
        self.struck: Counter[str] = Counter()
        share = random.choice((0.25, 0.5, 1))
        chosen = [kind for kind in KINDS if random.random() < share] if faults.kinds is None else faults.kinds
        self._rates = {
            kind: random.choice(_RATES) * (3 if kind in _SELDOM_POSSIBLE else 1)
            for kind in KINDS
            if kind in chosen
        }
        # Drawn even if unused, so that `most` changes nothing before its end.
        budget = random.choice(_BUDGETS)
        self._left = budget if faults.most is None else faults.most

    def heal(self) -> None:
        self._left = 0

    def draw(self, *kinds: str) -> str | None:
        """The one of these faults that strikes now, if any."""
        if self._left <= 0:
            return None
        roll = self.random.random()
        for kind in kinds:
            roll -= self._rates.get(kind, 0)
            if roll < 0:
                self._left -= 1
                self.struck[kind] += 1
                return kind
        return None
