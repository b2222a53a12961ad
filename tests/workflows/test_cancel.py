"""A cancel reaches every child, and stops nothing that cleans up."""

from contextlib import AsyncExitStack, asynccontextmanager

import pytest

from inturn import App, Refused, Signal, Workflow, workflow
from inturn.testing import Sandbox
from tests.workflows.actors import Notes


async def step(self, name):
    """Note a step, which stays under way until the test opens the gate."""
    await self.gather(Notes.add(self.key, name), Notes.wait_at_gate(self.key))


async def with_finally(self):
    await step(self, "lock")
    try:
        await step(self, "work")
    finally:
        await step(self, "unlock")


async def with_a_context_manager(self):
    @asynccontextmanager
    async def locked():
        await step(self, "lock")
        try:
            yield
        finally:
            await step(self, "unlock")

    async with locked():
        await step(self, "work")


async def with_an_exit_stack(self):
    async with AsyncExitStack() as stack:
        await step(self, "lock")
        stack.push_async_callback(step, self, "unlock")
        await step(self, "work")


@pytest.mark.parametrize("body", [with_finally, with_a_context_manager, with_an_exit_stack])
@pytest.mark.parametrize(
    ("moment", "notes"), [(0, "lock unlock"), (1, "lock work unlock"), (2, "lock work unlock")]
)
def test_a_cancel_at_any_moment_leaves_nothing_locked(body, moment, notes):
    class Job(Workflow):
        @workflow
        async def run(self) -> None:
            await body(self)
            await step(self, "more")

    with Sandbox(App(Job, Notes)) as system:
        ticket = system.send(Job.run("k"))
        for number in range(len(notes.split())):
            assert ticket.receipt().status == "deferred"
            if number == moment:
                assert system.ask(Job.cancel("k")) is True
            system.send(Notes.open_gate("k"))
        assert system.state(Notes, "k").notes == notes.split()
        assert ticket.receipt().refusal.code == "cancelled"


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
        ticket = system.send(Rounds.run("k"))
        system.send(Rounds.cancel("k"))
        system.send(Notes.open_gate("k"))
        system.advance(1)
        assert ticket.receipt().status == "refused"
        assert ticket.receipt().refusal.code == "cancelled"


class Child(Workflow):
    go = Signal()

    @workflow
    async def run(self) -> None:
        await self.go.wait()


class Many(Workflow):
    @workflow
    async def run(self, count: int) -> int:
        outcomes = await self.gather(*(Child.run(f"{number:0500}") for number in range(count)))
        return sum(isinstance(each, Refused) and each.code == "cancelled" for each in outcomes)


def test_a_cancel_reaches_more_children_than_one_turn_may_send_to():
    with Sandbox(App(Many, Child)) as system:
        ticket = system.send(Many.run("k", 510))
        assert system.ask(Many.cancel("k")) is True
        assert ticket.result() == 510
