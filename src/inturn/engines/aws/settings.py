"""What a stack's template and the code that uses the stack must agree on."""

import os
from collections.abc import Mapping
from typing import Self

import msgspec

from inturn.core.formats import FORMAT

RETENTION_SECONDS = 14 * 24 * 3600
MAX_RECEIVES = 1000
"""Deliveries of one SQS message before it moves to its queue's dead-letter queue."""

ACTOR_TIMEOUT_SECONDS = 60
RELAY_TIMEOUT_SECONDS = 30
INTAKE_TIMEOUT_SECONDS = 900

TYPES_OUTPUT = "Types"
"""The output that lists, with spaces between them, every actor type that was ever deployed to the stack."""

REPORTS_FOLDER = "reports"
FILES_URL_VARIABLE = "INTURN_FILES_URL"
LINK_VARIABLE = "INTURN_LINK"
QUEUES_VARIABLE = "INTURN_QUEUES"
"""Has `NAME=QUEUE,DEAD_QUEUE;` with the names in SQS of each queue that is not in `Settings`."""

METRICS_NAMESPACE = "inturn"
METRICS_DIMENSION = "Stack"
DEAD_LETTERS_METRIC = "DeadLetters"
AWS_ERRORS_METRIC = "AwsErrors"
FAILED_FILES_METRIC = "FailedFiles"

# With Lambda's default, a chain of sends would stop after about 16 hops. inturn has its own limit on hops.
RECURSIVE_LOOP = "Allow"


def visibility_seconds(timeout: int) -> int:
    """How long a queue hides a delivery from others, given the time-out of the function that takes it.

    This is how long a key waits after a crash, so it is far below the six time-outs that AWS advises.
    That advice guards against overlapping deliveries and high receive counts. The engine handles both.
    """
    return timeout + (timeout + 1) // 2


class Settings(msgspec.Struct, frozen=True, kw_only=True, rename="pascal"):
    """Where a stack keeps its things.

    The field `mailbox_url` is the output `MailboxUrl`, and `INTURN_MAILBOX_URL` in the functions.
    """

    format: int = FORMAT
    stack: str
    app: str
    table: str
    mailbox_url: str
    mailbox_dead_url: str
    delay_url: str
    delay_arn: str
    delay_dead_url: str
    schedule_group: str
    scheduler_role_arn: str
    timeout: int = ACTOR_TIMEOUT_SECONDS

    @classmethod
    def from_outputs(cls, outputs: Mapping[str, str]) -> Self:
        """Raises `msgspec.ValidationError` if these are not the outputs of an inturn stack."""
        return msgspec.convert(outputs, cls, strict=False)

    @classmethod
    def from_environment(cls) -> Self:
        return cls.from_outputs({output: os.environ[variable] for output, variable in VARIABLES.items()})


VARIABLES = {field.encode_name: f"INTURN_{field.name.upper()}" for field in msgspec.structs.fields(Settings)}
"""The environment variable that goes with each output."""
