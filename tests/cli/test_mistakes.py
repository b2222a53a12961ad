"""The slips of a first day: each gets a message that says how to fix it."""

import shlex
import sys

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from inturn.__main__ import cli

LINKED = """
import inturn.apps
from inturn.links import ToFunction

def log(event):
    with open("events.txt", "a") as file:
        print(event.key, file=file)

app = inturn.App(*inturn.apps.app.actors, links=[ToFunction("Log", log)])
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    yield tmp_path
    sys.modules.pop("mine", None)


def run(line, code=0):
    result = CliRunner().invoke(cli, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ("office", "office:app"),
        ("office.py", "office:app"),
        ("office.py:tickets", "office:tickets"),
        ("./shop/office.py:app", "shop.office:app"),
        ("/elsewhere/office.py", "shop.actors:app"),
        ("", "shop.actors:app"),
    ],
)
def test_an_app_named_like_a_file_is_spelled_out(folder, given, meant):
    assert f"such as {meant}, not {given!r}" in run(f"run --app '{given}'", code=2).stderr


@pytest.mark.parametrize(
    ("source", "error"),
    [
        ("import absent", "No module named 'absent'"),
        ("def broken(:", "SyntaxError"),
        ("open('settings.toml')", "settings.toml"),
        ("class Cart(inturn.Actor): total: int", "Cart.total needs a default"),
    ],
)
def test_an_app_that_cannot_be_imported_shows_its_own_line_alone(folder, source, error):
    (folder / "mine.py").write_text(f"import inturn\n{source}\n")
    printed = run("run --app mine:app", code=2).stderr
    assert error in printed and 'mine.py", line 2' in printed
    assert printed.count('File "') == 1
    assert not (folder / "inturn.db").exists()


@pytest.mark.parametrize("store", ["aws:bank", "aws:/bank", "AWS://bank", "sqlite:///bank.db"])
@pytest.mark.parametrize("command", ["ledger deposit alice 1", "status"])
def test_a_mistyped_url_does_not_become_a_file(folder, command, store):
    assert (
        "postgresql://USER@HOST/DATABASE or aws://STACK" in run(f"{command} --store {store}", code=2).stderr
    )
    assert list(folder.iterdir()) == []


@pytest.mark.parametrize("words", ["Account deposit amount=1", "Account.deposit alice amount=1"])
def test_a_message_with_a_word_missing_is_shown_its_form(folder, words):
    assert "TYPE KEY HANDLER NAME=VALUE" in run(f"ask {words}", code=2).stderr


def test_an_empty_list_says_when_a_name_is_unknown(folder):
    run("ledger deposit alice 1 --id pay")
    for line, note in (
        ("history Account alcie", "Account 'alcie' has had no turn"),
        ("dead-letters list Acount", "no actor type 'Acount'"),
    ):
        result = run(f"{line} --json")
        assert result.stdout == "[]\n" and note in result.stderr
    assert run("history Account alice").stderr == run("dead-letters list Account").stderr == ""
    assert "no actor type 'Acount'" in run("trace Acount alice pay", code=2).stderr


def test_a_traceback_is_not_repeated_for_each_attempt(local, broken):
    printed = local("ask", "Notes", "k", "add_unless", "note=x", f"broken={broken}", code=1).stderr
    assert printed.count("Traceback") == printed.count("The same traceback again.") == 1


def test_an_operation_publishes_to_the_links_of_its_app(folder):
    (folder / "mine.py").write_text(LINKED)
    for line in ("ledger deposit alice 5", "stock arrive bolt 5", "stock order 17 bolt=2"):
        run(f"{line} --app mine:app")
    run("run --until-idle --app mine:app")
    assert sorted((folder / "events.txt").read_text().split()) == ["alice", "bolt", "bolt"]


def test_an_app_without_file_intake_is_refused_before_any_row_is_applied(folder):
    (folder / "mine.py").write_text("import inturn.apps\napp = inturn.App(inturn.apps.Account)\n")
    (folder / "rows.csv").write_text("id,type,account,amount\n1,deposit,alice,5\n")
    assert "inturn.apps.intake.ACTORS" in run("ledger apply rows.csv --app mine:app", code=2).stderr
    assert not (folder / "inturn.db").exists()


@pytest.mark.parametrize("group", ["", "ledger", "stock", "dead-letters"])
def test_a_list_of_commands_fits_80_columns(group):
    lines = run(f"{group} --help").stdout.partition("Commands:")[2].splitlines()
    assert lines and [line for line in lines if line.endswith("...")] == []


def commands(command):
    yield command
    for inner in getattr(command, "commands", {}).values():
        yield from commands(inner)


def test_every_command_that_sends_takes_an_app_and_every_parameter_has_help():
    for command in commands(get_command(cli)):
        flags = {flag for parameter in command.params for flag in parameter.opts}
        assert "--app" in flags or "--id" not in flags, command.name
        assert [parameter.name for parameter in command.params if not parameter.help] == [], command.name
