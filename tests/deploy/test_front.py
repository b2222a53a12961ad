"""The HTTP function in this process, on events as a function URL sends them."""

import asyncio
import base64
import json
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest
from packaging.requirements import Requirement
from starlette.applications import Starlette
from starlette.background import BackgroundTask
from starlette.responses import JSONResponse, PlainTextResponse
from starlette.routing import Route

from inturn.apps import Account, app
from inturn.apps.intake.web import uploads
from inturn.deploy import needs
from inturn.deploy.options import DeployOptions
from inturn.lambdas import front
from inturn.web import create_app

TOKEN = "a-token-that-is-long-enough"
BEARER = {"authorization": f"Bearer {TOKEN}"}
DEPOSIT = b'{"amount": "5.00"}'


@pytest.fixture(autouse=True)
def loop():
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    yield
    for task in asyncio.all_tasks(loop):
        task.cancel()
    loop.run_until_complete(asyncio.sleep(0))
    loop.close()
    asyncio.set_event_loop(None)


@pytest.fixture
def system(tmp_path):
    with app.open(tmp_path / "bank.db") as system:
        yield system


@pytest.fixture
def api(system):
    return front.Front(create_app(system, token="", hosts=["*"], own_auth=True), has_pages=True)


@pytest.fixture
def secret(monkeypatch):
    secret = SimpleNamespace(value=TOKEN + "\n")
    monkeypatch.setenv("INTURN_SECRETS", '{"INTURN_TOKEN": "its ARN"}')
    monkeypatch.setattr(front, "read_secret", lambda name, arn: secret.value)
    return secret


def call(function, target, body=None, headers=None, *, signed=True, seconds=100, as_text=False):
    path, _, query = target.partition("?")
    http = {"method": "GET" if body is None else "POST", "path": path, "sourceIp": "127.0.0.1"}
    event = {
        "version": "2.0",
        "rawPath": path,
        "rawQueryString": query,
        "headers": {"host": "function.example", **(headers or {})},
        "requestContext": {"accountId": "111122223333", "http": http},
        "body": base64.b64encode(body or b"").decode(),
        "isBase64Encoded": True,
    }
    if signed:
        event["requestContext"]["authorizer"] = {"iam": {"accountId": "111122223333"}}
    if as_text:
        event |= {"body": body.decode(errors="replace"), "isBase64Encoded": False}
        event["headers"]["content-length"] = str(len(body))
    answer = function.handle(event, SimpleNamespace(get_remaining_time_in_millis=lambda: seconds * 1000))
    text = base64.b64decode(answer["body"]).decode() if answer["isBase64Encoded"] else answer["body"]
    return answer["statusCode"], text


def test_without_a_token_only_a_signed_request_is_answered(api, system):
    for target, body in (("/actors/Account/alice/deposit", DEPOSIT), ("/", None), ("/health", None)):
        assert call(api, target, body, signed=False)[0] == 403
    assert call(api, "/actors/Account/alice/deposit", DEPOSIT)[0] == 200
    assert system.state(Account, "alice").balance == 5


def test_with_a_token_only_the_static_pages_need_none(api, secret):
    for target in ("/status", "/health", "/openapi.json", "/metrics"):
        for headers in ({}, {"authorization": "Bearer another"}):
            assert call(api, target, headers=headers)[0] == 401
        assert call(api, target, headers=BEARER, signed=False)[0] == 200
    assert [call(api, target, signed=False)[0] for target in ("/", "/static/api.js")] == [200, 200]


@pytest.mark.parametrize("token", ["", " ", "short"])
def test_an_empty_or_short_token_opens_nothing(api, secret, token):
    secret.value = token
    status, text = call(api, "/status", headers={"authorization": f"Bearer {token}"}, signed=False)
    assert status == 503 and "at least 16" in text


def test_a_replaced_token_stops_working(api, secret, monkeypatch):
    assert call(api, "/status", headers=BEARER)[0] == 200
    secret.value = "the-next-token-is-this-one"
    monkeypatch.setattr(front, "TOKEN_SECONDS", -1)
    assert call(api, "/status", headers=BEARER)[0] == 401


def test_the_read_only_token_reads_and_changes_nothing(api, system, monkeypatch):
    secrets = {"INTURN_TOKEN": TOKEN, "INTURN_READ_TOKEN": "a-token-that-may-only-look"}
    monkeypatch.setenv("INTURN_SECRETS", json.dumps(dict.fromkeys(secrets, "its ARN")))
    monkeypatch.setattr(front, "read_secret", lambda name, arn: secrets[name])
    reader = {"authorization": "Bearer a-token-that-may-only-look"}
    for target in ("/actors/Account/alice/deposit", "/inspector/files/ledger?name=a.csv", "/added-later"):
        assert call(api, target, DEPOSIT, reader)[0] == 403
    assert list(system.keys(Account)) == []
    for headers, read_only in ((reader, True), (BEARER, False)):
        assert json.loads(call(api, "/inspector/app", headers=headers)[1])["read_only"] is read_only
    monkeypatch.setattr(front, "TOKEN_SECONDS", -1)
    for bad in ("", TOKEN):
        secrets["INTURN_READ_TOKEN"] = bad
        assert call(api, "/status", headers={"authorization": f"Bearer {bad}"})[0] == 503


def test_a_body_that_was_changed_on_its_way_is_refused(api, system):
    transfer = '{"to": "Müller", "amount": "5.00"}'.encode("cp1252")
    status, text = call(api, "/actors/Account/alice/transfer", transfer, as_text=True)
    assert status == 415 and "application/octet-stream" in text
    assert list(system.keys(Account)) == []
    as_meant = '{"amount": "5.00", "memo": "\ufffd"}'.encode()
    assert call(api, "/actors/Account/alice/deposit", as_meant, as_text=True)[0] == 200


def test_a_key_is_decoded_once(api, system):
    assert call(api, "/actors/Account/a%2Fb%2541%C3%A9/deposit", DEPOSIT)[0] == 200
    assert list(system.keys(Account)) == ["a/b%41é"]
    assert call(api, "/actors/Account/%FF/deposit", DEPOSIT)[0] == 400


def test_a_small_file_is_applied_and_a_large_one_is_sent_elsewhere(api, system):
    rows = b"id,account,kind,amount\n1,alice,deposit,5.00\n"
    status, text = call(api, "/inspector/files/ledger?name=big.csv", rows + b"\n" * 300_000)
    assert status == 413 and "bucket" in text and "inturn ledger apply" in text
    assert list(system.keys(Account)) == []
    assert call(api, "/inspector/files/ledger?name=small.csv", rows)[0] == 200
    assert system.state(Account, "alice").balance == 5


def test_a_file_stops_before_the_function_does(api, system, monkeypatch):
    monkeypatch.setattr(uploads, "_LAST_WAVE_SECONDS", 1000)
    rows = (
        b"id,account,kind,amount,to\n1,a,deposit,5,\n2,a,transfer,5,b\n3,b,transfer,5,c\n4,c,transfer,5,d\n"
    )
    _, text = call(api, "/inspector/files/ledger?name=slow.csv", rows)
    assert "ran out of time" in text and "bucket" in text


@pytest.fixture
def site():
    done = []

    @asynccontextmanager
    async def lifespan(_):
        done.append("started")
        yield {"greeting": "hello"}

    async def hello(request):
        return JSONResponse(request.state.greeting, background=BackgroundTask(done.append, "background"))

    async def never(request):
        await asyncio.Event().wait()

    async def large(request):
        return PlainTextResponse("é" * 1_100_000)  # 2.2 MB, but 6.6 MB once Lambda has escaped it

    routes = [Route("/", hello), Route("/never", never), Route("/large", large)]
    return front.Front(Starlette(routes=routes, lifespan=lifespan), has_pages=False), done


def test_an_own_app_starts_once_and_ends_its_tasks_before_the_answer(site):
    function, done = site
    assert [call(function, "/"), call(function, "/")] == [(200, '"hello"')] * 2
    assert done == ["started", "background", "background"]


def test_every_path_of_an_own_app_needs_the_token(site, secret):
    assert call(site[0], "/", signed=False)[0] == 401
    assert call(site[0], "/", headers=BEARER, signed=False)[0] == 200


def test_a_long_wait_and_a_large_answer_say_where_to_go(site):
    status, text = call(site[0], "/never", seconds=0)
    assert status == 504 and "respond-async" in json.loads(text)["detail"]
    status, text = call(site[0], "/large")
    assert status == 502 and "inturn serve" in text


def test_it_starts_where_python_makes_no_event_loop_by_itself(system):
    """As Python 3.14 does not. Mangum 0.19 then fails, so a zip may not get it, even if it is installed."""
    asyncio.set_event_loop(None)
    api = front.Front(create_app(system, token="", hosts=["*"], own_auth=True), has_pages=True)
    try:
        assert call(api, "/status")[0] == 200
    finally:
        own = asyncio.get_event_loop()
        own.run_until_complete(api._lifespan.shutdown())
        own.close()
    required = map(Requirement, needs.libraries(DeployOptions(http=True), reads_files=False, imported=()))
    (mangum,) = (one for one in required if one.name == "mangum")
    assert "0.19.0" not in mangum.specifier
