"""Passes a batch from a link's queue to the mailbox."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from inturn.core.catalog import Catalog
from inturn.core.errors import InvalidValue
from inturn.core.handlers import Message
from inturn.core.records import Envelope
from inturn.engines.aws.consumer import unreadable
from inturn.engines.aws.dynamodb.table import Table
from inturn.engines.aws.engine import AwsEngine
from inturn.engines.aws.errors import AwsError
from inturn.engines.aws.settings import Settings
from inturn.engines.aws.sqs import batch
from inturn.engines.aws.sqs.batch import BatchResponse, LambdaEvent, SqsRecord
from inturn.engines.aws.telemetry import Telemetry
from inturn.engines.aws.world import World
from inturn.links.incoming import MapFunction, to_messages, unwrap

# The records that must come again, each with its back-off in seconds.
Unfinished = list[tuple[SqsRecord, int]]


class Inbound:
    def __init__(
        self, world: World, settings: Settings, catalog: Catalog, link: str, map: MapFunction | None = None
    ) -> None:
        self._world = world
        self._settings = settings
        self._catalog = catalog
        self._link = link
        self._map = map
        self._engine = AwsEngine(world, settings, catalog)
        self._telemetry = Telemetry(world, settings.stack)

    def handle(self, event: LambdaEvent) -> BatchResponse:
        records = batch.read_records(event)
        try:
            unfinished = self._take(list(zip(records, event["Records"], strict=True)))
        except AwsError as error:
            # The whole batch comes again, in order. An actor may already have its first few messages,
            # and drops the copies by their ids.
            self._telemetry.aws_failed("handed_back", error, records=len(records))
            unfinished = [(record, record.backoff_seconds) for record in records]
        url = batch.source_url(event["Records"][0], self._settings.mailbox_url) if unfinished else ""
        return batch.return_to_queue(self._world, url, unfinished, self._telemetry)

    def _take(self, records: list[tuple[SqsRecord, Mapping[str, Any]]]) -> Unfinished:
        messages: list[Envelope] = []
        for record, raw in records:
            try:
                named = to_messages(unwrap(raw), self._link, self._map, self._catalog)
            except InvalidValue as error:
                self._store_unreadable(record, error)
            else:
                messages += [self._envelope(id, message) for id, message in named]
        self._engine.submit(messages, eager=False)
        return []

    def _envelope(self, id: str, message: Message[Any]) -> Envelope:
        return Envelope(message.type, message.key, message.handler, message._args, self._world.now(), id)

    def _store_unreadable(self, record: SqsRecord, why: InvalidValue) -> None:
        """Store a record as a dead letter. Its key is the link's name, the only key this function may write."""
        world, settings = self._world, self._settings
        text = str(why).encode(errors="backslashreplace").decode()
        table = Table(world, settings.table)
        unreadable.store(table, self._telemetry, replace(record, group=self._link), text, world.now())
