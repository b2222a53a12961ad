"""A message whose id belongs to another one never vanishes in silence."""

import asyncio
from contextlib import suppress
from decimal import Decimal

import pytest

from inturn import IdConflict, Timeout
from inturn.testing import AsyncSandbox, Faults, Sandbox, Simulation
from inturn.testing.simulation.faults import KINDS
from tests.promises.actors import Account, app


def deposit(amount, key="a"):
    return Account.deposit(key, Decimal(amount))


def test_a_message_under_the_id_of_another_is_not_dropped_in_silence(system, a, eventually):
    system.send(deposit(1, a), id="pay")
    system.send(deposit("1.0", a), id="pay")
    told = 0
    for send in (
        lambda: system.send(deposit(20, a), id="pay"),
        lambda: system.send_all([("pay", deposit(300, a))]),
    ):
        try:
            send()
        except IdConflict:
            told += 1
    assert system.ask(deposit(0, a)) == 1
    assert told == 2 or (
        told == 0 and eventually(lambda: sum(dead.key == a for dead in system.dead_letters()) == 2)
    )
    for dead in [dead for dead in system.dead_letters() if dead.key == a]:
        system.skip(dead.type, dead.key, dead.id)


@pytest.mark.parametrize("count", [10, 3000])
def test_a_bulk_send_sends_all_the_others_and_then_names_the_conflicts(count):
    messages = [(str(number), deposit(1)) for number in range(count)]
    with Sandbox(app) as system:
        system.send(deposit(1000), id="3", after=60)
        with pytest.raises(IdConflict, match=r"^2 of the messages.*id '3'.*id '5'"):
            system.send_all([*messages[:7], ("5", deposit(2)), ("6", deposit("1.0")), *messages[7:]])
        assert system.state(Account, "a").balance == count - 1


def test_the_asyncio_client_raises_too():
    async def messages():
        for number in range(1500):
            yield str(number), deposit(1)

    async def main():
        async with AsyncSandbox(app) as system:
            await system.send(deposit(0), id="0")
            with pytest.raises(IdConflict):
                await system.send(deposit(5), id="0")
            with pytest.raises(IdConflict, match=r"^1 of"):
                await system.send_all(messages())
            assert (await system.state(Account, "a")).balance == 1499

    asyncio.run(main())


def test_a_conflict_that_nobody_hears_of_is_a_dead_letter_that_halts_nothing():
    def workload(system):
        system.send_all([("pay", deposit(1)), ("pay", deposit(20)), ("pay", deposit("1.0"))])
        system.send(deposit(20), id="pay")  # the same conflict again
        with suppress(IdConflict):
            system.ask(deposit(300), id="pay", timeout=None)  # its caller is told
        assert system.ask(deposit(0), timeout=None) == 1
        system.drain(None)
        dead = list(system.dead_letters())
        assert [(each.args["amount"], "'pay'" in each.failure.error) for each in dead] == [(20, True)]
        with suppress(Timeout):  # it still takes effect
            system.retry(Account, "a", dead[0].id)
        system.drain(None)
        assert system.ask(deposit(0), timeout=None) == 21

    faults = Faults(kinds=sorted(KINDS.keys() - {"index_lag"}))  # with that, a dead letter is listed late
    for seed in range(8):
        Simulation(app, seed=seed, faults=faults).run(workload, allow_dead_letters=True)
