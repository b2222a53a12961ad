"""The updates that take a stack to a new template. Most deploys are one update, but two things need more.

- Code of two formats must not work on one store. So a change of format stops the stack, updates it, and starts it.
- What CloudFormation cannot roll back comes last, in an update of its own.

A stack is stopped through its template, and that template says so. So a deploy that was killed at any point leaves
nothing that the next one cannot see.
"""

import copy
import json
import time
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from inturn.core.formats import FORMAT
from inturn.deploy import removal, tables
from inturn.deploy.account import Account, unless_denied
from inturn.deploy.options import RANGES, DeployError
from inturn.deploy.parts import Fragment, ref
from inturn.deploy.stack import ExistingStack, Plan, Stack, StackEvent
from inturn.engines.aws import lookup
from inturn.engines.aws.moving.queues import lag_seconds

_BEFORE_THE_STOP = "InturnStopped"
_POLL_SECONDS = 2


class Update(NamedTuple):
    template: Fragment
    parameters: dict[str, str]
    tags: dict[str, str]


def stopped(template: Fragment) -> Fragment:
    """A copy of the template in which nothing starts one of inturn's functions."""
    template = copy.deepcopy(template)
    before = []
    for name, resource in template["Resources"].items():
        off: tuple[str, object]
        if resource["Type"] == "AWS::Lambda::EventSourceMapping":
            off = "Enabled", False
        elif name == "PruneSchedule":
            off = "State", "DISABLED"
        elif name == "HttpFunction":
            off = "ReservedConcurrentExecutions", 0
        else:
            continue
        key, value = off
        before.append([name, key, resource["Properties"].get(key)])
        resource["Properties"][key] = value
    template.setdefault("Metadata", {})[_BEFORE_THE_STOP] = json.dumps(before)  # a template may not hold null
    return template


def resumed(template: Fragment) -> Fragment:
    """The template as it was before `stopped`. Any other is returned unchanged."""
    template = copy.deepcopy(template)
    for name, key, value in json.loads(template.get("Metadata", {}).pop(_BEFORE_THE_STOP, "[]")):
        properties = template["Resources"][name]["Properties"]
        properties[key] = value
        if value is None:
            del properties[key]
    if template.get("Metadata") == {}:
        del template["Metadata"]
    return template


def show(events: Iterable[StackEvent], say: Callable[[str], None]) -> None:
    try:
        for resource, status in events:
            say(f"  {resource:33} {status.lower().replace('_', ' ')}")
    except KeyboardInterrupt:
        raise DeployError("Stopped watching. CloudFormation goes on by itself.") from None
    finally:
        lookup.forget()


class Rollout:
    """`live` is None for a new stack. `deployed` is the template that it has now, which may be a stopped one."""

    def __init__(
        self,
        account: Account,
        stack: Stack,
        live: ExistingStack | None,
        deployed: Fragment,
        say: Callable[[str], None],
    ) -> None:
        self._account, self._stack, self._live, self._say = account, stack, live, say
        self.old = resumed(deployed)
        self._is_stopped = self.old != deployed
        self._changes_format = live is not None and live.format != FORMAT
        if self._changes_format and not deployed:
            raise DeployError(
                f"{stack.name} has an older format, and another tool has rewritten its template, so deploy cannot "
                'stop it. Upgrade it with that tool, as the docs describe under "A change of format".'
            )

    def notes(self) -> Iterator[str]:
        """What the plan says about it."""
        if self._is_stopped:
            yield "An earlier deploy did not finish, so the stack is stopped. This one starts it again."
        if self._changes_format:
            yield (
                f"The format becomes {FORMAT}. This is a short stop: the consumers are switched off, "
                "the stack is updated, and they are switched on. Messages and timers wait, and its HTTP function "
                "answers 429. Stop any `inturn worker` first, and upgrade the callers next. There is no way back."
            )

    def run(self, plan: Plan, wanted: Update) -> None:
        """Bring the stack to `wanted`. `plan` is the change set that would do so in one update."""
        undoable = wanted._replace(template=tables.without_lasting_changes(wanted.template, self.old))
        if undoable == wanted and not self._changes_format:
            show(self._stack.execute(plan), self._say)
            return
        self._stack.delete_change_set(plan)
        # Rule: the old format's code has stopped before any code of the new one runs.
        # Test: test_a_change_of_format_stops_updates_and_starts
        if self._live and self._changes_format:
            self._change_format(self._live, plan, undoable)
        else:
            self._update(undoable, creates=plan.creates)
        if undoable != wanted:
            self._say("Changing the table, which cannot be rolled back")
            self._update(wanted)

    def _update(self, update: Update, *, creates: bool = False) -> None:
        if plan := self._stack.plan(*update, creates=creates):
            show(self._stack.execute(plan), self._say)

    def _change_format(self, live: ExistingStack, plan: Plan, new: Update) -> None:
        old = Update(self.old, {name: live.parameters[name] for name in new.parameters}, live.tags)
        try:
            self._say("Switching the consumers off")
            self._update(old._replace(template=stopped(old.template)))
            try:
                self._wait_for_old_code(live)
                # Rule: no queue is deleted with messages that came while the stack was stopped.
                # Test: test_no_queue_is_deleted_that_got_a_message_during_the_stop
                removal.guard_of(self._account, self._stack, live, plan).check()
                # The new code stays off too. So if this rolls back, nothing of the new format has been written.
                self._say("Updating")
                self._update(new._replace(template=stopped(new.template)))
            except Exception:
                # Rule: after a rollback the old code runs again, but never once the stack has the new format.
                # Test: test_a_change_of_format_that_rolls_back_leaves_the_old_code_running
                if self._is_at_rest_in(live.format):
                    self._say("Switching the previous version on again")
                    self._update(old)
                raise
            self._say("Switching the consumers on")
            self._update(new)
        except BaseException:
            now = self._stack.template(live)
            if resumed(now) != now:
                self._say(
                    f"Warning: {self._stack.name} is stopped, and its messages wait. Deploy again to start it."
                )
            raise

    def _is_at_rest_in(self, format: int) -> bool:
        found = self._stack.describe()
        return found is not None and found.status.endswith("_COMPLETE") and found.format == format

    def _wait_for_old_code(self, live: ExistingStack) -> None:
        """An invocation goes on after its mapping is off. It has ended once its queue has no message in flight.

        A message that waits for its next attempt is in flight too, so the wait also ends at the function's time-out.
        """
        self._say("Waiting for the invocations that are under way")
        time.sleep(lag_seconds(self._account.client("sqs")))
        began, resources = time.monotonic(), self.old["Resources"]
        urls = {one.name: one.id for one in self._stack.resources(live) if one.kind == "AWS::SQS::Queue"}
        for name, url in urls.items():
            if mapping := resources.get(name.removesuffix("Queue") + "Mapping"):
                timeout = self._timeout_of(mapping["Properties"]["FunctionName"])
                # Rule: the update waits for the invocations of the old code.
                # Test: test_a_change_of_format_stops_updates_and_starts
                while time.monotonic() < began + timeout and self._may_be_in_flight(url):
                    time.sleep(_POLL_SECONDS)

    def _timeout_of(self, function: object) -> int:
        for name, resource in self.old["Resources"].items():
            if function == ref(name) and "Timeout" in resource["Properties"]:
                return int(resource["Properties"]["Timeout"])
        return RANGES["timeout"][1]  # `customize` has put something between them

    def _may_be_in_flight(self, url: str) -> bool:
        with unless_denied():
            return removal.count(self._account, url, "NotVisible") > 0
        return True
