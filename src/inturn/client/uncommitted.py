"""Remembers what was sent with `within`, so that nobody waits for a message which cannot come.

Only the thread or the task that sent it is refused while its transaction is open. Any other may wait for the commit.
"""

import sys
import threading
import weakref
from collections.abc import Sequence
from contextvars import ContextVar
from typing import Protocol, cast

from inturn.client.waiting import Deadline, Waiting
from inturn.core import lifetime, limits
from inturn.core.engine import Engine
from inturn.core.errors import InturnError, StoreError, Timeout
from inturn.core.records import Envelope, ReceiptRecord, Ref

_MOST_KEYS = 1000  # that are remembered for one thread or task


class _Stored(Protocol):
    """What `Engine.submit_within` returns, besides being the receipts."""

    def is_open(self) -> bool:
        """Whether the transaction has still not ended. It reads the store."""


class Transaction:
    """A transaction in which the present thread or task has just sent something."""

    def __init__(self, engine: Engine, stored: object) -> None:
        self._engine, self.is_open = engine, cast(_Stored, stored).is_open
        self._sender, self._began = weakref.ref(_caller()), engine.clock.now()

    @property
    def is_own(self) -> bool:
        return self._sender() is _caller()

    def holds(self, ref: Ref) -> bool | None:
        """Whether it is open, and the store lacks this message. None if it has ended, and has not stored it."""
        if self._engine.receipts([ref])[0]:
            return False
        if self.is_open():
            return True
        may_be_pruned = self._engine.clock.now() - self._began > limits.SHORTEST_RETAIN - lifetime.CLOCK_SKEW
        return False if self._engine.receipts([ref])[0] or may_be_pruned else None


_Sent = dict[tuple[Engine, str, str], Transaction]
# A new task starts with its parent's, so each is kept with its owner.
_sent: ContextVar[tuple[weakref.ref[object], _Sent] | None] = ContextVar("inturn_sent_within", default=None)


def _caller() -> object:
    asyncio = sys.modules.get("asyncio")
    try:
        return (asyncio and asyncio.current_task()) or threading.current_thread()
    except RuntimeError:  # no event loop runs here
        return threading.current_thread()


def _own() -> _Sent | None:
    found = _sent.get()
    return found[1] if found and found[0]() is _caller() else None


def note(engine: Engine, messages: Sequence[Envelope], stored: Sequence[ReceiptRecord | None]) -> Transaction:
    """`stored` is what `Engine.submit_within` has returned for these messages."""
    transaction = Transaction(engine, stored)
    if (sent := _own()) is None:
        _sent.set((weakref.ref(_caller()), sent := {}))
    for message, earlier in zip(messages, stored, strict=True):
        if not (earlier or message.due):
            sent.pop(address := (engine, message.type, message.key), None)
            sent[address] = transaction
            if len(sent) > _MOST_KEYS:
                del sent[next(iter(sent))]
    return transaction


def own_transaction(engine: Engine, ref: Ref) -> Transaction | None:
    """The one in which this thread or task last sent to the key of `ref`, unless it is known to have ended."""
    sent = _own()
    return sent.get((engine, ref.type, ref.key)) if sent else None


def check_ask(transaction: Transaction, ref: Ref, deadline: Deadline) -> Waiting[None]:
    is_open = yield from deadline.call(transaction.is_open, None)
    if is_open is None:
        raise StoreError(f"the store does not answer, so {ref} was not sent")
    if is_open:
        raise InturnError(
            f"your transaction is still open, and has a message for {ref.type} {ref.key!r}. This ask would run "
            "before that message, so it was not sent. Ask after the commit"
        )
    (_own() or {}).pop((deadline.engine, ref.type, ref.key), None)


def committed(sent_in: Transaction | None, ref: Ref, deadline: Deadline, ticket: object) -> Waiting[None]:
    """Wait until no transaction holds the message back. `sent_in` is its transaction, if the ticket knows it."""
    if not (transaction := sent_in or own_transaction(deadline.engine, ref)):
        return
    while holds := (yield from deadline.call(lambda: transaction.holds(ref), False)):
        if transaction.is_own:
            raise InturnError(
                f"{ref} cannot run before your transaction commits, and that is still open. Wait for its ticket "
                "after the commit"
            )
        if deadline.is_over:
            why = "the transaction that sent it is still open. Wait for its ticket after the commit"
            raise Timeout(f"{ref} had no turn in {deadline.timeout:g} s: {why}", ticket)
        yield from deadline.pause()
    if holds is None and sent_in:
        raise InturnError(f"{ref} will never run: it was sent in a transaction that was rolled back")
