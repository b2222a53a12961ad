"""The operator's commands on every engine. On AWS all tests share a stack, so each keeps to its own keys."""

import shlex

import boto3
import pytest

from inturn import DeadLettered
from inturn.core.records import Envelope
from inturn.engines.aws.sqs import wire
from inturn.toolkit import shown_url
from tests.cli.conftest import APP, Commands
from tests.promises.actors import Halting, Notes, app


def die(system, message, id):
    with pytest.raises(DeadLettered):
        system.send(message, id).settled(120)


def test_send_ask_state_history_and_trace(inturn, a, b):
    sent = inturn.json("send", "Account", a, "deposit", "amount=10.10", "--id", "in")
    assert (sent["key"], sent["id"]) == (a, "in")
    assert inturn("ask", "Account", a, "deposit", "amount=10.1", "--id", "in").stdout == '"10.10"\n'
    paid = inturn.json("ask", "Account", a, "transfer", f"to={b}", "amount=4", "--settled")
    assert paid["status"] == "done"
    refused = inturn.json("ask", "Account", a, "transfer", f"to={b}", "amount=7", code=1)
    assert refused["refusal"] == {"code": "insufficient_funds", "details": {"short_by": "0.90"}}
    assert (
        "another message" in inturn("ask", "Account", a, "deposit", "amount=1", "--id", "in", code=1).stderr
    )

    state = inturn.json("state", "Account", a)
    assert (state["state"], state["turns"], state["halted"]) == ({"balance": "6.10"}, 3, False)
    history = inturn.json("history", "Account", a)
    assert [(turn["turn"], turn["status"]) for turn in history] == [(1, "done"), (2, "done"), (3, "refused")]
    assert inturn.json("history", "Account", a, "--last", 2) == history[1:]
    tree = inturn.json("trace", "Account", a, paid["id"])
    assert [(turn["depth"], turn["key"], turn["reply"]) for turn in tree] == [(0, a, None), (1, b, "4")]
    assert f"\n  Account '{b}' deposit(" in inturn("trace", "Account", a, paid["id"]).stdout
    assert f"trace Account {a} {paid['id']}" in inturn("trace", "Account", b, tree[1]["id"]).stdout
    assert "nothing is known" in inturn("trace", "Account", a, "never", code=2).stderr


def test_the_runbook_for_a_halted_key(inturn, system, a, broken, eventually):
    die(system, Halting.add_unless(a, "first", str(broken)), "poison")
    behind = system.send(Halting.add(a, "second"), "behind")
    eventually(lambda: [m["id"] for m in inturn.json("state", "Halting", a)["mail"]] == ["behind"])
    (stuck,) = eventually(lambda: [actor for actor in inturn.json("status")["stuck"] if actor["key"] == a])
    assert (stuck["halted"], stuck["halted_by"]) == (True, "poison")
    hint = next(line for line in inturn("status").stdout.splitlines() if f"show Halting {a}" in line)
    assert shlex.split(hint)[1:] == [
        *("dead-letters", "show", "Halting", a, "poison", "--store", shown_url(inturn.url), "--app", APP)
    ]
    shown = inturn("dead-letters", "show", "Halting", a, "poison").stdout
    assert "Traceback" in shown and "the provider is down" in shown and "It halts its key" in shown

    (again,) = inturn.json("dead-letters", "retry", "Halting", a, "poison", "--wait", 120, code=1)
    assert (again["status"], again["error"]) == ("dead", "RuntimeError: the provider is down")
    broken.unlink()
    assert ": done" in inturn("dead-letters", "retry", "Halting", a, "poison", "--wait", 120).stdout
    behind.result(120)
    assert system.state(Halting, a).notes == ["first", "second"]
    assert "it is done" in inturn("dead-letters", "retry", "Halting", a, "poison", code=2).stderr


def test_filters_choose_what_is_listed_and_skipped(inturn, system, a, b, broken, eventually):
    die(system, Notes.follow(b, a, "fail", str(broken)), "follow")
    die(system, Notes.must_run(a, str(broken)), "must")

    def listed(*filters):
        return [dead["handler"] for dead in inturn.json("dead-letters", "list", "Notes", a, *filters)]

    eventually(lambda: listed() == ["add_unless", "must_run"])
    assert listed("--handler", "must_run") == ["must_run"]
    assert listed("--error", "PROVIDER") == listed()
    assert listed("--error", "timeout") == []
    assert "may not be skipped" in inturn("dead-letters", "show", "Notes", a, "must").stdout

    skipped, kept = inturn.json("dead-letters", "skip", "Notes", a, "--wait", 120, code=1)
    assert (skipped["status"], kept["status"]) == ("skipped", "unchanged")
    assert "is not sent again" in skipped["note"]
    assert "may not be skipped" in kept["error"]
    broken.unlink()
    assert ": done" in inturn("dead-letters", "retry", "Notes", a, "must", "--wait", 120).stdout
    assert system.state(Notes, a).notes == ["ran"]


@pytest.mark.xdist_group("aws")
def test_redrive_moves_back_what_the_queue_gave_up(deploy, a):
    stack = deploy(APP)
    inturn = Commands(stack.url)
    lost = Envelope("Notes", a, "add", '{"note":"found"}', 1, "lost")
    boto3.client("sqs").send_message(
        QueueUrl=stack.settings.mailbox_dead_url,
        MessageBody=wire.dump(wire.Pack(1, a, "Notes", a, [lost])),
        MessageGroupId=wire.group_id("Notes", a),
        MessageDeduplicationId=a,
    )
    assert "dead-letters redrive" in inturn("status").stdout
    assert inturn.json("dead-letters", "redrive", app=None) == {"moved": 1}
    with app.open(stack.url) as system:
        assert system.ticket(Notes, a, "lost").result(120) == 1
