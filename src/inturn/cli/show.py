"""How the operator's commands put receipts, times and logs into words."""

from __future__ import annotations

import json
import logging
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from inturn import InvalidValue, NotUnderstood
from inturn.cli.output import as_text, plain, print_json
from inturn.toolkit import Ref, actor_spec, encode, sees_waiting_mail

if TYPE_CHECKING:
    from inturn import Receipt, Sent, System, Workflow

NAME_YOUR_APP = "Name your own app with --app MODULE:APP"
_LONGEST_VALUE = 120
_DEEPEST_INDENT = 20


def unknown_message(system: System, type: str, key: str, id: str) -> InvalidValue:
    unseen = "" if sees_waiting_mail(system) else ". A message that is still in the queue cannot be seen"
    return InvalidValue(f"nothing is known of {Ref(type, key, id)}{unseen}")


def known_type(system: System, type: str, key: str) -> str:
    """`type`, unless neither the app nor the store knows it, as after a typing mistake."""
    try:
        actor_spec(system, type)
    except NotUnderstood as error:
        actor = system.describe(type, key)
        if not (actor.turns or actor.why_waiting):
            raise InvalidValue(f"{error}. {NAME_YOUR_APP}") from None
    return type


def as_json(value: object) -> str:
    return encode(value).decode()


def clip(text: str) -> str:
    return text if len(text) <= _LONGEST_VALUE else f"{text[: _LONGEST_VALUE - 3]}..."


def call(sent: Sent) -> str:
    arguments = ", ".join(f"{name}={as_json(value)}" for name, value in sent.args.items())
    return f"{sent.handler}({clip(arguments)})"


def outcome(receipt: Receipt) -> str:
    if receipt.status == "done":
        return "done" if receipt.reply is None else f"done: {clip(as_json(receipt.reply))}"
    if receipt.refusal:
        return f"refused: {clip(str(receipt.refusal))}"
    if receipt.status == "dead" and receipt.failure:
        return f"dead: {clip(receipt.failure.error)}"
    if receipt.failure and receipt.failure.original:
        return f"skipped, after {clip(receipt.failure.original.error)}"
    if receipt.status == "waiting" and receipt.due:
        return f"waiting, due at {as_text(receipt.due)}"
    return receipt.status


def run(state: Workflow) -> list[str]:
    """Where a workflow's run stands. A user's field may hide a property, so the class is asked."""
    from inturn import Workflow

    journal = state.journal
    started_at, since, unread = (
        vars(Workflow)[name].fget(state) for name in ("started_at", "waiting_since", "unread")
    )
    standing = {
        "new": "has not started",
        "running": f"waits for {state.waiting_for}",
        "failed": "has failed, and waits for an operator to retry or skip its dead letter",
        "done": "is done",
        "refused": f"was refused as {journal.refusal}",
    }
    lines = [f"The run {standing[journal.status]}."]
    if started_at:
        waited = f", and has waited since {as_text(since)}" if since else ""
        lines.append(f"It started at {as_text(started_at)}{waited}.")
    if unread:
        lines.append(f"Signals that it ended without reading: {clip(', '.join(unread))}")
    elif journal.signals:
        names = ", ".join(signal.name for signal in journal.signals)
        lines.append(f"Signals that came early and are kept: {clip(names)}")
    if journal.cancel == "requested" and not journal.has_ended:
        lines.append("A cancel waits for its next sleep or wait for a signal.")
    elif journal.cancel and not journal.has_ended:
        lines.append("It was cancelled, and may be undoing its work.")
    return lines


def indent(depth: int) -> str:
    """A chain may be a thousand deep, so past a point the depth is a number."""
    return "  " * min(depth, _DEEPEST_INDENT) + (f"({depth}) " if depth > _DEEPEST_INDENT else "")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    for unit, length in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds:.1f} s"


def print_array(values: Iterable[object]) -> None:
    """Print a JSON array as its values come, one a line."""
    before = "["
    for value in values:
        sys.stdout.write(before)
        print_json(value)
        before = ","
    print("[]" if before == "[" else "]")


class _Lines(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self._last_traceback = ""

    def format(self, record: logging.LogRecord) -> str:
        at, text = as_text(datetime.fromtimestamp(record.created, UTC)), record.getMessage()
        traceback = self.formatException(record.exc_info) if record.exc_info else ""
        if self._as_json:
            return json.dumps(
                {"at": at, "level": record.levelname, "text": text, "traceback": traceback or None}
            )
        is_repeat, self._last_traceback = traceback == self._last_traceback, traceback
        if traceback and is_repeat:
            traceback = "The same traceback again."
        # The indent keeps a line of a user's text from passing for an entry.
        lines = [f"{at} {record.levelname} {text}", *(f"  {line}" for line in traceback.splitlines())]
        return "\n".join(map(plain, lines))


@contextmanager
def logging_to_stderr(as_json: bool) -> Iterator[None]:
    log, handler = logging.getLogger("inturn"), logging.StreamHandler()
    handler.setFormatter(_Lines(as_json))
    level, propagate = log.level, log.propagate
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
        log.propagate = propagate


@contextmanager
def without_warnings() -> Iterator[None]:
    def is_error(record: logging.LogRecord) -> bool:
        return record.levelno > logging.WARNING

    log = logging.getLogger("inturn")
    log.addFilter(is_error)
    try:
        yield
    finally:
        log.removeFilter(is_error)
