"""A store of each engine whose code can be changed, for the tests of indexes. AWS is the simulator."""

import math
import sqlite3
import time
from contextlib import closing, suppress
from decimal import Decimal
from itertools import islice

from inturn import Actor, App, Refused, System, handler, moving
from inturn.core.indexes import Indexer, Span, Unfilled
from inturn.engines.aws.dynamodb import entries, items
from tests.simulation.stage import Director, Stage


def shop(*index, version=1, rank=None):
    """One release of a program. `rank` is the default of a field that a later one has added."""

    def negated(state, _):
        return state | {"amount": str(Decimal(state["amount"]).copy_negate())}

    class Base(Actor, name="Item"):
        owner: str | None = None
        amount: Decimal = Decimal(0)
        note: str = ""

        @handler
        def put(self, owner: str | None, amount: Decimal, note: str = "") -> None:
            if note == "refuse":
                raise Refused("refused")
            self.owner, self.amount, self.note = owner, amount, note

    body = {} if rank is None else {"__annotations__": {"rank": int}, "rank": rank}
    keywords = {"version": version, "migrate": negated, "index": [*index]}
    return type(Base)("Item", (Base,), body | {"__module__": __name__}, **keywords)


class Store:
    """`keys_left` is how many more keys the passes may do. They then stop, as at a state that cannot be read."""

    system = None

    def __init__(self, monkeypatch):
        self.keys_left, whole_page = math.inf, Indexer.page

        def page(indexer, filling, records, *, is_last):
            if len(records := [*records]) <= self.keys_left:
                self.keys_left -= len(records)
                return whole_page(indexer, filling, records, is_last=is_last)
            some, self.keys_left = records[: self.keys_left], 0
            step = whole_page(indexer, filling, some, is_last=not some)
            return step._replace(filling=step.filling if some else filling, stopped_at=records[len(some)][0])

        monkeypatch.setattr(Indexer, "page", page)

    def deploy(self, cls, keys_left=math.inf):
        """Run other code from now on. Unless its passes are cut short, wait until its indexes are complete."""
        self.close()
        self.cls, self.keys_left = cls, keys_left
        self.system = self._open(App(cls))
        if keys_left == math.inf:
            self.until(self.is_filled)
        elif cls.__inturn__.indexes:
            self.until(lambda: self.is_filled() or not self.keys_left)
        return cls

    def is_filled(self):
        with suppress(Unfilled):
            for index in self.cls.__inturn__.indexes:
                [*islice(self.system._engine.indexed(Span("Item", index.name, b"", b"", False, 1)), 1)]
            return True
        return False

    def until(self, condition):
        give_up_at = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < give_up_at, "it never happened"
            time.sleep(0.005)

    def put(self, key, owner, amount, note=""):
        with suppress(Refused):
            self.system.ask(self.cls.put(key, owner, Decimal(amount), note))

    def keys(self, **query):
        return [found.key for found in self.system.find(self.cls, **query)]

    def copy(self, target=None):
        """Go on in a copy, where the engine can be copied quickly."""

    def close(self):
        if self.system:
            self.system._engine.close(finish=False)


class File(Store):
    def __init__(self, monkeypatch, folder):
        super().__init__(monkeypatch)
        self._folder, self._count = folder, 0
        self.url = self.new_url()

    def new_url(self):
        self._count += 1
        return str(self._folder / f"{self._count}.db")

    def _open(self, app):
        return app.open(self.url)

    def copy(self, target=None):
        self.close()
        source, self.url = self.url, target or self.new_url()
        moving.copy_store(source, self.url)
        self.deploy(self.cls)

    def places(self):
        with closing(sqlite3.connect(self.url)) as db:
            return [place for (place,) in db.execute("SELECT place FROM entries")]


class Postgres(File):
    def __init__(self, monkeypatch, server, new_schema):
        self._server, self._new_schema = server, new_schema
        super().__init__(monkeypatch, None)

    def new_url(self):
        return self._server.url(self._new_schema())

    def places(self):
        return [
            place for (place,) in self._server.sql(f"SELECT place FROM {self.url.rpartition('=')[2]}.entries")
        ]


class Stack(Store):
    stage = None

    def _open(self, app):
        if self.stage is None:
            self.stage = Stage(app)
        cloud = self.stage.cloud
        cloud.catalog = app._catalog
        cloud.consumers._warm.clear()
        self.stage.let_run()
        self.stage.system = System(Director(self.stage), cloud.catalog)
        return self.stage.system

    def until(self, condition):
        for _ in range(10):
            if condition():
                return
            self.stage.wait(30)
        raise AssertionError("it never happened")

    def places(self):
        found = (item for page in self.stage.table.scan() for item in page)
        return [bytes.fromhex(item["place"]["S"]) for item in found if entries.index_of(items.Key.of(item))]
