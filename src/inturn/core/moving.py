"""What an engine must provide so that a whole store can be exported, imported, sealed and checked.

An engine only reads and writes. `inturn.moving` decides what is consistent, and what is still owed.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, Protocol

from msgspec import Struct, field
from msgspec.structs import replace

from inturn.core.adoption import Record
from inturn.core.catalog import Catalog
from inturn.core.errors import StoreError
from inturn.core.records import ActorRecord, Envelope, ReceiptRecord, Ref

#: Called as `progress(step, done, total)`. `total` is None while it is not known.
Progress = Callable[[str, int, int | None], object]


class StoreInfo(Struct, frozen=True):
    """What is true of a store as a whole, wherever it is moved."""

    identity: str  # every idempotency key is derived from it
    last_number: int = 0  # no id of the form `inturn:N` that it has ever given out has a higher N
    record: Record = {}  # of the Apps that run it. It is empty in an archive of format 2


class ActorLine(Struct, tag="actor", tag_field="line", forbid_unknown_fields=True, gc=False):
    type: str
    key: str
    record: ActorRecord


class ReceiptLine(Struct, tag="receipt", tag_field="line", forbid_unknown_fields=True, gc=False):
    receipt: ReceiptRecord


class WaitingLine(Struct, tag="waiting", tag_field="line", forbid_unknown_fields=True, gc=False):
    """A message in its actor's mailbox."""

    message: Envelope


class DelayedLine(Struct, tag="delayed", tag_field="line", forbid_unknown_fields=True, gc=False):
    """A message that enters its actor's mailbox when it is due."""

    message: Envelope


Line = ActorLine | ReceiptLine | WaitingLine | DelayedLine


class Vacant(Struct, gc=False):
    """A turn that rightly has no receipt: it was a dead letter that was then retried or skipped."""

    type: str
    key: str
    turn: int


class Stranded(Struct, gc=False):
    """A message that the store has accepted, but that is in no mailbox and among no timers."""

    message: Envelope


class Damage(Struct, gc=False):
    """Something wrong that only the engine can see."""

    type: str
    key: str
    text: str


Fact = Line | Vacant | Stranded | Damage


class Survey(Struct):
    """What an engine knows once it has read a store."""

    info: StoreInfo
    #: Whether no message was on its way when the reading ended, apart from delayed ones.
    is_quiet: bool = True
    #: The actors that had a commit while they were read. Their facts may not fit together.
    changed: set[tuple[str, str]] = set()
    #: The actors that have waiting messages which nothing will run.
    stalled: list[tuple[str, str]] = []
    #: How many queue messages with timers could not be read. Each is for one actor and one due time.
    hidden_timers: int = 0
    #: The due times that those can have.
    hidden_dues: range = range(0)


class Mark(Struct, frozen=True, omit_defaults=True):
    """Where a store stands in a move. A store that was never part of one has the defaults."""

    #: sealing: a seal was begun. importing: records are written or, with no `digest`, a copy has reserved it.
    #: starting: all are written, and turns may have begun.
    stage: Literal["open", "sealing", "sealed", "importing", "starting"] = "open"
    copied_to: str = ""  # the store that a copy of it has begun to fill
    is_copied: bool = False  # whether that copy has finished
    #: The digest and the `StoreInfo` of the archive that it was filled from.
    digest: str = ""
    info: StoreInfo | None = field(default=None, name="origin")
    items_done: int = 0  # how many of the items that it gives are certainly written
    stopped: tuple[str, ...] = ()  # what the engine has switched off, and must switch on again
    is_backup: bool = False  # it is sealed since it is a backup, whose original may still be in use
    needs_repair: bool = False  # it was restored without its queues, so what they held must be sent again

    @property
    def is_importing(self) -> bool:
        return self.stage in ("importing", "starting")

    @property
    def is_sealed(self) -> bool:
        return self.stage in ("sealing", "sealed")


class MarkChange(Struct, frozen=True):
    """How a mark is to change. An engine makes the change to the mark that it finds, which may be newer."""

    stage: Literal["open", "sealed", "importing"]
    copied_to: str = ""  # if it is empty, a store that is sealed keeps what its mark says of a copy
    is_copied: bool = False

    def made_to(self, mark: Mark) -> Mark:
        if self.stage == "sealed" and not self.copied_to:
            return replace(mark, stage="sealed")
        if self.stage == "importing":
            return mark if mark.is_importing else Mark("importing")
        if self.stage == "open":
            mark = replace(mark, is_backup=False, needs_repair=False)
        return replace(mark, stage=self.stage, copied_to=self.copied_to, is_copied=self.is_copied)


def of_backup(mark: Mark) -> Mark:
    """The mark of a backup of a store that has this one."""
    # Rule: a backup is sealed, or a look into it would fire its timers.
    # Test: test_a_backup_takes_no_turn_until_it_is_unsealed[backup]
    if mark.stage == "open":
        return replace(mark, stage="sealed", is_backup=True)
    return mark


class Source(Protocol):
    """An archive that has been checked. Each actor's lines are together, in the order of `Line`."""

    info: StoreInfo
    digest: str
    is_backup: bool  # the store that it was made from may still be in use

    def lines(self, step: str) -> Iterator[Line]:
        """Read it from the start. `step` is shown as its progress."""


def after_import(source: Source) -> Mark:
    """The mark of a store that has just been filled."""
    mark = Mark(digest=source.digest)
    # Rule: an imported store is sealed like any backup, or its timers would fire beside those of the live one.
    # Test: test_an_imported_archive_takes_no_turn_until_it_is_unsealed[file]
    if source.is_backup:
        return of_backup(mark)
    return mark


class Mover(ABC):
    """A whole store of one engine. No handler runs. Trouble with the store is raised as StoreError."""

    url: str
    #: Whether `fill` leaves it as `after_import` says. If not, its turns begin at once.
    can_fill_sealed = False

    @abstractmethod
    def exists(self) -> bool: ...

    @abstractmethod
    def mark(self) -> Mark: ...

    @abstractmethod
    def set_mark(self, change: MarkChange) -> None:
        """Seal it, so that it refuses sends and turns, reserve it for a copy, or open it. Safe to repeat."""

    def check_can_seal(self) -> None:
        """Raise what sealing it would raise now, as far as that can be told without a change."""
        return

    @abstractmethod
    def adopt(self, catalog: Catalog) -> list[str]:
        """Store what `adoption.adopt` makes of the store's record, in one step. Return what it accepted."""

    @abstractmethod
    def is_empty(self) -> bool:
        """Whether it has never accepted a message."""

    @abstractmethod
    def read(self, add: Callable[[Fact], None]) -> Survey:
        """Give every fact to `add`, in any order, except that each actor's waiting messages are in theirs."""

    @abstractmethod
    def fill(self, source: Source) -> None:
        """Import into an empty store, or finish the import of this archive. It is unusable until then."""

    @abstractmethod
    def have_arrived(self, refs: Sequence[Ref]) -> set[Ref]:
        """Those of these messages, which `read` did not find, that have reached their actor since."""

    @abstractmethod
    def repair(self, lost: Sequence[Envelope], stalled: Sequence[tuple[str, str]]) -> None:
        """Deliver lost messages, in order and with their own ids, and make actors of `Survey.stalled` go on."""

    def wait_for_hidden_timers(self, progress: Progress) -> None:
        """If it is sealed, wait until `read` can see every timer. See `Survey.hidden_timers`."""
        return


def refusal(url: str, mark: Mark) -> StoreError:
    """What to raise when a store that is sealed or half imported is used."""
    if mark.is_importing:
        or_free = "" if mark.digest else f", or free it, empty, with `inturn unseal --store {url}`"
        return StoreError(
            f"{url} cannot be used, because an import into it has not finished. Run that import or copy again"
            f"{or_free}"
        )
    if mark.is_backup and not mark.copied_to:
        return StoreError(
            f"{url} is a backup, so it is sealed: it can be read, but takes no messages and no turns. To restore "
            f"it, stop the store that it was made from for good, and run `inturn unseal --store {url}`"
        )
    where = ""
    if mark.copied_to:
        where = f", and was copied to {mark.copied_to}"
        where = where if mark.is_copied else f" for a copy to {mark.copied_to}, which has not finished"
    return StoreError(
        f"{url} is sealed{where}: it takes no messages and no turns. If no copy of it is in use, "
        f"open it again with `inturn unseal --store {url}`"
    )


def not_empty(url: str) -> StoreError:
    return StoreError(
        f"{url} is not empty, and was left as it is. Import into a new file, or a newly deployed stack"
    )
