"""Stored messages and receipts as users read them: typed, and with nothing of the engine in them."""

from __future__ import annotations

from datetime import datetime
from typing import Any

from inturn.core.catalog import Catalog
from inturn.core.codec import showable
from inturn.core.errors import Refused
from inturn.core.outcomes import FailureRecord, load_failure, load_refusal
from inturn.core.records import Envelope, ReceiptRecord, Ref, Status, as_datetime


class Sent:
    """A message that was sent, as `system.mail` and `receipt.sends` list it.

    Attributes:
        type: The stored name of the receiver's type.
        key: The receiver's key.
        id: The message's id.
        handler: The name of the handler that it calls.
    """

    __slots__ = ("_catalog", "_message", "handler", "id", "key", "type")

    def __init__(self, catalog: Catalog, message: Envelope) -> None:
        self._catalog, self._message = catalog, message
        self.type, self.key, self.id, self.handler = message.type, message.key, message.id, message.handler

    @property
    def args(self) -> dict[str, Any]:
        """The handler's arguments by name, in their declared types where this code knows them."""
        return self._catalog.arguments(self._message)

    @property
    def sent_at(self) -> datetime:
        """When it was sent, in UTC."""
        return as_datetime(self._message.sent_at)

    @property
    def due(self) -> datetime | None:
        """When it is delivered, if it was delayed."""
        return as_datetime(self._message.due) if self._message.due else None

    @property
    def cause(self) -> Ref | None:
        """The `(type, key, id)` of the message whose turn sent it."""
        return self._message.cause

    def as_dict(self) -> dict[str, Any]:
        """Its fields, ready for `msgspec.json.encode`."""
        names = ("type", "key", "id", "handler", "args", "sent_at", "due")
        fields = {name: getattr(self, name) for name in names}
        fields["args"] = {name: showable(value) for name, value in fields["args"].items()}
        return fields | {"cause": self.cause and self.cause._asdict()}

    def __repr__(self) -> str:
        return f"<{self.type}.{self.handler} to {self.key!r}, id {self.id!r}>"


class Receipt(Sent):
    """A message with what came of it.

    Attributes:
        status: Where it stands, such as "done", "refused" or "dead".
        turn: Which turn of its actor handled it, counted from 1. It is 0 before the turn.
    """

    __slots__ = ("_record", "status", "turn")

    def __init__(self, catalog: Catalog, record: ReceiptRecord) -> None:
        super().__init__(catalog, record.message)
        self._record = record
        self.status: Status = record.status
        self.turn = record.turn

    @property
    def at(self) -> datetime:
        """When it had its turn or, while it waits, when it was sent."""
        return as_datetime(self._record.at or self._message.sent_at)

    @property
    def reply(self) -> Any:
        """What the handler returned, or None unless the status is `done`."""
        return (
            self._catalog.reply(self.type, self.handler, self._record.result)
            if self.status == "done"
            else None
        )

    @property
    def refusal(self) -> Refused | None:
        """What the handler raised to say no, or None unless the status is `refused`."""
        return load_refusal(self._record.result) if self.status == "refused" else None

    @property
    def failure(self) -> FailureRecord | None:
        """A dead or skipped letter's `error`, `traceback` and `attempts`. For a skipped one, see its `original`."""
        return load_failure(self._record.result) if self.status in ("dead", "skipped") else None

    @property
    def sends(self) -> list[Sent]:
        """The messages that its turn sent, timers included."""
        return [Sent(self._catalog, sent) for sent in self._record.sends]

    def as_dict(self) -> dict[str, Any]:
        """Its fields and its outcome, ready for `msgspec.json.encode`."""
        refusal, then = self.refusal, then_sent(self._record)
        return super().as_dict() | {
            "status": self.status,
            "turn": self.turn,
            "at": self.at,
            "reply": showable(self.reply),
            "refusal": refusal and {"code": refusal.code, "details": refusal.details},
            "failure": self.failure,
            "sends": [sent.as_dict() for sent in self.sends],
            "then_sent": then and then[0]._asdict() | {"handler": then[1]},
        }

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}: {self.status}>"


def then_sent(receipt: ReceiptRecord) -> tuple[Ref, str] | None:
    """The `then` message that was told of this message's death, now or before a retry, and its handler."""
    message = receipt.message
    if receipt.status == "dead" and receipt.sends and not message.cron:  # a tick sends only its next one
        return receipt.sends[-1].ref, receipt.sends[-1].handler
    return message.death.then if message.death else None
