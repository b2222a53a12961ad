"""The two ways in which a test reaches into the SQLite engine: its limits, and the statements that it runs."""

import sqlite3

import pytest

from inturn.engines.sqlite import database, limits


class DiskError(sqlite3.OperationalError):
    pass


class Faults:
    """Calls functions around the statements of every connection that is opened from now on.

    `before` and `after` map the start of a statement to a function of the connection and the parameters.
    """

    def __init__(self):
        self.before, self.after = {}, {}

    def once_before(self, start, function):
        def once(db, parameters):
            del self.before[start]
            function()

        self.before[start] = once

    def fail_next_commit(self):
        def fail():
            raise DiskError

        self.once_before("COMMIT", fail)


@pytest.fixture
def faults(monkeypatch):
    hook = Faults()

    def call(functions, db, sql, parameters):
        for start, function in [*functions.items()]:
            if sql.startswith(start):
                function(db, parameters)

    class Hooked(sqlite3.Connection):  # it lies under the guards of the engine's own class
        def execute(self, sql, parameters=()):
            call(hook.before, self, sql, parameters)
            cursor = super().execute(sql, parameters)
            call(hook.after, self, sql, parameters)
            return cursor

    monkeypatch.setattr(database, "Connection", type("Connection", (database.Connection, Hooked), {}))
    return hook


@pytest.fixture
def limit(monkeypatch):
    """Sets limits for this test, as in `limit(CYCLE_BYTES=0)`."""

    def change(**values):
        for name, value in values.items():
            monkeypatch.setattr(limits, name, value)

    return change
