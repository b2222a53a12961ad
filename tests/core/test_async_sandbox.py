"""The Sandbox under asyncio, resources that a test replaces, and async handlers in the simulator."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from inturn import Actor, App, DeadLettered, DefinitionError, InturnError, Timeout, handler
from inturn.testing import AsyncSandbox, Faults, Sandbox, Simulation
from tests.workflows.actors import Loop


class Shop(Actor, max_attempts=1, on_failure="continue"):
    orders: list[int] = []

    @handler
    async def order(self, number: int) -> str:
        self.orders.append(number)
        return await self.ctx.resources()

    @handler(timeout=0.01)
    async def hang(self) -> None:
        await asyncio.Event().wait()

    @handler(timeout=30)
    async def order_in_time(self) -> str:
        return await self.order(0)


def answering(text):
    async def call():
        return text

    return lambda: call


app = App(Shop, resources=answering("real"))


def test_resources_are_replaced_in_one_sandbox_only():
    for resources, reply in [(None, "real"), (answering("fake"), "fake"), (None, "real")]:
        with Sandbox(app, resources=resources) as system:
            assert system.ask(Shop.order("a", 1)) == reply
    with pytest.raises(DefinitionError, match="must be a function"):
        Sandbox(app, resources={"client": None})


def test_the_async_sandbox_keeps_order_and_moves_its_clock(inturn_async_sandbox):
    system = inturn_async_sandbox(app, resources=answering("fake"))

    async def scenario():
        assert await asyncio.gather(*(system.ask(Shop.order("a", n)) for n in range(30))) == ["fake"] * 30
        await system.send(Shop.order("a", 30), after=datetime(2030, 2, 1, tzinfo=UTC))
        await system.advance(timedelta(days=31))
        assert (await system.state(Shop, "a")).orders == list(range(31))
        assert system.now == datetime(2030, 2, 1, tzinfo=UTC)
        ticket = await system.send(Shop.order("a", 31), after=timedelta(days=1))
        with pytest.raises(Timeout):
            await ticket.result(3600)
        assert system.now == datetime(2030, 2, 1, 1, tzinfo=UTC)
        assert await ticket.result(None) == "fake"

    asyncio.run(scenario())


def test_the_async_sandbox_raises_what_a_handler_raised():
    async def scenario():
        async with AsyncSandbox(app) as system:
            with pytest.raises(TimeoutError, match="its timeout") as raised:
                await system.ask(Shop.hang("a"))
            assert isinstance(raised.value.__cause__, asyncio.CancelledError)

    asyncio.run(scenario())


def test_a_handler_can_call_a_server_on_the_loop_of_the_test():
    async def scenario():
        loop = asyncio.get_running_loop()

        async def call():
            return await asyncio.wrap_future(
                asyncio.run_coroutine_threadsafe(asyncio.sleep(0, "served"), loop)
            )

        async with AsyncSandbox(app, resources=lambda: call) as system:
            assert await system.ask(Shop.order("a", 1)) == "served"

    asyncio.run(scenario())


@pytest.mark.parametrize(
    "use",
    [
        lambda system, ticket: system.ask(Shop.order("b", 1)),
        lambda system, ticket: system.advance(1),
        lambda system, ticket: system.drain(),
        lambda system, ticket: ticket.result(),
    ],
)
def test_a_handler_cannot_await_a_system(use):
    async def scenario():
        async with AsyncSandbox(app, resources=lambda: lambda: use(system, ticket)) as system:
            ticket = system.ticket(Shop, "b", "id")
            with pytest.raises(InturnError, match="cannot use an open system"):
                await system.ask(Shop.order("a", 1))

    asyncio.run(scenario())


def test_an_async_handler_that_reads_a_state_does_not_stop_the_sandbox():
    async def read():
        return str(system.state(Shop, "b").orders)

    with Sandbox(app, resources=lambda: read) as system:
        assert system.ask(Shop.order("a", 1)) == "[]"


def simulate(call, message):
    """Returns the reply, or the text of the dead letter, and the virtual seconds that it took."""
    sim, replies = Simulation(app, seed=1, faults=Faults(most=0), resources=lambda: lambda: call(sim)), []

    def workload(system):
        start = sim.now
        try:
            replies.append(system.ask(message, timeout=None))
        except DeadLettered as dead:
            replies.append(str(dead))
        replies.append((sim.now - start).total_seconds())

    sim.run(workload, allow_dead_letters=True)
    return replies


def test_in_a_simulation_sleeps_threads_and_timeouts_take_virtual_time():
    async def slow(sim):
        await asyncio.gather(asyncio.sleep(10), asyncio.sleep(10))
        await asyncio.to_thread(sim.sleep, 10)
        return "done"

    reply, seconds = simulate(slow, Shop.order_in_time("a"))
    assert (reply, 20 < seconds < 30) == ("done", True)
    reply, seconds = simulate(lambda sim: asyncio.sleep(3600), Shop.order_in_time("a"))
    assert ("timeout of 30 s" in reply, 30 < seconds < 45) == (True, True)


def test_in_a_simulation_a_handler_that_never_ends_dies_with_its_lambda():
    running = []

    async def endless(sim):
        running.append(len(asyncio.all_tasks()))
        await asyncio.Event().wait()

    assert "process died or timed out" in simulate(endless, Shop.order("a", 1))[0]
    assert running[-1] <= 2 * running[0]  # only the one before may still be ending


def test_a_simulation_says_what_an_async_handler_cannot_do_there():
    async def block(sim):
        sim.sleep(1)

    assert "await asyncio.sleep" in simulate(block, Shop.order("a", 1))[0]
    assert (
        "no network" in simulate(lambda sim: asyncio.open_connection("127.0.0.1", 9), Shop.order("a", 1))[0]
    )


def test_a_wait_without_a_limit_lets_another_task_bring_its_outcome():
    async def main():
        async with AsyncSandbox(App(Loop)) as system:
            start, ticket = system.now, await system.send(Loop.run("l", 0))
            waiting = asyncio.create_task(ticket.result(None))
            await asyncio.sleep(0.02)
            await system.send(Loop.number("l", 7))
            assert (await waiting, system.now) == (7, start)

    asyncio.run(main())
