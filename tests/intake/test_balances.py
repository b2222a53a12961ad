"""A statement's running balance is checked against the ledger's."""

import random
from decimal import Decimal

import pytest

from inturn.apps import LEDGER, STOCK, Account, Product
from inturn.apps.intake import BadFile
from tests.intake.helpers import apply, statuses, undo

HEAD = "Date,Text,Amount,Balance\n"
JANUARY = HEAD + "2026-01-05,Takings,50,150\n2026-01-06,Rent,-120,30\n"
FEBRUARY = HEAD + "2026-02-02,Takings,5,35\n"


def statement(store, content, name="file.csv", account="a", **options):
    options = {
        "positive": "deposit",
        "set": {"account": account},
        "columns": {"balance": "Balance"},
    } | options
    return apply(store, content, name=name, **options)


def balance(store, account="a"):
    return store.state(Account, account).balance


def test_an_opening_balance_is_booked_once_and_then_only_checked(store):
    with pytest.raises(
        BadFile, match=r'Row 1: column "Balance" says 150, but "a" would have 50(.|\n)*--opening-b'
    ):
        statement(store, JANUARY)
    foretold = statement(store, JANUARY, opening_balance=True, dry_run=True)
    assert balance(store) == 0
    result = statement(store, JANUARY, opening_balance=True)
    assert list(result.lines()) == list(foretold.lines())
    assert [line[2:] for line in result.lines()] == [
        ("applied", ""),
        ("applied", ""),
        ("applied", "opening balance"),
    ]
    again = statement(store, JANUARY, opening_balance=True)
    assert (again.counts()["replayed"], again.warnings, balance(store)) == (3, [], 30)
    with pytest.raises(BadFile, match=r"says 45, but \"a\" would have 35.*earlier movements are missing"):
        statement(store, FEBRUARY.replace("35", "45"), "feb.csv", opening_balance=True)
    assert statuses(statement(store, FEBRUARY, "feb.csv", opening_balance=True)) == ["applied"]
    assert statement(store, JANUARY, opening_balance=True).ok
    assert balance(store) == 35


def test_a_key_that_was_funded_otherwise_has_a_history(store):
    store.ask(Account.deposit("a", Decimal(100)))
    assert statuses(statement(store, JANUARY, opening_balance=True)) == ["applied"] * 2
    assert balance(store) == 30


def test_a_row_that_would_be_refused_stops_a_statement(store):
    content = HEAD + "2026-01-05,in,100,100.00\n2026-01-06,out,-120,-20\n"
    with pytest.raises(
        BadFile, match=r'(?s)Row 2 would be refused by "a".*--overdraft 20 .*--allow-refusals'
    ):
        statement(store, content)
    assert statuses(statement(store, content, overdraft=20, dry_run=True)) == ["applied"] * 2
    assert (balance(store), store.state(Account, "a").overdraft) == (0, 0)
    assert statuses(statement(store, content, allow_refusals=True)) == ["applied", "refused"]


def test_an_overdraft_is_only_ever_raised_and_keeps_the_scale(store):
    store.ask(Account.open("a", scale=2, overdraft=Decimal(50)))
    for name, overdraft, right in (("1", 20, 50), ("2", 70, 70)):
        statement(store, f"Amount\n-1{name}\n", name, columns={}, overdraft=overdraft)
        assert (store.state(Account, "a").overdraft, store.state(Account, "a").scale) == (right, 2)


def test_rows_that_are_undone_are_no_history(store):
    statement(store, JANUARY, columns={"balance": ""}, allow_refusals=True)
    with pytest.raises(BadFile, match="undo"):
        statement(store, JANUARY, opening_balance=True)
    undo(store, JANUARY)
    assert LEDGER.total(store, "a") is None
    statement(store, JANUARY, opening_balance=True, retry_refused=True)
    assert balance(store) == 30


def test_a_given_opening_balance_is_booked_once_and_undone_with_its_file(store):
    for _ in range(2):
        statement(store, "Amount\n-5\n", columns={}, opening=Decimal(20))
        assert balance(store) == 15
    undo(store, "Amount\n-5\n")
    assert balance(store) == 0


@pytest.mark.parametrize("seed", range(12))
def test_the_rows_of_a_day_may_be_in_any_order_and_a_missing_one_is_found(store, seed):
    chance, total, days = random.Random(seed), 500, []
    for day in range(1, 4):
        changes = [chance.choice([-5, -3, 3, 5, 7]) for _ in range(chance.randint(1, 6))] + [11 * day]
        days.append([f"2026-01-0{day},x,{change},{(total := total + change)}\n" for change in changes])
    whole = [row for rows in days for row in chance.sample(rows, len(rows))][:: chance.choice([1, -1])]
    with pytest.raises(BadFile, match="would have"):
        statement(store, HEAD + "".join(row for row in whole if row != days[1][-1]), opening_balance=True)
    statement(store, HEAD + "".join(whole), opening_balance=True)
    assert balance(store) == total


@pytest.mark.parametrize(
    "rows",
    [
        "2026-01-01,a,5,\n2026-01-01,b,-2,103\n2026-01-02,c,-3,100\n",  # only on a day's last row
        "2026-01-01,a,5,103\n2026-01-01,b,-2,103\n2026-01-02,c,-3,100\n",  # the day's end on every row
        "2026-01-01,a,5,\n2026-01-02,c,-5,100\n",  # not on the first day
        "2026-01-01,a,-5,100\n2026-01-01,b,5,105\n2026-01-02,c,0,100\n",  # a day that ends where it began
        ",Beginning balance as of 01/01/2026,,100\n2026-01-02,a,5,105\n2026-01-03,b,-5,100\n,Ending balance,100,\n",
        "2026-01-01,Balance brought forward,100,100\n2026-01-01,a,0,100.00 Cr\n",
        "2026-01-03,Neuer Kontostand,100,\n2026-01-02,a,-5,\n2026-01-01,Alter Kontostand,105,\n",
    ],
)
def test_ways_to_state_balances(store, rows):
    assert not statement(store, HEAD + rows, opening_balance=True).warnings
    assert balance(store) == 100


def test_a_closing_balance_is_checked(store):
    content = (
        "Date,Text,Amount\n2026-01-01,Opening balance,10\n2026-01-02,x,5\n2026-01-31,Closing balance,16\n"
    )
    with pytest.raises(BadFile, match=r'row 3: "Closing balance"(.|\n)*--opening-balance'):
        statement(store, content, columns={})
    with pytest.raises(BadFile, match='Row 3: the file says 16, but "a" would have 15'):
        statement(store, content, columns={}, opening_balance=True)


def test_an_opening_row_is_a_movement_only_on_a_new_key(store):
    content = HEAD + "2026-01-01,Opening balance,{0},{0}\n"
    statement(store, content.format(10), columns={})
    with pytest.raises(BadFile, match="--opening-balance"):
        statement(store, content.format("10.0") + "2026-02-02,x,1,11\n", "feb.csv", columns={})
    assert balance(store) == 10


def test_each_key_has_its_own_balance_and_transfers_count(store):
    content = "type,account,to,amount,after\ntransfer,a,b,3,7\nwithdrawal,b,,1,22\ndeposit,c,,1,\n"
    apply(store, content, columns={"balance": "after"}, opening_balance=True)
    assert [balance(store, key) for key in "abc"] == [7, 22, 1]


def test_a_level_is_checked_across_a_count(store):
    content = "type,sku,qty,left\ndeparture,tea,1,9\ncount,tea,7,7\ndeparture,tea,2,{}\n"
    options = {"columns": {"balance": "left"}, "opening_balance": True}
    with pytest.raises(BadFile, match="says 6, but"):
        apply(store, content.format(6), STOCK, **options)
    apply(store, content.format(5), STOCK, **options)
    assert store.state(Product, "tea").total == 5


def test_an_extended_file_is_checked_from_where_the_earlier_one_ended(store):
    statement(store, JANUARY, opening_balance=True)
    with pytest.raises(BadFile, match="Row 3"):
        statement(store, JANUARY + "2026-01-06,x,1,32\n", opening_balance=True, amend=True)
    statement(store, JANUARY + "2026-01-06,x,1,31\n", opening_balance=True, amend=True)
    assert balance(store) == 31


def test_an_opening_balance_needs_a_balance(store):
    with pytest.raises(BadFile, match="--column balance=HEADER"):
        statement(store, JANUARY, columns={"balance": ""}, opening_balance=True)


def test_an_account_that_was_only_opened_takes_a_negative_opening_balance(store):
    content = HEAD + "2026-01-05,in,30,-20\n"
    with pytest.raises(BadFile, match="--overdraft 50"):
        statement(store, content, opening_balance=True)
    store.ask(Account.open("a", overdraft=Decimal(100)))
    statement(store, content, opening_balance=True)
    assert balance(store) == -20


def test_memos_reach_the_statement(store):
    content = HEAD + f'2026-01-05,"two\nlines",1,6\n2026-01-06,{"é" * 600},1,7\n'
    statement(store, content, columns={"balance": "Balance", "memo": "Text"}, opening_balance=True)
    memos = [receipt.args["memo"] for receipt in store.history(Account, "a")]
    assert memos == ["Opening balance", "two lines", "é" * 500]


def test_a_balance_row_takes_its_sign_from_the_type_column(store):
    content = "Text,Amount,SH\nAnfangssaldo,5,H\nx,7,S\nEndsaldo,2,S\n"
    store.ask(Account.open("a", overdraft=Decimal(100)))
    kinds = {"H": "deposit", "S": "withdrawal"}
    statement(store, content, positive=None, columns={"type": "SH"}, kinds=kinds, opening_balance=True)
    assert balance(store) == -2


def test_a_dated_balance_row_may_stand_at_either_end(store):
    rows = "2026-01-01,Solde au 01/01/2026,5,\n2026-01-01,x,2,\n2026-01-31,Solde au 31/01/2026,7,\n"
    statement(store, HEAD + rows, opening_balance=True)
    assert balance(store) == 7


def test_an_opening_balance_below_zero_needs_an_overdraft(store):
    content = HEAD + "2026-01-05,in,100,50\n"
    with pytest.raises(BadFile, match="opening balance of -50 would be refused"):
        statement(store, content, opening_balance=True)
    store.ask(Account.open("a", overdraft=Decimal(50)))
    assert statement(store, content, opening_balance=True).ok
    assert balance(store) == 50
