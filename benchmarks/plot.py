"""Draws the scaling curves of the last `make bench` as build/bench/scaling.png. Runs in the peers' venv."""

import json

import matplotlib.pyplot as plt
from matplotlib.ticker import NullLocator

from benchmarks.workload import BUILD

PANELS = {
    "scaling": ("A SQLite file, measured", "threads"),
    "scaling on the emulator": ("AWS engine on the emulator, measured", "Lambdas"),
    "scaling, simulated": ("AWS engine, simulated in virtual time", "Lambdas"),
}
RATES = (10, 30, 100, 300, 1000, 3000, 10_000, 30_000)

results = json.loads((BUILD / "results.json").read_text())
figure, panels = plt.subplots(1, len(PANELS), figsize=(12, 4), sharey=True, layout="constrained")
for panel, (name, (title, unit)) in zip(panels, PANELS.items(), strict=True):
    for (spread, rates), marker in zip(results[name][-1].items(), "so^", strict=True):
        counts = [int(count) for count in rates]
        panel.loglog(counts, list(rates.values()), marker=marker, label=spread)
    panel.set(title=title, xlabel=unit)
    panel.set_xticks(counts, [f"{count:,}" for count in counts])
    panel.set_yticks(RATES, [f"{rate:,}" for rate in RATES])
    panel.xaxis.set_minor_locator(NullLocator())
    panel.yaxis.set_minor_locator(NullLocator())
    panel.grid(alpha=0.3)
panels[0].set_ylabel("turns per second, with a 20 ms handler")
panels[0].legend()
figure.savefig(BUILD / "scaling.png", dpi=110)
