"""Export, import, copy and unseal, for any two engines."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import Struct

from inturn.app import is_part_of_store
from inturn.core.errors import InturnError, InvalidValue, StoreError
from inturn.core.moving import Mark, MarkChange, Mover, Progress, not_empty, refusal
from inturn.moving import archive
from inturn.moving.checking import Comparison, Problem, repair_restored
from inturn.moving.inventory import inventory_of


class Transfer(Struct, frozen=True):
    """What an export, an import or a copy has carried.

    Attributes:
        actors: How many states.
        receipts: How many receipts, with the dead letters.
        waiting: How many messages that wait in a mailbox.
        delayed: How many timers and delayed messages.
        digest: The archive's SHA-256, as its last line has it.
        problems: What a check of the source would report as beyond repair. It was carried as it is.
    """

    actors: int
    receipts: int
    waiting: int
    delayed: int
    digest: str
    problems: list[Problem] = []


def export(source: Mover, path: str, seal: bool, progress: Progress) -> Transfer:
    if path in ("", "-"):
        raise InvalidValue("name a file for the archive. It cannot be written to standard output")
    if is_part_of_store(path, source.url):
        raise InvalidValue(f"{path} is a name that the store uses; name another file")
    if os.path.lexists(path):
        raise InvalidValue(f"{path} exists already; name a new file")
    if not os.path.isdir(folder := os.path.dirname(path) or "."):
        raise InvalidValue(f"there is no folder {folder} to put the archive in")
    if (mark := source.mark()).is_importing:
        raise refusal(source.url, mark)
    if seal:
        progress("Sealing", 0, None)
        source.set_mark(MarkChange("sealed"))
    try:
        return _write(source, path, progress)
    except (InturnError, OSError) as error:
        if not seal:
            raise
        raise _stays_sealed(source, error) from error


def _write(source: Mover, path: str, progress: Progress) -> Transfer:
    source.wait_for_hidden_timers(progress)
    with inventory_of(source, progress) as inventory:
        survey, comparison = inventory.survey, Comparison(inventory, source)
        # Rule: a store that changed while it was read is not exported. It could hold a credit without its debit.
        # Test: test_a_stack_that_is_in_use_is_neither_exported_nor_repaired
        if comparison.has_changed or not survey.is_quiet:
            raise StoreError(
                f"{source.url} is in use, so no archive of one moment can be made. Export it when it is idle, "
                "or with --seal, and then run `inturn unseal`"
            )
        if problem := comparison.fatal:
            raise StoreError(
                f"{source.url} cannot be exported. {problem.type} {problem.key!r}: {problem.text}. "
                "`inturn check` lists all such keys"
            )
        # Rule: an export is refused while a delayed message exists that it cannot carry.
        # Receipts have copies of the timers that turns set. But the queue gives only a count, in which a timer that
        # was lost and a caller's delayed message, which has no copy, would make up for each other.
        # Test: test_a_lost_timer_does_not_hide_a_callers_delayed_message_from_an_export
        if survey.hidden_timers:
            raise StoreError(
                f"{source.url} has timers or delayed messages that cannot be read until they are due, which is "
                "within 15 minutes. Run this again then, or export with --seal, which waits for them"
            )
        counts, digest = archive.write(path, survey.info, inventory.archive_lines())
    return _transfer(counts, digest, comparison.report.problems)


def import_(target: Mover, path: str, progress: Progress, *, unseal: bool = False) -> Transfer:
    # Rule: a store that cannot be filled without starting is filled only if that is asked for.
    # Test: test_an_import_does_not_start_a_stack_unasked
    if not (unseal or target.can_fill_sealed):
        raise InvalidValue(
            f"{target.url} would take turns and fire timers at once, and was left as it is. Stop the store that "
            "the archive was made from for good, and add --unseal (unseal=True). To only look, import into a file"
        )
    with _opened(path, progress) as checked:
        checked.is_backup = not unseal
        # It may have gone on since. Whoever restores a backup must not think that it was set back.
        if _is_filled(target, checked):
            raise StoreError(
                f"{target.url} was filled from this archive before, and was left as it is. To go back to the "
                "archive, import it into a new file, or a newly deployed stack"
            )
        target.fill(checked)
    return _transfer(checked.counts, checked.digest, [])


@contextmanager
def _opened(path: str, progress: Progress) -> Iterator[archive.Archive]:
    """An archive that was checked to its end."""
    with open(path, "rb") as file:
        if not file.seekable():
            raise InvalidValue(f"{path} is not a plain file. An archive is checked before it is imported")
        yield archive.Archive(file, path, progress)


def _is_filled(target: Mover, checked: archive.Archive) -> bool:
    """Whether an import of this archive has finished. If not, raise unless the target can take it."""
    mark = target.mark()
    if mark.digest == checked.digest:
        return not mark.is_importing
    # Rule: a store that holds a part of one archive takes no other.
    # Test: test_a_killed_import_into_a_stack_is_finished_only_by_its_own_archive
    if mark.is_importing and mark.info:
        raise StoreError(
            f"{target.url} holds a part of another archive. Finish that import, or destroy the stack with its "
            "data and deploy it again"
        )
    _check_is_free(target, mark)
    return False


def _check_is_free(target: Mover, mark: Mark) -> None:
    # Rule: only an empty store is imported into.
    # Test: test_a_stack_that_is_not_empty_is_not_touched_by_an_import
    if not (mark.is_importing or target.is_empty()):
        raise not_empty(target.url)
    if mark.is_sealed:
        raise refusal(target.url, mark)


def copy(source: Mover, target: Mover, progress: Progress) -> Transfer:
    if is_part_of_store(target.url, source.url):
        raise InvalidValue(f"{source.url} cannot be copied onto itself, or onto one of its side files")
    mark, there = _mark_of_source(source, target), target.mark()
    # Rule: a backup is not copied until it is unsealed, since the copy would fire its timers beside the live store.
    # Test: test_a_backup_takes_no_turn_until_it_is_unsealed[backup]
    if mark.is_backup and not mark.copied_to:
        raise refusal(source.url, mark)
    # This is checked first, so that a mistake in the target does not stop the source.
    may_be_a_repeat = mark.is_sealed and there.digest
    if not may_be_a_repeat:
        _check_is_free(target, there)
    # Rule: a finished copy is not made again. Its target may have been renamed, and be in use.
    # Test: test_a_finished_copy_is_not_made_again_after_its_target_was_renamed
    if mark.is_copied and not there.digest:
        raise refusal(source.url, mark)
    if not mark.is_sealed:
        source.check_can_seal()
    # Rule: the target is marked before the source is sealed, or after an interruption it would open empty.
    # Test: test_a_copy_that_is_interrupted_at_any_step_leaves_no_empty_store_to_use
    if not may_be_a_repeat:
        target.set_mark(MarkChange("importing"))
    progress("Sealing", 0, None)
    # Rule: a copy seals its source before it reads it, or both stores would take the same turns.
    # Test: test_a_source_is_sealed_before_it_is_read
    source.set_mark(MarkChange("sealed"))
    try:
        with tempfile.TemporaryDirectory(prefix="inturn-copy-") as folder:
            exported = _write(source, path := os.path.join(folder, "archive.jsonl"), progress)
            with _opened(path, progress) as checked:
                if not _is_filled(target, checked):
                    _mark_of_source(source, target)  # another copy may have been quicker
                    source.set_mark(MarkChange("sealed", target.url))
                    target.fill(checked)
        source.set_mark(MarkChange("sealed", target.url, is_copied=True))
    except (InturnError, OSError) as error:
        raise _stays_sealed(source, error) from error
    return exported


def _mark_of_source(source: Mover, target: Mover) -> Mark:
    if (mark := source.mark()).is_importing:
        raise refusal(source.url, mark)
    # Rule: a store that was copied is not copied to a second place, since both copies would pay.
    # Test: test_a_killed_copy_leaves_the_target_unusable_until_it_is_run_again
    if mark.copied_to not in ("", target.url):
        raise refusal(source.url, mark)
    return mark


def unseal(store: Mover, progress: Progress) -> bool:
    mark = store.mark()
    # Rule: a store that is half imported cannot be unsealed.
    # Test: test_a_killed_copy_leaves_the_target_unusable_until_it_is_run_again
    if mark.is_importing and mark.digest:
        raise refusal(store.url, mark)
    # Rule: what the queues of a restored store held is sent again before it opens.
    # Test: test_after_a_restore_each_call_is_paid_once
    if mark.needs_repair:
        repair_restored(store, progress)
    if mark.stage != "open":
        store.set_mark(MarkChange("open"))
    return mark.stage != "open"


def _stays_sealed(source: Mover, error: Exception) -> StoreError:
    return StoreError(
        f"{error}\n{source.url} is whole, and stays sealed. To give up the move: inturn unseal --store {source.url}"
    )


def _transfer(counts: archive.Counts, digest: str, problems: list[Problem]) -> Transfer:
    return Transfer(counts.actors, counts.receipts, counts.waiting, counts.delayed, digest, problems)
