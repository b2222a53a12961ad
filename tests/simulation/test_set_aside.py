"""Packs that older code stored as unreadable dead letters are retried by code that can read them."""

from contextlib import contextmanager

import pytest
from msgspec.structs import fields, replace

from inturn import InvalidValue
from inturn.core.formats import FORMAT
from inturn.core.records import SECOND, Call, Envelope, OutcomeRecord, Ref
from inturn.engines.aws.consumer import unreadable
from inturn.engines.aws.sqs import wire
from inturn.engines.aws.sqs.batch import SqsRecord
from inturn.engines.aws.telemetry import Telemetry
from tests.simulation.actors import Diary
from tests.simulation.stage import Director


@contextmanager
def older_stack(monkeypatch):
    """As while a deploy has updated a sender, but not yet the functions that read its packs."""
    with monkeypatch.context() as patch:
        patch.setattr(wire, "FORMAT", FORMAT - 1)
        yield


def send_newer(stage, *lines, padding=0, due=0, sender=None):
    """One pack for the diary `a`."""
    messages = []
    for line in lines:
        args = Diary.write("a", line, "x" * padding)._args
        messages.append(Envelope("Diary", "a", "write", args, stage.loop.now, line, due=due, then_on="final"))
    (sender or stage.system._engine).submit(messages, eager=False)


def set_aside(stage, monkeypatch, hours=1):
    with older_stack(monkeypatch):
        stage.let_run()
        stage.wait(hours * 3600 + 120)
    assert not stage.cloud.mailbox.messages
    return list(stage.system.dead_letters())


def retry(stage, letter):
    return stage.system.retry(letter.type, letter.key, letter.id)


def test_packs_are_retried_whole_and_once_and_only_in_their_order(stage, monkeypatch):
    send_newer(stage, "1", "2")
    stage.cloud.mailbox.put("garbage", wire.group_id("Diary", "a"), "garbage")
    send_newer(stage, "3", "4", "5", padding=60_000)
    send_newer(stage, "6")
    garbage, first, *parts, last = sorted(
        set_aside(stage, monkeypatch), key=lambda letter: letter.args["body"] != "garbage"
    )
    assert [part.id.partition("/")[2] for part in parts] == ["1-of-3", "2-of-3", "3-of-3"]

    for later in (last, parts[1]):
        with pytest.raises(InvalidValue, match=f"came after '{first.id}'.*retry or skip that first"):
            retry(stage, later)
    for letter in (first, *parts, last):
        assert retry(stage, letter).receipt().status == "done"
    stage.settle()
    assert stage.lines("a") == list("123456")
    assert [letter.id for letter in stage.system.dead_letters()] == [garbage.id]
    with pytest.raises(InvalidValue, match="is not a dead letter: it is done"):
        retry(stage, first)


def test_an_operator_who_dies_after_sending_the_pack_can_retry_again(stage, monkeypatch):
    send_newer(stage, "1")
    (letter,) = set_aside(stage, monkeypatch)
    stage.call(lambda system: system.retry(letter.type, letter.key, letter.id), send=[None, "crash_before"])
    assert stage.lines("a") == ["1"]
    assert retry(stage, letter).result() is None
    stage.settle()
    assert stage.lines("a") == ["1"]


def test_a_pack_with_a_skipped_part_is_not_retried_and_blocks_no_later_one(stage, monkeypatch):
    send_newer(stage, "1", "2", padding=60_000)
    send_newer(stage, "3", sender=Director(stage))  # the referee does not let it overtake its own sender's
    one, two, last = set_aside(stage, monkeypatch)
    stage.system.skip(one.type, one.key, one.id)
    with pytest.raises(InvalidValue, match="missing or was skipped"):
        retry(stage, two)
    retry(stage, last)
    stage.wait(1)
    assert stage.lines("a") == ["3"]


def test_a_pack_that_is_still_too_new_says_what_to_do(stage, monkeypatch):
    send_newer(stage, "1")
    (letter,) = set_aside(stage, monkeypatch)
    with older_stack(monkeypatch), pytest.raises(InvalidValue, match="upgrade this one"):
        retry(stage, letter)


def test_a_timer_that_the_relay_set_aside_is_retried(stage, monkeypatch):
    send_newer(stage, "1", due=stage.loop.now + 5 * SECOND)
    (letter,) = set_aside(stage, monkeypatch, hours=2)
    assert letter.key == unreadable.TYPE
    retry(stage, letter)
    stage.settle()
    assert (stage.lines("a"), list(stage.system.dead_letters())) == (["1"], [])


def test_a_timer_that_an_older_relay_passed_on_needs_no_operator_once_the_code_is_new(stage, monkeypatch):
    send_newer(stage, "1", due=stage.loop.now + 5 * SECOND)
    with older_stack(monkeypatch):
        stage.wait(3700)
    assert [message.group for message in stage.cloud.mailbox.messages.values()] == [unreadable.TYPE]
    stage.settle()
    assert (stage.lines("a"), list(stage.system.dead_letters())) == (["1"], [])


def test_bad_input_of_a_link_is_not_retried_even_if_it_is_a_pack(stage):
    message = Envelope("Diary", "a", "write", '{"line":"x"}', 1, "x")
    record = SqsRecord("m", "", wire.dump(wire.Pack(1, "n", "Diary", "a", [message])), "Payments", 1, 1)
    unreadable.store(stage.table, Telemetry(stage.world, "stack"), record, "bad input", stage.loop.now)
    stage.cloud.referee.offer("outsider", [message])
    stage.let_run()
    try:
        stage.system.retry(unreadable.TYPE, "Payments", "m")
    except InvalidValue as error:
        assert "can only be skipped" in str(error)
    assert (stage.lines("a"), len(list(stage.system.dead_letters()))) == ([], 1)


@pytest.mark.parametrize("seconds", [0, 500, 5000])
def test_the_relay_passes_on_every_field_of_a_message(stage, seconds):
    cause = Ref("C", "m", "j")
    message = Envelope(
        *("A", "k", "h", "{}", 1, "i", 2, Call("B", "l", "g", "{}"), stage.loop.now + seconds * SECOND),
        *(("t", 4), cause, OutcomeRecord(cause, "f", "skipped", "5"), 6, True, "p", "final"),
    )
    flags = [field.name for field in fields(Envelope) if getattr(message, field.name) is False]
    message = replace(message, **dict.fromkeys(flags, True))
    message.erased = False  # an erased message is never sent
    stage.cloud.delay.put(wire.dump(wire.Pack(2, "n", "A", "k", [message])))
    stage.wait(seconds + 2)
    (passed,) = (wire.load(one.body) for one in stage.cloud.mailbox.messages.values())
    assert (passed.inturn, passed.messages) == (FORMAT, [message])
