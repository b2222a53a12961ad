"""`inturn run`."""

import logging
import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

from inturn.cli import show
from inturn.cli.declaring import Call, Commands, Option
from inturn.toolkit import check_alive, check_runs_here, is_idle

commands = Commands()


@commands.add(json="Log one JSON object a line.")
def run(
    call: Call,
    threads: Annotated[int, Option("N", "How many blocking handlers run at once.", min=1)] = 32,
    until_idle: Annotated[
        bool, Option(None, "Stop once only future timers and halted keys are left.")
    ] = False,
) -> None:
    """Take the turns of a SQLite store, and log failures.

    Ctrl-C or SIGTERM ends it after a few seconds for running turns. A second one ends it at once, which is safe.
    """
    check_runs_here(call.store)
    call.enter(show.logging_to_stderr(call.as_json))
    system, log = call.open(threads=threads), logging.getLogger("inturn")
    received: list[str] = []
    with until_signal(received.append):
        log.info("running %s on %s, as process %d", ", ".join(system.actor_types), call.store, os.getpid())
        while not received and not (until_idle and is_idle(system)):
            check_alive(system)
            time.sleep(0.05)
        log.info("stopping: %s", received[0] if received else "nothing is left to run")
        system.close()
        log.info("stopped; what has not run waits in the store")


@contextmanager
def until_signal(stop: Callable[[str], object]) -> Iterator[None]:
    """The first SIGINT or SIGTERM calls `stop` with its name. A second one ends the process at once."""

    def on_signal(number: int, _: object) -> None:
        stop(signal.Signals(number).name)
        for each in before:
            signal.signal(each, signal.SIG_DFL)

    before = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        for number in before:
            signal.signal(number, on_signal)
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
