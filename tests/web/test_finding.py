"""Finding keys and watching one, over HTTP and from the command line."""

import json
import signal
import time
from decimal import Decimal

import pytest

from inturn import App
from inturn.web import create_app
from inturn.web.exchange import DEADLINE
from tests.cli.conftest import Commands
from tests.promises.findable import Purchase
from tests.web.serving import pages, serving


@pytest.fixture
def system(tmp_path):
    with App(Purchase).open(tmp_path / "store.db") as system:
        for number in range(5):
            system.ask(Purchase.place(f"p/{number}", "ann" if number else "bob", Decimal(10 - number)))
        yield system


def events(lines):
    return (json.loads(line.removeprefix("data: ")) for line in lines if line.startswith("data: "))


def test_the_list_of_keys_takes_a_query(client):
    query = {"where": ["customer=ann", "due=null"], "order_by": "total", "start": "7", "limit": 2}
    found = [*pages(client, "/actors/Purchase", **query)]
    assert [[item["key"] for item in page] for page in found] == [["p/3", "p/2"], ["p/1"]]
    assert {"changed_at", "turns", "state"} <= found[0][0].keys()
    for bad in ("where=total", "where=total=x", "where=x=1", "stop=1", "order_by=lines", "order_by=total&after=p/1",
                "where=total=1&where=total=2", "order_by=total&prefix=p"):  # fmt: skip
        assert client.get(f"/actors/Purchase?{bad}").status_code == 400, bad


def test_the_command_takes_the_same_query(system, tmp_path):
    inturn, query = Commands(str(tmp_path / "store.db")), ["find", "Purchase", "--where", "customer=ann"]
    first = inturn.json(*query, "--order-by", "-total", "--limit", 3)
    assert [(found["key"], found["state"]["total"]) for found in first] == [
        ("p/1", "9"),
        ("p/2", "8"),
        ("p/3", "7"),
    ]
    assert inturn(*query, "--order-by", "-total", "--after", first[-1]["position"]).stdout.startswith(
        "'p/4': {"
    )
    assert "it has customer, status" in inturn(*query, "--order-by", "sum", code=2).output


def test_changes_come_as_events_until_the_store_closes(client, system):
    with client.stream("GET", "/watch/Purchase/p/1") as answer:
        assert answer.headers["content-type"].startswith("text/event-stream")
        states = events(answer.iter_lines())
        assert next(states)["status"] == "new"
        system.ask(Purchase.pay("p/1"))
        assert next(states)["status"] == "paid"
        system.close()
        assert [problem["status"] for problem in states] == [503]
    assert client.get("/watch/Nothing/p").status_code == 404


def test_a_reader_who_leaves_is_watched_no_longer(client, system):
    assert client.head("/watch/Purchase/p/1").status_code == 200
    with client.stream("GET", "/watch/Purchase/p/1") as answer:
        next(events(answer.iter_lines()))
    give_up_at = time.monotonic() + 30
    while system._engine.watcher._count:
        assert time.monotonic() < give_up_at
        time.sleep(0.01)


def test_the_events_end_when_the_server_is_told_to_stop(client):
    class Server:
        should_exit = True

        def handle_exit(self, *_):
            pass

    before = signal.signal(signal.SIGTERM, Server().handle_exit)
    try:
        assert len([*events(client.get("/watch/Purchase/p/1").text.splitlines())]) == 1
    finally:
        signal.signal(signal.SIGTERM, before)


def test_a_lambda_says_that_it_cannot_stream(system):
    app = create_app(system)

    async def in_a_function(scope, receive, send):
        await app(scope | {DEADLINE: time.monotonic() + 20}, receive, send)

    with serving(in_a_function) as client:
        answer = client.get("/watch/Purchase/p/1")
    assert (answer.status_code, "cannot stream" in answer.json()["detail"]) == (501, True)
