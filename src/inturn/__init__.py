"""Durable actors: each key has private state and a FIFO mailbox, and handles each message exactly once."""

import importlib
from typing import TYPE_CHECKING

from inturn.app import App
from inturn.core.actor import Actor
from inturn.core.added import Added
from inturn.core.context import Context
from inturn.core.cron import Cron
from inturn.core.errors import (
    DeadLettered,
    DefinitionError,
    Erased,
    IdConflict,
    InturnError,
    InvalidValue,
    LimitExceeded,
    NotUnderstood,
    Refused,
    StoreError,
    Timeout,
)
from inturn.core.handlers import Message, handler
from inturn.core.ids import check_id
from inturn.core.outcomes import FailureRecord, Outcome
from inturn.core.pending import Pending
from inturn.core.retry import Retry
from inturn.core.throttles import RetryAfter, Throttle

if TYPE_CHECKING:
    from inturn.client.asynchronous import AsyncSystem, AsyncTicket
    from inturn.client.system import System
    from inturn.client.ticket import Ticket
    from inturn.client.views import ActorStatus, Answer, Found, Receipt, Sent, StoreStatus
    from inturn.workflows.definition import Workflow
    from inturn.workflows.members import Signal, workflow
    from inturn.workflows.replay import Cancelled
else:
    # These are imported on first use, so that a Lambda starts without the parts that it does not need.
    _MODULES = {
        "ActorStatus": "client.views",
        "Answer": "client.views",
        "AsyncSystem": "client.asynchronous",
        "AsyncTicket": "client.asynchronous",
        "Found": "client.views",
        "Receipt": "client.views",
        "Sent": "client.views",
        "StoreStatus": "client.views",
        "System": "client.system",
        "Ticket": "client.ticket",
        "Cancelled": "workflows.replay",
        "Signal": "workflows.members",
        "Workflow": "workflows.definition",
        "workflow": "workflows.members",
    }

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'inturn' has no attribute {name!r}")
        return getattr(importlib.import_module(f"inturn.{_MODULES[name]}"), name)


__all__ = [
    "Actor",
    "ActorStatus",
    "Added",
    "Answer",
    "App",
    "AsyncSystem",
    "AsyncTicket",
    "Cancelled",
    "Context",
    "Cron",
    "DeadLettered",
    "DefinitionError",
    "Erased",
    "FailureRecord",
    "Found",
    "IdConflict",
    "InturnError",
    "InvalidValue",
    "LimitExceeded",
    "Message",
    "NotUnderstood",
    "Outcome",
    "Pending",
    "Receipt",
    "Refused",
    "Retry",
    "RetryAfter",
    "Sent",
    "Signal",
    "StoreError",
    "StoreStatus",
    "System",
    "Throttle",
    "Ticket",
    "Timeout",
    "Workflow",
    "check_id",
    "handler",
    "workflow",
]
