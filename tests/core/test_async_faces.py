"""The asyncio client has every call of the blocking one."""

import asyncio
import inspect

import pytest

from inturn import Actor, App, AsyncSystem, AsyncTicket, DeadLettered, System, Ticket, handler

CALLS = [
    pytest.param(getattr(blocking, name), getattr(face, name, None), id=f"{blocking.__name__}.{name}")
    for blocking, face in ((System, AsyncSystem), (Ticket, AsyncTicket))
    for name in dir(blocking)
    if not name.startswith("_") and callable(getattr(blocking, name))
]


class Tally(Actor, max_attempts=1, on_failure="continue"):
    total: int = 0

    @handler
    def add(self, n: int) -> int:
        self.total += 12 // n
        return self.total


def on_a_store(path, scenario):
    async def main():
        async with App(Tally).open_async(path / "store.db") as system:
            await scenario(system)

    asyncio.run(main())


def parameters(function):
    return [(each.name, each.kind, each.default) for each in inspect.signature(function).parameters.values()]


@pytest.mark.parametrize(("method", "face"), CALLS)
def test_every_call_has_an_async_face(method, face):
    assert face is not None, "add a line for it in client/asynchronous.py"
    assert parameters(face) == parameters(method)
    assert face.__doc__ == method.__doc__ is not None
    gives_iterator = str(inspect.signature(method).return_annotation).startswith(("Iterator[", "Generator["))
    is_awaited = not gives_iterator and method is not System.ticket  # that one does not touch the store
    assert inspect.iscoroutinefunction(face) == is_awaited


def test_both_clients_list_the_apps_types(tmp_path):
    async def scenario(system):
        assert system.actor_types == system.sync.actor_types == {"Tally": Tally}

    on_a_store(tmp_path, scenario)


def test_an_operator_works_with_async_calls_and_gets_async_tickets(tmp_path):
    async def scenario(system):
        with pytest.raises(DeadLettered):
            await system.ask(Tally.add("a", 0), id="bad")
        assert (await system.status()).dead_letters == 1
        assert [dead.id async for dead in system.dead_letters()] == ["bad"]
        again = await system.retry(Tally, "a", id="bad")
        with pytest.raises(DeadLettered):
            await again.result()
        skipped = await system.skip(Tally, "a", "bad")
        await system.drain()
        assert [(depth, receipt.status) async for depth, receipt in skipped.trace()] == [(0, "skipped")]
        assert not (await system.describe(Tally, "a")).halted
        assert await system.mail(Tally, "a") == []

    on_a_store(tmp_path, scenario)


def test_async_waves_stop_when_the_caller_stops_reading(tmp_path):
    waves = [[(str(n), Tally.add("a", 12))] for n in range(3)]

    async def scenario(system):
        assert (await anext(system.run_waves(waves))).status == "done"
        recalled = [answer and answer.status async for answer in system.recall(wave[0] for wave in waves)]
        assert recalled == ["done", None, None]
        assert [answer.replayed async for answer in system.run_waves(waves)] == [True, False, False]

    on_a_store(tmp_path, scenario)


def test_a_bad_argument_of_a_listing_raises_at_the_call(tmp_path):
    async def scenario(system):
        with pytest.raises(TypeError):
            system.states("Tally")

    on_a_store(tmp_path, scenario)
