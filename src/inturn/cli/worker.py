"""`inturn worker`."""

import signal
import threading
from typing import Annotated

import typer

from inturn.app import AWS_SCHEME, catalog_of, load_app, require_extra

commands = typer.Typer()


@commands.command()
def worker(
    stack: Annotated[str, typer.Option("--stack", metavar="NAME", help="The CloudFormation stack.")],
    app: Annotated[
        str | None, typer.Option(metavar="MODULE:APP", help="The actors.", show_default="those of the stack")
    ] = None,
) -> None:
    """Take a stack's turns here, beside or instead of its Lambda.

    Ctrl-C or SIGTERM ends it after the current batch. A second one ends it at once, which is safe.
    """
    require_extra("aws", "boto3")
    from inturn.engines.aws.lookup import find_stack
    from inturn.engines.aws.worker import Worker
    from inturn.engines.aws.world import World

    world = World()
    settings = find_stack(world, stack.removeprefix(AWS_SCHEME))
    catalog = catalog_of(load_app(app or settings.app))
    if app and app != settings.app:
        typer.echo(f"Note: the stack was deployed with {settings.app}.", err=True)
    stop = threading.Event()

    def on_signal(*_: object) -> None:
        stop.set()
        for number in before:
            signal.signal(number, signal.SIG_DFL)

    before = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        for number in before:
            signal.signal(number, on_signal)
        Worker(world, settings, catalog).run(stop)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
