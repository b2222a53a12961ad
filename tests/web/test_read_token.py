"""`INTURN_READ_TOKEN` may look at everything and change nothing."""

import re
from decimal import Decimal

import pytest
from starlette.responses import Response

from inturn import InvalidValue
from inturn.apps import Account
from inturn.web import create_app
from tests.web.actors import Note
from tests.web.serving import serving

READER, WRITER = {"Authorization": "Bearer look"}, {"Authorization": "Bearer pay"}
PARTS = {"type": "Note", "key": "n", "handler": "add", "book": "ledger"}


def test_it_is_refused_on_every_route_that_changes_anything(system, broken, monkeypatch):
    monkeypatch.setenv("INTURN_TOKEN", "pay")
    monkeypatch.setenv("INTURN_READ_TOKEN", "look")
    system.ask(Account.deposit("a", Decimal(1)))
    system.send(Note.add_unless("n", "x", str(broken)), id="1")
    system.drain()
    broken.unlink()

    def everything():
        system.drain()
        return system.status(), [
            (system.describe(type, key), [each.as_dict() for each in system.history(type, key)])
            for type in (Account, Note)
            for key in system.keys(type)
        ]

    before, asgi, refused = repr(everything()), create_app(system), set()
    asgi.add_route("/added-later", lambda request: Response(), methods=["POST", "PUT", "PATCH", "DELETE"])
    with serving(asgi) as client:
        for route in asgi.routes:
            path = re.sub(r"{(\w+).*?}", lambda part: PARTS[part[1]], route.path)
            for method in getattr(route, "methods", ()):
                with client.stream(
                    method, f"{path}?id=1&name=a.csv", json={"line": "x"}, headers=READER
                ) as answer:
                    if "event-stream" not in answer.headers.get("content-type", ""):  # which has no end
                        answer.read()
                if method in ("GET", "HEAD"):
                    assert answer.status_code not in (401, 403), path
                else:
                    assert (answer.status_code, "only read" in answer.text) == (403, True), path
                    refused.add(path)
        assert repr(everything()) == before  # so no route changes anything on a GET either
        assert refused > {"/actors/Note/n/add", "/dead-letters/Note/n/skip", "/inspector/files/ledger"}
        assert client.get("/inspector/app", headers=READER).json()["read_only"] is True
        assert client.get("/inspector/app", headers=WRITER).json()["read_only"] is False
        assert client.post("/dead-letters/Note/n/retry?id=1", headers=WRITER).status_code == 202


@pytest.mark.parametrize("own_auth", [False, True])
def test_alone_it_makes_a_server_on_which_nobody_can_change_anything(system, own_auth):
    with serving(create_app(system, read_token="look", own_auth=own_auth)) as client:
        for headers, status in (({}, 401), ({"Authorization": "Bearer"}, 401), (READER, 403)):
            assert (
                client.post("/actors/Note/n/add", json={"line": "x"}, headers=headers).status_code == status
            )
        assert client.get("/actors/Note", headers=READER).json()["items"] == []


def test_the_two_tokens_must_differ(system):
    with pytest.raises(InvalidValue, match="must differ"):
        create_app(system, token="same", read_token="same ")
