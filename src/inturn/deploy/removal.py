"""What stands in the way of deleting a stack's resources, and deleting the data that a stack leaves behind."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Literal, NamedTuple

from botocore.exceptions import ClientError

from inturn.deploy.account import Account, unless_denied
from inturn.deploy.options import DeployError
from inturn.deploy.stack import ExistingStack, Plan, Resource, Stack
from inturn.deploy.tables import set_recovery
from inturn.engines.aws.moving.queues import is_timer

_PLACES = {
    "MailboxQueue": "the mailbox",
    "MailboxDeadQueue": "the mailbox's dead-letter queue",
    "DelayQueue": "the delay queue",
    "DelayDeadQueue": "the delay queue's dead-letter queue",
    "FilesQueue": "the queue of uploaded files",
}


class Attachment(NamedTuple):
    """One of the stack's policies, on a role, user or group outside the stack. IAM deletes no attached policy."""

    policy: Resource
    kind: Literal["Role", "User", "Group"]
    name: str

    def __str__(self) -> str:
        return f"{self.policy.name} from the {self.kind.lower()} {self.name}"


def count(account: Account, url: str, *kinds: str) -> int:
    names = [f"ApproximateNumberOfMessages{kind}" for kind in kinds]
    answer = account.client("sqs").get_queue_attributes(QueueUrl=url, AttributeNames=names)
    return sum(map(int, answer["Attributes"].values()))


def waiting(account: Account, resources: Iterable[Resource]) -> list[str]:
    """Descriptions of the messages and timers that would be lost with these resources."""
    sqs, scheduler, found = account.client("sqs"), account.client("scheduler"), []
    for resource in resources:
        if resource.kind == "AWS::SQS::Queue":
            with suppress(sqs.exceptions.QueueDoesNotExist):
                if messages := count(account, resource.id, "", "NotVisible", "Delayed"):
                    found.append(f"about {messages} in {_PLACES.get(resource.name, resource.name)}")
        elif resource.kind == "AWS::Scheduler::ScheduleGroup":
            with suppress(scheduler.exceptions.ResourceNotFoundException):
                pages = scheduler.get_paginator("list_schedules").paginate(GroupName=resource.id)
                if any(map(is_timer, pages.search("Schedules[]"))):
                    found.append("timers that are not yet due")
    return found


def check_removals(account: Account, stack: Stack, live: ExistingStack, plan: Plan) -> list[str]:
    """Refuse to delete a queue that holds messages. Return the resources that the plan deletes."""
    names = [resource for action, resource, _ in plan.changes if action in ("remove", "replace")]
    if names and (found := waiting(account, [one for one in stack.resources(live) if one.name in names])):
        raise DeployError(
            f"This would delete queues that still have messages: {'; '.join(found)}. Nothing was changed. "
            "Let them finish, move a dead queue's back with `inturn dead-letters redrive`, or purge the queue."
        )
    return names


def with_own_policy(account: Account, resources: Iterable[Resource]) -> Iterator[str]:
    """The queues and buckets among these that have a policy."""
    for resource in resources:
        with suppress(ClientError):  # it has none, or whoever deploys may not read it
            if resource.kind == "AWS::S3::Bucket":
                account.client("s3").get_bucket_policy(Bucket=resource.id)
                yield resource.name
            elif resource.kind == "AWS::SQS::Queue":
                answer = account.client("sqs").get_queue_attributes(
                    QueueUrl=resource.id, AttributeNames=["Policy"]
                )
                if answer.get("Attributes", {}).get("Policy"):
                    yield resource.name


def attachments(account: Account, resources: list[Resource]) -> Iterator[Attachment]:
    iam = account.client("iam")
    own_roles = {resource.id for resource in resources if resource.kind == "AWS::IAM::Role"}
    kinds: tuple[Literal["Role", "User", "Group"], ...] = ("Role", "User", "Group")
    for policy in (resource for resource in resources if resource.kind == "AWS::IAM::ManagedPolicy"):
        # With `role-arn`, whoever destroys may have no rights in IAM. CloudFormation then names the policy.
        with unless_denied(), suppress(iam.exceptions.NoSuchEntityException):
            for page in iam.get_paginator("list_entities_for_policy").paginate(
                PolicyArn=policy.id, PolicyUsageFilter="PermissionsPolicy"
            ):
                for kind in kinds:
                    names = (entity[f"{kind}Name"] for entity in page.get(f"Policy{kind}s", ()))
                    yield from (Attachment(policy, kind, name) for name in names if name not in own_roles)


def detach(account: Account, attachment: Attachment) -> None:
    call = getattr(account.client("iam"), f"detach_{attachment.kind.lower()}_policy")
    call(PolicyArn=attachment.policy.id, **{f"{attachment.kind}Name": attachment.name})


def is_table_protected(account: Account, name: str) -> bool:
    dynamodb = account.client("dynamodb")
    with suppress(dynamodb.exceptions.ResourceNotFoundException), unless_denied():
        return bool(dynamodb.describe_table(TableName=name)["Table"].get("DeletionProtectionEnabled"))
    return False


def delete_data(account: Account, outputs: Mapping[str, str]) -> None:
    dynamodb = account.client("dynamodb")
    if "Table" in outputs:
        with suppress(
            dynamodb.exceptions.ResourceNotFoundException, dynamodb.exceptions.TableNotFoundException
        ):
            # With recovery on, DynamoDB would keep a backup of the deleted table for 35 days.
            set_recovery(dynamodb, outputs["Table"], False)
            dynamodb.delete_table(TableName=outputs["Table"])
    if "Bucket" in outputs:
        account.delete_bucket(outputs["Bucket"])
