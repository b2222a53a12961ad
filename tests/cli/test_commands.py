"""What the operator's commands do with what is typed, and those that are for a file alone."""

import json
import os
import signal
import subprocess
import sys

import pytest

from inturn import DeadLettered
from tests.cli.conftest import APP, Commands
from tests.faults.conftest import ROOT
from tests.promises.actors import Notes, app

LINE = {"price": "1.50", "colour": "red", "day": "2030-01-02", "tags": ["x"], "ref": None}


@pytest.mark.parametrize(
    ("words", "args"),
    [
        (["Notes", "add", "note=007"], {"note": "007"}),
        (["Notes", "add", "note=a=b {c}"], {"note": "a=b {c}"}),
        (["Notes", "add", "note="], {"note": ""}),
        (["Notes", "add", '{"note": "é"}'], {"note": "é"}),
        (["Notes", "grow", "size=3"], {"size": 3}),
        (
            ["Notes", "tell", "to=null", 'notes=["x"]', "after=null"],
            {"to": "null", "notes": ["x"], "after": None},
        ),
        (
            ["Notes", "add_unless", "note=1", "broken=", "tell:=null"],
            {"note": "1", "broken": "", "tell": None},
        ),
        (["Account", "pay_in", f"amount=0.{'1' * 40}"], {"amount": f"0.{'1' * 40}", "memo": ""}),
        (["Basket", "put", "number=1", f"line={json.dumps(LINE)}"], {"number": 1, "line": LINE}),
    ],
)
def test_arguments_are_read_by_their_annotations(local, words, args):
    type, *rest = words
    local("send", type, "k", *rest)
    assert local.json("state", type, "k")["mail"][0]["args"] == args


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["Acount", "k", "deposit"], "no actor type 'Acount'"),
        (["Account", "k", "depsit"], "it has deposit,"),
        (["Account", "k", "deposit"], "missing required field `amount`"),
        (["Account", "k", "deposit", "5"], "takes amount=... memo=..., not '5'"),
        (["Account", "k", "deposit", "amount=1,5"], "`amount` of Account.deposit cannot be '1,5'"),
        (["Account", "k", "deposit", "amount=NaN"], "not a finite number"),
        (["Account", "k", "deposit", "amount=1", "amount=2"], "given twice"),
        (["Account", "k", "deposit", "{amount"], "malformed"),
        (["Account", "", "deposit", "amount=1"], "a key must be"),
        (["Account", "k", "deposit", "amount=1", "--id", "inturn:1"], "inturn's own"),
        (["Account", "k", "deposit", "amount=1", "--after", "nan"], "number of seconds"),
        (["Notes", "k", "grow", "size=1.5"], "Expected `int`, got `float`"),
        (["Notes", "k", "add", "note=\udcff"], "valid Unicode"),
    ],
)
def test_a_bad_message_gets_one_line_and_stores_nothing(local, words, message):
    app.open(local.url, run=False).close()
    (line,) = local("send", *words, code=2).stderr.splitlines()
    assert message in line
    with app.open(local.url, run=False) as system:
        assert system.status().backlog == 0


@pytest.mark.parametrize(
    "command",
    [
        "status",
        "state Notes k",
        "history Notes k",
        "trace Notes k 1",
        "dead-letters list",
        "dead-letters retry --all",
    ],
)
def test_a_mistyped_store_is_not_made(local, command):
    assert "there is no store" in local(*command.split(), code=2).stderr
    assert not os.path.exists(local.url)


@pytest.mark.parametrize("words", [[], ["Notes", "--all"], ["Notes", ""], ["--error", ""]])
def test_retry_and_skip_need_a_clear_choice(local, words):
    app.open(local.url).close()
    for command in ("retry", "skip"):
        assert local("dead-letters", command, *words, code=2).stderr.startswith("Error: ")


def test_a_timeout_says_why_and_how_to_wait_again(local, broken):
    words = ("ask", "Patient", "k", "add_unless", "note=x", f"broken={broken}", "--id", "mine")
    result = local(*words, "--timeout", 0, "--json", code=1)
    assert json.loads(result.stdout)["status"] == "waiting"
    assert "repeat this with --id mine" in result.stderr
    assert "has failed" in local("status").stdout
    broken.unlink()
    assert local(*words).stdout == "1\n"


def test_retry_all_says_that_then_is_not_sent_again(local, broken):
    with app.open(local.url) as system:
        for ticket in [system.send(Notes.follow("asker", key, "fail", str(broken))) for key in "ab"]:
            with pytest.raises(DeadLettered):
                ticket.settled()
    broken.unlink()
    printed = local("dead-letters", "retry", "--all", "--wait", 60).stdout
    assert printed.count(": done") == printed.count("Notes.hear to 'asker', was sent when it died") == 2
    assert len(local.json("state", "Notes", "asker")["state"]["notes"]) == 2
    assert local("dead-letters", "retry", "--all").stdout == "No dead letter matches.\n"


def test_with_the_wrong_app_state_is_shown_as_stored_and_nothing_is_skipped(local, broken):
    local("ask", "Halting", "k", "add", "note=kept")
    assert "dead-letters show" in local("ask", "Halting", "k", "must_run", f"broken={broken}", code=1).stderr
    assert local.json("state", "Halting", "k", app=None)["state"] == {"notes": ["kept"]}
    assert "--app" in local("state", "Haltng", "k", app=None, code=2).stderr
    assert "--force" in local("dead-letters", "skip", "--all", app=None, code=1).stdout
    assert local.json("status")["dead_letters"] == 1


def test_stored_text_cannot_drive_the_terminal(local):
    key, id = "\x1b[2Jkey\nforged", "\x1b]0;id\x07"
    local("ask", "Fragile", key, "deposit", f"memo={key}", "amount=1")
    local("ask", "Fragile", key, "spoil", "--id", id, code=1)
    for words in (
        ["state", "Fragile", key],
        ["history", "Fragile", key],
        ["trace", "Fragile", key, id],
        ["dead-letters", "list"],
        ["dead-letters", "show", "Fragile", key, id],
        ["dead-letters", "skip", "--all"],
    ):
        printed = local(*words).stdout
        assert "key\\nforged" in printed
        assert all(line.isprintable() for line in printed.split("\n"))


def test_run_until_idle_works_off_the_backlog_and_logs_failures(local, broken):
    local("send", "Notes", "k", "add_unless", "note=x", f"broken={broken}")
    local("send", "Notes", "k", "add", "note=later", "--after", 3600)
    before = local.json("status")
    assert (before["backlog"], before["timers"]) == (1, 1)
    log = [json.loads(line) for line in local("run", "--until-idle", "--json").stderr.splitlines()]
    assert sum("the provider is down" in (entry["traceback"] or "") for entry in log) == 2
    after = local.json("status")
    assert (after["backlog"], after["timers"], after["dead_letters"]) == (0, 1, 1)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_run_once_the_blocking_turn_in_hand_has_ended(local, tmp_path, eventually, number):
    began, go = tmp_path / "began", tmp_path / "go"
    local("send", "Notes", "k", "meet", f"mine={began}", f"theirs={go}")
    command = [sys.executable, "-m", "inturn", "run", "--store", local.url, "--app", APP]
    with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert "INFO running" in process.stderr.readline()
            eventually(began.exists)
            process.send_signal(number)
            assert f"stopping: {number.name}" in process.stderr.readline()
            go.touch()
            assert process.wait(60) == 0
        finally:
            process.kill()
    assert [turn["reply"] for turn in local.json("history", "Notes", "k")] == [True]


def test_backup_makes_a_working_store_and_overwrites_nothing(local, tmp_path):
    copy = tmp_path / "copy.db"
    local("ask", "Notes", "k", "add", "note=kept")
    assert local.json("backup", copy, app=None)["bytes"] == copy.stat().st_size
    assert "exists already" in local("backup", copy, app=None, code=2).stderr
    assert "no folder" in local("backup", tmp_path / "no" / "copy.db", app=None, code=2).stderr
    assert "is a backup" in Commands(str(copy))("ask", "Notes", "k", "add", "note=lost", code=1).stderr
    Commands(str(copy))("unseal", app=None)
    assert Commands(str(copy))("ask", "Notes", "k", "add", "note=more").stdout == "2\n"


def test_commands_for_the_other_engine_say_what_to_use(local):
    stack = Commands("aws://shop")
    assert "inturn worker --stack shop" in stack("run", code=2).stderr
    assert "point-in-time" in stack("backup", "copy.db", app=None, code=2).stderr
    assert "dead-letters retry" in local("dead-letters", "redrive", app=None, code=2).stderr
