"""Finding a project's files from any of its folders, so that a command in a subfolder makes no second store."""

import os
import sys
from pathlib import Path
from typing import NamedTuple

from inturn import InvalidValue

DEFAULT_STORE = "inturn.db"


class Configured(NamedTuple):
    """What a project's settings say for a command on a store.

    Attributes:
        store: The store's URL, if they name one. A path is valid from the current folder.
        app: The App as `MODULE:APP`, if they name one.
        folder: Where the settings are, from the current folder. That App is imported from there.
    """

    store: str | None = None
    app: str | None = None
    folder: Path = Path()

    def default_store(self) -> str:
        """For a command that is given none. With no `inturn.db` here or above, it is one beside the settings."""
        return self.store or str(find_upwards(DEFAULT_STORE) or self.folder / DEFAULT_STORE)


def find_upwards(name: str) -> Path | None:
    """The nearest file with this name, in the current folder or above, as a path from the current folder.

    Args:
        name: The file's name.

    Raises:
        InvalidValue: It is above, and belongs to another user, who could use it to run code or to read what is sent.
    """
    if os.path.lexists(name):
        return Path(name)
    for levels, folder in enumerate(Path.cwd().parents, 1):
        # Rule: a project's files are looked for in parent folders.
        # Test: test_a_command_in_a_subfolder_uses_the_projects_store
        if os.path.lexists(path := folder / name):
            if sys.platform != "win32" and path.lstat().st_uid not in (0, os.getuid()):
                raise InvalidValue(
                    f"{path} belongs to another user. If you mean to use it, run this in {folder}"
                )
            return Path(*[os.pardir] * levels, name)
    return None


def import_from(folder: Path) -> None:
    """Have modules looked for in a folder before the current one.

    Args:
        folder: That of the project's settings.
    """
    if folder != Path():
        sys.path[:0] = str(folder.resolve()), os.getcwd()
