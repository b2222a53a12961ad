"""The record of the App in files of older formats, and the newest code among real processes."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from inturn import Actor, App, InvalidValue, handler
from inturn.apps import app as built_in
from inturn.engines.local.succession import Succession
from tests.promises.test_adoption import linked, quote, renamed, run_once, shop


@pytest.mark.parametrize("format", [1, 2])
def test_an_older_file_is_guarded_by_what_it_shows(tmp_path, path, format):
    old = shutil.copy(Path(__file__).parents[1] / f"compatibility/format{format}/store.sqlite", tmp_path)
    with pytest.raises(InvalidValue, match=r"lacks the stored types .*Account"):
        renamed.open(old).close()
    run_once(linked, path)
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute("DELETE FROM settings")
        if format == 2:
            db.execute("""INSERT INTO settings VALUES ('last run of Order', '{"classes": ["shop.Rush"]}')""")
    with pytest.raises(InvalidValue, match="Account is run with the link 'audit'") as refused:
        built_in.open(path)
    assert ("the subclass Rush" in str(refused.value)) == (format == 2)


def test_old_code_goes_on_once_the_newer_process_is_killed(path, python):
    with (old := shop(10)).open(path) as first:
        process = python(
            "from tests.promises.test_adoption import shop\nwith shop(20).open(path): print('open'); input()"
        )
        assert process.stdout.readline() == "open\n"
        assert quote(first, old) == 20
        process.kill()
        assert quote(first, old) == 10
    assert list(Path(f"{path}-locks").glob("code-*")) == []


def test_a_module_that_a_handler_imports_as_it_runs_counts_as_its_code(tmp_path, monkeypatch):
    class Price(Actor):
        @handler
        def quote(self) -> int:
            from shops import prices

            return prices.TEA

    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "shops").mkdir()
    line = []
    for price in (10, 10, 20):
        (tmp_path / "shops" / "prices.py").write_text(f"TEA = {price}")
        line.append(Succession(str(tmp_path / "locks"), App(Price)._catalog))
        assert line[0].is_superseded() == (price == 20)
    for each in line:
        each.leave()


def test_a_process_with_the_same_code_does_not_take_over(path, python):
    with (old := shop(10)).open(path) as first:
        process = python(
            "from tests.promises.test_adoption import shop\nwith shop(10).open(path): print('open'); input()"
        )
        assert process.stdout.readline() == "open\n"
        assert not first._engine._loop._ownership._succession.is_superseded()
        assert quote(first, old) == 10
