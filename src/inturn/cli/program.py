"""The whole program: the commands for any App, among those that others bring."""

from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from inturn import App
from inturn.cli import dead_letters, moving, operating, reading, running, sending
from inturn.cli.declaring import Commands, Defaults
from inturn.cli.finding import Configured
from inturn.cli.output import reported


class _Root(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        with reported():
            return super().invoke(ctx)


def program(
    help: str,
    *,
    groups: Mapping[str, Commands],
    more: Iterable[Commands] = (),
    default_app: App,
    configured: Callable[[str | None], Configured],
) -> typer.Typer:
    """The program. Call the result to run it.

    Args:
        help: What the program is for.
        groups: Commands that go under a name, as in `inturn ledger deposit`.
        more: Commands that go beside those for any App.
        default_app: The App for a command without `--app`.
        configured: Gives the project's settings, for the value of `--stage` or for None.
    """
    # Without Rich markup, brackets in help and in the arguments that a usage error repeats stay as typed.
    cli = typer.Typer(
        cls=_Root,
        help=f"{help}\n\nExit codes: 0 done, 2 bad input, 1 anything else.",
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={
            "help_option_names": ["-h", "--help"],
            "max_content_width": 110,
            "obj": Defaults(default_app, configured),
        },
    )
    for name, commands in groups.items():
        cli.add_typer(commands.typer, name=name)
    for module in (running, sending, reading, operating):
        cli.add_typer(module.commands.typer)
    cli.add_typer(dead_letters.commands.typer, name="dead-letters")
    for commands in (moving.commands, *more):
        cli.add_typer(commands.typer)
    return cli


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"inturn {version('inturn')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass
