"""A run that a restored store takes again makes the same calls, under the same keys."""

from inturn import Actor, App, Signal, Workflow, handler, workflow
from inturn.links import ToFunction
from inturn.moving import export_store, import_store

calls, events = [], []


class Provider(Actor):
    @handler
    def pay(self, code: str) -> None:
        calls.append((self.ctx.idempotency_key, code))


class Payroll(Workflow):
    go, noise = Signal(), Signal()

    @workflow
    async def run(self, rounds: int) -> None:
        await self.go.wait()
        self.send(Provider.pay("p", str(self.random.random())))
        self.ctx.publish({"code": str(self.uuid())})
        for count in (1, 3, 25):
            payments = [Provider.pay("p", str(self.uuid())) for _ in range(count)]
            await self.gather(*payments, return_exceptions=False)
        return self.restart(rounds - 1) if rounds else None


app = App(Provider, Payroll, links=[ToFunction("Feed", lambda event: events.append((event.id, event.data)))])


def go_on(path, noise):
    """The signals have no ids, and the turns have other numbers in each store."""
    calls.clear()
    events.clear()
    with app.open(path) as system:
        system.send_all([*[Payroll.noise("r")] * noise, Payroll.go("r"), Payroll.go("r")])
        system.send(Payroll.run("r", 1), id="run").result()
        system.drain()
    return [*calls, *events]


def test_steps_uuids_and_random_numbers_are_the_same_after_a_restore(tmp_path):
    with app.open(tmp_path / "first.db") as system:
        system.send(Payroll.noise("r"))
    export_store(tmp_path / "first.db", tmp_path / "backup")
    import_store(tmp_path / "restored.db", tmp_path / "backup", unseal=True)
    first = go_on(tmp_path / "first.db", 0)
    assert len({key for key, _ in first}) == len({str(value) for _, value in first}) == 2 * 31
    assert go_on(tmp_path / "restored.db", 3) == first
