"""The pages say no more than happened. A person's pauses are jumps of the page's clock."""

import re
from decimal import Decimal

import pytest
from playwright.sync_api import expect

from inturn import App
from inturn.apps import Account, Leg, Order, Product, Transaction
from inturn.web import create_app
from tests.web.actors import Note, Purchase, Review
from tests.web.browser import button, figure, press, send, type_message
from tests.web.serving import serving

pytestmark = pytest.mark.xdist_group("browser")

NOTHING = "^Sent before, so nothing happened this time"


@pytest.fixture(autouse=True)
def clock(tab):
    tab.clock.install()
    return tab.clock


def balance(system, key="ann"):
    system.drain()
    return system.state(Account, key).balance


def test_send_pressed_again_after_any_pause(visit, tab, system, clock):
    type_message(visit, tab, "Account", "ann", "deposit", amount="100")
    send(tab, "^Done.*balance 100")
    for pause in (0, 8_000, 3600_000):
        clock.fast_forward(pause)
        send(tab, NOTHING)
    type_message(visit, tab, "Account", "ann", "deposit", amount="100.00")
    send(tab, NOTHING)
    assert balance(system) == 100


@pytest.mark.parametrize("id", ["", "pay-1"])
def test_a_second_payment_that_failed_is_finished_by_send(visit, tab, system, clock, id):
    type_message(visit, tab, "Account", "ann", "deposit", amount="100")
    tab.get_by_label("Message id").fill(id)
    send(tab, "^Done")
    tab.route("**/*", lambda route: route.abort())
    press(tab, "Send it a second time…")
    press(tab, "Yes, send another")
    expect(tab.get_by_role("alert")).to_contain_text("may or may not")
    tab.unroute("**/*")
    clock.fast_forward(60_000)
    send(tab, "^Done.*balance 200")
    send(tab, NOTHING)
    assert balance(system) == 200


def test_a_refusal_is_not_shown_as_new_and_can_be_tried_again(visit, tab, system, clock):
    type_message(visit, tab, "Account", "ann", "transfer", to="bo", amount="30")
    send(tab, "^Refused")
    system.ask(Account.deposit("ann", Decimal(100)))
    clock.fast_forward(60_000)
    send(tab, f"{NOTHING}.*refused")
    press(tab, "Try it again as a new message")
    expect(tab.locator(".result")).to_contain_text(re.compile("^Done.*balance 70"))
    send(tab, NOTHING)
    assert balance(system, "bo") == 30


def test_a_message_that_waits_is_typed_again_followed_to_its_end_or_cancelled(visit, tab, system, clock):
    system.pause(Account, "ann")
    type_message(visit, tab, "Account", "ann", "deposit", amount="20")
    send(tab, "^Stored, and waiting")
    clock.fast_forward(60_000)
    type_message(visit, tab, "Account", "ann", "deposit", amount="20")
    send(tab, f"{NOTHING}.*waiting")
    (waiting,) = system.mail(Account, "ann")
    system.cancel(Account, "ann", waiting.id)
    clock.fast_forward(3000)
    expect(tab.locator(".result")).to_contain_text("cancelled")
    send(tab, f"{NOTHING}.*cancelled")
    system.resume(Account, "ann")
    assert balance(system) == 0


def test_freezing_again_and_approving_again_take_effect(visit, tab, system, clock):
    for handler in ("freeze", "unfreeze", "freeze"):
        type_message(visit, tab, "Account", "ann", handler)
        clock.fast_forward(5000)
        send(tab, "^Done")
        assert system.state(Account, "ann").frozen is (handler == "freeze")

    type_message(visit, tab, "Review", "r", "run")
    send(tab, "^The run has started")
    type_message(visit, tab, "Review", "r", "tip", value="5")
    send(tab, "^Done")
    send(tab, NOTHING)
    main = visit("actor", type="Review", key="r")
    for _ in range(2):
        press(tab, "Signal approval…")
        tab.get_by_label("value").select_option("true")
        clock.fast_forward(5000)
        send(tab, "^Done")
        press(tab, "Close")
        expect(main).to_have_attribute("aria-busy", "false")
    assert system.state(Review, "r").status == "done"
    expect(main).to_contain_text("Signals that it ended without reading: tip")


def test_a_payee_that_is_paused_is_shown_as_not_credited(visit, tab, system, clock):
    system.ask(Account.deposit("ann", Decimal(100)))
    system.pause(Account, "shop")
    system.send(Transaction.post("t", [Leg("ann", "shop", Decimal(30)), Leg("ann", "fees", Decimal(1))]))
    type_message(visit, tab, "Account", "ann", "transfer", to="shop", amount="5")
    tab.get_by_label("Message id").fill("pay")
    send(tab, "^Not finished yet.*credit to Account shop has not run yet")
    expect(visit("message", type="Account", key="ann", id="pay").locator(".heading")).to_contain_text(
        "not finished"
    )
    lines = visit("actor", type="Account", key="ann").locator("tr", has_text="not credited yet")
    expect(lines).to_contain_text(["Transfer to shop", "Transaction t to shop"])
    expect(lines).to_have_count(2)
    expect(visit("keys", type="Transaction").locator("tbody")).to_contain_text("being booked")
    main = visit("actor", type="Transaction", key="t")
    expect(main.locator(".heading")).not_to_contain_text("posted")
    expect(main.locator("tr", has_text="not credited yet")).to_contain_text(["shop"])
    expect(main.get_by_text("not credited yet")).to_have_count(1)
    system.resume(Account, "shop")
    expect(main.locator(".heading")).to_contain_text("posted")
    expect(main).not_to_contain_text("not credited yet")


def test_a_cancel_that_comes_too_late_and_a_retry_that_fails_say_so(visit, tab, system, broken):
    system.ask(Account.deposit("ann", Decimal(100)))
    run = system.send(Purchase.run("p", "ann", Decimal(30)))
    system.send(Note.add_unless("n", "x", str(broken)), id="dead")
    system.drain()
    main = visit("actor", type="Purchase", key="p")
    press(tab, "Erase…")
    tab.get_by_label("to confirm").press_sequentially("p\n")
    expect(main.get_by_role("alert")).to_contain_text("has a run under way")
    press(tab, "Cancel the run…")
    system.send(Purchase.approval("p", True))
    run.result()
    press(tab, "Cancel the run")
    expect(main.get_by_role("status")).to_contain_text("The run had ended, so nothing was cancelled")

    visit("message", type="Note", key="n", id="dead")
    press(tab, "Retry")
    expect(main.get_by_role("alert")).to_contain_text("It failed again")


def test_a_refund_reads_in_its_direction_and_one_of_nothing_is_not_done(visit, tab, system):
    buyer, shop = "سارا", "فروشگاه"
    system.ask(Account.deposit(buyer, Decimal(100)))
    system.ask(Transaction.post("t", [Leg(buyer, shop, Decimal(90))]))
    visit("actor", type="Transaction", key="t")
    press(tab, "Reverse…")
    left_of = [
        tab.get_by_role("dialog").get_by_text(name, exact=True).bounding_box()["x"] for name in (shop, buyer)
    ]
    assert left_of == sorted(left_of)
    tab.get_by_label("back to").fill("0")
    send(tab, "^Nothing was reversed")
    tab.get_by_label("back to").fill("45")
    send(tab, "^Done.*reversed.*leg 1 45")
    type_message(visit, tab, "Account", buyer, "release", name="unknown")
    send(tab, "^Nothing was held")


def test_a_key_without_its_currency_is_asked_about(visit, tab, system):
    system.ask(Account.deposit("eva|EUR", Decimal(1)))
    for key in ("eva", "eva|eur"):
        type_message(visit, tab, "Account", key, "deposit", amount="5")
        press(tab, "Send")
        expect(tab.get_by_role("dialog")).to_contain_text("but there is eva|EUR")
        press(tab, "Go back")
    assert list(system.keys(Account)) == ["eva|EUR"]
    press(tab, "Send")
    press(tab, "Yes, a new account")
    expect(tab.locator(".result")).to_contain_text("Done")
    type_message(visit, tab, "Account", "eva|USD", "deposit", amount="5")
    send(tab, "^Done")


def test_the_browser_keeps_no_arguments_and_nothing_of_an_erased_key(visit, tab, system):
    def kept():
        return tab.evaluate("JSON.stringify([localStorage, sessionStorage])")

    type_message(visit, tab, "Note", "ann", "add", line="12 High Street")
    send(tab, "^Done")
    assert "ann" in kept() and "High" not in kept()
    main = visit("actor", type="Note", key="ann")
    press(tab, "Erase…")
    tab.get_by_label("to confirm").press_sequentially("ann\n")
    expect(main).not_to_contain_text("High")
    assert "ann" not in kept()


def test_an_expired_hold_holds_nothing_and_an_order_shows_its_lines(visit, tab, system):
    system.ask(Account.deposit("ann", Decimal(100)))
    system.ask(Account.hold("ann", "h", Decimal(40), expires_in=1.0))
    system.pause(Account, "ann")
    expires = system.state(Account, "ann").holds["h"][1]
    system.ask(Product.arrive("bolt", Decimal(2)))
    system.send(Order.place("o", {"bolt": Decimal(3)}))
    system.drain()
    main = visit("actor", type="Order", key="o")
    expect(main.get_by_role("status")).to_contain_text(re.compile("insufficient stock.*bolt.*short by 1"))
    expect(main.locator("details.folded")).not_to_contain_text("bookings")
    while system.now <= expires:
        visit("actor", type="Account", key="ann")
    visit("actor", type="Account", key="ann")
    expect(figure(tab, "held")).to_have_text("0")
    expect(figure(tab, "available")).to_have_text("100")


class WebOrder(Order):
    pass


@pytest.mark.parametrize("others", [[], [Order]])
def test_a_line_never_links_to_an_order_of_another_type(tab, tmp_path, others):
    with (
        App(Product, WebOrder, *others).open(tmp_path / "shop.db") as shop,
        serving(create_app(shop)) as client,
    ):
        shop.ask(Product.arrive("bolt", Decimal(2)))
        shop.ask(WebOrder.reserve("o-1", {"bolt": Decimal(1)}))
        tab.goto(f"{client.base_url}#/actor?type=Product&key=bolt")
        expect(tab.locator("main")).to_contain_text("Reserved for order o-1")
        links = [each.get_attribute("href") for each in tab.get_by_role("link", name="o-1").all()]
        assert links == ([] if others else ["#/actor?type=WebOrder&key=o-1"])


@pytest.mark.parametrize("can_stream", [True, False])
def test_a_page_of_one_key_is_told_of_changes_or_else_polls(visit, tab, system, clock, can_stream):
    if not can_stream:
        tab.route("**/watch/**", lambda route: route.fulfill(status=501))
    system.send(Review.run("r"))
    system.drain()
    with tab.expect_response(re.compile("/watch/")):
        main = visit("actor", type="Review", key="r")
    system.send(Review.approval("r", True))
    system.send(Review.approval("r", True))
    system.drain()
    clock.fast_forward(0 if can_stream else 60_000)
    expect(main.locator(".heading")).to_contain_text("done")
    if can_stream:  # also a key at rest, which is never polled
        system.ask(Account.deposit("ann", Decimal(1)))
        visit("actor", type="Account", key="ann")
        system.ask(Account.deposit("ann", Decimal(1)))
        expect(figure(tab, "balance")).to_have_text("2")


def test_a_halted_run_is_shown_and_listed_as_failed(visit, tab, system, monkeypatch):
    def fail(*args):
        raise OSError("broken")

    system.send(Review.run("r"))
    system.drain()
    monkeypatch.setattr(Review, "_end_step", fail)
    system.send(Review.approval("r", True))
    system.drain()
    main = visit("keys", type="Review")
    main.get_by_role("link", name="Failed").press("Enter")
    expect(tab.get_by_label("Status is")).to_have_value("failed")
    main.get_by_role("link", name="r", exact=True).press("Enter")
    expect(main.locator(".heading .badge.bad").first).to_have_text("failed")
    expect(button(tab, "Signal approval…")).to_have_count(0)
