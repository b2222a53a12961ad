"""What a tool for any App uses."""

import asyncio
from datetime import timedelta
from decimal import Decimal

import pytest

from inturn import AsyncTicket, DeadLettered, IdConflict, InvalidValue, NotUnderstood, toolkit
from inturn.testing import AsyncSandbox, Sandbox
from tests.promises.actors import Account, Halting, Notes, app


@pytest.fixture
def broken(tmp_path):
    (tmp_path / "broken").touch()
    return str(tmp_path / "broken")


def test_types_are_known_before_a_store_is_open(tmp_path):
    unopened = app.open_async(tmp_path / "store.db")
    assert unopened.actor_types["Notes"] is toolkit.types_of(app)["Notes"].cls is Notes
    assert toolkit.handler_spec(unopened, "Account", "pay_in", public=True).name == "deposit"
    assert toolkit.handler_spec(app, "Account", "multiply").name == "multiply"
    with pytest.raises(NotUnderstood, match="no public handler"):
        toolkit.handler_spec(app, "Account", "multiply", public=True)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("is_virtual", [False, True])
def test_ask_gives_the_outcome_and_whether_it_is_replayed(tmp_path, is_virtual):
    async def main():
        async with AsyncSandbox(app) if is_virtual else app.open_async(tmp_path / "store.db") as system:
            calls = [(Notes.add("a", "x"), "1")] * 2 + [(Account.transfer("a", "b", Decimal(1)), "2")] * 2
            return [await toolkit.ask(system, message, id, None) for message, id in calls]

    assert [
        (each.reply, each.refusal and each.refusal.code, each.replayed) for each in asyncio.run(main())
    ] == [
        (1, None, False),
        (1, None, True),
        (None, "insufficient_funds", False),
        (None, "insufficient_funds", True),
    ]


def test_ask_raises_a_dead_letter_with_an_asyncio_ticket(broken):
    async def main():
        async with AsyncSandbox(app, raise_errors=False) as system:
            await toolkit.ask(system, Notes.add_unless("a", "x", broken), "1", None)

    with pytest.raises(DeadLettered) as dead:
        asyncio.run(main())
    assert isinstance(dead.value.ticket, AsyncTicket)


def test_halted_actors_and_dead_letters_are_listed_from_a_point(broken):
    with Sandbox(app, raise_errors=False) as system:
        for key in ("a1", "a2", "b"):
            system.send(Halting.add_unless(key, "x", broken), id=f"for {key}")
            system.advance(3600)
        assert [each.halted_by for each in system.describe_all(Halting, prefix="a", after="a1")] == ["for a2"]
        assert toolkit.count_halted(system) == 3
        second = list(system.dead_letters())[1].at
        assert [each.key for each in system.dead_letters(since=second)] == ["a2", "b"]
        assert [each.key for each in system.dead_letters(since=second + timedelta(microseconds=1))] == ["b"]
        with pytest.raises(InvalidValue, match="zone"):
            system.dead_letters(since=second.replace(tzinfo=None))


def test_a_conflict_with_a_message_that_still_waits_is_raised_at_once():
    with Sandbox(app) as system:
        system.send(Notes.add("a", "x"), id="1", after=3600)
        with pytest.raises(IdConflict):
            system.send(Notes.add("a", "y"), id="1").result()
