"""A consistent copy of a store that may be in use."""

import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from inturn.core.errors import InvalidValue
from inturn.embedded import database


def backup(path: str, target: str) -> None:
    """Copy the store as of one commit. `target` appears only once it is whole."""
    if not os.path.exists(path):
        raise InvalidValue(f"there is no store at {path}")
    for taken in filter(os.path.lexists, (target, f"{target}-wal")):
        raise InvalidValue(f"{taken} exists already; name a new file")
    with (
        closing(database.connect(path)) as source,
        database.explained(target),
        tempfile.TemporaryDirectory(prefix=".inturn-", dir=Path(target).parent) as folder,
    ):
        partial = os.path.join(folder, "partial.db")
        with closing(sqlite3.connect(partial, isolation_level=None)) as copy:
            source.execute(f"PRAGMA busy_timeout={database.BUSY_SECONDS * 1000}")
            source.backup(copy)
            # With a WAL, a full disk would show only in the checkpoint at closing, which reports nothing.
            copy.execute("PRAGMA journal_mode=DELETE")
            copy.execute("DELETE FROM runners")  # nobody runs the copy
        os.replace(partial, target)
