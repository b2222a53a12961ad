"""All or none over several keys: what transactions and orders share.

Each account or product is its own actor, so a change to several of them has two phases.

1. Reserve. One key after another sets its part aside, or refuses. The keys are asked in sorted order, so two
   operations cannot each reserve what the other needs and both be refused.
2. Finish. If every key has reserved its part, each is told to book it, which it cannot refuse. After a
   refusal, a failure or the timeout, those that have reserved are told to release.

A reservation that succeeds after the operation has given up is released at once.

One actor may have several operations under way, such as two reversals of a transaction. Each is an *action* with a
number. Action 0 is the first: the post, or the order's reservation. What is stored calls an action
`run`: the fields `runs` and `last_run`, and that argument of the handlers.
"""

import datetime as dt
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Annotated, Any, Self

import msgspec
from msgspec import Struct

from inturn import Actor, Added, LimitExceeded, Message, Pending, Refused, handler

DEFAULT_TIMEOUT = 600.0

# The messages of the second phase leave in one turn, and must never fail on the limits of a turn. So their size
# is estimated before anything is reserved.
_LARGEST_MESSAGE = 60_000
_LARGEST_FINISH = 190_000
_MESSAGE_OVERHEAD = 480  # field names, a date, the confirmation, and the framing of both
# Actions are kept in the state, whose size is limited too. Each may yet get a refusal.
_LARGEST_ACTIONS = 170_000
_ROOM_FOR_A_REFUSAL = 2_000
_LARGEST_DETAILS = 1_000

Lines = list[tuple[str, Decimal]]  # the keys to ask, in order, and what each sets aside


class Refusal(Struct):
    """A `Refused` that is kept in a state. Details are stored as plain JSON, so the Decimals are listed."""

    code: str
    details: dict[str, Any] = {}
    decimals: list[str] = []

    @classmethod
    def of(cls, refused: Refused, **where: str) -> Self:
        details = refused.details
        if _size(details) > _LARGEST_DETAILS:  # only a subclass's rule can give so much
            details = {}
        decimals = [
            name for name, value in details.items() if isinstance(value, Decimal) and name not in where
        ]
        return cls(refused.code, where | msgspec.to_builtins(details) | where, decimals)

    def error(self) -> Refused:
        return Refused(
            self.code, **self.details | {name: Decimal(self.details[name]) for name in self.decimals}
        )


class Action(Struct):
    """An operation whose callers wait for its outcome."""

    callers: list[Pending]
    unconfirmed: int = 0  # how many keys have yet to book or release their part
    refusal: Refusal | None = None


class Reserver(Actor, on_failure="halt", erasable=False):
    """The two phases. A subclass says what to reserve and which messages do it."""

    __web__ = "inturn.apps.keeping.web:Statements"

    runs: Annotated[dict[int, Action], Added] = {}
    last_run: Annotated[int, Added] = 0

    # What a subclass provides

    def _progress(self, action: int) -> tuple[Lines, int] | None:
        """An action's lines and how many of them are reserved, or None if it is not in the first phase."""
        raise NotImplementedError

    def _count_reserved(self, action: int) -> None:
        """Add one to the count that `_progress` gives."""
        raise NotImplementedError

    def _send_reserve(self, action: int, key: str, amount: Decimal) -> None:
        """Ask one key. Its answer must lead to `_on_reserved` or `_give_up`."""
        raise NotImplementedError

    def _on_all_reserved(self, action: int) -> None:
        """End the first phase, and call `_finish`."""
        raise NotImplementedError

    def _on_refused(self, action: int, key: str, refused: Refused, reserved: Lines) -> None:
        """End the first phase, and call `_finish` to release what is `reserved`."""
        raise NotImplementedError

    def _close(self, action: int) -> object:
        """Forget an action that has ended, and return the reply that its callers get if it has succeeded."""
        return None

    def _needs_reservations(self, action: int) -> bool:
        """Whether what an action has reserved is meant to stay so for now."""
        return self._progress(action) is not None

    # The first phase

    def _start(self, action: int, time_limit: dt.timedelta) -> None:
        self.ctx.set_timer(_timer(action), type(self)._time_out(self.key, action), time_limit)
        self._reserve_next(action)

    def _on_reserved(self, action: int, release: Iterable[Message[None]]) -> None:
        """Go on after a key has reserved its part. `release` would undo that."""
        if self._progress(action) is None:
            # Rule: a reservation that succeeds after its operation has given up is released.
            # Test: test_a_reservation_after_the_timeout_is_released
            for message in release:
                self.send(message)
        else:
            self._count_reserved(action)
            self._reserve_next(action)

    def _reserve_next(self, action: int) -> None:
        lines, reserved = self._progress(action) or ([], 0)
        if reserved < len(lines):
            self._send_reserve(action, *lines[reserved])
        else:
            self.ctx.cancel_timer(_timer(action))
            self._on_all_reserved(action)

    def _give_up(self, action: int, refused: Refused) -> None:
        if progress := self._progress(action):
            lines, reserved = progress
            self.ctx.cancel_timer(_timer(action))
            self._on_refused(action, lines[reserved][0], refused, lines[:reserved])

    @handler(name="time_out", skippable=False)
    def _time_out(self, run: Annotated[int, Added] = 0) -> None:
        self._give_up(run, Refused("timed_out"))

    # The second phase

    def _finish(self, action: int, messages: Sequence[Message[None]], refusal: Refusal | None = None) -> None:
        """Send the messages that end an action. Its callers get the outcome when all of those have had their turn."""
        if action not in self.runs:  # nobody waits, as for `Order.place`
            for message in messages:
                self.send(message)
            return
        self.runs[action].unconfirmed, self.runs[action].refusal = len(messages), refusal
        for message in messages:
            self.send(message, then=type(self)._confirmed(self.key, action), then_on="final")
        if not messages:
            self._answer(action)

    @handler(name="confirmed", skippable=False)
    def _confirmed(self, run: int) -> None:
        self.runs[run].unconfirmed -= 1
        if not self.runs[run].unconfirmed:
            self._answer(run)

    def _answer(self, action: int) -> None:
        ended, reply = self.runs.pop(action), self._close(action)
        for caller in ended.callers:
            self.ctx.resolve(caller, ended.refusal.error() if ended.refusal else reply)

    # Limits

    def _wait_for(self, action: int, also_kept: object = None) -> Pending:
        """Make this message's caller wait for an action. `also_kept` is what else the state has for its actions."""
        try:
            pending = self.ctx.defer()
        except LimitExceeded:
            raise Refused("too_many_waiting") from None
        self.runs.setdefault(action, Action([])).callers.append(pending)
        if _size((self.runs, also_kept)) + len(self.runs) * _ROOM_FOR_A_REFUSAL > _LARGEST_ACTIONS:
            raise Refused("too_many_waiting")
        return pending

    def _check_fits(self, contents: Iterable[object], code: str) -> None:
        """Refuse unless one turn can send a message for each of these keys with its arguments."""
        sizes = [_size(content) + 2 * _size(self.key) + _MESSAGE_OVERHEAD for content in contents]
        if max(sizes, default=0) > _LARGEST_MESSAGE or sum(sizes) > _LARGEST_FINISH:
            raise Refused(code, why="its keys are too long, or its memo is too long for so many keys")


def _timer(action: int) -> str:
    return f"timeout {action}" if action else "timeout"


def _size(value: object) -> int:
    return len(msgspec.json.encode(value))
