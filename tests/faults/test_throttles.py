from argparse import Namespace

from benchmarks.throttles import measure


def test_a_throttle_keeps_its_limit_while_its_processes_are_killed(tmp_path):
    """`measure` also checks that no payout dies, and that each key keeps its order."""
    options = Namespace(n=80, at_once=3, per_second=0, call_ms=50, kill_every=1)
    found = measure(options, str(tmp_path / "store.db"), str(tmp_path / "calls"))
    assert found["kills"] >= 1
    assert found["most_at_once"] == 3
