"""The commands for AWS: template, deploy, destroy, logs, selfcheck and worker."""

import re
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

import typer

from inturn.app import AWS_SCHEME, catalog_of, load_app, require_extra
from inturn.cli import (
    APP,
    STAGE,
    Commands,
    Configured,
    Option,
    as_text,
    fail,
    import_from,
    note,
    print_json,
    say,
    until_signal,
)
from inturn.deploy.config import FILE, KEYS, as_options, merged, read_config
from inturn.deploy.options import BadOption, DeployOptions

commands = Commands()

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def _variables(pairs: list[str]) -> dict[str, str]:
    for pair in pairs:
        if "=" not in pair:
            raise BadOption(f"--env takes NAME=VALUE, not {pair!r}.")
    return dict(pair.split("=", 1) for pair in pairs)


def _setting(name: str, metavar: str, help: str) -> Option:
    default = getattr(DeployOptions, name)
    return Option(metavar, help, typed=type(default), show_default=str(default))


# The flags that are also keys of inturn.toml. One that is not typed is None, so that the file decides.
_SETTINGS = {
    "app": APP,
    "python": _setting("python", "X.Y", "The Lambda runtime."),
    "arch": _setting("arch", "arm64|x86_64", "The Lambda architecture."),
    "max_concurrency": _setting("max_concurrency", "N", "The most actor invocations at once (2 to 1000)."),
    "batch_size": _setting("batch_size", "N", "The most SQS messages in one invocation (1 to 10)."),
    "timeout": _setting("timeout", "SECONDS", "The actor function's time-out (10 to 900)."),
    "memory": _setting("memory", "MB", "The actor function's memory."),
    "env": Option("NAME=VALUE", "An environment variable for handlers. Repeatable.", _variables, list[str]),
    "policy": Option("ARN", "A managed IAM policy for handlers. Repeatable.", typed=list[str]),
    "alarm_topic": Option("ARN", "The SNS topic that alarms notify."),
    "workers_only": Option(None, "Leave the turns to `inturn worker`.", typed=bool),
    "requirements": Option(
        "FILE",
        "The App's dependencies.",
        typed=Path,
        exists=True,
        dir_okay=False,
        show_default="requirements.txt, else pyproject.toml, beside its code",
    ),
    "include": Option(
        "PATH", "One more file or folder for the zip. Repeatable.", typed=list[Path], exists=True
    ),
}
_FLAGS = {name: option.named(name, None) for name, option in _SETTINGS.items()}
_TABLE = Option("NAME", "Start a new stack on the table that a destroyed one kept.").named("table", None)

Stage = Annotated[str | None, STAGE]
Stack = Annotated[str | None, Option("NAME", "The CloudFormation stack.")]
Yes = Annotated[bool, Option(None, "Do not ask.")]


def configured(stage: str | None) -> Configured:
    """What inturn.toml says for a command on a store."""
    config = read_config()
    return Configured(config.store_of(stage), config.values(stage).get("app"), config.folder)


@commands.add(parameters=_FLAGS.values())
def template(
    stage: Stage = None,
    output: Annotated[
        Path | None, Option("FOLDER", "Write template.json and code.zip here instead.", file_okay=False)
    ] = None,
    **flags: Any,
) -> None:
    """Print the CloudFormation template, or write it with its zip."""
    require_extra("aws", "boto3", "uv")
    from inturn.deploy.release import Release

    values = _values(stage, flags)
    release = Release(as_options(values), values.get("stack"))
    if output is None:
        typer.echo(release.template_text(), nl=False)
        return
    output.mkdir(parents=True, exist_ok=True)
    for warning in release.write_zip(output / "code.zip"):
        note(f"Warning: {warning}")
    (output / "template.json").write_text(release.template_text(), encoding="utf-8")
    say(f"Wrote {output / 'template.json'} and {output / 'code.zip'}.")


@commands.add(parameters=[*_FLAGS.values(), _TABLE])
def deploy(
    stack: Stack = None,
    stage: Stage = None,
    yes: Yes = False,
    adopt: Annotated[bool, Option(None, "Accept an App that lacks a stored type, link or subclass.")] = False,
    **flags: Any,
) -> None:
    """Create or update a stack in your AWS account. Shows the changes and asks first.

    Every flag can also be a key of inturn.toml, which has more options too.
    """
    require_extra("aws", "boto3", "uv")
    from inturn.deploy import actions

    config = read_config()
    values, name = _values(stage, flags), config.stack_of(stage, stack)
    owners = [each for each, own in config.stages.items() if own.get("stack") == name]
    if stage is None and owners and config.top.get("stack") != name:
        raise BadOption(
            f"{name} is the stack of the stage {owners[0]} in {FILE}. Give --stage {owners[0]}, "
            "or the deploy would drop that stage's settings."
        )
    agree = _asker(yes or values.get("yes", False))
    left_out = {key.replace("-", "_") for key in KEYS.keys() - values.keys()}
    outputs = actions.deploy(name, as_options(values), say=_say, agree=agree, left_out=left_out, adopt=adopt)
    say(f"Store:          aws://{name}")
    for output, value in sorted(outputs.items()):
        if label := {"Bucket": "Bucket", "HttpUrl": "HTTP", "Dashboard": "Dashboard"}.get(output):
            say(f"{label + ':':16}{'s3://' if output == 'Bucket' else ''}{value}")
        elif output.startswith(("CallerPolicy", "HttpPolicy")):
            say(f"{'Caller policy:' if output.startswith('Caller') else 'HTTP policy:':16}{value}")


@commands.add()
def destroy(
    stack: Stack = None,
    stage: Stage = None,
    yes: Yes = False,
    delete_data: Annotated[
        bool, Option(None, "Also delete the table, the bucket and what still waits.")
    ] = False,
    drop_waiting: Annotated[
        bool, Option(None, "Go on although messages or timers wait. They are lost.")
    ] = False,
) -> None:
    """Delete a stack, but by default not its table or bucket."""
    require_extra("aws", "boto3")
    from inturn.deploy import actions

    config = read_config()
    actions.destroy(
        config.stack_of(stage, stack),
        say=_say,
        agree=_asker(yes),  # the file's `yes` is for deploys only
        delete_data=delete_data,
        drop_waiting=drop_waiting,
        role_arn=config.values(stage).get("role-arn"),
    )


@commands.add()
def logs(
    stack: Stack = None,
    stage: Stage = None,
    follow: Annotated[bool, Option(None, "Print new lines until Ctrl-C.", flags=["--follow", "-f"])] = False,
    since: Annotated[str, Option("AGE|TIME", "Such as 90s, 10m, 2h, 7d or 2026-05-01T09:00Z.")] = "10m",
    function: Annotated[str | None, Option("NAME", "Only this function, such as actor or http.")] = None,
    all: Annotated[bool, Option(None, "Also the routine lines that every invocation writes.")] = False,
    json: Annotated[bool, Option(None, "Print a JSON object for each line.")] = False,
) -> None:
    """Print the logs of a stack's functions, oldest first."""
    require_extra("aws", "boto3")
    from inturn.deploy.logs import read_logs

    with suppress(*([KeyboardInterrupt] if follow else [])):
        for line in read_logs(_named(stack, stage), _since_ms(since), function=function, follow=follow):
            if line.is_routine and not all:
                continue
            at = datetime.fromtimestamp(line.time_ms / 1000, UTC)
            if json:
                print_json({"time": at, "function": line.function, "text": line.text})
            else:
                for text in line.text.replace("\t", " ").splitlines():
                    say(f"{as_text(at)}  {line.function:6}  {text}")
            sys.stdout.flush()


@commands.add(parameters=[_FLAGS["python"], _FLAGS["arch"]])
def selfcheck(
    stage: Stage = None,
    yes: Yes = False,
    full: Annotated[bool, Option(None, "Also check a long timer, which takes 16 minutes.")] = False,
    json: Annotated[bool, Option(None, "Print one JSON object.")] = False,
    **flags: Any,
) -> None:
    """Test inturn in your AWS account, on a throw-away stack. A check that fails exits with 1.

    It says what it will create and cost, and asks first. From inturn.toml it takes only what an account may
    demand of every stack, such as tags and a permissions boundary.
    """
    require_extra("aws", "boto3", "uv")
    from inturn.deploy.selfcheck import run

    options, results = as_options(_values(stage, flags)), []
    # A CI job that is stopped gets SIGTERM, and must clean up as after Ctrl-C.
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with closing(run.selfcheck(options, full=full, say=note, agree=_asker(yes))) as checking:
            for result in checking:
                results.append(result)
                note(f"  {result.check}: {result.result}")
    finally:
        signal.signal(signal.SIGTERM, earlier)
        if json:
            print_json([result._asdict() for result in results])
        else:
            for result in results:
                say(f"{result.result:9}{result.check:28}{result.details}")
    if failed := sum(result.result == "FAIL" for result in results):
        fail(f"{failed} of {len(results)} checks failed.")


@commands.add()
def worker(
    stack: Stack = None,
    stage: Stage = None,
    app: Annotated[str | None, Option("MODULE:APP", "The actors.", show_default="those of the stack")] = None,
) -> None:
    """Take a stack's turns here, beside or instead of its Lambda.

    Ctrl-C or SIGTERM ends it after the current batch. A second one ends it at once, which is safe.
    """
    require_extra("aws", "boto3")
    from inturn.engines.aws.lookup import find_stack
    from inturn.engines.aws.worker import Worker
    from inturn.engines.aws.world import World

    name, world = _named(stack, stage), World()
    app = app or (stage and _values(stage, {}).get("app"))
    settings = find_stack(world, name)
    catalog = catalog_of(load_app(app or settings.app))
    if app and app != settings.app:
        note(f"Note: the stack was deployed with {settings.app}.")
    stop = threading.Event()
    with until_signal(lambda _: stop.set()):
        Worker(world, settings, catalog).run(stop)


def _named(stack: str | None, stage: str | None) -> str:
    """The stack that one of the two flags names."""
    its_own = None if stage is None else read_config().stack_of(stage)
    if not (name := stack or its_own):
        raise BadOption("Name the stack: give --stack NAME or --stage NAME.")
    return name.removeprefix(AWS_SCHEME)


def _values(stage: str | None, flags: dict[str, Any]) -> dict[str, Any]:
    """The file's keys, with the flags that were typed over them."""
    typed = {name.replace("_", "-"): value for name, value in flags.items() if value is not None}
    config = read_config()
    if "app" not in typed:
        import_from(config.folder)
    return merged(config.values(stage), typed)


def _say(line: str) -> None:
    """A step of a long job is shown at once, even through a pipe."""
    say(line)
    sys.stdout.flush()


def _asker(yes: bool) -> Callable[[str], bool]:
    def agrees(question: str) -> bool:
        try:
            return yes or typer.confirm(question)
        except typer.Abort:
            typer.echo()
            return False

    return agrees


def _since_ms(text: str) -> int:
    try:
        if age := re.fullmatch(r"(\d{1,9}) ?([smhd])", text.strip().lower()):
            seconds = time.time() - int(age[1]) * _SECONDS[age[2]]
        else:
            at = datetime.fromisoformat(text.strip())
            seconds = at.replace(tzinfo=at.tzinfo or UTC).timestamp()
    except ValueError:
        raise BadOption(
            f"--since takes an age such as 10m, 2h or 7d, or a time such as 2026-05-01T09:00Z, not {text!r}"
        ) from None
    return max(0, int(seconds * 1000))
