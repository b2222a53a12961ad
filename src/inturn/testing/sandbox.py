"""The SQLite engine in memory, with a virtual clock."""

import copy
import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from datetime import UTC, datetime
from typing import Any, TypeVar

import msgspec

from inturn.app import App, catalog_of
from inturn.client.system import System
from inturn.client.ticket import Ticket
from inturn.core.actor import ActorSpec
from inturn.core.catalog import Catalog
from inturn.core.clock import Clock
from inturn.core.context import Context, Delay, due_time
from inturn.core.engine import WaveStart
from inturn.core.errors import InvalidValue
from inturn.core.events import Event
from inturn.core.handlers import HandlerSpec, Message
from inturn.core.harmless import harmlessly
from inturn.core.records import SECOND, ActorRecord, Envelope, Json, ReceiptRecord, TurnResult
from inturn.core.turns import Turns, refuse_inside_a_turn
from inturn.core.watching import InlineWatcher
from inturn.engines.local.jobs import Job
from inturn.engines.sqlite import database, operations
from inturn.engines.sqlite.runner import Request, Runner, Submission, Waves
from inturn.engines.sqlite.store import SqliteStore
from inturn.links.publisher import disconnected

R = TypeVar("R")

START = datetime(2030, 1, 1, tzinfo=UTC)
# A wait with no time-out gives up after this much real time in which nothing is scheduled and no other thread or
# task uses the sandbox. Timers may recur for ever, so it also gives up after this many moves of the clock.
_QUIET_SECONDS = 1.0
_MOST_MOVES = 20_000

_load_delivery = msgspec.json.Decoder(dict[str, Event]).decode


class Sandbox(System):
    """A system for tests. Every call returns with all that is ready already run, and time moves only when told.

    State and messages are really serialised. A handler's exception is raised from the call that made it run;
    with `raise_errors=False` it is retried and dead-lettered instead, as in production. A note on the exception
    names its message. A turn's send to a type that is not in the app raises too. A call that has to
    wait, such as `ask` for a message that is backing off, moves the clock as it does. With `timeout=None`,
    it raises `Timeout` if its outcome cannot come.

    Async handlers run on the same event loop as in production. What they await, and their `timeout=`, take real
    time and do not move the clock.

    Args:
        app: The app to run.
        start: The time on the clock at first.
        raise_errors: Whether a handler's exception is raised to the test.
        resources: A factory that takes the place of the app's, in this sandbox only. It may be an `async def`.
        links: Whether the app's `ToFunction` listeners are called. A list's `append` always is. Either way,
            `events` has what was published.

    Raises:
        InvalidValue: `start` has no time zone.

    Example:
        with Sandbox(app, resources=FakeBank) as system:
            system.ask(Wallet.pay_out("alice", Decimal(30)))
            system.advance(timedelta(days=1))
    """

    def __init__(
        self,
        app: App,
        *,
        start: datetime = START,
        raise_errors: bool = True,
        resources: Callable[[], Any] | None = None,
        links: bool = False,
    ) -> None:
        if not isinstance(start, datetime) or start.tzinfo is None:
            raise InvalidValue("`start` needs a time zone, such as datetime(2030, 1, 1, tzinfo=UTC)")
        catalog = copy.copy(catalog_of(app).for_a_test(resources))
        catalog.keeps_events = True
        # Rule: a test calls no real listener, such as one that sends mail, unless it asks to.
        # Test: test_a_sandbox_keeps_events_and_calls_no_link_unless_asked
        if not links:
            catalog = disconnected(catalog)
        engine = _VirtualEngine(catalog, round(start.timestamp() * SECOND), raise_errors)
        self._clock, self._published = engine.clock, engine._turns.published
        super().__init__(engine, catalog)

    @property
    def events(self) -> list[Event]:
        """What committed turns have given to `ctx.publish`, oldest first, even if the app has no link."""
        with self._clock.running:
            return [_load_delivery(args)["event"] for events in self._published.values() for args in events]

    def advance(self, by: Delay) -> None:
        """Move the clock, and run each timer and retry on the way at its own time.

        Args:
            by: Seconds, a `timedelta`, or the `datetime` to move to. The clock never moves back.

        Raises:
            InvalidValue: `by` is none of these, or is a time with no zone.
        """
        refuse_inside_a_turn()
        end = due_time(self._clock.now(), by)
        while self._clock.now() < end:
            self._clock.move_towards(end)

    def _prepare(
        self, message: Message[R], id: str | None, after: Delay | None
    ) -> tuple[Ticket[R], Envelope]:
        ticket, envelope = super()._prepare(message, id, after)
        # The clock stands still, so the times of sending cannot tell a repeat from the first message.
        ticket.replayed = id is not None and self._engine.receipts([envelope.ref]) != [None]
        return ticket, envelope


class _VirtualClock(Clock):
    """Moves only when told. `next_time` says when the next timer or retry is due, and `run_due` runs it."""

    def __init__(self, start: int, next_time: Callable[[], float], run_due: Callable[[], object]) -> None:
        self._now, self._next_time, self._run_due = start, next_time, run_due
        #: Held while turns run or the time moves. It is not the lock of the database, which an async handler
        #: takes on its own thread if it reads a state.
        self.running = threading.RLock()
        self.last_used = 0.0  # in real time

    def now(self) -> int:
        return self._now

    def monotonic(self) -> int:
        return self._now

    def pause(self, seconds: float) -> None:
        if seconds:
            self.move_towards(self._now + round(seconds * SECOND))
        else:
            time.sleep(0.002)  # another thread may act meanwhile

    def endless_pauses(self) -> Iterator[float]:
        quiet_since, moves = time.monotonic(), 0
        while moves < _MOST_MOVES:
            with self.running:
                ahead = self._next_time() - self._now
                quiet = time.monotonic() - max(quiet_since, self.last_used)
            if ahead < math.inf:
                yield min(max(ahead, 1) / SECOND, 2.0 ** min(moves, 40))
                moves += 1
            elif quiet < _QUIET_SECONDS:
                yield 0
            else:
                return

    def move_towards(self, end: int) -> None:
        """Move the clock to the next timer or retry, but not past `end`, and run what is due."""
        with self.running:
            self._now = max(self._now, int(min(self._next_time(), end)))
            self._run_due()


class _TurnsWithEvents(Turns):
    """Keeps the events of each turn that ends well. A sandbox has no crashes, so each of those is committed."""

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.published: dict[tuple[str, str, int], Sequence[Json]] = {}  # by type, key and earlier turns

    def _returned(
        self, spec: ActorSpec, handler: HandlerSpec, ctx: Context, unknown: Any, reply: object
    ) -> TurnResult:
        result = super()._returned(spec, handler, ctx, unknown, reply)
        if ctx._events:
            self.published[ctx._message.type, ctx._message.key, ctx._record.turns] = ctx._events
        return result

    def _failed(self, record: ActorRecord, message: Envelope, now: int, error: BaseException) -> TurnResult:
        self.published.pop((message.type, message.key, record.turns), None)  # it returned after its time-out
        return super()._failed(record, message, now, error)


class _VirtualEngine(SqliteStore):
    """Does the work of the SQLite engine's loop and worker threads on the caller's thread."""

    poll_seconds = (1.0, 3600.0)

    def __init__(self, catalog: Catalog, start: int, raise_errors: bool) -> None:
        db = database.connect(":memory:")
        super().__init__(db, "the sandbox", catalog)
        self._raise_errors = raise_errors
        self._errors: list[tuple[Envelope, BaseException]] = []
        self._jobs: list[Job] = []
        self.clock: _VirtualClock = _VirtualClock(
            start, lambda: self._runner.next_time(), lambda: self._run([])
        )
        self.watcher = InlineWatcher(self.receipts)
        self._turns = _TurnsWithEvents(
            catalog, database.store_id(db), lambda *pair: self._errors.append(pair)
        )
        self._runner = Runner(db, self._turns, self.clock.now, self._jobs.append, threads=1)
        self._runner.reset(catalog.types)

    def submit(self, messages: Sequence[Envelope], *, eager: bool) -> Future[Sequence[ReceiptRecord | None]]:
        accepted: Future[Sequence[ReceiptRecord | None]] = Future()
        accepted.set_result(self._run([Submission(messages, eager=True)])[0])
        return accepted

    def start_waves(self, waves: Sequence[Sequence[Envelope]]) -> list[WaveStart]:
        starts: list[WaveStart] = self._run([Waves(waves)])[0]
        return starts

    def close(self, *, finish: bool) -> None:
        with self.clock.running, self._db_lock:
            self._closed = True
            self._db.close()

    def _run(self, requests: list[Request]) -> list[Any]:
        """Serve the requests, then run cycles and jobs until nothing is ready."""
        refuse_inside_a_turn()
        with self.clock.running:
            self._check_usable()
            responses = self._run_cycle(requests)
            while self._jobs or self._runner.next_time() <= self.clock.now():
                self._run_jobs()
                self._run_cycle([])
            errors, self._errors = self._errors, []
            self.clock.last_used = time.monotonic()
        if errors and self._raise_errors:
            raise _first_with_notes(errors, requests)
        return responses

    def _run_cycle(self, requests: list[Request]) -> list[Any]:
        with self._db_lock:
            operations.serve_due(self._runner)
            responses = self._runner.run_cycle(requests)
        # In production another process may run such a type. Here the message would wait for ever.
        for type, sent in self._runner.take_news()[1].items():
            text = (
                f"a turn sent {type}.{sent.handler} to {sent.key!r}, and this app has no actor type {type!r}"
            )
            self._errors.append((sent, InvalidValue(f"{text}; add its class to App(...)")))
        return responses

    def _run_jobs(self) -> None:
        """Async turns run concurrently. They are committed in the order of their starts, so every run is the same."""
        turns, jobs = self._turns, self._jobs.copy()
        self._jobs.clear()
        started = {
            job.address: turns.start(job.record, job.entry.message, self.clock.now())
            for job in jobs
            if turns.catalog.awaits(job.entry.message)
        }
        for job in jobs:
            future, turn = started.get(job.address), (job.record, job.entry.message, self.clock.now())
            self._runner.job_finished(job, turns.finish(future, *turn) if future else turns.take(*turn))


def _first_with_notes(errors: list[tuple[Envelope, BaseException]], requests: list[Request]) -> BaseException:
    """The first error, which says what message it came from, and what else failed."""
    message, first = errors[0]
    groups = (request.waves if isinstance(request, Waves) else [request.messages] for request in requests)
    is_own = any(sent.ref == message.ref for waves in groups for wave in waves for sent in wave)
    whose = "" if is_own else ". An earlier call or a turn sent that message, and this call ran it"
    notes = [f"From {message.type}.{message.handler}, for {message.ref}{whose}"]
    notes += [f"{type(error).__name__} was also raised, for {other.ref}" for other, error in errors[1:4]]
    for note in notes:
        harmlessly(first.add_note, note)
    return first
