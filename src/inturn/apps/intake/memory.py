"""What a store remembers of files.

One *application* is one set of rows with one set of ids. Its `FileRecord` says how it was read, how far it has come,
and whether it was undone. `FileIndex` finds the records that have to do with a new file. What became of a single
row is not kept here: `attempts.py` reads that from receipts.

An *old file* was applied in format 1. It left only its name and the digest of its rows, in `former_records.py`.
The *upgrade* is when the store first admitted a file in format 3.
"""

from __future__ import annotations

import zlib
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping
from datetime import date
from decimal import Decimal
from hashlib import blake2b
from itertools import islice, starmap
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import msgspec

from inturn import Actor, Message, StoreError, handler
from inturn.apps.intake.errors import BadFile
from inturn.apps.intake.former_records import FileName, FileProgress, FileRows
from inturn.apps.intake.options import Options
from inturn.apps.intake.questions import Choice
from inturn.apps.intake.row_ids import MARK, marks, record_id, short_hash
from inturn.toolkit import cached

if TYPE_CHECKING:
    from inturn import System
    from inturn.apps.intake.plan import Plan

# How long a run waits without any progress. It is long because on AWS, after a Lambda has crashed, its keys
# are blocked until the queue's visibility timeout ends.
WAIT_SECONDS = 300
# These keep messages and states small. Past them, the oldest are forgotten.
MOST_LISTED = 2_000
MOST_DAYS = 3_000
MOST_UNDATED = 10  # without dates every file is a neighbour, so only the latest are compared
MOST_MARKED = 100_000
_PAGE_ROWS = 2_500
_MOST_DAY_DIGESTS = 800
_MOST_OTHERS_BYTES = 20_000
_MOST_OPTIONS_BYTES = 16_000
_MOST_PLANS = 4


class Listed(msgspec.Struct, frozen=True, array_like=True):
    """A record in an index, with enough to tell without reading it that it has none of a file's rows."""

    id: str
    first_day: int = 0
    last_day: int = 0
    keys: int = 0  # one bit for each key, chosen by a hash of it


class Application(msgspec.Struct, frozen=True, kw_only=True):
    format: Literal[1] = 1
    name: str  # the batch name
    options: str = ""  # as JSON
    rows_digest: str
    has_ids: bool = False
    earlier_digest: str = ""  # equal to `rows_digest` for an old file
    # For each row, 1 + the attempt that another file had applied when this one came, or 0. Compressed. It is
    # empty if there is no such row, and None if there are too many to keep. `ids_digest` fixes the rows' order.
    others: bytes | None = b""
    ids_digest: str = ""
    # How its rows can be recognised. `marked` of its `size` valid rows are in the index's pages. Format 2 has no
    # pages, but the first part of some rows' marks. If pages do not cover rows with ids, each day has a digest.
    lines: int = 0  # all rows, valid or not
    size: int = 0
    marked: int = 0
    sample: bytes = b""
    day_digests: dict[int, str] = {}

    @property
    def is_old(self) -> bool:
        return self.earlier_digest == self.rows_digest

    def given_options(self) -> Options:
        return msgspec.json.decode(self.options or "{}", type=Options)

    def reading(self) -> tuple[str, Options, str]:
        """The arguments of `File.read_as`."""
        return self.name, self.given_options(), self.rows_digest

    def flags(self) -> str:
        return Choice("", msgspec.to_builtins(self.given_options())).flags() or "no flags"

    def opening(self) -> tuple[bool, Decimal | None]:
        options = self.given_options()
        return options.opening_balance, options.opening


class FileRecord(Actor, name="intake.file", erasable=False):
    """One application of a file."""

    __web__ = "inturn.apps.intake.web:Files"

    application: Application | None = None
    status: Literal["", "started", "finished", "undone"] = ""
    is_proposed: bool = False  # a run is about to start it, unless another file takes its name or its rows
    # By day, the rows that it has applied. Until it has finished, all that it may.
    applied: dict[int, int] = {}
    retry_to: int = 0  # the attempt up to which a stopped `--retry-refused` goes on
    # By the digest of a plan, how many of its rows have settled. Sending one again is harmless, so this may lag.
    settled: dict[str, int] = {}

    @property
    def is_live(self) -> bool:
        return self.status in ("started", "finished")

    @handler
    def propose(self, application: Application) -> None:
        if not self.is_live:
            self.application, self.is_proposed = application, True

    @handler
    def withdraw(self) -> None:
        self.is_proposed = False

    @handler
    def claim(self, application: Application | None, applied: dict[int, int]) -> bool:
        """Start this application, or the proposed one, unless it is live. Replies whether this run is the first."""
        if self.is_live:
            return False
        self.application, self.applied = application or self.application, applied
        self.status, self.is_proposed = "started", False
        return True

    @handler
    def set_options(self, options: str) -> None:
        if self.application:
            self.application = msgspec.structs.replace(self.application, options=options)

    @handler
    def advance(self, plan: str, settled: int) -> None:
        settled = max(settled, self.settled.pop(plan, 0))
        self.settled = dict([*self.settled.items(), (plan, settled)][-_MOST_PLANS:])

    @handler
    def stop_retry(self, retry_to: int) -> None:
        self.retry_to = retry_to

    @handler
    def finish(self, applied: dict[int, int], is_undone: bool) -> None:
        self.applied, self.retry_to = applied, 0
        self.status = "undone" if is_undone else "finished"


class FileIndex(Actor, name="intake.index", erasable=False):
    """The records that share something, such as their bytes, their name or a month. Or a page of a file's marks."""

    __web__ = "inturn.apps.intake.web:Files"

    listed: list[Listed] = []
    takes: int = 0
    marks: bytes = b""

    @handler
    def add(self, entries: list[Listed]) -> None:
        self.listed = list(dict.fromkeys([*self.listed, *entries]))[-MOST_LISTED:]

    @handler
    def take(self, entry: Listed, takes: int) -> bool:
        """Add an entry, unless another has been taken since the caller has read `takes`."""
        # Rule: of two files that race for a name or for the same rows, only one gets them.
        # Test: test_of_files_that_race_for_a_name_or_for_rows_one_is_applied
        if self.takes != takes and self.listed[-1:] != [entry]:
            return False
        self.listed = [*(each for each in self.listed if each != entry), entry][-MOST_LISTED:]
        self.takes += 1
        return True

    @handler
    def keep(self, marks: bytes) -> None:
        self.marks = marks


#: The actor types that remember applied files. An App of your own needs them for `apply_file`.
ACTORS: tuple[type[Actor], ...] = (FileName, FileRows, FileProgress, FileRecord, FileIndex)
LACKS_ACTORS = "This app cannot apply files. Add *inturn.apps.intake.ACTORS to its App(...)."


def check_app(system: System) -> None:
    """Raise `BadFile` if the app lacks `ACTORS`. Otherwise a run would fail only after applying rows."""
    if not {*ACTORS} <= {*system.actor_types.values()}:
        raise BadFile(LACKS_ACTORS)


class Earlier(NamedTuple):
    """A file that is in effect."""

    listed: Listed
    application: Application
    applied: Mapping[int, int] = {}


def files_with_bytes(system: System, book: str, content: str) -> list[Application]:
    """How a file with these bytes is applied, or else how it last was."""
    entries = system.state(FileIndex, f"{book}:content:{content}").listed
    records = [record for each in entries if (record := system.state(FileRecord, f"{book}:{each.id}")).status]
    return [
        each.application for each in [r for r in records if r.is_live] or records[-1:] if each.application
    ]


class Memory:
    """The store's memory, as it concerns one plan. Make it before any row of the plan is skipped or added."""

    def __init__(self, system: System, plan: Plan) -> None:
        self._system, self._plan, self._book = system, plan, plan.vocabulary.name
        self.id, self._key = plan.record_id, f"{self._book}:{plan.record_id}"
        self.record = system.state(FileRecord, self._key)
        self._indexes: dict[str, FileIndex] = {}  # each as it was first read
        self._days = set(map(plan.rows.days.__getitem__, plan.order))
        keys = 0
        for key in map(plan.rows.keys.__getitem__, plan.order):
            if (keys := keys | 1 << zlib.crc32(key.encode()) % 48) == 2**48 - 1:
                break
        self.listed = Listed(self.id, min(self._days, default=0), max(self._days, default=0), keys)

    # Reading

    @cached
    def own(self) -> Earlier | None:
        """This very application, if a run has begun it."""
        plan, record = self._plan, self.record
        if record.status:
            return Earlier(self.listed, record.application) if record.is_live and record.application else None
        if not plan.has_ids:
            return next((each for each in self._old_files if each.listed.id == self.id), None)
        old = Application(name=plan.batch, rows_digest=plan.rows_digest, has_ids=True)
        return Earlier(self.listed, old) if self.settled(plan.digest()) else None

    def with_bytes(self) -> list[Earlier]:
        return self._live(self._index("content", self._plan.content).listed)

    def with_rows(self) -> list[Earlier]:
        digest = self._plan.rows_digest
        old = [each for each in self._old_files if each.application.rows_digest == digest]
        return old + self._live(self._index("content", digest).listed)

    def with_name(self, most: int = MOST_LISTED) -> list[Earlier]:
        old = [each for each in self._old_files if each.application.name == self._plan.batch]
        return old + self._live(self._index("name", self._plan.batch).listed[-most:])

    def neighbours(self, *, any_key: bool = False) -> list[Earlier]:
        """The files that may have rows on the same days and keys. Without dates, any day may be the same."""
        own, wanted = self.listed, -1 if any_key else self.listed.keys

        def under(months: Iterable[str]) -> list[Listed]:
            entries = {each.id: each for month in months for each in self._index("month", month).listed}
            return [each for each in entries.values() if each.keys & wanted and each.id != self.id]

        dated = under(self._months if own.last_day else ["any"])
        if own.last_day:
            dated = [
                each for each in dated if each.first_day <= own.last_day and own.first_day <= each.last_day
            ]
        is_all = own.last_day and not any_key
        return self._live([*under(["none"])[-MOST_UNDATED:], *(dated if is_all else dated[-MOST_UNDATED:])])

    def marks_of(self, other: Earlier) -> Iterator[tuple[bytes, int, bytes, int]]:
        for page in range(-(-other.application.marked // _PAGE_ROWS)):
            key = self._index_key("marks", f"{other.listed.id}:{page}")
            yield from MARK.iter_unpack(self._system.state(FileIndex, key).marks)

    @cached
    def upgrade(self) -> str:
        """The time of the upgrade, or "" if the store has no old files. That is found out once, and noted."""
        system, prefix, key = self._system, f"{self._book}:", self._index_key("upgrade")
        if noted := system.state(FileIndex, key).listed:
            return noted[0].id

        def is_old(name: str, digest: str) -> bool:
            application = system.state(FileRecord, prefix + record_id(name, digest)).application
            return application is None or application.is_old

        named = (
            (each.batch, each.key.removeprefix(prefix)) for each in system.states(FileRows, prefix=prefix)
        )
        has_old = any(name and is_old(name, digest) for name, digest in named) or (
            # A file with ids left nothing but its progress.
            any(system.keys(FileProgress, prefix=prefix)) and not any(system.keys(FileRecord, prefix=prefix))
        )
        # Another run may have noted it, and made a record, meanwhile.
        noted = system.state(FileIndex, key).listed
        return noted[0].id if noted else system.now.isoformat() if has_old else ""

    def has_attempts(self) -> bool:
        """Whether one of these rows may have been retried or undone. If not, no time is spent on looking."""
        return bool(self._system.state(FileIndex, self._attempts_key).listed)

    def settled(self, plan_digest: str) -> int:
        former = self._system.state(FileProgress, f"{self._book}:{plan_digest}").settled
        return max(former, self.record.settled.get(plan_digest, 0))

    def others(self) -> bytes | None:
        """`Application.others`, unpacked. None if it is not known for the rows in this order."""
        application = self._system.state(FileRecord, self._key).application
        if application is None or application.others == b"":
            return b""
        if application.others is None or application.ids_digest != self.ids_digest():
            return None
        return zlib.decompress(application.others)

    def ids_digest(self) -> str:
        rows = self._plan.rows
        with memoryview(rows.ids.data) as data:
            return blake2b(data[: rows.ids.bounds[rows.in_file]], digest_size=16).hexdigest()

    def is_undone(self) -> bool:
        return self._system.state(FileRecord, self._key).status == "undone"

    @cached
    def _old_files(self) -> list[Earlier]:
        """The files with this plan's name or rows that have no record."""
        plan, prefix, state = self._plan, f"{self._book}:", self._system.state
        pairs = {
            (plan.batch, state(FileName, prefix + short_hash(plan.batch)).digest): None,
            (state(FileRows, prefix + plan.rows_digest).batch, plan.rows_digest): None,
        }
        return [
            Earlier(Listed(id), Application(name=name, rows_digest=digest, earlier_digest=digest))
            for name, digest in pairs
            if name and digest and not state(FileRecord, prefix + (id := record_id(name, digest))).status
        ]

    def _live(self, listed: Iterable[Listed]) -> list[Earlier]:
        others = (each for each in listed if each.id != self.id)
        records = ((each, self._system.state(FileRecord, f"{self._book}:{each.id}")) for each in others)
        return [
            Earlier(each, record.application, record.applied)
            for each, record in records
            if record.application and (record.is_live or record.is_proposed)
        ]

    def _index_key(self, kind: str, text: str = "") -> str:
        return f"{self._book}:{kind}:{short_hash(text) if kind in ('name', 'attempts') else text}"

    def _index(self, kind: str, text: str) -> FileIndex:
        if (key := self._index_key(kind, text)) not in self._indexes:
            self._indexes[key] = self._system.state(FileIndex, key)
        return self._indexes[key]

    @cached
    def _months(self) -> list[str]:
        return sorted({date.fromordinal(day).isoformat()[:7] for day in self._days if day}) or ["none"]

    @property
    def _attempts_key(self) -> str:
        # Rows with their own ids can come again in any file, and other rows only under the same name.
        return self._index_key("attempts", "" if self._plan.has_ids else self._plan.batch)

    # Writing

    def note_upgrade(self) -> None:
        """Call this before anything else is recorded of a file."""
        if not self._index("upgrade", "").listed:
            self._add([FileIndex.add(self._index_key("upgrade"), [Listed(self.upgrade)])])

    def note_attempts(self) -> None:
        """Call this before a retry or an undo is sent."""
        self._add([FileIndex.add(self._attempts_key, [Listed("yes")])])

    def start(self, others: bytes, left_out: Container[int] = ()) -> bool | None:
        """Record this application. `others` is as in `Application`, and `left_out` has rows that are not sent.

        Returns:
            Whether no other run has done so before. None if another file has just taken its name or its rows.
        """
        plan, rows, answers = self._plan, self._plan.rows, self._plan.answers
        if self.record.is_live and self.record.application:
            if answers.overlap not in (None, self.record.application.given_options().overlap):
                self._ask(FileRecord.set_options(self._key, answers.remembered))
            return False
        size, packed = rows.statuses[: rows.in_file].count(""), zlib.compress(others) if any(others) else b""
        days = sorted(plan.day_digests)[-_MOST_DAY_DIGESTS:] if size > MOST_MARKED else []
        application = Application(
            name=plan.batch,
            options=answers.remembered if len(answers.remembered.encode()) <= _MOST_OPTIONS_BYTES else "",
            rows_digest=plan.rows_digest,
            has_ids=plan.has_ids,
            earlier_digest=plan.rows_digest if self.own else "",
            others=packed if len(packed) <= _MOST_OTHERS_BYTES else None,
            ids_digest=self.ids_digest(),
            lines=rows.in_file,
            size=size,
            marked=min(size, MOST_MARKED),
            day_digests={day: f"{plan.day_digests[day] % 2**48:x}" for day in days},
        )
        self._ask(FileRecord.propose(self._key, application))
        claimed = [("content", plan.rows_digest), ("name", plan.batch)]
        # Rows with ids need no claim, since those already prevent repeats.
        for kind, text in () if plan.has_ids else claimed:
            if not self._ask(
                FileIndex.take(self._index_key(kind, text), self.listed, self._index(kind, text).takes)
            ):
                self._ask(FileRecord.withdraw(self._key))
                return None
        indexes = [("content", plan.content), *(("month", month) for month in self._months)]
        indexes += [("month", "any")] * bool(self.listed.last_day) + claimed * plan.has_ids
        messages = [FileIndex.add(self._index_key(*each), [self.listed]) for each in indexes]
        found = starmap(MARK.pack, marks(rows, islice(rows.to_apply(), application.marked)))
        for number, page in enumerate(iter(lambda: b"".join(islice(found, _PAGE_ROWS)), b"")):
            messages.append(FileIndex.keep(self._index_key("marks", f"{self.id}:{number}"), page))
        # The indexes come first. An entry whose record is not started is harmless, but not the other way round.
        self._add(messages)
        own = (row for row in rows.to_apply() if row >= len(others) or not others[row])
        applied = self._by_day(row for row in own if row not in left_out)
        return bool(self._ask(FileRecord.claim(self._key, None, applied)))

    def advance(self, plan_digest: str, settled: int) -> None:
        self._ask(FileRecord.advance(self._key, plan_digest, settled))

    def stop_retry(self, retry_to: int) -> None:
        self._ask(FileRecord.stop_retry(self._key, retry_to))

    def finish(self, applied_rows: Iterable[int], *, is_undone: bool = False) -> None:
        """Record which rows this application has in effect."""
        applied, record = self._by_day(applied_rows), self._system.state(FileRecord, self._key)
        status = "undone" if is_undone else "finished"
        if record.retry_to or (record.applied, record.status) != (applied, status):
            self._ask(FileRecord.finish(self._key, applied, is_undone))

    def _by_day(self, rows: Iterable[int]) -> dict[int, int]:
        days, in_file = self._plan.rows.days, self._plan.rows.in_file
        return dict(sorted(Counter(days[row] for row in rows if row < in_file).items())[-MOST_DAYS:])

    def _ask(self, message: Message[Any]) -> Any:
        return self._system.ask(message, timeout=WAIT_SECONDS)

    def _add(self, messages: list[Message[Any]]) -> None:
        wave = [(short_hash(repr(msgspec.structs.astuple(each))), each) for each in messages]
        for answer in self._system.run_waves([wave], timeout=WAIT_SECONDS):
            if answer.status == "failed":
                raise StoreError(f"the file could not be recorded, so no row was sent: {answer.reason}")
