"""A caller's message whose id belongs to another message. It never runs unasked, and never vanishes.

Where an engine sees that as it accepts the message, the caller gets `IdConflict`. Where it sees that only later,
the message gets an id of its own and becomes a dead letter that halts nothing. A retry of that runs it.
"""

from collections.abc import Sequence
from itertools import compress
from types import TracebackType
from typing import Self

from inturn.core import ids
from inturn.core.catalog import Catalog
from inturn.core.endings import conflict_with
from inturn.core.errors import IdConflict
from inturn.core.records import Envelope, ReceiptRecord

_MOST_NAMED = 5


def is_lost(catalog: Catalog, message: Envelope, first: Envelope) -> bool:
    """Whether dropping `message` as a repeat of `first`, which has its id, would lose it with nobody told."""
    if message is first or message.is_asked or message.id.startswith(ids.INTERNAL) or first.erased:
        return False
    return not catalog.same_message(message, first)


def rename(message: Envelope) -> None:
    """Give such a message an id of its own, which is the same each time that it comes."""
    message.origin = ids.digest(*message.ref, "conflict", message.handler, message.args)
    message.id, message.conflict = ids.INTERNAL + message.origin, message.id


class Conflicts:
    """Gathers the conflicts of a bulk send, and raises at its end. So what is sent does not depend on its chunks."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._count = 0
        self._texts: list[str] = []

    def look(self, sent: Sequence[Envelope], known: Sequence[ReceiptRecord | None]) -> None:
        """`known` is what `Engine.submit` gave for the messages `sent`."""
        for message, receipt in compress(zip(sent, known, strict=True), known):
            if receipt and is_lost(self._catalog, message, receipt.message):
                self._count += 1
                if self._count <= _MOST_NAMED:
                    self._texts.append(conflict_with(receipt.message).text)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if not self._count:
            return
        more = f"; and {self._count - _MOST_NAMED:,} more" if self._count > _MOST_NAMED else ""
        text = f"{self._count:,} of the messages changed nothing: {'; '.join(self._texts)}{more}"
        if error is None:
            raise IdConflict(f"{text}. All the others were sent")
        error.add_note(text)
