"""`Simulation`: runs workloads under faults, and checks that every message gets its turn in the end."""

from __future__ import annotations

import traceback
from collections.abc import Callable, Mapping
from datetime import datetime
from functools import partial
from random import Random
from typing import TYPE_CHECKING, Any

from inturn.client.system import System
from inturn.core.actor import Actor
from inturn.core.context import Delay, due_time
from inturn.core.endings import ending_of
from inturn.core.errors import InturnError, InvalidValue, Timeout
from inturn.core.records import NEW_ACTOR, ActorRecord, as_datetime
from inturn.core.throttles import GATE, place_of
from inturn.core.turns import why_waiting
from inturn.testing.simulation.callers import STUCK_AFTER, Caller
from inturn.testing.simulation.cloud import Cloud
from inturn.testing.simulation.event_loop import SimulatedTasks
from inturn.testing.simulation.faults import Faults
from inturn.testing.simulation.loop import HOUR, Process
from inturn.testing.simulation.referee import Address, Violation
from inturn.testing.simulation.trace import describe

if TYPE_CHECKING:
    from inturn import App

Workload = Callable[[System], object]

LINES_SHOWN = 40
MOST_CALLS = 1_000_000


class SimulationFailed(AssertionError):
    """A promise or an invariant was broken.

    Attributes:
        seed: The seed that replays the run.
        reason: What was broken.
        trace: Every event of the run, one to a line.
    """

    seed: int
    reason: str
    trace: list[str]

    def __init__(self, seed: int, reason: str, trace: list[str]) -> None:
        super().__init__(seed, reason, trace)
        self.seed, self.reason, self.trace = seed, reason, trace

    def __str__(self) -> str:
        shown = self.trace[-LINES_SHOWN:]
        heading = f"The last {len(shown)} of {len(self.trace)} events (seconds; ! marks a fault):"
        return "\n".join([f"seed {self.seed}: {self.reason}", heading, *shown])


class Simulation:
    """One run of an app on a simulated AWS, in which `seed` decides all timing and every fault.

    Args:
        app: The app to run.
        seed: The same seed replays the same run.
        faults: Limits on the faults. By default the seed picks them.
        previous: An older version of the app. The run then starts in the middle of a deploy, and some
            Lambdas still have that code.
        resources: A factory that takes the place of the app's, and of that of `previous`.

    Attributes:
        random: For the workloads' own choices, so that the seed replays those too.

    Example:
        >>> sim = Simulation(app, seed=7)
        >>> sim.run(lambda system: system.send(Account.deposit("alice", Decimal(10))))
    """

    seed: int
    random: Random

    def __init__(
        self,
        app: App,
        *,
        seed: int,
        faults: Faults | None = None,
        previous: App | None = None,
        resources: Callable[[], Any] | None = None,
    ) -> None:
        self.seed = seed
        self.random = Random(f"workload {seed}")
        catalog = app._catalog.for_a_test(resources, lambda: self._tasks)
        older = previous._catalog.for_a_test(resources, lambda: self._tasks) if previous else None
        self._cloud = Cloud(catalog, seed, faults or Faults(), older)
        self._tasks: SimulatedTasks = SimulatedTasks(self._cloud.loop)
        self._callers: dict[Process, Caller] = {}  # those whose workload has not ended
        self._has_run = False

    @property
    def now(self) -> datetime:
        """The virtual time, in UTC."""
        return as_datetime(self._cloud.loop.now)

    @property
    def trace(self) -> list[str]:
        """What has happened so far, one event a line."""
        return self._cloud.trace.lines()

    @property
    def faults(self) -> dict[str, int]:
        """How often each kind of fault was injected."""
        return dict(self._cloud.injector.injected)

    def sleep(self, delay: Delay) -> None:
        """Let virtual time pass: in a workload, or in a handler that imitates a slow call.

        An async handler uses `await asyncio.sleep`, which takes virtual time too.

        Args:
            delay: Seconds, a `timedelta`, or the `datetime` at which to go on.
        """
        loop = self._cloud.loop
        loop.sleep(due_time(loop.now, delay) - loop.now)
        if caller := self._callers.get(loop.process):
            caller.world.wake()

    def run(
        self,
        *workloads: Workload,
        always: Mapping[type[Actor], Callable[[Any], object]] | None = None,
        check: Workload | None = None,
        allow_dead_letters: bool = False,
    ) -> None:
        """Run the workloads concurrently, each as a caller of its own, then wait for all that they caused.

        Args:
            *workloads: Functions that each get a `System`.
            always: For an actor type, a function that gets each committed state. It fails by raising or by
                returning False.
            check: A function that gets a `System` at the end, when there are no more faults. It fails in
                the same way.
            allow_dead_letters: Whether dead letters may be left at the end.

        Raises:
            SimulationFailed: If a promise is broken, a check fails or a workload raises.
            InvalidValue: If `always` names a type that is not in the app.
            InturnError: If this simulation has already run.
        """
        if self._has_run:
            raise InturnError("a Simulation runs once; make another with the same seed to replay it")
        for cls in always or ():
            if cls not in (spec.cls for spec in self._cloud.catalog.types.values()):
                raise InvalidValue(f"`always` names {cls!r}, which is not an actor type of this app")
        self._has_run = True
        self._cloud.on_state = partial(self._check_state, always or {})
        try:
            self._play(workloads)
            if not allow_dead_letters:
                self._refuse_dead_letters()
            if check:
                self._check(check)
        except Exception as error:
            raise SimulationFailed(self.seed, _reason(error), self.trace) from error
        except BaseException as error:  # such as pytest.fail's
            error.add_note(f"in the simulation with seed {self.seed}")
            raise
        finally:
            self._cloud.loop.close()
            self._tasks.close()

    def _play(self, workloads: tuple[Workload, ...]) -> None:
        cloud = self._cloud
        for number, workload in enumerate(workloads, 1):
            self._start(Caller(cloud, f"caller-{number}"), workload)
        self._wait(lambda: not self._callers)
        ended_at = cloud.loop.now
        cloud.trace.note("", "the workloads have ended")
        self._wait(lambda: cloud.is_quiet and not cloud.referee.overdue(ended_at))
        cloud.injector.stop()
        for queue in (cloud.mailbox, cloud.delay):
            if queue.dead and queue.dead.messages:
                raise Violation(f"SQS gave up on {len(queue.dead.messages)} messages of {queue.name}")

    def _start(self, caller: Caller, workload: Workload) -> None:
        process = Process(caller.name)
        self._callers[process] = caller

        def work() -> None:
            workload(System(caller, self._cloud.catalog))
            del self._callers[process]

        self._cloud.loop.spawn(process, work)

    def _wait(self, done: Callable[[], bool]) -> None:
        """Run the system until `done`, and check every virtual hour that it makes progress."""
        cloud, loop = self._cloud, self._cloud.loop
        while not done():
            check_at = loop.now + HOUR
            if loop.is_idle:
                loop.after(HOUR, lambda: None)
            loop.run(until=lambda: done() or loop.now >= check_at or cloud.calls > MOST_CALLS)  # noqa: B023
            if cloud.calls > MOST_CALLS:
                raise Violation(f"the system has not come to rest after {MOST_CALLS:,} calls to AWS")
            self._demand_progress()

    def _demand_progress(self) -> None:
        cloud, referee = self._cloud, self._cloud.referee
        long_ago = cloud.loop.now - STUCK_AFTER
        for message in referee.overdue(long_ago):
            address = message.type, message.key
            record = referee.actors.get(address)
            since = max(message.ready_at, referee.moved_at.get(address, 0), cloud.trace.last_fault_at)
            if place := record and place_of(record):  # its line moves, or its gate waits for a time
                gate = referee.actors.get((GATE, place.throttle), NEW_ACTOR)
                alarms = (due for _, due in (gate.timers or {}).values())
                since = max(since, referee.moved_at.get((GATE, place.throttle), 0), *alarms)
            if max(since, record.trouble.retry_at if record and record.trouble else 0) < long_ago:
                why = record and why_waiting(record)
                raise Violation(
                    f"nothing is lost: {describe(message)} gets no turn" + (f": {why}" if why else "")
                )

    def _refuse_dead_letters(self) -> None:
        for receipt in self._cloud.referee.receipts.values():
            ending = ending_of(receipt.message, receipt.status, receipt.result)
            if ending and ending.failure and not ending.is_final:
                where = ending.failure.traceback
                raise Violation(f"{ending.text}\n{where}If that is meant, pass allow_dead_letters=True")

    def _check_state(
        self, always: Mapping[type[Actor], Callable[[Any], object]], address: Address, record: ActorRecord
    ) -> None:
        spec = self._cloud.catalog.types.get(address[0])
        if spec and spec.cls in always:
            actor = spec.instance(address[1], spec.state.load(record)[0], bool(record.halted))
            try:
                holds = always[spec.cls](actor)
            except AssertionError as error:
                raise Violation(f"`always` does not hold for {actor!r:.400}: {error}") from error
            if holds is False:
                raise Violation(f"`always` does not hold for {actor!r:.400}")

    def _check(self, check: Workload) -> None:
        def checked(system: System) -> None:
            if check(system) is False:
                raise Violation("`check` returned False")

        self._start(Caller(self._cloud, "check", "observer"), checked)
        self._wait(lambda: not self._callers)


def _reason(error: Exception) -> str:
    if isinstance(error, Violation):
        return str(error)
    # A bare `assert` has no text outside pytest, so show its line of code.
    reason = f"{type(error).__name__}: {str(error) or traceback.extract_tb(error.__traceback__)[-1].line}"
    if isinstance(error, Timeout):
        return f"{reason}. After a crash a key waits for minutes: pass timeout=None, or catch Timeout"
    return reason
