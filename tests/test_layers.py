"""Imports point one way, toward `core`. The table below is the one of docs/contributing/architecture.md."""

import ast
import graphlib
import re
import subprocess
import sys
from pathlib import Path

import pytest

import inturn

SOURCE = Path(inturn.__file__).parent

ENGINES = {"engines.sqlite", "engines.postgres", "engines.aws"}
BELOW_THE_APP = {"core", "client", "workflows", "links", *ENGINES}
# Of these, only the package itself is public, and none of the modules in it.
PUBLIC_API = {"inturn", "inturn.links", "inturn.moving", "inturn.toolkit"}
REGISTERING = {"inturn.cli", "inturn.web"}

# What each part may import of the others: whole parts, and single modules. A part that is not here, such as
# `deploy` or `testing`, imports what it needs.
MAY_IMPORT = {
    "core": set(),
    "client": {"core"},
    "workflows": {"core"},
    "links": {"core"},
    "engines": set(),
    "engines.local": {"core"},
    **{engine: {"core", "links", "engines.local"} for engine in ENGINES},
    "app": BELOW_THE_APP,
    "moving": {*BELOW_THE_APP, "app"},
    "toolkit": {*BELOW_THE_APP, "app"},
    "cli": PUBLIC_API,
    "web": PUBLIC_API,
    "apps": PUBLIC_API | REGISTERING,
}
IMPORT_WHAT_THEY_NEED = {"", "__main__", "lambdas", "deploy", "testing"}
NO_IO = {"asyncio", "boto3", "botocore", "logging", "pathlib", "psycopg", "socket", "sqlite3", "subprocess"}


def name_of(path):
    return ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts).removesuffix(".__init__")


MODULES = {
    name_of(path): ast.parse(path.read_text(encoding="utf-8")) for path in sorted(SOURCE.rglob("*.py"))
}


def part_of(module):
    names = module.split(".")[1:]
    return ".".join(names[: 2 if names[:1] == ["engines"] else 1])


def imports(tree):
    """The modules that a module imports, also inside its functions and only for types."""
    for node in ast.walk(tree):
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


def test_every_part_is_in_the_table():
    assert {part_of(name) for name in MODULES} - IMPORT_WHAT_THEY_NEED <= set(MAY_IMPORT)


def test_imports_point_toward_core():
    wrong = []
    for name, tree in MODULES.items():
        part = part_of(name)
        for module in imports(tree) if part in MAY_IMPORT else ():
            top = module.partition(".")[0]
            is_allowed = part_of(module) == part or {part_of(module), module} & MAY_IMPORT[part]
            if (top == "inturn" and not is_allowed) or (part == "core" and top in NO_IO):
                wrong.append(f"{name} imports {module}")
    assert wrong == []


def test_no_imports_run_in_a_circle():
    graph = {name: set(imports(tree)) - {name} for name, tree in MODULES.items()}
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        pytest.fail(" imports ".join(reversed(error.args[1])))


@pytest.mark.parametrize(
    ("package", "others"),
    [
        ("apps.ledger", ["apps.stock"]),
        ("apps.stock", ["apps.ledger"]),
        ("apps.keeping", ["apps.ledger", "apps.stock"]),
        ("apps.intake", ["apps.ledger", "apps.stock", "apps.keeping"]),
    ],
)
def test_what_the_applications_share_knows_none_of_them(package, others):
    found = [(name, each) for name, tree in modules_of(package) for each in imports(tree)]
    assert [f"{name} imports {module}" for name, module in found if is_within(module, *others)] == []


def is_private(name):
    return name.startswith("_") and not name.endswith("__") and name not in ("_asdict", "_fields", "_replace")


def private_names_used(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) not in ("self", "cls", "super()"):
            used = [node.attr]
        elif isinstance(node, ast.ImportFrom):
            used = [alias.name for alias in node.names]
        elif isinstance(node, ast.Call) and ast.unparse(node.func) in ("getattr", "setattr"):
            used = [node.args[1].value] if isinstance(node.args[1], ast.Constant) else []
        else:
            continue
        yield from ((each, node.lineno) for each in used if is_private(each))


def names_defined(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Attribute | ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.attr if isinstance(node, ast.Attribute) else node.id


@pytest.mark.parametrize("part", ["cli", "web", "apps"])
def test_what_stands_on_the_public_api_uses_no_private_name_of_another_part(part):
    own = {name for _, tree in modules_of(part) for name in names_defined(tree)}
    used = [(name, *use) for name, tree in modules_of(part) for use in private_names_used(tree)]
    assert [f"{name}, line {line}: {each}" for name, each, line in used if each not in own] == []


def test_web_and_cli_know_no_engine_and_no_application():
    engine_url = re.compile(r"(aws|postgres(ql)?):(//)?")
    application_types = {"Account", "Product", "Order", "Transaction", "FileRecord", "FileIndex"}
    wrong = [
        f"{name}, line {node.lineno}: {node.value}"
        for name, tree in modules_of("web", "cli")
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant)
        and isinstance(node.value, str)
        and (engine_url.fullmatch(node.value) or node.value in application_types)
    ]
    assert wrong == []


@pytest.mark.parametrize(
    ("module", "absent"),
    [
        ("inturn", "asyncio boto3 psycopg sqlite3 rich typer opentelemetry inturn.client inturn.engines"),
        ("inturn.apps", "boto3 psycopg rich typer starlette"),
        ("inturn.__main__", "boto3 psycopg starlette uvicorn greenlet"),
    ],
)
def test_an_import_brings_only_what_it_needs(module, absent):
    program = f"import sys, {module}; print(*(name for name in {absent.split()} if name in sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == []
