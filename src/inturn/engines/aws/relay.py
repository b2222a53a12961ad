"""Passes timers from the delay queue to the mailbox, never early."""

from msgspec.structs import replace

from inturn.core.records import Envelope
from inturn.engines.aws.consumer import unreadable
from inturn.engines.aws.errors import AwsError
from inturn.engines.aws.redrive import unwrap_schedule
from inturn.engines.aws.settings import Settings
from inturn.engines.aws.sqs import batch, wire
from inturn.engines.aws.sqs.batch import BatchResponse, LambdaEvent, SqsRecord
from inturn.engines.aws.sqs.sender import Sender, fifo_entry
from inturn.engines.aws.telemetry import Telemetry
from inturn.engines.aws.world import World, token


class Relay:
    def __init__(self, world: World, settings: Settings) -> None:
        self._world = world
        self._settings = settings
        self._sender = Sender(world, settings)
        self._telemetry = Telemetry(world, settings.stack)

    def handle(self, event: LambdaEvent) -> BatchResponse:
        world = self._world
        # A dead letter of the Scheduler is still wrapped if SQS's own tools have moved it here.
        records = [replace(one, body=unwrap_schedule(one.body)) for one in batch.read_records(event)]
        messages: list[Envelope] = []
        misplaced: list[SqsRecord] = []
        waiting: list[tuple[SqsRecord, int]] = []
        for record in records:
            try:
                pack = wire.load(record.body)
            except wire.Unreadable as error:
                if isinstance(error, wire.NewerFormat) and record.may_wait_for_newer_code(world.now()):
                    waiting.append((record, batch.NEWER_FORMAT_BACKOFF_SECONDS))
                else:
                    misplaced.append(record)
                continue
            messages += pack.messages
            if pack.control:
                misplaced.append(record)
        try:
            # One that is not yet due goes back into the delay queue, for the time that is left.
            self._sender.send(sorted(messages, key=lambda message: message.due))
            # These do not belong in this queue. The relay cannot write to the table, so it passes them to the
            # consumer, which stores them as dead letters.
            entries = [fifo_entry(record.body, unreadable.TYPE, token(world)) for record in misplaced]
            self._sender.send_entries(self._settings.mailbox_url, entries)
        except AwsError as error:
            self._telemetry.aws_failed("handed_back", error, records=len(records))
            waiting = [(record, record.backoff_seconds) for record in records]
        return batch.return_to_queue(world, self._settings.delay_url, waiting, self._telemetry)
