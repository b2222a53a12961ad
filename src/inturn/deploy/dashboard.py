"""The stack's CloudWatch dashboard."""

import json
from itertools import pairwise

from inturn.deploy.parts import Fragment, Template, ref, sub
from inturn.engines.aws import settings

_WIDTH, _HEIGHT = 8, 6  # three graphs fill a row


def add_dashboard(stack: Template, table_name: Fragment) -> None:
    def own(*metrics: str) -> list[list[str]]:
        namespace, dimension = settings.METRICS_NAMESPACE, settings.METRICS_DIMENSION
        return [[namespace, metric, dimension, "${AWS::StackName}"] for metric in metrics]

    def queues(metric: str, kind: str = "Queue") -> list[list[str]]:
        return [["AWS/SQS", metric, "QueueName", f"${{{name}{kind}.QueueName}}"] for name in stack.queues]

    def functions(*metrics: str) -> list[list[str]]:
        return [
            ["AWS/Lambda", metric, "FunctionName", f"${{{name}Function}}"]
            for metric in metrics
            for name in stack.functions
        ]

    def table(*metrics: str) -> list[list[str]]:
        return [["AWS/DynamoDB", metric, "TableName", "${TableName}"] for metric in metrics]

    trouble = own(
        "Failures", settings.DEAD_LETTERS_METRIC, settings.AWS_ERRORS_METRIC, settings.FAILED_FILES_METRIC
    )
    graphs = (
        ("Turns", "Sum", own("Turns", "Refusals")),
        ("Failures and dead letters", "Sum", trouble),
        ("Wait for a turn (ms)", "Maximum", own("MailboxAge")),
        ("Waiting in queues", "Maximum", queues("ApproximateNumberOfMessagesVisible")),
        ("Oldest in queues (s)", "Maximum", queues("ApproximateAgeOfOldestMessage")),
        ("In dead queues", "Maximum", queues("ApproximateNumberOfMessagesVisible", "DeadQueue")),
        ("Concurrent invocations", "Maximum", functions("ConcurrentExecutions")),
        ("Duration, p99 (ms)", "p99", functions("Duration")),
        ("Crashes and throttles", "Sum", functions("Errors", "Throttles")),
        ("Table units", "Sum", table("ConsumedWriteCapacityUnits", "ConsumedReadCapacityUnits")),
        ("Table throttles", "Sum", table("WriteThrottleEvents", "ReadThrottleEvents", "TransactionConflict")),
    )
    widgets = [
        {
            "type": "metric",
            "width": _WIDTH,
            "height": _HEIGHT,
            "properties": {
                "title": title,
                "region": "${AWS::Region}",
                "stat": stat,
                "period": 60,
                "metrics": _with_dittos(metrics),
            },
        }
        for title, stat, metrics in graphs
    ]
    body = json.dumps({"widgets": widgets}, separators=(",", ":"))
    stack.add("Dashboard", "CloudWatch::Dashboard", {"DashboardBody": sub(body, TableName=table_name)})
    stack.outputs["Dashboard"] = ref("Dashboard")


def _with_dittos(metrics: list[list[str]]) -> list[list[str]]:
    """In a dashboard, "." repeats the value in the metric above. That keeps the template small."""
    later = (
        ["." if value == above else value for above, value in zip(before, metric, strict=True)]
        for before, metric in pairwise(metrics)
    )
    return [*metrics[:1], *later]
