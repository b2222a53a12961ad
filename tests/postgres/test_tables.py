"""Opening a store, bad input, the schema and its migrations, and the public views."""

import json
import logging
import os
import socket
import subprocess
import traceback
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import psycopg
import pytest
from typer.testing import CliRunner

from inturn import DeadLettered, InturnError, StoreError
from inturn.__main__ import cli
from inturn.core.formats import FORMAT
from inturn.engines.postgres import database
from inturn.engines.postgres import schema as tables
from inturn.moving import check_store, unseal_store
from inturn.toolkit import shown_url
from scripts.postgres import PASSWORD, program
from tests.postgres.actors import Book, app
from tests.postgres.test_workers import outcome

APP = ["--app", "tests.postgres.actors:app"]


def inturn(*arguments, code=0):
    result = CliRunner().invoke(cli, [*map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output


def psql(url, text):
    subprocess.run([program("psql"), "-v", "ON_ERROR_STOP=1", "-qd", url], input=text.encode(), check=True)


@pytest.mark.parametrize(
    ("url", "told"),
    [
        ("postgresql://inturn:wrong-{pw}@{at}/postgres", "password authentication failed"),
        ("postgresql://{at}/postgres?user=inturn&password=wrong-{pw}", "password authentication failed"),
        ("postgresql://nobody:{pw}@{at}/postgres", 'authentication failed for user "nobody"'),
        ("postgresql://inturn:{pw}@{at}/missing", 'database "missing" does not exist'),
        ("postgresql://inturn:{pw}@127.0.0.1:{closed}/postgres", "refused"),
        ("postgresql://inturn:{pw}@127.0.0.1:port/postgres", "port"),
        ("postgresql://inturn:{pw}@{at}/postgres?shema=x", "shema"),
        ("postgresql://inturn:{pw}@{at}/postgres?schema=a;b", "a schema's name"),
        ("postgresql://inturn:{pw}@{at}/postgres?schema=", "a schema's name"),
        (
            "postgresql://inturn:{pw}@{at}/postgres?options=-cdefault_transaction_read_only%3Don",
            "the primary",
        ),
        ("postgresql://inturn:a@{pw}@{at}/postgres", "write @ as %40"),
        ("postgresql://inturn:{pw}/a@{at}/postgres", "write @ as %40"),
        ("postgresql://inturn:{pw}?a@{at}/postgres", "write @ as %40"),
        ("postgresql://127.0.0.1:a/b?{pw}@{at}/postgres", "is not a URL"),
        ("postgresql://inturn:{pw}%zz@{at}/postgres", "% written as %25"),
        ("postgresql://inturn:{pw}@[::1/postgres", "is not a URL"),
        ("postgresql:/inturn:{pw}@{at}/postgres", "postgresql://"),
        ("postgre://inturn:{pw}@{at}/postgres", "postgresql://"),
        ("host=127.0.0.1 password={pw} dbname=postgres", "postgresql://"),
    ],
)
def test_no_error_shows_a_password(server, url, told, caplog, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    caplog.set_level(logging.DEBUG)
    with socket.socket() as closed:  # a port of our own, on which nothing listens
        closed.bind(("127.0.0.1", 0))
        url = url.format(pw=PASSWORD, at=f"127.0.0.1:{server.port}", closed=closed.getsockname()[1])
        with pytest.raises(InturnError) as raised:
            app.open(url)
        code = 1 if isinstance(raised.value, StoreError) else 2
        printed = "".join(inturn(command, "--store", url, code=code) for command in ("status", "check"))
    assert told in str(raised.value)
    assert PASSWORD not in "".join(traceback.format_exception(raised.value)) + printed + caplog.text
    assert os.listdir() == []


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("postgres://ann:pw@db:5432/shop?schema=s", "postgres://ann@db:5432/shop?schema=s"),
        (
            "postgresql://db:5432/shop?user=ann@corp&password=p&w&schema=s",
            "postgresql://db:5432/shop?user=ann@corp&schema=s",
        ),
        (
            "postgresql://ann:pw@a:1,b:2/shop?application_name=a@b",
            "postgresql://ann@a:1,b:2/shop?application_name=a@b",
        ),
        ("postgresql://ann@db:5432/shop", "postgresql://ann@db:5432/shop"),
        ("postgresql:///shop?host=/run/postgresql", "postgresql:///shop?host=/run/postgresql"),
        ("a:/b:c@d.db", "a:/b:c@d.db"),
    ],
)
def test_a_url_is_shown_whole_but_for_its_password(url, shown):
    assert shown_url(url) == shown


def test_no_command_shows_a_password(url, new_schema, server, tmp_path):
    other = server.url(new_schema())
    printed = [
        inturn("ask", "Book", "a", "fail", "--store", url, *APP, code=1),
        inturn("run", "--until-idle", "--store", url, *APP),
        *(inturn("status", "--store", url, *APP, *json) for json in ([], ["--json"])),
        *(inturn("check", "--store", url, *json) for json in ([], ["--json"])),
        inturn("export", tmp_path / "archive", "--store", url),
        inturn("import", tmp_path / "archive", "--store", server.url(new_schema()), "--json"),
        inturn("backup", tmp_path / "backup", "--store", url, code=2),
        inturn("copy", url, other),
        inturn("copy", url, other, "--json"),
        inturn("copy", other, other, code=2),
        inturn("send", "Book", "a", "fail", "--store", url, *APP, code=1),
        inturn("run", "--store", url, *APP, code=1),  # it is sealed
        inturn("unseal", "--store", url),
    ]
    assert [text for text in printed if PASSWORD in text] == []
    assert f"--store 'postgresql://inturn@127.0.0.1:{server.port}/postgres?schema=" in printed[2]


def test_reading_a_mistyped_schema_makes_no_store(server, url, schema):
    assert "there is no store at postgresql://" in inturn("status", "--store", url, code=2)
    assert not server.sql("SELECT 1 FROM pg_namespace WHERE nspname = %s", schema)


def test_a_schema_with_other_tables_and_a_narrow_encoding_are_refused(server, url, schema):
    server.sql(f"CREATE SCHEMA {schema}; CREATE TABLE {schema}.store (name text)")
    with pytest.raises(StoreError, match="has other tables"):
        app.open(url)
    server.sql(f"CREATE DATABASE {schema} ENCODING LATIN1 TEMPLATE template0")
    with pytest.raises(StoreError, match="needs UTF8"):
        app.open(server.url(database=schema))


def test_a_role_that_may_not_make_tables_works_after_the_printed_sql(server, schema, tmp_path):
    server.sql(f"CREATE ROLE {schema} LOGIN PASSWORD '{PASSWORD}'")
    url = server.url(schema, user=schema)
    with pytest.raises(StoreError, match=f"permission denied.*inturn schema --schema {schema} --role ROLE"):
        app.open(url)
    psql(server.url(), inturn("schema", "--schema", schema, "--role", schema))
    with app.open(url) as system:
        system.send(Book.tell("a", "b", "x")).settled()
        system.ask(Book.slow("a", ""))
        system.erase(Book, "a")
    assert check_store(url).ok
    assert json.loads(inturn("schema", "--json"))["format"] == FORMAT


def test_a_schema_that_was_renamed_is_refused(server, url, schema, new_schema):
    app.open(url).close()
    server.sql(f"ALTER SCHEMA {schema} RENAME TO {(aside := new_schema())}")
    app.open(url).close()  # the old functions would now use these tables
    with pytest.raises(StoreError, match=f"was made as the schema {schema},"):
        app.open(server.url(aside), run=False).close()


def test_many_open_a_new_store_at_once(server, url, monkeypatch, eventually):
    def once_another_has_come(*arguments):
        making.append(1)
        eventually(lambda: len(making) > 1 or server.sql("SELECT 1 FROM pg_locks WHERE NOT granted"))
        return steps(*arguments)

    making, steps = [], tables.steps
    monkeypatch.setattr(tables, "steps", once_another_has_come)
    with ThreadPoolExecutor(6) as pool:
        opened = [pool.submit(lambda: app.open(url).close()) for _ in range(6)]
    assert [each.exception() for each in opened] == [None] * 6


def test_tables_of_a_newer_format_are_refused(server, url, schema, system):
    server.sql(f"UPDATE {schema}.store SET format = format + 1")
    for use in (lambda: app.open(url), lambda: system.ask(Book.add("a", "x")), lambda: check_store(url)):
        with pytest.raises(StoreError, match=f"has format {FORMAT + 1}.*Upgrade inturn"):
            use()
    assert not server.sql(f"SELECT FROM {schema}.known")


def test_an_older_format_is_migrated_in_steps_with_no_worker_on_it(server, url, schema, monkeypatch):
    steps = {FORMAT + 1: "CREATE TABLE added (n int);", FORMAT + 2: "INSERT INTO added VALUES (1 / 0);"}
    with app.open(url) as old:
        old.ask(Book.add("a", "kept"))
        with monkeypatch.context() as newer:
            newer.setattr(tables, "FORMAT", FORMAT + 1)
            newer.setattr(database, "FORMAT", FORMAT + 1)
            newer.setattr(tables, "step", steps.get)
            with pytest.raises(StoreError, match="is in use"):
                app.open(url)
    monkeypatch.setattr(tables, "step", steps.get)
    for module in (tables, database):
        monkeypatch.setattr(module, "FORMAT", FORMAT + 2)
    with pytest.raises(StoreError, match="division by zero"):
        app.open(url)
    assert server.sql(f"SELECT format, to_regclass('{schema}.added') FROM {schema}.store") == [(FORMAT, None)]
    steps[FORMAT + 2] = "INSERT INTO added VALUES (1);"
    assert "CREATE TABLE added" in inturn("schema", "--schema", schema, "--since", FORMAT)
    with app.open(url) as system:
        assert system.ask(Book.add("a", "new")) == 2
    assert server.sql(f"SELECT format, n FROM {schema}.store, {schema}.added") == [(FORMAT + 2, 1)]


def test_a_restored_dump_is_sealed(server, url, schema):
    with app.open(url, run=False) as system:
        system.send(Book.add("a", "waits"), id="waits")
    server.sql(f"CREATE DATABASE {schema}")
    psql(server.url(database=schema), server.run("pg_dump", "-d", server.url(), "-n", schema))
    restored = server.url(schema, database=schema)
    with app.open(restored) as system:
        with pytest.raises(StoreError) as refused:
            system.send(Book.add("a", "x"))
        assert "is a backup" in str(refused.value)
        assert system.ticket(Book, "a", "waits").receipt().status == "waiting"
        assert unseal_store(restored)
        assert system.ask(Book.add("a", "x")) == 2


def test_keys_ids_and_values_may_hold_nul_and_sort_by_code_point(server, schema):
    has_icu = server.sql("SELECT 1 FROM pg_collation WHERE collname = 'en-x-icu'")
    icu = bool(has_icu) and server.sql("SELECT current_setting('server_version_num')::int >= 150000")[0][0]
    server.sql(f"CREATE DATABASE {schema} TEMPLATE template0 {'LOCALE_PROVIDER icu ICU_LOCALE en' * icu}")
    keys = [
        "\x00",
        "\x00\x01",
        "\x01",
        "\x01\x00",
        "\x01\x01",
        "\x01\x02",
        "\x02",
        "B",
        "a",
        "a\x00",
        "a%s",
        "b'\\",
        "é",
    ]
    with app.open(server.url(database=schema)) as system:
        messages = [(key, Book.tell(key, key, f"{key}\\u0000")) for key in reversed(keys)]
        assert outcome(system.send_all, messages) == len(keys)
        system.drain()
        assert [(book.key, book.notes) for book in system.states(Book)] == [
            (k, [f"{k}\\u0000"]) for k in keys
        ]
        assert list(system.keys(Book, after="\x00", prefix="\x01")) == keys[2:6]
        assert [len([*system.ticket(Book, key, key).trace()]) for key in keys] == [2] * len(keys)
        with psycopg.connect(server.url(database=schema)) as db:
            shown = db.execute("SELECT state -> 'notes' ->> 0 FROM inturn.states ORDER BY key").fetchall()
            assert shown == [(key.replace("\x00", "\ufffd") + "\\u0000",) for key in keys]
            assert len(db.execute("SELECT * FROM inturn.history").fetchall()) == 2 * len(keys)
        system.erase(Book, "\x00")
        assert [receipt.status for receipt in system.history(Book, "\x00")] == ["erased", "erased", "done"]


def test_the_views_show_states_and_history_and_cannot_be_written(server, schema, system):
    system.ask(Book.add("a", "x"), id="1")
    changed_at = system.ticket(Book, "a", "1").receipt().at
    system.pause(Book, "b")
    with pytest.raises(DeadLettered):
        system.ask(Book.fail("a"), id="2")
    assert server.sql(f"SELECT * FROM {schema}.states") == [("Book", "a", {"notes": ["x"]}, changed_at)]
    first, second = server.sql(f"SELECT * FROM {schema}.history ORDER BY turn")
    assert first == ("Book", "a", 1, "1", "add", {"note": "x"}, "done", 1, changed_at)
    assert (second[6], second[7]["error"], second[8] <= datetime.now(UTC)) == (
        "dead",
        "ValueError: failed",
        True,
    )
    for view in ("states", "history"):
        with pytest.raises(psycopg.Error, match="cannot delete from view"):
            server.sql(f"DELETE FROM {schema}.{view}")


def test_a_check_finds_a_missing_receipt_and_repairs_a_line_that_nothing_runs(server, url, schema):
    with app.open(url) as system:
        system.send_all((str(n), Book.add("a", "x")) for n in range(3))
        system.ask(Book.add("b", "x"))
        system.drain()
    with app.open(url, run=False) as sender:
        sender.send(Book.add("b", "y"), id="y")
        sender.send(Book.add("b", "z")).cancel()  # which moves both to the line
    server.sql(f"DELETE FROM {schema}.receipts WHERE id = '1'; UPDATE {schema}.actors SET wake = NULL")
    assert [(problem.kind, problem.key) for problem in check_store(url, repair=True).problems] == [
        ("missing_receipt", "a"),
        ("stalled", "b"),
    ]
    with app.open(url) as system:
        assert system.ticket(Book, "b", "y").result(10) == 2
