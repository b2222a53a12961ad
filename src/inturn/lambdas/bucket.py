"""The intake Lambda: applies the files that are put in the stack's bucket, and reports there.

S3's notification only puts the file in a FIFO queue, with one group for each folder. So a folder's files are
applied one after another, a repeated notification never runs at the same time as the first, and a file that
needs more than one invocation stays first in its queue until it is finished.

A notification may come straight from S3, or in a message of any queue that feeds the function.
"""

from __future__ import annotations

import codecs
import functools
import hashlib
import io
import json
import os
import posixpath
import shutil
import tempfile
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Any, Literal, Protocol
from urllib.parse import unquote_plus

import boto3
import msgspec
from botocore.config import Config

from inturn import App, System
from inturn.app import AWS_SCHEME, load_app
from inturn.apps.intake import BadFile, Options, Result, apply_file
from inturn.apps.intake.options import load_options
from inturn.apps.intake.questions import Question
from inturn.apps.vocabularies import file_vocabularies
from inturn.engines.aws.environment import load_secrets
from inturn.engines.aws.settings import FAILED_FILES_METRIC, FILES_URL_VARIABLE, REPORTS_FOLDER, Settings
from inturn.engines.aws.sqs.batch import source_url
from inturn.engines.aws.telemetry import Telemetry, log
from inturn.engines.aws.world import World

if TYPE_CHECKING:
    from types_boto3_s3 import S3Client
    from types_boto3_sqs import SQSClient

OPTIONS_NAME = "options.json"
MAX_FAILURES = 5
RETRY_SECONDS = 10
FILE_LIMIT_BYTES = 256 * 1024 * 1024
OPTIONS_LIMIT_BYTES = 64 * 1024
# S3 allows 1,024, and the keys of the options and the report are longer than the file's.
KEY_LIMIT_BYTES = 900

_CONFIG = Config(connect_timeout=5, read_timeout=60, retries={"mode": "standard", "total_max_attempts": 6})


class LambdaContext(Protocol):
    def get_remaining_time_in_millis(self) -> int: ...


class Upload(msgspec.Struct, kw_only=True):
    """One version of one file: the body of a message in the queue."""

    format: Literal[1] = 1
    bucket: str
    key: str
    version: str


class UploadStatus(msgspec.Struct, kw_only=True):
    """What `reports/KEY.json` holds."""

    format: Literal[1] = 1
    file: str
    version: str
    status: Literal["running", "done", "rejected", "failed"] = "running"
    error: str | None = None
    questions: list[Question] = []
    """For a rejected file: what `error` asks, each choice as members to put in options.json."""
    warnings: list[str] = []
    counts: dict[str, int] | None = None
    report: str | None = None
    options: Options | None = None
    failures: int = 0
    new_rows: int = 0
    """Rows that had their turn because of this upload, so far."""


class _S3Record(msgspec.Struct):
    s3: dict[str, Any]


class _Notifications(msgspec.Struct):
    """An event of S3 as the body of a message. After a failure, Lambda wraps it in `requestPayload`."""

    records: list[_S3Record] = msgspec.field(default=[], name="Records")
    failed: _Notifications | None = msgspec.field(default=None, name="requestPayload")
    event: str = msgspec.field(default="", name="Event")  # S3 sends an `s3:TestEvent` when it is set up


class NotReadableYet(Exception):
    """S3 lists an object and still answers 404 for it. That can happen in a new bucket's first 15 minutes."""


def intake(event: Mapping[str, Any], context: LambdaContext) -> dict[str, Any]:
    """The entry point, for S3's notifications and for the queue alike."""
    return _intake().handle(event, context)


@functools.cache
def _intake() -> Intake:
    load_secrets()
    settings = Settings.from_environment()
    return Intake(load_app(settings.app), AWS_SCHEME + settings.stack, os.environ[FILES_URL_VARIABLE])


class Intake:
    def __init__(self, app: App, store: str, queue_url: str) -> None:
        self._open: Callable[[], System] = lambda: app.open(store, run=False)
        self._vocabularies = file_vocabularies(app.actors)
        self._queue_url = queue_url
        self._world = World()
        self._telemetry = Telemetry(self._world, store.removeprefix(AWS_SCHEME))
        self._s3: S3Client = boto3.client("s3", config=_CONFIG)
        self._sqs: SQSClient = boto3.client("sqs", config=_CONFIG)

    def handle(self, event: Mapping[str, Any], context: LambdaContext) -> dict[str, Any]:
        # No new wave of rows starts in the second half of the time. That is for the last wave and the report.
        stop_at = context.get_remaining_time_in_millis() // 2
        unfinished: list[str] = []
        for record in event.get("Records", ()):
            if "s3" in record:
                self._enqueue(record["s3"])  # if this raises, Lambda repeats the event
            elif (notifications := _notifications_in(record["body"])) is not None:
                if not self._enqueue_all(record, notifications):
                    unfinished.append(record["messageId"])
            elif unfinished or not self._deliver(
                record, lambda: context.get_remaining_time_in_millis() < stop_at
            ):
                unfinished.append(record["messageId"])
        return {"batchItemFailures": [{"itemIdentifier": id} for id in unfinished]}

    def _enqueue_all(self, record: Mapping[str, Any], notifications: list[_S3Record]) -> bool:
        """Queue the files that a message announces, and return whether it may be deleted."""
        try:
            for notification in notifications:
                self._enqueue(notification.s3)
        except Exception as error:
            self._telemetry.aws_failed("bucket_failed", error, id=record["messageId"])
            self._retry_after(source_url(record, self._queue_url), record, RETRY_SECONDS * MAX_FAILURES)
            return False
        return True

    def _retry_after(self, url: str, record: Mapping[str, Any], seconds: int) -> None:
        self._sqs.change_message_visibility(
            QueueUrl=url, ReceiptHandle=record["receiptHandle"], VisibilityTimeout=seconds
        )

    def _enqueue(self, notification: Mapping[str, Any]) -> None:
        key = unquote_plus(notification["object"]["key"])
        folder, name = key.partition("/")[0], posixpath.basename(key)
        if folder not in self._vocabularies or not name or f".{name}".endswith(f".{OPTIONS_NAME}"):
            return
        version = notification["object"].get("versionId") or "null"
        body = json.dumps(
            msgspec.to_builtins(Upload(bucket=notification["bucket"]["name"], key=key, version=version))
        )
        self._sqs.send_message(
            QueueUrl=self._queue_url,
            MessageBody=body,
            MessageGroupId=folder,
            MessageDeduplicationId=hashlib.sha256(body.encode()).hexdigest(),
        )

    def _deliver(self, record: Mapping[str, Any], should_stop: Callable[[], bool]) -> bool:
        """Work on a queued file, and return whether its message may be deleted."""
        try:
            upload = msgspec.json.decode(record["body"], type=Upload)
        except msgspec.DecodeError as error:
            self._telemetry.alert("unreadable", FAILED_FILES_METRIC, id=record["messageId"], error=str(error))
            return True
        try:
            wait = self._work(upload, should_stop)
        except Exception as error:
            # S3 itself failed. Raising would hide the file for the whole visibility time-out.
            self._telemetry.aws_failed("bucket_failed", error, file=upload.key)
            wait = RETRY_SECONDS * MAX_FAILURES
        if wait is not None:
            self._retry_after(self._queue_url, record, wait)
        return wait is None

    def _work(self, upload: Upload, should_stop: Callable[[], bool]) -> int | None:
        """Apply as much of a file as time allows. Return after how many seconds to continue, or None if done."""
        status = self._read_status(upload)
        if status.status != "running":
            return None
        if status.failures >= MAX_FAILURES:
            cause = status.error or "the function ran out of time or memory; `intake-memory` gives it more"
            status.status = "failed"
            status.error = f"Gave up after {MAX_FAILURES} tries: {cause}. Upload the file again to go on."
            self._write_status(upload, status)
            return None
        # The try is counted as a failure before it starts, so that it also counts if it kills the function.
        status.failures, status.error = status.failures + 1, None
        self._write_status(upload, status)
        wait = None
        try:
            if status.options is None:
                status.options = self._read_options(upload)
                self._write_status(upload, status)
            result = self._apply(upload, status.options, should_stop)
            counts = result.counts()
            new_rows = counts["applied"] + counts["refused"] - counts["replayed"]
            if result.stopped:
                wait = 0
            else:
                # This invocation saw the rows of the earlier ones as replays, but for this upload they are new.
                counts["replayed"] = max(counts["replayed"] - status.new_rows, 0)
                status.report, status.counts = (
                    self._write_report(upload, result, counts["replayed"] > 0),
                    counts,
                )
                status.warnings = result.warnings
                status.status = "done" if result.ok else "failed"
                status.error = (
                    None
                    if result.ok
                    else " ".join(result.warnings) or "Some rows conflicted or failed. The report says why."
                )
            status.failures, status.new_rows = 0, status.new_rows + new_rows
        except BadFile as error:
            status.status, status.error, status.failures = "rejected", str(error), 0
            status.questions = list(error.questions)
        except NotReadableYet as error:  # this may outlast all the tries, so it is not counted as one
            status.error, status.failures = str(error), status.failures - 1
            self._telemetry.aws_failed("try_failed", error, file=upload.key)
            wait = RETRY_SECONDS * MAX_FAILURES
        except Exception as error:
            status.error = f"{type(error).__name__}: {error}"
            self._telemetry.aws_failed("try_failed", error, file=upload.key)
            wait = RETRY_SECONDS * 2 ** (status.failures - 1)
        self._write_status(upload, status)
        return wait

    def _apply(self, upload: Upload, options: Options, should_stop: Callable[[], bool]) -> Result:
        try:
            found = self._s3.get_object(Bucket=upload.bucket, Key=upload.key, VersionId=upload.version)
        except self._s3.exceptions.NoSuchKey:
            self._confirm_absent(upload.bucket, upload.key)
            raise
        with closing(found["Body"]) as body, tempfile.TemporaryFile() as file, self._open() as system:
            if found["ContentLength"] > FILE_LIMIT_BYTES:
                raise BadFile(f"The bucket takes files of up to {FILE_LIMIT_BYTES >> 20} MB. Split this one.")
            shutil.copyfileobj(body, file)
            file.seek(0)
            vocabulary = self._vocabularies[upload.key.partition("/")[0]]
            name = posixpath.basename(upload.key)
            return apply_file(system, vocabulary, file, options, name=name, should_stop=should_stop)

    def _read_options(self, upload: Upload) -> Options:
        """The file's own options, else those of the nearest folder that has some."""
        if len(upload.key.encode()) > KEY_LIMIT_BYTES:
            raise BadFile(f"The file's key is longer than {KEY_LIMIT_BYTES} bytes. Give it a shorter one.")
        parts = upload.key.split("/")
        folders = ["/".join([*parts[:depth], OPTIONS_NAME]) for depth in range(len(parts) - 1, 0, -1)]
        for key in [f"{upload.key}.{OPTIONS_NAME}", *folders]:
            if (text := self._read(upload.bucket, key, OPTIONS_LIMIT_BYTES + 1)) is not None:
                if len(text) > OPTIONS_LIMIT_BYTES:
                    raise BadFile(f"{key} is larger than {OPTIONS_LIMIT_BYTES >> 10} KB.")
                try:
                    return load_options(text.removeprefix(codecs.BOM_UTF8))
                except BadFile as error:
                    raise BadFile(f"{key}: {error}") from None
        return Options()

    def _read_status(self, upload: Upload) -> UploadStatus:
        text = self._read(upload.bucket, _report_key(upload, ".json"))
        with suppress(msgspec.DecodeError):
            if (status := msgspec.json.decode(text or b"", type=UploadStatus)).version == upload.version:
                return status
        if text is not None:
            # An earlier upload's report would be taken for this one's. The bucket keeps it as a version.
            self._s3.delete_object(Bucket=upload.bucket, Key=_report_key(upload, ".report.csv"))
        return UploadStatus(file=upload.key, version=upload.version)

    def _read(self, bucket: str, key: str, most: int | None = None) -> bytes | None:
        try:
            body = self._s3.get_object(Bucket=bucket, Key=key)["Body"]
        except self._s3.exceptions.NoSuchKey:
            # Rule: a 404 counts only if the listing agrees.
            # Otherwise a file would be applied without its options, even if they ask for a dry run.
            # Test: test_an_object_that_a_new_bucket_cannot_read_yet_is_waited_for[options.json]
            self._confirm_absent(bucket, key)
            return None
        with closing(body):
            return body.read(most)

    def _confirm_absent(self, bucket: str, key: str) -> None:
        listed = self._s3.list_objects_v2(Bucket=bucket, Prefix=key, MaxKeys=1).get("Contents", ())
        if any(entry["Key"] == key for entry in listed):
            raise NotReadableYet(f"S3 lists {key}, but cannot read it yet. It is tried again until it can.")

    def _write_status(self, upload: Upload, status: UploadStatus) -> None:
        body = msgspec.json.format(msgspec.json.encode(status)) + b"\n"
        key = _report_key(upload, ".json")
        self._s3.put_object(Bucket=upload.bucket, Key=key, Body=body, ContentType="application/json")
        fields = {"file": upload.key, "counts": status.counts}
        if status.status == "done":
            log(self._world, "INFO", "file_done", **fields)
        elif status.status != "running":
            self._telemetry.alert(f"file_{status.status}", FAILED_FILES_METRIC, **fields)

    def _write_report(self, upload: Upload, result: Result, mark_replayed: bool) -> str:
        text = io.StringIO(newline="")
        result.write_report(text, mark_replayed=mark_replayed)
        key, body = _report_key(upload, ".report.csv"), text.getvalue().encode()
        self._s3.put_object(Bucket=upload.bucket, Key=key, Body=body, ContentType="text/csv; charset=utf-8")
        return key


def _report_key(upload: Upload, ending: str) -> str:
    return f"{REPORTS_FOLDER}/{upload.key.encode()[:KEY_LIMIT_BYTES].decode(errors='ignore')}{ending}"


def _notifications_in(body: str) -> list[_S3Record] | None:
    """S3's notifications in the body of a message, or None if the body is not an event of S3."""
    try:
        found = msgspec.json.decode(body, type=_Notifications)
    except (msgspec.DecodeError, RecursionError):
        return None
    found = found.failed or found
    return found.records if found.records or found.event == "s3:TestEvent" else None
