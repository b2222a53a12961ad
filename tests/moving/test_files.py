"""Moves between files, the archive, and bad input."""

import asyncio
import hashlib
import json
import shutil
import sqlite3
from contextlib import closing
from decimal import Decimal
from pathlib import Path
from unittest.mock import Mock

import pytest
from typer.testing import CliRunner

from inturn import InvalidValue, StoreError
from inturn.__main__ import cli
from inturn.apps import Account
from inturn.engines.sqlite.moving import FileMover
from inturn.moving import check_store, copy_store, copy_store_async, export_store, import_store, unseal_store
from tests.compatibility import sample
from tests.moving.actors import Killed, Payer, app, fill, finish, killing_at, view

SAMPLE = Path(sample.__file__).parent / "format1/store.sqlite"


@pytest.fixture
def source(tmp_path):
    with app.open(path := tmp_path / "source.db") as system:
        fill(system, tmp_path)
    return path


@pytest.fixture
def small(tmp_path):
    with app.open(path := tmp_path / "small.db") as system:
        system.ask(Account.deposit("ann", Decimal(10)), id="deposit")
        system.send(Account.transfer("ann", "ben", Decimal(3))).settled()
    return path


@pytest.fixture
def archive(small, tmp_path):
    export_store(small, path := tmp_path / "small.jsonl")
    return path


@pytest.fixture
def target(tmp_path):
    return tmp_path / "target.db"


def seen(path):
    with app.open(path, run=False) as system:
        return view(system)


def test_a_store_is_the_same_after_two_moves_and_goes_on(source, target, tmp_path):
    moved = copy_store(source, tmp_path / "between.db")
    again = asyncio.run(copy_store_async(tmp_path / "between.db", target))
    assert (moved.waiting, moved.delayed, moved.problems) == (3, 4, [])
    assert (again.actors, again.receipts, again.waiting, again.delayed) == (
        moved.actors,
        moved.receipts,
        3,
        4,
    )
    assert seen(target) == seen(source)
    with app.open(target) as system:
        assert system.status().timers == 4
        finish(system, tmp_path)
    assert check_store(target).problems == []


def test_the_format_1_sample_moves_whole(tmp_path, target):
    copy_store(shutil.copy(SAMPLE, tmp_path), target)
    with sample.app.open(target) as system:
        sample.check(system)


def test_later_ids_differ_from_imported_ones(tmp_path):
    for number in range(3):
        with app.open(tmp_path / f"{number}.db") as system:
            for _ in range(0 if number else 5):  # each takes two rows, of which a move keeps one
                system.send(Payer.note("c", "x"), after=0.01).result()
            for _ in range(4):
                system.send(Payer.tell("a", "b", ["x"]), id=f"{number} {_}").settled()
            ids = [receipt.id for key in "ab" for receipt in system.history(Payer, key)]
            assert len(set(ids)) == len(ids) == 12 * (number + 1)
        copy_store(tmp_path / f"{number}.db", tmp_path / f"{number + 1}.db")


def test_a_long_history_is_read_in_pages_after_a_move(small, target):
    with app.open(small) as system:
        system.send_all([(f"n{number}", Account.deposit("long", Decimal(1))) for number in range(2500)])
        system.ticket(Account, "long", "n2499").result()
    steps = []
    copy_store(small, target, progress=lambda step, done, total: steps.append((step, done, total)))
    assert {step for step, done, _ in steps if done} >= {
        "Reading the store",
        "Writing the archive",
        "Importing",
    }
    with app.open(target) as system:
        assert [each.id for each in system.history(Account, "long", after="n9")] == [
            f"n{n}" for n in range(10, 2500)
        ]


def test_a_copied_store_takes_no_messages_and_no_turns_until_it_is_unsealed(small, target, tmp_path):
    with app.open(small, run=False) as system:
        system.send(Account.deposit("ann", Decimal(1)), id="waits")
    copy_store(small, target)
    with app.open(small) as system, pytest.raises(StoreError, match=r"sealed, and was copied to .*target.db"):
        system.send(Account.deposit("ann", Decimal(1)))
    with app.open(small, run=False) as system:
        assert system.ticket(Account, "ann", "waits").receipt().status == "waiting"
    with pytest.raises(StoreError, match="was copied to"):
        copy_store(small, tmp_path / "second.db")
    assert (unseal_store(small), unseal_store(small)) == (True, False)
    with app.open(small) as system:
        assert system.ask(Account.deposit("ann", Decimal(1))) == 9


def test_a_finished_copy_is_not_made_again_after_its_target_was_renamed(small, target, tmp_path):
    copy_store(small, target)
    target.rename(tmp_path / "live.db")
    with pytest.raises(StoreError, match="was copied to"):
        copy_store(small, target)
    assert not target.exists()
    assert unseal_store(small) and copy_store(small, target).receipts == 3


def test_a_copy_that_was_refused_does_not_count_as_made(small, archive, target, tmp_path):
    import_store(other := tmp_path / "other.db", archive, unseal=True)
    with app.open(small) as system:
        system.ask(Account.deposit("ann", Decimal(1)))
    export_store(small, tmp_path / "sealed.jsonl", seal=True)
    with pytest.raises(StoreError, match="is not empty"):
        copy_store(small, other)
    assert copy_store(small, target).receipts == 4


def test_of_two_copies_at_once_only_one_fills_its_target(small, target, tmp_path):
    def overtake(step, done, total):
        if step == "Sorting":
            copy_store(small, tmp_path / "quicker.db")

    with pytest.raises(StoreError, match=r"was copied to .*quicker.db"):
        copy_store(small, target, progress=overtake)
    with pytest.raises(StoreError, match="has not finished"):
        app.open(target)
    assert FileMover(str(target)).is_empty()


def test_a_source_in_use_is_exported_but_not_copied(small, target, tmp_path):
    with app.open(small) as system:
        assert export_store(small, tmp_path / "backup.jsonl").receipts == 3
        with pytest.raises(StoreError, match="is in use"):
            copy_store(small, target)
        assert system.ask(Account.deposit("ann", Decimal(1))) == 8
    assert not target.exists()


def test_a_target_that_is_not_empty_or_is_open_is_left_alone(small, archive, target):
    with app.open(target) as system:
        with pytest.raises(StoreError, match="is in use"):
            import_store(target, archive, unseal=True)
        system.ask(Account.deposit("zoe", Decimal(1)))
        for move in (lambda: import_store(target, archive, unseal=True), lambda: copy_store(small, target)):
            with pytest.raises(StoreError, match="is not empty"):
                move()
        assert list(system.keys(Account)) == ["zoe"]
    assert not unseal_store(small)


def test_a_source_is_sealed_before_it_is_read(small, target):
    with pytest.raises(Killed):
        copy_store(small, target, progress=killing_at("Sorting"))
    assert unseal_store(small)


def test_a_killed_copy_leaves_the_target_unusable_until_it_is_run_again(source, target, tmp_path):
    with pytest.raises(Killed):
        copy_store(source, target, progress=killing_at("Importing"))
    for use in (app.open, unseal_store, check_store, lambda url: export_store(url, tmp_path / "half")):
        with pytest.raises(StoreError, match="has not finished"):
            use(target)
    with pytest.raises(StoreError, match=r"for a copy to .*target.db, which has not finished"):
        copy_store(source, tmp_path / "second.db")
    assert copy_store(source, target) == copy_store(source, target)
    assert seen(target) == seen(source)


def rewritten(data, change):
    """An archive that another program has written, with a right digest."""
    *lines, end = data.splitlines(keepends=True)
    body = b"".join(change(lines))
    return (
        body
        + json.dumps(json.loads(end) | {"sha256": hashlib.sha256(body).hexdigest()}, separators=",:").encode()
    )


BAD = {
    "cut in a line": (lambda data: data[: len(data) // 2], "cut short"),
    "cut after a line": (lambda data: data[: data.rindex(b'{"line":"end"')], "cut short"),
    "cut in its end": (lambda data: data[:-10], "cut short"),
    "cut in its header": (lambda data: data[:40], "cut short"),
    "saved by an editor": (lambda data: b"\xef\xbb\xbf" + data, "was changed"),
    "saved by a script": (lambda data: data.replace(b'"line":', b'"line": '), "was changed"),
    "an amount changed": (lambda data: data.replace(b'\\"10', b'\\"90'), "digest does not match"),
    "two archives": (lambda data: data * 2, "something follows"),
    "newer": (lambda data: data.replace(b'"inturn_archive":1', b'"inturn_archive":2'), "newer inturn"),
    "newer records": (lambda data: data.replace(b'"format":3', b'"format":4'), "newer inturn"),
    "empty": (lambda data: b"", "not an archive"),
    "a store": (lambda data: SAMPLE.read_bytes(), "not an archive"),
    "a line less": (lambda data: rewritten(data, lambda lines: lines[:-1]), "counts are wrong"),
    "out of order": (lambda data: rewritten(data, lambda lines: lines[:1] + lines[:0:-1]), "out of order"),
    "no record": (lambda data: rewritten(data, lambda lines: [*lines, b"[]\n"]), "line 7"),
}


@pytest.mark.parametrize("how", BAD)
def test_a_bad_archive_is_refused_before_anything_is_written(how, archive, target):
    spoil, message = BAD[how]
    archive.write_bytes(spoil(archive.read_bytes()))
    with pytest.raises(InvalidValue, match=message):
        import_store(target, archive, unseal=True)
    assert not target.exists()


def test_a_message_that_fell_out_of_the_mailbox_is_found_and_put_back(source, monkeypatch):
    with closing(sqlite3.connect(source, isolation_level=None)) as db:
        db.executescript("DELETE FROM mailbox; DELETE FROM timers")
    report = check_store(source)
    assert (report.ok, report.repairable, report.unrepairable) == (False, 7, 0)
    repairs, repair = [], FileMover.repair

    def twice(mover, messages, stalled):  # as when two repairs run at once
        for _ in range(2):
            repair(mover, messages, stalled)
            repairs.append(messages)

    monkeypatch.setattr(FileMover, "repair", twice)
    assert check_store(source, repair=True).ok and len(repairs) == 2
    assert check_store(source).problems == []
    with app.open(source) as system:
        assert (system.status().timers, system.status().backlog) == (4, 3)
        assert [sent.args["text"] for sent in system.mail(Payer, "halted") if sent.id != "third"] == [
            "first",
            "second",
        ]


def test_the_commands(small, target, tmp_path, monkeypatch):
    def run(*arguments, code=0):
        result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.output

    file = tmp_path / "a.jsonl"
    assert "2 states, 3 receipts, 0 waiting messages" in run("export", file, "--seal", "--store", small)
    assert "exists already" in run("export", file, "--store", small, code=2)
    assert "name a file" in run("export", "-", "--store", small, code=2)
    assert run("ledger", "deposit", "ann", "1", "--store", small, code=1).count("inturn unseal") == 1
    assert "is sealed" in run("run", "--store", small, code=1)
    assert json.loads(run("import", file, "--store", target, "--json"))["receipts"] == 3
    assert "from this archive before" in run("import", file, "--store", target, code=1)
    assert json.loads(run("unseal", "--store", small, "--json"))["was_sealed"]
    assert json.loads(run("check", "--store", target, "--json"))["ok"]
    assert "is a backup" in run("copy", target, tmp_path / "third.db", code=1)
    run("unseal", "--store", target)
    with monkeypatch.context() as patched:
        patched.setattr(FileMover, "fill", Mock(side_effect=KeyboardInterrupt))
        said = run("copy", target, tmp_path / "third.db", code=130)
    assert "run the same command again" in said and "inturn unseal" in said
    assert "Copied" in run("copy", target, tmp_path / "third.db")
    assert "no store at" in run("copy", tmp_path / "typo.db", tmp_path / "fourth.db", code=2)
    assert "onto itself" in run("copy", small, small, code=2)
    assert "side files" in run("copy", small, f"{small}-wal", code=2)
    assert "the store uses" in run("export", f"{small}-shm", "--store", small, code=2)
    assert "folder" in run("copy", small, tmp_path / "no" / "such.db", code=1)
    assert "No such file" in run("import", tmp_path / "typo.jsonl", "--store", tmp_path / "new.db", code=2)
    with closing(sqlite3.connect(small, isolation_level=None)) as db:
        db.execute("UPDATE actors SET turns=1 WHERE key='ann'")
    assert "receipt_without_state: Account 'ann'" in run("check", "--repair", "--store", small, code=1)
    assert "cannot be exported" in run("export", tmp_path / "b.jsonl", "--store", small, code=1)
