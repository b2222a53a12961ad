"""`--reload`: this command again, in a child process that is replaced whenever a source file changes."""

import importlib.util
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

_POLL_SECONDS = 0.3
_FLAG = "--reload"


def keep_reloading(folder: Path, signals: list[str]) -> None:
    """Return once `signals` has the name of one. A child that has failed starts again after the next edit."""
    command = [sys.executable, *(word for word in sys.orig_argv[1:] if word != _FLAG)]
    seen = _sources(folder)
    while not signals:
        with subprocess.Popen(command) as child:
            before = seen
            try:
                while not signals and (seen := _sources(folder)) == before:
                    time.sleep(_POLL_SECONDS)
            finally:
                # A terminal sends Ctrl-C to the child too, and a second signal would end it at once.
                if not (signals == ["SIGINT"] and os.isatty(0)):
                    child.terminate()
        for path, _ in seen.items() - before.items():
            # Python trusts its compiled copy of a file that was edited within the same second.
            with suppress(OSError):
                os.remove(importlib.util.cache_from_source(path))


def _sources(folder: Path) -> dict[str, int]:
    """When each Python file and inturn.toml was last changed. Hidden folders and installed packages are left out."""
    found = {}
    for place, folders, files in os.walk(folder):
        is_environment = "pyvenv.cfg" in files or "conda-meta" in folders
        folders[:] = (
            name for name in folders if not (is_environment or name[0] == "." or name == "node_modules")
        )
        for name in files:
            if name.endswith(".py") or name == "inturn.toml":
                with suppress(OSError):
                    path = os.path.join(place, name)
                    found[path] = os.stat(path).st_mtime_ns
    return found
