"""The parts that a template is put together from. Each adds its resources, its permissions and its alarms."""

import json
from collections.abc import Mapping
from typing import Any

from inturn.deploy.options import DeployOptions
from inturn.engines.aws import settings
from inturn.engines.aws.environment import SECRETS_VARIABLE, TOKEN_SECRETS
from inturn.engines.aws.settings import MAX_RECEIVES, RETENTION_SECONDS, visibility_seconds

# A template, or any object in one.
Fragment = dict[str, Any]

MESSAGE_AGE_ALARM_SECONDS = 600
HERE = "${AWS::Region}:${AWS::AccountId}"
RETAINED = {"DeletionPolicy": "RetainExceptOnCreate", "UpdateReplacePolicy": "Retain"}
"""For what holds data: it outlives the stack, unless the stack's first creation fails."""


def ref(name: str) -> Fragment:
    return {"Ref": name}


def get(name: str, attribute: str) -> Fragment:
    return {"Fn::GetAtt": [name, attribute]}


def arn(name: str) -> Fragment:
    return get(name, "Arn")


def sub(text: str, **values: Fragment) -> Fragment:
    return {"Fn::Sub": [text, values] if values else text}


def allow(service: str, actions: str, *resources: Fragment | str, **more: Fragment) -> Fragment:
    """One statement. `actions` are separated by spaces."""
    names = [f"{service}:{action}" for action in actions.split()]
    return {"Effect": "Allow", "Action": names, "Resource": list(resources), **more}


def document(*statements: Fragment) -> Fragment:
    return {"Version": "2012-10-17", "Statement": list(statements)}


def tls_only(service: str, *resources: Fragment | str) -> Fragment:
    """The statement of a queue's or a bucket's policy that refuses every request without TLS."""
    condition = {"Bool": {"aws:SecureTransport": "false"}}
    return allow(service, "*", *resources, Condition=condition) | {"Effect": "Deny", "Principal": "*"}


class Template:
    """A CloudFormation template that is being built.

    Logical names are part of a deployed stack: a resource that is renamed is deleted and created again.
    """

    def __init__(self, options: DeployOptions) -> None:
        self.options = options
        self.resources: Fragment = {}
        self.outputs: Fragment = {}
        self.conditions: Fragment = {}
        self.functions: list[str] = []
        self.queues: list[str] = []
        self.callers: list[str] = []
        """The functions that open the store as any caller does, and so get the caller's policy."""

    def add(self, name: str, kind: str, properties: Fragment, **attributes: Any) -> None:
        if name in self.resources:
            raise ValueError(f"The template already has a resource named {name}.")
        self.resources[name] = {"Type": f"AWS::{kind}", **attributes, "Properties": properties}

    def role(self, name: str, service: str, *statements: Fragment, **trust: Fragment) -> None:
        """Add `{name}Role`, which an AWS service assumes."""
        principal = {"Service": f"{service}.amazonaws.com"}
        assume = {"Effect": "Allow", "Principal": principal, "Action": "sts:AssumeRole", **trust}
        policy = {"PolicyName": name, "PolicyDocument": document(*statements)}
        properties: Fragment = {"AssumeRolePolicyDocument": document(assume), "Policies": [policy]}
        if self.options.permissions_boundary:
            properties["PermissionsBoundary"] = self.options.permissions_boundary
        self.add(f"{name}Role", "IAM::Role", properties)

    def grant(self, name: str, *statements: Fragment) -> None:
        """Add to what `{name}Role` may do."""
        self.granted(name).extend(statements)

    def granted(self, name: str) -> list[Fragment]:
        (policy,) = self.resources[f"{name}Role"]["Properties"]["Policies"]
        statements: list[Fragment] = policy["PolicyDocument"]["Statement"]
        return statements

    def attach(self, name: str, *policies: Fragment | str) -> None:
        """Give `{name}Role` managed policies."""
        for policy in policies:
            self.resources[f"{name}Role"]["Properties"].setdefault("ManagedPolicyArns", []).append(policy)

    def function(self, name: str, handler: str, *, timeout: int, memory: int, env: Mapping[str, Any]) -> None:
        """Add `{name}Function`, run from the stack's one zip, with its role and its log group."""
        self.add(f"{name}Logs", "Logs::LogGroup", {"RetentionInDays": self.options.log_retention})
        self.functions.append(name)
        self.role(name, "lambda", allow("logs", "CreateLogStream PutLogEvents", arn(f"{name}Logs")))
        properties = {
            "Code": {"S3Bucket": ref("CodeBucket"), "S3Key": ref("CodeKey")},
            "Handler": handler,
            "Runtime": f"python{self.options.python}",
            "Architectures": [self.options.arch],
            "Timeout": timeout,
            "MemorySize": memory,
            "Role": arn(f"{name}Role"),
            "Environment": {"Variables": dict(env)},
            "LoggingConfig": {"LogGroup": ref(f"{name}Logs")},
            # Otherwise Lambda stops a chain of sends after about 16 hops. inturn has its own limit on hops.
            "RecursiveLoop": "Allow",
        }
        self.add(f"{name}Function", "Lambda::Function", properties)
        self.outputs[f"{name}Function"] = ref(f"{name}Function")
        self.outputs[f"{name}Logs"] = ref(f"{name}Logs")
        for metric, verb in (("Throttles", "is throttled"), ("Errors", "crashes or times out")):
            self.alarm(
                f"{name}{metric}",
                f"The {name.lower()} function {verb}.",
                ("AWS/Lambda", metric, "FunctionName", ref(f"{name}Function")),
            )

    def app_function(
        self,
        name: str,
        handler: str,
        *,
        timeout: int,
        memory: int,
        env: Mapping[str, Any],
        reads_token: bool = False,
    ) -> None:
        """Add a function that imports the user's App, and so gets the user's variables, secrets and policies."""
        options = self.options
        secrets = {
            key: arn for key, arn in options.secrets.items() if key not in TOKEN_SECRETS or reads_token
        }
        told = {SECRETS_VARIABLE: json.dumps(secrets, sort_keys=True)} if secrets else {}
        self.function(name, handler, timeout=timeout, memory=memory, env={**options.env, **told, **env})
        self.attach(name, *options.policies)
        if secrets:
            self.grant(name, allow("secretsmanager", "GetSecretValue", *sorted({*secrets.values()})))

    def queue(
        self,
        name: str,
        *,
        fifo: bool,
        reader: str,
        batch_size: int,
        concurrency: int,
        longest_wait: int | None = MESSAGE_AGE_ALARM_SECONDS,
    ) -> None:
        """Add `{name}Queue`, which feeds `{reader}Function`, and its dead-letter queue, `{name}DeadQueue`.

        An alarm rings when a message has waited more than `longest_wait` seconds.
        """
        queue, dead, function = f"{name}Queue", f"{name}DeadQueue", f"{reader}Function"
        common: Fragment = {"MessageRetentionPeriod": RETENTION_SECONDS, "SqsManagedSseEnabled": True}
        if fifo:
            common |= {
                "FifoQueue": True,
                "DeduplicationScope": "messageGroup",
                "FifoThroughputLimit": "perMessageGroupId",
            }
        own = {
            "VisibilityTimeout": visibility_seconds(self.resources[function]["Properties"]["Timeout"]),
            "RedrivePolicy": {"deadLetterTargetArn": arn(dead), "maxReceiveCount": MAX_RECEIVES},
        }
        self.add(dead, "SQS::Queue", common)
        self.add(queue, "SQS::Queue", common | own)
        self.queues.append(name)
        # `inturn status` and `inturn dead-letters redrive` find the queues by this pair of names.
        self.outputs |= {f"{name}Url": ref(queue), f"{name}DeadUrl": ref(dead)}
        for each in (queue, dead):
            policy = {"Queues": [ref(each)], "PolicyDocument": document(tls_only("sqs", arn(each)))}
            # Retained, so that it ends with its queue. A queue that was closed would take messages in between.
            self.add(f"{each}Policy", "SQS::QueuePolicy", policy, **RETAINED)
        self.feed(name, arn(queue), reader=reader, batch_size=batch_size, concurrency=concurrency)
        if longest_wait:
            self.age_alarm(f"{name}Age", name, get(queue, "QueueName"), longest_wait)
        self.alarm(
            dead,
            f"A message left the {name.lower()} queue after {MAX_RECEIVES} deliveries.",
            ("AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", get(dead, "QueueName")),
            statistic="Maximum",
        )

    def admit(self, queue: str, service: str, source: Fragment | str, **conditions: Fragment) -> None:
        """Let one topic, rule or bucket, and nothing else of its service, send to a queue."""
        statement = allow(
            "sqs",
            "SendMessage",
            arn(queue),
            Principal={"Service": f"{service}.amazonaws.com"},
            Condition={"ArnEquals": {"aws:SourceArn": source}, **conditions},
        )
        # A queue has one policy. A second resource would overwrite the first.
        self.resources[f"{queue}Policy"]["Properties"]["PolicyDocument"]["Statement"].append(statement)

    def feed(
        self, name: str, queue: Fragment | str, *, reader: str, batch_size: int, concurrency: int
    ) -> None:
        """Add `{name}Mapping`, from the queue with this ARN to `{reader}Function`."""
        actions = "ReceiveMessage DeleteMessage ChangeMessageVisibility GetQueueAttributes"
        self.grant(reader, allow("sqs", actions, queue))
        mapping = {
            "EventSourceArn": queue,
            "FunctionName": ref(f"{reader}Function"),
            "Enabled": True,
            "BatchSize": batch_size,
            "FunctionResponseTypes": ["ReportBatchItemFailures"],
            "ScalingConfig": {"MaximumConcurrency": concurrency},
        }
        self.add(f"{name}Mapping", "Lambda::EventSourceMapping", mapping)

    def age_alarm(self, name: str, label: str, queue_name: Fragment | str, seconds: int) -> None:
        self.alarm(
            name,
            f"A message has waited more than {seconds} seconds in the {label.lower()} queue.",
            ("AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", queue_name),
            statistic="Maximum",
            above=seconds,
        )

    def own_alarm(self, metric: str, meaning: str, periods: int = 1) -> None:
        """Add `{metric}Alarm`, for one of the metrics that the functions write."""
        own = (settings.METRICS_NAMESPACE, metric, settings.METRICS_DIMENSION, ref("AWS::StackName"))
        self.alarm(metric, meaning, own, periods=periods)

    def alarm(
        self,
        name: str,
        meaning: str,
        metric: tuple[str, str, str, Fragment | str],
        *,
        statistic: str = "Sum",
        above: int = 0,
        periods: int = 1,
    ) -> None:
        """Add `{name}Alarm`. `metric` is a namespace, a metric, a dimension and its value."""
        namespace, metric_name, dimension, value = metric
        properties = {
            "AlarmDescription": meaning,
            "Namespace": namespace,
            "MetricName": metric_name,
            "Dimensions": [{"Name": dimension, "Value": value}],
            "Statistic": statistic,
            "Period": 300,
            "EvaluationPeriods": periods,
            "Threshold": above,
            "ComparisonOperator": "GreaterThanThreshold",
            "TreatMissingData": "notBreaching",
        }
        if self.options.alarm_topic:
            properties["AlarmActions"] = [self.options.alarm_topic]
        self.add(f"{name}Alarm", "CloudWatch::Alarm", properties)
