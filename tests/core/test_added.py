"""`Added`: older code runs what does not use an addition, and takes no turn of what does."""

from collections import Counter
from decimal import Decimal
from typing import Annotated, Any

from inturn import Actor, Added, App, handler
from inturn.core.catalog import Catalog
from inturn.core.records import NEW_ACTOR, Envelope, Wait
from inturn.core.turns import Turns
from inturn.testing import Sandbox


class Old(Actor, name="Wallet"):
    balance: Decimal = Decimal(0)

    @handler
    def pay(self, amount: Decimal) -> None:
        self.balance -= amount


class New(Actor, name="Wallet"):
    balance: Decimal = Decimal(0)
    limit: Annotated[Decimal, Added] = Decimal(0)

    @handler
    def pay(self, amount: Decimal, fee: Annotated[Decimal, Added] = Decimal(0)) -> None:
        self.balance -= amount + fee


def test_a_default_is_left_out():
    assert New.pay("k", 5, fee=Decimal(0))._args == New.pay("k", 5)._args == Old.pay("k", 5)._args
    with Sandbox(App(New)) as system:
        system.ask(New.pay("k", 5))
        system.ask(New.pay("k", 5, 1))
        assert vars(system.state(New, "k")) == {"balance": -11, "limit": 0}
    assert New.__inturn__.state.dump(New.__inturn__.state.initial(), None) == (
        '{"balance":"0","limit":"0"}',
        (),
    )


def test_a_value_that_is_converted_to_the_default_is_left_out():
    class Tagged(Actor):
        @handler
        def tag(self, counts: Annotated[dict[str, int], Added] = {}, fee: Annotated[Decimal, Added] = 0): ...  # noqa: B006

    assert Tagged.tag("k", Counter(), "0.0")._args == "{}"


class Limited(New, name="Wallet"):
    tags: Annotated[dict[str, Any], Added] = {"on": 0}

    @handler
    def set(self, limit: Decimal, on: Any = 0) -> None:
        self.limit, self.tags = limit, {"on": on}


def take(code, record, message):
    turns = Turns(Catalog([code]), "store", lambda message, error: None)
    return turns.take(record, Envelope("Wallet", "k", message.handler, message._args, 1, "m"), 1)


def test_older_code_takes_no_turn_while_an_added_field_is_in_use():
    record = take(Limited, NEW_ACTOR, Limited.set("k", 5))[0]
    assert record.needs == ("limit",)
    waiting, result = take(Old, record, Old.pay("k", 1))
    assert isinstance(result, Wait)
    assert "uses `limit`" in waiting.trouble.reason
    assert take(Limited, record, Limited.set("k", 0, False))[0].needs == ("tags",)
    record = take(Limited, record, Limited.set("k", "0.00"))[0]
    assert record.needs == ()
    assert take(Old, record, Old.pay("k", 1))[1].status == "done"


def test_older_code_waits_for_an_added_argument():
    assert isinstance(take(Old, NEW_ACTOR, New.pay("k", 5, 1))[1], Wait)


def test_a_message_that_waits_runs_with_the_default_that_it_was_sent_with():
    def version(fee):
        class Charging(Old, name="Wallet"):
            @handler
            def pay(self, amount: Decimal, fee: int = fee) -> None:
                self.balance -= amount + fee

        return Charging

    assert take(version(2), NEW_ACTOR, version(1).pay("k", 5))[0].state == '{"balance":"-6"}'


def test_a_new_default_of_an_added_field_changes_no_stored_state():
    class Generous(New, name="Wallet"):
        limit = Decimal(100)

    record = take(Limited, NEW_ACTOR, Limited.set("k", 0))[0]
    record = take(Old, record, Old.pay("k", 1))[0]  # a rollback keeps it too
    assert Generous.__inturn__.state.load(record)[0] == {"balance": -1, "limit": 0}
    assert Generous.__inturn__.state.load(NEW_ACTOR)[0]["limit"] == 100
