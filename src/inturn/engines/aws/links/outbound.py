"""Delivers events to SNS and EventBridge. If anything is raised here, the publisher tries again."""

import copy

from inturn.core.catalog import Catalog
from inturn.core.events import Event
from inturn.core.records import SECOND
from inturn.engines.aws.errors import AwsError, explained
from inturn.engines.aws.settings import Settings
from inturn.engines.aws.sqs.wire import dump, group_id
from inturn.engines.aws.world import World
from inturn.links import ToBus, ToTopic
from inturn.links.publisher import Deliver, publisher

# A process looks up a bus at most this often for new events. An account may ask 50 times a second, which is enough
# for 250 processes.
BUS_CHECK_SECONDS = 5
_CLOCK_SKEW = 2 * SECOND


def topic_name(stack: str, link: ToTopic) -> str:
    """The name of a topic that the stack creates for a link."""
    return f"{stack}-{link.name}.fifo"


def connect(catalog: Catalog, world: World, settings: Settings) -> Catalog:
    """A copy of the catalog whose publishers reach AWS. The original may also be in use on a SQLite file."""
    connected = copy.copy(catalog)
    connected.types = dict(catalog.types)
    for outlet in catalog.outlets:
        if isinstance(link := outlet.link, ToTopic):
            target = _to_topic(link, world, settings)
        elif isinstance(link, ToBus):
            target = _Bus(link, world, settings).deliver
        else:
            continue
        connected.types[outlet.publisher] = publisher(outlet.publisher, target).__inturn__
    return connected


def _to_topic(link: ToTopic, world: World, settings: Settings) -> Deliver:
    _, partition, _, region, account, _ = settings.delay_arn.split(":")
    arn = link.arn or f"arn:{partition}:sns:{region}:{account}:{topic_name(settings.stack, link)}"

    def deliver(event: Event, put_at: int) -> None:
        attributes = {"name": event.name, "type": event.type}
        with explained():
            world.client("sns").publish(
                TopicArn=arn,
                Message=dump(event),
                MessageGroupId=group_id(event.type, event.key),
                MessageDeduplicationId=event.id,
                MessageAttributes={
                    name: {"DataType": "String", "StringValue": value} for name, value in attributes.items()
                },
            )

    return deliver


class _Bus:
    """EventBridge reports success for a bus that does not exist, and drops the event.

    So an event counts as delivered only once the bus was seen after it. A lookup for each event would exceed the
    account's quota, so most events of a busy process are confirmed later, by one lookup for all of them.
    """

    def __init__(self, link: ToBus, world: World, settings: Settings) -> None:
        self._name, self._world, self._source = link.bus, world, f"inturn.{settings.stack}"
        self._seen = 0, 0  # when the bus was last known to exist, and when it was made

    def deliver(self, event: Event, put_at: int) -> int | None:
        if put_at and self._has_existed_since(put_at):
            return None
        self._put(event)
        if self._name == "default":  # it cannot be deleted
            return None
        # Rule: an event is not done with until its bus has been seen after it was put.
        # Test: test_no_event_is_lost_while_a_bus_is_missing
        if (now := self._world.now()) < self._seen[0] + BUS_CHECK_SECONDS * SECOND:
            return now
        self._look_up()
        return None

    def _has_existed_since(self, put_at: int) -> bool:
        if self._seen[0] < put_at + _CLOCK_SKEW:
            self._look_up()
        # Rule: an event is put again if its bus was made after it, since the bus may have been missing then.
        # Test: test_no_event_is_lost_while_a_bus_is_missing
        return self._seen[1] < put_at - _CLOCK_SKEW

    def _look_up(self) -> None:
        """Raises if there is no such bus."""
        asked_at = self._world.now()
        with explained():
            made = self._world.client("events").describe_event_bus(Name=self._name).get("CreationTime")
        self._seen = asked_at, int(made.timestamp() * SECOND) if made else 0

    def _put(self, event: Event) -> None:
        entry = {
            "EventBusName": self._name,
            "Source": self._source,
            "DetailType": event.name,
            "Detail": dump(event),
        }
        with explained():
            answer = self._world.client("events").put_events(Entries=[entry])
        if answer["FailedEntryCount"]:
            code = answer["Entries"][0].get("ErrorCode", "NoAnswer")
            raise AwsError(f"EventBridge did not take the event: {code}", code)
