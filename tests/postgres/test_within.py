"""`within=`: a message in the caller's own transaction."""

import asyncio
import contextlib
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
import sqlalchemy
from sqlalchemy import orm
from sqlalchemy.ext import asyncio as sqlalchemy_async

from inturn import IdConflict, InturnError, InvalidValue, StoreError, Timeout
from inturn.moving import export_store, unseal_store
from inturn.testing import Sandbox
from tests.postgres.actors import Book, app

ODD = "100% :name %s 'é\x00\\"


class Undo(Exception):
    pass


def for_sqlalchemy(server):
    return server.url().replace("postgresql", "postgresql+psycopg")


@contextlib.contextmanager
def transaction_of(kind, server):
    if kind.startswith("psycopg"):
        with server.connect(row_factory=psycopg.rows.dict_row) as db, db.transaction() as block:
            yield {"psycopg": db, "psycopg cursor": db.cursor(), "psycopg block": block}[kind]
        return
    engine = sqlalchemy.create_engine(for_sqlalchemy(server), poolclass=sqlalchemy.NullPool)
    if kind == "connection":
        with engine.begin() as connection:
            yield connection
    else:
        session = orm.Session(engine) if kind == "session" else orm.scoped_session(orm.sessionmaker(engine))
        with session.begin():
            yield session


@contextlib.asynccontextmanager
async def async_transaction_of(kind, server):
    if kind == "psycopg":
        async with await psycopg.AsyncConnection.connect(server.url()) as db:
            yield db
    elif kind == "blocking":
        with transaction_of("session", server) as session:
            yield session
    else:
        engine = sqlalchemy_async.create_async_engine(for_sqlalchemy(server), poolclass=sqlalchemy.NullPool)
        begin = engine.begin if kind == "connection" else sqlalchemy_async.async_sessionmaker(engine).begin
        async with begin() as begun:
            yield begun


@pytest.mark.parametrize(
    "kind", ["psycopg", "psycopg cursor", "psycopg block", "session", "scoped", "connection"]
)
def test_a_message_runs_only_if_the_transaction_commits(server, system, kind):
    with pytest.raises(Undo), transaction_of(kind, server) as transaction:
        undone = system.send(Book.add("a", "undone"), within=transaction)
        raise Undo
    with transaction_of(kind, server) as transaction:
        ticket = system.send(Book.add("a", ODD), within=transaction)
        assert system.send_all([Book.add("a", "2"), ("last", Book.add("a", "3"))], within=transaction) == 2
        assert (system.ask(Book.add("a", "first")), ticket.receipt()) == (1, None)
        for wait in (ticket.result, ticket.settled):
            with pytest.raises(Timeout, match="is still open"):
                wait(None)
    with pytest.raises(InturnError, match="was rolled back"):
        undone.result(5)
    assert (system.ticket(Book, "a", "last").result(), undone.receipt()) == (4, None)
    assert system.state(Book, "a").notes == ["first", ODD, "2", "3"]
    assert (ticket.result(), system.ask(Book.add("a", "after the commit"))) == (2, 5)


@pytest.mark.parametrize("kind", ["psycopg", "session", "connection", "blocking"])
def test_so_it_does_with_asyncio(server, url, kind):
    async def later():
        yield "last", Book.add("a", "3")

    async def main():
        async with app.open_async(url) as system:
            with pytest.raises(Undo):
                async with async_transaction_of(kind, server) as transaction:
                    undone = await system.send(Book.add("a", "undone"), within=transaction)
                    await system.send_all([Book.add("a", "undone")], within=transaction)
                    raise Undo
            async with async_transaction_of(kind, server) as transaction:
                ticket = await system.send(Book.add("a", ODD), within=transaction)
                another_task = asyncio.create_task(ticket.result())
                with pytest.raises(Timeout, match="is still open"):
                    await ticket.result(None)
                with pytest.raises(InturnError, match="was rolled back"):
                    await undone.result(5)
                await system.send_all([Book.add("a", "2")], within=transaction)
                await system.send_all(later(), within=transaction)
                if kind != "blocking":
                    with pytest.raises(InvalidValue, match="open_async"):
                        system.sync.send(Book.add("a", "never"), within=transaction)
            await system.ticket(Book, "a", "last").result()
            assert await another_task == 1
            return (await system.state(Book, "a")).notes

    assert asyncio.run(main()) == [ODD, "2", "3"]


DJANGO = """
import asyncio, contextlib, sys
from asgiref.sync import async_to_sync
from django.conf import settings
from django.db import connection, connections, transaction
from inturn import InturnError, InvalidValue
from scripts.postgres import PASSWORD, USER
from tests.postgres.actors import Book, app

url, port = sys.argv[1:]
postgres = {"NAME": "postgres", "USER": USER, "PASSWORD": PASSWORD, "HOST": "127.0.0.1", "PORT": port}
settings.configure(DATABASES={
    "default": {"ENGINE": "django.db.backends.postgresql", **postgres},
    "file": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"},
})

async def from_async_code(note):
    async with app.open_async(url, run=False) as system:
        ticket = await system.send(Book.add("a", note), within=connection)
        with told("is still open"):
            await ticket.result(None)

@contextlib.contextmanager
def told(text):
    try:
        yield
    except InturnError as error:
        print(text in str(error))

with app.open(url) as system:
    with contextlib.suppress(KeyError), transaction.atomic():
        system.send(Book.add("a", "undone"), within=connection)
        async_to_sync(from_async_code)("undone")
        raise KeyError
    with transaction.atomic():
        with told("is still open"):
            system.send(Book.add("a", "100% kept"), within=connections["default"]).result(None)
        with contextlib.suppress(KeyError), transaction.atomic():
            undone = system.send(Book.add("a", "undone with its savepoint"), within=connection)
            raise KeyError
        async_to_sync(from_async_code)("async")
    with told("was rolled back"):
        undone.result(5)
    for wrong in (connections["file"], transaction.atomic(), transaction):
        try:
            system.send(Book.add("a", "never"), within=wrong)
        except InvalidValue as error:
            print("Django's `connection`" in str(error))
    system.drain()
    print(system.state(Book, "a").notes)
"""


def test_so_it_does_with_django(server, url):
    done = subprocess.run(
        [sys.executable, "-c", DJANGO, url, str(server.port)], capture_output=True, text=True
    )
    assert done.stdout.splitlines() == ["True"] * 7 + ["['100% kept', 'async']"], done.stderr


def test_another_thread_waits_for_the_end_of_the_transaction(server, system):
    with ThreadPoolExecutor(1) as pool, server.connect() as db:
        with db.transaction(force_rollback=True):
            ticket = system.send(Book.add("a", "x"), id="x", within=db)
            with pytest.raises(Timeout, match="the transaction that sent it is still open"):
                pool.submit(ticket.result, 0).result()
            waiting = pool.submit(ticket.result)
        assert "was rolled back" in str(waiting.exception())
    assert (system.ask(Book.add("a", "x"), id="x"), ticket.result()) == (1, 1)


def test_a_message_that_is_committed_late_is_not_passed_over(server, system):
    with server.connect() as db, db.transaction():
        late = system.send(Book.add("a", "late"), within=db)
        for _ in range(3):  # each has a higher number
            system.send(Book.add("a", "early")).result()
    assert late.result() == 4


@pytest.mark.parametrize("level", ["read committed", "serializable"])
def test_open_transactions_with_one_id_block_nobody_and_count_once(server, system, level):
    options = f"-c lock_timeout=2s -c default_transaction_isolation={level.replace(' ', chr(92) + ' ')}"
    with (
        server.connect(options=options) as one,
        server.connect(options=options) as other,
        one.transaction(),
        other.transaction(),
    ):
        tickets = [system.send(Book.add("a", "x"), id="same", within=db) for db in (one, other)]
        system.send(Book.add("b", "x"), id="twice", within=one)
        system.send(Book.add("b", "x"), id="twice", within=one)
        assert system.ask(Book.add("a", "x"), id="same", timeout=10) == 1
        assert system.pause(Book, "a", timeout=10) and system.resume(Book, "a", timeout=10)
    with contextlib.suppress(TimeoutError):
        system.drain(5)
    assert [ticket.result() for ticket in tickets] == [1, 1]
    assert [system.state(Book, key).notes for key in "ab"] == [["x"], ["x"]]
    assert system.status().backlog == 0


def test_an_id_of_another_message_is_refused_or_else_kept_as_a_dead_letter(server, system):
    system.ask(Book.add("a", "first"), id="known")
    with server.connect() as db, db.transaction():
        with pytest.raises(IdConflict):
            system.send(Book.add("a", "other"), id="known", within=db)
        system.send(Book.add("a", "loser"), id="raced", within=db)  # the transaction goes on
        system.ask(Book.add("a", "winner"), id="raced")
    system.drain()
    assert [letter.args for letter in system.dead_letters()] == [{"note": "loser"}]
    assert system.ask(Book.add("a", "goes on")) == 3


def test_a_delayed_message_can_be_cancelled_before_any_worker_has_seen_it(server, sender):
    with server.connect() as db, db.transaction():
        ticket = sender.send(Book.add("a", "x"), after=3600, within=db)
    assert (sender.status().timers, ticket.cancel(), sender.status().timers) == (1, True, 0)


def test_a_transaction_on_another_database_is_refused(server, system, schema):
    server.sql(f"CREATE DATABASE {schema}")
    for has_a_store in (False, True):
        if has_a_store:
            app.open(server.url(schema, database=schema)).close()
        with psycopg.connect(server.url(database=schema)) as db:
            try:
                system.send(Book.add("a", "x"), within=db)
            except InvalidValue as error:
                assert "is not on the database of" in str(error)
            else:
                raise AssertionError("it was accepted")
    with app.open(server.url(schema, database=schema), run=False) as other:
        assert other.status().backlog == 0


def test_what_is_no_transaction_is_refused(server, system):
    file = sqlalchemy.create_engine("sqlite://")
    for wrong in ("text", True, sqlalchemy.create_engine(for_sqlalchemy(server)), orm.Session(file)):
        with pytest.raises(InvalidValue, match="takes a psycopg connection"):
            system.send(Book.add("a", "x"), within=wrong)


def test_other_engines_refuse_it_and_name_the_way(server, tmp_path):
    with server.connect() as db, app.open(tmp_path / "store.db") as file, Sandbox(app) as sandbox:
        for system in (file, sandbox):
            with pytest.raises(InvalidValue, match="to_json"):
                system.send(Book.add("a", "x"), within=db)
            assert system.state(Book, "a").notes == []


def test_a_seal_does_not_pass_an_open_transaction(server, url, sender, tmp_path, limit):
    limit(WAIT_FOR_OTHERS=0.1)
    with server.connect() as db:
        with db.transaction():
            sender.send(Book.add("a", "x"), within=db)
            with pytest.raises(StoreError, match="still open"):
                export_store(url, tmp_path / "early", seal=True)
        db.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        with pytest.raises(psycopg.errors.SerializationFailure), db.transaction():
            db.execute("SELECT 1")  # its snapshot is older than the seal
            assert export_store(url, tmp_path / "archive", seal=True).waiting == 1
            sender.send(Book.add("a", "late"), within=db)


def test_a_seal_stops_the_processes_that_have_the_store_open(server, url, system, tmp_path):
    export_store(url, tmp_path / "archive", seal=True)
    with server.connect() as db:
        for within in (None, db):
            with pytest.raises(StoreError, match="is sealed"):
                system.send(Book.add("a", "refused"), within=within)
    assert unseal_store(url)
    assert system.ask(Book.add("a", "x")) == 1
