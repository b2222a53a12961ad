"""Installing the zip's dependencies with uv, for the target and not for this machine."""

import importlib.metadata
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

from uv import find_uv_bin

from inturn.deploy.options import DeployError, DeployOptions


def install(
    tree: Path, requirements: list[str], declared_in: Path | None, options: DeployOptions
) -> set[str]:
    """Install the dependencies in `tree`. Return the top-level names of those that were built from source."""
    wanted, excluded, pinned = (tree.with_name(f"{name}.txt") for name in ("inturn", "excluded", "pinned"))
    wanted.write_text("\n".join(requirements))
    excluded.write_text("inturn")
    # uv prefers the versions that it finds in its output file, so what was tested here is what is deployed.
    installed = {found.name: found.version for found in importlib.metadata.distributions() if found.name}
    pinned.write_text("\n".join(f"{name}=={version}" for name, version in installed.items()))
    machine = "aarch64" if options.arch == "arm64" else "x86_64"
    glibc = "2_17" if options.python == "3.11" else "2_34"
    target = [
        *("--python", sys.executable, "--python-version", options.python),
        *("--python-platform", f"{machine}-manylinux_{glibc}"),
    ]
    files = map(str, [wanted, *([declared_in] if declared_in else [])])
    compiled = [f"--excludes={excluded}", f"-o{pinned}", "--emit-index-url", "--emit-find-links"]
    # This picks only releases that have a wheel for the target.
    _uv(options, "compile", *files, *compiled, "--only-binary", ":all:", *target)
    # A folder or a repository has no wheel, so it is built. Never as editable, which would put only a pointer
    # to this machine in the zip. And always again, because uv's cache does not notice an edited source file.
    lines = pinned.read_text(encoding="utf-8").splitlines()
    builds = any(not re.match(r"\s|#|--|$|[\w.-]+==", line) for line in lines)
    how = ["--no-editable", "--reinstall"] if builds else ["--only-binary", ":all:"]
    _uv(options, "install", f"-r{pinned}", "--no-deps", f"--target={tree}", "--link-mode=copy", *how, *target)
    local = _check_direct(tree, options, machine)
    # These hold this machine's interpreter, paths and times, which would make the zip differ between builds.
    shutil.rmtree(tree / "bin", ignore_errors=True)
    for pattern in (".lock", "*.dist-info/RECORD", "*.dist-info/direct_url.json", "*.dist-info/uv_*.json"):
        for path in list(tree.glob(pattern)):
            path.unlink()
    return local


def _uv(options: DeployOptions, *arguments: str) -> None:
    command = [find_uv_bin(), "--quiet", "--color", "never", "pip", *arguments]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode:
        raise _not_installable(options, done.stderr.strip())


def _check_direct(tree: Path, options: DeployOptions, machine: str) -> set[str]:
    """Check what was required by its path or URL, which uv takes as it comes.

    Returns:
        The top-level names of what was built from source.
    """
    names: set[str] = set()
    for_target = rf"-(none|abi3|cp{options.python.replace('.', '')})-(many)?linux\S*_{machine}"
    for found in importlib.metadata.distributions(path=[str(tree)]):
        origin = json.loads(found.read_text("direct_url.json") or "{}").get("url")
        if not origin:
            continue
        tags, is_built = found.read_text("WHEEL") or "", not origin.endswith(".whl")
        if "-none-any" not in tags and (is_built or not re.search(for_target, tags)):
            raise _not_installable(options, f"{found.name} has code that was compiled for another machine.")
        if is_built:
            names |= {file.parts[0] for file in found.files or ()}
    return names


def _not_installable(options: DeployOptions, cause: str) -> DeployError:
    return DeployError(
        f"The dependencies cannot be installed for Python {options.python} on {options.arch}:\n{cause}\n"
        "Each needs a wheel for that target. Try another version of it, or another --python or --arch. "
        "For pure Python, build its wheel with `pip wheel --no-deps` and require that file, or leave it "
        "out of the requirements and name its folder with --include. A folder that has a setup.py and no "
        "pyproject.toml needs -e before it."
    )
