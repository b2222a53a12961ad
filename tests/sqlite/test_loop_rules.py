"""A test for each rule that needs the whole engine, with its thread. scripts/removals/embedded.py names them."""

import os
import sqlite3
from contextlib import closing, suppress

import pytest

import inturn
from inturn import StoreError
from inturn.engines.sqlite import database
from tests.sqlite.notes import Connection, Notes, committed, fail_next_commit


@pytest.fixture
def path(tmp_path):
    return str(tmp_path / "store.db")


@pytest.fixture
def during():
    return {}


@pytest.fixture
def app(during, monkeypatch):
    monkeypatch.setattr(database, "Connection", type("Both", (database.Connection, Connection), {}))
    monkeypatch.setattr(Connection, "before", {})
    return inturn.App(Notes, resources=lambda: during)


def test_every_commit_waits_for_the_disk(app, path, during):
    """A test cannot cut the power, so it checks what SQLite is told: 2 is FULL, which syncs at every commit."""

    def settings(db):
        return [db.execute(f"PRAGMA {name}").fetchone()[0] for name in ("synchronous", "fullfsync")]

    with app.open(path) as system:
        during["1"] = lambda _: seen.append(settings(system._engine._loop._db))
        seen = [settings(system._engine._db)]
        system.ask(Notes.add("a", "1"))
    assert seen == [[2, 1], [2, 1]]


def test_a_caller_gets_no_reply_from_a_turn_whose_commit_fails(app, path, during):
    during["1"] = lambda _: fail_next_commit()
    with app.open(path) as system, pytest.raises(StoreError):
        system.ask(Notes.add("a", "1"))


def test_a_state_whose_commit_failed_is_forgotten(app, path, during):
    during["lost"] = lambda _: fail_next_commit()
    with app.open(path) as system:
        with suppress(StoreError):
            system.ask(Notes.add("a", "lost"))
        assert system.ask(Notes.add("a", "kept")) == ["kept"]


@pytest.mark.parametrize("crashed", [True, False], ids=["crash", "clean"])
def test_a_start_is_committed_before_its_turn_only_after_a_crash(app, path, during, crashed):
    with app.open(path, run=False) as system:
        system.send(Notes.add("a", "1"))
    if crashed:
        with closing(sqlite3.connect(path, isolation_level=None)) as db:
            db.execute("INSERT INTO runners VALUES ('Notes', 'a process that died')")
    seen = []
    during["1"] = lambda _: seen.append(committed(path)["starts"])
    with app.open(path) as system:
        system.drain()
    assert seen == [1 if crashed else 0]


def test_a_process_other_than_the_one_that_opened_the_store_is_refused(app, path, monkeypatch):
    child = os.getpid() + 1
    with app.open(path) as system, monkeypatch.context() as patch:
        patch.setattr(os, "getpid", lambda: child)
        with pytest.raises(StoreError, match="forked"):
            system.state(Notes, "a")
