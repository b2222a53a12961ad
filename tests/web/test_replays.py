"""An HTTP call says when its outcome is that of an earlier one, and reads nothing beforehand to know that."""

import pytest

from inturn import apps
from inturn.web import create_app
from tests.web.serving import serving


def replays(client):
    def call(handler, id):
        url, headers = f"/actors/Account/a/{handler}", {"Idempotency-Key": id}
        return client.post(url, json={"amount": "5"}, headers=headers).json().get("replayed", False)

    return [call(*each) for each in [("withdraw", "refused")] * 2 + [("deposit", "done")] * 2]


@pytest.mark.parametrize("run", [True, False], ids=["same process", "another process"])
def test_a_repeated_id_is_marked(tmp_path, run):
    path, reads = tmp_path / "store.db", []
    with apps.app.open(path, run=not run), apps.app.open(path, run=run) as system:
        system._engine._db.set_trace_callback(reads.append)
        with serving(create_app(system)) as client:
            assert replays(client) == [False, True, False, True]
    assert reads == []


def test_a_repeat_is_marked_while_it_waits_and_when_it_is_dead(client, system, broken):
    def twice(handler, body, **headers):
        url, headers = f"/actors/Note/n/{handler}", {"Idempotency-Key": repr(headers)} | headers
        answers = [client.post(url, json=body, headers=headers) for _ in range(2)]
        return [(answer.status_code, answer.json().get("replayed", False)) for answer in answers]

    assert twice("add_unless", {"line": "x", "broken": str(broken)}) == [(500, False), (500, True)]
    for prefer in ("respond-async", "wait=1"):
        assert twice("add", {"line": "x"}, Prefer=prefer) == [(202, False), (202, True)]


def test_a_repeated_id_is_marked_while_a_virtual_clock_stands_still(inturn_sandbox):
    with serving(create_app(inturn_sandbox(apps.app))) as client:
        assert replays(client) == [False, True, False, True]
