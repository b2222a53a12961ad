"""What a move needs of a stack's queues and schedules: to count them, to read timers, and to close them."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

from inturn.core.errors import StoreError
from inturn.core.records import SECOND, Envelope
from inturn.engines.aws.errors import AwsError, explained
from inturn.engines.aws.settings import Settings
from inturn.engines.aws.sqs import batch, wire
from inturn.engines.aws.throttling import outlast_throttling
from inturn.engines.aws.world import World, is_emulator

T = TypeVar("T")

# SQS may take this long to apply a policy, and its counts may lag as long.
LAG_SECONDS = 60
_HOLD_SECONDS = 600
_MAPPING_SECONDS = 600
_SID, _DELETION_SID = "InturnSealed", "InturnDeleting"
_VISIBLE = "ApproximateNumberOfMessages"
_HIDDEN = [f"{_VISIBLE}NotVisible", f"{_VISIBLE}Delayed"]


def lag_seconds(sqs: Any) -> int:
    """How long a new policy takes to hold, and a count to be right. An emulator needs no time for that."""
    return 0 if is_emulator(sqs.meta.endpoint_url) else LAG_SECONDS


def is_timer(schedule: Mapping[str, Any]) -> bool:
    """Whether a schedule of the stack's group holds messages. The one that starts the daily prune does not."""
    return str(schedule["Target"]["Arn"]).split(":")[2] == "sqs"


class Queues:
    def __init__(self, world: World, settings: Settings, outputs: Mapping[str, str]) -> None:
        self._world, self._settings, self._outputs = world, settings, outputs

    def _call(self, service: str, operation: str, **request: object) -> Any:
        def call() -> Any:
            with explained():
                return getattr(self._world.client(service), operation)(**request)

        return outlast_throttling(self._world, self._world.now() + LAG_SECONDS * SECOND, call)

    def count(self, url: str) -> int:
        return self._count(url, [_VISIBLE, *_HIDDEN])

    def count_hidden(self, url: str) -> int:
        return self._count(url, _HIDDEN)

    def _count(self, url: str, names: list[str]) -> int:
        answer = self._call("sqs", "get_queue_attributes", QueueUrl=url, AttributeNames=names)
        return sum(map(int, answer["Attributes"].values()))

    def wait_until_empty(self, url: str, seconds: float) -> bool:
        """Whether the queue was seen empty in time. It is counted twice, since the counts are estimates."""
        give_up_at = self._world.now() + seconds * SECOND
        while self.count(url) or self.count(url):
            if self._world.now() >= give_up_at:
                return False
            self._world.sleep(0.25)
        return True

    def wait_until_drained(self, url: str, seconds: float) -> bool:
        """Like `wait_until_empty`, but the queue must stay empty for longer than the counts of any queue lag."""
        give_up_at = self._world.now() + seconds * SECOND
        while self.wait_until_empty(url, (give_up_at - self._world.now()) / SECOND):
            if not self.watch(lambda: self.count(url)):
                return True
        return False

    def watch(self, look: Callable[[], T]) -> T:
        """What `look` finds. It finds nothing only if that lasts for longer than the counts of any queue lag."""
        sure_at = self._world.now() + 1.5 * self._lag_seconds() * SECOND
        while not (found := look()) and self._world.now() < sure_at:
            self._world.sleep(2)
        return found

    def settle(self) -> None:
        """Wait until a new policy holds."""
        if seconds := self._lag_seconds():
            self._world.sleep(seconds)

    def _lag_seconds(self) -> int:
        return lag_seconds(self._world.client("sqs"))

    # Timers

    def scheduled(self) -> Iterator[Envelope]:
        """The messages that wait in EventBridge Scheduler."""
        group = {"GroupName": self._settings.schedule_group}

        def read(name: str) -> list[Envelope]:
            try:
                return _messages(
                    self._call("scheduler", "get_schedule", Name=name, **group)["Target"]["Input"]
                )
            except AwsError as error:
                if error.code != "ResourceNotFoundException":
                    raise
                return []  # it has fired, and is now in the delay queue

        more: dict[str, str] = {}
        while True:
            page = self._call("scheduler", "list_schedules", **group, **more)
            names = [one["Name"] for one in page["Schedules"] if is_timer(one)]
            for messages in self._world.map_concurrently(read, names):
                yield from messages
            if not page.get("NextToken"):
                return
            more = {"NextToken": page["NextToken"]}

    def read_delay_queue(self, found: Callable[[Envelope], None]) -> int:
        """Read what is visible in the delay queue, and leave it there. Return how much more the queue holds."""
        url, handles = self._settings.delay_url, {}
        try:
            while page := batch.receive_messages(self._world, url, 1, VisibilityTimeout=_HOLD_SECONDS):
                for record in batch.read_records(batch.as_event(page)):
                    handles[record.id] = batch.SqsRecord(record.id, record.handle, "", "", 0, 0)
                    for message in _messages(record.body):
                        found(message)
            return max(self.count(url) - len(handles), 0)
        finally:
            batch.return_to_queue(self._world, url, [(record, 0) for record in handles.values()])

    # Closing

    def deny_sends(self, *, but_turns: bool) -> None:
        """Let nobody send to the mailbox and the delay queue; with `but_turns`, nobody but the actor function."""
        turns = [self._outputs["ActorRoleArn"]] if but_turns else []
        self._set_statement(self._settings.mailbox_url, _denial(turns))
        # The Scheduler must still reach the delay queue, or a timer would go to its dead-letter queue.
        self._set_statement(self._settings.delay_url, _denial([self._settings.scheduler_role_arn, *turns]))

    def allow_sends(self) -> None:
        for url in (self._settings.delay_url, self._settings.mailbox_url):
            self._set_statement(url, None)

    def close_for_deletion(self, url: str) -> None:
        """Let nobody send who can be told so. The Scheduler and other services would give their message up."""
        denial = _denial([self._settings.scheduler_role_arn])
        denial["Condition"]["BoolIfExists"] = {"aws:PrincipalIsAWSService": "false"}
        self._set_statement(url, denial, _DELETION_SID)

    def reopen(self, url: str) -> None:
        """Undo `close_for_deletion`. A seal stays."""
        self._set_statement(url, None, _DELETION_SID)

    def denies_sends(self) -> bool:
        policy, _ = self._policy(self._settings.mailbox_url)
        return any(one.get("Sid") == _SID for one in policy["Statement"])

    def _policy(self, url: str) -> tuple[dict[str, Any], str]:
        """A queue's policy and its ARN."""
        answer = self._call(
            "sqs", "get_queue_attributes", QueueUrl=url, AttributeNames=["Policy", "QueueArn"]
        )
        text = answer["Attributes"].get("Policy") or '{"Version": "2012-10-17", "Statement": []}'
        policy = json.loads(text)
        if isinstance(policy["Statement"], dict):  # a policy may give a single one without a list
            policy["Statement"] = [policy["Statement"]]
        return policy, answer["Attributes"]["QueueArn"]

    def _set_statement(self, url: str, statement: dict[str, Any] | None, sid: str = _SID) -> None:
        policy, arn = self._policy(url)
        wanted = [one for one in policy["Statement"] if one.get("Sid") != sid]
        if statement:
            wanted.append({"Sid": sid, **statement, "Resource": arn})
        if wanted != policy["Statement"]:
            text = json.dumps(policy | {"Statement": wanted}) if wanted else ""
            self._call("sqs", "set_queue_attributes", QueueUrl=url, Attributes={"Policy": text})

    def running_mappings(self) -> dict[str, str]:
        """The event source mappings that are on: each one's id, by its name in the template."""
        found = {name: id for name, id in self._outputs.items() if name.endswith("Mapping")}
        return {name: id for name, id in found.items() if self._state(id) in ("Enabled", "Enabling")}

    def switch(self, mappings: Iterable[str], *, on: bool) -> None:
        """Switch the mappings with these names on or off, and wait until that holds."""
        wanted = "Enabled" if on else "Disabled"
        left = [self._outputs[name] for name in mappings if name in self._outputs]
        give_up_at = self._world.now() + _MAPPING_SECONDS * SECOND
        while states := {id: state for id in left if (state := self._state(id)) != wanted}:
            if self._world.now() >= give_up_at:
                raise StoreError(
                    f"Lambda has not made the mappings {', '.join(states)} {wanted}; run this again"
                )
            settled = [id for id, state in states.items() if state in ("Enabled", "Disabled")]
            for id in settled:
                self._call("lambda", "update_event_source_mapping", UUID=id, Enabled=on)
            self._world.sleep(0.05 if settled else 2)
            left = list(states)

    def _state(self, id: str) -> str:
        return str(self._call("lambda", "get_event_source_mapping", UUID=id)["State"])


def _denial(but_roles: list[str]) -> dict[str, Any]:
    """The statement of a queue's policy that lets only these roles send."""
    statement = {"Effect": "Deny", "Principal": "*", "Action": "sqs:SendMessage"}
    # AWS compares the role's own ARN, and the emulator that of its session.
    sessions = [
        re.sub(r":iam:(.*):role/(?:.*/)?(.*)", r":sts:\1:assumed-role/\2/*", role) for role in but_roles
    ]
    condition = {"ArnNotLike": {"aws:PrincipalArn": [*but_roles, *sessions]}}
    return {**statement, "Condition": condition} if but_roles else statement


def _messages(body: str) -> list[Envelope]:
    try:
        return wire.load(body).messages
    except wire.Unreadable as error:
        raise StoreError(f"a delayed message cannot be read: {error}") from None
