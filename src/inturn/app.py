"""`App`: a set of actor types, and the one place that chooses an engine for a store's URL."""

from __future__ import annotations

import copy
import importlib
import importlib.util
import os
import re
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

from inturn.core import limits
from inturn.core.actor import Actor
from inturn.core.awaiting import EventLoop
from inturn.core.catalog import Catalog
from inturn.core.engine import Engine
from inturn.core.errors import InturnError, InvalidValue
from inturn.core.urls import is_postgres, shown_url

if TYPE_CHECKING:
    from inturn.client.asynchronous import AsyncSystem
    from inturn.client.system import System
    from inturn.core.handlers import Message
    from inturn.core.moving import Mover
    from inturn.links import Link

AWS_SCHEME = "aws://"
_STORES = "a store is the path of a file, postgresql://USER@HOST/DATABASE or aws://STACK"


class App:
    """The actor types that run together.

    Args:
        actors: The subclasses of `Actor`.
        resources: Builds `ctx.resources`. It is called once per process, and may be an `async def`.
        links: From `inturn.links`. They connect actors to topics, buses, queues, state machines and functions.

    Raises:
        DefinitionError: Something is not an actor class, or two types have one name.

    Example:
        app = App(Cart, Product)
        with app.open("shop.db") as system:
            system.ask(Cart.add("alice", "tea"))
    """

    actors: tuple[type[Actor], ...]

    def __init__(
        self, *actors: type[Actor], resources: Callable[[], Any] | None = None, links: Iterable[Link] = ()
    ) -> None:
        self.actors = actors
        self.links = tuple(links) if isinstance(links, Iterable) else (links,)
        self._catalog = Catalog(actors, resources, _event_loop)
        if self.links:
            from inturn.links.publisher import install

            install(self.links, self._catalog)

    def open(self, url: str | os.PathLike[str], run: bool = True, *, threads: int = 32) -> System:
        """Open a store. On AWS, turns run in the stack whatever `run` and `threads` say.

        The store records the types, links and subclasses that run it. To take turns, an App must have those links
        and subclasses, and must not both lack a stored type and bring a new one. See `adopt`.

        Args:
            url: The path of a SQLite file, which is made if it is missing, `postgresql://...` or `aws://STACK`.
            run: Whether this process takes turns. If not, it only sends and reads.
            threads: How many blocking handlers run at once. Async handlers need none of these.

        Returns:
            The open store. Use it in a `with`, or call its `close`.

        Raises:
            InvalidValue: `url` is none of those, `threads` is below 1, or the store's record
                refuses this App. That never happens with `run=False`.
            StoreError: The store cannot be opened.
        """
        from inturn.client.system import System

        return System(self._engine(as_text(url), limits.checked_switch("run", run), threads), self._catalog)

    def open_async(self, url: str | os.PathLike[str], run: bool = True, *, threads: int = 32) -> AsyncSystem:
        """`open` for asyncio. The errors of `open` are raised when the result is awaited or entered.

        Args:
            url: The path of a SQLite file, which is made if it is missing, `postgresql://...` or `aws://STACK`.
            run: Whether this process takes turns. If not, it only sends and reads.
            threads: How many blocking handlers run at once.

        Returns:
            A store that opens when it is awaited, or entered with `async with`.

        Example:
            async with app.open_async("bank.db") as system:
                await system.ask(Account.deposit("alice", Decimal(5)))
        """
        from inturn.client.asynchronous import AsyncSystem

        return AsyncSystem(lambda: self.open(url, run, threads=threads), self._catalog)

    def adopt(self, url: str | os.PathLike[str]) -> list[str]:
        """Let this App take a store's turns, although it has less than the App that ran it before.

        Call it once, for a rollback, the removal of a link, subclass or type, or a second service. No data changes.

        Args:
            url: A store that exists.

        Returns:
            What was accepted, in words. It is empty if the store had nothing against this App.

        Raises:
            InvalidValue: There is no such store.
            StoreError: The store cannot be written.
        """
        from inturn.core.turns import refuse_inside_a_turn

        refuse_inside_a_turn()
        if not (mover := mover_for(url := as_text(url))).exists():
            raise InvalidValue(f"there is no store at {shown_url(url)}")
        return mover.adopt(self._catalog)

    async def adopt_async(self, url: str | os.PathLike[str]) -> list[str]:
        """`adopt` for asyncio, with the same result and errors.

        Args:
            url: A store that exists.
        """
        import asyncio

        return await asyncio.to_thread(self.adopt, url)

    def message(self, text: str | bytes) -> Message[Any]:
        """Make a message again from what its `to_json` gave. Its handler need not be public.

        Args:
            text: The JSON, from a place that you trust, since it may call any handler. Validators judge it again,
                apart from those that convert a value.

        Raises:
            InvalidValue: It is not such JSON, or does not fit a handler of this App.

        Example:
            system.send(app.message(row.message), id=f"outbox-{row.id}")
        """
        from inturn.links.incoming import own_message

        if not isinstance(text, str | bytes | bytearray | memoryview):
            raise InvalidValue(
                f"`text` must be what `to_json` gave, as str or bytes, not a {type(text).__name__}"
            )
        return own_message(text, self._catalog)

    def _engine(self, url: str, run: bool, threads: int) -> Engine:
        if (stack := _stack_of(url)) is not None:
            from inturn.engines.aws.engine import open_stack

            return open_stack(stack, self._catalog)
        if not isinstance(threads, int) or threads < 1:
            raise InvalidValue(f"`threads` must be 1 or more, as a whole number, not {threads!r:.80}")
        if is_postgres(url):
            from inturn.engines.postgres.engine import PostgresEngine

            # Rule: PostgreSQL runs no App whose events it could only drop. A file is how a laptop tries such an App.
            # Test: test_a_link_to_aws_is_refused_and_not_left_silent
            if run and (names := _links_to_aws(self._catalog)):
                raise InvalidValue(
                    f"only a stack delivers to the links {', '.join(names)}, so on PostgreSQL their events would be "
                    "lost. Use a ToFunction of the same name that sends them"
                )
            return PostgresEngine(url, self._catalog, run=run, threads=threads)
        from inturn.engines.sqlite.engine import SqliteEngine

        return SqliteEngine(url, self._catalog, run=run, threads=threads)


def _links_to_aws(catalog: Catalog) -> list[str]:
    from inturn.links import ToBus, ToTopic

    return [outlet.link.name for outlet in catalog.outlets if isinstance(outlet.link, ToBus | ToTopic)]


def _event_loop() -> EventLoop:
    from inturn.client.event_loop import of_this_process  # only now, so that other apps never import asyncio

    return of_this_process()


# What tools need of an App or a store's URL before a store is open. `toolkit` publishes most of it.


def catalog_of(app: App) -> Catalog:
    """An app's types and handlers, for tooling that builds an engine itself."""
    if not isinstance(app, App):
        raise InvalidValue(f"expected an App, as in App(Account), not {app!r:.80}")
    return app._catalog


def as_text(place: str | os.PathLike[str], rule: str = _STORES) -> str:
    """A store's URL or a file's path. `rule` says in an error what it should be."""
    text = os.fspath(place) if isinstance(place, os.PathLike) else place
    if not isinstance(text, str) or "\0" in text:
        raise InvalidValue(f"{rule}, not {shown_url(repr(place)):.200}")
    return text


def as_one_shot(app: App) -> App:
    """A copy of an App, for a command that ends by itself. It never takes turns away from another process.

    Args:
        app: The command's App.
    """
    one_shot = copy.copy(app)
    one_shot._catalog = copy.copy(app._catalog)
    one_shot._catalog.is_one_shot = True
    return one_shot


def back_up(url: str, target: str) -> None:
    """Copy a store to a new file, also while it runs. The copy is sealed, until `unseal_store`.

    Args:
        url: The store, as for `App.open`.
        target: The path of the new file.

    Raises:
        InvalidValue: The store is not a file.
    """
    if is_postgres(url):
        raise InvalidValue("backup copies a SQLite file. For PostgreSQL, use `inturn export` or pg_dump")
    if _stack_of(url) is not None:
        raise InvalidValue(
            "backup copies a SQLite file. A stack's table has point-in-time recovery: restore it in DynamoDB"
        )
    from inturn.engines.sqlite import database

    database.backup(url, target)


def redrive_store(url: str) -> int:
    """Move back what a store's queues gave up on, and return how many queue messages that was.

    Args:
        url: The store, as for `App.open`.

    Raises:
        InvalidValue: The store has no queues.
    """
    if (stack := _stack_of(url)) is None:
        raise InvalidValue(
            "only a stack has SQS's own dead-letter queues. Otherwise, see `inturn dead-letters retry`"
        )
    from inturn.engines.aws.engine import open_stack

    return open_stack(stack, Catalog(())).redrive()


def mover_for(url: str) -> Mover:
    """The whole store at a URL, to export, import, seal or check."""
    if (stack := _stack_of(url)) is not None:
        from inturn.engines.aws.moving.mover import for_stack

        return for_stack(stack)
    if is_postgres(url):
        from inturn.engines.postgres.moving import PostgresMover

        return PostgresMover(url)
    from inturn.engines.sqlite.moving import FileMover

    return FileMover(url)


def would_be_made(url: str) -> bool:
    """Whether `App.open` would make a new store, since there is none at this URL.

    Args:
        url: What the user gave as a store.

    Raises:
        StoreError: Its server cannot be asked.
    """
    return not mover_for(url).exists() if is_postgres(url) else is_path(url) and not os.path.lexists(url)


def postgres_schema(schema: str, role: str | None, since: int) -> tuple[int, str]:
    """The newest format, and the SQL that gives it to a store in PostgreSQL. No server is asked.

    Args:
        schema: The name of the store's schema.
        role: A role that is to use the store, if any.
        since: The format that the store has, or 0 for a new one.

    Raises:
        InvalidValue: A name is invalid.
    """
    require_extra("postgres", "psycopg", "psycopg_pool")
    from inturn.core.formats import FORMAT
    from inturn.engines.postgres.schema import script

    return FORMAT, script(schema, role, since)


def check_runs_here(url: str) -> None:
    """Check that `App.open` would take this store's turns in this process.

    Args:
        url: The store, as for `App.open`.

    Raises:
        InvalidValue: It would not.
    """
    if url.startswith(AWS_SCHEME):
        raise InvalidValue(
            "a stack takes its own turns in Lambda. To take them here too, use "
            f"`inturn worker --stack {url.removeprefix(AWS_SCHEME)}`"
        )


def waiting_for_locks(seconds: float) -> AbstractContextManager[None]:
    """Limit how long this thread waits for a file that another process has locked.

    Args:
        seconds: The limit, for all that happens inside the `with`.
    """
    from inturn.engines.sqlite.database import while_locked

    end = time.monotonic() + seconds
    return while_locked(lambda _: time.monotonic() < end)


def _stack_of(url: str) -> str | None:
    """The name of the stack at a URL, or None if it is another engine's. It raises for what is no store."""
    if url.startswith(AWS_SCHEME):
        require_extra("aws", "boto3")
        return url.removeprefix(AWS_SCHEME)
    if is_postgres(url):
        require_extra("postgres", "psycopg", "psycopg_pool")
    else:
        _check_path(url)
    return None


def _check_path(url: str) -> None:
    if url == ":memory:":
        raise InvalidValue(f"{_STORES}. For one in memory, use inturn.testing")
    if not is_path(url):
        raise InvalidValue(f"{_STORES}, not {shown_url(url)!r}")


def is_part_of_store(path: str | os.PathLike[str], store: str) -> bool:
    """Whether this name is that of a store's file, or of a side file that the store may make or delete.

    Args:
        path: A file that a tool is about to write.
        store: The store's path.
    """
    own = os.path.realpath(store)
    return os.path.realpath(path) in (own, f"{own}-wal", f"{own}-shm", f"{own}-locks")


def is_path(url: str) -> bool:
    """Whether a store's URL names a file. A mistyped `aws://bank` must not become a new, empty one.

    Args:
        url: What the user gave as a store.
    """
    mistyped = r"://|^(aws|file|sqlite|postgres\S*):|\b(dbname|password)=|^\s|\s$"
    return bool(url) and not re.search(mistyped, url, re.IGNORECASE)


class MissingExtra(InturnError, ImportError):
    """An `ImportError` too, so that `except ImportError` around an optional import works."""


def require_extra(extra: str, *modules: str) -> None:
    """Check that one of inturn's extras is installed.

    Args:
        extra: Its name, such as "aws".
        *modules: The modules that it brings.

    Raises:
        ImportError: One is missing. The text says what to install, and the error is an `InturnError` too.
    """
    if any(importlib.util.find_spec(module) is None for module in modules):
        from importlib.metadata import requires

        # The advice names the extra's packages, since a registry's "inturn" would be somebody else's.
        declared = (need.partition(";") for need in requires("inturn") or ())
        # One that only some systems have, such as uvloop, is for speed and is left out.
        wanted = (need for need, _, marker in declared if extra in marker and "sys_platform" not in marker)
        needs = " ".join(f'"{need}"' for need in wanted)
        raise MissingExtra(f"this needs the [{extra}] extra. Add it with: pip install {needs}")


def load_app(target: str) -> App:
    """Import an App by its name, looking in the current folder first.

    Args:
        target: `MODULE:APP`, such as "shop.actors:app".

    Raises:
        InvalidValue: It cannot be imported, or is no App.
    """
    module_name, _, attribute = target.partition(":")
    if not (attribute and _is_module(module_name)):
        meant = os.path.normpath(module_name).removesuffix(".py").replace(os.sep, ".")
        example = f"{meant}:{attribute or 'app'}" if _is_module(meant) else "shop.actors:app"
        raise InvalidValue(f"an app is named as MODULE:APP, such as {example}, not {target!r}")
    if os.getcwd() not in sys.path:
        sys.path.insert(0, os.getcwd())
    try:
        module = importlib.import_module(module_name)
    except Exception as error:
        raise InvalidValue(f"cannot import {module_name} from {os.getcwd()}:{_users_part(error)}") from error
    app = getattr(module, attribute, None)
    if not isinstance(app, App):
        apps = ", ".join(name for name, value in vars(module).items() if isinstance(value, App)) or "none"
        raise InvalidValue(f"{module_name} has no App named {attribute!r}; it has {apps}")
    return app


def _is_module(name: str) -> bool:
    """Whether this reads as a module's name, and not as a file's."""
    return all(part.isidentifier() for part in name.split(".")) and not name.endswith(".py")


def _users_part(error: Exception) -> str:
    """A failed import's traceback, without the frames of inturn and of Python's importer."""
    import traceback

    ours = ("<frozen importlib", importlib.__file__, os.path.dirname(__file__) + os.sep)
    frames = [
        each for each in traceback.extract_tb(error.__traceback__) if not each.filename.startswith(ours)
    ]
    text = "".join([*traceback.format_list(frames), *traceback.format_exception_only(error)]).rstrip()
    return f"\n{text}" if "\n" in text else f" {text}"
