"""The public names, with their parameters, the commands with their flags, and the routes.

A line of surface.txt is a promise: lines are added, never removed or changed. `python -m` this module prints today's.
"""

import dis
import importlib
import inspect
from pathlib import Path

import msgspec
import typer
from starlette.testclient import TestClient

import inturn
from inturn import apps
from inturn.cli.main import cli
from inturn.client.views import ActorStatus, Sent, StoreStatus
from inturn.core.context import Context
from inturn.core.handlers import Handler
from inturn.core.outcomes import FailureRecord, Outcome
from inturn.testing import Sandbox
from inturn.web import create_app

MODULES = ["", ".apps", ".apps.intake", ".apps.ledger", ".apps.stock", ".links", ".testing", ".web"]
# Classes that users never import, but are handed.
RETURNED = {
    "ctx": Context,
    "ctx.outcome": Outcome,
    "receipt.failure": FailureRecord,
    "system.describe": ActorStatus,
    "system.status": StoreStatus,
    "system.mail": Sent,
}


def parameters(function):
    """Each with its position, if it can be given by position, and whether it is required."""
    for position, each in enumerate(inspect.signature(function).parameters.values()):
        if each.name != "self" and not each.name.startswith("_"):
            place = "" if each.kind is each.KEYWORD_ONLY else f"{position}:"
            yield f"({place}{each.name}{'' if each.default is each.empty else '='})"


def set_by_init(cls):
    init = vars(cls).get("__init__")
    if not inspect.isfunction(init):
        return []
    return [step.argval for step in dis.get_instructions(init) if step.opname == "STORE_ATTR"]


def describe(name, value):
    yield name
    if inspect.isfunction(value):
        yield from (name + parameter for parameter in parameters(value))
    elif inspect.isclass(value):
        ours = [base for base in value.__mro__ if base.__module__.startswith("inturn")]
        ours = [base for base in ours if base is value or base.__name__ not in inturn.__all__]
        members = {member for base in ours for member in (*vars(base), *inspect.get_annotations(base))}
        members |= {member for base in ours for member in set_by_init(base)}
        if issubclass(value, msgspec.Struct):
            members |= set(value.__struct_fields__)
        for member in sorted(member for member in members if not member.startswith("_")):
            inner = getattr(value, member, None)
            is_method = inspect.isfunction(inner) and not isinstance(
                inspect.getattr_static(value, member), Handler
            )
            yield from describe(f"{name}.{member}", inner if is_method else None)
        if value.__name__ in ("App", "Sandbox", "Simulation"):
            yield from (name + parameter for parameter in parameters(value.__init__))
        for handler in getattr(vars(value).get("__inturn__"), "handlers", {}).values():
            if not handler.function.__name__.startswith("_"):
                yield from (f"{name}.{handler.name}{parameter}" for parameter in parameters(handler.function))


def commands(name, command):
    yield name
    for parameter in command.params:
        flags = [flag for flag in (*parameter.opts, *parameter.secondary_opts) if flag.startswith("-")]
        yield from (f"{name} {flag}" for flag in flags)
    for word, inner in getattr(command, "commands", {}).items():
        yield from commands(f"{name} {word}", inner)


def routes():
    with Sandbox(apps.app) as system:
        client = TestClient(create_app(system, own_auth=True), "http://127.0.0.1")
        paths = client.get("/openapi.json").json()["paths"]
    for path, methods in paths.items():
        for method, operation in methods.items():
            yield (route := f"{method.upper()} {path}")
            yield from (
                f"{route}?{each['name']}"
                for each in operation.get("parameters", ())
                if each.get("in") == "query"
            )


def surface():
    lines = {line for name, value in RETURNED.items() for line in describe(name, value)}
    seen = []
    for suffix in MODULES:
        module = importlib.import_module(f"inturn{suffix}")
        for name in module.__all__:
            value = getattr(module, name)
            lines.update(describe(f"{module.__name__}.{name}", None if value in seen else value))
            seen.append(value)
    lines.update(commands("$ inturn", typer.main.get_command(cli)))
    return {*lines, *routes()}


def test_the_public_surface_is_the_listed_one():
    listed, found = set(Path(__file__).with_name("surface.txt").read_text().splitlines()), surface()
    assert sorted(listed - found) == [], "these were released, and must keep working"
    assert sorted(found - listed) == [], "list these in surface.txt, or make them private"


if __name__ == "__main__":
    print(*sorted(surface()), sep="\n")
