"""The delay queue, the Scheduler and the relay."""

import json
from datetime import UTC, datetime

import pytest

from inturn.engines.aws.relay import Relay
from inturn.engines.aws.sqs import wire
from tests.aws.actors import Pad
from tests.aws.stage import crash, throttled

pytestmark = pytest.mark.xdist_group("aws")


def relay(stage, *bodies):
    attributes = {"ApproximateReceiveCount": "1", "SentTimestamp": str(stage.world.now() // 1000)}
    records = [
        {"messageId": str(number), "receiptHandle": "none", "body": body, "attributes": attributes}
        for number, body in enumerate(bodies)
    ]
    return Relay(stage.world, stage.settings).handle({"Records": records})["batchItemFailures"]


def delayed(stage, world):
    requests = [
        one for one in world.requests("send_message_batch") if one["QueueUrl"] == stage.settings.delay_url
    ]
    return [entry for request in requests for entry in request["Entries"]]


def test_a_timer_that_wakes_early_waits_again_and_one_that_wakes_twice_fires_once(stage):
    stage.system.ask(Pad.remind("a", "b", "x", 900))
    (first,) = delayed(stage, stage.world)
    assert 800 < first["DelaySeconds"] <= 900

    stage.world.advance(600)
    assert relay(stage, first["MessageBody"]) == []
    assert stage.step() is None
    _, again = delayed(stage, stage.world)
    assert 200 < again["DelaySeconds"] <= 300

    stage.world.advance(300)
    for _ in range(2):
        relay(stage, again["MessageBody"])
        stage.run()
    assert stage.notes("a") == stage.notes("b") == ["x"]


def test_a_long_timer_is_one_schedule_however_often_it_is_sent(stage):
    text = "<aws.scheduler.execution-id>"
    stage.system.send(Pad.remind("a", "b", text, 30 * 86400))
    stage.world.intercept("create_schedule", lambda call, request: crash(call(**request), request))
    stage.run()

    scheduler, group = stage.world.client("scheduler"), stage.settings.schedule_group
    assert len(stage.world.requests("create_schedule")) == 2
    (listed,) = scheduler.list_schedules(GroupName=group)["Schedules"]
    schedule = scheduler.get_schedule(Name=listed["Name"], GroupName=group)
    target = schedule["Target"]
    fires = datetime.strptime(schedule["ScheduleExpression"], "at(%Y-%m-%dT%H:%M:%S)").replace(tzinfo=UTC)
    assert 300 <= (stage.system.describe(Pad, "a").timers["reminder"] - fires).total_seconds() < 301
    assert (schedule["ActionAfterCompletion"], target["Arn"]) == ("DELETE", stage.settings.delay_arn)
    assert target["DeadLetterConfig"]["Arn"] == f"{stage.settings.delay_arn}-dead"
    assert "<aws." not in target["Input"]

    stage.world.advance(30 * 86400)
    relay(stage, target["Input"])
    stage.run()
    assert stage.notes("b") == [text]


def test_a_replaced_timer_gets_a_receipt_and_no_turn(stage):
    stage.system.send_all(Pad.remind("a", "b", text, 100) for text in ("old", "new"))
    stage.run()
    stage.world.advance(100)
    bodies = [entry["MessageBody"] for entry in delayed(stage, stage.world)]
    relay(stage, *bodies)
    stage.run()
    assert stage.notes("a") == ["new"]
    assert stage.system.ticket(Pad, "a", wire.load(bodies[0]).messages[0].id).receipt().status == "dropped"
    assert len(list(stage.system.history(Pad, "a"))) == 3


def test_a_copy_of_a_message_does_not_set_its_timer_again(stage):
    for _ in range(2):
        stage.system.send(Pad.remind("a", "b", "x", 100), id="1")
        stage.run()
    assert len(delayed(stage, stage.world)) == 1


def test_a_callers_delayed_message_is_handed_back_if_the_relay_cannot_send(stage):
    stage.system.send(Pad.note("a", "x"), after=100)
    assert stage.engine.is_idle()
    assert stage.system.status().timers == 1
    (entry,) = delayed(stage, stage.caller)
    stage.world.advance(100)
    stage.world.intercept("send_message_batch", throttled)
    assert relay(stage, entry["MessageBody"]) == [{"itemIdentifier": "0"}]
    assert relay(stage, entry["MessageBody"]) == []
    stage.run()
    assert stage.notes("a") == ["x"]


def test_a_foreign_body_in_the_delay_queue_is_a_dead_letter_and_a_newer_one_waits(stage):
    assert relay(stage, "hello", json.dumps({"inturn": 4})) == [{"itemIdentifier": "1"}]
    stage.run()
    assert [dead.args for dead in stage.system.dead_letters()] == [{"body": "hello"}]
