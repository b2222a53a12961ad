"""What a store remembers of each file: its bytes, its options, and its rows per day.

One *application* is one set of rows with one set of ids. Its `FileRecord` says how it was read and whether it
was undone. `FileIndex` finds the records that have to do with a new file. What became of a single row is not
kept here: `attempts.py` reads that from receipts.
"""

from __future__ import annotations

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date
from functools import cached_property
from hashlib import blake2b
from typing import TYPE_CHECKING, Literal

import msgspec

from inturn import Actor, StoreError, handler
from inturn.apps.intake.options import Options
from inturn.apps.intake.row_ids import digests_by_day, marks_without_dates, sample_rows, short_hash

if TYPE_CHECKING:
    from inturn import System
    from inturn.apps.intake.plan import Plan

# How long a run waits without any progress. It is long because on AWS, after a Lambda has crashed, its keys
# are blocked until the queue's visibility timeout ends.
WAIT_SECONDS = 300
# These keep an actor's state small. Past them, the oldest are forgotten.
MOST_LISTED = 2_000
MOST_DAYS = 3_000
_MOST_OTHERS_BYTES = 60_000
MOST_UNDATED = 10  # without dates every file is a neighbour, so only the latest are compared


class Listed(msgspec.Struct, frozen=True, array_like=True):
    """A record in an index, with enough to tell without reading it that it has none of a file's rows."""

    id: str
    first_day: int = 0
    last_day: int = 0
    keys: int = 0  # one bit for each key, chosen by a hash of it


class Application(msgspec.Struct, frozen=True, kw_only=True):
    format: Literal[1] = 1
    name: str  # the batch name
    options: str  # as JSON
    rows_digest: str  # of the rows' values, also if they have ids
    has_ids: bool
    day_digests: dict[int, str]  # only for rows with ids, which cannot be looked up by their values
    earlier_digest: str  # of the rows that had this name before
    # For each row, 1 + the attempt that another file had applied when this one came, or 0. Compressed. It is
    # empty if there is no such row, and None if there are too many to keep. `ids_digest` fixes the rows' order.
    others: bytes | None
    ids_digest: str
    sample: bytes = b""  # `marks_without_dates` of some rows

    def given_options(self) -> Options:
        return msgspec.json.decode(self.options, type=Options)


class FileRecord(Actor, name="intake.file", erasable=False):
    """One application of a file."""

    __web__ = "inturn.apps.intake.web:Files"

    application: Application | None = None
    status: Literal["", "started", "finished", "undone"] = ""
    applied: dict[
        int, int
    ] = {}  # by day, the rows that it has applied. Until it has finished, all that it may.
    retry_to: int = 0  # the attempt up to which a stopped `--retry-refused` goes on

    @property
    def is_live(self) -> bool:
        return self.status in ("started", "finished")

    @handler
    def claim(self, application: Application, applied: dict[int, int]) -> bool:
        """Record the application unless it is live. Replies whether this was the first claim."""
        if self.is_live:
            return False
        self.application, self.applied, self.status = application, applied, "started"
        return True

    @handler
    def set_options(self, options: str) -> None:
        if self.application:
            self.application = msgspec.structs.replace(self.application, options=options)

    @handler
    def stop_retry(self, retry_to: int) -> None:
        self.retry_to = retry_to

    @handler
    def finish(self, applied: dict[int, int], is_undone: bool) -> None:
        self.applied, self.retry_to = applied, 0
        self.status = "undone" if is_undone else "finished"


class FileIndex(Actor, name="intake.index", erasable=False):
    """The records that share something, such as their bytes, their name or a month."""

    __web__ = "inturn.apps.intake.web:Files"

    listed: list[Listed] = []

    @handler
    def add(self, entries: list[Listed]) -> None:
        self.listed = list(dict.fromkeys([*self.listed, *entries]))[-MOST_LISTED:]


class Memory:
    """The store's memory, as it concerns one plan. Make it before any row of the plan is skipped or added."""

    def __init__(self, system: System, plan: Plan) -> None:
        self._system, self._plan = system, plan
        rows = plan.rows
        self.has_ids = plan.rows_digest is None
        self.day_digests: dict[int, int] = {}
        if plan.rows_digest is None:
            self.day_digests, identity = digests_by_day(rows)
            self.rows_digest = f"{sum(self.day_digests.values()) % 2**128:032x}"
        else:
            self.rows_digest, identity = plan.rows_digest, f"{plan.batch} {plan.rows_digest}"
        self.id = short_hash(identity)
        self.key = f"{plan.vocabulary.name}:{self.id}"
        self.record = system.state(FileRecord, self.key)
        self.days = Counter(map(rows.days.__getitem__, plan.sequence))
        keys = 0
        for key in map(rows.keys.__getitem__, plan.sequence):
            if (keys := keys | 1 << zlib.crc32(key.encode()) % 48) == 2**48 - 1:
                break
        self.listed = Listed(self.id, min(self.days, default=0), max(self.days, default=0), keys)

    def index_key(self, kind: str, text: str = "") -> str:
        return index_key(self._plan.vocabulary.name, kind, text)

    def records(self, kind: str, text: str) -> list[FileRecord]:
        """The other live records in one index, oldest first."""
        return self._live(self._system.state(FileIndex, self.index_key(kind, text)).listed)

    def neighbours(self) -> list[tuple[Listed, FileRecord]]:
        """The other live records that may have rows on the same days and keys."""
        own = self.listed
        found = {
            each.id: each
            for month in self._months
            for each in self._system.state(FileIndex, self.index_key("month", month)).listed
            if each.keys & own.keys and each.first_day <= own.last_day and own.first_day <= each.last_day
        }
        found.pop(self.id, None)
        latest = [*found.values()][0 if own.last_day else -MOST_UNDATED :]
        return [(found[record.key.partition(":")[2]], record) for record in self._live(latest)]

    def dated_otherwise(self) -> list[FileRecord]:
        """The latest live records that may have the same keys, and have dates only if this file has none."""
        index = self._system.state(
            FileIndex, self.index_key("month", "none" if self.listed.last_day else "any")
        )
        return self._live([each for each in index.listed if each.keys & self.listed.keys][-MOST_UNDATED:])

    def _live(self, listed: Iterable[Listed]) -> list[FileRecord]:
        others = (each for each in listed if each.id != self.id)
        return [
            record
            for record in read_records(self._system, self._plan.vocabulary.name, others)
            if record.is_live
        ]

    @cached_property
    def _months(self) -> list[str]:
        return sorted({date.fromordinal(day).isoformat()[:7] for day in self.days if day}) or ["none"]

    @property
    def _attempts_key(self) -> str:
        # Rows with their own ids can come again in any file, and other rows only under the same name.
        return self.index_key("attempts", "" if self.has_ids else self._plan.batch)

    def has_attempts(self) -> bool:
        """Whether one of these rows may have been retried or undone. If not, no time is spent on looking."""
        return bool(self._system.state(FileIndex, self._attempts_key).listed)

    def note_attempts(self) -> None:
        """Call this before a retry or an undo is sent."""
        self.add({self._attempts_key: [Listed("yes")]})

    def claim(self, others: bytes, earlier_digest: str) -> bool:
        """Record this application. Returns whether no other run has done so before."""
        plan, rows = self._plan, self._plan.rows
        options = msgspec.json.encode(remembered(plan.options)).decode()
        indexes = [("content", plan.content), ("content", self.rows_digest), ("name", plan.batch)]
        indexes += [("month", month) for month in self._months]
        indexes += [("month", "any")] if self.listed.last_day else []
        # The indexes come first. An entry whose record is missing is harmless, but not the other way round.
        self.add({self.index_key(*each): [self.listed] for each in indexes})
        if self.record.is_live and self.record.application:
            old, new = self.record.application.given_options(), plan.options
            if (new.opening_balance and not old.opening_balance) or new.overlap not in (None, old.overlap):
                self._system.ask(FileRecord.set_options(self.key, options), timeout=WAIT_SECONDS)
            return False
        packed = zlib.compress(others) if any(others) else b""
        application = Application(
            name=plan.batch,
            options=options,
            rows_digest=self.rows_digest,
            has_ids=self.has_ids,
            day_digests={
                day: f"{self.day_digests[day] % 2**48:x}" for day in sorted(self.day_digests)[-MOST_DAYS:]
            },
            earlier_digest=earlier_digest,
            others=packed if len(packed) <= _MOST_OTHERS_BYTES else None,
            ids_digest=self.ids_digest(),
            sample=b"".join(marks_without_dates(rows, sample_rows(rows))),
        )
        applied = self._by_day(row for row in rows.to_apply() if row >= len(others) or not others[row])
        return self._system.ask(FileRecord.claim(self.key, application, applied), timeout=WAIT_SECONDS)

    def finish(self, applied_rows: Iterable[int], *, is_undone: bool = False) -> None:
        """Record which rows this application has in effect."""
        applied, record = self._by_day(applied_rows), self._system.state(FileRecord, self.key)
        if (record.applied, record.status, record.retry_to) != (
            applied,
            "undone" if is_undone else "finished",
            0,
        ):
            self._system.ask(FileRecord.finish(self.key, applied, is_undone), timeout=WAIT_SECONDS)

    def others(self) -> bytes | None:
        """`Application.others`, unpacked. None if it is not known for the rows in this order."""
        application = self._system.state(FileRecord, self.key).application
        if application is None or application.others == b"":
            return b""
        if application.others is None or application.ids_digest != self.ids_digest():
            return None
        return zlib.decompress(application.others)

    def ids_digest(self) -> str:
        rows = self._plan.rows
        with memoryview(rows.ids.data) as data:
            return blake2b(data[: rows.ids.bounds[rows.in_file]], digest_size=16).hexdigest()

    def _by_day(self, rows: Iterable[int]) -> dict[int, int]:
        days, in_file = self._plan.rows.days, self._plan.rows.in_file
        return dict(sorted(Counter(days[row] for row in rows if row < in_file).items())[-MOST_DAYS:])

    def is_recorded(self, rows_digest: str) -> bool:
        """Whether these rows have a record under this plan's name."""
        key = record_key(self._plan, self._plan.batch, rows_digest)
        return bool(self._system.state(FileRecord, key).status)

    def add(self, entries: dict[str, list[Listed]]) -> None:
        """Add entries to the indexes with these keys."""
        wave = [(short_hash(repr(listed)), FileIndex.add(key, listed)) for key, listed in entries.items()]
        for answer in self._system.run_waves([wave], timeout=WAIT_SECONDS):
            if answer.status == "failed":
                raise StoreError(f"the file could not be recorded, so no row was sent: {answer.reason}")


def record_key(plan: Plan, name: str, rows_digest: str) -> str:
    """The key of the record that rows without ids have under this name."""
    return f"{plan.vocabulary.name}:{short_hash(f'{name} {rows_digest}')}"


def index_key(vocabulary: str, kind: str, text: str) -> str:
    return f"{vocabulary}:{kind}:{short_hash(text) if kind in ('name', 'attempts') else text}"


def read_records(system: System, vocabulary: str, listed: Iterable[Listed]) -> Iterator[FileRecord]:
    records = (system.state(FileRecord, f"{vocabulary}:{each.id}") for each in listed)
    return (record for record in records if record.application)


def remembered(options: Options) -> Options:
    """The options without those that concern only one run."""
    return msgspec.structs.replace(options, dry_run=False, amend=False, retry_refused=False)
