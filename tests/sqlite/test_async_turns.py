"""Async turns on a file: how many run at once, and what closing and crashes do to them."""

import asyncio
import os
import subprocess
import sys
import threading
import time

from inturn import Actor, App, Retry, handler
from inturn.testing import Sandbox


class Crowd:
    """Lets the handlers go on once `size` of them wait at the same time."""

    def __init__(self, size):
        self.size, self.inside, self.most, self.threads = size, 0, 0, 0
        self.is_full, self.entered, self.cancelled = asyncio.Event(), threading.Event(), 0

    async def join(self):
        self.inside += 1
        self.most = max(self.most, self.inside)
        self.threads = max(self.threads, threading.active_count())
        self.entered.set()
        if self.inside == self.size:
            self.is_full.set()
        try:
            await self.is_full.wait()
            await asyncio.sleep(0.1)
        except asyncio.CancelledError:
            self.cancelled += 1
            raise
        finally:
            self.inside -= 1


class Guest(Actor, max_attempts=1, on_failure="continue"):
    visits: int = 0

    @handler(timeout=120)
    async def visit(self) -> int:
        await self.ctx.resources.join()
        self.visits += 1
        return self.visits

    @handler(blocking=True)
    def call(self) -> str:
        return "hello"

    @handler(retry=Retry(attempts=2))
    async def kill(self) -> None:
        await asyncio.sleep(0)
        os._exit(9)

    @handler
    async def stay(self) -> None:
        await asyncio.sleep(0.05)


def visits(count):
    return [("visit", Guest.visit(str(key))) for key in range(count)]


def test_a_thousand_keys_await_concurrently_on_a_few_threads(tmp_path):
    crowd, before = Crowd(1000), threading.active_count()
    with App(Guest, resources=lambda: crowd).open(tmp_path / "store.db", threads=1) as system:
        system.send_all(visits(1000))
        system.drain(None)
        assert sum(guest.visits for guest in system.states(Guest)) == 1000
    assert crowd.most == 1000
    assert crowd.threads - before <= 8  # the store's own, and one for the event loop


def test_they_await_concurrently_in_the_sandbox_too():
    crowd = Crowd(1000)
    with Sandbox(App(Guest), resources=lambda: crowd) as system:
        system.send_all(visits(1000))
    assert crowd.most == 1000


def test_keys_past_the_bound_wait_and_blocking_handlers_do_not(tmp_path, monkeypatch):
    monkeypatch.setattr("inturn.engines.local.jobs.MOST_ASYNC_JOBS", 3)
    crowd = Crowd(size=4)
    app = App(Guest, resources=lambda: crowd)
    with app.open(tmp_path / "store.db", threads=1) as system:
        system.send_all([*visits(8), Guest.visit("0")])
        assert system.ask(Guest.call("other"), timeout=None) == "hello"
        while crowd.inside < 3:
            time.sleep(0.01)
        app._catalog.event_loop()._loop.call_soon_threadsafe(crowd.is_full.set)
        system.drain(None)
        assert sum(guest.visits for guest in system.states(Guest)) == 9
    assert crowd.most == 3


def test_closing_cancels_a_handler_and_that_costs_its_message_nothing(tmp_path, limit):
    limit(FINISH_WITHIN=0, WAIT_FOR_JOBS=0, WAIT_FOR_LATE_JOBS=0)
    crowd = Crowd(size=2)
    app = App(Guest, resources=lambda: crowd)
    with app.open(tmp_path / "store.db", run=False) as system:
        system.send_all(visits(1))
    for closed in range(1, 9):  # more often than a message may crash its process
        crowd.entered.clear()
        with app.open(tmp_path / "store.db") as system:
            while not crowd.entered.wait(0.01):
                assert system.status().dead_letters == 0
        while crowd.cancelled < closed:
            time.sleep(0.01)
    crowd.size = 1
    with app.open(tmp_path / "store.db") as system:
        assert system.ticket(Guest, "0", "visit").result(timeout=None) == 1


RUN = """
import sys
from tests.sqlite.test_async_turns import App, Guest
with App(Guest).open(sys.argv[1]) as system:
    system.drain(None)
"""


def test_only_the_async_handler_that_kills_its_process_is_a_dead_letter(tmp_path, pytestconfig):
    path = tmp_path / "store.db"
    with App(Guest).open(path, run=False) as system:
        system.send_all([Guest.stay("a"), Guest.kill("killer"), Guest.stay("b")])
    deaths = 0
    while subprocess.run([sys.executable, "-c", RUN, path], cwd=pytestconfig.rootpath).returncode == 9:
        deaths += 1
    with App(Guest).open(path, run=False) as system:
        assert [dead.key for dead in system.dead_letters()] == ["killer"]
        assert system.status().backlog == 0
    assert deaths == 2 + 5
