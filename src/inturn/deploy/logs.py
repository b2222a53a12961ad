"""The logs of a stack's functions, as one stream in the order of time."""

import heapq
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from inturn.deploy.account import Account
from inturn.deploy.options import BadOption, DeployError
from inturn.deploy.stack import Stack, check_name
from inturn.engines.aws.errors import explained

POLL_SECONDS = 2
# A line can reach CloudWatch well after its own time. So each poll reads this far back again.
LATE_MS = 120_000

# What Lambda and inturn write for every invocation. A report of a time-out or a crash has a status.
_ROUTINE = re.compile(
    r'(START|END) RequestId: |INIT_START |REPORT RequestId: (?!.*Status: )|\{"level":"INFO","event":"batch"',
    re.DOTALL,
)


class Line(NamedTuple):
    time_ms: int
    function: str
    text: str
    stream: str

    @property
    def is_routine(self) -> bool:
        return bool(_ROUTINE.match(self.text))


def read_logs(
    name: str,
    since_ms: int,
    *,
    function: str | None = None,
    follow: bool = False,
    pause: Callable[[float], None] = time.sleep,
) -> Iterator[Line]:
    """Yield a stack's log lines from a time on. With `follow` it never ends, and yields each new line once."""
    with explained():
        account = Account()
        groups = _groups(account, check_name(name), function)
        seen: Counter[Line] = Counter()
        while True:
            next_since = max(since_ms, time.time_ns() // 1_000_000 - LATE_MS)
            recent: Counter[Line] = Counter()
            streams = [_read(account, label, group, since_ms) for label, group in groups.items()]
            for line in heapq.merge(*streams, key=lambda line: line.time_ms):
                if line.time_ms >= next_since:
                    recent[line] += 1
                # Lines are counted, because a function can write the same text twice in one millisecond.
                if seen[line]:
                    seen[line] -= 1
                else:
                    yield line
            if not follow:
                return
            seen, since_ms = recent, next_since
            pause(POLL_SECONDS)


def _groups(account: Account, name: str, function: str | None) -> dict[str, str]:
    """The log group of each function, or of the one that is asked for."""
    found = Stack(account, name).describe()
    if found is None:
        raise DeployError(f"There is no stack {name} in account {account.id}, {account.region}.")
    groups = {
        output.removesuffix("Logs").lower(): group
        for output, group in sorted(found.outputs.items())
        if output.endswith("Logs") and f"{output.removesuffix('Logs')}Function" in found.outputs
    }
    if not groups:
        raise DeployError(f"The stack {name} has no inturn functions. Its status is {found.status}.")
    if function is None:
        return groups
    if function.lower() not in groups:
        raise BadOption(f"{name} has no function {function!r}. It has {', '.join(groups)}.")
    return {function.lower(): groups[function.lower()]}


def _read(account: Account, label: str, group: str, since_ms: int) -> Iterator[Line]:
    pages = account.client("logs").get_paginator("filter_log_events")
    for page in pages.paginate(logGroupName=group, startTime=since_ms):
        for event in page["events"]:
            yield Line(event["timestamp"], label, event["message"].rstrip(), event["logStreamName"])
