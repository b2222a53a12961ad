"""Fixtures for PostgreSQL: one server for each test process, and a schema for each test."""

import itertools
import os

import pytest

from inturn.testing import Sandbox
from scripts.postgres import Bouncer, Server, program
from tests.postgres.sandbox import PostgresSandbox

_numbers = itertools.count(1)


def need(*programs):
    for name in programs:
        if not program(name):
            (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{name} is not installed")


@pytest.fixture(scope="session")
def postgres_server():
    need("postgres", "initdb")
    with Server(fsync="off", full_page_writes="off", shared_buffers="32MB") as server:
        yield server


@pytest.fixture(scope="session")
def bouncer(postgres_server):
    need("pgbouncer")
    with Bouncer(postgres_server) as bouncer:
        yield bouncer


@pytest.fixture
def new_schema():
    """Gives the name of a schema that does not exist yet."""
    return lambda: f"test_{next(_numbers)}"


@pytest.fixture
def postgres_url(postgres_server, new_schema):
    return postgres_server.url(new_schema())


@pytest.fixture(params=["sandbox", *(["postgres"] if os.environ.get("CI") == "true" else [])])
def sandbox_of(request):
    """Gives a `Sandbox` of an App, or its like on PostgreSQL, where a handler's error is never raised to the test.

    The second takes two minutes for all its tests, so it is used only with CI=true.
    """

    def sandbox(app, **options):
        if request.param == "sandbox":
            return Sandbox(app, **options)
        return PostgresSandbox(app, request.getfixturevalue("postgres_url"))

    return sandbox
