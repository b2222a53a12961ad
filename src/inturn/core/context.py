"""What a handler sees of its turn, and where its sends and timers gather until the turn commits."""

from __future__ import annotations

from collections.abc import Callable
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import Any, Protocol

from msgspec import Struct

from inturn.core import ids, limits, origins
from inturn.core.cron import Cron, first_due
from inturn.core.errors import InturnError, InvalidValue, Refused
from inturn.core.events import REFUSED, Outlet, Publishing
from inturn.core.handlers import HandlerSpec, Message
from inturn.core.outcomes import Outcome, dump_refusal
from inturn.core.pending import Pending, with_pending
from inturn.core.records import (
    SECOND,
    ActorRecord,
    Call,
    Envelope,
    Json,
    OutcomeRecord,
    PendingReply,
    Ref,
    ThenOn,
    as_datetime,
)
from inturn.core.throttles import Throttle
from inturn.core.values.forms import plain

# A length of time, as a timedelta or seconds, or the moment at which it ends.
Delay = timedelta | float | datetime


_DAY = 24 * 3600 * SECOND


@lru_cache(maxsize=8)
def _day(number: int) -> date:
    return as_datetime(number * _DAY).date()


def due_time(now: int, after: Delay) -> int:
    """When a message that is sent `now` is due. A negative delay, or a time in the past, counts as no delay."""
    if isinstance(after, Cron):
        raise InvalidValue("only a named timer can recur: use self.ctx.set_timer(name, message, Cron(...))")
    if isinstance(after, datetime):
        if after.utcoffset() is None:
            raise InvalidValue(
                f"the time {after} has no time zone, so each machine would read it differently. "
                'Give it one, such as tzinfo=UTC or tzinfo=ZoneInfo("Europe/Berlin")'
            )
        after = after - as_datetime(now)
    seconds = after.total_seconds() if isinstance(after, timedelta) else after
    if not isinstance(seconds, int | float) or seconds != seconds or type(seconds) is bool:
        raise InvalidValue(f"`after` must be a timedelta, a number of seconds or a datetime, not {after!r}")
    limits.DELAY.check(seconds)
    return now + round(max(seconds, 0) * SECOND)


def not_a_message(value: object) -> TypeError:
    return TypeError(
        f"expected a message, not {value!r:.80}. "
        "Build one on the class, with the key first: Type.handler(key, ...)"
    )


class AppServices(Protocol):
    """What a turn needs of its app. `Catalog` provides it."""

    outlets: list[Outlet]
    keeps_events: bool
    throttles: dict[str, Throttle]

    def outlets_of(self, type: str) -> list[Outlet]: ...
    def first_name(self, message: Envelope) -> str: ...
    def resources(self) -> Any: ...
    def handler(self, type: str, name: str, /) -> HandlerSpec: ...
    def outcome(self, record: OutcomeRecord) -> Outcome: ...
    def dump_reply(self, type: str, handler: str, reply: object) -> Json: ...
    def initial_state(self, type: str) -> dict[str, Any]: ...


class Context(Struct, eq=False):
    """The running turn: `self.ctx` in a handler."""

    _app: AppServices
    _store_id: str
    _actor: object
    _record: ActorRecord
    _message: Envelope
    _now: int
    _make_durable: Callable[[], None] | None
    _timers: dict[str, tuple[int, int]] | None
    _pending: dict[str, PendingReply] | None
    _sends: list[Envelope] = []
    _sent_bytes: int = 0
    _deleted: bool = False
    _published: tuple[str, ...] = ()  # the names of its events
    _events: tuple[Json, ...] = ()  # the events themselves, if the app keeps them
    _deferred: bool = False
    _resolved: tuple[OutcomeRecord, ...] = ()

    def __repr__(self) -> str:
        return f"<Context of {self._message.ref}>"

    @property
    def now(self) -> datetime:
        """When this turn began, in UTC."""
        return as_datetime(self._now)

    @property
    def today(self) -> date:
        """The day of `now`, in UTC."""
        return _day(self._now // _DAY)

    @property
    def sent_on(self) -> date:
        """The day on which this turn's message was sent, in UTC."""
        return _day(self._message.sent_at // _DAY)

    @property
    def turn(self) -> int:
        """Which turn of this actor it is, counted from 1, as its receipt shows it. Refused turns count too."""
        return self._record.turns + 1

    @property
    def message_id(self) -> str:
        """The id of this turn's message. It is unique for this actor only; outside, use `idempotency_key`."""
        return self._message.id

    @property
    def handler(self) -> str:
        """The name of the handler that this turn's message calls, as its receipt shows it."""
        return self._message.handler

    @property
    def idempotency_key(self) -> str:
        """For outside calls: unique to this message and this store, and the same in a retry or after a restore."""
        if self._make_durable:
            self._make_durable()
        return origins.idempotency_key(self._store_id, self._message)

    @property
    def resources(self) -> Any:
        """What the app's `resources` factory built, once per process."""
        return self._app.resources()

    @property
    def outcome(self) -> Outcome:
        """In a message that was sent as `then`: how the message before it ended."""
        if self._message.outcome is None:
            raise InturnError("`ctx.outcome` exists only in a message that was sent as `then`")
        return self._app.outcome(self._message.outcome)

    def set_timer(self, name: str, message: Message[Any], after: Delay | Cron) -> None:
        """Deliver a message to this actor later, if this turn commits. Setting a name again replaces its timer.

        Args:
            name: The timer's name, for replacing or cancelling it.
            message: A message to this actor's own key.
            after: Seconds, a `timedelta`, or a `datetime` with a zone. With a `Cron`, the timer recurs until it
                is cancelled or replaced, also after a tick that was refused or became a dead letter.

        Raises:
            InvalidValue: The message is for another actor, or the time has no zone.
            LimitExceeded: The actor has too many timers, or the delay is too long.

        Example:
            self.ctx.set_timer("bill", Plan.bill(self.key), Cron("0 9 1 * *", "Europe/Berlin"))
        """
        name = limits.NAME.check_text(name)
        if not isinstance(message, Message):
            raise not_a_message(message)
        if (message.type, message.key) != (self._message.type, self._message.key):
            raise InvalidValue("a named timer goes to its own actor; for another, use self.send(..., after=)")
        if isinstance(after, Cron):
            replaced = self._timers[name][1] if self._timers and name in self._timers else None
            due, cron = first_due(after, self._now, replaced), (after.expression, after.zone)
        else:
            due, cron = due_time(self._now, after), None
        turn = self._record.turns + 1
        self.cancel_timer(name)
        timers = {**(self._timers or {}), name: (turn, due)}
        limits.TIMERS.check(len(timers))
        sent = self._add_send(message, None, due)
        sent.timer, sent.cron = (name, turn), cron
        self._timers = timers

    def cancel_timer(self, name: str) -> None:
        """Make a timer have no effect, if this turn commits.

        Args:
            name: As given to `set_timer`. If there is no such timer, nothing happens.
        """
        name = plain(name)
        if self._timers and name in self._timers:
            self._timers = {other: timer for other, timer in self._timers.items() if other != name} or None
            for sent in [sent for sent in self._sends if sent.timer and sent.timer[0] == name]:
                self._sends.remove(sent)
                self._sent_bytes -= _wire_size(sent, len(sent.args.encode()))

    def delete(self) -> None:
        """Go back to the initial state and cancel the named timers. Receipts and the turn count stay.

        Every pending reply is refused as `erased`.
        """
        self._actor.__dict__ = self._app.initial_state(self._message.type)
        self._deleted = True
        for name in self._timers or ():
            self.cancel_timer(name)
        for id in self._pending or ():
            self.resolve(Pending(id), Refused("erased"))

    def defer(self) -> Pending:
        """Leave this message's outcome to a later turn of this actor.

        The turn commits as usual, but what the handler returns is not used. The receipt reads `deferred`, and
        callers and the message's `then` go on waiting until `resolve` is called.

        Returns:
            What to pass to `resolve`. Keep it in the state.

        Raises:
            Refused: As `too_many_waiting`, if the actor has too many pending replies.

        Example:
            ```python
            class Approval(Actor):
                waiting: Pending | None = None

                @handler
                def request(self) -> bool | Pending:  # callers get a bool
                    self.waiting = self.ctx.defer()
                    return self.waiting

                @handler
                def decide(self, yes: bool) -> None:
                    if self.waiting:
                        self.ctx.resolve(self.waiting, yes)
                        self.waiting = None
            ```
        """
        if not self._deferred:
            self._pending, self._deferred = with_pending(self._pending, self._message), True
        return Pending(self._message.id)

    def resolve(self, pending: Pending, outcome: object = None) -> None:
        """Give a deferred message of this actor its outcome, and send its `then`, if this turn commits.

        Args:
            pending: What `defer` returned.
            outcome: The reply, as that message's handler declares it, or a `Refused`. A refusal undoes nothing.

        Raises:
            InvalidValue: The reply does not fit, or `pending` has been resolved already.
            LimitExceeded: The outcome is too large. It counts towards the size of the turn's sends.
        """
        self._resolve(pending, outcome)

    def _resolve(self, pending: Pending, outcome: object, args: Json = "null") -> None:
        """`args` are for the event of a refusal. A pending reply does not keep them, but a workflow does."""
        type, key = self._message.type, self._message.key
        left, pending = dict(self._pending or {}), plain(pending)
        if not isinstance(pending, str) or pending not in left:
            raise InvalidValue(
                f"{type} {key!r} has no pending reply {pending!r:.80}: it was resolved already, or it is not "
                "what `ctx.defer()` returned for this key"
            )
        # Rule: a reply is resolved once, because resolving takes it off the actor's record.
        # Test: test_a_reply_is_resolved_once[file]
        reply = left.pop(pending)
        ref, sends = Ref(type, key, pending), []
        origin = reply.origin or ids.digest(*ref)  # format 2 kept none
        if isinstance(outcome, Refused):
            record = OutcomeRecord(ref, reply.handler, "refused", dump_refusal(outcome))
            turn = self._publishing(Envelope(type, key, reply.handler, args, self._now, pending), origin)
            sends = turn.refused(self._app.outlets_of(type), record.result)
        else:
            record = OutcomeRecord(
                ref, reply.handler, "done", self._app.dump_reply(type, reply.handler, outcome)
            )
        events, size = (REFUSED,) if sends else (), len(record.result.encode())
        if reply.then:
            sends.append(
                reply.then.following(record, self._now, self._message.hops + 1, origins.of_then(origin))
            )
            size *= 2  # the `then` message carries a copy
        self._add_all(sends, size + limits.SEND_OVERHEAD_BYTES)
        self._published += events
        self._pending, self._resolved = left or None, (*self._resolved, record)

    def publish(self, event: object, *, name: str | None = None) -> None:
        """Deliver an event to the app's outbound links, if this turn commits. With no such link, do nothing.

        Args:
            event: A dataclass, a Pydantic model or a Struct, named after its class, or a dict, named after
                the handler.
            name: Another name for the event.

        Raises:
            InvalidValue: The event or its name cannot be sent.
            LimitExceeded: The turn sends too much.
        """
        self._publish(event, name)

    def _publish(self, event: object, name: str | None, step: str = "") -> None:
        """`step` is the origin of the workflow's step that publishes, if one does."""
        app = self._app
        outlets = app.outlets and app.outlets_of(self._message.type)
        if not (outlets or app.keeps_events):
            return
        turn = self._publishing(self._message, step or origins.origin_of(self._message))
        name, args = turn.published(event, name, is_step=bool(step))
        self._add_all(turn.sends(outlets, args))
        self._published += (name,)
        if app.keeps_events:
            self._events += (args.decode(),)

    def _publishing(self, message: Envelope, origin: str) -> Publishing:
        return Publishing(self._store_id, message, origin, self._record.turns + 1, self._now, self._published)

    def _add_all(self, sends: list[Envelope], other_bytes: int = 0) -> None:
        """Add all of these sends, or none if they would pass a limit."""
        size = (
            self._sent_bytes + other_bytes + sum(_wire_size(sent, len(sent.args.encode())) for sent in sends)
        )
        limits.SENDS.check(len(self._sends) + len(sends))
        limits.SENDS_SIZE.check(size)
        self._sends += sends
        self._sent_bytes = size

    def _send(
        self,
        message: Message[Any],
        after: Delay | None,
        then: Message[Any] | None,
        then_on: ThenOn,
        step: str = "",
    ) -> None:
        """`step` is the origin of the workflow's step that sends, if one does."""
        if then_on != "final" and then_on != "first":
            raise InvalidValue(f'`then_on` is "final" or "first", not {then_on!r:.80}')
        due = 0 if after is None else due_time(self._now, after)
        sent = self._add_send(message, then, due if due > self._now else 0)
        if then is not None and then_on == "final":
            sent.then_on = "final"
        if step:  # after a restore, the run may take another path, on which this step is another call
            sent.origin = ids.digest(step, sent.type, self._app.first_name(sent))

    def _add_send(self, message: Message[Any], then: Message[Any] | None, due: int) -> Envelope:
        if type(message) is not Message:
            raise not_a_message(message)
        sent = Envelope(
            message.type, message.key, message.handler, message._args, self._now, "", self._message.hops + 1
        )
        size = self._sent_bytes + _wire_size(message, message._size)
        if then is not None:
            if not isinstance(then, Message):
                raise not_a_message(then)
            limits.MESSAGE.check(message._size + then._size)
            size += _wire_size(then, then._size)
            sent.then = Call(then.type, then.key, then.handler, then._args)
        if due:
            limits.DELAYED_SENDS.check(1 + sum(1 for other in self._sends if other.due))
            sent.due, sent.hops = due, 0
        if size > _MOST_BYTES or sent.hops > _MOST_HOPS or len(self._sends) >= _MOST_SENDS:
            self._check_hops(sent.hops)
            limits.SENDS.check(len(self._sends) + 1)
            limits.SENDS_SIZE.check(size)
        self._sent_bytes = size
        self._sends.append(sent)
        return sent

    def _check_hops(self, hops: int) -> None:
        # Rule: a handler that may not be skipped finishes what another began, so it has far more hops.
        # Test: test_the_limit_on_hops_stops_no_transaction_that_has_begun
        if not self._app.handler(self._message.type, self._message.handler).options.skippable:
            limits.HOPS_TO_FINISH.check(hops)
            return
        limits.HOPS.check(hops)


# Copies of the limits, because every send checks them and a global is quicker to read.
_MOST_BYTES, _MOST_HOPS, _MOST_SENDS = limits.SENDS_SIZE.most, limits.HOPS.most, limits.SENDS.most


def _wire_size(message: Message[Any] | Envelope, args_bytes: int) -> int:
    """What a send counts towards the limit on the size of a turn's sends."""
    names = f"{message.type}{message.key}{message.handler}"
    return args_bytes + len(names.encode()) + limits.SEND_OVERHEAD_BYTES
