"""`inturn logs`."""

import re
import sys
import time
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated

import typer

from inturn.app import require_extra
from inturn.cli.common import as_text, print_json, say
from inturn.core.errors import InvalidValue

commands = typer.Typer()

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


@commands.command()
def logs(
    stack: Annotated[str, typer.Option("--stack", metavar="NAME", help="The CloudFormation stack.")],
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Print new lines until Ctrl-C.")] = False,
    since: Annotated[
        str, typer.Option(metavar="AGE|TIME", help="Such as 90s, 10m, 2h, 7d or 2026-05-01T09:00Z.")
    ] = "10m",
    function: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this function, such as actor or http.")
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Also the routine lines that every invocation writes.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON object for each line.")] = False,
) -> None:
    """Print the logs of a stack's functions, oldest first."""
    require_extra("aws", "boto3")
    from inturn.deploy.logs import read_logs

    with suppress(*([KeyboardInterrupt] if follow else [])):
        for line in read_logs(stack, _since_ms(since), function=function, follow=follow):
            if line.is_routine and not everything:
                continue
            at = datetime.fromtimestamp(line.time_ms / 1000, UTC)
            if as_json:
                print_json({"time": at, "function": line.function, "text": line.text})
            else:
                for text in line.text.replace("\t", " ").splitlines():
                    say(f"{as_text(at)}  {line.function:6}  {text}")
            sys.stdout.flush()


def _since_ms(text: str) -> int:
    try:
        if age := re.fullmatch(r"(\d{1,9}) ?([smhd])", text.strip().lower()):
            seconds = time.time() - int(age[1]) * _SECONDS[age[2]]
        else:
            at = datetime.fromisoformat(text.strip())
            seconds = at.replace(tzinfo=at.tzinfo or UTC).timestamp()
    except ValueError:
        raise InvalidValue(
            f"--since takes an age such as 10m, 2h or 7d, or a time such as 2026-05-01T09:00Z, not {text!r}"
        ) from None
    return max(0, int(seconds * 1000))
