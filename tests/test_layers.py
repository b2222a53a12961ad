"""Imports point one way, toward `core`. The applications, the HTTP API and the commands stay outside the engines."""

import ast
import graphlib
import subprocess
import sys
from pathlib import Path

import pytest

import inturn

SOURCE = Path(inturn.__file__).parent

# What each part may import of the others. "" is the public API: `import inturn`.
MAY_IMPORT = {
    "core": set(),
    "client": {"core"},
    "embedded": {"core"},
    "links": {"core"},
    "workflows": {"core"},
    "aws": {"core", "links"},
    "_app": {"core", "client", "embedded", "aws", "links"},
    "_loading": {"core", "_app"},
    "moving": {"core", "_app"},
    "apps": {""},
    "entry points": {"", "core", "links", "aws", "_app", "_loading", "apps", "web"},
    "aws.deploy": {"", "entry points", "core", "links", "aws", "_app", "_loading", "apps"},
    "_probe": {"", "aws", "apps"},
    "selfcheck": {"", "_probe", "core", "aws", "aws.deploy", "_app", "apps"},
    "web": {"", "core", "client", "_app", "_loading", "apps"},
    "testing": {"", "core", "client", "embedded", "aws", "links", "_app"},
}
ENTRY_POINTS = {"bucket", "front", "aws.lambdas", "aws.links.lambdas", "aws.bucket"}
AT_THE_TOP = {"", "cli", "__main__"}
AWS_COMMANDS = {"cli.deploy", "cli.logs", "cli.selfcheck", "cli.stages", "cli.worker"}
NO_IO = {"asyncio", "boto3", "botocore", "logging", "pathlib", "socket", "sqlite3", "subprocess"}


def part_of(module):
    name = module.removeprefix("inturn").lstrip(".")
    if name in ENTRY_POINTS:
        return "entry points"
    return "aws.deploy" if name.startswith("aws.deploy") else name.partition(".")[0]


def name_of(path):
    return ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts).removesuffix(".__init__")


MODULES = {
    name_of(path): ast.parse(path.read_text(encoding="utf-8")) for path in sorted(SOURCE.rglob("*.py"))
}


def nodes_that_run(node):
    """Like `ast.walk`, without what is under `if TYPE_CHECKING`."""
    yield node
    for_types = isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")
    for child in node.orelse if for_types else ast.iter_child_nodes(node):
        yield from nodes_that_run(child)


def imports(tree, walk=ast.walk):
    """The modules that a module imports, also inside its functions."""
    for node in walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"a relative import: {ast.unparse(node)}"
            for alias in node.names:
                inner = f"{node.module}.{alias.name}"
                yield inner if inner in MODULES else node.module


def is_within(module, *packages):
    return any(f"{module}.".startswith(f"inturn.{package}.") for package in packages)


def modules_of(*packages):
    found = {name: tree for name, tree in MODULES.items() if is_within(name, *packages)}
    assert found
    return found.items()


def test_imports_point_toward_core():
    wrong = []
    for name, tree in MODULES.items():
        part = part_of(name)
        for module in imports(tree) if part not in AT_THE_TOP else ():
            top = module.partition(".")[0]
            if (top == "inturn" and part_of(module) not in MAY_IMPORT[part] | {part}) or (
                part == "core" and top in NO_IO
            ):
                wrong.append(f"{name} imports {module}")
    assert wrong == []


def test_no_imports_run_in_a_circle():
    graph = {name: set(imports(tree, nodes_that_run)) - {name} for name, tree in MODULES.items()}
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        pytest.fail(" imports ".join(reversed(error.args[1])))


def test_the_aws_engine_does_not_import_the_applications():
    wrong = [
        f"{name} imports {module}"
        for name, tree in modules_of("aws")
        if not is_within(
            name, "aws.deploy", "aws.bucket"
        )  # tooling, and a handler path of released templates
        for module in imports(tree)
        if is_within(module, "apps", "bucket", "aws.bucket", "aws.deploy")
    ]
    assert wrong == []


def is_private(name):
    return name.startswith("_") and not name.endswith("__") and name not in ("_asdict", "_fields", "_replace")


def test_web_and_cli_use_no_private_name_of_another_object():
    wrong = []
    for name, tree in modules_of("web", "cli"):
        for node in ast.walk(tree):
            if isinstance(node, ast.Attribute) and ast.unparse(node.value) not in ("self", "cls"):
                used = [node.attr]
            elif isinstance(node, ast.ImportFrom):
                used = [alias.name for alias in node.names]
            elif isinstance(node, ast.Call) and ast.unparse(node.func) in ("getattr", "setattr"):
                used = [node.args[1].value] if isinstance(node.args[1], ast.Constant) else []
            else:
                continue
            wrong += [f"{name}, line {node.lineno}: {each}" for each in used if is_private(each)]
    assert wrong == [], "add what is needed to client/internal.py"


def test_web_and_cli_do_not_know_the_engines():
    wrong = []
    for name, tree in modules_of("web", "cli"):
        if is_within(name, *AWS_COMMANDS):
            continue
        engines = [
            each
            for each in imports(tree)
            if is_within(each, "aws", "embedded", "core.engine", "core.catalog")
        ]
        wrong += [f"{name} imports {module}" for module in engines]
        for node in ast.walk(tree):
            names_scheme = isinstance(node, ast.alias) and node.name == "AWS_SCHEME"
            if names_scheme or (isinstance(node, ast.Constant) and node.value in ("aws:", "aws://")):
                wrong.append(f"{name}, line {node.lineno}: tells engines apart by the URL")
    assert wrong == []


@pytest.mark.parametrize(
    ("module", "absent"),
    [
        ("inturn", "asyncio boto3 sqlite3 rich typer opentelemetry inturn.client inturn.engines.aws"),
        ("inturn.apps", "boto3 rich typer starlette"),
        ("inturn.__main__", "boto3 starlette uvicorn greenlet"),
    ],
)
def test_an_import_brings_only_what_it_needs(module, absent):
    program = f"import sys, {module}; print(*(name for name in {absent.split()} if name in sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == []
