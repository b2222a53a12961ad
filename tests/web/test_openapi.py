from decimal import Decimal

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import checks

from inturn import System, Timeout, apps
from inturn.apps import Account
from inturn.web import create_app
from tests.web.serving import serving


def test_the_document_has_each_public_handler_once_with_its_types(client):
    document = client.get("/openapi.json").json()
    notes = {path.rpartition("/")[2] for path in document["paths"] if path.startswith("/actors/Note/")}
    assert notes == {"add", "refuse", "add_unless", "add_when", "echo"}
    assert "/actors/Account/{key}/credit" not in document["paths"]
    transfer = document["components"]["schemas"]["Account.transfer"]
    assert transfer["required"] == ["to", "amount"]
    assert transfer["properties"]["amount"] == {"type": "string", "format": "decimal"}
    schemathesis.openapi.from_dict(document).validate()


@pytest.mark.parametrize("mode", list(schemathesis.GenerationMode))
def test_schemathesis_finds_no_server_error_and_no_undocumented_answer(tmp_path, mode):
    schemathesis.openapi.format("decimal", st.decimals().map(str) | st.integers(0, 50).map(str))
    wanted = [
        checks.not_a_server_error,
        checks.status_code_conformance,
        checks.content_type_conformance,
        checks.response_schema_conformance,
    ]
    statuses = set()
    with apps.app.open(tmp_path / "s.db") as system, serving(create_app(system)) as client:
        system.ask(Account.deposit("a", Decimal(100)))
        system.ask(Account.hold("a", "h", Decimal(1), expires_in=600.0))
        system.send(Account.transfer("a", "b", Decimal(1)), id="t").settled()
        schema = schemathesis.openapi.from_dict(client.get("/openapi.json").json())

        def check(case):
            response = case.call_and_validate(base_url=str(client.base_url), checks=wanted)
            statuses.add(response.status_code)

        quickly = settings(max_examples=6, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        for result in schema.get_all_operations():
            operation = result.ok()
            # A stream of events has no end, and `test_finding.py` reads one.
            if (operation.path_parameters or operation.query) and not operation.path.startswith("/watch/"):
                quickly(given(operation.as_strategy(generation_mode=mode))(check))()
            if operation.method == "get":  # chance would not find a message that exists
                known = {"path_parameters": {"type": "Account", "key": "a"}, "query": {"id": "t"}}
                check(operation.Case(**known))
        assert list(system.dead_letters()) == []
    assert statuses >= ({200, 404, 422} if mode.is_positive else {400})


def test_an_operation_whose_wait_runs_out_gets_the_documented_504(client, monkeypatch):
    def time_out(*args, **kwargs):
        raise Timeout("the wait ran out")

    paths = client.get("/openapi.json").json()["paths"]
    for name in ("pause", "resume", "cancel", "erase", "prune"):
        monkeypatch.setattr(System, name, time_out)
        path = "/prune" if name == "prune" else f"/{name}/{{type}}/{{key}}"
        url = path.format(type="Note", key="a") + ("?id=x" if name == "cancel" else "")
        assert client.post(url, json={}).status_code == 504
        assert "504" in paths[path]["post"]["responses"]
