"""The pages, in headless Chromium."""

import datetime as dt
import re
from decimal import Decimal

import pytest
from playwright.sync_api import expect
from starlette.applications import Starlette
from starlette.routing import Mount

from inturn import App, apps
from inturn.apps import Account, Leg, Order, Transaction
from inturn.web import create_app
from inturn.web.inspector import search
from tests.web.actors import Note, Purchase
from tests.web.browser import button, choose, downloaded, figure, press, send
from tests.web.serving import serving

pytestmark = pytest.mark.xdist_group("browser")

HTML = '<img id="injected" src=x onerror="alert(1)"></td><b>&amp;'


def test_empty_and_error_states(visit, tab, system):
    expect(visit()).to_contain_text("No turns in this period")
    expect(visit("keys", type="Account")).to_contain_text("No keys yet")
    expect(visit("dead-letters")).to_contain_text("No dead letters")
    expect(visit("actor", type="Account", key="nobody")).to_contain_text("has had no message")
    expect(visit("message", type="Account", key="a", id="1")).to_contain_text("nothing is known")
    expect(visit("constructor")).to_contain_text("No such page")
    visit()
    tab.route("**/status", lambda route: route.abort())
    button(tab, "Refresh").click()
    expect(tab.get_by_role("alert")).to_contain_text("The server does not answer")
    tab.unroute("**/status")
    press(tab, "Try again")
    expect(tab.locator("h1")).to_have_text("Overview")


def test_from_the_overview_to_a_transfers_credit_by_keyboard(visit, tab, system):
    system.send_all(Account.deposit(f"k{number:02}", Decimal("1500.50")) for number in range(60))
    system.ask(Account.hold("k59", "hotel", Decimal(100), expires_in=600.0))
    system.send(Account.transfer("k59", "..", Decimal(500))).settled()

    def tab_to(target):
        target.wait_for()
        for _ in range(80):
            tab.keyboard.press("Tab")
            if target.evaluate("element => element === document.activeElement"):
                return
        pytest.fail(f"{target} cannot be reached")

    def follow(name):
        tab_to(main.get_by_role("link", name=name, exact=True))
        tab.keyboard.press("Enter")

    main = visit()
    expect(main).to_contain_text("In all, 63 turns")
    expect(main.get_by_role("row", name="Account")).to_contain_text("61")
    follow("Account")
    tab_to(main.get_by_role("searchbox"))
    expect(main.locator("tbody tr")).to_have_count(50)
    main.get_by_role("link", name="Next page").press("Enter")
    expect(main.locator("tbody tr")).to_have_count(11)
    main.get_by_role("searchbox").press_sequentially("k59 \n")
    expect(main.locator("tbody tr")).to_have_count(1)
    follow("k59")
    expect(figure(tab, "balance")).to_have_text("1,000.50")
    expect(figure(tab, "available")).to_have_text("900.50")
    expect(main.locator("section", has_text="Open holds")).to_contain_text("hotel")
    tab_to(main.get_by_role("img"))
    tab.keyboard.press("Home")
    expect(main.locator(".chart p")).to_have_text(re.compile("deposit: 1,500.50"))
    latest = main.locator(".statement a.id").first
    tab_to(latest)
    tab.keyboard.press("Enter")
    expect(main.locator("li[aria-level='2']")).to_contain_text(re.compile(r"credit.*Account \.\..*done"))
    follow("..")
    expect(figure(tab, "balance")).to_have_text("500")


def test_html_in_a_key_a_refusal_and_a_failure_stays_text(visit, tab, system, broken):
    system.send(Note.add(HTML, HTML))
    system.send(Note.refuse(HTML, HTML), id=HTML)
    system.send(Note.add_unless(HTML, HTML, str(broken)))
    system.drain()

    def stays_text(place):
        expect(place).to_contain_text(HTML)
        expect(tab.locator("#injected, main b")).to_have_count(0)

    stays_text(visit())
    stays_text(visit("keys", type="Note"))
    stays_text(visit("dead-letters"))
    stays_text(visit("actor", type="Note", key=HTML).get_by_role("row", name="refused"))
    stays_text(tab.locator("h1"))
    stays_text(visit("message", type="Note", key=HTML, id=HTML))
    visit("send", type="Note", key="other")
    tab.get_by_label("Handler").select_option("refuse")
    tab.get_by_label("code").fill(HTML)
    press(tab, "Send")
    stays_text(tab.get_by_role("status"))
    visit("files", book="ledger")
    content = f"id,type,account,amount\n{HTML},withdrawal,a,1\n2,deposit,b,1\n".encode()
    choose(tab, HTML, content)
    stays_text(tab.locator(".drop"))
    press(tab, "Apply 2 rows…")
    stays_text(tab.get_by_role("dialog"))
    system.ask(Account.deposit("a", Decimal(1), memo=HTML))
    stays_text(visit("actor", type="Account", key="a").locator(".statement"))
    stays_text(visit("search", text=HTML).locator("section", has_text="Messages"))


def test_dead_letters_are_retried_and_skipped(visit, tab, system, broken):
    for message in (
        Note.add_unless("a", "1st", str(broken)),
        Note.add_unless("b", "x", str(broken)),
        Note.must_run("c"),
    ):
        system.send(message)
    behind = system.send(Note.add("a", "2nd"))
    system.drain()
    visit()
    expect(figure(tab, "halted keys")).to_have_text("3")
    main = visit("actor", type="Note", key="a")
    expect(main.locator("section", has_text="Waiting messages")).to_contain_text("2nd")
    main.get_by_role("link", name="add", exact=True).press("Enter")
    expect(main.get_by_role("status")).to_contain_text(re.compile("Why it waits.*halted"))
    main.get_by_role("link", name="See that dead letter").press("Enter")
    expect(main).to_contain_text("OSError: 1st")

    main = visit("dead-letters")
    a, b, c = (main.locator("section", has_text=f"to Note {key}") for key in "abc")
    expect(button(c, "Skip")).to_have_count(0)
    a.get_by_text("Traceback, after 1 attempt").click()
    expect(a.get_by_text("raise OSError(line)")).to_be_visible()
    press(a, "Retry")
    expect(a).to_contain_text("It failed again")
    broken.unlink()
    press(a, "Retry")
    expect(a).to_contain_text("It ran")
    assert behind.result() == 2

    press(b, "Skip")
    expect(tab.get_by_role("dialog")).to_contain_text("add_unless to Note b")
    tab.go_back()
    expect(tab.get_by_role("dialog")).to_have_count(0)
    visit("dead-letters")
    press(b, "Skip")
    tab.keyboard.press("Escape")
    assert system.describe(Note, "b").halted
    press(b, "Skip")
    press(tab, "Skip it")
    expect(b).to_contain_text("Skipped")
    assert [letter.key for letter in system.dead_letters()] == ["c"]


def test_the_form_follows_the_handlers_schema(visit, tab):
    visit("send", type="Note", key="n")
    tab.get_by_label("Handler").select_option("echo")
    tab.get_by_label("number").fill("9007199254740993")
    tab.get_by_label("loud").select_option("false")
    tab.get_by_label("mood").select_option("down")
    for label, says in [("{", "label is not JSON"), ('{"text": "hi"}', "missing required field `size`")]:
        tab.get_by_label("label").fill(label)
        press(tab, "Send")
        expect(tab.get_by_role("alert")).to_contain_text(says)
    tab.get_by_label("label").fill('{"text": "hi", "size": 1}')
    press(tab, "Send")
    expect(tab.get_by_role("status")).to_contain_text('[9007199254740993,false,"down","hi"]')


def test_signing_in_under_a_prefix(tab, system):
    with serving(Starlette(routes=[Mount("/ops", create_app(system, token="s3cret"))])) as client:
        tab.goto(str(client.base_url.join("/ops")))
        tab.get_by_label("Token").press_sequentially("wrong\n")
        expect(tab.get_by_role("alert")).to_contain_text("not accepted")
        tab.get_by_label("Token").press_sequentially("s3cret\n")
        expect(tab.locator("h1")).to_have_text("Overview")
        tab.reload()
        expect(tab.locator("h1")).to_have_text("Overview")


def test_without_counts_the_overview_points_to_cloudwatch(visit, system, monkeypatch):
    monkeypatch.setattr(system._engine, "activity", lambda types, starts: None)
    main = visit()
    expect(main).to_contain_text("Turns over time are in CloudWatch")
    expect(main.get_by_role("link", name="Account")).to_be_visible()


def test_a_statement_is_in_order_of_date_and_its_filters_are_in_the_address(visit, tab, system):
    for month, amount in ((2, "10"), (3, "0.00000000"), (3, "5"), (1, "1000")):
        deposit = Account.deposit(
            "ann", Decimal(amount), date=dt.date(2026, month, 1), memo=f"=month {month}"
        )
        system.send(deposit, id=f"in-{amount}")
    system.send(Account.withdraw("ann", Decimal(5000), date=dt.date(2026, 3, 2)), id="too-much")
    system.send_all(Account.withdraw("ann", Decimal(1), date=dt.date(2026, 4, 1)) for _ in range(50))
    system.drain()
    main = visit("actor", type="Account", key="ann")
    rows = main.locator(".statement tbody tr")
    expect(rows).to_have_count(50)
    main.get_by_role("img").press("Home")
    expect(main.locator(".chart p")).to_have_text("2026-01-01, deposit: 1,000")
    main.get_by_role("link", name="Next page").click()
    expect(rows).to_have_count(5)
    tab.reload()
    expect(rows.first).to_contain_text(re.compile("Withdrawal.*refused.*Insufficient funds.*too-much.*5,000"))
    expect(main).not_to_contain_text("E-8")

    tab.get_by_label("From").fill("2026-02-01")
    tab.get_by_label("To", exact=True).fill("2026-03-31")
    tab.get_by_label("Order").select_option("oldest")
    expect(rows.first).to_contain_text(re.compile(r"2026-02-01.*=month 2.*in-10.*\+10.*1,010"))
    expect(main.locator(".sums")).to_contain_text(re.compile("opening 1,000.*in 15.*closing 1,015"))
    tab.get_by_label("Show").select_option("applied")
    expect(rows).to_have_count(3)
    header, first, *others = downloaded(tab, "Download CSV")
    assert header.startswith("date,currency,operation,amount,change,balance") and len(others) == 2
    assert first.startswith("2026-02-01,,deposit,10,10,1010,") and first.endswith(",'=month 2,")
    tab.go_back()
    expect(rows).to_have_count(4)


def test_search_finds_an_id_and_a_key_and_says_how_far_it_has_looked(visit, tab, system, monkeypatch):
    monkeypatch.setattr(search, "KEYS_SEARCHED", 200)
    system.send_all(Account.deposit(f"k{number:03}", Decimal(1)) for number in range(450))
    system.ask(Account.deposit("mr Zed", Decimal(7)), id="pay-42")
    main = visit()
    box = tab.get_by_label("Search for a key or an id")
    for text, found in (("pay-42 ", "deposit"), ("ZED", "mr Zed"), ("nothing", None)):
        box.fill(text)
        box.press("Enter")
        expect(tab.locator("h1")).to_have_text(text.strip())
        expect(main).to_contain_text("Only the first 200 keys were searched")
        expect(main).not_to_contain_text("No key")
        press(tab, "Search the rest")
        expect(main).to_contain_text("Searched all 451 keys")
        expect(
            main.get_by_role("link", name=found) if found else main.get_by_text("No key and no")
        ).to_be_visible()


def test_a_transaction_is_posted_from_rows_shown_and_reversed(visit, tab, system):
    system.ask(Account.deposit("ann", Decimal(100)))
    visit("send", type="Transaction", key="t1")
    press(tab, "Add a row")
    for row, leg in enumerate([("ann ", "shop", "90"), ("ann", "fees", "10")]):
        for label, value in zip(("source", "to", "amount"), leg, strict=True):
            tab.get_by_label(label, exact=True).nth(row).fill(value)
    press(tab, "Send")
    expect(tab.get_by_role("status")).to_contain_text("Done")
    assert system.state(Transaction, "t1").legs == [Leg("ann", "shop", 90), Leg("ann", "fees", 10)]
    system.ask(Transaction.reverse("t1", [Decimal(45), Decimal(0)]), id="refund-1")

    main = visit("actor", type="Account", key="shop")
    main.get_by_role("link", name="t1").first.click()
    expect(main.get_by_role("row", name="shop").first).to_contain_text(re.compile("ann.*shop.*90.*45.*45"))
    expect(main.locator("section", has_text="Reversals")).to_contain_text(re.compile("refund-1.*leg 1 45"))
    press(tab, "Reverse…")
    press(tab, "Send")
    expect(tab.get_by_role("dialog")).to_contain_text("Done")
    press(tab, "Close")
    expect(button(tab, "Reverse…")).to_have_count(0)
    assert system.state(Account, "ann").balance == 100


def test_a_workflow_shows_its_wait_keeps_itself_current_and_is_signalled_or_cancelled(visit, tab, system):
    system.ask(Account.deposit("ann", Decimal(100)))
    tickets = [system.send(Purchase.run(key, "ann", Decimal(30))) for key in "abc"]
    system.drain()
    main = visit("actor", type="Purchase", key="a")
    expect(main.get_by_role("status")).to_contain_text("Waiting for the signal approval")
    expect(main.locator(".timeline")).to_contain_text(
        re.compile("Started.*Account ann to hold.*70.*approval")
    )
    system.send(Purchase.approval("a", True))
    expect(main.locator(".timeline")).to_contain_text(re.compile("Ended.*done.*70"))  # with no Refresh

    visit("actor", type="Purchase", key="b")
    press(tab, "Signal approval…")
    tab.get_by_label("value").select_option("true")
    press(tab, "Send")
    assert tickets[1].result(60) == 40

    visit("actor", type="Purchase", key="c")
    press(tab, "Cancel the run…")
    expect(tab.get_by_role("dialog")).to_contain_text("Cancel Purchase c?")
    press(tab, "Cancel the run")
    expect(main.locator(".timeline")).to_contain_text(re.compile("release.*Ended.*cancelled"))
    expect(main.get_by_role("status")).to_contain_text("The run was cancelled")


def test_a_key_is_paused_resumed_and_erased_and_a_message_is_cancelled(visit, tab, system):
    def confirm(verb, names, yes=None):
        press(tab, f"{verb}…")
        expect(tab.get_by_role("dialog")).to_contain_text(names)
        press(tab, yes or verb)

    system.ask(Note.add("n", "secret"))
    main = visit("actor", type="Note", key="n")
    confirm("Pause", "Pause Note n?")
    expect(button(tab, "Resume…")).to_be_visible()
    for line in ("unwanted", "kept"):
        system.send(Note.add("n", line), id=line)
    main.get_by_role("link", name="unwanted").press("Enter")  # it shows up with no Refresh
    confirm("Cancel", "unwanted", "Cancel the message")
    expect(main.locator(".heading")).to_contain_text("cancelled")
    visit("actor", type="Note", key="n")
    confirm("Resume", "Resume Note n?")
    assert system.ticket(Note, "n", "kept").result(60) == 2
    expect(button(tab, "Pause…")).to_be_visible()
    press(tab, "Erase…")
    expect(button(tab, "Erase")).to_be_disabled()
    tab.get_by_label("to confirm").press_sequentially("n\n")
    expect(main).not_to_contain_text("secret")
    assert system.state(Note, "n").lines == []


def test_the_form_takes_only_plain_digits_and_reports_the_real_outcome(visit, tab, system):
    visit("send", type="Account")
    tab.get_by_label("Key", exact=True).fill("alice ")
    for typed in ("12,50", "1_0", "1e1"):
        tab.get_by_label("amount").fill(typed)
        press(tab, "Send")
        expect(tab.get_by_role("alert")).to_contain_text(re.compile(f"Write amount in digits.*{typed}"))
    tab.get_by_label("amount").fill("12.50")
    press(tab, "Send")
    expect(tab.get_by_role("status")).to_contain_text(re.compile("Done.*balance 12.50"))
    assert list(system.keys(Account)) == ["alice"]
    tab.get_by_label("amount").fill("13")
    expect(tab.get_by_role("status")).to_have_count(0)

    visit("send", type="Order", key="o1")
    tab.get_by_label("key", exact=True).fill("bolt")
    tab.get_by_label("value").fill("3")
    press(tab, "Send")
    expect(tab.get_by_role("status")).to_contain_text(re.compile("Refused.*insufficient_stock"))
    assert system.state(Order, "o1").status == "refused"


def test_the_pages_hide_what_the_read_only_token_cannot_do(tab, system, broken):
    system.ask(Transaction.post("t", [Leg(None, "ann", Decimal(50))]))
    system.send(Purchase.run("p", "ann", Decimal(30)))
    system.send(Note.add_unless("n", "x", str(broken)), id="dead")
    system.send(Note.add("n", "y"), id="behind")
    system.drain()
    actors = {"Account": "ann", "Transaction": "t", "Purchase": "p", "Note": "n"}
    pages = {f"actor?type={type}&key={key}": key for type, key in actors.items()} | {
        "message?type=Note&key=n&id=dead": "add_unless",
        "message?type=Note&key=n&id=behind": "add",
        "keys?type=Note": "Note",
        "dead-letters": "Dead letters",
        "send": "Send a message",
        "files?book=ledger": "Apply a file",
    }
    with serving(create_app(system, token="pay", read_token="look")) as client:
        tab.goto(str(client.base_url))
        tab.get_by_label("Token").press_sequentially("look\n")
        expect(tab.get_by_text("Read only")).to_be_visible()
        for page, title in pages.items():
            tab.goto(f"{client.base_url}#/{page}")
            expect(tab.locator("h1")).to_have_text(title)
            assert set(tab.locator("main button").all_inner_texts()) <= {
                "Refresh",
                "Find",
                "Filter",
                "Download CSV",
            }
            expect(tab.locator("a[href^='#/send'], a[href^='#/files']")).to_have_count(0)
        press(tab, "Sign out")
        expect(tab.get_by_label("Token")).to_be_visible()


def test_an_open_tab_outlives_a_restart_with_another_token_and_other_types(tab, system, tmp_path):
    current = [create_app(system, token="old")]

    async def server(scope, receive, send):
        await current[0](scope, receive, send)

    with serving(server) as client, App(Note).open(tmp_path / "other.db") as other:
        tab.goto(f"{client.base_url}#/send?type=Account&key=ann")
        tab.get_by_label("Token").press_sequentially("old\n")
        tab.get_by_label("amount").fill("5")
        current[0] = create_app(system, token="new")
        press(tab, "Send")
        tab.get_by_label("Token").press_sequentially("new\n")
        expect(tab.get_by_role("status")).to_contain_text("balance 5")
        current[0] = create_app(other, token="new")
        tab.get_by_role("link", name="Product").click()
        expect(tab.get_by_role("alert")).to_contain_text("there is no actor type 'Product'")
        expect(tab.get_by_role("link", name="Product")).to_have_count(0)


@pytest.mark.xdist_group("aws")
def test_the_main_pages_on_a_stack(deploy, tab):
    use_the_main_pages(tab, deploy().url, "Turns over time are in CloudWatch")


def test_the_main_pages_on_postgres(postgres_url, tab):
    use_the_main_pages(tab, postgres_url, "No turns in this period")


def use_the_main_pages(tab, url, overview):
    with apps.app.open(url) as system, serving(create_app(system)) as client:

        def visit(page, *texts):
            tab.goto(f"{client.base_url}#/{page}")
            for text in texts:
                expect(tab.locator("main")).to_contain_text(text, timeout=90_000)

        visit("", overview)
        visit("send?type=Account&key=page-ann", "Message id")
        tab.get_by_label("amount").fill("100")
        tab.get_by_label("Message id").fill("page-in")
        send(tab, "Done.*balance 100")
        send(tab, "Sent before.*balance 100")
        visit("actor?type=Account&key=page-ann", "closing 100")
        system.ask(
            Transaction.post("page-t", [Leg("page-ann", "page-bo", Decimal(30))], memo="Chairs"), timeout=90
        )
        expect(tab.locator("main")).to_contain_text("closing 70")  # with no Refresh
        expect(tab.locator("main")).to_contain_text("Transaction page-t to page-bo")
        visit("actor?type=Transaction&key=page-t", "posted", "Chairs")
        visit("message?type=Account&key=page-ann&id=page-in", "balance 100")
        visit("keys?type=Account&prefix=page-", "page-bo")
        visit("keys?type=Transaction&is.memo=Chairs&order_by=-date", "page-t")
        visit("balances", "Totals")
        visit("dead-letters", "Fix the cause")
        visit("search?text=page-in&type=Account", "earched")
        if button(tab, "Search the rest").count():  # other tests share the stack
            press(tab, "Search the rest")
        expect(tab.locator("main")).to_contain_text(re.compile("Messages with this id.*page-ann"))
        visit("files?book=ledger", "Drop a CSV")
        choose(tab, "page.csv", b"id,type,account,amount\npage-1,deposit,page-bo,5\n")
        press(tab, "Apply 1 row…")
        press(tab, "Yes, apply it")
        expect(tab.locator("main")).to_contain_text("page.csv was applied", timeout=90_000)
        assert system.state(Account, "page-bo").balance == 35
