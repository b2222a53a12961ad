"""`inturn selfcheck`."""

import signal
from contextlib import closing
from typing import Annotated

import typer

from inturn.app import require_extra
from inturn.cli.common import JsonOption, fail, note, print_json, say
from inturn.cli.deploy import Arch, Python, Stage, Yes, asker, values_of
from inturn.deploy.config import as_options, read_config
from inturn.deploy.options import DeployOptions

commands = typer.Typer()


@commands.command()
def selfcheck(
    context: typer.Context,
    stage: Stage = None,
    yes: Yes = False,
    full: Annotated[
        bool, typer.Option("--full", help="Also check a long timer, which takes 16 minutes.")
    ] = False,
    python: Python = DeployOptions.python,
    arch: Arch = DeployOptions.arch,
    as_json: JsonOption = False,
) -> None:
    """Test inturn in your AWS account, on a throw-away stack. A check that fails exits with 1.

    It says what it will create and cost, and asks first. From inturn.toml it takes only what an account may
    demand of every stack, such as tags and a permissions boundary.
    """
    require_extra("aws", "boto3", "uv")
    from inturn.deploy.selfcheck import run

    options, results = as_options(values_of(context, read_config(), stage)), []
    # A CI job that is stopped gets SIGTERM, and must clean up as after Ctrl-C.
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        checking = run.selfcheck(options, full=full, say=note, agree=asker(yes))
        with closing(checking):
            for result in checking:
                results.append(result)
                note(f"  {result.check}: {result.result}")
    finally:
        signal.signal(signal.SIGTERM, earlier)
        if as_json:
            print_json([result._asdict() for result in results])
        else:
            for result in results:
                say(f"{result.result:9}{result.check:28}{result.details}")
    if failed := sum(result.result == "FAIL" for result in results):
        fail(f"{failed} of {len(results)} checks failed.")
