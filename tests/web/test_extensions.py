"""An actor class brings its own routes and pages, and the server knows of no others."""

import asyncio
import re
from decimal import Decimal
from pathlib import Path

from inturn import Actor, App, apps, handler, web
from inturn.apps import Account
from inturn.web import Extension, Route, create_app
from tests.web.serving import serving


class Carts(Extension):
    def routes(self):
        def count_carts(exchange, query):
            return sum(1 for _ in exchange.system.keys("Basket"))

        return [Route("GET", "/carts/count", count_carts, answers={200: int})]

    def about_type(self, actor):
        return {"kind": "cart"} if issubclass(actor, Cart) else {}

    def about_actor(self, exchange, status, shown):
        return {"is_empty": not status.state.items}


class Cart(Actor):
    __web__ = "tests.web.test_extensions:Carts"

    items: int = 0

    @handler
    def add(self) -> None:
        self.items += 1


class Basket(Cart):
    pass


def test_a_subclass_has_the_routes_of_its_base_behind_the_token_and_no_others(inturn_sandbox):
    system = inturn_sandbox(App(Basket))
    system.ask(Basket.add("b"))
    with serving(create_app(system, token="pay")) as client:
        assert client.get("/carts/count").status_code == 401
        client.headers["Authorization"] = "Bearer pay"
        assert client.get("/carts/count").json() == 1
        assert "/carts/count" in client.get("/openapi.json").json()["paths"]
        app, page = client.get("/inspector/app").json(), client.get("/inspector/actor/Basket/b").json()
        assert (app["types"][0]["kind"], app["extensions"]) == ("cart", [])
        assert (page["is_empty"], len(page["history"]["items"])) == (False, 1)
        for path in ("/ledger/balances", "/stock/levels", "/static/keeping/main.js"):
            assert client.get(path).status_code == 404


def test_the_ledgers_routes_come_with_a_subclass_and_before_the_store_is_open(tmp_path):
    class Wallet(Account, name="Account"):
        pass

    system = App(Wallet).open_async(tmp_path / "s.db")
    asgi = create_app(system)

    async def use():
        async with system:
            await system.ask(Wallet.deposit("a", Decimal(5)))
            await system.ask(Wallet.hold("a", "h", Decimal(2)))
            with serving(asgi) as client:
                return [client.get(f"/ledger/{name}?format=csv").text for name in ("balances", "holds")]

    assert [text.splitlines()[1:] for text in asyncio.run(use())] == [["a,,5,2"], ["a,,h,2,"]]


def test_the_servers_own_files_know_no_ledger_stock_or_file(inturn_sandbox):
    words = re.compile(r"ledger|stock|statement|keeper|transaction|intake|upload", re.IGNORECASE)
    files = [path for path in Path(web.__file__).parent.rglob("*.*") if path.suffix != ".pyc"]
    assert [path.name for path in files if words.search(path.read_text(encoding="utf-8"))] == []
    with serving(create_app(inturn_sandbox(apps.app))) as client:
        names = {each["name"] for each in client.get("/inspector/app").json()["extensions"]}
        assert names == {"keeping", "ledger", "stock", "intake"}
