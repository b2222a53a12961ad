"""The CloudFormation template of an App."""

import copy
import json
from collections.abc import Sequence

from inturn.core.formats import FORMAT
from inturn.deploy.access import add_managed_policy, apply_account_rules
from inturn.deploy.dashboard import add_dashboard
from inturn.deploy.files import add_bucket, add_intake
from inturn.deploy.front import add_front
from inturn.deploy.links import add_link
from inturn.deploy.options import DeployOptions
from inturn.deploy.parts import (
    HERE,
    MESSAGE_AGE_ALARM_SECONDS,
    RETAINED,
    Fragment,
    Template,
    allow,
    arn,
    get,
    ref,
    sub,
)
from inturn.engines.aws import settings
from inturn.engines.aws.dynamodb import table
from inturn.links import Link

_LONGEST_DELAY_SECONDS = 900

PARAMETERS = {
    "CodeBucket": {"Type": "String", "Description": "The S3 bucket that holds the zip, in this region"},
    "CodeKey": {"Type": "String", "Description": "The zip's key. New code needs a new key"},
    "ExistingTable": {
        "Type": "String",
        "Default": "",
        "Description": "The table that a deleted stack left behind. Never change this on a live stack",
    },
}

TABLE_NAME = {"Fn::If": ["NewTable", ref("Table"), ref("ExistingTable")]}
TABLE_ARN = sub(f"arn:${{AWS::Partition}}:dynamodb:{HERE}:table/${{Name}}", Name=TABLE_NAME)
INDEXES_ARN = sub(f"arn:${{AWS::Partition}}:dynamodb:{HERE}:table/${{Name}}/index/*", Name=TABLE_NAME)
STACK_ARN = sub(f"arn:${{AWS::Partition}}:cloudformation:{HERE}:stack/${{AWS::StackName}}/*")

SET_FAR_TIMERS = (
    allow(
        "scheduler",
        "CreateSchedule",
        sub(f"arn:${{AWS::Partition}}:scheduler:{HERE}:schedule/${{ScheduleGroup}}/*"),
    ),
    allow(
        "iam",
        "PassRole",
        arn("SchedulerRole"),
        Condition={"StringEquals": {"iam:PassedToService": "scheduler.amazonaws.com"}},
    ),
)


def build_template(
    options: DeployOptions,
    folders: list[str],
    links: Sequence[Link] = (),
    keep_bucket: bool = False,
    *,
    prunes: bool = False,
    keep_network_rights: bool = False,
) -> Fragment:
    """Build the template.

    Args:
        options: What shapes the stack.
        folders: Those of the bucket that take files. With none, the stack has no bucket.
        links: The App's links.
        keep_bucket: Keep the bucket in the stack even without folders.
        prunes: Whether a type of the App has `retain=`.
        keep_network_rights: Give the functions the rights for a VPC even without one.
    """
    stack = Template(options)
    stack.conditions["NewTable"] = {"Fn::Equals": [ref("ExistingTable"), ""]}
    stack.outputs |= _settings(options)
    env = {variable: stack.outputs[output] for output, variable in settings.VARIABLES.items()}
    _add_table(stack)
    _add_actors(stack, env)
    _add_timers(stack, env)
    if prunes:
        _add_pruning(stack)
    if folders:
        add_intake(stack, env, folders)
    if folders or keep_bucket:
        add_bucket(stack, folders)
    for link in links:
        add_link(stack, link, env, TABLE_ARN)
    if options.http:
        add_front(stack, env)
    _tell_queues(stack)
    add_dashboard(stack, TABLE_NAME)
    _add_caller_policy(stack)
    _add_worker_policy(stack)
    _add_mover_policy(stack)
    # Last, so that it covers every resource and permission above.
    apply_account_rules(stack, keep_network_rights=keep_network_rights)
    return {
        "AWSTemplateFormatVersion": "2010-09-09",
        "Description": f"inturn actors of {options.app}",
        "Parameters": copy.deepcopy(PARAMETERS),
        "Conditions": stack.conditions,
        # Parts are shared while the template is built. A round trip lets `customize` edit each one alone.
        "Resources": json.loads(json.dumps(stack.resources)),
        "Outputs": json.loads(json.dumps({name: {"Value": value} for name, value in stack.outputs.items()})),
    }


def concurrency_needed(template: Fragment) -> int:
    """How many invocations the stack's queues may keep busy at once."""
    return sum(
        int(resource["Properties"].get("ScalingConfig", {}).get("MaximumConcurrency", 0))
        for name, resource in template["Resources"].items()
        if resource["Type"] == "AWS::Lambda::EventSourceMapping"
        and resource["Properties"].get("Enabled", True)
        and name != "UploadsMapping"  # it only passes a notification on, once for each file
    )


def _settings(options: DeployOptions) -> Fragment:
    return {
        "Format": str(FORMAT),
        "Stack": ref("AWS::StackName"),
        "App": options.app,
        "Table": TABLE_NAME,
        "MailboxUrl": ref("MailboxQueue"),
        "MailboxDeadUrl": ref("MailboxDeadQueue"),
        "DelayUrl": ref("DelayQueue"),
        "DelayArn": arn("DelayQueue"),
        "DelayDeadUrl": ref("DelayDeadQueue"),
        "ScheduleGroup": ref("ScheduleGroup"),
        "SchedulerRoleArn": arn("SchedulerRole"),
        "Timeout": str(options.timeout),
    }


def _add_table(stack: Template) -> None:
    properties: Fragment = {
        **table.DEFINITION,
        "BillingMode": "PAY_PER_REQUEST",
        "PointInTimeRecoverySpecification": {"PointInTimeRecoveryEnabled": True},
        "SSESpecification": {"SSEEnabled": True},
    }
    if stack.options.protect:
        properties["DeletionProtectionEnabled"] = True
    if warm := stack.options.warm_throughput:
        units = {"WarmThroughput": {"ReadUnitsPerSecond": warm.read, "WriteUnitsPerSecond": warm.write}}
        # An index that is throttled throttles its table too.
        indexes = [index | units for index in properties["GlobalSecondaryIndexes"]]
        properties |= units | {"GlobalSecondaryIndexes": indexes}
    stack.add("Table", "DynamoDB::Table", properties, Condition="NewTable", **RETAINED)


def _add_actors(stack: Template, env: Fragment) -> None:
    options = stack.options
    stack.app_function(
        "Actor",
        "inturn.lambdas.actors.actor",
        timeout=options.timeout,
        memory=options.memory,
        env=env,
    )
    stack.queue(
        "Mailbox",
        fifo=True,
        reader="Actor",
        batch_size=options.batch_size,
        concurrency=options.max_concurrency,
        longest_wait=None,  # its alarm is added below, under the name that deployed stacks have
    )
    stack.resources["MailboxMapping"]["Properties"]["Enabled"] = not options.workers_only
    stack.grant(
        "Actor",
        allow("dynamodb", "BatchGetItem PutItem DeleteItem ConditionCheckItem", TABLE_ARN),
        allow("dynamodb", "Query", TABLE_ARN, INDEXES_ARN),  # to erase and to prune
        allow("sqs", "SendMessage", arn("MailboxQueue"), arn("DelayQueue")),
        *SET_FAR_TIMERS,
    )
    stack.age_alarm("OldestMessage", "Mailbox", get("MailboxQueue", "QueueName"), MESSAGE_AGE_ALARM_SECONDS)
    stack.own_alarm(
        settings.DEAD_LETTERS_METRIC, "A message became a dead letter. See it with: inturn dead-letters list"
    )
    stack.own_alarm(
        settings.AWS_ERRORS_METRIC,
        "A function's calls to AWS keep failing. See why with: inturn logs",
        periods=2,
    )


def _add_timers(stack: Template, env: Fragment) -> None:
    stack.function(
        "Relay", "inturn.lambdas.actors.relay", timeout=settings.RELAY_TIMEOUT_SECONDS, memory=256, env=env
    )
    stack.queue(
        "Delay",
        fifo=False,
        reader="Relay",
        batch_size=10,
        concurrency=stack.options.relay_concurrency,
        longest_wait=_LONGEST_DELAY_SECONDS + MESSAGE_AGE_ALARM_SECONDS,
    )
    stack.grant("Relay", allow("sqs", "SendMessage", arn("MailboxQueue"), arn("DelayQueue")))
    stack.add("ScheduleGroup", "Scheduler::ScheduleGroup", {})
    stack.role(
        "Scheduler",
        "scheduler",
        allow("sqs", "SendMessage", arn("DelayQueue"), arn("DelayDeadQueue")),
        Condition={"StringEquals": {"aws:SourceAccount": ref("AWS::AccountId")}},
    )


def _add_pruning(stack: Template) -> None:
    # It needs a role of its own, since the actor function depends on the role for timers.
    stack.role(
        "Prune",
        "scheduler",
        allow("lambda", "InvokeFunction", arn("ActorFunction")),
        Condition={"StringEquals": {"aws:SourceAccount": ref("AWS::AccountId")}},
    )
    target = {"Arn": arn("ActorFunction"), "RoleArn": arn("PruneRole"), "Input": '{"inturn": "prune"}'}
    properties = {
        "GroupName": ref("ScheduleGroup"),
        "ScheduleExpression": "rate(1 day)",
        "FlexibleTimeWindow": {"Mode": "OFF"},
        "Target": target,
    }
    stack.add("PruneSchedule", "Scheduler::Schedule", properties)


def _tell_queues(stack: Template) -> None:
    """Name the queues that `Settings` lacks, so that `status` needs no CloudFormation, which a VPC may not reach."""
    parts: list[Fragment | str] = []
    for name in stack.queues:
        if f"{name}Url" not in settings.VARIABLES:
            parts += [
                f"{name}=",
                get(f"{name}Queue", "QueueName"),
                ",",
                get(f"{name}DeadQueue", "QueueName"),
                ";",
            ]
    queues = {"Fn::Join": ["", parts]} if parts else "none"
    for name in stack.functions:
        variables = stack.resources[f"{name}Function"]["Properties"]["Environment"]["Variables"]
        variables[settings.QUEUES_VARIABLE] = queues


def _add_caller_policy(stack: Template) -> None:
    """What `app.open("aws://STACK")` needs. A caller reads the table, and only turns write to it."""
    statements = [
        allow("cloudformation", "DescribeStacks", STACK_ARN),
        allow("dynamodb", "BatchGetItem Query", TABLE_ARN, INDEXES_ARN),
        *SET_FAR_TIMERS,
    ]
    for name in stack.queues:  # to send, to count what waits, and to move messages back from a dead queue
        statements += [
            allow("sqs", "SendMessage GetQueueAttributes", arn(f"{name}Queue")),
            allow("sqs", "ReceiveMessage DeleteMessage GetQueueAttributes", arn(f"{name}DeadQueue")),
        ]
    policies = add_managed_policy(stack, "CallerPolicy", statements)
    for name in stack.callers:
        stack.attach(name, *policies)


def _add_mover_policy(stack: Template) -> None:
    """What export, import, copy, unseal and check need beyond a caller's rights, and the outputs that they read."""
    mappings = [
        name for name, one in stack.resources.items() if one["Type"] == "AWS::Lambda::EventSourceMapping"
    ]
    stack.outputs |= {"ActorRoleArn": arn("ActorRole")} | {name: ref(name) for name in mappings}
    mapping_arn = f"arn:${{AWS::Partition}}:lambda:{HERE}:event-source-mapping:"
    statements = [
        allow("dynamodb", "Scan PutItem BatchWriteItem", TABLE_ARN),
        allow("sqs", "SetQueueAttributes", arn("MailboxQueue"), arn("DelayQueue")),
        allow("sqs", "ReceiveMessage ChangeMessageVisibility", arn("DelayQueue")),
        allow("scheduler", "GetSchedule", *SET_FAR_TIMERS[0]["Resource"]),
        # IAM cannot limit this to one group. It gives the names of schedules, and not their messages.
        allow("scheduler", "ListSchedules", sub(f"arn:${{AWS::Partition}}:scheduler:{HERE}:schedule/*/*")),
        *(
            allow(
                "lambda", "GetEventSourceMapping UpdateEventSourceMapping", sub(f"{mapping_arn}${{{name}}}")
            )
            for name in mappings
        ),
    ]
    add_managed_policy(stack, "MoverPolicy", statements)


def _add_worker_policy(stack: Template) -> None:
    """What `inturn worker` needs: the permissions of the actor and relay functions, without logs and secrets."""
    granted = [*stack.granted("Actor"), *stack.granted("Relay")]
    needed = [one for one in granted if not one["Action"][0].startswith(("logs:", "secretsmanager:"))]
    add_managed_policy(stack, "WorkerPolicy", [allow("cloudformation", "DescribeStacks", STACK_ARN), *needed])
