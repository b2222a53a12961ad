"""A cancel is raised only at a sleep or a wait for a signal, reaches every child, and says what came of it."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager

import pytest

from inturn import App, Cancelled, Refused, Signal, Workflow, workflow
from inturn.testing import Sandbox
from tests.workflows.actors import Gated, Notes


def ended(ticket):
    receipt = ticket.receipt()
    return receipt.refusal.code if receipt.refusal else receipt.status


@pytest.mark.parametrize(
    ("sleeps", "refuse", "reply", "result", "notes"),
    [
        (True, False, True, "cancelled", ["went on", "undone after Cancelled"]),
        (False, False, False, "done", ["went on"]),
        (True, True, False, "closed", ["undone after Refused"]),
    ],
)
def test_a_cancel_says_whether_it_was_raised(system, sleeps, refuse, reply, result, notes):
    ticket = system.send(Gated.run("g", sleeps))
    cancels = [system.send(Gated.cancel("g")) for _ in range(2)]
    assert [ended(each) for each in (ticket, *cancels)] == ["deferred"] * 3
    system.send(Notes.open_gate("g", refuse))
    assert [each.receipt().reply for each in cancels] == [reply] * 2
    assert (ended(ticket), system.state(Notes, "g").notes) == (result, notes)


class Child(Workflow):
    go = Signal()

    @workflow
    async def run(self) -> None:
        await self.go.wait()


def cancelled_at_the_gate(body):
    """Run `body` with a cancel that has come before it. Gives the run's outcome, the cancel's reply and the notes."""

    class Job(Workflow):
        go = Signal()

        @workflow
        async def run(self) -> None:
            await self.ask(Notes.wait_at_gate(self.key))
            await body(self)

    with Sandbox(App(Job, Child, Notes)) as system:
        ticket, cancel = system.send(Job.run("k")), system.send(Job.cancel("k"))
        system.send_all([Notes.open_gate("k"), Job.go("k")])
        system.advance(60)
        system.send(Child.go("c"))
        return ended(ticket), cancel.receipt().reply, " ".join(system.state(Notes, "k").notes)


def note(self, text):
    return self.ask(Notes.add(self.key, text))


WAITS = {
    "sleep": lambda self, **given: self.sleep(1, **given),
    "signal": lambda self, **given: self.go.wait(**given),
    "first": lambda self, **given: self.first(self.go, **given),
    "child": lambda self, **given: self.ask(Child.run("c"), **given),
    "children": lambda self, **given: self.gather(Child.run("c"), return_exceptions=False, **given),
}


def test_a_cancel_is_never_raised_at_an_ask_or_a_gather():
    async def body(self):
        await note(self, "refund")
        await self.gather(*[Notes.echo("k", 1)] * 30, return_exceptions=False)
        await note(self, "again")

    assert cancelled_at_the_gate(body) == ("done", False, "refund again")


@pytest.mark.parametrize("wait", WAITS.values(), ids=WAITS)
def test_a_cancel_is_raised_once_and_passes_a_wait_that_is_not_cancellable(wait):
    async def passes(self):
        await wait(self, cancellable=False)
        await note(self, "passed")
        await self.sleep(0)

    async def stops(self):
        try:
            await wait(self)
        except asyncio.CancelledError:
            await note(self, "caught")
        await self.sleep(1)

    assert cancelled_at_the_gate(passes) == ("cancelled", True, "passed")
    assert cancelled_at_the_gate(stops) == ("done", True, "caught")


@pytest.mark.parametrize("wait", WAITS.values(), ids=WAITS)
def test_a_cancel_stops_nothing_in_an_except_block(wait):
    """Unless it says so. `App` cannot see these waits, which are in another function."""

    async def body(self, **given):
        try:
            raise Refused("full")
        except Refused:
            await wait(self, **given)
            await note(self, "undone")
            raise

    assert cancelled_at_the_gate(body) == ("full", False, "undone")
    assert cancelled_at_the_gate(lambda self: body(self, cancellable=True)) == ("cancelled", True, "")


@pytest.mark.parametrize("caught", [Refused, Cancelled])
def test_a_cancelled_child_is_undone_by_either_except(caught):
    async def body(self):
        try:
            await self.ask(Child.run("c"))
        except caught:
            await note(self, "refund")
            raise

    assert cancelled_at_the_gate(body) == ("cancelled", True, "refund")


async def with_a_context_manager(self):
    @asynccontextmanager
    async def locked():
        await note(self, "lock")
        try:
            yield
        finally:
            await note(self, "unlock")

    async with locked():
        await self.sleep(1)


async def with_an_exit_stack(self):
    async with AsyncExitStack() as stack:
        await note(self, "lock")
        stack.push_async_callback(note, self, "unlock")
        await self.sleep(1)


@pytest.mark.parametrize("body", [with_a_context_manager, with_an_exit_stack])
def test_a_cancel_leaves_nothing_locked(body):
    assert cancelled_at_the_gate(body) == ("cancelled", True, "lock unlock")


def test_a_cancel_that_waits_is_raised_after_a_restart():
    class Rounds(Workflow):
        @workflow
        async def run(self, is_first: bool = True) -> str:
            if is_first:
                await self.ask(Notes.wait_at_gate(self.key))
                return self.restart(False)
            await self.sleep(1)
            return "finished"

    with Sandbox(App(Rounds, Notes)) as system:
        ticket, cancel = system.send(Rounds.run("k")), system.send(Rounds.cancel("k"))
        system.send(Notes.open_gate("k"))
        system.advance(1)
        assert (ended(ticket), cancel.receipt().reply) == ("cancelled", True)


class Many(Workflow):
    @workflow
    async def run(self, count: int) -> int:
        children = [Child.run(f"{number:0500}") for number in range(count)]
        outcomes = await self.gather(*children, return_exceptions=True)
        return sum(isinstance(each, Refused) and each.code == "cancelled" for each in outcomes)


def test_a_cancel_reaches_more_children_than_one_turn_may_send_to():
    with Sandbox(App(Many, Child)) as system:
        ticket = system.send(Many.run("k", 510))
        system.send(Child.go(f"{7:0500}"))
        assert system.ask(Many.cancel("k")) is True
        assert ticket.result() == 509
