import runpy
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from inturn.testing import Sandbox


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.setenv("INTURN_STORE", str(tmp_path / "shop.db"))
    return runpy.run_path(str(Path(__file__).parents[2] / "examples/shop.py"))


def test_the_shop_lists_its_orders_and_shows_one_until_it_is_paid_out(shop):
    def ids(page):
        return [row["id"] for row in page["orders"]]

    with TestClient(shop["api"], base_url="http://127.0.0.1") as http:
        for number, customer in enumerate(["ann", "bob", "ann", "ann"]):
            basket = {"customer": customer, "seller": "tea-house", "total": "30"}
            assert http.put(f"/orders/o{number}", json=basket).status_code == 204
        assert http.put("/orders/o1", json=basket).status_code == 409
        assert http.get("/orders/none/live").status_code == 404

        assert [http.post("/orders/o0/delivered").status_code for _ in range(2)] == [204, 204]
        assert http.get("/orders/o0/live").text.endswith("data: paid_out\n\n")

        first = http.get("/customers/ann/orders", params={"limit": 2}).json()
        second = http.get("/customers/ann/orders", params={"limit": 2, "after": first["next"]}).json()
        assert (ids(first), ids(second), second["next"]) == (["o0", "o3"], ["o2"], None)
        assert ids(http.get("/late-orders").json()) == []
        assert ids(http.get("/late-orders", params={"hours": 0}).json()) == ["o1", "o2", "o3"]
    assert (shop["fake"].calls, len(shop["fake"].paid)) == (2, 1)


def test_the_shop_pays_five_sellers_a_second_once_the_provider_is_free(shop):
    purchase, basket = shop["Purchase"], shop["Basket"](customer="ann", seller="tea-house", total=30)
    with Sandbox(shop["app"]) as system:
        for number in range(12):
            system.send_all([purchase.place(f"o{number}", basket), purchase.deliver(f"o{number}")])
        paid = []
        for seconds in (0.9, 1, 1, 1):
            system.advance(seconds)
            paid.append(len([*system.find(purchase, where={"status": "paid_out"})]))
        assert paid == [0, 5, 10, 12]
