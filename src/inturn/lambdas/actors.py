"""The handlers of the stack's actor and relay functions."""

import os
from functools import cache
from typing import TYPE_CHECKING, Any

from inturn.app import load_app
from inturn.engines.aws.consumer.groups import Consumer
from inturn.engines.aws.environment import load_secrets
from inturn.engines.aws.settings import Settings
from inturn.engines.aws.sqs.batch import BatchResponse, LambdaEvent
from inturn.engines.aws.world import World

if TYPE_CHECKING:
    from inturn.engines.aws.relay import Relay


def actor(event: LambdaEvent, context: Any) -> BatchResponse:
    consumer = _consumer()
    if event == {"inturn": "prune"}:  # from the stack's daily schedule
        consumer.start_pruning()
        return {"batchItemFailures": []}
    return consumer.handle(event, context.get_remaining_time_in_millis() / 1000)


def relay(event: LambdaEvent, context: Any) -> BatchResponse:
    return _relay().handle(event)


@cache
def _consumer() -> Consumer:
    load_secrets()
    world, settings = World(), Settings.from_environment()
    world.client("dynamodb")
    world.client("sqs")
    return Consumer(world, settings, load_app(settings.app)._catalog)


@cache
def _relay() -> "Relay":
    # Only now, so that the actor function starts without the links.
    from inturn.engines.aws.relay import Relay

    return Relay(World(), Settings.from_environment())


# Lambda sets `_HANDLER`. Load the app during its start-up phase, which does not count against the time-out of
# the first batch.
if os.environ.get("_HANDLER") == f"{__name__}.actor":
    _consumer()
