"""A consistent copy of a store that may be in use."""

import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from inturn.core.errors import InvalidValue
from inturn.engines.sqlite import database


def backup(path: str, target: str) -> None:
    """Copy the store as of one commit. `target` appears only once it is complete."""
    if not os.path.exists(path):
        raise InvalidValue(f"there is no store at {path}")
    for taken in filter(os.path.lexists, (target, f"{target}-wal")):
        raise InvalidValue(f"{taken} exists already; name a new file")
    with (
        closing(database.connect(path)) as source,
        database.as_store_errors(target),
        tempfile.TemporaryDirectory(prefix=".inturn-", dir=Path(target).parent) as folder,
    ):
        partial = os.path.join(folder, "partial.db")
        with closing(sqlite3.connect(partial, isolation_level=None)) as copy:
            source.execute(f"PRAGMA busy_timeout={database.BUSY_SECONDS * 1000}")
            source.backup(copy)
            # Leave WAL mode. In it, a full disk would be met only while closing, where SQLite reports no error.
            copy.execute("PRAGMA journal_mode=DELETE")
            copy.execute("DELETE FROM runners")  # no process owns a type in the copy
        os.replace(partial, target)
