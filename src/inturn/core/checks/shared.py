"""A mutable class attribute with no annotation. It is no field, so all keys would share it and none would store it."""

import ast
import dataclasses
import inspect
import re
from collections.abc import Iterator, MutableMapping, MutableSequence, MutableSet
from contextlib import suppress
from typing import Any

import msgspec

from inturn.core.checks.source import Body, Member, Reader, function_of, is_a, is_inturns
from inturn.core.errors import DefinitionError
from inturn.core.values.annotations import written_annotations
from inturn.core.values.forms import is_model

_COLLECTIONS: Any = (MutableMapping, MutableSequence, MutableSet)
_CHANGING = {"add", "append", "clear", "discard", "extend", "insert", "pop", "remove", "setdefault", "update"}


def check_shared(reader: Reader) -> None:
    annotated = {name for base in reader.cls.__mro__ for name in written_annotations(base)}
    for name, value in reader.members.items():
        if name in annotated or name.startswith("__"):
            continue
        if not (_is_mutable(value) or (_holds_mutable(value) and _is_changed(reader, value))):
            continue
        # A name in capitals is a constant. But an empty collection is there to be filled.
        if name.isupper() and value and not _is_changed(reader, value):
            continue
        owner = next(base for base in reader.cls.__mro__ if name in vars(base))
        raise DefinitionError(
            f"{owner.__name__}.{name} has no annotation{_line(owner, name)}, so all keys would share it and it "
            f"would not be stored. Write `{name}: {type(value).__name__} = ...` to make it a field, or "
            f"`{name}: ClassVar = ...` if it is the same for all keys"
        )


def check_fields(reader: Reader) -> None:
    """`Cart.items.append(...)` changes the default that all keys share, and not this key's state."""
    fields = getattr(reader.cls, "__inturn__").state.fields  # noqa: B009
    for body, node, found in _changes(reader):
        is_own = isinstance(node, ast.Attribute) and body.meaning(node.value) is reader.cls
        if is_own and found.name in fields:
            raise body.mistake(
                node,
                f"`{ast.unparse(node)}` is shared by all keys, and is not stored. Write `self.{found.name}`",
            )


def _holds_mutable(value: object) -> bool:
    has_attributes = type(value).__dictoffset__ and not (is_a(value, type) or callable(value))
    held = (
        value
        if is_a(value, tuple)
        else object.__getattribute__(value, "__dict__").values()
        if has_attributes
        else ()
    )
    return any(map(_is_mutable, held))


def _is_mutable(value: object) -> bool:
    cls: Any = type(value)
    if dataclasses.is_dataclass(cls):
        return not getattr(cls, "__dataclass_params__").frozen  # noqa: B009
    if issubclass(cls, msgspec.Struct):
        return not cls.__struct_config__.frozen
    return not cls.model_config.get("frozen") if is_model(cls) else issubclass(cls, _COLLECTIONS)


def _is_changed(reader: Reader, value: object) -> bool:
    return any(found.value is value for _, _, found in _changes(reader))


def _changes(reader: Reader) -> Iterator[tuple[Body, ast.AST, Member]]:
    """Each member that a user's method assigns, or changes in place."""
    users = (one for one in reader.members.values() if (f := function_of(one)) and not is_inturns(f))
    for body in filter(None, map(reader.method, users)):
        for node in body.nodes:
            if not isinstance(node, ast.Subscript | ast.Attribute):
                continue
            if isinstance(node.ctx, ast.Load) and getattr(node, "attr", "") not in _CHANGING:
                continue
            if isinstance(node.ctx, ast.Load):
                owner = body.meaning(node := node.value)
                if is_a(owner, Member) and not _is_mutable(owner.value):  # such as a client's own `add`
                    continue
            while isinstance(node, ast.Subscript | ast.Attribute):
                if is_a(found := body.meaning(node), Member):
                    yield body, node, found
                node = node.value


def _line(owner: type, name: str) -> str:
    with suppress(OSError, TypeError, SyntaxError):
        lines, first = inspect.getsourcelines(owner)
        for number, line in enumerate(lines, first):
            if re.match(rf"\s*{name}\s*=", line):
                return f" (line {number})"
    return ""
