"""`inturn deploy` and `inturn destroy` against the emulator's CloudFormation. No function runs here."""

import json
import sys
import zipfile
from unittest.mock import Mock
from uuid import uuid4

import boto3
import pytest
from botocore.client import BaseClient
from botocore.exceptions import ClientError
from typer.testing import CliRunner

from inturn.__main__ import cli
from inturn.apps import app
from inturn.core.moving import Mark
from inturn.core.records import SECOND
from inturn.deploy import release, removal
from inturn.deploy.options import DeployError
from inturn.deploy.stack import ExistingStack, Stack
from inturn.engines.aws import lookup
from inturn.engines.aws.dynamodb import identity, move_mark
from inturn.engines.aws.dynamodb.table import DEFINITION, Table
from inturn.engines.aws.errors import AwsError
from inturn.engines.aws.moving import queues
from inturn.engines.aws.world import World
from inturn.moving import check_store, copy_store, export_store, unseal_store
from scripts.stacks import Deployed

pytestmark = pytest.mark.xdist_group("stacks")


@pytest.fixture
def name(emulator, monkeypatch):
    def small_zip(target, options, **_):
        with zipfile.ZipFile(target, "w") as archive:
            archive.writestr(zipfile.ZipInfo("app.txt"), options.app)
        return []

    monkeypatch.setattr(release, "build_zip", small_zip)
    name = f"s{uuid4().hex[:12]}"
    yield name
    boto3.client("cloudformation").delete_stack(StackName=name)


@pytest.fixture
def run(name):
    def run(command, *flags, answer=None, code=0):
        result = CliRunner().invoke(
            cli, [command, "--stack", name, *flags], input=answer, catch_exceptions=False
        )
        assert result.exit_code == code, result.output
        return " ".join(result.output.split())

    return run


def edit_template(monkeypatch, edit):
    build = release.build_template

    def edited(*arguments, **options):
        template = build(*arguments, **options)
        edit(template["Resources"])
        return template

    monkeypatch.setattr(release, "build_template", edited)


def tables():
    return boto3.client("dynamodb").list_tables()["TableNames"]


def buckets():
    return [bucket["Name"] for bucket in boto3.client("s3").list_buckets()["Buckets"]]


def test_a_template_too_long_for_a_request_deploys(run, monkeypatch):
    """CloudFormation takes 51,200 bytes inline. An app with six links has more."""
    edit_template(monkeypatch, lambda resources: resources["Table"].update(Metadata={"pad": "x" * 52_000}))
    assert "Table create complete" in run("deploy", "--yes")


def test_deploy_shows_its_changes_and_waits_for_a_yes(run, name):
    for answer in ("n\n", ""):
        output = run("deploy", answer=answer, code=1)
        assert "add Table AWS::DynamoDB::Table" in output and "Nothing was deployed" in output
        with pytest.raises(ClientError, match="does not exist"):
            Deployed.named(name)
    output = run("deploy", answer="y\n")
    assert "MailboxQueue create complete" in output and f"aws://{name}" in output
    assert "Nothing to change" in run("deploy")

    output = run("deploy", "--max-concurrency", "7", "--yes")
    assert "modify MailboxMapping" in output and "modify Table" not in output
    function = Deployed.named(name).outputs["ActorFunction"]
    (mapping,) = boto3.client("lambda").list_event_source_mappings(FunctionName=function)[
        "EventSourceMappings"
    ]
    assert mapping["ScalingConfig"] == {"MaximumConcurrency": 7}


def mappings_are_on(name):
    body = boto3.client("cloudformation").get_template(StackName=name)["TemplateBody"]
    mappings = [one for one in body["Resources"].values() if one["Type"].endswith("EventSourceMapping")]
    return {one["Properties"].get("Enabled", True) for one in mappings}


def test_destroy_keeps_the_data_for_a_new_stack_and_no_deploy_unseals_it(run, name, tmp_path, monkeypatch):
    run("deploy", "--yes")
    table, bucket = (Deployed.named(name).outputs[kind] for kind in ("Table", "Bucket"))
    empty_uploads(name)
    export_store(url := f"aws://{name}", tmp_path / "archive", seal=True)
    assert f"inturn unseal --store {url}" in run("deploy", "--timeout", "20", "--yes", code=1)
    with monkeypatch.context() as patched:  # a deployer who may not read the table
        patched.setattr(move_mark, "read", Mock(side_effect=AwsError("denied", "AccessDeniedException")))
        assert "is sealed" in run("deploy", "--timeout", "20", "--yes", code=1)

    assert "Nothing was deleted" in run("destroy", answer="n\n", code=1)
    assert f"--table {table}" in run("destroy", "--yes")
    assert table in tables() and bucket in buckets()
    assert "There is no stack" in run("destroy", "--yes", code=1)

    assert "There is no table" in run("deploy", "--table", "misspelt", code=2)
    assert "with its functions switched off" in run("deploy", "--table", table, "--yes")
    assert mappings_are_on(name) == {False}
    assert unseal_store(url)
    run("deploy", "--timeout", "20", "--yes")
    assert mappings_are_on(name) == {True}
    assert "cannot move to another table" in run("deploy", "--table", "other", "--yes", code=2)
    stack = Deployed.named(name)
    assert stack.outputs["Table"] == table

    stack.put("reports/old.json", b"1")
    stack.put("reports/old.json", b"2")
    assert "for ever" in run("destroy", "--delete-data", "--yes")
    assert table not in tables() and stack.outputs["Bucket"] not in buckets()
    (code_bucket,) = [bucket for bucket in buckets() if bucket.startswith("inturn-code-")]
    assert not boto3.client("s3").list_objects_v2(Bucket=code_bucket, Prefix=f"{name}/")["KeyCount"]


def test_destroy_does_not_drop_waiting_messages_unasked(run, name):
    run("deploy", "--yes")
    boto3.client("sqs").send_message(
        QueueUrl=Deployed.named(name).settings.delay_url, MessageBody="a timer", DelaySeconds=900
    )
    assert "about 1 in the delay queue" in run("destroy", "--yes", code=1)
    run("destroy", "--yes", "--drop-waiting")


def send(url):
    fifo = {"MessageGroupId": "g", "MessageDeduplicationId": uuid4().hex} if url.endswith(".fifo") else {}
    boto3.client("sqs").send_message(QueueUrl=url, MessageBody="a message", **fifo)


def test_no_queue_is_deleted_with_a_message_that_the_counts_show_late(run, name, monkeypatch):
    """It is sent just before the policy holds, and counted a minute later."""
    run("deploy", "--yes")
    empty_uploads(name)
    url, slept, count = Deployed.named(name).outputs["FilesUrl"], [], removal.count
    monkeypatch.setattr(queues, "lag_seconds", lambda sqs: 60)
    monkeypatch.setattr(World, "sleep", lambda world, seconds: slept.append(max(seconds, 30)))
    monkeypatch.setattr(World, "now", lambda world: sum(slept) * SECOND)
    monkeypatch.setattr(removal, "count", lambda *asked: count(*asked) if sum(slept) >= 120 else 0)
    for command in (["destroy"], ["deploy", "--app", "tests.deploy.shop.actors:app", "--adopt"]):
        slept.clear()
        send(url)
        assert "in the queue of uploaded files" in run(*command, "--yes", code=1)
    send(url)  # it is open again


def test_destroy_accepts_no_message_that_it_then_deletes(run, name, monkeypatch):
    run("deploy", "--yes")
    empty_uploads(name)
    outputs = Deployed.named(name).outputs
    urls = [outputs[f"{queue}Url"] for queue in ("Mailbox", "Delay", "Files")]
    with monkeypatch.context() as patch:
        patch.setattr(Stack, "delete", Mock(side_effect=DeployError("killed")))
        assert "killed" in run("destroy", "--yes", code=1)
    for url in urls:
        with pytest.raises(ClientError, match="AccessDenied"):
            send(url)
    resources = boto3.client("cloudformation").get_template(StackName=name)["TemplateBody"]["Resources"]
    assert resources["MailboxQueuePolicy"]["DeletionPolicy"].startswith("Retain")  # or it would go first

    assert "Nothing to change" in run("deploy")
    for url in urls:
        send(url)


def test_a_stack_whose_rollback_failed_is_not_deployed_to(run, name, monkeypatch):
    failed = ExistingStack("id", "ROLLBACK_FAILED", {}, {"CodeKey": "", "ExistingTable": ""}, {}, None, False)
    monkeypatch.setattr(Stack, "describe", lambda stack: failed)
    monkeypatch.setattr(Stack, "template", lambda stack, found: {})
    assert "is ROLLBACK_FAILED. Fix the cause, then run: inturn destroy" in run("deploy", "--yes", code=1)


def add_a_queue_that_fails(resources):
    properties = {"QueueName": "not-named-like-fifo", "FifoQueue": True}
    resources["Bad"] = {"Type": "AWS::SQS::Queue", "DependsOn": "Table", "Properties": properties}


def test_a_failed_stack_is_explained_and_the_next_deploy_starts_afresh(run, name, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "inturn.toml").write_text("protect = true")
    before = tables()
    with monkeypatch.context() as patch:
        edit_template(patch, add_a_queue_that_fails)
        output = run("deploy", "--yes", code=1)
    assert "ended as ROLLBACK_COMPLETE. Bad: " in output and "deploy again" in output
    assert tables() == before

    (tmp_path / "inturn.toml").unlink()
    run("deploy", "--yes")
    edit_template(monkeypatch, add_a_queue_that_fails)
    assert "That update was undone" in run("deploy", "--yes", code=1)


def test_a_stack_with_retain_is_checked_copied_and_destroyed(run, name, tmp_path):
    run("deploy", "--app", "inturn.lambdas.probe:app", "--yes")
    group = Deployed.named(name).settings.schedule_group
    assert len(boto3.client("scheduler").list_schedules(GroupName=group)["Schedules"]) == 1
    empty_uploads(name)
    assert check_store(url := f"aws://{name}").ok
    assert copy_store(url, tmp_path / "copy.db").delayed == 0
    run("destroy", "--yes")


def test_a_functions_own_settings_name_every_queue(run, name, monkeypatch):
    run("deploy", "--yes")
    stack = Deployed.named(name)
    boto3.client("sqs").send_message(QueueUrl=stack.outputs["UploadsDeadUrl"], MessageBody="given up")
    function = boto3.client("lambda").get_function_configuration(FunctionName=stack.outputs["ActorFunction"])
    for variable, value in function["Environment"]["Variables"].items():
        monkeypatch.setenv(variable, value)
    monkeypatch.setattr(lookup, "find_outputs", Mock(side_effect=AssertionError("CloudFormation was asked")))
    with app.open(stack.url) as system:
        assert "1 messages are in the uploads queue's own dead-letter queue" in system.status().notes[-1]


def test_a_change_that_would_empty_the_mailbox_is_refused(run, name, monkeypatch):
    run("deploy", "--yes")
    before = Deployed.named(name)
    edit_template(
        monkeypatch, lambda resources: resources["MailboxQueue"]["Properties"].update(QueueName="new.fifo")
    )
    assert "would replace the stack's MailboxQueue" in run("deploy", "--yes", code=1)
    assert Deployed.named(name) == before


def test_a_forgotten_app_flag_does_not_replace_the_users_code(run, name):
    run("deploy", "--app", "tests.deploy.shop.actors:app", "--yes")
    assert "Bucket" not in Deployed.named(name).outputs
    assert "Give --app tests.deploy.shop.actors:app" in run("deploy", "--yes", code=2)


def test_another_tools_stack_is_left_alone(run, name):
    body = json.dumps({"Resources": {"Queue": {"Type": "AWS::SQS::Queue"}}})
    boto3.client("cloudformation").create_stack(StackName=name, TemplateBody=body)
    for command in ("deploy", "destroy"):
        assert "was not made by inturn" in run(command, "--yes", code=1)


def test_a_low_quota_stops_before_anything_is_made(run, name, monkeypatch):
    monkeypatch.setattr("inturn.deploy.account.Account.free_concurrency", lambda _: 10)
    assert "--max-concurrency 6" in run("deploy", "--max-concurrency", "50", "--yes", code=1)
    assert "so --max-concurrency is 6" in run("deploy", answer="n", code=1)
    with pytest.raises(ClientError, match="does not exist"):
        Deployed.named(name)


def test_a_missing_extra_is_named(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "boto3", None)
    assert "[aws]" in run("deploy", code=1)


def empty_uploads(name):
    """S3 sends a test event to this queue, and no function runs here to take it."""
    boto3.client("sqs").purge_queue(QueueUrl=Deployed.named(name).outputs["UploadsUrl"])


def test_no_queue_is_deleted_with_messages_and_the_bucket_stays_in_the_stack(run, name):
    run("deploy", "--yes")
    before = Deployed.named(name).outputs
    empty_uploads(name)
    sqs, without_files = boto3.client("sqs"), ("--app", "tests.deploy.shop.actors:app", "--yes")
    sqs.send_message(
        QueueUrl=before["FilesDeadUrl"], MessageBody="a", MessageGroupId="g", MessageDeduplicationId="1"
    )
    assert "about 1 in FilesDeadQueue" in run("destroy", "--yes", code=1)
    assert "about 1 in FilesDeadQueue. Nothing was changed" in run("deploy", *without_files, code=1)

    sqs.purge_queue(QueueUrl=before["FilesDeadUrl"])
    output = run("deploy", *without_files)
    assert "The actor type Account disappears" in output and "deleted or replaced: " in output
    assert "FilesUrl" not in Deployed.named(name).outputs
    run("deploy", "--app", "inturn.apps:app", "--yes")
    assert Deployed.named(name).outputs["Bucket"] == before["Bucket"]


def test_a_protected_stack_stays_and_destroy_detaches_its_policies(run, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "inturn.toml").write_text("protect = true")
    assert "Termination protection: off -> on" in run("deploy", "--yes")
    table = boto3.client("dynamodb").describe_table(TableName=Deployed.named(name).settings.table)["Table"]
    assert table["DeletionProtectionEnabled"]
    assert "is protected" in run("destroy", "--yes", "--delete-data", code=1)
    (tmp_path / "inturn.toml").write_text("protect = false")
    assert "Warning: protect is removed" in run("deploy", "--yes")

    iam, outputs = boto3.client("iam"), Deployed.named(name).outputs
    iam.create_user(UserName=name)
    iam.attach_user_policy(UserName=name, PolicyArn=outputs["CallerPolicyArn"])
    output = run("destroy", "--delete-data", answer="n\n", code=1)
    assert f"It detaches CallerPolicy from the user {name}." in output and output.count("detaches") == 1
    assert iam.list_attached_user_policies(UserName=name)["AttachedPolicies"]
    run("destroy", "--delete-data", "--yes")
    assert iam.list_attached_user_policies(UserName=name)["AttachedPolicies"] == []
    assert outputs["Table"] not in tables()


def test_a_restored_table_gets_recovery_protection_and_tags(run, name, tmp_path, monkeypatch):
    dynamodb = boto3.client("dynamodb")
    dynamodb.create_table(TableName=name, BillingMode="PAY_PER_REQUEST", **DEFINITION)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "inturn.toml").write_text('protect = true\ntags = { team = "payments" }')
    output = run("deploy", "--table", name, "--yes")
    assert "point-in-time recovery: off -> on" in output and "Set its identity first" in output
    backups = dynamodb.describe_continuous_backups(TableName=name)["ContinuousBackupsDescription"]
    assert backups["PointInTimeRecoveryDescription"]["PointInTimeRecoveryStatus"] == "ENABLED"
    assert "Nothing to change" in run("deploy")

    (tmp_path / "inturn.toml").write_text('tags = { team = "payments" }')
    assert "Termination protection: on -> off" in run("deploy", "--yes")
    assert f"The table {name} is protected, so nothing was deleted" in run(
        "destroy", "--delete-data", "--yes", code=1
    )


def test_a_restored_table_is_sealed_until_it_is_repaired(run, name):
    boto3.client("dynamodb").create_table(TableName=name, BillingMode="PAY_PER_REQUEST", **DEFINITION)
    identity.set_once(World(), restored := Table(World(), name), "us-east-1:000000000000:original")
    run("deploy", "--table", name, answer="n", code=1)
    assert move_mark.read(restored) == Mark()
    assert "starts with its functions switched off" in run("deploy", "--table", name, "--yes")
    assert move_mark.read(restored) == Mark("sealed", is_backup=True, needs_repair=True)
    assert "inturn unseal" in run("deploy", "--yes", code=1)


def test_a_failed_early_validation_is_explained(run, monkeypatch):
    """The emulator has no early validation for change sets, so its two answers are replaced."""
    failed = {"Status": "FAILED", "StatusReason": "The following hook(s)/validation failed"}
    event = {
        "LogicalResourceId": "Bucket",
        "ValidationStatusReason": "Resource of type bucket already exists.",
    }
    answers = {"DescribeChangeSet": failed, "DescribeEvents": {"OperationEvents": [event]}}
    real, calls = BaseClient._make_api_call, []

    def call(client, operation, arguments):
        calls.append(operation)
        return answers.get(operation) or real(client, operation, arguments)

    monkeypatch.setattr(BaseClient, "_make_api_call", call)
    assert "Bucket: Resource of type bucket already exists. An earlier deploy" in run(
        "deploy", "--yes", code=1
    )
    assert calls.index("DescribeEvents") < calls.index("DeleteChangeSet")


def test_the_plan_warns_before_it_overwrites_a_policy_that_somebody_set(run, name, monkeypatch):
    with monkeypatch.context() as patch:
        edit_template(
            patch, lambda resources: [resources.pop(f"{one}QueuePolicy") for one in ("Mailbox", "Delay")]
        )
        run("deploy", "--yes")
    own = {
        "Effect": "Allow",
        "Principal": {"AWS": "111122223333"},
        "Action": "sqs:SendMessage",
        "Resource": "*",
    }
    boto3.client("sqs").set_queue_attributes(
        QueueUrl=Deployed.named(name).settings.mailbox_url,
        Attributes={"Policy": json.dumps({"Statement": [own]})},
    )
    output = run("deploy", answer="n\n", code=1)
    assert "MailboxQueue has a policy that the stack did not set" in output and "DelayQueue has" not in output
