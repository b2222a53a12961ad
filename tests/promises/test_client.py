"""Reads, waves, the turn's context and the asyncio client."""

import asyncio
from datetime import UTC, datetime
from decimal import Decimal
from itertools import islice

import pytest

from inturn import Answer, IdConflict, InturnError, InvalidValue, Refused, Timeout
from tests.promises.actors import Account, Halting, Notes, app


def test_drain_waits_for_what_is_ready_and_not_for_timers(system, a, b):
    system.send(Notes.add(a, "later"), after=3600)
    system.send(Notes.tell(a, b, ["x"]))
    system.drain()
    assert system.state(Notes, b).notes == ["x"]


def test_a_read_state_is_a_copy_whose_handlers_cannot_be_called(system, a):
    assert system.state(Notes, a).notes == []
    system.ask(Notes.add(a, "x"))
    state = system.state(Notes, a)
    state.notes.append("y")
    with pytest.raises(InturnError, match=r"only read.*Notes\.add\(key"):
        state.add("z")
    assert (state.key, system.state(Notes, a).notes) == (a, ["x"])


def test_keys_come_in_order_from_any_point(system, a, eventually):
    keys = [a + end for end in ("0", "007", "7", "Z", "a", "é", "😀")]
    for ticket in [system.send(Notes.add(key, key)) for key in reversed(keys)]:
        ticket.result()
    eventually(lambda: list(islice(system.keys(Notes, after=a), 7)) == keys)
    assert [state.notes for state in islice(system.states(Notes, after=keys[4]), 2)] == [
        [key] for key in keys[5:]
    ]


def test_history_pages_in_both_directions(system, a):
    ids = [str(number) for number in range(120)]
    system.send_all((id, Notes.add(a, id)) for id in ids)
    system.ticket(Notes, a, ids[-1]).result()

    def page(**how):
        return [receipt.id for receipt in system.history(Notes, a, **how)]

    assert page() == ids
    assert page(newest_first=True) == ids[::-1]
    assert page(after="9") == ids[10:]
    assert page(after="69", newest_first=True) == ids[68::-1]
    assert page(after="119") == page(after="0", newest_first=True) == []
    with pytest.raises(InvalidValue):
        page(after="unknown")


def test_a_turn_knows_its_message(system, a, b):
    before = datetime.now(UTC)
    key, id, idempotency_key, now, resource = system.ask(Notes.facts(a), id="one")
    assert (key, id, resource) == (a, "one", 42)
    assert before <= now <= datetime.now(UTC)
    others = [system.ask(Notes.facts(b), id="one"), system.ask(Notes.facts(a), id="two")]
    assert len({idempotency_key, *(facts[2] for facts in others)}) == 3


def test_send_all_sends_what_came_before_a_bad_item(system, a):
    with pytest.raises(TypeError, match="expected a message"):
        system.send_all([("1", Notes.add(a, "x")), "nonsense"])
    assert system.ticket(Notes, a, "1").result() == 1


def test_each_wave_settles_before_the_next_and_a_second_run_replays(system, a, b):
    one = Decimal(1)
    waves = [
        [("in", Account.deposit(a, one)), ("early", Account.transfer(b, a, one))],
        [("there", Account.transfer(a, b, one))],
        [],
        [("back", Account.transfer(b, a, one)), ("in", Account.deposit(a, Decimal(2)))],
    ]
    assert list(system.recall(waves[0])) == [None, None]
    for replayed in (False, True):
        *answers, conflict = system.run_waves(waves)
        assert answers == [
            Answer("in", "done", replayed),
            Answer("early", "refused", replayed, "insufficient_funds"),
            Answer("there", "done", replayed),
            Answer("back", "done", replayed),
        ]
        assert conflict.status == "conflict"
        assert (system.state(Account, a).balance, system.state(Account, b).balance) == (1, 0)
    assert list(system.recall(waves[0])) == answers[:2]


def test_waves_stop_at_a_failure(system, a, b, broken):
    first = [
        ("dies", Halting.add_unless(a, "x", str(broken))),
        ("waits", Halting.add(a, "y")),
        ("ok", Notes.add(b, "z")),
    ]
    answers = list(system.run_waves([first, [("never", Notes.add(b, "z"))]]))
    assert [answer.status for answer in answers] == ["failed", "failed", "done"]
    assert "the provider is down" in answers[0].reason
    assert "halted" in answers[1].reason
    assert system.ask(Notes.add(b, "next")) == 2


def test_the_asyncio_client_gives_the_same_outcomes(url, a, b):
    async def deposits():
        for number in range(3):
            yield str(number), Account.deposit(b, Decimal(1))

    async def main():
        async with app.open_async(url) as system:
            replies = await asyncio.gather(*(system.ask(Account.deposit(a, Decimal(1))) for _ in range(10)))
            assert sorted(replies) == list(range(1, 11))
            assert await system.send_all(deposits()) == 3
            await (await system.send(Account.transfer(a, b, Decimal(4)), id="t")).settled()
            assert await system.ticket(Account, b, "2").result() == 3
            assert (await system.state(Account, b)).balance == 7
            assert [receipt.turn async for receipt in system.history(Account, b)] == [1, 2, 3, 4]
            with pytest.raises(Refused):
                await system.ask(Account.transfer(a, b, Decimal(7)))
            with pytest.raises(IdConflict):
                await system.ask(Account.transfer(a, b, Decimal(5)), id="t")
            with pytest.raises(Timeout) as timeout:
                await (await system.send(Notes.add(a, "x"), after=1)).result(timeout=0)
            assert await timeout.value.ticket.result() == 1

    asyncio.run(main())


def test_a_ticket_tells_whether_its_outcome_is_replayed(system, a):
    first, again = (system.send(Notes.add(a, "x"), id="1") for _ in range(2))
    assert (first.result(), first.replayed, again.result(), again.replayed) == (1, False, 1, True)
    for expected in (False, True):
        ticket = system.send(Account.transfer(a, "nobody", Decimal(1)), id="2")
        with pytest.raises(Refused):
            ticket.settled()
        assert ticket.replayed is expected
