"""Deploys the throw-away stack, runs the checks on it, and removes it whatever happens."""

import dataclasses
import os
import queue
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import suppress
from typing import Literal, NamedTuple

from botocore.exceptions import ClientError

from inturn.deploy import actions
from inturn.deploy.account import Account
from inturn.deploy.actions import Agree, Say
from inturn.deploy.options import RANGES, DeployError, DeployOptions
from inturn.deploy.parts import Fragment, arn, document, ref, sub
from inturn.deploy.selfcheck import checks, figures
from inturn.deploy.selfcheck.checks import Check, NotRun, Target
from inturn.deploy.stack import NO_FUNCTION_URLS, Stack
from inturn.engines.aws.errors import error_code, explained
from inturn.lambdas import probe

# What an account may demand of any stack. The rest of a user's options belongs to their own App.
ACCOUNT_OPTIONS = (
    "python",
    "arch",
    "tags",
    "permissions_boundary",
    "kms_key",
    "vpc",
    "role_arn",
    "log_retention",
)
_POLL_SECONDS = 2


class Result(NamedTuple):
    check: str
    result: Literal["pass", "FAIL", "not run"]
    details: str


def selfcheck(given: DeployOptions, *, full: bool, say: Say, agree: Agree) -> Generator[Result, None, None]:
    """Yield each check's result as it comes. The stack is removed before this ends, raises or is closed."""
    options = dataclasses.replace(
        DeployOptions(**{name: getattr(given, name) for name in ACCOUNT_OPTIONS}),
        app=f"{probe.__name__}:app",
        customize=f"{__name__}:add_caller_role",
        http=f"{probe.__name__}:echo",
        max_concurrency=4,
        timeout=RANGES["timeout"][0],  # a key waits 1.5 times this long after a crash
    )
    name = f"inturn-selfcheck-{os.urandom(3).hex()}"
    with explained():
        account = Account()
        had_code_bucket = _has_code_bucket(account)
    say(
        f"This creates the stack {name} in account {account.id}, {account.region}: a DynamoDB table, SQS queues, "
        "Lambda functions with their roles and logs, a function URL that only IAM opens, an S3 bucket, a schedule "
        "group, alarms and a dashboard.\n"
        "It sends about 3,000 messages, and makes its own Lambda fail and crash on purpose. Then it removes all of "
        f"that.\nIt takes about {30 if full else 15} minutes, and should cost less than $0.10."
    )
    if not agree("Go on?"):
        raise DeployError("Nothing was created. To run without being asked, give --yes.")
    try:
        outputs = _deploy(name, options, say)
        say("Checking.")
        with probe.app.open(f"aws://{name}") as system:
            yield from _run_all(Target(system, account, outputs), full)
    finally:
        say(f"Removing the stack. If this is cut short, run: inturn destroy --stack {name} --delete-data")
        _remove(account, name, options.role_arn, say, keep_code_bucket=had_code_bucket)
        say("Everything was removed.")


def _deploy(name: str, options: DeployOptions, say: Say) -> dict[str, str]:
    try:
        return actions.deploy(name, options, say=say, agree=lambda _: True)
    except DeployError as error:
        if not (options.http and NO_FUNCTION_URLS in str(error)):
            raise
    return _deploy(name, dataclasses.replace(options, http=False), say)


def add_caller_role(template: Fragment) -> None:
    """Add a role that has only the stack's caller policy. Whoever may assume roles in this account can assume it."""
    resources = template["Resources"]
    account = {"AWS": sub("arn:${AWS::Partition}:iam::${AWS::AccountId}:root")}
    properties: Fragment = {
        "AssumeRolePolicyDocument": document(
            {"Effect": "Allow", "Principal": account, "Action": "sts:AssumeRole"}
        ),
        "ManagedPolicyArns": [ref(name) for name in resources if name.startswith("CallerPolicy")],
    }
    actor_role = resources["ActorRole"]["Properties"]
    properties |= {key: actor_role[key] for key in ("PermissionsBoundary", "Tags") if key in actor_role}
    resources["SelfcheckCallerRole"] = {"Type": "AWS::IAM::Role", "Properties": properties}
    template["Outputs"]["SelfcheckCallerRole"] = {"Value": arn("SelfcheckCallerRole")}


def _run_all(target: Target, full: bool) -> Iterator[Result]:
    for name, figure in figures.FIGURES.items():
        yield _run(name, figure, target)
    slow = _start(checks.FULL if full else {}, target)
    for group in checks.GROUPS:
        yield from _start(group, target)
    yield from slow
    for name, check in checks.LAST.items():
        yield _run(name, check, target)


def _start(group: dict[str, Check], target: Target) -> Iterator[Result]:
    """Start these checks concurrently. Their threads are daemons, so that Ctrl-C need not wait for them."""
    results: queue.SimpleQueue[Result] = queue.SimpleQueue()

    def work(name: str) -> None:
        results.put(_run(name, group[name], target))

    def next_result() -> Result:
        while True:
            with suppress(queue.Empty):  # on Windows, only a wait with a time-out notices Ctrl-C
                return results.get(timeout=_POLL_SECONDS)

    for name in group:
        threading.Thread(target=work, args=(name,), daemon=True).start()
    return (next_result() for _ in group)


def _run(name: str, check: Check, target: Target) -> Result:
    try:
        return Result(name, "pass", check(target))
    except NotRun as error:
        return Result(name, "not run", str(error))
    except Exception as error:
        return Result(name, "FAIL", str(error) or repr(error))


def _has_code_bucket(account: Account) -> bool:
    try:
        account.client("s3").list_objects_v2(Bucket=account.code_bucket, MaxKeys=1)
    except ClientError as error:
        return error_code(error) != "NoSuchBucket"
    return True


def _remove(account: Account, name: str, role_arn: str | None, say: Say, *, keep_code_bucket: bool) -> None:
    with explained():
        # A stack that is deleted while it is being created has no outputs yet, and would leave its table behind.
        stack = Stack(account, name, role_arn)
        while (found := stack.describe()) and found.status in ("CREATE_IN_PROGRESS", "ROLLBACK_IN_PROGRESS"):
            time.sleep(_POLL_SECONDS)
        if found:
            actions.destroy(name, say=say, agree=lambda _: True, delete_data=True, role_arn=role_arn)
        else:
            account.delete_code(name)
        if not keep_code_bucket:
            with suppress(ClientError):  # it was never made, or another deploy has begun to use it
                account.client("s3").delete_bucket(Bucket=account.code_bucket)
