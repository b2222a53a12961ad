"""What stands in the way of deleting a stack's resources, and deleting the data that a stack leaves behind."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Literal, NamedTuple

from botocore.exceptions import ClientError

from inturn.deploy.account import Account, unless_denied
from inturn.deploy.options import DeployError
from inturn.deploy.stack import ExistingStack, Plan, Resource, Stack
from inturn.deploy.tables import set_recovery
from inturn.engines.aws.errors import GONE, AwsError
from inturn.engines.aws.moving.queues import Queues, is_timer
from inturn.engines.aws.settings import Settings
from inturn.engines.aws.world import World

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


class Guard:
    """Keeps queues and timers from being deleted with a message. `refusal` has a `{}` for what waits."""

    def __init__(
        self, account: Account, outputs: Mapping[str, str], resources: list[Resource], refusal: str
    ) -> None:
        self._account, self._outputs, self._resources, self._refusal = account, outputs, resources, refusal
        self._urls = [
            url
            for name, url in outputs.items()
            if f"{name.removesuffix('Url')}DeadUrl" in outputs and name.endswith("Url")
        ]

    @cached_property
    def _queues(self) -> Queues:
        return Queues(World(), Settings.from_outputs(self._outputs), self._outputs)

    def check(self) -> None:
        """Raise if a message shows now. One that was sent in the last minute may not."""
        if found := waiting(self._account, self._resources):
            raise DeployError(self._refusal.format("; ".join(found)))

    def close(self, say: Callable[[str], None]) -> None:
        """Shut out the senders, and raise unless the queues are empty for certain."""
        if not (urls := [one.id for one in self._resources if one.id in self._urls]):
            self.check()
            return
        say("Closing the queues, and waiting some minutes until SQS's counts are sure")
        # Rule: a queue refuses its senders before it is counted for the last time.
        # Test: test_destroy_accepts_no_message_that_it_then_deletes
        for url in urls:
            with _unless_gone():
                self._queues.close_for_deletion(url)
        self._queues.settle()
        # Rule: a queue is deleted only once its counts have had time to show every message.
        # Test: test_no_queue_is_deleted_with_a_message_that_the_counts_show_late
        self._queues.watch(self.check)

    def reopen(self) -> None:
        """Let the senders into all the stack's queues, also if it was a killed command that shut them out."""
        for url in self._urls:
            with _unless_gone("AccessDenied"):  # whoever may not do this has closed nothing
                self._queues.reopen(url)


@contextmanager
def _unless_gone(*other_codes: str) -> Iterator[None]:
    try:
        yield
    except AwsError as error:
        if not error.code.startswith((*GONE, *other_codes)):
            raise


def removed_by(plan: Plan) -> list[str]:
    return [resource for action, resource, _ in plan.changes if action in ("remove", "replace")]


def guard_of(account: Account, stack: Stack, live: ExistingStack | None, plan: Plan | None) -> Guard:
    """The guard of the resources that a deploy deletes."""
    names = removed_by(plan) if plan else []
    return Guard(
        account,
        live.outputs if live else {},
        [one for one in stack.resources(live) if one.name in names] if live and names else [],
        "This would delete queues that still have messages: {}. Nothing was changed. "
        "Let them finish, move a dead queue's back with `inturn dead-letters redrive`, or purge the queue.",
    )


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
