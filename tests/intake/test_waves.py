"""The waves of a first run, which are planned from the stored totals."""

import random
from collections import Counter
from decimal import Decimal
from itertools import pairwise

import pytest

from inturn.apps import LEDGER, STOCK, Account, Product
from inturn.apps.intake import admit
from inturn.apps.intake import apply as applying
from inturn.apps.intake.foresee import foreseen_waves
from inturn.apps.intake.memory import Memory
from inturn.apps.intake.vocabulary import Effect
from tests.intake.helpers import apply, plan

HEAD = "type,account,to,amount\n"


def outcomes(rows, waves, start, floors, chance=None):
    """Run each wave's rows by key in order. With `chance`, keys take turns at random and credits are delayed."""
    totals, refused = Counter(start), set()
    for wave in waves:
        queues = {}
        for row in wave:
            queues.setdefault(rows.keys[row], []).append(row)
        while queues:
            name = chance.choice(list(queues)) if chance else next(iter(queues))
            row = queues[name].pop(0)
            if not queues[name]:
                del queues[name]
            key, effect, amount = rows.keys[row], rows.effects[row], Decimal(rows.amounts[row])
            if isinstance(name, int):
                totals[rows.targets[row]] += amount
            elif effect is Effect.CREDIT:
                totals[key] += amount
            elif (amount if effect is Effect.COUNT else totals[key] - amount) < floors[key]:
                refused.add(row)
            else:
                totals[key] = amount if effect is Effect.COUNT else totals[key] - amount
                queues |= {row: [row]} if effect is Effect.TRANSFER else {}
    return refused, totals


@pytest.mark.parametrize("vocabulary", [LEDGER, STOCK], ids=["ledger", "stock"])
def test_any_order_within_a_wave_gives_the_outcomes_of_one_by_one(store, vocabulary):
    is_stock, names = vocabulary is STOCK, "abcde"
    keys = {name: f"x|{name}" if is_stock else name for name in names}
    add, hold = (Product.arrive, Product.reserve) if is_stock else (Account.deposit, Account.hold)
    start, floors = dict(zip(keys.values(), (0, 4, 9, 9, 30), strict=True)), Counter()
    for key, amount in start.items():
        store.ask(add(key, Decimal(amount)))
    store.ask(hold(keys["c"], "kept", Decimal(5)))
    store.ask(hold(keys["d"], "expiring", Decimal(5), expires_in=3600))
    floors[keys["c"]] = 5
    if not is_stock:
        store.ask(Account.open("a", overdraft=Decimal(6)))
        floors["a"] = -6
    kinds, saved = list(vocabulary.kinds), 0
    for seed in range(300):
        chance = random.Random(seed)
        floors[keys["d"]] = chance.choice((0, 5))  # the hold may have expired by the time of the run
        lines = []
        for kind in chance.choices(kinds, (2, 2, 9, 1)[: len(kinds)], k=chance.randint(3, 25)):
            source, target = chance.sample(names if seed % 2 else "abce", 2)
            lines.append(
                f"{kind},{'x,' * is_stock}{source},{target * (kind == kinds[2])},{chance.randint(0, 8)}\n"
            )
        planned = plan(
            ("type,sku,location,to,qty\n" if is_stock else HEAD) + "".join(lines),
            vocabulary,
            order="file",
            keep_rows=list(range(1, len(lines) + 1)),
        )
        sequence, ends = foreseen_waves(store, planned)
        waves = [sequence[one:other] for one, other in pairwise([0, *ends])]
        right = outcomes(planned.rows, [[row] for row in range(len(lines))], start, floors)
        for _ in range(4):
            assert outcomes(planned.rows, waves, start, floors, chance) == right, seed
        assert len(ends) <= len(planned.wave_ends)
        saved += len(planned.wave_ends) - len(ends)
    assert saved > 100


@pytest.fixture
def waves(monkeypatch):
    """How many waves each run had, on a store where each costs a wait."""
    counted, send = [], applying.Run.send
    monkeypatch.setattr(admit, "has_cheap_waves", lambda system: False)
    monkeypatch.setattr(applying.Run, "send", lambda run: (counted.append(len(run.wave_ends)), send(run)))
    return counted


def transfers(count, accounts):
    chance = random.Random(1)
    pairs = (chance.sample(range(accounts), 2) for _ in range(count))
    return "".join(f"transfer,{one},{other},{chance.randint(1, 100)}\n" for one, other in pairs)


def test_transfers_among_well_funded_accounts_take_one_wave(store, waves):
    store.send_all(Account.deposit(str(number), Decimal(100_000)) for number in range(50))
    store.drain()
    content = HEAD + transfers(5_000, 50)
    assert apply(store, content).counts()["applied"] == 5_000
    assert waves == [1] and len(plan(content).wave_ends) > 300


def test_of_two_runs_at_once_only_the_first_to_claim_foresees_outcomes(store, waves, monkeypatch):
    content = HEAD + "".join(f"deposit,{number},,9999\n" for number in range(3)) + transfers(20, 3)
    claim = Memory.start

    def claim_second(*arguments):
        claim(*arguments)  # the other run
        return claim(*arguments)

    monkeypatch.setattr(Memory, "start", claim_second)
    assert apply(store, content).ok
    assert waves == [len(plan(content).wave_ends)] != [1]


def test_the_totals_are_read_before_another_run_can_change_them(store, waves, monkeypatch):
    content = "id,type,account,to,amount\n1,deposit,a,,10\n2,transfer,a,b,10\n3,transfer,b,c,10\n"
    claim = Memory.start

    def claim_and_be_overtaken(*arguments):
        is_first = claim(*arguments)
        store.ask(Account.deposit("a", Decimal(10)), id="1")
        store.send(Account.transfer("a", "b", Decimal(10)), id="2").settled()
        return is_first

    monkeypatch.setattr(Memory, "start", claim_and_be_overtaken)
    assert apply(store, content).ok
    assert waves == [2]  # with the later totals, row 3 would seem not to need the credit of row 2


def test_only_the_first_run_foresees_outcomes(store, waves):
    content = HEAD + "".join(f"deposit,{number},,9999\n" for number in range(3)) + transfers(20, 3)

    def crash(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        apply(store, content, progress=crash)
    assert apply(store, content).ok
    assert waves == [1, len(plan(content).wave_ends)]
