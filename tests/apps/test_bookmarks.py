"""Recent figures come from recent turns, and equal those of the whole history."""

import datetime as dt
import random
import sqlite3
from contextlib import ExitStack, closing
from decimal import Decimal
from itertools import islice

import pytest

from inturn import App, handler
from inturn.apps import Account, Leg, Transaction, app, ledger
from inturn.apps.keeping import keeper, reading
from inturn.apps.keeping.tally import Tally
from inturn.moving import export_store, import_store
from inturn.testing import Sandbox
from tests.simulation.stage import Stage

D = Decimal
DAY = dt.timedelta(days=1)


@pytest.fixture
def followed(monkeypatch):
    """The turns that have been read."""
    turns, follow = [], Tally.follow
    monkeypatch.setattr(Tally, "follow", lambda self, each: turns.append(each.turn) or follow(self, each))
    return turns


class Busy(Account, name="Account"):
    @handler
    def several(self, name: str, date: dt.date | None) -> None:
        self.deposit(D(3), date=date)
        self.hold(name, D(2))
        self.capture(name, D(1), keep_rest=True)


def random_message(dice, number, today, has_holds):
    when = dice.choice((None, None, today - dice.randint(0, 6) * DAY, today - dice.randint(-3, 40) * DAY))
    amount, name = D(dice.randint(1, 9)), str(number - dice.randint(1, 15))
    plain = [
        *[Account.deposit("a", amount, date=when)] * 2,
        Account.withdraw("a", amount * dice.choice((1, 100)), date=when),
        Account.transfer("b", "a", amount, date=when),
        Transaction.post(str(number), [Leg("a", "b", amount), Leg(dice.choice("bz"), "a", D(1))], date=when),
    ]
    holds = [
        *[Account.hold("a", str(number), amount, expires_in=dice.choice((None, 4 * DAY, 20 * DAY)))] * 2,
        Account.capture("a", name, dice.choice((None, D(1))), keep_rest=dice.random() < 0.5, date=when),
        Account.capture("a", name, D(1), keep_rest=True),
        Account.release("a", name),
        Busy.several("a", str(number), when),
    ]
    return dice.choice(plain + holds * has_holds)


@pytest.mark.parametrize("seed", range(10))
def test_recent_figures_equal_those_of_the_whole_history(close_bookmarks, monkeypatch, followed, seed):
    dice = random.Random(seed)
    with Sandbox(App(Busy, Transaction)) as system:
        system.ask(Account.open("b", overdraft=None))
        for number in range(90):
            system.advance(dice.choice((0, 1, 90_000, 200_000)))
            system.send(random_message(dice, number, system.now.date(), seed % 3 > 0))
        today = system.now.date()
        days = [today - n * DAY for n in (0, 2, 9, 30)] + [dt.date(2030, n, 1) - DAY for n in (2, 3, 4)]
        positions = [None, *(each.position for each in ledger.history(system, "a"))][::-23]
        asked = [
            {"by": by, "newest_first": newest, "after": after, "since": since, "until": until}
            for by in ("date", "turn")
            for newest in (False, True)
            for after, since, until in zip(
                [None, None, *positions],
                dice.sample([*days, None], 4),
                [None, days[1], None, None],
                strict=False,
            )
        ]

        def figures():
            followed.clear()
            states = [each for end in days for each in ledger.balances(system, "a", as_of=end)]
            balances = [(each.balance, each.holds, each.in_transactions) for each in states]
            statements = [list(ledger.history(system, "a", **options)) for options in asked]
            return followed.count(1), balances, statements, list(ledger.journal(system, since=days[1]))

        assert ledger.audit(system).differences == []
        whole_reads, *quick = figures()
        monkeypatch.setattr(reading, "_bookmarks", lambda status: [])
        all_reads, *whole = figures()
        assert quick == whole
        assert whole_reads < all_reads


def test_the_newest_page_and_the_last_months_end_read_few_turns(system, followed):
    days = [dt.date(2029, 10, 1) + n // 12 * DAY - (n % 50 == 49) * 3 * DAY for n in range(1000)]
    system.send_all(Account.deposit("a", D(1), date=when) for when in days)
    page = list(islice(ledger.history(system, "a", newest_first=True), 50))
    assert [each.total for each in page] == list(range(1000, 950, -1))
    assert len(followed) <= 150
    followed.clear()
    end = dt.date(2029, 11, 30)
    assert [each.balance for each in ledger.balances(system, as_of=end)] == [
        sum(when <= end for when in days)
    ]
    assert followed == []


def test_a_refusal_among_back_dated_lines_keeps_its_place(system, close_bookmarks):
    system.send(Account.deposit("a", D(1), date=dt.date(2020, 1, 1)))
    system.send(Account.withdraw("a", D(9)), id="refused")
    system.send_all(Account.deposit("a", D(1), date=dt.date(2020, 1, 1)) for _ in range(30))
    assert next(ledger.history(system, "a", newest_first=True)).id == "refused"


@pytest.mark.parametrize("place", ["archive", "stack", "postgres"])
def test_bookmarks_work_in_a_copy_and_on_every_engine(request, tmp_path, close_bookmarks, followed, place):
    def fill(system):
        system.ask(Account.deposit("b", D(20)))
        system.ask(Account.deposit("a", D(5)))
        system.ask(Account.hold("a", "h", D(5)))
        system.send_all(Account.transfer("b", "a", D(1)) for _ in range(20))
        system.drain()
        system.ask(Account.capture("a", "h"))

    with ExitStack() as stack:
        if place == "stack":
            stage = Stage(app)
            stack.callback(stage.loop.close)
            stage.let_run()
            fill(system := stage.system)
        elif place == "postgres":
            fill(system := stack.enter_context(app.open(request.getfixturevalue("postgres_url"))))
        else:
            with app.open(tmp_path / "old.db") as system:
                fill(system)
            export_store(tmp_path / "old.db", tmp_path / "archive")
            import_store(tmp_path / "new.db", tmp_path / "archive", unseal=True)
            system = stack.enter_context(app.open(tmp_path / "new.db"))
        page = islice(ledger.history(system, "a", newest_first=True), 2)
        assert [(each.change, each.total, each.held) for each in page] == [(-5, 20, 0), (1, 25, 5)]
        assert 1 not in followed


def forget_bookmarks(path):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE actors SET state=json_remove(state, '$.bookmarks')")


@pytest.mark.parametrize("is_too_long", [False, True])
def test_an_old_account_gives_the_same_figures_and_then_gets_bookmarks(
    tmp_path, close_bookmarks, followed, monkeypatch, is_too_long
):
    days = [dt.date(2020, 1, 25) + n * DAY for n in (14, *range(10))]

    def figures(system):
        (account,) = ledger.balances(system, as_of=dt.date(2020, 1, 31))
        return account.balance, list(ledger.history(system, "a", newest_first=True))

    with app.open(path := tmp_path / "s.db") as system:
        system.send_all(Account.deposit("a", D(1), date=when) for when in days)
        system.drain()
        before = figures(system)
    forget_bookmarks(path)
    if is_too_long:
        monkeypatch.setattr(keeper, "SECONDS_FOR_OLD_HISTORY", -1)
    with app.open(path) as system:
        followed.clear()
        assert ([each.balance for each in ledger.balances(system)], followed) == ([11], [])
        assert figures(system) == before
        for _ in range(9):
            system.ask(Account.deposit("a", D(1), date=days[-1]))
        assert next(ledger.history(system, "a", newest_first=True)).date == days[0]
        for _ in range(9):
            system.ask(Account.deposit("a", D(1), date=days[0]))
        followed.clear()
        assert next(ledger.history(system, "a", newest_first=True)).total == 29
        assert (1 in followed) == is_too_long
        assert ledger.audit(system).differences == []


@pytest.mark.parametrize("figure", [r"\"5\",\"0\"", r"\"2020-01-31\",\"5\""])
def test_the_audit_finds_a_wrong_bookmark(tmp_path, close_bookmarks, figure):
    with app.open(path := tmp_path / "s.db") as system:
        for month in (1, 2):
            system.ask(Account.deposit("a", D(5), date=dt.date(2020, month, 1)))
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE actors SET state=replace(state, ?, ?)", [figure, figure.replace("5", "6")])
    with app.open(path, run=False) as system:
        (difference,) = ledger.audit(system).differences
    assert "its bookmark at turn 2" in difference
