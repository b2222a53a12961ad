"""A trial import of the App from the zip's files, in an interpreter that sees nothing else of this machine."""

import importlib.metadata
import json
import os
import platform
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from inturn.deploy.options import HOST_PYTHON, BadOption, DeployOptions
from inturn.deploy.sources import Sources

_SECONDS = 300
# What Python and the AWS SDK need, and what a function has in some form too.
_KEPT_VARIABLES = (
    "PATH",
    "HOME",
    "USERPROFILE",
    "SYSTEMROOT",
    "TMP",
    "TEMP",
    "LANG",
    "LC_",
    "LD_",
    "AWS_",
    "INTURN_",
)

# A library that is compiled for the target cannot be loaded here. This machine's copy stands in for it.
_PROGRAM = """
import importlib.machinery, json, pkgutil, sys
tree, targets, compiled, host_path = json.loads(sys.argv[1])
class StandIn:
    def find_spec(name, path=None, target=None):
        return importlib.machinery.PathFinder.find_spec(name, host_path) if name in compiled else None
sys.meta_path.insert(0, StandIn)
sys.path.insert(0, tree)
try:
    for target in targets:
        pkgutil.resolve_name(target)
except BaseException as error:
    module = error.name if isinstance(error, ModuleNotFoundError) else None
    file = error.filename if isinstance(error, OSError) else None
    facts = [f"{type(error).__name__}: {error}", module, file and str(file)]
else:
    facts = None
with open(sys.argv[2], "w", encoding="utf-8") as result:
    json.dump(facts, result)
import os
os._exit(0)  # the App may have started threads
"""


class _Failure(NamedTuple):
    text: str
    module: str | None = None
    file: str | None = None


def try_import(tree: Path, options: DeployOptions, sources: Sources) -> list[str]:
    """Raise BadOption if the App does not import from `tree`. Return warnings where that cannot be told."""
    targets = [options.app, *([options.http] if isinstance(options.http, str) else [])]
    machine = {"aarch64": "arm64"}.get(platform.machine(), platform.machine())
    is_native = (sys.platform, machine, HOST_PYTHON) == ("linux", options.arch, options.python)
    compiled = [] if is_native else _compiled_modules(tree)
    on_lambda = {
        name: value
        for name, value in os.environ.items()
        if name.upper().startswith(_KEPT_VARIABLES) or name in options.secrets
    }
    failure = _run(tree, targets, compiled, on_lambda | options.env)
    if failure is None:
        return []
    if _run(tree, targets, compiled, dict(os.environ)) is None:
        return [
            f"The App imports with this machine's environment variables, but not with the stack's ({failure.text}). "
            "Give the variable with --env, or under secrets."
        ]
    is_missing = failure.file or (failure.module and failure.module.partition(".")[0] not in compiled)
    if not is_missing and (not is_native or failure.text.startswith("Timeout")):
        # This machine is not the target, so the cause may be the trial and not the zip.
        return [f"The App could not be imported from the zip on this machine ({failure.text})."]
    raise BadOption(
        f"The App imports here, but would not on Lambda: {failure.text.replace(str(tree), '/var/task')}\n"
        + _advice(failure, tree, sources)
    )


def _run(tree: Path, targets: list[str], compiled: list[str], env: dict[str, str]) -> _Failure | None:
    result = tree.with_name("trial.json")
    result.unlink(missing_ok=True)
    arguments = json.dumps([str(tree), targets, compiled, [os.path.abspath(path) for path in sys.path]])
    command = [sys.executable, "-I", "-S", "-B", "-c", _PROGRAM, arguments, str(result)]
    try:
        done = subprocess.run(
            command, cwd=tree, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS
        )
    except subprocess.TimeoutExpired:
        return _Failure(f"Timeout after {_SECONDS} seconds")
    if not result.exists():
        return _Failure(f"Python ended with code {done.returncode}")
    facts = json.loads(result.read_text(encoding="utf-8"))
    return _Failure(*facts) if facts else None


def _compiled_modules(tree: Path) -> list[str]:
    """The top-level modules of the libraries in the zip that hold compiled code."""
    return sorted({path.relative_to(tree).parts[0].partition(".")[0] for path in tree.rglob("*.so")})


def _advice(failure: _Failure, tree: Path, sources: Sources) -> str:
    if failure.text.startswith(importlib.metadata.PackageNotFoundError.__name__):
        return f"It asks for the version of {failure.module}. Add that project, or its folder, to requirements.txt."
    if failure.module:
        parts = failure.module.split(".")
        for folder in (Path(path).absolute() for path in sys.path if not path.endswith("-packages")):
            place = folder.joinpath(*parts)
            if place.is_dir() or place.with_suffix(".py").is_file():
                top = folder / parts[0]
                return f"Give --include {os.path.relpath(top if top.is_dir() else top.with_suffix('.py'))}"
        return "Declare it in requirements.txt or pyproject.toml, or name its folder with --include."
    if failure.file:
        wanted = Path(os.path.normpath(tree / failure.file))
        if not wanted.is_relative_to(tree):
            return "That file is above the folder of your code. Move it into your package."
        relative = wanted.relative_to(tree)
        if any(part.startswith(".") for part in relative.parts[1:]):
            return f"{relative} is hidden, and hidden files stay out of the zip. Rename it."
        for folder in (*sources.roots, Path.cwd()):
            if (folder / relative).exists():
                return f"It reads {relative}. Give --include {os.path.relpath(folder / relative.parts[0])}"
    return "Put what it needs in your package, declare it in requirements.txt, or name it with --include."
