"""The handler of each inbound link's function."""

import os
from functools import cache
from typing import Any

from inturn.app import load_app
from inturn.engines.aws.environment import load_secrets
from inturn.engines.aws.links.inbound import Inbound
from inturn.engines.aws.links.tasks import Tasks
from inturn.engines.aws.settings import LINK_VARIABLE, Settings
from inturn.engines.aws.sqs.batch import BatchResponse, LambdaEvent
from inturn.engines.aws.world import World
from inturn.links.declarations import Source


def inbound(event: LambdaEvent, context: Any) -> BatchResponse:
    return _inbound().handle(event)


@cache
def _inbound() -> Inbound:
    load_secrets()
    settings, name = Settings.from_environment(), os.environ[LINK_VARIABLE]
    app = load_app(settings.app)
    link = {link.name: link for link in app.links}[name]
    if isinstance(link, Source):
        return Inbound(World(), settings, app._catalog, name, link.map)
    return Tasks(World(), settings, app._catalog, name)
