"""A ticket: what a caller holds to wait for one message's outcome."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Generic, NoReturn, Self, TypeVar, cast

from inturn.client.following import SILENT_STORE, Following, explain_wait, not_pruned
from inturn.client.operations import cancel
from inturn.client.uncommitted import Transaction
from inturn.client.views import Receipt
from inturn.client.waiting import Deadline, Waiting, wait
from inturn.core.catalog import Catalog
from inturn.core.clock import DEFAULT_TIMEOUT
from inturn.core.endings import Ending
from inturn.core.engine import Engine
from inturn.core.errors import DeadLettered, IdConflict, InturnError, Timeout
from inturn.core.records import NEW_ACTOR, Envelope, ReceiptRecord, Ref
from inturn.core.timers import is_cancelled

R = TypeVar("R", covariant=True)


class Ticket(Generic[R]):
    """Waits for one message. `system.ticket(type, key, id)` gets the same ticket in another process.

    Attributes:
        type: The stored name of the actor's type.
        key: The actor's key.
        id: The message's id.
        replayed: Whether this id had been sent before, so that the outcome is that of the first time. It is known
            once `result`, `settled` or `receipt` has found the message, and is False until then.
    """

    _sent_in: Transaction | None = None  # with `within`

    def __init__(self, engine: Engine, catalog: Catalog, ref: Ref, sent: Envelope | None = None) -> None:
        self.type, self.key, self.id = ref
        self._engine, self._catalog, self._ref, self._sent = engine, catalog, ref, sent
        self.replayed = False

    def __repr__(self) -> str:
        return f"<Ticket for {self._ref}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Ticket, (_NoStore(), None, self._ref)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def result(self, timeout: float | None = DEFAULT_TIMEOUT) -> R:
        """Wait for the message's turn.

        Args:
            timeout: Seconds to wait, or None for no limit.

        Returns:
            What the handler returned.

        Raises:
            Refused: The handler said no.
            IdConflict: The actor already has another message with this id.
            DeadLettered: The message used up its attempts.
            Timeout: The wait ran out. The message may still run, and the error's `ticket` waits again.
            InturnError: It was sent `within` a transaction that was rolled back.
        """
        return wait(self._engine, self._result(Deadline(self._engine, timeout)))

    def settled(self, timeout: float | None = DEFAULT_TIMEOUT) -> R:
        """Wait for the message's turn and for all that it caused, apart from timers and events.

        A dead letter among the caused messages raises DeadLettered. Their refusals raise nothing.

        Args:
            timeout: Seconds to wait, or None for no limit.

        Returns:
            What this message's handler returned.

        Raises:
            Refused: The handler said no.
            IdConflict: The actor already has another message with this id.
            DeadLettered: The message used up its attempts.
            Timeout: The wait ran out. The message may still run, and the error's `ticket` waits again.
        """
        return wait(self._engine, self._settled(Deadline(self._engine, timeout)))

    def receipt(self) -> Receipt | None:
        """Read what is stored under this id, without waiting.

        Returns:
            The receipt, or None if nothing is known of the message yet.

        Raises:
            IdConflict: The actor has another message with this id.
        """
        record = self._read()
        return Receipt(self._catalog, record) if record else None

    def cancel(self, *, timeout: float | None = DEFAULT_TIMEOUT) -> bool:
        """Withdraw the message, if it waits at a paused or halted key, or if a caller sent it with a delay.

        It never runs. Its `then` is sent with the outcome `cancelled`, and `result` raises `Refused("cancelled")`.

        Args:
            timeout: Seconds to wait, or None for no limit.

        Returns:
            True if the message is cancelled, or False if its turn came first.

        Raises:
            InvalidValue: The message is unknown, is an actor's timer, or has a `skippable=False` handler. Or its
                handler has already run and failed, so that it may have had an effect outside the store.
            IdConflict: The actor has another message with this id.
            Timeout: The wait ran out.

        Example:
            reminder = system.send(Mailer.remind("ann"), after=timedelta(days=3))
            reminder.cancel()
        """
        self._read()
        return cancel(self._engine, self._catalog, self._ref, self._sent, timeout)

    def trace(self) -> Iterator[tuple[int, Receipt]]:
        """Read this message and all that it has caused so far.

        Returns:
            `(depth, receipt)` pairs, depth first. This message has depth 0.

        Raises:
            IdConflict: The actor has another message with this id.
        """
        root = self._read()
        stack = [(0, root)] if root else []
        while stack:
            depth, record = stack.pop()
            yield depth, Receipt(self._catalog, record)
            stack += [(depth + 1, child) for child in reversed(self._sent_by(record))]

    def _sent_by(self, record: ReceiptRecord) -> list[ReceiptRecord]:
        """A receipt for each send of a turn, also for those that the engine cannot see yet."""
        if not record.sends:
            return []
        # The actor is read before the receipts. Otherwise a timer that fires in between would look cancelled.
        has_timers = any(sent.timer for sent in record.sends)
        actor = (has_timers and self._engine.actor(record.message.type, record.message.key)) or NEW_ACTOR
        sends = not_pruned(self._engine, record.sends)
        found = self._engine.receipts([sent.ref for sent in sends])
        return [
            child or ReceiptRecord(sent, "dropped" if is_cancelled(actor, sent) else "waiting")
            for sent, child in zip(sends, found, strict=True)
        ]

    def _read(self) -> ReceiptRecord | None:
        """The receipt under this id. Raises IdConflict if it is another message's."""
        (record,) = self._engine.receipts([self._ref])
        self._ending(record)
        return record

    def _ending(self, record: ReceiptRecord | None) -> Ending | None:
        ending = self._catalog.ending(record, self._sent)
        if ending and ending.status == "conflict":
            raise IdConflict(ending.text)
        # A receipt holds the first message with its id. If that was sent at another time, ours is a repeat.
        if record and self._sent and record.message.sent_at != self._sent.sent_at:
            self.replayed = True
        return ending

    def _ended(self, deadline: Deadline) -> Waiting[tuple[ReceiptRecord, Ending]]:
        if self._sent_in:
            yield from self._sent_in.committed(self._ref, deadline, self)
        with Following(deadline, check=self._ending) as following:
            following.add([self._ref])
            if ended := (yield from following.ended()):
                return ended[0][1:]
            raise (yield from self._timed_out(following, deadline))

    def _result(self, deadline: Deadline) -> Waiting[R]:
        return self._reply(*(yield from self._ended(deadline)))

    def _settled(self, deadline: Deadline) -> Waiting[R]:
        root, root_ending = yield from self._ended(deadline)
        with Following(deadline) as following:
            yield from following.add_caused([(self._ref, root, root_ending)])
            while following.pending:
                if not (ended := (yield from following.ended())):
                    raise (yield from self._timed_out(following, deadline))
                for _, record, ending in ended:
                    if not ending.is_final:
                        raise self._error(record.message.ref, ending)
                yield from following.add_caused(ended)
        return self._reply(root, root_ending)

    def _reply(self, record: ReceiptRecord, ending: Ending) -> R:
        if ending.status != "done":
            raise self._error(self._ref, ending)
        return cast(R, self._catalog.reply(self.type, record.message.handler, ending.reply))

    def _error(self, ref: Ref, ending: Ending) -> InturnError:
        if ending.failure:
            return DeadLettered(
                ending.text, Ticket(self._engine, self._catalog, ref), ending.failure.traceback
            )
        return ending.refusal or InturnError(ending.text)

    def _timed_out(self, following: Following, deadline: Deadline) -> Waiting[Timeout]:
        ref, status = next(iter(following.pending.items()))
        seconds = f"{deadline.timeout:g} s"
        why = yield from deadline.call(lambda: explain_wait(self._engine, ref), SILENT_STORE)
        if deadline.is_in_vain:
            return Timeout(
                f"{ref} would wait for ever in this sandbox: {why}. Use `send`, do what it waits for, and then "
                "call the ticket's `result`. If only more time is needed, give a `timeout`",
                self,
            )
        if status == "deferred":
            return Timeout(
                f"{ref} had its turn, but its deferred reply did not come in {seconds}: {why}", self
            )
        return Timeout(f"{ref} had no turn in {seconds}, and may still run: {why}", self)


class _NoStore:
    """The engine of a ticket that came out of a pickle."""

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("__"):
            raise AttributeError(name)
        raise InturnError(
            "this ticket was pickled, so it has no store. "
            "Get one that has with system.ticket(ticket.type, ticket.key, ticket.id)"
        )
