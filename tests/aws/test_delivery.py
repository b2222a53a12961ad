"""Read, run, commit, send, acknowledge: with a fault at each step."""

import pytest

from inturn import IdConflict, StoreError
from inturn.engines.aws.sqs import wire
from tests.aws.actors import Pad, Patient, failing, killing, runs
from tests.aws.stage import Crash, answer_lost, cancelled, crash, denied, throttled, through

pytestmark = pytest.mark.xdist_group("aws")


def test_a_failure_hands_back_the_rest_of_its_group_and_no_other(stage):
    failing.add("a2")
    for key, text in ("a", "a1"), ("a", "a2"), ("b", "b1"), ("a", "a3"), ("b", "b2"):
        stage.system.send(Pad.note(key, text))
    event = stage.receive()
    texts = [wire.load(record["body"]).messages[0].args[9:11] for record in event["Records"]]

    assert [texts[place] for place in stage.handle(event)] == ["a2", "a3"]
    assert (stage.notes("a"), stage.notes("b")) == (["a1"], ["b1", "b2"])
    (backoff,) = stage.world.requests("change_message_visibility_batch")
    assert len(backoff["Entries"]) == 2
    failing.clear()
    stage.run()
    assert stage.notes("a") == ["a1", "a2", "a3"]


def test_a_back_off_is_set_on_the_queue_and_an_early_delivery_costs_nothing(stage):
    failing.add("x")
    stage.system.send(Patient.note("a", "x"))
    for _ in range(7):
        stage.world.advance(300)
        stage.step()
    record = stage.engine.actor("Patient", "a")
    stage.step()

    seconds = stage.world.requests("change_message_visibility_batch")[-1]["Entries"][0]["VisibilityTimeout"]
    assert 0 < seconds <= 16
    assert stage.engine.actor("Patient", "a") == record
    assert (record.trouble.failures, record.trouble.starts, runs["x"]) == (7, 0, 7)


def test_the_good_start_of_a_pack_is_committed_and_sent(stage):
    failing.add("2")
    stage.system.send_all(Pad.forward("a", "b", text) for text in "123")
    assert stage.step() == [0]
    stage.step()
    assert (stage.notes("a"), stage.notes("b")) == (["1"], ["1"])
    failing.clear()
    stage.run()
    assert stage.notes("a") == stage.notes("b") == ["1", "2", "3"]


def test_an_id_that_comes_twice_in_a_delivery_runs_once(stage):
    stage.system.send_all([("1", Pad.note("a", "x")), ("1", Pad.note("a", "x"))])
    other = stage.system.send(Pad.note("a", "y"), id="1")
    assert stage.step() == []
    assert (stage.notes("a"), runs) == (["x"], {"x": 1})
    with pytest.raises(IdConflict):
        other.result()


def test_a_crash_after_the_commit_is_made_good_by_the_redelivery(stage):
    stage.system.send_all(Pad.forward("a", "b", text) for text in "123")
    stage.world.intercept("send_message_batch", crash)
    assert stage.step() == "crashed"
    assert (stage.notes("a"), stage.notes("b")) == (["1", "2", "3"], [])
    stage.run()
    assert stage.notes("a") == stage.notes("b") == ["1", "2", "3"]


def test_nothing_leaves_before_the_commit(stage):
    stage.system.send(Pad.forward("a", "b", "x"))
    stage.world.intercept("transact_write_items", crash)
    assert stage.step() == "crashed"
    assert not stage.world.requests("send_message_batch")


@pytest.mark.parametrize(
    ("call", "faults"),
    [
        ("transact_write_items", [answer_lost]),
        ("transact_write_items", [cancelled("TransactionConflict", "None")] * 2),
        ("transact_write_items", [cancelled("None", "ThrottlingError")] * 12),
        ("transact_write_items", [throttled, answer_lost, answer_lost]),
        ("transact_write_items", [cancelled("TransactionConflict", "ConditionalCheckFailed")]),
        ("batch_get_item", [throttled] * 3),
        ("batch_get_item", [lambda call, request: {"UnprocessedKeys": request["RequestItems"]}] * 7),
        ("send_message_batch", [answer_lost, throttled]),
    ],
)
def test_trouble_with_aws_loses_and_doubles_nothing(stage, call, faults):
    stage.system.send_all(Pad.forward("a", "b", text) for text in "12")
    stage.world.intercept(call, *faults)
    stage.run()
    assert not stage.world.faults[call]
    assert stage.notes("a") == stage.notes("b") == ["1", "2"]


def test_a_conflict_does_not_run_the_handler_again(stage):
    stage.system.send(Pad.note("a", "x"))
    stage.world.intercept("transact_write_items", cancelled("TransactionConflict", "None"))
    assert stage.step() == []
    assert runs["x"] == 1


def test_a_pack_that_sqs_refuses_is_not_overtaken(stage):
    def refuse_the_first(call, request):
        first, *rest = request["Entries"]
        answer = call(**request | {"Entries": rest}) if rest else {}
        return answer | {"Failed": [{"Id": first["Id"], "Code": "InternalError", "SenderFault": False}]}

    texts = [str(number) for number in range(120)]
    stage.caller.on_sleep = None
    stage.caller.intercept("send_message_batch", refuse_the_first)
    stage.system.send_all([*(Pad.note("a", text) for text in texts), Pad.note("b", "x")])
    stage.run()
    assert (stage.notes("a"), stage.notes("b")) == (texts, ["x"])

    stage.caller.intercept("send_message_batch", *[refuse_the_first] * 5)
    with pytest.raises(StoreError, match="SQS kept refusing 1 of 1 packs: InternalError"):
        stage.system.send(Pad.note("a", "x"))


def test_a_zombie_cannot_commit_over_its_successor(stage):
    stage.system.ask(Pad.note("a", "0"))
    stage.system.send(Pad.note("a", "late"))
    zombie = stage.receive()
    # As when a pack has gone to the queue's own dead letters, and its delivery lives on.
    stage.sqs.delete_message(
        QueueUrl=stage.settings.mailbox_url, ReceiptHandle=zombie["Records"][0]["receiptHandle"]
    )

    def after_the_successor(call, request):
        stage.system.send(Pad.note("a", "1"))
        stage.step(consumer=stage.new_consumer())
        return call(**request)

    stage.world.intercept("transact_write_items", after_the_successor)
    stage.consumer.handle(zombie, 60)
    assert stage.notes("a") == ["0", "1", "late"]


def half_read(call, request):
    """A read that sees the actor after a commit, and the receipts before it."""
    answer = call(**request)
    found = {
        name: [i for i in items if i["sk"]["S"] == "actor"] for name, items in answer["Responses"].items()
    }
    return answer | {"Responses": found}


@pytest.mark.parametrize("fails_again", [False, True])
def test_half_a_commit_in_a_read_changes_nothing(stage, fails_again):
    stage.system.ask(Pad.note("a", "x"), id="1")
    record = stage.engine.actor("Pad", "a")
    failing.update(["x"] * fails_again)
    stage.system.send(Pad.note("a", "x"), id="1")
    stage.world.intercept("batch_get_item", half_read)
    assert stage.step() == []
    assert stage.engine.actor("Pad", "a") == record


def test_a_timer_that_a_zombie_has_just_run_is_not_judged_stale(stage):
    stage.system.ask(Pad.remind("a", "b", "x", 0))
    event = stage.receive()
    stage.world.intercept("send_message_batch", crash)
    with pytest.raises(Crash):
        stage.new_consumer().handle(event, 60)
    stage.world.intercept("batch_get_item", half_read)
    assert stage.handle(event, stage.new_consumer()) == []
    stage.run()
    assert stage.notes("a") == stage.notes("b") == ["x"]


def test_no_turn_starts_near_the_deadline(stage):
    stage.system.send(Pad.note("a", "x"))
    assert stage.step(seconds_left=0) == stage.step(seconds_left=29) == [0]
    assert not runs
    assert stage.step() == []


def test_a_pack_that_outlasts_an_invocation_goes_on_where_it_stopped(stage):
    def slowly(call, request):
        stage.world.advance(31)
        return call(**request)

    stage.system.send_all(Pad.spread("a", text, 500) for text in "xyz")
    event = stage.receive()
    stage.world.intercept("send_message_batch", *[slowly] * 100)
    answers = [stage.consumer.handle(event, 60)["batchItemFailures"] for _ in range(3)]

    assert [len(answer) for answer in answers] == [1, 1, 0]
    bodies = [e["MessageBody"] for r in stage.world.requests("send_message_batch") for e in r["Entries"]]
    assert sum(len(wire.load(body).messages) for body in bodies) == 1500


def test_only_the_message_that_kills_its_process_is_a_dead_letter(stage):
    killing.add("killer")
    stage.system.send_all([Pad.note("a", "1"), ("k", Pad.note("a", "killer")), Pad.note("a", "2")])
    stage.system.send_all(Pad.note("b", text) for text in "34")
    stage.run()

    (dead,) = stage.system.dead_letters()
    assert (dead.id, dead.failure.error) == ("k", "its process died or timed out 7 times while it ran")
    assert (stage.notes("a"), stage.notes("b")) == (["1", "2"], ["3", "4"])


def test_groups_run_concurrently_unless_one_is_redelivered(stage):
    widths = []
    map_concurrently = stage.world.map_concurrently
    stage.world.map_concurrently = lambda function, items: (
        widths.append(len(items)) or map_concurrently(function, items)
    )
    for redelivered, widest in (False, 2), (True, 1):
        widths.clear()
        stage.system.send_all(Pad.note(key, "x") for key in "ab")
        event = stage.receive()
        event["Records"][1]["attributes"]["ApproximateReceiveCount"] = str(1 + redelivered)
        assert stage.handle(event, stage.new_consumer()) == []
        assert max(widths) == widest


def test_a_healthy_message_that_was_often_received_just_runs(stage):
    stage.system.send(Pad.note("a", "x"))
    event = stage.receive()
    event["Records"][0]["attributes"]["ApproximateReceiveCount"] = "999"
    assert stage.handle(event) == []
    assert stage.notes("a") == ["x"]


def test_a_turn_that_cannot_be_committed_is_not_counted_as_a_crash(stage):
    stage.system.send(Pad.note("a", "x"))
    stage.step(seconds_left=0)
    for _ in range(10):
        stage.world.intercept("transact_write_items", through, denied, through)
        assert stage.step() == [0]
    assert stage.engine.actor("Pad", "a").trouble is None
    assert stage.step() == []
    assert stage.notes("a") == ["x"]


def test_a_slow_turn_commits_by_itself(stage):
    stage.system.send_all([Pad.note("a", "1"), Pad.note("a", "2"), Pad.slow("a", "3"), Pad.note("a", "4")])
    stage.step()
    commits = stage.world.requests("transact_write_items")
    assert [len(commit["TransactItems"]) - 1 for commit in commits] == [2, 1, 1]


def test_logs_and_metrics_count_turns_and_hold_no_arguments(stage):
    failing.add("secret-2")
    stage.system.send_all(
        (f"id-{n}", Pad.note("a", text)) for n, text in enumerate(["secret-1", "no", "secret-2"])
    )
    stage.run()

    totals = {}
    for line in stage.world.lines:
        for directive in line.get("_aws", {}).get("CloudWatchMetrics", ()):
            assert (directive["Namespace"], directive["Dimensions"]) == ("inturn", [["Stack"]])
            assert line["Stack"] == stage.settings.stack
            for metric in directive["Metrics"]:
                totals[metric["Name"]] = totals.get(metric["Name"], 0) + line[metric["Name"]]
    assert totals.pop("MailboxAge") >= 300_000
    assert totals == {"Turns": 3, "Refusals": 1, "Failures": 2, "DeadLetters": 1}
    assert [(line["id"], line["error"]) for line in stage.events("failure")] == [("id-2", "RuntimeError")] * 2
    assert "secret" not in str(stage.world.lines)


def test_a_death_is_reported_although_the_answer_to_its_commit_was_lost(stage):
    failing.add("x")
    stage.system.send(Pad.note("a", "x"), id="1")
    stage.step()
    stage.world.advance(1)
    stage.world.intercept("transact_write_items", through, answer_lost)
    stage.run()
    assert [line["id"] for line in stage.events("dead_letter")] == ["1"]
