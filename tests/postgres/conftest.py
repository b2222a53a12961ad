import contextlib
import subprocess
import sys
import threading

import pytest

from inturn.engines.postgres import limits
from tests.postgres import actors
from tests.postgres.actors import app
from tests.promises.conftest import eventually  # noqa: F401


@pytest.fixture
def server(postgres_server):
    return postgres_server


@pytest.fixture
def schema(new_schema):
    return new_schema()


@pytest.fixture
def url(server, schema):
    return server.url(schema)


@pytest.fixture
def system(url):
    with app.open(url) as system:
        yield system


@pytest.fixture
def sender(url):
    with app.open(url, run=False) as sender:
        yield sender


@pytest.fixture
def limit(monkeypatch):
    def set_limits(**values):
        for name, value in values.items():
            monkeypatch.setattr(limits, name, value)

    return set_limits


@pytest.fixture
def gate():
    """The event that handlers wait for, when they are given the gate "gate"."""
    actors.entered.clear()
    actors.gates["gate"] = event = threading.Event()
    yield event
    event.set()


@pytest.fixture
def start_worker(url):
    with contextlib.ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", "tests.postgres.actors", url, *arguments]
            worker = stack.enter_context(
                subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            )
            stack.callback(worker.kill)
            worker.stdout.readline()
            return worker

        yield start
