"""Reads the functions of an actor class and its helpers, and says what their names stand for. It runs none of them."""

from __future__ import annotations

import ast
import inspect
import linecache
import os
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple, TypeGuard, TypeVar

from inturn.core.errors import DefinitionError
from inturn.core.handlers import Handler

T = TypeVar("T")

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
#: What `Body.meaning` gives for the actor itself, for `super()`, and where the source does not tell.
SELF, SUPER, UNKNOWN = object(), object(), object()


class Member(NamedTuple):
    """An attribute that is looked up on the actor, on another object, or on a class."""

    name: str
    value: Any
    is_on_self: bool
    is_on_an_object: bool = False


class Instance(NamedTuple):
    """Some object of a class that has no handlers."""

    cls: type


class NotImported(NamedTuple):
    """What a function imports only when it runs."""

    name: str


def is_a(value: object, cls: type[T] | tuple[type[T], ...]) -> TypeGuard[T]:
    """`isinstance` that does not wake a lazy object, such as Django's settings."""
    return issubclass(type(value), cls)


def function_of(value: object) -> FunctionType | None:
    """The function behind a handler, a method or a property."""
    value = value.value if is_a(value, Member) else value
    for cls, attribute in (
        (Handler, "function"),
        ((staticmethod, classmethod), "__func__"),
        (property, "fget"),
        (cached_property, "func"),
    ):
        value = getattr(value, attribute) if is_a(value, cls) else value
    return value if is_a(value, FunctionType) else None


def starts_a_run(value: object) -> bool:
    """Whether it is a `@workflow` function."""
    return hasattr(function_of(value), "starts_a_run")


def is_inturns(function: FunctionType) -> bool:
    return (function.__module__ or "").startswith("inturn.")


class Reader:
    """One actor class."""

    def __init__(self, cls: type) -> None:
        self.cls = cls
        self.members = {name: one for base in reversed(cls.__mro__) for name, one in vars(base).items()}
        self._bodies: dict[tuple[FunctionType, frozenset[str]], Body | None] = {}
        modules = {base.__module__ for base in cls.__mro__} - {"builtins", "typing", "abc"}
        self._packages = {module.partition(".")[0] for module in modules} - {"inturn"}
        files = [getattr(sys.modules.get(module), "__file__", None) for module in modules]
        self._folders = {os.path.dirname(file) for file in files if file}

    def method(self, member: object) -> Body | None:
        function = function_of(member)
        if function is None or is_a(member, (staticmethod, classmethod)):
            return None
        return self.body(function, frozenset(_parameters(function)[:1]))

    def body(self, function: FunctionType, selves: frozenset[str] = frozenset()) -> Body | None:
        """`selves` are the parameters that are given the actor."""
        if (function, selves) not in self._bodies:
            inner = inspect.unwrap(function)
            node = _definition(inner) if is_a(inner, FunctionType) else None
            self._bodies[function, selves] = Body(self, inner, node, selves) if node else None
        return self._bodies[function, selves]

    def is_own(self, function: FunctionType) -> bool:
        """Whether it was written with the class. A library's code is not for its user to mend."""
        return (function.__module__ or "").partition(".")[0] in self._packages or (
            os.path.dirname(function.__code__.co_filename) in self._folders and not is_inturns(function)
        )


class Body:
    """One function. A name means the same in all of it, its inner functions included, or else is unknown."""

    def __init__(self, reader: Reader, function: FunctionType, node: ast.AST, selves: frozenset[str]) -> None:
        self.reader, self.function, self.node, self.selves = reader, function, node, selves
        self.parents = {child: parent for parent in ast.walk(node) for child in ast.iter_child_nodes(parent)}
        self.nodes = list(walk(getattr(node, "body", [])))
        self.calls = [one for one in self.nodes if isinstance(one, ast.Call)]
        self._bindings: dict[str, list[ast.AST]] = defaultdict(list)
        for one in self.parents:
            for name in _names_bound_by(one):
                self._bindings[name].append(one)

    def mistake(self, node: ast.AST, text: str) -> DefinitionError:
        where = f"{self.function.__qualname__}, line {getattr(node, 'lineno', 0)}"
        return DefinitionError(f"{where} of {os.path.basename(self.function.__code__.co_filename)}: {text}")

    def around(self, node: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
        """Each node that holds this one, with its child on the way here, up to the nearest function."""
        while node in self.parents:
            yield (parent := self.parents[node]), node
            if isinstance(node := parent, FUNCTIONS):
                return

    def is_outermost(self, node: ast.AST) -> bool:
        return [*self.around(node)][-1][0] is self.node

    def is_local(self, name: str) -> bool:
        return not any(isinstance(one, ast.Global | ast.Nonlocal) for one in self._bindings[name])

    def is_a_new_list(self, name: str) -> bool:
        """Whether only this function can have what the variable holds."""
        match [self.parents[one] for one in self._bindings[name]]:
            case [ast.Assign([_], ast.List()) | ast.AnnAssign(_, _, ast.List())]:
                return True
        return False

    def value_of(self, node: ast.AST) -> Any:
        """The expression that a variable is given, if it is given only one. Otherwise the node itself."""
        if isinstance(node, ast.Name) and len(bindings := self._bindings[node.id]) == 1:
            match self.parents[bindings[0]]:
                case ast.Assign([ast.Name()], value) | ast.AnnAssign(_, _, ast.expr() as value):
                    return value
        return node

    def annotation_of(self, name: str) -> ast.expr | None:
        """That of a parameter or a variable which is given only one value."""
        if len(bindings := self._bindings[name]) != 1:
            return None
        written = bindings[0] if isinstance(bindings[0], ast.arg) else self.parents[bindings[0]]
        return written.annotation if isinstance(written, ast.arg | ast.AnnAssign) else None

    def class_of(self, node: ast.AST) -> type | None:
        found = self.meaning(node)
        return self.reader.cls if found is SELF else found.cls if is_a(found, Instance) else None

    def inner_function(self, node: ast.AST) -> ast.AST | None:
        """The function that this name stands for, if it is defined inside this one."""
        found = [*self._bindings[node.id], self.value_of(node)] if isinstance(node, ast.Name) else []
        return next((one for one in found if isinstance(one, FUNCTIONS) and one is not self.node), None)

    def meaning(self, node: ast.AST | None, depth: int = 0) -> Any:
        """The object that an expression stands for, or else one of this module's stand-ins for it."""
        match node:
            case ast.Name(name) if depth < 10:
                return self._named(name, depth + 1)
            case ast.Attribute(value, name):
                return self._attribute(self.meaning(value, depth), name)
            case ast.Call(ast.Name("super")) if self.selves:
                return SUPER
            case ast.Call(ast.Name("type"), [value]) if self.meaning(value, depth) is SELF:
                return self.reader.cls
            case ast.Call(function):
                return _instance(self.meaning(function, depth))
        return UNKNOWN

    def _named(self, name: str, depth: int) -> Any:
        if not (bindings := self._bindings[name]):
            return self._outside(name)
        binding = bindings[0] if len(bindings) == 1 else None
        match binding and self.parents[binding], binding:
            case _, ast.arg() if name in self.selves:
                return SELF
            case _, ast.arg("self" | "cls") if binding in getattr(self.node, "args").args:  # noqa: B009
                return _instance(self.function.__globals__.get(self.function.__qualname__.rpartition(".")[0]))
            case _, ast.arg(_, ast.BinOp(written, _, ast.Constant(None)) | (ast.expr() as written)):
                return _instance(self.meaning(written, depth))
            case ast.Assign([ast.Name()], value), _:
                return self.meaning(value, depth)
            case ast.Import(), ast.alias(module, other_name):
                return _imported(module if other_name else name)
            case ast.ImportFrom(module, _, 0), ast.alias(attribute):
                return self._attribute(_imported(module or ""), attribute)
        return UNKNOWN

    def _outside(self, name: str) -> Any:
        function = self.function
        if name in (free := function.__code__.co_freevars):
            with suppress(ValueError):  # it has no value yet
                return (function.__closure__ or ())[free.index(name)].cell_contents
            return UNKNOWN
        return function.__globals__.get(name, vars(sys.modules["builtins"]).get(name, UNKNOWN))

    def _attribute(self, owner: Any, name: str) -> Any:
        cls = self.reader.cls
        if owner is SELF:
            if name == "__class__":
                return cls
            return Member(name, self.reader.members[name], True) if name in self.reader.members else UNKNOWN
        if owner is SUPER:
            after = cls.__mro__[cls.__mro__.index(own) + 1 :] if (own := self._own_class()) else ()
            return next((Member(name, vars(one)[name], True) for one in after if name in vars(one)), UNKNOWN)
        if is_a(owner, NotImported):
            return NotImported(f"{owner.name}.{name}")
        if is_a(owner, ModuleType):
            return vars(owner).get(name, UNKNOWN)
        if is_a(owner, type):
            return Member(name, inspect.getattr_static(owner, name, UNKNOWN), False)
        if not is_a(owner, Instance):
            owner = _instance(type(owner.value if is_a(owner, Member) else owner))
        found = inspect.getattr_static(owner.cls, name, None) if is_a(owner, Instance) else None
        is_own = (function := function_of(found)) and self.reader.is_own(function)
        return Member(name, found, False, True) if is_own else UNKNOWN

    def _own_class(self) -> type | None:
        own = self._outside("__class__")
        return own if is_a(own, type) and own in self.reader.cls.__mro__ else None

    def builds_a_message(self, call: ast.Call) -> bool:
        called = self.meaning(call.func)
        is_on_a_class = is_a(called, Member) and is_a(called.value, Handler) and not called.is_on_self
        # `Base.handler(self, ...)` is a plain call, as for any method.
        return is_on_a_class and not (call.args and self._may_be_self(call.args[0]))

    def _may_be_self(self, node: ast.expr) -> bool:
        return self.meaning(node) is SELF or (isinstance(node, ast.Name) and node.id == "self")

    def helper(self, node: ast.AST) -> Body | None:
        """The user's function that this call, or this read of a property, runs."""
        called = self.meaning(node.func if isinstance(node, ast.Call) else node)
        is_on_self = is_a(called, Member) and called.is_on_self
        is_bound = is_on_self or (is_a(called, Member) and called.is_on_an_object)
        function = function_of(called)
        if function is None or is_inturns(function):
            return None
        if not isinstance(node, ast.Call):
            if not (is_bound and is_a(called.value, (property, cached_property))):
                return None
            return self.reader.method(called.value) if is_on_self else self.reader.body(function)
        if self.builds_a_message(node):
            return None
        given = [self.meaning(argument) for argument in node.args]
        if is_a(called, Member) and is_a(called.value, classmethod):
            given.insert(0, UNKNOWN)
        elif is_bound and not is_a(called.value, staticmethod):
            given.insert(0, SELF if is_on_self else UNKNOWN)
        selves = {name for name, one in zip(_parameters(function), given, strict=False) if one is SELF}
        selves |= {one.arg for one in node.keywords if one.arg and self.meaning(one.value) is SELF}
        if selves or self.reader.is_own(function):
            return self.reader.body(function, frozenset(selves))
        return None


def walk(nodes: Any) -> Iterator[ast.AST]:
    """All that is in a node, or in a list of them."""
    for node in nodes if isinstance(nodes, list) else [nodes]:
        yield from ast.walk(node)


def shown(call: ast.Call) -> str:
    return f"{ast.unparse(call.func)}(...)"


def _parameters(function: FunctionType) -> tuple[str, ...]:
    code: CodeType = getattr(inspect.unwrap(function), "__code__", function.__code__)
    return code.co_varnames[: code.co_argcount]


def _instance(cls: Any) -> Any:
    is_plain = is_a(cls, type) and not any(
        is_a(one, Handler) for base in cls.__mro__ for one in vars(base).values()
    )
    return Instance(cls) if is_plain else UNKNOWN


def _imported(module: str) -> Any:
    return sys.modules.get(module) or NotImported(module)


def _names_bound_by(node: ast.AST) -> list[str]:
    match node:
        case ast.Name(name, ast.Store() | ast.Del()) | ast.arg(name):
            return [name]
        case ast.alias(name, other_name):
            return [other_name or name.partition(".")[0]]
        case ast.Global(names) | ast.Nonlocal(names):
            return names
    defined = getattr(node, "name", None)  # of a function, a class, an `except` or a pattern
    return [defined] if isinstance(defined, str) else []


def _definition(function: FunctionType) -> ast.AST | None:
    code = function.__code__
    text = "".join(linecache.getlines(code.co_filename, function.__globals__))
    found = _definitions(text).get((code.co_name, code.co_firstlineno), [])
    return found[0] if len(found) == 1 else None


@lru_cache(maxsize=16)
def _definitions(text: str) -> dict[tuple[str, int], list[ast.AST]]:
    """The functions of a file, by their names and first lines."""
    found: dict[tuple[str, int], list[ast.AST]] = defaultdict(list)
    with suppress(SyntaxError, ValueError):  # the file has been edited since it was imported
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, FUNCTIONS):
                first = min(one.lineno for one in (node, *getattr(node, "decorator_list", ())))
                found[getattr(node, "name", "<lambda>"), first].append(node)
    return found
