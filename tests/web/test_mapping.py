"""Applying a file in the browser."""

import json
import re
from decimal import Decimal

import pytest
from playwright.sync_api import expect

from inturn.apps import Account, Product
from tests.web.browser import button, choose, downloaded, figure, press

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
    assert downloaded(tab, "Download the report")[1] == "1,1,would be applied,"
    press(tab, "Apply 3 rows…")
    expect(tab.get_by_role("dialog")).to_contain_text(
        re.compile("Deposit.*100.50.*Transfer.*30.*1 row will be refused")
    )
    assert list(system.keys(Account)) == []
    press(tab, "Yes, apply it")
    tab.get_by_role("link", name="Overview").press("Enter")
    expect(tab.locator("h1")).to_have_text("Overview")
    tab.go_back()
    expect(main).to_contain_text("day.csv was applied, with 1 row refused")
    assert system.state(Account, "ann").balance == Decimal("70.50")
    assert downloaded(tab, "Download the report") == [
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


def test_an_encoding_a_value_and_a_column_are_asked_for_as_choices(visit, tab, system):
    main = visit("files", book="ledger")
    with tab.expect_request(re.compile("inspector/files")) as upload:
        choose(tab, "old.csv", "type,amount,memo\nwithdrawal,30,سلام\n".encode("cp1256"))
    assert upload.value.header_value("content-type") == "application/octet-stream"
    expect(main.locator(".questions")).to_contain_text("Save it as UTF-8")
    expect(main.locator(".questions")).to_be_in_viewport()
    main.get_by_role("button", name=re.compile("سلام")).press("Enter")
    expect(tab.get_by_label("Name its column").locator("option")).to_have_count(4)
    tab.get_by_label("Every row has this account").press_sequentially("ann\n")
    tab.get_by_label("It had this before the first row").press_sequentially("100\n")
    main.get_by_role("button", name=re.compile(r"Apply \d")).press("Enter")
    press(tab, "Yes, apply it")
    expect(main).to_contain_text("old.csv was applied")
    assert system.state(Account, "ann").balance == 70


def test_two_columns_with_one_header_are_told_apart(visit, tab, system):
    main = visit("files", book="ledger")
    choose(tab, "two.csv", b"type,account,Sum,Sum\ndeposit,ann,10,7\n")
    tab.get_by_label("Role of Sum (column 4)").select_option("amount")
    expect(main.locator("fieldset[inert]")).to_have_count(0)
    tab.get_by_label("Role of Sum (column 3)").select_option("-")
    press(tab, "Apply 1 row…")
    press(tab, "Yes, apply it")
    expect(main).to_contain_text("two.csv was applied")
    assert system.state(Account, "ann").balance == 7


def test_an_apply_whose_server_dies_says_how_far_it_came(visit, tab, system):
    def die(route):
        route.fetch()
        route.fulfill(body='{"done": 2, "total": 3}\n')

    main = visit("files", book="ledger")
    choose(tab, "day.csv", ROWS)
    press(tab, "Apply 3 rows…")
    tab.route(re.compile("inspector/files"), die, times=1)
    press(tab, "Yes, apply it")
    expect(tab.get_by_role("alert")).to_contain_text(re.compile("only in part.*At least 2 of its 3 rows"))
    press(tab, "Check again")
    expect(main).to_contain_text("3 of its rows ran before")
