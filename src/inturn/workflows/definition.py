"""`Workflow`, and the handlers that write outcomes into the journal."""

from __future__ import annotations

import inspect
from collections.abc import Awaitable
from datetime import datetime
from random import Random
from typing import Annotated, Any, Literal, TypeVar, overload
from uuid import UUID

from msgspec.structs import replace

from inturn.core import limits, origins
from inturn.core.actor import Actor
from inturn.core.added import Added
from inturn.core.context import Delay
from inturn.core.cron import Cron
from inturn.core.errors import DefinitionError, InturnError, InvalidValue, Refused
from inturn.core.handlers import HandlerSpec, Message, handler
from inturn.core.outcomes import dump_refusal
from inturn.core.pending import Pending
from inturn.core.records import SECOND, ActorRecord, Json, as_datetime
from inturn.workflows import journal as journals
from inturn.workflows.journal import Batch, EarlySignal, Journal, RunStatus, Step, StepStatus
from inturn.workflows.members import Signal, SignalReceiver
from inturn.workflows.replay import ANSWERED, CANCEL_CHILD, TIMER, WAKE, Replay, parent_mark

R = TypeVar("R")
S = TypeVar("S")
T = TypeVar("T")
U = TypeVar("U")

# Each step adds hops to the chain of sends that the run is part of. Past this many, a timer starts a new chain.
_HOPS_PER_CHAIN = limits.HOPS.most // 5
# A loop that waits this long for a reply or a signal is no runaway loop.
_AS_GOOD_AS_A_SLEEP = 10 * SECOND
# Overriding one of these would break the replay. A class may use the other public names for itself.
_RESERVED = ("ask", "gather", "sleep", "now", "restart", "changed", "cancel", "journal", "waiting_for")


class Workflow(Actor, on_failure="halt"):
    """A process over several actors, written as one async function. Each key has one run.

    The function is run again from its start at each turn, and gets the earlier outcomes from a journal. So it
    must depend only on its arguments and on what `self` gives it, and act only through `self`. Nothing runs
    while it waits. Annotated fields show its progress: they hold what the function has set them to so far.

    Args:
        keywords: The class keywords of `Actor`, except `on_failure`: a workflow always halts.

    Attributes:
        waiting_for: What the run waits for, in words. Empty before its start and after its end.
        journal: The steps that the run has taken. It is for inturn: do not read or change it.

    Example:
        ```python
        class Refund(Workflow):
            approval = Signal(bool)

            @workflow
            async def run(self, buyer: str, amount: Decimal) -> Decimal:
                if not await self.approval.wait(timeout=timedelta(days=2)):
                    raise Refused("declined")
                return await self.ask(Account.transfer("shop", buyer, amount))

        ticket = system.send(Refund.run("order-17", "alice", Decimal(30)))
        system.send(Refund.approval("order-17", True))
        ticket.result()
        ```
    """

    waiting_for: str = ""
    journal: Journal = Journal()

    def __init_subclass__(cls, **keywords: Any) -> None:
        if keywords.get("on_failure", "halt") != "halt":
            raise DefinitionError(
                f"{cls.__name__} is a workflow, so it halts on a failure; remove on_failure="
            )
        own = (name for name in vars(Workflow) if name.startswith("_") and not name.endswith("__"))
        for name in (*_RESERVED, *own):
            if name in vars(cls) or name in inspect.get_annotations(cls):
                raise DefinitionError(
                    f"{cls.__name__}.{name} uses a name of Workflow's; call it something else"
                )
        super().__init_subclass__(**keywords)
        _check_handlers(cls)

    @classmethod
    def _check_in_app(cls) -> None:
        if not _starts(cls):
            raise DefinitionError(f"{cls.__name__} has no @workflow function, so it can only be a base class")

    @classmethod
    def _check_erase(cls, key: str, record: ActorRecord) -> None:
        # Rule: a run under way is not erased, since nothing would undo its steps. Its start waits for a reply.
        # Test: test_a_running_workflow_refuses_the_erase[file]
        if record.pending:
            raise InvalidValue(
                f"{cls.__inturn__.name} {key!r} has a run under way, and an erase would leave its steps half done. "
                "Send its `cancel` or let it end, and then erase it"
            )

    # On a state that was read

    @property
    def status(self) -> RunStatus:
        """How far the run is: "new", "running", "done", "refused", or "failed" while a dead letter halts it."""
        return self.journal.status

    @property
    def started_at(self) -> datetime | None:
        """When the run started, in UTC. A restart does not change it. The function can use it too."""
        journal = self._ctx._journal if isinstance(self._ctx, Replay) else self.journal
        time = journal.first_started_at or journal.started_at
        return as_datetime(time) if time else None

    @property
    def waiting_since(self) -> datetime | None:
        """When the run began to wait for what it waits for, in UTC. None before its start and after its end."""
        journal = self.journal
        if journal.has_ended or not journal.started_at:
            return None
        steps = journal.open_steps() or journal.steps
        return as_datetime(max((step.at for step in steps), default=journal.started_at))

    @property
    def unread(self) -> list[str]:
        """The names of the signals that the run ended without reading, oldest first. Its history has their values."""
        return self.journal.unread

    def _note_halt(self) -> None:
        """The turn that halts a key stores no state, so a reader's copy is told of it."""
        if not self.journal.has_ended:
            self.journal = replace(self.journal, status="failed")
            self.waiting_for = "an operator, since a dead letter halts it"

    def _derived_fields(self) -> dict[str, Any]:
        names = ("status", "started_at", "waiting_since", "unread")
        return {name: vars(Workflow)[name].fget(self) for name in names}

    # What the function uses

    @property
    def now(self) -> datetime:
        """When the last wait ended, or the run started, in UTC. It is the same in every replay."""
        return self._replay.now

    def uuid(self) -> UUID:
        """A new UUID at each call, which is the same in every replay. Use it in place of `uuid4()`."""
        return self._replay.uuid()

    @property
    def random(self) -> Random:
        """A `random.Random` that gives the same numbers in every replay. Use it in place of the module `random`."""
        return self._replay.random

    def ask(self, message: Message[R], *, cancellable: bool | None = None) -> Awaitable[R]:
        """Send a message, and wait for its reply. If it becomes a dead letter, wait for the operator too.

        A cancel does not stop it.

        Args:
            message: To any actor of the app. It may start another workflow, which is then this run's child.
            cancellable: Whether a cancel is passed to a child. By default it is, except from an `except` block.

        Returns:
            What to await for the handler's reply.

        Raises:
            Refused: The handler said no. The code is `skipped` if an operator gave the message up. If the run's
                cancel has ended its child, the code is `cancelled`, and the error is a `Cancelled` too.
            LimitExceeded: The journal is full.
        """
        return self._replay.driver.awaitable("self.ask", self._replay.ask(message, cancellable))

    @overload
    def gather(
        self, *messages: Message[R], return_exceptions: Literal[False], cancellable: bool | None = None
    ) -> Awaitable[list[R]]: ...
    @overload
    def gather(
        self, *messages: Message[R], return_exceptions: bool, cancellable: bool | None = None
    ) -> Awaitable[list[R | Refused]]: ...
    def gather(
        self, *messages: Message[Any], return_exceptions: bool | None = None, cancellable: bool | None = None
    ) -> Awaitable[list[Any]]:
        """Send all these messages, and wait for all of them.

        Args:
            *messages: Up to 1,000.
            return_exceptions: Required. With True, a refusal takes its reply's place in the list. With False, the
                first one is raised once all have ended, and its `outcomes` has that list.
            cancellable: As for `ask`.

        Returns:
            What to await for a list with each message's reply, in order.

        Raises:
            Refused: See `return_exceptions`.
            LimitExceeded: There are too many messages, or the journal is full.
        """
        replay = self._replay
        return replay.driver.awaitable("self.gather", replay.gather(messages, return_exceptions, cancellable))

    @overload
    def first(
        self, one: SignalReceiver[R], /, *, timeout: Delay | None = None, cancellable: bool | None = None
    ) -> Awaitable[tuple[str, R]]: ...
    @overload
    def first(
        self,
        one: SignalReceiver[R],
        two: SignalReceiver[S],
        /,
        *,
        timeout: Delay | None = None,
        cancellable: bool | None = None,
    ) -> Awaitable[tuple[str, R | S]]: ...
    @overload
    def first(
        self,
        one: SignalReceiver[R],
        two: SignalReceiver[S],
        three: SignalReceiver[T],
        /,
        *,
        timeout: Delay | None = None,
        cancellable: bool | None = None,
    ) -> Awaitable[tuple[str, R | S | T]]: ...
    @overload
    def first(
        self,
        one: SignalReceiver[R],
        two: SignalReceiver[S],
        three: SignalReceiver[T],
        four: SignalReceiver[U],
        /,
        *,
        timeout: Delay | None = None,
        cancellable: bool | None = None,
    ) -> Awaitable[tuple[str, R | S | T | U]]: ...
    @overload
    def first(
        self, *signals: SignalReceiver[Any], timeout: Delay | None = None, cancellable: bool | None = None
    ) -> Awaitable[tuple[str, Any]]: ...
    def first(
        self, *signals: SignalReceiver[Any], timeout: Delay | None = None, cancellable: bool | None = None
    ) -> Awaitable[tuple[str, Any]]:
        """Take the oldest value of any of these signals, and wait for one if none has come. The others stay unread.

        Args:
            *signals: Such as `self.shipped, self.refund`.
            timeout: A timedelta, seconds, or a datetime with a time zone. None waits for ever.
            cancellable: As for `sleep`.

        Returns:
            What to await for the signal's name and its value.

        Raises:
            TimeoutError: None was sent in time.
            Cancelled: The run was cancelled.

        Example:
            name, value = await self.first(self.shipped, self.refund, timeout=timedelta(days=3))
        """
        replay = self._replay
        if not (signals and all(isinstance(each, SignalReceiver) for each in signals)):
            replay.driver.interrupt(
                InturnError(
                    "self.first takes the run's signals themselves, and a time as timeout=. "
                    "Write `await self.first(self.one, self.other, timeout=...)`"
                )
            )
        names = [signal._name for signal in signals]
        return replay.driver.awaitable("self.first", replay.first(names, timeout, cancellable))

    def sleep(self, delay: Delay | Cron, *, cancellable: bool | None = None) -> Awaitable[None]:
        """Wait for a while, or until a time. `await self.sleep(0)` is a place where a cancel can be raised.

        Args:
            delay: A timedelta or seconds from `self.now`, a datetime with a time zone, or a `Cron` for its next time.
            cancellable: Whether a cancel is raised here, as it is by default. In an `except` or `finally` block,
                say which.

        Raises:
            Cancelled: The run was cancelled.
        """
        until = delay.next_after(self.now) if isinstance(delay, Cron) else delay
        return self._replay.driver.awaitable("self.sleep", self._replay.sleep(until, cancellable))

    def restart(self, *args: Any, **kwargs: Any) -> Any:
        """Write `return self.restart(...)` to run the function again, with an empty journal.

        This is how to write an endless loop. The caller goes on waiting, and early signals are kept.

        Args:
            *args: The function's new arguments.
            **kwargs: Those that are given by name.

        Raises:
            LimitExceeded: The run has restarted 1,000 times without a sleep, a long wait or an outside signal.
        """
        message = _starts(type(self))[0].build(self.key, *args, **kwargs)
        return self._replay.restart(message._args)

    def changed(self, name: str, *, retiring: bool = False) -> bool:
        """Choose between old and new code, in order to change the function while runs are under way.

        Keep the call until the runs that have made it have ended: code without it takes no turn of theirs.

        Args:
            name: Any text that names this change.
            retiring: For a call whose `if` is gone. The runs that make it so do not need it, and it can go later.

        Returns:
            False for a run that had already passed this point under the old code, and otherwise True.

        Example:
            ```python
            if self.changed("fraud check"):
                await self.ask(Fraud.check(buyer))
            ```
        """
        return self._replay.changed(limits.NAME.check_text(name), retiring)

    @property
    def _replay(self) -> Replay:
        if not isinstance(replay := self._ctx, Replay):
            raise InturnError("this works only inside the @workflow function")
        return replay

    # Turns

    @handler
    def cancel(self) -> bool | Pending:
        """Raise `Cancelled` in the run, once, at a sleep or a wait for a signal, so that it can undo its work.

        Replies True once it has been raised, and False if the run ends first.
        """
        if isinstance(self._ctx, Replay):
            self._ctx.driver.interrupt(
                InturnError("to give up, a workflow raises Refused, not self.cancel()")
            )
        journal = self.journal
        if journal.status == "new":
            raise Refused("not_started")
        if journal.has_ended or journal.cancel == "raised":
            return not journal.has_ended
        # Rule: a cancel has its reply only when it is known whether the run is stopped by it.
        # Test: test_a_cancel_says_whether_it_was_raised
        journal.cancellers.append(pending := self.ctx.defer())
        self._request_cancel()
        return pending

    @handler(name=CANCEL_CHILD, skippable=False)
    def _cancel_child(self, parent: str) -> None:
        # Rule: a parent cancels only the run that it started. Its start may have been refused as already_started.
        # Test: test_a_parent_does_not_cancel_a_run_that_it_did_not_start
        if parent == self.journal.parent and not self.journal.has_ended:
            self._request_cancel()

    def _request_cancel(self) -> None:
        self.journal.cancel = self.journal.cancel or "requested"
        self._run_function()  # only the function knows whether it may be cancelled where it waits

    @handler(name=ANSWERED, skippable=False)
    def _answered(self, turn: int, step: int, member: Annotated[int, Added] = 0) -> None:
        """The outcome of an ask."""
        journal, record = self.journal, self.ctx._message.outcome
        if record is None or journal.status != "running" or journal.turn != turn:  # the run was erased
            return
        asked, is_done = journal.steps[step], record.status == "done"
        # A message that an operator gave up is a refusal for the function.
        has_result = is_done or record.status == "refused"
        result = record.result if has_result else dump_refusal(Refused(record.status))
        if asked.batch:
            self._answer_member(asked, asked.batch, member, is_done, result)
        elif journal.has_room_for_outcome(self._stored_bytes, result):
            self._end_step(asked, "done" if is_done else "refused", result)
        else:
            self._end_step(asked, "too_large")

    def _answer_member(self, step: Step, batch: Batch, member: int, is_done: bool, result: Json) -> None:
        result = batch.shortened(result)
        added = journals.size(result)
        if added > journals.SHORT_REPLY_BYTES and self._stored_bytes + added > batch.most_bytes:
            result, batch.has_lost_a_reply = "null", True
        elif not is_done:
            batch.refused.append(member)
        batch.replies[member], batch.answered = result, batch.answered + 1
        if batch.answered == batch.size:
            self._end_step(step, "too_large" if batch.has_lost_a_reply else "done")
        else:
            self.waiting_for = self.journal.describe_wait()

    @handler(name=WAKE, skippable=False)
    def _wake(self) -> None:
        """The timer: a sleep has ended, a signal is late, or the function is to go on in a new turn."""
        steps = self.journal.steps
        if steps and (step := steps[-1]).status == "open" and step.due:
            if step.due > step.at:
                self.journal.restarts = 0
            self._end_step(step, "done" if step.kind == "sleep" else "timed_out")
        elif self.journal.status == "running":
            self._run_function()

    def _start(self) -> None:
        journal, ctx = self.journal, self.ctx
        if journal.status != "new":
            raise Refused("already_started")
        journal.status, journal.pending, journal.args = "running", ctx.defer(), ctx._message.args
        journal.turn, journal.started_at = ctx._record.turns + 1, ctx._now
        journal.origin = origins.origin_of(ctx._message)
        journal.parent = parent_mark(ctx._message.then) if ctx._message.then else ""
        self._run_function()

    def _receive(self, name: str) -> None:
        """A signal."""
        journal, message = self.journal, self.ctx._message
        signal = EarlySignal(name, message.args, min(max(message.sent_at, message.due), self.ctx._now))
        if message.hops < journal.hops + 2:  # one that the run's own sends caused has taken two hops or more
            journal.restarts = 0
        # Rule: a signal that was sent after a wait's time-out does not end that wait, even if it passes the timer.
        # Test: test_a_signal_that_is_sent_after_the_time_out_does_not_win
        while (step := journal.open_wait(name)) and 0 < step.due < signal.sent_at:
            self._end_step(step, "timed_out")
        if journal.has_ended:
            raise Refused("already_ended")
        step, used = journal.open_wait(name), journals.size(vars(self))
        if not step and len(journal.signals) >= journals.EARLY_SIGNALS.most:
            raise Refused("too_many_signals", limit=journals.EARLY_SIGNALS.most)
        # Rule: a signal is refused unless the run has room to handle it.
        # Test: test_every_signal_that_is_accepted_is_handled
        if not (
            journal.has_room_for_outcome(used, signal.value)
            if step
            else journal.has_room_for_early(used, signal)
        ):
            raise Refused("journal_full", limit=journals.JOURNAL.most)
        if step:
            step.winner = name
            self._end_step(step, "done", signal.value)
        else:
            journal.signals.append(signal)

    @property
    def _stored_bytes(self) -> int:
        return len(self.ctx._record.state.encode())

    def _end_step(self, step: Step, status: StepStatus, result: Json = "") -> None:
        """Record how a step ended, and let the function go on if it waits for nothing else."""
        ctx = self.ctx
        if step.due:
            ctx.cancel_timer(TIMER)
        if ctx._now - step.at >= _AS_GOOD_AS_A_SLEEP:
            self.journal.restarts = 0
        step.end(status, ctx._now, result)
        if self.journal.open_steps():
            self.waiting_for = self.journal.describe_wait()
        # Rule: a long run starts a new chain of sends now and then, so that it does not meet the limit on hops.
        # Test: test_a_run_of_a_thousand_awaits
        elif ctx._message.hops > _HOPS_PER_CHAIN:
            Replay(self, self.journal).go_on_in_a_new_turn()
            self.waiting_for = self.journal.describe_wait()
        else:
            self._run_function()

    def _run_function(self) -> None:
        start, journal = _starts(type(self))[0], self.journal
        journal.hops = self.ctx._message.hops
        Replay(self, journal).run(start.function, start.args)
        for sent in self.ctx._sends:
            if (sent.type, sent.key) == (self.ctx._message.type, self.key) and not sent.due:
                sent.hops += 1  # as if by way of another actor, so that `_receive` knows it for the run's own
        self.waiting_for = journal.describe_wait()

    def _rehearse(self) -> None:
        handlers = self.__inturn__.handlers
        for signal in () if self.journal.has_ended else self.journal.signals:
            if signal.name in handlers:
                handlers[signal.name].args.load(signal.value)
        if self.journal.status == "running":
            self._run_function()


def _starts(cls: type[Workflow]) -> list[HandlerSpec]:
    handlers = dict.fromkeys(cls.__inturn__.handlers.values())
    return [each for each in handlers if hasattr(each.function, "starts_a_run")]


def _check_handlers(cls: type[Workflow]) -> None:
    """Also lets the signals and `cancel` be public if the function is."""
    starts = _starts(cls)
    if len(starts) > 1:
        raise DefinitionError(
            f"{cls.__name__} has more than one @workflow function; give each a class of its own"
        )
    is_public = any(start.options.public for start in starts)
    for name, spec in cls.__inturn__.handlers.items():
        member = inspect.getattr_static(cls, name, None)
        if isinstance(member, Signal) or name == "cancel":
            public = member._public if isinstance(member, Signal) else None
            spec.options = replace(spec.options, public=is_public if public is None else public)
        elif spec not in starts and name not in Workflow.__inturn__.handlers:
            raise DefinitionError(
                f"{spec.title} cannot be a @handler, because a workflow's state comes only from its function. "
                "To tell a run something, give it a Signal"
            )
