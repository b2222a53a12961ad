"""Throttling and redeliveries cost little, and still only a message that kills its Lambda is charged."""

import pytest

from benchmarks.throttling import LONG_OUTAGE, NEW_TABLE, SHORT_OUTAGE, measure
from inturn.core.records import SECOND
from tests.simulation.actors import Diary, Log, outside
from tests.simulation.stage import kill

LINES = [str(number) for number in range(20)]


@pytest.mark.parametrize(("load", "times"), [(SHORT_OUTAGE, 1), (LONG_OUTAGE, 3), (NEW_TABLE, 1)])
def test_a_throttled_load_takes_few_more_transactions(load, times):
    counts = measure(load)
    assert counts.throttled_tries > 0
    assert counts.transactions <= times * load.keys  # without throttling, each key takes one
    assert counts.units_per_turn < 3.2


def commits_of(stage, action):
    before = stage.cloud.dynamodb.commits
    action()
    return stage.cloud.dynamodb.commits - before


def redelivered(stage, cls=Diary):
    stage.system.send_all((line, cls.write("a", line)) for line in LINES)
    stage.deliver(read=["crash_before"])
    stage.expire()


def test_a_redelivered_pack_takes_one_start_for_all_its_turns(stage):
    redelivered(stage)
    assert commits_of(stage, stage.deliver) == 2
    assert stage.lines("a") == LINES


def test_a_throttled_read_or_commit_is_repeated_without_running_the_handler_again(stage):
    stage.send(Diary.write("a", "x"))
    invocation = stage.deliver(read=["throttle"] * 9, commit=["throttle"] * 12)
    assert (stage.handed_back(invocation), outside.runs["x"], stage.lines("a")) == ([], 1, ["x"])


def test_endless_throttling_is_given_up_before_the_time_out(stage):
    stage.send(Diary.write("a", "x"))
    stage.cloud.dynamodb.capacity.refuse_for(3600 * SECOND)
    start = stage.loop.now
    assert stage.handed_back(stage.deliver()) == ["x"]
    assert 45 <= (stage.loop.now - start) / SECOND < 48


def test_no_turn_starts_late_because_its_start_was_throttled(stage):
    redelivered(stage)
    stage.cloud.dynamodb.capacity.refuse_for(35 * SECOND)
    assert (stage.handed_back(stage.deliver()), outside.runs) == (LINES, {})


def test_a_start_is_taken_back_if_its_transaction_is_throttled_to_the_end(stage):
    redelivered(stage)
    delivery = stage.deliver(commit=[None, "hold"])
    delivery.deadline -= 24 * 3600 * SECOND  # holding it gave it more time
    stage.cloud.dynamodb.capacity.refuse_for(49 * SECOND)
    stage.resume(delivery)
    assert stage.handed_back(delivery) == LINES
    assert commits_of(stage, stage.settle) == 2


def test_a_start_whose_answer_was_lost_does_not_make_its_transaction_go_singly(stage):
    redelivered(stage)
    assert commits_of(stage, lambda: stage.deliver(commit=["lost_response", "in_progress"])) == 2
    assert stage.lines("a") == LINES


def test_stale_timers_in_a_redelivery_commit_together(stage):
    stage.system.send_all(Diary.remind("a", line, "alarm", 5, "b") for line in LINES[:8])
    stage.send(Diary.forget("a", "enough", "alarm"))
    stage.deliver()
    stage.wait(7)
    stage.deliver(read=["crash_before"])
    stage.expire()
    assert commits_of(stage, stage.deliver) == 1
    assert not stage.cloud.mailbox.messages


def charged_until_quiet(stage):
    """Deliver 40 times at most. Return the ids of the messages that were left with a start after a crash."""
    charged = set()
    for _ in range(40):
        if stage.cloud.mailbox.messages:
            stage.deliver()
            stage.expire()
            records = stage.cloud.referee.actors.values()
            charged |= {one.trouble.id for one in records if one.trouble and one.trouble.starts}
    return charged


@pytest.mark.parametrize("killer", ["0", "7", "19"])
def test_only_the_killer_in_a_transaction_is_charged(stage, killer):
    outside.deadly.add(killer)
    stage.system.send_all((line, Diary.write("a", line)) for line in LINES)
    stage.system.send_all(Diary.write("b", f"b{line}") for line in LINES)
    assert charged_until_quiet(stage) == {killer}
    assert [letter.id for letter in stage.system.dead_letters()] == [killer]
    assert stage.lines("a") == [line for line in LINES if line != killer]
    assert len(stage.lines("b")) == len(LINES)


def test_only_the_killer_among_parked_messages_is_charged(stage):
    dead = kill(stage, Log.write("a", "x"), "x")
    stage.system.send_all((line, Log.write("a", line)) for line in LINES)
    stage.deliver()
    outside.deadly.add("5")
    stage.revive(dead)
    assert charged_until_quiet(stage) == {"5"}
    assert (stage.lines("a", Log), [one.id for one in stage.system.dead_letters()]) == (
        ["x", *LINES[:5]],
        ["5"],
    )
    stage.revive(next(stage.system.dead_letters()), skip=True)
    assert commits_of(stage, stage.settle) == 2  # the skip, and one run for all that waited behind it
