"""`Workflow`, and the handlers that write outcomes into the journal."""

from __future__ import annotations

import inspect
from collections.abc import Awaitable
from datetime import datetime
from typing import Any, Literal, TypeVar

from msgspec.structs import replace

from inturn.core import limits
from inturn.core.actor import Actor
from inturn.core.context import Delay
from inturn.core.cron import Cron
from inturn.core.errors import DefinitionError, InturnError, Refused
from inturn.core.handlers import HandlerSpec, Message, handler
from inturn.core.outcomes import dump_refusal
from inturn.core.records import SECOND, Json
from inturn.core.values.annotations import written_annotations
from inturn.workflows import journal as journals
from inturn.workflows.journal import Journal, Step, StepStatus
from inturn.workflows.members import Signal
from inturn.workflows.replay import ANSWERED, CANCEL_CHILD, TIMER, WAKE, Replay, parent_mark

R = TypeVar("R")

# Each step adds hops to the chain of sends that the run is part of. Past this many, a timer starts a new chain.
_HOPS_PER_CHAIN = limits.HOPS.most // 5
# A loop that waits this long for a reply or a signal is no runaway loop.
_AS_GOOD_AS_A_SLEEP = 10 * SECOND
# Overriding one of these would break the replay.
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
        for name in _RESERVED:
            if name in vars(cls) or name in inspect.get_annotations(cls):
                raise DefinitionError(
                    f"{cls.__name__}.{name} uses a name of Workflow's; call it something else"
                )
        super().__init_subclass__(**keywords)
        _check_handlers(cls)
        _check_shared(cls)

    @classmethod
    def _check_in_app(cls) -> None:
        if not _starts(cls):
            raise DefinitionError(f"{cls.__name__} has no @workflow function, so it can only be a base class")

    @property
    def status(self) -> Literal["new", "running", "done", "refused"]:
        """How far the run is, on a state that was read."""
        return self.journal.status

    # What the function uses

    @property
    def now(self) -> datetime:
        """When the last wait ended, or the run started, in UTC. It is the same in every replay."""
        return self._replay.now

    def ask(self, message: Message[R]) -> Awaitable[R]:
        """Send a message, and wait for its reply. If it becomes a dead letter, wait for the operator too.

        Args:
            message: To any actor of the app. It may start another workflow, which is then this run's child.

        Returns:
            What to await for the handler's reply.

        Raises:
            Refused: The handler said no. The code is `skipped` if an operator gave the message up.
            Cancelled: The run was cancelled before the message was sent, or the child ended as cancelled.
            LimitExceeded: The journal is full.
        """
        return self._replay.driver.awaitable("self.ask", self._replay.ask(message))

    def gather(self, *messages: Message[R]) -> Awaitable[list[R | Refused]]:
        """Send all these messages, and wait for all of them.

        Args:
            *messages: Up to 1,000.

        Returns:
            What to await for a list with each message's reply or `Refused`, in order.

        Raises:
            Cancelled: The run was cancelled before any was sent.
            LimitExceeded: The journal is full.
        """
        return self._replay.driver.awaitable("self.gather", self._replay.gather(messages))

    def sleep(self, delay: Delay | Cron) -> Awaitable[None]:
        """Wait for a while, or until a time.

        Args:
            delay: A timedelta or seconds from `self.now`, a datetime with a time zone, or a `Cron` for its next time.

        Raises:
            Cancelled: The run was cancelled.
        """
        until = delay.next_after(self.now) if isinstance(delay, Cron) else delay
        return self._replay.driver.awaitable("self.sleep", self._replay.sleep(until))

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

    def changed(self, name: str) -> bool:
        """Choose between old and new code, in order to change the function while runs are under way.

        Args:
            name: Any text that names this change.

        Returns:
            False for a run that had already passed this point under the old code, and otherwise True.

        Example:
            ```python
            if self.changed("fraud check"):
                await self.ask(Fraud.check(buyer))
            ```
        """
        return self._replay.changed(limits.NAME.check_text(name))

    @property
    def _replay(self) -> Replay:
        if not isinstance(replay := self._ctx, Replay):
            raise InturnError("this works only inside the @workflow function")
        return replay

    # Turns

    @handler
    def cancel(self) -> bool:
        """Raise `Cancelled` in the run, once, so that it can undo its work. Replies False if it has ended."""
        journal = self.journal
        if journal.status == "new":
            raise Refused("not_started")
        if journal.status == "running" and not journal.cancel:
            journal.cancel = "requested"
            # Rule: a cancel does not end an ask that is under way, since its message will still take effect.
            # Test: test_a_cancel_lets_the_ask_under_way_end[next ask]
            if (steps := journal.open_steps()) and steps[0].kind != "ask":
                journal.cancel = "raised"
                self._end_step(steps[0], "cancelled")
            elif steps:
                self._run_function()  # which cancels the children that it waits for
            return True
        return journal.status == "running"

    @handler(name=CANCEL_CHILD, skippable=False)
    def _cancel_child(self, parent: str) -> None:
        # Rule: a parent cancels only the run that it started. Its start may have been refused as already_started.
        # Test: test_a_parent_does_not_cancel_a_run_that_it_did_not_start
        if parent == self.journal.parent:
            self.cancel()

    @handler(name=ANSWERED, skippable=False)
    def _answered(self, turn: int, step: int) -> None:
        """The outcome of an ask."""
        journal, record = self.journal, self.ctx._message.outcome
        if record is None or journal.status != "running" or journal.turn != turn:  # the run was erased
            return
        if record.status in ("done", "refused"):
            self._end_step(journal.steps[step], record.status, record.result)
        else:  # given up by an operator, which for the function is a refusal
            self._end_step(journal.steps[step], "refused", dump_refusal(Refused(record.status)))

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
        journal.parent = parent_mark(ctx._message.then) if ctx._message.then else ""
        self._run_function(journal.args)

    def _receive(self, name: str) -> None:
        """A signal."""
        journal, message, state = self.journal, self.ctx._message, self.ctx._record.state
        if journal.status in ("done", "refused"):
            raise Refused("already_ended")
        if message.hops < journal.hops + 2:  # one that the run's own sends caused has taken two hops or more
            journal.restarts = 0
        step = journal.steps[-1] if journal.steps else None
        if step and (step.kind, step.name, step.status) == ("signal", name, "open"):
            self._end_step(step, "done", message.args)
        elif len(journal.signals) >= journals.EARLY_SIGNALS.most:
            raise Refused("too_many_signals", limit=journals.EARLY_SIGNALS.most)
        elif not journals.has_room(state, message.args, may_use_reserve=False):
            raise Refused("journal_full", limit=journals.JOURNAL.most)
        else:
            journal.signals.append((name, message.args))

    def _end_step(self, step: Step, status: StepStatus, result: Json = "") -> None:
        """Record how a step ended, and let the function go on if it waits for nothing else."""
        ctx = self.ctx
        if step.due:
            ctx.cancel_timer(TIMER)
        if ctx._now - step.at >= _AS_GOOD_AS_A_SLEEP:
            self.journal.restarts = 0
        if result and not journals.has_room(ctx._record.state, result):
            status, result = "too_large", ""
        step.end(status, ctx._now, result)
        if self.journal.open_steps():
            self.waiting_for = self.journal.describe_wait()
        # Rule: a long run starts a new chain of sends now and then, so that it does not meet the limit on hops.
        # Test: test_a_run_of_a_thousand_awaits
        elif ctx._message.hops > _HOPS_PER_CHAIN:
            Replay(self, self.journal).go_on_in_a_new_turn()
            self.waiting_for = self.journal.describe_wait()
        else:
            self._run_function(result)

    def _run_function(self, added: Json = "") -> None:
        """`added` is what this turn has put in the journal."""
        start, journal = _starts(type(self))[0], self.journal
        journal.hops = self.ctx._message.hops
        state_bytes = len(self.ctx._record.state.encode()) + journals.size(added)
        Replay(self, journal, state_bytes).run(start.function, start.args)
        for sent in self.ctx._sends:
            if (sent.type, sent.key) == (self.ctx._message.type, self.key) and not sent.due:
                sent.hops += 1  # as if by way of another actor, so that `_receive` knows it for the run's own
        self.waiting_for = journal.describe_wait()


def _starts(cls: type[Workflow]) -> list[HandlerSpec]:
    handlers = dict.fromkeys(cls.__inturn__.handlers.values())
    return [each for each in handlers if hasattr(each.function, "starts_a_run")]


def _check_shared(cls: type[Workflow]) -> None:
    """An empty collection is there to be filled. Unless it is a field, all runs and replays would fill the same one."""
    annotated = {name for base in cls.__mro__ for name in written_annotations(base)}
    for name, value in vars(cls).items():
        if isinstance(value, list | dict | set) and not (value or name in annotated or name.startswith("__")):
            raise DefinitionError(
                f"{cls.__name__}.{name} has no annotation, so all runs and their replays would share it. "
                "Annotate it to make it a field, or as a ClassVar if it is never changed"
            )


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
