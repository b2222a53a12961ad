"""Of one machine's processes with the same types and other code, the last to open takes the turns.

Otherwise the parent process of a reloader, or an old cell of a notebook, would go on running old handlers.
Each process holds a locked file in a folder, named after its place in line, its code and itself. The operating system
unlocks the file if the process dies. A one-shot command has no file, so it comes before all the others.

An edit may also add a type. So a process joins the line of each running App whose types are all among its own.
"""

import copy
import os
import sys
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from inturn.core import fingerprints
from inturn.core.catalog import Catalog
from inturn.core.ids import digest
from inturn.core.throttles import is_built_in

_TYPES = "types-"  # with the name of a process's file: the list of its types


class Lock(Protocol):
    def release(self) -> None: ...


def try_lock(path: str) -> Lock | None:
    """Lock a file of its own, which is made if it is missing. None if another has the lock.

    Reading the file does not unlock it. A forked child does not hold it, and neither does a process that has died.
    """
    import filelock  # only now, since that takes 30 ms and a process that only sends needs no such lock

    lock = filelock.FileLock(path, blocking=False, thread_local=False, fallback_to_soft=False)
    try:
        # Rule: only one process at a time runs a type.
        # Test: test_a_type_has_one_owner_at_a_time
        lock.acquire()
    except filelock.Timeout:
        return None
    return lock


def _code_of(catalog: Catalog) -> str:
    """A module that a handler imports as it runs may not be loaded yet, so it counts by its file."""
    loaded, imports = fingerprints.of_app(catalog)
    stamps = set()
    for module, importer in set(imports):
        for folder in (
            *map(Path, sys.path),
            *Path(importer).parents[:2],
        ):  # the last two for relative imports
            for ending in (".py", "/__init__.py"):
                with suppress(OSError):
                    stamps.add(zlib.crc32((folder / f"./{module.replace('.', '/')}{ending}").read_bytes()))
    return digest(loaded, *sorted(stamps))


class Succession:
    """One process's place in line. `folder` belongs to one store, and must be writable only by its users."""

    def __init__(self, folder: str, catalog: Catalog, *, is_guest: bool = False) -> None:
        types = sorted(type for type in catalog.types if not is_built_in(type))
        self._folder, self._prefix = folder, f"code-{digest(*types)[:16]}-"
        self._code = _code_of(catalog)
        self._name = ""
        self._lock: Lock | None = None
        self._other_lines: list[Succession] = []
        os.makedirs(folder, 0o700, exist_ok=True)
        # Rule: a one-shot command does not get in line, and so never takes over.
        # Test: test_a_one_shot_command_never_takes_over[file]
        if catalog.is_one_shot:
            return
        for name in self._names():
            self._is_held(name)  # clears away what crashes have left
        # Another process may find the new file before it is locked, and remove it as a dead one's.
        while not (self._lock and os.path.exists(self._path(self._name))):
            self.leave()
            last = next((name.split("-")[2] for name in self._names()), 0)
            self._name = f"{self._prefix}{int(last) + 1:012}-{self._code}-{os.urandom(8).hex()}"
            self._lock = try_lock(self._path(self._name))
        if is_guest:
            return
        with suppress(OSError):  # as on a full disk, where the store must still open
            Path(self._path(_TYPES + self._name)).write_text(" ".join(types), "utf-8")
        # Rule: new code takes the turns also if it has more types.
        # Test: test_so_does_code_that_has_more_types[file]
        for fewer in self._running_parts_of(frozenset(types)):
            part = copy.copy(catalog)
            part.types = {
                type: spec for type, spec in catalog.types.items() if type in fewer or type not in types
            }
            self._other_lines.append(Succession(folder, part, is_guest=True))

    def _running_parts_of(self, types: frozenset[str]) -> set[frozenset[str]]:
        parts = set()
        for file in Path(self._folder).glob(f"{_TYPES}*"):
            with suppress(OSError, UnicodeError):  # its process has just left, or is still writing it
                theirs = frozenset(file.read_text("utf-8").split())
                if theirs and theirs < types and self._is_held(file.name.removeprefix(_TYPES)):
                    parts.add(theirs)
        return parts

    def is_superseded(self) -> bool:
        """Whether the last to open, of the processes that are still there, has other code than this one."""
        for name in self._names():
            if name <= self._name:
                break
            if self._is_held(name):
                return name.split("-")[3] != self._code
        return False

    def leave(self) -> None:
        for line in self._other_lines:
            line.leave()
        if lock := self._lock:
            self._lock = None
            self._remove(self._name, lock)

    def _names(self) -> list[str]:
        """The last in line comes first."""
        try:
            return sorted(
                (name for name in os.listdir(self._folder) if name.startswith(self._prefix)), reverse=True
            )
        except FileNotFoundError:
            return []

    def _is_held(self, name: str) -> bool:
        """Whether a file's process is still there. If not, the file is removed."""
        if lock := try_lock(self._path(name)):
            self._remove(name, lock)
        return lock is None

    def _path(self, name: str) -> str:
        return os.path.join(self._folder, name)

    def _remove(self, name: str, lock: Lock) -> None:
        for file in (_TYPES + name, name):
            with suppress(OSError):  # Windows removes no open file. There, releasing the lock does it
                os.remove(self._path(file))
        lock.release()
