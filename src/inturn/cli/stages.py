"""`--stage NAME`, which gives a command its store or stack, and its app, from `inturn.toml`.

Every command with `--store` or `--stack` gets the flag here, so no command has to declare it.
"""

import copy
from functools import partial
from typing import Annotated, Any

import typer
from typer.main import get_command

from inturn.app import AWS_SCHEME

STAGE_HELP = "Use this stage of inturn.toml."


def add_stage_option(group: Any) -> None:
    """Add the flag to the commands of a group, and to those of the groups inside it."""
    holder = typer.Typer(add_completion=False)
    holder.command()(_declaration)
    (option,) = get_command(holder).params
    option.expose_value = False
    waiting = [group]
    while waiting:
        command = waiting.pop()
        waiting += getattr(command, "commands", {}).values()
        flags = {flag for parameter in command.params for flag in parameter.opts}
        if flags & {"--store", "--stack"} and "--stage" not in flags:
            command.params.append(copy.copy(option))


def _use_stage(context: typer.Context, stage: str | None) -> None:
    """Runs before the other flags are read, and makes the stage's values their defaults."""
    if stage is None:
        return
    from inturn.deploy.config import read_config

    config = read_config()
    stack = config.stack_of(stage)
    values = {"--store": AWS_SCHEME + stack, "--stack": stack, "--app": config.values(stage).get("app")}
    context.default_map = {}
    for parameter in context.command.params:
        if parameter.name and (value := values.get(parameter.opts[0])):
            context.default_map[parameter.name] = value
            # A variable would win over a default, but a stage that was typed must win over $INTURN_STORE.
            context.call_on_close(partial(setattr, parameter, "envvar", parameter.envvar))
            parameter.envvar = None


def _declaration(
    stage: Annotated[
        str | None,
        typer.Option("--stage", metavar="NAME", help=STAGE_HELP, callback=_use_stage, is_eager=True),
    ] = None,
) -> None:
    """Typer makes an option only from a function's parameter."""
