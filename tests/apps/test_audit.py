import json
import random
import sqlite3
from contextlib import closing
from decimal import Decimal

import pytest

from inturn.apps import Account, Order, Product, app, ledger, stock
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
