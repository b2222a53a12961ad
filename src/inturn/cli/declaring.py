"""How a command is declared, and the one place that gives it its store, its app and `--json`."""

from __future__ import annotations

import inspect
import os
import shlex
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from functools import cached_property
from inspect import Parameter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, TypeVar, get_args, get_type_hints

import typer
from typer.core import TyperCommand

from inturn import App, InvalidValue
from inturn.cli.finding import DEFAULT_STORE, Configured, import_from
from inturn.cli.output import note, print_json, say
from inturn.toolkit import as_one_shot, is_path, load_app, shown_url, would_be_made

if TYPE_CHECKING:
    from inturn import System

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., None])

STORE_VARIABLE = "INTURN_STORE"


class Argument:
    """A word of the command line, as the metadata in a parameter's `Annotated[...]`.

    Args:
        metavar: How help shows its value. None for a switch, or for a choice of words.
        help: What it means.
        parse: Turns what was typed into the parameter's value, before the command starts. It raises InvalidValue.
        typed: The type of what `parse` takes, such as `list[str]` for several words.
        settings: More keywords of Typer's, such as `min`.
    """

    def __init__(
        self,
        metavar: str | None,
        help: str,
        parse: Callable[[Any], object] | None = None,
        typed: Any = str,
        **settings: Any,
    ) -> None:
        self.parse, self.typed = parse, typed
        self.settings: dict[str, Any] = {**settings, "metavar": metavar, "help": help}

    def named(self, name: str, default: object = Parameter.empty) -> Parameter:
        """This as a parameter, for a command that is built from a table. With no default, it is required."""
        return Parameter(
            name, Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[self.typed, self]
        )

    def for_typer(self, name: str) -> Any:
        return typer.Argument(**self.settings)


class Option(Argument):
    """A flag. It has its parameter's name, with dashes, unless `flags=[...]` gives others."""

    def for_typer(self, name: str) -> Any:
        settings = dict(self.settings)
        return typer.Option(*settings.pop("flags", ["--" + name.replace("_", "-")]), **settings)


STAGE = Option("NAME", "Use this stage of inturn.toml.")
_STORE = Option(
    "URL",
    "A SQLite file, postgresql://... or aws://STACK.",
    envvar=STORE_VARIABLE,
    show_default=f"that of inturn.toml, else {DEFAULT_STORE}",
)
APP = Option(
    "MODULE:APP",
    "Your own App, such as shop.actors:app.",
    show_default="that of inturn.toml, else ledger and stock",
)

Type = Annotated[str, Argument("TYPE", "The actor type.")]
Key = Annotated[str, Argument("KEY", "Which actor of that type.")]
Id = Annotated[str, Argument("ID", "The message's id.")]


class Defaults(NamedTuple):
    """What the whole program knows, and a command does not. See `program`."""

    app: App
    configured: Callable[[str | None], Configured]


@dataclass
class Call:
    """One run of a command on a store. What it opens is closed when the command ends.

    Attributes:
        url: The store's URL, to open it.
        app_name: What `--app` or inturn.toml gives, if anything.
        as_json: Whether `--json` was given.
        folder: The project's folder, which is that of inturn.toml or the current one.
    """

    url: str
    app_name: str | None
    as_json: bool
    folder: Path
    _is_implied: tuple[bool, bool]  # whether a command with no flags has this store, and this App
    _default_app: App
    _stack: ExitStack

    @property
    def store(self) -> str:
        """The store's URL, to show it. It has no password."""
        return shown_url(self.url)

    @cached_property
    def app(self) -> App:
        return self._default_app if self.app_name is None else load_app(self.app_name)

    def open(self, *, run: bool = True, create: bool = True, one_shot: bool = True, **options: Any) -> System:
        """Open the store. Check the input first, so that a mistake makes no file.

        A command that goes on until it is stopped is not `one_shot`: it takes the turns from older code.
        """
        is_missing = would_be_made(self.url)
        if is_missing and not create:
            raise InvalidValue(f"there is no store at {self.store}. Name yours with --store or $INTURN_STORE")
        app = as_one_shot(self.app) if one_shot else self.app
        system = self.enter(app.open(self.url, run=run, **options))
        if is_missing:
            note(f"Made a new store: {os.path.abspath(self.url) if is_path(self.url) else self.store}")
        return system

    def read(self) -> System:
        """Open the store without taking turns or making a file."""
        return self.open(run=False, create=False)

    def enter(self, context: AbstractContextManager[T]) -> T:
        """Like a `with` that lasts until the command ends."""
        return self._stack.enter_context(context)

    def answer(self, members: object, *lines: str) -> None:
        """Print `members` for `--json`, and otherwise the lines that are not empty."""
        if self.as_json:
            print_json(members)
        else:
            for line in filter(None, lines):
                say(line)

    def hint(self, command: str, *arguments: str) -> str:
        """A next command for the same store and app, ready to paste."""
        store, app = self._is_implied
        return hint(None if store else self.store, None if app else self.app_name, command, *arguments)


def hint(store: str | None, app: str | None, command: str, *arguments: str) -> str:
    options = ["--store", store] if store else []
    options += ["--app", app] if app else []
    if any(argument.startswith("-") for argument in arguments):
        return f"inturn {command} {shlex.join([*options, '--', *arguments])}"
    return shlex.join(["inturn", *command.split(), *arguments, *options])


class Commands:
    """Some commands, in the order in which help lists them. `help` describes them as a group."""

    def __init__(self, help: str | None = None) -> None:
        self.typer = typer.Typer(no_args_is_help=True, help=help)

    def add(
        self,
        name: str | None = None,
        *,
        help: str | None = None,
        parameters: Iterable[Parameter] = (),
        app: bool = True,
        json: str | None = "Print one JSON object.",
        cls: type[TyperCommand] | None = None,
    ) -> Callable[[F], F]:
        """A decorator that makes a function a command.

        Args:
            name: In place of the function's name.
            help: In place of its docstring.
            parameters: More parameters, from `Argument.named`, whose values go to the function's `**keywords`.
            app: False if a command with a `Call` needs no App, and so has no `--app`.
            json: The help of its `--json`, or None if it has none.
            cls: Typer's class for the command.
        """

        def register(function: F) -> F:
            hints = get_type_hints(function, include_extras=True)
            own = [
                each.replace(kind=Parameter.KEYWORD_ONLY, annotation=hints[each.name])
                for each in inspect.signature(function).parameters.values()
                if each.kind is not Parameter.VAR_KEYWORD and each.name != "call"
            ]
            shared = [
                *([Option(None, json, None, bool, flags=["--json"]).named("as_json", False)] if json else []),
                _STORE.named("store", None),
                *([APP.named("app", None)] if app else []),
                STAGE.named("stage", None),
            ]
            run = _runner(function, [*own, *parameters], shared if "call" in hints else None)
            title = name or function.__name__.replace("_", "-")
            self.typer.command(title, help=help or function.__doc__, cls=cls)(run)
            return function

        return register


def _runner(function: Callable[..., None], own: list[Parameter], shared: list[Parameter] | None) -> Any:
    """A function with the signature that Typer needs, which parses the values and makes the `Call`."""
    declared = [Parameter("_context", Parameter.KEYWORD_ONLY, annotation=typer.Context)]
    parsers = {}
    for each in [*own, *(shared or ())]:
        kind, word = get_args(each.annotation)
        if word.parse:
            kind, parsers[each.name] = word.typed, word.parse
        declared.append(each.replace(annotation=Annotated[kind, word.for_typer(each.name)]))

    def run(_context: typer.Context, **values: Any) -> None:
        for name, parse in parsers.items():
            if values[name] is not None:
                values[name] = parse(values[name])
        if shared is None:
            return function(**values)
        with ExitStack() as stack:
            flags = {each.name: values.pop(each.name) for each in shared}
            return function(_call(_context, flags, stack), **values)

    run.__signature__ = inspect.Signature(declared)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in declared}
    return run


def _call(context: typer.Context, flags: dict[str, Any], stack: ExitStack) -> Call:
    """A flag wins over a stage, that over $INTURN_STORE, and that over the top of inturn.toml."""
    defaults: Defaults = context.obj
    store, app, stage = flags["store"], flags.get("app"), flags["stage"]
    configured, source = defaults.configured(stage), context.get_parameter_source("store")
    is_typed = bool(source and source.name == "COMMANDLINE")
    if not is_typed and (store is None or stage is not None):
        store = configured.default_store()
    is_implied = not is_typed and stage is None, app is None and stage is None
    if app is None and "app" in flags and (app := configured.app):
        import_from(configured.folder)
    return Call(store, app, flags.get("as_json", False), configured.folder, is_implied, defaults.app, stack)
