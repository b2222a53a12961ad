"""A store is not run by an App with less until that is adopted, and one machine's newest code takes the turns."""

import asyncio
import shutil
import sqlite3
import threading
from contextlib import closing
from decimal import Decimal
from pathlib import Path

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


def run_once(app, url):
    with app.open(url) as system:
        system.ask(app.actors[0].deposit("alice", Decimal(1)))
        system.drain()


@pytest.mark.parametrize(
    ("app", "named"),
    [(linked, "the link 'audit'"), (capped, "the subclass Capped"), (renamed, "the stored type Wallet")],
    ids=["linked", "capped", "renamed"],
)
def test_an_app_with_less_is_refused_until_it_is_adopted(path, app, named):
    run_once(app, path)
    with pytest.raises(InvalidValue, match=named):
        built_in.open(path).close()
    built_in.open(path, run=False).close()
    assert named in built_in.adopt(path)[0]
    assert asyncio.run(built_in.adopt_async(path)) == []
    run_once(built_in, path)


def test_a_command_without_the_app_is_refused_and_stores_nothing(path):
    command, deposit = Commands(path), ("ledger", "deposit", "alice", "5000")
    assert "no store" in command("adopt", app="inturn.apps:app", code=2).stderr
    run_once(linked, path)
    for words in (deposit, ("run", "--until-idle"), ("adopt",)):
        assert "--app MODULE:APP" in command(*words, app=None, code=2).stderr
    assert "5001" not in command("ledger", "balances", app=None).stdout
    assert len(command.json("adopt", app="inturn.apps:app")["accepted"]) == len(built_in.actors)
    assert "5001" in command(*deposit, app=None).stdout


def test_a_command_without_the_app_leaves_the_turns_to_it_while_it_runs(path):
    events.clear()
    with linked.open(path) as real, as_one_shot(built_in).open(path) as command:
        command.ask(DEPOSIT)
        eventually(lambda: events)
        real.close()
        with pytest.raises(inturn.Timeout):
            command.ask(DEPOSIT, timeout=0.6)  # two takeovers would have been tried by then


def test_a_sender_does_not_make_a_renamed_type_known(path):
    run_once(built_in, path)
    with renamed.open(path, run=False) as system:
        system.send(Wallet.deposit("alice", Decimal(1)))
    with pytest.raises(InvalidValue, match='name="Old"'):
        renamed.open(path)


def test_a_running_app_goes_on_only_as_a_sender(path, caplog):
    with built_in.open(path) as old:
        old.ask(DEPOSIT)
        capped.open(path).close()
        ticket = old.send(Account.withdraw("alice", Decimal(1)))
        with pytest.raises(inturn.Timeout):
            old.ask(DEPOSIT, timeout=0.3)
        assert "takes no more turns of Account" in caplog.text
        with capped.open(path), pytest.raises(Refused, match="cap"):
            ticket.result()
        built_in.adopt(path)
        old.ask(Account.withdraw("alice", Decimal(1)))


def test_a_command_with_more_does_not_stop_the_process_that_runs_the_store(path):
    with built_in.open(path) as service:
        run_once(as_one_shot(linked), path)
        assert service.ask(DEPOSIT, timeout=20) == 2
    run_once(as_one_shot(linked), path)
    with pytest.raises(InvalidValue, match="audit"):
        built_in.open(path)


def test_a_copy_an_archive_and_a_backup_keep_the_record(path, tmp_path):
    run_once(capped, path)
    imported, backup, copied = (str(tmp_path / name) for name in ("imported", "backup", "copied"))
    export_store(path, tmp_path / "archive")
    import_store(imported, tmp_path / "archive")
    back_up(path, backup)
    unseal_store(backup)
    copy_store(path, copied)
    for url in (imported, backup, copied):
        with pytest.raises(InvalidValue, match="Capped"):
            built_in.open(url).close()
        run_once(capped, url)


@pytest.mark.parametrize("format", [1, 2])
def test_an_older_file_is_guarded_by_what_it_shows(tmp_path, path, format):
    old = shutil.copy(Path(__file__).parents[1] / f"compatibility/format{format}/store.sqlite", tmp_path)
    with pytest.raises(InvalidValue, match=r"lacks the stored types .*Account"):
        renamed.open(old).close()
    run_once(linked, path)
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute("DELETE FROM settings")
        if format == 2:
            db.execute("""INSERT INTO settings VALUES ('last run of Order', '{"classes": ["shop.Rush"]}')""")
    with pytest.raises(InvalidValue, match="Account is run with the link 'audit'") as refused:
        built_in.open(path)
    assert ("the subclass Rush" in str(refused.value)) == (format == 2)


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


def test_the_last_code_to_open_takes_the_turns_until_it_closes(path):
    old, new = shop(10), shop(20)
    with old.open(path) as first:
        assert quote(first, old) == 10
        with new.open(path) as second:
            assert (quote(second, new), quote(first, old)) == (20, 20)
        assert quote(first, old) == 10


def test_old_code_goes_on_once_the_newer_process_is_killed(path, python):
    with (old := shop(10)).open(path) as first:
        process = python(
            "from tests.faults.test_adoption import shop\nwith shop(20).open(path): print('open'); input()"
        )
        assert process.stdout.readline() == "open\n"
        assert quote(first, old) == 20
        process.kill()
        assert quote(first, old) == 10
    assert list(Path(f"{path}-locks").glob("code-*")) == []


def test_a_process_with_the_same_code_does_not_take_over(path, python):
    with (old := shop(10)).open(path) as first:
        process = python(
            "from tests.faults.test_adoption import shop\nwith shop(10).open(path): print('open'); input()"
        )
        assert process.stdout.readline() == "open\n"
        assert not first._engine._loop._ownership._succession.is_superseded()
        assert quote(first, old) == 10


def test_a_turn_under_way_ends_first_and_runs_once(path):
    gate = []
    old, new = shop(10, gate), shop(20, gate)
    with old.open(path) as first:
        slow = first.send(old.actors[0].slowly("coffee"))
        eventually(lambda: gate)
        with new.open(path) as second:
            ticket = second.send(new.actors[0].quote("tea"))
            with pytest.raises(inturn.Timeout):
                ticket.result(timeout=0.3)
            gate[0].set()
            assert (slow.result(), ticket.result(), len(gate)) == (10, 20, 1)


def test_a_one_shot_command_never_takes_over(path):
    old, new = shop(10), shop(20)
    with old.open(path), as_one_shot(new).open(path) as command:
        assert quote(command, new) == 10
