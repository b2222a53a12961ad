"""`inturn run` and `adopt`."""

import logging
import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

from inturn import InvalidValue
from inturn.cli import show
from inturn.cli.declaring import Call, Commands, Option
from inturn.toolkit import check_alive, check_runs_here, is_idle, is_path, would_be_made

commands = Commands()

Reload = Annotated[bool, Option(None, "Start again whenever a Python file of the project changes.")]


@commands.add(json="Log one JSON object a line.")
def run(
    call: Call,
    threads: Annotated[int, Option("N", "How many blocking handlers run at once.", min=1)] = 32,
    until_idle: Annotated[
        bool, Option(None, "Stop once only future timers and halted keys are left.")
    ] = False,
    reload: Reload = False,
) -> None:
    """Take the turns of a store, and log failures.

    Ctrl-C or SIGTERM ends it after a few seconds for running turns. A second one ends it at once, which is safe.
    """
    check_runs_here(call.store)
    if reload:
        run_with_reloading(call)
        return
    call.enter(show.logging_to_stderr(call.as_json))
    store = call.store
    if would_be_made(call.url):  # said in the log's form
        store = f"the new store {os.path.abspath(store) if is_path(store) else store}"
    system, log = call.enter(call.app.open(call.url, threads=threads)), logging.getLogger("inturn")
    received: list[str] = []
    with until_signal(received.append):
        log.info("running %s on %s, as process %d", ", ".join(system.actor_types), store, os.getpid())
        while not received and not (until_idle and is_idle(system)):
            check_alive(system)
            time.sleep(0.05)
        log.info("stopping: %s", received[0] if received else "nothing is left to run")
        system.close()
        log.info("stopped; what has not run waits in the store")


@commands.add()
def adopt(call: Call) -> None:
    """Let an App run a store that was run with more.

    Use it once, for a rollback, the removal of a link, subclass or type, or a second service. No data changes.
    """
    if call.app_name is None:
        raise InvalidValue("name the App with --app MODULE:APP. The built-in one is inturn.apps:app")
    accepted = call.app.adopt(call.url)
    call.answer(
        {"app": call.app_name, "accepted": accepted},
        *(f"Accepted that {reason}." for reason in accepted),
        f"{call.app_name} may take the turns of {call.store}.",
    )


def run_with_reloading(call: Call) -> None:
    """What a command does for `--reload`, in place of its own work. It returns after Ctrl-C or SIGTERM."""
    from inturn.cli.reloading import keep_reloading

    received: list[str] = []
    with until_signal(received.append):
        keep_reloading(call.folder, received)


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
