"""Logs as one JSON object a line, and metrics in CloudWatch's embedded format.

Neither holds arguments, replies or state. An exception's text might, so only its class is logged.
"""

import threading
from collections import Counter
from collections.abc import Mapping

from inturn.core.codec import encode
from inturn.core.records import Envelope, ReceiptRecord
from inturn.engines.aws import settings
from inturn.engines.aws.dynamodb.app_record import Barred
from inturn.engines.aws.errors import describe
from inturn.engines.aws.sqs.wire import NewerFormat
from inturn.engines.aws.world import World

_COUNTS = ("Turns", "Refusals", "Failures", settings.DEAD_LETTERS_METRIC)
_TIMES = ("MailboxAge",)


def log(world: World, level: str, event: str, **fields: object) -> None:
    world.log(encode({"level": level, "event": event, "time": world.now() // 1000, **fields}).decode())


class Telemetry:
    """Logs and metrics for one Lambda batch. Safe to share between threads."""

    def __init__(self, world: World, stack: str) -> None:
        self._world = world
        self._stack = stack
        self._counts: Counter[str] = Counter()
        self._lock = threading.Lock()

    def ended(self, receipt: ReceiptRecord) -> None:
        if receipt.turn:
            self._count("Turns")
        if receipt.status == "refused":
            self._count("Refusals")

    def failed(self, message: Envelope, error: str) -> None:
        self._count("Failures")
        log(self._world, "WARN", "failure", **_about(message), error=error)

    def died(self, message: Envelope) -> None:
        """Log a dead letter. Its metric is written at once, so the alarm rings even if the Lambda crashes."""
        self.alert("dead_letter", settings.DEAD_LETTERS_METRIC, **_about(message))

    def returned(self, group: str, error: Exception) -> None:
        """Log that an error made a group's records return to the queue."""
        if isinstance(error, NewerFormat):
            log(self._world, "ERROR", "handed_back", group=group, **describe(error))
        elif isinstance(error, Barred):  # its text names only code
            self.aws_failed("handed_back", error, group=group, why=str(error))
        else:
            self.aws_failed("handed_back", error, group=group)

    def aws_failed(self, event: str, error: Exception, **fields: str | int) -> None:
        """Log an error that the function survives. Lambda's own `Errors` miss it, so it has a metric."""
        self.alert(event, settings.AWS_ERRORS_METRIC, **fields, **describe(error))

    def alert(self, event: str, metric: str, **fields: object) -> None:
        """Log an error, and count it at once in a metric that has an alarm."""
        self._emit(
            {"level": "ERROR", "event": event, "time": self._world.now() // 1000, **fields}, {metric: 1}
        )

    def finish(self, records: int, returned: int, age_ms: int) -> None:
        fields = {"level": "INFO", "event": "batch", "records": records, "handed_back": returned}
        self._emit(fields, {name: self._counts[name] for name in _COUNTS} | {"MailboxAge": age_ms})

    def _count(self, name: str) -> None:
        with self._lock:
            self._counts[name] += 1

    def _emit(self, fields: Mapping[str, object], metrics: dict[str, int]) -> None:
        directive = {
            "Namespace": settings.METRICS_NAMESPACE,
            "Dimensions": [[settings.METRICS_DIMENSION]],
            "Metrics": [
                {"Name": name, "Unit": "Milliseconds" if name in _TIMES else "Count"} for name in metrics
            ],
        }
        header = {"Timestamp": self._world.now() // 1000, "CloudWatchMetrics": [directive]}
        line = {**fields, settings.METRICS_DIMENSION: self._stack, **metrics, "_aws": header}
        self._world.log(encode(line).decode())


def _about(message: Envelope) -> dict[str, str]:
    return {"type": message.type, "key": message.key, "id": message.id, "handler": message.handler}
