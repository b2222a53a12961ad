"""Files and repeated runs that would move the wrong money without a word, were they taken at face value."""

from decimal import Decimal

import pytest

from inturn.apps import STOCK, Account
from inturn.apps.intake import BadFile
from tests.intake.helpers import apply, plan, read, refusal, statuses

MARCH = "note,type,account,amount\nA1,deposit,a,10\nA2,withdrawal,a,3\n"


def test_amend_under_a_new_name_does_not_apply_the_old_rows_again(store):
    apply(store, MARCH, name="march.csv")
    longer = MARCH + "A3,deposit,a,1\n"
    for dry_run in (True, False):
        with pytest.raises(BadFile, match=r"--batch march\.csv\n"):
            apply(store, longer, name="march (1).csv", amend=True, dry_run=dry_run)
    apply(store, longer, name="march (1).csv", amend=True, batch="march.csv")
    apply(store, "type,account,amount\ndeposit,a,100\n", name="april.csv", amend=True)
    assert store.state(Account, "a").balance == 108


def test_naming_the_id_column_later_does_not_apply_the_file_again(store):
    apply(store, MARCH)
    with pytest.raises(BadFile, match="before, without ids"):
        apply(store, MARCH, columns={"id": "note"})
    assert store.state(Account, "a").balance == 7
    apply(store, MARCH, columns={"id": "note"}, batch="again")
    assert store.state(Account, "a").balance == 14


def test_a_sign_does_not_overrule_a_known_kind():
    content = "type,account,amount\ndeposit,a,10\nPOS,a,-1\nTransfer,a,-2\nwithdrawal,a,3\n"
    assert 'row 4 (line 5), column "amount": "3" goes the other way' in refusal(content, positive="deposit")
    kinds = [row[0] for row in read(content, positive="deposit", columns={"type": ""})]
    assert kinds == ["deposit", "withdrawal", "withdrawal", "deposit"]
    counted = read("type,sku,qty\nsale,x,-1\ncount,x,5\n", STOCK, positive="arrival", ignore_rest=True)
    assert counted == [("departure", "x", 1), ("count", "x", 5)]


@pytest.mark.parametrize(
    "content",
    [
        "account,amount\na,1.200\nb,50\n",
        "account,amount\na,1.200 €\n",
        'account,amount,price\na,1.234,"12,50 €"\n',
        "date,account,amount\n25.03.2026,a,1.234\n",
        '{"account": "a", "amount": "1.200"}\n{"account": "a", "amount": "50"}\n',
    ],
)
def test_a_point_is_not_taken_for_decimal_against_a_hint(content):
    assert "--decimal-comma" in refusal(content, type="deposit")
    assert read(content, type="deposit", decimal_comma=True, ignore_rest=True)[0][2] in (1200, 1234)


@pytest.mark.parametrize("other", ["50.000", "0.125", "2.5", "0"])
def test_three_decimals_need_no_flag(other):
    assert read(f"account,amount\na,1.200\nb,{other}\n", type="deposit")[0][2] == Decimal("1.2")


def doubted(content, **options):
    """The rows that may be totals."""
    try:
        plan(content, positive="deposit", skip_invalid=True, ignore_rest=True, **options)
    except BadFile as error:
        return sorted(row for each in error.questions for row in each.choices[-1].change["keep_rows"])
    return []


@pytest.mark.parametrize(
    ("rows", "totals"),
    [
        ("a,1,\nb,2,\nTotal,3,\n,,Checked on Monday\n", [3]),
        ("a,1,\nSumme,1,\n", [2]),
        ("a,1,\na,2,\na Total,3,\nb,4,\nb,5,\nb Total,9,\nGrand Total,12,\n", [3, 6, 7]),
        ("a,5,\nb,-2,\na,3,Closing balance\n", [3]),
        ("a,1,\nb,2x,\nTotal,3,\n", [3]),
        ("a,1,\nb,2,\nTotal Energies,40,\n", []),
    ],
)
def test_a_label_makes_a_row_doubtful_in_any_file(rows, totals):
    assert doubted("account,amount,note\n" + rows) == totals


def test_a_payee_called_total_can_be_allowed_for_good():
    content = "date,payee,amount\n2026-01-01,TOTAL,-50\n2026-01-08,TOTAL,-50\n"
    assert doubted(content, set={"account": "a"}) == [1, 2]
    assert doubted(content, set={"account": "a"}, ignore=["payee"]) == []


def test_a_currency_sign_must_fit_the_currency():
    head = "account,amount,currency\na,$1,usd\na,€1,EUR\na,$1,points\n"
    assert len(read(head, type="deposit")) == 3
    for row in ("a,€5,USD", "a,CHF 5,EUR", "a,$5,GBP"):
        assert "is not in the row's currency" in refusal(head + row, type="deposit")
    assert "has no currency" in refusal(head + "a,$1,\na,€1,\n", type="deposit")
    assert "row's currency" in refusal("account,amount\na,€5\n", type="deposit", set={"currency": "USD"})


@pytest.mark.parametrize("row", ["1;4,00638E+12;5", "1.2346E+15;x;5"])
def test_a_key_or_id_that_a_spreadsheet_rounded_is_invalid(row):
    assert "has rounded" in refusal(f"id;sku;qty\n{row}\n", STOCK, type="arrival")


def test_a_day_number_is_named():
    assert "day number" in refusal("date,account,amount\n46106,a,1\n", type="deposit")


def test_summer_time_does_not_move_rows_to_other_days(store):
    content = (
        "date,type,account,amount\n2026-03-02T00:30+01:00,withdrawal,a,5\n"
        "2026-03-02T09:00+01:00,deposit,a,5\n2026-04-01T09:00+02:00,deposit,a,1\n"
    )
    assert statuses(apply(store, content)) == ["applied"] * 3


@pytest.mark.parametrize(
    ("cell", "kind", "amount"),
    [
        ("5,-", "deposit", 5),
        ("CHF 1'200.\u2013", "deposit", 1200),
        ("-5,-- €", "withdrawal", 5),
        ("5,00-", "withdrawal", 5),
        ("$ -", "deposit", 0),
    ],
)
def test_a_dash_that_stands_for_zeros_is_no_minus(cell, kind, amount):
    assert read(f"account;amount\na;{cell}\n", positive="deposit") == [(kind, "a", amount)]


def test_a_table_above_a_wider_one_is_no_title():
    assert "invalid" in refusal("type,account,amount\ndeposit,a,5\nid,type,account,amount\n1,deposit,b,6\n")


@pytest.mark.parametrize(
    ("content", "totals"),
    [
        ("note,amount\npay,10\nrent,-3\n,7\n", [3]),
        ("note,amount\npay,10\n,10\n", []),
        ("note,amount,fee,currency\npay,10,1,EUR\ntip,3,1,EUR\n,13,2,EUR\n", [3]),
        ("note,amount\npay,1\ntip,2\n,3\npay,4\ntip,5\n,9\n,12\n", [3, 6, 7]),
        ("type,amount\nGIRO,10\nPOS,-3\n,7\n", [3]),
        ("note,amount\npay,1\ntip,2x\nTotal,3\n", [3]),
        ("amount\n10\n5\n15\n", [3]),
        ("note,amount\npay,10\nrent,-3\nTotal in,10\nTotal out,-3\n", [3, 4]),
        ("note,amount\npay,10\nrent,-3\n,-7\n", []),
        ("note,amount\npay,10\n,10\ntip,1\n", []),
        ("note,amount\npay,10\ntip,5\ngift,15\n", [3]),
        ("amount\n10\n5\n15\n1\n", []),
        ("amount\n5\n5\n", []),
    ],
)
def test_a_total_needs_no_label_in_a_file_of_notes_and_amounts(content, totals):
    assert doubted(content, set={"account": "a"}, ignore=["fee"]) == totals


@pytest.mark.parametrize(
    ("content", "number"),
    [
        ("account,amount,note\na,1,200.50\n", "1,200.50"),
        ("account,amount,currency\na,$1,200\n", "$1,200"),
        ("account,amount,Notiz\na,5\nb,1,200\n", "1,200"),
        ("account,amount,Notiz\na,5\nb,12,50\n", "12,50"),
        ("account,amount,Notiz\na,5,Miete\nb,1,200.50\n", "1,200.50"),
        ("account,amount,Notiz,Beleg\na,5\nb,1,200.50\n", "1,200.50"),
    ],
)
def test_a_split_number_does_not_hide_in_a_short_row(content, number):
    assert f'has "{number}" without quotes' in refusal(content, type="deposit")


@pytest.mark.parametrize(
    "content",
    [
        "account,amount,balance\na,5,105.50\n",
        "account,amount,balance\na,5,105.50\na,2.5,108.00\na,1\n",
        "account,amount,size\na,5,42\na,1,XL\n",
        "account,amount,note\na,5.0,105.50\n",
        "account;amount;note\na;5;105.50\n",
    ],
)
def test_a_number_beside_the_amount_is_no_part_of_it(content):
    assert read(content, type="deposit", ignore=["balance", "size"])[0] == ("deposit", "a", 5)


@pytest.mark.parametrize(
    ("header", "into", "out"),
    [
        ("type", "CREDIT", "DEBIT"),
        ("Transaction type", "Cr", "Dr"),
        ("Debit/Credit", "C", "D"),
        ("type,kind", "POS,deposit", "POS,withdrawal"),
    ],
)
@pytest.mark.parametrize("flag", ["positive", "type"])
def test_a_flag_does_not_overrule_a_word_for_the_direction(header, into, out, flag):
    content, options = f"account,amount,{header}\na,10,{into}\na,3,{out}\n", {flag: "deposit"}
    assert (
        f"--kind {into.split(',')[-1]}=deposit" in (said := refusal(content, **options))
        or "1 of 2 rows" in said
    )
    assert len(read(content, columns={"type": ""}, **options)) == 2
    assert read(content.replace("3", "-3"), positive="deposit", ignore_rest=True)[1] == ("withdrawal", "a", 3)


def test_one_kind_for_all_does_not_overrule_a_debit_column():
    assert "goes the other way" in refusal("account,amount,debit,credit\na,3,3,\n", type="deposit")


def test_a_value_for_all_does_not_overrule_a_column():
    content = "client,amount,currency\na,1,eur\na,2,\n"
    assert len(read(content, type="deposit", set={"account": "a", "currency": "EUR"})) == 2
    said = refusal(content + "a,3,USD\n", type="deposit", set={"currency": "EUR"})
    assert (
        'row 3 (line 4), the row has "USD" in column "currency", but every row is to have the currency'
        in said
    )
    assert "--column account=\n" in refusal(content, type="deposit", set={"account": "b"})
    assert (
        read(content, type="deposit", set={"account": "b"}, columns={"account": ""}, keep_rows=[2])[1][1]
        == "b"
    )


@pytest.mark.parametrize("header", ["Amount (GBP)", "Amount（£）"])
def test_a_currency_for_all_does_not_overrule_a_header(header):
    content = f"account,{header}\na,1\n"
    assert "names another currency" in refusal(content, type="deposit", set={"currency": "EUR"})
    assert read(content, type="deposit", set={"currency": "GBP"}) == [("deposit", "a|GBP", 1)]
