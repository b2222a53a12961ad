"""A mutable class attribute with no annotation. It is no field, so all keys would share it and none would store it."""

import ast
import dataclasses
import inspect
import re
from collections.abc import MutableMapping, MutableSequence, MutableSet
from contextlib import suppress
from typing import Any

import msgspec

from inturn.core.checks.source import Member, Reader, is_a
from inturn.core.errors import DefinitionError
from inturn.core.values.annotations import written_annotations
from inturn.core.values.forms import is_model

_COLLECTIONS: Any = (MutableMapping, MutableSequence, MutableSet)
_CHANGING = {"add", "append", "clear", "discard", "extend", "insert", "pop", "remove", "setdefault", "update"}


def check_shared(reader: Reader) -> None:
    annotated = {name for base in reader.cls.__mro__ for name in written_annotations(base)}
    for name, value in reader.members.items():
        if name in annotated or name.startswith("__") or not _is_mutable(value):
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


def _is_mutable(value: object) -> bool:
    cls: Any = type(value)
    if dataclasses.is_dataclass(cls):
        return not getattr(cls, "__dataclass_params__").frozen  # noqa: B009
    if issubclass(cls, msgspec.Struct):
        return not cls.__struct_config__.frozen
    return not cls.model_config.get("frozen") if is_model(cls) else issubclass(cls, _COLLECTIONS)


def _is_changed(reader: Reader, value: object) -> bool:
    for body in filter(None, map(reader.method, reader.members.values())):
        for node in body.nodes:
            if not isinstance(node, ast.Subscript | ast.Attribute):
                continue
            if isinstance(node.ctx, ast.Load) and getattr(node, "attr", "") not in _CHANGING:
                continue
            while isinstance(node, ast.Subscript | ast.Attribute):
                if is_a(found := body.meaning(node := node.value), Member) and found.value is value:
                    return True
    return False


def _line(owner: type, name: str) -> str:
    with suppress(OSError, TypeError, SyntaxError):
        lines, first = inspect.getsourcelines(owner)
        for number, line in enumerate(lines, first):
            if re.match(rf"\s*{name}\s*=", line):
                return f" (line {number})"
    return ""
