"""Indexes on a stack: what they cost, and the races of a pass with turns."""

from decimal import Decimal

import pytest
from msgspec.structs import replace

from inturn import App
from inturn.core.records import SECOND
from inturn.engines.aws.consumer.groups import Consumer
from inturn.engines.aws.consumer.indexing import Indexing
from inturn.engines.aws.dynamodb import entries, items
from inturn.engines.aws.dynamodb.table import delete, put
from inturn.testing.simulation.cloud import SimulatedWorld
from inturn.testing.simulation.lambdas import Environment
from tests.promises.indexed import Stack, shop

BY_AMOUNT = ("amount",)


@pytest.fixture
def store(monkeypatch):
    return Stack(monkeypatch)


def calls(store, monkeypatch, operation):
    """The requests and the answers of the calls from now on."""
    seen, network = [], store.stage.cloud.network
    attempt = network.attempt

    def noted(call):
        answer = attempt(call)
        if call.operation == operation:
            seen.append((call.request, answer))
        return answer

    monkeypatch.setattr(network, "attempt", noted)
    return seen


def old_lambda(store):
    """A warm Lambda with code that has no index. The function makes it take the next delivery."""
    cloud = store.stage.cloud
    old = Consumer(SimulatedWorld(cloud, "lambda"), cloud.settings, App(shop())._catalog)

    def take(key, amount, **script):
        cloud.consumers.concurrency, cloud.consumers._warm[:] = 0, [Environment(old.handle)]
        store.system.send(store.cls.put(key, "ann", Decimal(amount)))
        invocation = store.stage.deliver(**script)
        cloud.consumers._warm.clear()
        store.stage.let_run()
        return invocation

    return take


def test_a_page_reads_only_its_own_actors_and_the_heads_of_the_shards(store, monkeypatch):
    cls = store.deploy(shop(("owner", "amount")))
    store.system.send_all(cls.put(f"k{n}", "ann" if n % 4 else "bob", Decimal(n)) for n in range(120))
    store.system.drain()
    reads, queries = calls(store, monkeypatch, "batch_get_item"), calls(store, monkeypatch, "query")
    page = []
    store.stage.call(
        lambda system: page.extend(system.find(cls, where={"owner": "ann"}, order_by="-amount", limit=3))
    )
    assert [found.key for found in page] == ["k119", "k118", "k117"]
    assert [len(request["RequestItems"]["table"]["Keys"]) for request, _ in reads] == [1, 3]
    assert len(queries) == entries.SHARDS
    assert max(len(answer["Items"]) for _, answer in queries) <= 4


def test_only_an_entry_that_changes_is_written(store, monkeypatch):
    store.deploy(shop())
    commits = calls(store, monkeypatch, "transact_write_items")
    store.put("a", "ann", 1)
    assert [len(request["TransactItems"]) for request, _ in commits] == [2]  # the actor and the receipt
    store.deploy(shop(BY_AMOUNT, ("owner",)))
    commits.clear()
    for owner, amount in (("ann", 1), ("ann", 2), ("bob", 3)):
        store.put("a", owner, amount)
    assert [len(request["TransactItems"]) for request, _ in commits] == [2, 3, 4]


def test_a_full_pack_fits_beside_the_entries(store):
    cls = store.deploy(shop(BY_AMOUNT, ("owner",)))
    store.system.send_all(cls.put("a", "ann", Decimal(n)) for n in range(99))
    store.stage.wait(1)
    assert store.keys(where={"amount": 98}) == ["a"]


def test_a_pass_waits_until_code_without_the_index_knows_of_it(store):
    store.deploy(shop())
    take = old_lambda(store)
    take("a", 1)
    store.cls = shop(BY_AMOUNT)
    store.system = store._open(App(store.cls))
    assert store.keys(order_by="amount") == ["a"]  # this asks for a pass
    store.stage.wait(1)
    take("b", 0)
    store.until(store.is_filled)
    assert store.keys(order_by="amount") == ["b", "a"]


def test_code_without_the_index_gives_it_up_although_it_dies_after_its_commit(store):
    store.deploy(shop(BY_AMOUNT))
    store.put("a", "ann", 1)
    old_lambda(store)("b", 0, commit=["crash_after"])
    assert sorted(store.keys(order_by="amount")) == [*store.system.keys(store.cls)]
    assert not store.is_filled()


def test_a_slow_commit_of_code_without_the_index_gives_it_up(store):
    store.deploy(shop())
    frozen = old_lambda(store)("a", 1, commit=["hold"])
    store.deploy(shop(BY_AMOUNT))
    store.stage.resume(frozen)
    assert store.keys(order_by="amount") == ["a"]


def test_a_pass_does_not_write_an_old_entry_over_a_newer_one(store, monkeypatch):
    store.deploy(shop())
    store.put("a", "ann", 1)
    write = Indexing._put

    def after_a_turn(self, *arguments):
        store.system.send(store.cls.put("a", "ann", Decimal(2)))
        store.stage.loop.sleep(SECOND)
        write(self, *arguments)

    monkeypatch.setattr(Indexing, "_put", after_a_turn)
    store.deploy(shop(BY_AMOUNT))
    assert store.keys(where={"amount": 2}) == ["a"]


def test_an_old_record_is_found_by_the_time_of_its_last_turn(store):
    cls = store.deploy(shop())
    for key in "ba":
        store.put(key, "ann", 1)
    for item in store.stage.table.read(items.actor_key("Item", key) for key in "ab").values():
        actor = items.load_actor(item)
        store.stage.table.commit(
            [put(items.dump_actor(replace(actor, record=replace(actor.record, changed_at=0))))]
        )
    times = [(key, next(store.system.history(cls, key)).at) for key in "ba"]
    for each in (cls, store.deploy(shop(("changed_at",)))):
        assert [
            (found.key, found.changed_at) for found in store.system.find(each, order_by="changed_at")
        ] == times
    store.put("b", "ann", 1, "refuse")
    assert store.keys(order_by="changed_at") == ["a", "b"]


def test_a_restored_table_fills_its_indexes_again(store):
    cls = store.deploy(shop(BY_AMOUNT))
    store.put("a", "ann", 1)
    table = store.stage.table
    # A restore may cut a commit in two, and keep a state without its entry.
    table.commit([delete(entries.entry_key("Item", "a", cls.__inturn__.indexes[0].name))])
    entries.give_up_all(table, store.stage.loop.now)
    assert store.keys(order_by="amount") == ["a"]
    store.until(store.is_filled)
    assert store.keys(order_by="amount") == ["a"]
