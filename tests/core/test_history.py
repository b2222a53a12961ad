"""A stored state that lacks a `FromHistory` field gets it from its history, in turns and in reads."""

from contextlib import contextmanager
from typing import Annotated

import pytest

from inturn import Actor, Added, App, DefinitionError, NotUnderstood, Refused, StoreError, handler
from inturn.core.catalog import Catalog
from inturn.core.history import completed
from inturn.core.records import SECOND, ActorRecord, Envelope, ReceiptRecord, Wait
from inturn.core.turns import Turns
from inturn.toolkit import FromHistory
from tests.simulation.stage import Stage

completions = []


class OldTill(Actor, name="Till"):
    total: int = 0

    @handler
    def add(self, amount: int) -> int:
        if amount < 0:
            raise Refused("negative")
        self.total += amount
        return self.total


class Till(OldTill, name="Till"):
    largest: Annotated[int, FromHistory("_find_largest")] = 0

    def _find_largest(self, history):
        completions.append(self.key)
        self.largest = max(each.args["amount"] for each in history if each.status == "done")

    @handler
    async def peek(self) -> int:
        return self.largest


class RenamedTill(Till, name="Till", version=2, migrate=lambda state, _: state | {"note": "migrated"}):
    note: str = ""


@pytest.fixture(params=["file", "postgres", "stack"])
def open_with(request, tmp_path):
    """Opens one store with the code of a class."""
    completions.clear()
    if request.param != "stack":
        url = tmp_path / "store.db" if request.param == "file" else request.getfixturevalue("postgres_url")
        yield lambda cls: App(cls).open(url)
        return
    stage = Stage(App(OldTill))
    stage.let_run()

    @contextmanager
    def deploy(cls):
        stage.cloud.catalog.types["Till"] = cls.__inturn__
        yield stage.system

    yield deploy
    stage.loop.close()


@pytest.mark.parametrize("cls", [Till, RenamedTill])
def test_reads_agree_with_turns(open_with, cls):
    with open_with(OldTill) as system:
        system.send_all(OldTill.add("a", amount) for amount in (*range(150), 1))
        system.drain()
    with open_with(cls) as system:
        for _ in range(2):
            read = [system.state(cls, "a"), *system.states(cls), system.describe(cls, "a").state]
            assert [each.largest for each in read] == [149] * 3
            system.ask(cls.add("a", 0))


def test_an_old_state_is_completed_once_before_its_first_turn(open_with):
    with open_with(OldTill) as system:
        system.ask(OldTill.add("old", 7))
    with open_with(Till) as system:
        with pytest.raises(Refused):
            system.ask(Till.add("old", -1))
        system.send_all(Till.add(key, 1) for key in ("old", "new", "new"))
        system.drain()
        assert [system.state(Till, key).largest for key in ("old", "new")] == [7, 0]
    assert completions == ["old"]


OLD = ActorRecord('{"total":5}', turns=1)
MESSAGE = Envelope("Till", "a", "add", '{"amount":1}', 1, "m")


def added(*amounts):
    messages = (Envelope("Till", "a", "add", f'{{"amount":{amount}}}', 1) for amount in amounts)
    return [ReceiptRecord(message, "done", turn) for turn, message in enumerate(messages, 1)]


def test_an_async_handler_gets_the_completed_state(tmp_path):
    with App(OldTill).open(tmp_path / "store.db") as system:
        system.ask(OldTill.add("a", 7))
    with App(Till).open(tmp_path / "store.db") as system:
        assert system.ask(Till.peek("a")) == 7


def test_a_read_uses_no_turn_that_came_after_the_state():
    record = completed(Catalog([]), Till.__inturn__, "a", OLD, lambda *_: added(5, 9))
    assert record.state == '{"total":5,"largest":5}'


def test_a_history_that_cannot_be_read_uses_no_attempt():
    def cut_off(*_):
        yield from added(5)
        raise StoreError("no network")

    turns = Turns(Catalog([Till]), "store", lambda *_: None, read_history=cut_off)
    record, wait = turns.take(OLD, MESSAGE, SECOND)
    assert (type(wait), record.state, record.trouble.failures) == (Wait, OLD.state, 0)
    assert "no network" in record.trouble.reason


def test_a_method_that_fails_is_named():
    with pytest.raises(NotUnderstood, match="completing this Till from its history failed: ValueError"):
        completed(Catalog([Till]), Till.__inturn__, "a", OLD, lambda *_: [])


def test_a_field_that_this_code_lacks_is_kept_and_not_taken_for_a_rename():
    record = ActorRecord('{"total":5,"other":1}', turns=1)
    assert '"other":1' in completed(Catalog([Till]), Till.__inturn__, "a", record, lambda *_: added(5)).state


@pytest.mark.parametrize(
    "marks", [[FromHistory("absent")], [FromHistory("add")], [Added, FromHistory("send")]]
)
def test_a_wrong_mark_is_refused_at_import(marks):
    with pytest.raises(DefinitionError, match="FromHistory"):

        class Wrong(OldTill):
            more: Annotated[int, *marks] = 0
