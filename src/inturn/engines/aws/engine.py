"""The caller's side of a stack: it sends to the mailbox and reads the table. Only turns write to the table."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import Future

from inturn.core import reads, turns
from inturn.core.catalog import Catalog
from inturn.core.engine import Backlog, Engine
from inturn.core.errors import InvalidValue, StoreError, Timeout
from inturn.core.moving import Mark, Mover, refusal
from inturn.core.operations import IsOver, Operation, Result
from inturn.core.records import NEW_ACTOR, SECOND, ActorRecord, Envelope, ReceiptRecord, Ref
from inturn.core.watching import InlineWatcher, Poller
from inturn.engines.aws import set_aside
from inturn.engines.aws.consumer import parking, unreadable
from inturn.engines.aws.dynamodb import items, move_mark
from inturn.engines.aws.dynamodb.caller_table import CallerTable
from inturn.engines.aws.dynamodb.items import ActorItem
from inturn.engines.aws.dynamodb.listing import Listing, load_receipts
from inturn.engines.aws.dynamodb.table import Stale
from inturn.engines.aws.errors import AwsError, explained
from inturn.engines.aws.lookup import find_outputs, find_stack, is_in_environment
from inturn.engines.aws.operating import Operator
from inturn.engines.aws.redrive import DeadQueue, dead_queues, move_back
from inturn.engines.aws.settings import TYPES_OUTPUT, Settings
from inturn.engines.aws.sqs.background import Accepted, BackgroundSender
from inturn.engines.aws.sqs.sender import Sender
from inturn.engines.aws.sqs.wire import Control, group_id
from inturn.engines.aws.world import World, token, tries

# How long a retry or a skip waits. It is long enough for a delivery that is ahead of the control to
# crash and come again.
REVIVE_WAIT_SECONDS = 300
_COUNTS = ("ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible")
_DELAYED = "ApproximateNumberOfMessagesDelayed"


def open_stack(name: str, catalog: Catalog) -> "AwsEngine":
    world = World()
    engine = AwsEngine(
        world, find_stack(world, name), catalog, background=True, outputs=lambda: find_outputs(world, name)
    )
    # Rule: a stack that is half imported cannot be opened.
    # Test: test_a_store_goes_to_a_stack_and_back_although_the_copy_is_killed
    if (mark := engine.read_mark()).is_importing:
        raise refusal(f"aws://{name}", mark)
    return engine


class AwsEngine(Engine):
    """`outputs` gives all the stack's outputs. They name the queues that are not in its `Settings`."""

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
        self._operator = Operator(world, self._table, self._sender, self.poll_seconds)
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

    @staticmethod
    def mover(location: str) -> Mover:
        from inturn.engines.aws.moving.mover import for_stack

        return for_stack(location)

    def receipts(self, refs: Sequence[Ref]) -> list[ReceiptRecord | None]:
        found = self._table.read(items.receipt_key(*ref) for ref in refs)
        by_ref = {receipt.message.ref: receipt for receipt in load_receipts(self._table, found.values())}
        return [by_ref.get(ref) for ref in refs]

    def actor(self, type: str, key: str) -> ActorRecord | None:
        item = self._actor_item(type, key)
        return item.record if item else None

    def actors(self, type: str, after: str) -> Iterator[tuple[str, ActorRecord]]:
        return ((item.key, item.record) for item in self._listing.actors(type, after))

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

    def revive(self, ref: Ref, *, skip: bool) -> None:
        self._check_not_sealed()
        (receipt,) = self.receipts([ref])
        if not skip and set_aside.is_part(ref) and receipt and receipt.status == "done":
            return  # it was retried with another part of its pack
        dead = turns.dead_letter(ref, receipt)
        turns.revive(
            self._catalog, dead, self.clock.now(), skip=skip
        )  # only to refuse early what is not allowed
        if ref.type == unreadable.TYPE and not skip:
            # The pack is sent first. If this process dies then, its dead letters are still there to retry.
            for part in set_aside.SetAside(self._world, self._settings, self._table, self._sender).send_again(
                ref
            ):
                self._send_control(part, skip=True, resent=True)
        else:
            self._send_control(dead, skip=skip)

    def _send_control(self, dead: ReceiptRecord, *, skip: bool, resent: bool = False) -> None:
        """Have the actor take a dead letter back, and wait until it has."""
        ref = dead.message.ref
        # Rule: a retry or a skip goes through the actor's group, whether or not the actor is halted.
        # Test: test_an_operator_who_dies_in_the_middle_of_a_retry_loses_nothing[Diary]
        # Rule: each control has a fresh id, or a second retry of one message would be dropped as a copy.
        # Test: test_a_second_retry_of_one_message_runs_too
        control = Control(token(self._world), (ref.id, dead.turn), skip, resent=resent)
        self._sender.send_control(ref.type, ref.key, control)
        self._await_revival(ref, dead.turn, control)

    def operate(self, operation: Operation, is_over: IsOver) -> Result:
        return self._operator.operate(operation, is_over)

    def prune(self, type: str, before: int) -> int:
        return self._operator.prune(type, before)

    def troubled(self) -> Iterator[tuple[str, str, ActorRecord]]:
        for item in self._listing.blocked():
            if item.record.halted or item.record.paused or item.record.trouble:
                yield item.type, item.key, item.record

    def backlog(self) -> Backlog:
        settings = self._settings
        with_parked = [item for item in self._listing.blocked() if item.parked]
        first = [message for item in with_parked[:100] for message in self.mail(item.type, item.key, 1)]
        notes = [
            "The backlog is an estimate: the messages that wait in the table, plus the SQS messages, each "
            "of which may hold several. The oldest wait covers only those in the table. "
            "Timers more than 15 minutes away are not counted."
        ]
        notes += filter(None, self._world.map_concurrently(self._note_about, self._dead_queues()))
        return Backlog(
            self._count(settings.mailbox_url, *_COUNTS) + sum(item.parked for item in with_parked),
            min((message.ready_at for message in first), default=None),
            self._count(settings.delay_url, *_COUNTS, _DELAYED),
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

    @staticmethod
    def redrive_store(location: str) -> int:
        return open_stack(location, Catalog(())).redrive()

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

    def _await_revival(self, ref: Ref, turn: int, control: Control) -> None:
        receipt_key, control_key = items.receipt_key(*ref), items.control_key(ref.type, ref.key, control.id)
        give_up_at = self.clock.now() + REVIVE_WAIT_SECONDS * SECOND
        pause, longest = self.poll_seconds
        while self.clock.now() < give_up_at:
            self.clock.pause(pause)
            pause = min(pause * 1.5, longest)
            found = self._table.read([receipt_key, control_key])
            receipt = items.load_receipt(found[receipt_key]).receipt
            if (receipt.status, receipt.turn) != ("dead", turn):
                return
            # The stack may run other code than this caller, and refuse a skip that the caller's code allows.
            if control_key in found and (error := items.load_control(found[control_key]).error):
                raise InvalidValue(error)
        what = "skip" if control.skip and not control.resent else "retry"
        raise Timeout(
            f"{ref} is still a dead letter after {REVIVE_WAIT_SECONDS} s. The "
            f"{what} was sent, and waits behind its actor's other mail"
        )
