"""A store is not run by an App with less until that is adopted, and one machine's newest code takes the turns."""

import asyncio
import threading
from decimal import Decimal

import pytest

import inturn
from inturn import Actor, App, InvalidValue, Refused, handler
from inturn.app import as_one_shot, back_up
from inturn.apps import Account
from inturn.apps import app as built_in
from inturn.links import ToFunction
from inturn.moving import copy_store, export_store, import_store, unseal_store
from tests.cli.conftest import Commands
from tests.faults.conftest import eventually

events = []


class Capped(Account, name="Account"):
    def check_debit(self, amount, now):
        raise Refused("cap")


class Wallet(Account):
    pass


others = [actor for actor in built_in.actors if actor is not Account]
linked = App(*built_in.actors, links=[ToFunction("audit", events.append)])
capped, renamed = App(Capped, *others), App(Wallet, *others)
DEPOSIT = Account.deposit("alice", Decimal(1))


@pytest.fixture(params=["file", "postgres"])
def store(request, tmp_path):
    """A new store whose turns run in this process. Stacks are in tests/simulation/test_adoption.py."""
    return (
        request.getfixturevalue("postgres_url") if request.param == "postgres" else str(tmp_path / "store.db")
    )


def run_once(app, url):
    with app.open(url) as system:
        system.ask(app.actors[0].deposit("alice", Decimal(1)))
        system.drain()


@pytest.mark.parametrize(
    ("app", "named"),
    [(linked, "the link 'audit'"), (capped, "the subclass Capped"), (renamed, "the stored type Wallet")],
    ids=["linked", "capped", "renamed"],
)
def test_an_app_with_less_is_refused_until_it_is_adopted(store, app, named):
    run_once(app, store)
    with pytest.raises(InvalidValue, match=named):
        built_in.open(store).close()
    built_in.open(store, run=False).close()
    assert named in built_in.adopt(store)[0]
    assert asyncio.run(built_in.adopt_async(store)) == []
    run_once(built_in, store)


def test_a_command_without_the_app_is_refused_and_stores_nothing(store):
    command, deposit = Commands(store), ("ledger", "deposit", "alice", "5000")
    assert "no store" in command("adopt", app="inturn.apps:app", code=2).stderr
    run_once(linked, store)
    for words in (deposit, ("run", "--until-idle"), ("adopt",)):
        assert "--app MODULE:APP" in command(*words, app=None, code=2).stderr
    assert "5001" not in command("ledger", "balances", app=None).stdout
    assert len(command.json("adopt", app="inturn.apps:app")["accepted"]) == len(built_in.actors)
    assert "5001" in command(*deposit, app=None).stdout


def test_a_command_without_the_app_leaves_the_turns_to_it_while_it_runs(store):
    events.clear()
    with linked.open(store) as real, as_one_shot(built_in).open(store) as command:
        command.ask(DEPOSIT)
        eventually(lambda: events)
        real.close()
        with pytest.raises(inturn.Timeout):
            command.ask(DEPOSIT, timeout=0.6)  # two takeovers would have been tried by then


def test_a_sender_does_not_make_a_renamed_type_known(store):
    run_once(built_in, store)
    with renamed.open(store, run=False) as system:
        system.send(Wallet.deposit("alice", Decimal(1)))
    with pytest.raises(InvalidValue, match='name="Old"'):
        renamed.open(store)


def test_a_running_app_goes_on_only_as_a_sender(store, caplog):
    with built_in.open(store) as old:
        old.ask(DEPOSIT)
        capped.open(store).close()
        ticket = old.send(Account.withdraw("alice", Decimal(1)))
        with pytest.raises(inturn.Timeout):
            old.ask(DEPOSIT, timeout=0.3)
        assert "takes no more turns of Account" in caplog.text
        with capped.open(store), pytest.raises(Refused, match="cap"):
            ticket.result()
        built_in.adopt(store)
        old.ask(Account.withdraw("alice", Decimal(1)))


def test_a_command_with_more_does_not_stop_the_process_that_runs_the_store(store):
    with built_in.open(store) as service:
        run_once(as_one_shot(linked), store)
        assert service.ask(DEPOSIT, timeout=20) == 2
    run_once(as_one_shot(linked), store)
    with pytest.raises(InvalidValue, match="audit"):
        built_in.open(store)


def test_a_copy_an_archive_and_a_backup_keep_the_record(store, tmp_path, postgres_server, new_schema):
    run_once(capped, store)
    imported, backup = str(tmp_path / "imported"), str(tmp_path / "backup")
    export_store(store, tmp_path / "archive")
    import_store(imported, tmp_path / "archive", unseal=True)
    back_up(imported, backup)
    unseal_store(backup)
    copy_store(store, copied := postgres_server.url(new_schema()))
    for url in (imported, backup, copied):
        with pytest.raises(InvalidValue, match="Capped"):
            built_in.open(url).close()
        run_once(capped, url)


def shop(price, gate=None):
    class Price(Actor):
        @handler
        def quote(self) -> int:
            return price

        @handler(blocking=True)
        def slowly(self) -> int:
            gate.append(threading.Event())
            gate[0].wait(60)
            return price

    return App(Price)


def quote(system, app):
    return system.ask(app.actors[0].quote("tea"), timeout=30)


def test_the_last_code_to_open_takes_the_turns_until_it_closes(store):
    old, new = shop(10), shop(20)
    with old.open(store) as first:
        assert quote(first, old) == 10
        with new.open(store) as second:
            assert (quote(second, new), quote(first, old)) == (20, 20)
        assert quote(first, old) == 10


def test_so_does_code_that_has_more_types(store):
    class Review(Actor): ...

    old, new = shop(10), App(*shop(20).actors, Review)
    with old.open(store) as first:
        assert quote(first, old) == 10
        with new.open(store) as second:
            assert (quote(second, new), quote(first, old)) == (20, 20)
        assert quote(first, old) == 10


def test_a_turn_under_way_ends_first_and_runs_once(store):
    gate = []
    old, new = shop(10, gate), shop(20, gate)
    with old.open(store) as first:
        slow = first.send(old.actors[0].slowly("tea"))
        eventually(lambda: gate)
        with new.open(store) as second:
            ticket = second.send(new.actors[0].quote("tea"))
            with pytest.raises(inturn.Timeout):
                ticket.result(timeout=0.7)  # two takeovers would have been tried by then
            gate[0].set()
            assert (slow.result(), ticket.result(), len(gate)) == (10, 20, 1)


def test_a_one_shot_command_never_takes_over(store):
    old, new = shop(10), shop(20)
    with old.open(store), as_one_shot(new).open(store) as command:
        assert quote(command, new) == 10
