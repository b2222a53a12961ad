"""The pages, in headless Chromium."""

import os
import re
import shutil
from decimal import Decimal
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright
from starlette.applications import Starlette
from starlette.routing import Mount

from inturn.apps import Account, Product
from inturn.web import create_app
from tests.web.actors import Note
from tests.web.serving import serving

pytestmark = pytest.mark.xdist_group("browser")
expect.set_options(timeout=30_000)

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
HTML = '<img id="injected" src=x onerror="alert(1)"></td><b>&amp;'
ROWS = b"id,type,account,to,amount\n1,transfer,ann,bo,30\n2,deposit,ann,,100.50\n=3,withdrawal,bo,,31\n"


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium")
    if path is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def tab(browser):
    """A page that fails its test for a script error, a broken policy or a request to another place."""
    faults = []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
        page.on("request", lambda request: "//127.0.0.1:" in request.url or faults.append(request.url))
        yield page
    assert faults == []


@pytest.fixture
def visit(client, tab):
    def visit(name="", **query):
        tab.goto("about:blank")
        tab.goto(f"{client.base_url}#/{name}?{urlencode(query)}")
        expect(tab.locator("main")).to_have_attribute("aria-busy", "false")
        return tab.locator("main")

    return visit


def figure(tab, name):
    return (
        tab.locator(".figures > div", has=tab.get_by_text(re.compile(f"^{name}$", re.I))).locator("dd").first
    )


def button(tab, name):
    return tab.get_by_role("button", name=name, exact=True)


def test_empty_and_error_states(visit, tab, system):
    expect(visit()).to_contain_text("No turns in this period")
    expect(visit("keys", type="Account")).to_contain_text("No keys yet")
    expect(visit("dead-letters")).to_contain_text("No dead letters")
    expect(visit("actor", type="Account", key="nobody")).to_contain_text("has had no message")
    expect(visit("message", type="Account", key="a", id="1")).to_contain_text("nothing is known")
    expect(visit("constructor")).to_contain_text("No such page")
    visit()
    tab.route("**/status", lambda route: route.abort(), times=1)
    button(tab, "Refresh").click()
    expect(tab.get_by_role("alert")).to_contain_text("The server does not answer")
    button(tab, "Try again").click()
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
    tab_to(tab.get_by_role("searchbox"))
    expect(main.locator("tbody tr")).to_have_count(50)
    button(tab, "Show more").press("Enter")
    expect(main.locator("tbody tr")).to_have_count(61)
    tab.get_by_role("searchbox").press_sequentially("k59\n")
    expect(main.locator("tbody tr")).to_have_count(1)
    follow("k59")
    expect(figure(tab, "balance")).to_have_text("1,000.50")
    expect(figure(tab, "available")).to_have_text("900.50")
    expect(main.locator("section", has_text="Timers")).to_contain_text("hotel")
    tab_to(main.get_by_role("img"))
    tab.keyboard.press("Home")
    expect(main.locator(".chart p")).to_have_text(re.compile("Turn 1, deposit, .*: 1,500.50"))
    follow("transfer")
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
    button(tab, "Send").click()
    stays_text(tab.get_by_role("status"))
    visit("files", book="ledger")
    content = f"id,type,account,amount\n{HTML},withdrawal,a,1\n".encode()
    tab.set_input_files("[type=file]", {"name": HTML, "mimeType": "text/csv", "buffer": content})
    stays_text(tab.get_by_role("status"))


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
    expect(visit("actor", type="Note", key="a").locator("section", has_text="Waiting mail")).to_contain_text(
        "2nd"
    )

    main = visit("dead-letters")
    a, b, c = (main.locator("section", has_text=f"to Note {key}") for key in "abc")
    expect(button(c, "Skip")).to_have_count(0)
    a.get_by_text("Traceback, after 1 attempt").click()
    expect(a.get_by_text("raise OSError(line)")).to_be_visible()
    button(a, "Retry").click()
    expect(a).to_contain_text("It failed again")
    broken.unlink()
    button(a, "Retry").click()
    expect(a).to_contain_text("It ran")
    assert behind.result() == 2

    button(b, "Skip").click()
    tab.keyboard.press("Escape")
    assert system.describe(Note, "b").halted
    button(b, "Skip").click()
    button(tab, "Skip it").click()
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
        button(tab, "Send").click()
        expect(tab.get_by_role("alert")).to_contain_text(says)
    tab.get_by_label("label").fill('{"text": "hi", "size": 1}')
    button(tab, "Send").click()
    expect(tab.get_by_role("status")).to_contain_text('[9007199254740993,false,"down","hi"]')


def test_the_form_pays_once_through_a_lost_answer_and_a_second_click(visit, tab, system):
    def lose_the_answer(route):
        route.fetch()
        route.abort()

    def send(reply):
        with tab.expect_response(re.compile("deposit")):
            button(tab, "Send").click()
        expect(tab.get_by_role("status")).to_contain_text(f"Reply: {reply}")

    visit("send", type="Account", key="a/b")
    tab.get_by_label("amount").fill("0.10")
    tab.route(re.compile("deposit"), lose_the_answer, times=1)
    button(tab, "Send").click()
    expect(tab.get_by_role("alert")).to_contain_text("may or may not")
    send("0.10")
    send("0.10")
    button(tab, "Use a new id").click()
    send("0.20")
    tab.get_by_label("amount").fill("1")
    send("1.20")
    assert system.describe(Account, "a/b").turns == 3


def test_a_dropped_file_is_checked_applied_and_reported(visit, tab, system):
    def drop():
        transfer = tab.evaluate_handle(
            "text => { const t = new DataTransfer(); t.items.add(new File([text], 'day.csv')); return t }",
            ROWS.decode(),
        )
        tab.dispatch_event(".drop", "drop", {"dataTransfer": transfer})

    main = visit("files", book="ledger")
    drop()
    expect(figure(tab, "would be applied")).to_have_text("2")
    expect(main.locator("section", has_text="Mapping")).to_contain_text('"amount"')
    assert list(system.keys(Account)) == []
    button(tab, "Apply 3 rows").click()
    expect(main).to_contain_text("day.csv was applied")
    assert system.state(Account, "ann").balance == Decimal("70.50")
    with tab.expect_download() as download:
        button(tab, "Download the report").click()
    assert download.value.path().read_text().splitlines() == [
        "row,id,status,reason",
        "1,1,applied,",
        "2,2,applied,",
        "3,'=3,refused,insufficient_funds",
    ]
    drop()
    expect(main).to_contain_text("3 of its rows ran before")
    expect(main.get_by_role("button", name="Apply")).to_have_count(0)


def test_a_file_in_doubt_is_mended_with_options(visit, tab, system):
    visit("files", book="stock")
    tab.set_input_files(
        "[type=file]", {"name": "in.csv", "mimeType": "text/csv", "buffer": b"Thing,qty\nbolt,4\n"}
    )
    expect(tab.get_by_role("alert")).to_contain_text("--column")
    tab.get_by_label("Columns").fill("product=Thing")
    tab.get_by_label("Every row is").select_option("arrival")
    button(tab, "Check again").click()
    expect(button(tab, "Apply 1 row")).to_be_visible()
    tab.get_by_text("Options", exact=True).click()
    tab.get_by_label("Fixed values").fill("location=north")
    expect(button(tab, "Apply 1 row")).to_have_count(0)
    button(tab, "Check again").click()
    button(tab, "Apply 1 row").click()
    expect(tab.get_by_role("status")).to_contain_text("was applied")
    assert system.state(Product, "bolt|north").quantity == 4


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
