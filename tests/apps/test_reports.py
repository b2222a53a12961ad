"""The reports and the commands for transactions and orders, as a user runs them."""

import csv
import json
import random
import sys
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest
from starlette.testclient import TestClient

from inturn import App
from inturn.apps import Account, Product, app, ledger
from inturn.cli import REPLAYED
from inturn.testing import Sandbox
from inturn.web import create_app
from tests.apps.test_dates import DAYS, random_ledger


def lines(run, line):
    return run(f"{line} --format csv").splitlines()[1:]


def shop(run):
    run("ledger open fx --currency USD --scale 2 --overdraft unlimited")
    run("ledger deposit ann 200 --currency EUR --date 2026-01-05 --id top-up")
    run("ledger post o17 ann shop 90 ann fees 10 --currency EUR --date 2026-01-20 --memo '=Order 17'")
    run("ledger post x1 ann fx 50@EUR fx ann 55@USD --date 2026-02-01")
    assert run("ledger reverse o17 45 0 --date 2026-02-02 --id r") == "Reversed: 45, 0\n"


def tour_of_transactions(run):
    shop(run)
    again = "ledger post o17 ann shop 90 ann fees 10 --currency EUR --date 2026-01-20 --memo '=Order 17'"
    assert run(again) == f"Posted.\n{REPLAYED}\n"
    assert run("ledger post o17 ann shop 1", code=1) == "Refused: transaction_exists (status=posted)\n"
    assert json.loads(run("ledger reverse o17 45 0 --date 2026-02-02 --id r --json"))["replayed"] is True
    assert run("ledger reverse o17 46 0", code=1) == "Refused: exceeds_posted (leg=1, over_by=1)\n"
    found = json.loads(run("ledger transaction o17 --json"))
    assert (found["status"], found["date"], found["memo"]) == ("posted", "2026-01-20", "=Order 17")
    assert found["legs"][0] == {
        "from": "ann",
        "to": "shop",
        "currency": "EUR",
        "amount": "90",
        "reversed": "45",
    }
    run("ledger freeze ann --currency EUR")
    frozen = "Refused: account_frozen (account=ann|EUR)\n"
    assert [run("ledger post p ann - 1@EUR", code=1) for _ in range(2)] == [frozen, f"{frozen}{REPLAYED}\n"]
    assert "Reason: account_frozen" in run("ledger transaction p")
    run("ledger unfreeze ann --currency EUR")
    assert lines(run, "ledger balances ann --as-of 2026-01-31") == ["ann,EUR,100,0"]
    assert lines(run, "ledger balances ann") == ["ann,EUR,95,0", "ann,USD,55,0"]
    assert run("ledger audit").endswith("No difference.\n")


def tour_of_orders(run):
    run("stock arrive cog 9 --location east")
    assert run("stock reserve-order c1 cog=5 --location east --expires-in 1h") == "Reserved.\n"
    short = run("stock reserve-order c2 cog=5@east", code=1)
    assert short == "Refused: insufficient_stock (product=cog, location=east, short_by=1)\n"
    assert [run("stock ship-order c1 cog=2@east --id s") for _ in range(2)] == [
        "Shipped.\n",
        f"Shipped.\n{REPLAYED}\n",
    ]
    assert run("stock show-order c1").splitlines()[-1].split() == ["cog", "east", "5", "2", "3"]
    assert run("stock release-order c1") == "Released.\n"
    assert json.loads(run("stock show-order c1 --json"))["status"] == "released"
    run("stock reserve cog r 4 --location east")
    run("stock ship cog r 1 --location east --keep-rest")
    assert lines(run, "stock levels cog") == ["cog,east,6,3"]
    assert run("stock audit").endswith("No difference.\n")


@pytest.mark.parametrize("tour", [tour_of_transactions, tour_of_orders])
def test_the_commands_on_a_file(run, tour):
    tour(run)


@pytest.mark.xdist_group("aws")
def test_the_commands_on_a_stack(run, deploy):
    store = deploy().url
    for tour in (tour_of_transactions, tour_of_orders):
        tour(
            lambda line, code=0: run(line.replace("ann", "amy"), "--store", store, code=code).replace(
                "amy", "ann"
            )
        )


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("ledger post t a b", "three words"),
        ("ledger post t a a 1", "same_account"),
        ("ledger post t a b -1", "cannot be negative"),
        ("ledger post t a 1 b", "not a plain number"),
        ("ledger open a --scale 99", "0 to 80"),
        ("ledger open a --overdraft lots", "not a plain number"),
        (f"ledger deposit a 1 --memo {'m' * 1001}", "limit on a memo"),
        ("ledger reverse t", "no store"),
        ("ledger balances --as-of January", "YYYY-MM-DD"),
        ("stock ship-order o", "no store"),
    ],
    ids=lambda text: text[:30],
)
def test_bad_input_exits_2_and_makes_no_file(run, tmp_path, line, said):
    assert said in run(line, code=2)
    assert list(tmp_path.iterdir()) == []


def test_the_trial_balance_and_the_journal(run):
    shop(run)
    assert lines(run, "ledger trial-balance --as-of 2026-01-31") == [
        "account,ann,EUR,100,200,100",
        "account,fees,EUR,0,10,10",
        "account,shop,EUR,0,90,90",
        "outside,,EUR,200,0,-200",
    ]
    totals = [line.split() for line in run("ledger trial-balance").splitlines()[-2:]]
    assert totals == [["total", "EUR", "395", "395", "0"], ["total", "USD", "55", "55", "0"]]
    assert lines(run, "ledger journal --until 2026-01-31") == [
        "1,2026-01-05,deposit,top-up,account,ann,EUR,,200,",
        "1,2026-01-05,deposit,top-up,outside,,EUR,200,,",
        "2,2026-01-20,post,o17,account,ann,EUR,90,,'=Order 17",
        "2,2026-01-20,post,o17,account,ann,EUR,10,,'=Order 17",
        "2,2026-01-20,post,o17,account,fees,EUR,,10,'=Order 17",
        "2,2026-01-20,post,o17,account,shop,EUR,,90,'=Order 17",
    ]
    entries, data = in_beancount(run("ledger journal --since 2026-02-01 --format beancount"))
    assert [each.narration for each in entries if isinstance(each, data.Transaction)] == [
        *("Opening balances", "post", "reverse")
    ]


def in_beancount(text):
    """A file's entries, once Beancount's checker has accepted it, and the module with their classes."""
    if sys.version_info >= (3, 15):
        pytest.importorskip("beancount", reason="Beancount has no wheel for this Python")
    from beancount import loader
    from beancount.core import data

    entries, errors, _ = loader.load_string(text)
    assert errors == []
    return entries, data


def beancount_balances(text):
    """What Beancount makes of a file, by our names."""
    entries, data = in_beancount(text)
    names = {each.account: each.meta.get("name") for each in entries if isinstance(each, data.Open)}
    sums = {}
    for posting in (one for each in entries if isinstance(each, data.Transaction) for one in each.postings):
        if name := names[posting.account]:
            sums[name] = sums.get(name, 0) + posting.units.number
    assert sum(isinstance(each, data.Balance) for each in entries) >= len(sums)
    return {name: amount for name, amount in sums.items() if amount}


@pytest.mark.parametrize("seed", range(3))
def test_beancount_accepts_the_journal_and_has_our_balances(system, seed):
    random_ledger(system, random.Random(seed))
    for since, until in ((None, None), (DAYS[3], DAYS[8]), (DAYS[-1], DAYS[-1]), (date(2040, 1, 1), None)):
        ours = {each.account: each.balance for each in ledger.balances(system, as_of=until) if each.balance}
        assert beancount_balances("".join(ledger.beancount(system, since=since, until=until))) == ours != {}


def test_beancount_takes_any_name_currency_and_memo(system):
    names = ["ann", "Ann", "ANN", "a b", "a-b", "a--b", "李", "王", '"\\', "a:b", "7", "-"]
    currencies = ["", "eur", "EUR", "€", "TRUE", "X", "A" * 40, "1A"]
    for n, name in enumerate(names):
        key = ledger.key(name, currencies[n % len(currencies)])
        system.ask(Account.deposit(key, Decimal(f"{n + 1}E-9"), memo='"\\\n2030-01-01 open X\0'), id=f'"{n}')
    text = "".join(ledger.beancount(system))
    assert beancount_balances(text) == {name: Decimal(f"{n + 1}E-9") for n, name in enumerate(names)}
    assert len({line.split()[-1] for line in text.splitlines() if " balance " in line}) == len(currencies)


def warehouse(run):
    run("stock arrive bolt 10 --location south --date 2026-01-01 --id a")
    run("stock arrive nut 3 --location north --date 2026-01-02 --id b")
    run("stock move bolt 4 --from south --to north --date 2026-02-01 --id c")
    run("stock depart blot 1 --location north", code=1)


def test_levels_and_movements(run):
    warehouse(run)
    assert lines(run, "stock levels --by location") == ["bolt,north,4,0", "nut,north,3,0", "bolt,south,6,0"]
    assert lines(run, "stock levels --location north --below 4") == ["nut,north,3,0"]
    assert lines(run, "stock levels --location north --below 4 --all") == ["blot,north,0,0", "nut,north,3,0"]
    assert lines(run, "stock levels --as-of 2026-01-01") == ["bolt,south,10,0"]
    assert "no location 'nroth'" in run("stock levels --location nroth", code=2)
    assert [line.rsplit(",", 3)[0] for line in lines(run, "stock movements --since 2026-01-02")] == [
        "2026-01-02,nut,north,arrive,3,3,",
        "2026-02-01,bolt,south,move,-4,6,north",
        "2026-02-01,bolt,north,credit,4,4,south",
    ]


def test_a_stocktakes_differences_in_a_dry_run_a_report_and_later(run):
    warehouse(run)
    Path("count.csv").write_text(
        "id,date,type,product,location,quantity\n1,2026-03-01,count,bolt,north,3.5\n"
        "2,2026-03-01,count,nut,north,3\n3,2026-01-15,count,bolt,south,9\n"
    )
    short = {
        "product": "bolt",
        "location": "north",
        "expected": "4.0",
        "counted": "3.5",
        "difference": "-0.5",
    }
    for flags, replayed in (("--dry-run", None), ("", None), ("", "yes"), ("--dry-run", "yes")):
        printed = json.loads(run(f"stock apply count.csv --json --report out.csv {flags}"))
        assert printed["differences"] == [{"row": 1, **short}]
        rows = list(csv.DictReader(Path("out.csv").read_text().splitlines()))
        assert [(row["difference"], row["reason"]) for row in rows] == [
            ("-0.5", ""),
            ("0", ""),
            ("", "before_movement"),
        ]
        assert [row.get("replayed") for row in rows] == [replayed] * 3
    printed = run("stock apply count.csv")
    assert "4.0      3.5        -0.5" in printed and "refused (replayed)" in printed
    assert lines(run, "stock differences --since 2026-03-01") == ["2026-03-01,bolt,north,4.0,3.5,-0.5,1,"]


@pytest.fixture
def http(run):
    shop(run)
    warehouse(run)
    with app.open("inturn.db") as system:
        yield TestClient(create_app(system, own_auth=True), "http://127.0.0.1")


def test_http_has_the_reports_of_the_commands(run, http):
    for path, line in {
        "ledger/balances?as_of=2026-01-31": "ledger balances --as-of 2026-01-31",
        "ledger/trial-balance?": "ledger trial-balance",
        "ledger/journal?since=2026-01-20": "ledger journal --since 2026-01-20",
        "stock/levels?all=true&below=4&by=location": "stock levels --all --below 4 --by location",
        "stock/movements?location=north": "stock movements --location north",
        "stock/differences?": "stock differences",
    }.items():
        assert http.get(path).json() == json.loads(run(f"{line} --format json"))
        assert http.get(f"{path}&format=csv").text == run(f"{line} --format csv")
    assert http.get("ledger/journal?format=beancount").text == run("ledger journal --format beancount")
    for book in ("ledger", "stock"):
        assert http.get(f"{book}/audit").json() == json.loads(run(f"{book} audit --json"))
    whole = http.get("ledger/history?account=ann&currency=EUR&order=newest").json()
    page = http.get(
        f"ledger/history?account=ann&currency=EUR&order=newest&limit=2&after={whole[1]['position']}"
    )
    assert (page.json(), whole[0]["balance"]) == (whole[2:4], "95")
    assert http.get("stock/history?product=blot&refusals=false").json() == []
    for mistake in (
        "balances?asof=2026-01-31",
        "balances?account=x",
        "history",
        "history?account=ann&after=2026-01-01.1.0",
    ):
        assert http.get(f"ledger/{mistake}").status_code == 400
    assert http.get("stock/levels?below=NaN").status_code == 400


def test_an_app_has_only_its_own_reports():
    with Sandbox(App(Product)) as system:
        http = TestClient(create_app(system, own_auth=True), "http://127.0.0.1")
        assert [http.get(path).status_code for path in ("ledger/balances", "stock/levels")] == [404, 200]
        assert [path for path in http.get("openapi.json").json()["paths"] if "ledger" in path] == []


def test_a_replay_is_marked_over_http_and_by_ask_and_send(run, http):
    def call(path, body, id=None):
        answer = http.post(f"actors/{path}", json=body, headers={"Idempotency-Key": id} if id else {})
        return answer.status_code, answer.json().get("replayed")

    assert [call("Account/a/deposit", {"amount": "5"}, "1") for _ in range(2)] == [(200, None), (200, True)]
    assert [call("Account/a/withdraw", {"amount": "6"}, "2") for _ in range(2)] == [(422, None), (422, True)]
    assert call("Account/a/deposit", {"amount": "9"}, "1") == (409, None)
    legs = [{"legs": [{"source": "a", "to": None, "amount": amount}]} for amount in "112"]
    assert [call("Transaction/t/post", body) for body in legs] == [(200, None), (200, True), (422, None)]
    assert http.get("actors/Transaction/t").json()["state"]["status"] == "posted"
    assert run("ask Account a deposit amount=5 --id 1") == f'"5"\n{REPLAYED}\n'
    assert REPLAYED in run("ask Account a withdraw amount=6 --id 2", code=1)
    assert "Replayed" in run("send Account a deposit amount=5 --id 1")
    for command, id in (("ask", "3"), ("send", "4")):
        line = f"{command} Account a deposit amount=1 --id {id} --json"
        assert [json.loads(run(line)).get("replayed") for _ in range(2)] == [None, True]
