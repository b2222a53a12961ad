"""An older file is migrated as it is opened: whole, in one transaction, and with no other process on it."""

import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from inturn import App, StoreError
from inturn.core.formats import FORMAT
from inturn.engines.sqlite import schema
from inturn.moving import check_store, export_store
from inturn.toolkit import back_up
from tests.cli.conftest import Commands
from tests.faults.actors import Risky, app
from tests.faults.conftest import output

FROZEN = Path(__file__).parents[1] / "compatibility"
OPENINGS = {
    "run": lambda path: App().open(path).close(),
    "send only": lambda path: app.open(path, run=False).close(),
    "backup": lambda path: back_up(path, f"{path}.backup"),
    "export": lambda path: export_store(path, f"{path}.archive"),
    "check": check_store,
}


@pytest.fixture(params=["format1", "format1_files", "format2"])
def old(request, path):
    return shutil.copyfile(FROZEN / request.param / "store.sqlite", path)


def query(path, sql):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        return db.execute(sql).fetchall()


def layout(path):
    """The format, and every table, column, index and trigger."""
    found = {"format": query(path, "PRAGMA user_version")}
    for kind, name, sql in query(path, "SELECT type, name, sql FROM sqlite_master"):
        found[name] = sql.split() if kind == "trigger" else query(path, f"PRAGMA {kind}_xinfo({name})")
    return found


def test_a_migrated_file_has_the_tables_of_a_new_one_and_the_rows_that_it_had(old, tmp_path):
    reads = [
        f"SELECT {', '.join(column[1] for column in query(old, f'PRAGMA table_info({table})'))} FROM {table}"
        for table in ("store", "log", "ids", "actors", "mailbox", "timers", "dead")
    ]
    before = [query(old, sql) for sql in reads]
    for each in (old, tmp_path / "new.db"):
        app.open(each, run=False).close()
    assert layout(old) == layout(tmp_path / "new.db")
    assert [query(old, sql) for sql in reads] == before
    assert check_store(old).problems == []


@pytest.mark.parametrize("opening", OPENINGS)
def test_every_way_to_open_a_file_migrates_it(old, opening):
    OPENINGS[opening](old)
    assert query(old, "PRAGMA user_version") == [(FORMAT,)]


def test_a_migration_that_fails_in_its_last_step_changes_nothing(old, monkeypatch):
    before = layout(old)
    monkeypatch.setattr(schema, "_STEPS", (*schema._STEPS[:-1], "DROP TABLE timers;\nSELECT * FROM missing"))
    with pytest.raises(StoreError, match="no such table"):
        app.open(old)
    assert layout(old) == before


# A process that reads its own store's file loses SQLite's lock on it. Only Linux still shows that process.
@pytest.mark.parametrize("has_lost_its_lock", [False, True][: 1 + (sys.platform == "linux")])
def test_a_file_that_an_older_process_has_open_is_refused_and_untouched(
    old, python, limit, has_lost_its_lock
):
    limit(WAIT_FOR_OTHERS=0)
    older = python(f"""
        import sqlite3
        db = sqlite3.connect(path, isolation_level=None)
        db.execute("PRAGMA journal_mode=WAL")
        db.execute("INSERT INTO runners VALUES ('Old', 'before')")
        if {has_lost_its_lock}:
            open(path, "rb").close()
        print("open")
        sys.stdin.read()
        db.execute("INSERT INTO runners VALUES ('Older', 'after')")
    """)
    assert older.stdout.readline() == "open\n"
    before = [Path(old + end).read_bytes() for end in ("", "-wal")]
    for opening in OPENINGS.values():
        with pytest.raises(StoreError, match="Stop every process that has it open"):
            opening(old)
    assert "Stop every process" in Commands(old)("status", app=None, code=1).stderr
    assert [Path(old + end).read_bytes() for end in ("", "-wal")] == before
    output(older)
    app.open(old, run=False).close()
    assert query(old, "SELECT token FROM runners WHERE type LIKE 'Old%'") == [("before",), ("after",)]


def test_new_processes_that_start_together_all_open_an_older_file(path, python):
    shutil.copyfile(FROZEN / "format1/store.sqlite", path)
    code = """
        import logging, inturn.client.system, inturn.engines.sqlite.engine
        logging.disable()  # the file has types that this App lacks
        print("ready")
        sys.stdin.readline()
        with app.open(path, run=False) as system:
            system.send(Risky.note("a", "hello"))
    """
    processes = [python(code) for _ in range(4)]
    assert [process.stdout.readline() for process in processes] == ["ready\n"] * 4
    for process in processes:
        print(file=process.stdin, flush=True)
    assert [output(process) for process in processes] == [""] * 4
    with app.open(path, run=False) as system:
        assert len(system.mail(Risky, "a")) == 4


def test_an_id_that_format_1_indexed_under_a_wrong_hash_is_found_again(path):
    shutil.copyfile(FROZEN / "format1/store.sqlite", path)
    right = query(path, "SELECT * FROM ids")
    query(path, "UPDATE ids SET hash = 7")
    app.open(path, run=False).close()
    assert query(path, "SELECT * FROM ids") == right != []
