"""Waiting for the first of several signals, and signals that come late."""

from datetime import timedelta
from decimal import Decimal

import pytest

from inturn import App, Signal, Workflow, workflow
from inturn.core.clock import Clock
from inturn.testing import Sandbox
from tests.workflows.actors import Notes


class Order(Workflow):
    shipped, refund, other = Signal(), Signal(Decimal), Signal(str)

    @workflow
    async def run(self, times: int = 1) -> list[str]:
        seen = []
        for _ in range(times):
            try:
                seen.append(repr(await self.first(self.shipped, self.refund, timeout=60)))
            except TimeoutError:
                seen.append("late")
        return seen


class Offer(Workflow):
    accept = Signal()

    @workflow
    async def run(self) -> None:
        deadline = self.now + timedelta(minutes=1)
        await self.ask(Notes.wait_at_gate(self.key))
        await self.accept.wait(timeout=deadline)


app = App(Order, Offer, Notes)
SHIPPED, REFUND = "('shipped', None)", "('refund', Decimal('5'))"


@pytest.fixture
def system():
    with Sandbox(app) as system:
        yield system


def test_first_gives_the_signal_that_comes_or_times_out(system):
    ticket = system.send(Order.run("o", 3))
    assert (
        system.state(Order, "o").waiting_for == "the signal refund or shipped, until 2030-01-01 00:01:00 UTC"
    )
    system.send_all([Order.other("o", "x"), Order.refund("o", Decimal(5))])
    system.advance(60)
    system.send(Order.shipped("o"))
    assert (ticket.result(), system.state(Order, "o").unread) == ([REFUND, "late", SHIPPED], ["other"])


def test_first_takes_the_oldest_early_signal_and_leaves_the_others(system):
    system.send_all([Order.shipped("o"), Order.refund("o", Decimal(5)), Order.shipped("o")])
    assert system.ask(Order.run("o", 2)) == [SHIPPED, REFUND]
    assert system.state(Order, "o").unread == ["shipped"]


@pytest.mark.parametrize(
    ("delay", "times", "seen", "status"),
    [(20, 1, [SHIPPED], "done"), (61, 1, ["late"], "refused"), (61, 2, ["late", SHIPPED], "done")],
)
def test_a_signal_that_is_sent_after_the_time_out_does_not_win(
    tmp_path, monkeypatch, delay, times, seen, status
):
    """No process runs the file in between, so the signal is ahead of the timer."""
    with app.open(tmp_path / "store.db") as system:
        system.send(Order.run("o", times), id="run")
        system.drain()
    real = Clock.now
    monkeypatch.setattr(Clock, "now", lambda self: real(self) + delay * 1_000_000)
    with app.open(tmp_path / "store.db", run=False) as system:
        system.send(Order.shipped("o"), id="signal")
    monkeypatch.setattr(Clock, "now", lambda self: real(self) + 70_000_000)
    with app.open(tmp_path / "store.db") as system:
        assert system.ticket(Order, "o", "run").result() == seen
        assert system.ticket(Order, "o", "signal").receipt().status == status


@pytest.mark.parametrize(("delay", "status"), [(59, "done"), (61, "refused")])
def test_an_early_signal_must_have_been_sent_before_the_deadline(system, delay, status):
    ticket = system.send(Offer.run("o"))
    system.advance(delay)
    system.ask(Offer.accept("o"))
    system.advance(100)
    system.send(Notes.open_gate("o"))
    assert ticket.receipt().status == status
