"""A format 1 file becomes format 2 when nothing else has it open, and is used as format 1 until then."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from inturn import App, Timeout
from tests.promises.deferring import Desk

app = App(Desk)


@pytest.fixture
def path(tmp_path):
    path = shutil.copyfile(
        Path(__file__).parents[1] / "compatibility/format1/store.sqlite", tmp_path / "old.db"
    )
    query(path, "PRAGMA journal_mode=WAL")
    return path


@pytest.fixture
def older_process(path):
    with closing(sqlite3.connect(path)) as db:
        db.execute("SELECT * FROM store").fetchall()
        yield db


def query(path, sql):
    with closing(sqlite3.connect(path)) as db:
        return db.execute(sql).fetchall()


def test_an_upgraded_file_has_the_tables_of_a_new_one_and_the_rows_that_it_had(path, tmp_path):
    rows = query(path, "SELECT * FROM log")
    for each in (path, tmp_path / "new.db"):
        app.open(each, run=False).close()
        assert query(each, "PRAGMA user_version") == [(2,)]

    def tables(file):
        names = query(file, "SELECT type, name FROM sqlite_master ORDER BY name")
        return [(name, query(file, f"PRAGMA {kind}_info({name})")) for kind, name in names]

    assert tables(path) == tables(tmp_path / "new.db")
    assert query(path, "SELECT * FROM log") == rows


def test_a_file_that_is_open_elsewhere_stays_format_1_and_works(path, older_process):
    with app.open(path) as system:
        wave = [("n", Desk.note("a", "x"))]
        assert [answer.replayed for answer in system.run_waves([wave, wave])] == [False, True]
        assert system.state(Desk, "a").heard == ["x"]
    assert query(path, "PRAGMA user_version") == [(1,)]


def test_a_turn_that_needs_format_2_waits_for_the_upgrade_and_says_so(path, older_process):
    with app.open(path) as system:
        ticket = system.send(Desk.delegate_work("a", "b", "/nowhere"), id="w")
        system.ask(Desk.note("c", "others go on"))
        assert "Stop every other process" in (system.describe(Desk, "a").why_waiting or "")
        with pytest.raises(Timeout):
            ticket.result(0.01)
    older_process.close()
    with app.open(path) as system:
        system.ticket(Desk, "a", "w").settled()
        assert system.state(Desk, "a").heard == ["done worked"]


def test_an_id_that_was_indexed_under_a_wrong_hash_is_a_replay_after_the_upgrade(path, older_process):
    with app.open(path) as system:
        system.ask(Desk.note("a", "once"), id="pay")
    with older_process:
        older_process.execute("UPDATE ids SET hash = 7 WHERE seq = (SELECT seq FROM log WHERE id = 'pay')")
    older_process.close()
    with app.open(path) as system:
        system.ask(Desk.note("a", "once"), id="pay")
        assert system.state(Desk, "a").heard == ["once"]
