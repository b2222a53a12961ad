"""The first seeds of the campaign. `make soak` runs the first ten thousand."""

import pytest

from scripts import mutate
from tests.simulation.campaign import ROTA, workload_of

SEEDS = range(24 * len(ROTA))


@pytest.mark.parametrize("seed", SEEDS, ids=lambda seed: f"{workload_of(seed).__name__}-{seed}")
def test_seed(seed):
    assert any("commits turn" in line for line in workload_of(seed)(seed).trace)


@pytest.mark.parametrize("rule", mutate.RULES, ids=lambda rule: rule.text)
def test_the_removal_of_each_load_bearing_rule_still_applies(rule):
    path = mutate.ROOT / "src/inturn" / rule.file
    compile(mutate.without(rule, path.read_text()), path, "exec")
    assert any(f"def {rule.test}(" in (mutate.ROOT / name).read_text() for name in mutate.TESTS)
