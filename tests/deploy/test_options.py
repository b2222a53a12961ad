"""The template with every option on, and what a plan says about a change of options."""

import json
import re
from dataclasses import fields, replace
from pathlib import Path

import pytest
from cfnlint import api as cfnlint

from inturn.deploy import changes, rollout
from inturn.deploy.options import HOST_ARCH, BadOption, DeployOptions, Vpc, WarmThroughput
from inturn.deploy.release import Release
from inturn.deploy.template import build_template
from inturn.links import FromQueue, ToTopic
from tests.links import estate

KEY = "arn:aws:kms:us-east-1:111122223333:key/1234abcd-12ab-34cd-56ef-1234567890ab"
API_KEY, TOKEN = (
    f"arn:aws:secretsmanager:us-east-1:111122223333:secret:{name}-AbC123" for name in ("api", "token")
)
ALL = DeployOptions(
    python="3.13",
    arch="x86_64",
    max_concurrency=200,
    batch_size=5,
    timeout=120,
    memory=1024,
    intake_memory=2048,
    workers_only=True,
    env={"PROVIDER": "https://pay.example.com"},
    policies=("arn:aws:iam::111122223333:policy/mail",),
    alarm_topic="arn:aws:sns:us-east-1:111122223333:on-call",
    tags={"team": "payments"},
    permissions_boundary="arn:aws:iam::111122223333:policy/boundary",
    kms_key=KEY,
    vpc=Vpc(("subnet-0a1b2c3d",), ("sg-0a1b2c3d",)),
    http=True,
    secrets={"API_KEY": API_KEY, "INTURN_TOKEN": TOKEN},
    role_arn="arn:aws:iam::111122223333:role/deployer",
    protect=True,
    log_retention=30,
    warm_throughput=WarmThroughput(20_000, 10_000),
    customize=f"{__name__}:cap_http",
)
FOR_LOGS = "Encrypt Decrypt ReEncrypt* GenerateDataKey* Describe*"
KEY_RIGHTS = {"Decrypt": "read", "Decrypt GenerateDataKey": "write", FOR_LOGS: "log"}
WITH_IAM = replace(ALL, secrets={"API_KEY": API_KEY})


def cap_http(template):
    template["Resources"]["HttpFunction"]["Properties"]["ReservedConcurrentExecutions"] = 20


def drop_outputs(template):
    del template["Outputs"]["MailboxUrl"]


def build(options=ALL, links=estate.app.links):
    return build_template(options, ["ledger", "stock"], links)


def of_type(template, *kinds):
    found = {
        name: one["Properties"] for name, one in template["Resources"].items() if one["Type"][5:] in kinds
    }
    assert found
    return found


def rights(template):
    """The statements of each role and each managed policy."""
    return {
        name: one.get("Policies", [one])[0]["PolicyDocument"]["Statement"]
        for name, one in of_type(template, "IAM::Role", "IAM::ManagedPolicy").items()
    }


def test_cfn_lint_finds_nothing_with_every_option_on():
    whole = build_template(ALL, ["ledger", "stock"], estate.app.links, prunes=True)
    for template in (rollout.stopped(whole), Release(replace(WITH_IAM, app="inturn.apps:app")).template):
        assert cfnlint.lint(json.dumps(template), regions=["us-east-1"]) == []


def test_each_role_may_use_the_key_only_through_the_services_that_it_uses():
    found = {}
    for name, statements in rights(build(WITH_IAM)).items():
        for one in (one for one in statements if one["Action"][0].startswith("kms:")):
            assert one["Resource"] == [KEY]
            verb = KEY_RIGHTS[" ".join(one["Action"]).replace("kms:", "")]
            services = [
                each["Fn::Sub"].partition(".")[0]
                for each in one["Condition"]["StringEquals"]["kms:ViaService"]
            ]
            found.setdefault(name, {})[verb] = " ".join(services)
    logs = {"log": "logs"}
    link = {"read": "dynamodb secretsmanager", "write": "sqs"} | logs
    links = [name for name in found if name.endswith("LinkRole")]
    assert len(links) >= 5 and found == dict.fromkeys(links, link) | {
        "ActorRole": {"read": "dynamodb secretsmanager", "write": "sns sqs"} | logs,
        "RelayRole": {"write": "sqs"} | logs,
        "SchedulerRole": {"write": "sqs"},
        "IntakeRole": {"read": "secretsmanager", "write": "s3 sqs"} | logs,  # and the caller's policy
        "HttpRole": {"read": "secretsmanager"} | logs,  # and the caller's policy
        "CallerPolicy": {"read": "dynamodb", "write": "sqs"},
        "MoverPolicy": {"read": "dynamodb sqs"},
        "WorkerPolicy": {"read": "dynamodb", "write": "sns sqs"},
    }
    assert "kms:" not in json.dumps(build(DeployOptions()))


def test_the_docs_give_people_the_rights_to_the_key_that_aws_asks_of_them():
    page = (Path(__file__).parents[2] / "docs/deploy.md").read_text(encoding="utf-8")
    rows = [line.split("|") for line in page.partition("# Your own KMS key")[2].splitlines() if "|" in line]

    def listed(who):
        (row,) = (row for row in rows if who in row[1].lower())
        return set(re.findall(r"`(?:kms:)?([\w*]+)`", row[2]))

    assert listed("whoever reads logs") == set(FOR_LOGS.split())
    for_dynamodb = "CreateGrant DescribeKey Encrypt Decrypt ReEncrypt* GenerateDataKey*"
    assert listed("whoever deploys") == set(for_dynamodb.split())


def test_only_functions_that_import_the_app_read_its_secrets_and_only_http_reads_the_token():
    template = build()
    readers = {
        name: one["Resource"]
        for name, statements in rights(template).items()
        for one in statements
        if one["Action"] == ["secretsmanager:GetSecretValue"]
    }
    importers = [name for name in rights(template) if re.fullmatch(r"(Actor|Intake|\w+Link)Role", name)]
    assert readers == {name: [API_KEY] for name in importers} | {"HttpRole": [API_KEY, TOKEN]}
    for name, role in of_type(template, "IAM::Role").items():
        assert (ALL.policies[0] in role.get("ManagedPolicyArns", ())) == (name in readers)
    assert "resolve:" not in json.dumps(template)


def test_the_accounts_rules_reach_every_resource():
    template = build()
    for role in of_type(template, "IAM::Role").values():
        assert role["PermissionsBoundary"] == ALL.permissions_boundary
    stores = (
        "DynamoDB::Table",
        "SQS::Queue",
        "S3::Bucket",
        "SNS::Topic",
        "Logs::LogGroup",
        "Lambda::Function",
    )
    for name, properties in of_type(template, *stores).items():
        assert KEY in json.dumps(properties), name
        assert properties["Tags"] == [{"Key": "team", "Value": "payments"}]
    for name, function in of_type(template, "Lambda::Function").items():
        assert function["VpcConfig"] == {
            "SubnetIds": ["subnet-0a1b2c3d"],
            "SecurityGroupIds": ["sg-0a1b2c3d"],
        }
        role = rights(template)[name.replace("Function", "Role")]
        allowed, denied = (one for one in role if one["Action"][0].startswith("ec2:"))
        assert (allowed["Effect"], denied["Effect"], denied["Action"]) == ("Allow", "Deny", allowed["Action"])


def test_every_queue_and_bucket_has_one_policy_and_it_demands_tls():
    template = build(DeployOptions())
    policies = of_type(template, "SQS::QueuePolicy", "S3::BucketPolicy").values()
    covered = [(one.get("Bucket") or one["Queues"][0])["Ref"] for one in policies]
    assert sorted(covered) == sorted(of_type(template, "SQS::Queue", "S3::Bucket"))
    for policy in policies:
        first = policy["PolicyDocument"]["Statement"][0]
        assert (first["Effect"], first["Principal"]) == ("Deny", "*")
        assert first["Condition"] == {"Bool": {"aws:SecureTransport": "false"}}


def test_the_url_is_public_only_with_a_token():
    with_iam, with_token = build(WITH_IAM)["Resources"], build()["Resources"]
    assert with_iam["HttpUrl"]["Properties"]["AuthType"] == "AWS_IAM"
    assert [name for name, one in with_iam.items() if one["Type"] == "AWS::Lambda::Permission"] == []
    assert with_token["HttpUrl"]["Properties"]["AuthType"] == "NONE"
    assert with_token["HttpInvokePermission"]["Properties"]["InvokedViaFunctionUrl"] is True
    assert "HttpFunction" not in build(replace(ALL, http=False))["Resources"]


def test_the_dashboard_and_the_alarms_watch_every_queue_and_function():
    template = build()
    body = template["Resources"]["Dashboard"]["Properties"]["DashboardBody"]["Fn::Sub"][0]
    shown = {
        metric[3] for widget in json.loads(body)["widgets"] for metric in widget["properties"]["metrics"]
    }
    queues = of_type(template, "SQS::Queue")
    assert {f"${{{name}.QueueName}}" for name in queues} <= shown
    assert {f"${{{name}}}" for name in of_type(template, "Lambda::Function")} <= shown
    alarms = json.dumps(of_type(template, "CloudWatch::Alarm"))
    assert [name for name in queues if f'"{name}"' not in alarms] == ["TasksLinkQueue"]
    assert '"AwsErrors"' in alarms and '"FailedFiles"' in alarms


def test_no_managed_policy_outgrows_iams_limit():
    topics = [
        ToTopic(f"Out{number}", f"arn:aws:sns:us-east-1:111122223333:{'t' * 90}{number}.fifo")
        for number in range(45)
    ]
    template = build(ALL, [*topics, *(FromQueue(f"In{number}") for number in range(25))])
    longest_queue = "arn:aws-us-gov:sqs:ap-southeast-2:111122223333:" + "q" * 80
    policies = of_type(template, "IAM::ManagedPolicy")
    for name, policy in policies.items():
        text = json.dumps(policy["PolicyDocument"], separators=(",", ":"))
        assert len(re.sub(r'\{"Fn::GetAtt":[^}]*\}', f'"{longest_queue}"', text)) <= 6144, name
        assert f"{name}Arn" in template["Outputs"]
    assert all(topic.arn in json.dumps(policies) for topic in topics)
    callers = [{"Ref": name} for name in policies if name.startswith("CallerPolicy")]
    assert (
        len(callers) > 1
        and template["Resources"]["HttpRole"]["Properties"]["ManagedPolicyArns"][1:] == callers
    )


def test_customize_edits_the_template_but_cannot_drop_what_callers_need():
    assert (
        Release(ALL).template["Resources"]["HttpFunction"]["Properties"]["ReservedConcurrentExecutions"] == 20
    )
    with pytest.raises(BadOption, match="removed MailboxUrl from the Outputs"):
        Release(DeployOptions(customize=f"{__name__}:drop_outputs"))
    with pytest.raises(BadOption, match=r"cap_http failed: KeyError\('HttpFunction'\)"):
        Release(DeployOptions(customize=ALL.customize))


def test_a_key_of_another_region_is_refused():
    with pytest.raises(BadOption, match="kms-key is in us-east-1, but the stack would be in eu-west-1"):
        ALL.check_region("eu-west-1")


def test_the_plan_names_every_option_that_changes():
    plain, full = Release(DeployOptions(python="3.12")).template, Release(ALL).template
    shown = [str(setting) for setting in changes.changed_settings(plain, full)]
    assert {"memory: 512 -> 1024", "env.PROVIDER: (not set) -> https://pay.example.com"} <= set(shown)
    named = {re.match(r"[a-z-]+", line)[0].replace("-", "_").replace("policy", "policies") for line in shown}
    # The first two change the code, and the plan reads the others from the stack. The App is the same.
    assert {field.name for field in fields(ALL)} - named == {
        "requirements",
        "include",
        "table",
        "role_arn",
        "app",
    }
    assert list(changes.warnings(plain, full)) == []
    assert changes.changed_settings(full, full) == []


def test_the_plan_warns_of_each_setting_that_is_removed():
    warnings = "\n".join(changes.warnings(Release(ALL).template, Release(DeployOptions()).template))
    for name in (
        "env.PROVIDER",
        "secrets.INTURN_TOKEN",
        "tags.team",
        "policy/mail",
        "http",
        "protect",
        "vpc.subnets",
    ):
        assert f"{name} is removed" in warnings
    assert "lose their right to the old kms-key" in warnings


def test_the_plan_warns_of_versions_and_of_types_that_disappear():
    def with_actors(**versions):
        template = build(DeployOptions(), ())
        changes.record(template, DeployOptions(), versions)
        return template

    old, new = with_actors(Cart=1, Order=3, Coupon=1, Same=2), with_actors(Cart=2, Order=2, Same=2, New=5)
    raised, lowered, gone = changes.warnings(old, new)
    assert raised.startswith("Cart goes from version 1 to 2. This cannot be rolled back")
    assert lowered.startswith("Order goes back from version 3 to 2")
    assert gone.startswith("The actor type Coupon disappears")
    (unknown,) = changes.warnings(build(DeployOptions(), ()), new)
    assert "does not record its actor types" in unknown


def test_only_an_emulator_with_another_processor_gets_a_warning():
    other = DeployOptions(arch="arm64" if HOST_ARCH == "x86_64" else "x86_64")
    (warning,) = other.emulator_warnings("http://127.0.0.1:4566")
    assert f"--arch {HOST_ARCH}" in warning
    assert other.emulator_warnings("https://cloudformation.eu-west-1.amazonaws.com") == []
    assert DeployOptions(arch=HOST_ARCH).emulator_warnings("http://127.0.0.1:4566") == []
