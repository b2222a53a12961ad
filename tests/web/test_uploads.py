import json
import queue
import threading
from itertools import islice

from inturn.apps import Account
from inturn.apps.intake import apply_file
from inturn.apps.intake.web import uploads

URL = "/inspector/files/ledger?name=day.csv"
ROWS = b"id,type,account,amount\n1,deposit,ann,5\n"


def test_a_file_is_applied_though_its_page_is_closed_and_a_second_is_turned_away(client, system, monkeypatch):
    go, workers = threading.Event(), queue.SimpleQueue()

    def apply_later(*args, **options):
        workers.put(threading.current_thread())
        go.wait(60)
        return apply_file(*args, **options)

    monkeypatch.setattr(uploads, "apply_file", apply_later)
    with client.stream("POST", URL, content=ROWS) as response:
        assert json.loads(next(response.iter_lines())) == {"done": 0, "total": 0}
    assert client.post(URL, content=ROWS).status_code == 429
    go.set()
    workers.get(timeout=60).join(120)  # asking again and again instead would starve that thread
    assert '"replayed":1' in client.post(URL, content=ROWS).text
    assert system.state(Account, "ann").balance == 5


def test_the_answer_ends_even_if_its_last_line_cannot_be_made(client, monkeypatch):
    monkeypatch.setattr(uploads, "changed", None)
    with client.stream("POST", URL, content=b"amount\n5\n") as response:
        *_, last = islice(response.iter_lines(), 240)
    assert "The server failed" in last


def test_what_cannot_be_applied_is_refused(client, system, monkeypatch):
    assert client.post(URL.replace("ledger", "other"), content=ROWS).status_code == 404
    assert client.post(URL + "&options=[]", content=ROWS).status_code == 400
    assert "error" in json.loads(client.post(URL, content=b"\0\xff").text.splitlines()[-1])
    monkeypatch.setattr(uploads, "FILE", uploads.FILE._replace(most=10))
    assert client.post(URL, content=ROWS).status_code == 413
    assert list(system.keys(Account)) == []
