"""A workflow does the same on a file, on PostgreSQL and on a simulated stack. `tests/workflows` has the details."""

from decimal import Decimal

import pytest

from inturn import App, Cancelled, Refused, Signal, Workflow, workflow
from inturn.moving import check_store
from inturn.testing import Faults, Simulation
from tests.workflows.actors import Purse

KEYS = [f"k{number}" for number in range(25)]


class Pledge(Workflow, max_attempts=1):
    funded, withdrawn = Signal(int), Signal()

    def change(self, amount):
        return self.gather(*(Purse.add(key, Decimal(amount)) for key in KEYS), return_exceptions=False)

    @workflow
    async def run(self) -> int:
        await self.change(1)
        try:
            name, share = await self.first(self.funded, self.withdrawn)
            if name == "withdrawn":
                raise Refused(name)
        except (Refused, Cancelled):
            await self.change(-1)
            raise
        return 12 // share


class Changed(Workflow, name="Pledge"):
    @workflow
    async def run(self) -> None:
        await self.sleep(1)


app = App(Purse, Pledge)


def pledge(system):
    system.send_all(Pledge.run(key) for key in ("cancelled", "failed", "funded", "waiting", "withdrawn"))
    assert system.ask(Pledge.cancel("cancelled"), timeout=120) is True
    system.drain(120)
    system.send_all([Pledge.funded("failed", 0), Pledge.funded("funded", 3), Pledge.withdrawn("withdrawn")])
    system.drain(120)


def check(system):
    assert [each.status for each in system.states(Pledge)] == [
        "refused",
        "failed",
        "done",
        "running",
        "refused",
    ]
    assert [each.balance for each in system.states(Purse)] == [3] * len(KEYS)


@pytest.mark.parametrize("engine", ["file", "postgres"])
def test_runs_gather_wait_are_cancelled_fail_and_are_checked(engine, request, tmp_path):
    url = request.getfixturevalue("postgres_url") if engine == "postgres" else tmp_path / "store.db"
    with app.open(url) as system:
        pledge(system)
        check(system)
    assert check_store(url, app=app).ok
    assert [each.key for each in check_store(url, app=App(Purse, Changed)).problems] == ["failed", "waiting"]


def test_runs_do_the_same_on_a_stack():
    Simulation(app, seed=1, faults=Faults(kinds=[])).run(pledge, check=check, allow_dead_letters=True)
