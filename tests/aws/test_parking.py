"""Halting, parked mail, and the controls that retry and skip."""

import pytest

from inturn import InvalidValue, Timeout
from inturn.engines.aws.sqs import wire
from inturn.engines.aws.sqs.sender import Sender
from tests.aws.actors import Pad, Patient, Safe, failing, killing, runs
from tests.aws.stage import Crash, answer_lost, crash, through

pytestmark = pytest.mark.xdist_group("aws")


def halt(stage, *mail):
    failing.add("bad")
    stage.system.send_all([("bad", Safe.forward("a", "b", "bad")), *mail])
    stage.run()
    failing.clear()


def send_retry(stage, type, key, id, control_id="c"):
    turn = stage.system.ticket(type, key, id).receipt().turn
    Sender(stage.caller, stage.settings).send_control(type, key, wire.Control(control_id, (id, turn)))


def test_parked_mail_leaves_the_queue_and_runs_in_order_after_a_retry(stage):
    texts = [str(number) for number in range(110)]
    mail = [(text, Safe.forward("a", "b", text)) for text in texts]
    halt(stage, *mail, *mail[:3])

    assert stage.engine.is_idle()
    assert [sent.id for sent in stage.system.mail(Safe, "a", 200)] == texts
    assert stage.system.ticket(Safe, "a", "5").receipt().status == "waiting"
    status = stage.system.status()
    assert (status.backlog, status.dead_letters, [actor.key for actor in status.stuck]) == (110, 1, ["a"])

    stage.system.retry(Safe, "a", "bad")
    stage.system.send(Safe.forward("a", "b", "new"))
    stage.run()
    assert stage.notes("a", Safe) == stage.notes("b") == ["bad", *texts, "new"]
    assert [receipt.turn for receipt in stage.system.history(Safe, "a")] == list(range(2, 114))
    status = stage.system.status()
    assert (status.backlog, status.dead_letters, status.stuck) == (0, 0, [])


def test_a_copy_of_parked_mail_does_not_send_ahead_of_its_control(stage):
    second = "2", Safe.forward("a", "b", "2")
    halt(stage, ("1", Safe.forward("a", "b", "1")), second)
    stage.system.send_all([second])
    send_retry(stage, "Safe", "a", "bad")
    stage.world.intercept("send_message_batch", crash)
    assert stage.step() == "crashed"
    stage.run()
    assert stage.notes("b") == ["bad", "1", "2"]


def test_a_control_that_is_redelivered_sends_again_and_goes_on(stage):
    texts = [str(number) for number in range(55)]
    halt(stage, *(Safe.forward("a", "b", text) for text in texts))
    send_retry(stage, "Safe", "a", "bad")
    stage.world.intercept("send_message_batch", crash)
    stage.run()
    assert stage.notes("a", Safe) == stage.notes("b") == ["bad", *texts]


def test_a_retry_that_dies_halts_again_and_can_be_retried_again(stage):
    halt(stage, Safe.note("a", "1"))
    failing.add("bad")
    stage.system.retry(Safe, "a", "bad")
    stage.run()
    assert stage.system.describe(Safe, "a").halted
    failing.clear()
    stage.system.retry(Safe, "a", "bad").result()
    stage.run()
    assert stage.notes("a", Safe) == ["bad", "1"]
    assert [receipt.turn for receipt in stage.system.history(Safe, "a", newest_first=True)] == [4, 3]


def test_of_two_retries_of_one_death_one_takes_effect(stage):
    halt(stage)
    failing.add("bad")
    send_retry(stage, "Safe", "a", "bad", "first")
    send_retry(stage, "Safe", "a", "bad", "second")
    stage.run()
    assert runs["bad"] == 2


def test_a_skip_lets_the_mail_go_on_unless_the_stacks_code_forbids_it(stage):
    halt(stage, Safe.note("a", "1"))
    stage.system.skip(Safe, "a", "bad")
    stage.run()
    assert stage.notes("a", Safe) == ["1"]
    assert [receipt.status for receipt in stage.system.history(Safe, "a")] == ["skipped", "done"]

    failing.add("x")
    stage.system.send(Safe.vital("a", "x"), id="vital")
    stage.run()
    stage.engine._catalog = type(stage.engine._catalog)([])  # a caller that does not know the handler
    with pytest.raises(InvalidValue, match="may not be skipped"):
        stage.system.skip(Safe, "a", "vital")
    assert stage.system.describe(Safe, "a").halted


def test_a_then_is_not_lost_when_its_dead_letter_is_retried_first(stage):
    failing.add("x")
    stage.system.ask(Pad.delegate("a", "b", "x"))
    stage.step()
    stage.world.advance(1)
    event = stage.receive()
    stage.world.intercept("send_message_batch", crash)
    with pytest.raises(Crash):
        stage.consumer.handle(event, 60)
    # The pack that owes the `then` goes to the queue's own dead letters.
    stage.sqs.delete_message(
        QueueUrl=stage.settings.mailbox_url, ReceiptHandle=event["Records"][0]["receiptHandle"]
    )
    (dead,) = stage.system.dead_letters()
    failing.clear()
    stage.system.retry(Pad, "b", dead.id)
    stage.run()
    assert (stage.notes("a"), stage.notes("b")) == (["dead"], ["x"])


def test_a_killer_among_parked_mail_is_found_without_a_crash_for_each_message(stage):
    texts = [str(number) for number in range(12)]
    halt(stage, *(Safe.note("a", text) for text in texts), ("k", Safe.note("a", "killer")))
    killing.add("killer")
    send_retry(stage, "Safe", "a", "bad")
    stage.run()
    assert [dead.id for dead in stage.system.dead_letters()] == ["k"]
    assert stage.notes("a", Safe) == ["bad", *texts]
    assert (
        runs["killer"] == 8
    )  # in the first run and in its repeat, and then alone as often as its type allows


def test_mail_behind_a_long_failure_is_parked_before_sqs_gives_up_on_it(stage):
    failing.add("1")
    for text in "123":
        stage.system.send(Patient.note("a", text))
    event = stage.receive()
    for record in event["Records"]:
        record["attributes"]["ApproximateReceiveCount"] = "301"
    stage.world.intercept("send_message_batch", crash)
    assert stage.handle(event) == "crashed"
    assert stage.step() == []
    assert len(stage.system.mail(Patient, "a")) == 3
    failing.clear()
    stage.run()
    assert stage.notes("a", Patient) == ["1", "2", "3"]


def test_a_retry_that_nobody_takes_times_out_and_says_so(stage):
    halt(stage)
    stage.caller.on_sleep = lambda: stage.caller.advance(100)
    with pytest.raises(Timeout, match="The retry was sent, and waits"):
        stage.system.retry(Safe, "a", "bad")


def test_a_second_death_is_reported_although_the_answer_to_its_commit_was_lost(stage):
    halt(stage)
    failing.add("bad")
    send_retry(stage, "Safe", "a", "bad")
    stage.world.intercept("transact_write_items", through, answer_lost)
    stage.run()
    assert [line["id"] for line in stage.events("dead_letter")] == ["bad", "bad"]
