"""The command line's questions and profiles."""

import json
import re
import shlex
from pathlib import Path

import pytest

from inturn.apps import Account, app
from inturn.apps.intake.options import load_options
from tests.intake.test_command import inturn

HEADER = "Posted,Amount,Fee $(x),State of it\n"
BANK = ["--set", "account=a", "--positive", "deposit"]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("jan.csv").write_text(HEADER + '2026-01-01,9,1,"Done, it\'s paid"\n2026-01-02,5,0,Failed\n')
    Path("feb.csv").write_text(HEADER + '2026-02-01,4,1,"Done, it\'s paid"\n')


def balance():
    with app.open("inturn.db") as system:
        return system.state(Account, "a").balance


def test_the_flags_in_a_question_can_be_pasted_and_kept_in_a_profile():
    asked = inturn("ledger", "apply", "jan.csv", *BANK, "--save-profile", "bank.json")
    assert (asked.exit_code, sorted(path.name for path in Path().iterdir())) == (2, ["feb.csv", "jan.csv"])
    flags = re.findall(r"(?:^ +|: )(--(?:where|column) .*?)(?:  \(|$)", asked.stderr, re.MULTILINE)
    assert len(flags) == 3 and "'fee=Fee $(x)'" in flags[1]
    answers = shlex.split(" ".join(flags))
    done = inturn("ledger", "apply", "jan.csv", *BANK, *answers, "--save-profile", "bank.json", "--dry-run")
    assert (done.exit_code, done.stderr) == (0, "")
    profile = load_options(Path("bank.json").read_bytes())
    assert (profile.where, profile.dry_run) == ({"State of it": ["Done, it's paid"]}, False)
    for file in ("jan.csv", "feb.csv"):
        assert inturn("ledger", "apply", file, "--profile", "bank.json").exit_code == 0
    assert balance() == 11


def test_flags_win_over_the_profile():
    profile = {"order": "file", "set": {"account": "b"}, "positive": "withdrawal", "ignore": ["Fee $(x)"]}
    Path("p.json").write_text(json.dumps(profile))
    flags = [
        "--set",
        "account=a",
        "--type",
        "deposit",
        "--ignore",
        "Posted",
        "--ignore-rest",
        "--save-profile",
        "p.json",
    ]
    assert inturn("ledger", "apply", "feb.csv", "--profile", "p.json", *flags).exit_code == 0
    saved = json.loads(Path("p.json").read_text())
    assert saved == {
        "order": "file",
        "type": "deposit",
        "set": {"account": "a"},
        "ignore": ["Fee $(x)", "Posted"],
        "rest": ["State of it"],
    }
    assert balance() == 4


@pytest.mark.parametrize(
    ("rows", "code"),
    [("7,Completed,b,\n", 0), ("7,Bounced,b,\n", 2), ("7,Completed,b,x\n", 2)],
    ids=["the same kind", "it suggests something", "a column that nobody has seen"],
)
def test_a_profile_asks_again_once_a_column_of_the_rest_suggests_something(rows, code):
    Path("jan.csv").write_text("Amount,Status,Ref,New\n5,Completed,a,\n")
    Path("feb.csv").write_text("Amount,Status,Ref,New\n" + rows)
    assert (
        inturn("ledger", "apply", "jan.csv", *BANK, "--ignore-rest", "--save-profile", "p.json").exit_code
        == 0
    )
    assert inturn("ledger", "apply", "feb.csv", "--profile", "p.json").exit_code == code


@pytest.mark.parametrize(
    ("flags", "says"),
    [
        (["--profile", "gone.json"], "cannot be read"),
        (["--profile", "jan.csv"], "Give a JSON object"),
        (["--save-profile", "feb.csv"], "would overwrite the file to apply"),
        (["--save-profile", "inturn.db"], "would overwrite the store"),
        (["--save-profile", "x", "--report", "x"], "would overwrite the profile"),
        (["--where", "State"], "has no = in it"),
        (["--skip-rows", "0"], "counted from 1"),
        (["--keep-rows", "1-99999999"], "counted from 1"),
        (["--skip-rows", "1,5-7"], "no row 7"),
        (["--opening", "1,200"], "such as 1200.50"),
        (["--overdraft", "-5"], "--overdraft"),
        (["--as-before"], "remembers no options"),
        (["--where", "Status=Done"], 'no column "Status" for --where'),
    ],
)
def test_mistakes(flags, says):
    done = inturn("ledger", "apply", "feb.csv", *BANK, *flags)
    assert done.exit_code == 2 and says in done.stderr
