"""The actor that delivers events, and the function that adds an App's links to its catalog."""

import contextvars
import copy
import inspect
from collections.abc import Callable, Sequence
from typing import Annotated, cast

from inturn.core import events, limits
from inturn.core.actor import MOST_ATTEMPTS, Actor
from inturn.core.added import Added
from inturn.core.catalog import Catalog
from inturn.core.errors import DefinitionError, InturnError, LimitExceeded, Refused
from inturn.core.events import Event, Outlet
from inturn.core.handlers import handler
from inturn.links.declarations import Link, Target, ToFunction

#: Called as `deliver(event, put_at)`. With a `put_at` of 0 it delivers the event. It returns None, or the time of
#: that delivery if it cannot yet tell whether the event arrived. It is then called again later, with that time.
Deliver = Callable[[Event, int], int | None]
_CONFIRM_AFTER_SECONDS = 30


def publisher(name: str, target: Deliver | ToFunction | None) -> type[Actor]:
    """Make the actor type that delivers one link's events.

    `target` is None if the link's target does not exist on this engine, and events are then dropped.

    Each link has its own type. On a SQLite file each type runs in a single process, and that must be a process
    whose app has this link.
    """

    class Publisher(Actor, name=name, max_attempts=MOST_ATTEMPTS, on_failure="halt"):
        """Delivers one actor's events to one link."""

        @handler(blocking=target is not None)
        def deliver(self, event: Event, put_at: Annotated[int, Added] = 0) -> None:
            if isinstance(target, ToFunction):
                _call(target, event, cast(Catalog, self.ctx._app))
                return
            if target is None or not (unconfirmed := target(event, put_at)):
                return
            try:
                self.send(Publisher.deliver(self.key, event, unconfirmed), after=_CONFIRM_AFTER_SECONDS)
            except LimitExceeded:  # the largest events leave no room for the time, so they are confirmed now
                if target(event, unconfirmed):
                    raise

    return Publisher


def _call(link: ToFunction, event: Event, catalog: Catalog) -> None:
    """Return only when the listener has run to its end."""
    try:
        returned = link.function(event)
        if inspect.isgenerator(returned) or inspect.isasyncgen(returned):
            raise InturnError(f"the listener of {link.name} has a `yield`, so it did not run")
        # Rule: what an async listener returns is awaited, or its event would count as delivered unheard.
        # Test: test_an_async_listener_is_awaited
        if inspect.isawaitable(returned) and not hasattr(returned, "get_loop"):  # a task runs by itself

            async def listen() -> None:
                await returned

            loop = catalog.event_loop()
            if error := loop.wait(loop.start(loop.attempt(listen, None), contextvars.copy_context())):
                raise error
    except Refused as refused:  # a refusal is final and would lose the event; a failure is retried
        raise InturnError(f"a listener cannot refuse an event: {refused}") from refused


def disconnected(catalog: Catalog) -> Catalog:
    """A copy of the catalog whose publishers call nothing that could reach beyond a test."""
    other = copy.copy(catalog)
    names = [outlet.publisher for outlet in catalog.outlets if not _only_collects(outlet.link)]
    other.types = catalog.types | {name: publisher(name, None).__inturn__ for name in names}
    return other


def _only_collects(link: object) -> bool:
    """Whether the listener is a plain list's `append`. A test gives one in order to read the list."""
    return isinstance(link, ToFunction) and type(getattr(link.function, "__self__", None)) is list


def install(links: Sequence[Link], catalog: Catalog) -> None:
    """Check an App's links, and add a publisher for each outgoing one. Raises `DefinitionError`."""
    for link in links:
        if not isinstance(link, Link) or type(link) is Link:
            raise DefinitionError(
                f"`links` takes the links of inturn.links, such as ToTopic(...), not {link!r}"
            )
    names = [link.name.lower() for link in links]
    if twice := next((link.name for link in links if names.count(link.name.lower()) > 1), None):
        raise DefinitionError(f"two links are named {twice!r}; rename one of them")
    if len(links) > limits.LINKS.most:
        raise DefinitionError(str(limits.LINKS.exceeded(len(links))))
    catalog.outlets = [_outlet(link, catalog) for link in links if isinstance(link, Target)]
    for outlet in catalog.outlets:
        target = outlet.link if isinstance(outlet.link, ToFunction) else None
        catalog.add(publisher(outlet.publisher, target))


def _outlet(link: Target, catalog: Catalog) -> Outlet:
    known = [spec.cls for spec in catalog.types.values()]
    for cls in link.types or ():
        if cls not in known:
            raise DefinitionError(f"link {link.name} names {cls!r}, which is not an actor type of this app")
    types = frozenset(cls.__inturn__.name for cls in link.types or known)
    return Outlet(events.PUBLISHERS + link.name, types, link.refusals, link)
