"""A restore repeats outside calls, and each has the key that it had before."""

import random
import shutil
import sqlite3
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from functools import partial
from pathlib import Path
from unittest.mock import patch

import pytest

from inturn import Actor, App, Cron, Pending, Refused, Retry, Signal, StoreError, Workflow, handler, workflow
from inturn.core.moving import Mark
from inturn.engines.aws.dynamodb import move_mark
from inturn.engines.aws.dynamodb.table import put
from inturn.engines.sqlite import database
from inturn.engines.sqlite.engine import SqliteEngine
from inturn.engines.sqlite.moving import FileMover
from inturn.links import ToFunction
from inturn.moving import copy_store, copying, export_store, import_store, unseal_store
from inturn.testing import Sandbox
from inturn.toolkit import back_up
from tests.moving.stacks import Restored, silent
from tests.postgres.sandbox import PostgresSandbox
from tests.postgres.test_tables import psql


class Outside:
    """A provider and a listener. Both act once for each key or id that they are given."""

    def reset(self, seed=0):
        self.random = random.Random(seed)
        self.calls = defaultdict(set)  # what each key or id was used for
        self.is_shaky = False

    def pay(self, key, call):
        self.calls[key].add(call)
        if self.is_shaky and self.random.random() < 0.4:
            raise TimeoutError("it paid, and its answer was lost")

    def hear(self, event):
        self.calls[event.id].add(f"event {event.name} {event.data.get('of') or event.key}")

    @property
    def paid(self):
        assert all(len(calls) == 1 for calls in self.calls.values()), "two calls share a key"
        return Counter(call for (call,) in self.calls.values())


outside = Outside()


class Payout(Actor):
    @handler(blocking=True, retry=Retry(attempts=2, first=20))
    def pay(self, call: str) -> None:
        outside.pay(self.ctx.idempotency_key, call)


class Shop(Actor):
    waiting: dict[str, Pending] = {}

    @handler
    def order(self, name: str) -> None:
        self.send(Shop.ship(self.key, name))
        self.send(Payout.pay(self.key, f"{name} late"), after=100)
        self.ctx.set_timer(name, Shop.ship(self.key, f"{name} timer"), 50)

    @handler
    def ship(self, name: str) -> None:
        for part in "ab":  # the same actor twice, under a key that holds an id of the engine's
            payout = Payout.pay(f"{self.key}/{self.ctx.message_id}", f"{name} {part}")
            self.send(payout, then=Payout.pay("fees", f"{name} {part} fee"))
            self.ctx.publish({"of": f"{name} {part}"})

    @handler
    def request(self, name: str) -> None:
        self.send(Shop.hold(self.key, name), then=Payout.pay(self.key, f"{name} approved"))

    @handler
    def hold(self, name: str) -> Pending:
        self.waiting[name] = self.ctx.defer()
        self.send(Shop.approve(self.key, name), after=30)
        return self.waiting[name]

    @handler
    def approve(self, name: str) -> None:
        self.ctx.resolve(self.waiting.pop(name))

    @handler
    def decline(self) -> None:
        raise Refused("no")

    @handler
    def subscribe(self) -> None:
        self.ctx.set_timer("bill", Shop.bill(self.key), Cron("*/2 * * * *", "UTC"))

    @handler
    def bill(self) -> None:
        self.send(Payout.pay(self.key, f"bill {self.key} {self.ctx._message.due}"))

    @handler
    def other(self) -> None:
        pass


class Instalments(Workflow):
    go = Signal(int)

    @workflow
    async def run(self, number: int = 1) -> None:
        await self.ask(Payout.pay(self.key, f"{self.key} {number} first"))
        await self.go.wait()
        self.send(Payout.pay(self.key, f"{self.key} {number} second"))
        self.ctx.publish({"of": f"{self.key} {number}"}, name="paid")
        await self.sleep(40)
        return self.restart(2) if number == 1 else None


app = App(Shop, Payout, Instalments, links=[ToFunction("Listener", outside.hear, refusals=True)])


def workload(rng):
    """Messages with their ids, and all the calls that they must cause, apart from bills."""
    messages, calls = [], []
    for name in map("n{}".format, range(8)):
        key = rng.choice(["ann", "ben"])
        match rng.choice(["order", "order", "request", "workflow", "decline", "subscribe"]):
            case "order":
                messages.append(Shop.order(key, name))
                parts = [f"{name}{timer} {part}" for timer in ("", " timer") for part in "ab"]
                calls += [f"{name} late", *parts]
                calls += [form.format(part) for part in parts for form in ("{} fee", "event ship {}")]
            case "request":
                messages.append(Shop.request(key, name))
                calls.append(f"{name} approved")
            case "workflow":
                messages += [Instalments.run(name), Instalments.go(name, 1), Instalments.go(name, 2)]
                forms = ("{} {} first", "{} {} second", "event paid {} {}")
                calls += [form.format(name, number) for form in forms for number in (1, 2)]
            case "decline":
                messages.append(Shop.decline(name))
                calls.append(f"event refused {name}")
            case "subscribe":
                messages.append(Shop.subscribe(key))
    return [(f"id-{number}", message) for number, message in enumerate(messages)], calls


def sandbox_on(path, **options):
    """A real file, with a clock that the test moves."""
    db = database.connect(str(path))
    db.execute("PRAGMA synchronous=OFF")
    with patch.object(database, "connect", lambda *_, **__: db):
        return Sandbox(app, raise_errors=False, links=True, **options)


class OnFile:
    def __init__(self, folder, way, closing):
        self.folder, self.closing, self.way = folder, closing, way
        self.system = closing.enter_context(sandbox_on(folder / "live.db"))

    def wait(self, seconds):
        self.system.advance(seconds)

    def back_up(self):
        (export_store if self.way == "archive" else back_up)(
            str(self.folder / "live.db"), str(self.folder / "kept")
        )

    def restore(self):
        path = self.folder / "restored.db"
        if self.way == "archive":
            import_store(path, self.folder / "kept", unseal=True)
        elif self.way == "copy":
            unseal_store(self.folder / "kept")
            copy_store(self.folder / "kept", path)
        else:
            unseal_store((self.folder / "kept").rename(path))
        self.system = self.closing.enter_context(sandbox_on(path, start=self.system.now))


class OnPostgres:
    def __init__(self, server, schema, closing):
        self.server, self.schema, self.closing = server, schema, closing
        self.system = closing.enter_context(PostgresSandbox(app, server.url(schema)))

    def wait(self, seconds):
        self.system.advance(seconds)

    def back_up(self):
        self.dump = self.server.run("pg_dump", "-d", self.server.url(), "-n", self.schema)

    def restore(self):
        now, url = self.system.now, self.server.url(self.schema)
        self.system.close()
        self.server.sql(f"DROP SCHEMA {self.schema} CASCADE")
        psql(self.server.url(), self.dump)
        assert unseal_store(url)
        self.system = self.closing.enter_context(PostgresSandbox(app, url, now))


RESTORED = Mark("sealed", is_backup=True, needs_repair=True)


class OnStack:
    """The table is restored to a point in time. What its queues held is gone, and a repair sends that again."""

    def __init__(self, closing):
        self.closing = closing
        self._deploy()

    def _deploy(self):
        self.stack = Restored(app, is_new=True)
        self.system, self.wait = self.stack.system, self.stack.wait
        self.closing.callback(self.stack.loop.close)

    def back_up(self):
        self.items = [
            dict(item)
            for items in self.stack.cloud.dynamodb._table.partitions.values()
            for item in items.values()
        ]

    def restore(self):
        now = self.system.now
        self._deploy()
        self.wait((now - self.system.now).total_seconds())
        for item in self.items:
            self.stack.table.commit([put(item)])
        move_mark.write(self.stack.table, RESTORED)
        self.stack.losing = False
        self.stack.mover._queues.switch(["MailboxMapping", "DelayMapping"], on=False)  # as a deploy leaves it
        copying.unseal(self.stack.mover, silent)
        self.stack.mover._queues.switch(["MailboxMapping", "DelayMapping"], on=True)


def retry_all(system):
    for dead in list(system.dead_letters()):
        system.retry(dead.type, dead.key, dead.id)


def live(store, messages, rng):
    for id, message in messages:
        # These have no ids, and shift the ids that the engine gives.
        store.system.send_all(Shop.other("ann") for _ in range(rng.randrange(3)))
        store.system.send(message, id)
        store.wait(rng.choice([0, 0, 5, 45, 130]))
        if rng.random() < 0.5:
            retry_all(store.system)


def restore_once(seed, new_store):
    rng = random.Random(seed)
    outside.reset(seed)
    outside.is_shaky = True
    messages, calls = workload(rng)
    kept = rng.randrange(1, len(messages))
    lost = rng.randrange(kept, len(messages) + 1)
    with ExitStack() as closing:
        store = new_store(closing)
        live(store, messages[:kept], rng)
        store.back_up()
        live(store, messages[kept:lost], rng)
        store.wait(rng.choice([0, 300]))
        store.restore()
        # The callers do not know what the backup holds. On a stack, it may lack what they had sent just before.
        live(store, messages, rng)
        outside.is_shaky = False
        for _ in range(3):
            store.wait(150)
            retry_all(store.system)
        store.wait(150)
    paid = outside.paid
    assert [call for call, times in paid.items() if times > 1] == []
    assert sorted(call for call in paid if not call.startswith("bill")) == sorted(calls)


def test_after_a_restore_each_call_is_paid_once(tmp_path):
    for seed in range(12):
        (folder := tmp_path / str(seed)).mkdir()
        way = ("backup", "archive", "copy", "table")[seed % 4]
        restore_once(seed, OnStack if way == "table" else partial(OnFile, folder, way))


def test_after_a_dump_is_restored_each_call_is_paid_once(postgres_server, new_schema):
    restore_once(1, partial(OnPostgres, postgres_server, new_schema()))


def test_a_tick_that_is_new_after_a_restore_has_a_new_key(tmp_path):
    outside.reset()
    with ExitStack() as closing:
        store = OnFile(tmp_path, "backup", closing)
        store.system.send(Shop.subscribe("ann"))
        store.back_up()
        store.wait(3 * 120)
        store.restore()
        store.wait(2 * 120)
    assert list(outside.paid.values()) == [1] * 5


def test_a_handler_that_was_renamed_since_the_backup_is_paid_once(tmp_path):
    def deployed(*names):
        class Payer(Actor):
            @handler(blocking=True, name=names[-1], aliases=names[:-1])
            def pay(self, call: str) -> None:
                outside.pay(self.ctx.idempotency_key, call)

            @handler
            def order(self) -> None:
                self.send(Payer.pay("provider", "a send"))

        class Flow(Workflow):
            @workflow
            async def run(self) -> None:
                await self.ask(Payer.order("ann"))
                await self.ask(Payer.pay("provider", "a step"))

        return App(Payer, Flow), Flow.run("one")

    outside.reset()
    live, kept = str(tmp_path / "live.db"), [str(tmp_path / name) for name in ("one.db", "two.db")]
    deployed("pay")[0].open(live).close()
    for path in kept:
        back_up(live, path)
        unseal_store(path)
    for path, names in zip(
        [live, *kept], (["pay"], ["pay", "charge"], ["pay", "charge", "bill"]), strict=True
    ):
        code, order = deployed(*names)
        with code.open(path) as system:
            system.send(order, id="order-1").settled()
    assert outside.paid == {"a send": 1, "a step": 1}


def test_a_table_that_was_restored_to_the_middle_of_a_commit_stays_sealed():
    with ExitStack() as closing:
        store = OnStack(closing)
        store.system.ask(Shop.other("ann"))
        store.back_up()
        store.items = [item for item in store.items if item["sk"]["S"] != "actor"]
        with pytest.raises(StoreError, match=r"stays sealed\. Shop 'ann'"):
            store.restore()
        assert store.stack.mover.mark() == RESTORED


@contextmanager
def later(**delay):
    ahead = timedelta(**delay) // timedelta(microseconds=1)
    with patch.object(SqliteEngine.clock, "now", lambda: time.time_ns() // 1000 + ahead):
        yield


@pytest.mark.parametrize("engine", ["file", "postgres"])
def test_an_imported_archive_takes_no_turn_until_it_is_unsealed(engine, request, tmp_path):
    outside.reset()
    url = request.getfixturevalue("postgres_url") if engine == "postgres" else tmp_path / "look.db"
    with app.open(tmp_path / "live.db", run=False) as system:
        system.send(Payout.pay("ann", "charge"))
    export_store(tmp_path / "live.db", tmp_path / "archive")
    import_store(url, tmp_path / "archive")
    with app.open(url) as system, pytest.raises(StoreError, match=r"is a backup.*inturn unseal"):
        system.ask(Shop.other("ann"))
    assert (outside.paid, unseal_store(url)) == ({}, True)
    with app.open(url) as system:
        system.drain()
    assert outside.paid == {"charge": 1}


def vacuum_into(store, target):
    db = sqlite3.connect(store)
    db.execute("VACUUM INTO ?", [target])
    db.close()


def test_a_backup_of_an_older_format_is_sealed_as_it_is_upgraded(tmp_path):
    old = shutil.copy(Path(__file__).parents[1] / "compatibility/format2/store.sqlite", tmp_path)
    vacuum_into(old, kept := str(tmp_path / "kept.db"))  # like the backups of that format, it has no WAL
    assert (FileMover(old).mark().stage, FileMover(kept).mark().is_backup) == ("open", True)
    assert unseal_store(kept) and FileMover(kept).mark().stage == "open"


@pytest.mark.parametrize("make", [back_up, vacuum_into], ids=["backup", "vacuum"])
def test_a_backup_takes_no_turn_until_it_is_unsealed(tmp_path, make):
    outside.reset()
    live, kept = str(tmp_path / "live.db"), str(tmp_path / "kept.db")
    with app.open(live) as system:
        system.send(Payout.pay("ann", "charge"), after=3600)
        make(live, kept)
    with pytest.raises(StoreError, match=r"is a backup.*inturn unseal"):
        copy_store(kept, tmp_path / "copy.db")
    assert not (tmp_path / "copy.db").exists()
    with later(hours=2):
        with app.open(kept) as system:
            assert system.status().timers == 1
            with pytest.raises(StoreError, match=r"is a backup.*inturn unseal"):
                system.send(Shop.other("ann"))
        assert outside.paid == {}
        assert unseal_store(kept)
        with app.open(kept) as system:
            system.drain()
    assert outside.paid == {"charge": 1}
    assert not FileMover(kept).mark().is_backup


@pytest.mark.parametrize("to_a_stack", [False, True])
def test_a_copy_that_is_interrupted_at_any_step_leaves_no_empty_store_to_use(tmp_path, to_a_stack):
    with app.open(tmp_path / "old.db") as system:
        system.ask(Shop.other("ann"))
    source, steps = FileMover(str(tmp_path / "old.db")), []

    def look(step, done, total):
        steps.append(step)
        if source.mark().is_sealed:
            assert target.mark().is_importing

    with ExitStack() as closing:
        target = OnStack(closing).stack.mover if to_a_stack else FileMover(str(tmp_path / "new.db"))
        with pytest.raises(KeyboardInterrupt), patch.object(source, "read", side_effect=KeyboardInterrupt):
            copying.copy(source, target, silent)
        assert (source.mark().stage, target.mark().stage) == ("sealed", "importing")
        assert (copying.unseal(source, silent), copying.unseal(target, silent)) == (
            True,
            True,
        )  # the move can be given up
        assert (target.mark().stage, target.is_empty()) == ("open", True)
        assert copying.copy(source, target, look).receipts == 1
        assert target.mark().stage == "open"
    assert len(set(steps)) > 2
