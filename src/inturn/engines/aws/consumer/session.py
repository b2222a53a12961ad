"""One delivery's access to its actor: read it, take its turns, and commit them.

A turn that kills its process writes nothing, so a crash cannot be counted after it. Instead, a message that
has been delivered before is a *suspect*, and a start is committed before its handler runs.

Most suspects are innocent: they came again after throttling, a back-off or a Lambda that ran out of time. So
one start is first committed for a whole transaction of them, which charges no message, and its commit removes
it. Only if a later delivery still finds that start do those messages run alone, each with a start of its own.
Starts that never end add up, until `core.turns` makes the message a dead letter.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from inturn.core import ids, operations, throttles, turns
from inturn.core.cached import cached
from inturn.core.catalog import Catalog
from inturn.core.errors import InturnError, StoreError
from inturn.core.records import SECOND, ActorRecord, Envelope, ReceiptRecord, Trouble, TurnResult, Wait
from inturn.engines.aws.consumer.indexing import Indexing
from inturn.engines.aws.consumer.transaction import Transaction
from inturn.engines.aws.dynamodb import items
from inturn.engines.aws.dynamodb.app_record import Admission
from inturn.engines.aws.dynamodb.identity import CachedIdentity
from inturn.engines.aws.dynamodb.items import ActorItem, Item, Key
from inturn.engines.aws.dynamodb.listing import Listing
from inturn.engines.aws.dynamodb.table import Table
from inturn.engines.aws.sqs.sender import Sender
from inturn.engines.aws.sqs.wire import group_id
from inturn.engines.aws.telemetry import Telemetry
from inturn.engines.aws.world import World
from inturn.engines.local import django_connections

OnError = Callable[[Envelope, BaseException], None]


class BatchContext(Struct, frozen=True):
    """What the deliveries of one Lambda batch share."""

    world: World
    table: Table
    sender: Sender
    catalog: Catalog
    identity: CachedIdentity
    admission: Admission
    indexing: Indexing
    on_error: OnError | None
    telemetry: Telemetry
    stop_at: int  # no turn starts after this time
    return_at: (
        int  # no call is repeated after this time, so that the batch can be answered before the time-out
    )


class ActorSession:
    """Others read its public attributes, and change them only through its methods."""

    def __init__(self, context: BatchContext, type: str, key: str, packs: Iterable[str]) -> None:
        self.context = context
        self.type, self.key = type, key
        self.actor = ActorItem(type, key)  # as last read or committed
        # For each pack of this delivery: how many of its messages have a receipt, and their sends confirmed.
        self._confirmed = dict.fromkeys(packs, 0)
        # The last start that this session tried to commit: for one message, and for a whole transaction.
        self._counted_start: Trouble | None = None
        self._started_through = 0
        #: The requests of this delivery to give a message up, by its id. They wait behind that very message.
        self.give_ups: dict[str, operations.Operation] = {}
        self._error_class = ""  # of what the current turn raised

    @cached
    def _turns(self) -> turns.Turns:
        """Made at first use, since the store's identity is known only after the first read."""
        context = self.context
        made = turns.Turns(
            context.catalog, context.identity.value, self._on_error, read_history=self._history
        )
        made.clock = context.world.now
        return made

    def _history(self, type: str, key: str) -> Iterator[ReceiptRecord]:
        committed = range(self.actor.record.pruned + 1, self.actor.record.turns + 1)
        return Listing(self.context.world, self.context.table).history(group_id(type, key), committed)

    @property
    def is_late(self) -> bool:
        """Whether too little of the Lambda's time is left to start a turn."""
        return self.context.world.now() >= self.context.stop_at

    def read(self, keys: Iterable[Key]) -> dict[Key, Item]:
        """Read the actor again, and these items in the same call. Return those that exist."""
        own = items.actor_key(self.type, self.key)
        table, admission = self.context.table, self.context.admission
        of_record = admission.keys_to_read()
        read = partial(self.context.identity.read_with, table)
        found = self.context.indexing.read_with(self.type, read, [own, *keys, *of_record])
        if of_record:
            admission.learn(table, found)
        admission.check(self.type)
        self.actor = items.load_actor(found[own]) if own in found else ActorItem(self.type, self.key)
        return found

    def transaction_for_turns(self) -> Transaction:
        """A new transaction, which keeps room for the entries of the type's indexes."""
        spec = self.context.catalog.types.get(self.type)
        return Transaction(self.actor, len(spec.indexes) if spec else 0)

    def has_pack(self, pack: str) -> bool:
        """Whether a pack is part of this delivery."""
        return pack in self._confirmed

    def was_confirmed(self, pack: str, position: int) -> bool:
        """Whether the table says that nothing is left to do for this message of a pack."""
        return position < self.actor.through.get(pack, 0)

    def confirm(self, pack: str, position: int) -> None:
        """Note that a message has its receipt, and that SQS has its sends. The next commit stores that."""
        self._confirmed[pack] = position + 1

    def save_progress(self) -> None:
        """Store what was confirmed since the last commit, so that the next delivery starts after it."""
        if any(count > self.actor.through.get(pack, 0) for pack, count in self._confirmed.items()):
            self.commit(Transaction(self.actor))

    def needs_new_transaction(self, transaction: Transaction, message: Envelope, *, suspect: bool) -> bool:
        """Whether its turn must be the first of a transaction, because it may be slow or needs a start committed."""
        if self.context.catalog.blocks(message):
            return True
        if transaction.is_started or not suspect:
            return False
        # A stale timer needs no start. A message that must wait does: its wait may be over a moment from now.
        step = self._turns.without_running(transaction.actor.record, message, self.context.world.now())
        return step is None or isinstance(step[1], Wait)

    def take(
        self, transaction: Transaction, message: Envelope, *, suspect: bool, unfinished: Key, following: int
    ) -> ReceiptRecord | Wait:
        """Take a message's turn, and put the actor's new record in `transaction`. The caller adds the receipt.

        `unfinished` is the key of an item that will exist once this work is done, by any delivery. `following` is
        how many more messages may join the transaction.
        """
        if self.context.catalog.blocks(message):
            transaction.close()
        self._error_class = ""
        step = self._given_up(transaction.actor.record, message) or self._turns.without_running(
            transaction.actor.record, message, self.context.world.now()
        )
        if throttle := self.context.catalog.throttle_of(message):
            step = self._take_throttled(transaction, message, throttle, step, unfinished)
        elif step is None and suspect and not transaction.is_started:
            if self._is_counted_alone(transaction.actor, message, following):
                self._start_message(transaction, message, unfinished)
            else:
                self._start_transaction(transaction, following + 1, unfinished)
        record, outcome = step or self._turns.take(
            transaction.actor.record, message, self.context.world.now()
        )
        transaction.set_record(record)
        if self._error_class:
            transaction.note_failure(message, self._error_class)
        if isinstance(outcome, ReceiptRecord):
            ids.name_sends(outcome)
            if outcome.status == "dead":
                transaction.close()  # so a dead letter is always the last turn of its transaction
                transaction.set_started_through(0)  # if it was killing its process, the others are innocent
        return outcome

    def _take_throttled(
        self,
        transaction: Transaction,
        message: Envelope,
        throttle: throttles.Throttle,
        step: TurnResult | None,
        unfinished: Key,
    ) -> TurnResult:
        """`step` is what `without_running` has said of the message."""
        world, record = self.context.world, transaction.actor.record
        place, wait = throttles.place_of(record), step and step[1]
        if place and isinstance(wait, Wait) and not wait.sends:
            # Rule: a key that a repair wakes asks again, since a restored stack has lost its queues.
            # Test: test_a_key_whose_request_was_lost_asks_again_when_it_is_woken
            if wait.needs_signal:
                return record, replace(wait, sends=(throttles.ask(message, throttle, place, world.now()),))
            if wait.until and wait.until <= world.now() + throttles.LEAD:  # SQS waits only whole seconds
                world.sleep(max(wait.until - world.now(), 0) / SECOND)
                step = self._turns.without_running(record, message, world.now())
        if step:
            return step
        self._turns.prepare()
        self._start_message(transaction, message, unfinished)
        record, now = transaction.actor.record, world.now()
        if late := self._turns.without_running(record, message, now, is_started=True):
            return late
        if not (notes := throttles.started(record, throttle, now)):
            return self._turns.take(record, message, now)

        def tell() -> None:
            notes[0].id = ids.INTERNAL + ids.digest(*message.ref, notes[0].args)
            with suppress(StoreError):
                self.context.sender.send(notes)

        calls: list[Callable[[], Any]] = [partial(self._turns.take, record, message, now), tell]
        result: TurnResult = world.map_concurrently(lambda call: call(), calls)[0]
        return result

    def take_signal(self, transaction: Transaction, signal: Envelope) -> tuple[ReceiptRecord, bool]:
        """Returns the receipt of a throttle's signal, and whether a control must come for the parked messages."""
        before, context = transaction.actor.record, self.context
        record, receipt = throttles.signalled(before, signal, context.world.now(), context.catalog.throttles)
        transaction.set_record(record)
        ids.name_sends(receipt)
        return receipt, record is not before and not record.paused

    def _given_up(self, record: ActorRecord, message: Envelope) -> TurnResult | None:
        # Rule: a request to give up a failing message is heard before its next attempt, though it waits behind it.
        # Test: test_a_message_that_keeps_failing_can_be_skipped[aws-new]
        if operation := self.give_ups.get(message.id):
            changes = self.apply(operation, operations.Lookups(ReceiptRecord(message, "waiting")), record)
            return (changes.record, changes.receipt) if changes.receipt else None
        return None

    def apply(
        self, operation: operations.Operation, lookups: operations.Lookups, record: ActorRecord | None = None
    ) -> operations.Changes:
        """What an operation would change, by default with the actor as it was last read or committed."""
        context = self.context
        return operations.apply(
            operation,
            record or self.actor.record,
            lookups,
            context.catalog,
            context.identity.value,
            context.world.now(),
        )

    def commit(self, transaction: Transaction, *, retry_until: int = 0) -> None:
        """Write a transaction to the table, and then log it. Raises Stale if a condition fails.

        `retry_until` replaces the usual limit on how long throttling is waited out.
        """
        # This transaction's own messages are not confirmed yet: their sends leave after the commit.
        known = transaction.before.through
        confirmed = {pack: max(count, known.get(pack, 0)) for pack, count in self._confirmed.items()}
        actor, writes = transaction.to_commit({pack: count for pack, count in confirmed.items() if count})
        table = self.context.table.retrying_until(retry_until) if retry_until else self.context.table
        self.context.indexing.commit(table, transaction.before, actor, writes)
        self.actor = actor
        telemetry = self.context.telemetry
        if transaction.failure:
            telemetry.failed(*transaction.failure)
        for stored in transaction.receipts:
            telemetry.ended(stored.receipt)
            if stored.receipt.status == "dead":
                telemetry.died(stored.receipt.message)

    def take_back_start(self) -> None:
        """Undo a start whose turns could not be committed. An AWS failure is not the messages' fault."""
        if not (self._counted_start or self._started_through):
            return
        self.read([])
        transaction = Transaction(self.actor)
        if self._counted_start and (record := turns.take_back_start(self.actor.record, self._counted_start)):
            transaction.set_record(record)
        if self.actor.started_through == self._started_through:
            transaction.set_started_through(0)
        if not transaction.is_empty:
            self.commit(transaction, retry_until=self.context.return_at)

    def _is_counted_alone(self, actor: ActorItem, message: Envelope, following: int) -> bool:
        """Whether a suspect gets a start of its own, and not one that it shares with those behind it."""
        trouble = actor.record.trouble
        if trouble and trouble.id == message.id and trouble.starts:
            return True
        # Rule: the messages of a transaction that was started and never ended run alone.
        # Test: test_only_the_killer_in_a_transaction_is_charged[7]
        if actor.suspects and actor.started_through != self._started_through:
            return True
        return not following or self.context.catalog.blocks(message)

    def _start_message(self, transaction: Transaction, message: Envelope, unfinished: Key) -> None:
        """Count the start of one suspect, and let no other message join its transaction."""
        transaction.close()
        record = transaction.actor.record
        if record.trouble and record.trouble == self._counted_start:
            return  # an earlier try wrote it, but its answer was lost
        start = Transaction(transaction.actor)
        start.set_record(self._turns.count_start(record, message))
        self._counted_start = start.actor.record.trouble
        self._commit_start(start, transaction, unfinished)

    def _start_transaction(self, transaction: Transaction, most_turns: int, unfinished: Key) -> None:
        """Commit one start for all the turns of a transaction."""
        if not transaction.actor.suspects:  # otherwise an earlier try of this session wrote it
            start = Transaction(transaction.actor)
            self._started_through = transaction.actor.record.turns + most_turns
            start.set_started_through(self._started_through)
            self._commit_start(start, transaction, unfinished)
        transaction.note_start()

    def _commit_start(self, start: Transaction, transaction: Transaction, unfinished: Key) -> None:
        """Commit a start by itself, and move `transaction`, which is still empty, onto it."""
        if not transaction.is_empty:
            raise InturnError("a start would commit the state of earlier turns without their receipts")
        # Rule: a start is counted only against a message that has had no turn meanwhile.
        # Test: test_a_read_that_shows_half_of_a_zombies_commit_does_not_run_the_message_again
        start.require_absent(unfinished)
        self.commit(start, retry_until=self.context.stop_at)  # a turn follows, which must not start late
        transaction.start_from(self.actor)

    def _on_error(self, message: Envelope, error: BaseException) -> None:
        self._error_class = type(error).__name__
        django_connections.close_broken()
        if self.context.on_error:
            self.context.on_error(message, error)
