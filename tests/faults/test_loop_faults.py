"""Faults on the SQLite engine's own threads: in logging, in starting a thread, in a commit, and in the loop."""

import logging
import os
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest

import inturn
from inturn import DeadLettered, StoreError, Timeout
from inturn.engines.local import logs
from inturn.engines.sqlite.loop import Loop
from tests.faults.conftest import eventually
from tests.faults.hostile import ERRORS
from tests.sqlite.notes import Notes, committed


@pytest.fixture
def during():
    return {}


@pytest.fixture
def app(during):
    return inturn.App(Notes, resources=lambda: during)


@pytest.fixture
def on_log(monkeypatch):
    return lambda function: monkeypatch.setattr(logging.getLogger("inturn"), "filters", [function])


def raises(make):
    def function(*_):
        raise make()

    return function


@pytest.mark.parametrize("add", [Notes.add, Notes.add_slowly], ids=["plain", "blocking"])
def test_a_logging_filter_that_raises_stops_nothing(app, path, during, on_log, capsys, add):
    with app.open(path) as system:
        for name, error in ERRORS.items():
            on_log(raises(error))
            during["1"] = raises(KeyError)
            with pytest.raises(DeadLettered, match="KeyError"):
                system.ask(add(name, "1"))
        assert system.ask(Notes.add("good", "2")) == ["2"]
    assert capsys.readouterr().err.count("inturn (logging failed)") == len(ERRORS)


def test_what_cannot_be_logged_goes_to_standard_error(on_log, capsys):
    on_log(raises(AssertionError))
    logs.log(logging.ERROR, "%s is full", "the disk")
    assert "the disk is full" in capsys.readouterr().err


def test_a_logging_handler_that_uses_the_store_does_not_make_the_loop_wait_for_itself(
    app, path, on_log, faults
):
    with app.open(path) as system:
        on_log(lambda record: system.send(Notes.add("log", "line")))
        faults.once_before("INSERT INTO actors", raises(TypeError))
        with pytest.raises(StoreError):
            system.ask(Notes.add("a", "1"))
        assert system.ask(Notes.add("a", "2")) == ["2"]


def test_a_blocking_turn_waits_when_no_thread_can_be_started(app, path, monkeypatch):
    with app.open(path) as system:
        with monkeypatch.context() as patch:
            patch.setattr(threading.Thread, "start", raises(lambda: RuntimeError("can't start new thread")))
            ticket = system.send(Notes.add_slowly("a", "1"))
            assert system.ask(Notes.add("b", "2")) == ["2"]
            eventually(lambda: "waits for a thread" in system.describe(Notes, "a").why_waiting)
        assert ticket.result() == ["1"]


def test_a_message_that_breaks_every_commit_becomes_a_dead_letter_and_no_other_does(app, path, faults):
    faults.before["INSERT INTO actors"] = lambda db, values: (
        '["poison"]' in str(values) and raises(TypeError)()
    )
    with app.open(path, run=False) as system:
        tickets = [system.send(Notes.add(note, note)) for note in ("before", "poison", "after")]
        with app.open(path) as runner, suppress(Timeout):
            runner.drain(timeout=20)
        assert [ticket.receipt().status for ticket in tickets] == ["done", "dead", "done"]


def test_every_commit_waits_for_the_disk(app, path, during):
    """A test cannot cut the power, so it checks what SQLite is told: 2 is FULL, which syncs at every commit."""

    def settings(db):
        return [db.execute(f"PRAGMA {name}").fetchone()[0] for name in ("synchronous", "fullfsync")]

    with app.open(path) as system:
        during["1"] = lambda _: seen.append(settings(system._engine._loop._db))
        seen = [settings(system._engine._db)]
        system.ask(Notes.add("a", "1"))
    assert seen == [[2, 1], [2, 1]]


def test_a_caller_gets_no_reply_from_a_turn_whose_commit_fails(app, path, during, faults):
    during["1"] = lambda _: faults.fail_next_commit()
    with app.open(path) as system, pytest.raises(StoreError):
        system.ask(Notes.add("a", "1"))


def test_a_state_whose_commit_failed_is_forgotten(app, path, during, faults):
    during["lost"] = lambda _: faults.fail_next_commit()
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


def test_if_the_loop_dies_its_callers_get_an_error_and_another_process_takes_over(app, path, monkeypatch):
    def gather_and_die(self, *args, real=Loop._gather):
        if pending := real(self, *args):
            raise SystemExit
        return pending

    with app.open(path) as system:
        system.ask(Notes.add("a", "1"))
        loop = system._engine._loop
        monkeypatch.setattr(loop, "_gather", gather_and_die.__get__(loop))
        eventually(lambda: fails(lambda: system.ask(Notes.add("b", "any"), timeout=10)))
        assert fails(lambda: system.send(Notes.add("a", "never")))
        with app.open(path) as other:
            assert other.ask(Notes.add("a", "2")) == ["1", "2"]


def test_a_caller_who_waits_for_a_result_learns_that_the_loop_has_died(app, path, monkeypatch):
    with app.open(path) as system, ThreadPoolExecutor() as pool:
        ticket = system.send(Notes.add("a", "1"), after=3600)
        waiting = pool.submit(fails, lambda: ticket.result(timeout=60))
        assert system.ask(Notes.add("b", "2")) == ["2"]
        monkeypatch.setattr(system._engine._loop, "_gather", raises(SystemExit))
        assert waiting.result()


def test_the_run_command_exits_when_its_store_is_gone(python, path):
    runner = python("""
        from inturn.__main__ import cli
        cli(["run", "--store", path])
    """)
    assert "running" in runner.stderr.readline()
    os.rename(path, f"{path}.moved")
    assert runner.wait(60) == 1
    assert "renamed, replaced or deleted" in runner.stderr.read()


def fails(call):
    try:
        call()
    except StoreError as error:
        assert "has died of SystemExit" in str(error)
        return True
    except Timeout:
        raise AssertionError("the caller got no answer") from None
    return False
