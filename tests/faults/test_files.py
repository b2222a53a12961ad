"""Files that are no store, a disk that is full, and backups."""

import os
import resource
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from inturn import StoreError
from inturn.moving import unseal_store
from inturn.toolkit import back_up
from tests.faults.actors import Desk, Risky, Tally, app
from tests.faults.conftest import ROOT, eventually, output


def inturn(*arguments, largest_file=resource.RLIM_INFINITY):
    """Run the command line. A limit on the size of files stands for a full disk."""
    return subprocess.run(
        [sys.executable, "-B", "-m", "inturn", *map(str, arguments)],
        cwd=ROOT,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file)),
    )


def sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        return db.execute(statement).fetchall()


def newer(path):
    app.open(path, run=False).close()
    sql(path, "PRAGMA user_version=4")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: Path(path).write_text("x"), "is not an inturn store"),
        (lambda path: Path(path).write_text("id,amount\n" * 1000), "is not an inturn store"),
        (lambda path: sql(path, "CREATE TABLE log(line)"), "is not an inturn store"),
        (newer, "was written by a newer inturn"),
    ],
    ids=["one byte", "text", "another database", "newer"],
)
def test_a_file_that_cannot_be_used_gets_one_message_and_is_left_as_it_is(path, tmp_path, make, message):
    make(path)
    before = Path(path).read_bytes()
    with pytest.raises(StoreError, match=message):
        app.open(path)
    with pytest.raises(StoreError, match=message):
        back_up(path, str(tmp_path / "copy.db"))
    assert Path(path).read_bytes() == before
    assert os.listdir(tmp_path) == ["store.db"]


def test_a_store_that_was_cut_short_is_called_damaged(path):
    with app.open(path) as system:
        system.send_all(Risky.weigh("a", "x" * 1000) for _ in range(200))
    os.truncate(path, os.path.getsize(path) // 2)
    with pytest.raises(StoreError, match="is damaged"):
        app.open(path)


def test_a_full_disk_refuses_sends_keeps_reads_and_recovers_when_space_returns(python, path):
    process = python("""
        import itertools, logging, resource
        logging.disable()
        def limit(size):
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
        with app.open(path) as system:
            system.send(Risky.hang("slow", path), id="slow")  # it ends while nothing can be written
            while not os.path.exists(f"{path}-{os.getpid()}"):
                time.sleep(0.01)
            limit(300_000)
            try:
                for number in itertools.count(1):
                    system.ask(Tally.count("all", "me", number), id=str(number))
            except inturn.StoreError as error:
                print(error)
            limit(1)
            assert system.state(Tally, "all").last == {"me": number - 1}
            os.unlink(f"{path}-{os.getpid()}")
            for _ in range(3):
                time.sleep(0.05)
                try:
                    system.send(Tally.count("all", "me", number), id=str(number))
                except inturn.StoreError:
                    print("refused")
            limit(resource.RLIM_INFINITY)
            while system.ticket(Risky, "slow", "slow").receipt().status == "waiting":
                if os.path.exists(f"{path}-{os.getpid()}"):
                    os.unlink(f"{path}-{os.getpid()}")
                time.sleep(0.01)
            print(system.ask(Tally.count("all", "me", number), id=str(number)))
    """)
    message, *refusals, last = output(process).splitlines()
    assert "full" in message
    assert refusals == ["refused"] * 3
    assert sql(path, "PRAGMA integrity_check") == [("ok",)]
    with app.open(path) as system:
        tally = system.state(Tally, "all")
        assert (tally.last, tally.out_of_turn) == ({"me": int(last)}, [])
        assert len(system.state(Risky, "slow").notes) == 1


@pytest.mark.parametrize("room", [0, 5000, 40_000])
def test_a_disk_too_full_for_a_new_store_gets_one_message_and_the_same_command_works_later(path, room):
    command = (
        "ask",
        "Risky",
        "a",
        "note",
        "note=hi",
        "--id=1",
        "--app=tests.faults.actors:app",
        "--store",
        path,
    )
    done = inturn(*command, largest_file=room)
    assert done.returncode == 1
    (line,) = done.stderr.splitlines()
    assert "full" in line
    assert inturn(*command).stdout == "1\n"


def test_backups_under_load_are_whole_stores_as_of_one_commit(python, path, tmp_path):
    load = python("""
        import itertools
        with app.open(path) as system:
            for first in itertools.count(1, 50):
                system.send_all(Desk.take("desk", "me", number) for number in range(first, first + 49))
                system.ask(Desk.take_slowly("desk", "me", first + 49))
    """)
    with app.open(path, run=False) as live:
        floors = [0]
        for copy in "123":
            eventually(lambda: live.state(Desk, "desk").passed > floors[-1])
            floors.append(live.state(Desk, "desk").passed)
            back_up(path, str(tmp_path / copy))
    assert load.poll() is None
    load.kill()
    for copy, floor in zip("123", floors[1:], strict=True):
        assert [file.name for file in tmp_path.glob(f"{copy}*")] == [copy]
        assert sql(tmp_path / copy, "PRAGMA integrity_check") == [("ok",)]
        unseal_store(tmp_path / copy)
        with app.open(tmp_path / copy) as system:
            system.drain()
            desk, tally = system.state(Desk, "desk"), system.state(Tally, "all")
        assert floor <= desk.passed == desk.last["me"] == tally.last["desk"]
        assert desk.out_of_turn == tally.out_of_turn == []


def test_a_backup_that_does_not_fit_leaves_no_file(path, tmp_path):
    with app.open(path) as system:
        system.send_all(Risky.weigh("a", "x" * 1000) for _ in range(500))
    before = sorted(os.listdir(tmp_path))
    done = inturn("backup", tmp_path / "copy.db", "--store", path, largest_file=200_000)
    assert done.returncode == 1
    assert "full" in done.stderr
    assert sorted(os.listdir(tmp_path)) == before
