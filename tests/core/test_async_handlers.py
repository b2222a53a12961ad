"""Async handlers: time-outs, resources, and what the event loop must survive."""

import asyncio
import decimal
import os
import subprocess
import sys
import threading
from contextlib import suppress
from decimal import Decimal

import pytest

from inturn import Actor, App, DeadLettered, InturnError, Refused, Retry, handler
from inturn.testing import Faults, Sandbox, Simulation


class Script(Actor, max_attempts=1, on_failure="continue"):
    """Each handler runs the function that the test gives as the app's resources."""

    count: int = 0

    @handler
    def add(self) -> int:
        self.count += 1
        return self.count

    @handler
    async def run(self) -> str | None:
        return await self.ctx.resources(self)

    @handler(timeout=0.01)
    async def run_briefly(self) -> str | None:
        return await self.run()

    @handler
    def look(self) -> str:
        return self.ctx.resources.__name__


def sandbox(script):
    return Sandbox(App(Script, resources=lambda: script), raise_errors=False)


@pytest.mark.parametrize("how", ["returns", "refuses", "goes on"])
def test_a_handler_that_resists_its_timeout_has_failed(how):
    ended = threading.Event()

    async def script(actor):
        actor.count = 7
        for _ in range(2 if how == "goes on" else 1):
            with suppress(asyncio.CancelledError):
                await asyncio.Event().wait()
        if how == "refuses":
            raise Refused("too_slow")
        with suppress(InturnError):
            actor.send(Script.add("b"))
        ended.set()

    with sandbox(script) as system:
        ticket = system.send(Script.run_briefly("a"))
        assert ticket.receipt().status == "dead"
        assert "TimeoutError" in ticket.receipt().failure.error
        assert how == "refuses" or ended.wait(60)
        assert (system.ask(Script.add("a")), system.ask(Script.add("b"))) == (1, 1)


@pytest.mark.parametrize(("other", "status"), [(Refused("late"), "refused"), (OSError(), "dead")])
def test_a_task_group_whose_tasks_only_refuse_is_a_refusal(other, status):
    async def fail(error):
        raise error

    async def script(actor):
        async with asyncio.TaskGroup() as group:
            group.create_task(fail(Refused("no")))
            group.create_task(fail(other))

    with sandbox(script) as system:
        receipt = system.send(Script.run("a")).receipt()
        assert receipt.status == status
        assert status == "dead" or receipt.refusal.code == "no"


def test_a_task_that_outlives_its_turn_changes_nothing_and_is_told():
    errors, tasks, ended = [], [], threading.Event()

    async def late(actor, ctx):
        for change in (
            lambda: setattr(actor, "count", 7),
            lambda: actor.count,
            lambda: actor.send(Script.add("b")),
            lambda: ctx.set_timer("t", Script.add("a"), 0),
        ):
            try:
                change()
            except InturnError as error:
                errors.append(str(error))
        ended.set()

    async def script(actor):
        tasks.append(asyncio.create_task(late(actor, actor.ctx)))

    with sandbox(script) as system:
        system.ask(Script.run("a"))
        assert ended.wait(60)
        assert (system.state(Script, "a").count, system.state(Script, "b").count) == (0, 0)
    assert ["this turn has ended" in error for error in errors] == [True] * 4


def test_tasks_of_a_turn_share_its_state_its_precision_and_its_guard():
    async def part(actor):
        actor.count += len(str(Decimal(1) / 3))
        with pytest.raises(InturnError, match="cannot use an open system"):
            await asyncio.to_thread(system.ask, Script.add("b"))

    async def script(actor):
        await asyncio.gather(part(actor), part(actor))
        decimal.getcontext().prec = 2  # the next turn must not see this

    with sandbox(script) as system:
        system.ask(Script.run("a"))
        system.ask(Script.run("a"))
        assert system.state(Script, "a").count == 4 * 102


def test_the_loop_survives_code_that_tries_to_end_it():
    async def leave():
        sys.exit(1)

    async def script(actor):
        asyncio.get_running_loop().stop()
        await asyncio.create_task(leave())

    with sandbox(script) as system:
        for _ in range(2):
            with pytest.raises(DeadLettered, match="SystemExit"):
                system.ask(Script.run("a"))


@pytest.mark.parametrize("first", [Script.run, Script.look])
def test_an_async_factory_runs_on_the_loop_of_the_handlers_until_it_succeeds_once(first):
    loops = []

    async def script(actor):
        assert asyncio.get_running_loop() is loops[0]

    async def factory():
        loops.append(asyncio.get_running_loop())
        await asyncio.sleep(0.02)  # longer than the timeout of `run_briefly`
        if len(loops) == 1:
            raise ConnectionError("no database yet")
        return script

    with Sandbox(App(Script, resources=factory), raise_errors=False) as system:
        with pytest.raises(DeadLettered, match="no database yet"):
            system.ask(first("a"))
        system.send_all([Script.run_briefly("a"), Script.run("b"), Script.run("c")])
        assert system.ask(Script.look("a")) == "script"
        assert system.status().dead_letters == 1
    assert len(loops) == 2


FORK = """
import os, signal
from inturn import App
from inturn.testing import Sandbox
from tests.core.test_async_handlers import Script

async def factory():
    async def script(actor, pid=os.getpid()):
        return str(pid)
    return script

def is_own():
    with Sandbox(app) as system:
        return system.ask(Script.run("a")) == str(os.getpid())

app = App(Script, resources=factory)
assert is_own()
if not os.fork():
    signal.alarm(30)
    os._exit(0 if is_own() else 1)
assert os.wait()[1] == 0 and is_own()
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_a_forked_child_has_a_loop_and_resources_of_its_own(pytestconfig):
    done = subprocess.run(
        [sys.executable, "-c", FORK], cwd=pytestconfig.rootpath, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("engine", ["sandbox", "file", "simulation"])
def test_a_cancelled_turn_is_a_failure(engine, tmp_path):
    calls = []

    class Tidy(Actor):
        @handler(retry=Retry(attempts=2, first=0.001))
        async def run(self) -> None:
            calls.append(1)
            for task in asyncio.all_tasks() - {asyncio.current_task()}:
                task.cancel()

    def work(system):
        with pytest.raises(DeadLettered, match="was cancelled"):
            system.ask(Tidy.run("k"), timeout=60)

    app = App(Tidy)
    if engine == "simulation":
        Simulation(app, seed=1, faults=Faults(most=0)).run(work, allow_dead_letters=True)
    else:
        with (
            app.open(tmp_path / "store.db")
            if engine == "file"
            else Sandbox(app, raise_errors=False) as system
        ):
            work(system)
    assert len(calls) == 2


UNDER_GEVENT = """
from gevent import monkey
monkey.patch_all()
import asyncio, time, inturn

class Payout(inturn.Actor, max_attempts=1):
    @inturn.handler
    async def pay(self) -> bool:
        time.sleep(0.01)  # the other greenlets run meanwhile
        await asyncio.sleep(0.01)
        return asyncio.get_running_loop() is not None

with inturn.App(Payout).open("store.db") as system:
    for _ in range(2):
        print(system.ask(Payout.pay("p")), asyncio._get_running_loop(), asyncio.run(asyncio.sleep(0, "own")))
"""


def test_under_gevent_plain_code_sees_no_event_loop(tmp_path):
    ran = subprocess.run([sys.executable, "-c", UNDER_GEVENT], cwd=tmp_path, capture_output=True, text=True)
    assert ran.stdout == "True None own\n" * 2, ran.stderr
