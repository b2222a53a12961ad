"""`inturn.toml` and `--stage`. Nothing here calls AWS."""

import json
import os

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from inturn import App
from inturn.__main__ import cli
from inturn.core.errors import InturnError
from inturn.deploy.config import KEYS

FILE = """
app = "tests.deploy.shop.actors:app"
memory = 1024
env = { REGION = "north", PORT = 8080 }

[stages.prod]
stack = "shop-prod"
max-concurrency = 200
env = { REGION = "south" }

[stages.books]
stack = "books"
app = "inturn.apps:app"
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, file=FILE, code=0):
        if file is not None:
            (tmp_path / "inturn.toml").write_bytes(file if isinstance(file, bytes) else file.encode())
        result = CliRunner().invoke(cli, line.split(), catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.output

    return run


def test_every_command_with_a_store_or_a_stack_takes_a_stage():
    waiting, seen = [get_command(cli)], 0
    while waiting:
        command = waiting.pop()
        waiting += getattr(command, "commands", {}).values()
        flags = [flag for parameter in command.params for flag in parameter.opts]
        if {"--store", "--stack"} & set(flags):
            seen += 1
            assert flags.count("--stage") == 1, command.name
    assert seen > 20


@pytest.mark.parametrize(
    ("line", "store", "first_type"),
    [
        ("status --stage prod", "aws://shop-prod", "Cart"),
        ("ledger deposit alice 5 --stage books", "aws://books", "Account"),
        ("status --store aws://other --stage prod", "aws://other", "Cart"),
        ("status --stage prod --app inturn.apps:app", "aws://shop-prod", "Account"),
        ("status", "aws://from-the-variable", "Cart"),
    ],
)
def test_a_stage_gives_the_store_and_the_app(run, monkeypatch, line, store, first_type):
    def refuse(app, url, **_):
        raise InturnError(f"opened {url} with {[actor.__name__ for actor in app.actors]}")

    monkeypatch.setenv("INTURN_STORE", "aws://from-the-variable")
    monkeypatch.setattr(App, "open", refuse)
    output = run(line, code=1)
    assert f"opened {store} with" in output and repr(first_type) in output


def test_a_wrong_stage_is_named(run):
    assert "there is none in" in run("status --stage prod", file=None, code=2)
    assert "no stage 'pord'. It has prod, books" in run("status --stage pord", code=2)
    assert "names no stack" in run("worker --stage prod", "[stages.prod]", code=2)


def actor(printed):
    return json.loads(printed)["Resources"]["ActorFunction"]["Properties"]


def test_a_flag_wins_over_a_stage_and_a_stage_over_the_top(run):
    assert actor(run("template"))["Environment"]["Variables"]["REGION"] == "north"
    printed = run("template --stage prod --memory 512 --env EXTRA=1")  # 512 is also the flag's default
    wanted = {"REGION": "south", "PORT": "8080", "EXTRA": "1", "INTURN_APP": "tests.deploy.shop.actors:app"}
    assert wanted.items() <= actor(printed)["Environment"]["Variables"].items()
    assert actor(printed)["MemorySize"] == 512 and '"MaximumConcurrency": 200' in printed
    assert actor(run("template --stage prod"))["MemorySize"] == 1024


def test_every_flag_of_deploy_is_a_key():
    flags = {parameter.opts[0] for parameter in get_command(cli).commands["deploy"].params}
    assert {flag.removeprefix("--") for flag in flags} - KEYS.keys() == {"stage", "adopt"}


def test_a_file_as_people_type_it_gives_the_same_template(run):
    policy = "arn:aws:iam::111122223333:policy/mail"
    clean = run("template", f'python = "3.12"\npolicy = ["{policy}"]\nenv = {{ PORT = "80" }}')
    assert run("template", f"\ufeffpython = 3.12\r\npolicy = '{policy}'\r\n[env]\r\nPORT = 80\r\n") == clean


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (
            "max_concurrency = 5",
            "stage prod: there is no key 'max_concurrency'. Did you mean max-concurrency?",
        ),
        ("[stages.dev]\nzzz = 5", "stage dev: there is no key 'zzz'"),
        ("[stage.dev]", "Did you mean stages?"),
        ('memory = "512"', "memory takes a whole number"),
        ("memory = 5", "--memory must be from"),
        ("memory = ", "not valid TOML"),
        ("[stages.prod.env]\nA_B = 'c'\nmemory = 1024", "memory is inside env"),
        ('vpc = { subnets = ["subnet-01"] }', "security-groups"),
        ('vpc = { subnets = ["vpc-01"], security-groups = ["sg-01"] }', "vpc.subnets takes ids"),
        ('kms-key = "arn:aws:kms:us-east-1:111122223333:alias/shop"', "not of an alias"),
        ('role-arn = "deployer"', "role-arn takes the ARN"),
        ('permissions-boundary = "boundary"', "permissions-boundary takes the ARN"),
        ('secrets = { API_KEY = "hunter2" }', "secrets.API_KEY takes the full ARN"),
        ('env = { LAMBDA_TASK_ROOT = "/" }', "LAMBDA_TASK_ROOT: the stack sets"),
        (f'env = {{ LONG = "{"é" * 2000}" }}', "Lambda has room for"),
        ('http = true\nenv = { INTURN_TOKEN = "hunter2" }', "would show in the template"),
        ('tags = { "aws:team" = "x" }', "cannot start with aws:"),
        ("log-retention = 10", "log-retention must be one of"),
        ("warm-throughput = { write = 10 }", "warm-throughput cannot be below"),
        ('http = "yes"', "http takes true, false or"),
        ('http = "absent_module:app"', "http: cannot import absent_module:app"),
        ('customize = "json:absent"', "customize: cannot import"),
        ('customize = "json:dumps"', "must return the template or None"),
        ('customize = "builtins:dict.clear"', "customize takes a function"),
        ('include = ["absent.json"]', "there is no absent.json"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_is_named_before_aws_is_called(run, text, named):
    output = run("deploy --stage prod --yes", f'[stages.prod]\nstack = "shop"\n{text}', code=2)
    assert named in output and "hunter2" not in output


def test_a_stages_stack_is_not_deployed_without_its_settings(run):
    assert "Give --stage prod" in run("deploy --stack shop-prod --yes", code=2)
    assert "--stage with one of prod, books" in run("deploy", code=2)
    assert "not valid TOML in UTF-8" in run("deploy --stage prod", FILE.encode("utf-16"), code=2)


def test_the_app_is_imported_with_the_stages_variables(run, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    code = "import os\nfrom inturn.apps import app\nassert os.environ['SHOP_REGION'] == 'south'"
    (tmp_path / "reads_a_variable.py").write_text(code)
    run("template", 'app = "reads_a_variable:app"\nenv = { SHOP_REGION = "south" }')
    assert "SHOP_REGION" not in os.environ
