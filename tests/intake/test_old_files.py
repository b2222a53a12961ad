"""No file that a store of format 1 or 2 has booked is booked again."""

import shutil
from datetime import date, timedelta
from decimal import Decimal
from itertools import product

import pytest

from inturn.apps import Account, app
from inturn.apps.intake import BadFile
from tests.compatibility import freeze_files2
from tests.compatibility.freeze_files import FILES, STORE, bank
from tests.intake.helpers import apply, totals, undo
from tests.intake.test_readers import xlsx_of

READ_OTHERWISE = {"jalali.csv", "digits.csv", "targets.csv"}
OTHER_FLAGS = [
    ("fees.csv", {"columns": {"fee": "Fee"}}),
    ("pending.csv", {"where": {"Status": ["Pending"]}}),
    ("currencies.csv", {"columns": {"currency": "Devise"}}),
    ("undated.csv", {"columns": {"date": "Posted on"}}),
    ("opening.csv", {"opening_balance": True}),
    ("jalali.csv", {"calendar": "jalali"}),
    ("persian.csv", {"calendar": "jalali"}),
    ("stores.csv", {"columns": {"location": "Filiale"}}),
    ("digits.csv", {}),
    ("targets.csv", {"ignore": ["to"]}),
]
SOON = date.today() + timedelta(days=2)


@pytest.fixture
def old(tmp_path):
    with app.open(shutil.copy(STORE, tmp_path)) as system:
        yield system


def again(system, file, name=None, more="", **changes):
    vocabulary, content, options = FILES[file]
    return apply(system, content + more, vocabulary, name or file, **(options | changes))


def outcome(run, *args, **changes):
    try:
        counts = run(*args, **changes).counts()
    except BadFile as error:
        return f"stopped: {error}"
    return "replayed" if counts["replayed"] == counts["applied"] + counts["refused"] > 0 else "booked"


def test_the_same_file_again_books_nothing(old):
    before = totals(old)
    for file in FILES:
        expected = "stopped" if file in READ_OTHERWISE else "replayed"
        assert outcome(again, old, file).startswith(expected), file
    assert outcome(again, old, "jalali.csv", calendar="gregorian") == "replayed"
    assert totals(old) == before


def test_under_another_name_it_is_still_known(old):
    for file in FILES.keys() - READ_OTHERWISE:
        with pytest.raises(BadFile, match=f'applied before, as "{file}"'):
            again(old, file, "copy.csv")


@pytest.mark.parametrize("is_replayed_first", [False, True])
def test_an_old_file_never_books_twice(old, is_replayed_first):
    before = totals(old)
    for file in FILES if is_replayed_first else ():
        outcome(again, old, file, calendar="gregorian")
    for file, flags in OTHER_FLAGS:
        for how in ({}, {"name": "copy.csv"}, {"amend": True}, {"name": "copy.csv", "amend": True}):
            assert outcome(again, old, file, **how, **flags).startswith("stopped"), (file, how)
    assert totals(old) == before


def test_an_old_file_does_not_book_again_with_ids(old):
    content = "Ref,Date,Amount\nr1,2026-01-02,50.00\nr2,2026-01-03,-5.00\n"
    for name in ("fees.csv", "copy.csv"):
        with pytest.raises(BadFile, match="applied before, without ids"):
            apply(old, content, name=name, **bank("fees", columns={"id": "Ref"}))


def test_an_old_file_is_amended_only_by_adding_rows(old):
    for file, flags in [("fees.csv", {"columns": {"fee": "Fee"}}), ("jalali.csv", {"calendar": "jalali"})]:
        assert "take it back with `undo`" in outcome(again, old, file, amend=True, batch=file, **flags)
    longer = {"amend": True, "ignore": ["Fee"]}
    assert "Row 3 may have been" in outcome(again, old, "fees.csv", more="2026-01-04,1,0\n", **longer)
    again(old, "fees.csv", more=f"{SOON},2,0\n", **longer)
    again(old, "fees.csv", more=f"{SOON},2,0\n2026-01-04,1,0\n", batch="fees.csv", **longer)
    assert totals(old)["fees"] == 48


@pytest.mark.parametrize("content", ["Amount\n7\n", "Date,Amount\n2026-01-03,7\n"])
def test_batch_says_that_the_rows_are_new(old, content):
    for dry_run in (True, False):
        with pytest.raises(BadFile, match=r'(?s)Row 1 may have been .*"fees".*--batch new.csv\n'):
            apply(old, content, name="new.csv", dry_run=dry_run, **bank("fees"))
    assert outcome(apply, old, content, name="new.csv", batch="new.csv", **bank("fees")) == "booked"
    assert outcome(apply, old, content, name="new.csv", **bank("fees")) == "replayed"
    assert totals(old)["fees"] == 52


def test_a_transfer_to_an_old_key_stops_too(old):
    assert '"fees" was in use' in outcome(apply, old, "type,account,to,amount\ntransfer,new,fees,1\n")


def test_later_rows_later_keys_and_rows_with_ids_pass(old):
    apply(old, f"Date,Amount\n{SOON},1\n", name="later.csv", **bank("fees"))
    apply(old, "id,Date,Amount\nr1,2026-01-03,2\n", name="ids.csv", **bank("fees"))
    old.ask(Account.deposit("new", Decimal(1)))
    apply(old, "Amount\n2\n", name="first.csv", **bank("new"))
    apply(old, "Date,Amount\n2026-01-03,4\n", name="second.csv", **bank("new"))
    assert (totals(old)["fees"], totals(old)["new"]) == (48, 7)


def test_memos_do_not_turn_its_rows_into_conflicts(old):
    with pytest.raises(BadFile, match="--column memo= "):
        again(old, "opening.csv", columns={"memo": "Text"})


def test_it_can_be_undone_and_applied_as_it_is_read_today(old):
    for name, flags in [("fees.csv", {}), ("jalali.csv", {"calendar": "gregorian"})]:
        vocabulary, content, options = FILES[name]
        assert undo(old, content, vocabulary, name, **options, **flags).ok
    again(old, "fees.csv", columns={"fee": "Fee"}, batch="fees.csv")
    again(old, "jalali.csv", calendar="jalali", batch="jalali.csv")
    assert (str(totals(old)["fees"]), totals(old)["jalali"]) == ("43.90", 800)


@pytest.fixture
def second(tmp_path):
    with app.open(shutil.copy(freeze_files2.STORE, tmp_path)) as system:
        yield system


@pytest.mark.parametrize("file", freeze_files2.FILES)
def test_a_file_of_format_2_books_nothing_however_it_comes(second, file):
    content, options = freeze_files2.FILES[file]
    before, forms = totals(second), [content, content.replace(",", "\t")]
    changes = [
        {"amend": True},
        {"set": options.get("set", {}) | {"currency": "EUR"}},
        {"columns": {"id": ""}},
        {"columns": {"date": "", "fee": ""}},
        {"skip_rows": [2]},
    ]
    for form, name, change in product(forms, [file, "copy.csv"], [{}, *changes]):
        answers = options | change | {"allow_refusals": True, "ignore_rest": True}
        assert outcome(apply, second, form, name=name, **answers) != "booked", (form, name, change)
    workbook = xlsx_of([line.split(",") for line in content.splitlines()])
    assert outcome(apply, second, workbook, name="copy.xlsx", **options) != "booked"
    assert outcome(apply, second, content, name="copy.csv", as_before=True) == "replayed"
    assert totals(second) == before


def test_files_of_format_2_are_undone_and_apply_anew(second):
    for name, (content, _) in freeze_files2.FILES.items():
        assert undo(second, content, name=name).ok
    assert totals(second) == {}
    content, options = freeze_files2.FILES["warned.csv"]
    apply(second, content, name="warned.csv", opening_balance=True, **options)
    assert totals(second) == {"warned": 670}


def test_an_id_of_format_2_does_not_move_to_another_account(second):
    content, options = freeze_files2.FILES["ids.csv"]
    with pytest.raises(BadFile, match="on another key"):
        apply(
            second, content.replace("101", "102"), name="ids.csv", **options | {"set": {"account": "other"}}
        )
