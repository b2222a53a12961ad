"""A command finds its project's store and App from any folder, and `--reload` follows the project's code."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from inturn.__main__ import cli
from inturn.deploy.config import read_config
from tests.faults.conftest import eventually

SHOP = """
import inturn
class Price(inturn.Actor):
    @inturn.handler
    def quote(self) -> int:
        return {}
app = inturn.App(Price)
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    (tmp_path / "sub" / "deeper").mkdir(parents=True)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.delenv("INTURN_STORE", raising=False)

    def run(line, folder=".", code=0, **env):
        monkeypatch.chdir(tmp_path / folder)
        result = CliRunner().invoke(cli, line.split(), catch_exceptions=False, env=env)
        assert result.exit_code == code, result.output
        return result

    return run


def stores(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.db"))


def test_a_command_in_a_subfolder_uses_the_projects_store(run, tmp_path):
    deposit = "ledger deposit ann 100 --id pay-1"
    assert run(deposit).stderr == f"Made a new store: {tmp_path / 'inturn.db'}\n"
    assert "Made" not in run(deposit, "sub/deeper").output
    assert stores(tmp_path) == ["inturn.db"]


def test_the_file_names_the_store_and_the_app_from_its_own_folder(run, tmp_path, monkeypatch):
    (tmp_path / "inturn.toml").write_text(
        'store = "shop.db"\napp = "projects_shop:app"\ninclude = "data"\n'
        '[stages.try]\nstore = "try.db"\n[stages.prod]\nstack = "shop"\n'
    )
    (tmp_path / "projects_shop.py").write_text(SHOP.format(10))
    (tmp_path / "sub" / "projects_shop.py").write_text(SHOP.format(99))
    monkeypatch.delitem(sys.modules, "projects_shop", raising=False)
    assert run("ask Price tea quote", "sub").stdout.strip() == "10"
    assert "inturn resume Price tea\n" in run("pause Price tea", "sub").stdout
    run("ask Price tea quote --stage try", "sub", INTURN_STORE="not.db")
    run("ask Price tea quote", "sub", INTURN_STORE="variable.db")
    run("ask Price tea quote --store flag.db", "sub", INTURN_STORE="not.db")
    assert stores(tmp_path) == ["shop.db", "sub/flag.db", "sub/variable.db", "try.db"]
    config = read_config()
    assert (config.store_of("prod"), Path(*config.top["include"])) == ("aws://shop", Path("../data"))


def test_a_new_store_is_made_beside_the_file(run, tmp_path):
    (tmp_path / "inturn.toml").touch()
    run("ledger deposit ann 100", "sub")
    assert stores(tmp_path) == ["inturn.db"]


@pytest.mark.skipif(sys.platform == "win32", reason="files have no such owner there")
def test_another_users_file_in_a_parent_folder_is_not_used(run, tmp_path, monkeypatch):
    (file := tmp_path / "inturn.toml").touch()
    if os.getuid() == 0:
        os.chown(file, 12345, -1)
    monkeypatch.setattr(os, "getuid", lambda: 54321)
    assert "belongs to another user" in run("ledger deposit ann 100", "sub", code=2).stderr
    assert stores(tmp_path) == []


def test_reload_runs_the_edited_code_also_after_a_syntax_error(tmp_path):
    source, log = tmp_path / "shop.py", tmp_path / "log"
    source.write_text(SHOP.format(10))
    exec(SHOP.format(0), shop := {"__name__": __name__})
    command = [sys.executable, "-m", "inturn", "run", "--app", "shop:app", "--reload"]
    with (
        shop["app"].open(tmp_path / "inturn.db", run=False) as system,
        log.open("w") as errors,
        subprocess.Popen(command, cwd=tmp_path, stderr=errors) as process,
    ):
        try:
            assert system.ask(shop["Price"].quote("tea"), timeout=60) == 10
            source.write_text(SHOP.format("(("))
            eventually(lambda: "SyntaxError" in log.read_text())
            source.write_text(SHOP.format(20))
            assert system.ask(shop["Price"].quote("tea"), timeout=60) == 20
        finally:
            process.terminate()
    assert (process.returncode, log.read_text().count("stopped; what has not run")) == (0, 2)
