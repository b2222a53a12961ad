"""Runs that format 2 left under way finish after the changelog's steps, and wait without them."""

import shutil
from pathlib import Path

import pytest

from inturn.moving import check_store, import_store
from tests.compatibility.runs_under_way import GATHER, WAIT, Job, Log, app
from tests.faults.conftest import eventually

FROZEN = Path(__file__).parent / "format2_runs"


@pytest.mark.parametrize("way", ["file", "archive"])
def test_runs_under_way_wait_for_the_upgrade_steps_and_then_finish(way, tmp_path, monkeypatch):
    path = tmp_path / "store.db"
    if way == "file":
        shutil.copy(FROZEN / "store.sqlite", path)
    else:
        import_store(path, FROZEN / "store.archive", unseal=True)
    assert [each.key for each in check_store(path, app=app).problems] == ["gathered"]
    with app.open(path) as system:
        system.resume(Log, "paused")
        assert "needs return_exceptions=" in eventually(lambda: system.describe(Job, "gathered").why_waiting)

    monkeypatch.setitem(GATHER, "return_exceptions", True)
    monkeypatch.setitem(WAIT, "cancellable", True)
    assert check_store(path, app=app).ok
    with app.open(path) as system:
        system.send_all(Job.go(key, "go") for key in ("changed", "cancelled", "early", "restarted"))
        system.drain()
        keys = ("gathered", "changed", "cancelled", "cancelling", "early", "parent")
        ended = [system.ticket(Job, key, "run").receipt() for key in keys]
        assert [each.reply or each.refusal.code for each in ended] == [
            "1 of 30 refused",
            "go",
            "cancelled",
            "cancelled",
            "kept, go",
            "go",
        ]
        notes = {each.key: each.notes for each in system.states(Log)}
        assert (notes["changed"], notes["cancelled"], len(notes["gathered"])) == (["new"], ["undone"], 28)
