"""The way in which an application adds commands of its own."""

import json
from typing import Annotated

import pytest
from typer.testing import CliRunner

from inturn import Actor, App, InvalidValue, StoreError, handler
from inturn.cli import Argument, Call, Commands, Configured, Option, program


class Cart(Actor):
    items: int = 0

    @handler
    def add(self, items: int) -> int:
        self.items += items
        return self.items


def dozens(text):
    if not text.isdigit():
        raise InvalidValue("that is no number")
    return 12 * int(text)


@pytest.fixture
def opened():
    return []


@pytest.fixture
def run(tmp_path, monkeypatch, opened):
    monkeypatch.chdir(tmp_path)
    commands = Commands("Carts.")

    @commands.add()
    def put_in(
        call: Call,
        cart: Annotated[str, Argument("CART", "Its key.")],
        boxes: Annotated[int, Option("N", "Of twelve.", dozens)] = "1",
    ):
        """Put boxes in a cart."""
        opened.append(call.open())
        items = opened[-1].ask(Cart.add(cart, boxes))
        call.answer({"items": items, "store": call.store}, f"{items} items.")

    cli = program(
        "A shop.",
        groups={"carts": commands},
        default_app=App(Cart),
        configured=lambda name: Configured(name and f"{name}.db"),
    )

    def run(line, code=0):
        result = CliRunner().invoke(cli, line.split(), catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.stdout if "--json" in line else result.output

    return run


def test_a_command_gets_its_store_its_stage_and_json_without_declaring_them(run, tmp_path):
    assert run("carts put-in ann --boxes 2") == f"Made a new store: {tmp_path / 'inturn.db'}\n24 items.\n"
    assert json.loads(run("carts put-in ann --json")) == {"items": 36, "store": "inturn.db"}
    assert json.loads(run("carts put-in ann --json --stage test")) == {"items": 12, "store": "test.db"}
    assert "items = 12" in run("state Cart ann --store test.db")


def test_the_store_is_closed_when_the_command_ends(run, opened):
    run("carts put-in ann")
    with pytest.raises(StoreError, match="closed"):
        opened[0].ask(Cart.add("ann", 1))


def test_a_value_is_parsed_before_the_store_is_made(run, tmp_path):
    assert run("carts put-in ann --boxes many", code=2) == "Error: that is no number\n"
    assert list(tmp_path.iterdir()) == []
