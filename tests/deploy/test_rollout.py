"""Deploys that take several updates, against the emulator's CloudFormation. No function runs here."""

import base64
import json
import threading
from decimal import Decimal
from pathlib import Path

import boto3
import pytest

from inturn import StoreError
from inturn.apps import Account
from inturn.deploy import removal, rollout, template
from inturn.deploy.release import Release
from inturn.deploy.stack import Stack
from inturn.engines.aws.worker import Worker
from inturn.engines.aws.world import World
from scripts.stacks import Deployed
from tests.compatibility import sample
from tests.deploy.test_options import ALL
from tests.deploy.test_stack import add_a_queue_that_fails, edit_template, name, run  # noqa: F401

pytestmark = pytest.mark.xdist_group("stacks")

FROZEN = Path(sample.__file__).with_name("format1")


class Killed(BaseException):
    pass


@pytest.fixture
def old(run, name, monkeypatch):  # noqa: F811
    """A stack of format 1, with that format's handler. It has no function for files, to be quick."""

    def deploy(*flags):
        with monkeypatch.context() as patch:
            patch.setattr(template, "FORMAT", 1)
            edit_template(patch, lambda all: all["ActorFunction"]["Properties"].update(Handler="old.actor"))
            run("deploy", "--yes", *flags)
        return Deployed.named(name)

    monkeypatch.setattr("inturn.deploy.release.file_vocabularies", lambda actors: [])
    return deploy


def as_it_runs(name):  # noqa: F811
    """Whether the actor function has the old or the new code, and how many mappings are on."""
    api, outputs = boto3.client("lambda"), Deployed.named(name).outputs
    handler = api.get_function_configuration(FunctionName=outputs["ActorFunction"])["Handler"]
    mappings = [api.get_event_source_mapping(UUID=outputs[f"{one}Mapping"]) for one in ("Mailbox", "Delay")]
    return "old" if handler == "old.actor" else "new", sum(one["State"] == "Enabled" for one in mappings)


@pytest.fixture
def seen(name, monkeypatch):  # noqa: F811
    """`as_it_runs` after each update."""
    seen, execute = [], Stack.execute

    def watched(stack, plan):
        yield from execute(stack, plan)
        seen.append(as_it_runs(name))

    monkeypatch.setattr(Stack, "execute", watched)
    return seen


def test_a_change_of_format_stops_updates_and_starts(old, run, seen, monkeypatch):  # noqa: F811
    stack, in_flight = old(), [1, 1]
    with pytest.raises(StoreError, match="older inturn"):
        sample.app.open(stack.url)

    def count(account, url, kind):
        if url == stack.settings.mailbox_url and in_flight:
            seen.append("in flight")
            return in_flight.pop()
        return 0

    monkeypatch.setattr(removal, "count", count)
    monkeypatch.setattr(rollout, "_POLL_SECONDS", 0)
    assert "The format becomes 3. This is a short stop" in run("deploy", answer="n", code=1)
    run("deploy", "--yes")
    assert seen == [("old", 2), ("old", 0), "in flight", "in flight", ("new", 0), ("new", 2)]
    assert "Nothing to change" in run("deploy")


def test_a_change_of_format_that_rolls_back_leaves_the_old_code_running(old, run, seen, monkeypatch):  # noqa: F811
    stack = old()
    edit_template(monkeypatch, add_a_queue_that_fails)
    output = run("deploy", "--yes", code=1)
    assert "UPDATE_ROLLBACK_COMPLETE. Bad: " in output and "is stopped" not in output
    assert seen == [("old", 2), ("old", 0), ("old", 2)]
    assert Deployed.named(stack.name) == stack


def test_no_queue_is_deleted_that_got_a_message_during_the_stop(old, run, seen, monkeypatch):  # noqa: F811
    with monkeypatch.context() as patch:
        edit_template(patch, lambda all: all.update(Extra={"Type": "AWS::SQS::Queue", "Properties": {}}))
        stack = old()
    extra = boto3.client("cloudformation").describe_stack_resource(
        StackName=stack.name, LogicalResourceId="Extra"
    )
    message = {"QueueUrl": extra["StackResourceDetail"]["PhysicalResourceId"], "MessageBody": "late"}
    monkeypatch.setattr(
        rollout.Rollout, "_wait_for_old_code", lambda *_: boto3.client("sqs").send_message(**message)
    )
    assert "about 1 in Extra" in run("deploy", "--yes", code=1)
    assert seen[-1] == ("old", 2)


def test_a_deploy_that_is_killed_after_each_update_is_finished_by_the_next(old, run, seen, monkeypatch):  # noqa: F811
    """The stack holds what format 1 stored. A worker takes its turns, since this zip has no code."""
    stack = old("--workers-only")
    # The emulator shows a mapping as off only after an update.
    boto3.client("lambda").update_event_source_mapping(UUID=stack.outputs["MailboxMapping"], Enabled=False)
    for item in map(json.loads, (FROZEN / "items.jsonl").read_text(encoding="utf-8").splitlines()):
        binary = {key: {"B": base64.b64decode(value["B"])} for key, value in item.items() if "B" in value}
        boto3.client("dynamodb").put_item(TableName=stack.settings.table, Item=item | binary)
    (waiting,) = map(json.loads, (FROZEN / "mailbox.jsonl").read_text(encoding="utf-8").splitlines())
    boto3.client("sqs").send_message(
        QueueUrl=stack.settings.mailbox_url, MessageDeduplicationId="1", **waiting
    )

    def killed(stack, plan, execute=Stack.execute):
        yield from execute(stack, plan)
        raise Killed

    with monkeypatch.context() as patch:
        patch.setattr(Stack, "execute", killed)
        for _ in range(2):
            with pytest.raises(Killed):
                run("deploy", "--workers-only", "--yes")
    output = run("deploy", "--workers-only", "--yes")
    assert "the stack is stopped. This one starts it again" in output and "workers-only" not in output
    assert seen[1:] == [("old", 0), ("new", 0), ("new", 1)]

    stop = threading.Event()
    worker = Worker(World(), Deployed.named(stack.name).settings, sample.app._catalog)
    threading.Thread(target=worker.run, args=(stop,), daemon=True).start()
    try:
        with sample.app.open(stack.url) as system:
            system.ticket(Account, "ann", "waiting").settled(60)
            balances = [system.state(Account, key).balance for key in ("ann", "ben")]
    finally:
        stop.set()
    assert balances == [Decimal("6.25"), Decimal("4.25")]


def test_nothing_starts_a_function_of_a_stopped_stack():
    whole = template.build_template(ALL, ["ledger"], prunes=True)
    off = rollout.stopped(whole)
    parts = {key: one["Properties"] for key, one in off["Resources"].items()}
    assert {one["Enabled"] for key, one in parts.items() if key.endswith("Mapping")} == {False}
    assert parts["PruneSchedule"]["State"] == "DISABLED"
    assert parts["HttpFunction"]["ReservedConcurrentExecutions"] == 0
    assert rollout.resumed(off) == whole
    with_own_cap = Release(ALL).template
    assert rollout.resumed(rollout.stopped(with_own_cap)) == with_own_cap
