"""What the client asks of an engine. An engine loads, commits and delivers; `turns` decides the rest."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Generator, Iterator, Sequence
from concurrent.futures import Future

from msgspec import Struct

from inturn.core.clock import Clock
from inturn.core.errors import InvalidValue
from inturn.core.indexes import Hit, Span, Unfilled
from inturn.core.operations import Operation, Request
from inturn.core.records import ActorRecord, Envelope, ReceiptRecord, Ref
from inturn.core.watching import InlineWatcher, Watcher

# An engine that learns receipts as it accepts messages returns them for this many at once.
MOST_ASKS = 1000


class WaveStart(Struct):
    """A wave that an engine has accepted. The lists run parallel to its messages."""

    receipts: Sequence[ReceiptRecord | None]  # where known already
    replayed: Sequence[bool]  # whether the id had had its turn before
    settled: bool  # whether all that it causes is known to have run, with no dead letter


class Counts(Struct):
    """Counts for the whole store. An engine that can only estimate says so in `notes`."""

    waiting: int
    oldest_at: int | None
    timers: int
    dead_letters: int
    notes: list[str] = []


class Activity(Struct):
    """How many keys each type has, and how many turns each span of time had."""

    keys: dict[str, int]
    turns: list[int]
    sampled: bool  # whether `turns` is an estimate


class Engine(ABC):
    """Safe to share between threads. Trouble with the store is raised as StoreError.

    A message that is accepted and has had no turn reads as a `waiting` receipt where the engine can see it,
    and as None where it cannot. Every receipt that is read has its sends, with their ids.
    """

    #: The shortest and the longest pause between two polls of a receipt.
    poll_seconds = (0.001, 0.05)
    #: Whether every accepted message has a receipt at once, so that an id with none is unknown.
    sees_waiting_mail = False
    #: Whether turns happen only while some process has the store open with `run=True`.
    needs_runner = True
    #: Whether `start_waves` settles many waves in one commit, so that their number hardly matters.
    has_cheap_waves = False
    #: Gives every time that is stored, and measures time-outs.
    clock = Clock()
    #: Reads for the callers who wait.
    watcher: Watcher | InlineWatcher

    @abstractmethod
    def submit(self, messages: Sequence[Envelope], *, eager: bool) -> Future[Sequence[ReceiptRecord | None]]:
        """Accept messages, in order, giving an id to those that have none.

        The future ends when all are durable, with each id's receipt where it is known already. `eager` lets
        the engine take the turns first, when that saves a commit. For a repeated id whose first message has
        another handler or other arguments, an engine gives that receipt, or else follows `conflicts.py`.
        """

    def submit_within(
        self, messages: Sequence[Envelope], transaction: object
    ) -> Sequence[ReceiptRecord | None]:
        """`submit`, on this thread and in a transaction of the caller's. They count only if that commits.

        What it returns also has `is_open()`, for `client/uncommitted.py`.
        """
        raise InvalidValue(
            "`within` needs a store in PostgreSQL, and nothing was sent. With another store, write "
            "`message.to_json()` to a table in your transaction, and send `app.message(text)` from there"
        )

    async def submit_within_async(
        self, messages: Sequence[Envelope], transaction: object
    ) -> Sequence[ReceiptRecord | None]:
        return self.submit_within(messages, transaction)

    def start_waves(self, waves: Sequence[Sequence[Envelope]]) -> list[WaveStart]:
        """Accept the first wave, and each further one whose predecessor is known to have settled."""
        before = self.receipts([message.ref for message in waves[0]])
        replayed = [receipt is not None and receipt.status != "waiting" for receipt in before]
        fresh = [message for message, receipt in zip(waves[0], before, strict=True) if receipt is None]
        for message in fresh:
            message.is_asked = True
        if fresh:
            self.submit(fresh, eager=True).result()
        return [WaveStart(before, replayed, settled=False)]

    @abstractmethod
    def receipts(self, refs: Sequence[Ref]) -> list[ReceiptRecord | None]:
        """A consistent read of each message's receipt."""

    @abstractmethod
    def actor(self, type: str, key: str) -> ActorRecord | None:
        """A consistent read of an actor."""

    def records(self, addresses: Sequence[tuple[str, str]]) -> Sequence[ActorRecord | None]:
        """`actor` for each type and key, with few reads."""
        return [self.actor(*address) for address in addresses]

    @abstractmethod
    def actors(self, type: str, after: str) -> Iterator[tuple[str, ActorRecord]]:
        """The keys above `after` that have a record, in code point order, read page by page."""

    def indexed(self, span: Span) -> Iterator[Hit]:
        """The entries of a span in its direction, read page by page. Raises Unfilled unless its index is complete."""
        raise Unfilled

    @abstractmethod
    def history(
        self, type: str, key: str, *, newest_first: bool, after: str | None
    ) -> Iterator[ReceiptRecord]:
        """Every receipt with a turn up to the call; or those that follow the id `after` in this order."""

    def receipt_from(self, type: str, key: str, turn: int) -> ReceiptRecord | None:
        """The receipt of this turn or of one soon after it, if one can be found quickly."""
        return None

    @abstractmethod
    def mail(self, type: str, key: str, limit: int) -> list[Envelope]:
        """The first messages that wait for an actor, as far as the engine can see them."""

    @abstractmethod
    def dead_letters(self, after: int = 0) -> Iterator[ReceiptRecord]:
        """Oldest first, read page by page. With `after`, only those whose turn was later than that time."""

    @abstractmethod
    def operate(self, operations: Sequence[Operation]) -> Generator[Request, None, None]:
        """Send each operation to where `operations.apply` decides it, as one request or as several.

        The client takes the next request only once the last has succeeded, and always closes the generator. By
        then, the store's own files must hold no old copy of what was erased.
        """

    @abstractmethod
    def troubled(self) -> Iterator[tuple[str, str, ActorRecord]]:
        """The type, key and record of each actor that is halted, paused or has trouble."""

    @abstractmethod
    def counts(self) -> Counts: ...

    def activity(self, types: Sequence[str], starts: range) -> Activity | None:
        """Counts for the spans that begin at `starts`, or None where they cannot be had cheaply."""
        return None

    def other_types(self, known: Collection[str]) -> list[str]:
        """The types that the store has actors or messages of, apart from `known`, as far as the engine can tell."""
        return []

    def check_alive(self) -> None:
        """Raise StoreError if this engine can do no more work. It is cheap, and does not read the store."""
        return

    @abstractmethod
    def is_idle(self) -> bool:
        """Whether nothing is left to run, apart from future timers and the messages of halted or paused actors."""

    @abstractmethod
    def close(self, *, finish: bool) -> None:
        """Let go of the store; with `finish`, after a short while for what is ready to run."""
