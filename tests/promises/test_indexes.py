"""An index only makes `find` faster: it gives the same answer as a scan, whatever has happened to the store."""

import math
import threading
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from itertools import islice
from random import Random
from typing import Annotated

import pytest

from inturn import App, NotUnderstood
from inturn.engines.postgres.transaction import Transaction
from inturn.toolkit import FromHistory
from tests.promises import indexed
from tests.promises.indexed import shop

BY_AMOUNT, BY_OWNER = ("amount",), ("owner", "amount")
INDEXES = [
    BY_AMOUNT,
    BY_OWNER,
    ("owner", "changed_at"),
    ("note",),
    ("owner", "note"),
    ("owner",),
    ("rank", "amount"),
]
LONG = "é" * 300  # beyond what an entry holds
OWNERS = [None, "", "ann", "ann\0", "bob", LONG, LONG + "x"]
BIG = "9" * 79
AMOUNTS = [
    *map(
        Decimal,
        ["0", "-0.0", "1", "1.00", "10", "-1", "-10", "-1.5", "1E-30", f"{BIG}1", f"{BIG}2", f"-{BIG}1"],
    )
]
NOTES = ["", "a", "a\0", "b", "😀", "\uffff", LONG, LONG + "a", LONG + "b", LONG[:243], LONG[:244], "refuse"]
KEYS = [*"abcdefghijklmn", "a\0", "é", "k" * 500, "k" * 499 + "j", "k" * 501]


@pytest.fixture(params=["file", "postgres", "aws"])
def store(request, monkeypatch, tmp_path):
    if request.param == "postgres":
        made = indexed.Postgres(monkeypatch, *map(request.getfixturevalue, ("postgres_server", "new_schema")))
    else:
        made = indexed.File(monkeypatch, tmp_path) if request.param == "file" else indexed.Stack(monkeypatch)
    yield made
    made.close()


@pytest.fixture
def scans(store, monkeypatch):
    """Call it to get a list that has an item for each scan from then on."""

    def count():
        seen, actors = [], store.system._engine.actors
        monkeypatch.setattr(
            store.system._engine, "actors", lambda *given: seen.append(given) or actors(*given)
        )
        return seen

    return count


def expected(store, changed_at, where, order_by=None, start=None, stop=None):
    """Filter and sort `states`, in plain Python."""
    name = (order_by or "key").removeprefix("-")

    def value(state):
        return changed_at[state.key] if name == "changed_at" else getattr(state, name)

    def matches(state):
        if (start, stop) != (None, None) and value(state) is None:
            return False
        is_within = (start is None or value(state) >= start) and (stop is None or value(state) < stop)
        return is_within and all(getattr(state, field) == wanted for field, wanted in where.items())

    states = filter(matches, store.system.states(store.cls))
    states = sorted(states, key=lambda state: (value(state) is not None, value(state), state.key))
    return [(state.key, vars(state), changed_at[state.key]) for state in states][
        :: -1 if order_by and order_by[0] == "-" else 1
    ]


def in_pages(store, size, **query):
    results, after = [], None
    while page := [*store.system.find(store.cls, **query, limit=size, after=after)]:
        assert len(page) <= (size or math.inf)
        results += [(found.key, vars(found.state), found.changed_at) for found in page]
        after = page[-1].position
    return results


@pytest.mark.parametrize("seed", range(3))
def test_find_is_filtering_and_sorting_the_states(store, seed):
    random = Random(seed)
    changed_at, stored = {}, {}
    releases = [
        {},
        {},
        {"rank": 1},
        {"rank": 2},
        {"rank": 2},
        {"rank": 2, "version": 2},
        {"rank": 2, "version": 2},
    ]
    for release in releases:
        possible = INDEXES if release else INDEXES[:-1]
        index = random.sample(possible, random.choice([0, 2, 4, 5, 5]))
        cls = store.deploy(shop(*index, **release), random.choice([math.inf, math.inf, 3]))
        for key in random.choices(KEYS, k=8):
            if key in stored and random.random() < 0.15:
                store.system.erase(cls, key)
            else:
                store.put(key, random.choice(OWNERS), random.choice(AMOUNTS), random.choice(NOTES))
            turn, state = (
                next(store.system.history(cls, key, newest_first=True)),
                store.system._engine.actor("Item", key).state,
            )
            if state != stored.get(key) or turn.handler != "put":
                changed_at[key], stored[key] = turn.at, state
        if release is releases[3]:
            store.copy()
        values = {
            "owner": OWNERS,
            "amount": AMOUNTS,
            "note": NOTES,
            "changed_at": [*changed_at.values()],
            "key": KEYS,
        }
        values |= {"rank": [1, 2]} if release else {}
        for _ in range(10):
            *equal, order = random.choice([*index, *index, *possible, ("key",), ("amount", "owner")])
            if random.random() < 0.2 and order != "changed_at":
                equal, order = [*equal, order], random.choice([None, order, "note"])
            query = {"where": {name: random.choice(values[name]) for name in equal}}
            if order:
                low, high = sorted(random.choices([each for each in values[order] if each is not None], k=2))
                query |= random.choice([{}, {}, {"start": low}, {"stop": high}, {"start": low, "stop": high}])
                query["order_by"] = random.choice(["", "-"]) + order
            assert in_pages(store, random.choice([1, 3, 7, None]), **query) == expected(
                store, changed_at, **query
            ), query


def test_a_complete_index_answers_without_a_scan(store, scans):
    store.deploy(shop(BY_OWNER, BY_AMOUNT))
    for number, owner in enumerate(["ann", "bob", "ann", "ann"]):
        store.put(f"k{number}", owner, -number, str(number % 2))
    seen = scans()
    assert store.keys(where={"owner": "ann"}, order_by="amount", limit=2) == ["k3", "k2"]
    assert store.keys(where={"owner": "ann", "note": "0"}, order_by="-amount") == ["k0", "k2"]
    assert store.keys(where={"owner": "ann"}) == ["k0", "k2", "k3"]
    assert store.keys(where={"amount": -1}) == store.keys(order_by="amount", start=-1, stop=0) == ["k1"]
    assert not seen
    assert store.keys(where={"note": "1"}) == ["k1", "k3"]
    assert seen


def test_no_key_is_missed_while_a_new_index_is_filled(store):
    store.deploy(shop())
    for number in range(4):
        store.put(f"k{number}", "ann", -number)
    store.deploy(shop(BY_AMOUNT), keys_left=2)
    store.until(lambda: len(store.places()) == 2)
    assert store.keys(order_by="amount") == ["k3", "k2", "k1", "k0"]


def test_no_key_is_missed_after_turns_by_code_without_the_index(store):
    cls = store.deploy(shop(BY_AMOUNT))
    store.put("old", "ann", 1)
    store.deploy(shop(), keys_left=0)
    store.put("new", "ann", 0)
    assert [found.key for found in store.system.find(cls, order_by="amount")] == ["new", "old"]


def test_an_index_that_is_given_up_between_two_pages_is_followed_by_a_scan(store, monkeypatch):
    cls = store.deploy(shop(BY_AMOUNT))
    for number in range(5):
        store.put(f"k{number}", "ann", number)
    read = store.system._engine.indexed

    def two_hits(span):
        yield from islice(read(span), 2)
        raise indexed.Unfilled

    monkeypatch.setattr(store.system._engine, "indexed", two_hits)
    assert [found.key for found in store.system.find(cls, order_by="-amount", limit=4)] == [
        "k4",
        "k3",
        "k2",
        "k1",
    ]


def test_an_index_is_filled_again_when_old_states_read_differently(store):
    store.deploy(shop(BY_AMOUNT))
    store.put("a", "ann", 1)
    store.deploy(shop(BY_AMOUNT, version=2))
    assert store.keys(where={"amount": -1}) == ["a"]
    for rank in (1, 2):
        store.deploy(shop(("rank",), version=2, rank=rank))
        assert store.keys(where={"rank": rank}) == ["a"]


def test_a_field_that_comes_from_the_history_is_indexed(store):
    class Item(shop(), index=[("puts",)]):
        puts: Annotated[int, FromHistory("_count")] = 0

        def _count(self, history):
            self.puts = sum(1 for _ in history)

    store.deploy(shop())
    for key in "aba":
        store.put(key, "ann", 1)
    store.deploy(Item)
    assert store.keys(order_by="puts", start=1) == ["b", "a"]


def test_a_state_that_cannot_be_read_is_an_error_with_an_index_too(store):
    store.deploy(shop(version=2))
    store.put("a", "ann", 1)
    store.deploy(shop(BY_OWNER), keys_left=0)
    with pytest.raises(NotUnderstood, match="has version 2"):
        store.keys(where={"owner": "bob"}, order_by="amount")


def test_an_index_is_given_up_when_an_entry_cannot_be_made(store, monkeypatch):
    store.deploy(shop(BY_AMOUNT))
    monkeypatch.setattr("inturn.core.indexes._place", lambda *_: 1 / 0)
    store.put("a", "ann", 1)
    assert store.keys(order_by="amount") == ["a"]


@pytest.mark.parametrize("later", [[("note",)], []], ids=["same code", "no index"])
def test_an_erase_leaves_no_entry_with_the_old_values(store, later):
    store.deploy(shop(("note",)))
    store.put("a", "ann", 1, "planted")
    assert b"planted" in b"".join(store.places())
    store.deploy(shop(*later), keys_left=0)
    store.system.erase(store.cls, "a")
    assert b"planted" not in b"".join(store.places())
    assert store.keys(where={"note": ""}) == ["a"]


def test_the_entries_of_an_index_that_was_removed_go(store):
    store.deploy(shop(BY_AMOUNT, BY_OWNER))
    for key in "abc":
        store.put(key, "ann", 1)
    store.deploy(shop(BY_OWNER))
    store.put("a", "ann", 2)
    store.until(lambda: len(store.places()) == 3)
    assert store.is_filled()


@pytest.mark.parametrize("store", ["file", "postgres"], indirect=True)
def test_a_copy_fills_its_indexes_although_its_target_was_opened_before(store):
    cls = store.deploy(shop(BY_AMOUNT))
    source, store.url = store.url, store.new_url()
    store.deploy(cls)
    target, store.url = store.url, source
    store.deploy(cls)
    store.put("a", "ann", 1)
    store.copy(target)
    assert store.keys(order_by="amount") == ["a"]


@pytest.mark.parametrize("store", ["file"], indirect=True)
def test_a_loop_that_changes_each_result_ends(store):
    cls = store.deploy(shop(("changed_at",)))
    store.system.send_all(cls.put(f"k{number:02}", None, Decimal(0)) for number in range(70))
    for count, found in enumerate(store.system.find(cls, order_by="changed_at")):
        assert count < 70
        store.put(found.key, "ann", 1)


def test_a_key_with_no_turn_is_found_as_states_lists_it(store):
    cls = store.deploy(shop(("changed_at",)))
    store.put("a", "ann", 1)
    for operation in (store.system.pause, store.system.resume):
        operation(cls, "unused")
        assert store.keys(order_by="-changed_at") == [*store.system.keys(cls)]


def test_an_entry_that_is_behind_its_state_gives_no_wrong_result(store, monkeypatch):
    store.deploy(shop(BY_OWNER))
    for number, key in enumerate("abc"):
        store.put(key, "ann", number)
    engine, spans = store.system._engine, []
    read = engine.indexed
    monkeypatch.setattr(engine, "indexed", lambda span: spans.append([*read(span)]) or spans[-1])
    store.keys(where={"owner": "ann"}, order_by="amount")
    store.put("a", "ann", 9)
    store.put("b", "bob", 1)
    late = [(place, key, engine.actor("Item", key)) for place, key, _ in spans[0]]
    monkeypatch.setattr(engine, "indexed", lambda span: late)
    assert store.keys(where={"owner": "ann"}, order_by="amount") == ["c"]


@pytest.mark.parametrize("store", ["postgres"], indirect=True)
def test_a_pass_waits_for_a_turn_that_does_not_know_of_it(store, postgres_server, monkeypatch):
    old, has_read, may_commit = shop(), threading.Event(), threading.Event()
    commit = Transaction.commit

    def held(transaction, sender):
        if transaction.receipts:
            has_read.set()
            assert may_commit.wait(60)
        return commit(transaction, sender)

    monkeypatch.setattr(Transaction, "commit", held)
    with App(old).open(store.url) as system, ThreadPoolExecutor() as threads:
        asked = threads.submit(system.ask, old.put("a", "ann", Decimal(1)))
        assert has_read.wait(60)
        store.cls = shop(BY_AMOUNT)
        store.system = App(store.cls).open(store.url)
        waiting = "SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
        store.until(lambda: store.is_filled() or postgres_server.sql(waiting))
        may_commit.set()
        asked.result()
    store.until(store.is_filled)
    assert store.keys(order_by="amount") == ["a"]
