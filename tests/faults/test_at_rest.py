"""A file that nobody is working on: who may read it, what a plain copy holds, and what an operator can do to it."""

import os
import shutil
import sys
from contextlib import closing
from pathlib import Path

import pytest

from inturn.app import back_up
from inturn.engines.sqlite import database
from inturn.engines.sqlite.ownership import Ownership, OwnershipLost
from inturn.engines.sqlite.queries import Queries
from inturn.moving import copy_store, export_store
from tests.faults.conftest import eventually
from tests.promises.actors import Notes, app


@pytest.mark.skipif(sys.platform == "win32", reason="files have no such modes there")
def test_only_the_owner_may_read_a_store_its_side_files_and_its_copies(path, tmp_path):
    before = os.umask(0)
    try:
        with app.open(path) as system:
            system.ask(Notes.add("n", "secret"))
            back_up(path, str(tmp_path / "backup"))
            export_store(path, tmp_path / "archive")
            modes = {each.name: each.stat().st_mode & 0o077 for each in tmp_path.iterdir()}
        copy_store(path, tmp_path / "copy")
    finally:
        os.umask(before)
    assert {"store.db-wal", "store.db-shm", "backup", "archive"} < set(modes)
    assert {*modes.values(), (tmp_path / "copy").stat().st_mode & 0o077} == {0}


@pytest.mark.skipif(sys.platform == "win32", reason="files have no such modes there")
@pytest.mark.parametrize(("before", "after"), [(0o644, 0o640), (0o664, 0o660), (0o666, 0o666)])
def test_an_upgrade_hides_a_store_from_other_users(path, before, after):
    shutil.copy(Path(__file__).parents[1] / "compatibility/format2/store.sqlite", path)
    os.chmod(path, before)
    with closing(database.connect(path)):
        assert {os.stat(f"{path}{side}").st_mode & 0o777 for side in ("", "-wal", "-shm")} == {after}


@pytest.mark.parametrize("run", [True, False])
def test_an_idle_stores_own_file_has_every_commit(path, limit, run):
    limit(CHECKPOINT_AFTER=0.01)
    with app.open(path, run=run) as system:
        system.send(Notes.add("n", "the last line"))
        eventually(lambda: b"the last line" in Path(path).read_bytes())


def test_operations_work_after_the_runner_was_killed(path, python):
    process = python("from tests.promises.actors import app\nwith app.open(path): print('open'); input()")
    assert process.stdout.readline() == "open\n"
    process.kill()
    process.wait()
    with app.open(path, run=False) as system:
        system.send(Notes.add("n", "mistake"), id="mistake", after=3600)
        assert system.cancel(Notes, "n", "mistake", timeout=20)
        assert system.pause(Notes, "n", timeout=20)


@pytest.mark.skipif(sys.platform == "win32", reason="an open file cannot be deleted there")
def test_an_operation_is_not_overwritten_by_an_owner_whose_lock_file_was_deleted(path):
    with closing(database.connect(path)) as db, app.open(path, run=False) as operator:
        owner = Ownership(db, app._catalog, path)
        owner.acquire(["Notes"])
        shutil.rmtree(f"{path}-locks")
        operator.pause(Notes, "n", timeout=20)
        with pytest.raises(OwnershipLost):
            owner.check()
        owner.unlock(["Notes"])


def test_drain_does_not_scan_a_paused_backlog(path):
    steps = []
    with app.open(path, run=False) as system:
        system.pause(Notes, "n")
        for size in (10, 2000):
            system.send_all(Notes.add("n", "line") for _ in range(size))
            db, counted = database.connect(path), []
            db.set_progress_handler(lambda counted=counted: counted.append(1), 1)
            assert not Queries(db).has_runnable_messages()
            steps.append(len(counted))
            db.close()
    assert steps[1] <= steps[0] * 2
