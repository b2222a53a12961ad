"""Managed policies, and what a company's account asks of every resource: its own key, its VPC and its tags.

The rules read the finished resources and permissions. So a new part of the template is covered without a
line here, as long as it uses the same kinds of resources.
"""

import json
from collections.abc import Iterable, Iterator

from inturn.deploy.options import Vpc
from inturn.deploy.parts import Fragment, Template, allow, document, ref, sub

# IAM allows 6,144 characters. The rest is room for the rights to the key, which are added later.
_POLICY_CHARACTERS = 5200
# The template cannot know an ARN's length. That of a queue with the longest name is about this.
_ARN_CHARACTERS = 130

# The actions that read and write encrypted data. Each service asks KMS with its caller's rights.
_READS = ("dynamodb:", "sqs:ReceiveMessage", "s3:GetObject", "secretsmanager:GetSecretValue")
_WRITES = ("sqs:SendMessage", "s3:PutObject", "sns:Publish")
# CloudWatch Logs asks for all of these. Without its logs a function would have no metrics either.
_FOR_LOGS = "Encrypt Decrypt ReEncrypt* GenerateDataKey* Describe*"

_NETWORK_ACTIONS = (
    "CreateNetworkInterface DescribeNetworkInterfaces DescribeSubnets DeleteNetworkInterface "
    "AssignPrivateIpAddresses UnassignPrivateIpAddresses"
)
_TAGGED = (
    *("DynamoDB::Table", "SQS::Queue", "S3::Bucket", "SNS::Topic", "Lambda::Function", "IAM::Role"),
    *("Logs::LogGroup", "CloudWatch::Alarm", "Scheduler::ScheduleGroup"),
)


def add_managed_policy(stack: Template, name: str, statements: list[Fragment]) -> list[Fragment]:
    """Add the policy `name` and the output `{name}Arn`. What does not fit goes in `{name}2`, and so on.

    Returns:
        The ARN of each policy.
    """
    parts: list[list[Fragment]] = [[]]
    for statement in statements:
        if _characters(_merged([*parts[-1], statement])) > _POLICY_CHARACTERS:
            parts.append([])
        parts[-1].append(statement)
    names = [name, *(f"{name}{number}" for number in range(2, len(parts) + 1))]
    for each, part in zip(names, parts, strict=True):
        stack.add(each, "IAM::ManagedPolicy", {"PolicyDocument": document(*_merged(part))})
        stack.outputs[f"{each}Arn"] = ref(each)
    return [ref(each) for each in names]


def _merged(statements: Iterable[Fragment]) -> list[Fragment]:
    """The same rights, with one statement for all that differ only in their resources."""
    merged: dict[str, Fragment] = {}
    for statement in statements:
        empty: Fragment = statement | {"Resource": []}
        resources = merged.setdefault(json.dumps(empty), empty)["Resource"]
        resources += [one for one in statement["Resource"] if one not in resources]
    return list(merged.values())


def _characters(statements: list[Fragment]) -> int:
    resources = [one for statement in statements for one in statement["Resource"]]
    rest = json.dumps([statement | {"Resource": []} for statement in statements])
    return len(rest) + sum(len(one) + 3 if isinstance(one, str) else _ARN_CHARACTERS for one in resources)


def apply_account_rules(stack: Template, *, keep_network_rights: bool) -> None:
    options = stack.options
    for role in _of_type(stack, "IAM::Role"):  # a role's own policy has a limit too, of 10,240 characters
        own = role["Policies"][0]["PolicyDocument"]
        own["Statement"] = _merged(own["Statement"])
    if options.kms_key:
        _encrypt(stack, options.kms_key)
        _grant_key(stack, options.kms_key)
    if options.vpc:
        _join_vpc(stack, options.vpc)
    if options.vpc or keep_network_rights:
        _grant_network(stack)
    if options.tags:
        for properties in _of_type(stack, *_TAGGED):
            properties["Tags"] = [{"Key": key, "Value": value} for key, value in sorted(options.tags.items())]


def _of_type(stack: Template, *kinds: str) -> Iterator[Fragment]:
    for resource in stack.resources.values():
        if resource["Type"].removeprefix("AWS::") in kinds:
            yield resource["Properties"]


def _encrypt(stack: Template, key: str) -> None:
    by_default = {"SSEAlgorithm": "aws:kms", "KMSMasterKeyID": key}
    bucket_rule = {"ServerSideEncryptionByDefault": by_default, "BucketKeyEnabled": True}
    settings: dict[str, Fragment] = {
        "DynamoDB::Table": {
            "SSESpecification": {"SSEEnabled": True, "SSEType": "KMS", "KMSMasterKeyId": key}
        },
        "SQS::Queue": {"KmsMasterKeyId": key, "SqsManagedSseEnabled": False},
        "S3::Bucket": {"BucketEncryption": {"ServerSideEncryptionConfiguration": [bucket_rule]}},
        "SNS::Topic": {"KmsMasterKeyId": key},
        "Logs::LogGroup": {"KmsKeyId": key},
        "Lambda::Function": {"KmsKeyArn": key},
    }
    for kind, setting in settings.items():
        for properties in _of_type(stack, kind):
            properties.update(setting)


def _grant_key(stack: Template, key: str) -> None:
    """Let each role and policy use the key, but only through the services whose data it may read or write."""
    documents = [role["Policies"][0]["PolicyDocument"] for role in _of_type(stack, "IAM::Role")]
    documents += [policy["PolicyDocument"] for policy in _of_type(stack, "IAM::ManagedPolicy")]
    for statements in (one["Statement"] for one in documents):
        actions = [action for statement in statements for action in statement["Action"]]
        writes = {action.partition(":")[0] for action in actions if action.startswith(_WRITES)}
        reads = {action.partition(":")[0] for action in actions if action.startswith(_READS)} - writes
        logs = {"logs"} if "logs:PutLogEvents" in actions else set()
        for rights, services in (("Decrypt", reads), ("Decrypt GenerateDataKey", writes), (_FOR_LOGS, logs)):
            if services:
                through = [sub(f"{service}.${{AWS::Region}}.amazonaws.com") for service in sorted(services)]
                statements.append(
                    allow("kms", rights, key, Condition={"StringEquals": {"kms:ViaService": through}})
                )


def _join_vpc(stack: Template, vpc: Vpc) -> None:
    network = {"SubnetIds": list(vpc.subnets), "SecurityGroupIds": list(vpc.security_groups)}
    for name in stack.functions:
        stack.resources[f"{name}Function"]["Properties"]["VpcConfig"] = network


def _grant_network(stack: Template) -> None:
    for name in stack.functions:
        # Lambda makes the network interfaces with the function's role, and needs these actions on "*". The
        # denial takes them from the function's own code, whose calls alone carry lambda:SourceFunctionArn.
        from_code = {"Null": {"lambda:SourceFunctionArn": "false"}}
        stack.grant(
            name,
            allow("ec2", _NETWORK_ACTIONS, "*"),
            allow("ec2", _NETWORK_ACTIONS, "*", Condition=from_code) | {"Effect": "Deny"},
        )
