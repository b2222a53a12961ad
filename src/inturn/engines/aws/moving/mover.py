"""Sealing a stack, reading it and filling it. Each step is safe to repeat, and the table's mark says which is next."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice

from msgspec.structs import replace

from inturn.core import moving
from inturn.core.catalog import Catalog
from inturn.core.errors import StoreError
from inturn.core.moving import (
    ActorLine,
    DelayedLine,
    Fact,
    Mark,
    MarkChange,
    Mover,
    Progress,
    Source,
    StoreInfo,
    Survey,
    WaitingLine,
)
from inturn.core.records import NEW_ACTOR, SECOND, Envelope, Ref
from inturn.engines.aws.dynamodb import app_record, entries, identity, items, move_mark
from inturn.engines.aws.dynamodb.table import Table
from inturn.engines.aws.lookup import find_outputs
from inturn.engines.aws.moving import writing
from inturn.engines.aws.moving.queues import Queues
from inturn.engines.aws.moving.reading import TableReader, can_run
from inturn.engines.aws.settings import Settings
from inturn.engines.aws.sqs.sender import LONGEST_DELAY_SECONDS, Sender
from inturn.engines.aws.sqs.wire import Control
from inturn.engines.aws.world import World, token

DRAIN_SECONDS = 900
QUIET_SECONDS = 20
ITEMS_AT_ONCE = 250
_SENDS_AT_ONCE = 200
_THROTTLED_SECONDS = 300
_LATE_TIMER_SECONDS = 60
_CONSUMER = "MailboxMapping"


def for_stack(name: str) -> "StackMover":
    world = World()
    outputs = find_outputs(world, name)
    return StackMover(world, Settings.from_outputs(outputs), outputs)


class StackMover(Mover):
    def __init__(self, world: World, settings: Settings, outputs: Mapping[str, str]) -> None:
        self.url = f"aws://{settings.stack}"
        self._world, self._settings = world, settings
        self._queues = Queues(world, settings, outputs)
        self._sender = Sender(world, settings)

    @property
    def _table(self) -> Table:
        return Table(self._world, self._settings.table, self._world.now() + _THROTTLED_SECONDS * SECOND)

    def exists(self) -> bool:
        return True

    def mark(self) -> Mark:
        return move_mark.read(self._table)

    def adopt(self, catalog: Catalog) -> list[str]:
        return app_record.adopt(self._world, self._table, catalog, {})

    def is_empty(self) -> bool:
        settings = self._settings
        # An identity counts too: a Lambda that has read it would go on using it.
        no_data = move_mark.KEY, app_record.KEY
        if any(items.Key.of(item) not in no_data for page in self._table.scan(3) for item in page):
            return False
        urls = settings.mailbox_url, settings.delay_url, settings.mailbox_dead_url, settings.delay_dead_url
        return not (any(map(self._queues.count, urls)) or any(self._queues.scheduled()))

    # Sealing

    def check_can_seal(self) -> None:
        self._refuse_given_up_packs()

    def set_mark(self, change: MarkChange) -> None:
        mark = self.mark()
        if change.stage == "open":
            if mark.needs_repair:  # a restore may have kept a state without its entries
                entries.give_up_all(self._table, self._world.now())
            self._open(move_mark.write(self._table, replace(mark, stage="sealing")))
            mark = replace(mark, stopped=())
        elif change.stage == "importing":
            pass  # nobody can open it now, and `fill` shuts out those who had
        # A deploy by other means may have switched on a mapping of a sealed stack.
        elif mark.stage != "sealed" or self._queues.running_mappings():
            self._refuse_given_up_packs()
            mark = self._close(replace(mark, stage="sealing"))
        elif change.made_to(mark) == mark:
            return
        move_mark.write(self._table, change.made_to(mark))

    def _close(self, mark: Mark) -> Mark:
        """Store the mark, shut out every sender, let the mailbox run empty, and stop the consumer."""
        queues = self._queues
        # The mark lists what is switched off before that is done, so that a crash cannot leave one off for good.
        stopped = tuple(sorted({*mark.stopped, *queues.running_mappings()}))
        mark = move_mark.write(self._table, replace(mark, stopped=stopped))
        queues.switch((name for name in stopped if name != _CONSUMER), on=False)
        # Rule: a sealed stack's queues refuse its callers, who may have opened it long before.
        # Test: test_a_store_goes_to_a_stack_and_back_although_the_copy_is_killed
        queues.deny_sends(but_turns=True)
        queues.switch((name for name in stopped if name == _CONSUMER), on=True)
        queues.settle()
        # Rule: a seal waits until the counts show a send that was accepted just before the policy held.
        # Test: test_a_sealed_export_has_a_delayed_message_that_came_just_before_the_policy_held
        if not queues.wait_until_drained(self._settings.mailbox_url, DRAIN_SECONDS):
            raise StoreError(
                f"{self.url} takes no new messages, but its mailbox is not empty after {DRAIN_SECONDS} s. "
                f"See why with `inturn status`, then run this again, or `inturn unseal --store {self.url}`"
            )
        queues.deny_sends(but_turns=False)
        queues.switch(stopped, on=False)
        return mark

    def _open(self, mark: Mark) -> None:
        self._queues.allow_sends()
        self._queues.settle()
        self._queues.switch(mark.stopped, on=True)

    def _refuse_given_up_packs(self) -> None:
        if any(map(self._queues.count, (self._settings.mailbox_dead_url, self._settings.delay_dead_url))):
            raise StoreError(
                f"{self.url} has messages that AWS gave up delivering. Move them back first, with "
                "`inturn dead-letters redrive`"
            )

    # Reading

    def wait_for_hidden_timers(self, progress: Progress) -> None:
        # Nothing delays a message on a sealed stack, and nothing takes one from the queue once it shows.
        if self.mark().stage != "sealed":
            return
        start, longest = self._world.now(), LONGEST_DELAY_SECONDS + _LATE_TIMER_SECONDS
        while self._queues.count_hidden(self._settings.delay_url):
            if (waited := (self._world.now() - start) // SECOND) > longest:
                return
            progress(
                "Waiting up to 15 minutes, until SQS shows the timers that are due soon", waited, longest
            )
            self._world.sleep(1)

    def read(self, add: Callable[[Fact], None]) -> Survey:
        settings, queues, mark = self._settings, self._queues, self.mark()
        # The order follows a timer's way: schedule, delay queue, mailbox, table. So none slips between two reads.
        for message in queues.scheduled():
            add(DelayedLine(message))
        if mark.stage == "sealed":
            first_due = self._world.now()
            hidden = queues.read_delay_queue(lambda message: add(DelayedLine(message)))
        else:  # its relay is reading that queue
            first_due = self._world.now() - _LATE_TIMER_SECONDS * SECOND
            hidden = queues.count(settings.delay_url)
        dues = range(first_due, self._world.now() + (LONGEST_DELAY_SECONDS + 1) * SECOND)
        queues.wait_until_empty(settings.mailbox_url, QUIET_SECONDS)
        reader = TableReader(self._table, add)
        reader.scan()
        # A pack stays in the mailbox until its sends are confirmed. So once the mailbox has been empty, every
        # send of a receipt that was scanned has arrived, or is lost.
        is_quiet = queues.wait_until_empty(settings.mailbox_url, QUIET_SECONDS)
        self._refuse_given_up_packs()
        changed = reader.changed()
        info = StoreInfo(
            identity.stored(self._table) or identity.default(settings),
            # Rule: a stack remembers the numbers in the ids that it imported, for the file that it moves to next.
            # Test: test_a_store_goes_to_a_stack_and_back_although_the_copy_is_killed
            mark.info.last_number if mark.info else 0,
            app_record.read(self._table),
        )
        stalled = [address for address in reader.runnable if address not in changed]
        return Survey(info, is_quiet, changed, stalled, hidden, dues)

    def have_arrived(self, refs: Sequence[Ref]) -> set[Ref]:
        found = self._table.read(items.receipt_key(*ref) for ref in refs)
        return {ref for ref in refs if items.receipt_key(*ref) in found}

    def repair(self, lost: Sequence[Envelope], stalled: Sequence[tuple[str, str]]) -> None:
        self._sender.send(lost)
        for type, key in stalled:
            self._wake(type, key)

    def _wake(self, type: str, key: str) -> None:
        self._sender.send_control(type, key, Control(token(self._world)))

    # Filling

    def fill(self, source: Source) -> None:
        mark = self.mark()
        # Rule: an import that has opened its stack writes no item again, since turns may have followed.
        # Test: test_a_store_goes_to_a_stack_and_back_although_the_copy_is_killed
        if mark.stage != "starting":
            mark = self._write_items(replace(mark, stage="importing", digest=source.digest), source)
        self._open(mark)
        self._start(source)
        move_mark.write(self._table, Mark("open", digest=source.digest, info=source.info))

    def _write_items(self, mark: Mark, source: Source) -> Mark:
        mark = self._close(mark)
        if mark.info is None:
            if not self.is_empty():  # a message came before the queues were closed
                self._open(mark)
                move_mark.write(self._table, Mark())
                raise moving.not_empty(self.url)
            mark = move_mark.write(self._table, replace(mark, info=source.info))
        # Rule: an imported stack takes the identity of its source, before its first delivery.
        # Test: test_a_store_goes_to_a_stack_and_back_although_the_copy_is_killed
        identity.set_once(self._world, self._table, source.info.identity)
        # Rule: an imported stack takes its source's record of the App, before its first delivery.
        # Test: test_a_stack_keeps_the_record_of_its_source_and_passes_it_on
        app_record.change(self._world, self._table, lambda _: source.info.record)
        left = islice(writing.items_of(source.lines("Importing")), mark.items_done, None)
        while page := list(islice(left, ITEMS_AT_ONCE)):
            self._table.put_all(page)
            mark = move_mark.write(self._table, replace(mark, items_done=mark.items_done + len(page)))
        return move_mark.write(self._table, replace(mark, stage="starting"))

    def _start(self, source: Source) -> None:
        """Set the timers, and have the waiting messages run. Copies of both are harmless."""
        timers = self._timers_after_waking(source)
        while page := list(islice(timers, _SENDS_AT_ONCE)):
            self._sender.send(page)

    def _timers_after_waking(self, source: Source) -> Iterator[Envelope]:
        actor, woken = ActorLine("", "", NEW_ACTOR), ("", "")
        for line in source.lines("Starting timers and waiting messages"):
            if isinstance(line, ActorLine):
                actor = line
            elif isinstance(line, DelayedLine):
                yield line.message
            elif isinstance(line, WaitingLine) and woken != (address := line.message.ref[:2]):
                woken = address
                if can_run(actor.record if (actor.type, actor.key) == address else NEW_ACTOR, line.message):
                    self._wake(*address)
