"""`make bench`: run inturn and its peers in interleaved rounds, and print the medians and their ratios."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

from benchmarks.workload import BUILD

HERE = Path(__file__).resolve().parent
PEERS = HERE.parent / ".venv-peers"
OURS, THEIRS = sys.executable, str(PEERS / "bin" / "python")

# In this order, so that the two sides of a ratio run close together in time.
EACH_ROUND = {
    "eventsourcing": (THEIRS, "peers.with_eventsourcing 40000"),
    "ledger": (OURS, "on_a_file 200000 --measure ledger"),
    "sqlite": (OURS, "peers.with_sqlite 200000"),
    "apply": (OURS, "on_a_file 200000 --measure apply"),
    "dbos": (THEIRS, "peers.with_dbos 100"),
    "workflows": (OURS, "on_a_file 500 --measure workflows"),
    "gather": (OURS, "gather 1000"),
    "empty": (OURS, "served 30000 --measure empty"),
    "http": (OURS, "served 15000 --measure ledger"),
    "restate": (THEIRS, "peers.with_restate 4000"),
    "http workflows": (OURS, "served 3000 --measure workflows"),
    "other process": (OURS, "waiting 40 --measure other_process"),
    "waiters": (OURS, "waiting 1000 --measure waiters"),
    "watchers": (OURS, "finding 1000 --measure watchers"),
    "indexed turns": (OURS, "finding 50000 --measure turns"),
    "busy handler": (OURS, "waiting 10000 --measure busy_handler"),
}
ONCE = {
    "idle": (OURS, "on_a_file 5 --measure idle"),
    "postgres": (OURS, "postgres 3"),  # it makes its own rounds, on one server
}
LONG = {
    "keys": (OURS, "on_a_file 1000000 --measure keys"),
    "find on a file": (OURS, "finding 1000000 --measure file"),
    "find on PostgreSQL": (OURS, "finding 1000000 --measure postgres"),
    "a throttle on a file": (OURS, "throttles 2000 --measure file"),
    "a throttle on PostgreSQL": (OURS, "throttles 2000 --measure postgres"),
    "statements": (OURS, "statements 100000"),
    "file 100K": (OURS, "on_a_file 100000 --measure wide_file"),
    "file 1M": (OURS, "on_a_file 1000000 --measure wide_file"),
    "scaling": (OURS, "scaling file"),
    "scaling on the emulator": (OURS, "scaling emulator"),
    "scaling, simulated": (OURS, "simulated_scaling"),
}

RATE, LATENCY = "ops_per_s", "p50_ms"
BULK, CALL = "The ledger in bulk, per second", "One caller's deposit, median ms"
# A row of the table: what is measured and where its figure is, then the same for what it is compared with.
ROWS = [
    (BULK, ("ledger", RATE), "Hand-written SQLite", ("sqlite", RATE)),
    ("", ("ledger", RATE), "eventsourcing", ("eventsourcing", RATE)),
    ("`inturn ledger apply`, rows per second", ("apply", RATE), "Hand-written SQLite", ("sqlite", RATE)),
    (CALL, ("ledger", LATENCY), "Hand-written SQLite", ("sqlite", LATENCY)),
    ("", ("ledger", LATENCY), "eventsourcing", ("eventsourcing", LATENCY)),
    ("", ("ledger", LATENCY), "DBOS", ("dbos", LATENCY)),
    ("The same over HTTP", ("http", LATENCY), "Restate", ("restate", LATENCY)),
    ("The ledger, 128 HTTP callers, per second", ("http", RATE), "An empty endpoint", ("empty", RATE)),
    ("", ("http", RATE), "Restate", ("restate", RATE)),
    (
        "Workflows, 128 HTTP callers, per second",
        ("http workflows", RATE),
        "Restate",
        ("restate", "workflows"),
    ),
    ("Workflows, one caller, per second", ("workflows", RATE), "DBOS", ("dbos", RATE)),
    ("A workflow's `gather` of 1,000, CPU ms", ("gather", "whole_ms"), "One of 100", ("gather", "tenth_ms")),
    (
        "An `ask` through another process, mean ms",
        ("other process", "other_ms"),
        "In the process that runs the store",
        ("other process", "own_ms"),
    ),
    ("Asks beside 2,000 that wait, per second", ("waiters", "beside"), "Alone", ("waiters", "alone")),
    (
        "Bulk turns on new keys beside a busy handler, per second",
        ("busy handler", "beside"),
        "Alone",
        ("busy handler", "alone"),
    ),
    (
        "1,000 watchers, CPU ms a second",
        ("watchers", "watchers_ms"),
        "1,000 waiting asks",
        ("watchers", "asks_ms"),
    ),
    (
        "A turn with two indexes, CPU µs",
        ("indexed turns", "indexed_us"),
        "With none",
        ("indexed turns", "plain_us"),
    ),
    ("An idle store, % of a core", ("idle", "core_percent"), "", None),
    ("The ledger's file, bytes per operation", ("ledger", "bytes_per_op"), "", None),
]
ROWS += [
    (title, ("postgres", ours), against, ("postgres", theirs))
    for title, ours, against, theirs in [
        ("PostgreSQL: the ledger, 128 callers, per second", "ledger", "By hand, 16 connections", "by_hand"),
        ("", "ledger", "DBOS", "dbos"),
        ("All paying one account", "ledger_hot", "By hand, 16 connections", "by_hand_hot"),
        ("One caller", "ledger_alone", "By hand", "by_hand_alone"),
        ("A handler that takes 2 ms of CPU, two workers", "two_workers", "One worker", "one_worker"),
        ("128 callers, after 1,000,000 receipts", "after_1m", "After 100,000", "after_100k"),
    ]
]


def install_peers():
    """Into a venv of their own: they are never dependencies."""
    if (PEERS / ".installed").exists():
        return
    subprocess.run([sys.executable, "-m", "venv", PEERS], check=True)
    subprocess.run(
        [THEIRS, "-m", "pip", "install", "--quiet", "-r", HERE / "peers/requirements.txt"], check=True
    )
    (PEERS / "node").mkdir(exist_ok=True)
    shutil.copy(HERE / "peers/package.json", PEERS / "node")
    subprocess.run(
        ["npm", "install", "--ignore-scripts", "--no-audit", "--no-fund"], cwd=PEERS / "node", check=True
    )
    (PEERS / ".installed").touch()


def run(name, python, command):
    module, *arguments = command.split()
    done = subprocess.run(
        [python, "-m", f"benchmarks.{module}", *arguments],
        cwd=HERE.parent,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    line = done.stdout.splitlines()[-1]
    print(f"{name}: {line}", file=sys.stderr)
    return json.loads(line)


def shown(number):
    return f"{float(f'{number:.3g}'):,g}"


def print_table(results):
    def median(name, figure):
        return statistics.median(each[figure] for each in results[name])

    print("| | inturn | Against | | Ratio |\n|---|--:|---|--:|--:|")
    for title, ours, against, theirs in ROWS:
        if ours[0] in results and theirs is None:
            print(f"| {title} | {shown(median(*ours))} | | | |")
        elif ours[0] in results and theirs[0] in results:
            one, other = median(*ours), median(*theirs)
            print(
                f"| {title} | {shown(one)} | {against} | {shown(other)} | {float(f'{one / other:.2g}'):g} |"
            )


def main():
    every = EACH_ROUND | ONCE | LONG
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--long", action="store_true", help="the large sizes, scaling and AWS cost instead")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"only these: {', '.join(every)}")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in every]:
        parser.error(f"there is no measurement {unknown[0]!r}; there are {', '.join(every)}")
    os.environ.update(
        AWS_ACCESS_KEY_ID="test",
        AWS_SECRET_ACCESS_KEY="test",
        AWS_DEFAULT_REGION="us-east-1",
        AWS_ENDPOINT_URL="http://127.0.0.1:9",
        AWS_EC2_METADATA_DISABLED="true",
    )
    names = arguments.names or (LONG if arguments.long else EACH_ROUND | ONCE)
    plan = [name for name in [*[*EACH_ROUND] * arguments.rounds, *ONCE, *LONG] if name in names]
    is_whole_long = arguments.long and not arguments.names
    if is_whole_long or "postgres" in plan or any(every[name][0] == THEIRS for name in plan):
        install_peers()
    results = {}
    for name in plan:
        results.setdefault(name, []).append(run(name, *every[name]))
    BUILD.mkdir(parents=True, exist_ok=True)
    (BUILD / "results.json").write_text(json.dumps(results, indent=1))
    if results.keys() - LONG.keys():
        print_table(results)
    print(f"\nEvery run is in {BUILD / 'results.json'}\n", flush=True)
    if is_whole_long:
        subprocess.run([THEIRS, "-m", "benchmarks.plot"], cwd=HERE.parent, check=True)
        subprocess.run([OURS, "-m", "benchmarks.aws_cost"], cwd=HERE.parent, check=True)


main()
