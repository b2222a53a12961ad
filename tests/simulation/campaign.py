"""The campaign: each seed picks one of these workloads, and runs it under faults of its own.

Beside the checks written here, `Simulation` checks the promises themselves at every commit.
"""

import io
from collections import Counter
from contextlib import suppress
from decimal import Decimal
from itertools import count

from inturn import InvalidValue, Refused, StoreError, Timeout, apps
from inturn.apps import LEDGER, Account, Order, Product, ledger, stock
from inturn.apps.intake import Options, apply_file
from inturn.testing import Faults, Simulation
from tests.simulation import actors
from tests.simulation.actors import ALWAYS, Diary, Log, Score, Shaky, Tally, outside

ROUGH = Faults(caller_errors=True)
PAUSES = (0, 0, 0, 0, 0.02, 1, 90)
# Within a delivery, around a redelivery, and beyond what the delay queue can hold.
DELAYS = (0.05, 1, 91, 1000)


def insist(action, *args, **kwargs):
    """Repeat a call that is safe to repeat, as a caller does when AWS fails it."""
    while True:
        with suppress(StoreError, Timeout):
            return action(*args, **kwargs)


def send_in_bursts(sim, system, pairs):
    while pairs:
        size = sim.random.choice((1, 1, 2, 5))
        insist(system.send_all, pairs[:size])
        pairs = pairs[size:]
        sim.sleep(sim.random.choice(PAUSES))


def done(system, cls, keys):
    return [receipt for key in keys for receipt in system.history(cls, key) if receipt.status == "done"]


def never_negative(keeper):
    assert 0 <= keeper.available <= keeper.total


def run_ledger(seed):
    """Transfers and holds from two callers, with expiries that race captures, and an audit in the midst."""
    sim, keys, ids = Simulation(apps.app, seed=seed, faults=ROUGH), "abc", count()
    random, ends = sim.random, []

    def operation():
        (key, to), amount = random.sample(keys, 2), Decimal(random.randint(1, 900)) / 100
        name = random.choice("hi")
        return f"op{next(ids)}", random.choice(
            [
                Account.withdraw(key, amount),
                *[Account.transfer(key, to, amount)] * 3,
                *[Account.hold(key, name, amount, expires_in=random.choice(DELAYS))] * 2,
                Account.capture(key, name, amount / 2, to=random.choice((to, None))),
                Account.release(key, name),
            ]
        )

    def caller(system):
        deposits = [(f"opening {key}", Account.deposit(key, Decimal(10))) for key in keys]  # both send these
        send_in_bursts(sim, system, deposits + [operation() for _ in range(7)])
        id, message = operation()
        with suppress(Refused):
            insist(system.ask, message, id=id)
        if random.random() < 0.2:
            with suppress(StoreError):
                assert ledger.audit(system).differences == []
        insist(system.drain, None)
        sim.sleep(max(DELAYS))
        ends.append(sim.now)

    def check(system):
        accounts = [system.state(Account, key) for key in keys]
        left = [r for r in done(system, Account, keys) if r.handler in ("withdraw", "capture")]
        taken_out = sum(receipt.args["amount"] for receipt in left if not receipt.args.get("to"))
        assert sum(account.balance for account in accounts) == 30 - taken_out
        assert not any(expiry <= max(ends) for account in accounts for _, expiry in account.holds.values())
        assert ledger.audit(system).differences == []

    sim.run(caller, caller, always={Account: never_negative}, check=check)
    return sim


def run_orders(seed):
    """Orders that compete for too little stock, against moves, reservations and their own time-outs."""
    sim, keys, ids = Simulation(apps.app, seed=seed, faults=ROUGH), ["bolt|n", "bolt|s", "nut|n"], count()
    random, numbers = sim.random, []

    def order():
        numbers.append(f"o{len(numbers)}")
        lines = {key: Decimal(random.randint(1, 4)) for key in random.sample(keys, random.randint(1, 3))}
        return "place", Order.place(numbers[-1], lines, timeout=random.choice(DELAYS[:3]) * 3)

    def other():
        quantity = Decimal(random.randint(1, 3))
        return f"op{next(ids)}", random.choice(
            [
                Product.move(*random.sample(keys[:2], 2), quantity),
                Product.reserve(random.choice(keys), "r", quantity, expires_in=random.choice(DELAYS)),
            ]
        )

    def buyer(system):
        arrivals = [("opening", Product.arrive(key, Decimal(5))) for key in keys]
        send_in_bursts(sim, system, [*arrivals, order(), other(), order()])
        sim.sleep(max(DELAYS))

    def check(system):
        orders = [system.state(Order, number) for number in numbers]
        products = [system.state(Product, key) for key in keys]
        assert {order.status for order in orders} <= {"shipped", "refused"}
        assert not any(product.ordered for product in products)
        for name, arrived in (("bolt", 10), ("nut", 5)):
            lines = [line for order in orders if order.status == "shipped" for line in order.lines.items()]
            shipped = sum(quantity for key, quantity in lines if key.startswith(name))
            assert (
                sum(product.quantity for product in products if product.product == name) == arrived - shipped
            )
        assert seed % 5 or stock.audit(system).differences == []

    sim.run(buyer, buyer, always={Product: never_negative}, check=check)
    return sim


class Interrupted(Exception):
    pass


def run_file(seed):
    """A file whose outcomes hang on timing, broken off and started again, against its rows one by one."""
    sim, keys = Simulation(apps.app, seed=seed, faults=ROUGH), "abc"
    random, order = sim.random, sim.random.choice(("file", "credits-first"))
    kinds = ["deposit"] * 2 + random.choices(("deposit", "withdrawal", "transfer"), (1, 2, 5), k=10)
    rows = [(kind, *random.sample(keys, 2), random.randint(1, 9)) for kind in kinds]
    text = "id,type,account,to,amount\n" + "".join(
        f"r{n},{kind},{key},{to if kind == 'transfer' else ''},{amount}\n"
        for n, (kind, key, to, amount) in enumerate(rows)
    )

    balances, statuses = Counter(), {}
    for n in sorted(range(len(rows)), key=lambda n: order == "credits-first" and kinds[n] != "deposit"):
        kind, key, to, amount = rows[n]
        statuses[f"r{n}"] = "applied" if kind == "deposit" or balances[key] >= amount else "refused"
        if statuses[f"r{n}"] == "applied":
            balances[key] += amount if kind == "deposit" else -amount
            balances[to] += amount if kind == "transfer" else 0

    def should_stop():
        if random.random() < 0.1:
            raise Interrupted
        return random.random() < 0.1

    def apply(system):
        while True:
            with suppress(Interrupted, StoreError, Timeout):
                file = io.BytesIO(text.encode())
                result = apply_file(
                    system, LEDGER, file, Options(order=order, allow_refusals=True), should_stop=should_stop
                )
                if result.ok and not result.stopped:
                    assert {id: status for _, id, status, _ in result.lines()} == statuses
                    return

    def check(system):
        assert [system.state(Account, key).balance for key in keys] == [balances[key] for key in keys]

    sim.run(*[apply] * random.choice((1, 1, 2)), always={Account: never_negative}, check=check)
    return sim


def operate(sim, system, senders_done):
    """Retry and skip dead letters, often in vain and against another operator, until none is left."""

    def one_round(may_skip):
        letters = insist(lambda: list(system.dead_letters()))
        for letter in letters:
            revive = system.skip if may_skip and sim.random.random() < 0.3 else system.retry
            with suppress(InvalidValue, StoreError, Timeout):
                revive(letter.type, letter.key, letter.id)
        return letters

    for pause in (1, sim.random.choice((1, 100))):
        sim.sleep(pause)
        one_round(may_skip=True)
    while not senders_done():
        sim.sleep(100)
    outside.fix()
    while True:
        sim.sleep(2 * max(DELAYS))
        insist(system.drain, None)
        sim.sleep(5)  # for the index
        if not one_round(may_skip=False):
            return


def run_failures(seed):
    """Turns that raise, hang or kill their Lambda, on keys that halt or go on, with operators at work."""
    sim, keys, ids = Simulation(actors.app, seed=seed, faults=ROUGH), "ab", count()
    random, cls, guilty, finished = sim.random, sim.random.choice((Log, Log, Diary)), set(), []
    outside.reset(sim._cloud.loop)

    def operation():
        line, key, to = f"l{next(ids)}", random.choice(keys), random.choice(keys)
        victim, fate = random.choice((line, f"{line}.0", f"{line} rang")), random.random()
        if fate < 0.25:
            outside.failing[victim] = random.choice((2, 4, ALWAYS))
            guilty.add(victim)
        elif fate < 0.28:
            outside.deadly.add(victim)
            guilty.add(victim)
        elif fate < 0.4:
            outside.failing[victim] = 1
        elif fate < 0.45:
            outside.slow[victim] = random.choice((29, 45, 100))
        return line, random.choice(
            [
                random.choice((cls.write, cls.pay, cls.block))(key, line),
                *[cls.tell(key, line, to, random.randint(1, 2))] * 2,
                cls.ask(key, line, to),
                cls.remind(key, line, "alarm", random.choice(DELAYS), to),
                cls.forget(key, line, "alarm"),
            ]
        )

    def sender(system):
        send_in_bursts(sim, system, [operation() for _ in range(10)])
        sim.sleep(random.choice((0, 800)))  # time for a killer to be found
        finished.append(True)

    def operator(system):
        operate(sim, system, lambda: finished)

    def check(system):
        for key in keys:
            lines, receipts = system.state(cls, key).lines, done(system, cls, key)
            assert len(lines) == len(set(lines)) == len(receipts)
            assert "another key" not in "".join(lines)
            assert not system.describe(cls, key).why_waiting
            assert not system.mail(cls, key)
        died = {line.partition('"line":"')[2].partition('"')[0] for line in sim.trace if "-> dead" in line}
        assert died <= guilty, "a message that did no harm became a dead letter"

    sim.run(sender, *[operator] * random.choice((1, 2)), check=check)
    return sim


def run_halted_ledger(seed):
    """Bookings that fail for a while: no credit is lost or skipped, and no withdrawal passes its deposit."""
    sim = Simulation(actors.app, seed=seed, faults=ROUGH)
    outside.reset(sim._cloud.loop)
    # Each step can only be paid for by the one before it.
    steps = [
        step
        for amount in map(Decimal, range(1, 6))
        for step in (Shaky.deposit("a", amount), Shaky.transfer("a", "b", amount))
    ]
    for line in sim.random.sample([f"{what}{n}" for what in ("a ", "a -", "b ") for n in range(1, 6)], 2):
        outside.failing[line] = sim.random.choice((1, 2, 4))

    def sender(system):
        send_in_bursts(sim, system, [(f"s{n}", step) for n, step in enumerate(steps)])

    def operator(system):
        for round in range(50):
            if insist(system.state, Shaky, "b").balance >= 15:
                return
            sim.sleep(2 ** min(round, 10))
            for letter in insist(lambda: list(system.dead_letters())):
                with suppress(InvalidValue, StoreError, Timeout):
                    system.retry(letter.type, letter.key, letter.id)

    def check(system):
        assert [system.state(Shaky, key).balance for key in "ab"] == [0, 15]

    sim.run(sender, operator, always={Shaky: never_negative}, check=check)
    return sim


def run_bulk(seed):
    """More than one pack, transaction or batch can hold, from a caller and from turns, and while halted."""
    sim = Simulation(actors.app, seed=seed, faults=ROUGH)
    outside.reset(sim._cloud.loop)
    many, padding = sim.random.choice(((110, 0), (8, 60_000)))
    fan_out = sim.random.choice(((101, 0), (3, 60_000)))
    if sim.random.random() < 0.3:
        outside.failing["0"] = 2

    def caller(system):
        writes = [(str(n), Log.write("a", str(n), "x" * padding)) for n in range(many)]
        tells = [(line, Log.tell("a", line, "b", *size)) for line, size in (("p", fan_out), ("q", (1, 0)))]
        insist(system.send_all, writes + tells)
        first = system.ticket(Log, "a", "0")
        while not (receipt := insist(first.receipt)) or receipt.status != "done":
            sim.sleep(30)
            with suppress(InvalidValue, StoreError, Timeout):
                system.retry(Log, "a", "0")

    def check(system):
        assert system.state(Log, "a").lines == [*map(str, range(many)), "p", "q"]
        assert system.state(Log, "b").lines == [*(f"p.{n}" for n in range(fan_out[0])), "q.0"]

    sim.run(caller, check=check)
    return sim


def run_deploy(seed):
    """Two releases concurrently: the old one loses no new field, and waits with what it cannot read."""
    sim = Simulation(actors.new_release, seed=seed, faults=ROUGH, previous=actors.old_release)
    calls = [
        (sim.random.choice((Tally.add, Tally.mark, Score.add)), sim.random.choice("ab")) for _ in range(14)
    ]
    counts = Counter(calls)

    def check(system):
        for key in "ab":
            tally, marks = system.state(Tally, key), counts[Tally.mark, key]
            assert (tally.count, tally.marks) == (counts[Tally.add, key], marks)
            assert system.state(Score, key).tenths == 10 * (counts[Score.add, key] + marks)

    pairs = [(str(n), build(key)) for n, (build, key) in enumerate(calls)]
    sim.run(lambda system: send_in_bursts(sim, system, pairs), check=check)
    return sim


ROTA = (
    *(run_ledger, run_orders, run_file, run_failures, run_halted_ledger, run_deploy),
    *(run_ledger, run_orders, run_file, run_failures, run_failures, run_ledger, run_bulk),
)
