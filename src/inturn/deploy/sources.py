"""Which of the user's files an App is made of, and what they import from elsewhere."""

import ast
import importlib
import importlib.metadata
import importlib.util
import sys
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from inturn.deploy.options import BadOption

_NEVER_TRUE_ON_LAMBDA = ("TYPE_CHECKING", "typing.TYPE_CHECKING", "__name__ == '__main__'")


@dataclass
class Sources:
    paths: list[Path] = field(default_factory=list)
    """Top-level packages and modules, to be copied whole."""
    imports: dict[str, Path] = field(default_factory=dict)
    """Modules from elsewhere without which the App cannot be imported, and a file that asks for each."""
    later_imports: dict[str, Path] = field(default_factory=dict)
    """Modules from elsewhere that are imported only inside a function, a `try` or an `if`."""
    data: dict[Path, Path] = field(default_factory=dict)
    """Files and folders beside the code that a file names in a string, and so may read. Each with that file."""
    roots: list[Path] = field(default_factory=list)
    declared_in: Path | None = None
    requirements: list[str] = field(default_factory=list)


def find_sources(*modules: str) -> Sources:
    """Follow the imports of modules, those inside functions too, through the folders that they live in."""
    sources = Sources()
    for module in modules:
        if module.partition(".")[0] != "inturn":
            _add(sources, module)
    return sources


def _add(sources: Sources, module: str) -> None:
    top = module.partition(".")[0]
    file = Path(importlib.import_module(module).__file__ or "")
    if file.suffix != ".py":
        raise BadOption(f"{module} is not Python source. Name a .py module that imports the App.")
    root = file.parents[module.count(".") + (file.stem == "__init__")]
    if root.name in ("site-packages", "dist-packages"):
        # The App is an installed package. Its installed dependencies were built for this machine, so they
        # are not copied but installed again from its metadata.
        owners = importlib.metadata.packages_distributions().get(top, [])
        needs = [need for owner in owners for need in importlib.metadata.requires(owner) or []]
        sources.paths.append(_locate(root, top))
        sources.requirements += needs
        return
    sources.roots.append(root)
    sources.declared_in = sources.declared_in or _declaration(root.parent if root.name == "src" else root)
    _follow(sources, root, module)


def _locate(root: Path, module: str) -> Path:
    """A package's folder or a module's file. A module wins over a folder that is no package."""
    path = root.joinpath(*module.split("."))
    single = path.with_suffix(".py")
    return single if single.is_file() and not (path / "__init__.py").is_file() else path


def _follow(sources: Sources, root: Path, start: str) -> None:
    seen: set[tuple[str, bool]] = set()
    waiting = [(start, True, root)]
    while waiting:
        module, always, importer = waiting.pop()
        top = module.partition(".")[0]
        if (module, always) in seen or top in sys.stdlib_module_names:
            continue
        seen.add((module, always))
        if not _is_own(root, top):
            (sources.imports if always else sources.later_imports).setdefault(module, importer)
            continue
        sources.paths.append(_locate(root, top))
        parent = module.rpartition(".")[0]
        if parent:
            waiting.append((parent, always, importer))
        path = _locate(root, module)
        file, package = (path / "__init__.py", module) if path.is_dir() else (path, parent)
        if file.is_file():
            tree = _parse(file)
            waiting += [(name, always and outer, file) for name, outer in _imports(tree, package)]
            sources.data |= dict.fromkeys(_named_data(tree, root), file)


def _is_own(root: Path, top: str) -> bool:
    """Whether Python imports this name from `root`. A folder of settings named `redis` is not that library."""
    spec = None if top in ("inturn", "__main__") else importlib.util.find_spec(top)
    places = [*(spec.submodule_search_locations or []), spec.origin] if spec else []
    return any(place and Path(place).parent == root for place in places)


def _parse(file: Path) -> ast.Module:
    try:
        return ast.parse(file.read_bytes(), file)
    except SyntaxError as error:
        raise BadOption(f"The App's code imports a file that is not valid Python: {file}: {error}") from error


def _named_data(tree: ast.Module, root: Path) -> Iterator[Path]:
    """What is at the top of `root`, and is the start of a path that the code spells out."""
    beside = {path.name: path for path in root.iterdir() if not path.name.startswith(".")}
    joined = {
        node.right for node in ast.walk(tree) if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div)
    }
    for node in _nodes_that_run(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            first, slash, _ = node.value.removeprefix("./").partition("/")
            # A plain word such as "docs" is a path only if it is joined to one.
            if first in beside and (slash or "." in first or node in joined):
                yield beside[first]


def _nodes_that_run(node: ast.AST) -> Iterator[ast.AST]:
    """Like `ast.walk`, without the blocks for a type checker and for running the file as a script."""
    yield node
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.If) and ast.unparse(node.test) in _NEVER_TRUE_ON_LAMBDA:
        children = list(node.orelse)
    for child in children:
        yield from _nodes_that_run(child)


def _imports(tree: ast.Module, package: str) -> Iterator[tuple[str, bool]]:
    """Each name that may be an imported module, and whether importing the file always asks for it."""
    for node in _nodes_that_run(tree):
        if isinstance(node, ast.Import):
            yield from ((alias.name, node in tree.body) for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level <= package.count(".") + bool(package):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from ((f"{base}.{alias.name}", node in tree.body) for alias in node.names)


def _declaration(folder: Path) -> Path | None:
    """The file in which the project in this folder declares its dependencies."""
    listed, pyproject = folder / "requirements.txt", folder / "pyproject.toml"
    if listed.is_file():
        return listed
    if not pyproject.is_file():
        return None
    try:
        project = tomllib.loads(pyproject.read_text(encoding="utf-8-sig")).get("project", {})
    except ValueError as error:
        raise BadOption(f"{pyproject} is not valid TOML: {error}") from error
    # An example in inturn's own checkout must not bring the command line's dependencies along.
    return pyproject if project.get("name", "inturn") != "inturn" else None
