"""Checks, repairs and exports of a simulated stack, whose queues lose messages and whose table is torn."""

import pytest
from msgspec.structs import replace

from inturn import StoreError
from inturn.core.records import SECOND
from inturn.engines.aws.dynamodb import items
from inturn.engines.aws.dynamodb.table import delete, put
from inturn.moving import checking, copying, import_store
from tests.moving.actors import Killed, killing_at
from tests.moving.stacks import Restored, silent
from tests.simulation import actors
from tests.simulation.actors import ALWAYS, Diary, Log, outside


@pytest.fixture
def stack():
    stage = Restored()
    yield stage
    stage.loop.close()


def test_lost_messages_are_sent_again_in_order_and_overtaken_ones_are_reported(stack):
    for line in "zyx":
        stack.system.ask(Diary.tell("a", line, "b", 3), id=line)
    stack.system.ask(Diary.tell("a", "early", "c"))
    stack.wait(1)
    stack.losing = False
    stack.system.send(Diary.tell("a", "late", "c")).settled()
    assert stack.check() == stack.check(repair=True) == [*[("lost", "b")] * 9, ("overtaken", "c")]
    assert stack.check(repair=True) == []
    assert stack.lines("b") == [f"{line}.{number}" for line in "zyx" for number in range(3)]
    assert stack.lines("c") == ["late.0", "early.0"]


def test_lost_timers_fire_once_and_cancelled_ones_never(stack):
    for name, after in (("near", 100), ("far", 5000), ("cancelled", 100)):
        stack.system.ask(Diary.remind("a", name, name, after, "b"))
    stack.system.ask(Diary.forget("a", "forget", "cancelled"))
    stack.wait(1)
    stack.cloud.scheduler.schedules.clear()
    assert stack.check(repair=True) == [("lost", "a")] * 2
    assert stack.check(repair=True) == []
    stack.wait(6000)
    assert stack.lines("b") == ["near rang.0", "far rang.0"]


@pytest.mark.parametrize("has_gone_on", [False, True])
def test_a_receipt_without_its_state_is_named_and_sends_nothing(stack, has_gone_on, tmp_path):
    stack.system.ask(Diary.write("a", "first"))
    before = stack.item(items.actor_key("Diary", "a"))
    stack.system.ask(Diary.tell("a", "debit", "b"), id="debit")
    stack.wait(1)
    stack.table.commit([put(before)])
    if has_gone_on:
        stack.system.ask(Diary.write("a", "another second turn"))
    assert stack.check(repair=True) == [("receipt_without_state", "a")]
    assert stack.lines("b") == []
    with pytest.raises(StoreError, match="Diary 'a': the receipt of 'debit'"):
        copying.export(stack.mover, str(tmp_path / "archive"), False, silent)
    stack.table.commit([delete(items.receipt_key("Diary", "a", "debit"))])  # as the runbook says
    assert stack.check() == []


def test_a_state_without_its_receipt_is_named(stack):
    stack.losing = False
    stack.system.send(Diary.tell("a", "debit", "b"), id="debit").settled()
    stack.system.ask(Diary.remind("t", "set", "name", 10**6, "b"), id="set")
    stack.wait(1)
    stack.cloud.scheduler.schedules.clear()
    stack.table.commit([delete(items.receipt_key("Diary", *ref)) for ref in (("a", "debit"), ("t", "set"))])
    assert sorted(stack.check(repair=True)) == [
        ("damaged", "t"),
        ("missing_receipt", "a"),  # a gap in its history
        ("missing_receipt", "a"),  # and a credit that it has sent
        ("missing_receipt", "t"),
    ]


def test_what_was_erased_or_pruned_is_not_sent_again(stack):
    stack.losing = False
    stack.system.send(Diary.tell("a", "old", "pruned"), id="old").settled()
    stack.wait(10_000)
    (sent,) = stack.system.ticket(Diary, "a", "old").receipt().sends
    stack.table.commit([delete(items.receipt_key("Diary", "pruned", sent.id))])
    stack.change_actor("pruned", pruned=1, pruned_before=stack.loop.now)
    stack.losing = True
    stack.system.ask(Diary.tell("a", "private", "erased"), id="private")
    stack.wait(1)
    stored = items.load_receipt(stack.item(items.receipt_key("Diary", "a", "private")))
    stored.receipt.sends[0].erased = True
    stack.table.commit([put(items.dump_receipt(stored))])
    assert stack.check(repair=True) == []
    assert (stack.lines("pruned"), stack.lines("erased")) == (["old.0"], [])


def test_waiting_messages_whose_control_was_lost_run_again(stack):
    outside.failing["dies"] = ALWAYS
    stack.send(Log.write("a", "dies"), Log.write("a", "parked"))
    stack.wait(600)
    assert stack.check() == []
    actor = items.load_actor(stack.item(items.actor_key("Log", "a")))
    stack.table.commit([put(items.dump_actor(replace(actor, record=replace(actor.record, halted=""))))])
    assert stack.check(repair=True) == [("stalled", "a")]
    assert stack.lines("a", Log) == ["parked"]


def test_a_stack_that_is_in_use_is_neither_exported_nor_repaired(stack, tmp_path):
    stack.consumers.concurrency = 0
    stack.send(Diary.write("a", "on its way"))
    with pytest.raises(StoreError, match="is in use"):
        stack.check(repair=True)
    with pytest.raises(StoreError, match="is in use"):
        copying.export(stack.mover, str(tmp_path / "archive"), False, silent)
    assert "not empty" in checking.check(stack.mover, False, silent).notes[0]
    assert list(tmp_path.iterdir()) == []


def test_an_export_carries_every_timer_or_refuses(stack, tmp_path):
    stack.losing, archive = False, str(tmp_path / "archive")
    stack.system.ask(Diary.remind("a", "far", "far", 5000, "b"))
    stack.system.send(Diary.write("a", "a caller's far"), after=5000)
    stack.system.send(Diary.write("a", "a caller's near"), after=100)
    with pytest.raises(StoreError, match="cannot be read until they are due"):
        copying.export(stack.mover, archive, False, silent)
    stack.wait(200)
    assert copying.export(stack.mover, archive, False, silent).delayed == 2
    import_store(tmp_path / "store.db", archive, unseal=True)
    with actors.app.open(tmp_path / "store.db", run=False) as system:
        assert system.status().timers == 2


def test_a_lost_timer_does_not_hide_a_callers_delayed_message_from_an_export(stack, tmp_path):
    archive = tmp_path / "archive"
    stack.system.ask(Diary.remind("a", "set", "lost", 800, "b"))
    stack.system.send(Diary.write("a", "from a caller"), after=900)
    stack.wait(1)
    assert len(stack.cloud.delay.messages) == 1  # as many as the receipts explain
    with pytest.raises(StoreError, match="cannot be read until they are due"):
        copying.export(stack.mover, str(archive), False, silent)
    assert copying.export(stack.mover, str(archive), True, silent).delayed == 2  # a sealed one is waited for
    assert "from a caller" in archive.read_text()
    stack.losing = False
    copying.unseal(stack.mover, silent)
    assert stack.check(repair=True) == [("lost", "a")]
    assert sorted(stack.lines("a")) == ["from a caller", "set", "set rang"]


def test_a_sealed_export_has_a_delayed_message_that_came_just_before_the_policy_held(stack, tmp_path):
    queues, archive = stack.mover._queues, tmp_path / "archive"
    queues.lag, stack.cloud.sqs.count_lag = 60, 60 * SECOND

    def settle(settle=queues.settle):
        settle()
        stack.system.send(Diary.write("a", "late"), after=70)

    queues.settle = settle
    assert copying.export(stack.mover, str(archive), True, silent).delayed == 1


def test_a_stack_that_is_not_empty_is_not_touched_by_an_import(stack, tmp_path):
    stack.system.ask(Diary.write("a", "mine"))
    copying.export(stack.mover, archive := str(tmp_path / "archive"), False, silent)
    commits = stack.cloud.dynamodb.commits
    with pytest.raises(StoreError, match="is not empty"):
        copying.import_(stack.mover, archive, silent, unseal=True)
    assert stack.cloud.dynamodb.commits == commits  # it was not even closed for a moment
    assert stack.system.ask(Diary.write("a", "still open")) == 2


def test_a_killed_import_into_a_stack_is_finished_only_by_its_own_archive(stack, tmp_path):
    stack.losing, target, earlier = False, Restored(is_new=True), str(tmp_path / "earlier")
    target.mover.url = "aws://target"
    copying.export(stack.mover, earlier, False, silent)
    stack.system.ask(Diary.remind("a", "set", "name", 5000, "b"))
    with pytest.raises(Killed):
        copying.copy(stack.mover, target.mover, killing_at("Importing"))
    with pytest.raises(StoreError, match="a part of another archive"):
        copying.import_(target.mover, earlier, silent, unseal=True)
    with pytest.raises(StoreError, match="has not finished"):
        copying.unseal(target.mover, silent)
    stack.wait(6000)  # the timer leaves the Scheduler, and the archive stays the same
    assert copying.copy(stack.mover, target.mover, silent) == copying.copy(stack.mover, target.mover, silent)
    target.wait(6000)
    assert (stack.lines("a"), target.lines("a")) == (["set"], ["set", "set rang"])
    target.loop.close()
