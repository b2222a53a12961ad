"""The stack's two functions as one process that polls their queues."""

import threading
from collections.abc import Callable
from concurrent.futures import Future

from inturn.core import adoption
from inturn.core.catalog import Catalog
from inturn.engines.aws.consumer.groups import Consumer
from inturn.engines.aws.dynamodb import app_record
from inturn.engines.aws.dynamodb.listing import Listing
from inturn.engines.aws.dynamodb.table import Table
from inturn.engines.aws.errors import AwsError
from inturn.engines.aws.relay import Relay
from inturn.engines.aws.settings import Settings, visibility_seconds
from inturn.engines.aws.sqs import batch
from inturn.engines.aws.sqs.batch import BatchResponse, LambdaEvent
from inturn.engines.aws.telemetry import Telemetry, log
from inturn.engines.aws.world import World, join

# The length of a long poll. It is below the SDK's read time-out, and a stop may take this long.
POLL_SECONDS = 5
_PAUSE_SECONDS = 2


class Worker:
    """Takes one batch of the mailbox at a time, like one Lambda, so that a crash has few suspects."""

    def __init__(self, world: World, settings: Settings, catalog: Catalog) -> None:
        self._world = world
        self._settings = settings
        self._catalog = catalog
        self._consumer = Consumer(world, settings, catalog)
        self._relay = Relay(world, settings)

    def run(self, stop: threading.Event) -> None:
        """Work until `stop` is set and the current batches are finished.

        It raises if the table's record refuses this App, or if the first poll fails.
        """
        settings = self._settings
        table = Table(self._world, settings.table)
        has_data = Listing(self._world, table).has_actors
        adoption.admit(app_record.read(table), self._catalog, has_data, f"aws://{settings.stack}")
        queues: dict[str, Callable[[LambdaEvent], BatchResponse]] = {
            settings.mailbox_url: lambda event: self._consumer.handle(event, settings.timeout),
            settings.delay_url: self._relay.handle,
        }
        for url, handle in queues.items():
            self._take_batch(url, handle, 0)
        log(self._world, "INFO", "started", stack=settings.stack)
        self._world.map_concurrently(lambda url: self._poll(url, queues[url], stop), list(queues))

    def _poll(self, url: str, handle: Callable[[LambdaEvent], BatchResponse], stop: threading.Event) -> None:
        try:
            while not stop.is_set():
                try:
                    self._take_batch(url, handle, POLL_SECONDS)
                except AwsError as error:
                    Telemetry(self._world, self._settings.stack).aws_failed("poll_failed", error)
                    stop.wait(_PAUSE_SECONDS)
        finally:
            stop.set()

    def _take_batch(
        self, url: str, handle: Callable[[LambdaEvent], BatchResponse], wait_seconds: int
    ) -> None:
        event = batch.receive(self._world, url, wait_seconds)
        if not event["Records"]:
            return
        response: Future[BatchResponse] = Future()

        def work() -> None:
            try:
                response.set_result(handle(event))
            except BaseException as error:
                response.set_exception(error)

        thread = threading.Thread(target=work, daemon=True)
        thread.start()
        join(thread, visibility_seconds(self._settings.timeout))
        if not response.done():
            # A thread cannot be killed. SQS delivers its batch again, and only one of the two can commit.
            log(self._world, "ERROR", "abandoned", records=len(event["Records"]))
            return
        failed = {failure["itemIdentifier"] for failure in response.result()["batchItemFailures"]}
        batch.acknowledge(
            self._world, url, [one for one in batch.read_records(event) if one.id not in failed]
        )
