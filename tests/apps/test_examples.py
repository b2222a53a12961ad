import re
import runpy
import subprocess
import sys
import time
from datetime import date
from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace

import pytest
from fastapi.testclient import TestClient

from inturn import Refused
from inturn.testing import Sandbox

EXAMPLES = Path(__file__).parents[2] / "examples"
IBAN = "DE02120300000000202051"


@pytest.mark.parametrize("page", ["ledger.md", "stock.md"])
def test_the_terminal_runs_in_the_docs_are_real(run, page):
    text = (EXAMPLES.with_name("docs") / page).read_text(encoding="utf-8")
    runs = re.findall(r"^\$ inturn (.*)\n([^$`]*)", text, re.MULTILINE)
    assert len(runs) > 4
    run("run --until-idle")  # makes the store, which a command would mention
    for line, printed in runs:
        assert run(line, code=int(printed.startswith("Refused"))) == printed


def test_the_cart_runs():
    done = subprocess.run([sys.executable, EXAMPLES / "cart.py"], capture_output=True, text=True, check=True)
    assert done.stdout == "alice buys {'tea': 2}\nbob's cart has expired\n"


def test_each_addition_keeps_the_cart_for_longer():
    example = runpy.run_path(str(EXAMPLES / "cart.py"))
    cart = example["Cart"]
    with Sandbox(example["app"]) as shop:
        for _ in range(2):
            shop.ask(cart.add("a", "tea"))
            shop.advance(29 * 60)
        assert shop.state(cart, "a").items == {"tea": 2}
        shop.advance(60)
        with pytest.raises(Refused, match="empty_cart"):
            shop.ask(cart.check_out("a"))


@pytest.fixture
def wallet(tmp_path, monkeypatch):
    monkeypatch.setenv("INTURN_STORE", str(tmp_path / "wallet.db"))
    return runpy.run_path(str(EXAMPLES / "wallet.py"))


def test_the_wallet_pays_once_and_refunds_what_is_declined(wallet):
    with TestClient(wallet["api"], base_url="http://127.0.0.1/wallets/alice") as http:

        def pay_out(id, amount, iban=IBAN):
            return http.post(f"/payouts/{id}", json={"amount": amount, "iban": iban})

        assert http.post("/top-ups/1", json={"amount": 100}).json() == {"balance": "100", "paying": "0"}
        assert http.post("/top-ups/2", json={"amount": -1}).status_code == 422
        for _ in range(2):
            assert pay_out(1, 30).json() == {"balance": "70", "paying": "30"}
        assert pay_out(1, 31).status_code == 409
        assert pay_out(2, 71).json() == {"error": "insufficient_funds"}
        assert pay_out(2, 1, iban="123").status_code == 422
        assert pay_out(3, 20, iban="XX" + IBAN[2:]).json()["balance"] == "50"
        while (state := http.get("http://127.0.0.1/wallets/alice").json())["paying"] != "0":
            time.sleep(0.05)
    assert state["balance"] == "70"
    assert list(wallet["provider"].paid.values()) == [30]


@pytest.mark.parametrize(("action", "balance"), [("retry", 70), ("skip", 100)])
def test_a_payout_that_may_have_been_made_waits_for_the_operator(wallet, action, balance):
    actor, provider = wallet["Wallet"], wallet["provider"]
    provider.is_down = True
    with Sandbox(wallet["app"], raise_errors=False) as system:
        system.send(actor.top_up("a", wallet["TopUp"](amount=100)))
        system.send(actor.pay_out("a", wallet["Payout"](amount=30, iban=IBAN)))
        system.advance(86400)
        (dead,) = system.dead_letters()
        assert vars(system.state(actor, "a")) == {"balance": 70, "paying": 30}

        provider.is_down = False
        getattr(system, action)(dead.type, dead.key, dead.id)
        system.drain()
        assert vars(system.state(actor, "a")) == {"balance": balance, "paying": 0}
    assert sum(provider.paid.values()) == 100 - balance


def test_a_month_of_the_marketplace():
    market = SimpleNamespace(**runpy.run_path(str(EXAMPLES / "marketplace.py")))
    with Sandbox(market.app) as bank:
        market.set_up(bank, "ann")
        for _ in range(2):  # a repeated request does nothing
            market.top_up(bank, "card-1", "ann", Decimal(400))
            market.check_out(bank, "17", "ann", Decimal("99.99"))
            market.exchange(bank, "fx-1", "ann", Decimal(50), Decimal("1.0837"))
            market.refund(bank, "claim-1", "17", Decimal(45))
        with pytest.raises(Refused, match="exceeds_posted"):
            market.refund(bank, "claim-2", "17", Decimal(45))
        with pytest.raises(Refused, match=r"insufficient_funds \(account=ann\|EUR, short_by=4.99\)"):
            market.check_out(bank, "18", "ann", Decimal(300))
        market.give_credit(bank, "ann", Decimal(1000))
        market.check_out(bank, "19", "ann", Decimal(300))
        with pytest.raises(Refused, match=r"daily_limit \(account=ann\|EUR, left=50.01\)"):
            market.check_out(bank, "20", "ann", Decimal(60))
        bank.advance(31 * 86400)
        market.check_out(bank, "21", "ann", Decimal(60))
        january = {key: str(balance) for key, balance in market.month_end(bank, date(2030, 1, 31)).items()}
        assert january == {
            "ann|EUR": "-4.99",
            "ann|USD": "54.18",
            "fees|EUR": "40.00",
            "fx|EUR": "50",
            "fx|USD": "-54.18",
            "shop|EUR": "314.99",
        }
        assert market.month_end(bank, date(2030, 2, 28))["ann|EUR"] == Decimal("-64.99")
