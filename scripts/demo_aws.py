"""Deploy to a local emulator, put the sample files in the bucket, and print what they did."""

import re
import shlex

from scripts.emulator import ROOT, running
from scripts.stacks import HOST_ARCH, Deployed, inturn


def show(*arguments: str) -> None:
    print(f"\n$ inturn {shlex.join(arguments)}", flush=True)
    # The resources that deploy lists would push everything else off the screen.
    print(re.sub(r"(?m)(^  \S.*\n)+", "  ...\n", inturn(*arguments)), end="")


def main() -> None:
    print("# Starting an AWS emulator on this machine. Nothing reaches AWS.", flush=True)
    with running():
        show("deploy", "--stack", "demo", "--arch", HOST_ARCH, "--max-concurrency", "4", "--yes")
        stack = Deployed.named("demo")
        for folder, listing in (("ledger", "balances"), ("stock", "levels")):
            file = f"examples/data/{folder}.csv"
            print(f"\n# Putting {file} in the bucket, under {folder}/", flush=True)
            status = stack.apply(f"{folder}/{folder}.csv", (ROOT / file).read_bytes())
            if status["status"] != "done":
                raise SystemExit(f"{file} ended as {status['status']}: {status['error']}")
            print(f"# The intake Lambda wrote {status['report']}:")
            print(stack.get(status["report"]).decode(), end="")
            show(folder, listing, "--store", stack.url)
    print("\n# The emulator has stopped, and the stack is gone with it.")


if __name__ == "__main__":
    main()
