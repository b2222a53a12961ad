"""A fault at any step around a turn is that message's failure, or is harmless. Other keys go on.

The AWS engine runs in the simulator, where a test shares its process with the handlers.
"""

import logging
import sys
import time
from functools import partial
from types import SimpleNamespace

import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import SpanProcessor, TracerProvider

import inturn
from inturn.core.outcomes import load_failure
from inturn.core.records import NEW_ACTOR, ActorRecord, Envelope
from inturn.core.turns import Turns
from inturn.engines.aws.world import World
from inturn.engines.local import logs
from inturn.testing import Faults, Simulation
from tests.faults.hostile import ERRORS, Subject, Value, app, armed, at, fired, resources

# An error here may only mean that the code is too old or too new, so the message may wait instead of failing.
LOADING = ["loading the arguments", "loading the state"]
RUNNING = ["making the actor", "resources", "handler", "refusal"]
ENCODING = ["encoding the reply", "encoding the state", "encoding a send"]


@pytest.fixture(autouse=True)
def disarm(monkeypatch):
    # A logger that pytest cannot find. It keeps log records, and these errors would break its report.
    monkeypatch.setattr(logs, "_logger", logging.Logger("inturn"))
    yield
    armed.clear()


@pytest.fixture(params=["sqlite", "postgres", "aws"])
def play(request, tmp_path):
    """Calls `work(system, sleep)` on an engine."""
    app = inturn.App(Subject, resources=resources)  # a new one, since resources are built only once

    def in_this_process(work):
        url = tmp_path / "store.db" if request.param == "sqlite" else request.getfixturevalue("postgres_url")
        with app.open(url) as system:
            work(system, time.sleep)

    def on_aws(work):
        simulation = Simulation(app, seed=1, faults=Faults(kinds=[]))
        simulation.run(partial(work, sleep=simulation.sleep), allow_dead_letters=True)

    return on_aws if request.param == "aws" else in_this_process


def outcome(system, sleep, ticket):
    for _ in range(20_000):
        if (receipt := ticket.receipt()) and receipt.status != "waiting":
            return receipt.status
        if "understands" in (system.describe(Subject, ticket.key).why_waiting or ""):
            return "waits for code"
        sleep(0.002)
    return "stuck"


def fail_beside_a_good_key(step, handler, allowed, system, sleep):
    for number, (name, error) in enumerate(ERRORS.items(), 1):
        key = f"bad {name}"
        system.ask(Subject.prepare(key, "loading the state"))
        armed[step] = error
        fired.clear()
        bad = system.send(handler(key, Value("loading the arguments")))
        good = system.send(Subject.count("good"))
        assert outcome(system, sleep, good) == "done", name
        assert outcome(system, sleep, bad) in allowed, name
        assert step in fired
        armed.clear()
        assert good.result() == number


@pytest.mark.parametrize(
    "handler", [Subject.work, Subject.work_slowly, Subject.work_async], ids=["plain", "blocking", "async"]
)
@pytest.mark.parametrize("step", LOADING + RUNNING + ENCODING)
def test_a_fault_in_a_turn_fails_that_message_and_other_keys_go_on(play, step, handler):
    allowed = ["dead", "waits for code"] if step in LOADING else ["dead"]
    play(partial(fail_beside_a_good_key, step, handler, allowed))


def take(step, error, record=NEW_ACTOR, on_error=lambda message, error: None):
    """Take one turn with no engine. Returns its result, or the name of the error that got out."""
    message = Subject.work("bad", Value())
    armed[step] = error
    try:
        turns = Turns(app._catalog, "store", on_error)
        return turns.take(
            record, Envelope(message.type, message.key, message.handler, message._args, 0, "1"), 0
        )
    except BaseException as escaped:
        return None, type(escaped).__name__


@pytest.mark.parametrize("name", ERRORS)
def test_any_error_becomes_a_dead_letter_that_names_its_class(name):
    _, receipt = take("handler", ERRORS[name])
    assert getattr(receipt, "status", receipt) == "dead"
    kind = type(ERRORS[name]()).__name__
    assert kind in load_failure(receipt.result).error


def test_an_error_in_a_migration_leaves_the_state_as_it_was():
    old = ActorRecord('{"turns":3}', version=1, turns=3)
    for error in ERRORS.values():
        after, result = take("migration", error, old)
        assert not isinstance(result, str)
        assert (after.state, after.version) == (old.state, 1)


def test_a_send_that_cannot_be_stored_fails_its_own_turn():
    assert take("encoding a send", None)[1].status == "dead"


def test_an_error_in_on_error_changes_nothing():
    for error in ERRORS.values():
        armed["on_error"] = error
        _, receipt = take("handler", KeyError, on_error=lambda message, error: at("on_error"))
        assert getattr(receipt, "status", receipt) == "dead"
        assert load_failure(receipt.result).error == "KeyError"


def test_a_log_line_that_cannot_be_written_on_aws_is_harmless(monkeypatch):
    def write(text):
        raise AssertionError("this got out")

    monkeypatch.setattr(sys, "stdout", SimpleNamespace(write=write))
    assert World().log("a line") is None


class BrokenProcessor(SpanProcessor):
    def on_start(self, span, parent_context=None):
        at("starting a span")

    def on_end(self, span):
        at("ending a span")


@pytest.fixture
def tracer(monkeypatch):
    provider = TracerProvider(shutdown_on_exit=False)
    provider.add_span_processor(BrokenProcessor())
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: provider)


@pytest.mark.parametrize("step", ["starting a span", "ending a span"])
def test_a_tracer_that_raises_is_harmless(play, tracer, step):
    play(partial(fail_beside_a_good_key, step, Subject.work, ["done"]))


def test_a_turn_keeps_its_result_when_its_span_cannot_start(tracer):
    _, receipt = take("starting a span", SystemExit)
    assert getattr(receipt, "status", receipt) == "done"
