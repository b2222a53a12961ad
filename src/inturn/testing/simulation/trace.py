"""What happened in a run, in words."""

import re
from collections.abc import Callable, Iterable

from inturn.core import ids
from inturn.core.outcomes import load_failure, load_refusal
from inturn.core.records import SECOND, Envelope, ReceiptRecord
from inturn.engines.aws.sqs import wire
from inturn.testing.simulation.loop import START, Loop

_MOST_NAMED = 6
_MADE_ID = re.compile(f"({ids.INTERNAL})?[0-9a-f]{{32}}")


class Trace:
    """Most traces are never read, so a line may be given as a function, which is called only then."""

    def __init__(self, loop: Loop) -> None:
        self._loop = loop
        self.last_fault_at = START
        self._lines: list[tuple[int, str, str, str | Callable[[], str]]] = []

    def note(self, who: str, text: str | Callable[[], str]) -> None:
        self._lines.append((self._loop.now, " ", who, text))

    def fault(self, who: str, text: str) -> None:
        self.last_fault_at = self._loop.now
        self._lines.append((self._loop.now, "!", who, text))

    def lines(self) -> list[str]:
        return [
            f"{(time - START) / SECOND:9.3f} {mark} {who:<10} {text if isinstance(text, str) else text()}"
            for time, mark, who, text in self._lines
        ]


def describe(message: Envelope) -> str:
    id = f"~{message.id[-6:]}" if _MADE_ID.fullmatch(message.id) else message.id
    call = f"{message.type}({message.key!r:.40}).{message.handler} {clip(message.args)} [{clip(id)}]"
    return f"{call} due at {(message.due - START) / SECOND:.3f}" if message.due else call


def describe_all(messages: list[Envelope]) -> str:
    return _some(map(describe, messages[:_MOST_NAMED]), len(messages))


def describe_receipt(receipt: ReceiptRecord) -> str:
    what = describe(receipt.message)
    if not receipt.turn:
        return f"{'parks' if receipt.status == 'waiting' else 'drops'} {what}"
    result = "" if receipt.result == "null" else receipt.result
    if receipt.status == "refused":
        result = load_refusal(result).code
    elif receipt.status in ("dead", "skipped"):
        result = load_failure(result).error
    return f"commits turn {receipt.turn}: {what} -> {receipt.status} {clip(result)}".rstrip()


def describe_body(body: str) -> str:
    try:
        pack = wire.load(body)
    except wire.Unreadable:
        return "an unreadable body"
    if pack.control:
        return f"a control for {pack.type}({pack.key!r:.40})"
    handlers = _some((message.handler for message in pack.messages[:_MOST_NAMED]), len(pack.messages))
    return f"{pack.type}({pack.key!r:.40}): {handlers}"


def _some(names: Iterable[str], count: int) -> str:
    return ", ".join(names) + (f" and {count - _MOST_NAMED} more" if count > _MOST_NAMED else "")


def clip(text: str) -> str:
    """One short line, with nothing in it that a terminal would act on."""
    shown = "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text[:80])
    return shown + "..." * (len(text) > 80)
