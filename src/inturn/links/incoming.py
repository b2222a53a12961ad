"""Turns what other services send into messages: first unwrap the event, then parse or map it."""

import base64
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from itertools import islice
from typing import Any, Literal, TypeVar

import msgspec
from msgspec import Raw, Struct

from inturn.core import ids, limits
from inturn.core.catalog import Catalog
from inturn.core.context import not_a_message
from inturn.core.errors import InvalidValue, NotUnderstood
from inturn.core.handlers import Message

T = TypeVar("T")
MessageWithId = tuple[str, Message[Any]]

REDRIVEN_ATTRIBUTE = "inturn.redriven"

_MAPPED = limits.SENDS._replace(what="what one event is mapped to")
_MALFORMED = (msgspec.MsgspecError, UnicodeError, RecursionError)
_load_exactly = msgspec.json.Decoder(float_hook=Decimal).decode


class Incoming(Struct, frozen=True, kw_only=True):
    """What a link's `map` function gets: one event, without the wrappers of SQS, SNS and EventBridge.

    Attributes:
        id: The same each time the event is delivered: `bus:ID`, `sns:ID` or `sqs:ID`, whichever is
            innermost, or `event:ID` for an event that an inturn app published.
        body: Its text.
        attributes: Its message attributes, with `subject` and `topic` from SNS, and `source`, `detail-type` and
            `time` from EventBridge.
    """

    id: str
    body: str
    attributes: dict[str, str | bytes] = {}

    def json(self) -> Any:
        """The body, decoded. A number with a fraction is an exact Decimal."""
        return _load_exactly(self.body)


MapFunction = Callable[
    [Incoming], Message[Any] | MessageWithId | Iterable[Message[Any] | MessageWithId] | None
]


class JsonMessage(Struct, kw_only=True, forbid_unknown_fields=True):
    """The JSON form of a message.

    Unknown fields are rejected: if a misspelt `id` were ignored, the message could run twice.
    """

    format: Literal[1] = 1
    type: str
    key: str
    handler: str
    args: Raw = Raw(b"{}")
    id: str | None = None

    def message(self, catalog: Catalog) -> Message[Any]:
        try:
            spec = catalog.public_handler(self.type, self.handler)
        except NotUnderstood as error:
            raise InvalidValue(str(error)) from None
        if self.id is not None:
            ids.check_id(self.id)
        return spec.from_json(self.key, bytes(self.args))


def own_message(text: str | bytes, catalog: Catalog) -> Message[Any]:
    """The message whose `to_json` gave this text."""
    form = read(text, JsonMessage)
    if form.id is not None:  # if it were ignored, the message could run twice
        raise InvalidValue(
            "a message has no id of its own: leave `id` out of the JSON, and give it to `send`"
        )
    try:
        spec = catalog.handler(form.type, form.handler)
    except NotUnderstood as error:
        raise InvalidValue(str(error)) from None
    return spec.from_json(form.key, bytes(form.args), is_own=True)


class Redriven(Struct, rename="camel"):
    """What a message was before `redrive` gave it a new SQS id. It travels in the attribute `REDRIVEN_ATTRIBUTE`."""

    message_id: str
    message_attributes: dict[str, dict[str, str]]


class _Attribute(Struct, rename="pascal"):
    type: str
    value: str


class _Notification(Struct, rename="pascal"):
    type: Literal["Notification"]
    topic_arn: str
    message_id: str
    message: str
    subject: str | None = None
    message_attributes: dict[str, _Attribute] = {}


class _BusEvent(Struct, rename="kebab"):
    id: str
    source: str
    detail_type: str
    detail: Raw
    time: str = ""


class _Published(Struct):
    inturn_event: int
    id: str


def unwrap(record: Mapping[str, Any]) -> Incoming:
    """Remove the SQS, SNS and EventBridge wrappers from a record of a Lambda event.

    The innermost id is used, because an outer one changes when the event is sent again.
    """
    sqs_id, given = record["messageId"], record.get("messageAttributes") or {}
    if first := peek(given.get(REDRIVEN_ATTRIBUTE, {}).get("stringValue") or "", Redriven):
        sqs_id, given = first.message_id, first.message_attributes
    id, body = f"sqs:{sqs_id}", record["body"].removeprefix("\ufeff")
    attributes = {
        name: _value(one.get("dataType", ""), one.get("stringValue"), one.get("binaryValue"))
        for name, one in given.items()
    }
    # EventBridge may feed a topic, and a topic may feed a bus by way of a pipe.
    for _ in range(limits.NESTING.most):
        if notification := peek(body, _Notification):
            id, body = f"sns:{notification.message_id}", notification.message.removeprefix("\ufeff")
            for name, one in notification.message_attributes.items():
                attributes[name] = _value(one.type, one.value, one.value)
            attributes |= {"topic": notification.topic_arn, "subject": notification.subject or ""}
        elif event := peek(body, _BusEvent):
            id, body = f"bus:{event.id}", bytes(event.detail).decode()
            attributes |= {"source": event.source, "detail-type": event.detail_type, "time": event.time}
        else:
            break
    if published := peek(body, _Published):
        id = f"event:{published.id}"
    return Incoming(id=id, body=body, attributes=attributes)


def read(body: str | bytes, form: type[T]) -> T:
    """Decode JSON as `form`. Raises `InvalidValue`."""
    try:
        return msgspec.json.decode(body, type=form)
    except _MALFORMED as error:
        raise InvalidValue(f"this is not a call in inturn's JSON form: {error}") from None


def peek(body: str, form: type[T]) -> T | None:
    """Decode JSON as `form`, or return None if it has another shape."""
    try:
        return read(body, form)
    except InvalidValue:
        return None


def to_messages(
    incoming: Incoming, link: str, map: MapFunction | None, catalog: Catalog
) -> list[MessageWithId]:
    """All the messages of one event, each with its id. Raises `InvalidValue` if any of them is invalid."""
    if map is None:
        parsed = read(incoming.body, JsonMessage)
        with_ids = [(parsed.id or incoming.id, parsed.message(catalog))]
    else:
        try:
            with_ids = _mapped(incoming, link, map)
        except (Exception, SystemExit) as error:
            raise InvalidValue(f"the `map` function of link {link} failed: {error!r}") from None
    with_ids = [(ids.checked_id(id), message) for id, message in with_ids]
    for _, message in with_ids:
        if message.type not in catalog.types:
            raise InvalidValue(f"this app has no actor type {message.type!r}; add its class to App(...)")
    return with_ids


def _mapped(incoming: Incoming, link: str, map: MapFunction) -> list[MessageWithId]:
    result: Any = map(incoming)
    if result is None:
        return []
    is_one = isinstance(result, Message) or _has_id(result)
    found = [result] if is_one else list(islice(result, _MAPPED.most + 1))
    _MAPPED.check(len(found))
    with_ids = [one if _has_id(one) else (f"{link}:{incoming.id}:{n}", one) for n, one in enumerate(found)]
    for _, message in with_ids:
        if type(message) is not Message:
            raise not_a_message(message)
    return with_ids


def _has_id(value: object) -> bool:
    return isinstance(value, tuple) and len(value) == 2 and not isinstance(value[0], Message | tuple)


def _value(kind: str, text: str | None, binary: str | None) -> str | bytes:
    if not kind.startswith("Binary"):
        return text or ""
    try:
        return base64.b64decode(binary or "", validate=True)
    except ValueError:
        return binary or ""
