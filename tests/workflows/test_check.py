"""`check` tries an App on a store before that code runs it."""

import json
from decimal import Decimal

import pytest

from inturn import Actor, App, Signal, Workflow, handler, workflow
from inturn.moving import check_store
from tests.cli.conftest import Commands
from tests.workflows.actors import Purse


def release(fee=1, field=int, argument=int, signal=int, bug=False):
    class Tally(Actor):
        last: field | None = None

        @handler
        def note(self, value: argument) -> None:
            self.last = value

    class Checkout(Workflow):
        shipped, tip = Signal(), Signal(signal)

        @workflow
        async def run(self) -> None:
            await self.ask(Purse.add("fees", Decimal(fee) / 3))  # which needs a turn's precision
            if bug:
                raise KeyError("oops")
            await self.shipped.wait()

    return App(Purse, Tally, Checkout), Tally, Checkout


same, other_fee = release()[0], release(fee=2)[0]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    app, tally, checkout = release()
    with app.open(path := tmp_path_factory.mktemp("check") / "store.db") as system:
        system.send_all([checkout.run("ended"), checkout.shipped("ended"), tally.note("t", 1)])
        system.send_all([checkout.run("order-17"), checkout.tip("order-17", 5)])
        system.send(tally.note("later", 2), after=3600)
        system.drain()
    with app.open(path, run=False) as system:
        system.send(tally.note("waiting", 3))
    return path


@pytest.mark.parametrize(
    ("change", "stopped", "text"),
    [
        ({}, [], ""),
        ({"fee": 2}, ["order-17"], "step 1 of this run was `ask Purse.add fees`"),
        ({"bug": True}, ["order-17"], "KeyError: 'oops'"),
        ({"signal": list[int]}, ["order-17"], "Expected `array`"),
        ({"field": list[int]}, ["t"], "does not fit Tally"),
        ({"argument": list[int]}, ["later", "waiting"], "message (note) would wait"),
    ],
)
def test_it_names_each_run_state_and_message_that_would_stop_and_changes_nothing(path, change, stopped, text):
    before = path.read_bytes()
    report = check_store(path, app=release(**change)[0])
    assert (report.ok, [each.key for each in report.problems]) == (not stopped, stopped)
    assert all(each.kind == "would_stop" and text in each.text for each in report.problems)
    assert path.read_bytes() == before


def test_an_app_that_lacks_a_type_stops_its_runs_and_messages(path):
    report = check_store(path, app=App(Purse))
    assert [each.key for each in report.problems] == ["order-17", "later", "waiting"]
    assert report.notes == ["This App lacks Checkout, Tally, whose states were not loaded."]


def test_a_renamed_class_is_a_problem_until_it_is_adopted(tmp_path):
    class Count(Actor):
        pass

    with App(Purse).open(path := tmp_path / "store.db") as system:
        system.ask(Purse.add("fees", Decimal(1)))
    assert check_store(path, app=App(Purse, Count)).ok
    (problem,) = check_store(path, app=App(Count)).problems
    assert (problem.kind, problem.type, problem.key) == ("would_stop", "Count", "")
    assert "lacks the stored type Purse" in problem.text
    App(Count).adopt(path)
    assert check_store(path, app=App(Count)).ok


def test_the_command_tries_only_an_app_that_it_is_given(path):
    inturn = Commands(str(path))
    assert "no problems" in inturn("check", app=None).stdout
    assert "no problems" in inturn("check", app=f"{__name__}:same").stdout
    shown = json.loads(inturn("check", "--json", app=f"{__name__}:other_fee", code=1).stdout)
    assert [(each["kind"], each["key"]) for each in shown["problems"]] == [("would_stop", "order-17")]
