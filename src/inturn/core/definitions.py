"""Reads the fields and the handlers of an actor class, by Python's own rules of inheritance."""

import dataclasses
import functools
import inspect
import re
import sys
import typing
from collections.abc import Iterator, Mapping
from types import FrameType
from typing import Any, ClassVar

import msgspec

from inturn.core import limits
from inturn.core.errors import DefinitionError
from inturn.core.handlers import Handler, HandlerSpec
from inturn.core.values.annotations import resolve, substitute, type_arguments, written_annotations
from inturn.core.values.forms import plain

_RESERVED = ("key", "send", "ctx", "_ctx")
_NAME = re.compile(r"\w[\w.-]*")
_CLASS_VAR = re.compile(r"""['"\s]*(?:\w+\.)?ClassVar\b""")
# How many wrappers deep to look for a handler that a decorator has hidden.
_WRAPPER_LEVELS = 8


def checked_name(name: object) -> str:
    if not isinstance(name, str) or not _NAME.fullmatch(name) or len(name.encode()) > limits.NAME.most:
        raise DefinitionError(
            f"{name!r} cannot be a name: use up to {limits.NAME.most} letters, digits, `_`, `.` and `-`"
        )
    return str.__str__(name)


def check_callable(function: Any, what: str, *parameters: str) -> None:
    """Raise DefinitionError unless `function` can be called with these positional arguments."""
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        return  # a built-in function may not say what it takes
    try:
        signature.bind(*parameters)
    except TypeError as error:
        raise DefinitionError(f"{what} is called as f({', '.join(parameters)}): {error}") from None


def defining_frame() -> FrameType:
    """The frame with the `class` statement that is running. Annotations may name its local variables."""
    frame = sys._getframe(1)
    while frame.f_code.co_name in ("__init_subclass__", "__new__", "new_class") and frame.f_back:
        frame = frame.f_back
    return frame


class Definition:
    """One actor class, whose `root` is `Actor`."""

    def __init__(self, cls: type, root: type) -> None:
        self._cls = cls
        #: `cls` and the bases that its author wrote, the most basic first.
        self._classes = [base for base in reversed(cls.__mro__) if base not in (object, root, typing.Generic)]
        self._type_arguments = type_arguments(cls)

    def members(self) -> dict[str, tuple[type, Any]]:
        """Each attribute as Python finds it, with the class that defines it."""
        # Rule: a class holds only the handlers that its author wrote, so Python's order of lookup decides.
        # Test: test_a_diamond_takes_handlers_fields_and_keywords_in_pythons_order
        return {name: (base, member) for base in self._classes for name, member in vars(base).items()}

    def option(self, name: str, default: Any) -> Any:
        """An inherited class keyword, from the nearest class that gave it."""
        given = (vars(base).get("__inturn_keywords__", {}).get(name) for base in reversed(self._classes))
        return next((plain(value) for value in given if value is not None), default)

    def check_members(self) -> None:
        title = self._cls.__name__
        for base in self._classes:
            for reserved in _RESERVED:
                if reserved in vars(base) or reserved in written_annotations(base):
                    raise DefinitionError(f"{title}.{reserved} uses a reserved name; call it something else")
            for method in ("__init__", "__new__"):
                if method in vars(base):
                    raise DefinitionError(
                        f"{title} cannot have {'an' if method == '__init__' else 'a'} {method}: give its fields "
                        "defaults, and put clients and settings in App(resources=...)"
                    )
        written = {id(member) for base in self._classes for member in vars(base).values()}
        for name, (owner, member) in self.members().items():
            if isinstance(member, Handler) or member is None:
                continue
            if any(id(hidden) not in written for hidden in _handlers_inside(member)):
                raise DefinitionError(
                    f"a decorator above @handler hides {owner.__name__}.{name}, so no message could call it. "
                    "Put @handler first, above the other decorators"
                )
            bases = [one for one in self._classes if isinstance(vars(one).get(name), Handler)]
            if bases and name not in written_annotations(owner):
                raise DefinitionError(
                    f"{owner.__name__}.{name} replaces the handler {bases[-1].__name__}.{name}, so it needs @handler "
                    f"too. To remove the handler, write `{name} = None`"
                )

    def caches(self) -> frozenset[str]:
        """The attributes that `functools.cached_property` keeps in an instance. They last for one turn."""
        members = self.members().items()
        return frozenset(name for name, (_, one) in members if isinstance(one, functools.cached_property))

    def fields(self, frame: FrameType) -> tuple[dict[str, Any], dict[str, Any]]:
        """The state's annotations and defaults."""
        fields: dict[str, Any] = {}
        for base in self._classes:
            own = vars(base).get("__inturn_fields__")
            if own is None:
                own = self._own_fields(base, frame)
            if base is self._cls:
                base.__inturn_fields__ = own  # type: ignore[attr-defined]
            fields |= {name: substitute(one, self._type_arguments.get(base, {})) for name, one in own.items()}
        fields = {name: annotation for name, annotation in fields.items() if annotation is not ClassVar}
        members = self.members()
        defaults = {name: members[name][1] if name in members else msgspec.NODEFAULT for name in fields}
        for name, default in defaults.items():
            title = f"{self._cls.__name__}.{name}"
            if default is msgspec.NODEFAULT:
                raise DefinitionError(f"{title} needs a default: it is the state of a new key")
            if isinstance(default, dataclasses.Field | type(msgspec.field())):
                raise DefinitionError(f"give {title} a plain default such as []; each key gets a copy")
            if isinstance(default, Handler):
                raise DefinitionError(f"{title} is both a field and a handler; rename one of them")
        return fields, defaults

    def _own_fields(self, base: type, frame: FrameType) -> dict[str, Any]:
        """The annotations in the body of one class. What a ClassVar holds is never stored, so it is not read."""
        module = getattr(sys.modules.get(base.__module__), "__dict__", {})
        fields: dict[str, Any] = {}
        for name, written in written_annotations(base).items():
            if _CLASS_VAR.match(getattr(written, "__forward_arg__", written if type(written) is str else "")):
                fields[name] = ClassVar
                continue
            hint = _resolved(written, f"{base.__qualname__}.{name}", module, base, frame)
            fields[name] = ClassVar if ClassVar in (hint, typing.get_origin(hint)) else hint
        return fields

    def handlers(self, type_name: str, frame: FrameType) -> dict[Handler[..., Any], HandlerSpec]:
        specs: dict[Handler[..., Any], HandlerSpec] = {}
        for owner, member in self.members().values():
            if isinstance(member, Handler) and member not in specs:
                if member.hints is None:
                    member.hints = _hints(member.function, owner, frame)
                arguments = self._type_arguments.get(owner, {})
                hints = {name: substitute(hint, arguments) for name, hint in member.hints.items()}
                specs[member] = member.bound(type_name, hints)
        return specs


def by_stored_name(type_name: str, specs: Mapping[Any, HandlerSpec]) -> dict[str, HandlerSpec]:
    handlers: dict[str, HandlerSpec] = {}
    for spec in specs.values():
        for name in (spec.name, *spec.options.aliases):
            if handlers.setdefault(checked_name(name), spec) is not spec:
                raise DefinitionError(f"two handlers of {type_name} are named {name!r}; rename one of them")
    return handlers


def _hints(function: Any, owner: type, frame: FrameType) -> dict[str, Any]:
    """The annotations of a handler's arguments and reply. That of `self` is never stored, so it is not read."""
    own = next(iter(inspect.signature(function).parameters), None)
    module = getattr(inspect.unwrap(function), "__globals__", function.__globals__)
    return {
        name: _resolved(written, function.__qualname__, module, owner, frame)
        for name, written in written_annotations(function).items()
        if name != own
    }


def _resolved(written: Any, title: str, module: Mapping[str, Any], owner: type, frame: FrameType) -> Any:
    # The names in the class's body come first, if they can be types: a field may be named after its type, as in
    # `date: date | None = None`. Then come the names where the class is defined. A base class from another
    # module must not see those in place of its own.
    is_here = module.get("__name__") == frame.f_globals.get("__name__") or not module
    around = {name: one for name, one in frame.f_locals.items() if is_here or name not in module}
    body = {name: one for name, one in vars(owner).items() if name not in module and name not in around}
    classes = {name: one for name, one in vars(owner).items() if isinstance(one, type)}
    variables = {one.__name__: one for one in getattr(owner, "__type_params__", ())}
    try:
        return resolve(written, module, body | around | variables | classes)
    except NameError as error:
        raise DefinitionError(
            f"an annotation of {title} cannot be read: {error}. Define it above the class, and not only under "
            "TYPE_CHECKING, because its values are stored"
        ) from None
    except (AttributeError, SyntaxError, TypeError) as error:
        raise DefinitionError(f"an annotation of {title} cannot be read: {error}") from None


def _handlers_inside(member: Any) -> Iterator[Handler[..., Any]]:
    """The handlers that a member of a class wraps."""
    level, seen = [member], set()
    for _ in range(_WRAPPER_LEVELS):
        yield from (one for one in level if isinstance(one, Handler))
        wrappers = [one for one in level if id(one) not in seen and _may_wrap(one)]
        seen |= set(map(id, wrappers))
        level = [inner for wrapper in wrappers for inner in _held_by(wrapper)]


def _may_wrap(thing: Any) -> bool:
    return not isinstance(thing, type | Handler) and (callable(thing) or hasattr(type(thing), "__get__"))


def _held_by(wrapper: Any) -> Iterator[Any]:
    if isinstance(wrapper, staticmethod | classmethod):
        yield wrapper.__func__
    elif isinstance(wrapper, property):
        yield wrapper.fget
    elif inspect.isfunction(wrapper):
        yield from (wrapper.__defaults__ or ())
        for cell in wrapper.__closure__ or ():
            try:
                yield cell.cell_contents
            except ValueError:  # an empty cell, such as that of `super()` while the class is being made
                continue
    yield inspect.getattr_static(wrapper, "__wrapped__", None)
    if not inspect.isfunction(wrapper):
        yield from list(getattr(wrapper, "__dict__", {}).values())
