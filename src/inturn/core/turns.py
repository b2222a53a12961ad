"""The turn: (an actor's record, its next message) -> (its next record, a receipt or a wait).

    the message                          its record                 comes out as
    -----------------------------------  -------------------------  ---------------------------------
    meets a halted or paused actor       unchanged                  Wait(None)
    is a cancelled or replaced timer     unchanged                  dropped
    is not due, or is backing off        unchanged                  Wait(until)
    was skipped by an operator           no longer halted           skipped
    came with another message's id       unchanged                  dead
    has killed its process too often     halted, if the type halts  dead
    has no place of its throttle         place asked for            Wait(until), see `throttles.py`
    is not understood by this code       state untouched            Wait(until); dead after an hour
    returns                              new state and timers       done, with its sends
    returns after `ctx.defer()`          new state, reply pending   deferred, with its sends
    raises Refused                       state untouched            refused
    raises RetryAfter                    no more failures           Wait(until); dead after a day
    raises anything else                 one more failure           Wait(until); dead at max_attempts

The turn of a `Cron` timer also sets its next tick, however it ends.

An engine commits the record and the receipt together, and only then lets the receipt's sends and reply leave.
"""

from __future__ import annotations

import contextvars
import decimal
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from msgspec import msgpack
from msgspec.structs import asdict, replace

from inturn.core import cron, limits, origins, throttles, tracing
from inturn.core.actor import DEFAULT_ATTEMPTS, ActorSpec
from inturn.core.awaiting import AwaitedTurn
from inturn.core.catalog import Catalog
from inturn.core.codec import encode
from inturn.core.context import Context
from inturn.core.dropped import in_turn, not_awaited
from inturn.core.errors import DefinitionError, InturnError, NotUnderstood, Refused, StoreError
from inturn.core.events import Publishing
from inturn.core.handlers import HandlerSpec
from inturn.core.harmless import harmlessly, is_ctrl_c
from inturn.core.history import ReadHistory, completed
from inturn.core.outcomes import FailureRecord, describe_failure, dump_refusal, load_failure
from inturn.core.pending import refuse_as_reply
from inturn.core.records import (
    SECOND,
    ActorRecord,
    Envelope,
    Json,
    OutcomeRecord,
    ReceiptRecord,
    Status,
    Trouble,
    TurnResult,
    Wait,
    as_datetime,
)
from inturn.core.retry import FIRST_BACKOFF, MOST_ATTEMPTS, Retry, backoff
from inturn.core.state import NeedsHistory
from inturn.core.throttles import SIGNAL
from inturn.core.timers import is_cancelled, timers_after

if TYPE_CHECKING:
    from concurrent.futures import Future

OnError = Callable[[Envelope, BaseException], None]

# For async and blocking handlers. Their back-offs add up to 48 minutes, so a short outage needs no operator.
ATTEMPTS_OUTSIDE = 20
# A crash may not be this message's fault, so it gets this many extra starts before it is a dead letter.
EXTRA_STARTS = 5
# How long a message waits for code that understands it. That is long enough to finish or undo a deploy,
# during which old and new code both run.
WAIT_FOR_CODE = 3600 * SECOND
LONGEST_BACKOFF_FOR_CODE = 30 * SECOND

_LARGEST_REPLY = limits.REPLY.most
_encode_quickly = msgpack.Encoder().encode  # it refuses what JSON refuses, and has nothing to escape
_NO_TROUBLE = Trouble("")
_EXACT = decimal.Context(prec=limits.DECIMAL_DIGITS, rounding=decimal.ROUND_HALF_EVEN)
# Each turn runs in a copy of these, so that its decimal settings and context variables end with it.
_TURN_VARIABLES = contextvars.Context()
_TURN_VARIABLES.run(in_turn.set, True)


def refuse_inside_a_turn() -> None:
    if in_turn.get():
        raise InturnError(
            "a handler cannot use an open system: it must never wait for another actor. "
            "Use self.send(message), with then= to hear the outcome"
        )


class Turns:
    """Takes the turns of one app on one store. Safe to share between threads.

    `on_error` hears of each exception that makes a message fail or wait, and what it raises is ignored.
    `read_history` is called once for an actor whose stored state lacks a `FromHistory` field. Only a store that
    starts empty can do without it.
    """

    def __init__(
        self,
        catalog: Catalog,
        store_id: str,
        on_error: OnError,
        *,
        read_history: ReadHistory | None = None,
    ) -> None:
        self.catalog = catalog
        self.store_id = store_id
        self._read_history = read_history
        # Rule: an error in reporting a failure changes nothing.
        # Test: test_an_error_in_on_error_changes_nothing
        self._on_error: OnError = lambda message, error: harmlessly(on_error, message, error)
        self._run = tracing.traced(cast(tracing.Run, self._handle))  # `take` gives it no async handler
        self._run_async = tracing.traced_async(self._handle_async)
        self._may_await = catalog.has_async_handlers
        #: The store's time, for an engine in which it passes during a turn.
        self.clock: Callable[[], int] | None = None
        #: Is given a message to send as a throttled handler starts or runs, on any thread. It must not block.
        self.tell: Callable[[Envelope], object] | None = None

    def take(
        self, record: ActorRecord, message: Envelope, now: int, make_durable: Callable[[], None] | None = None
    ) -> TurnResult:
        """Take the turn of `message`, which has no receipt yet. It raises nothing but a real Ctrl-C.

        An engine that runs a message before storing it passes `make_durable`, which is called before the
        handler learns its idempotency key.
        """
        if step := self.without_running(record, message, now, is_started=True):
            return step
        if self._may_await and self.catalog.awaits(message):
            if make_durable:  # now, because the handler will run on another thread
                make_durable()
            return self.finish(self.start(record, message, now), record, message, now)
        if record.trouble and record.trouble.place:
            return self._take_with_place(record, message, now, make_durable)
        return _TURN_VARIABLES.copy().run(self._run, record, message, now, make_durable)

    def _take_with_place(
        self, record: ActorRecord, message: Envelope, now: int, make_durable: Callable[[], None] | None
    ) -> TurnResult:
        self.prepare()
        if late := self._use_place(record, message, now):
            return late
        with throttles.renewing(record, self.tell, self.clock):
            result = _TURN_VARIABLES.copy().run(self._run, record, message, now, make_durable)
        return throttles.leaving(record, result, now)

    def prepare(self) -> None:
        """Build the resources, so that they do not delay a start that a throttle counts. A turn reports any error."""
        if self.catalog.built.factory:
            harmlessly(_TURN_VARIABLES.copy().run, self.catalog.resources)

    def _use_place(self, record: ActorRecord, message: Envelope, now: int) -> TurnResult | None:
        """The last step before a handler. If it has a throttle, this tells of its start, or finds it too late."""
        if not (throttle := self.catalog.throttle_of(message)):
            return None
        now = self.clock() if self.clock else now
        if late := self.without_running(record, message, now, is_started=True):
            return late
        if self.tell:
            for note in throttles.started(record, throttle, now):
                self.tell(note)
        return None

    def start(self, record: ActorRecord, message: Envelope, now: int) -> Future[TurnResult]:
        """Start the turn of an async handler on the event loop, and return at once.

        The message must be durable, and `without_running` must have returned None for it.
        """
        return self.catalog.event_loop().start(self._run_async(record, message, now), _TURN_VARIABLES.copy())

    def finish(
        self, started: Future[TurnResult], record: ActorRecord, message: Envelope, now: int
    ) -> TurnResult:
        """Wait for a turn that `start` began. Not for one that its engine has interrupted in order to close."""
        try:
            return self.catalog.event_loop().wait(started)
        except (
            Exception
        ) as error:  # other code has cancelled it. As a failure, it cannot repeat without limit
            return throttles.leaving(record, self._failed(record, message, now, error), now)

    def without_running(
        self, record: ActorRecord, message: Envelope, now: int, *, is_started: bool = False
    ) -> TurnResult | None:
        """What comes of `message` if its handler is not to run now; otherwise None.

        `is_started` says that a start which `record` counts is this one, and not that of a process which died.
        """
        if message.handler == SIGNAL:
            return throttles.signalled(record, message, now, self.catalog.throttles)
        if step := self._held_back(record, message, now):
            return throttles.leaving(record, step, now, has_ended=is_started)
        if self.catalog.throttles and (throttle := self.catalog.throttle_of(message)):
            trouble = _trouble(record, message)
            timeout = self.catalog.handler(message.type, message.handler).options.timeout
            return throttles.before_start(
                record, trouble, message, throttle, timeout, now, is_started=is_started
            )
        return None

    def _held_back(self, record: ActorRecord, message: Envelope, now: int) -> TurnResult | None:
        # Rule: a paused actor takes no turn.
        # Test: test_a_paused_key_keeps_its_messages_and_timers_in_order[file]
        if record.paused or (record.halted and record.halted != message.id):
            return record, Wait(None)
        if message.timer and is_cancelled(record, message):
            return record, ReceiptRecord(message, "dropped", 0, now)
        trouble = _trouble(record, message) if record.trouble else _NO_TROUBLE
        if now < message.due or now < trouble.retry_at:
            return record, Wait(max(message.due, trouble.retry_at))
        if message.skip:
            why_not = why_not_skip(self.catalog, message)  # the operator's copy of the app may be older
            return self._skip(record, message, now, why_not)
        # Rule: a message that came under another's id runs only if an operator retries it.
        # Test: test_a_conflict_that_nobody_hears_of_is_a_dead_letter_that_halts_nothing
        if message.conflict and not message.revived_at:
            error = (
                f"IdConflict: it was sent with the id {message.conflict!r}, which belongs to another message, so "
                "it did not run. A retry runs it as well"
            )
            return self._end(record, message, now, "dead", _failure(FailureRecord(error)))
        if trouble.starts and trouble.starts > self.most_starts(message.type, message.handler):
            error = f"its process died or timed out {trouble.starts - 1} times while it ran"
            return self._end(
                record, message, now, "dead", _failure(FailureRecord(error, "", trouble.starts - 1))
            )
        return None

    def most_starts(self, type: str, handler: str = "") -> int:
        return self._attempts(type, handler, DEFAULT_ATTEMPTS)[0] + EXTRA_STARTS

    def _attempts(self, type: str, handler: str, if_slow: int) -> tuple[int, Retry | None]:
        """How often a message may fail, and its handler's own back-off if it has one.

        `if_slow` is the default for an async or blocking handler.
        """
        if (spec := self.catalog.types.get(type)) is None:
            return MOST_ATTEMPTS, None
        retry = spec.handlers[handler].options.retry if handler in spec.handlers else None
        default = if_slow if handler in spec.blocking else DEFAULT_ATTEMPTS
        return (retry.attempts if retry else None) or spec.max_attempts or default, retry

    def count_start(self, record: ActorRecord, message: Envelope) -> ActorRecord:
        """The record to commit before running a message that may kill its process: it counts one start.

        A turn that ends, in any way, sets the count to zero. So only the starts that never ended add up.
        """
        trouble = throttles.with_start(_trouble(record, message))
        return replace(record, trouble=replace(trouble, starts=trouble.starts + 1))

    def _handle(
        self, record: ActorRecord, message: Envelope, now: int, make_durable: Callable[[], None] | None
    ) -> TurnResult | AwaitedTurn:
        """Take a whole turn. That of an async handler is only begun, and `_handle_async` goes on with it."""
        decimal.setcontext(_EXACT.copy())
        try:
            try:
                spec = self.catalog.types.get(message.type) or self.catalog.actor(message.type)
                handler = spec.handlers.get(message.handler) or self.catalog.handler(
                    message.type, message.handler
                )
                args = asdict(handler.args.load(message.args))
                try:
                    fields, unknown = spec.state.load(record)
                except NeedsHistory:
                    record = self._completed(spec, message.key, record)
                    fields, unknown = spec.state.load(record)
                tick = cron.next_tick(message, record.turns + 1, now) if message.cron else None
            except NotUnderstood as error:
                return self._not_understood(record, message, now, error)
            except Exception as error:
                text = f"the arguments or the state do not fit {message.type}.{message.handler}: {error}"
                return self._not_understood(record, message, now, NotUnderstood(text))

            actor = object.__new__(spec.cls)
            timers = timers_after(record, message, tick) if message.timer else record.timers
            actor.__dict__, actor.key = fields, message.key
            actor._ctx = ctx = Context(
                self.catalog, self.store_id, actor, record, message, now, make_durable, timers, record.pending
            )
            if tick:  # it is set before the handler runs, which can then cancel or replace it like any timer
                ctx._add_all([tick])
            if handler.is_async:
                returned = partial(self._returned, spec, handler, ctx, unknown)
                return AwaitedTurn(handler, actor, ctx, args, returned, partial(self._refused, ctx))
            try:
                reply = handler.function(actor, **args)
            except Refused as refused:
                return self._refused(ctx, refused)
            finally:
                actor._ctx = None
            return self._returned(spec, handler, ctx, unknown, reply)
        # Rule: whatever is raised at any step of a turn is the failure of that message alone.
        # Test: test_any_error_becomes_a_dead_letter_that_names_its_class[SystemExit]
        except BaseException as error:
            if is_ctrl_c(error):
                raise
            return self._failed(record, message, now, error)

    def _completed(self, spec: ActorSpec, key: str, record: ActorRecord) -> ActorRecord:
        """The turn stores this record however it ends, so the history is read only once."""
        if self._read_history is None:
            raise NotUnderstood(f"this {spec.name} needs its history, which this engine does not read")
        try:
            return completed(self.catalog, spec, key, record, self._read_history)
        except StoreError as error:  # the message waits, and uses no attempt
            raise NotUnderstood(
                f"this {spec.name} needs its history, which cannot be read now: {error}"
            ) from error

    async def _handle_async(self, record: ActorRecord, message: Envelope, now: int) -> TurnResult:
        # Each step gives what it raised as a value, so only the engine's own cancellation gets out of here.
        problem = await self.catalog.built.prepare()
        if problem is None and (late := self._use_place(record, message, now)):
            return late
        step = self._handle(record, message, now, None) if problem is None else problem
        if type(step) is AwaitedTurn:
            with throttles.renewing(record, self.tell, self.clock):
                step = await step.run(self.catalog.event_loop())
        if isinstance(step, BaseException):
            if is_ctrl_c(step):  # in a simulation, whose event loop is on the main thread
                raise step
            step = self._failed(record, message, now, step)
        # Rule: a place is given back however its handler ends.
        # Test: test_every_attempt_takes_a_place_and_gives_it_back
        if throttles.place_of(record):
            return throttles.leaving(record, step, now)
        return step

    def _refused(self, ctx: Context, refused: Refused) -> TurnResult:
        if mistake := not_awaited.get():
            raise DefinitionError(mistake) from refused
        return self._end(ctx._record, ctx._message, ctx._now, "refused", dump_refusal(refused))

    def _returned(
        self, spec: ActorSpec, handler: HandlerSpec, ctx: Context, unknown: Any, reply: object
    ) -> TurnResult:
        """End a turn whose handler has returned. `unknown` has the stored fields that this code does not know."""
        if mistake := not_awaited.get():
            raise DefinitionError(mistake)
        record, message, now = ctx._record, ctx._message, ctx._now
        if handler.may_defer and not ctx._deferred:
            refuse_as_reply(record.pending, reply)
        has_no_reply = ctx._deferred or (reply is None and handler.returns_none)
        result = b"null" if has_no_reply else handler.reply.dump(reply)
        if len(result) > _LARGEST_REPLY:
            raise limits.REPLY.exceeded(len(result))
        state, needs = spec.state.dump(ctx._actor.__dict__, None if ctx._deleted else unknown, record.state)
        receipt = ReceiptRecord(
            message, "done", record.turns + 1, now, result.decode(), ctx._sends, ctx._resolved
        )
        if ctx._deferred:
            # Rule: a deferred message gives its `then` to the pending reply, and keeps none in its receipt.
            # A stored receipt whose message has a `then` is taken to have sent that last.
            # Test: test_the_last_send_of_a_deferring_turn_is_not_taken_for_its_then
            receipt.message = replace(message, then=None, then_on="first")
            receipt.status = "deferred"
        elif message.then:
            receipt.sends += follow_up(receipt)
        # Rule: what a turn sends is encoded once here, so that a value that cannot be stored fails this turn.
        # Found later, it would fail the commit, which other messages share.
        # Test: test_a_send_that_cannot_be_stored_fails_its_own_turn
        if receipt.sends or receipt.resolved:
            _encode_quickly((receipt.sends, receipt.resolved))
        if receipt.sends:
            origins.give_to(receipt.sends, message, self.catalog.first_name)
        changed_at = (state == record.state and record.changed_at) or now
        # fmt: off
        after = ActorRecord(
            state, spec.state.version, receipt.turn, ctx._timers, None, "", 0, ctx._pending, needs,
            False, 0, 0, changed_at,
        )
        # fmt: on
        if record.pruned:
            after = replace(after, pruned=record.pruned, pruned_before=record.pruned_before)
        return after, receipt

    def _failed(self, record: ActorRecord, message: Envelope, now: int, error: BaseException) -> TurnResult:
        if type(error) is NotUnderstood:  # such as from a workflow whose journal other code wrote
            return self._not_understood(record, message, now, error)
        # Rule: `RetryAfter` uses no attempt.
        # Test: test_retry_after_uses_no_attempt_and_ends_after_a_day
        if retry_after := harmlessly(throttles.retry_after_in, error):  # looking at an error can run its code
            return self._put_off(record, message, now, retry_after)
        self._on_error(message, error)
        most, retry = self._attempts(message.type, message.handler, ATTEMPTS_OUTSIDE)
        failure = describe_failure(error, _trouble(record, message).failures + 1)
        if failure.attempts >= most:
            return self._end(record, message, now, "dead", _failure(failure))
        retry_at = now + backoff(retry, message, record.turns + 1, failure.attempts)
        reason = f"has failed {failure.attempts} of {most} times and will be retried: {failure.error}"
        trouble = Trouble(
            message.id, failure.attempts, 0, retry_at, reason, _trouble(record, message).put_off_at
        )
        return replace(record, trouble=trouble, puzzled_at=0), Wait(retry_at)

    def _put_off(
        self, record: ActorRecord, message: Envelope, now: int, error: throttles.RetryAfter
    ) -> TurnResult:
        ended_at = self.clock() if self.clock else now
        before, until, throttle = (
            _trouble(record, message),
            error._until(ended_at),
            self.catalog.throttle_of(message),
        )
        since = before.put_off_at or ended_at
        if ended_at >= since + throttles.PATIENCE:
            self._on_error(message, error)
            failure = describe_failure(error, before.failures)
            failure.error += ". It has done so for a day"
            result = self._end(record, message, now, "dead", _failure(failure))
        else:
            reason = f"was told by its service to wait until {as_datetime(until):%Y-%m-%d %H:%M:%S} UTC"
            reason += f", which holds back the throttle {throttle.name!r}" if throttle else ""
            trouble = Trouble(message.id, before.failures, 0, until, reason, since)
            result = replace(record, trouble=trouble, puzzled_at=0), Wait(until)
        return throttles.sending(result, throttles.hold(throttle, until, ended_at)) if throttle else result

    def _not_understood(
        self, record: ActorRecord, message: Envelope, now: int, error: NotUnderstood
    ) -> TurnResult:
        """Let a message wait for code that understands it, and make it a dead letter after an hour.

        The hour counts from the first such message of the actor. Otherwise each message in a long queue
        would wait a whole hour of its own.
        """
        self._on_error(message, error)
        puzzled_at = record.puzzled_at or now
        since = max(puzzled_at, message.ready_at)
        failure = describe_failure(error, 0)
        if now >= since + WAIT_FOR_CODE:
            ended, receipt = self._end(record, message, now, "dead", _failure(failure))
            return replace(ended, puzzled_at=puzzled_at), receipt
        pause = min(max(now - since, FIRST_BACKOFF), LONGEST_BACKOFF_FOR_CODE)
        reason = f"waits for code that understands it: {failure.error.partition(': ')[2]}"
        trouble = replace(
            _trouble(record, message), starts=0, retry_at=now + pause, reason=reason, place=None
        )
        return replace(record, trouble=trouble, puzzled_at=puzzled_at), Wait(trouble.retry_at)

    def _skip(self, record: ActorRecord, message: Envelope, now: int, why_not: str | None) -> TurnResult:
        failure = FailureRecord(why_not or "skipped by an operator")
        if message.death and message.death.failure:
            earlier = load_failure(message.death.failure)
            failure.original = earlier.original or earlier
            message = replace(message, death=replace(message.death, failure=""))
        return self._end(record, message, now, "dead" if why_not else "skipped", _failure(failure))

    def _end(
        self, record: ActorRecord, message: Envelope, now: int, status: Status, result: Json
    ) -> TurnResult:
        """End a turn that leaves the state as it was."""
        receipt = ReceiptRecord(message, status, record.turns + 1, now, result)
        if self.catalog.outlets and status == "refused":
            turn = Publishing(self.store_id, message, origins.origin_of(message), receipt.turn, now)
            receipt.sends += turn.refused(self.catalog.outlets_of(message.type), result)
        # Rule: a tick that is refused or dies does not end its series.
        # Test: test_a_tick_that_is_refused_or_dies_does_not_end_the_series
        tick = cron.next_tick_or_later(message, receipt.turn, now) if message.cron else None
        receipt.sends += [tick] if tick else follow_up(receipt)  # a timer has no `then`
        if receipt.sends:
            origins.give_to(receipt.sends, message, self.catalog.first_name)
        halted = message.id if status == "dead" and halts(self.catalog, message) else ""
        timers = timers_after(record, message, tick)
        record = replace(record, changed_at=record.changed_at or now)
        return replace(
            record, turns=receipt.turn, timers=timers, trouble=None, halted=halted, puzzled_at=0
        ), receipt


def is_tick(message: Envelope) -> bool:
    """Whether a `Cron` sent it. A tick that is retried no longer has its `cron`."""
    return bool(message.cron or (message.death and message.death.was_tick))


def halts(catalog: Catalog, dead: Envelope) -> bool:
    """Whether a dead letter stops its key."""
    if dead.conflict and not dead.revived_at:
        return False
    # If this code does not know the type, it cannot tell whether the key may go on. Halting is the safe choice.
    spec = catalog.types.get(dead.type)
    on_failure = spec.on_failure if spec else "halt"
    # Rule: a dead tick halts only a class that says so, since one bad tick would otherwise end its series.
    # Test: test_a_dead_tick_halts_only_a_class_that_says_so
    if on_failure is None and is_tick(dead):
        return False
    return on_failure != "continue"


def follow_up(receipt: ReceiptRecord) -> list[Envelope]:
    """The `then` message that a receipt releases, if any. It is always the last of the receipt's sends."""
    message = receipt.message
    # Rule: with then_on="final", a dead letter sends no `then`, because an operator may still retry it.
    # Test: test_a_final_then_waits_for_the_operator[file-retry-done worked]
    if message.then is None or (message.then_on == "final" and receipt.status == "dead"):
        return []
    outcome = OutcomeRecord(message.ref, message.handler, receipt.status, receipt.result)
    origin = origins.of_then(origins.origin_of(message))
    return [message.then.following(outcome, receipt.at, message.hops + 1, origin)]


def take_back_start(record: ActorRecord, counted: Trouble) -> ActorRecord | None:
    """Undo `Turns.count_start` for a turn that the store could not commit, which is no fault of the message.

    `counted` is the trouble that `count_start` wrote. Returns None if the record has changed since.
    """
    if record.trouble != counted:
        return None
    left = replace(counted, starts=counted.starts - 1)
    return replace(record, trouble=None if left == Trouble(left.id) else left)


def why_waiting(record: ActorRecord) -> str | None:
    """Why an actor's messages are not being taken, if its record says so."""
    if record.paused:
        return "it is paused, until it is resumed"
    if trouble := record.trouble:
        return f"message {trouble.id!r} {trouble.reason or 'is running, or its process died while it ran'}"
    if record.halted:
        return f"it is halted by dead letter {record.halted!r}, until that is retried or skipped"
    return None


def why_not_skip(catalog: Catalog, message: Envelope) -> str | None:
    spec = catalog.types.get(message.type)
    handler = spec.handlers.get(message.handler) if spec else None
    if handler is None or handler.options.skippable:
        return None
    return f"{handler.title} may not be skipped; fix the cause, then retry {message.ref}"


def _trouble(record: ActorRecord, message: Envelope) -> Trouble:
    return record.trouble if record.trouble and record.trouble.id == message.id else Trouble(message.id)


def _failure(failure: FailureRecord) -> Json:
    return encode(failure).decode()
