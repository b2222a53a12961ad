"""How an actor class brings routes and pages of its own."""

import datetime as dt
import pkgutil
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, ClassVar, Literal

from msgspec import Struct

from inturn import Actor, ActorStatus, InvalidValue, Message, Refused
from inturn.web.exchange import Exchange, Route
from inturn.web.folding import fold


class Filter(Struct, kw_only=True):
    """What an actor's page in the inspector is asked to show.

    Attributes:
        since: The first day.
        until: The last day.
        show: Which outcomes.
        find: Text to look for, in any letter case and with any accents.
        order: Which end to start from.
        after: Where the page before ended.
        view: "history" asks for the turns, where an extension shows something in their place.
        whole: Asks also for what takes long to read.
    """

    since: dt.date | None = None
    until: dt.date | None = None
    show: Literal["all", "applied", "refused"] = "all"
    find: str = ""
    order: Literal["newest", "oldest"] = "newest"
    after: str = ""
    view: Literal["", "history"] = ""
    whole: bool = False

    def __post_init__(self) -> None:
        if self.since and self.until and self.since > self.until:
            raise InvalidValue(f"the first day, {self.since}, is after the last, {self.until}")

    def takes(self, is_applied: bool, *texts: str) -> bool:
        """Whether `show` and `find` let a line through.

        Args:
            is_applied: Whether it took effect.
            *texts: Where to look for `find`.
        """
        wanted = fold(self.find.strip())
        return self.show in ("all", "applied" if is_applied else "refused") and (
            not wanted or any(wanted in fold(text) for text in texts)
        )


class Extension:
    """Routes and pages that come with an actor class. Override what you need.

    The class names it as `__web__ = "module:Name"`, so that nothing of HTTP is imported until a server starts. A
    server makes one of each extension that its App's classes, or their bases, name.

    Args:
        actor_types: All of the App's classes, by their stored names.

    Attributes:
        actor_types: As given.
        pages: A name, and a folder that anyone may read at `/static/NAME/`. The inspector loads its `main.js`, and
            its `style.css` if it has one.
    """

    pages: ClassVar[tuple[str, Path] | None] = None

    def __init__(self, actor_types: Mapping[str, type[Actor]]) -> None:
        self.actor_types = actor_types

    def routes(self) -> Iterable[Route]:
        """The routes to add. inturn's own come first."""
        return ()

    def about_app(self) -> dict[str, Any]:
        """Members to add to `app`, which every page gets."""
        return {}

    def about_type(self, actor: type[Actor]) -> dict[str, Any]:
        """Members to add to a type in `app.types`. `kind` chooses its pages, and `internal` hides it.

        `hidden` lists the fields that are not shown.

        Args:
            actor: Any of the App's classes.
        """
        return {}

    def about_key(self, exchange: Exchange, status: ActorStatus) -> dict[str, Any]:
        """Members to add to an actor, in a list and on its page. It should not read the store.

        Args:
            exchange: The request.
            status: An actor of any type.
        """
        return {}

    def about_actor(self, exchange: Exchange, status: ActorStatus, shown: Filter) -> dict[str, Any]:
        """Members to add to what an actor's page gets. `"history": None` leaves out its turns.

        Args:
            exchange: The request.
            status: An actor of any type. Show nothing that came after its last turn.
            shown: What the page asks for.
        """
        return {}

    async def before_call(
        self, exchange: Exchange, message: Message[Any]
    ) -> Callable[[Refused | None], bool] | None:
        """For a handler that gives its first outcome again under any id, so that the answer can say `replayed`.

        Args:
            exchange: The request.
            message: One of any type, which is about to be sent.

        Returns:
            None, or a function that gets the refusal, if any, and tells whether the outcome is an earlier one.
        """
        return None


def extensions_of(exchange: Exchange) -> list[Extension]:
    extensions: list[Extension] = exchange.request.app.state.extensions
    return extensions


def load_extensions(actor_types: Mapping[str, type[Actor]]) -> list[Extension]:
    names = dict.fromkeys(
        vars(base)["__web__"]
        for actor in actor_types.values()
        for base in reversed(actor.__mro__)
        if "__web__" in vars(base)
    )
    return [pkgutil.resolve_name(name)(actor_types) for name in names]
