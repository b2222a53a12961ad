"""One turn's run of a workflow's function: the journal answers the steps that it holds, and new ones are taken.

Whatever the function can see must follow from the journal, so that it takes the same path in every replay.
So each exception that it can catch is first recorded as the status of a step. Any other error fails the turn.
"""

import asyncio
import copy
from collections.abc import Callable, Coroutine, Sequence
from datetime import datetime, timedelta
from functools import cache, partial
from itertools import takewhile
from random import Random
from typing import Any, NamedTuple, NoReturn, cast
from uuid import UUID

from msgspec import ValidationError
from msgspec.structs import asdict

from inturn.core import ids, limits, origins
from inturn.core.actor import Actor
from inturn.core.catalog import Catalog
from inturn.core.codec import Codec, canonical
from inturn.core.context import Context, Delay, due_time, not_a_message
from inturn.core.errors import InturnError, InvalidValue, LimitExceeded, NotUnderstood, Refused
from inturn.core.events import LARGEST_REFUSAL
from inturn.core.fields import Fields
from inturn.core.handlers import Message
from inturn.core.harmless import harmlessly
from inturn.core.outcomes import load_refusal
from inturn.core.records import Call, Json, ThenOn, as_datetime
from inturn.workflows import journal as journals
from inturn.workflows import matching
from inturn.workflows.driver import WAITING, Driver, Steps
from inturn.workflows.journal import Batch, Journal, Kind, Step

# The stored names of the handlers that every workflow has, and of its one timer.
ANSWERED, WAKE, CANCEL_CHILD = "workflow.answered", "workflow.wake", "workflow.cancel_child"
TIMER = "wake"
OWN_FIELDS = ("waiting_for", "journal")

# Past any of these, the function goes on in a new turn, so that it never meets the limits on one turn's sends.
_SENDS_PER_TURN, _DELAYED_SENDS_PER_TURN, _BYTES_PER_TURN = 200, 20, 32 * 1024

_NO_KEYWORD = (
    "self.gather needs return_exceptions=. With False it waits for all the messages, and then raises the first "
    "refusal. With True it gives a list of replies and refusals, which you must look at"
)
_DIFFERS = (
    "A workflow must not depend on the clock, chance, a global that changes, or anything else outside its journal. "
    "Use self.now, self.uuid() and self.random, also in helpers and in place of a `default_factory`"
)

Function = Callable[..., Coroutine[Any, Any, Any]]


class Cancelled(InturnError, asyncio.CancelledError):
    """Raised inside a workflow, once, after someone has sent its `cancel` message.

    It is raised at a sleep or a wait for a signal. Catch it, or use `finally`, to undo what the run has done.
    If it is not caught, the run is refused as `cancelled`. It is also an `asyncio.CancelledError`.
    """


class _ChildCancelled(Cancelled, Refused):
    """The run's cancel has ended the child that it asked. Code that undoes after either of the two must see it."""


class Restart(NamedTuple):
    args: Json


def parent_mark(then: Call | Message[Any]) -> str:
    """Stands for one step of one run: the step whose outcome this `then` message brings."""
    return ids.digest(then.type, then.key, then.args if isinstance(then, Call) else then._args)


class _Answer(NamedTuple):
    """How one message of an ask or a gather has ended."""

    result: Json
    is_refusal: bool
    was_passed_a_cancel: bool


@cache
def _steady_steps(function: Function) -> set[tuple[object, ...]]:
    """The steps of a workflow's function that this process has seen come out the same twice."""
    return set()


class Replay:
    """The function runs on a fresh instance, whose `ctx` is this object. `workflow` is the turn's own instance."""

    def __init__(self, workflow: Actor, journal: Journal, *, is_second: bool = False) -> None:
        self._workflow, self._journal, self._is_second = workflow, journal, is_second
        self._ctx: Context = workflow.ctx
        self._catalog = cast(Catalog, self._ctx._app)
        self._spec = workflow.__inturn__
        self._instance = self._spec.instance(workflow.key, {})
        self._instance._ctx = cast(Context, self)
        self.driver = Driver(self._keep_fields)
        self._position = 0  # of the next step in the journal
        self._number = 0  # of the last step, where a mark of `changed` is none and a batch is many
        self._time = journal.started_at
        self._changes: dict[str, bool] = {}
        self._uuids = 0
        self._random: Random | None = None
        self._restart: Restart | None = None
        self._was_full = False
        self._bytes = 0  # the size of the state, once it is needed
        self._new_steps: set[tuple[object, ...]] = set()
        self._events: dict[int, object] = {}  # by the position of their step

    def run(self, function: Function, args: Fields) -> None:
        """Run the function as far as it can go. If it ends, resolve the caller's reply."""
        known, steady = len(self._journal.steps), _steady_steps(function)
        ended = self._call(function, args)
        # Rule: a step that the next replay would not take is not sent, since its run could never get past it.
        # Test: test_a_step_that_differs_between_replays_is_not_taken
        if not self._new_steps <= steady:
            again = Replay(self._workflow, self._journal, is_second=True)
            if self._trace(known, ended) != again._trace(known, again._call(function, args)):
                raise NotUnderstood(f"run twice in a row, the function has other steps or events. {_DIFFERS}")
            steady |= self._new_steps
        if ended:
            self._end(*ended)

    def _trace(self, known: int, ended: object) -> tuple[object, ...]:
        """What a replay has done, as far as the checksums of its messages do not tell."""
        events = [harmlessly(canonical, event) for at, event in self._events.items() if at >= known]
        return len(self._journal.steps), bool(ended), events

    def _call(self, function: Function, args: Fields) -> tuple[object] | None:
        """The function's outcome, or None if it waits."""
        if len(self._spec.state.fields) > len(OWN_FIELDS):
            fields = self._spec.state.initial()
            self._instance.__dict__ = {name: fields[name] for name in fields if name not in OWN_FIELDS}
        self.driver.watch_methods(self._instance)

        async def call() -> Any:
            return await function(self._instance, **asdict(self._load(args, self._journal.args)))

        try:
            return self.driver.run(call())
        except Cancelled:
            return (Refused("cancelled"),)
        except Refused as refusal:
            return (refusal,)
        except TimeoutError:
            return (Refused("timed_out"),)

    def _end(self, outcome: object) -> None:
        journal, ctx = self._journal, self._ctx
        # Rule: a replay that ends before its journal does is other code, so its outcome is not the run's.
        # Test: test_a_function_that_now_ends_before_its_last_step_does_not_end_the_run
        if step := self._next_step():
            raise self._mismatch(step, "ends")
        if isinstance(outcome, Restart):
            if not journal.round:
                journal.first_started_at = journal.started_at
                journal.first_args = journal.args if len(journal.args) <= LARGEST_REFUSAL else "null"
            journal.args, journal.turn, journal.started_at = outcome.args, ctx._record.turns + 1, ctx._now
            journal.round, journal.restarts, journal.steps = journal.round + 1, journal.restarts + 1, []
            cancel, journal.cancel = journal.cancel, ""
            # Rule: a cancel that has not been raised yet outlasts a restart.
            # Test: test_a_cancel_that_waits_is_raised_after_a_restart
            if cancel == "requested":
                journal.cancel = cancel
            self.go_on_in_a_new_turn()
        elif self._restart and not isinstance(outcome, Refused):
            raise InturnError("self.restart(...) was not returned. Write `return self.restart(...)`")
        elif ctx._sent_bytes > _BYTES_PER_TURN:  # the outcome needs room among the sends too
            self.go_on_in_a_new_turn()
        elif journal.pending:
            ctx.cancel_timer(TIMER)
            ctx._resolve(journal.pending, outcome, journal.first_args or journal.args)
            self._answer_cancellers(False)
            journal.status = "refused" if isinstance(outcome, Refused) else "done"
            journal.refusal = outcome.code if isinstance(outcome, Refused) else ""
            # Rule: a run that has ended keeps no other key's reply, which an erase of that key would not reach.
            # Test: test_an_ended_run_keeps_no_copy_of_an_erased_key
            journal.forget_values()

    def go_on_in_a_new_turn(self) -> None:
        self._set_timer(self._ctx._now)

    def _set_timer(self, due: int) -> None:
        self._ctx.set_timer(TIMER, self._spec.handlers[WAKE].build(self._workflow.key), as_datetime(due))

    def _keep_fields(self) -> None:
        """Store the user's fields as they are now, before any `finally` block can change them."""
        for name, value in self._instance.__dict__.items():
            if name in OWN_FIELDS:
                raise InturnError(f"a workflow cannot set `{name}`, which inturn keeps; use another name")
            if name in self._spec.state.fields:
                self._workflow.__dict__[name] = copy.deepcopy(value)

    # What the function sees as `self.ctx`

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(
            f"a workflow has no `ctx.{name}`, because its function runs again at each turn. It has self.now, "
            "self.uuid(), self.send, self.sleep and self.ctx.publish. Do anything else in an actor's handler, "
            "and ask that"
        )

    @property
    def now(self) -> datetime:
        return as_datetime(self._time)

    def uuid(self) -> UUID:
        self._uuids += 1
        return UUID(self._drawn(self._uuids), version=4)

    @property
    def random(self) -> Random:
        self._random = self._random or Random(self._drawn(0))
        return self._random

    def _drawn(self, number: int) -> str:
        """32 hex digits that are the same in every replay and after a restore, and that only the store can tell."""
        journal = self._journal
        start = journal.origin or ids.digest(self._spec.name, self._workflow.key, journal.pending or "")
        return ids.digest(self._ctx._store_id, start, journal.round, number)

    def _origin(self, back: int = 0) -> str:
        """That of the last step, or of one so many before it. A run that format 2 started has none."""
        journal = self._journal
        return journal.origin and origins.of_step(journal.origin, journal.round, self._number - back)

    def publish(self, event: object, *, name: str | None = None) -> None:
        title = name or type(event).__name__
        if not self.driver.is_stopped:
            self._events[self._position] = event
        self._once("publish", title, None, lambda: self._ctx._publish(event, name, self._origin()))

    def _send(
        self, message: Message[Any], after: Delay | None, then: Message[Any] | None, then_on: ThenOn
    ) -> None:
        if not isinstance(message, Message):
            raise not_a_message(message)
        self._once(
            "send", "", message, lambda: self._ctx._send(message, after, then, then_on, self._origin())
        )

    # Steps that do not wait

    def _once(self, kind: Kind, name: str, message: Message[Any] | None, effect: Callable[[], None]) -> None:
        # Rule: while the function is being put aside, nothing that it does takes effect.
        # Test: test_a_finally_block_has_no_effect_while_the_run_waits
        if self.driver.is_stopped:
            return
        # Rule: a step that is in the journal does not take effect again.
        # Test: test_a_subclass_can_extend_the_function
        if not (step := self._replayed(kind, name, message)):
            self._pause_if_the_turn_is_full()
            step = self._add([self._new_step(kind, name, message)])
            if step.status == "planned":
                self._do(effect)
                step.status = "done"
        self._raise_for(step)

    def changed(self, name: str, retiring: bool) -> bool:
        """True for a run that comes here for the first time, and for one that did so under the new code."""
        if name not in self._changes and not self.driver.is_stopped:
            rest = self._journal.steps[self._position :]
            marks = [mark.name for mark in takewhile(lambda step: step.kind in ("change", "changed"), rest)]
            if name not in marks and len(marks) == len(rest):  # no step has been taken beyond this point
                self._journal.steps.append(
                    Step("changed" if retiring else "change", name, "done", self._time)
                )
                marks.append(name)
            self._changes[name] = name in marks
        return self._changes.get(name, True)

    def restart(self, args: Json) -> Restart:
        # Rule: a loop that restarts without sleeping meets a limit, as its turns each start a new chain of sends.
        # Test: test_a_loop_that_never_sleeps_meets_a_limit
        self._do(lambda: journals.RESTARTS.check(self._journal.restarts + 1))
        self._restart = Restart(args)
        return self._restart

    # Asking

    def ask(self, message: Message[Any], cancellable: bool | None) -> Steps[Any]:
        # A shortcut that halves the cost of a long run's replay, nearly all of whose steps are asks that are done.
        step = self._journal.steps[self._position] if self._position < len(self._journal.steps) else None
        if (
            step
            and step.status == "done"
            and step.kind == "ask"
            and not step.batch
            and type(message) is Message
        ):
            self._replayed("ask", "", message)
            self._time = max(self._time, step.at)
            return self._reply(message, step.result)
        return (yield from self.gather([message], False, cancellable))[0]

    def gather(
        self, messages: Sequence[Message[Any]], return_exceptions: object, cancellable: bool | None
    ) -> Steps[list[Any]]:
        # Rule: a gather that does not say what to do with refusals takes no step, whatever the function catches.
        # Test: test_a_gather_without_its_keyword_waits_for_code_that_has_it
        if return_exceptions is None:
            self.driver.interrupt(NotUnderstood(_NO_KEYWORD))
        journals.GATHER.check(len(messages))
        for message in messages:
            if not isinstance(message, Message):
                raise not_a_message(message)
        if not messages:
            return []
        first = self._replayed("ask", "", messages[0]) or self._plan(messages)
        if first.status in ("cancelled", "full"):  # only format 2 cancelled an ask
            yield from self._wait_for([first])
        is_cancelling = self._is_cancelled(cancellable)
        if first.batch:
            answers = yield from self._ask_as_batch(first, first.batch, messages, is_cancelling)
        else:
            answers = yield from self._ask_separately(first, messages, is_cancelling)
        return self._outcomes(messages, answers, bool(return_exceptions))

    def _plan(self, messages: Sequence[Message[Any]]) -> Step:
        # Rule: a gather with a message that cannot be sent sends none, although its sends take several turns.
        # Test: test_a_gather_with_a_message_that_cannot_be_sent_sends_none
        self._do(partial(self._check_all, messages))
        if len(messages) <= journals.MOST_SEPARATE_ASKS:
            return self._add([self._new_step("ask", "", each) for each in messages])
        step = self._new_step("ask", "", messages[0])
        step.batch = Batch(len(messages), matching.pack(self._catalog, messages), [""] * len(messages))
        return self._add([step])

    def _check_all(self, messages: Sequence[Message[Any]]) -> None:
        for message in messages:
            if message.type not in self._catalog.types:
                raise InvalidValue(f"add {message.type} to the App, so that a workflow can read its replies")
            if (message.type, message.key, message.handler) == (
                self._spec.name,
                self._workflow.key,
                "cancel",
            ):
                raise InvalidValue("a run would wait for ever for the reply to its own cancel; use self.send")
        if (largest := max(message._size for message in messages)) > limits.MESSAGE.most // 2:
            then = self._then(len(self._journal.steps) + journals.MOST_SEPARATE_ASKS, len(messages))
            limits.MESSAGE.check(largest + then._size)

    def _ask_separately(
        self, first: Step, messages: Sequence[Message[Any]], is_cancelling: bool
    ) -> Steps[list[_Answer]]:
        steps = [first]
        for message in messages[1:]:
            step = self._replayed("ask", "", message)
            steps.append(step or self.driver.interrupt(self._mismatch(first, "gathers more messages")))
        for place, (step, message) in enumerate(zip(steps, messages, strict=True)):
            back = len(steps) - 1 - place
            position = self._position - 1 - back
            if step.status == "planned":
                self._send_ask(message, self._then(position), back)
                step.status = "open"
            if is_cancelling and step.status == "open" and not step.has_cancelled_child:
                step.has_cancelled_child = self._cancel_child(message, self._then(position))
        yield from self._wait_for(steps)
        return [_Answer(step.result, step.status == "refused", step.has_cancelled_child) for step in steps]

    def _ask_as_batch(
        self, step: Step, batch: Batch, messages: Sequence[Message[Any]], is_cancelling: bool
    ) -> Steps[list[_Answer]]:
        # Rule: every message of a large gather is compared, so that none gets the reply of another.
        # Test: test_a_large_gather_with_other_messages_waits
        if batch.size != len(messages) or not all(
            map(partial(matching.is_same, self._catalog), messages, matching.unpack(batch.checksums))
        ):
            self.driver.interrupt(self._mismatch(step, "gathers other messages"))
        self._number += batch.size - 1
        position = self._position - 1
        if step.status == "planned":
            step.status = "open"
        for place in range(batch.sent, batch.size):
            self._send_ask(messages[place], self._then(position, place), batch.size - 1 - place)
            batch.sent = place + 1
        if is_cancelling and step.status == "open":
            for place in range(batch.cancelled, batch.size):
                if not batch.replies[place]:
                    self._cancel_child(messages[place], self._then(position, place))
                batch.cancelled = place + 1
        yield from self._wait_for([step])
        refused = set(batch.refused)
        return [
            _Answer(reply, at in refused, at < batch.cancelled)
            for at, reply in enumerate(batch.whole_replies())
        ]

    def _send_ask(self, message: Message[Any], then: Message[Any], back: int) -> None:
        self._pause_if_the_turn_is_full()
        # Rule: an ask waits through a dead letter, since an operator may retry what the function would undo.
        # Test: test_an_ask_waits_through_a_dead_letter
        self._do(partial(self._ctx._send, message, None, then, "final", self._origin(back)))

    def _then(self, position: int, member: int = 0) -> Message[Any]:
        return self._spec.handlers[ANSWERED].build(self._workflow.key, self._journal.turn, position, member)

    def _outcomes(
        self, messages: Sequence[Message[Any]], answers: list[_Answer], return_exceptions: bool
    ) -> list[Any]:
        outcomes: list[Any] = []
        first: Refused | None = None
        for message, answer in zip(messages, answers, strict=True):
            if not answer.is_refusal:
                outcomes.append(self._reply(message, answer.result))
                continue
            outcomes.append(refusal := load_refusal(answer.result))
            if answer.was_passed_a_cancel and refusal.code == "cancelled" and self._starts_a_run(message):
                self._answer_cancellers(True)  # the child has had the Cancelled
                refusal = _ChildCancelled("cancelled")
            first = first or refusal
        if first is None or return_exceptions:
            return outcomes
        if isinstance(first, Cancelled):
            self._journal.cancel = "raised"
        first.outcomes = outcomes
        raise first

    def _reply(self, message: Message[Any], result: Json) -> Any:
        return self._load(self._catalog.handler(message.type, message.handler).reply, result)

    # Cancelling

    def _is_cancelled(self, cancellable: bool | None) -> bool:
        """Whether a cancel waits, and is to be raised or passed to a child here."""
        # Rule: unless it is asked for, a cancel stops nothing that an exception has led to, since that undoes.
        # Test: test_a_cancel_stops_nothing_in_an_except_block
        if cancellable is None and self.driver.handles_an_exception:
            return False
        return self._journal.cancel == "requested" and (cancellable is None or cancellable)

    def _starts_a_run(self, message: Message[Any]) -> bool:
        return hasattr(self._catalog.handler(message.type, message.handler).function, "starts_a_run")

    def _cancel_child(self, message: Message[Any], then: Message[Any]) -> bool:
        if not self._starts_a_run(message):
            return False
        self._pause_if_the_turn_is_full()
        cancel = self._catalog.handler(message.type, CANCEL_CHILD)
        self._do(lambda: self._workflow.send(cancel.build(message.key, parent_mark(then))))
        return True

    def _answer_cancellers(self, was_raised: bool) -> None:
        while self._journal.cancellers:
            self._ctx.resolve(self._journal.cancellers.pop(0), was_raised)

    # Sleeps and signals

    def sleep(self, delay: Delay, cancellable: bool | None) -> Steps[None]:
        yield from self._wait("sleep", "", due_time(self._time, delay), cancellable)

    def signal(self, name: str, timeout: Delay | None, cancellable: bool | None) -> Steps[Any]:
        return (yield from self.first([name], timeout, cancellable))[1]

    def first(
        self, names: Sequence[str], timeout: Delay | None, cancellable: bool | None
    ) -> Steps[tuple[str, Any]]:
        due = 0 if timeout is None else due_time(self._time, timeout)
        if isinstance(timeout, datetime):  # it may have passed before the wait begins
            due = max((timeout - as_datetime(0)) // timedelta(microseconds=1), 1)
        step = yield from self._wait("signal", journals.OR.join(sorted(set(names))), due, cancellable)
        name = step.winner or step.name
        return name, asdict(self._load(self._spec.handlers[name].args, step.result))["value"]

    def _wait(self, kind: Kind, name: str, due: int, cancellable: bool | None) -> Steps[Step]:
        journal, now = self._journal, self._ctx._now
        is_cancelled = self._is_cancelled(cancellable)
        step = self._replayed(kind, name) or self._add([self._new_step(kind, name)], is_last=is_cancelled)
        if is_cancelled and step.status in ("planned", "open"):
            self._ctx.cancel_timer(TIMER)
            step.end("cancelled", now)
            journal.cancel = "raised"
            self._do(partial(self._answer_cancellers, True))
        elif step.status == "planned":
            in_time = (each for each in journal.signals if not 0 < due < each.sent_at)
            if early := next((each for each in in_time if step.waits_for(each.name)), None):
                # Rule: a signal answers one wait, so the next wait gets the next value.
                # Test: test_each_early_signal_answers_one_wait
                journal.signals.remove(early)
                step.end("done", now, early.value)
                step.winner = early.name
            else:
                step.status, step.due = "open", due
                if due:
                    self._do(partial(self._set_timer, due))
        yield from self._wait_for([step])
        return step

    def _wait_for(self, steps: list[Step]) -> Steps[None]:
        for step in steps:
            if step.status == "open":
                yield WAITING
            self._time = max(self._time, step.at)
        for step in steps:
            self._raise_for(step)

    # The journal

    def _next_step(self) -> Step | None:
        """The next step to replay, or a mark of `changed` that the function has not asked for."""
        steps = self._journal.steps
        while self._position < len(steps):
            step, self._position = steps[self._position], self._position + 1
            if step.kind not in ("change", "changed"):
                self._number += 1
                return step
            # Rule: code that passes a mark without asking for it waits. It may be the old code, in a deploy.
            # Test: test_old_code_takes_no_turn_of_a_run_that_has_seen_the_change
            if step.kind == "change" and step.name not in self._changes:
                return step
        return None

    def _replayed(self, kind: Kind, name: str, message: Message[Any] | None = None) -> Step | None:
        """The journal's step for what the function asks for, or None if the function has got further than that."""
        if not (step := self._next_step()):
            return None
        if message and step.checksums:
            is_same = matching.is_same(self._catalog, message, step.checksums)
        else:
            is_same = step.name == name
        # Rule: a replay that asks for another step than the journal holds never gets that step's outcome.
        # Test: test_a_run_waits_for_code_that_takes_its_steps
        if not (is_same and step.kind == kind):
            asked = f"{kind} {matching.name_of(message) if message else name}".strip()
            other = " with other arguments" if str(step).startswith(asked) and message else ""
            self.driver.interrupt(self._mismatch(step, f"comes to `{asked}`{other}"))
        return step

    def _new_step(self, kind: Kind, name: str, message: Message[Any] | None = None) -> Step:
        if kind == "publish" or message:
            self._new_steps.add((len(self._journal.steps), message and (message.type, message.handler)))
        if message is None:
            return Step(kind, name, "planned", self._ctx._now)
        checksums = matching.checksums(self._catalog, message)
        return Step(kind, matching.name_of(message), "planned", self._ctx._now, "", checksums)

    def _add(self, planned: list[Step], *, is_last: bool = False) -> Step:
        """Add these steps, and return the first. If they do not fit, add only that one, as `full`.

        A step that `is_last` ends what the function was doing, so it may use the room for undoing.
        """
        journal, first = self._journal, planned[0]
        members = first.batch.size if first.batch else 0
        used = self._bytes or journals.size(vars(self._workflow))
        size = used + journals.size(planned) + members * journals.SHORT_REPLY_BYTES
        if size > (most := journal.most_bytes(members)):
            if is_last or self._was_full or self.driver.handles_an_exception:
                self._do(partial(journals.JOURNAL_WHEN_UNDOING.check, size))
                most = journals.JOURNAL_WHEN_UNDOING.most
            else:
                first.status, first.batch, planned = "full", None, [first]
                size = used + journals.size(first)
        if first.batch:
            first.batch.most_bytes = most
        self._position, self._number, self._bytes = len(journal.steps) + 1, self._number + 1, size
        journal.steps += planned
        return first

    def _raise_for(self, step: Step) -> None:
        if step.status == "cancelled":
            raise Cancelled("the run was cancelled")
        if step.status == "timed_out":
            raise TimeoutError(f"the signal {step.name} did not come in time")
        if step.status in ("full", "too_large"):
            self._was_full = True
            what = (
                f"`{step}` was not started"
                if step.status == "full"
                else f"the outcome of `{step}` does not fit"
            )
            raise LimitExceeded(
                f"the limit on {journals.JOURNAL.what} is {journals.JOURNAL.most:,} bytes, or less after large "
                f"gathers, so {what}. `return self.restart(...)` goes on with an empty journal"
            )

    def _pause_if_the_turn_is_full(self) -> None:
        sends = self._ctx._sends
        if (
            len(sends) >= _SENDS_PER_TURN
            or self._ctx._sent_bytes > _BYTES_PER_TURN
            or sum(1 for sent in sends if sent.due) >= _DELAYED_SENDS_PER_TURN
        ):
            self.go_on_in_a_new_turn()
            self.driver.interrupt()

    def _do(self, effect: Callable[[], None]) -> None:
        """An effect happens in only one replay. So if it raises, the function must not be able to catch that."""
        try:
            effect()
        except Exception as error:
            self.driver.interrupt(error)

    def _load(self, codec: Codec | Fields, stored: Json) -> Any:
        try:
            return codec.load(stored)
        except (ValidationError, NotUnderstood) as error:
            self.driver.interrupt(NotUnderstood(f"what the journal holds does not fit {codec.what}: {error}"))

    def _mismatch(self, step: Step, what: str) -> NotUnderstood:
        if step.kind == "change":
            return NotUnderstood(
                f"this run has passed `self.changed({step.name!r})`, and this code does not ask for that there. "
                "Run the code that does, and keep the call until such runs have ended"
            )
        if self._is_second:
            return NotUnderstood(
                f"run twice in a row, the function came to `{step}` and now {what}. {_DIFFERS}"
            )
        return NotUnderstood(
            f"step {self._position} of this run was `{step}`, but the function now {what}. Put the old code back, "
            f"and make the change under `if self.changed(NAME)`. {_DIFFERS}"
        )
