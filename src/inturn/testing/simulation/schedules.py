"""EventBridge Scheduler: one-time schedules that send their input to a standard queue."""

import json
import re
from collections.abc import Callable
from datetime import UTC, datetime

from inturn.core.records import SECOND
from inturn.testing.simulation.loop import Loop
from inturn.testing.simulation.sqs import Queue, Sqs
from inturn.testing.simulation.wire import Json, ServiceError, require

MOST_INPUT_BYTES = 256 * 1024

_NAME = re.compile(r"[0-9A-Za-z_.-]{1,64}")
_AT = re.compile(r"at\((\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)\)")


class Scheduler:
    """`firings` gives, for each schedule, how long after its time it fires: once or more.

    `fails` says whether a schedule that fires now cannot reach its queue.
    """

    def __init__(self, loop: Loop, sqs: Sqs, firings: Callable[[], list[int]]) -> None:
        self._loop, self._sqs, self._firings = loop, sqs, firings
        self.schedules: dict[tuple[str, str], Json] = {}
        self.fails: Callable[[], bool] = lambda: False

    def create_schedule(
        self,
        *,
        Name: str,
        ScheduleExpression: str,
        FlexibleTimeWindow: Json,
        Target: Json,
        GroupName: str = "default",
        ScheduleExpressionTimezone: str = "UTC",
        ActionAfterCompletion: str = "NONE",
        ClientToken: str = "",
    ) -> Json:
        require(_NAME.fullmatch(Name), f"a name must match {_NAME.pattern}")
        require(len(Target["Input"].encode()) <= MOST_INPUT_BYTES, "the input is at most 256 KB")
        at = _AT.fullmatch(ScheduleExpression)
        queue = self._queue(Target["Arn"])
        plain = FlexibleTimeWindow == {"Mode": "OFF"} and ScheduleExpressionTimezone == "UTC"
        if not (at and plain and queue and not queue.fifo):
            raise NotImplementedError("only at() in UTC, with no window, to a standard queue is simulated")
        if (GroupName, Name) in self.schedules:
            raise ServiceError("ConflictException", f"Schedule {Name} already exists.", 409)
        self.schedules[GroupName, Name] = Target
        time = int(datetime.fromisoformat(at[1]).replace(tzinfo=UTC).timestamp()) * SECOND

        fired: list[bool] = []

        def fire() -> None:
            if Target is not self.schedules.get((GroupName, Name)) and not fired:
                return  # it was deleted before its time
            fired.append(True)
            if not self.fails():
                queue.put(Target["Input"])
            elif dead := self._queue(Target.get("DeadLetterConfig", {}).get("Arn")):
                dead.put(json.dumps({"MessageBody": Target["Input"], "QueueUrl": queue.url}))
            if ActionAfterCompletion == "DELETE":
                self.schedules.pop((GroupName, Name), None)

        for lateness in self._firings():
            self._loop.after(time + lateness - self._loop.now, fire)
        return {"ScheduleArn": f"arn:aws:scheduler:us-east-1:000000000000:schedule/{GroupName}/{Name}"}

    def list_schedules(self, *, GroupName: str) -> Json:
        found = [(name, target) for (group, name), target in self.schedules.items() if group == GroupName]
        return {"Schedules": [{"Name": name, "Target": {"Arn": target["Arn"]}} for name, target in found]}

    def get_schedule(self, *, GroupName: str, Name: str) -> Json:
        if (GroupName, Name) not in self.schedules:
            raise ServiceError("ResourceNotFoundException", f"Schedule {Name} does not exist.", 404)
        return {"Target": dict(self.schedules[GroupName, Name])}

    def _queue(self, arn: str | None) -> Queue | None:
        return next((queue for queue in self._sqs.queues.values() if queue.arn == arn), None)
