"""What is acknowledged is kept, whatever is done to the store's files while it is open."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import pytest

import inturn
from inturn import StoreError
from inturn.core.ids import digest
from inturn.engines.local.succession import try_lock
from inturn.engines.sqlite import database, files
from inturn.toolkit import back_up
from tests.faults.conftest import output
from tests.sqlite.notes import Notes

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs open file description locks")


@pytest.fixture
def during():
    return {}


@pytest.fixture
def app(during, limit):
    limit(WAIT_FOR_OTHERS=0.05)
    return inturn.App(Notes, resources=lambda: during)


@pytest.fixture(params=["OFD locks", "other systems"])
def any_system(request, monkeypatch):
    monkeypatch.setattr(files, "HAS_OFD", files.HAS_OFD and request.param == "OFD locks")


def elsewhere(path, *statements):
    """Run SQL in another process with plain SQLite, as a shell or an older release does. Returns its error."""
    code = (
        "import sqlite3, sys\n"
        "db = sqlite3.connect(sys.argv[1], timeout=0, isolation_level=None)\n"
        "for sql in sys.argv[2:]: db.execute(sql).fetchall()\n"
        "db.close()"
    )
    done = subprocess.run(
        [sys.executable, "-SI", "-c", code, path, *statements], capture_output=True, text=True
    )
    return done.stderr


def read_every_file(path):
    for file in Path(path).parent.rglob("*"):
        if file.is_file():
            file.read_bytes()


def stored(app, path):
    with app.open(path) as system:
        system.drain()
        found = system.state(Notes, "a").notes
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    return found


# Reading the files


@on_linux
def test_reading_the_files_does_not_let_another_process_delete_the_wal(app, path):
    with app.open(path) as system:
        system.ask(Notes.add("a", "1"))
        read_every_file(path)
        assert not elsewhere(path, "SELECT * FROM store")
        assert os.path.exists(f"{path}-wal")
        system.ask(Notes.add("a", "2"))
    assert not os.path.exists(f"{path}-wal")  # the last to close still tidies up
    assert stored(app, path) == ["1", "2"]


def test_reading_the_lock_files_does_not_free_the_types(app, path, python):
    with app.open(path):
        read_every_file(path)
        lock = Path(f"{path}-locks", digest("Notes"))
        other = python(
            f"from inturn.engines.local.succession import try_lock; print(try_lock({str(lock)!r}))"
        )
        assert output(other) == "None\n"


@on_linux
def test_reading_the_files_in_a_turn_does_not_let_another_process_write(app, path, during, python):
    other = python("""
        from inturn.engines.sqlite import database
        db = database.connect(path)
        print("open")
        input()
        try:
            db.execute("BEGIN IMMEDIATE")
        except Exception as error:
            print(error)
    """)
    assert other.stdout.readline() == "open\n"

    def read_and_let_the_other_try(_):
        read_every_file(path)
        print(file=other.stdin, flush=True)
        seen.append(other.stdout.readline())

    seen, during["1"] = [], read_and_let_the_other_try
    with app.open(path) as system:
        system.ask(Notes.add("a", "1"), timeout=120)
    assert seen == ["database is locked\n"]


@on_linux
def test_closing_a_store_leaves_the_locks_of_the_programs_own_connection(app, path):
    app.open(path).close()
    with closing(sqlite3.connect(path, isolation_level=None)) as own:
        own.execute("SELECT * FROM store").fetchall()
        app.open(path).close()
        assert not elsewhere(path, "SELECT * FROM store")
        assert os.path.exists(f"{path}-wal")


@on_linux
def test_opening_and_closing_leaks_no_descriptors(app, path):
    def count_after(times):
        for _ in range(times):
            app.open(path).close()
        return len(os.listdir("/proc/self/fd"))

    before = count_after(1)
    with app.open(path):
        assert count_after(1) >= count_after(5)
    assert count_after(0) <= before


@on_linux
def test_a_forked_child_does_not_keep_the_locks_of_a_parent_that_died(app, path, python):
    parent = python("""
        from tests.sqlite.notes import Notes
        system = inturn.App(Notes).open(path)
        if os.fork():
            os._exit(0)
        print("forked")
        sys.stdin.read()
        os._exit(0)
    """)
    assert parent.stdout.readline() == "forked\n"
    parent.wait()
    assert try_lock(f"{path}-locks/{digest('Notes')}")
    assert not elsewhere(path, "PRAGMA locking_mode=EXCLUSIVE", "BEGIN IMMEDIATE")


# Renaming, replacing and deleting them


def replace(path):
    shutil.copy(path, f"{path}.new")
    os.replace(f"{path}.new", path)


# What is done, and the name under which the store is found afterwards.
CHANGES = {
    "rename the store": (lambda path: os.rename(path, f"{path}.moved"), "{}.moved"),
    "delete the wal": (lambda path: os.remove(f"{path}-wal"), "{}"),
    "rename the wal": (lambda path: os.rename(f"{path}-wal", f"{path}.moved"), "{}"),
    "replace the wal": (lambda path: [os.remove(f"{path}-wal"), Path(f"{path}-wal").touch()], "{}"),
    "delete the shm": (lambda path: os.remove(f"{path}-shm"), "{}"),
    "delete both": (lambda path: [os.remove(f"{path}-{end}") for end in ("wal", "shm")], "{}"),
}


@pytest.mark.parametrize("run", [True, False], ids=["runner", "sender"])
@pytest.mark.parametrize("change", CHANGES)
def test_after_a_change_nothing_is_acknowledged_and_what_came_before_is_kept(
    app, path, change, run, any_system
):
    do, where = CHANGES[change]
    with app.open(path, run=run) as system:
        system.send(Notes.add("a", "before"))
        do(path)
        with pytest.raises(StoreError, match="renamed, replaced or deleted"):
            system.send(Notes.add("a", "after"))
    assert stored(app, where.format(path)) == ["before"]


@pytest.mark.parametrize("do", [os.remove, replace, lambda path: shutil.rmtree(Path(path).parent)])
def test_a_store_that_is_gone_is_neither_read_nor_written(app, path, do):
    with app.open(path, run=False) as system:
        do(path)
        with pytest.raises(StoreError, match="renamed, replaced or deleted"):
            system.state(Notes, "a")
        with pytest.raises(StoreError, match="renamed, replaced or deleted"):
            system.send(Notes.add("a", "1"))


@on_linux
def test_an_older_copy_of_the_wal_that_is_put_in_its_place_undoes_nothing(app, path):
    with app.open(path) as system:
        system.ask(Notes.add("a", "1"))
        shutil.copy(f"{path}-wal", f"{path}.old")
        system.ask(Notes.add("a", "2"))
        os.replace(f"{path}.old", f"{path}-wal")
    assert stored(app, path) == ["1", "2"]


def test_a_commit_during_which_the_wal_is_deleted_is_kept(app, path, faults):
    with app.open(path, run=False) as system, suppress(StoreError):
        faults.once_before("COMMIT", lambda: os.remove(f"{path}-wal"))
        system.send(Notes.add("a", "1"))
    assert stored(app, path) == ["1"]


def test_without_ofd_locks_a_change_during_the_commit_is_not_acknowledged(path, monkeypatch, faults):
    monkeypatch.setattr(files, "HAS_OFD", False)
    with closing(database.connect(path)) as db:
        faults.once_before("COMMIT", lambda: os.remove(f"{path}-wal"))
        db.execute("BEGIN IMMEDIATE")
        with pytest.raises(StoreError):
            db.execute("COMMIT")


@on_linux
def test_a_backup_that_is_moved_over_an_open_store_stays_whole(app, path, limit):
    with app.open(path) as system:
        system.ask(Notes.add("a", "in the backup"))
        back_up(path, f"{path}.backup")
        system.ask(Notes.add("a", "later"))
        os.replace(f"{path}.backup", path)
        limit(WAIT_FOR_OTHERS=60)  # the idle runner notices, and lets go
        assert stored(app, path) == ["in the backup"]


@on_linux
def test_a_backup_that_is_copied_over_an_open_store_is_noticed(app, path):
    with app.open(path) as system:
        back_up(path, f"{path}.backup")
        shutil.copy(f"{path}.backup", path)
        with pytest.raises(StoreError, match="overwritten"):
            system.send(Notes.add("a", "1"))


@on_linux
@pytest.mark.parametrize("change", CHANGES)
def test_a_newcomer_is_refused_until_the_files_have_been_closed(app, path, change):
    do, where = CHANGES[change]
    with app.open(path, run=False) as system:
        system.send(Notes.add("a", "1"))
        do(path)
        with pytest.raises(StoreError, match="Close it in every process"):
            app.open(where.format(path)).close()
    assert stored(app, where.format(path)) == ["1"]


def test_a_second_hard_link_is_refused_also_after_a_crash(app, path, python):
    output(
        python(
            "from tests.sqlite.notes import Notes\n"
            "inturn.App(Notes).open(path, run=False).send(Notes.add('a', '1'))\n"
            "os._exit(0)"
        )
    )
    os.link(path, f"{path}.link")
    with pytest.raises(StoreError, match="hard link"):
        app.open(f"{path}.link").close()
    assert stored(app, path) == ["1"]


def test_symbolic_links_and_a_change_of_folder_are_no_change(app, path, tmp_path, monkeypatch):
    os.symlink(path, tmp_path / "link.db")
    monkeypatch.chdir(tmp_path)
    with app.open("link.db") as one, app.open(path) as other:
        monkeypatch.chdir("/")
        one.ask(Notes.add("a", "1"))
        assert other.ask(Notes.add("a", "2")) == ["1", "2"]


@pytest.mark.parametrize("do", [shutil.rmtree, lambda folder: os.rename(folder, f"{folder}.moved")])
def test_two_runners_lose_nothing_when_the_lock_folder_goes(app, path, do, any_system):
    acknowledged = []
    with app.open(path) as first:
        do(f"{path}-locks")
        with app.open(path) as second:
            for number, system in enumerate([first, second] * 3):
                with suppress(StoreError):
                    system.ask(Notes.add("a", str(number)))
                    acknowledged.append(str(number))
    assert len(acknowledged) >= 5
    assert stored(app, path) == acknowledged


# SQLite itself


def test_no_other_connection_writes_until_a_commit_and_its_checkpoint_have_ended(path, faults, any_system):
    """The WAL-reset bug needs such a write. SQLite's own lock is free by then, and is here too."""

    def write(db, parameters):
        with pytest.raises(sqlite3.OperationalError, match="locked"):
            others.pop().execute("DELETE FROM runners")

    with closing(database.connect(path)) as one, closing(database.connect(path)) as other:
        one.execute("BEGIN IMMEDIATE")
        others, faults.after["COMMIT"] = [other], write
        one.execute("COMMIT")
        assert not others
        other.execute("DELETE FROM runners")


@pytest.mark.parametrize(("version", "has_json"), [((3, 23, 1), True), ((3, 37, 0), False)])
def test_too_old_a_sqlite_is_refused_before_a_file_is_made(app, path, monkeypatch, version, has_json):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", version)
    monkeypatch.setattr(database, "_has_json", lambda: has_json)
    with pytest.raises(StoreError, match=r"needs SQLite 3\.24\.0 or later, built with its JSON"):
        app.open(path).close()
    assert not os.path.exists(path)
