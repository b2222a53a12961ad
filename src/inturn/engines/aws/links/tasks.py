"""Answers Step Functions tasks from their messages' receipts.

A task stays in its queue until it has been answered, so nothing else has to remember its token. A retry has a
new token and the same id: it finds the same receipt, whoever sent that id first.
"""

from collections.abc import Mapping
from typing import Annotated, Any

from msgspec import Meta, Struct

from inturn.core.codec import encode
from inturn.core.endings import Ending
from inturn.core.errors import InvalidValue
from inturn.core.records import SECOND, Envelope, ReceiptRecord
from inturn.engines.aws.errors import AwsError, explained
from inturn.engines.aws.links.inbound import Inbound, Unfinished
from inturn.engines.aws.settings import RETENTION_SECONDS
from inturn.engines.aws.sqs import batch
from inturn.engines.aws.sqs.batch import SqsRecord
from inturn.engines.aws.telemetry import log
from inturn.links.incoming import JsonMessage, peek, read

# The function polls for a new task's receipt for this long. After that the task waits in its queue, where it
# uses no Lambda time.
POLL_TIME = 2 * SECOND
# SQS deletes a message that is older than its queue keeps them, without a trace. A task is failed before that.
LONGEST_WAIT_SECONDS = RETENTION_SECONDS - 6 * 3600
LONGEST_CAUSE = 32_768
_CLOSED = ("TaskTimedOut", "TaskDoesNotExist", "InvalidToken")

Token = Annotated[str, Meta(min_length=1, max_length=2048)]


class _HasToken(Struct):
    token: Token


class _TaskBody(JsonMessage, kw_only=True, forbid_unknown_fields=True):
    token: Token


class _Task(Struct, frozen=True):
    record: SqsRecord
    token: str
    message: Envelope


class Tasks(Inbound):
    def _take(self, records: list[tuple[SqsRecord, Mapping[str, Any]]]) -> Unfinished:
        unfinished: Unfinished = []
        tasks = [task for record, _ in records if (task := self._parse(record, unfinished))]
        # It is not known whether an earlier delivery sent a message, so it is sent again until it has a receipt.
        again = [task for task in tasks if task.record.receives > 1]
        waiting = self._answer_ended(again, unfinished)
        fresh = [task for task in tasks if task.record.receives == 1]
        unseen = [task for task, receipt in waiting if receipt is None]
        self._engine.submit([task.message for task in (*unseen, *fresh)], eager=False)

        (pause, longest), stop_at = self._engine.poll_seconds, self._world.now() + POLL_TIME
        while fresh and self._world.now() < stop_at:
            self._world.sleep(pause)
            pause = min(pause * 1.5, longest)
            fresh = [task for task, _ in self._answer_ended(fresh, unfinished)]
        for task in (*(task for task, _ in waiting), *fresh):
            unfinished += self._wait_longer(task)
        return unfinished

    def _parse(self, record: SqsRecord, unfinished: Unfinished) -> _Task | None:
        """An invalid task is failed at once. If it has no token, it is stored as a dead letter."""
        try:
            body = read(record.body, _TaskBody)
            if body.id is None:
                raise InvalidValue("a task needs an `id`, so that its retry does not run the turn again")
            message = self._envelope(body.id, body.message(self._catalog))
            message.is_asked = True
            return _Task(record, body.token, message)
        except InvalidValue as error:
            if found := peek(record.body, _HasToken):
                unfinished += self._answer(record, found.token, _failure("inturn.InvalidValue", str(error)))
            else:
                self._store_unreadable(record, error)
            return None

    def _answer_ended(
        self, tasks: list[_Task], unfinished: Unfinished
    ) -> list[tuple[_Task, ReceiptRecord | None]]:
        """Answer the tasks whose messages have ended. Return the others, each with its receipt if any."""
        waiting = []
        for task, receipt in zip(
            tasks, self._engine.receipts([task.message.ref for task in tasks]), strict=True
        ):
            ending = self._catalog.ending(receipt, task.message)
            # Rule: a task waits through a dead letter, since its machine would undo what an operator may retry.
            # Test: test_a_task_waits_in_its_queue_for_a_halted_actor
            if ending and not ending.is_final:
                ending = None
            if ending:
                answer = _as_answer(task.message, ending)
                if "output" in answer:
                    answer["output"] = self._catalog.shown_reply(
                        task.message.type, task.message.handler, ending.reply
                    )
                unfinished += self._answer(task.record, task.token, answer)
            else:
                waiting.append((task, receipt))
        return waiting

    def _answer(self, record: SqsRecord, token: str, answer: dict[str, str]) -> Unfinished:
        """Tell Step Functions. Return the record if that must be tried again."""
        try:
            with explained():
                client = self._world.client("stepfunctions")
                send = client.send_task_success if "output" in answer else client.send_task_failure
                send(taskToken=token, **answer)
        except AwsError as error:
            if error.code not in _CLOSED:
                self._telemetry.aws_failed("handed_back", error, records=1)
                return [(record, record.backoff_seconds)]
            log(self._world, "INFO", "task_closed", record=record.id, error=error.code)
        return []

    def _wait_longer(self, task: _Task) -> Unfinished:
        """Return a task to its queue until the next poll, or fail it if the queue cannot keep it that long."""
        waited = (self._world.now() - task.record.sent_at) // SECOND
        if waited < LONGEST_WAIT_SECONDS:
            return [(task.record, _seconds_to_next_poll(waited))]
        cause = (
            f"{task.message.ref} has no outcome after {waited // 3600} hours, and may still get one. "
            "Retry the task with the same id to go on waiting"
        )
        return self._answer(task.record, task.token, _failure("inturn.Timeout", cause))


def _seconds_to_next_poll(waited: int) -> int:
    """A quarter of the wait so far, up to 5 minutes, and later half a percent of it.

    Each poll is one of the queue's 1,000 deliveries. At this pace about 830 of them cover the longest wait.
    """
    return max(min(waited // 4, batch.LONGEST_BACKOFF_SECONDS), waited // 200, 1)


def _as_answer(message: Envelope, ending: Ending) -> dict[str, str]:
    """The arguments of SendTaskSuccess or SendTaskFailure."""
    if ending.status == "done":
        return {"output": ending.reply}
    if ending.status == "dropped" and ending.code == "erased":
        return _failure("inturn.Erased", ending.text)
    if ending.status == "refused" and ending.refusal:
        details = encode(ending.refusal.details).decode()
        return _failure(ending.refusal.code, details if len(details.encode()) <= LONGEST_CAUSE else "{}")
    if ending.failure:
        died_of = ending.failure.original or ending.failure
        return _failure("inturn.DeadLettered", f"{message.ref} was skipped: {died_of.error}")
    if ending.status == "conflict":
        return _failure("inturn.IdConflict", f"{message.ref} has the id of another message")
    return _failure("inturn.Cancelled", ending.text)  # it was withdrawn, and will never have a turn


def _failure(error: str, cause: str) -> dict[str, str]:
    return {"error": error, "cause": cause.encode(errors="replace")[:LONGEST_CAUSE].decode(errors="ignore")}
