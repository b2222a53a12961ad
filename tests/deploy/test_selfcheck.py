"""`inturn selfcheck` on an emulator of its own, so that all that it leaves behind can be seen."""

import json
from types import SimpleNamespace

import boto3
import pytest
from botocore.exceptions import ClientError
from typer.testing import CliRunner

from inturn.__main__ import cli
from inturn.deploy.options import DeployOptions
from inturn.deploy.selfcheck import checks, figures, run
from inturn.deploy.stack import Stack
from scripts.emulator import running
from scripts.stacks import HOST_ARCH

pytestmark = pytest.mark.xdist_group("selfcheck")


@pytest.fixture(scope="module", autouse=True)
def empty_account():
    with running():
        yield


def everything():
    stacks = boto3.client("cloudformation").describe_stacks()["Stacks"]
    return [
        *(stack["StackName"] for stack in stacks if stack["StackStatus"] != "DELETE_COMPLETE"),
        *boto3.client("dynamodb").list_tables()["TableNames"],
        *boto3.client("s3").list_buckets()["Buckets"],
        *boto3.client("sqs").list_queues().get("QueueUrls", ()),
        *boto3.client("lambda").list_functions()["Functions"],
        *boto3.client("iam").list_roles()["Roles"],
        *boto3.client("iam").list_policies(Scope="Local")["Policies"],
        # A late invocation makes the emulator create its log group again, with no retention. On AWS the
        # function's role could not do that.
        *(
            group
            for group in boto3.client("logs").describe_log_groups()["logGroups"]
            if "retentionInDays" in group
        ),
        *boto3.client("scheduler").list_schedules()["Schedules"],
    ]


def selfcheck(*flags, code, **options):
    before = everything()
    result = CliRunner().invoke(cli, ["selfcheck", "--arch", HOST_ARCH, *flags], **options)
    assert result.exit_code == code, result.output
    assert everything() == before
    return result


def test_it_says_what_it_costs_and_creates_nothing_without_a_yes():
    assert "should cost less than" in selfcheck(code=1, input="n\n").stderr


def test_it_passes_and_leaves_nothing_behind():
    results = {
        each["check"]: each["result"] for each in json.loads(selfcheck("--yes", "--json", code=0).stdout)
    }
    assert results.pop("write units per turn") != "FAIL"
    assert list(results.values()) == ["pass"] * 16


def test_it_fails_on_a_stack_with_a_fault_and_cleans_up_after_ctrl_c(monkeypatch):
    def add_a_role_that_may_write(template, add=run.add_caller_role):
        add(template)
        statement = {"Effect": "Allow", "Action": "dynamodb:PutItem", "Resource": "*"}
        template["Resources"]["CallerPolicy"]["Properties"]["PolicyDocument"]["Statement"].append(statement)

    def interrupted(target):
        raise KeyboardInterrupt

    monkeypatch.setattr(run, "add_caller_role", add_a_role_that_may_write)
    monkeypatch.setattr(figures, "FIGURES", {"policy": checks.caller_policy, "stop": interrupted})
    result = selfcheck("--yes", code=130)
    assert result.stdout.split()[:2] == ["FAIL", "policy"] and "a caller can write" in result.stdout
    assert "Everything was removed" in result.stderr

    monkeypatch.setattr(run, "selfcheck", lambda *_, **__: (one for one in [run.Result("a", "FAIL", "")]))
    assert "1 of 1 checks failed" in selfcheck("--yes", code=1).stderr


def test_a_region_without_function_urls_is_checked_without_http(monkeypatch):
    def create_change_set(**request):
        text = "Template format error: Unrecognized resource types: [AWS::Lambda::Url]"
        raise ClientError({"Error": {"Code": "ValidationError", "Message": text}}, "CreateChangeSet")

    def deploy(name, options, **_):
        if options.http:
            api = SimpleNamespace(create_change_set=create_change_set)
            Stack(SimpleNamespace(cloudformation=api), name)._create_change_set()
        return {"Stack": name}

    monkeypatch.setattr(run.actions, "deploy", deploy)
    outputs = run._deploy("s", DeployOptions(http=True), print)
    assert run._run("http", checks.http_bytes, checks.Target(None, None, outputs)).result == "not run"
