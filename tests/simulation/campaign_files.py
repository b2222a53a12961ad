"""Workloads of the fault campaign for files: foreseen waves, retries and undo, with runs that are broken off."""

import io
from collections import Counter
from contextlib import suppress
from decimal import Decimal

from inturn import StoreError, Timeout, apps
from inturn.apps import LEDGER, STOCK, Account, Product
from inturn.apps.intake import Options, apply_file, undo_file
from inturn.testing import Simulation
from tests.simulation.campaign import ROUGH, Interrupted, insist


def run_foreseen_file(seed):
    """A file with counts, a hold and an overdraft against its rows one by one. Sometimes it is then undone."""
    sim = Simulation(apps.app, seed=seed, faults=ROUGH)
    random, is_stock = sim.random, sim.random.random() < 0.5
    vocabulary, actor = (STOCK, Product) if is_stock else (LEDGER, Account)
    keys = {name: f"x|{name}" if is_stock else name for name in "abc"}
    start = {"a": random.choice((0, 30)), "b": 9, "c": random.choice((2, 30))}
    floors = {"a": 0 if is_stock else -5, "b": 4, "c": 0}
    setup = [
        (Product.arrive if is_stock else Account.deposit)(keys[name], Decimal(start[name])) for name in keys
    ]
    setup.append((Product.reserve if is_stock else Account.hold)(keys["b"], "kept", Decimal(4)))
    setup += [] if is_stock else [Account.open("a", overdraft=Decimal(5))]

    kinds = list(vocabulary.kinds)
    drawn = random.choices(range(len(kinds)), (1, 2, 7, 1)[: len(kinds)], k=9)
    rows = [(kind, *random.sample("abc", 2), random.randint(1, 9)) for kind in drawn]
    text = ("type,sku,location,to,qty\n" if is_stock else "type,account,to,amount\n") + "".join(
        f"{kinds[kind]},{'x,' * is_stock}{name},{to * (kind == 2)},{amount}\n"
        for kind, name, to, amount in rows
    )
    totals, statuses = Counter(start), []
    for kind, name, to, amount in rows:
        after = (totals[name] + amount, totals[name] - amount, totals[name] - amount, amount)[kind]
        statuses.append("applied" if kind == 0 or after >= floors[name] else "refused")
        if statuses[-1] == "applied":
            totals[name] = after
            totals[to] += amount * (kind == 2)
    answers = Options(order="file", allow_refusals=True, keep_rows=list(range(1, len(rows) + 1)))
    runs = random.choice((1, 1, 2))
    is_undone = runs == 1 and random.random() < 0.5

    def interrupt(*_):
        if random.random() < 0.1:
            raise Interrupted
        return random.random() < 0.1

    def until_ok(act, system, **more):
        while True:
            with suppress(Interrupted, StoreError, Timeout):
                result = act(system, vocabulary, io.BytesIO(text.encode()), answers, name="f", **more)
                if result.ok:
                    return [status for _, _, status, _ in result.lines()]

    def apply(system):
        for number, message in enumerate(setup):
            insist(system.ask, message, f"setup{number}")
        assert until_ok(apply_file, system, should_stop=interrupt) == statuses
        if is_undone:
            undone = until_ok(undo_file, system, progress=interrupt)
            assert undone == ["applied" if status == "applied" else "skipped" for status in statuses]

    def check(system):
        right = start if is_undone else totals
        assert {name: system.state(actor, key).total for name, key in keys.items()} == dict(right)

    sim.run(*[apply] * runs, check=check)
    return sim


ROTA = (run_foreseen_file,)
