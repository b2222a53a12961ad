"""The two public functions. They import their work late, since a Lambda that only runs handlers needs none of it."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from inturn.apps.intake.apply import Progress, book
from inturn.apps.intake.options import Options
from inturn.apps.intake.result import Result
from inturn.apps.intake.vocabulary import Vocabulary

if TYPE_CHECKING:
    from inturn import System
    from inturn.apps.intake.readers.choose import InputFile


def apply_file(
    system: System,
    vocabulary: Vocabulary,
    file: InputFile,
    options: Options | None = None,
    *,
    name: str | None = None,
    progress: Progress | None = None,
    should_stop: Callable[[], bool] | None = None,
) -> Result:
    """Check a whole file, then apply its rows in order.

    Running it again is safe, and finishes a run that was interrupted.

    Args:
        system: An open store whose app includes `ACTORS` and the vocabulary's actors.
        vocabulary: `LEDGER` or `STOCK`.
        file: A path or a binary file: CSV, JSON, JSON Lines, xlsx, xls or ods.
        options: How to read and apply it.
        name: The name from which rows without ids get theirs. By default, the last part of the path.
        progress: Called as `progress(done, total)` while rows settle.
        should_stop: Called between waves. If it returns true, the run ends with `Result.stopped` set.

    Returns:
        The outcome of every row.

    Raises:
        BadFile: The file or the options are wrong, or the file raises questions. Nothing has been applied.

    Example:
        result = apply_file(system, LEDGER, "march.csv", Options(skip_invalid=True))
        print(result.counts())
    """
    from inturn.apps.intake.admit import admit
    from inturn.apps.intake.plan import opened

    with opened(vocabulary, file, options or Options(), name) as source:
        admitted = admit(system, source)
    return book(system, admitted, progress, should_stop)


def undo_file(
    system: System,
    vocabulary: Vocabulary,
    file: InputFile,
    options: Options | None = None,
    *,
    name: str | None = None,
    progress: Progress | None = None,
) -> Result:
    """Take back what a file has applied: the opposite of each such row, last first. History keeps both.

    Running it again is safe. It takes no row back twice, and tries again those whose opposite was refused.
    Afterward the file, or a corrected one, can be applied anew.

    Args:
        system: An open store whose app includes `ACTORS` and the vocabulary's actors.
        vocabulary: `LEDGER` or `STOCK`.
        file: The file as it was applied.
        options: Those with which it was applied, and `dry_run`. Without any, the store's memory of them is used.
        name: As for `apply_file`.
        progress: Called as `progress(done, total)` while rows settle.

    Returns:
        For each row the outcome of its opposite. A row that this file has not applied is "skipped".

    Raises:
        BadFile: The store does not know this file with these options. Nothing has been changed.

    Example:
        undo_file(system, LEDGER, "march.csv")
    """
    from inturn.apps.intake.plan import opened
    from inturn.apps.intake.undo import undo

    with opened(vocabulary, file, options or Options(), name) as source:
        return undo(system, source, progress)
