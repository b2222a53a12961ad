import csv
import json
import os
import random
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path

import pytest
from typer.testing import CliRunner

from inturn.__main__ import cli
from inturn.apps import LEDGER, Account, app
from inturn.apps.intake import Options, apply_file

ROOT = Path(__file__).parents[2]
SAMPLE = ROOT / "examples/data/ledger.csv"
DOCS = (ROOT / "docs/files.md").read_text(encoding="utf-8")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def inturn(*arguments, input=None):
    return CliRunner().invoke(cli, [str(each) for each in arguments], input=input, catch_exceptions=False)


def balances(store="inturn.db"):
    with app.open(store, run=False) as system:
        return {account.key: account.balance for account in system.states(Account)}


def test_a_file_in_our_own_layout_needs_no_flag():
    assert "5 applied, 1 refused." in inturn("ledger", "apply", SAMPLE, "--report", "report.csv").stdout
    with open("report.csv", newline="") as report:
        assert list(csv.reader(report))[4] == ["4", "t4", "refused", "insufficient_funds"]


def test_the_bank_exports_in_the_docs(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    for command in re.findall(r"^inturn (.*)", DOCS.replace("\\\n", ""), re.MULTILINE):
        assert inturn(*shlex.split(command), "--store", tmp_path / "s.db").exit_code == 0
    found = {key: str(balance) for key, balance in balances(tmp_path / "s.db").items()}
    assert found == {"everyday|GBP": "1391.35", "giro|EUR": "1741.60", "mellat|IRR": "55000000"}


def test_the_demo():
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["sh", ROOT / "scripts/demo.sh"], env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert re.search(r"bob +44\.50", done.stdout)
    assert re.search(r"kettle +depot +27", done.stdout)
    assert done.stdout.count("5 applied, 1 refused.") == 2


def test_standard_input_and_json():
    done = inturn("ledger", "apply", "-", "--json", "--order", "file", input=SAMPLE.read_bytes())
    zeros = {"conflict": 0, "invalid": 0, "skipped": 0, "failed": 0, "replayed": 0}
    assert (done.exit_code, json.loads(done.stdout)) == (0, {"applied": 3, "refused": 3, **zeros})


def test_a_dry_run_makes_no_store():
    done = inturn("ledger", "apply", SAMPLE, "--dry-run")
    assert "nothing was changed. It would be: 5 applied, 1 refused" in done.stdout
    assert os.listdir() == []


def test_a_dry_run_leaves_an_empty_file_empty_and_foretells_a_missing_folder():
    Path("inturn.db").touch()
    assert inturn("ledger", "apply", SAMPLE, "--dry-run").exit_code == 0
    assert inturn("ledger", "apply", SAMPLE, "--dry-run", "--store", "no/inturn.db").exit_code == 1
    assert (os.listdir(), os.path.getsize("inturn.db")) == (["inturn.db"], 0)


def test_a_report_that_links_to_nowhere_is_found_before_any_row():
    os.symlink("no/report.csv", "report.csv")
    assert inturn("ledger", "apply", SAMPLE, "--report", "report.csv").exit_code == 2
    assert os.listdir() == ["report.csv"]


def test_a_report_may_not_be_the_file_behind_standard_input():
    Path("in.csv").write_bytes(SAMPLE.read_bytes())
    with open("in.csv") as file:
        done = subprocess.run([*command("-"), "--report", "in.csv"], stdin=file, capture_output=True)
    assert (done.returncode, Path("in.csv").read_bytes()) == (2, SAMPLE.read_bytes())


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_report_that_fails_late_says_that_the_run_has_ended():
    done = inturn("ledger", "apply", SAMPLE, "--report", "/dev/full")
    assert (done.exit_code, "the run has ended" in done.stderr) == (1, True)


def test_a_conflict_is_exit_2_and_skipped_invalid_rows_are_0():
    inturn("ledger", "apply", SAMPLE)
    changed = SAMPLE.read_text().replace("70.00", "71")
    assert inturn("ledger", "apply", "-", input=changed).exit_code == 2
    assert inturn("ledger", "apply", "-", "--skip-invalid", input=changed.replace("71", "x")).exit_code == 0


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["nowhere.csv"], "Cannot read nowhere.csv: No such file"),
        (["."], "Is a directory"),
        (["in.csv", "--column", "amount"], "--column takes ROLE=HEADER"),
        (["in.csv", "--column", "amount=to"], 'row 1 (line 2), column "to": "bob" is not a number'),
        (["in.csv", "--report", "./in.csv"], "would overwrite the file"),
        (["in.csv", "--report", "inturn.db"], "would overwrite the store"),
        (["in.csv", "--report", "no/folder.csv"], "a folder that exists"),
        (["in.csv", "--report", "inturn.db-wal"], "would overwrite the store"),
        (["in.csv", "--report", "."], "Is a directory"),
    ],
)
def test_bad_input_is_exit_2_and_makes_nothing(arguments, says):
    Path("in.csv").write_bytes(SAMPLE.read_bytes())
    done = inturn("ledger", "apply", *arguments)
    assert (done.exit_code, done.stdout, os.listdir()) == (2, "", ["in.csv"])
    assert says in done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_progress_bar():
    ours, theirs = os.openpty()
    with subprocess.Popen(
        command(SAMPLE), stdout=subprocess.DEVNULL, stderr=theirs, env=os.environ | {"TERM": "xterm"}
    ) as run:
        os.close(theirs)
        shown = b""
        while b"6 of 6 rows" not in shown:
            shown += os.read(ours, 4096)  # raises at the end of the output
    os.close(ours)
    assert run.returncode == 0


def command(file):
    return [sys.executable, "-c", "from inturn.__main__ import main; main()", "ledger", "apply", str(file)]


def test_kill_9_and_the_same_command_again_equal_an_undisturbed_run():
    rng = random.Random(1)
    with open("big.csv", "w") as file:
        file.write("type,account,to,amount\n")
        for _ in range(6_000):
            kind = rng.choice(["deposit", "withdrawal", "transfer", "transfer"])
            to = rng.randrange(300) if kind == "transfer" else ""
            file.write(f"{kind},{rng.randrange(300)},{to},{rng.randint(1, 9)}\n")
    with app.open("calm.db") as system:
        calm = apply_file(system, LEDGER, "big.csv", Options(order="file"))

    def size():
        try:
            return sum(path.stat().st_size for path in Path().glob("inturn.db*") if path.suffix != ".db-shm")
        except FileNotFoundError:  # the store has just closed, and deleted its side files
            return 0

    # Killed as the store is made, and then ever further into the rows.
    for grown in (1, 150_000, 400_000, 900_000):
        with subprocess.Popen([*command("big.csv"), "--order", "file"], stdout=subprocess.DEVNULL) as run:
            while run.poll() is None and size() < grown:
                time.sleep(0.001)
            run.kill()
    assert inturn("ledger", "apply", "big.csv", "--order", "file", "--report", "report.csv").exit_code == 0
    assert balances() == balances("calm.db")
    with open("report.csv", newline="") as report:
        assert [line["status"] for line in csv.DictReader(report)] == [line[2] for line in calm.lines()]
