"""The examples of the guides to Django, SQLAlchemy and an outbox, run as their readers run them."""

import contextlib
import os
import runpy
import signal
import socket
import sqlite3
import subprocess
import sys
from decimal import Decimal
from pathlib import Path
from uuid import uuid4

import httpx
import pytest

from inturn import apps
from scripts.postgres import PASSWORD, USER

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


@pytest.fixture
def database(server, schema):
    server.sql(f"CREATE DATABASE {schema}")
    return schema


@pytest.fixture
def in_the_shop(server, database):
    """The options of a process that runs in the Django example."""
    where = {"PGHOST": "127.0.0.1", "PGPORT": str(server.port), "PGDATABASE": database}
    who = {"PGUSER": USER, "PGPASSWORD": PASSWORD, "DJANGO_SETTINGS_MODULE": "shop.settings"}
    return {"cwd": EXAMPLES / "django_shop", "env": os.environ | where | who}


@pytest.mark.parametrize(
    "command",
    [
        "manage.py runserver ADDRESS",
        "-m gunicorn --no-control-socket --workers 2 --bind ADDRESS shop.wsgi",
        "-m gunicorn --no-control-socket --workers 2 --threads 2 --preload --bind ADDRESS shop.wsgi",
    ],
    ids=["runserver", "gunicorn", "preload"],
)
def test_the_django_shop(server, database, in_the_shop, eventually, command):
    def sql(statement):
        with server.connect(dbname=database) as db:
            return db.execute(statement).fetchall()

    def is_up():
        assert web.poll() is None
        with contextlib.suppress(httpx.TransportError):
            return client.get(f"/orders/{uuid4()}").status_code == 404

    def buy():
        def place(total):
            return client.post(f"{order}/place", data={"buyer": "ann", "total": total}).status_code

        order = f"/orders/{uuid4()}"
        assert [place("4"), place("4")] == [202, 202]  # a second click
        eventually(lambda: client.get(order).json()["status"] != "placed")
        assert [place("4"), place("5")] == [202, 409]
        return client.get(order).json()["status"]

    subprocess.run([sys.executable, "manage.py", "migrate", "--run-syncdb"], check=True, **in_the_shop)
    assert sql("SELECT to_regnamespace('inturn')") == [(None,)]  # a command does not open the store
    with apps.app.open(server.url(database=database), run=False) as sender:
        deposit = sender.send(apps.Account.deposit("ann", Decimal(10)))
        with socket.create_server(("127.0.0.1", 0)) as probe:
            address = f"127.0.0.1:{probe.getsockname()[1]}"
        arguments = [sys.executable, *command.replace("ADDRESS", address).split()]
        with (
            subprocess.Popen(arguments, start_new_session=True, **in_the_shop) as web,
            httpx.Client(base_url=f"http://{address}", timeout=60, trust_env=False) as client,
        ):
            try:
                deposit.result(60)  # before any request
                eventually(is_up)
                assert [buy(), buy(), buy()] == ["paid", "paid", "declined"]
                assert sender.state(apps.Account, "shop").balance == 8
                if "gunicorn" in command:
                    web.terminate()
                    assert (web.wait(60), sql("SELECT * FROM inturn.workers")) == (0, [])  # each has closed
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(web.pid, signal.SIGKILL)


HANDLERS = """
import sys, django, psycopg
from asgiref.sync import sync_to_async
from django.conf import settings
from django.db import connection
from inturn import Actor, App, InturnError, handler

settings.DATABASES["default"]["CONN_MAX_AGE"] = eval(sys.argv[2])
django.setup()

def session():
    with connection.cursor() as cursor:
        return cursor.execute("SELECT pg_backend_pid()").fetchone()[0]

class Reader(Actor, max_attempts=2):
    @handler
    def plain(self) -> int:
        return session()

    @handler(blocking=True)
    def blocking(self) -> int:
        return session()

    @handler
    async def awaited(self) -> int:
        return await sync_to_async(session)()

with App(Reader).open(sys.argv[1], threads=1) as system, psycopg.connect(autocommit=True) as db:
    kept = system.ask(Reader.blocking("a")) == system.ask(Reader.blocking("a"))
    print("kept" if kept else "closed")
    for read in (Reader.plain, Reader.blocking, Reader.awaited):
        db.execute("SELECT pg_terminate_backend(%s, 10000)", [first := system.ask(read("a"))])
        print(system.ask(read("a")) != first)
"""


@pytest.mark.parametrize(("age", "between_turns"), [("0", "closed"), ("None", "kept")])
def test_a_handler_gets_over_a_broken_connection_of_django(in_the_shop, tmp_path, age, between_turns):
    command = [sys.executable, "-c", HANDLERS, tmp_path / "store.db", age]
    done = subprocess.run(command, capture_output=True, text=True, **in_the_shop)
    assert done.stdout.split() == [between_turns, "True", "True", "True"], done.stderr


def test_the_sqlalchemy_example(server, database):
    url = server.url(database=database).replace("postgresql", "postgresql+psycopg")
    command = [sys.executable, EXAMPLES / "with_sqlalchemy.py", url, url]
    assert subprocess.check_output(command, text=True).split() == ["9.50", "19.00"]


def test_an_outbox_sends_once_although_its_relay_is_interrupted(tmp_path):
    example = runpy.run_path(EXAMPLES / "outbox.py")
    with contextlib.closing(sqlite3.connect(":memory:")) as db, apps.app.open(tmp_path / "a.db") as system:
        db.executescript(example["TABLES"])
        example["sell"](db, Decimal(1))
        db.execute("CREATE TRIGGER crash BEFORE DELETE ON outbox BEGIN SELECT RAISE(ABORT, 'crash'); END")
        with pytest.raises(sqlite3.IntegrityError):
            example["relay"](db, system)
        db.execute("DROP TRIGGER crash")
        for price in (10, 100):
            example["sell"](db, Decimal(price))
            example["relay"](db, system)
        system.drain()
        assert system.state(apps.Account, "shop").balance == 111
