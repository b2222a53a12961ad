"""Pause, resume, cancel, erase and prune from the command line and over HTTP."""

import os
import time
from functools import partial

from starlette.testclient import TestClient

from inturn.testing import Sandbox
from inturn.web import create_app
from tests.promises.lifetime import Payout, Person, app, linked


def test_the_commands(local):
    inturn, json = (partial(run, app="tests.promises.lifetime:app") for run in (local, local.json))
    with app.open(local.url) as system:
        system.ask(Person.note("a", "x"), id="ran")
    assert "is paused" in inturn("pause", "Person", "a").stdout
    assert json("pause", "Person", "a") == {"type": "Person", "key": "a", "paused": True, "changed": False}
    with app.open(local.url) as system:
        system.send(Person.note("a", "y"), id="waits")
    assert "1 paused" in inturn("status").stdout
    assert "it is paused" in inturn("state", "Person", "a").stdout
    assert "Resume it" in inturn("erase", "Person", "a", "--yes", code=2).stderr
    assert json("cancel", "Person", "a", "waits")["cancelled"]
    assert "its turn came first" in inturn("cancel", "Person", "a", "ran", code=1).stderr
    assert "nothing is known" in inturn("cancel", "Person", "a", "typo", code=2).stderr
    assert json("resume", "Person", "a")["changed"]
    assert "cancelled" in inturn("history", "Person", "a").stdout
    assert "Add --yes" in inturn("erase", "Person", "a", code=2).stderr
    assert json("erase", "Person", "a", "typo", "--yes")["unused"] == ["typo"]
    assert "erased" in inturn("history", "Person", "a").stdout
    assert json("prune") == {"pruned": {"Person": 0}}
    assert "no actor type" in inturn("pause", "Persons", "a", code=2).stderr


def test_skip_takes_a_message_that_keeps_failing(local):
    with linked.open(local.url) as system:
        system.send(Payout.pay("p"), id="pay")
        while "has failed" not in (system.describe(Payout, "p").why_waiting or ""):
            time.sleep(0.01)
    (result,) = local.json("dead-letters", "skip", "Payout", "p", "pay", app="tests.promises.lifetime:linked")
    assert (result["id"], result["status"]) == ("pay", "skipped")


def test_a_send_with_a_bad_flag_makes_no_store(local):
    message = "Person", "a", "note", "text=x"
    for command, *flags in (
        ("send", "--id", ""),
        ("send", "--after", "nan"),
        ("send", "--after", "1e12"),
        ("ask", "--id", "inturn:1"),
    ):
        local(command, *message, *flags, app="tests.promises.lifetime:app", code=2)
        assert not os.path.exists(local.url)


def test_the_routes():
    with Sandbox(app) as system:
        client = TestClient(create_app(system, token="t", hosts=["*"]), headers={"Authorization": "Bearer t"})
        post = partial(client.post, json={})
        call = partial(client.post, "/actors/Person/a/b/note", json={"text": "x"})
        assert call(headers={"Idempotency-Key": "ran"}).status_code == 200
        assert post("/pause/Person/a/b").json() == {"paused": True, "changed": True}
        assert client.get("/actors/Person/a/b").json()["paused"]
        system.send(Person.note("a/b", "y"), id="waits")
        assert post("/erase/Person/a/b").status_code == 409
        assert [post(f"/cancel/Person/a/b?id={id}").json()["cancelled"] for id in ("waits", "ran")] == [
            True,
            False,
        ]
        assert client.get("/tickets/Person/a/b?id=waits").json()["status"] == "cancelled"
        assert post("/resume/Person/a/b").json() == {"paused": False, "changed": True}
        assert post("/erase/Person/a/b").json() == {"erased": True}
        repeat = call(headers={"Idempotency-Key": "ran"})
        assert (repeat.status_code, repeat.json()["code"]) == (422, "erased")
        assert post("/prune").json() == {"pruned": {"Person": 0}}
        assert post("/pause/Nobody/a").status_code == 404
        assert "/erase/{type}/{key}" in client.get("/openapi.json").json()["paths"]
