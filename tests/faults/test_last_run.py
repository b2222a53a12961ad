"""A store that was run with links or a subclass is not run without them unnoticed."""

import sqlite3
from contextlib import closing
from decimal import Decimal

import pytest

import inturn
from inturn import Refused, handler
from inturn.app import as_default
from inturn.apps import Account
from inturn.apps import app as built_in
from inturn.links import ToFunction
from tests.cli.conftest import Commands
from tests.faults.conftest import eventually

events = []


class Capped(Account, name="Account"):
    @handler
    def withdraw(self, amount: Decimal) -> Decimal:
        raise Refused("cap")


def listen(event):
    events.append(event)


linked = inturn.App(*built_in.actors, links=[ToFunction("audit", listen)])
capped = inturn.App(Capped)
DEPOSIT = ("ledger", "deposit", "alice", "5000")


@pytest.fixture
def command(path):
    events.clear()
    return Commands(path)


def run_once(app, path):
    with app.open(path) as system:
        system.ask(Account.deposit("alice", Decimal(1)))
        system.drain()


def alices_messages(path):
    with built_in.open(path, run=False) as system:
        return len([*system.history(Account, "alice"), *system.mail(Account, "alice")])


@pytest.mark.parametrize(
    ("app", "named"), [(linked, "the link 'audit'"), (capped, f"the class {__name__}.Capped")]
)
def test_a_command_without_the_app_is_refused_and_stores_nothing(command, path, app, named):
    run_once(app, path)
    for words in (DEPOSIT, ("run", "--until-idle"), ("ask", "Account", "alice", "deposit", "amount=5000")):
        assert f"last run with {named}" in command(*words, app=None, code=2).stderr
    assert alices_messages(path) == 1
    assert "alice" in command("ledger", "balances", app=None).stdout


def test_a_command_with_the_app_publishes(command, path, caplog):
    run_once(linked, path)
    command(*DEPOSIT, app=f"{__name__}:linked")
    assert (len(events), caplog.text) == (2, "")


def test_a_command_without_the_app_leaves_the_turns_to_it_while_it_runs(command, path):
    with linked.open(path):
        command(*DEPOSIT, app=None)
        eventually(lambda: events)


def test_a_command_without_the_app_does_not_take_over_when_the_app_stops(path):
    with linked.open(path) as real, as_default(built_in).open(path) as default:
        real.close()
        ticket = default.send(Account.deposit("alice", Decimal(1)))
        with pytest.raises(inturn.Timeout):
            ticket.result(timeout=0.6)  # two takeovers would have been tried by then


def test_a_command_that_waits_to_take_over_notices_an_app_that_ran_meanwhile(path, caplog):
    with built_in.open(path) as first, as_default(built_in).open(path):
        with closing(sqlite3.connect(path, isolation_level=None, timeout=60)) as db:
            db.execute("""INSERT INTO settings VALUES ('last run of Account', '{"links": ["audit"]}')""")
        first.close()
        eventually(lambda: "the link 'audit', which the built-in App lacks" in caplog.text)
        with linked.open(path) as real:
            real.ask(Account.deposit("alice", Decimal(1)))
            eventually(lambda: events)


def test_an_app_that_is_named_may_have_less_and_is_warned_once(command, path, caplog):
    run_once(linked, path)
    assert (
        "the link 'audit', which this App lacks"
        in command(*DEPOSIT, app="inturn.apps:app").stderr + caplog.text
    )
    caplog.clear()
    command(*DEPOSIT, app=None)
    assert not caplog.text


def test_open_warns_when_a_base_class_replaces_its_subclass(path, caplog):
    run_once(capped, path)
    run_once(capped, path)
    assert not caplog.text
    run_once(built_in, path)
    assert "Capped, which this App lacks" in caplog.text


def test_open_warns_when_another_process_takes_the_turns_with_less(path, caplog):
    with built_in.open(path), linked.open(path):
        assert "is being run by another process, without the link 'audit'" in caplog.text


def test_the_links_of_a_file_with_no_record_are_known_from_its_events(command, path):
    run_once(linked, path)
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute("DELETE FROM settings")
    assert "the link 'audit'" in command(*DEPOSIT, app=None, code=2).stderr
