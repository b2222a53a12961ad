"""A consistent copy of a store that may be in use."""

import os
import tempfile
from contextlib import closing
from pathlib import Path

from inturn.core.errors import InvalidValue
from inturn.embedded import database


def backup(path: str, target: str) -> None:
    """Copy the store as of one commit. `target` appears only once it is whole and on disk."""
    if not os.path.exists(path):
        raise InvalidValue(f"there is no store at {path}")
    if os.path.lexists(target):
        raise InvalidValue(f"{target} exists already; name a new file")
    with (
        closing(database.connect(path)) as source,
        database.explained(target),
        tempfile.TemporaryDirectory(prefix=".inturn-", dir=Path(target).parent) as folder,
    ):
        partial = os.path.join(folder, "partial.db")
        with closing(database.connect(partial)) as copy:
            source.backup(copy)
            copy.execute("DELETE FROM runners")  # nobody runs the copy
        os.replace(partial, target)
