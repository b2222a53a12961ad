"""Faults that users of queue-and-function pipelines and of other actor runtimes have met, one test for each."""

import subprocess
import sys
from datetime import timedelta
from decimal import Decimal
from pathlib import Path

import pytest

from inturn import Actor, App, DeadLettered, Refused, apps, handler
from inturn.apps import Account
from inturn.core import limits
from inturn.core.records import SECOND
from inturn.deploy.options import DeployOptions
from inturn.deploy.template import build_template
from inturn.engines.aws.settings import MAX_RECEIVES
from tests.simulation import actors
from tests.simulation.actors import ALWAYS, Diary, Score, Shaky, Tally, outside
from tests.simulation.stage import Stage

TEN = Decimal(10)


def balance(stage, key="a"):
    return stage.system.state(Shaky, key).balance


def statuses(tickets):
    return [receipt and receipt.status for receipt in (ticket.receipt() for ticket in tickets)]


def test_a_withdrawal_waits_behind_a_deposit_that_failed_once(stage):
    outside.failing["a 10"] = 1
    tickets = stage.send(Shaky.deposit("a", TEN), Shaky.withdraw("a", TEN))
    stage.deliver()
    assert statuses(tickets) == [None, None]
    stage.settle()
    assert statuses(tickets) == ["done", "done"]


def test_a_failure_hands_back_its_own_group_and_no_other(stage):
    outside.failing["a1"] = 1
    stage.send(*(Diary.write(line[0], line) for line in ("a1", "b1", "a2", "b2")))
    assert stage.handed_back(stage.deliver()) == ["a1", "a2"]
    assert (stage.lines("a"), stage.lines("b")) == ([], ["b1", "b2"])


def test_the_warm_lambda_in_which_a_message_failed_runs_it_again(stage):
    outside.failing["x"] = 1
    stage.send(Diary.write("a", "x"))
    stage.deliver()
    stage.wait(1)
    stage.deliver()
    assert (len(stage.consumers._warm), outside.runs["x"], stage.lines("a")) == (1, 2, ["x"])


def test_a_chain_of_sends_outlives_lambdas_loop_detection_and_ends_at_the_hop_limit(stage):
    resources = build_template(DeployOptions(), [])["Resources"].values()
    functions = [one["Properties"] for one in resources if one["Type"] == "AWS::Lambda::Function"]
    assert {function["RecursiveLoop"] for function in functions} == {"Allow"}
    short, endless = stage.send(Diary.bounce("a", 40), Diary.bounce("b", 10**6))
    stage.settle()
    short.settled()
    assert stage.system.describe(Diary, "a").turns == 41
    with pytest.raises(DeadLettered, match="chain of sends is 1,000 hops"):
        endless.settled()


@pytest.mark.parametrize(("skip", "expected"), [(False, ["done", "done"]), (True, ["skipped", "refused"])])
def test_a_dead_letter_keeps_its_place_unless_an_operator_skips_it(stage, skip, expected):
    outside.failing["a 10"] = ALWAYS
    tickets = stage.send(Shaky.deposit("a", TEN), Shaky.withdraw("a", TEN))
    stage.settle()
    assert statuses(tickets) == ["dead", "waiting"]
    outside.fix()
    stage.revive(tickets[0], skip=skip)
    stage.settle()
    assert statuses(tickets) == expected


def test_deduplication_swallows_neither_a_prompt_retry_nor_an_equal_message(stage):
    outside.failing["a 10"] = 2
    start, (ticket,) = stage.loop.now, stage.send(Shaky.deposit("a", TEN))
    stage.settle()
    stage.revive(ticket)
    stage.send(Shaky.deposit("a", TEN), Shaky.deposit("a", TEN))
    stage.settle()
    assert (balance(stage), stage.loop.now - start < 300 * SECOND) == (30, True)


def test_deliveries_that_no_code_saw_are_not_attempts(stage):
    outside.failing["x"] = 1
    stage.send(Diary.write("a", "x"), Diary.write("a", "y"))
    for _ in range(MAX_RECEIVES - 10):  # Lambda throttles the poller
        stage.cloud.mailbox.receive(10)
        stage.expire()
    stage.settle()
    assert (stage.lines("a"), list(stage.system.dead_letters())) == (["x", "y"], [])


@pytest.mark.parametrize(
    "death",
    [
        {"commit": ["crash_before"]},
        {"commit": ["crash_after"]},
        {"send": ["crash_after"]},
        {"seconds_left": 0},
    ],
    ids=["before the commit", "after the commit", "before the acknowledgement", "with no time left"],
)
def test_a_transfer_moves_once_wherever_its_lambda_ends(stage, death):
    stage.send(Shaky.deposit("a", 3 * TEN))
    stage.settle()
    stage.send(Shaky.transfer("a", "b", TEN))
    stage.deliver(**death)
    assert stage.cloud.mailbox.messages
    stage.settle()
    assert (balance(stage), balance(stage, "b")) == (20, 10)


def test_a_transaction_conflict_is_retried_in_the_same_delivery(stage):
    tickets = stage.send(Shaky.deposit("a", TEN))
    assert stage.deliver(commit=["conflict"] * 2).response == {"batchItemFailures": []}
    assert (statuses(tickets), balance(stage)) == (["done"], 10)


def test_a_conflict_beside_a_failed_condition_is_no_refusal(stage):
    tickets = stage.send(Shaky.deposit("a", TEN), Shaky.withdraw("a", Decimal(4)))
    zombie = stage.deliver(commit=["hold conflict"])
    stage.expire()
    stage.deliver()
    stage.resume(zombie)
    assert any("ConditionalCheckFailed" in line and "Conflict" in line for line in stage.cloud.trace.lines())
    stage.settle()
    assert (statuses(tickets), balance(stage)) == (["done", "done"], 6)


@pytest.mark.parametrize("lost", [1, 3], ids=["the SDK's retry hears", "no retry hears"])
def test_a_commit_whose_answer_is_lost_keeps_its_first_result(stage, lost):
    (ticket,) = stage.send(Shaky.deposit("a", TEN))
    stage.deliver(commit=["lost_response"] * lost)
    stage.settle()
    assert (ticket.result(), balance(stage), outside.runs["a 10"]) == (10, 10, 1)


@pytest.mark.parametrize(
    "fault", ["crash_after", "lost_response", "late_request", "duplicate", "partial_batch"]
)
def test_three_sends_of_one_turn_arrive_in_order_whatever_befalls_them(stage, fault):
    stage.send(Diary.tell("a", "x", "b", 3, padding=65_000), Diary.tell("a", "y", "b", 3, padding=65_000))
    stage.deliver(send=[fault])
    stage.settle()
    assert stage.lines("b") == ["x.0", "x.1", "x.2", "y.0", "y.1", "y.2"]


def test_an_entry_that_a_successful_batch_refused_is_neither_lost_nor_overtaken(stage):
    lines = [str(number) for number in range(250)]  # three packs
    messages = [Diary.write(key, line) for line in lines for key in "ab"]
    stage.call(lambda system: system.send_all(messages), send=[None, "partial_batch"])
    stage.settle()
    assert stage.lines("a") == stage.lines("b") == lines


@pytest.mark.parametrize("delay", [timedelta(seconds=3), timedelta(minutes=20), timedelta(days=30)], ids=str)
def test_a_timer_of_any_length_fires_on_time_and_does_not_block_its_key(stage, delay):
    stage.send(Diary.remind("a", "set", "alarm", delay.total_seconds(), "b"), Diary.write("a", "meanwhile"))
    stage.let_run()
    stage.wait(delay.total_seconds())
    assert stage.lines("a") == ["set", "meanwhile"]
    stage.wait(2)
    assert stage.lines("a") == ["set", "meanwhile", "set rang"]


def test_nothing_leaves_a_turn_that_did_not_commit(stage):
    stage.send(Diary.tell("a", "x", "b"))
    stage.deliver(commit=["crash_before"])
    assert (outside.runs["x"], len(stage.cloud.mailbox.messages)) == (1, 1)


def test_a_hold_that_comes_after_its_release_does_not_stick(stage):
    *_, hold = stage.send(Shaky.deposit("a", TEN), Shaky.release("a", "lock"), Shaky.hold("a", "lock", TEN))
    stage.settle()
    with pytest.raises(Refused, match="hold_released"):
        hold.result()
    assert stage.system.state(Shaky, "a").available == 10


@pytest.mark.parametrize("crash", ["crash_before", "crash_after"])
def test_a_timer_that_wakes_early_and_then_meets_a_crash_fires_once_and_on_time(stage, crash):
    offsets = iter([-SECOND // 10])
    stage.cloud.sqs._arrivals = lambda: [next(offsets, 0)]
    stage.send(Diary.remind("a", "set", "alarm", 5, "b"))
    stage.deliver()
    stage.wait(4.95)
    assert (stage.cloud.relays.invocations, stage.cloud.mailbox.messages) == (1, {})
    stage.wait(2)
    stage.deliver(commit=[crash])
    stage.settle()
    assert (stage.lines("a"), stage.lines("b")) == (["set", "set rang"], ["set rang.0"])


def test_a_timer_that_is_cancelled_while_its_wake_up_is_on_the_way_stays_cancelled(stage):
    stage.send(Diary.remind("a", "set", "alarm", 5, "b"))
    stage.settle()
    stage.send(Diary.forget("a", "cancel", "alarm"))
    stage.wait(6)
    assert len(stage.cloud.mailbox.messages) == 2
    stage.deliver(most=1, commit=["crash_after"])
    stage.settle()
    assert (stage.lines("a"), stage.lines("b")) == (["set", "cancel"], [])


class Clock(Actor):
    ticks: int = 0

    @handler
    def tick(self) -> None:
        self.ticks += 1
        self.ctx.set_timer("tick", Clock.tick(self.key), 60)


def test_eight_hours_of_missed_ticks_come_as_one():
    stage = Stage(App(Clock))
    stage.send(Clock.tick("c"))
    stage.settle()
    stage.wait(8 * 3600)
    stage.settle()
    assert stage.system.state(Clock, "c").ticks == 2


def test_a_ring_of_transfers_and_a_message_to_oneself_all_finish(stage):
    stage.send(*(Shaky.deposit(key, TEN) for key in "abc"))
    ring = [Shaky.transfer(key, to, Decimal(1)) for key, to in ("ab", "bc", "ca", "ba")]
    tickets = stage.send(*ring, Diary.ask("me", "x", "me"))
    stage.let_run()
    for ticket in tickets:
        ticket.settled()
    assert [balance(stage, key) for key in "abc"] == [11, 9, 10]
    assert stage.lines("me") == ["x", "x.0", "x is done"]


def test_asking_from_inside_a_handler_fails_at_once_and_says_what_to_do():
    class Impatient(Actor, max_attempts=1, on_failure="continue"):
        @handler
        def ask(self) -> None:
            stage.system.ask(Impatient.ask("other"))

    stage = Stage(App(Impatient))
    stage.let_run()
    with pytest.raises(DeadLettered, match=r"must never wait for another actor\. Use self\.send"):
        stage.system.ask(Impatient.ask("one"), timeout=1)


def test_a_hung_turn_loses_its_key_and_its_late_commit_is_refused(stage):
    stage.send(Shaky.deposit("a", TEN))
    hung = stage.deliver(commit=["hold"])
    stage.expire()
    stage.send(Shaky.withdraw("a", Decimal(4)))
    stage.deliver()
    assert balance(stage) == 6
    stage.resume(hung)
    assert any(
        f"{hung.name} " in line and "ConditionalCheckFailed" in line for line in stage.cloud.trace.lines()
    )
    assert balance(stage) == 6


def test_old_code_keeps_a_new_field_and_leaves_a_newer_version_alone():
    stage = Stage(actors.new_release)
    stage.send(Tally.mark("a"))
    stage.settle()
    stage.cloud.catalog, stage.consumers._warm = actors.old_release._catalog, []
    tickets = stage.send(Tally.add("a"), Score.add("a"))
    stage.deliver()
    assert statuses(tickets) == ["done", None]
    assert (stage.system.state(Tally, "a").marks, stage.system.state(Score, "a").tenths) == (1, 10)
    stage.cloud.catalog, stage.consumers._warm = actors.new_release._catalog, []
    stage.settle()
    assert stage.system.state(Score, "a").tenths == 20


def test_an_accounts_state_does_not_grow_with_its_deposits(tmp_path):
    with apps.app.open(tmp_path / "bank.db") as bank:
        sizes = []
        for count in (10_000, 40_000):
            bank.send_all(Account.deposit("a", Decimal(1)) for _ in range(count))
            bank.drain(None)
            sizes.append(len(bank._engine.actor("Account", "a").state))
        assert bank.state(Account, "a").balance == 50_000
        assert sizes[1] - sizes[0] < 20  # the numbers in its few bookmarks gain a digit


class Hoard(Actor, max_attempts=1, on_failure="continue"):
    text: str = ""

    @handler
    def grow(self, size: int) -> None:
        self.text = "x" * size


def test_a_state_past_the_limit_fails_the_same_way_on_both_engines(tmp_path):
    stage, errors = Stage(App(Hoard)), []
    stage.let_run()
    with App(Hoard).open(tmp_path / "hoard.db") as on_a_file:
        for system in (on_a_file, stage.system):
            system.ask(Hoard.grow("a", limits.STATE.most - 20))
            with pytest.raises(DeadLettered, match="limit on an actor's state") as raised:
                system.ask(Hoard.grow("a", limits.STATE.most), id="too much")
            errors.append(str(raised.value))
    assert errors[0] == errors[1]


DEPOSITS = """
import sys
from decimal import Decimal
from tests.simulation.actors import Shaky, app

with app.open(sys.argv[1]) as bank:
    for _ in range(25):
        bank.ask(Shaky.deposit("a", Decimal(1)), timeout=120)
"""


def test_eight_processes_share_one_file_and_no_lock_error_gets_out(tmp_path):
    command = [sys.executable, "-c", DEPOSITS, tmp_path / "bank.db"]
    root = Path(__file__).parents[2]
    processes = [subprocess.Popen(command, cwd=root, stderr=subprocess.PIPE, text=True) for _ in range(8)]
    assert [(process.communicate()[1], process.returncode) for process in processes] == [("", 0)] * 8
    with actors.app.open(tmp_path / "bank.db") as bank:
        assert (bank.state(Shaky, "a").balance, list(bank.dead_letters())) == (200, [])
