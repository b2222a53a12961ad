"""Links to other services, declared as `App(..., links=[...])`."""

from inturn.core.events import Event
from inturn.links.declarations import (
    FromBus,
    FromQueue,
    FromStepFunctions,
    FromTopic,
    Link,
    ToBus,
    ToFunction,
    ToTopic,
)
from inturn.links.incoming import Incoming

__all__ = [
    "Event",
    "FromBus",
    "FromQueue",
    "FromStepFunctions",
    "FromTopic",
    "Incoming",
    "Link",
    "ToBus",
    "ToFunction",
    "ToTopic",
]
