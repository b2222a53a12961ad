import json

import pytest
from cfnlint import api as cfnlint

from inturn.deploy.options import BadOption, DeployError, DeployOptions
from inturn.deploy.release import Release
from inturn.deploy.template import build_template
from inturn.engines.aws.settings import VARIABLES

EVERYTHING = DeployOptions(
    python="3.13",
    arch="x86_64",
    timeout=900,
    env={"API_URL": "https://example.com/${not_substituted}"},
    policies=("arn:aws:iam::123456789012:policy/mail",),
    alarm_topic="arn:aws:sns:us-east-1:123456789012:on-call",
)


@pytest.fixture(scope="module")
def template():
    return Release(DeployOptions()).template


def of_type(template, kind):
    found = {name: one["Properties"] for name, one in template["Resources"].items() if one["Type"] == kind}
    assert found
    return found


def statements(template):
    for name, role in of_type(template, "AWS::IAM::Role").items():
        yield from (
            (name, one) for policy in role["Policies"] for one in policy["PolicyDocument"]["Statement"]
        )
    for name, policy in of_type(template, "AWS::IAM::ManagedPolicy").items():
        yield from ((name, one) for one in policy["PolicyDocument"]["Statement"])


@pytest.mark.parametrize(("options", "folders"), [(DeployOptions(), ["ledger", "stock"]), (EVERYTHING, [])])
def test_cfn_lint_finds_nothing(options, folders):
    assert cfnlint.lint(json.dumps(build_template(options, folders)), regions=["us-east-1"]) == []


def test_no_permission_has_a_wildcard_action_or_resource(template):
    for _, statement in statements(template):
        assert not any("*" in action for action in statement["Action"])
        assert "*" not in statement["Resource"]


def test_only_what_takes_turns_or_imports_writes_the_table(template):
    reads = {"dynamodb:GetItem", "dynamodb:BatchGetItem", "dynamodb:Query"}
    writers = {
        name
        for name, statement in statements(template)
        for action in statement["Action"]
        if action.startswith("dynamodb:") and action not in reads
    }
    assert writers == {"ActorRole", "WorkerPolicy", "MoverPolicy"}


def test_every_queue_that_feeds_a_function_keeps_its_messages(template):
    queues = of_type(template, "AWS::SQS::Queue")
    functions = of_type(template, "AWS::Lambda::Function")
    for mapping in of_type(template, "AWS::Lambda::EventSourceMapping").values():
        queue = queues[mapping["EventSourceArn"]["Fn::GetAtt"][0]]
        dead = queues[queue["RedrivePolicy"]["deadLetterTargetArn"]["Fn::GetAtt"][0]]
        function = functions[mapping["FunctionName"]["Ref"]]
        assert mapping["FunctionResponseTypes"] == ["ReportBatchItemFailures"]
        assert queue["VisibilityTimeout"] > function["Timeout"]
        assert queue["RedrivePolicy"]["maxReceiveCount"] == 1000
        assert queue["MessageRetentionPeriod"] == dead["MessageRetentionPeriod"] == 14 * 86400
        assert queue.get("FifoQueue") == dead.get("FifoQueue")
        assert queue["SqsManagedSseEnabled"] and dead["SqsManagedSseEnabled"]
        assert function["RecursiveLoop"] == "Allow"


def test_the_mailbox_is_a_high_throughput_fifo_queue(template):
    mailbox = template["Resources"]["MailboxQueue"]["Properties"]
    assert mailbox["FifoQueue"] and "ContentBasedDeduplication" not in mailbox
    assert (mailbox["DeduplicationScope"], mailbox["FifoThroughputLimit"]) == (
        "messageGroup",
        "perMessageGroupId",
    )


def test_data_outlives_the_stack(template):
    for name in ("Table", "Bucket"):
        resource = template["Resources"][name]
        assert (resource["DeletionPolicy"], resource["UpdateReplacePolicy"]) == (
            "RetainExceptOnCreate",
            "Retain",
        )
    table = template["Resources"]["Table"]["Properties"]
    assert table["PointInTimeRecoverySpecification"] == {"PointInTimeRecoveryEnabled": True}


def test_functions_and_callers_are_told_the_same_settings(template):
    for function in of_type(template, "AWS::Lambda::Function").values():
        for output, variable in VARIABLES.items():
            assert function["Environment"]["Variables"][variable] == template["Outputs"][output]["Value"]


def test_the_users_settings_reach_the_actor_function_and_every_alarm():
    template = build_template(EVERYTHING, [])
    resources = template["Resources"]
    assert (
        EVERYTHING.env.items() <= resources["ActorFunction"]["Properties"]["Environment"]["Variables"].items()
    )
    assert resources["ActorRole"]["Properties"]["ManagedPolicyArns"] == list(EVERYTHING.policies)
    for alarm in of_type(template, "AWS::CloudWatch::Alarm").values():
        assert alarm["AlarmActions"] == [EVERYTHING.alarm_topic]
    assert not {"Bucket", "IntakeFunction"} & resources.keys()


def test_workers_only_stops_the_actor_function_and_nothing_else():
    mappings = of_type(Release(DeployOptions(workers_only=True)).template, "AWS::Lambda::EventSourceMapping")
    assert [name for name, mapping in mappings.items() if not mapping["Enabled"]] == ["MailboxMapping"]


def test_the_template_fits_in_a_request_with_room_to_spare(template):
    assert len(json.dumps(template, separators=(",", ":"))) < 51_200 * 3 / 4


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"python": "3.9"}, "--python"),
        ({"arch": "amd64"}, "--arch"),
        ({"max_concurrency": 1}, "--max-concurrency"),
        ({"batch_size": 11}, "--batch-size"),
        ({"timeout": 901}, "--timeout"),
        ({"env": {"my-name": ""}}, "--env"),
        ({"env": {"INTURN_TABLE": "other"}}, "sets this variable itself"),
        ({"env": {"AWS_REGION": "eu-west-1"}}, "sets this variable itself"),
        ({"policies": ("AdministratorAccess",)}, "--policy"),
        ({"alarm_topic": "on-call"}, "--alarm-topic"),
    ],
)
def test_an_option_that_aws_would_refuse_is_named_at_once(options, named):
    with pytest.raises(BadOption, match=named):
        DeployOptions(**options)


def test_a_low_quota_is_met_with_a_concurrency_that_fits():
    Release(DeployOptions()).fit_quota(62, "eu-west-1")
    with pytest.raises(DeployError, match=r"up to 62 .* only 10 unreserved .* --max-concurrency 6, or ask"):
        Release(DeployOptions()).fit_quota(10, "eu-west-1")
    Release(DeployOptions(max_concurrency=6)).fit_quota(10, "eu-west-1")
    with pytest.raises(DeployError, match=r"eu-west-1\. Ask for more"):
        Release(DeployOptions()).fit_quota(5, "eu-west-1")
