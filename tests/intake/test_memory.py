"""A file is applied once: the store remembers its bytes, its options and its rows per day."""

from contextlib import suppress
from decimal import Decimal

import pytest

from inturn import App
from inturn.apps import Account, app
from inturn.apps.intake import ACTORS, BadFile, memory
from inturn.apps.intake.questions import OpenQuestions
from tests.intake.helpers import apply, statuses, totals, undo
from tests.intake.test_command import inturn

BANK = {"set": {"account": "a"}, "positive": "deposit", "ignore_rest": True, "allow_refusals": True}
ROWS = ["r0,2026-01-05,500", "r1,2026-02-03,-3", "r2,2026-02-03,-3", "r3,2026-02-15,40", "r4,2026-03-02,-25"]
IDS = BANK | {"columns": {"id": "Ref"}}


def file(*numbers):
    return "Ref,Date,Amount\n" + "".join(ROWS[number] + "\n" for number in numbers)


@pytest.mark.parametrize(
    ("first", "second"),
    [(BANK, BANK), (BANK, IDS), (IDS, BANK), (IDS | {"batch": "x"}, IDS | {"batch": "y"})],
    ids=["no ids", "ids later", "ids at first", "other prefixes"],
)
def test_overlapping_files_stop_until_the_user_decides(store, first, second):
    apply(store, file(0, 1, 2, 3), name="jan.csv", **first)
    for dry_run in (True, False):
        with pytest.raises(
            OpenQuestions, match=r"3 of this file's rows, from 2026-02-03 to 2026-02-15"
        ) as raised:
            apply(store, file(1, 2, 3, 4), dry_run=dry_run, **second)
    assert [choice.change for choice in raised.value.questions[0].choices] == [
        {"overlap": "skip"},
        {"overlap": "apply"},
    ]
    for choice in ("skip", None):  # the answer is remembered
        assert statuses(apply(store, file(1, 2, 3, 4), overlap=choice, **second)) == ["skipped"] * 3 + [
            "applied"
        ]
    assert totals(store) == {"a": 509}
    undo(store, file(1, 2, 3, 4), **second)
    assert totals(store) == {"a": 534}


def test_an_export_that_was_made_within_a_day(store):
    apply(store, file(0, 1), name="noon.csv", **BANK)
    assert statuses(apply(store, file(3, 2, 1), name="b.csv", overlap="skip", **BANK)).count("skipped") == 1
    assert statuses(apply(store, file(0, 1, 2, 3, 4), overlap="skip", **BANK)) == ["skipped"] * 4 + [
        "applied"
    ]
    assert totals(store) == {"a": 509}


def test_what_is_no_overlap(store):
    apply(store, file(0, 3), name="jan.csv", **BANK)
    apply(store, file(3, 4), name="other account.csv", **BANK | {"set": {"account": "b"}})
    apply(store, file(0, 3), batch="once more", **BANK)
    apply(store, file(3), name="twice.csv", overlap="apply", **BANK)
    assert totals(store) == {"a": 1120, "b": 15}


def test_a_retry_does_not_apply_what_a_later_file_has_applied(store):
    apply(store, file(4), name="march.csv", **BANK)
    apply(store, file(3, 4), **BANK)
    with pytest.raises(BadFile, match=r'applied as "file\.csv"'):
        apply(store, file(4), name="march.csv", retry_refused=True, **BANK)
    assert totals(store) == {"a": 15}


def test_an_overlap_is_skipped_before_the_balance_is_checked(store):
    options = BANK | {"columns": {"balance": "B"}, "opening_balance": True, "overlap": "skip"}
    apply(store, "Date,Amount,B\n2026-01-01,1,11\n2026-01-02,2,13\n", name="a.csv", **options)
    for _ in range(2):
        assert not apply(store, "Date,Amount,B\n2026-01-02,2,13\n2026-01-03,4,17\n", **options).warnings
    assert totals(store) == {"a": 17}


@pytest.mark.parametrize(
    ("first", "second", "says"),
    [
        (IDS, BANK, "--column id=Ref"),
        (IDS, IDS | {"set": {"account": "b"}}, "--set account=a"),
        (BANK, BANK | {"positive": "withdrawal", "name": "copy.csv"}, "--positive deposit"),
        (BANK, BANK | {"columns": {"date": ""}, "amend": True}, "--positive deposit"),
    ],
)
def test_known_bytes_under_other_options_stop(store, first, second, says):
    apply(store, file(0, 1), **first)
    with pytest.raises(BadFile, match=f"with other options.*{says}"):
        apply(store, file(0, 1), **second)
    assert totals(store) == {"a": 497}


def test_options_that_only_add_rows_go_through(store):
    apply(store, file(0, 1), where={"Ref": ["r0"]}, **IDS)
    assert apply(store, file(0, 1), **IDS).counts()["replayed"] == 1


def test_amend_stops_if_an_applied_row_is_gone(store):
    apply(store, file(0, 1, 2), **BANK)
    for content in (file(0, 1, 3), file(0, 1, 2).replace("500", "50")):
        with pytest.raises(BadFile, match=r"lacks 1 of the rows(.|\n)*undo"):
            apply(store, content, amend=True, **BANK)
    apply(store, file(1, 2, 3), amend=True, **BANK)  # January is outside its dates
    apply(store, file(0, 1, 2, 3, 4), amend=True, **BANK)
    assert totals(store) == {"a": 509}


def test_amend_may_correct_a_row_that_was_refused(store):
    apply(store, file(3, 4).replace("-25", "-250"), **BANK)
    apply(store, file(3, 4), amend=True, **BANK)
    assert totals(store) == {"a": 15}


def test_a_dry_run_counts_replays_apart(tmp_path):
    flags = [
        tmp_path / "f.csv",
        "--set",
        "account=a",
        "--positive",
        "deposit",
        "--ignore-rest",
        "--store",
        tmp_path / "s.db",
    ]
    flags[0].write_text(file(0, 1))
    inturn("ledger", "apply", *flags)
    flags[0].write_text(file(0, 1, 3))
    said = inturn("ledger", "apply", *flags, "--amend", "--dry-run").stdout
    assert "It would be: 1 applied, and 2 replayed, which move nothing." in said


class Fragile(Account, name="Account", max_attempts=1):
    def check_debit(self, amount, now):
        if amount == 13:
            raise RuntimeError("broken")


@pytest.mark.parametrize("trouble", ["halted", "paused", "frozen"])
def test_a_dry_run_knows_of_blocked_accounts(tmp_path, trouble):
    content = "type,account,to,amount\ndeposit,a,,5\ndeposit,b,,5\ntransfer,a,b,1\nwithdrawal,b,,6\n"
    with (App(Fragile, *ACTORS) if trouble == "halted" else app).open(tmp_path / "s.db") as store:
        store.ask(Account.deposit("b", Decimal(20)))
        if trouble == "halted":
            next(store.run_waves([[("x", Account.withdraw("b", Decimal(13)))]]))
        elif trouble == "paused":
            store.pause(Account, "b")
        else:
            store.ask(Account.freeze("b"))
        foretold = apply(store, content, dry_run=True)
        assert trouble in list(foretold.lines())[3 if trouble == "frozen" else 1][3]
        assert statuses(foretold) == statuses(apply(store, content))


def amounts(*numbers):
    return "Text,Amount\n" + "".join(f"x,{number}.01\n" for number in numbers)


@pytest.mark.parametrize(
    ("first", "second", "equal"),
    [
        ((1, 2, 9, 20), (2, 9, 20, 50), 3),  # three in a run
        ((1, 2, 9, 20), (2, 9, 50, 20), 0),
        ((1, 2, 9, 20), (2, 20), 2),  # the whole of this file
        ((1, 2), (50, 1, 70, 2), 2),  # the whole of the other
        ((1,), (50, 1), 0),
        (range(1, 3000), [*range(4000, 4500), 1501, 1502, 1503, *range(5000, 5500)], 3),
    ],
)
def test_without_dates_a_run_of_equal_rows_or_a_whole_file_stops(store, first, second, equal):
    apply(store, amounts(*first), name="first.csv", **BANK)
    if not equal:
        assert apply(store, amounts(*second), **BANK).counts()["applied"] == len(second)
        return
    with pytest.raises(BadFile, match=f"{equal} of this file's rows equal"):
        apply(store, amounts(*second), **BANK)
    for choice in ("skip", None):
        assert apply(store, amounts(*second), overlap=choice, **BANK).counts()["skipped"] == equal
        assert totals(store) == {"a": sum(number + Decimal("0.01") for number in {*first, *second})}


def test_a_file_that_is_known_only_in_part_is_not_skipped_in_part(store, monkeypatch):
    monkeypatch.setattr(memory, "MOST_MARKED", 2)
    apply(store, file(0, 1, 2, 3), name="first.csv", **BANK)
    with pytest.raises(BadFile, match="There may be more"):
        apply(store, "Amount\n500\n-3\n-3\n40\n8\n", overlap="skip", **BANK)


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("first.csv", "1,deposit,anne,500\n"),
        ("first.csv", "1,deposit,anne,500\n2,deposit,bob,5\n3,deposit,cy,1\n"),
        ("other.csv", "1,deposit,ann,500\n2,deposit,cy,70\n"),  # each month's rows are numbered from 1
        ("other.csv", "3,deposit,cy,1\n1,deposit,ann,501\n"),
    ],
)
def test_an_id_that_was_used_otherwise_stops_the_file(store, name, rows):
    head = "id,type,account,amount\n"
    apply(store, head + "1,deposit,ann,500\n2,deposit,bob,5\n", name="first.csv")
    with suppress(BadFile):
        apply(store, head + rows, name=name)
    assert totals(store) == {"ann": 500, "bob": 5}


def test_a_name_may_come_every_day_with_new_ids(store):
    for number in range(3):
        apply(store, f"id,type,account,amount\n{number},deposit,a,5\n{number + 10},deposit,a,6\n")
    assert totals(store) == {"a": 33}


def test_another_id_column_does_not_apply_a_file_again(store):
    content = "Ref,Line,Amount\nx,1,5\n"
    apply(store, content, **IDS)
    for copy in (content, content.replace(",", ";")):
        with pytest.raises(BadFile, match="with other options"):
            apply(store, copy, name="copy.csv", **IDS | {"columns": {"id": "Line"}})


@pytest.mark.parametrize(
    ("name", "content"), [("copy.csv", file(0)), ("file.csv", file(3))], ids=["rows", "name"]
)
def test_of_files_that_race_for_a_name_or_for_rows_one_is_applied(store, monkeypatch, name, content):
    start = memory.Memory.start

    def start_after_the_other(*arguments):
        monkeypatch.undo()
        apply(store, file(0), **BANK)
        return start(*arguments)

    monkeypatch.setattr(memory.Memory, "start", start_after_the_other)
    with suppress(BadFile):
        apply(store, content, name=name, **BANK)
    assert totals(store) == {"a": 500}
    assert apply(store, file(0), **BANK).counts()["replayed"] == 1
