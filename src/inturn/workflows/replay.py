"""One turn's run of a workflow's function: the journal answers the steps that it holds, and new ones are taken.

Whatever the function can see must follow from the journal, so that it takes the same path in every replay.
So each exception that it can catch is first recorded as the status of a step. Any other error fails the turn.
"""

import copy
from collections.abc import Callable, Coroutine, Sequence
from datetime import datetime
from functools import partial
from itertools import takewhile
from typing import Any, NamedTuple, NoReturn, cast

from msgspec import ValidationError
from msgspec.structs import asdict

from inturn.core import ids
from inturn.core.actor import Actor
from inturn.core.catalog import Catalog
from inturn.core.codec import Codec
from inturn.core.context import Context, Delay, due_time, not_a_message
from inturn.core.errors import InturnError, InvalidValue, LimitExceeded, NotUnderstood, Refused
from inturn.core.fields import Fields
from inturn.core.handlers import Message
from inturn.core.outcomes import load_refusal
from inturn.core.records import Call, Json, ThenOn, as_datetime
from inturn.workflows import journal as journals
from inturn.workflows import matching
from inturn.workflows.driver import WAITING, Driver, Steps
from inturn.workflows.journal import Journal, Kind, Step

# The stored names of the handlers that every workflow has, and of its one timer.
ANSWERED, WAKE, CANCEL_CHILD = "workflow.answered", "workflow.wake", "workflow.cancel_child"
TIMER = "wake"
OWN_FIELDS = ("waiting_for", "journal")

# Past any of these, the function goes on in a new turn, so that it never meets the limits on one turn's sends.
_SENDS_PER_TURN, _DELAYED_SENDS_PER_TURN, _BYTES_PER_TURN = 200, 20, 32 * 1024

Function = Callable[..., Coroutine[Any, Any, Any]]


class Cancelled(InturnError):
    """Raised inside a workflow, once, after someone has sent its `cancel` message.

    Catch it, or use `finally`, to undo what the run has done. If it is not caught, the run is refused as
    `cancelled`.
    """


class Restart(NamedTuple):
    args: Json


def parent_mark(then: Call | Message[Any]) -> str:
    """Stands for one step of one run: the step whose outcome this `then` message brings."""
    return ids.digest(then.type, then.key, then.args if isinstance(then, Call) else then._args)


class Replay:
    """The function runs on a fresh instance, whose `ctx` is this object.

    `workflow` is the turn's own instance, and `state_bytes` the size of its state with this turn's outcome.
    """

    def __init__(self, workflow: Actor, journal: Journal, state_bytes: int = 0) -> None:
        self._workflow, self._journal = workflow, journal
        self._ctx: Context = workflow.ctx
        self._catalog = cast(Catalog, self._ctx._app)
        self._spec = workflow.__inturn__
        self._instance = self._spec.instance(workflow.key, {})
        self._instance._ctx = cast(Context, self)
        self.driver = Driver(self._keep_fields)
        self._position = 0  # of the next step in the journal
        self._time = journal.started_at
        self._changes: dict[str, bool] = {}
        self._restart: Restart | None = None
        self._was_full = False
        self._bytes = state_bytes

    def run(self, function: Function, args: Fields) -> None:
        """Run the function as far as it can go. If it ends, resolve the caller's reply."""
        if len(self._spec.state.fields) > len(OWN_FIELDS):
            fields = self._spec.state.initial()
            self._instance.__dict__ = {name: fields[name] for name in fields if name not in OWN_FIELDS}
        self.driver.watch_methods(self._instance)

        async def call() -> Any:
            return await function(self._instance, **asdict(self._load(args, self._journal.args)))

        try:
            ended = self.driver.run(call())
        except Refused as refusal:
            ended = (refusal,)
        except Cancelled:
            ended = (Refused("cancelled"),)
        except TimeoutError:
            ended = (Refused("timed_out"),)
        if ended:
            self._end(*ended)

    def _end(self, outcome: object) -> None:
        journal, ctx = self._journal, self._ctx
        # Rule: a replay that ends before its journal does is other code, so its outcome is not the run's.
        # Test: test_a_function_that_now_ends_before_its_last_step_does_not_end_the_run
        if step := self._next_step():
            raise self._mismatch(step, "ends")
        if isinstance(outcome, Restart):
            journal.args, journal.turn, journal.started_at = outcome.args, ctx._record.turns + 1, ctx._now
            journal.restarts, journal.steps = journal.restarts + 1, []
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
            ctx.resolve(journal.pending, outcome)
            journal.status = "refused" if isinstance(outcome, Refused) else "done"
            journal.refusal = outcome.code if isinstance(outcome, Refused) else ""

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
            "self.send, self.sleep and self.ctx.publish. Do anything else in an actor's handler, and ask that"
        )

    @property
    def now(self) -> datetime:
        return as_datetime(self._time)

    def publish(self, event: object, *, name: str | None = None) -> None:
        self._once("publish", name or type(event).__name__, None, lambda: self._ctx.publish(event, name=name))

    def _send(
        self, message: Message[Any], after: Delay | None, then: Message[Any] | None, then_on: ThenOn
    ) -> None:
        if not isinstance(message, Message):
            raise not_a_message(message)
        self._once("send", "", message, lambda: self._ctx._send(message, after, then, then_on))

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

    def changed(self, name: str) -> bool:
        """True for a run that comes here for the first time, and for one that did so under the new code."""
        if name not in self._changes and not self.driver.is_stopped:
            rest = self._journal.steps[self._position :]
            marks = [mark.name for mark in takewhile(lambda step: step.kind == "changed", rest)]
            if name not in marks and len(marks) == len(rest):  # no step has been taken beyond this point
                self._journal.steps.append(Step("changed", name, "done", self._time))
                marks.append(name)
            self._changes[name] = name in marks
        return self._changes.get(name, True)

    def restart(self, args: Json) -> Restart:
        # Rule: a loop that restarts without sleeping meets a limit, as its turns each start a new chain of sends.
        # Test: test_a_loop_that_never_sleeps_meets_a_limit
        self._do(lambda: journals.RESTARTS.check(self._journal.restarts + 1))
        self._restart = Restart(args)
        return self._restart

    # Steps that wait

    def ask(self, message: Message[Any]) -> Steps[Any]:
        # A shortcut that halves the cost of a long run's replay, nearly all of whose steps are asks that are done.
        step = self._journal.steps[self._position] if self._position < len(self._journal.steps) else None
        if step and step.status == "done" and step.kind == "ask" and isinstance(message, Message):
            self._replayed("ask", "", message)
            self._time = max(self._time, step.at)
            return self._outcome(step, message)
        (outcome,) = yield from self.gather([message])
        if not isinstance(outcome, Refused):
            return outcome
        if outcome.code == "cancelled" and self._starts_a_run(message):
            # The child was cancelled. If that was for this run's own cancel, the function must see Cancelled.
            journal, is_first_time = self._journal, self._position == len(self._journal.steps)
            if is_first_time and self._is_cancelling_asks():
                journal.steps[-1].status, journal.cancel = "cancelled", "raised"
                self._raise_for(journal.steps[-1])
        raise outcome

    def gather(self, messages: Sequence[Message[Any]]) -> Steps[list[Any]]:
        journals.GATHER.check(len(messages))
        for message in messages:
            if not isinstance(message, Message):
                raise not_a_message(message)
        if not messages:
            return []
        if not (first := self._replayed("ask", "", messages[0])):
            planned = [self._new_step("ask", "", each) for each in messages]
            first = self._add(planned, may_cancel=self._is_cancelling_asks())
        steps = [first]
        if first.status not in ("cancelled", "full"):
            steps += [self._rest_of_gather(first, message) for message in messages[1:]]
            start = self._position - len(steps)
            for position, (step, message) in enumerate(zip(steps, messages, strict=True), start):
                if step.status == "planned":
                    self._pause_if_the_turn_is_full()
                    self._do(partial(self._send_ask, position, message))
                if step.status == "open" and not step.has_cancelled_child and self._is_cancelling_asks():
                    self._cancel_child(position, message)
        yield from self._wait_for(steps)
        return [self._outcome(step, message) for step, message in zip(steps, messages, strict=True)]

    def _is_cancelling_asks(self) -> bool:
        # Rule: a cancel does not stop an ask that undoes something, in an `except` or `finally` block.
        # Test: test_a_cancel_lets_the_ask_under_way_end[undoing]
        return self._journal.cancel == "requested" and not self.driver.is_undoing

    def _rest_of_gather(self, first: Step, message: Message[Any]) -> Step:
        step = self._replayed("ask", "", message)
        return step or self.driver.interrupt(self._mismatch(first, "gathers more messages"))

    def _send_ask(self, position: int, message: Message[Any]) -> None:
        self._journal.steps[position].status = "open"
        if message.type not in self._catalog.types:
            raise InvalidValue(f"add {message.type} to the App, so that a workflow can read its replies")
        # Rule: an ask waits through a dead letter, since an operator may retry what the function would undo.
        # Test: test_an_ask_waits_through_a_dead_letter
        self._ctx._send(message, None, self._then(position), "final")

    def _then(self, position: int) -> Message[Any]:
        return self._spec.handlers[ANSWERED].build(self._workflow.key, self._journal.turn, position)

    def _starts_a_run(self, message: Message[Any]) -> bool:
        return hasattr(self._catalog.handler(message.type, message.handler).function, "starts_a_run")

    def _cancel_child(self, position: int, message: Message[Any]) -> None:
        if self._starts_a_run(message):
            self._pause_if_the_turn_is_full()
            cancel = self._catalog.handler(message.type, CANCEL_CHILD)
            self._do(
                lambda: self._workflow.send(cancel.build(message.key, parent_mark(self._then(position))))
            )
            self._journal.steps[position].has_cancelled_child = True

    def _outcome(self, step: Step, message: Message[Any]) -> Any:
        if step.status == "refused":
            return load_refusal(step.result)
        return self._load(self._catalog.handler(message.type, message.handler).reply, step.result)

    def sleep(self, delay: Delay) -> Steps[None]:
        due = due_time(self._time, delay)
        if not (step := self._replayed("sleep", "")):
            step = self._add([self._new_step("sleep", "")], may_cancel=True)
            self._open(step, due)
        yield from self._wait_for([step])

    def signal(self, name: str, timeout: Delay | None) -> Steps[Any]:
        due = None if timeout is None else due_time(self._time, timeout)
        if not (step := self._replayed("signal", name)):
            step = self._add([self._new_step("signal", name)], may_cancel=True)
            early = next((each for each in self._journal.signals if each[0] == name), None)
            if early and step.status == "planned":
                # Rule: a signal answers one wait, so the next wait gets the next value.
                # Test: test_each_early_signal_answers_one_wait
                self._journal.signals.remove(early)
                step.end("done", self._ctx._now, early[1])
            else:
                self._open(step, due)
        yield from self._wait_for([step])
        return asdict(self._load(self._spec.handlers[name].args, step.result))["value"]

    def _open(self, step: Step, due: int | None) -> None:
        if step.status == "planned":
            step.status, step.due = "open", due or 0
            if due:
                self._do(partial(self._set_timer, due))

    def _wait_for(self, steps: list[Step]) -> Steps[None]:
        for step in steps:
            if step.status == "open":
                yield WAITING
            self._time = max(self._time, step.at)
        for step in steps:
            self._raise_for(step)

    # The journal

    def _next_step(self) -> Step | None:
        """The next step to replay. The marks of `changed` are passed over, so that its calls can be removed."""
        steps = self._journal.steps
        while self._position < len(steps):
            step, self._position = steps[self._position], self._position + 1
            if step.kind != "changed":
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
            other = " with other arguments" if asked == str(step) else ""
            self.driver.interrupt(self._mismatch(step, f"comes to `{asked}`{other}"))
        return step

    def _new_step(self, kind: Kind, name: str, message: Message[Any] | None = None) -> Step:
        if message is None:
            return Step(kind, name, "planned", self._ctx._now)
        checksums = matching.checksums(self._catalog, message)
        return Step(kind, matching.name_of(message), "planned", self._ctx._now, "", checksums)

    def _add(self, planned: list[Step], *, may_cancel: bool = False) -> Step:
        """Add these steps, and return the first. If the run is cancelled or they do not fit, add only that one."""
        journal, first = self._journal, planned[0]
        size = self._bytes + journals.size(planned)
        if may_cancel and journal.cancel == "requested":
            first.status, journal.cancel = "cancelled", "raised"
        elif size > journals.JOURNAL.most:
            if self._was_full or self.driver.is_undoing:
                self._do(partial(journals.JOURNAL_WHEN_UNDOING.check, size))
            else:
                first.status = "full"
        if first.status != "planned":
            planned, size = [first], self._bytes + journals.size(first)
        self._position, self._bytes = len(journal.steps) + 1, size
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
                f"the limit on {journals.JOURNAL.what} is {journals.JOURNAL.most:,} bytes, so {what}. "
                "`return self.restart(...)` goes on with an empty journal"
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
        return NotUnderstood(
            f"step {self._position} of this run was `{step}`, but the function now {what}. Put the old code back, "
            "and make the change under `if self.changed(NAME)`. A workflow must also not depend on the clock, "
            "random numbers or anything else outside its journal"
        )
