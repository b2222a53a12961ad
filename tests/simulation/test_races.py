"""Interleavings that are too narrow to leave to chance. `scripts/removals/` says which rule each one tests."""

import io
import itertools
from decimal import Decimal

import pytest

from inturn import StoreError, apps
from inturn.apps import LEDGER, STOCK, Account, Product, ledger
from inturn.apps.intake import Options, apply_file
from inturn.engines.aws.consumer.delivery import PARK_AFTER_RECEIVES
from tests.simulation.actors import ALWAYS, Diary, Log, Shaky, outside
from tests.simulation.stage import Stage, balances, kill

TEN = Decimal(10)


# Packs and sends


def test_a_refused_pack_is_not_overtaken_by_the_next_for_its_actor(stage):
    stage.send(Diary.tell("a", "x", "b", 150))
    stage.deliver(send=["partial_batch"])
    stage.settle()
    assert stage.lines("b") == [f"x.{number}" for number in range(150)]


@pytest.mark.parametrize("packs", [1, 2])
def test_an_id_that_comes_twice_in_a_delivery_runs_once(stage, packs):
    for _ in range(packs):
        stage.system.send_all([("same", Shaky.deposit("a", TEN))] * (2 // packs))
    assert stage.deliver().response == {"batchItemFailures": []}
    assert balances(stage) == [10, 0]


def test_a_redelivery_sends_what_a_dead_lambda_committed(stage):
    stage.send(Shaky.deposit("a", TEN), Shaky.transfer("a", "b", TEN))
    stage.deliver(send=["crash_before"])
    assert balances(stage) == [0, 0]
    stage.settle()
    assert balances(stage) == [0, 10]


def test_sends_leave_in_the_order_of_their_turns(stage):
    for line in "yzx":
        stage.system.send(Diary.tell("a", line, "b"), id=line)
    stage.deliver(send=["crash_before"])
    stage.settle()
    assert stage.lines("b") == ["y.0", "z.0", "x.0"]


def test_copies_that_come_in_another_order_send_in_the_order_of_their_turns(stage):
    messages = [(line, Diary.tell("a", line, "b")) for line in "xy"]
    stage.system.send_all(messages)
    stage.deliver(send=["crash_before"])  # both turns are committed, and nothing is sent
    stage.outage()
    stage.system.send_all(messages[::-1])
    stage.settle()
    assert (stage.lines("a"), stage.lines("b")) == (["x", "y"], ["x.0", "y.0"])


def test_the_turns_before_a_failure_commit_and_send_at_once(stage):
    outside.failing["y"] = 1
    stage.send(Diary.tell("a", "x", "b"), Diary.write("a", "y"), Diary.write("a", "z"))
    assert stage.handed_back(stage.deliver()) == ["y", "z"]
    stage.deliver()
    assert (stage.lines("a"), stage.lines("b")) == (["x"], ["x.0"])


def test_only_the_message_that_kills_its_lambda_is_charged_for_it(stage):
    outside.deadly.add("killer")
    stage.send(Diary.write("a", "bystander"), Diary.write("b", "killer"))
    while stage.cloud.mailbox.messages:
        outside.slow["bystander"] = 1  # concurrently, it would be in its turn whenever the killer strikes
        stage.deliver()
        stage.expire()
    assert [letter.key for letter in stage.system.dead_letters()] == ["b"]
    assert stage.lines("a") == ["bystander"]


# Timers


def test_a_replaced_timer_does_not_fire_in_the_place_of_its_successor(stage):
    stage.send(Diary.remind("a", "old", "alarm", 5, "b"))
    stage.settle()
    stage.send(Diary.remind("a", "new", "alarm", 60, "b"))
    stage.let_run()
    stage.wait(30)
    assert stage.lines("a") == ["old", "new"]
    stage.wait(40)
    assert stage.lines("a") == ["old", "new", "new rang"]


# Halting, retrying and skipping


def test_a_copy_of_parked_mail_is_not_parked_again(stage):
    dead = kill(stage, Log.write("a", "x"), "x")
    for _ in range(2):
        stage.system.send(Log.write("a", "y"), id="y")
        stage.deliver()
    assert stage.system.status().backlog == 1
    assert [sent.id for sent in stage.system.mail(Log, "a")] == ["y"]
    stage.revive(dead)
    stage.settle()
    assert stage.lines("a", Log) == ["x", "y"]


def test_new_mail_does_not_overtake_parked_mail_that_is_being_worked_off(stage):
    dead = kill(stage, Log.write("a", "x"), "x")
    stage.system.send_all(Log.write("a", str(number)) for number in range(60))  # more than one step
    stage.deliver()
    stage.revive(dead)
    stage.send(Log.write("a", "new"))
    stage.settle()
    assert stage.lines("a", Log) == ["x", *map(str, range(60)), "new"]


@pytest.mark.parametrize("cls", [Diary, Log])
def test_an_operator_who_dies_in_the_middle_of_a_retry_loses_nothing(stage, cls):
    dead = kill(stage, cls.write("a", "x"), "x")
    stage.call(lambda system: system.retry(cls, "a", dead.id), send=["crash_before"])
    stage.settle()
    assert [letter.id for letter in stage.system.dead_letters()] == [dead.id]


def test_a_retry_that_comes_late_and_fails_once_is_tried_again(stage):
    dead = kill(stage, Log.write("a", "x"), "x")
    outside.failing["x"] = 1
    stage.revive(dead)
    (control,) = stage.cloud.mailbox.messages.values()
    control.receives = PARK_AFTER_RECEIVES  # as after long throttling
    stage.send(Log.write("a", "y"))
    stage.settle()
    assert stage.lines("a", Log) == ["x", "y"]


@pytest.mark.parametrize("cls", [Diary, Log])
def test_a_second_retry_of_one_message_runs_too(stage, cls):
    dead = kill(stage, cls.write("a", "x"), "x")
    outside.failing["x"] = 2
    for expected in ("dead", "done"):
        stage.revive(dead)
        stage.settle()
        assert dead.receipt().status == expected


def test_a_late_skip_does_not_take_a_later_death_of_its_message(stage):
    dead = kill(stage, Log.write("a", "x"), "x")
    late = stage.call(
        lambda system: system.skip(Log, "a", dead.id), send=["hold"], read=[None, None, "crash_before"]
    )
    outside.failing["x"] = 2
    stage.revive(dead)
    stage.settle()
    stage.resume(late)
    stage.settle()
    assert dead.receipt().status == "dead"


def test_a_redelivered_control_sends_what_its_transaction_committed(stage):
    dead = kill(stage, Log.tell("a", "x", "b"), "x")
    stage.revive(dead)
    stage.deliver(send=["crash_before"])
    assert (stage.lines("a", Log), stage.lines("b", Log)) == (["x"], [])
    stage.settle()
    assert stage.lines("b", Log) == ["x.0"]


def test_a_copy_of_parked_mail_does_not_send_ahead_of_the_control_that_ran_it(stage):
    dead = kill(stage, Log.tell("a", "x", "b"), "x")
    stage.system.send(Log.tell("a", "y", "b"), id="y")
    stage.deliver()
    stage.system.send(Log.tell("a", "y", "b"), id="y")
    zombie = stage.deliver(read=["hold"])
    stage.expire()
    stage.deliver()
    stage.revive(dead)
    control = stage.deliver(send=["hold"])  # has committed both turns
    stage.resume(zombie)
    stage.resume(control)
    stage.settle()
    assert stage.lines("b", Log) == ["x.0", "y.0"]


def test_the_then_of_a_dead_letter_survives_a_retry_that_overtakes_its_sending(stage):
    outside.failing["x.0"] = 2
    stage.send(Diary.ask("a", "x", "b"))
    stage.deliver()
    stage.deliver()
    stage.wait(1)
    stage.deliver(send=["crash_before"])  # the death is committed, and its `then` is not sent
    stage.outage()
    stage.revive(next(stage.system.dead_letters()))
    stage.settle()
    assert (stage.lines("a"), stage.lines("b")) == (["x", "x is dead"], ["x.0"])


def test_an_account_waits_for_a_deposit_that_failed_and_does_not_refuse_the_withdrawal(stage):
    outside.failing["a 10"] = ALWAYS
    deposit, withdrawal = stage.send(Shaky.deposit("a", TEN), Shaky.withdraw("a", TEN))
    stage.settle()
    outside.fix()
    stage.revive(deposit)
    stage.settle()
    assert (withdrawal.receipt().status, balances(stage)) == ("done", [0, 0])


def test_an_audit_that_cannot_read_a_key_says_so_and_reports_no_missing_money():
    stage = Stage(apps.app)
    stage.send(Account.deposit("a", TEN), Account.transfer("a", "b", Decimal(4)))
    stage.settle()
    with pytest.raises(StoreError, match="Throttling"):
        stage.call(ledger.audit, read=[None, None, *["throttle"] * 3])


# Files


def apply_with_slow_credits(vocabulary, text, *, interrupt_after=None):
    """Apply a file while every send of a turn takes half a minute. Return the stage and the rows' statuses."""
    stage = Stage(apps.app)
    attempt, statuses = stage.cloud.network.attempt, []

    def slowly(call):
        if call.operation == "send_message_batch" and call.caller.startswith("actor"):
            stage.loop.sleep(30_000_000)
        return attempt(call)

    def apply(system):
        result = apply_file(system, vocabulary, io.BytesIO(text.encode()), Options(order="file"))
        statuses.extend(status for _, _, status, _ in result.lines())

    stage.cloud.network.attempt = slowly
    stage.consumers.batch_size = 1
    stage.let_run()
    if interrupt_after:
        stage.call(apply, read=[None] * interrupt_after + ["crash_before"])
        stage.wait(1)
    stage.call(apply)
    stage.settle()
    return stage, statuses


PASSED_ON = "id,type,account,to,amount\n1,deposit,a,,10\n2,transfer,a,b,10\n3,transfer,b,c,10\n"


def test_a_transfer_waits_for_the_credit_that_pays_for_it():
    stage, statuses = apply_with_slow_credits(LEDGER, PASSED_ON)
    assert (statuses, balances(stage, Account, "abc")) == (["applied"] * 3, [0, 0, 10])


def test_a_count_waits_for_the_move_that_it_includes():
    text = "id,type,product,location,to,quantity\n1,arrival,p,a,,10\n2,move,p,a,b,10\n3,count,p,b,,7\n"
    stage, _ = apply_with_slow_credits(STOCK, text)
    assert stage.system.state(Product, "p|b").quantity == 7


@pytest.mark.parametrize("reads", range(1, 60, 4))
def test_a_file_that_is_run_again_waits_for_the_credits_of_its_replayed_rows(reads):
    stage, statuses = apply_with_slow_credits(LEDGER, PASSED_ON, interrupt_after=reads)
    assert (statuses, balances(stage, Account, "abc")) == (["applied"] * 3, [0, 0, 10])


@pytest.mark.parametrize("crashes", range(4))
def test_a_file_outlasts_a_crash_at_any_of_its_steps(crashes):
    stage, results = Stage(apps.app), []
    attempt, commits = stage.cloud.network.attempt, itertools.count()

    def crash_once(call):
        if call.operation == "transact_write_items" and next(commits) == crashes:
            stage.loop.die()
        return attempt(call)

    stage.cloud.network.attempt = crash_once
    stage.let_run()
    file = io.BytesIO(b"type,account,amount\ndeposit,a,10\n")  # with no ids, so that its name is claimed
    stage.call(lambda system: results.append(apply_file(system, LEDGER, file, name="day.csv")))
    assert (results[0].counts()["applied"], next(commits) > crashes) == (1, True)
