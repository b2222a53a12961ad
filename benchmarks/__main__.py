"""`make bench`: run inturn and its peers in interleaved rounds, and print the medians against the targets."""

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

EACH_ROUND = {
    "sqlite": (OURS, "peers.with_sqlite 200000"),
    "bulk": (OURS, "embedded 200000 --measure bulk"),
    "ledger": (OURS, "embedded 200000 --measure ledger"),
    "apply": (OURS, "embedded 200000 --measure apply"),
    "restate": (THEIRS, "peers.with_restate 4000"),
    "callers": (OURS, "embedded 50000 --measure callers"),
    "eventsourcing": (THEIRS, "peers.with_eventsourcing 10000"),
    "dbos": (THEIRS, "peers.with_dbos 1200"),
}
ONCE = {
    "bulk 2M": (OURS, "embedded 2000000 --measure bulk"),
    "keys": (OURS, "embedded 1000000 --measure keys"),
    "file 100K": (OURS, "embedded 100000 --measure wide_file"),
    "file 1M": (OURS, "embedded 1000000 --measure wide_file"),
    "idle": (OURS, "embedded 10 --measure idle"),
    "scaling": (OURS, "scaling embedded"),
    "scaling on the emulator": (OURS, "scaling emulator"),
    "scaling, simulated": (OURS, "simulated_scaling"),
}
# What is compared, with what, on which figure, and the target for the ratio.
RATIOS = [
    ("bulk", "sqlite", "ops_per_s", "0.6 or more"),
    ("bulk", "eventsourcing", "ops_per_s", "12 or more"),
    ("bulk", "restate", "ops_per_s", "40 or more"),
    ("bulk", "dbos", "ops_per_s", "200 or more"),
    ("callers", "restate", "ops_per_s", "15 or more"),
    ("bulk", "sqlite", "p50_ms", "3 or less"),
    ("bulk 2M", "bulk", "ops_per_s", "0.65 or more"),
    ("apply", "ledger", "ops_per_s", "0.5 or more"),
    ("apply", "bulk", "ops_per_s", "0.5 or more"),
    ("file 1M", "file 100K", "ops_per_s", "0.67 or more"),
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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help=f"only these: {', '.join(EACH_ROUND | ONCE)}"
    )
    arguments = parser.parse_args()
    os.environ.update(
        AWS_ACCESS_KEY_ID="test",
        AWS_SECRET_ACCESS_KEY="test",
        AWS_ENDPOINT_URL="http://127.0.0.1:9",
        AWS_EC2_METADATA_DISABLED="true",
    )
    plan = [*[*EACH_ROUND.items()] * arguments.rounds, *ONCE.items()]
    plan = [(name, how) for name, how in plan if name in (arguments.names or [name])]
    if any(python == THEIRS for _, (python, _) in plan):
        install_peers()
    results = {}
    for name, how in plan:
        results.setdefault(name, []).append(run(name, *how))
    (BUILD / "results.json").write_text(json.dumps(results, indent=1))

    print("| Figure | Of | Median | Against | Median | Ratio | Target |\n|---|---|--:|---|--:|--:|---|")
    for ours, theirs, figure, target in RATIOS:
        if ours in results and theirs in results:
            one, other = (
                statistics.median(each[figure] for each in results[name]) for name in (ours, theirs)
            )
            print(f"| {figure} | {ours} | {one:,g} | {theirs} | {other:,g} | {one / other:.2f} | {target} |")
    print(f"\nEvery run is in {BUILD / 'results.json'}\n", flush=True)
    if not arguments.names:
        subprocess.run([THEIRS, "-m", "benchmarks.plot"], cwd=HERE.parent, check=True)
        subprocess.run([OURS, "-m", "benchmarks.aws_cost"], cwd=HERE.parent, check=True)


main()
