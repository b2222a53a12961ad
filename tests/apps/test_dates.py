"""Dated figures, against a plain model and in the cases that need a rule."""

import io
import random
from collections import Counter
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pytest

from inturn import App, InvalidValue, Refused
from inturn.apps import LEDGER, Account, Leg, Order, Product, Transaction, app, intake, ledger, stock
from inturn.apps.keeping import sorting
from inturn.apps.stock.product_dates import last_days
from inturn.links import ToFunction
from inturn.testing import Sandbox
from tests.apps.conftest import halt, refusal

D = Decimal
DAYS = [date(2029, 12, 27) + timedelta(days=n) for n in range(12)]  # the sandbox starts on the sixth


def day(number):
    return date(2026, 1, number)


def random_ledger(system, dice, keys="abc"):
    """Runs random operations. Returns the model: a (day, key, change) for each movement, in the order made."""
    model, posts = [], {}
    system.ask(Account.open(keys[0], overdraft=D(30)))
    floors = Counter({keys[0]: 30})

    def attempt(message, when, moves):
        changes = [(to, amount) for _, to, amount in moves if to]
        changes += [(source, -amount) for source, _, amount in moves if source]
        after = Counter()
        for key, change in [*((key, change) for _, key, change in model), *changes]:
            after[key] += change
        fits = all(total >= -floors[key] for key, total in after.items())
        try:
            system.ask(message)
        except Refused as refused:
            assert (refused.code, fits) == ("insufficient_funds", False)
            return False
        assert fits
        model.extend((when or system.now.date(), key, change) for key, change in changes if change)
        return True

    def move():
        return *dice.sample([*keys, None], 2), D(dice.randrange(1, 4000)) / 100

    for number in range(40):
        system.advance(dice.choice((0, 0, 1, 40_000)))
        when, (source, to, amount), kind = dice.choice([*DAYS, None, None]), move(), dice.random()
        if kind < 0.2:
            moves = [move() for _ in range(dice.randint(1, 4))]
            if attempt(Transaction.post(str(number), [Leg(*each) for each in moves], date=when), when, moves):
                posts[str(number)] = when or system.now.date(), moves
        elif kind < 0.35 and posts:
            id, (posted_on, moves) = posts.popitem()
            back = [(to, source, amount * dice.randint(0, 2) / 2) for source, to, amount in moves]
            message = Transaction.reverse(id, [amount for *_, amount in back], date=when)
            if when and when < posted_on:
                assert refusal(system, message)[0] == "before_post"
            else:
                attempt(message, when or max(posted_on, system.now.date()), back)
        elif kind < 0.5 and source:
            system.send(Account.hold(source, str(number), amount))
            if system.state(Account, source).holds:
                message = Account.capture(source, str(number), amount / 2, to=to, date=when)
                attempt(message, when, [(source, to, amount / 2)])
        elif source and to:
            attempt(Account.transfer(source, to, amount, date=when), when, [(source, to, amount)])
        else:
            message = (Account.withdraw if source else Account.deposit)(source or to, amount, date=when)
            attempt(message, when, [(source, to, amount)])
    return model


@pytest.mark.parametrize("seed", range(12))
def test_every_dated_balance_and_statement_equals_a_plain_models(system, close_bookmarks, monkeypatch, seed):
    monkeypatch.setattr(sorting, "ROWS_IN_MEMORY", 7 if seed % 2 else 1000)
    dice = random.Random(seed)
    model = random_ledger(system, dice)
    assert [when for when, *_ in model] != sorted(when for when, *_ in model)
    for end in DAYS:
        due = {key: sum(change for when, its, change in model if its == key and when <= end) for key in "abc"}
        accounts = list(ledger.balances(system, as_of=end, unused=True))
        assert {account.key: account.balance for account in accounts} == due
        assert all(account.held >= 0 for account in accounts)
        trial = list(ledger.trial_balance(system, as_of=end))
        assert dict.fromkeys("abc", 0) | {row.account: row.balance for row in trial if row.account} == due
        assert [row.kind for row in trial if not row.account] in ([], ["outside"])
        assert sum(row.balance for row in trial) == 0
    since, until = sorted(dice.sample(DAYS, 2))
    for key in "abc":
        own = [(when, change) for when, its, change in model if its == key]
        for by, ordered in (("turn", own), ("date", sorted(own, key=lambda pair: pair[0]))):
            running = [(*line, sum(change for _, change in ordered[:n])) for n, line in enumerate(ordered, 1)]
            entries = list(ledger.history(system, key, since=since, until=until, by=by))
            found = [(entry.date, entry.change, entry.total) for entry in entries if entry.change]
            assert found == [line for line in running if since <= line[0] <= until]
            assert all(entry.held >= 0 for entry in entries)
    postings = list(ledger.journal(system, since=since, until=until))
    in_period = sorted(line for line in model if since <= line[0] <= until)
    assert sorted((each.date, each.account, each.change) for each in postings if each.account) == in_period
    assert "in_flight" not in {each.kind for each in postings}
    assert not any(sum(each.change for each in postings if each.entry == one.entry) for one in postings)
    assert ledger.audit(system).differences == []


class Shelves:
    """The rule for stock dates, in plain lists. Each key has a (day, operation, change) for each line, as entered."""

    def __init__(self, keys):
        self.lines = {key: [] for key in keys}

    def level(self, key, end=date.max):
        return sum(change for when, _, change in self.lines[key] if when <= end)

    def last(self, key, operation=None):
        return max((when for when, its, _ in self.lines[key] if operation in (None, its)), default=date.min)

    def apply(self, operation, key, to, amount, when, today):
        """Returns the codes of which a refusal must have one, or nothing if it is applied."""
        is_count = operation == "count"
        change = amount - self.level(key) if is_count else amount if operation == "arrive" else -amount
        barrier = self.last(key) if is_count else self.last(key, "count")
        codes = {
            "insufficient_stock": self.level(key) + change < 0,
            "before_movement" if is_count else "before_count": when and when < barrier,
            "date_ahead": when and is_count and when > today + timedelta(days=1),
        }
        if any(codes.values()):
            return [code for code in codes if codes[code]]
        self.lines[key].append((when or max(today, barrier), operation, change))
        if operation == "move":
            counted = self.last(to, "count")
            self.lines[to].append((max(when or today, counted), "credit", amount))
            if when and when < counted:
                self.lines[to].append((counted, "adjustment", -amount))
        return []


@pytest.mark.parametrize("seed", range(20))
def test_every_level_and_statement_equals_a_plain_models(system, close_bookmarks, seed):
    dice, keys = random.Random(seed), ["p|n", "p|s", "p|w"]
    model, start = Shelves(keys), system.now.date()
    for number in range(70):
        system.advance(dice.choice((0, 0, 40_000, 200_000)))
        (key, to), amount, today = dice.sample(keys, 2), D(dice.randint(1, 9)), system.now.date()
        when = dice.choice((None, *(today + timedelta(days=dice.randint(-5, 2)) for _ in range(2))))
        operation = dice.choice(("arrive", "arrive", "depart", "order_ship", "move", "move", "count"))
        if operation == "order_ship":
            message = Order.place(str(number), {key: amount}, date=when)
        else:
            message = getattr(Product, operation)(key, *[to] * (operation == "move"), amount, date=when)
        if codes := model.apply(operation, key, to, amount, when, today):
            assert refusal(system, message)[0] in codes
        else:
            system.ask(message)
        assert [system.state(Product, key).quantity for key in keys] == [model.level(key) for key in keys]
    for end in (start + timedelta(days=days) for days in range(-6, (system.now.date() - start).days + 4, 3)):
        due = {key: model.level(key, end) for key in keys}
        assert {each.key: each.quantity for each in stock.levels(system, as_of=end, unused=True)} == due
    for key in keys:
        ordered = sorted(model.lines[key], key=lambda line: line[0])
        running = [(*line, sum(change for *_, change in ordered[:n])) for n, line in enumerate(ordered, 1)]
        entries = [
            each
            for each in stock.history(system, key, newest_first=True, refusals=False)
            if each.operation != "order_reserve"
        ]
        assert [(each.date, each.operation, each.change, each.total) for each in entries[::-1]] == running
        # By date, too, every count leaves the level that was counted.
        assert all(each.total == each.amount for each in entries if each.operation == "count")
    found = stock.audit(system)
    assert found.differences == []
    assert found.totals["p"].adjusted == sum(each.change for each in stock.differences(system))


def test_a_move_that_a_count_has_included_is_not_added_again():
    heard = []
    with Sandbox(App(Product, links=[ToFunction("Feed", heard.append)]), links=True) as system:
        system.send_all(
            [Product.arrive("p|n", D(100), date=day(1)), Product.count("p|s", D(40), date=day(10))]
        )
        system.ask(Product.move("p|n", "p|s", D(40), date=day(5)), id="van-7")
        assert [each.quantity for each in stock.levels(system)] == [60, 40]
        lines = [
            (each.date, each.operation, each.change, each.total) for each in stock.history(system, "p|s")
        ]
        assert lines == [
            (day(10), "count", 40, 40),
            (day(10), "credit", 40, 80),
            (day(10), "adjustment", -40, 40),
        ]
        assert [each.name for each in stock.history(system, "p|s")] == ["", "van-7", "van-7"]
        system.drain()
    events = [(each.data["date"], each.data["operation"]) for each in heard if each.key == "p|s"]
    assert events == [(str(when), operation) for when, operation, *_ in lines]


def test_a_mistyped_year_blocks_nothing(system):
    today = system.now.date()
    assert refusal(system, Product.count("p", D(9), date=date(2030, 1, 3))) == (
        "date_ahead",
        {"latest": "2030-01-02"},
    )
    assert refusal(system, Product.arrive("p", D(9), date=date(2300, 1, 1)))[0] == "date_ahead"
    last_week = date(2030, 12, 27)  # with the new year's number
    assert refusal(system, Product.arrive("p", D(9), date=last_week))[0] == "date_ahead"
    system.ask(Product.count("p", D(9)))
    assert system.ask(Product.depart("p", D(1), date=today)) == 8


@pytest.mark.parametrize(
    ("actor", "message"),
    [
        (Account, Account.transfer("a", "b", Decimal(1))),
        (Account, Transaction.post("t", [Leg("a", "c", D(1)), Leg("b", "c", D(1))], timeout=10**6)),
        (Product, Order.place("o", {"a": D(1), "b": D(1)}, timeout=10**6)),
    ],
    ids=["transfer", "transaction", "order"],
)
def test_all_parts_of_an_operation_have_the_day_of_its_first_turn(break_key, monkeypatch, actor, message):
    module, add = (ledger, Account.deposit) if actor is Account else (stock, Product.arrive)
    with Sandbox(app, start=datetime(2030, 1, 31, 23, tzinfo=UTC), raise_errors=False) as system:
        system.send_all(add(key, D(5)) for key in "ab")
        break_key("_book", "b")
        halt(system, add("b", D(0)))
        system.send(message)
        system.advance(7200)
        monkeypatch.undo()
        system.retry(actor, "b", "stuck")
        moved = [entry for key in "abc" for entry in module.history(system, key) if entry.change]
        assert {entry.at.month for entry in moved} == {1, 2}
        assert {entry.date for entry in moved} == {date(2030, 1, 31)}
        assert min(entry.held for key in "ab" for entry in module.history(system, key)) == 0


def test_what_was_held_on_a_day(system):
    system.send_all(
        [Account.deposit("a", D(9), date=day(1)), Account.hold("a", "h", D(5), expires_in=3 * 86400)]
    )
    system.ask(Account.capture("a", "h", D(1), keep_rest=True, date=day(2)))
    system.advance(86400)
    system.ask(Account.capture("a", "h", D(1), keep_rest=True))
    system.advance(9 * 86400)
    days = [day(1), day(2), *DAYS[5:9]]
    figures = [(each.balance, each.held) for end in days for each in ledger.balances(system, as_of=end)]
    assert figures == [(9, 0), (8, 0), (8, 4), (7, 3), (7, 3), (7, 0)]
    assert [entry.held for entry in ledger.history(system, "a")] == [0, 0, 4, 3, 0]
    assert list(ledger.balances(system, as_of=date(2025, 1, 1))) == []


def test_a_shipment_and_an_order_are_movements(system):
    system.send_all([Product.arrive("p", D(9), date=day(1)), Product.reserve("p", "r", D(1))])
    assert system.ask(Product.count("p", D(8), date=day(5))) == -1
    counted = {"counted_on": "2026-01-05"}
    assert refusal(system, Product.ship("p", "r", date=day(4))) == ("before_count", counted)
    assert refusal(system, Order.place("o", {"p": D(1)}, date=day(4)))[0] == "before_count"
    system.ask(Order.reserve("later", {"p": D(1)}))
    assert refusal(system, Order.ship("later", date=day(4))) == ("before_count", counted | {"line": "p"})
    system.ask(Order.ship("later"))
    assert refusal(system, Product.count("p", D(8), date=day(6))) == (
        "before_movement",
        {"moved_on": "2030-01-01"},
    )
    assert last_days(system, "p") == (date(2030, 1, 1), day(5))
    assert system.ask(Product.count("p", D(7))) == 0
    assert last_days(system, "p") == (date(2030, 1, 1), date(2030, 1, 1))
    system.ask(Product.count("p", D(7), date=date(2030, 1, 2)))
    assert last_days(system, "p") == (None, date(2030, 1, 2))


def test_a_reversal_is_never_dated_before_its_post(system):
    system.ask(Transaction.post("t", [Leg(None, "a", D(5))], date=DAYS[9]))
    posted = {"posted_on": DAYS[9].isoformat()}
    assert refusal(system, Transaction.reverse("t", date=DAYS[8])) == ("before_post", posted)
    system.ask(Transaction.reverse("t", [D(1)], date=DAYS[9]))
    system.ask(Transaction.reverse("t", [D(1)]))  # today is earlier still
    assert [each.balance for end in DAYS[8:10] for each in ledger.balances(system, as_of=end)] == [3]


@pytest.mark.parametrize("is_released", [False, True])
def test_a_shipment_that_a_count_has_included_is_refused_whole(system, is_released):
    system.send_all(Product.arrive(key, D(20), date=day(1)) for key in "ab")
    system.ask(Order.reserve("o", {"a": D(5), "b": D(5)}))
    system.ask(Product.count("b", D(15), date=day(5)))
    system.send_all([Order.ship("o", date=day(4)), *[Order.release("o")] * is_released])
    held = 0 if is_released else 5
    assert [(each.quantity, each.reserved) for each in stock.levels(system)] == [(20, held), (15, held)]
    assert system.ask(Product.count("a", D(20), date=day(5))) == 0
    if not is_released:
        system.ask(Order.ship("o", date=day(5)))
        assert system.state(Order, "o").status == "shipped"
        assert system.ask(Product.count("a", D(15), date=day(6))) == 0
    assert stock.audit(system).differences == []


@pytest.mark.parametrize("is_late", [False, True])
@pytest.mark.parametrize("in_parts", [False, True])
def test_a_count_between_the_check_and_the_shipment_is_not_taken_from_again(
    patient, break_key, monkeypatch, in_parts, is_late
):
    lines = {"a": D(5), "b": D(5)}
    patient.send_all(Product.arrive(key, D(20), date=day(1)) for key in lines)
    if in_parts:
        patient.ask(Order.reserve("o", lines))
    break_key("_book", "b")
    halt(patient, Product.arrive("b", D(0), date=day(1)))
    patient.send(Order.ship("o", date=day(4)) if in_parts else Order.place("o", lines, date=day(4)))
    assert patient.ask(Product.count("a", D(15), date=day(5))) == -5
    assert stock.audit(patient).differences == []
    patient.advance(600 * is_late)
    monkeypatch.undo()
    patient.retry(Product, "b", "stuck")
    assert [each.quantity for each in stock.levels(patient)] == [15, 20 if is_late else 15]
    assert stock.audit(patient).differences == []


@pytest.mark.parametrize("by", ["date", "turn"])
@pytest.mark.parametrize("newest_first", [False, True])
def test_a_statement_continues_from_a_position(system, close_bookmarks, by, newest_first):
    random_ledger(system, random.Random(1))
    whole = list(ledger.history(system, "b", by=by))
    assert {entry.status for entry in whole} == {"applied", "refused"}
    assert list(ledger.history(system, "b", by=by, refusals=False)) == [
        e for e in whole if e.status == "applied"
    ]
    whole = whole[::-1] if newest_first else whole
    for n in range(0, len(whole), 5):
        rest = ledger.history(system, "b", by=by, newest_first=newest_first, after=whole[n].position)
        assert list(rest) == whole[n + 1 :]


@pytest.mark.parametrize(
    "options", [{"after": "x"}, {"by": "id"}, {"since": "2026-01-01"}, {"until": datetime.max}]
)
def test_a_mistake_in_asking_for_a_statement_is_named(system, options):
    with pytest.raises(InvalidValue):
        ledger.history(system, "a", **options)


@pytest.mark.parametrize("dry_run", [True, False])
def test_a_dry_run_judges_a_hold_by_the_clock_of_the_store(dry_run):
    with Sandbox(app, start=datetime(2020, 1, 1, tzinfo=UTC)) as system:
        system.send_all([Account.deposit("a", D(9)), Account.hold("a", "h", D(5), expires_in=60)])
        file = io.BytesIO(b"id,type,account,amount\n1,withdrawal,a,6\n")
        result = intake.apply_file(system, LEDGER, file, intake.Options(dry_run=dry_run, allow_refusals=True))
        assert [reason for *_, reason in result.lines()] == ["insufficient_funds"]
