"""All or none over several keys: what transactions and orders share.

Each account or product is its own actor, so a change to several of them has two phases.

1. Reserve. One key after another sets its part aside, or refuses. The keys are asked in sorted order, so two
   operations cannot each reserve what the other needs and both be refused.
2. Finish. If every key has reserved its part, each is told to commit it, which it cannot refuse. After a
   refusal, a failure or the timeout, those that have reserved are told to abort.

A reservation that succeeds after the operation has given up is aborted at once. The keys' side of these three steps
is `Keeper._reserve_part`, `_commit_part` and `_abort_part`.

One actor may have several operations under way, such as two reversals of a transaction. Each is an *action* with a
number. Action 0 is the first: the post, or the order's reservation. What is stored calls an action
`run`: the fields `runs` and `last_run`, and that argument of the handlers.

Every step after the first has `skippable=False`, so neither an operator nor the limit on hops can stop it.
"""

import datetime as dt
from collections.abc import Iterable
from decimal import Decimal
from typing import Annotated, Any, Self

import msgspec
from msgspec import Struct

from inturn import Actor, Added, InvalidValue, Message, Pending, Refused, handler
from inturn.apps.keeping.values import ZERO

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
Messages = list[Message[Any]]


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


class Booking(Struct):
    """What an action with a first phase will book, and how far that phase has come."""

    amounts: list[Decimal]  # for each leg or line
    date: dt.date
    memo: str
    reserving: bool = True
    reserved: int = 0  # how many keys have reserved their part
    scales: list[int | None] = []  # what those keys have replied, in order. An account replies with its scale
    force: bool = False


class Action(Struct):
    """An operation that is under way, and who waits for its outcome."""

    callers: list[Pending]
    unconfirmed: int = 0  # how many keys have yet to commit or abort their part
    refusal: Refusal | None = None


class Reserver(Actor, on_failure="halt", erasable=False):
    """The two phases, and the state of each action. A subclass says which keys take part, and builds the messages."""

    __web__ = "inturn.apps.keeping.web:Statements"

    runs: Annotated[dict[int, Action], Added] = {}
    last_run: Annotated[int, Added] = 0
    bookings: dict[int, Booking] = {}  # by action
    unanswered: Annotated[int, Added] = 0  # how many keys were asked by actions that have given up since

    # What a subclass provides

    def _lines(self, action: int) -> Lines:
        raise NotImplementedError

    def _reserve(self, action: int, key: str, amount: Decimal) -> Message[Any]:
        """The message that asks one key."""
        raise NotImplementedError

    def _abort(self, action: int, key: str, amount: Decimal, date: dt.date | None) -> Messages:
        """What undoes that message, if anything must. The action may have ended."""
        raise NotImplementedError

    def _on_all_reserved(self, action: int) -> None:
        """Call `_finish` with the commits."""
        raise NotImplementedError

    def _on_refused(self, action: int, key: str, refused: Refused, aborts: Messages) -> None:
        """Call `_finish` with the aborts and the refusal."""
        raise NotImplementedError

    def _reply(self, action: int) -> object:
        """What an action's callers get if it succeeds."""
        return None

    def _needs_reservations(self, action: int) -> bool:
        """Whether what an action has reserved is meant to stay so for now."""
        return self._is_reserving(action)

    # The first phase

    def _next_action(self) -> int:
        self.last_run += 1
        return self.last_run

    def _is_reserving(self, action: int) -> bool:
        return action in self.bookings and self.bookings[action].reserving

    def _begin(self, action: int, time_limit: dt.timedelta, also_kept: object = None) -> Pending:
        """Start an action whose booking is there, and make this message's caller wait for it."""
        pending = self._wait_for(action, also_kept)
        self.ctx.set_timer(_timer(action), type(self)._time_out(self.key, action), time_limit)
        self._reserve_next(action)
        return pending

    def _reserve_next(self, action: int) -> None:
        booking, lines = self.bookings[action], self._lines(action)
        if booking.reserved < len(lines):
            key, amount = lines[booking.reserved]
            answered = type(self)._answered(self.key, action, amount, booking.date)
            self.send(self._reserve(action, key, amount), then=answered)
        else:
            self._end_first_phase(action)
            self._on_all_reserved(action)

    @handler(name="answered", aliases=["date_answered"], skippable=False)
    def _answered(self, run: int, amount: Decimal = ZERO, date: dt.date | None = None) -> None:
        """Follows each reservation, once that has its final outcome."""
        outcome = self.ctx.outcome
        if outcome.ok:
            self._on_reserved(run, outcome.key, amount, date, outcome.reply)
        elif self._is_reserving(run):
            self._give_up(run, outcome.refusal or Refused("failed"))
        else:
            self._on_late_answer([])

    def _on_reserved(self, action: int, key: str, amount: Decimal, date: dt.date | None, reply: Any) -> None:
        if self._is_reserving(action):
            self.bookings[action].reserved += 1
            self.bookings[action].scales.append(reply)
            self._reserve_next(action)
            return
        # Rule: a reservation that succeeds after its operation has given up is aborted.
        # Test: test_a_reservation_after_the_timeout_is_released
        self._on_late_answer(self._abort(action, key, amount, date))

    def _on_late_answer(self, aborts: Messages) -> None:
        self.unanswered = max(self.unanswered - 1, 0)  # formats 1 and 2 did not count them
        self._finish(self._next_action(), aborts)

    @handler(name="time_out", skippable=False)
    def _time_out(self, run: Annotated[int, Added] = 0) -> None:
        self._stop_waiting(run, Refused("timed_out"))

    def _stop_waiting(self, action: int, refused: Refused) -> None:
        """Give up an action that is in its first phase, although the key that it has asked will still answer."""
        if self._is_reserving(action):
            self.unanswered += 1
            self._give_up(action, refused)

    def _give_up(self, action: int, refused: Refused) -> None:
        self._end_first_phase(action)
        key, _ = self._lines(action)[self.bookings[action].reserved]
        self._on_refused(action, key, refused, self._aborts(action))

    def _end_first_phase(self, action: int) -> None:
        self.bookings[action].reserving = False
        self.ctx.cancel_timer(_timer(action))

    def _aborts(self, action: int) -> Messages:
        booking = self.bookings[action]
        reserved = self._lines(action)[: booking.reserved]
        return [each for key, amount in reserved for each in self._abort(action, key, amount, booking.date)]

    # The second phase

    def _finish(self, action: int, messages: Messages, refusal: Refusal | None = None) -> None:
        """Send the messages that end an action. Its callers get the outcome when all of those have had their turn."""
        ending = self.runs.setdefault(action, Action([]))
        ending.unconfirmed, ending.refusal = len(messages), refusal
        for message in messages:
            self.send(message, then=type(self)._confirmed(self.key, action))
        if not messages:
            self._answer(action)

    @handler(name="confirmed", skippable=False)
    def _confirmed(self, run: int) -> None:
        self.runs[run].unconfirmed -= 1
        if not self.runs[run].unconfirmed:
            self._answer(run)

    def _answer(self, action: int) -> None:
        ended, reply = self.runs.pop(action), self._reply(action)
        self.bookings.pop(action, None)
        for caller in ended.callers:
            self.ctx.resolve(caller, ended.refusal.error() if ended.refusal else reply)

    # Limits

    def _wait_for(self, action: int, also_kept: object = None) -> Pending:
        """Make this message's caller wait for an action. `also_kept` is what else in the state may be large."""
        pending = self._defer(self._reply(action))
        self.runs.setdefault(action, Action([])).callers.append(pending)
        size = _size((self.runs, self.bookings, also_kept))
        if size + len(self.runs) * _ROOM_FOR_A_REFUSAL > _LARGEST_ACTIONS:
            raise Refused("too_many_waiting")
        return pending

    def _defer(self, reply: object) -> Pending:
        """Leave this message's reply to a later turn. A subclass's own handler that cannot give it fails now."""
        spec = type(self).__inturn__.handlers[self.ctx.handler]
        try:
            # Rule: nothing begins whose reply cannot be given, since that would halt its last step.
            # Test: test_a_handler_that_cannot_give_the_outcome_begins_nothing
            spec.reply.dump(reply)
        except InvalidValue as error:
            raise TypeError(
                f"{spec.title} begins an operation whose outcome will be its reply. Return what that call "
                "returns, and give the handler the same return annotation"
            ) from error
        return self.ctx.defer()

    def _check_fits(self, contents: Iterable[object], code: str) -> None:
        """Refuse unless one turn can send a message for each of these keys with its arguments."""
        sizes = [_size(content) + 2 * _size(self.key) + _MESSAGE_OVERHEAD for content in contents]
        if max(sizes, default=0) > _LARGEST_MESSAGE or sum(sizes) > _LARGEST_FINISH:
            raise Refused(code, why="its keys are too long, or its memo is too long for so many keys")


def _timer(action: int) -> str:
    return f"timeout {action}" if action else "timeout"


def _size(value: object) -> int:
    return len(msgspec.json.encode(value))
