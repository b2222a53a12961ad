import csv
import io
import json
import os
import subprocess
import sys
import time
from decimal import Decimal
from pathlib import Path

import pytest

from inturn.apps import Account, app
from inturn.cli import REPLAYED, Call, Format, print_rows


def tour_of_the_ledger(run):
    assert run("ledger deposit ann 100 --currency XTS --date 2024-01-31 --id d") == "Applied. Balance: 100\n"
    again = run("ledger deposit ann 100.00 --currency XTS --date 2024-01-31 --id d --json")
    assert json.loads(again) == {"id": "d", "status": "applied", "balance": "100", "replayed": True}
    assert "another message with id 'd'" in run("ledger deposit ann 5 --currency XTS --id d", code=1)
    assert json.loads(
        run("ledger withdraw ann 100.5 --currency XTS --date 2024-02-01 --id w --json", code=1)
    ) == {
        "id": "w",
        "status": "refused",
        "reason": "insufficient_funds",
        "details": {"short_by": "0.5"},
    }
    assert run("ledger transfer ann ben 30 --currency XTS --date 2024-02-29") == "Applied. Balance: 70\n"
    assert run("ledger hold ann h 20 --currency XTS --expires-in 10m") == "Applied. Available: 50\n"
    assert run("ledger hold ann i 5 --currency XTS") == "Applied. Available: 45\n"
    assert run("ledger capture ann h 12.50 --to ben --currency XTS") == "Applied. Balance: 57.50\n"
    assert run("ledger holds ann --format csv") == "account,currency,name,amount,expires\nann,XTS,i,5,\n"
    assert run("ledger balances ann --format csv") == "account,currency,balance,held\nann,XTS,57.50,5\n"
    assert run("ledger release ann i --currency XTS") == "Applied. Freed: 5\n"
    assert "\nben,XTS,42.50,0\n" in run("ledger balances --format csv")
    lines = run("ledger history ann --since 2024-02-01 --until 2024-02-29 --format csv").splitlines()
    assert [line.rsplit(",", 4)[0] for line in lines] == [
        "date,currency,operation,amount,change,balance,held,counterparty,name,status,reason",
        "2024-02-01,XTS,withdraw,100.5,0,100,0,,,refused,insufficient_funds",
        "2024-02-29,XTS,transfer,30,-30,70,0,ben,,applied,",
    ]
    assert [line.rpartition(",")[2] for line in lines] == ["short_by", "0.5", ""]
    credits = json.loads(run("ledger history ben --format json"))
    assert [(row["counterparty"], row["balance"]) for row in credits] == [("ann", "30"), ("ann", "42.50")]
    totals = {"put_in": "100", "taken_out": "0", "in_flight": "0", "total": "100.00", "held": "0"}
    assert {"currency": "XTS", **totals} in json.loads(run("ledger audit --json"))["totals"]
    run("ledger post xts-1 ann ben 60 --currency XTS", code=1)
    assert run("ledger post xts-2 ann ben 60 --currency XTS --force") == "Posted.\n"
    assert "Forced: account 'ann|XTS': post 'xts-2' took 60" in run("ledger audit")


def tour_of_the_stock(run):
    assert run("stock arrive peg 20 --location north") == "Applied. Level: 20\n"
    assert run("stock depart peg 21 --location north", code=1) == "Refused: insufficient_stock (short_by=1)\n"
    assert run("stock move peg 5 --from north --to south --id m") == "Applied. Level: 15\n"
    assert run("stock count peg 14 --location north") == "Applied. Adjustment: -1\n"
    assert run("stock reserve peg r 4 --location north") == "Applied. Available: 10\n"
    assert json.loads(run("stock reservations peg --format json")) == [
        {"product": "peg", "location": "north", "name": "r", "quantity": "4", "expires": None}
    ]
    assert run("stock ship peg r 3 --location north") == "Applied. Level: 11\n"
    assert run("stock release peg r --location north", code=1).startswith("Refused: reservation_shipped")
    short = run("stock order peg-1 peg=1 peg=6@south --location north", code=1)
    assert short == "Refused: insufficient_stock (product=peg, location=south, short_by=1)\n"
    for mark in ("", REPLAYED + "\n"):
        assert run("stock order peg-2 peg=1 peg=2@south peg=1 --location north") == "Shipped.\n" + mark
    assert "with other lines" in run("stock order peg-2 peg=9", code=1)
    levels = "product,location,quantity,reserved\npeg,north,9,0\npeg,south,3,0\n"
    assert run("stock levels peg --format csv") == levels
    south = json.loads(run("stock history peg --location south --format json"))
    assert [(row["operation"], row["level"], row["counterparty"], row["name"]) for row in south] == [
        ("credit", "5", "north", "m"),
        ("order_reserve", "5", "", "peg-1"),
        ("order_reserve", "5", "", "peg-2"),
        ("order_ship", "3", "", "peg-2"),
    ]
    assert run("stock release-order peg-1") == "Released.\n"
    assert "before_movement" in run("stock count peg 5 --location south --date 2024-01-01", code=1)
    assert run("stock audit").endswith("No difference.\n")


@pytest.mark.parametrize("tour", [tour_of_the_ledger, tour_of_the_stock])
def test_every_command_on_a_file(run, tour):
    assert "the new store" in run("run --until-idle")
    tour(run)


def test_a_forgotten_currency_or_location_makes_no_second_key(run):
    run("ledger deposit ann 5 --currency EUR")
    run("stock arrive peg 5 --location north")
    for line in ("freeze ann", "deposit ann|EUR 1", "release ann h", "post t - ann 1"):
        assert "Did you mean ann --currency EUR?" in run(f"ledger {line}", code=2)
    assert "Did you mean peg --location north?" in run("stock count peg 4", code=2)
    assert run("ledger balances --all --format csv").splitlines()[1:] == ["ann,EUR,5,0"]
    assert run("ledger post t - ann 1 --currency=") == "Posted.\n"
    assert run("ledger deposit ann 1") == "Applied. Balance: 2\n"
    assert run("stock count peg 4 --location=") == "Applied. Adjustment: 4\n"


def test_every_command_on_postgres(run, postgres_url):
    app.open(postgres_url).close()
    for tour in (tour_of_the_ledger, tour_of_the_stock):
        tour(lambda line, code=0: run(line, "--store", postgres_url, code=code))


@pytest.mark.xdist_group("aws")
def test_every_command_on_a_stack(run, deploy):
    store = deploy().url
    for tour in (tour_of_the_ledger, tour_of_the_stock):
        tour(lambda line, code=0: run(line, "--store", store, code=code))
    assert os.listdir() == []


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("ledger deposit a -5", "cannot be negative"),
        ("stock ship-order 1 --location north", "--location needs lines"),
        ("ledger deposit a -- -5", "it is negative"),
        ("ledger deposit a 1,200", "no separators"),
        ("ledger deposit a 1_000", "not a plain number"),
        ("ledger deposit a NaN", "not a plain number"),
        ("ledger deposit a 1e3", "not a plain number"),
        (f"ledger deposit a {'1' * 81}", "more than 80 digits"),
        ("ledger deposit ' ' 5", "it is empty"),
        ("ledger deposit \udcff 5", "not valid Unicode"),
        (f"ledger transfer a {'b' * 513} 5", "512 bytes"),
        ("ledger deposit a 5 --date 31.1.2024", "YYYY-MM-DD"),
        ("ledger deposit a 5 --id inturn:1", "inturn's own"),
        ("ledger deposit a 5 --store s3://bucket", "aws://STACK"),
        ("ledger deposit a 5 --jsno", "No such option"),
        ("ledger hold a '' 5", "a name is"),
        ("ledger hold a h 5 --expires-in soon", "like 90s"),
        ("ledger hold a h 5 --expires-in 0s", "above zero"),
        ("stock order o bolt", "PRODUCT=QUANTITY"),
        ("stock order o bolt=-1", "negative"),
        ("ledger balances", "no store at inturn.db"),
        ("ledger history a", "no store"),
        ("stock audit", "no store"),
        ("ledger history a --since 2024-02-02 --until 2024-02-01", "is after"),
    ],
    ids=lambda text: ascii(text)[:40],
)
def test_bad_input_exits_2_and_makes_no_file(run, line, said):
    assert said in run(line, code=2)
    assert os.listdir() == []


def test_a_file_that_is_no_store_is_left_alone(run):
    Path("inturn.db").write_text("account,amount\n" * 100)
    for line in ("ledger balances", "ledger deposit a 1"):
        assert run(line, code=1).startswith("Error: ")
    assert Path("inturn.db").read_text() == "account,amount\n" * 100


def test_the_store_comes_from_the_environment(run, monkeypatch):
    monkeypatch.setenv("INTURN_STORE", "other.db")
    run("ledger deposit a 1")
    assert Path("other.db").exists() and not Path("inturn.db").exists()


def test_one_accounts_keys_are_told_from_its_neighbours(run):
    for account, currency in [
        ("a", ""),
        ("a", "EUR"),
        ("a|EUR", ""),
        ("a|b", "EUR"),
        ("ab", ""),
        ("a", "x|y"),
    ]:
        run("ledger deposit", account, "1", "--currency", currency)
    assert run("ledger balances a --format csv").splitlines()[1:] == ["a,,1,0", "a,EUR,1,0", "a,x|y,1,0"]
    assert run("ledger balances a|EUR --format csv").splitlines()[1:] == ["a|EUR,,1,0"]
    assert "no account 'b'" in run("ledger history b", code=2)
    assert "it has '', 'EUR', 'x|y'" in run("ledger history a --currency eur", code=2)


def test_users_text_stays_text(run):
    names = ["=1+1", "[red]x[/red]", "a\x1b[2J\nb", "c\x9b2J", "李"]
    for name in names:
        run("ledger deposit", name, "0.00000001")
    assert run("ledger balances").splitlines() == [
        "account       currency     balance  held",
        "=1+1                    0.00000001     0",
        "[red]x[/red]            0.00000001     0",
        r"a\x1b[2J\nb             0.00000001     0",
        r"c\x9b2J                 0.00000001     0",
        "李                      0.00000001     0",
    ]
    cells = [row[0] for row in csv.reader(io.StringIO(run("ledger balances --format csv")))]
    assert cells == ["account", "'=1+1", *names[1:]]
    text = run("ledger balances --format json")
    assert text.isascii() and "\x1b" not in text
    assert [(row["account"], row["balance"]) for row in json.loads(text)] == [
        (n, "0.00000001") for n in names
    ]


def test_a_refused_giant_is_not_written_out(run):
    with app.open("inturn.db") as system:
        system.send_all([Account.deposit("a", Decimal("1E+999999999")), Account.deposit(" a", Decimal(1))])
    (row,) = json.loads(run("ledger history a --format json"))
    assert (row["amount"], row["reason"]) == (None, "invalid_amount")
    assert run("ledger balances --format csv").splitlines()[1:] == []
    assert run("ledger balances --all --format csv").splitlines()[1:] == ["a,,0,0"]


def test_a_hold_expires_although_no_process_runs(run):
    run("ledger deposit a 10")
    run("ledger hold a h 10 --expires-in 0.2s")
    time.sleep(0.2)
    assert run("ledger balances --format csv").splitlines()[1:] == ["a,,10,0"]
    assert run("ledger holds --format json") == "[]\n"
    Path("rows.csv").write_text("type,account,amount\nwithdrawal,a,10\n")
    assert json.loads(run("ledger apply rows.csv --dry-run --json"))["applied"] == 1
    assert run("ledger withdraw a 10") == "Applied. Balance: 0\n"


@pytest.mark.parametrize("format", Format)
def test_rows_are_printed_as_they_come(capsys, format):
    def rows():
        yield from ([number] for number in range(5000))
        raise EOFError

    with pytest.raises(EOFError):
        print_rows(format, ["n"], rows())
    assert "2500" in capsys.readouterr().out


def test_ctrl_c_is_one_line(run, monkeypatch):
    def interrupt(*args):
        raise KeyboardInterrupt

    monkeypatch.setattr(Call, "open", interrupt)
    assert run("ledger deposit a 1", code=130).startswith("Interrupted.")


def test_a_closed_pipe_is_quiet(run):
    run("ledger deposit a 1")
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "inturn", "ledger", "balances"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


def test_starting_imports_nothing_heavy():
    script = "import sys, inturn.__main__; print(*{name.partition('.')[0] for name in sys.modules})"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert (
        set(loaded.split()) & {"boto3", "botocore", "starlette", "uvicorn", "python_calamine", "rich"}
        == set()
    )


def test_version(run):
    assert run("--version").startswith("inturn 0.")
