"""The archive: JSON Lines, with a header, the lines of each actor, and an end with counts and a digest.

docs/contributing/archive.md describes the format. The names of the records' fields are part of it.
"""

import hashlib
import os
import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from inturn.core import adoption, limits
from inturn.core.errors import InvalidValue
from inturn.core.events import PUBLISHERS
from inturn.core.formats import FORMAT
from inturn.core.ids import INTERNAL
from inturn.core.moving import ActorLine, DelayedLine, Line, Progress, ReceiptLine, StoreInfo, WaitingLine

VERSION = 1
# Far above the largest receipt, even if every character of it is escaped.
LONGEST_LINE_BYTES = 8 * 1024 * limits.KB
_PROGRESS_LINES = 2000
_END = b'{"line":"end"'
_END_IN_ANY_FORM = re.compile(rb'"line"\s*:\s*"end"')
_START = b'{"inturn_archive"'
_KINDS = {ActorLine: "actors", ReceiptLine: "receipts", WaitingLine: "waiting", DelayedLine: "delayed"}


class Counts(Struct, frozen=True):
    actors: int = 0
    receipts: int = 0
    waiting: int = 0
    delayed: int = 0


class _Versions(Struct):
    inturn_archive: int
    format: int  # of the records


class _Header(_Versions):
    info: StoreInfo = msgspec.field(name="origin")


class _End(Struct, tag="end", tag_field="line"):
    counts: Counts
    sha256: str  # of every byte before this line


_encode = msgspec.json.Encoder().encode
_decode_line = msgspec.json.Decoder(Line).decode


def write(path: str, info: StoreInfo, lines: Iterable[Line]) -> tuple[Counts, str]:
    """Write an archive, which appears only once it is complete and on the disk. Return its counts and digest."""
    counted: Counter[str] = Counter()
    descriptor, partial = tempfile.mkstemp(".partial", f".{Path(path).name[:100]}.", Path(path).parent)
    try:
        with open(descriptor, "wb") as file:
            file.write(header := _encode(_Header(VERSION, FORMAT, info)) + b"\n")
            digest = hashlib.sha256(header)
            for line in lines:
                counted[_KINDS[type(line)]] += 1
                file.write(data := _encode(line) + b"\n")
                digest.update(data)
            end = _End(Counts(**counted), digest.hexdigest())
            file.write(_encode(end) + b"\n")
            file.flush()
            os.fsync(file.fileno())
        os.replace(partial, path)
    finally:
        with suppress(FileNotFoundError):
            os.remove(partial)
    return end.counts, end.sha256


class Archive:
    """An open archive. Making one reads it to its end, and raises InvalidValue unless it is whole and unchanged."""

    is_backup = False

    def __init__(self, file: BinaryIO, name: str, progress: Progress) -> None:
        self._file, self._name, self._progress = file, name, progress
        self._size = file.seek(0, os.SEEK_END)
        file.seek(0)
        self.info = self._read_header(file.readline(LONGEST_LINE_BYTES))
        self.counts, self.digest = Counts(), ""
        order, counted, problem = _Order(self.info), Counter[str](), ""
        for number, data in enumerate(self._read("Checking the archive"), 2):
            try:
                order.check(line := _decode_line(data))
                counted[_KINDS[type(line)]] += 1
            except (ValueError, RecursionError) as error:
                problem = problem or f"line {number:,}: {error}"
        # It is told last, because a cut or a wrong digest is the more likely cause.
        if problem or Counts(**counted) != self.counts:
            raise self._altered(problem or "its counts are wrong")
        if not self.info.record:
            record = adoption.from_data(order.types, lambda *pair: pair in order.published)
            self.info = replace(self.info, record=record)

    def lines(self, step: str) -> Iterator[Line]:
        for data in self._read(step):
            try:
                yield _decode_line(data)
            except msgspec.DecodeError:
                raise self._altered("it changed while it was read") from None

    def _read(self, step: str) -> Iterator[bytes]:
        """The lines between the header and the end. Raises at the end if they do not match the digest."""
        file, count, last = self._file, 0, b""
        file.seek(0)
        digest = hashlib.sha256(file.readline(LONGEST_LINE_BYTES))
        while not (data := file.readline(LONGEST_LINE_BYTES)).startswith(_END):
            if len(data) == LONGEST_LINE_BYTES:
                raise self._altered(f"line {count + 2:,} is longer than any record")
            if not data.endswith(b"\n"):
                if _END_IN_ANY_FORM.search(data or last):
                    raise self._altered("another program has rewritten it")
                raise self._cut()
            digest.update(last := data)
            yield data
            if not (count := count + 1) % _PROGRESS_LINES:
                self._progress(step, file.tell(), self._size)
        try:
            end = msgspec.json.decode(data, type=_End)
        except (ValueError, RecursionError):
            raise self._cut() from None
        # Rule: an archive whose bytes do not match its digest is refused.
        # Test: test_a_bad_archive_is_refused_before_anything_is_written
        if end.sha256 != digest.hexdigest() or self.digest not in ("", end.sha256):
            raise self._altered("its digest does not match")
        if file.read(limits.KB).strip():
            raise self._altered("something follows its last line")
        self.counts, self.digest = end.counts, end.sha256
        self._progress(step, self._size, self._size)

    def _read_header(self, data: bytes) -> StoreInfo:
        try:
            versions = msgspec.json.decode(data, type=_Versions)
            # Rule: an archive of a newer release is refused, since this code would drop what it does not know.
            # Test: test_a_bad_archive_is_refused_before_anything_is_written
            if versions.inturn_archive <= VERSION and versions.format <= FORMAT:
                return msgspec.json.decode(data, type=_Header).info
        except (ValueError, RecursionError):
            if data.startswith(_START) and not data.endswith(b"\n"):
                raise self._cut() from None
            if _START in data[:30]:  # as after an editor has put a byte order mark before it
                raise self._altered("its first line is not valid") from None
            raise InvalidValue(
                f"{self._name} is not an archive of `inturn export`. If it is compressed, unpack it first. "
                "If it is a store, use `inturn copy`"
            ) from None
        raise InvalidValue(f"{self._name} was exported by a newer inturn. Upgrade this one")

    def _cut(self) -> InvalidValue:
        return InvalidValue(f"{self._name} is cut short: its last line is missing. Copy or export it again")

    def _altered(self, why: str) -> InvalidValue:
        return InvalidValue(f"{self._name} was changed after its export: {why}. Copy or export it again")


class _Order:
    """Checks what the importers rely on, in case another program has written the archive."""

    def __init__(self, info: StoreInfo) -> None:
        self._last_number = info.last_number
        self._address = ("", "")
        self._turn = self._turns = 0
        # For `adoption.from_data`: the types, and each publisher with each type whose events it has.
        self.types: set[str] = set()
        self.published: set[tuple[str, str]] = set()

    def check(self, line: Line) -> None:
        if isinstance(line, ActorLine):
            return self._enter((line.type, line.key), line.record.turns, is_first=True)
        message = line.receipt.message if isinstance(line, ReceiptLine) else line.message
        if (message.type, message.key) != self._address:
            self._enter((message.type, message.key), 0)
        limits.ID.check_text(message.id)
        digits = message.id.removeprefix(INTERNAL)
        if (
            digits != message.id
            and digits.isdecimal()
            and len(digits) < 19
            and int(digits) > self._last_number
        ):
            raise ValueError(f"the id {message.id} is above the header's last_number")
        if isinstance(line, ReceiptLine) and (turn := line.receipt.turn):
            if not self._turn < turn <= self._turns:
                raise ValueError(f"turn {turn} is out of order")
            self._turn = turn
        return None

    def _enter(self, address: tuple[str, str], turns: int, *, is_first: bool = False) -> None:
        if address < self._address or (is_first and address == self._address):
            raise ValueError("its actor is out of order")
        limits.NAME.check_text(address[0])
        limits.KEY.check_text(address[1])
        self._address, self._turn, self._turns = address, 0, turns
        if is_publisher := address[0].startswith(PUBLISHERS):
            self.published.add((address[0], address[1].partition("/")[0]))
        if is_first or is_publisher:
            self.types.add(address[0])
