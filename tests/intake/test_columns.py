import pytest

from inturn.apps.intake import BadFile, Options
from inturn.apps.intake.options import load_options
from inturn.apps.ledger import LEDGER
from inturn.apps.stock import STOCK
from tests.intake.helpers import plan, read, refusal

PLAIN = "type,account,amount\ndeposit,a,1\n"
BOTH_WAYS = [("deposit", "a", 5), ("withdrawal", "a", 2)]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("type,client,tx,amount\ndeposit,a,1,5\nwithdrawal,a,2,2", {}),
        ("id,date,type,account,to,amount,currency\n,,deposit,a,,5,\n,,withdrawal,a,,2,", {}),
        ("account,debit,credit\na,,5\na,2,0.00", {}),
        ("type,account,amount\n1,a,5\n-1,a,2", {"kinds": {"1": "deposit", "-1": "withdrawal"}}),
        ("account,Debit (EUR),Credit (EUR),amount\na,-,5,5\na,2,-,-2", {}),
        ("account,debit,credit\na,,5\na,-2,", {"positive": "deposit"}),
        ("account,amount\na,5\na,-2", {"positive": "deposit"}),
        ("account,amount,type\na,-5,POS\na,2,ATM", {"positive": "Withdrawal"}),
        ("amount,note\n5,\n,second line\n-2,", {"positive": "deposit", "set": {"account": "a"}}),
        (
            "type,account,amount\nIn,a,5\nOn hold,,?\nOUT,a,2",
            {"kinds": {"in": "deposit", "Out": "withdrawal", "On Hold": "skip"}},
        ),
        ("type,account,amount\nIn,a,5\nwithdrawal,a,-2", {"kinds": {"in": "deposit"}, "positive": "deposit"}),
        (
            "type,account_id,account,amount\ndeposit,a,x,5\nwithdrawal,a,y,2",
            {"columns": {"account": "Account ID"}},
        ),
        ("type,account,amount,date\ndeposit,a,5,?\nwithdrawal,a,2,?", {"columns": {"date": ""}}),
        ("type,account,net+tax\ndeposit,a,5\nwithdrawal,a,2", {"columns": {"amount": "net+tax"}}),
    ],
)
def test_ways_to_say_a_deposit_and_a_withdrawal(content, options):
    assert read(content, ignore_rest=True, **options) == BOTH_WAYS


def test_a_to_column_alone_means_transfers_within_a_currency():
    assert read("from,to,amount,currency\na,b,1,EUR") == [
        ("transfer", LEDGER.key("a", "EUR"), 1, LEDGER.key("b", "EUR"))
    ]


def test_a_move_goes_to_another_location_of_the_product():
    assert read("sku,location,to,qty\nx,depot,shop,1", STOCK) == [
        ("move", STOCK.key("x", "depot"), 1, STOCK.key("x", "shop"))
    ]


def test_the_mapping_names_the_columns_that_are_not_read():
    assert plan("type,Währung,account,amount,note\n").mapping["ignored"] == '"Währung", "note"'


def test_joined_columns():
    content = "a,b,day,hour,account,amount\n1+,2,2026-01-02,10:00,x,1\n1,+2,2026-01-02,09:00,x,1"
    planned = plan(content, type="withdrawal", columns={"id": "a+b", "date": "day + hour"}, batch="B")
    assert list(planned.rows.ids) == ["B:1\\++2", "B:1+\\+2"]
    assert list(planned.sequence) == [1, 0]
    assert planned.mapping == {
        "id": '"a"+"b"',
        "type": 'always "withdrawal"',
        "account": '"account"',
        "amount": '"amount"',
        "date": '"day"+"hour"',
    }


@pytest.mark.parametrize(
    ("content", "options", "says"),
    [
        ("type,account_id,account,amount\n", {}, ['"account_id", "account"', "--column"]),
        ("type,who,amount\n", {}, ['"type", "who", "amount"', "--column account=HEADER", "--set account="]),
        ("type,account,Amount (cents)\n", {}, ["--column amount=HEADER"]),
        ("account,amount\na,1", {}, ["--column type=", "--type deposit", "--positive deposit"]),
        ("type,account,n,n\n", {"columns": {"amount": "n"}}, ['2 columns named "n"']),
        (PLAIN, {"columns": {"id": "ref"}}, ['no column "ref"', '"type", "account", "amount"']),
        (PLAIN, {"columns": {"payee": "account"}}, ['"payee" is no role']),
        (PLAIN, {"columns": {"amount": "amount+account"}}, ["cannot be joined"]),
        (PLAIN, {"kinds": {"x": "gift"}}, ['"gift" is no kind', "skip"]),
        (PLAIN, {"positive": "transfer"}, ["--positive takes deposit or withdrawal"]),
        (PLAIN, {"positive": "deposit", "type": "withdrawal"}, ["one of them"]),
        (PLAIN, {"set": {"id": "1"}}, ["cannot give the id"]),
        (PLAIN, {"set": {"amount": "1"}, "columns": {"amount": "amount"}}, ["Keep one"]),
        (PLAIN, {"type": "deposit", "kinds": {"x": "skip"}}, ["--kind needs a type column"]),
        (PLAIN, {"kinds": {"d": "deposit", "D": "withdrawal"}}, ["two meanings"]),
        (PLAIN, {"batch": " "}, ["--batch"]),
        (
            PLAIN + "gift,a,1\nfee,a,1",
            {},
            ['"gift", "fee"', "--kind gift=KIND"],
        ),
        (
            PLAIN + "withdrawal,a,-1",
            {},
            ['column "amount": "-1" is negative', "--positive", "--skip-invalid"],
        ),
        (PLAIN + "deposit, ,1", {}, ['column "account" is empty']),
        (PLAIN + f"deposit,{'é' * 300},1", {}, ['column "account"', "512"]),
        (PLAIN + "transfer,a,1", {}, ["--column to="]),
        (PLAIN + "deposit,a,x\n" * 20, {}, ["20 of 21 rows", "row 9 ", "and 12 more"]),
        (PLAIN + "deposit,a,\x1b[2J", {}, ['"\\x1b[2J"']),
        ("account,to,amount\na,,1", {}, ["every row is a transfer"]),
        ("account,debit,credit\na,1,2\na,,\na,-1,", {}, ["both a debit", "neither", "is negative"]),
        ("type,account,debit,credit\ndeposit,a,1,", {}, ["goes the other way"]),
        (
            "id,type,account,amount\n1,deposit,a,1\n1,deposit,b,1\n,deposit,c,1",
            {},
            ["earlier row", '"id" is empty'],
        ),
        (
            f"id,type,account,amount\ninturn:1,deposit,a,1\n{'x' * 257},deposit,a,1",
            {},
            ["2 of 2 rows", "256"],
        ),
        ("account,amount\na,1\nb,2\nTotal,3", {"type": "deposit"}, ['row 3: "Total"', "--skip-rows 3"]),
    ],
)
def test_errors_name_the_cause_and_the_mend(content, options, says):
    message = refusal(content, **options)
    for text in says:
        assert text in message


def test_options_from_json():
    assert load_options('{"kinds": {"Sold": "departure"}, "amend": true}') == Options(
        kinds={"Sold": "departure"}, amend=True
    )
    for text in ('{"ammend": true}', '{"order": "random"}', "[]", "{", '{"type": "a", "positive": "b"}'):
        with pytest.raises(BadFile):
            load_options(text)
