from tests.core.test_typing import check_program

PROGRAM = """
from decimal import Decimal
from inturn import Actor, Pending, Signal, System, Workflow, handler, workflow

class Purse(Actor):
    @handler
    def add(self, amount: Decimal) -> Decimal:
        return amount

    @handler(public=True)
    def later(self) -> bytes | Pending:
        return self.ctx.defer()

class Pay(Workflow):
    approval = Signal(bool)
    ping = Signal()

    @workflow(public=True)
    async def run(self, amount: Decimal) -> str:
        reveal_type(await self.ask(Purse.add("a", amount)))  # Revealed type is "decimal.Decimal"
        reveal_type(await self.ask(Purse.later("a")))  # bytes"
        reveal_type(await self.ask(Pay.run("child", amount)))  # str"
        reveal_type(await self.approval.wait(timeout=5))  # bool"
        return 1  # Incompatible return value type

class Endless(Workflow):
    @workflow
    async def run(self) -> None:
        return self.restart()  # Returning Any

def main(system: System) -> None:
    reveal_type(system.ask(Pay.run("p", Decimal(1))))  # str"
    reveal_type(system.ask(Pay.cancel("p")))  # bool"
    system.send(Pay.run("p", 1.5))  # incompatible type "float"; expected "Decimal"
    system.send(Pay.approval("p", "yes"))  # incompatible type "str"; expected "bool"
    system.send(Pay.ping("p"))
"""


def test_mypy_knows_a_workflows_arguments_result_and_replies(tmp_path):
    check_program(PROGRAM, tmp_path)
