"""The zip that the stack's functions run: the user's code, what it depends on, and the installed inturn."""

import importlib.metadata
import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

import inturn
from inturn.deploy import needs
from inturn.deploy.install import install
from inturn.deploy.options import HOST_PYTHON, BadOption, DeployError, DeployOptions
from inturn.deploy.sources import Sources, find_sources
from inturn.deploy.trial import try_import

UNZIPPED_LIMIT_BYTES = 250 * 1024 * 1024


def build_zip(target: Path, options: DeployOptions, *, reads_files: bool) -> list[str]:
    """Write the zip. The same sources, installed versions and options give the same bytes.

    Returns:
        Warnings about what the code may need and the zip does not hold.

    Raises:
        BadOption: The App would not import from the zip. Nothing is written.
        DeployError: A dependency cannot be installed for the target, or the zip is too large.
    """
    targets = [options.app, *([options.http] if isinstance(options.http, str) else [])]
    sources = find_sources(*(target.partition(":")[0] for target in targets))
    imported = [module.partition(".")[0] for module in sources.imports | sources.later_imports]
    wanted = [*needs.libraries(options, reads_files=reads_files, imported=imported), *sources.requirements]
    with tempfile.TemporaryDirectory(prefix="inturn-zip-") as scratch:
        tree, built = Path(scratch, "tree").resolve(), Path(scratch, "code.zip")
        local = install(tree, wanted, options.requirements or sources.declared_in, options)
        _copy(Path(inturn.__file__).parent, tree, local)
        for part in needs.parts_left_out(options):
            shutil.rmtree(tree / "inturn" / part, ignore_errors=True)
        for module in [tree / "inturn/__main__.py", *tree.glob("inturn/apps/*/command*.py")]:
            module.unlink()  # these belong to `cli`, which no zip has
        _write_version(tree)
        for path in dict.fromkeys(Path(os.path.abspath(path)) for path in [*sources.paths, *options.include]):
            _copy(path, tree, local)
        _check_imports(sources, tree, options)
        warnings = list(_maybe_missing(sources, tree))
        if options.python == HOST_PYTHON:
            _compile(tree)
        _write(tree, built)
        # After the zip is written, since importing the App may make files.
        warnings += try_import(tree, options, sources) if sources.paths else []
        shutil.move(built, target)
    return warnings


def _copy(source: Path, tree: Path, replaceable: set[str]) -> None:
    """Copy a module, a package or data into `tree`.

    `replaceable` are the names that local requirements brought. With `-e .` the App itself is one of them.
    """
    destination = tree / source.name
    taken = any((tree / f"{source.name.removesuffix('.py')}{ending}").exists() for ending in ("", ".py"))
    # Folders without an __init__.py are parts of one namespace package, and belong together.
    shares = all(path.is_dir() and not (path / "__init__.py").exists() for path in (source, destination))
    if taken and not shares and source.name not in replaceable:
        raise BadOption(f"{source} has the name of something else in the zip. Rename it.")

    def left_out(folder: str, names: list[str]) -> list[str]:
        # Hidden files often hold secrets or a virtual environment. A library that is already installed for
        # the target stays, since this machine's copy of it may be compiled for another.
        there = destination / Path(folder).relative_to(source)
        is_installed = shares and "site-packages" in source.parts
        return [
            name
            for name in names
            if name.startswith(".")
            or name == "__pycache__"
            or (is_installed and (there / name / "__init__.py").exists())
        ]

    try:
        if source.is_dir():
            shutil.copytree(source, destination, ignore=left_out, dirs_exist_ok=True)
        else:
            shutil.copy(source, destination)
    except OSError as error:
        raise BadOption(f"{source} cannot be put in the zip: {error}") from error


def _write_version(tree: Path) -> None:
    """inturn is copied and not installed, but its HTTP function reads its version from the metadata."""
    version = importlib.metadata.version("inturn")
    (folder := tree / f"inturn-{version}.dist-info").mkdir(exist_ok=True)
    (folder / "METADATA").write_bytes(f"Metadata-Version: 2.1\nName: inturn\nVersion: {version}\n".encode())


def _top_level(tree: Path) -> set[str]:
    return {path.name.partition(".")[0] for path in tree.iterdir() if path.suffix != ".dist-info"}


def _check_imports(sources: Sources, tree: Path, options: DeployOptions) -> None:
    present = _top_level(tree)
    tooling = tuple(f"inturn.{part.replace('/', '.')}." for part in needs.parts_left_out(options))
    for module, importer in sources.imports.items():
        if f"{module}.".startswith(tooling):
            raise BadOption(
                f"{importer} imports {module}, which is not deployed. "
                "Keep the actors and the App in a module that does without it."
            )
        if module.partition(".")[0] not in present:
            raise BadOption(
                f"{importer} imports {module.partition('.')[0]}, which would be missing on Lambda. "
                "Declare it in requirements.txt or pyproject.toml, or name its folder with --include."
            )


def _maybe_missing(sources: Sources, tree: Path) -> Iterator[str]:
    """What the code can use here and the zip lacks. Handlers may never need it, so it does not stop the build."""
    named = _top_level(tree) | {"__main__"}
    for module, importer in sources.later_imports.items():
        if (top := module.partition(".")[0]) not in named and importlib.util.find_spec(top):
            named.add(top)
            yield (
                f"{importer} may import {top}, which is not in the zip. If a handler needs it, declare it in "
                "requirements.txt or pyproject.toml, or name its folder with --include."
            )
    for path, reader in sources.data.items():
        if not (tree / path.name).exists():
            yield (
                f"{reader} names {path.name}, which is not in the zip. "
                f"If a handler reads it, give --include {os.path.relpath(path)}"
            )


def _compile(tree: Path) -> None:
    """Lambda cannot keep bytecode, so without this every cold start would compile boto3 again."""
    # A file that does not compile stays as it is: packages ship templates and samples that end in .py.
    flags = ["-qq", "-f", "--invalidation-mode", "checked-hash", "-s", str(tree), "-p", "/var/task"]
    subprocess.run(
        [sys.executable, "-S", "-P", "-m", "compileall", *flags, tree],
        env={name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        | {"PYTHONHASHSEED": "0"},
        capture_output=True,
    )


def _write(tree: Path, target: Path) -> None:
    files = {path.relative_to(tree).as_posix(): path for path in tree.rglob("*") if path.is_file()}
    size = sum(path.stat().st_size for path in files.values())
    if size > UNZIPPED_LIMIT_BYTES:
        raise DeployError(
            f"The code and its dependencies take {size >> 20} MB, and Lambda allows "
            f"{UNZIPPED_LIMIT_BYTES >> 20} MB. Give --requirements a file with only what the handlers need."
        )
    with zipfile.ZipFile(target, "w") as archive:
        for name, path in sorted(files.items()):
            entry = zipfile.ZipInfo(name)
            entry.create_system = 3
            entry.external_attr = (0o100755 if path.stat().st_mode & 0o100 else 0o100644) << 16
            method = zipfile.ZIP_STORED if path.suffix == ".gz" else zipfile.ZIP_DEFLATED
            archive.writestr(entry, path.read_bytes(), method)
