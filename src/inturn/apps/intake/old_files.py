"""Guards against booking again what a format 1 store took from a file.

Such an *old file* left its name and a digest of its rows, but no `FileRecord`: not its bytes, its options or its
days. Read with other options, or under today's rules, its rows get other ids, and nothing can recognise them. So
a file that may hold such rows stops until the user says that they are new.

The *upgrade* is when the store first admitted a file in format 3. Whether it has old files is found out then, once.
"""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING

from inturn.apps.intake.errors import BadFile, KnownFile, quoted
from inturn.apps.intake.memory import FileIndex, FileRecord, Listed, Memory, record_key
from inturn.apps.intake.options import changed
from inturn.apps.intake.plan import Plan
from inturn.apps.intake.row_ids import is_extension
from inturn.apps.intake.seen_files import FileProgress, FileRows, digest_under_name

if TYPE_CHECKING:
    from inturn import System


class OldFiles:
    """A store's old files, as they concern one plan."""

    def __init__(self, system: System, plan: Plan, memory: Memory) -> None:
        self._system, self._plan, self._memory = system, plan, memory
        self._prefix, self._key = f"{plan.vocabulary.name}:", memory.index_key("upgrade")
        # The first entry of this index holds the time of the upgrade, or "" if the store has no old files.
        self._noted = system.state(FileIndex, self._key).listed
        found = "" if self._noted or not self._are_there_any() else system.now.isoformat()
        # Rule: what another run has noted meanwhile counts. Its file, half recorded, looks like an old one.
        # Test: test_a_file_that_is_being_recorded_is_not_taken_for_an_old_one
        if not self._noted:
            self._noted = system.state(FileIndex, self._key).listed
        self._upgrade = self._noted[0].id if self._noted else found

    def note_upgrade(self) -> None:
        """Call this before anything else is recorded of a file."""
        if not self._noted:
            self._memory.add({self._key: [Listed(self._upgrade)]})

    def check(self, done: bytes) -> None:
        """Raise `BadFile` if this file, which the store does not know, may have rows of an old one.

        Args:
            done: For each row, whether it is in effect already under the id that it has now. May be empty.
        """
        if self._upgrade and self._memory.has_ids:
            self._check_ids_are_not_new()
        elif self._upgrade:
            self._check_rows_are_new(done)

    def _check_rows_are_new(self, done: bytes) -> None:
        plan, known = self._plan, digest_under_name(self._system, self._plan)
        # Rule: an old file is amended only by adding rows. Any other change may be its rows, read in another way.
        # Test: test_an_old_file_is_amended_only_by_adding_rows
        if known and self._is_old(plan.batch, known) and not is_extension(plan.rows, known):
            raise BadFile(
                f"--amend: {quoted(plan.batch)} was applied before inturn was upgraded, and this file does not "
                "start or end with the rows that were booked then, so nothing was applied now.\n"
                "To correct that file, take it back with `undo` first. To add rows, apply them as a file of their own."
            )
        # Rule: a row that an old file may have booked stops the run, until `--batch` says that it is new.
        # Test: test_an_old_file_never_books_twice
        if plan.options.batch is None and (found := next(self._doubtful_rows(done), None)):
            raise KnownFile(
                f"Row {found[0] + 1} may have been applied before, so nothing was applied now. Until inturn was "
                f"upgraded, on {self._upgrade[:10]}, the store kept too little of a file to tell, and "
                f"{quoted(found[1])} was in use by then.\n"
                "Compare the rows with what is booked, and take out those that are there.\n"
                f"If the rest are new, give --batch {quoted(plan.batch)}.",
                {"its rows are new": changed(plan.options, {"batch": plan.batch})},
            )

    def _check_ids_are_not_new(self) -> None:
        options, digest = self._plan.options, self._memory.rows_digest
        name = self._system.state(FileRows, self._prefix + digest).batch
        if name and options.batch in (None, name) and self._is_old(name, digest):
            raise KnownFile(
                f"These rows were applied before without ids, as {quoted(name)}, so nothing was applied now.\n"
                "If they have really happened a second time, give --batch with a new name."
            )

    def _are_there_any(self) -> bool:
        system, prefix = self._system, self._prefix
        if not any(system.keys(FileRecord, prefix=prefix)) and any(system.keys(FileProgress, prefix=prefix)):
            return True  # a file with ids left nothing else
        named = (each for each in system.states(FileRows, prefix=prefix) if each.batch)
        return any(self._is_old(each.batch, each.key.removeprefix(prefix)) for each in named)

    def _is_old(self, name: str, digest: str) -> bool:
        """Whether the rows that have this name have no record, or got one only when they came again."""
        application = self._system.state(FileRecord, record_key(self._plan, name, digest)).application
        return application is None or application.earlier_digest == digest

    def _doubtful_rows(self, done: bytes) -> Iterator[tuple[int, str]]:
        """Each row, undated or dated up to the upgrade, for a key that had turns by then. With that key."""
        plan, rows, upgrade = self._plan, self._plan.rows, datetime.fromisoformat(self._upgrade)
        seen = {""}
        for row in rows.to_apply():
            if rows.days[row] > upgrade.toordinal() or (done and done[row]):
                continue
            # Read without its currency or location, the row went to the key that lacks that part.
            plain = plan.vocabulary.key(plan.vocabulary.split_key(rows.keys[row])[0], "")
            for key in (rows.keys[row], rows.targets[row], plain):
                if key not in seen and self._had_turns(plan.message(row).type, key, upgrade):
                    yield row, key
                seen.add(key)

    def _had_turns(self, type: str, key: str, upgrade: datetime) -> bool:
        first = next(self._system.history(type, key), None)
        if first and first.turn == 1:
            return first.at <= upgrade
        return self._system.describe(type, key).turns > 0  # its first turns may have been pruned
