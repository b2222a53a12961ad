"""The record of the App in files of older formats, and the newest code among real processes."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from inturn import InvalidValue
from inturn.apps import app as built_in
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


def test_a_process_with_the_same_code_does_not_take_over(path, python):
    with (old := shop(10)).open(path) as first:
        process = python(
            "from tests.promises.test_adoption import shop\nwith shop(10).open(path): print('open'); input()"
        )
        assert process.stdout.readline() == "open\n"
        assert not first._engine._loop._ownership._succession.is_superseded()
        assert quote(first, old) == 10
