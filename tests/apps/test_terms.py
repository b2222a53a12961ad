"""Terms, freezes, memos and parts, and how they are stored beside older code."""

import json
import sqlite3
from contextlib import closing
from decimal import Decimal

import pytest

from inturn import App, handler
from inturn.apps import Account, Leg, Transaction, app, ledger
from inturn.testing import Sandbox
from tests.apps.conftest import LEDGER, refusal
from tests.apps.test_operations import build, play

D = Decimal


def test_an_overdraft_is_a_floor_for_debits_and_holds(system):
    system.ask(Account.open("a", overdraft=D(100)))
    assert system.ask(Account.withdraw("a", D(60))) == -60
    assert system.ask(Account.hold("a", "h", D(30))) == -90
    for message in (Account.transfer("a", "b", D(11)), Account.hold("a", "i", D(11))):
        assert refusal(system, message) == ("insufficient_funds", {"short_by": 1})
    # A lower overdraft takes back neither the money nor the hold.
    system.ask(Account.open("a", overdraft=D(0)))
    assert refusal(system, Account.withdraw("a", D(1))) == ("insufficient_funds", {"short_by": 91})
    assert system.ask(Account.capture("a", "h")) == -90
    system.ask(Account.open("a", overdraft=None))
    assert system.ask(Account.withdraw("a", D(10**20))) == -90 - 10**20
    assert ledger.audit(system).differences == []


def test_a_scale_refuses_finer_amounts_but_no_credit(system):
    system.send_all(
        [Account.deposit("a", D(9)), Account.hold("a", "old", D("0.125")), Account.open("a", scale=2)]
    )
    system.ask(Account.hold("a", "h", D("1.500")))
    fine = D("0.001")
    for message in (
        *(Account.deposit("a", fine), Account.withdraw("a", fine), Account.transfer("a", "b", fine)),
        *(Account.hold("a", "i", fine), Account.capture("a", "h", fine)),
    ):
        assert refusal(system, message) == ("amount_too_fine", {"scale": 2})
    system.send_all(
        [Account.deposit("b", fine), Account.transfer("b", "a", fine), Account.capture("a", "old")]
    )
    assert system.state(Account, "a").balance == D("8.876")


def test_open_keeps_the_terms_that_it_does_not_name(system):
    for terms, due in [
        ({"scale": 2, "overdraft": D(5)}, (2, 5)),
        ({"overdraft": None}, (2, None)),
        ({}, (2, None)),
        ({"scale": None}, (None, None)),
    ]:
        system.ask(Account.open("a", **terms))
        account = system.state(Account, "a")
        assert (account.scale, account.overdraft) == due
        assert ledger.audit(system).differences == []


def test_so_does_the_command(run):
    def terms(flags):
        run(f"ledger open a {flags}")
        with app.open("inturn.db", run=False) as system:
            account = system.state(Account, "a")
        return account.scale, account.overdraft

    assert terms("--scale 2 --overdraft 500") == (2, 500)
    assert terms("--overdraft unlimited") == (2, None)
    assert terms("--scale 0") == (0, None)
    assert terms("--scale any --overdraft 0") == (None, 0)
    assert '"args":{"scale":0,"memo":""}' in run("history Account a --json")
    assert "0 to 80" in run("ledger open a --scale two", code=2)


@pytest.mark.parametrize(
    "ways",
    [
        lambda amount: [Account.withdraw("shop", amount)],
        lambda amount: [Account.transfer("shop", "b", amount)],
        lambda amount: [Account.hold("shop", "h", amount), Account.capture("shop", "h")],
        lambda amount: [
            Transaction.post(str(amount), [Leg("shop", "b", amount - 1), Leg("shop", None, D(1))])
        ],
    ],
    ids=["withdraw", "transfer", "hold", "post"],
)
def test_an_account_can_be_emptied_whatever_its_scale(system, ways):
    system.send_all([Account.open("shop", 2), Transaction.post("in", [Leg(None, "shop", D("3.333"))])])
    assert refusal(system, ways(D("3.332"))[0])[0] == "amount_too_fine"
    for message in ways(D("3.333")):
        system.ask(message)
    assert system.state(Account, "shop").balance == 0


def test_a_freeze_stops_new_debits_only(system):
    system.send_all(
        [Account.deposit("a", D(9)), Account.hold("a", "h", D(2)), Account.freeze("a", memo="Fraud")]
    )
    for message in (
        Account.withdraw("a", D(1)),
        Account.transfer("a", "b", D(1)),
        Account.hold("a", "i", D(1)),
    ):
        assert refusal(system, message) == ("account_frozen", {})
    system.send_all([Account.open("a", 2), Account.deposit("a", D(1)), Account.capture("a", "h")])
    assert system.state(Account, "a").frozen
    system.ask(Account.unfreeze("a"))
    assert system.ask(Account.withdraw("a", D(8))) == 0
    assert ledger.audit(system).differences == []


@pytest.mark.parametrize(
    ("message", "code"),
    [
        (Account.open("a", -1), "invalid_scale"),
        (Account.open("a", 81), "invalid_scale"),
        (Account.open("a", 2, D(-1)), "invalid_overdraft"),
        (Account.open(" a"), "invalid_key"),
        (Account.freeze("a|"), "invalid_key"),
        (Account.deposit("a", D(1), memo="x" * 1001), "invalid_memo"),
        (Account.withdraw("a", D(0), memo="x" * 60_000), "invalid_memo"),
    ],
    ids=range(7),
)
def test_bad_terms_and_memos_are_refused(system, message, code):
    assert refusal(system, message)[0] == code


def test_every_operation_has_a_memo(system, book):
    steps = [
        ("deposit", D(9)),
        ("withdraw", D(1)),
        ("transfer", book.keys["b"], D(1)),
        ("hold", "h", D(2)),
        ("capture", "h"),
        ("release", "i"),
        ("withdraw", D(99)),
    ]
    system.send_all(build(book, name, "a", *args, memo=f"={n}\n") for n, (name, *args) in enumerate(steps))
    assert [entry.memo for entry in book.module.history(system, book.keys["a"])] == [
        f"={n}\n" for n in range(7)
    ]
    assert [entry.memo for entry in book.module.history(system, book.keys["b"])] == ["=2\n"]


def test_several_parts_from_one_hold(system, book):
    key = book.keys["a"]
    play(system, book, "hold a h 70 expires_in=60 -> 30; hold a i 5 -> 25")
    assert system.ask(build(book, "capture", "a", "h", D(20), keep_rest=True)) == 80
    assert system.ask(build(book, "capture", "a", "h", D(30), to=book.keys["b"], keep_rest=True)) == 50
    assert refusal(system, build(book, "capture", "a", "h", D(21), keep_rest=True))[1] == {"over_by": 1}
    system.ask(build(book, "capture", "a", "i", D(5), keep_rest=True))
    assert (list(system.state(book.actor, key).holds), book.module.audit(system).differences) == (["h"], [])
    system.advance(60)
    assert [entry.held for entry in book.module.history(system, key)] == [0, 70, 75, 55, 25, 25, 20, 0]
    assert book is not LEDGER or refusal(system, Account.capture(key, "i"))[0] == "hold_captured"


def stored(tmp_path, messages):
    """Each key's stored state and extra fields, and the names of all stored arguments, after these messages."""
    with app.open(tmp_path / "s.db") as system:
        for message in messages:
            system.send(message)
            system.drain()
    with closing(sqlite3.connect(tmp_path / "s.db")) as db:
        actors = {key: (json.loads(state or "{}"), extra or "") for key, state, extra in db.execute(ACTORS)}
        return actors, {name for (args,) in db.execute("SELECT args FROM log") for name in json.loads(args)}


ACTORS = "SELECT key, state, extra FROM actors"


def test_a_key_with_terms_or_a_freeze_is_closed_to_older_code(tmp_path):
    actors, _ = stored(
        tmp_path,
        [
            *(Account.freeze("frozen"), Account.open("terms", overdraft=D(5))),
            *(Account.freeze("thawed"), Account.unfreeze("thawed")),
            Transaction.post("t", [Leg(None, "paid", D(2))]),
            Transaction.post("u", [Leg("paid", None, D(1))]),
        ],
    )
    closed = {key for key, (_, extra) in actors.items() if "needs" in extra} - {"t", "u"}
    assert closed == {"frozen", "terms"}


def test_an_overdraft_can_be_used_to_its_last_cent(system):
    system.ask(Account.open("a", overdraft=D(100)))
    assert system.send(Account.withdraw("a", D(100))).receipt().reply == -100
    assert refusal(system, Account.withdraw("a", D("0.01")))[0] == "insufficient_funds"


def test_the_audit_follows_a_freeze_by_a_subclass():
    class Card(Account):
        @handler
        def block(self, is_lost: bool) -> None:
            self.freeze() if is_lost else self.unfreeze()

    with Sandbox(App(Card)) as system:
        for is_lost in (True, False):
            system.ask(Card.block("a", is_lost))
            assert system.state(Card, "a").frozen is is_lost
            assert ledger.audit(system, actor=Card).differences == []
