"""Models and constraints over HTTP, on the command line and through links."""

import json
from decimal import Decimal
from functools import partial
from typing import Annotated

import annotated_types as at
import jsonschema_rs
import pydantic
import pytest
from msgspec import Meta
from starlette.testclient import TestClient

from inturn import App, InvalidValue
from inturn.app import catalog_of
from inturn.core.events import Outlet, Publishing
from inturn.core.records import Envelope
from inturn.links.incoming import JsonMessage, read
from inturn.testing import Sandbox
from inturn.web import create_app
from tests.cli.conftest import Commands
from tests.values import test_models, test_rule
from tests.values.actors import holder
from tests.values.models import Payment, Till, app

PAYMENT = {"dollars": 5, "method": {"kind": "card", "number": "4242-4242"}}
SHOWN = {"dollars": 500, "amount": "1", "method": {"kind": "card", "number": "**********"}}


def client_of(system):
    return TestClient(create_app(system), base_url="http://localhost", client=("127.0.0.1", 1))


@pytest.fixture
def system(tmp_path):
    with app.open(tmp_path / "s.db") as system:
        yield system


def test_http_validates_once_and_refuses_with_the_path(system):
    post = client_of(system).post
    assert post("/actors/Till/k/pay", json={"payment": PAYMENT}).json()["reply"] == SHOWN
    assert post("/actors/Till/k/add", json={"amount": "1.5", "times": 2}).json()["reply"] == "6.0"
    exact = '{"payment": {"dollars": 1, "amount": 12345678901234567.89}}'
    answer = post("/actors/Till/k/pay", content=exact, headers={"content-type": "application/json"})
    assert answer.json()["reply"]["amount"] == "12345678901234567.89"
    for handler, body, error in [
        ("add", {"amount": -500}, "Expected `Decimal` > 0 - at `$.amount`"),
        ("pay", {"payment": {"dollars": 10_001}}, "less than or equal to 10000 - at `$.payment.dollars`"),
        ("pay", {"payment": PAYMENT | {"tip": 1}}, "unknown field `tip`"),
    ]:
        answer = post(f"/actors/Till/k/{handler}", json=body)
        assert (answer.status_code, error in answer.json()["detail"]) == (400, True), answer.text
    state = system.state(Till, "k")
    assert (state.total, state.payments[0].method.number.get_secret_value()) == (6, "4242-4242")


def test_a_secret_is_never_shown(system):
    client, once = client_of(system), {"Idempotency-Key": "once"}
    answers = [
        client.post("/actors/Till/k/pay", json={"payment": PAYMENT}, headers=once),
        client.post("/actors/Till/k/pay", json={"payment": {"dollars": 1}}, headers=once),
        client.post("/actors/Till/k/pay", json={"payment": PAYMENT | {"amount": 13}}),
        client.get("/actors/Till/k"),
        client.get("/history/Till/k"),
    ]
    assert [answer.status_code for answer in answers] == [200, 409, 422, 200, 200]
    assert "payment" not in answers.pop(1).text  # a conflict shows nothing of the other request's arguments
    for text in [*(answer.text for answer in answers), repr(Till.pay("k", PAYMENT))]:
        assert "4242-4242" not in text
        assert "**********" in text


def test_the_command_line_takes_and_shows_models(tmp_path):
    commands = Commands(str(tmp_path / "s.db"))
    inturn = partial(commands.json, app="tests.values.models:app")

    assert inturn("ask", "Till", "k", "pay", f"payment={json.dumps(PAYMENT)}")["reply"] == SHOWN
    assert inturn("ask", "Till", "k", "add", "amount=1.5", "times=2")["reply"] == "6.0"
    assert inturn("state", "Till", "k")["state"] == {"payments": [SHOWN], "total": "6.0"}
    assert [each["args"] for each in inturn("history", "Till", "k")].count({"payment": SHOWN}) == 1
    assert (
        "> 0"
        in commands("ask", "Till", "k", "add", "amount=-500", app="tests.values.models:app", code=2).stderr
    )


def test_links_validate_what_comes_in_and_mask_what_goes_out():
    def incoming(handler, **args):
        body = json.dumps({"type": "Till", "key": "k", "handler": handler, "args": args})
        return read(body, JsonMessage).message(catalog_of(app))

    with pytest.raises(InvalidValue, match="> 0"):
        incoming("add", amount=-500)
    message = incoming("pay", payment=PAYMENT)
    assert message == Till.pay("k", Payment(**PAYMENT))
    turn = Publishing("store", Envelope("Till", "k", "pay", message._args, 1, "m"), "origin", 1, 1)
    outlets = [Outlet("out", frozenset(["Till"]), True, None)]
    event = json.loads(turn.published(Payment(**PAYMENT), None, is_step=False)[1])["event"]
    assert (event["name"], event["data"]) == ("Payment", SHOWN)
    assert "4242-4242" not in turn.refused(outlets, '{"code":"no"}')[0].args
    stored = catalog_of(app).dump_reply("Till", "pay", Payment(**PAYMENT))
    assert json.loads(catalog_of(app).shown_reply("Till", "pay", stored)) == SHOWN
    event = json.loads(turn.published({1: test_rule.Text("a")}, test_rule.Word.HI, is_step=False)[1])["event"]
    assert (event["name"], event["data"]) == ("hello", {"1": "a"})
    with pytest.raises(InvalidValue, match="would replace another"):
        turn.published({1: 1, "1": 2}, None, is_step=False)


def document_of(cls):
    with Sandbox(App(cls)) as system:
        return client_of(system).get("/openapi.json").json()


def test_openapi_shows_constraints_and_models():
    schemas = document_of(Till)["components"]["schemas"]
    amount = schemas["Till.add"]["properties"]["amount"]
    assert (amount["exclusiveMinimum"], amount["description"]) == (0, "What to pay.")
    assert (schemas["Till.add"]["required"], schemas["Till.add"]["properties"]["times"]["default"]) == (
        ["amount"],
        1,
    )
    payment = schemas[schemas["Till.pay"]["properties"]["payment"]["$ref"].rpartition("/")[2]]
    assert payment["properties"]["dollars"]["maximum"] == 10_000


class Problem(pydantic.BaseModel):
    """It has the name of one of the API's own schemas."""

    size: pydantic.PositiveInt


@pytest.mark.parametrize(
    ("annotation", "good", "bad"),
    [
        (Annotated[Decimal, Meta(gt=0)], 1, -1),
        (Annotated[int | None, at.Le(5)], None, 6),
        (dict[str, Annotated[list[int], at.MinLen(1)]], {"a": [1]}, {"a": []}),
        (test_rule.Box[Annotated[str, at.MaxLen(1)]], {"content": "a"}, {"content": "ab"}),
        (tuple[pydantic.constr(pattern="^a"), int], ["a", 1], ["b", 1]),
        (test_rule.Item | test_rule.Gift, {"sku": "a", "price": "1", "note": ""}, 1),
        (test_models.Wrapped, {"bank": {"iban": "DE"}}, {"bank": {"iban": "x"}}),
        (test_models.Method, {"kind": "bank", "iban": "DE"}, {"kind": "cash"}),
        (test_models.Zoo, {}, {"pin": "x"}),
        (test_models.Weight, {"grams": 1}, {"grams": 0}),
        (Problem, {"size": 1}, {"size": 0}),
    ],
    ids=range(11),
)
def test_the_schema_and_the_handler_agree(annotation, good, bad):
    cls = holder(annotation)
    components = document_of(cls)["components"]
    schema = {"$ref": "#/components/schemas/Holder.take", "components": components}
    assert [jsonschema_rs.is_valid(schema, {"value": value}) for value in (good, bad)] == [True, False]
    assert "status" in components["schemas"]["Problem"]["properties"]
    parse = cls.__inturn__.handlers["take"].from_json
    parse("k", json.dumps({"value": good}))
    with pytest.raises(InvalidValue):
        parse("k", json.dumps({"value": bad}))
