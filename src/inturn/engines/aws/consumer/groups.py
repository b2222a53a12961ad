"""Takes a batch of SQS records from the mailbox, for the actor Lambda and for the worker.

It splits the batch by message group, which means by actor, and gives each group to a `Delivery`.
"""

import math
from contextlib import suppress

from inturn.core import ids
from inturn.core.catalog import Catalog
from inturn.core.errors import StoreError
from inturn.core.records import SECOND
from inturn.engines.aws.consumer import pruning, unreadable
from inturn.engines.aws.consumer.delivery import Arrival, Delivery
from inturn.engines.aws.consumer.indexing import Indexing
from inturn.engines.aws.consumer.session import BatchContext, OnError
from inturn.engines.aws.dynamodb import move_mark
from inturn.engines.aws.dynamodb.app_record import Admission
from inturn.engines.aws.dynamodb.identity import CachedIdentity
from inturn.engines.aws.dynamodb.table import Stale, Table
from inturn.engines.aws.settings import Settings
from inturn.engines.aws.sqs import batch, wire
from inturn.engines.aws.sqs.batch import BatchResponse, LambdaEvent, SqsRecord
from inturn.engines.aws.sqs.sender import Sender
from inturn.engines.aws.sqs.wire import NewerFormat, Unreadable
from inturn.engines.aws.telemetry import Telemetry
from inturn.engines.aws.world import World

# The records of one message group, each with its pack or with why it has none.
Group = list[tuple[SqsRecord, Arrival | Unreadable]]


class _Misrouted(Unreadable):
    """Timers that an older relay could not read, and passed on to be stored as a dead letter."""

    def __init__(self, pack: wire.Pack) -> None:
        self.messages = pack.messages


class Consumer:
    """`on_error` is called with each exception that makes a message fail or wait."""

    def __init__(
        self, world: World, settings: Settings, catalog: Catalog, on_error: OnError | None = None
    ) -> None:
        self._world = world
        self._settings = settings
        if catalog.outlets:
            from inturn.engines.aws.links.outbound import connect

            catalog = connect(catalog, world, settings)
        self._catalog = catalog
        self._on_error = on_error
        self._identity = CachedIdentity(world, settings)
        self._admission = Admission(world, catalog, f"aws://{settings.stack}")
        self._indexing = Indexing(world, Sender(world, settings), catalog)

    def start_pruning(self) -> None:
        # Rule: a stack that is sealed or half imported is not pruned. Its mailbox would refuse the control.
        # Test: test_the_schedule_leaves_a_stack_alone_that_is_not_open[sealed]
        if move_mark.read(Table(self._world, self._settings.table)).stage != "open":
            return
        pruning.start(self._world, Sender(self._world, self._settings), self._catalog)

    def handle(self, event: LambdaEvent, seconds_left: float) -> BatchResponse:
        """Handle one batch. The response names the records that SQS must deliver again."""
        world, settings, start = self._world, self._settings, self._world.now()

        def when_left(share: float) -> int:
            """The time at which this share of the time-out is left."""
            return start + round((seconds_left - settings.timeout * share) * SECOND)

        context = BatchContext(
            world,
            # Waiting out throttling is cheaper than a redelivery, which takes the same turns again.
            Table(world, settings.table, retry_until=when_left(1 / 4)),
            Sender(world, settings),
            self._catalog,
            self._identity,
            self._admission,
            self._indexing,
            self._on_error,
            Telemetry(world, settings.stack),
            # No turn starts in the second half of the time-out, so every turn has at least half of it.
            stop_at=when_left(1 / 2),
            return_at=when_left(1 / 8),
        )
        records = batch.read_records(event)
        by_id: dict[str, Group] = {}
        for record in records:
            by_id.setdefault(record.group, []).append((record, _parse(record)))
        groups = list(by_id.values())

        # Rule: after a redelivery the groups run one after another, so that a crash has only one suspect.
        # Test: test_only_the_message_that_kills_its_lambda_is_charged_for_it
        if any(_is_suspect(arrival) for group in groups for _, arrival in group):
            # In a new order each time, or a group that always kills the process would starve those behind it.
            groups.sort(key=lambda _: world.random(4))
            left = [_deliver(context, group) for group in groups]
        else:
            left = world.map_concurrently(lambda group: _deliver(context, group), groups)

        returned = [pair for pairs in left for pair in pairs]
        response = batch.return_to_queue(world, settings.mailbox_url, returned, context.telemetry)
        oldest = min((record.sent_at for record in records), default=start)
        context.telemetry.finish(len(records), len(returned), max(start - oldest, 0) // 1000)
        return response


def _parse(record: SqsRecord) -> Arrival | Unreadable:
    try:
        pack = wire.load(record.body)
    except Unreadable as error:
        return error
    if record.group == unreadable.TYPE and pack.messages:
        return _Misrouted(pack)
    if record.group != wire.group_id(pack.type, pack.key):
        return Unreadable("this pack was sent to another message group than its actor's")
    return Arrival(pack, ids.digest(record.body)[:20], record.receives)


def _is_suspect(arrival: Arrival | Unreadable) -> bool:
    if isinstance(arrival, Unreadable):
        return False
    return arrival.is_redelivered or bool(arrival.pack.control and arrival.pack.control.careful)


def _deliver(context: BatchContext, group: Group) -> list[tuple[SqsRecord, int]]:
    """Handle one group. Return the records that must come again, each with its back-off in seconds."""
    stop, seconds = len(group), 0  # the first record that must come again, and its back-off
    places, arrivals = [], []  # the readable packs, and where each is in the group
    for place, (record, arrival) in enumerate(group):
        if isinstance(arrival, Arrival):
            places.append(place)
            arrivals.append(arrival)
        elif seconds := _store_unreadable(context, record, arrival):
            stop = place
            break
    if arrivals:
        delivery = Delivery(context, arrivals)
        try:
            until = delivery.deliver()
            pause = math.ceil((until - context.world.now()) / SECOND)
        except Exception as error:
            context.telemetry.returned(group[0][0].group, error)
            # Rule: an error that is no fault of AWS counts as a crash, so that a message that breaks every
            # commit becomes a dead letter.
            # Test: test_a_message_that_breaks_every_commit_becomes_a_dead_letter
            if isinstance(error, StoreError | Stale):
                with suppress(Exception):
                    delivery.take_back_start()
            pause = group[0][0].backoff_seconds
        if delivery.finished_packs < len(arrivals):
            stop, seconds = places[delivery.finished_packs], min(max(pause, 0), batch.LONGEST_BACKOFF_SECONDS)
    # Rule: an unfinished record returns to the queue with all that follow it in its group, and no other.
    # Test: test_a_withdrawal_waits_behind_a_deposit_that_failed_once
    return [(record, seconds) for record, _ in group[stop:]]


def _store_unreadable(context: BatchContext, record: SqsRecord, why: Unreadable) -> int:
    """Store a body as a dead letter and return 0, or return after how many seconds it should come again."""
    now = context.world.now()
    if isinstance(why, NewerFormat) and record.may_wait_for_newer_code(now):
        context.telemetry.returned(record.group, why)
        return batch.NEWER_FORMAT_BACKOFF_SECONDS
    try:
        if isinstance(why, _Misrouted):
            context.sender.send(why.messages)
        else:
            unreadable.store(context.table, context.telemetry, record, str(why), now)
    except Exception as error:
        context.telemetry.returned(record.group, error)
        return record.backoff_seconds
    return 0
