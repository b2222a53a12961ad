"""What is built on the engine: the store's record of its App, links, an outbox, files and the inspector."""

import json
import sqlite3
import threading
import time
from decimal import Decimal
from typing import Annotated

import pytest
from pydantic import AfterValidator, BaseModel, Field, SecretStr, field_validator

from inturn import Actor, App, InvalidValue, handler
from inturn.apps import Account
from inturn.apps import app as books
from inturn.engines.postgres.loop import Loop
from inturn.links import ToFunction, ToTopic
from inturn.links.incoming import Incoming, to_messages
from inturn.moving import unseal_store
from inturn.toolkit import as_one_shot
from inturn.web import create_app
from tests.faults.test_adoption import quote, shop
from tests.postgres import actors
from tests.postgres.actors import Book, Purse, app
from tests.postgres.test_tables import inturn, psql
from tests.postgres.test_workers import has
from tests.web.serving import serving


def test_an_app_with_less_is_refused_until_it_is_adopted_on_postgres(url):
    heard = []
    with App(Account, links=[ToFunction("Feed", heard.append)]).open(url) as system:
        system.ask(Account.deposit("a", Decimal(1)))
        system.drain()
        with as_one_shot(App(Account)).open(url) as command:  # it leaves the turns to the App that runs
            command.ask(Account.deposit("a", Decimal(1)))
            system.drain()
    assert [event.name for event in heard] == ["moved"] * 2
    for less in (App(Account), as_one_shot(App(Account)), App(Book)):
        with pytest.raises(InvalidValue, match="inturn adopt"):
            less.open(url)
    App(Account).open(url, run=False).close()
    assert len(App(Account).adopt(url)) == 1
    with App(Account).open(url) as system:
        assert system.ask(Account.deposit("a", Decimal(1))) == 3


def test_a_worker_yields_to_a_fuller_app_and_to_newer_code(server, url, new_schema, monkeypatch):
    def never_looks(loop, db):
        """A look for work would tell it too. Here only its cycles can."""
        if loop not in blind:
            return looks(loop, db)
        loop._has_news, loop._look_at = False, time.monotonic() + 60
        blind[loop].set()
        return False

    def without_looks(system):
        blind[loop := system._engine._loop] = threading.Event()
        assert blind[loop].wait(60)
        return system

    heard, blind, looks = [], {}, Loop._is_time_to_sweep
    monkeypatch.setattr(Loop, "_is_time_to_sweep", never_looks)
    fuller = App(Account, links=[ToFunction("Feed", heard.append)])
    with without_looks(App(Account).open(url)) as less, fuller.open(url):
        for _ in range(5):
            less.ask(Account.deposit("a", Decimal(1)))
        less.drain()
    assert len(heard) == 5
    old, new, url = shop(1), shop(2), server.url(new_schema())
    with without_looks(old.open(url)) as first:
        with new.open(url):
            assert [quote(first, old) for _ in range(5)] == [2] * 5
        assert quote(first, old) == 1


def test_a_worker_that_loses_a_type_during_a_job_goes_on_with_the_others(url, system, gate, eventually):
    class Fuller(Book, name="Book"):
        pass

    system.send(Book.slow("a", "gate"))
    eventually(lambda: actors.entered)
    second = system.send(Book.add("a", "second"))
    eventually(lambda: not system._engine._query("SELECT 1 FROM inbox"))
    with App(Fuller).open(url):
        eventually(lambda: "Book" not in system._engine._loop._runner.types)
        gate.set()
        assert has(second)
    assert system.ask(Purse.credit("p", 1)) is None


def test_a_restored_dump_is_not_taken_for_its_source(server, url, schema):
    old, new, restored = shop(1), shop(2), server.url(schema, database=schema)
    with old.open(url) as source:
        server.sql(f"CREATE DATABASE {schema}")
        psql(server.url(database=schema), server.run("pg_dump", "-d", server.url(), "-n", schema))
        with new.open(restored):
            assert source.send(source.actor_types["Price"].quote("a")).result(5) == 1
            unseal_store(restored)
            with (
                server.connect(dbname=schema) as db,
                pytest.raises(InvalidValue, match="not on the database"),
            ):
                source.send(source.actor_types["Price"].quote("a"), within=db)
        with new.open(restored, run=False) as copy:
            assert copy.status().backlog == 0


def test_a_file_is_applied_once_and_audited(url, tmp_path):
    rows = ["id,type,account,amount,to", "1,deposit,ann,10,", "2,transfer,ann,7,ben", "3,transfer,ben,5,cy"]
    (file := tmp_path / "ledger.csv").write_text("\n".join(rows))
    inturn("ledger", "apply", file, "--store", url, "--dry-run")
    assert "Made a new store" in inturn("ledger", "apply", file, "--store", url)
    inturn("ledger", "apply", file, "--store", url)
    inturn("ledger", "audit", "--store", url)
    with books.open(url, run=False) as system:
        assert {account.key: account.balance for account in system.states(Account)} == {
            "ann": 3,
            "ben": 2,
            "cy": 5,
        }


def test_the_inspector_reads_its_pages(system):
    system.send_all([Book.tell("a", "b", "x"), Book.fail("c"), Purse.credit("p", 1)])
    system.drain()
    with serving(create_app(system)) as client:
        for path in ("app", "activity", "search?text=a", "actor/Book/a", "actor/Book/c"):
            assert client.get(f"/inspector/{path}").status_code == 200, path
        assert "inturn_dead_letters 1" in client.get("/metrics").text
        shown = client.get("/inspector/activity").json()
    assert (shown["keys"], sum(span["turns"] for span in shown["spans"])) == ({"Book": 3, "Purse": 1}, 4)


class Login(BaseModel):
    user_name: str = Field(alias="userName")
    password: SecretStr
    tries: int = 3

    @field_validator("user_name")
    @classmethod
    def with_domain(cls, name):
        return f"{name}@shop"


class Door(Actor):
    @handler
    def enter(self, login: Login, fee: Decimal, note: str = "none") -> list[str]:
        return [login.user_name, login.password.get_secret_value(), str(fee), note]

    @handler(public=True)
    def knock(self, times: int) -> None: ...


def test_a_message_is_the_same_after_an_outbox(tmp_path):
    doors, message = App(Door), Door.enter("é\x00", Login(userName="ann", password="pw"), Decimal("1.50"))
    outbox = sqlite3.connect(":memory:")
    (text,) = outbox.execute("SELECT ?", [message.to_json()]).fetchone()
    outbox.close()
    with doors.open(tmp_path / "store.db") as system:
        for each in (
            doors.message(text),
            doors.message(json.dumps(json.loads(text), sort_keys=True)),
            message,
        ):
            assert system.ask(each, id="same") == ["ann@shop", "pw", "1.50", "none"]
    knock = Door.knock("a", 2)
    assert to_messages(Incoming(id="1", body=knock.to_json()), "", None, doors._catalog) == [("1", knock)]


def test_a_link_to_aws_is_refused_and_not_left_silent(postgres_url):
    with pytest.raises(InvalidValue, match="the links Events, so on PostgreSQL their events would be lost"):
        App(Account, links=[ToTopic("Events")]).open(postgres_url).close()


def positive(amount):
    if amount <= 0:
        raise ValueError("it is not positive")
    return amount


class Line(BaseModel):
    count: Annotated[int, AfterValidator(positive)]


class Till(Actor):
    @handler
    def sell(self, lines: list[Line], paid: Annotated[int, AfterValidator(positive)]) -> None:
        pass


@pytest.mark.parametrize("number", ["17", "23"])
def test_validators_judge_the_text_of_an_outbox(number):
    text = Till.sell("a", [Line(count=17)], 23).to_json()
    assert App(Till).message(text).to_json() == text
    with pytest.raises(InvalidValue, match="it is not positive"):
        App(Till).message(text.replace(number, "-1"))


@pytest.mark.parametrize(
    "change",
    [{"id": "x"}, {"type": "Gone"}, {"handler": "gone"}, {"args": {}}, {"args": {"note": 1}}, {"key": ""}],
)
def test_text_that_is_no_message_is_refused(change):
    for text in (json.dumps(json.loads(Book.add("a", "x").to_json()) | change), "{", b"\xff"):
        with pytest.raises(InvalidValue):
            app.message(text)
