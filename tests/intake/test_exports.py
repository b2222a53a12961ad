"""Shapes that the exports of banks and payment providers have."""

from contextlib import suppress

import pytest

from inturn.apps.intake import BadFile
from tests.intake.helpers import apply, plan, read, refusal, totals, undo

BANK = {"set": {"account": "a"}, "positive": "deposit"}


@pytest.mark.parametrize("amount", ["", "0.00"])
@pytest.mark.parametrize("running", ["", "75.00"])
def test_an_opening_balance_in_an_unread_column_is_asked_for(store, amount, running):
    file = f"Date,Text,Amount,Balance\n2026-03-01,Brought forward,{amount},100.00\n2026-03-02,Shop,-25.00,{running}\n"
    with pytest.raises(BadFile, match="--column balance=Balance"):
        apply(store, file, opening_balance=True, **BANK)
    apply(store, file, opening_balance=True, columns={"balance": "Balance"}, **BANK)
    assert totals(store) == {"a": 75}


@pytest.mark.parametrize("opening_balance", [False, True])
@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("label", ["Saldo", "Your balance today", "Остаток на счёте"])
def test_a_balance_under_any_label_is_not_booked(store, label, step, opening_balance):
    rows = ["2026-03-01,Opening balance,500", "2026-03-02,Pay,1000", "2026-03-03,Balance transfer,-120"]
    file = "\n".join(["Date,Text,Amount", *[*rows, f"2026-03-31,{label},1380"][::step]])
    with pytest.raises(BadFile, match="is the balance that the other rows give"):
        apply(store, file, opening_balance=opening_balance, **BANK)
    apply(store, file, opening_balance=opening_balance, skip_invalid=True, **BANK)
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
    assert read("Amount,Target amount (after fees)\n300,255\n", **BANK) == [("deposit", "a", 300)]


def test_a_repeated_header_goes_by_its_number():
    file = "Saldo,Währung,Amount,Währung\n5,EUR,5,CHF\n"
    assert "by its number: 2 or 4" in refusal(file, columns={"currency": "Währung"}, **BANK)
    assert read(file, columns={"currency": "4"}, **BANK) == [("deposit", "a|CHF", 5)]
    assert "has no column" in refusal(file, columns={"currency": "3"}, **BANK)


@pytest.mark.parametrize("currency", ["", "EUR"])
def test_keys_that_differ_in_a_full_stop_look_alike(currency):
    (warning,) = plan(
        f"account,currency,amount\nacme inc,{currency},1\nacme inc.,{currency},1\n", type="deposit"
    ).warnings
    assert "look alike" in warning.text


def test_a_movement_that_only_looks_like_a_balance_is_booked_once(store):
    file = "Date,Text,Amount\n2026-03-01,Pay,20\n2026-03-02,Pay,30\n2026-03-03,Balance of invoice 7,50\n"
    assert "--ignore" in refusal(file, **BANK)
    apply(store, file, ignore=["Text"], **BANK)
    with pytest.raises(BadFile, match="--ignore"):
        apply(store, file, **BANK)
    assert apply(store, file, ignore=["Text"], **BANK).counts()["replayed"] == 3
    assert totals(store) == {"a": 100}


def test_a_copy_that_was_saved_again_is_known_although_its_fee_is_now_read(store):
    file = "Date,Amount,Fee\n2026-03-01,20,1\n2026-03-02,30,1\n"
    apply(store, file, name="march.csv", ignore=["Fee"], **BANK)
    with suppress(BadFile):
        apply(store, file.replace(",", ";"), name="copy.csv", columns={"fee": "Fee"}, **BANK)
    assert totals(store) == {"a": 50}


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


def warned(result):
    return " ".join(result.warnings)


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("cell", ["", "1380"])
@pytest.mark.parametrize("columns", [{}, {"balance": "Balance"}])
def test_a_last_row_that_repeats_the_running_balance_is_not_booked(store, step, cell, columns):
    apply(store, "Date,Amount\n2026-02-01,500\n", name="before.csv", **BANK)
    rows = ["2026-03-02,Pay,1000,1500", "2026-03-03,Shop,-120,1380", f"2026-03-31,Bakiye,1380,{cell}"]
    file = "\n".join(["Date,Text,Amount,Balance", *rows[::step]])
    with pytest.raises(BadFile, match="seems to state a balance"):
        apply(store, file, columns=columns, **BANK)
    assert apply(store, file, columns={"balance": ""}, **BANK).ok


@pytest.mark.parametrize("place", [0, 1, 2])
@pytest.mark.parametrize("label", ["Saldo", "Your balance today"])
def test_a_balance_that_the_rows_do_not_give_is_a_warning(store, label, place):
    rows = ["2026-03-02,Pay,1000", "2026-03-02,Shop,-120"]
    rows.insert(place, f"2026-03-02,{label},1380")
    result = apply(store, "\n".join(["Date,Text,Amount", *rows]), **BANK)
    assert ("may state a balance" in warned(result)) == (place != 1 or label == "Saldo")


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("has_ids", [False, True])
def test_an_overlap_of_files_with_and_without_dates_is_a_warning(store, step, has_ids):
    dated = "id,Date,Amount\n1,2026-03-02 10:15,7.50\n2,2026-03-03 11:00,9\n"
    files = [(dated, {} if has_ids else {"id": ""}), ("Amount\n4\n7.5\n", {})][::step]
    (first, its_columns), (second, columns) = files
    apply(store, first, name="first.csv", columns=its_columns, **BANK)
    options = BANK | {"columns": columns, "dry_run": True}
    assert 'of "first.csv"' in warned(apply(store, second, **options))
    assert "first.csv" not in warned(apply(store, second, overlap="apply", **options))
    assert "first.csv" not in warned(apply(store, second.replace("7.5", "8.5"), **options))
    undo(store, first, name="first.csv")
    assert "first.csv" not in warned(apply(store, second, **options))
