import json

import pytest
from cfnlint import api as cfnlint

from inturn.deploy.options import DeployOptions
from inturn.deploy.template import build_template
from inturn.links import FromBus, FromQueue, ToBus, ToFunction, ToTopic
from tests.links import estate

LINKS = [
    *estate.app.links,
    FromQueue("OwnFifo", f"{estate.OWN_QUEUE}.fifo"),
    FromBus("Default", {"source": ["aws.s3"]}),
    ToTopic("OwnTopic", estate.ORDERED_NEWS),
    ToBus("DefaultBus"),
]


def resources(*links):
    return build_template(DeployOptions(), [], links)["Resources"]


def granted(resources, role):
    (policy,) = resources[role]["Properties"]["Policies"]
    return {action: one for one in policy["PolicyDocument"]["Statement"] for action in one["Action"]}


def test_cfn_lint_finds_nothing():
    assert cfnlint.lint(json.dumps(build_template(DeployOptions(), [], LINKS)), regions=["us-east-1"]) == []


def test_a_function_adds_nothing():
    assert resources(ToFunction("Ear", print)) == resources()


@pytest.mark.parametrize("link", LINKS, ids=lambda link: link.name)
def test_a_link_adds_only_what_is_its_own(link):
    before, after = resources(), resources(link)
    assert all(name.startswith(f"{link.name}Link") for name in after.keys() - before.keys())
    for function in ("ActorFunction", "RelayFunction"):  # each is told the names of the link's queues
        _, told = (
            one[function]["Properties"]["Environment"]["Variables"].pop("INTURN_QUEUES")
            for one in (before, after)
        )
        assert (f"{link.name}LinkDeadQueue" in json.dumps(told)) == (f"{link.name}LinkQueue" in after)
    changed = {name for name in before if before[name] != after[name]}
    if isinstance(link, ToTopic | ToBus):
        assert changed == {"ActorRole", "WorkerPolicy"}
    else:  # a caller counts the link's queues, and moves messages back to them
        # Sealing switches its mapping off.
        assert changed == {"Dashboard", "MoverPolicy"} | (
            {"CallerPolicy"} if f"{link.name}LinkQueue" in after else set()
        )


def test_only_task_answers_have_no_resource_and_a_link_writes_only_its_dead_letters():
    stack = resources(*LINKS)
    roles = [name for name, one in stack.items() if one["Type"] == "AWS::IAM::Role"]
    anywhere = {
        (role, action)
        for role in roles
        for action, one in granted(stack, role).items()
        if "*" in one["Resource"]
    }
    assert anywhere == {
        ("TasksLinkRole", "states:SendTaskSuccess"),
        ("TasksLinkRole", "states:SendTaskFailure"),
    }
    calls = granted(stack, "CallsLinkRole")
    assert [action for action in calls if action.startswith("dynamodb:")] == ["dynamodb:PutItem"]
    assert (
        len(calls["dynamodb:PutItem"]["Condition"]["ForAllValues:StringEquals"]["dynamodb:LeadingKeys"]) == 1
    )


def test_a_queue_is_fifo_if_its_topic_is_and_admits_only_that_topic():
    stack = resources(*LINKS)
    assert [stack[f"{name}LinkQueue"]["Properties"].get("FifoQueue") for name in ("News", "OrderedNews")] == [
        None,
        True,
    ]
    for queue in ("NewsLinkQueue", "NewsLinkDeadQueue"):
        statements = stack[f"{queue}Policy"]["Properties"]["PolicyDocument"]["Statement"]
        (statement,) = [one for one in statements if one["Effect"] == "Allow"]
        assert statement["Condition"] == {"ArnEquals": {"aws:SourceArn": estate.NEWS}}


def test_what_a_topic_or_a_rule_cannot_deliver_goes_to_the_links_dead_queue():
    stack = resources(*LINKS)
    _, redrive, _ = stack["NewsLinkSubscription"]["Properties"]["RedrivePolicy"]["Fn::If"]
    assert redrive == {"deadLetterTargetArn": {"Fn::GetAtt": ["NewsLinkDeadQueue", "Arn"]}}
    (target,) = stack["DefaultLinkRule"]["Properties"]["Targets"]
    assert target["DeadLetterConfig"] == {"Arn": {"Fn::GetAtt": ["DefaultLinkDeadQueue", "Arn"]}}


def test_a_null_in_a_pattern_is_not_a_null_in_the_template():
    pattern = {"detail": {"coupon": [None]}}
    assert (
        json.loads(resources(FromBus("Bare", pattern))["BareLinkRule"]["Properties"]["EventPattern"])
        == pattern
    )
