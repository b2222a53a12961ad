"""What origins cost in bulk: `python -m benchmarks.origins [OPERATIONS] [ROUNDS]`.

The same operations run with origins and without, in turn. Each figure is the least CPU time of its rounds.
"""

import sys
import tempfile
import time
from unittest.mock import patch

from benchmarks import workload as w
from benchmarks.bank import Account, app
from inturn.core import origins


def cpu_seconds(ops):
    with tempfile.TemporaryDirectory() as folder, app.open(f"{folder}/bank.db") as bank:
        start = time.process_time()
        bank.send_all(
            (id, Account.transfer(account, to, amount) if to else Account.deposit(account, amount))
            for id, account, to, amount in ops
        )
        bank.drain(None)
        return time.process_time() - start


def main(count=50_000, rounds=7):
    ops, times = w.operations(count), []
    for _ in range(rounds):
        with patch.object(origins, "give_to", lambda sends, sender: None):
            without = cpu_seconds(ops)
        times.append((without, cpu_seconds(ops)))
    without, with_them = map(min, zip(*times, strict=True))
    print(f"{count / without:,.0f} operations a second without origins, {count / with_them:,.0f} with them")
    print(f"origins cost {1 - without / with_them:.1%} of the speed")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
