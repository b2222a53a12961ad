import time
from decimal import Decimal

import pytest

from inturn.apps import Account
from inturn.core.engine import Engine
from inturn.core.records import SECOND
from inturn.engines.sqlite import store as sqlite_store
from inturn.web import create_app
from tests.web.actors import Note, app
from tests.web.serving import pages, serving


def listed(client, url, member, **query):
    return [[item[member] for item in page] for page in pages(client, url, **query)]


def test_keys_come_in_pages_and_by_prefix(client, system):
    system.send_all(Note.add(key, "x") for key in ["a", "b", "b1", "b2", "b3", "c"])
    system.drain()
    assert listed(client, "/actors/Note", "key", limit=3) == [["a", "b", "b1"], ["b2", "b3", "c"]]
    assert listed(client, "/actors/Note", "key", limit=1, prefix="b") == [["b"], ["b1"], ["b2"], ["b3"]]
    assert listed(client, "/actors/Note", "key", prefix="bb") == [[]]


def test_a_history_comes_in_pages_in_either_order(client, system):
    system.send_all(Note.add("n", str(line)) for line in range(5))
    system.drain()
    assert listed(client, "/history/Note/n", "turn", limit=2) == [[5, 4], [3, 2], [1]]
    assert listed(client, "/history/Note/n", "turn", limit=3, order="oldest") == [[1, 2, 3], [4, 5]]


def test_a_trace_comes_in_pages(client, system):
    system.ask(Account.deposit("a", Decimal(5)))
    system.send(Account.transfer("a", "b", Decimal(2)), id="t").settled()
    assert listed(client, "/traces/Account/a", "handler", id="t", limit=1) == [["transfer"], ["credit"]]


def test_skipping_one_page_of_dead_letters_does_not_shift_the_next(client, system, broken):
    for key in "abc":
        system.send(Note.add_unless(key, "x", str(broken)), id="1")
        system.drain()
    seen = []
    for page in pages(client, "/dead-letters", limit=1):
        for letter in page:
            seen.append(letter["key"])
            system.skip(Note, letter["key"], "1")
    assert seen == ["a", "b", "c"]


def test_what_is_not_there_and_bad_queries(client):
    for url, status in {
        "/actors/Nothing": 404,
        "/actors/Note/unknown": 404,
        "/history/Nothing/n": 404,
        "/tickets/Note/n?id=unknown": 404,
        "/traces/Note/n?id=unknown": 404,
        "/static/unknown.js": 404,
        "/tickets/Note/n": 400,
        "/actors/Note?limit=0": 400,
        "/actors/Note?limit=201": 400,
        "/history/Note/n?after=unknown": 400,
        "/dead-letters?after=x": 400,
    }.items():
        assert client.get(url).json()["status"] == status, url


def test_metrics(client, system, broken):
    client.post("/actors/Note/n/add_unless", json={"line": "x", "broken": str(broken)})
    system.send(Note.add("n", "waits"))
    lines = client.get("/metrics").text.splitlines()
    samples = dict(line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
    for name in (
        "inturn_backlog_messages",
        "inturn_dead_letters",
        "inturn_halted_actors",
        'inturn_http_requests_total{route="call",status="500"}',
        'inturn_http_request_duration_seconds_bucket{le="+Inf",route="call"}',
    ):
        assert float(samples[name]) == 1


@pytest.mark.parametrize("sampled_rows", [10_000, 100])
def test_turns_over_time_are_counted_or_sampled(tmp_path, monkeypatch, sampled_rows):
    start, minute = time.time_ns() // 1000, 0
    monkeypatch.setattr(Engine.clock, "now", lambda: start + minute * 60 * SECOND)
    monkeypatch.setattr(sqlite_store, "_SAMPLED_ROWS", sampled_rows)
    with app.open(tmp_path / "s.db") as system, serving(create_app(system)) as client:
        assert sum(span["turns"] for span in client.get("/inspector/activity").json()["spans"]) == 0
        for minute, turns in [(0, 2000), (100, 300), (129, 600), (130, 100)]:
            system.send_all(Note.add(f"{minute}-{key}", "x") for key in range(turns))
            system.drain()
        system.send(Note.add("later", "is no turn"), after=3600)
        activity = client.get("/inspector/activity").json()

    counts = {index: span["turns"] for index, span in enumerate(activity["spans"]) if span["turns"]}
    assert activity["sampled"] == (sampled_rows == 100)
    assert counts == pytest.approx({29: 300, 58: 600, 59: 100}, abs=11 if activity["sampled"] else 0)
    assert (activity["keys"]["Note"], activity["keys"]["Account"]) == (3000, 0)


def test_a_long_balance_is_read_on_request_and_keeps_its_peak(client, system):
    ones = [Account.deposit("a", Decimal(1))] * 2600
    system.send_all(
        [*ones, Account.deposit("a", Decimal(90000)), Account.withdraw("a", Decimal(90000)), *ones]
    )
    system.drain()
    statement = client.get("/inspector/actor/Account/a").json()["statement"]
    assert (statement["summary"], statement["items"][0]["total"]) == (None, "5200")
    points = client.get("/inspector/actor/Account/a?whole=true").json()["statement"]["summary"]["points"]
    assert len(points) <= 900
    assert (max(int(point["total"]) for point in points), points[-1]["total"]) == (92600, "5200")
