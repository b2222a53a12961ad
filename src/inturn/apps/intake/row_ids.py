"""Message ids for the rows of a file that has no id column.

A row's id is a hash of the batch name and of the row's values. So a second run of the file sends the same
ids, even if the rows were sorted or saved in another format, and the store applies none of them twice.

Stores hold these ids and digests. If a formula here changed, every applied file would count as new.
"""

from __future__ import annotations

import struct
import zlib
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from hashlib import blake2b
from itertools import accumulate, chain, islice, repeat
from typing import TYPE_CHECKING

from inturn.apps.intake.packed import PackedStrings
from inturn.apps.intake.vocabulary import Effect

if TYPE_CHECKING:
    from inturn.apps.intake.rows import Rows

MARK_BYTES = 6
# What a file's record keeps of a row: hashes of its values without the date, of its time, its id and its key.
MARK = struct.Struct(f"<{MARK_BYTES}sI6sH")
MARK_TIMES = 4_294_967_291  # a mark has its row's time modulo this
_CHUNK_ROWS = 250
_UNDATED_ROWS = 100  # a file without dates is first compared by a sample of about this many
_LETTERS = {Effect.CREDIT: "c", Effect.DEBIT: "d", Effect.TRANSFER: "t", Effect.COUNT: "n"}


def short_hash(text: str) -> str:
    return blake2b(text.encode(), digest_size=16).hexdigest()


def record_id(name: str, rows_digest: str) -> str:
    """The id of the record that rows without ids have under this name."""
    return short_hash(f"{name} {rows_digest}")


def attempt_id(id: str, attempt: int) -> str:
    """The id of a later try of a row. See `attempts.py`."""
    return f"{short_hash(id)}-try{attempt}" if attempt else id


def make_ids(rows: Rows, batch: str) -> tuple[PackedStrings, str]:
    """Make the rows' ids, and a digest of all the rows.

    Returns:
        An id for each row, or "" for one that is not to be applied. Equal rows are told apart by a suffix:
        the second gets "-1", the third "-2". Then the digest, which is a sum of hashes, so that it depends
        neither on the rows' order nor on the batch name.
    """
    salt, digest = _salt(batch), 0

    def ids() -> Iterator[str]:
        nonlocal digest
        seen: dict[int, int] = {}
        for values in _values(rows):
            if not values:
                yield ""
                continue
            number = _number(values)
            digest += number
            before = seen[number] = seen.get(number, -1) + 1
            id = blake2b(salt + values, digest_size=16).hexdigest()
            yield f"{id}-{before}" if before else id

    texts, made = PackedStrings(), ids()
    while chunk := list(islice(made, _CHUNK_ROWS)):
        texts.extend(chunk)
    return texts, f"{digest % 2**128:032x}"


def digests_by_day(rows: Rows) -> tuple[dict[int, int], str]:
    """For each day a digest of its rows' values, and a digest of all rows with their own ids.

    Neither depends on the rows' order. The days add up to the digest of `make_ids`.
    """
    days: dict[int, int] = {}
    with_ids = 0
    for values, day, id in zip(_values(rows), rows.days, rows.ids, strict=True):
        if values:
            number = _number(values)
            days[day] = days.get(day, 0) + number
            with_ids += number * _number(id.encode())
    return days, f"{with_ids:x}"


def ids_under(rows: Rows, wanted: Sequence[int], batch: str, *, undated: bool = False) -> dict[int, str]:
    """The ids that the `wanted` rows would have under this name, if the file had no ids, or no dates either."""
    found, salt, chosen, seen = {}, _salt(batch), set(wanted), Counter[bytes]()
    amounts = {Decimal(rows.amounts[row]) for row in wanted}  # so that `seen` stays small
    for row, values in enumerate(_values(rows, undated) if wanted else ()):
        if values and Decimal(rows.amounts[row]) in amounts:
            if row in chosen:
                end = f"-{seen[values]}" if seen[values] else ""
                found[row] = blake2b(salt + values, digest_size=16).hexdigest() + end
            seen[values] += 1
    return found


def marks(rows: Rows, wanted: Iterable[int]) -> Iterator[tuple[bytes, int, bytes, int]]:
    """The parts of `MARK` for each `wanted` row."""
    for row in wanted:
        amount, key = rows.amounts[row], rows.keys[row]
        amount = amount.rstrip("0").rstrip(".") if "." in amount else amount
        values = f"{_LETTERS[rows.effects[row]]} {amount} {len(key)} {key} {rows.targets[row]}"
        yield (
            blake2b(values.encode(), digest_size=MARK_BYTES).digest(),
            rows.times[row] % MARK_TIMES,
            blake2b(rows.ids[row].encode(), digest_size=6).digest(),
            zlib.crc32(key.encode()) & 0xFFFF,
        )


def sample_rows(rows: Rows) -> list[int]:
    """The rows at both ends of a file, where exports overlap, and some from between."""
    found = array("i", rows.to_apply())
    step = len(found) // _UNDATED_ROWS + 1
    ends = _UNDATED_ROWS // 4
    return sorted({*found[:ends], *found[::step], *found[-ends:]})


def is_extension(rows: Rows, digest: str) -> bool:
    """Whether the rows with this digest are the first rows of this file, or the last ones."""
    numbers = [_number(values) for values in _values(rows) if values]
    sums = chain(accumulate(numbers), accumulate(reversed(numbers)))
    return int(digest, 16) in (each % 2**128 for each in sums)


def _number(values: bytes) -> int:
    return int.from_bytes(blake2b(values, digest_size=16).digest())


def _salt(batch: str) -> bytes:
    return blake2b(batch.encode(), digest_size=16, person=b"inturn batch 1").digest()


def _values(rows: Rows, undated: bool = False) -> Iterator[bytes]:
    """Each row's values in one fixed spelling, so that 5.50 equals 5.5. Empty for a row that is not applied."""
    times = repeat(0) if undated else rows.times
    columns = zip(rows.statuses, rows.effects, rows.keys, rows.targets, rows.amounts, times, strict=False)
    for status, effect, key, target, amount, time in islice(columns, rows.in_file):
        if "." in amount:
            amount = amount.rstrip("0").rstrip(".")
        yield b"" if status else f"{_LETTERS[effect]} {amount} {time} {len(key)} {key} {target}".encode()
