"""Workloads of the fault campaign for transactions, and for orders that are shipped in parts."""

from collections import Counter
from contextlib import suppress
from decimal import Decimal

from inturn import App, InvalidValue, StoreError, Timeout
from inturn.apps import Account, Leg, Order, Product, Transaction, ledger, stock
from inturn.testing import Simulation
from tests.simulation.actors import outside
from tests.simulation.campaign import DELAYS, ROUGH, insist, never_negative, send_in_bursts

OVERDRAFT = 5
CHARGEBACK = 6  # it is forced, and only account b pays it


class Flaky(Account, name="Account", max_attempts=2):
    """An account whose reservations and bookings can fail."""

    def check_debit(self, amount, now):
        outside.meet(f"reserve {self.key}")

    def _book(self, *args):
        outside.meet(f"book {self.key}")
        return super()._book(*args)


app = App(Flaky, Transaction, Product, Order)


def above_its_floor(account):
    assert account.held >= 0
    assert account.available >= (-OVERDRAFT if account.key == "c" else 0) - CHARGEBACK * (account.key == "b")


def never_over_refunded(transaction):
    assert all(left >= 0 for left in transaction.left)
    assert all(
        0 <= part <= leg.amount for part, leg in zip(transaction.reversed, transaction.legs, strict=True)
    )


def has_ended(system, type, key, id):
    receipt = insist(system.ticket(type, key, id).receipt)
    return receipt is not None and receipt.status in ("done", "refused")


def run_transactions(seed):
    """Transactions that compete for three accounts, with reversals, freezes, an overdraft and an operator."""
    sim, keys = Simulation(app, seed=seed, faults=ROUGH), "abc"
    random, sent, finished = sim.random, [], []
    outside.reset(sim._cloud.loop)
    opening = [Transaction.post("opening", [Leg(None, key, Decimal(8)) for key in keys])]
    posts = {}
    for name in "tuv":
        ends = (random.sample([*keys, None], 2) for _ in range(random.randint(1, 3)))
        posts[name] = [Leg(source, to, Decimal(random.randint(1, 9))) for source, to in ends]
    opening.append(Flaky.open("c", overdraft=Decimal(OVERDRAFT)))
    posts["w"] = chargeback = [Leg("b", "a", Decimal(CHARGEBACK))]

    def timeout():
        return random.choice((0.15, 300, 3000, 3000))

    def reversal(name):
        part = [Decimal(random.randint(0, int(leg.amount))) for leg in posts[name]]
        return Transaction.reverse(name, random.choice((part, part, None)), timeout=timeout())

    def disturbance():
        key = random.choice(keys)
        if random.random() < 0.4:
            outside.failing[f"{random.choice(('reserve', 'book'))} {key}"] = random.choice((1, 2, 4))
        terms = Flaky.open("c", overdraft=Decimal(random.choice((0, OVERDRAFT))))
        return random.choice((Flaky.freeze(key), Flaky.unfreeze(key), terms, terms))

    def send(system, messages):
        pairs = [(f"m{len(sent) + n}", message) for n, message in enumerate(messages)]
        sent.extend(pairs)
        send_in_bursts(sim, system, pairs)

    def caller(system):
        for message in opening:
            insist(system.ask, message, id="opening")
        names = random.sample("tuv", 2)  # so both callers post at least one that is the same
        send(
            system,
            [disturbance(), *(Transaction.post(name, posts[name], timeout=timeout()) for name in names)],
        )
        while random.random() < 0.9 and insist(system.state, Transaction, names[0]).status in (
            "new",
            "reserving",
        ):
            sim.sleep(random.choice(DELAYS))
        send(system, [Transaction.post("w", chargeback, force=True, timeout=timeout())])
        send(system, [reversal(names[0]), disturbance(), reversal(names[0]), reversal(names[1])])
        if random.random() < 0.3:
            with suppress(StoreError):
                assert ledger.audit(system).differences == []
        finished.append(True)

    def operator(system):
        pause = 2
        while True:
            sim.sleep(pause := min(pause * 3, 600))
            is_over = len(finished) == 2 and all(
                has_ended(system, Transaction, message.key, id)
                for id, message in sent
                if message.type == "Transaction"
            )
            if is_over:
                outside.fix()
                insist(system.drain, None)
                sim.sleep(5)  # for the index
            letters = insist(lambda: list(system.dead_letters()))
            if is_over and not letters:
                return
            for letter in letters:
                with suppress(InvalidValue, StoreError, Timeout):
                    (system.skip if random.random() < 0.2 else system.retry)(
                        letter.type, letter.key, letter.id
                    )

    def check(system):
        # The balances must be what the callers were told.
        told = {name: set() for name in posts}
        net = {name: [0] * len(legs) for name, legs in posts.items()}
        for id, message in sent:
            if message.type == "Transaction":
                receipt = system.ticket(Transaction, message.key, id).receipt()
                if message.handler == "post":
                    told[message.key].add(str(receipt.refusal or "posted"))
                elif receipt.status == "done":
                    net[message.key] = [
                        was - part for was, part in zip(net[message.key], receipt.reply, strict=True)
                    ]
        due = Counter(dict.fromkeys(keys, 8))
        for name, legs in posts.items():
            assert len(told[name]) <= 1
            assert name != "w" or all(
                each.startswith(("posted", "timed_out", "failed")) for each in told[name]
            )
            for leg, back in zip(legs, net[name], strict=True):
                moved = leg.amount * (told[name] == {"posted"}) + back
                assert moved >= 0
                due[leg.source] -= moved
                due[leg.to] += moved
        accounts = [system.state(Flaky, key) for key in keys]
        assert [(each.balance, each.held) for each in accounts] == [(due[key], 0) for key in keys]
        assert ledger.audit(system).differences == []

    always = {Flaky: above_its_floor, Transaction: never_over_refunded}
    sim.run(caller, caller, operator, always=always, check=check)
    return sim


def run_orders_in_parts(seed):
    """Orders that compete for too little stock, and whose shipments race their release and their expiry."""
    sim, keys = Simulation(app, seed=seed, faults=ROUGH), ["bolt", "nut"]
    random, shipments = sim.random, []

    def buyer(number):
        def work(system):
            for key in keys:
                insist(system.ask, Product.arrive(key, Decimal(5)), id="opening")
            lines = {key: Decimal(random.randint(1, 4)) for key in keys}
            order = Order.reserve(
                number, lines, expires_in=random.choice(DELAYS[1:]), timeout=random.choice((0.15, 300, 300))
            )
            send_in_bursts(sim, system, [("reserve", order)])
            while random.random() < 0.9 and not has_ended(system, Order, number, "reserve"):
                sim.sleep(random.choice((0.3, 30)))
            parts = [{random.choice(keys): Decimal(random.randint(1, 2))} for _ in range(3)]
            shipments.extend((number, str(n), part) for n, part in enumerate(parts))
            steps = [(str(n), Order.ship(number, part)) for n, part in enumerate(parts)]
            if random.random() < 0.5:
                steps.insert(random.randint(0, 3), ("release", Order.release(number)))
            send_in_bursts(sim, system, steps)
            while insist(system.state, Order, number).status in ("new", "reserving", "reserved"):
                sim.sleep(max(DELAYS))

        return work

    def check(system):
        due = Counter(dict.fromkeys(keys, 5))
        for number, id, part in shipments:
            if system.ticket(Order, number, id).receipt().status == "done":
                due.subtract(part)
        products = [system.state(Product, key) for key in keys]
        assert [(each.quantity, each.reserved) for each in products] == [(due[key], 0) for key in keys]
        assert stock.audit(system).differences == []

    sim.run(buyer("1"), buyer("2"), always={Product: never_negative}, check=check)
    return sim


ROTA = (run_transactions, run_orders_in_parts)
