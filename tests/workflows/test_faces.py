"""A workflow from the command line and over HTTP."""

import json
import re
from decimal import Decimal

from pydantic import SecretStr

from inturn import Actor, App, Signal, Workflow, handler, workflow
from inturn.web import create_app
from tests.cli.conftest import Commands
from tests.web.serving import serving
from tests.workflows.actors import Purse, app

APP = "tests.workflows.actors:app"


def test_the_command_line_starts_shows_and_signals_a_run(tmp_path):
    inturn = Commands(str(tmp_path / "store.db"))
    inturn("ask", "Purse", "a", "add", "amount=20", app=APP)
    start = ("Payment", "p", "run", "payer=a", "payee=b", "amount=4", "patience=3600", "--id", "p")
    inturn("send", *start, app=APP)
    inturn("run", "--until-idle", app=APP)
    _, progress, wait, times = inturn("state", "Payment", "p", app=APP).stdout.splitlines()
    assert progress == '  stage = "debited"'
    assert wait.startswith("The run waits for the signal approval, until 20")
    assert re.fullmatch(r"It started at 20.*, and has waited since 20.*", times)
    assert "deferred" in inturn("history", "Payment", "p", app=APP).stdout
    inturn("ask", "Payment", "p", "approval", "value=true", app=APP)
    assert "16" in inturn("ask", *start, app=APP).stdout
    assert "The run is done." in inturn("state", "Payment", "p", app=APP).stdout


def test_http_starts_signals_and_cancels_a_public_run(tmp_path):
    body = {"payer": "a", "payee": "b", "amount": "4", "patience": None}
    with app.open(tmp_path / "store.db") as system, serving(create_app(system)) as client:
        system.ask(Purse.add("a", Decimal(20)))
        tickets = {}
        for key in "pq":
            started = client.post(
                f"/actors/Payment/{key}/run", json=body, headers={"Prefer": "respond-async"}
            )
            tickets[key] = started.json()["ticket"]
            system.drain()
            assert (started.status_code, client.get(tickets[key]).status_code) == (202, 202)
        assert client.post("/actors/Payment/p/approval", json={"value": True}).status_code == 200
        assert client.post("/actors/Payment/q/cancel", json={}).json()["reply"] is True
        done, cancelled = (client.get(f"{tickets[key]}&wait=30").json() for key in "pq")
        assert (done["reply"], cancelled["refusal"]["code"]) == ("16", "cancelled")
        assert client.post("/actors/Payment/p/workflow.wake", json={}).status_code == 404
        assert client.post("/actors/Loop/l/cancel", json={}).status_code == 404
        state = client.get("/actors/Payment/q").json()["state"]
        assert (state["status"], state["waiting_since"], state["unread"]) == ("refused", None, [])
        assert state["started_at"].startswith("20")


def test_commands_show_a_failed_run_and_unread_signals(tmp_path):
    inturn, name = Commands(str(tmp_path / "store.db")), f"{__name__}:shares"
    with shares.open(inturn.url) as system:
        system.send_all([Share.run("a", 0), Share.late("b"), Share.run("b", 1)])
        system.drain()
    shown = json.loads(inturn("states", "Share", "--json", app=name).stdout)
    assert [(each["state"]["status"], each["state"]["unread"]) for each in shown] == [
        ("failed", []),
        ("done", ["late"]),
    ]
    assert "The run has failed" in inturn("state", "Share", "a", app=name).stdout
    assert "ended without reading: late" in inturn("state", "Share", "b", app=name).stdout


class Share(Workflow, max_attempts=1):
    late = Signal()

    @workflow
    async def run(self, people: int) -> int:
        return 12 // people


shares = App(Share)


class Vault(Actor):
    @handler
    def key_for(self) -> SecretStr:
        return SecretStr('hunter2 "reply" \\')


class Login(Workflow):
    code, early = Signal(SecretStr), Signal(list[SecretStr])

    @workflow(public=True)
    async def run(self, password: SecretStr) -> list[str]:
        secrets = [password, await self.ask(Vault.key_for("v")), await self.code.wait()]
        await self.sleep(60)
        return [secret.get_secret_value() for secret in secrets]


logins = App(Vault, Login)


def test_a_journal_is_shown_without_its_secrets(tmp_path):
    inturn, name = Commands(str(tmp_path / "store.db")), f"{__name__}:logins"
    with logins.open(inturn.url) as system, serving(create_app(system)) as client:
        for message in (Login.run("k", "hunter2"), Login.code("k", "hunter2"), Login.early("k", ["hunter2"])):
            system.send(message)
            system.drain()
        paths = ("/actors/Login/k", "/actors/Login", "/inspector/actor/Login/k")
        shown = [client.get(path).raise_for_status().text for path in paths]
        assert "hunter2" not in repr(vars(system.state(Login, "k")))
        assert client.get(paths[2]).json()["run"]["steps"][0]["result"] == '"**********"'
    for which in (name, APP):  # the second lacks the class, and shows the state as it is stored
        shown.append(inturn("state", "Login", "k", "--json", app=which).stdout)
    shown.append(inturn("states", "Login", "--json", app=name).stdout)
    assert [("hunter2" in text, "**********" in text) for text in shown] == [(False, True)] * 6
