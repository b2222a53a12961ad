"""`undo` and `--retry-refused`."""

import datetime
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from inturn import App
from inturn.apps import STOCK, Account, Product, ledger, stock
from inturn.apps.intake import ACTORS, BadFile
from inturn.apps.intake import apply as applying
from inturn.apps.intake.attempts import undo_id
from inturn.apps.intake.row_ids import attempt_id
from tests.intake.helpers import apply, statuses, totals, undo
from tests.intake.test_command import inturn

HEAD = "type,account,to,amount\n"
CHAIN = HEAD + "deposit,a,,10\ntransfer,a,b,10\ntransfer,b,c,7\nwithdrawal,c,,2\nwithdrawal,c,,99\n"
AFTER = {"b": 3, "c": 5}


def with_ids(content):
    header, *rows = content.splitlines()
    return f"id,{header}\n" + "".join(f"{number},{row}\n" for number, row in enumerate(rows))


@pytest.mark.parametrize("content", [CHAIN, with_ids(CHAIN)], ids=["no ids", "ids"])
def test_a_file_is_undone_once_and_then_applies_anew(store, content):
    for _ in range(2):
        assert apply(store, content).counts()["applied"] == 4
        assert apply(store, content).counts()["replayed"] == 5
        foretold = undo(store, content, dry_run=True)
        assert totals(store) == AFTER
        result = undo(store, content)
        assert statuses(result) == statuses(foretold) == ["applied"] * 4 + ["skipped"]
        assert undo(store, content).counts()["replayed"] == 4
        assert totals(store) == {}
    assert ledger.audit(store).ok


def test_stored_ids_never_change():
    assert (attempt_id("7", 0), attempt_id("7", 2)[32:], undo_id("7", 1, 0)[32:]) == (
        "7",
        "-try2",
        "-undo1.0",
    )
    assert undo_id("7", 0, 0)[:32] == attempt_id("7", 1)[:32] == "9e287f590d2dcbbf387bfb70928e621d"


@pytest.mark.parametrize("form", [str, with_ids])
def test_a_corrected_file_follows_an_undo_and_a_late_undo_leaves_it_alone(store, form):
    wrong, right = (form(HEAD + f"deposit,a,,100\ntransfer,a,{to}\n") for to in ("b,70", "c,7"))
    apply(store, wrong)
    undo(store, wrong)
    assert statuses(apply(store, right)) == ["applied"] * 2
    undo(store, wrong)
    assert totals(store) == {"a": 93, "c": 7}
    undo(store, right)
    assert totals(store) == {}


def test_rows_that_another_file_applied_are_not_undone(store):
    first, second = (HEAD + "deposit,a,,1\n" * count for count in (2, 3))
    apply(store, with_ids(first), name="first.csv")
    apply(store, with_ids(second))
    assert statuses(undo(store, with_ids(second))) == ["skipped", "skipped", "applied"]
    apply(store, first.replace(",a,", ",b,"))
    apply(store, second.replace(",a,", ",b,"), amend=True)
    undo(store, second.replace(",a,", ",b,"))
    assert apply(store, first.replace(",a,", ",b,")).counts()["replayed"] == 2
    assert totals(store) == {"a": 2, "b": 2}


def test_an_undo_that_is_refused_can_be_finished_later(store):
    content = HEAD + "deposit,a,,10\ndeposit,b,,1\n"
    apply(store, content)
    store.ask(Account.withdraw("a", Decimal(4)))
    for _ in range(2):
        result = undo(store, content)
        assert statuses(result) == ["refused", "applied"] and "could not be taken back" in result.warnings[0]
    store.ask(Account.deposit("a", Decimal(5)))
    assert statuses(undo(store, content)) == ["applied"] * 2
    assert totals(store) == {"a": 1}


def test_the_store_remembers_the_options_and_an_opening_balance_is_undone_too(store):
    content = "Date,Amount,B\n2026-01-01,1,{}\n"
    options = {
        "set": {"account": "a"},
        "positive": "deposit",
        "columns": {"balance": "B"},
        "opening_balance": True,
    }
    apply(store, content.format(11), **options)
    with pytest.raises(BadFile, match=r"(?s)nothing was undone.*--set account=a"):
        undo(store, content.format(11), **options | {"set": {"account": "b"}})
    assert statuses(undo(store, content.format(11), name="copy.csv")) == ["applied"] * 2
    assert totals(store) == {}
    apply(store, content.format(21), **options)
    assert totals(store) == {"a": 21}


def test_a_file_that_was_never_applied_is_not_undone(store):
    apply(store, with_ids(CHAIN))
    for content in (CHAIN, with_ids(HEAD + "deposit,a,,10\n")):
        with pytest.raises(BadFile, match="nothing was undone"):
            undo(store, content)


def test_a_count_is_undone_by_its_adjustment_and_its_date_is_forgotten(store):
    head = "date,type,sku,location,to,qty\n"
    store.ask(Product.arrive("x|a", Decimal(4), date=datetime.date(2026, 1, 1)))
    wrong = (
        head
        + "2026-01-05,arrival,x,a,,6\n2026-01-06,move,x,a,b,2\n2026-01-09,count,x,a,,70\n2026-01-12,departure,x,a,,1\n"
    )
    apply(store, wrong, STOCK)
    store.ask(Product.arrive("x|a", Decimal(100), date=datetime.date(2026, 1, 9)))
    assert (
        statuses(undo(store, wrong, STOCK, dry_run=True))
        == statuses(undo(store, wrong, STOCK))
        == ["applied"] * 4
    )
    assert totals(store) == {"x|a": 104}
    assert statuses(apply(store, wrong.replace("70", "7"), STOCK, keep_rows=[3])) == ["applied"] * 4
    assert totals(store) == {"x|a": 6, "x|b": 2}
    assert stock.audit(store).ok


def test_a_movement_is_not_undone_behind_a_later_count(store):
    sale = "date,type,sku,qty\n2026-01-05,arrival,x,6\n"
    apply(store, sale, STOCK)
    store.ask(Product.count("x", Decimal(9), date=datetime.date(2026, 2, 1)))
    assert [line[2:] for line in undo(store, sale, STOCK).lines()] == [("refused", "before_count")]


def test_a_refused_row_is_retried_until_it_has_taken_effect_once(store):
    apply(store, CHAIN)
    assert statuses(apply(store, CHAIN, retry_refused=True))[-1] == "refused"
    store.ask(Account.deposit("c", Decimal(1000)))
    assert statuses(apply(store, CHAIN))[-1] == "refused"
    assert statuses(apply(store, CHAIN, retry_refused=True, dry_run=True))[-1] == "applied"
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: apply(store, CHAIN, retry_refused=True), range(4)))
    assert statuses(apply(store, CHAIN)) == ["applied"] * 5
    assert totals(store) == {"b": 3, "c": 906}
    undo(store, CHAIN)
    assert totals(store) == {"c": 1000}


def test_a_retry_that_is_always_told_to_stop_comes_to_an_end(store, monkeypatch):
    monkeypatch.setattr(applying, "WAVE_ROWS", 2)
    content = HEAD + "withdrawal,a,,1\n" * 6
    apply(store, content, allow_refusals=True)
    stopped = [apply(store, content, retry_refused=True, should_stop=lambda: True).stopped for _ in range(3)]
    assert (stopped, store.describe(Account, "a").turns) == ([True, True, False], 12)


def test_a_row_that_an_operator_skipped_is_never_retried(tmp_path):
    broken = [True]

    class Fragile(Account, name="Account", max_attempts=1):
        def check_debit(self, amount, now):
            assert not broken

    content = HEAD + "deposit,a,,5\nwithdrawal,a,,2\n"
    with App(Fragile, *ACTORS).open(tmp_path / "s.db") as store:
        id = list(apply(store, content).lines())[1][1]
        assert statuses(undo(store, content, dry_run=True))[1] == "failed"
        store.skip(Account, "a", id)
        store.drain()
        broken.clear()
        assert list(apply(store, content, retry_refused=True).lines())[1][2:] == ("refused", "skipped")
        assert store.state(Account, "a").balance == 5


def test_the_command(tmp_path):
    (file := tmp_path / "f.csv").write_text("Amount\n5\n")
    store = ["--store", tmp_path / "s.db"]
    assert inturn("ledger", "undo", file, *store).exit_code == 2
    inturn("ledger", "apply", file, "--set", "account=a", "--type", "deposit", *store)
    assert "It would be: 1 undone." in inturn("ledger", "undo", file, "--dry-run", *store).stdout
    done = inturn("ledger", "undo", file, "--report", tmp_path / "r.csv", *store)
    assert (done.exit_code, done.stdout.splitlines()[-1]) == (0, "1 undone.")
    assert "-undo0.0,applied" in (tmp_path / "r.csv").read_text()
