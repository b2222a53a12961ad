"""Faults on the SQLite engine's own threads: in logging, in starting a thread, in a commit, and in the loop."""

import logging
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

import inturn
from inturn import DeadLettered, StoreError, Timeout
from inturn.engines.sqlite import logs, rows
from inturn.engines.sqlite.loop import Loop
from tests.faults.conftest import eventually
from tests.faults.hostile import ERRORS
from tests.sqlite.notes import Notes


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
    app, path, on_log, monkeypatch
):
    with app.open(path) as system:
        on_log(lambda record: system.send(Notes.add("log", "line")))
        with monkeypatch.context() as patch, pytest.raises(StoreError):
            patch.setattr(rows, "actor_row", raises(TypeError))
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


def test_a_message_that_breaks_every_commit_becomes_a_dead_letter_and_no_other_does(app, path, monkeypatch):
    def actor_row(address, seq, record, real=rows.actor_row):
        return real(address, seq, record) + (() if "poison" not in record.state else raises(TypeError)())

    with app.open(path, run=False) as system:
        tickets = [system.send(Notes.add(note, note)) for note in ("before", "poison", "after")]
        monkeypatch.setattr(rows, "actor_row", actor_row)
        with app.open(path) as runner, suppress(Timeout):
            runner.drain(timeout=20)
        assert [ticket.receipt().status for ticket in tickets] == ["done", "dead", "done"]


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
