"""The CPU time of a workflow's `gather` of N messages, against one of a tenth: `python -m benchmarks.gather [N]`.

Each is a whole run on a SQLite file, with a deposit of a whole number in each of N accounts. The two sizes
take turns, and the figures are medians.
"""

import json
import sys
import tempfile
import time
import uuid
from statistics import median

from benchmarks.bank import Account
from inturn import App, Workflow, workflow

ROUNDS = 7


class Payroll(Workflow):
    @workflow
    async def run(self, count: int) -> int:
        deposits = [Account.deposit(str(uuid.UUID(int=number)), 1) for number in range(count)]
        return len(await self.gather(*deposits, return_exceptions=False))


def cpu_seconds(count):
    with tempfile.TemporaryDirectory() as folder, App(Account, Payroll).open(f"{folder}/store.db") as bank:
        start = time.process_time()
        answered = bank.ask(Payroll.run("p", count), timeout=None)
        seconds = time.process_time() - start
        assert answered == count == sum(account.balance for account in bank.states(Account))
    return seconds


if __name__ == "__main__":
    n = int(sys.argv[1]) if sys.argv[1:] else 1000
    rounds = [(cpu_seconds(n // 10), cpu_seconds(n)) for _ in range(ROUNDS)]
    small, large = (median(each) * 1000 for each in zip(*rounds, strict=True))
    print(
        json.dumps(
            {
                "n": n,
                "tenth_ms": round(small, 1),
                "whole_ms": round(large, 1),
                "times": round(large / small, 1),
            }
        )
    )
