import io
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from decimal import Decimal

import pytest

from inturn import Actor, App, handler
from inturn.apps import LEDGER, Account, app
from inturn.apps.intake import ACTORS, BadFile, Total, apply_file
from inturn.apps.intake import apply as applying
from inturn.toolkit import write_csv
from tests.intake.helpers import apply, plan, statuses

HEAD = "type,account,to,amount\n"
MARCH = HEAD + "deposit,a,,10\ndeposit,a,,10\nwithdrawal,a,,5\nwithdrawal,a,,99\n"
CHAIN = (
    HEAD + "deposit,k0,,5\n" + "".join(f"transfer,k{n},k{n + 1},5\n" for n in range(6)) + "withdrawal,k0,,1\n"
)


def balances(system):
    return {account.key: account.balance for account in system.states(Account) if account.balance}


def counts(result):
    return {name: count for name, count in result.counts().items() if count}


def test_the_report_and_the_totals(store):
    content = (
        "id,type,account,amount,currency\n=1+1,withdrawal,a,3,EUR\n2,deposit,a,5.50,EUR\n3,withdrawal,a,4,EUR\n"
        "4,memo,a,1,EUR\n5,deposit,a,x,EUR\n\n6,deposit,a,7,USD\n"
    )
    result = apply(store, content, kinds={"memo": "skip"}, skip_invalid=True, allow_refusals=True)
    result.write_report(report := io.StringIO())
    assert report.getvalue() == (
        "row,id,status,reason\n1,'=1+1,applied,\n2,2,applied,\n3,3,refused,insufficient_funds\n"
        '4,4,skipped,"the kind ""memo"" is passed over"\n5,5,invalid,"column ""amount"": ""x"" is not a number"\n'
        "6,6,applied,\n"
    )
    assert result.ok
    assert result.totals == [
        Total("deposit", "EUR", 1, Decimal("5.5"), 1, Decimal("5.5")),
        Total("withdrawal", "EUR", 2, 7, 1, 3),
        Total("deposit", "USD", 1, 7, 1, 7),
    ]


def test_formulas_stay_text_and_negative_numbers_stay_numbers():
    write_csv(
        out := io.StringIO(),
        ["h"],
        [[cell] for cell in ("=A1", " +1", "-1+1", "@x", "\tx", "a\r=b", "-1.5", -2)],
    )
    assert out.getvalue() == "h\n'=A1\n' +1\n'-1+1\n'@x\n'\tx\n\"a\r=b\"\n-1.5\n-2\n"


def test_only_cells_that_need_quotes_get_them():
    rows = [
        [1, "a-b", None, ""],
        ["a,b", "c"],
        ["a", "-b"],
        ["a", 'b"'],
        ["a\n"],
        [""],
        [Decimal("1.50"), -2],
    ]
    write_csv(out := io.StringIO(), ["h"], rows)
    assert out.getvalue() == 'h\n1,a-b,,\n"a,b",c\na,\'-b\na,"b"""\n"a\n"\n""\n1.50,-2\n'


def test_one_invalid_row_leaves_the_store_untouched(store):
    with pytest.raises(BadFile):
        apply(store, MARCH + "deposit,a,,x\n")
    assert [key for actor in app.actors for key in store.keys(actor)] == []


def test_a_second_run_replays_and_a_refusal_stands(store):
    assert counts(apply(store, MARCH)) == {"applied": 3, "refused": 1}
    store.ask(Account.deposit("a", Decimal(1000)))
    resaved = HEAD + "withdrawal,a,,99.00\nwithdrawal,a,,5.0\ndeposit,a,,10\ndeposit,a,,10\n"
    for content in (MARCH, resaved):
        assert counts(apply(store, content)) == {"applied": 3, "refused": 1, "replayed": 4}
    assert balances(store) == {"a": 1015}


def test_a_known_name_with_other_rows(store):
    apply(store, MARCH)
    longer = MARCH + "deposit,a,,10\n"
    for dry_run in (True, False):
        with pytest.raises(BadFile, match=r"(?s)--amend.*--batch"):
            apply(store, longer, dry_run=dry_run)
    assert counts(apply(store, longer, amend=True)) == {"applied": 4, "refused": 1, "replayed": 4}
    assert apply(store, longer).counts()["replayed"] == 5
    assert balances(store) == {"a": 25}
    assert apply(store, longer, batch="again").counts()["replayed"] == 0
    assert balances(store) == {"a": 50}


def test_known_rows_under_a_new_name(store):
    apply(store, MARCH)
    for amend in (False, False, True):  # being turned away once opens no door
        with pytest.raises(BadFile, match=r"--batch file.csv "):
            apply(store, MARCH, name="file (1).csv", amend=amend)
    assert apply(store, MARCH, name="file (1).csv", batch="file.csv").counts()["replayed"] == 4
    assert [apply(store, MARCH, batch="April").counts()["replayed"] for _ in range(2)] == [0, 4]
    assert balances(store) == {"a": 30}


def test_a_file_that_was_turned_away_is_not_remembered(store):
    apply(store, MARCH)
    with pytest.raises(BadFile):
        apply(store, CHAIN)
    assert apply(store, CHAIN, name="chain.csv").ok


def test_of_copies_that_race_under_different_names_one_is_applied(store):
    with ThreadPoolExecutor(4) as pool:
        runs = [pool.submit(apply, store, MARCH, name=f"{n}.csv") for n in range(4)]
    assert sum(isinstance(run.exception(), BadFile) for run in runs) == 3
    assert balances(store) == {"a": 15}


def test_stored_ids_and_digests_never_change():
    planned = plan("date," + HEAD + "2026-03-02 10:00,transfer,a,b,1.50\n" * 2)
    assert list(planned.rows.ids) == [
        "02a46404209c1090e5ca723f9284fabd",
        "02a46404209c1090e5ca723f9284fabd-1",
    ]
    assert planned.rows_digest == "3c7ebbf308353e61e1bfe94631c6ca58"


def test_ids_of_the_files_own(store):
    first, other = (f"id,type,account,amount\n1,deposit,a,{amount}\n" for amount in (1, 2))
    apply(store, first)
    assert counts(apply(store, first, name="copy.csv")) == {"applied": 1, "replayed": 1}
    for dry_run in (True, False, False):
        with pytest.raises(BadFile, match='"1" with other values'):
            apply(store, other, dry_run=dry_run)
    assert [id for _, id, _, _ in apply(store, other, batch="B").lines()] == ["B:1"]
    assert balances(store) == {"a": 3}


def test_a_file_without_name_or_ids_needs_a_batch(store):
    with pytest.raises(BadFile, match="name or a batch"):
        apply_file(store, LEDGER, io.BytesIO(MARCH.encode()))


def test_a_dry_run_knows_replays_and_holds_and_writes_nothing(store):
    apply(store, MARCH)
    store.ask(Account.hold("a", "card", Decimal(6)))
    before = [
        (actor, key, store.describe(actor, key).turns) for actor in app.actors for key in store.keys(actor)
    ]
    result = apply(store, MARCH + "withdrawal,a,,10\nwithdrawal,a,,9\n", amend=True, dry_run=True)
    assert statuses(result)[4:] == ["refused", "applied"]
    assert result.counts()["replayed"] == 4
    assert before == [
        (actor, key, store.describe(actor, key).turns) for actor in app.actors for key in store.keys(actor)
    ]


@pytest.mark.parametrize(
    ("content", "runs"), [(CHAIN, 6), (HEAD + "deposit,a,,1\n" * 7, 3)], ids=["chain", "one wave"]
)
def test_a_run_that_is_always_told_to_stop_still_gets_to_a_whole_report(
    store, tmp_path, monkeypatch, content, runs
):
    monkeypatch.setattr(applying, "WAVE_ROWS", 3)
    results = [apply(store, content, should_stop=lambda: True)]
    while results[-1].stopped:
        assert not results[-1].ok
        results.append(apply(store, content, should_stop=lambda: True))
    with app.open(tmp_path / "undisturbed.db") as other:
        assert list(results[-1].lines()) == list(apply(other, content).lines())
        assert balances(store) == balances(other)
    assert len(results) == runs


def test_a_run_that_breaks_has_recorded_its_place(store, monkeypatch):
    monkeypatch.setattr(applying, "RECORD_SECONDS", 0)

    def crash(done, total):
        if done > 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        apply(store, CHAIN, progress=crash)
    seen = []
    apply(store, CHAIN, progress=lambda *place: seen.append(place))
    assert (seen[0], seen[-1]) == ((4, 8), (8, 8))
    assert balances(store) == {"k6": 5}


def test_an_app_without_file_intake_applies_no_row(tmp_path):
    with App(Account).open(tmp_path / "store.db") as store:
        with pytest.raises(BadFile, match="ACTORS"):
            apply(store, "id,type,account,amount\n1,deposit,a,5\n")
        assert list(store.keys(Account)) == []


def test_after_a_failure_nothing_more_is_sent_until_it_is_mended(tmp_path):
    broken = {"k2"}

    class Fragile(Actor, max_attempts=1, on_failure="halt"):
        @handler
        def take(self) -> None:
            if self.key in broken:
                raise RuntimeError("no disk")

    vocabulary = replace(LEDGER, message=lambda effect, key, *_: Fragile.take(key))
    with App(Fragile, *ACTORS).open(tmp_path / "store.db") as store:
        result = apply(store, CHAIN, vocabulary)
        reasons = [reason for *_, reason in result.lines()]
        assert statuses(result) == ["applied"] * 3 + ["failed"] * 4 + ["applied"]
        assert ("no disk" in reasons[3], reasons[4], result.ok) == (
            True,
            "not sent: an earlier row failed",
            False,
        )
        assert list(store.keys(Fragile)) == ["k0", "k1", "k2"]
        broken.clear()
        store.retry(Fragile, "k2", list(result.lines())[3][1]).result()
        assert counts(apply(store, CHAIN, vocabulary)) == {"applied": 8, "replayed": 5}
