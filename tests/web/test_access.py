import re
import signal
import subprocess
import sys
from contextlib import asynccontextmanager

import pytest
from fastapi import FastAPI
from typer.testing import CliRunner

from inturn import InvalidValue
from inturn.__main__ import cli
from inturn.web import create_app
from inturn.web.serving import server
from tests.web.actors import Note, app
from tests.web.serving import connect, serving

TOKEN = {"Authorization": "Bearer s3cret"}


def add(client, prefix="", **headers):
    return client.post(f"{prefix}/actors/Note/n/add", json={"line": "x"}, headers=headers)


def test_every_route_with_data_needs_the_token(system, monkeypatch):
    monkeypatch.setenv("INTURN_TOKEN", "s3cret")
    asgi = create_app(system)
    with serving(asgi) as client:
        answers = {}
        for route in asgi.routes:
            method = "POST" if "POST" in getattr(route, "methods", ()) else "GET"
            answers[route.path] = client.request(method, re.sub("{.*?}", "x", route.path)).status_code
        assert {path for path, status in answers.items() if status != 401} == {
            "/",
            "/static",
            *(f"/static/{app}" for app in ("keeping", "ledger", "stock", "intake")),
            "/health",
            "/openapi.json",
        }
        for wrong in ("Bearer s3cre", "Basic s3cret", "s3cret", "Bearer", "Bearer é".encode()):
            assert add(client, Authorization=wrong).headers["www-authenticate"] == "Bearer"
        assert add(client, **TOKEN).json()["reply"] == 1


def test_other_sites_and_hosts_are_refused(client, system):
    own = str(client.base_url).rstrip("/")
    for origin in ("https://other.example", "null", "http://127.0.0.1:1", f"{own}.other.example", ""):
        assert add(client, Origin=origin).status_code == 403
    for host in ("other.example", "localhost.other.example", "other.example@localhost", "[", "localhost/x"):
        assert add(client, Host=host, Origin=f"http://{host}").status_code == 403
        assert client.get("/", headers={"Host": host}).status_code == 403
    assert system.state(Note, "n").lines == []
    assert add(client, Origin=own).status_code == 200
    for host in ("localhost:8000", "LOCALHOST", "[::1]:8000"):
        assert add(client, Host=host).status_code == 200
    assert "frame-ancestors 'none'" in client.get("/").headers["content-security-policy"]


def test_a_named_host_is_answered_also_behind_a_proxy(system):
    with serving(create_app(system, hosts=["ops.example"], own_auth=True)) as client:
        assert add(client, Host="ops.example:8443", Origin="https://ops.example:8443").status_code == 200
        assert add(client, Origin="https://ops.example").status_code == 200
        assert add(client, Origin="https://ops.example:8443").status_code == 403
        assert add(client, Host="other.example").status_code == 403


@pytest.mark.parametrize(
    ("options", "status"), [({}, 403), ({"own_auth": True}, 200), ({"token": "s3cret"}, 200)]
)
def test_a_caller_on_another_machine_needs_a_token_or_the_apps_own_check(system, options, status):
    inner = create_app(system, **options)

    async def from_afar(scope, receive, send):
        await inner(scope | {"client": ("192.0.2.1", 1234)}, receive, send)

    with serving(from_afar) as client:
        assert add(client, **TOKEN).status_code == status


def test_a_public_name_needs_a_token_or_own_auth(system, tmp_path):
    with pytest.raises(InvalidValue, match=r"ops\.example needs a token"):
        create_app(system, hosts=["localhost:3000", "ops.example"])
    create_app(system, hosts=["localhost:3000", "testserver"])
    create_app(system, hosts=["ops.example"], token="s3cret")
    store = tmp_path / "never.db"
    result = CliRunner().invoke(cli, ["serve", "--store", str(store), "--allow-host", "ops.example"])
    assert (result.exit_code, "INTURN_TOKEN" in result.output, store.exists()) == (2, True, False)


@pytest.mark.parametrize(
    ("options", "status"), [({}, 403), ({"own_auth": True}, 200), ({"token": "s3cret"}, 200)]
)
def test_any_sign_of_a_proxy_needs_a_token_or_own_auth(system, options, status):
    inner, sign = create_app(system, **options), {}

    async def with_sign(scope, receive, send):
        await inner(scope | sign, receive, send)

    with serving(with_sign) as client:
        for name in ("Forwarded", "X-Forwarded-For", "X-Forwarded-Proto", "X-Real-IP", "Via", "CF-Ray"):
            assert add(client, **TOKEN, **{name: "127.0.0.1"}).status_code == status, name
        for each in ({"http_version": "1.0"}, {"server": ("/run/shop.sock", None), "client": None}):
            sign.clear()
            sign.update(each)
            assert add(client, **TOKEN).status_code == status, each


@pytest.mark.parametrize("options", [{"hosts": ["*"]}, {"hosts": ["https://ops.example"]}, {"token": "é"}])
def test_bad_settings_fail_at_once(system, options):
    with pytest.raises(InvalidValue):
        create_app(system, **options)


def test_it_mounts_under_a_prefix_before_its_store_is_open(tmp_path):
    system = app.open_async(tmp_path / "s.db")

    @asynccontextmanager
    async def lifespan(_):
        async with system:
            yield

    outer = FastAPI(lifespan=lifespan)
    outer.mount("/my ops/v1", create_app(system))
    with serving(outer) as client:
        ticket = add(client, "/my ops/v1").json()["ticket"]
        assert ticket.startswith("/my%20ops/v1/tickets/Note/n?id=")
        assert client.get(ticket).json()["reply"] == 1
        assert client.get("/my ops/v1/openapi.json").json()["servers"] == [{"url": "/my%20ops/v1"}]


def test_serve_refuses_an_open_address_without_a_token_and_a_taken_port(tmp_path):
    serve = ["serve", "--store", str(tmp_path / "s.db")]
    result = CliRunner().invoke(cli, [*serve, "--host", "0.0.0.0"], env={"INTURN_TOKEN": " "})
    assert (result.exit_code, "INTURN_TOKEN" in result.output) == (2, True)
    with server.listen("127.0.0.1", 0) as taken:
        result = CliRunner().invoke(cli, [*serve, "--port", str(taken.getsockname()[1])])
    assert (result.exit_code, "--port" in result.output) == (1, True)
    assert list(tmp_path.iterdir()) == []


def test_serve_names_a_missing_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    result = CliRunner().invoke(cli, ["serve"])
    assert (result.exit_code, "[web]" in result.output) == (1, True)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_serve_answers_and_stops_cleanly(tmp_path, monkeypatch, stop):
    monkeypatch.setenv("INTURN_TOKEN", "s3cret")
    command = [sys.executable, "-m", "inturn", "serve", "--port", "0"]
    with subprocess.Popen(
        command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            with connect(re.search(r"http://127\.0\.0\.1:\d+", process.stdout.readline())[0]) as client:
                assert client.get("/status").status_code == 401
                answer = client.post("/actors/Product/bolt/arrive", json={"quantity": "3"}, headers=TOKEN)
                assert answer.json()["reply"] == "3"
        finally:
            process.send_signal(stop)
        assert (process.communicate()[1], process.returncode) == (
            f"Made a new store: {tmp_path / 'inturn.db'}\n",
            0,
        )
