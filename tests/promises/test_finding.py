"""`find` and `watch` on every engine. What an index adds is in `test_indexes.py`."""

import asyncio
from datetime import date, timedelta
from decimal import Decimal

import pytest

from inturn import Refused, Timeout
from tests.promises.actors import app
from tests.promises.findable import Purchase


def keys(results):
    return [found.key for found in results]


def test_find_filters_sorts_and_pages(system, a, eventually):
    for number, total in enumerate(["10", "-2.5", "10.00", "7"]):
        system.ask(Purchase.place(f"{a}-{number}", a, Decimal(total)))
    system.ask(Purchase.place(f"{a}-other", "somebody else", Decimal(1)))
    system.ask(Purchase.pay(f"{a}-1"))
    mine = {"where": {"customer": a}}
    newest = [f"{a}-{n}" for n in (1, 3, 2, 0)]
    eventually(lambda: keys(system.find(Purchase, **mine, order_by="-changed_at")) == newest)

    first = [*system.find(Purchase, **mine, order_by="total", limit=3)]
    assert [(found.key[-1], found.state.total) for found in first] == [("1", -2.5), ("3", 7), ("0", 10)]
    assert keys(system.find(Purchase, **mine, order_by="total", after=first[-1].position)) == [f"{a}-2"]
    assert keys(system.find(Purchase, **mine, order_by="-total", start=7, stop="10")) == [f"{a}-3"]
    assert keys(system.find(Purchase, where={"customer": a, "status": "paid"})) == [f"{a}-1"]


def test_changed_at_moves_only_with_the_state(system, a, eventually):
    system.ask(Purchase.place(a, a, Decimal(1), date(2030, 1, 1)))
    paid = system.send(Purchase.pay(a))
    system.ask(Purchase.look(a))
    with pytest.raises(Refused):
        system.ask(Purchase.pay(a))
    (found,) = eventually(lambda: [*system.find(Purchase, where={"customer": a, "status": "paid"})])
    assert found.changed_at == paid.receipt().at
    before = {"where": {"customer": a}, "order_by": "changed_at"}
    assert keys(system.find(Purchase, **before, stop=found.changed_at)) == []
    eventually(
        lambda: keys(system.find(Purchase, **before, stop=found.changed_at + timedelta(seconds=1))) == [a]
    )


def test_watch_gives_the_state_and_then_each_change(system, a):
    states = system.watch(Purchase, a, timeout=60)
    assert next(states).customer == ""
    system.send(Purchase.look(a))  # it stores the defaults, which is no change
    system.send(Purchase.place(a, "ann", Decimal(5)))
    assert next(states).customer == "ann"
    system.send(Purchase.pay(a))
    system.ask(Purchase.ship(a))
    assert next(state for state in states if state.status != "paid").status == "shipped"

    quiet = system.watch(Purchase, a, timeout=0)
    assert next(quiet).status == "shipped"
    with pytest.raises(Timeout, match="has not changed in 0 s"):
        next(quiet)


def test_many_watch_at_once_with_asyncio(url, a):
    async def until_paid(system, key, ready):
        async for state in system.watch(Purchase, key, timeout=60):
            if state.status == "paid":
                break
            ready.release()
        return state.key

    async def main():
        async with app.open_async(url) as system:
            ready, watched = asyncio.Semaphore(0), [f"{a}-{n % 3}" for n in range(60)]
            waits = [asyncio.create_task(until_paid(system, key, ready)) for key in watched]
            for _ in watched:
                await ready.acquire()
            await system.send_all(Purchase.pay(key) for key in {*watched})
            assert await asyncio.gather(*waits) == watched
            return [found.key async for found in system.find(Purchase, where={"key": watched[0]})]

    assert asyncio.run(main()) in ([f"{a}-0"], [])  # a stack may list a new key a moment late


def test_an_index_is_filled_and_then_answers_alone(system, a, eventually, monkeypatch):
    for number in range(5):
        system.ask(Purchase.place(f"{a}-{number}", a, Decimal(number)))
    scans = []
    monkeypatch.setattr(system._engine, "actors", lambda *given: scans.append(given) or [])
    query = {"where": {"customer": a}, "order_by": "-total", "limit": 2}
    first = eventually(lambda: len(page := [*system.find(Purchase, **query)]) == 2 and page)
    scans.clear()
    assert keys([*first, *system.find(Purchase, **query, after=first[-1].position)]) == [
        f"{a}-{n}" for n in (4, 3, 2, 1)
    ]
    assert not scans
