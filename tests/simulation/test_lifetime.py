"""Pause, cancel, erase and prune on AWS, under scripted crashes and overlapping deliveries."""

from datetime import timedelta

import pytest

from inturn import Actor, App, Throttle, Timeout, handler
from inturn.core.moving import Mark
from inturn.deploy.options import DeployOptions
from inturn.deploy.release import Release
from inturn.engines.aws.consumer import pruning
from inturn.engines.aws.consumer.delivery import PARK_AFTER_RECEIVES
from inturn.engines.aws.consumer.erasing import Eraser
from inturn.engines.aws.consumer.groups import Consumer
from inturn.engines.aws.dynamodb import items, move_mark
from inturn.engines.aws.dynamodb.table import Table
from inturn.engines.aws.sqs import wire
from inturn.engines.aws.sqs.sender import Sender
from inturn.lambdas import actors as lambdas
from tests.promises.lifetime import Clerk, Gate, Person, app
from tests.promises.test_lifetime import DAY, SECRET, table_bytes
from tests.simulation.actors import Diary, outside
from tests.simulation.campaign_repair import check as check_stack
from tests.simulation.stage import Stage


@pytest.fixture
def stage():
    stage = Stage(app)
    yield stage
    stage.loop.close()


def request(stage, name, key="a"):
    """Send an operation's control, and do not wait for it."""
    with pytest.raises(Timeout, match="was sent, and may still take effect"):
        getattr(stage.system, name)(Person, key, timeout=0)


def has_secret(stage):
    stage._cloud = stage.cloud
    return SECRET.encode() in table_bytes(stage)


def test_an_erase_first_sends_what_a_receipt_still_owes(stage):
    stage.send(Person.tell("a", "c"))
    stage.deliver(send=["crash_before"])
    stage.outage()  # its pack is gone, so only the receipt knows of the send
    request(stage, "erase")
    stage.settle()
    assert stage.system.state(Clerk, "c").counted == 1


def test_a_late_delivery_of_an_erase_leaves_newer_data(stage):
    stage.send(Person.note("a", SECRET))
    stage.settle()
    request(stage, "erase")
    late = stage.deliver(read=["tear"])
    stage.system.send(Person.note("a", "new"), id="new")
    stage.expire()
    stage.deliver()
    stage.resume(late)
    assert stage.system.ticket(Person, "a", "new").receipt().reply == "new"
    assert stage.system.state(Person, "a").notes == ["new"]


def test_a_late_delivery_of_a_pause_has_no_effect_after_the_resume(stage):
    request(stage, "pause")
    late = stage.deliver(read=["tear"])
    request(stage, "resume")
    stage.expire()
    stage.deliver()
    stage.resume(late)
    assert not stage.system.describe(Person, "a").paused


def test_a_long_erase_goes_on_in_the_next_delivery(stage):
    stage.system.send_all(Person.note("a", f"{SECRET} {n}") for n in range(250))
    stage.settle()
    request(stage, "erase")
    stage.send(Person.note("a", "after"))
    deliveries = 0
    while stage.system.describe(Person, "a").turns == 250:
        stage.deliver(seconds_left=stage.cloud.settings.timeout / 2 + 0.003)
        deliveries += 1
        assert deliveries < 10
    stage.settle()
    assert (deliveries, has_secret(stage), stage.system.state(Person, "a").notes) == (4, False, ["after"])


def test_an_erase_that_is_given_up_leaves_no_halt_without_a_dead_letter(stage):
    stage.send(Gate.enter("a", "bad"))
    stage.settle()
    with pytest.raises(Timeout):
        stage.system.erase(Gate, "a", timeout=0)
    stage.deliver(commit=[None, "crash_before"])
    assert not list(stage.system.dead_letters())
    (control,) = stage.cloud.mailbox.messages.values()
    control.receives = PARK_AFTER_RECEIVES  # as after a long outage
    (ticket,) = stage.send(Gate.enter("a", "good"))
    stage.settle()
    assert (ticket.receipt().turn, ticket.receipt().status) == (
        2,
        "erased",
    )  # it ran before the erase went on


def test_an_erase_that_is_given_up_goes_on_by_itself(stage):
    stage.send(Person.note("a", SECRET))
    stage.settle()
    request(stage, "erase")
    (control,) = stage.cloud.mailbox.messages.values()
    control.receives = PARK_AFTER_RECEIVES  # as after a long outage
    stage.settle()
    assert not has_secret(stage)


def test_an_erase_whose_control_has_grown_old_goes_on_with_a_new_one(stage):
    stage.send(Person.note("a", SECRET))
    stage.settle()
    put = stage.cloud.mailbox.put

    def as_after_a_long_outage(*args, **named):
        stage.cloud.mailbox.put = put
        control = put(*args, **named)
        control.receives = PARK_AFTER_RECEIVES
        return control

    stage.cloud.mailbox.put = as_after_a_long_outage
    stage.let_run()
    stage.system.erase(Person, "a")
    assert (stage.cloud.mailbox.put, has_secret(stage)) == (put, False)


@pytest.mark.parametrize(("skip", "status"), [("false", "dead"), ("true", "skipped")])
def test_a_retry_or_a_skip_that_format_1_queued_is_carried_out(stage, skip, status):
    ticket = stage.system.send(Gate.enter("a", "bad"), id="i")
    stage.settle()
    control = f'{{"id":"c","dead":["i",1],"skip":{skip}}}'
    body = f'{{"inturn":1,"nonce":"n","type":"Gate","key":"a","control":{control}}}'
    stage.cloud.mailbox.put(body, wire.group_id("Gate", "a"), "n")
    stage.settle()
    assert (ticket.receipt().turn, ticket.receipt().status) == (2, status)


def test_an_erase_waits_for_parked_messages_that_are_running(stage):
    request(stage, "pause")
    stage.system.send_all(Person.note("a", f"{SECRET} {n}") for n in range(120))
    stage.settle()
    request(stage, "resume")
    request(stage, "erase")
    stage.settle()
    assert (
        len(stage.system.state(Person, "a").notes) == 120
    )  # that erase was too early, and its caller has left


def test_the_schedule_prunes_every_key_until_the_table_is_steady(stage, monkeypatch):
    monkeypatch.setattr(pruning, "KEYS_PER_PAGE", 2)
    sizes = []
    for _ in range(8):
        stage.system.send_all(Person.remind(key, "x", 60) for key in "abcde" * 3)
        stage.settle()
        stage.wait(90)
        stage.settle()
        stage.wait(16 * DAY)
        pruning.start(stage.world, Sender(stage.world, stage.cloud.settings), stage.cloud.catalog)
        stage.settle()
        sizes.append(sum(map(len, stage.cloud.dynamodb._table.partitions.values())))
    assert len(set(sizes[3:])) == 1
    assert [stage.system.describe(Person, key).pruned for key in "abcde"] == [28] * 5


class Job(Diary, retain=timedelta(days=30)):
    """Can back off, and is pruned."""


def test_an_id_that_was_pruned_can_wake_its_key_again(monkeypatch):
    monkeypatch.setattr(Table, "controls", lambda *args: [])  # as when there are too many for one prune
    stage = Stage(App(Job))
    for _ in range(2):
        outside.failing["x"] = 1
        stage.system.send(Job.write("a", "x"), id="monthly")
        (pack,) = stage.cloud.mailbox.messages.values()
        pack.receives = PARK_AFTER_RECEIVES  # so it is parked as it backs off
        stage.settle()
        stage.wait(31 * DAY)
        pruning.start(stage.world, Sender(stage.world, stage.cloud.settings), stage.cloud.catalog)
        stage.settle()
    assert stage.lines("a", Job) == ["x", "x"]
    stage.loop.close()


def test_only_an_app_with_retain_gets_a_schedule():
    def resources(app):
        return Release(DeployOptions(app=app)).template["Resources"]

    target = resources("tests.promises.lifetime:app")["PruneSchedule"]["Properties"]["Target"]
    assert target["Input"] == '{"inturn": "prune"}'
    assert "PruneSchedule" not in resources("tests.promises.actors:app")


def test_the_schedule_prunes_and_a_copy_that_was_left_does_not_run(stage, monkeypatch):
    monkeypatch.setattr(
        lambdas, "_consumer", lambda: Consumer(stage.world, stage.cloud.settings, app._catalog)
    )
    monkeypatch.setattr(Eraser, "erase_copies", lambda *args: None)  # as one that is still in a queue
    stage.let_run()
    stage.system.send(Clerk.relay("c", "a", "note", "x"), id="pay")
    stage.wait(40 * DAY)
    assert lambdas.actor({"inturn": "prune"}, None) == {"batchItemFailures": []}
    stage.wait(60)
    assert stage.system.describe(Person, "a").pruned == 1
    stage.system.send(Clerk.relay("c", "a", "note", "x"), id="pay")
    stage.wait(60)
    assert stage.system.state(Person, "a").notes == ["x"]


@pytest.mark.parametrize("mark", ["sealing", "sealed", "importing"])
def test_the_schedule_leaves_a_stack_alone_that_is_not_open(stage, monkeypatch, mark):
    """Its mailbox would refuse the control, and the function's error would ring an alarm every day."""
    monkeypatch.setattr(
        lambdas, "_consumer", lambda: Consumer(stage.world, stage.cloud.settings, app._catalog)
    )
    move_mark.write(stage.table, Mark(mark))
    assert lambdas.actor({"inturn": "prune"}, None) == {"batchItemFailures": []}
    assert not stage.cloud.mailbox.messages


class Caller(Actor, retain=timedelta(days=30)):
    @handler(blocking=True, throttle=Throttle("provider", at_once=1))
    def call(self) -> None:
        pass


def test_throttled_calls_leave_no_receipt_behind_after_a_prune():
    stage = Stage(App(Caller))
    stage.send(*(Caller.call(key) for key in "aab"))
    stage.settle()
    stage.wait(40 * DAY)
    stage.settle()
    stage.wait(40 * DAY)
    pruning.start(stage.world, Sender(stage.world, stage.cloud.settings), stage.cloud.catalog)
    stage.settle()
    assert not [item for page in stage.table.scan() for item in page if items.is_receipt(items.Key.of(item))]
    assert not check_stack(stage.cloud).problems
    stage.loop.close()
