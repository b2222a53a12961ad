"""The caller's side of a stack: it sends to the mailbox and reads the table. Only turns write to the table."""

from collections.abc import Callable, Collection, Generator, Iterator, Mapping, Sequence
from concurrent.futures import Future

from inturn.core import reads
from inturn.core.catalog import Catalog
from inturn.core.engine import Counts, Engine
from inturn.core.errors import StoreError
from inturn.core.indexes import Hit, Span, Unfilled
from inturn.core.moving import Mark, refusal
from inturn.core.operations import Operation, Request
from inturn.core.records import NEW_ACTOR, ActorRecord, Envelope, ReceiptRecord, Ref
from inturn.core.watching import InlineWatcher, Poller
from inturn.engines.aws.consumer import parking
from inturn.engines.aws.consumer.indexing import Indexing
from inturn.engines.aws.dynamodb import entries, items, move_mark
from inturn.engines.aws.dynamodb.caller_table import CallerTable
from inturn.engines.aws.dynamodb.items import ActorItem
from inturn.engines.aws.dynamodb.listing import Listing, load_receipts
from inturn.engines.aws.dynamodb.table import Stale
from inturn.engines.aws.errors import AwsError, explained
from inturn.engines.aws.lookup import find_other_outputs, find_stack, is_in_environment
from inturn.engines.aws.operating import Operator
from inturn.engines.aws.redrive import DeadQueue, dead_queues, move_back
from inturn.engines.aws.settings import TYPES_OUTPUT, Settings
from inturn.engines.aws.sqs.background import Accepted, BackgroundSender
from inturn.engines.aws.sqs.sender import Sender
from inturn.engines.aws.sqs.wire import group_id
from inturn.engines.aws.world import World, tries

_COUNTS = ("ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible")
_DELAYED = "ApproximateNumberOfMessagesDelayed"


def open_stack(name: str, catalog: Catalog) -> "AwsEngine":
    world = World()
    engine = AwsEngine(
        world,
        find_stack(world, name),
        catalog,
        background=True,
        outputs=lambda: find_other_outputs(world, name),
    )
    # Rule: a stack that is half imported cannot be opened.
    # Test: test_a_store_goes_to_a_stack_and_back_although_the_copy_is_killed
    if (mark := engine.read_mark()).is_importing:
        raise refusal(f"aws://{name}", mark)
    return engine


class AwsEngine(Engine):
    """`outputs` gives the stack's outputs, or at least those of the queues that are not in its `Settings`."""

    poll_seconds = (0.025, 0.5)
    needs_runner = False

    def __init__(
        self,
        world: World,
        settings: Settings,
        catalog: Catalog,
        *,
        background: bool = False,
        outputs: Callable[[], Mapping[str, str]] = dict,
    ) -> None:
        self.clock = self._world = world
        self._settings = settings
        self._catalog = catalog
        self._outputs = outputs
        self._table = CallerTable(world, settings.table)
        self._listing = Listing(world, self._table)
        self._sender = Sender(world, settings)
        self._operator = Operator(world, settings, self._table, self._sender, catalog)
        self._indexing = Indexing(world, self._sender, catalog)
        self._background = BackgroundSender(self._sender.send) if background else None
        self.watcher = (
            Poller(self.poll_seconds, self.receipts) if background else InlineWatcher(self.receipts)
        )
        self._closed = False
        self._mark = Mark()

    def submit(self, messages: Sequence[Envelope], *, eager: bool) -> Accepted:
        if self._closed:
            raise StoreError("this store is closed")
        self._check_not_sealed()
        for message in messages:
            message.id = message.id or self.clock.new_id()
        if self._background:
            return self._background.submit(messages)
        self._sender.send(messages)
        accepted: Accepted = Future()
        accepted.set_result([None] * len(messages))
        return accepted

    def read_mark(self) -> Mark:
        """Read whether the stack is sealed. That only gives a clear error: it is the queue that refuses sends."""
        try:
            self._mark = move_mark.read(self._table)
        except AwsError as error:
            if not error.code.startswith("AccessDenied"):  # a caller may have only the right to send
                raise
        return self._mark

    def _check_not_sealed(self) -> None:
        if self._mark.is_sealed and self.read_mark().is_sealed:
            raise refusal(f"aws://{self._settings.stack}", self._mark)

    def receipts(self, refs: Sequence[Ref]) -> list[ReceiptRecord | None]:
        found = self._table.read(items.receipt_key(*ref) for ref in refs)
        by_ref = {receipt.message.ref: receipt for receipt in load_receipts(self._table, found.values())}
        return [by_ref.get(ref) for ref in refs]

    def actor(self, type: str, key: str) -> ActorRecord | None:
        item = self._actor_item(type, key)
        return item.record if item else None

    def records(self, addresses: Sequence[tuple[str, str]]) -> list[ActorRecord | None]:
        found = self._table.read(keys := [items.actor_key(*address) for address in addresses])
        return [items.load_actor(found[key]).record if key in found else None for key in keys]

    def actors(self, type: str, after: str) -> Iterator[tuple[str, ActorRecord]]:
        return ((item.key, item.record) for item in self._listing.actors(type, after))

    def indexed(self, span: Span) -> Iterator[Hit]:
        try:
            yield from entries.read(self._world, self._table, span)
        except Unfilled:
            self._indexing.ask_for_pass(span.type)  # a type that takes no turns would never get one
            raise

    def history(
        self, type: str, key: str, *, newest_first: bool, after: str | None
    ) -> Iterator[ReceiptRecord]:
        record = self.actor(type, key) or NEW_ACTOR
        wanted = range(1, record.turns + 1)
        if after is not None:
            ref = Ref(type, key, after)
            last = reads.turn_to_continue_after(ref, self.receipts([ref])[0])
            wanted = wanted[: last - 1] if newest_first else wanted[last:]
        wanted = range(max(wanted.start, record.pruned + 1), wanted.stop)
        return self._listing.history(group_id(type, key), wanted[::-1] if newest_first else wanted)

    def receipt_from(self, type: str, key: str, turn: int) -> ReceiptRecord | None:
        return self._listing.receipt_from(group_id(type, key), turn)

    def mail(self, type: str, key: str, limit: int) -> list[Envelope]:
        for _ in tries(self._world):
            try:
                item = self._actor_item(type, key)
                return parking.read_parked(self._table, item, limit) if item else []
            except Stale:
                continue
        return []  # the parked messages are running faster than they can be read

    def dead_letters(self, after: int = 0) -> Iterator[ReceiptRecord]:
        return self._listing.dead_letters(after)

    def operate(self, operations: Sequence[Operation]) -> Generator[Request, None, None]:
        self._check_not_sealed()
        for operation in operations:
            yield from self._operator.requests(operation)

    def troubled(self) -> Iterator[tuple[str, str, ActorRecord]]:
        for item in self._listing.blocked():
            if item.record.halted or item.record.paused or item.record.trouble:
                yield item.type, item.key, item.record

    def counts(self) -> Counts:
        settings = self._settings
        with_parked = [item for item in self._listing.blocked() if item.parked]
        first = [message for item in with_parked[:100] for message in self.mail(item.type, item.key, 1)]
        notes = [
            "The backlog is an estimate: the messages that wait in the table, plus the SQS messages, each "
            "of which may hold several. The oldest wait covers only those in the table. "
            "Timers more than 15 minutes away are not counted."
        ]
        notes += filter(None, self._world.map_concurrently(self._note_about, self._dead_queues()))
        return Counts(
            self._count(settings.mailbox_url, *_COUNTS) + sum(item.parked for item in with_parked),
            min((message.ready_at for message in first), default=None),
            self._count(settings.delay_url, *_COUNTS, _DELAYED),
            sum(1 for _ in self.dead_letters()),
            notes,
        )

    def other_types(self, known: Collection[str]) -> list[str]:
        # The table cannot list its types without a scan, so the candidates are those that were ever deployed.
        # A process that was given its settings does not ask CloudFormation, which answers few calls a second.
        deployed = "" if is_in_environment(self._settings.stack) else self._outputs().get(TYPES_OUTPUT, "")
        return [type for type in deployed.split() if type not in known and self._listing.has_actors(type)]

    def is_idle(self) -> bool:
        # The queues are counted in the order in which a message passes them, so that none slips between two
        # counts. They are counted twice, since the counts are estimates.
        urls = [self._settings.delay_url, self._settings.mailbox_url] * 2
        return not any(self._count(url, *_COUNTS) for url in urls)

    def redrive(self) -> int:
        """Move what SQS put in its own dead-letter queues back, behind newer messages. Return how many."""
        return sum(move_back(self._world, self._sender, queue) for queue in self._dead_queues())

    def close(self, *, finish: bool) -> None:
        self._closed = True
        if self._background and finish:
            self._background.finish()

    def _note_about(self, queue: DeadQueue) -> str | None:
        """What `status` says of a dead-letter queue, unless it is empty."""
        place = f"the {queue.title}'s own dead-letter queue"
        try:
            count = self._count(queue.url, *_COUNTS)
        except AwsError as error:
            if not error.code.startswith("AccessDenied"):
                raise
            # A policy that was written by hand may not name a link's queues. The rest of the status still holds.
            return f"Could not count {place}: {error}"
        if not count:
            return None
        return (
            f"About {count:,} {queue.contents} are in {place}, because AWS gave up delivering them. "
            "Move them back with `inturn dead-letters redrive`."
        )

    def _dead_queues(self) -> list[DeadQueue]:
        return dead_queues(self._settings, self._outputs())

    def _actor_item(self, type: str, key: str) -> ActorItem | None:
        found = self._table.read([items.actor_key(type, key)])
        return next(map(items.load_actor, found.values()), None)

    def _count(self, url: str, *names: str) -> int:
        with explained():
            answer = self._world.client("sqs").get_queue_attributes(QueueUrl=url, AttributeNames=list(names))
        return sum(int(answer["Attributes"][name]) for name in names)
