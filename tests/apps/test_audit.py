import json
import random
import sqlite3
from contextlib import closing, suppress
from decimal import Decimal

import pytest

from inturn import Refused
from inturn.apps import Account, Leg, Order, Product, Transaction, app, ledger, stock
from inturn.apps.keeping.audit import Totals


@pytest.fixture
def store(run):
    """inturn.db, with every kind of turn in it."""
    with app.open("inturn.db") as system:
        for id, message in enumerate(
            [
                Account.deposit("alice", Decimal(100)),
                Account.transfer("alice", "bob", Decimal(30)),
                Account.withdraw("bob", Decimal(5)),
                Account.hold("alice", "open", Decimal(7), expires_in=3600),
                Account.hold("alice", "taken", Decimal(20)),
                Account.capture("alice", "taken", Decimal(11)),
                Account.deposit("alice|EUR", Decimal(1)),
                Product.arrive("bolt", Decimal(10)),
                Product.count("bolt", Decimal(8)),
                Order.place("o", {"bolt": Decimal(3)}),
            ]
        ):
            system.send(message, id=str(id)).settled()


def test_totals(store):
    with app.open("inturn.db", run=False) as system:
        assert ledger.audit(system).totals == {
            "": Totals(put_in=100, taken_out=16, total=84, held=7),
            "EUR": Totals(put_in=1, total=1),
        }
        assert stock.audit(system).totals == {"bolt": Totals(put_in=10, taken_out=3, adjusted=-2, total=5)}


def change(table, column, old, new, where):
    return f"UPDATE {table} SET {column} = replace({column}, '{old}', '{new}') WHERE {where};"


TAMPERED = {
    "a balance": (
        "ledger",
        change("actors", "state", '"25"', '"26"', "key='bob'"),
        "is 26, but its history gives 25",
    ),
    "money moved between states": (
        "ledger",
        change("actors", "state", '"25"', '"26"', "key='bob'")
        + change("actors", "state", '"59"', '"58"', "1"),
        "is 58, but its history gives 59",
    ),
    "a deposit": ("ledger", change("log", "args", '"100"', '"900"', "id='0'"), "history gives 859"),
    "an overdraft": (
        "ledger",
        change("log", "args", '"5"', '"50"', "id='2'")
        + change("actors", "state", '"25"', '"-20"', "key='bob'"),
        "took more than was available",
    ),
    "a credit, with its state": (
        "ledger",
        change("log", "args", '"30"', '"31"', "handler='credit'")
        + change("actors", "state", '"25"', '"26"', "key='bob'"),
        "'bob' was not credited 30",
    ),
    "a debit made a withdrawal": (
        "ledger",
        """UPDATE log SET handler='withdraw', args='{"amount":"30"}', sends=0 WHERE id='1'""",
        "has no debit at 'alice'",
    ),
    "a target gone": ("ledger", "DELETE FROM actors WHERE key='bob'", "'bob' was not credited 30"),
    "a source gone": ("ledger", "DELETE FROM actors WHERE key='alice'", "has no debit at 'alice'"),
    "a hold's amount": (
        "ledger",
        change("actors", "state", '"7"', '"6"', "1"),
        "6 is held, but its history gives 7",
    ),
    "a hold's name": ("ledger", change("actors", "state", "open", "other", "1"), "open holds are not those"),
    "a hold's timer": ("ledger", change("actors", "extra", "open", "other", "1"), "has no timer"),
    "a capture with no hold": ("ledger", change("log", "args", "taken", "other", "id='4'"), "does not fit"),
    "an amount that is none": ("ledger", change("log", "args", '"100"', '"x"', "id='0'"), "does not fit"),
    "a state that is none": (
        "ledger",
        "UPDATE actors SET state='{\"total\":[]}' WHERE key='bob'",
        "cannot be read",
    ),
    "a count": ("stock", change("log", "args", '"8"', '"9"', "handler='count'"), "history gives 6"),
    "an order's reservation": (
        "stock",
        change("actors", "state", '"ordered":"0"', '"ordered":"3"', "1"),
        "3 is reserved",
    ),
    "an order's status": (
        "stock",
        change("actors", "state", "shipped", "refused", "1"),
        "order 'o': it is refused",
    ),
}


@pytest.mark.parametrize(("group", "sql", "said"), TAMPERED.values(), ids=TAMPERED)
def test_a_tampered_store_exits_1(run, store, group, sql, said):
    assert "No difference." in run(f"{group} audit")
    with closing(sqlite3.connect("inturn.db")) as db:
        db.executescript(sql)
    assert said in run(f"{group} audit", code=1)
    assert json.loads(run(f"{group} audit --json", code=1))["ok"] is False


@pytest.fixture
def market(run):
    """inturn.db, with transactions, terms and an order in parts."""
    legs = [Leg("ann", "shop", Decimal(90)), Leg("ann", "fees", Decimal(10))]
    with app.open("inturn.db") as system:
        for message in [
            Account.open("ann", 2, Decimal(150)),
            Transaction.post("t", legs),
            Transaction.reverse("t", [Decimal(45), Decimal(0)]),
            Transaction.post("no", [Leg("ann", "shop", Decimal(7)), Leg("zed", "shop", Decimal(1))]),
            Account.freeze("ann"),
            Account.unfreeze("ann"),
            Account.withdraw("ann", Decimal(0)),
            Product.arrive("bolt", Decimal(10)),
            Order.reserve("o", {"bolt": Decimal(6)}),
            Order.ship("o", {"bolt": Decimal(2)}),
        ]:
            with suppress(Refused):
                system.ask(message)


DAMAGED = {
    "a missing leg": (
        "DELETE FROM actors WHERE key='fees'; DELETE FROM log WHERE key='fees'",
        "transaction 't': it is posted, but its legs did not all end that way",
    ),
    "a leg that was confirmed, but waits": (
        "DELETE FROM actors WHERE key='fees'; UPDATE log SET status=0, turn=0 WHERE key='fees'",
        "transaction 't': 'fees' has not booked its part",
    ),
    "a turn gone": (
        "DELETE FROM log WHERE handler='freeze'",
        "the store is damaged",
    ),
    "a leg that no state has": ("DELETE FROM actors WHERE key='fees'", "'fees' has not booked its part"),
    "a leg, with its state": (
        change("log", "args", '"10"', '"11"', "key='fees'")
        + change("actors", "state", '"10"', '"11"', "key='fees'"),
        "its legs did not all end that way",
    ),
    "a transaction gone": ("DELETE FROM actors WHERE key='t'", "no transaction has sent"),
    "its legs": (change("actors", "state", '"90"', '"91"', "key='t'"), "not those that were posted"),
    "its status": (change("actors", "state", "posted", "refused", "key='t'"), "it is refused"),
    "what was reversed": (change("actors", "state", '"45"', '"44"', "key='t'"), "its reversals did not book"),
    "a release": (
        "UPDATE log SET handler='rest' WHERE handler='post_release';"
        "UPDATE log SET sends=0 WHERE key='no' AND handler='answered';"
        + change("actors", "state", '"opened"', '"in_transactions":"7","opened"', "key='ann'"),
        "which will not free it",
    ),
    "an overdraft": (change("actors", "state", '"150"', '"999"', "1"), "its history gives 150"),
    "a floor": (
        change("actors", "state", '"150"', '"99"', "1") + change("log", "args", '"150"', '"99"', "1"),
        "took more than was available",
    ),
    "a freeze": ("UPDATE log SET handler='freeze' WHERE handler='unfreeze'", "while it was frozen"),
    "a shipment": (change("actors", "state", '"2"', '"1"', "key='o'"), "order 'o': it is reserved"),
}


@pytest.mark.parametrize(("sql", "said"), DAMAGED.values(), ids=DAMAGED)
def test_damage_to_transactions_terms_and_orders_is_found(run, market, sql, said):
    command = "stock audit" if "order" in said else "ledger audit"
    assert "No difference." in run(command)
    with closing(sqlite3.connect("inturn.db")) as db:
        db.executescript(sql)
    assert said in run(command, code=1)


@pytest.mark.parametrize(
    ("where", "said"),
    [
        ("handler='post_reserve'", "took more than was available"),
        ("type='Transaction'", "it has forced a debit, although its caller did not"),
    ],
)
def test_the_audit_finds_an_overdraft_that_nobody_has_forced(run, where, said):
    run("ledger post t a b 5 --force")
    assert "No difference." in run("ledger audit")
    with closing(sqlite3.connect("inturn.db")) as db:
        db.executescript(change("log", "args", '"force":true', '"force":false', where))
    assert said in run("ledger audit", code=1)


def test_a_waiting_credit_is_in_flight(patient, break_key):
    patient.ask(Account.deposit("a", Decimal(10)))
    break_key("_book", "b")
    patient.send_all(Account.transfer("a", "b", Decimal(amount)) for amount in (1, 2))
    assert ledger.audit(patient).totals == {"": Totals(put_in=10, in_flight=3, total=7)}


@pytest.mark.parametrize("seed", range(4))
def test_no_false_alarm_when_turns_come_between_any_two_reads(system, monkeypatch, seed):
    dice, names = random.Random(seed), list("mnop")
    system.send_all(Account.deposit(name, Decimal(50)) for name in names)

    def traffic():
        if dice.random() < 0.2:
            names.append(dice.choice("abyz"))
        key, to, amount = dice.choice(names), dice.choice(names), Decimal(dice.randrange(20))
        name = str(dice.randrange(9))
        messages = [
            *[Account.transfer(key, to, amount)] * 3,
            Account.deposit(key, amount),
            Account.withdraw(key, amount),
            Account.hold(key, name, amount, expires_in=2),
            Account.capture(key, name, to=to),
        ]
        system.send_all(dice.sample(messages, 3))
        system.advance(0.3)

    def after_traffic(read):
        return lambda *args, **named: (traffic(), read(*args, **named))[1]

    for read in ("keys", "describe", "history", "ticket"):
        monkeypatch.setattr(system, read, after_traffic(getattr(system, read)))
    audits = [ledger.audit(system) for _ in range(4)]
    assert [found.differences for found in audits] == [[]] * 4
    assert any(found.totals[""].in_flight for found in audits)


@pytest.mark.parametrize("seed", range(4))
def test_no_false_alarm_when_transactions_come_between_two_reads(system, monkeypatch, seed):
    dice, posted = random.Random(seed), []
    system.send_all(Account.deposit(name, Decimal(30)) for name in "mno")

    def after_traffic(read):
        def wrapped(*args, **named):
            if len(posted) < 25 and dice.random() < 0.3:
                posted.append(str(dice.random()))
                legs = [Leg(*dice.sample("amnoz", 2), Decimal(dice.randrange(9))) for _ in range(2)]
                system.send_all(
                    [Transaction.post(posted[-1], legs), Transaction.reverse(dice.choice(posted))]
                )
            return read(*args, **named)

        return wrapped

    for read in ("keys", "describe", "history", "ticket"):
        monkeypatch.setattr(system, read, after_traffic(getattr(system, read)))
    assert [ledger.audit(system).differences for _ in range(3)] == [[]] * 3
    assert len(posted) > 10
