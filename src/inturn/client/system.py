"""An open store. Each public method also has one line in `asynchronous.py`, which gives it to the asyncio client."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator, Mapping
from datetime import datetime
from itertools import islice
from types import TracebackType
from typing import Any, Self, TypeVar, cast

from inturn.client import finding, uncommitted
from inturn.client import waves as waves_
from inturn.client.following import SILENT_STORE
from inturn.client.operations import LONG_WAIT_SECONDS, cancel, erase, give_up, operate
from inturn.client.ticket import Ticket
from inturn.client.views import ActorStatus, Answer, Found, Receipt, Sent, StoreStatus
from inturn.client.waiting import Deadline, Waiting, wait
from inturn.core import ids, lifetime, limits, reads, spans, tracing
from inturn.core.actor import Actor
from inturn.core.catalog import Catalog
from inturn.core.clock import DEFAULT_TIMEOUT, checked_timeout
from inturn.core.conflicts import Conflicts
from inturn.core.context import Delay, due_time, not_a_message
from inturn.core.engine import Engine
from inturn.core.errors import InvalidValue, NotUnderstood, Timeout
from inturn.core.finding import Query
from inturn.core.handlers import Message
from inturn.core.operations import Operation
from inturn.core.records import NEW_ACTOR, SECOND, ActorRecord, Envelope, ReceiptRecord, Ref, as_datetime
from inturn.core.throttles import is_built_in
from inturn.core.turns import refuse_inside_a_turn, why_waiting
from inturn.core.values.forms import plain

A = TypeVar("A", bound=Actor)
R = TypeVar("R")
ActorType = type[Actor] | str
Sendable = Message[Any] | tuple[str, Message[Any]]

_STUCK_SHOWN = 100


class System:
    """What `app.open` returns: sends messages and reads actors. Safe to share between threads.

    Example:
        with app.open("bank.db") as system:
            system.ask(Account.deposit("alice", Decimal(5)))
            print(system.state(Account, "alice").balance)
    """

    def __init__(self, engine: Engine, catalog: Catalog) -> None:
        self._engine = engine
        self._catalog = catalog

    @property
    def actor_types(self) -> dict[str, type[Actor]]:
        """The app's actor classes, by their stored names. The store is not read."""
        return {name: spec.cls for name, spec in self._catalog.types.items()}

    @property
    def now(self) -> datetime:
        """The time on the store's clock, in UTC. In a `Sandbox` or a `Simulation` that is the virtual clock."""
        return as_datetime(self._engine.clock.now())

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._engine.close(finish=not isinstance(error, KeyboardInterrupt))

    def close(self) -> None:
        """Give what is ready to run a few seconds, then close the store. The rest waits there.

        It waits up to 10 seconds for blocking and async turns that are under way, and up to 60 for those that
        start meanwhile. Callers who still wait on a file then get a `StoreError`. Closing again does nothing.
        """
        self._engine.close(finish=True)

    # Sending

    def send(
        self,
        message: Message[R],
        id: str | None = None,
        after: Delay | None = None,
        *,
        timeout: float | None = None,
        within: object = None,
    ) -> Ticket[R]:
        """Store a message, and return without waiting for its turn.

        Args:
            message: What a handler's call on the class makes, such as `Account.deposit("alice", 5)`.
            id: Your name for the message. Sending the same id again has no second effect.
            after: Deliver it this much later, as seconds or a `timedelta`, or at a `datetime` with a zone.
            timeout: Seconds to wait for the store to accept it. By default there is no limit.
            within: On PostgreSQL: your psycopg connection, SQLAlchemy session or Django `connection`. The message
                is stored in its transaction, and runs only if that commits. Wait for the ticket after the commit.

        Returns:
            A ticket for the outcome. The message is durable by then, or will be with the commit of `within`.

        Raises:
            InvalidValue: The id or the delay is invalid, the app lacks this actor type, or `within` is not a
                transaction on the store's own database.
            IdConflict: The actor already has another message with this id. A stack cannot know that at once:
                there the ticket raises it, and the message becomes a dead letter that halts nothing.
            StoreError: The store cannot be written.
            Timeout: The store did not confirm it in time. It may still run, so send it again with the same id.
        """
        deadline = Deadline(self._engine, timeout)
        ticket, envelope = self._prepare(message, id, after)
        if within is None:
            ticket._ending(self._submit(ticket, envelope, deadline, eager=False))
        else:
            stored = self._engine.submit_within([envelope], within)
            ticket._sent_in = uncommitted.Transaction(self._engine, stored)
            ticket._ending(stored[0])
        return ticket

    def ask(self, message: Message[R], id: str | None = None, timeout: float | None = DEFAULT_TIMEOUT) -> R:
        """Send a message, and wait for its reply.

        Args:
            message: What a handler's call on the class makes.
            id: Your name for the message. Asking again with the same id gives the first outcome.
            timeout: Seconds to wait. None or `math.inf` is no limit, and 0 or less is no wait.

        Returns:
            What the handler returned.

        Raises:
            Refused: The handler said no.
            IdConflict: The actor already has another message with this id.
            DeadLettered: The message used up its attempts.
            Timeout: The wait ran out. The message may still run, and the error's `ticket` waits again.

        Example:
            balance = system.ask(Account.deposit("alice", Decimal(5)), id="deposit-17")
        """
        deadline = Deadline(self._engine, timeout)
        ticket, envelope = self._prepare(message, id, None)
        envelope.is_asked = True
        record = self._submit(ticket, envelope, deadline, eager=True)
        if record and (ending := ticket._ending(record)):
            return ticket._reply(record, ending)
        return wait(self._engine, ticket._result(deadline))

    def send_all(self, messages: Iterable[Sendable], *, within: object = None) -> int:
        """Send many messages in order and in bounded memory, without waiting for their turns.

        If the iterable raises, or yields something invalid, all that came before is still sent.

        Args:
            messages: Messages, or `(id, message)` pairs. The asyncio client also takes an async iterable.
            within: Your transaction, as for `send`.

        Returns:
            How many were sent.

        Raises:
            InvalidValue: An id is invalid, or the app lacks a message's actor type.
            IdConflict: Some ids belong to other messages. It is raised at the end, when all the others have been
                sent. On a stack each becomes a dead letter instead, which halts nothing.
        """
        with Conflicts(self._catalog) as conflicts:
            return self._send_all(messages, conflicts, within)

    def _send_all(self, messages: Iterable[Sendable], conflicts: Conflicts, within: object = None) -> int:
        refuse_inside_a_turn()
        envelopes, count = self._envelopes(messages), 0
        while True:
            chunk: list[Envelope] = []
            try:
                waves_.take_chunk(envelopes, chunk)
            finally:
                if chunk and within is not None:
                    conflicts.look(chunk, self._engine.submit_within(chunk, within))
                elif chunk:
                    conflicts.look(chunk, self._engine.submit(chunk, eager=True).result())
            if not chunk:
                return count
            count += len(chunk)

    def run_waves(
        self, waves: Iterable[Iterable[tuple[str, Message[Any]]]], timeout: float | None = 300
    ) -> Iterator[Answer]:
        """Run groups of messages, so that each group and all that it causes ends before the next starts.

        A message fails if it, or one that it caused, is a dead letter, waits for a halted actor, or times
        out. Nothing is sent after a wave with a failure, and nothing before you iterate.

        Args:
            waves: The groups, each of `(id, message)` pairs.
            timeout: How many seconds may pass with no progress, or None for no limit.

        Returns:
            An answer for each message that was sent, in order.
        """
        refuse_inside_a_turn()
        envelopes = (self._envelopes(wave, need_ids=True) for wave in waves)
        return waves_.run_waves(self._engine, self._catalog, envelopes, checked_timeout(timeout))

    def recall(self, messages: Iterable[tuple[str, Message[Any]]]) -> Iterator[Answer | None]:
        """Look up the answers that messages already have. Nothing is sent.

        Args:
            messages: `(id, message)` pairs.

        Returns:
            For each pair its answer, or None if it has had no turn.
        """
        return waves_.recall(self._engine, self._catalog, self._envelopes(messages, need_ids=True))

    def ticket(self, type: ActorType, key: str, id: str) -> Ticket[Any]:
        """Get the ticket of a message that was sent earlier, or by another process.

        Args:
            type: The actor's class, or its stored name.
            key: The actor's key.
            id: The message's id.

        Returns:
            The ticket. The store is not read, so this does not show that the message exists.
        """
        return Ticket(self._engine, self._catalog, checked_ref(type, key, id))

    def drain(self, timeout: float | None = DEFAULT_TIMEOUT) -> None:
        """Wait until only future timers and halted or paused keys' messages are left. Best effort on AWS.

        Args:
            timeout: Seconds to wait, or None for no limit.

        Raises:
            Timeout: Messages are still waiting. Its text says why.
        """
        wait(self._engine, self._drained(timeout))

    def _prepare(
        self, message: Message[R], id: str | None, after: Delay | None
    ) -> tuple[Ticket[R], Envelope]:
        """Check one message, and make its ticket and its stored form. Nothing is sent yet."""
        refuse_inside_a_turn()
        (envelope,) = self._envelopes([(self._engine.clock.new_id() if id is None else id, message)])
        if after is not None and (due := due_time(envelope.sent_at, after)) > envelope.sent_at:
            envelope.due = due
        return Ticket(self._engine, self._catalog, envelope.ref, envelope), envelope

    def _submit(
        self, ticket: Ticket[Any], envelope: Envelope, deadline: Deadline, *, eager: bool
    ) -> ReceiptRecord | None:
        """Return when the message is durable, with its receipt if that is known already."""
        accepted = self._engine.submit([envelope], eager=eager)
        try:
            return accepted.result(deadline.limit)[0]
        except TimeoutError:
            raise unconfirmed(ticket, deadline) from None

    def _envelopes(self, messages: Iterable[Sendable], *, need_ids: bool = False) -> Iterator[Envelope]:
        types, now, checked_id, trace = (
            self._catalog.types,
            self._engine.clock.now,
            ids.checked_id,
            tracing.current(),
        )
        for item in messages:
            if isinstance(item, tuple):
                id, message = item
                id = checked_id(id)
            elif need_ids:
                raise TypeError("expected (id, message) pairs")
            else:
                id, message = "", item
            if type(message) is not Message:
                raise not_a_message(message)
            if message.type not in types:
                raise InvalidValue(f"this app has no actor type {message.type!r}; add its class to App(...)")
            envelope = Envelope(message.type, message.key, message.handler, message._args, now(), id)
            envelope.trace = trace
            yield envelope

    def _drained(self, timeout: float | None) -> Waiting[None]:
        deadline = Deadline(self._engine, timeout)
        while not (yield from deadline.call(self._engine.is_idle, False)):
            if deadline.is_over:
                why = yield from deadline.call(self._why_not_idle, SILENT_STORE)
                raise Timeout(f"messages are still waiting after {deadline.timeout:g} s: {why}")
            yield from deadline.pause()

    def _why_not_idle(self) -> str:
        reasons = (
            f"{type} {key!r} waits: {why_waiting(record)}"
            for type, key, record in self._engine.troubled()
            if record.trouble
        )
        return next(reasons, "the backlog is long, or no process runs its actors")

    # Reading

    def state(self, type: type[A], key: str) -> A:
        """Read an actor's state.

        Args:
            type: The actor's class.
            key: The actor's key.

        Returns:
            A copy of the state, or the defaults for a key that has had no message.

        Raises:
            NotUnderstood: The stored state was written for other code.
        """
        cls, record = checked_class(type), self._engine.actor(*checked_address(type, key)) or NEW_ACTOR
        return load_state(self._engine, self._catalog, cls, key, record)

    def keys(self, type: ActorType, *, after: str = "", prefix: str = "") -> Iterator[str]:
        """List the keys of a type.

        Args:
            type: The actors' class, or its stored name.
            after: Start above this key.
            prefix: List only the keys that start with this. The others are not read.

        Returns:
            The keys, in code point order.
        """
        return (key for key, _ in self._actors(type, after, prefix))

    def states(self, type: type[A], *, after: str = "", prefix: str = "") -> Iterator[A]:
        """Read the state of every key of a type.

        Args:
            type: The actors' class.
            after: Start above this key.
            prefix: Read only the keys that start with this.

        Returns:
            A copy of each state, in the order of the keys.

        Raises:
            NotUnderstood: A stored state was written for other code.
        """
        records = self._actors(checked_class(type), after, prefix)
        return (load_state(self._engine, self._catalog, type, key, record) for key, record in records)

    def find(
        self,
        type: type[A],
        *,
        where: Mapping[str, Any] | None = None,
        order_by: str | None = None,
        start: Any = None,
        stop: Any = None,
        limit: int | None = None,
        after: str | None = None,
    ) -> Iterator[Found[A]]:
        """Find the keys of a type by their state. Without an `index=` that fits, it reads every state.

        A field is a stored field or a property with a single value, or `changed_at`, or `key`.

        Args:
            type: The actors' class.
            where: The value that each of these fields must equal.
            order_by: The field to sort by, and by default the key. None comes first, and ties go by key. A `-`
                before its name reverses all that.
            start: Only where the `order_by` field is at least this.
            stop: Only where it is below this. None is outside every such range.
            limit: The most results.
            after: The `position` of the last result that you have, to get those that follow it.

        Returns:
            Each key with its state.

        Raises:
            InvalidValue: A field is unknown or has no order, a value does not fit its field, or `after` is from
                another query.
            NotUnderstood: A stored state was written for other code.

        Example:
            newest = list(system.find(Purchase, where={"customer": "ann"}, order_by="-changed_at", limit=20))
        """
        query = Query(checked_class(type).__inturn__, where, order_by, start, stop, limit, after)
        return (
            finding.as_found(query, match) for match in finding.matches(self._engine, self._catalog, query)
        )

    def watch(self, type: type[A], key: str, timeout: float | None = None) -> Generator[A, None, None]:
        """Read an actor's state now, and again after each change. It may skip states, but never the latest.

        Args:
            type: The actor's class.
            key: The actor's key.
            timeout: Seconds to wait for each change, or None for no limit.

        Returns:
            A copy of each state. It has no end, so leave the loop when you have seen enough.

        Raises:
            Timeout: The state did not change in time.
            NotUnderstood: The stored state was written for other code.

        Example:
            for purchase in system.watch(Purchase, "order-17", timeout=60):
                if purchase.status == "shipped":
                    break
        """
        return cast(Generator[A, None, None], self._watch(type, key, timeout).states())

    def _watch(self, type: type[A], key: str, timeout: float | None) -> finding.StateWatch:
        spec, key = checked_class(type).__inturn__, limits.KEY.check_text(key)
        return finding.StateWatch(self._engine, self._catalog, spec, key, timeout)

    def history(
        self,
        type: ActorType,
        key: str,
        *,
        newest_first: bool = False,
        after: str | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
    ) -> Iterator[Receipt]:
        """Read the messages that an actor has handled.

        Args:
            type: The actor's class, or its stored name.
            key: The actor's key.
            newest_first: Start from the latest turn.
            after: The id of the last receipt that you have, to get those that follow it.
            since: Only the turns at or after this time. The history before it is skipped, not read.
            until: Only the turns before this time.

        Returns:
            A receipt for each turn.

        Raises:
            InvalidValue: The history has no id `after`, a time has no zone, or `since` is after `until`.
        """
        address = check_history(type, key, after=after)
        span = spans.checked_span(since, until)
        records = spans.history(self._engine, *address, span, newest_first=newest_first, after=plain(after))
        return (Receipt(self._catalog, record) for record in records)

    def describe(self, type: ActorType, key: str) -> ActorStatus:
        """Read all about one actor, even if this code cannot read its state.

        Args:
            type: The actor's class, or its stored name.
            key: The actor's key.

        Returns:
            Its state, turn count and timers, and why its messages wait.
        """
        address = checked_address(type, key)
        return actor_status(self._engine, self._catalog, *address, self._engine.actor(*address) or NEW_ACTOR)

    def describe_all(self, type: ActorType, *, after: str = "", prefix: str = "") -> Iterator[ActorStatus]:
        """Read what `describe` does, for every key of a type.

        Args:
            type: The actors' class, or its stored name.
            after: Start above this key.
            prefix: Read only the keys that start with this.

        Returns:
            The status of each actor, in the order of the keys.
        """
        name = type_name(type)
        return (
            actor_status(self._engine, self._catalog, name, *pair)
            for pair in self._actors(name, after, prefix)
        )

    def _actors(self, type: ActorType, after: str, prefix: str) -> Iterator[tuple[str, ActorRecord]]:
        """The arguments are checked at once, and the store is read only when the result is iterated."""
        after = reads.check_after_key(after)
        return spans.actors(self._engine, type_name(type), spans.checked_prefix(prefix), after)

    def mail(self, type: ActorType, key: str, limit: int = 100) -> list[Sent]:
        """List the messages that wait for an actor. On AWS, only the parked ones can be seen.

        Args:
            type: The actor's class, or its stored name.
            key: The actor's key.
            limit: The most messages to return.

        Returns:
            The first messages, in order.

        Raises:
            InvalidValue: `limit` is not a whole number from 0.
        """
        reads.check_limit(limit)
        return [
            Sent(self._catalog, message) for message in self._engine.mail(*checked_address(type, key), limit)
        ]

    # Operating

    def status(self) -> StoreStatus:
        """Check how the whole store is doing.

        Returns:
            The backlog, the oldest wait, counts of timers and dead letters, and the first blocked actors.
            Its notes name the stored types that the App lacks.
        """
        counts = self._engine.counts()
        oldest = counts.oldest_at and max(self._engine.clock.now() - counts.oldest_at, 0) / SECOND
        stuck = [
            actor_status(self._engine, self._catalog, *actor)
            for actor in islice(self._engine.troubled(), _STUCK_SHOWN)
        ]
        notes = [*counts.notes, *unknown_types_notes(self._engine, self._catalog)]
        return StoreStatus(counts.waiting, oldest, counts.timers, counts.dead_letters, stuck, notes)

    def dead_letters(self, *, since: datetime | None = None) -> Iterator[Receipt]:
        """List the messages that used up their attempts.

        Args:
            since: Only those that became dead letters at or after this time.

        Returns:
            Their receipts, oldest first.

        Raises:
            InvalidValue: `since` has no zone.
        """
        span = spans.checked_span(since, None)
        records = self._engine.dead_letters(max(span.start - 1, 0) if span else 0)
        return (Receipt(self._catalog, record) for record in records)

    def retry(self, type: ActorType, key: str, id: str) -> Ticket[Any]:
        """Give a dead letter new attempts. If it halted its actor, it runs before the waiting messages.

        Args:
            type: The actor's class, or its stored name.
            key: The actor's key.
            id: The dead letter's id.

        Returns:
            A ticket for the new outcome.

        Raises:
            InvalidValue: The message is not a dead letter.
            Timeout: A stack did not take it up in five minutes. It may still do so.
        """
        return self._revive(Operation("retry", *checked_ref(type, key, id)))

    def skip(self, type: ActorType, key: str, id: str) -> Ticket[Any]:
        """Give up for good a dead letter, or a message that keeps failing. Its actor goes on.

        An attempt that is running ends first, and if that succeeds, nothing is skipped.

        Args:
            type: The actor's class, or its stored name.
            key: The actor's key.
            id: The dead letter's id.

        Returns:
            The message's ticket.

        Raises:
            InvalidValue: The message is neither, or its handler has `skippable=False`.
            Timeout: A stack did not take it up in five minutes. It may still do so.
        """
        ref = checked_ref(type, key, id)
        if give_up(self._engine, self._catalog, ref):
            return Ticket(self._engine, self._catalog, ref)
        return self._revive(Operation("skip", *ref))

    def _revive(self, operation: Operation) -> Ticket[Any]:
        operate(self._engine, self._catalog, [operation], LONG_WAIT_SECONDS)
        return Ticket(self._engine, self._catalog, operation.ref)

    def pause(self, type: ActorType, key: str, *, timeout: float | None = DEFAULT_TIMEOUT) -> bool:
        """Stop a key's turns. Its messages and timers wait, in order, until `resume`.

        A turn that is running ends first. On AWS, so do the messages that are already in the queue.

        Args:
            type: The actor's class, or its stored name.
            key: The actor's key.
            timeout: Seconds to wait, or None for no limit.

        Returns:
            True, or False if it was paused already.

        Raises:
            InvalidValue: The app has no such type.
            Timeout: The wait ran out. The error says whether the key may still be paused.
        """
        operation = Operation("pause", *checked_address(type, key))
        return bool(operate(self._engine, self._catalog, [operation], timeout))

    def resume(self, type: ActorType, key: str, *, timeout: float | None = DEFAULT_TIMEOUT) -> bool:
        """Let a paused key take turns again.

        Args:
            type: The actor's class, or its stored name.
            key: The actor's key.
            timeout: Seconds to wait, or None for no limit.

        Returns:
            True, or False if it was not paused.

        Raises:
            InvalidValue: The app has no such type.
            Timeout: The wait ran out.
        """
        operation = Operation("resume", *checked_address(type, key))
        return bool(operate(self._engine, self._catalog, [operation], timeout))

    def cancel(
        self,
        type: ActorType,
        key: str,
        id: str,
        *,
        handler: str | None = None,
        timeout: float | None = DEFAULT_TIMEOUT,
    ) -> bool:
        """Withdraw a message that waits, by its id. `Ticket.cancel` describes what that does.

        Args:
            type: The actor's class, or its stored name.
            key: The actor's key.
            id: The message's id.
            handler: The name of the handler that it calls. It is needed only for a delayed message on AWS,
                which the stack cannot see until it is due.
            timeout: Seconds to wait, or None for no limit.

        Returns:
            True if the message is cancelled, or False if its turn came first.

        Raises:
            InvalidValue: The message is unknown, is an actor's timer, or has a `skippable=False` handler.
            Timeout: The wait ran out.
        """
        ref, delayed = checked_ref(type, key, id), None
        if handler is not None:
            limits.NAME.check_text(handler)
            now = self._engine.clock.now()
            delayed = lifetime.erased_message(Envelope(ref.type, ref.key, handler, "", now, ref.id))
            delayed.due = now
        return cancel(self._engine, self._catalog, ref, delayed, timeout)

    def erase(self, type: ActorType, key: str, *more: str, timeout: float | None = DEFAULT_TIMEOUT) -> None:
        """Remove a key's data for good, after the messages that were sent to it before.

        Its state is reset, its timers are cancelled, and its pending replies are refused as `erased`. Its
        messages lose their arguments, replies and tracebacks, also in their senders' receipts. Their ids stay,
        so a repeat has no effect and raises `Erased`. The key, and what it sent to other actors, stay too. Its
        events are erased once they are delivered.

        A file is then written anew, so that no old copy is left in it. Other writers wait meanwhile.

        Args:
            type: The actor's class, or its stored name.
            key: The actor's key.
            *more: Further keys. A file is read and written anew only once for all of them.
            timeout: Seconds to wait for each key, or None for no limit.

        Raises:
            InvalidValue: The type has `erasable=False`, the key is paused or halted with messages waiting,
                or it has a dead letter that an operator must retry or skip first.
            Timeout: The wait ran out. Erase the key again.

        Example:
            system.erase(Profile, "customer-17")
        """
        erases = [Operation("erase", *checked_address(type, each)) for each in (key, *more)]
        erase(self._engine, self._catalog, erases, timeout)

    def prune(self, type: ActorType | None = None) -> dict[str, int]:
        """Delete the finished receipts that are older than their type's `retain=`, and their ids with them.

        Each key loses its oldest turns, up to the first dead letter or undelivered send. A pending reply
        keeps only its own receipt. A receipt's age counts from its turn, also if its reply was deferred.

        Args:
            type: Prune only this type. By default, every type that has `retain=`.

        Returns:
            How many turns were removed, by the stored name of each type.

        Raises:
            InvalidValue: `type` has no `retain=`.
            Timeout: A key did not answer for five minutes. What was pruned so far stays pruned.
        """
        refuse_inside_a_turn()
        retaining = [name for name, spec in self._catalog.types.items() if spec.retain]
        return {
            name: operate(self._engine, self._catalog, [Operation("prune", name, "")], LONG_WAIT_SECONDS)
            for name in (retaining if type is None else [type_name(type)])
        }


def checked_class(given: type[A]) -> type[A]:
    if not (isinstance(given, type) and hasattr(given, "__inturn__")):
        raise TypeError(f"expected an actor's class, not {given!r:.80}")
    return given


def type_name(type: ActorType) -> str:
    """The stored name of an actor type, which is given by its class or by that name."""
    if isinstance(type, str):
        return limits.NAME.check_text(type)
    return checked_class(type).__inturn__.name


def checked_address(type: ActorType, key: str) -> tuple[str, str]:
    return type_name(type), limits.KEY.check_text(key)


def checked_ref(type: ActorType, key: str, id: str) -> Ref:
    return Ref(*checked_address(type, key), limits.ID.check_text(id))


def check_history(
    type: ActorType,
    key: str,
    *,
    after: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    **_: object,
) -> tuple[str, str]:
    """Check the arguments of `history` without reading the store, and return the actor's address."""
    if after is not None:
        limits.ID.check_text(after)
    spans.checked_span(since, until)
    return checked_address(type, key)


def load_state(engine: Engine, catalog: Catalog, type: type[A], key: str, record: ActorRecord) -> A:
    return cast(A, finding.reader_of(engine, catalog, type.__inturn__).state(key, record))


def actor_status(engine: Engine, catalog: Catalog, type: str, key: str, record: ActorRecord) -> ActorStatus:
    try:
        state = load_state(engine, catalog, catalog.actor(type).cls, key, record)
    except NotUnderstood:
        state = None
    timers = {name: as_datetime(due) for name, (_, due) in (record.timers or {}).items()}
    halted, why = bool(record.halted), why_waiting(record)
    return ActorStatus(
        type,
        key,
        state,
        record.turns,
        halted,
        why,
        timers,
        record.paused,
        record.pruned,
        record.halted or None,
    )


def unconfirmed(ticket: Ticket[Any], deadline: Deadline) -> Timeout:
    """The error for a call whose time ran out before the store had accepted the message."""
    error = Timeout(
        f"the store did not confirm {ticket._ref} in {deadline.timeout:g} s, and it may still run: "
        "the store is busy, or a slow handler lacks blocking=True. Sending it again with the same id is safe",
        ticket,
    )
    error.unconfirmed = True
    return error


def unknown_types_notes(engine: Engine, catalog: Catalog) -> list[str]:
    """A warning if the store has types that the App lacks. A renamed class would read as new keys, with no error."""
    # The publishers of a link that was removed stay in the store, and hold no state.
    types = [type for type in engine.other_types(catalog.types) if not is_built_in(type)]
    if not types:
        return []
    return [
        f"The store has actors of {'types' if types[1:] else 'a type'} that this App lacks: {', '.join(types)}. "
        f'Use the App that has them or, if a class was renamed, give it its stored name, as in name="{types[0]}".'
    ]
