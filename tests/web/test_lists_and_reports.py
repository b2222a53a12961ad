"""The pages that answer questions: lists, reports, search and a statement's filters."""

import datetime as dt
import re
from decimal import Decimal

import pytest
from playwright.sync_api import expect

from inturn.apps import Account, Leg, Product, Transaction
from inturn.apps.keeping.web import statements
from inturn.web.inspector import search
from tests.web.actors import Review
from tests.web.browser import downloaded, press

pytestmark = pytest.mark.xdist_group("browser")


def first_cells(main, part=".paged"):
    return main.locator(f"{part} tbody td:first-child")


def test_a_list_is_filtered_sorted_and_paged_and_back_finds_its_row(visit, tab, system):
    system.send_all(Account.deposit(f"k{number:03}|EUR", Decimal(number)) for number in range(120))
    system.send(Account.deposit("usd|USD", Decimal(500)))
    system.send(
        Account.deposit("stray|", Decimal(1))
    )  # refused for its key, which has no currency to compare
    system.send(Account.hold("k119|EUR", "h", Decimal(118)))
    system.drain()
    main = visit("keys", type="Account")
    main.get_by_role("link", name="Balance", exact=True).press("Enter")
    expect(first_cells(main).first).to_have_text("usd|USD")
    tab.get_by_label("Where").select_option("currency")
    tab.get_by_label("Equals").press_sequentially("EUR\n")
    expect(main.locator("tbody tr").first.locator("td")).to_have_text(["k119|EUR", "119", "118", "1", "2"])
    for link, first in (("Next", "k069"), ("Next", "k019"), ("Previous", "k069")):
        main.get_by_role("link", name=f"{link} page").press("Enter")
        expect(first_cells(main).first).to_contain_text(first)
        expect(tab.locator(":focus")).to_be_in_viewport()
    row = main.get_by_role("link", name="k025|EUR")
    row.press("Enter")
    expect(tab.locator("h1")).to_have_text("k025|EUR")
    tab.go_back()
    expect(row).to_be_focused()
    expect(row).to_be_in_viewport()
    tab.get_by_label("Below").press_sequentially("much\n")
    expect(main.get_by_role("alert")).to_contain_text("cannot be compared")
    tab.get_by_label("Below").fill("2")
    press(tab, "Filter")
    expect(first_cells(main)).to_have_text(["k001|EUR", "k000|EUR"])


def test_workflows_are_listed_by_status_and_by_their_wait(visit, tab, system):
    for message in (*map(Review.run, "abc"), *(Review.approval(key, True) for key in "cca")):
        system.send(message)
        system.drain()
    tab.clock.install()
    main = visit("keys", type="Review")
    for view, keys in (("Running", ["b", "a"]), ("Done", ["c"]), ("Waiting over an hour", [])):
        main.get_by_role("link", name=view, exact=True).press("Enter")
        expect(first_cells(main)).to_have_text(keys)
    tab.clock.fast_forward(3 * 3600_000)
    press(tab, "Refresh")
    expect(main.locator(".views [aria-current]")).to_have_count(0)
    main.get_by_role("link", name="Waiting over an hour").press("Enter")
    expect(main.locator("tbody tr").first).to_contain_text(re.compile("b.*running.*approval.*3 h"))


def test_balances_and_the_trial_balance_have_totals_a_day_and_a_csv(visit, tab, system):
    january, march = dt.date(2026, 1, 5), dt.date(2026, 3, 5)
    system.send_all(Account.deposit(f"k{number}|EUR", Decimal("0.10"), date=march) for number in range(60))
    system.send(Account.deposit("سارا|IRR", Decimal(5000), date=january))
    system.send(Account.deposit("=ann|EUR", Decimal(1200), date=january))
    system.send(Account.hold("=ann|EUR", "h", Decimal(200)))
    system.drain()
    main = visit()
    tab.get_by_role("link", name="Balances").press("Enter")
    sums = main.locator(".sheet-sums td")
    expect(sums).to_have_text(["EUR", "1,206.00", "200", "1,006.00", "IRR", "5,000", "0", "5,000"])
    tab.get_by_label("Order").select_option("most")
    expect(first_cells(main).first).to_have_text("سارا")
    assert len(downloaded(tab, "Download CSV")) == 63
    tab.get_by_label("At the end of").fill("2026-01-31")  # and not applied
    assert downloaded(tab, "Download CSV") == [
        "account,currency,balance,held,available",
        "سارا,IRR,5000,0,5000",
        "'=ann,EUR,1200,0,1200",
    ]
    expect(sums.nth(1)).to_have_text("1,200")
    main.get_by_role("link", name="سارا").press("Enter")
    expect(tab.locator("h1")).to_have_text("سارا|IRR")

    visit("trial-balance", as_of="2026-01-31")
    expect(sums).to_have_text(["EUR", "1,200", "1,200", "0", "IRR", "5,000", "5,000", "0"])
    assert "account,سارا,IRR,0,5000,5000" in downloaded(tab, "Download CSV")


def test_stock_levels_show_what_is_available_below_a_threshold(visit, tab, system):
    system.ask(Product.arrive("پیچ|north", Decimal(100)))
    system.ask(Product.reserve("پیچ|north", "r", Decimal(99)))
    system.ask(Product.arrive("nut|north", Decimal(50)))
    main = visit("levels")
    expect(first_cells(main)).to_have_count(2)
    tab.get_by_label("Available below").press_sequentially("10\n")
    expect(main.locator("tbody td")).to_have_text(["پیچ", "north", "100", "99", "1"])
    assert downloaded(tab, "Download CSV") == [
        "product,location,level,reserved,available",
        "پیچ,north,100,99,1",
    ]
    tab.get_by_label("Location").press_sequentially("nort\n")
    expect(main.get_by_role("alert")).to_contain_text("no location 'nort'")


def test_search_puts_the_typed_account_first_and_pages_through_the_rest(visit, tab, system):
    system.send_all(Account.deposit(f"customer{number}|EUR", Decimal(1)) for number in range(1, 301))
    system.ask(Account.deposit("bo", Decimal(1)), id="march:INV-5501")
    keys = visit("search", text="customer1").locator("tbody td:first-child")
    expect(keys.first).to_have_text("customer1|EUR")
    for count in (100, 111):
        press(tab, "Show more keys")
        expect(keys).to_have_count(count)
    expect(visit("search", text="inv-5501")).to_contain_text(re.compile("with this id.*march:INV-5501"))


@pytest.mark.parametrize(
    ("typed", "key"),
    [
        ("customer1", "customer1|EUR"),
        ("customer1 EUR", "customer1|EUR"),
        ("jose", "José"),
        ("علي ٧", "علی ۷"),
    ],
)
def test_search_finds_a_key_as_people_type_it(client, system, monkeypatch, typed, key):
    monkeypatch.setattr(search, "KEYS_SEARCHED", 200 if "customer" in key else 1000)
    keys = [key, *(f"customer1{number}|EUR" for number in range(250))]
    system.send_all(Account.deposit(each, Decimal(1)) for each in keys)
    system.drain()
    assert client.get("/inspector/search", params={"text": typed}).json()["keys"][0]["key"] == key


def test_a_search_of_histories_goes_on_where_it_stopped(client, system, monkeypatch):
    monkeypatch.setattr(search, "SECONDS", 0)
    for key, id in (("a", "x:Inv-5"), ("a", "inv-55"), ("a", "INV-5"), ("b", "y:inv-5")):
        system.ask(Account.deposit(key, Decimal(1)), id=id)
    found, place = [], {}
    while place is not None:
        step = client.get("/inspector/search-histories", params={"text": "inv-5"} | place).json()
        found, place = found + [message["id"] for message in step["messages"]], step["next"]
    assert found == ["x:Inv-5", "INV-5", "y:inv-5"]


def test_a_statement_finds_what_it_shows(visit, tab, client, system):
    system.ask(Account.deposit("ann", Decimal("1250.00")), id="in")
    system.send(Account.withdraw("ann", Decimal(2000)), id="out")
    system.send(Account.transfer("ann", "bo", Decimal(5)), id="pay-7")
    system.send(Transaction.post("split", [Leg("ann", "shop", Decimal(1)), Leg("zed", "shop", Decimal(1))]))
    system.send(Transaction.post("back", [Leg("bo", None, Decimal(9))], force=True))
    system.drain()
    main = visit("actor", type="Account", key="ann")
    expect(main.get_by_role("row", name="Withdrawal")).to_contain_text("Insufficient funds, short by 750.00")
    expect(main.get_by_role("row", name="split")).to_contain_text("Transaction refused at zed")
    visit("actor", type="Account", key="bo")
    expect(main.get_by_role("row", name="back")).to_contain_text("forced")
    expect(main.get_by_role("row", name="from ann").get_by_role("link", name="pay-7")).to_be_visible()

    def titles(key, **query):
        page = client.get(f"/inspector/actor/Account/{key}", params=query).json()
        return [line["title"] for line in page["statement"]["items"]]

    assert titles("ann", find="1,250.00") == ["Deposit"]
    assert titles("ann", find="Withdrawal") == titles("ann", find="Insufficient funds") == ["Withdrawal"]
    assert titles("bo", find="PAY-7") == ["Transfer"]
    assert titles("ann", show="refused") == ["Transaction", "Withdrawal"]


def test_a_statements_days_are_checked_downloaded_as_typed_and_drawn_to_scale(
    visit, tab, system, monkeypatch
):
    days = [dt.date(2024, 6, 1), dt.date(2025, 6, 1), *[dt.date(2026, 6, 1)] * 8]
    system.send_all(Account.deposit("ann", Decimal(1), date=day) for day in days)
    system.drain()
    main = visit("actor", type="Account", key="ann")
    places = [float(x) for x in re.findall(r"H([\d.]+)", main.locator(".chart .line").get_attribute("d"))]
    assert (places[1] - places[0]) / (places[9] - places[0]) == pytest.approx(0.5, abs=0.01)

    tab.get_by_label("From").fill("2025-01-01")
    tab.get_by_label("To", exact=True).fill("2024-12-31")
    for name in ("Filter", "Download CSV"):
        press(tab, name)
        expect(main.get_by_role("alert")).to_contain_text("is after the last")
        expect(main.get_by_role("alert")).to_be_in_viewport()
    tab.get_by_label("To", exact=True).fill("2025-12-31")
    assert [line[:10] for line in downloaded(tab, "Download CSV")[1:]] == ["2025-06-01"]
    expect(main.locator(".statement tbody tr")).to_have_count(1)

    monkeypatch.setattr(statements, "TURNS_READ_UNASKED", 5)
    for link in ("Every turn", "Show the statement", "Work them out"):
        main.get_by_role("link", name=link).press("Enter")
    expect(main.locator(".sums")).to_contain_text("closing 10")
