"""`inturn template`, `inturn deploy` and `inturn destroy`."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from inturn.app import require_extra
from inturn.cli.common import AppOption, note, plain
from inturn.cli.stages import STAGE_HELP
from inturn.deploy.config import FILE, KEYS, Config, as_options, merged, read_config
from inturn.deploy.options import BadOption, DeployOptions

commands = typer.Typer()

Stage = Annotated[str | None, typer.Option("--stage", metavar="NAME", help=STAGE_HELP)]
StackName = Annotated[str | None, typer.Option("--stack", metavar="NAME", help="The CloudFormation stack.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask.")]
Python = Annotated[str, typer.Option(metavar="X.Y", help="The Lambda runtime.")]
Arch = Annotated[str, typer.Option(metavar="arm64|x86_64", help="The Lambda architecture.")]
MaxConcurrency = Annotated[
    int, typer.Option(metavar="N", help="The most actor invocations at once (2 to 1000).")
]
BatchSize = Annotated[
    int, typer.Option(metavar="N", help="The most SQS messages in one invocation (1 to 10).")
]
Timeout = Annotated[int, typer.Option(metavar="SECONDS", help="The actor function's time-out (10 to 900).")]
Memory = Annotated[int, typer.Option(metavar="MB", help="The actor function's memory.")]
Env = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=VALUE", help="An environment variable for handlers. Repeatable."),
]
Policy = Annotated[
    list[str] | None, typer.Option(metavar="ARN", help="A managed IAM policy for handlers. Repeatable.")
]
AlarmTopic = Annotated[str | None, typer.Option(metavar="ARN", help="The SNS topic that alarms notify.")]
WorkersOnly = Annotated[bool, typer.Option("--workers-only", help="Leave the turns to `inturn worker`.")]
Requirements = Annotated[
    Path | None,
    typer.Option(
        exists=True,
        metavar="FILE",
        dir_okay=False,
        help="The App's dependencies.",
        show_default="requirements.txt, else pyproject.toml, beside its code",
    ),
]
Include = Annotated[
    list[Path] | None,
    typer.Option(metavar="PATH", exists=True, help="One more file or folder for the zip. Repeatable."),
]


@commands.command()
def template(
    context: typer.Context,
    stage: Stage = None,
    app: AppOption = None,
    output: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER", file_okay=False, help="Write template.json and code.zip here instead."
        ),
    ] = None,
    python: Python = DeployOptions.python,
    arch: Arch = DeployOptions.arch,
    max_concurrency: MaxConcurrency = DeployOptions.max_concurrency,
    batch_size: BatchSize = DeployOptions.batch_size,
    timeout: Timeout = DeployOptions.timeout,
    memory: Memory = DeployOptions.memory,
    env: Env = None,
    policy: Policy = None,
    alarm_topic: AlarmTopic = None,
    workers_only: WorkersOnly = False,
    requirements: Requirements = None,
    include: Include = None,
) -> None:
    """Print the CloudFormation template, or write it with its zip."""
    require_extra("aws", "boto3", "uv")
    from inturn.deploy.release import Release

    release = Release(as_options(values_of(context, read_config(), stage)))
    if output is None:
        typer.echo(release.template_text(), nl=False)
        return
    output.mkdir(parents=True, exist_ok=True)
    for warning in release.write_zip(output / "code.zip"):
        note(f"Warning: {warning}")
    (output / "template.json").write_text(release.template_text(), encoding="utf-8")
    typer.echo(f"Wrote {output / 'template.json'} and {output / 'code.zip'}.")


@commands.command()
def deploy(
    context: typer.Context,
    stack: StackName = None,
    stage: Stage = None,
    app: AppOption = None,
    yes: Yes = False,
    python: Python = DeployOptions.python,
    arch: Arch = DeployOptions.arch,
    max_concurrency: MaxConcurrency = DeployOptions.max_concurrency,
    batch_size: BatchSize = DeployOptions.batch_size,
    timeout: Timeout = DeployOptions.timeout,
    memory: Memory = DeployOptions.memory,
    env: Env = None,
    policy: Policy = None,
    alarm_topic: AlarmTopic = None,
    workers_only: WorkersOnly = False,
    requirements: Requirements = None,
    include: Include = None,
    table: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Start a new stack on the table that a destroyed one kept."),
    ] = None,
) -> None:
    """Create or update a stack in your AWS account. Shows the changes and asks first.

    Every flag can also be a key of inturn.toml, which has more options too.
    """
    require_extra("aws", "boto3", "uv")
    from inturn.deploy import actions

    config = read_config()
    values, name = values_of(context, config, stage), config.stack_of(stage, stack)
    owners = [each for each, own in config.stages.items() if own.get("stack") == name]
    if stage is None and owners and config.top.get("stack") != name:
        raise BadOption(
            f"{name} is the stack of the stage {owners[0]} in {FILE}. Give --stage {owners[0]}, "
            "or the deploy would drop that stage's settings."
        )
    agree = asker(values.get("yes", False))
    outputs = actions.deploy(name, as_options(values), say=_say, agree=agree, app_is_given="app" in values)
    _show_use(name, outputs)


@commands.command()
def destroy(
    stack: StackName = None,
    stage: Stage = None,
    yes: Yes = False,
    delete_data: Annotated[
        bool, typer.Option("--delete-data", help="Also delete the table, the bucket and what still waits.")
    ] = False,
    drop_waiting: Annotated[
        bool, typer.Option("--drop-waiting", help="Go on although messages or timers wait. They are lost.")
    ] = False,
) -> None:
    """Delete a stack, but by default not its table or bucket."""
    require_extra("aws", "boto3")
    from inturn.deploy import actions

    config = read_config()
    actions.destroy(
        config.stack_of(stage, stack),
        say=_say,
        agree=asker(yes),  # the file's `yes` is for deploys only
        delete_data=delete_data,
        drop_waiting=drop_waiting,
        role_arn=config.values(stage).get("role-arn"),
    )


def values_of(context: typer.Context, config: Config, stage: str | None) -> dict[str, Any]:
    """The file's keys, with the flags that were typed over them."""
    flags = {}
    for name, value in context.params.items():
        source = context.get_parameter_source(name)
        if (key := name.replace("_", "-")) in KEYS and source and source.name == "COMMANDLINE":
            flags[key] = value
    variables = {}
    for pair in flags.pop("env", ()):
        name, equals, value = pair.partition("=")
        if not equals:
            raise BadOption(f"--env takes NAME=VALUE, not {pair!r}.")
        variables[name] = value
    return merged(config.values(stage), flags | {"env": variables})


def _say(line: str) -> None:
    typer.echo(plain(line))


def asker(yes: bool) -> Callable[[str], bool]:
    def agrees(question: str) -> bool:
        try:
            return yes or typer.confirm(question)
        except typer.Abort:
            typer.echo()
            return False

    return agrees


def _show_use(name: str, outputs: dict[str, str]) -> None:
    _say(f"Store:          aws://{name}")
    for output, value in sorted(outputs.items()):
        if label := {"Bucket": "Bucket", "HttpUrl": "HTTP", "Dashboard": "Dashboard"}.get(output):
            _say(f"{label + ':':16}{'s3://' if output == 'Bucket' else ''}{value}")
        elif output.startswith(("CallerPolicy", "HttpPolicy")):
            _say(f"{'Caller policy:' if output.startswith('Caller') else 'HTTP policy:':16}{value}")
