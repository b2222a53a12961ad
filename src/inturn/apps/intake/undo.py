"""`undo_file`. The work is in `reversal.py`, which is imported late, as the readers are in `apply.py`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from inturn.apps.intake.apply import Progress
from inturn.apps.intake.options import Options
from inturn.apps.intake.result import Result
from inturn.apps.intake.vocabulary import Vocabulary

if TYPE_CHECKING:
    from inturn import System
    from inturn.apps.intake.readers.choose import InputFile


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
    from inturn.apps.intake.reversal import undo

    with opened(vocabulary, file, options or Options(), name) as source:
        return undo(system, source, progress)
