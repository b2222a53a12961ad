"""What a store remembers of files: which it has seen, and how far each has got."""

from __future__ import annotations

from hashlib import blake2b
from typing import TYPE_CHECKING

from inturn import Actor, handler
from inturn.apps.intake.errors import BadFile, quoted

if TYPE_CHECKING:
    from inturn import System
    from inturn.apps.intake.plan import Plan

# How long any step of a file may stand still. On AWS, a key whose Lambda crashed waits out a visibility time-out.
WAIT_SECONDS = 300


class FileName(Actor, name="intake.name"):
    """One batch name, and the rows that it last stood for."""

    digest: str = ""

    @handler
    def claim(self, digest: str, amend: bool) -> bool:
        if amend or not self.digest:
            self.digest = digest
        return self.digest == digest


class FileRows(Actor, name="intake.rows"):
    """One set of rows, and the batch name that it first came under."""

    batch: str = ""

    @handler
    def claim(self, batch: str) -> str:
        self.batch = self.batch or batch
        return self.batch


class FileProgress(Actor, name="intake.progress"):
    """One plan, and how many of its rows, in the order of sending, have settled."""

    settled: int = 0

    @handler
    def advance(self, settled: int) -> None:
        self.settled = max(self.settled, settled)


ACTORS: tuple[type[Actor], ...] = (FileName, FileRows, FileProgress)


def admit(system: System, plan: Plan) -> None:
    """Raise `BadFile` if a file without ids may be one that was applied before; else remember it."""
    digest, batch, options = plan.rows_digest, plan.batch, plan.options
    if digest is None or not plan.sequence:
        return
    name_key = f"{plan.vocabulary.name}:{blake2b(batch.encode(), digest_size=16).hexdigest()}"
    rows_key = f"{plan.vocabulary.name}:{digest}"

    def check_rows(first: str) -> None:
        if first not in ("", batch) and options.batch is None:
            raise BadFile(
                f"These rows were applied before, as {quoted(first)}, so nothing was applied now.\n"
                f"If it is the same file, --batch {quoted(first)} finishes or reports that run.\n"
                "If the rows have really happened a second time, give --batch with a new name."
            )

    def check_name(is_free: bool) -> None:
        if not is_free:
            raise BadFile(
                f"{quoted(batch)} was applied before with other rows, so nothing was applied now.\n"
                "If this is that file, corrected or extended, give --amend: only its new rows apply.\n"
                "If all its rows are new, give --batch with a new name."
            )

    known = system.state(FileName, name_key).digest
    if known == digest:
        return
    # Look before claiming, so that a file which is turned away leaves nothing behind.
    check_rows(system.state(FileRows, rows_key).batch)
    check_name(options.amend or not known)
    if not options.dry_run:
        # Each claim is one turn, so of two files that race only one gets through. The name's comes last,
        # since it is what lets a later run straight in.
        check_rows(system.ask(FileRows.claim(rows_key, batch), timeout=WAIT_SECONDS))
        check_name(system.ask(FileName.claim(name_key, digest, options.amend), timeout=WAIT_SECONDS))
