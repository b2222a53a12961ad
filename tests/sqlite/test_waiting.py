"""Waits that only a busy loop or a closed store can show."""

import asyncio
import threading

import pytest

import inturn
from inturn import Actor, StoreError, Timeout, handler


class Gate(Actor):
    passed: int = 0

    @handler
    def wait(self) -> int:
        self.ctx.resources.wait(30)
        self.passed += 1
        return self.passed


@pytest.fixture
def opened():
    return threading.Event()


@pytest.fixture
def app(opened):
    return inturn.App(Gate, resources=lambda: opened)


def test_an_ask_that_the_loop_cannot_confirm_times_out_and_still_runs_once(app, opened, tmp_path):
    with app.open(tmp_path / "store") as system:
        with pytest.raises(Timeout, match="lacks blocking=True") as timeout:
            system.ask(Gate.wait("g"), timeout=0.05)
        opened.set()
        assert timeout.value.ticket.result() == system.ask(Gate.wait("g"), id=timeout.value.ticket.id) == 1


def test_async_asks_that_time_out_or_are_cancelled_still_run_and_disturb_no_other(app, opened, tmp_path):
    async def main():
        async with app.open_async(tmp_path / "store") as system:
            hasty, cancelled, patient = (
                asyncio.create_task(system.ask(Gate.wait("g"), timeout=timeout))
                for timeout in (0.05, None, None)
            )
            with pytest.raises(Timeout, match="did not confirm") as timeout:
                await hasty
            cancelled.cancel()
            opened.set()
            assert (await timeout.value.ticket.result(), await patient) == (1, 3)
        with pytest.raises(StoreError, match="was closed"):
            await system.ask(Gate.wait("g"))

    asyncio.run(main())


def test_closing_runs_what_is_ready(app, opened, tmp_path):
    opened.set()
    with app.open(tmp_path / "store") as system:
        system.send(Gate.wait("g"))
    with app.open(tmp_path / "store", run=False) as system:
        assert system.state(Gate, "g").passed == 1
