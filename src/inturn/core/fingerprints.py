"""Digests of the users' code as it is loaded, which differs from its files once they have been edited.

They only choose between two Apps that could both take a turn. What a turn does never depends on them.
"""

import dis
import inspect
import sys
import sysconfig
from collections.abc import Iterator
from datetime import date, timedelta
from decimal import Decimal
from enum import Enum
from functools import partial
from types import CodeType, FunctionType, ModuleType
from typing import Any

from msgspec import Struct
from msgspec.structs import astuple

from inturn.core.catalog import Catalog
from inturn.core.handlers import Handler
from inturn.core.ids import digest
from inturn.core.retry import Retry
from inturn.core.throttles import GATE, Throttle

_PLAIN = (str, bytes, int, float, Decimal, date, timedelta, Enum, type(None))
_DEEPEST = 50


def of_class(cls: type) -> str:
    """Of the body of a class, without its name and without what it refers to."""
    return digest(*_Walk(frozenset()).members(cls, 0))


def of_app(catalog: Catalog) -> tuple[str, list[tuple[str, str]]]:
    """Of an App's classes, listeners and resources, with the users' functions and constants that they refer to.

    It also returns each module that such a function may import only as it runs, with the file of that function.
    """
    classes = [spec.cls for name, spec in sorted(catalog.types.items()) if name != GATE]
    listeners = [getattr(outlet.link, "function", None) for outlet in catalog.outlets]
    packages = {base.__module__.partition(".")[0] for cls in classes for base in cls.__mro__}
    walk = _Walk(frozenset(packages - sys.stdlib_module_names - {"inturn"}), follows=True)
    return digest(*walk.words((*classes, *listeners, catalog.built.factory), 0)), walk.imports


class _Walk:
    """Turns objects into words that are the same in every process. `packages` are the users' own for certain."""

    def __init__(self, packages: frozenset[str], *, follows: bool = False) -> None:
        self._packages, self._follows = packages, follows
        self._libraries = tuple(map(sysconfig.get_path, ("stdlib", "purelib", "platlib"))) if follows else ()
        self._seen: set[int] = set()
        self.imports: list[tuple[str, str]] = []

    def members(self, cls: type, depth: int) -> Iterator[str]:
        for name, member in list(vars(cls).items()):
            if not (name.startswith("__") and name.endswith("__")) or inspect.isfunction(member):
                yield name
                yield from self.words(_function_of(member), depth)

    def words(self, value: Any, depth: int) -> Iterator[str]:
        kind, depth = type(value), depth + 1  # not `isinstance`, which would wake a lazy object
        if depth > _DEEPEST:
            return
        if issubclass(kind, _PLAIN):
            yield hex(value) if kind is int else ascii(value)
        elif kind in (frozenset, set):
            yield from sorted(" ".join(self.words(each, depth)) for each in list(value))
        elif kind is CodeType:
            yield from (value.co_code.hex(), *value.co_names)
            yield from self.words(value.co_consts, depth)
        elif kind is tuple:
            for each in value:
                yield from self.words(each, depth)
        elif id(value) not in self._seen:
            self._seen.add(id(value))
            yield from self._words_once(value, depth)

    def _words_once(self, value: Any, depth: int) -> Iterator[str]:
        kind = type(value)
        if kind in (list, dict):
            yield from self.words(tuple(value.items() if kind is dict else value), depth)
        elif kind is partial:
            yield from self.words((value.func, value.args), depth)
        elif kind is FunctionType:
            yield from self._function(value, depth)
        elif issubclass(kind, type):
            for base in value.__mro__ if self._follows else ():
                if self._is_users(base.__module__):
                    yield from self.members(base, depth)
                    keywords = vars(base).get("__inturn_keywords__")
                    yield from self.words((keywords, *vars(base).get("__annotations__", ())), depth)
        elif issubclass(kind, Struct):
            yield from self.words(astuple(value), depth)
        elif kind in (Retry, Throttle):
            yield from self.words(vars(value), depth)
        else:  # an object, such as a client, counts by its class alone
            yield from self.words(kind, depth)

    def _function(self, function: FunctionType, depth: int) -> Iterator[str]:
        if not self._follows:
            yield from self.words(
                (getattr(inspect.unwrap(function), "__code__", None), function.__defaults__), depth
            )
            return
        if self._is_users(function.__globals__.get("__name__", "")):
            yield from self.words((function.__code__, function.__defaults__, function.__kwdefaults__), depth)
            codes = list(_codes_in(function.__code__))
            names = sorted({name for code in codes for name in code.co_names})
            yield from self._named(function.__globals__, names, depth)
            self.imports += ((module, code.co_filename) for code in codes for module in _imports_of(code))
        for cell in function.__closure__ or ():  # a decorator keeps the users' function here
            try:
                if type(inner := cell.cell_contents) not in (list, dict, set):
                    yield from self.words(inner, depth)
            except ValueError:  # it has no value yet
                continue

    def _named(self, space: dict[str, Any], names: list[str], depth: int, levels: int = 3) -> Iterator[str]:
        for name in filter(space.__contains__, names):
            value = space[name]
            if type(value) is ModuleType:
                if levels and self._is_users(value.__name__):
                    yield from self._named(vars(value), names, depth, levels - 1)
            elif name.isupper() or type(value) not in (
                list,
                dict,
                set,
            ):  # the others change as a program runs
                yield from self.words(value, depth)

    def _is_users(self, module: str) -> bool:
        package = module.partition(".")[0]
        if package in self._packages:
            return True
        file = getattr(sys.modules.get(module), "__file__", None)
        return package != "inturn" and file is not None and not file.startswith(self._libraries)


def _function_of(member: Any) -> Any:
    """The code inside a handler, a property or the like. Any other member is returned as it is."""
    if issubclass(type(member), Handler):
        return member.function, member.options
    if type(member) in (staticmethod, classmethod):
        return member.__func__
    return member.fget if type(member) is property else member


def _codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes_in(constant)


def _imports_of(code: CodeType) -> Iterator[str]:
    """Without the dots of a relative import. `from a import b` gives both `a` and `a.b`."""
    module = ""
    for step in dis.get_instructions(code) if dis.opmap["IMPORT_NAME"] in code.co_code[::2] else ():
        if step.opname == "IMPORT_NAME":
            yield (module := step.argval)
        elif step.opname == "IMPORT_FROM":
            yield f"{module}.{step.argval}".lstrip(".")
