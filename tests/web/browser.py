"""Fixtures and helpers for the tests of the pages, in headless Chromium."""

import codecs
import os
import re
import shutil
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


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


def press(tab, name):
    """By keyboard, because the page ignores a quick second click in one place as half of a double click."""
    expect(button(tab, name)).to_be_enabled()
    button(tab, name).press("Enter")


def type_message(visit, tab, type, key, handler, **args):
    visit("send", type=type, key=key)
    tab.get_by_label("Handler").select_option(handler)
    for name, value in args.items():
        tab.get_by_label(name, exact=True).fill(value)


def send(tab, says):
    """Press Send, and check what the page says of this press, and not of one before."""
    tab.evaluate("document.querySelector('.result').replaceChildren()")
    press(tab, "Send")
    expect(tab.locator(".result")).to_contain_text(re.compile(says))


def double_click(tab, target, gap):
    """The clicks are stamped, so that a slow machine does not stretch the gap. The second waits for an answer."""
    target.scroll_into_view_if_needed()
    box, session = target.bounding_box(), tab.context.new_cdp_session(tab)
    click = {"x": box["x"] + 9, "y": box["y"] + 9, "button": "left", "clickCount": 1}
    start = tab.evaluate("Date.now() / 1000")
    for delay in (0, gap / 1000):
        for type in ("mousePressed", "mouseReleased"):
            session.send("Input.dispatchMouseEvent", click | {"type": type, "timestamp": start + delay})
        expect(tab.locator("form [aria-disabled=true]")).to_have_count(0)


def downloaded(tab, name):
    """The lines of the CSV file that a button gives. Excel needs its byte-order mark."""
    with tab.expect_download() as download:
        press(tab, name)
    data = download.value.path().read_bytes()
    assert data.startswith(codecs.BOM_UTF8)
    return data.decode("utf-8-sig").splitlines()


def choose(tab, name, content):
    tab.set_input_files("[data-for=rows]", {"name": name, "mimeType": "text/csv", "buffer": content})
