"""Each ordinary way in which a person at the inspector could move money twice."""

import re
from decimal import Decimal

import pytest
from playwright.sync_api import expect

from inturn import DeadLettered
from inturn.apps import Account
from tests.web.actors import Note, Payout
from tests.web.browser import button, choose, double_click, press, send

pytestmark = pytest.mark.xdist_group("browser")

ROWS = b"type,account,amount\ndeposit,ann,10\n"


def balance(system, key="ann"):
    system.drain()
    return system.state(Account, key).balance


def type_deposit(visit, tab, amount):
    visit("send", type="Account", key="ann")
    tab.get_by_label("amount").fill(amount)


def apply(tab, name):
    press(tab, "Apply 1 row…")
    press(tab, "Yes, apply it")
    expect(tab.locator("main")).to_contain_text(f"{name} was applied")


@pytest.mark.parametrize(("width", "height"), [(1536, 730), (1366, 625), (900, 560), (390, 700)])
def test_a_double_click_and_a_click_after_it(visit, tab, system, width, height):
    system.ask(Account.deposit("ann", Decimal(100)))
    tab.set_viewport_size({"width": width, "height": height})
    visit("send", type="Account", key="ann")
    tab.get_by_label("Handler").select_option("transfer")
    tab.get_by_label("amount").fill("10")
    for gap in (80, 180, 300):
        tab.get_by_label("to", exact=True).fill(f"to-{gap}")
        double_click(tab, button(tab, "Send"), gap)
        expect(tab.get_by_role("status")).to_contain_text("Done")
        expect(tab.get_by_role("dialog")).to_have_count(0)
        send(tab, "Sent before")
        assert balance(system, f"to-{gap}") == 10
    assert balance(system) == 70


def test_a_double_click_cannot_answer_the_dialog_that_it_opens(visit, tab, system):
    type_deposit(visit, tab, "10")
    press(tab, "Send")
    another = button(tab, "Send it a second time…")
    expect(another).to_be_visible()
    # The worst case: the dialog's "yes" comes up exactly under the pointer.
    tab.evaluate("""() => new MutationObserver(() => {
        const yes = document.querySelector("dialog .danger");
        if (yes) Object.assign(yes.style, {position: "fixed", inset: 0, width: "100vw", height: "100vh"});
    }).observe(document.body, {childList: true})""")
    double_click(tab, another, 300)
    expect(tab.get_by_role("dialog")).to_be_visible()
    assert balance(system) == 10
    press(tab, "Yes, send another")
    expect(tab.get_by_role("status")).to_contain_text("balance 20")


@pytest.mark.parametrize("arrives", [True, False])
def test_a_lost_answer_a_reload_and_typing_it_again(visit, tab, system, arrives):
    def lose(route):
        if arrives:
            route.fetch()
        route.abort()

    type_deposit(visit, tab, "10")
    tab.route(re.compile("deposit"), lose, times=1)
    press(tab, "Send")
    expect(tab.get_by_role("alert")).to_contain_text("may or may not")
    type_deposit(visit, tab, "10.00")
    expect(tab.get_by_role("status")).to_contain_text("did arrive" if arrives else "has no answer yet")
    press(tab, "Send")
    expect(tab.locator(".result")).to_contain_text("Sent before, so nothing happened" if arrives else "Done")
    assert (balance(system), system.describe(Account, "ann").turns) == (10, 1)


def test_an_edit_that_is_taken_back_and_a_second_tab(visit, tab, system):
    type_deposit(visit, tab, "10")
    press(tab, "Send")
    expect(tab.get_by_role("status")).to_contain_text("Done")
    second = tab.context.new_page()
    second.goto(tab.url)
    for page in (tab, second):
        page.get_by_label("amount").fill("100")
        page.get_by_label("amount").fill("10")
        press(page, "Send")
        expect(page.get_by_role("status")).to_contain_text("Sent before")
    second.get_by_label("amount").fill("1")
    press(second, "Send")
    expect(second.get_by_role("status")).to_contain_text("balance 11")


def test_an_id_of_another_message_is_reported_and_not_kept(visit, tab, system):
    system.ask(Account.deposit("ann", Decimal(1)), id="mine")
    type_deposit(visit, tab, "10")
    tab.get_by_label("Message id").fill("mine")
    press(tab, "Send")
    expect(tab.get_by_role("alert")).to_contain_text("another message has this id")
    tab.get_by_label("Message id").fill("")
    press(tab, "Send")
    expect(tab.get_by_role("status")).to_contain_text("balance 11")


def test_a_batch_name_pasted_with_its_quotes(visit, tab, system):
    main = visit("files", book="ledger")
    choose(tab, "pay.csv", ROWS)
    apply(tab, "pay.csv")
    choose(tab, "pay (1).csv", ROWS + b"\n")
    expect(main.locator(".questions")).to_contain_text('applied before, as "pay.csv"')
    tab.get_by_label("A new batch name").press_sequentially('"pay.csv"\n')
    expect(main).to_contain_text("Nothing in it is new")
    expect(main.get_by_role("button", name=re.compile(r"Apply \d"))).to_have_count(0)


def test_a_batch_name_does_not_stay_for_the_next_file(visit, tab, system):
    main = visit("files", book="ledger")
    choose(tab, "pay.csv", ROWS)
    apply(tab, "pay.csv")
    choose(tab, "other.csv", ROWS.replace(b"ann", b"bo"))
    expect(button(tab, "Apply 1 row…")).to_be_visible()
    main.get_by_text("More options").press("Enter")
    tab.get_by_label("Batch name").press_sequentially("week 2\n")
    expect(tab.get_by_label("Your choices")).to_contain_text("week 2")
    choose(tab, "pay.csv", ROWS)
    expect(main).to_contain_text("Nothing in it is new")
    expect(tab.get_by_label("Batch name")).to_have_value("")


def test_a_file_uploaded_again_without_its_id_column(visit, tab, system):
    rows = b"Voucher,type,account,amount\nv1,deposit,ann,10\n"
    main = visit("files", book="ledger")
    choose(tab, "pay.csv", rows)
    tab.get_by_label("Role of Voucher").select_option("id")
    expect(tab.get_by_label("Your choices")).to_contain_text("is the id")
    apply(tab, "pay.csv")
    visit("files", book="ledger")
    choose(tab, "pay.csv", rows)
    expect(main.locator(".questions")).to_contain_text("with other options")
    expect(main.get_by_role("button", name=re.compile(r"Apply \d"))).to_have_count(0)
    press(tab, "Read it as it was then")
    expect(main).to_contain_text("Nothing in it is new")
    assert balance(system) == 10


def test_a_statement_under_another_name_with_its_fees_left_out(visit, tab, system):
    rows = b"date,type,account,amount,Cost\n2026-03-02,deposit,ann,10,1\n2026-03-03,deposit,ann,25,0\n"
    main = visit("files", book="ledger")
    choose(tab, "march.csv", rows)
    tab.get_by_label("Role of Cost").select_option("fee")
    main.get_by_role("button", name=re.compile(r"Apply \d")).press("Enter")
    press(tab, "Yes, apply it")
    expect(main).to_contain_text("march.csv was applied")
    choose(tab, "march (1).csv", rows.replace(b"\n", b"\r\n"))
    expect(main.locator(".questions")).to_be_visible()
    tab.get_by_label("Role of Cost").select_option("-")
    expect(tab.get_by_label("Your choices")).to_contain_text("does not matter")
    expect(main.locator(".questions")).to_contain_text("march.csv")
    expect(main.get_by_role("button", name=re.compile(r"Apply \d"))).to_have_count(0)
    assert balance(system) == 34


def test_a_retry_after_a_refund_needs_a_confirmation(visit, tab, system, broken):
    system.send(Payout.start("ann", str(broken)))
    assert balance(system) == 10
    (letter,) = system.dead_letters()
    with pytest.raises(DeadLettered):
        system.retry(letter.type, letter.key, letter.id).result()
    broken.unlink()
    expect(visit("dead-letters")).to_contain_text(re.compile("refund to Payout ann.*a retry pays twice"))
    double_click(tab, button(tab, "Retry"), 150)
    expect(tab.get_by_role("dialog")).to_contain_text("a retry pays twice")
    tab.keyboard.press("Escape")
    assert system.state(Note, "ann").lines == []
    press(tab, "Retry")
    press(tab, "Retry it anyway")
    expect(tab.locator("main")).to_contain_text("It ran")
