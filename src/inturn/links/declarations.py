"""What an App may declare. Nothing here calls AWS."""

import inspect
import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from inturn.core.actor import Actor
from inturn.core.errors import DefinitionError
from inturn.core.events import Event
from inturn.links.incoming import MapFunction

_NAME = r"[A-Za-z][A-Za-z0-9]{0,31}"
_BUS = r"[\w./-]{1,256}"
_PLACE = r"[a-z0-9-]+:\d{12}"


@dataclass(frozen=True)
class Link:
    """The base of all links.

    Args:
        name: Up to 32 letters and digits. It is part of the link's resources and ids, so do not change it.

    Raises:
        DefinitionError: An argument is not valid.
    """

    name: str

    def __post_init__(self) -> None:
        self._check("name", _NAME, "up to 32 letters and digits, a letter first")

    def _check(self, field: str, pattern: str, meaning: str) -> None:
        value = getattr(self, field)
        if not (isinstance(value, str) and re.fullmatch(pattern, value, re.ASCII)):
            raise self._wrong(field, meaning)
        object.__setattr__(self, field, str.__str__(value))  # an enum would be formatted as its name

    def _wrong(self, field: str, meaning: str) -> DefinitionError:
        return DefinitionError(
            f"`{field}` of {type(self).__name__} must be {meaning}, not {getattr(self, field)!r:.200}"
        )


@dataclass(frozen=True, kw_only=True)
class Source(Link):
    """A link that brings messages in. `map` turns an event into messages; without it, each event is one as JSON."""

    map: MapFunction | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        waits = inspect.iscoroutinefunction(self.map) or inspect.isasyncgenfunction(self.map)
        if self.map is not None and (waits or not callable(self.map)):
            raise self._wrong("map", "a plain function, with no `async`")


@dataclass(frozen=True)
class FromQueue(Source):
    """Takes messages from an SQS queue.

    Args:
        name: Up to 32 letters and digits. It is part of the link's resources and ids, so do not change it.
        arn: The queue. Without it, the stack makes a FIFO queue.
        map: Turns an `Incoming` into a message, several, or None. Without it, each event is a message as JSON.

    Raises:
        DefinitionError: An argument is not valid.

    Example:
        App(Cart, links=[FromQueue("Orders")])
    """

    arn: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.arn is not None:
            self._check("arn", rf"arn:[\w-]+:sqs:{_PLACE}:[\w-]+(\.fifo)?", "the ARN of an SQS queue")


@dataclass(frozen=True)
class FromTopic(Source):
    """Takes messages from an SNS topic.

    Args:
        name: Up to 32 letters and digits. It is part of the link's resources and ids, so do not change it.
        arn: The topic, standard or FIFO.
        map: Turns an `Incoming` into a message, several, or None. Without it, each event is a message as JSON.

    Raises:
        DefinitionError: An argument is not valid.
    """

    arn: str

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check("arn", rf"arn:[\w-]+:sns:{_PLACE}:[\w-]+(\.fifo)?", "the ARN of an SNS topic")


@dataclass(frozen=True)
class FromBus(Source):
    """Takes messages from events on an EventBridge bus.

    Args:
        name: Up to 32 letters and digits. It is part of the link's resources and ids, so do not change it.
        pattern: The event pattern that they must match.
        bus: The name of the bus.
        map: Turns an `Incoming` into a message, several, or None. Without it, each event is a message as JSON.

    Raises:
        DefinitionError: An argument is not valid.

    Example:
        FromBus("Shop", {"source": ["shop"]}, map=lambda event: Cart.clear(event.json()["user"]))
    """

    pattern: Mapping[str, Any]
    bus: str = "default"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check("bus", _BUS, "the name of an event bus")
        try:
            if isinstance(self.pattern, dict) and self.pattern and json.dumps(self.pattern, allow_nan=False):
                return
        except (TypeError, ValueError):
            pass
        raise self._wrong("pattern", 'an event pattern, such as {"source": ["shop"]}')


@dataclass(frozen=True)
class FromStepFunctions(Link):
    """Answers `waitForTaskToken` tasks, which are sent to a queue that the stack makes.

    Args:
        name: Up to 32 letters and digits. It is part of the link's resources and ids, so do not change it.

    Raises:
        DefinitionError: An argument is not valid.
    """


@dataclass(frozen=True, kw_only=True)
class Target(Link):
    """A link that sends events out: those of `types` (by default all), and refusals too if `refusals` is set."""

    types: Sequence[type[Actor]] | None = None
    refusals: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.types is not None and not (isinstance(self.types, list | tuple) and self.types):
            raise self._wrong("types", "a list of actor classes")


@dataclass(frozen=True)
class ToTopic(Target):
    """On AWS, publishes events to an SNS FIFO topic.

    Args:
        name: Up to 32 letters and digits. It is part of the link's resources and ids, so do not change it.
        arn: The topic. Without it, the stack makes one.
        types: The actor classes whose events it sends. By default, all.
        refusals: Whether it also sends an event for each refusal.

    Raises:
        DefinitionError: An argument is not valid.

    Example:
        App(Cart, links=[ToTopic("Events", types=[Cart])])
    """

    arn: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.arn is not None:
            self._check("arn", rf"arn:[\w-]+:sns:{_PLACE}:[\w-]+\.fifo", "the ARN of an SNS FIFO topic")


@dataclass(frozen=True)
class ToBus(Target):
    """On AWS, puts events on an EventBridge bus of the stack's account and region.

    Args:
        name: Up to 32 letters and digits. It is part of the link's resources and ids, so do not change it.
        bus: The name of the bus.
        types: The actor classes whose events it sends. By default, all.
        refusals: Whether it also sends an event for each refusal.

    Raises:
        DefinitionError: An argument is not valid.
    """

    bus: str = "default"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check("bus", _BUS, "the name of an event bus")


@dataclass(frozen=True)
class ToFunction(Target):
    """Calls a function with each event, in the process that runs the handlers.

    Args:
        name: Up to 32 letters and digits. It is part of the link's resources and ids, so do not change it.
        function: Takes an `Event`, and may be async. If it raises, it is called again.
        types: The actor classes whose events it sends. By default, all.
        refusals: Whether it also sends an event for each refusal.

    Raises:
        DefinitionError: An argument is not valid.

    Example:
        App(Cart, links=[ToFunction("Log", print)])
    """

    function: Callable[[Event], object]

    def __post_init__(self) -> None:
        super().__post_init__()
        yields = inspect.isgeneratorfunction(self.function) or inspect.isasyncgenfunction(self.function)
        if yields or not callable(self.function):
            raise self._wrong("function", "a function with no `yield`")
