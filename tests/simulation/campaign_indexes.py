"""Indexes under faults."""

from decimal import Decimal

from inturn import App
from inturn.testing import Simulation
from tests.promises.indexed import shop


def an_index_is_added(seed):
    """Turns go on while a deploy adds an index. Each result matches, and in the end no key is missed."""
    cls = shop(("amount",), ("owner", "changed_at"))
    sim = Simulation(App(cls), seed=seed, previous=App(shop(("note",)) if seed % 2 else shop()))

    def workload(system):
        for _ in range(25):
            system.send(cls.put(f"k{sim.random.randrange(12)}", "ann", Decimal(sim.random.randrange(-5, 5))))
            sim.sleep(sim.random.choice((0, 1, 20)))
            amounts = [found.state.amount for found in system.find(cls, order_by="amount", stop=2)]
            assert amounts == sorted(amounts)
            assert max(amounts, default=0) < 2

    def check(system):
        wanted = sorted((state.amount, state.key) for state in system.states(cls))
        assert [(found.state.amount, found.key) for found in system.find(cls, order_by="amount")] == wanted

    sim.run(workload, check=check)
    return sim


ROTA = (an_index_is_added,)
