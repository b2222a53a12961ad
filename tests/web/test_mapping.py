"""Applying a file in the browser."""

import json
import re
from decimal import Decimal

import pytest
from playwright.sync_api import expect

from inturn.apps import Account, Product
from tests.web.browser import button, choose, figure, press

pytestmark = pytest.mark.xdist_group("browser")

ROWS = b"id,type,account,to,amount\n1,transfer,ann,bo,30\n2,deposit,ann,,100.50\n=3,withdrawal,bo,,31\n"


def test_a_dropped_file_is_checked_applied_and_reported(visit, tab, system):
    def drop(rows):
        transfer = tab.evaluate_handle(
            "text => { const t = new DataTransfer(); t.items.add(new File([text], 'day.csv')); return t }",
            rows.decode(),
        )
        tab.dispatch_event(".drop", "drop", {"dataTransfer": transfer})

    main = visit("files", book="ledger")
    drop(ROWS)
    expect(figure(tab, "would be applied")).to_have_text("2")
    expect(tab.get_by_label("Role of amount")).to_have_value("amount")
    with tab.expect_download() as download:
        press(tab, "Download the report")
    assert download.value.path().read_text().splitlines()[1] == "1,1,would be applied,"
    press(tab, "Apply 3 rows…")
    expect(tab.get_by_role("dialog")).to_contain_text(
        re.compile("Deposit.*100.50.*Transfer.*30.*1 row will be refused")
    )
    assert list(system.keys(Account)) == []
    press(tab, "Yes, apply it")
    tab.get_by_role("link", name="Overview").press("Enter")
    expect(tab.locator("h1")).to_have_text("Overview")
    tab.go_back()
    expect(main).to_contain_text("day.csv was applied")
    assert system.state(Account, "ann").balance == Decimal("70.50")
    with tab.expect_download() as download:
        press(tab, "Download the report")
    assert download.value.path().read_text().splitlines() == [
        "row,id,status,reason",
        "1,1,applied,",
        "2,2,applied,",
        "3,'=3,refused,insufficient_funds",
    ]
    drop(ROWS)
    expect(main).to_contain_text("3 of its rows ran before")
    expect(figure(tab, "would be applied")).to_have_text("0")
    expect(main.get_by_role("button", name="Apply")).to_have_count(0)
    drop(ROWS + b"4,deposit,cy,,7\n")
    press(tab, "Apply 1 row…")
    expect(tab.get_by_role("dialog").locator("tbody")).to_have_text("Deposit 17")  # one row, of 7


def test_menus_and_choices_map_a_file_and_a_profile_maps_the_next(visit, tab, system):
    main = visit("files", book="stock")
    choose(tab, "in.csv", b"Thing,qty\nbolt,4\n")
    expect(main.locator(".mapping tbody")).to_have_text("bolt4")
    expect(main.locator(".questions")).not_to_contain_text("--")
    tab.get_by_label("Role of Thing").select_option("product")
    press(tab, "Every row is of the kind arrival")
    expect(button(tab, "Apply 1 row…")).to_be_visible()
    main.get_by_text("More options").press("Enter")
    tab.get_by_label("Every row's location").press_sequentially("north\n")
    expect(tab.get_by_label("Your choices")).to_contain_text("north")
    with tab.expect_download() as download:
        press(tab, "Save as a profile")
    profile = json.loads(download.value.path().read_text())
    assert (profile["columns"], profile["type"]) == ({"product": "Thing"}, "arrival")
    press(tab, "Apply 1 row…")
    expect(tab.get_by_role("dialog")).to_contain_text("Every row's location is “north”")
    press(tab, "Yes, apply it")
    expect(tab.get_by_role("status")).to_contain_text("was applied")
    assert system.state(Product, "bolt|north").quantity == 4

    choose(tab, "next.csv", b"Thing,qty\nnut,9\n")
    expect(main.locator(".questions")).to_be_visible()
    for content, says in (
        (b"[]", "is no profile"),
        (json.dumps(profile | {"batch": "x"}).encode(), "Ready to apply"),
    ):
        tab.set_input_files(
            "[data-for=profile]", {"name": "p.json", "mimeType": "text/plain", "buffer": content}
        )
        expect(main).to_contain_text(says)
    expect(tab.get_by_label("Your choices")).not_to_contain_text("batch")


def test_the_balance_check_offers_the_opening_balance(visit, tab, system):
    main = visit("files", book="ledger")
    choose(tab, "bank.csv", b"type,account,amount,Balance\ndeposit,ann,10,110\nwithdrawal,ann,30,80\n")
    expect(main.locator(".questions")).to_contain_text("The file starts from 100")
    press(tab, "Book that opening balance")
    expect(main).to_contain_text("The running balances agree")
    main.get_by_role("button", name=re.compile(r"Apply \d")).press("Enter")
    expect(tab.get_by_role("dialog")).to_contain_text(re.compile("Deposit 2110.*Withdrawal 130"))
    press(tab, "Yes, apply it")
    expect(main).to_contain_text("was applied")
    assert system.state(Account, "ann").balance == 80
