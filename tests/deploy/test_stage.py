"""A stage that is deployed from its file, on the emulator, and used through its HTTP function."""

import json
import time
from urllib.parse import urlsplit

import boto3
import httpx
import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest

from inturn.deploy import logs
from scripts.stacks import HOST_ARCH, Deployed, inturn

pytestmark = pytest.mark.xdist_group("stacks")

TOKEN = "a-token-that-is-long-enough"
ACTORS = """
import os, inturn
from inturn.apps import Account

API_KEY = os.environ.get("API_KEY")

class Probe(inturn.Actor):
    @inturn.handler(public=True)
    def variables(self) -> list[str | None]:
        print("the probe ran")
        return [API_KEY, os.environ.get("PROVIDER"), os.environ.get("INTURN_TOKEN")]

app = inturn.App(Account, Probe)
"""
FILE = """
app = "staged:app"
arch = "{arch}"

[stages.prod]
stack = "staged-prod"
max-concurrency = 4
env = {{ PROVIDER = "https://pay.example.com" }}
tags = {{ team = "payments" }}
kms-key = "{key}"
secrets = {{ API_KEY = "{api_key}", INTURN_TOKEN = "{token}" }}
log-retention = 7
http = true
"""


@pytest.fixture(scope="module")
def project(emulator, tmp_path_factory):
    folder, secrets = tmp_path_factory.mktemp("staged"), boto3.client("secretsmanager")
    values = {"api_key": "the-providers-key", "token": TOKEN}
    arns = {
        name: secrets.create_secret(Name=name, SecretString=value)["ARN"] for name, value in values.items()
    }
    key = boto3.client("kms").create_key()["KeyMetadata"]["Arn"]
    (folder / "staged.py").write_text(ACTORS)
    (folder / "inturn.toml").write_text(FILE.format(arch=HOST_ARCH, key=key, **arns))
    assert "HTTP: " in inturn("deploy", "--stage", "prod", "--yes", cwd=folder)
    yield folder
    boto3.client("cloudformation").delete_stack(StackName="staged-prod")


@pytest.fixture
def post(project, emulator):
    # The URL names a host of AWS. The request goes to the emulator, which tells functions apart by that name.
    host = urlsplit(Deployed.named("staged-prod").outputs["HttpUrl"]).netloc

    def post(path, body, headers, signed=False):
        url, content = f"http://127.0.0.1:{emulator.port}{path}", json.dumps(body)
        request = AWSRequest("POST", url, {"Host": host, "Prefer": "wait=60", **headers}, content)
        if signed:
            SigV4Auth(boto3.Session().get_credentials(), "lambda", "us-east-1").add_auth(request)
        return httpx.post(url, content=content, headers=dict(request.headers), timeout=120, trust_env=False)

    return post


def test_a_deposit_under_one_id_pays_once_and_none_passes_without_the_token(project, post):
    deposit = "/actors/Account/alice/deposit", {"amount": "100.00"}
    assert post(*deposit, {"Idempotency-Key": "pay-0"}).status_code == 401
    for _ in range(2):
        answer = post(*deposit, {"Idempotency-Key": "pay-1", "Authorization": f"Bearer {TOKEN}"})
        assert (answer.status_code, answer.json().get("reply")) == (200, "100.00"), answer.text
    (row,) = json.loads(inturn("ledger", "balances", "--stage", "prod", "--format", "json", cwd=project))
    assert (row["account"], row["balance"]) == ("alice", "100.00")


def test_a_handler_has_the_variables_and_secrets_but_not_the_token(project, post):
    answer = post("/actors/Probe/one/variables", {}, {"Authorization": f"Bearer {TOKEN}"})
    assert answer.json()["reply"] == ["the-providers-key", "https://pay.example.com", None]
    cloudformation = boto3.client("cloudformation")
    template = json.dumps(cloudformation.get_template(StackName="staged-prod")["TemplateBody"])
    assert "the-providers-key" not in template and TOKEN not in template
    (stack,) = cloudformation.describe_stacks(StackName="staged-prod")["Stacks"]
    assert stack["Tags"] == [{"Key": "team", "Value": "payments"}]


def test_logs_prints_what_the_functions_wrote(project, post):
    post("/actors/Probe/two/variables", {}, {"Authorization": f"Bearer {TOKEN}"})
    lines = logs.read_logs("staged-prod", 0, follow=True)
    assert next(line for line in lines if "the probe ran" in line.text).function == "actor"
    printed = inturn("logs", "--stage", "prod", "--since", "1h", cwd=project)
    assert "Z  actor   the probe ran\n" in printed and "START RequestId" not in printed
    with pytest.raises(RuntimeError, match=r"no function 'actors'\. It has actor, http, "):
        inturn("logs", "--stage", "prod", "--function", "actors", cwd=project)


def test_following_gives_each_line_once_also_a_late_or_repeated_one(project):
    api, now = boto3.client("logs"), int(time.time() * 1000)
    group = Deployed.named("staged-prod").outputs["RelayLogs"]
    api.create_log_stream(logGroupName=group, logStreamName="test")
    batches = [
        [(now, "same"), (now, "same")],
        [],
        [(now - 5000, "late")],
        [(now, "same")],
        [(now + 1, "end")],
    ]

    def write_next(_):
        if events := [{"timestamp": at, "message": text} for at, text in batches.pop(0)]:
            api.put_log_events(logGroupName=group, logStreamName="test", logEvents=events)

    lines = logs.read_logs("staged-prod", now - 60_000, function="Relay", follow=True, pause=write_next)
    assert [next(lines).text for _ in range(5)] == ["same", "same", "late", "same", "end"]


def test_without_the_token_the_plan_warns_and_iam_guards_the_function(project, post):
    """The last test of this stack, since it changes it."""
    file = project / "inturn.toml"
    lines = [line for line in file.read_text().splitlines() if not line.startswith(("secrets", "env"))]
    file.write_text("\n".join(lines))
    printed = inturn("deploy", "--stage", "prod", "--memory", "256", "--yes", cwd=project)
    assert "  memory: 512 -> 256\n" in printed
    assert "Warning: env.PROVIDER is removed" in printed and "HTTP policy: " in printed
    deposit = "/actors/Account/bob/deposit", {"amount": "1.00"}
    assert post(*deposit, {}).status_code == 403
    assert post(*deposit, {"Authorization": f"Bearer {TOKEN}"}).status_code == 403
    assert post(*deposit, {}, signed=True).json()["reply"] == "1.00"
