"""Creating, changing and deleting a stack. A change is a plan first, and an action only when asked."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple
from uuid import uuid4

from botocore.exceptions import ClientError

from inturn.core.formats import FORMAT
from inturn.deploy.account import Account
from inturn.deploy.options import DeployError
from inturn.deploy.parts import Fragment
from inturn.engines.aws import lookup

if TYPE_CHECKING:
    from types_boto3_cloudformation.type_defs import StackEventTypeDef

# Each holds accepted messages or state, and a new one would start empty.
IRREPLACEABLE = ("Table", "MailboxQueue", "DelayQueue", "ScheduleGroup")
_NO_CHANGE = ("didn't contain changes", "No updates are to be performed")
_NEVER_CREATED = ("REVIEW_IN_PROGRESS", "ROLLBACK_COMPLETE")
_KEPT_BUCKET = (
    " An earlier deploy took this bucket out of the stack. Copy what you need from it, and delete it."
)
_LONGEST_POLL_SECONDS = 3.0
NO_FUNCTION_URLS = "This region has no Lambda function URLs. Remove `http`, and use `inturn serve`."
_MEMORY = "This account caps a function's memory. Lower {}, or ask AWS Support for more."
# What AWS says, and what to do about it. The first that matches a cause counts.
_ADVICE = (
    ("IntakeFunction: .*MemorySize", _MEMORY.format("intake-memory in inturn.toml")),
    ("MemorySize", _MEMORY.format("--memory")),
    ("(?i)unrecognized resource type.*AWS::Lambda::Url", NO_FUNCTION_URLS),
    ("(?i)environment variables.*exceeded", "Shorten --env, or move long values to secrets."),
    ("ReservedConcurrentExecutions", "Reserve less concurrency in `customize`, or ask for more."),
    (
        "(?i)warm ?throughput",
        "Change warm-throughput. It cannot fall, or pass the account's quota for a table.",
    ),
    (
        "PoliciesPerRole",
        "A role takes 10 managed policies, unless the account has more. Give fewer --policy.",
    ),
    ("(?i)limit ?exceeded|quota", "The account has reached a quota. Ask for more under Service Quotas."),
)


class Change(NamedTuple):
    action: str
    resource: str
    kind: str


class Resource(NamedTuple):
    name: str
    kind: str
    id: str


class StackEvent(NamedTuple):
    resource: str
    status: str


@dataclass(frozen=True)
class ExistingStack:
    """A stack as CloudFormation describes it."""

    id: str
    status: str
    outputs: dict[str, str]
    parameters: dict[str, str]
    tags: dict[str, str]
    role_arn: str | None
    is_protected: bool

    @property
    def is_live(self) -> bool:
        return self.status not in _NEVER_CREATED

    @property
    def format(self) -> int:
        return int(self.outputs.get("Format", FORMAT))


@dataclass(frozen=True)
class Plan:
    change_set: str
    stack_id: str
    creates: bool
    changes: list[Change]


class Stack:
    def __init__(self, account: Account, name: str, role_arn: str | None = None) -> None:
        self.name = name
        self._role: dict[str, Any] = {"RoleARN": role_arn} if role_arn else {}
        self._account = account
        self._api = account.cloudformation

    def describe(self) -> ExistingStack | None:
        try:
            (stack,) = self._api.describe_stacks(StackName=self.name)["Stacks"]
        except ClientError as error:
            if "does not exist" in str(error):
                return None
            raise
        return ExistingStack(
            stack["StackId"],
            stack["StackStatus"],
            {output["OutputKey"]: output["OutputValue"] for output in stack.get("Outputs", [])},
            {one["ParameterKey"]: one.get("ParameterValue", "") for one in stack.get("Parameters", [])},
            {tag["Key"]: tag["Value"] for tag in stack.get("Tags", [])},
            stack.get("RoleARN"),
            stack.get("EnableTerminationProtection", False),
        )

    def find(self) -> ExistingStack | None:
        """Raises if the name belongs to a stack that is not ours to change, or that is busy."""
        found = self.describe()
        if found and found.status != "REVIEW_IN_PROGRESS":
            if not {"CodeKey", "ExistingTable"} <= found.parameters.keys():
                raise DeployError(f"The stack {self.name} was not made by inturn. Choose another --stack.")
            if found.status.endswith("_IN_PROGRESS"):
                raise DeployError(
                    f"The stack {self.name} is busy ({found.status}). Try again when it is done."
                )
            if found.format > FORMAT:
                raise DeployError(f"The stack {self.name} was made by a newer inturn. Upgrade this one.")
        return found

    def template(self, found: ExistingStack) -> Fragment:
        """The template that the stack runs. Empty if another tool has rewritten it as YAML."""
        body = self._api.get_template(StackName=found.id)["TemplateBody"]
        return dict(body) if isinstance(body, dict) else {}

    def resources(self, found: ExistingStack) -> list[Resource]:
        return [
            Resource(one["LogicalResourceId"], one["ResourceType"], one["PhysicalResourceId"])
            for page in self._api.get_paginator("list_stack_resources").paginate(StackName=found.id)
            for one in page["StackResourceSummaries"]
            if one.get("PhysicalResourceId")
            and one["ResourceStatus"] not in ("DELETE_COMPLETE", "CREATE_FAILED")
        ]

    def set_protection(self, on: bool) -> None:
        self._api.update_termination_protection(StackName=self.name, EnableTerminationProtection=on)

    def clear_failed(self, found: ExistingStack | None) -> None:
        """What is left of a failed first attempt holds nothing, and CloudFormation can only delete it."""
        if found and found.status == "ROLLBACK_COMPLETE":
            list(self.delete(found))

    def plan(
        self, template: Fragment, parameters: dict[str, str], tags: dict[str, str], *, creates: bool
    ) -> Plan | None:
        """Make a change set, or return None if nothing would change."""
        # The template goes through S3. In the request it may have only 51,200 bytes, and six links exceed that.
        key = self._account.upload(self.name, json.dumps(template, indent=1).encode(), ".json")
        made = self._create_change_set(
            StackName=self.name,
            ChangeSetName=f"inturn-{uuid4().hex}",
            ChangeSetType="CREATE" if creates else "UPDATE",
            TemplateURL=self._account.url_of(key),
            Parameters=[{"ParameterKey": key, "ParameterValue": value} for key, value in parameters.items()],
            Capabilities=["CAPABILITY_IAM", "CAPABILITY_NAMED_IAM"],  # `customize` may give a role a name
            Tags=[{"Key": key, "Value": value} for key, value in tags.items()],
            **self._role,
        )
        for _ in _polls():
            described = self._api.describe_change_set(ChangeSetName=made["Id"])
            if described["Status"] not in ("CREATE_PENDING", "CREATE_IN_PROGRESS"):
                break
        plan = Plan(made["Id"], made["StackId"], creates, [])
        if described["Status"] == "FAILED":
            reason = described.get("StatusReason", "")
            is_unchanged = any(text in reason for text in _NO_CHANGE)
            causes = [] if is_unchanged else self._validation_errors(plan)  # they go with the change set
            self.discard(plan)
            if is_unchanged:
                return None
            raise _refusal(reason, causes)
        for page in self._api.get_paginator("describe_change_set").paginate(ChangeSetName=made["Id"]):
            for change in (entry["ResourceChange"] for entry in page["Changes"]):
                action = "replace" if change.get("Replacement") == "True" else change["Action"].lower()
                plan.changes.append(Change(action, change["LogicalResourceId"], change["ResourceType"]))
        for action, resource, _ in plan.changes:
            if resource in IRREPLACEABLE and action in ("replace", "remove"):
                self.discard(plan)
                raise DeployError(
                    f"This would {action} the stack's {resource}, and the actors would lose what it holds. "
                    "Nothing was changed. Deploy under another --stack instead."
                )
        return plan

    def _create_change_set(self, **request: Any) -> Any:
        try:
            return self._api.create_change_set(**request)
        except ClientError as error:
            if "Template format error" not in str(error):
                raise
            raise _refusal(error.response["Error"]["Message"], []) from None

    def _validation_errors(self, plan: Plan) -> list[str]:
        """Why CloudFormation's early validation failed. The change set itself says only that it did."""
        causes = []
        with suppress(ClientError):  # the refusal itself must still be reported
            pages = self._api.get_paginator("describe_events")
            for page in pages.paginate(StackName=plan.stack_id, ChangeSetName=plan.change_set):
                for event in page["OperationEvents"]:
                    if reason := event.get("ValidationStatusReason"):
                        resource = event.get("LogicalResourceId", self.name)
                        is_kept = resource == "Bucket" and "already exists" in reason
                        causes.append(f"  {resource}: {reason}{_KEPT_BUCKET if is_kept else ''}")
        return causes

    def delete_change_set(self, plan: Plan) -> None:
        self._api.delete_change_set(ChangeSetName=plan.change_set)

    def discard(self, plan: Plan) -> None:
        self.delete_change_set(plan)
        if plan.creates:  # a change set for a new stack makes an empty one
            self._api.delete_stack(StackName=plan.stack_id, **self._role)

    def execute(self, plan: Plan) -> Iterator[StackEvent]:
        before = self._latest_event(plan.stack_id)
        self._api.execute_change_set(ChangeSetName=plan.change_set)
        yield from self._follow(plan.stack_id, before, "CREATE" if plan.creates else "UPDATE")

    def delete(self, found: ExistingStack) -> Iterator[StackEvent]:
        before = self._latest_event(found.id)
        self._api.delete_stack(StackName=found.id, **self._role)
        yield from self._follow(found.id, before, "DELETE")

    def _latest_event(self, stack_id: str) -> str:
        events = self._api.describe_stack_events(StackName=stack_id)["StackEvents"]
        return events[0]["EventId"] if events else ""

    def _events_after(self, stack_id: str, event_id: str) -> Iterator[StackEventTypeDef]:
        """Newest first."""
        for page in self._api.get_paginator("describe_stack_events").paginate(StackName=stack_id):
            for event in page["StackEvents"]:
                if event["EventId"] == event_id:
                    return
                yield event

    def _follow(self, stack_id: str, last: str, operation: str) -> Iterator[StackEvent]:
        """Yield events until the operation ends. The stack's status is no use: it may still be the old one."""
        causes: list[str] = []
        for _ in _polls():
            for event in reversed(list(self._events_after(stack_id, last))):
                last, resource, status = event["EventId"], event["LogicalResourceId"], event["ResourceStatus"]
                reason = event.get("ResourceStatusReason", "")
                yield StackEvent(resource, status)
                is_stack = event["ResourceType"] == "AWS::CloudFormation::Stack"
                went_wrong = status.endswith("_FAILED") or (is_stack and "ROLLBACK" in status and not causes)
                if went_wrong and reason and "cancelled" not in reason:
                    causes.append(f"  {resource}: {reason}")
                if is_stack and status == f"{operation}_COMPLETE":
                    return
                if is_stack and not status.endswith("_IN_PROGRESS"):
                    raise DeployError(
                        "\n".join(
                            [f"The stack ended as {status}.", *causes, *_advice(causes), _what_to_do(status)]
                        )
                    )


def check_name(name: str) -> str:
    """A stack's name, given alone or as a store's URL."""
    name = name.removeprefix("aws://")
    lookup.check_name(name)
    return name


def _refusal(reason: str, causes: list[str]) -> DeployError:
    lines = [f"CloudFormation refused the template: {reason}", *causes]
    return DeployError("\n".join([*lines, *_advice(lines)]))


def _advice(causes: list[str]) -> Iterable[str]:
    """The setting to change, for each cause that is a limit of the account or the region."""
    first = (next((text for sign, text in _ADVICE if re.search(sign, cause)), None) for cause in causes)
    return dict.fromkeys(filter(None, first))


def _what_to_do(status: str) -> str:
    return {
        "ROLLBACK_COMPLETE": "Nothing was left running. Fix the cause and deploy again.",
        "UPDATE_ROLLBACK_COMPLETE": "That update was undone. Fix the cause and deploy again.",
        "UPDATE_ROLLBACK_FAILED": "Fix the cause, then run: aws cloudformation continue-update-rollback",
    }.get(status, "Fix the cause, then run: inturn destroy")


def _polls() -> Iterator[None]:
    pause = 0.1
    while True:
        yield
        time.sleep(pause)
        pause = min(pause * 1.5, _LONGEST_POLL_SECONDS)
