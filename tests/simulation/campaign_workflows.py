"""Workflows that move money with gather, first, time-outs, cancels, children, a deploy and an operator's retries."""

from contextlib import suppress
from decimal import Decimal
from unittest.mock import patch

from inturn import App, Cancelled, InvalidValue, Refused, Signal, StoreError, Timeout, Workflow, workflow
from inturn.testing import Simulation
from inturn.workflows import journal
from tests.simulation.campaign import DELAYS, PAUSES, ROUGH, insist, send_in_bursts
from tests.workflows.actors import Purse, failing


async def give(self, key, amount):
    """A credit must arrive, even if an operator skips it."""
    while isinstance((await self.gather(Purse.add(key, amount), return_exceptions=True))[0], Refused):
        pass


class OldMove(Workflow, name="Move"):
    approve, decline = Signal(), Signal(str)

    def fee(self):
        return Decimal(0)

    @workflow
    async def run(self, payer: str, payee: str, amount: Decimal, patience: float) -> Decimal:
        """Replies with the fee. It is chosen long before a step shows it."""
        fee = self.fee()
        await self.ask(Purse.add(payer, -amount))
        try:
            with suppress(TimeoutError):  # no answer counts as a yes
                name, why = await self.first(self.approve, self.decline, timeout=patience)
                if name == "decline":
                    raise Refused(why)
            await self.ask(Purse.add(payee, amount - fee))
        except (Refused, Cancelled):
            await give(self, payer, amount)
            raise
        if fee:
            await give(self, "fees", fee)
        return fee


class Move(OldMove, name="Move"):
    def fee(self):
        return Decimal(self.random.randint(1, 9)) / 10 if self.changed("a fee") else Decimal(0)


class Split(Workflow):
    """Two moves as children, a pause, and then once more."""

    @workflow
    async def run(self, payer: str, amount: Decimal, patience: float, rounds: int) -> None:
        moves = [Move.run(f"{self.key}.{rounds}{to}", payer, to, amount, patience) for to in "ab"]
        await self.gather(*moves, return_exceptions=True)
        await self.sleep(patience)
        return self.restart(payer, amount, patience, rounds - 1) if rounds else None


app, old_app = App(Purse, Move, Split), App(Purse, OldMove, Split)


def run_workflows(seed):
    sim, keys = Simulation(app, seed=seed, faults=ROUGH, previous=old_app), "abc"
    random, starts, is_broken = sim.random, [], [True]
    broken = {f"{random.choice(keys)} {random.choice((-1, 1)) * random.randint(1, 4)}" for _ in range(4)}
    failing["check"] = lambda what: is_broken[0] and what in broken
    for key in ("m0", "m1", "s"):
        amount, patience = Decimal(random.randint(1, 4)), random.choice(DELAYS)
        if key == "s":
            starts.append(Split.run(key, "c", amount, patience, random.choice((0, 0, 1))))
        else:
            starts.append(Move.run(key, *random.sample(keys, 2), amount, patience))

    def starter(system):
        for key in keys:
            insist(system.ask, Purse.add(key, Decimal(5)), id="opening")
        send_in_bursts(sim, system, [("run", start) for start in starts])
        for number in range(random.randint(0, 4)):
            key = random.choice(("m0", "m1", "s.0a"))
            messages = (Move.approve(key), Move.decline(key, "declined"), Move.cancel(key), Split.cancel("s"))
            insist(system.send, random.choice(messages), id=f"e{number}")
            sim.sleep(random.choice(PAUSES))
        for round in range(1000):  # as the operator, until every run has ended
            if all(_has_ended(system, start) for start in starts):
                return
            sim.sleep(300)
            is_broken[0] = round < 1
            for letter in insist(lambda: list(system.dead_letters())):
                with suppress(InvalidValue, StoreError, Timeout):
                    (system.skip if random.random() < 0.3 else system.retry)(
                        letter.type, letter.key, letter.id
                    )
        raise AssertionError("a run does not end")

    def check(system):
        expected = dict.fromkeys(keys, Decimal(5)) | {"fees": Decimal(0)}
        children = [f"s.{rounds}{to}" for rounds in "01" for to in "ab"]
        for key in ("m0", "m1", *children):
            state, history = system.state(Move, key), list(system.history(Move, key))
            assert state.status in ("new", "done", "refused")
            said = any(each.reply for each in history if each.handler == "cancel")
            was_cancelled = state.journal.refusal == "cancelled"
            assert said == was_cancelled or (was_cancelled and key in children)
            for receipt in history:
                if (receipt.handler, receipt.status) == ("run", "done"):
                    expected[receipt.args["payer"]] -= receipt.args["amount"]
                    expected[receipt.args["payee"]] += receipt.args["amount"] - receipt.reply
                    expected["fees"] += receipt.reply
        assert {key: system.state(Purse, key).balance for key in expected} == expected
        for cls, key in ((Split, "s"), *((Move, key) for key in ("m0", "m1", *children))):
            assert all(each.status != "deferred" for each in system.history(cls, key))

    try:
        # With half of the seeds, even a gather of two is stored as a large one is.
        with patch.object(journal, "MOST_SEPARATE_ASKS", random.choice((1, 20))):
            sim.run(starter, always={Purse: lambda purse: purse.balance >= 0}, check=check)
    finally:
        is_broken[0] = False
    return sim


def _has_ended(system, start):
    receipt = insist(system.ticket(start.type, start.key, "run").receipt)
    return receipt and receipt.status in ("done", "refused")


ROTA = (run_workflows, run_workflows)
