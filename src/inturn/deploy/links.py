"""What each link adds to the template. The names of all its parts start with `{name}Link`."""

import json

from inturn.deploy.parts import MESSAGE_AGE_ALARM_SECONDS, Fragment, Template, allow, arn, ref, sub
from inturn.engines.aws import settings
from inturn.engines.aws.consumer import unreadable
from inturn.engines.aws.links.outbound import topic_name
from inturn.engines.aws.sqs.wire import group_id
from inturn.links import FromBus, FromQueue, FromStepFunctions, FromTopic, Link, ToBus, ToTopic

# No longer than the visibility time-out that a user's own queue has by default.
TIMEOUT_SECONDS = 30
_BUS_ARN = "arn:${AWS::Partition}:events:${AWS::Region}:${AWS::AccountId}:event-bus/"


def add_link(stack: Template, link: Link, env: Fragment, table_arn: Fragment) -> None:
    name = f"{link.name}Link"
    if isinstance(link, FromQueue | FromTopic | FromBus | FromStepFunctions):
        _add_function(stack, name, link, env, table_arn)
    match link:
        case FromQueue(arn=str(queue)):
            stack.feed(name, queue, reader=name, batch_size=10, concurrency=stack.options.relay_concurrency)
            stack.age_alarm(f"{name}Age", name, queue.rpartition(":")[2], MESSAGE_AGE_ALARM_SECONDS)
        case FromQueue():
            _add_queue(stack, name, fifo=True)
        case FromTopic():
            _add_subscription(stack, name, link)
        case FromBus():
            _add_rule(stack, name, link)
        case FromStepFunctions():
            # A task stays in its queue until its actor replies, which may take days.
            _add_queue(stack, name, fifo=False, longest_wait=None)
            stack.grant(
                name,
                allow("dynamodb", "BatchGetItem", table_arn),
                # IAM cannot limit these actions to a resource. They are useless without a task's token.
                allow("states", "SendTaskSuccess SendTaskFailure", "*"),
            )
        case ToTopic():
            stack.grant("Actor", allow("sns", "Publish", link.arn or _add_topic(stack, name, link)))
        case ToBus():
            actions = "PutEvents" if link.bus == "default" else "PutEvents DescribeEventBus"
            stack.grant("Actor", allow("events", actions, sub(_BUS_ARN + link.bus)))


def _add_function(stack: Template, name: str, link: Link, env: Fragment, table_arn: Fragment) -> None:
    options = stack.options
    stack.app_function(
        name,
        "inturn.lambdas.links.inbound",
        timeout=TIMEOUT_SECONDS,
        memory=options.memory,
        env=env | {settings.LINK_VARIABLE: link.name},
    )
    own_dead_letters = {"dynamodb:LeadingKeys": [group_id(unreadable.TYPE, link.name)]}
    stack.grant(
        name,
        allow("sqs", "SendMessage", arn("MailboxQueue")),
        allow("dynamodb", "PutItem", table_arn, Condition={"ForAllValues:StringEquals": own_dead_letters}),
    )


def _add_queue(
    stack: Template, name: str, *, fifo: bool, longest_wait: int | None = MESSAGE_AGE_ALARM_SECONDS
) -> None:
    concurrency = stack.options.relay_concurrency
    stack.queue(
        name, fifo=fifo, reader=name, batch_size=10, concurrency=concurrency, longest_wait=longest_wait
    )
    stack.outputs[f"{name}Arn"] = arn(f"{name}Queue")


def _allow_sender(stack: Template, name: str, service: str, source: Fragment | str) -> list[str]:
    """Let a topic or a rule send to the link's queue and its dead-letter queue. Return their policies' names."""
    queues = (f"{name}Queue", f"{name}DeadQueue")
    for queue in queues:
        stack.admit(queue, service, source)
    return [f"{queue}Policy" for queue in queues]


def _add_subscription(stack: Template, name: str, link: FromTopic) -> None:
    _add_queue(stack, name, fifo=link.arn.endswith(".fifo"))
    policies = _allow_sender(stack, name, "sns", link.arn)
    region = link.arn.split(":")[3]
    # SNS takes a dead-letter queue only in the topic's own region.
    stack.conditions[f"{name}SameRegion"] = {"Fn::Equals": [ref("AWS::Region"), region]}
    redrive = {"deadLetterTargetArn": arn(f"{name}DeadQueue")}
    # Raw delivery stays off: only SNS's wrapper has the id by which a duplicate is recognised.
    properties = {
        "TopicArn": link.arn,
        "Region": region,
        "Protocol": "sqs",
        "Endpoint": arn(f"{name}Queue"),
        "RedrivePolicy": {"Fn::If": [f"{name}SameRegion", redrive, ref("AWS::NoValue")]},
    }
    stack.add(f"{name}Subscription", "SNS::Subscription", properties, DependsOn=policies)


def _add_rule(stack: Template, name: str, link: FromBus) -> None:
    _add_queue(stack, name, fifo=False)
    properties = {
        "EventBusName": link.bus,
        # As text, because a pattern may hold null and a template may not.
        "EventPattern": json.dumps(link.pattern),
        "Targets": [
            {"Id": "inturn", "Arn": arn(f"{name}Queue"), "DeadLetterConfig": {"Arn": arn(f"{name}DeadQueue")}}
        ],
    }
    stack.add(f"{name}Rule", "Events::Rule", properties)
    _allow_sender(stack, name, "events", arn(f"{name}Rule"))


def _add_topic(stack: Template, name: str, link: ToTopic) -> Fragment:
    properties = {
        "TopicName": sub(topic_name("${AWS::StackName}", link)),
        "FifoTopic": True,
        "FifoThroughputScope": "MessageGroup",
        "KmsMasterKeyId": "alias/aws/sns",
    }
    stack.add(f"{name}Topic", "SNS::Topic", properties)
    stack.outputs[f"{name}Arn"] = ref(f"{name}Topic")
    return ref(f"{name}Topic")
