"""Shapes that the exports of banks and payment providers have."""

from contextlib import suppress

import pytest

from inturn.apps.intake import BadFile
from tests.intake.helpers import apply, read, refusal, totals

BANK = {"set": {"account": "a"}, "positive": "deposit"}


@pytest.mark.parametrize("amount", ["", "0.00"])
@pytest.mark.parametrize("running", ["", "75.00"])
def test_an_opening_balance_stands_in_the_balance_column(store, amount, running):
    file = f"Date,Text,Amount,Balance\n2026-03-01,Brought forward,{amount},100.00\n2026-03-02,Shop,-25.00,{running}\n"
    apply(store, file, opening_balance=True, **BANK)
    assert totals(store) == {"a": 75}


@pytest.mark.parametrize("opening_balance", [False, True])
@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("label", ["Saldo", "Your balance today", "Остаток на счёте"])
def test_a_balance_under_any_label_is_not_booked(store, label, step, opening_balance):
    rows = ["2026-03-01,Opening balance,500", "2026-03-02,Pay,1000.00", "2026-03-03,Balance transfer,-120"]
    file = "\n".join(["Date,Text,Amount", *[*rows, f"2026-03-31,{label},1380"][::step]])
    with pytest.raises(BadFile, match=rf"--skip-rows {4 if step == 1 else 1}\s"):
        apply(store, file, opening_balance=opening_balance, **BANK)
    apply(store, file, opening_balance=opening_balance, skip_rows=[4 if step == 1 else 1], **BANK)
    assert totals(store) == {"a": 1380}


@pytest.mark.parametrize("label", ["S A L D O", "Saldo atual", "Available balance"])
def test_a_closing_balance_gives_the_opening_one(store, label):
    apply(
        store, f"Date,Text,Amount\n2026-03-02,Pay,10\n2026-03-31,{label},60\n", opening_balance=True, **BANK
    )
    assert totals(store) == {"a": 60}


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(("day", "closing"), [("01", 855), ("31", 800)])
def test_a_balance_is_placed_by_the_date_in_its_label(store, day, closing, step):
    rows = ["05/03/2026,100", "14/03/2026,-45"][::step]
    apply(
        store, "\n".join(["Date,Amount", f"Solde au {day}/03/2026,800", *rows]), opening_balance=True, **BANK
    )
    assert totals(store) == {"a": closing}


def test_an_amount_after_fees_is_no_fee():
    assert read("Amount,Target amount (after fees)\n300,255\n", ignore_rest=True, **BANK) == [
        ("deposit", "a", 300)
    ]


def test_a_repeated_header_goes_by_its_number():
    file = "Saldo,Währung,Amount,Währung\n5,EUR,5,CHF\n"
    assert "by its number: 2 or 4" in refusal(file, columns={"currency": "Währung"}, **BANK)
    assert read(file, columns={"currency": "4", "balance": "Saldo"}, ignore_rest=True, **BANK) == [
        ("deposit", "a|CHF", 5)
    ]
    assert "has no column" in refusal(file, columns={"currency": "3"}, **BANK)


def test_a_movement_that_only_looks_like_a_balance_is_booked_once(store):
    file = "Date,Text,Amount\n2026-03-01,Pay,20\n2026-03-02,Pay,30\n2026-03-03,Invoice 7,50\n"
    assert "--keep-rows 3" in refusal(file, **BANK)
    apply(store, file, keep_rows=[3], **BANK)
    assert apply(store, file, **BANK).counts()["replayed"] == 3
    assert totals(store) == {"a": 100}


@pytest.mark.parametrize(
    "change",
    [
        {"columns": {"fee": "Fee"}},
        {"columns": {"amount": "Fee"}},
        {"columns": {"date": ""}},
        {"set": {"account": "a", "currency": "EUR"}},
    ],
)
def test_a_copy_that_was_saved_again_is_known_although_it_is_read_otherwise(store, change):
    file, options = "Date,Amount,Fee\n2026-03-01,20,1\n2026-03-02,30,2\n", BANK | {"ignore": ["Fee"]}
    apply(store, file, name="march.csv", **options)
    copy = file.replace(",", ";").encode("utf-16")
    options |= change | {"name": "copy.csv", "encoding": "utf-16", "ignore_rest": True}
    with suppress(BadFile):
        apply(store, copy, **options)
    assert totals(store) == {"a": 50}
    assert apply(store, copy, as_before=True, **options).counts()["replayed"] == 2


def test_a_longer_statement_from_the_same_opening_balance(store):
    start = "Date,Text,Amount\n2026-03-01,Opening balance,100\n2026-03-01,Pay,20\n2026-03-01,Closing balance,120\n"
    start += "2026-03-02,Shop,-5\n"
    options = BANK | {"opening_balance": True, "overlap": "skip"}
    apply(store, start, name="first.csv", **options)
    with pytest.raises(BadFile, match='says 123, but "a" would have 122'):
        apply(store, start + "2026-03-09,Pay,7\n2026-03-31,Closing balance,123\n", **options)
    for _ in range(2):
        apply(store, start + "2026-03-09,Pay,7\n2026-03-31,Closing balance,122\n", **options)
        assert totals(store) == {"a": 122}


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("cell", ["", "1380"])
@pytest.mark.parametrize("columns", [{}, {"balance": "Balance"}])
def test_a_last_row_that_repeats_the_running_balance_is_not_booked(store, step, cell, columns):
    apply(store, "Date,Amount\n2026-02-01,500\n", name="before.csv", **BANK)
    rows = ["2026-03-02,Pay,1000.00,1500", "2026-03-03,Shop,-120,1380", f"2026-03-31,Bakiye,1380,{cell}"]
    file = "\n".join(["Date,Text,Amount,Balance", *rows[::step]])
    with pytest.raises(BadFile, match="seem to state a total or a balance"):
        apply(store, file, columns=columns, **BANK)
    apply(store, file, columns=columns, skip_rows=[3 if step == 1 else 1], **BANK)
    assert totals(store) == {"a": 1380}


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("has_ids", [False, True])
def test_files_with_and_without_dates_overlap(store, step, has_ids):
    dated = (
        "id,Date,Amount\n1,2026-03-02 10:15,7.50\n2,2026-03-03 11:00,9\n3,2026-03-04,3\n4,2026-03-05,100\n"
    )
    files = [(dated, {} if has_ids else {"id": ""}), ("Amount\n40\n7.5\n9\n3\n", {})][::step]
    (first, its_columns), (second, columns) = files
    apply(store, first, name="first.csv", columns=its_columns, **BANK)
    options = BANK | {"columns": columns}
    with pytest.raises(BadFile, match=r'3 of this .* applied as "first.csv"'):
        apply(store, second, **options)
    assert apply(store, second.replace("7.5", "8.5"), dry_run=True, **options).ok
    apply(store, second, overlap="skip", **options)
    assert totals(store) == {"a": 159.5}


def test_a_later_statement_with_a_changed_amount_stops(store):
    start = "Date,Amount\n2026-03-01,50\n2026-03-02,-1\n"
    apply(store, start + "2026-03-04,-3.00\n", name="first.csv", **BANK)
    with pytest.raises(BadFile, match="booked a row on 2026-03-04 that this file lacks"):
        apply(store, start + "2026-03-04,-3.60\n", overlap="skip", **BANK)
    assert totals(store) == {"a": 46}


def test_statements_that_each_number_their_rows_from_one(store):
    apply(store, "id,Date,Amount\n1,2026-03-01,50\n2,2026-03-02,-3\n", name="first.csv", **BANK)
    later = "id,Date,Amount\n1,2026-03-02,-3\n2,2026-03-03,-5\n"
    with pytest.raises(BadFile, match="by their values: --column id=\n"):
        apply(store, later, **BANK)
    apply(store, later, columns={"id": ""}, overlap="skip", **BANK)
    assert totals(store) == {"a": 42}
