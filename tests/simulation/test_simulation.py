"""`Simulation` as a user meets it."""

import json
import os
import pickle
import re
import runpy
import subprocess
import sys
from collections import Counter
from datetime import timedelta
from decimal import Decimal
from pathlib import Path

import pytest

from benchmarks import simulated_scaling
from inturn import Actor, App, InturnError, InvalidValue, apps, handler
from inturn.apps import Account
from inturn.engines.aws.sqs import sender as post
from inturn.testing import Faults, Simulation, SimulationFailed
from inturn.testing.simulation import simulation
from inturn.testing.simulation.faults import KINDS
from tests.simulation import actors
from tests.simulation.actors import ALWAYS, Diary, Log, outside
from tests.simulation.campaigns import ROTA

ROOT = Path(__file__).parents[2]
CALM = Faults(kinds=[])


@pytest.fixture(autouse=True)
def mended():
    outside.reset()


def failure_of(*workloads, app=actors.app, **options):
    with pytest.raises(SimulationFailed) as raised:
        Simulation(app, seed=3, faults=CALM).run(*workloads, **options)
    return raised.value


def write(system):
    system.send(Diary.write("a", "x"))


def test_the_planted_bug_is_found_and_the_docs_show_its_real_trace(capsys):
    runpy.run_path(str(ROOT / "examples/shipping.py"), run_name="__main__")
    printed = capsys.readouterr().out
    assert re.match(r"The sandbox sees nothing wrong.\nseed \d+: .*never shipped", printed)
    # Times and ids move with every change to the engine, so only the turns are compared.
    for text in (printed, (ROOT / "docs/testing.md").read_text(encoding="utf-8")):
        assert re.findall(r"commits turn \d: Parcel\('p1'\)\.(\w+)", text) == ["order", "packed", "paid"]


REPLAY = """
import json
from tests.simulation.campaigns import ROTA
print(json.dumps([workload(seed).trace for seed, workload in enumerate(ROTA)]))
"""


def test_a_seed_replays_exactly_in_another_process_with_other_hashes():
    here = [workload(seed).trace for seed, workload in enumerate(ROTA)]
    environment = os.environ | {"PYTHONHASHSEED": "12345"}
    there = subprocess.check_output([sys.executable, "-c", REPLAY], cwd=ROOT, env=environment, text=True)
    for ours, theirs in zip(here, json.loads(there), strict=True):
        assert ours == theirs
    assert len(set(map(tuple, here))) == len(ROTA)


def transfers(sim):
    def workload(bank):
        bank.send_all(Account.deposit(key, Decimal(10)) for key in "ab")
        for number in range(6):
            bank.send(Account.hold("a", str(number), Decimal(0), expires_in=1))
            assert bank.send(Account.transfer("a", "b", Decimal(1))).settled(timeout=None) == 9 - number
        bank.send(Account.deposit("c", Decimal(1)), after=1000).result(timeout=None)  # needs the Scheduler

    sim.run(workload, check=lambda bank: bank.state(Account, "b").balance == 16)
    return Counter(sim.faults)


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_fault_can_strike_alone_and_spares_a_workload_its_errors(kind):
    runs = (
        transfers(Simulation(apps.app, seed=seed, faults=Faults(kinds=[kind], most=4))) for seed in range(20)
    )
    struck = next(filter(None, runs))
    assert struck.keys() == {kind}
    assert struck[kind] <= 4


def test_fewer_faults_give_the_same_run_up_to_the_first_that_is_left_out():
    whole, cut = (Simulation(apps.app, seed=2, faults=faults) for faults in (None, Faults(most=2)))
    assert (transfers(whole).total() > 2, transfers(cut).total()) == (True, 2)
    first = next(number for number, line in enumerate(whole.trace) if " ! " in line)
    assert cut.trace[: first + 1] == whole.trace[: first + 1]


def test_the_docs_list_every_kind_of_fault():
    page = (ROOT / "docs/contributing/simulator.md").read_text(encoding="utf-8")
    assert [kind for kind, text in KINDS.items() if f"| `{kind}` | {text} |" not in page] == []


def test_a_month_passes_in_a_sleep_or_in_a_wait():
    sim = Simulation(actors.app, seed=1)
    start, month = sim.now, timedelta(days=30)

    def workload(system):
        system.send(Diary.write("a", "x"), after=month).result(timeout=None)
        assert sim.now - start >= month
        sim.sleep(month)
        assert system.ask(Diary.write("a", "y"), timeout=None) == 2

    sim.run(workload)
    assert sim.now - start >= 2 * month


def test_a_timer_that_always_sets_the_next_does_not_keep_a_run_from_ending():
    class Heart(Actor):
        beats: int = 0

        @handler
        def beat(self) -> None:
            self.beats += 1
            self.ctx.set_timer("beat", Heart.beat(self.key), 60)

    sim = Simulation(App(Heart), seed=1, faults=CALM)
    workload = lambda system: (system.send(Heart.beat("h")), sim.sleep(630))  # noqa: E731
    sim.run(workload, check=lambda system: system.state(Heart, "h").beats == 11)


def test_a_failure_has_its_seed_its_reason_and_its_trace_also_in_another_process():
    failure = pickle.loads(pickle.dumps(failure_of(write, check=lambda system: False)))
    assert (failure.seed, failure.reason) == (3, "`check` returned False")
    assert str(failure).startswith("seed 3: `check` returned False\n")
    assert failure.trace[-1] in str(failure)
    assert """commits turn 1: Diary('a').write {"line":"x",""" in failure.trace[-1]


def test_always_sees_a_state_that_the_end_would_hide():
    def workload(bank):
        bank.ask(Account.deposit("a", Decimal(5)))
        bank.ask(Account.withdraw("a", Decimal(5)))

    failure = failure_of(workload, app=apps.app, always={Account: lambda account: account.balance < 5})
    assert failure.reason.startswith("`always` does not hold for Account('a', total=Decimal('5')")


def test_a_dead_letter_fails_the_run_with_its_traceback_unless_it_is_allowed():
    outside.failing["x"] = ALWAYS
    assert re.search(r"(?s)dead letter: RuntimeError.*in meet.*allow_dead_letters", failure_of(write).reason)

    def workload(system):
        system.send_all([Log.write("a", "x"), Log.write("a", "y")])

    sim = Simulation(actors.app, seed=3)
    sim.run(workload, allow_dead_letters=True, check=lambda system: len(system.mail(Log, "a")) == 1)


def test_a_wait_that_nothing_can_end_fails_and_does_not_hang():
    failure = failure_of(lambda system: system.ticket(Diary, "a", "never sent").result(timeout=None))
    assert failure.reason == "caller-1 waits for something that will never happen"


def test_a_time_out_says_how_to_write_the_workload():
    failure = failure_of(lambda system: system.send(Diary.write("a", "x"), after=60).result())
    assert failure.reason.endswith("pass timeout=None, or catch Timeout")


def test_a_lost_message_is_found(monkeypatch):
    monkeypatch.setattr(post.Sender, "send", lambda self, messages: None)
    assert re.match(r"nothing is lost: Diary\('a'\)\.write .* gets no turn", failure_of(write).reason)


def test_an_engine_error_that_the_consumer_would_swallow_is_found(monkeypatch):
    monkeypatch.setattr(
        "inturn.engines.aws.consumer.transaction.Transaction.has_room", lambda self, writes: 1 / 0
    )
    assert failure_of(write).reason == "actor-1 met ZeroDivisionError, which no fault explains"


def test_an_app_that_never_rests_is_stopped(monkeypatch):
    monkeypatch.setattr(simulation, "MOST_CALLS", 100)
    assert "not come to rest" in failure_of(lambda system: system.send(Diary.bounce("a", 900))).reason


def test_a_trace_holds_no_escape_codes():
    failure = failure_of(
        lambda system: system.ask(Diary.write("\x1b[2J", "\x9b2J"), id="\x1b[2J"), check=lambda _: False
    )
    assert all(line.isprintable() for line in failure.trace)


def test_misuse_is_named():
    with pytest.raises(InvalidValue, match="`kinds` is a list of some of crash, zombie"):
        Faults(kinds=["crashes"])
    with pytest.raises(InvalidValue, match="`write_units` is a whole number above 0, not 0"):
        Faults(write_units=0)
    sim = Simulation(actors.app, seed=1)
    with pytest.raises(InvalidValue, match="not an actor type of this app"):
        sim.run(write, always={Account: bool})
    with pytest.raises(InturnError, match="only inside its own run"):
        sim.sleep(1)
    sim.run(write)
    with pytest.raises(InturnError, match="runs once"):
        sim.run(write)


def test_in_virtual_time_keys_scale_with_lambdas_and_one_key_does_not():
    one, spread = (simulated_scaling.measure(layout, 4) for layout in ("one key", "a key per account"))
    # A batch of ten takes 10 + 5 + 10 * 20 + 15 + 10 ms.
    assert (one.messages_per_second, spread.messages_per_second) == pytest.approx(
        (10 / 0.24, 40 / 0.24), 1e-3
    )


def test_a_time_out_on_a_stack_points_to_its_logs():
    failure = failure_of(lambda system: system.ticket(Diary, "a", "never sent").result(timeout=1))
    assert "inturn logs" in failure.reason
