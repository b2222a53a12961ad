"""Screenshots of every page of the inspector, at laptop and phone size, light and dark.

python -m scripts.screenshots FOLDER [PAGE...]     # `readme` writes docs/images/inspector.png
"""

import datetime as dt
import logging
import shutil
import sys
import tempfile
from decimal import Decimal as D
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import Page, sync_playwright

from inturn import Actor, App, Cancelled, Refused, Signal, System, Workflow, apps, handler, workflow
from inturn.apps import Account, Leg, Order, Product, Transaction
from inturn.web import create_app
from tests.web.serving import serving

SIZES = {"laptop": {"width": 1366, "height": 768}, "phone": {"width": 390, "height": 800}}
ALICE, SHOP = "alice|EUR", "shop|EUR"
STATEMENT = b"""Booked,Client,What,Sum,State,Note
2026-03-02,dora,deposit,1200.00,COMPLETED,Salary
2026-03-03,dora,card,42.10,COMPLETED,Groceries
2026-03-04,emil,deposit,300.00,PENDING,Invoice 88
2026-03-05,emil,card,19.99,COMPLETED,Books
"""


class Payout(Actor, max_attempts=1, on_failure="halt"):
    """Pays a seller through a bank."""

    paid: D = D(0)

    @handler(public=True)
    def start(self, amount: D) -> None:
        self.send(Payout.pay(self.key, amount), then=Payout.ended(self.key))

    @handler
    def pay(self, amount: D) -> None:
        raise ConnectionError("the bank's gateway did not answer in 30 s")

    @handler
    def ended(self) -> None:
        pass


class Purchase(Workflow):
    """Holds a buyer's money until the purchase is approved."""

    approval = Signal(bool)

    @workflow(public=True)
    async def run(self, buyer: str, total: D) -> D:
        await self.ask(Account.hold(buyer, self.key, total))
        await self.ask(Product.reserve("desk|north", self.key, D(1)))
        try:
            if not await self.approval.wait(timeout=dt.timedelta(days=2)):
                raise Refused("declined")
            return await self.ask(Account.capture(buyer, self.key, to=SHOP))
        except (Refused, TimeoutError, Cancelled):
            await self.ask(Account.release(buyer, self.key))
            raise


def fill(system: System) -> None:
    def day(ago: int) -> dt.date:
        return dt.date.today() - dt.timedelta(days=ago)

    for month in (3, 2, 1):
        pay = Account.deposit(ALICE, D("2450.00"), date=day(30 * month), memo="Salary")
        system.ask(pay, id=f"payroll-{month}")
        for week, (to, amount) in enumerate(
            [("landlord", "980.00"), ("grocer", "214.35"), ("bob", "460.00")]
        ):
            spent = Account.transfer(ALICE, f"{to}|EUR", D(amount), date=day(30 * month - 8 * week - 2))
            system.ask(spent, id=f"pay-{month}{week}41")
    legs = [Leg(ALICE, SHOP, D("180.00")), Leg(ALICE, "fees|EUR", D("4.50"))]
    system.ask(Transaction.post("order-17", legs, memo="Two chairs", date=day(5)))
    system.ask(
        Transaction.reverse("order-17", [D("90.00"), D(0)], memo="One returned", date=day(2)), id="refund-1"
    )
    system.ask(
        Account.hold(ALICE, "hotel", D("320.00"), expires_in=86400.0 * 3, memo="Lisbon"), id="auth-7731"
    )
    system.send(Account.transfer(ALICE, "garage|EUR", D("9500.00"), memo="Used car"), id="pay-9001")
    system.ask(Product.arrive("desk|north", D(12)))
    system.ask(Order.reserve("web-204", {"desk|north": D(2)}, memo="For Friday"))
    system.send(Purchase.run("order-18", ALICE, D("249.00")), id="order-18")
    system.send(Payout.start("seller-4", D("75.00")), id="payout-1")
    system.ask(Product.arrive("chair|north", D(100)))
    system.ask(Product.reserve("chair|north", "fair", D(99)))
    system.ask(
        Account.deposit("سارا|IRR", D(12_500_000_000), memo="حقوق"), id="payroll-2026-03-tehran-office-000417"
    )
    system.ask(Transaction.post("rent", [Leg("سارا|IRR", "فروشگاه|IRR", D(4_000_000_000))]))
    system.ask(Transaction.post("chargeback-3", [Leg(SHOP, None, D("120.00"))], force=True))
    system.drain()
    system.pause(Account, "carol|EUR")
    system.send(Transaction.post("gift", [Leg("bob|EUR", "carol|EUR", D("25.00"))]))
    system.send(Account.transfer("bob|EUR", "carol|EUR", D("10.00")), id="pay-77")
    system.drain()


def map_the_file(page: Page) -> None:
    page.set_input_files(
        "[data-for=rows]", {"name": "march.csv", "mimeType": "text/csv", "buffer": STATEMENT}
    )
    page.locator(".questions").first.wait_for()


def check_the_file(page: Page) -> None:
    map_the_file(page)
    for column, role in {"Booked": "date", "What": "type", "Sum": "amount", "Client": "account"}.items():
        page.get_by_label(f"Role of {column}").select_option(role)
        page.locator("progress").wait_for(state="detached")
    for choice in ("Withdrawal", "Apply only these rows"):
        page.get_by_role("button", name=choice).press("Enter")
    page.get_by_text("Ready to apply").wait_for()


def confirm_the_file(page: Page) -> None:
    check_the_file(page)
    page.get_by_role("button", name="Apply 3 rows").click()


def send(page: Page) -> None:
    page.get_by_label("amount").fill("25.00")
    page.get_by_role("button", name="Send", exact=True).click()
    page.get_by_text("Send it a second time").wait_for()


def send_twice(page: Page) -> None:
    send(page)
    page.get_by_role("button", name="Send", exact=True).press("Enter")
    page.get_by_text("Sent before").wait_for()


def reverse(page: Page) -> None:
    page.get_by_role("button", name="Reverse…").click()
    page.get_by_label("memo").wait_for()


PAGES = {
    "overview": ("", {}, None),
    "keys": ("keys", {"type": "Account", "order_by": "-balance"}, None),
    "workflows": ("keys", {"type": "Purchase", "is.status": "running", "order_by": "waiting_since"}, None),
    "balances": ("balances", {"order": "most"}, None),
    "trial-balance": ("trial-balance", {}, None),
    "levels": ("levels", {"order": "least"}, None),
    "search": ("search", {"text": "order-18"}, None),
    "account": ("actor", {"type": "Account", "key": ALICE}, None),
    "account-persian": ("actor", {"type": "Account", "key": "سارا|IRR"}, None),
    "account-payer": ("actor", {"type": "Account", "key": "bob|EUR"}, None),
    "order": ("actor", {"type": "Order", "key": "web-204"}, None),
    "transaction-waiting": ("actor", {"type": "Transaction", "key": "gift"}, None),
    "transaction": ("actor", {"type": "Transaction", "key": "order-17"}, None),
    "reverse": ("actor", {"type": "Transaction", "key": "rent"}, reverse),
    "workflow": ("actor", {"type": "Purchase", "key": "order-18"}, None),
    "halted": ("actor", {"type": "Payout", "key": "seller-4"}, None),
    "message": ("message", {"type": "Transaction", "key": "order-17", "id": "refund-1"}, None),
    "dead-letters": ("dead-letters", {}, None),
    "send": ("send", {"type": "Account", "key": "bob|EUR"}, send),
    "send-twice": ("send", {"type": "Account", "key": "dan|EUR"}, send_twice),
    "file": ("files", {"book": "ledger"}, None),
    "file-questions": ("files", {"book": "ledger"}, map_the_file),
    "file-checked": ("files", {"book": "ledger"}, check_the_file),
    "file-confirm": ("files", {"book": "ledger"}, confirm_the_file),
}


def main(folder: Path, names: list[str]) -> None:
    logging.disable()
    folder.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory() as scratch,
        App(*apps.app.actors, Purchase, Payout).open(Path(scratch, "shop.db")) as system,
        serving(create_app(system, token="", read_token="")) as client,
        sync_playwright() as playwright,
    ):
        fill(system)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        page = browser.new_page()
        page.on("pageerror", lambda error: print("script error:", error.stack))
        for name in names or PAGES:
            path, query, prepare = PAGES["account" if name == "readme" else name]
            page.goto("about:blank")
            page.goto(f"{client.base_url}#/{path}?{urlencode(query)}")
            page.locator("main[aria-busy=false]").wait_for()
            if name == "readme":
                page.set_viewport_size({"width": 1280, "height": 1040})
                page.emulate_media(color_scheme="light")
                page.screenshot(path=Path(__file__).parents[1] / "docs/images/inspector.png")
                continue
            if prepare:
                prepare(page)
            for size, viewport in SIZES.items():
                page.set_viewport_size(viewport)
                for scheme in ("light", "dark"):
                    page.emulate_media(color_scheme=scheme)
                    is_whole = not page.locator("dialog").count()
                    page.screenshot(path=folder / f"{name}-{size}-{scheme}.png", full_page=is_whole)
                if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
                    print(f"{name} is wider than a {size}")
            page.set_viewport_size(SIZES["laptop"])


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
